//! Clients and their relay play a script on virtual time.

use tickwire::frame_sync::{
    Address, Game, MAX_PACKET_BYTES, Mode, Relay, RelayConfig, RelayEvent, RoomConfig, Session,
    SessionConfig, Start, StateError, Status, Step,
};
use tickwire::net::Security;
use tickwire::time::Instant;
use tickwire_bench::arguments::Arguments;
use tickwire_bench::entropy;
use tickwire_bench::frame_sync::{Mixer, STATE_BYTES, Script, Wire};
use tickwire_bench::meter::{measure, report};

/// Virtual time for the handshakes, the countdown and the last confirmation.
const SLACK_MICROS: u64 = 10_000_000;

pub fn run(arguments: &mut Arguments, security: Security) {
    let script = Script::new(arguments);
    let room = room_config(&script);
    let mut config = SessionConfig::new(room);
    config.security = security;

    let mut table = Table::new(&script, &config);
    table.start_match();
    measure(|| table.play_until(|client| client.session.confirmed_frame().0 >= script.frames));
    report("steps", script.verify(table.clients.iter().map(|client| &client.game.0)));
    let due = script.frames / (room.checkpoint_interval.as_millis() as u32 / 1000 * u32::from(room.tick_hz));
    assert!(table.checkpoints + 1 >= due, "only {} of {due} checkpoints were agreed", table.checkpoints);

    let wires = || table.clients.iter().map(|client| &client.down).chain([&table.up]);
    report("bytes", wires().map(|wire| wire.bytes).sum::<u64>());
    report("packets", wires().map(|wire| wire.packets).sum::<u64>());
    report("memory", config.memory_bytes() + size_of::<Session<'_>>());
    report("relay_memory", RelayConfig::new(room).memory_bytes() + size_of::<Relay<'_>>());
    report("frames_ahead", table.frames_ahead as f64 / table.updates as f64);
}

pub fn room_config(script: &Script) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(1, script.input_bytes as u8, STATE_BYTES as u32);
    (room.seats, room.min_players) = (script.players as u8, script.players as u8);
    (room.mode, room.tick_hz) = (Mode::Match, script.tick_hz);
    room
}

/// The microsecond by which a game that is not stuck has ended.
pub fn time_limit(script: &Script) -> u64 {
    u64::from(script.frames) * 1_000_000 / u64::from(script.tick_hz) + SLACK_MICROS
}

#[inline]
pub fn set_input(session: &mut Session<'_>, script: &Script) {
    if let Some(seat) = session.seats().iter().next() {
        let input = script.input(session.input_frame().map_or(0, |frame| frame.0), seat.into());
        session.set_input(0, &input.to_le_bytes()[..script.input_bytes]).expect("the input fits");
    }
}

struct Client {
    session: Session<'static>,
    game: Player,
    down: Wire,
    deadline: u64,
}

struct Table<'a> {
    script: &'a Script,
    relay: Relay<'static>,
    clients: Vec<Client>,
    up: Wire,
    buffer: [u8; MAX_PACKET_BYTES],
    checkpoints: u32,
    updates: u64,
    /// The unconfirmed frames after each update, summed.
    frames_ahead: i64,
}

impl<'a> Table<'a> {
    fn new(script: &'a Script, config: &SessionConfig<'_>) -> Self {
        let client = |player: usize| Client {
            session: Session::owned(config, entropy(player)).expect("the settings are valid"),
            game: Player(Mixer::new(script)),
            down: Wire::new(script.delay_micros / 2),
            // Apart, so that the relay is woken for each packet.
            deadline: player as u64 * 137,
        };
        Self {
            script,
            relay: Relay::owned(&RelayConfig::new(config.room), entropy(script.players))
                .expect("so are these"),
            clients: (0..script.players).map(client).collect(),
            up: Wire::new(script.delay_micros / 2),
            buffer: [0; MAX_PACKET_BYTES],
            checkpoints: 0,
            updates: 0,
            frames_ahead: 0,
        }
    }

    /// Plays up to the first frame, and then forgets what that cost.
    fn start_match(&mut self) {
        self.play_until(|client| client.session.status() == Status::Lobby);
        for client in &mut self.clients {
            client.session.set_ready(true).expect("it is in the lobby");
        }
        self.play_until(|client| client.session.frame().0 > 0);
        self.clients.iter_mut().for_each(|client| client.down.reset_counters());
        self.up.reset_counters();
        (self.updates, self.frames_ahead) = (0, 0);
    }

    fn play_until(&mut self, is_done: impl Fn(&Client) -> bool) {
        let limit = time_limit(self.script);
        while !self.clients.iter().all(&is_done) {
            // Nothing that a machine sends arrives within half the delay, so machines can take turns at such spans.
            let start = self.clients.iter().map(|client| client.deadline).fold(self.relay_due(), u64::min);
            assert!(start < limit, "the game is stuck");
            let end = start + self.script.delay_micros / 2;
            while let now = self.relay_due()
                && now < end
            {
                self.run_relay(now);
            }
            while let Some((player, now)) =
                self.clients.iter().map(|client| client.deadline).enumerate().min_by_key(|due| due.1)
                && now < end
            {
                self.run_client(player, now);
            }
        }
    }

    fn relay_due(&self) -> u64 {
        self.relay.next_deadline().as_micros().min(self.up.next_arrival())
    }

    /// One turn of a server's loop, which wakes for each packet and each deadline.
    fn run_relay(&mut self, micros: u64) {
        let now = Instant::from_micros(micros);
        if let Some((_, player, packet)) = self.up.receive(micros) {
            self.relay.handle_packet(now, Address::link(player as u32), packet);
        }
        self.relay.advance(now);
        while let Some((to, packet)) = self.relay.poll_transmit(now, &mut self.buffer) {
            let player = to.to_link().expect("every client is on a link");
            self.clients[player as usize].down.send(micros, 0, packet);
        }
        while let Some(event) = self.relay.poll_event() {
            self.checkpoints += u32::from(matches!(event, RelayEvent::Checkpoint { .. }));
        }
    }

    /// One turn of a game's loop, which wakes for each tick.
    fn run_client(&mut self, player: usize, micros: u64) {
        let (now, Client { session, game, down, deadline }) =
            (Instant::from_micros(micros), &mut self.clients[player]);
        while let Some((arrival, _, packet)) = down.receive(micros) {
            session.handle_packet(Instant::from_micros(arrival), packet);
        }
        set_input(session, self.script);
        session.update(now, game);
        while let Some(packet) = session.poll_transmit(now, &mut self.buffer) {
            self.up.send(micros, player, packet);
        }
        while session.poll_event().is_some() {}
        *deadline = session.next_deadline().as_micros().max(micros + 1);
        self.updates += 1;
        self.frames_ahead += i64::from(session.frame() - session.confirmed_frame());
    }
}

pub struct Player(pub Mixer);

impl Game for Player {
    fn start(&mut self, _: Start<'_>) {}

    fn step(&mut self, step: Step<'_>) {
        self.0.step(step.inputs().map(|input| match input.bytes() {
            Some(&[a, b]) => u16::from_le_bytes([a, b]).into(),
            Some(&[a, b, c, d]) => u32::from_le_bytes([a, b, c, d]),
            _ => panic!("a seat is empty"),
        }));
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        *buffer.first_chunk_mut().ok_or(StateError)? = self.0.state;
        Ok(STATE_BYTES)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.0.state = state.try_into().map_err(|_| StateError)?;
        Ok(())
    }
}
