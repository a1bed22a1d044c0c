//! Clients with default settings play a room of the latency sweep, with their relay halfway between them.

use tickwire::frame_sync::{Address, MAX_PACKET_BYTES, Relay, RelayConfig, Session, SessionConfig, Status};
use tickwire::sim::Pipe;
use tickwire::time::{Duration, Instant};
use tickwire_bench::entropy;
use tickwire_bench::frame_sync::Mixer;
use tickwire_bench::sweep::Room;

use crate::frame_sync::{Player, room_config, set_input, time_limit};

struct Client {
    session: Session<'static>,
    game: Player,
    up: Pipe,
    down: Pipe,
    deadline: Instant,
    is_ready: bool,
}

pub fn play(room: &mut Room) -> Vec<Mixer> {
    let (players, rules) = (room.script.players, room_config(&room.script));
    let mut relay = Relay::owned(&RelayConfig::new(rules), entropy(players)).expect("the settings are valid");
    let client = |player| Client {
        session: Session::owned(&SessionConfig::new(rules), entropy(player)).expect("so are these"),
        game: Player(Mixer::new(&room.script)),
        up: room.leg(),
        down: room.leg(),
        deadline: Instant::from_micros(room.rng.below(100_000).into()),
        is_ready: false,
    };
    let mut clients: Vec<_> = (0..players).map(client).collect();

    while clients.iter().any(|client| client.session.confirmed_frame().0 < room.script.frames) {
        let relay_due =
            clients.iter().map(|client| client.up.next_deadline()).fold(relay.next_deadline(), Ord::min);
        let client = clients.iter_mut().min_by_key(|client| client.deadline).expect("there are players");
        assert!(client.deadline.as_micros() < time_limit(&room.script), "the game is stuck");
        if relay_due <= client.deadline {
            run_relay(relay_due, &mut relay, &mut clients);
        } else {
            client.run(room);
        }
    }
    clients.into_iter().map(|client| client.game.0).collect()
}

/// One turn of a server's loop, which wakes for each packet and each deadline.
fn run_relay(now: Instant, relay: &mut Relay<'_>, clients: &mut [Client]) {
    for (link, client) in (0..).zip(clients.iter_mut()) {
        while let Some(packet) = client.up.receive(now) {
            relay.handle_packet(now, Address::link(link), packet);
        }
    }
    relay.advance(now);
    let mut buffer = [0; MAX_PACKET_BYTES];
    while let Some((to, packet)) = relay.poll_transmit(now, &mut buffer) {
        clients[to.to_link().expect("every client is on a link") as usize].down.send(now, packet);
    }
    while relay.poll_event().is_some() {}
}

impl Client {
    /// One turn of a game's loop, which wakes for each tick.
    fn run(&mut self, room: &mut Room) {
        let (now, session) = (self.deadline, &mut self.session);
        while let arrival = self.down.next_deadline()
            && let Some(packet) = self.down.receive(now)
        {
            session.handle_packet(arrival, packet);
        }
        if !self.is_ready && session.status() == Status::Lobby {
            session.set_ready(true).expect("it is in the lobby");
            self.is_ready = true;
        }
        set_input(session, &room.script);
        let frame = self.game.0.frame();
        session.update(now, &mut self.game);
        if self.game.0.frame() > frame {
            let stats = session.stats();
            assert_eq!(stats.input_delay, 0, "GGRS has none");
            room.count_tick(stats.predicted_frames);
        }
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some(packet) = session.poll_transmit(now, &mut buffer) {
            self.up.send(now, packet);
        }
        while session.poll_event().is_some() {}
        self.deadline = session.next_deadline().max(now + Duration::from_micros(1));
    }
}
