//! A room that moves between two nodes of a cluster, on virtual time. `host/tests/cluster` adds etcd.

use tickwire::frame_sync::cluster::Phase;
use tickwire::frame_sync::*;
use tickwire::sim::Bot;

use crate::cluster_node::Node;
use crate::support::*;

fn config() -> SessionConfig<'static> {
    let mut config = SessionConfig::new(room(4, 20));
    (config.room.checkpoint_interval, config.room.snapshot_interval) = (ms(500), secs(1));
    (config.room_name, config.follows_cluster) = ("room", true);
    config
}

struct Harness {
    /// The old one, and the new one.
    nodes: [Node; 2],
    players: [(Session<'static>, Chronicle); 4],
    /// For each player, whether its packets reach the old node.
    reaches_old: [bool; 4],
    events: Vec<Event>,
}

impl Harness {
    /// Four players in the old node's room.
    fn playing() -> Self {
        let old = Node::open(&config());
        let new = Node::new(&config(), old.room.now, 2);
        let player = |name| (Session::owned(&config(), [name as u8; _]).unwrap(), Chronicle::new(name));
        let mut harness = Self {
            nodes: [old, new],
            players: [3, 4, 5, 6].map(player),
            reaches_old: [true; 4],
            events: vec![],
        };
        harness.run(3);
        harness.check_all_play_on();
        harness
    }

    fn run(&mut self, seconds: u32) {
        for _ in 0..seconds * 50 {
            let now = self.nodes[0].room.now + ms(20);
            for (index, node) in self.nodes.iter_mut().enumerate() {
                for (to, packet) in node.advance(now) {
                    let to = to.to_link().unwrap() as usize;
                    if index == 1 || self.reaches_old[to] {
                        self.players[to].0.handle_packet(now, &packet);
                    }
                }
            }
            for (link, (session, game)) in (0..).zip(&mut self.players) {
                game.control(session);
                session.update(now, game);
                let index = usize::from(session.node_address() == Some("new:1"));
                while let Some(packet) = session.poll_transmit(now, &mut [0; MAX_PACKET_BYTES]) {
                    if index == 1 || self.reaches_old[link as usize] {
                        self.nodes[index].receive(Address::link(link), packet);
                    }
                }
                self.events.extend(std::iter::from_fn(|| session.poll_event()));
            }
        }
    }

    #[track_caller]
    fn check_all_play_on(&mut self) {
        let before = self.players.each_ref().map(|(session, _)| session.durable_frame());
        self.run(2);
        for ((session, _), before) in self.players.iter().zip(before) {
            assert!(
                session.status() == Status::Playing && session.durable_frame() > before + 20,
                "{session:?}"
            );
        }
        assert!(!self.events.iter().any(|event| matches!(event, Event::Desync { .. })));
    }

    /// Whether the old node would stop without its lease, and how far the new one is.
    fn standing(&self) -> (bool, Option<Phase>) {
        let [old, new] = self.nodes.each_ref().map(|node| &node.room);
        let has_lost = old.cluster.as_ref().unwrap().has_lost_majority(&old.relay);
        (has_lost, new.cluster.as_ref().map(|cluster| cluster.phase(&new.relay)))
    }
}

#[test]
fn half_of_the_players_cannot_take_a_room_away_and_three_of_four_can() {
    let mut harness = Harness::playing();
    harness.reaches_old = [false, false, true, true];
    harness.run(6);
    assert_eq!(harness.standing(), (false, Some(Phase::Gathering)));
    harness.reaches_old[2] = false;
    harness.run(6);
    assert_eq!(harness.standing(), (true, Some(Phase::Hosting)));
}

#[test]
fn a_drained_room_goes_on_with_nobody_rewound_or_reloaded() {
    let mut harness = Harness::playing();
    let export = harness.nodes[0].export();
    harness.nodes[1].import(&export);
    harness.events.clear();
    harness.run(1);
    harness.check_all_play_on();
    assert_eq!(harness.nodes[1].room.relay.peers().count(), 4);
    assert!(!harness.events.iter().any(is_reload), "{:?}", harness.events);
}

/// Says whether a node takes the bytes. It then runs until it has given up on the players.
fn import(export: &[u8]) -> bool {
    let mut node = Node::new(&config(), Default::default(), 2);
    node.import(export);
    (0..70).for_each(|_| _ = node.advance(node.room.now + secs(1)));
    node.room.cluster.is_some()
}

#[test]
fn an_export_that_is_cut_short_or_has_a_wrong_byte_does_not_crash_its_next_node() {
    let export = Harness::playing().nodes[0].export();
    assert!(import(&export) && !import(&[]));
    // The rest is the log, which the node only passes on.
    for at in 0..export.len().min(400) {
        import(&export[..at]);
        for value in [0, 0xFF, export[at] ^ 1, export[at] ^ 0x80] {
            let mut damaged = export.clone();
            damaged[at] = value;
            import(&damaged);
        }
    }
}

#[test]
fn a_snapshot_that_does_not_lead_to_the_exported_room_is_left_out() {
    let mut harness = Harness::playing();
    harness.players.iter_mut().for_each(|(session, _)| session.leave());
    harness.run(1);
    let export = harness.nodes[0].export();
    let is_lost = |export: &[u8]| {
        let mut node = Node::new(&config(), Default::default(), 2);
        node.import(export);
        (0..3).for_each(|_| _ = node.advance(node.room.now + secs(1)));
        node.room.cluster.unwrap().is_lost(&node.room.relay)
    };
    // The room comes first, and then the snapshot. Each has the seed.
    let seed = harness.players[0].1.state.seed.to_le_bytes();
    let (second, _) = export.windows(8).enumerate().filter(|(_, bytes)| *bytes == seed).nth(1).unwrap();
    let mut damaged = export.clone();
    damaged[second] ^= 1;
    assert_eq!([is_lost(&export), is_lost(&damaged)], [false, true]);
}
