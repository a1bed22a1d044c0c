//! Three nodes on a real etcd, and players on real sockets. The benchmark uses it too.

#[path = "../../relay/child.rs"]
pub mod child;
pub mod etcd;
pub mod node;
pub mod player;

use std::collections::BTreeMap;
use std::thread;
use std::time::{Duration, Instant};

use tickwire::frame_sync::{SessionConfig, Status};

use self::child::TIMEOUT;
use self::etcd::Etcd;
use self::node::Node;
use self::player::{Player, config};

pub struct Cluster {
    pub players: Vec<Player>,
    pub nodes: Vec<Node>,
    pub etcd: Etcd,
    pub folder: tempfile::TempDir,
}

impl Cluster {
    /// With no nodes yet.
    pub fn on(etcd: Etcd) -> Self {
        rlimit::increase_nofile_limit(u64::MAX).unwrap();
        Self { players: Vec::new(), nodes: Vec::new(), etcd, folder: tempfile::tempdir().unwrap() }
    }

    pub fn start(flags: &str) -> Self {
        let mut cluster = Self::on(Etcd::start());
        cluster.add_nodes(3, &format!("--etcd {} {flags}", cluster.etcd.urls()));
        cluster
    }

    /// Returns once all nodes know each other.
    pub fn add_nodes(&mut self, count: usize, flags: &str) {
        self.nodes.extend((0..count).map(|_| Node::start(self.folder.path(), flags)));
        self.wait_for_nodes();
    }

    pub fn wait_for_nodes(&mut self) {
        let count = Some(self.nodes.len() as u64);
        self.wait_until(|it| {
            it.nodes.iter().all(|node| node.status("/ready") == 200 && node.metric("cluster_nodes") == count)
        });
    }

    /// A node's address over UDP, TCP or WebSocket, by turns.
    pub fn address(&self, node: usize, way: usize) -> String {
        format!("{}://{}", ["udp", "tcp", "ws"][way % 3], self.nodes[node % self.nodes.len()].address)
    }

    pub fn add(&mut self, node: usize, way: usize, config: &SessionConfig<'_>) -> usize {
        self.push(Player::new(&self.address(node, way), config))
    }

    pub fn push(&mut self, player: Player) -> usize {
        self.players.push(player);
        self.players.len() - 1
    }

    /// Rooms of one to four players, who enter by all nodes and in all ways. Returns when they play.
    pub fn fill(&mut self, rooms: usize) {
        for room in 0..rooms {
            for seat in 0..=room % 4 {
                self.add(room + seat, room / 3 + seat, &config(&format!("room {room}")));
            }
            // One thread plays all clients, so they must not all shake hands at once.
            if room % 10 == 9 {
                self.wait_until(|it| {
                    it.players
                        .iter()
                        .all(|player| !matches!(player.status(), Status::Connecting | Status::Joining))
                });
            }
        }
        self.wait_for_agreement();
    }

    fn update(&mut self) {
        self.players.iter_mut().for_each(Player::update);
    }

    /// The players go on while `done` is asked ten times a second.
    #[track_caller]
    pub fn wait_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < TIMEOUT, "gave up, with {}", self.describe());
            self.play_for(Duration::from_millis(100));
        }
    }

    pub fn play_for(&mut self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time {
            let round = Instant::now();
            self.update();
            thread::sleep(Duration::from_micros(16_667).saturating_sub(round.elapsed()));
        }
    }

    /// The room of the first player who is closed or passes no checkpoints, or else all.
    fn describe(&self) -> String {
        let closed = self.players.iter().find(|player| matches!(player.status(), Status::Closed(_)));
        let room =
            closed.or(self.players.iter().find(|player| player.digests.len() < 2)).map(|it| it.room.as_str());
        let players =
            self.players.iter().filter(|player| room.is_none_or(|room| player.room == room)).take(12);
        let players = players
            .map(|it| format!("{:?}: {:?} at {:?}\n", it.room, it.client, it.session().node_address()));
        let nodes =
            self.nodes.iter().map(|node| format!("node {}:\n{}", node.address, node.latest_events(room)));
        players.chain(nodes).collect()
    }

    #[track_caller]
    pub fn wait_for(&mut self, player: usize, status: Status) {
        self.wait_until(|it| {
            let now = it.players[player].status();
            assert!(now == status || !matches!(now, Status::Closed(_)), "{now:?}, with {}", it.describe());
            now == status
        });
    }

    /// The players of each room, by the name that its relay has told.
    pub fn rooms(&self) -> BTreeMap<&str, Vec<&Player>> {
        let mut rooms = BTreeMap::<_, Vec<_>>::new();
        self.players
            .iter()
            .for_each(|it| rooms.entry(it.session().room_name().unwrap_or(&it.room)).or_default().push(it));
        rooms
    }

    /// Plays until all the players of each room have passed two more checkpoints with equal digests.
    #[track_caller]
    pub fn wait_for_agreement(&mut self) {
        self.players.iter_mut().for_each(|player| player.digests.clear());
        self.wait_until(|it| {
            let closed = it.players.iter().find(|player| matches!(player.status(), Status::Closed(_)));
            assert!(
                closed.is_none(),
                "{:?}, with {}",
                closed.map(|it| (&it.room, &it.client)),
                it.describe()
            );
            it.rooms().values().all(|players| {
                let is_shared = |(frame, digest): &(&u32, &_)| {
                    players.iter().all(|it| it.digests.get(frame) == Some(digest))
                };
                players[0].digests.iter().filter(is_shared).count() >= 2
                    && players.iter().all(|it| it.status() == Status::Playing)
            })
        });
        assert_eq!(self.count(|player| player.desyncs), 0);
    }

    pub fn count(&self, of: impl Fn(&Player) -> u32) -> u32 {
        self.players.iter().map(of).sum()
    }

    /// The room of each event of this kind on any node, sorted.
    pub fn rooms_with(&self, kind: &str) -> Vec<String> {
        let mut rooms = Vec::from_iter(self.nodes.iter().flat_map(|node| node.rooms(kind)));
        rooms.sort();
        rooms
    }

    /// Has a node drain and exit.
    #[track_caller]
    pub fn stop(&mut self, node: usize) {
        self.nodes[node].signal("TERM");
        self.wait_until(|it| it.nodes[node].has_exited());
        assert_eq!(self.nodes[node].exit_code(), Some(0));
    }

    /// Restarts each node in turn, as soon as the last is ready.
    #[track_caller]
    pub fn roll(&mut self) {
        for node in 0..self.nodes.len() {
            self.stop(node);
            self.nodes[node].restart();
            self.wait_until(|it| it.nodes[node].status("/ready") == 200);
        }
    }
}
