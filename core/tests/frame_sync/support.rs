//! A game that notices everything, and a stage to play it on.

use std::collections::HashMap;
use std::io::Write;

use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::net::Security;
use tickwire::sim::{Bot, Captured, LinkProfile, Sim};
use tickwire::time::Duration;

pub const GAME_ID: u32 = 0x7E57;

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn secs(secs: u64) -> Duration {
    Duration::from_secs(secs)
}

pub fn link(delay_ms: u64, jitter_ms: u64, loss: f64) -> LinkProfile {
    let mut link = LinkProfile::with_delay(ms(delay_ms));
    (link.jitter, link.loss) = (ms(jitter_ms), loss);
    link
}

/// An arena with 2-byte inputs and a state of up to 256 bytes.
pub fn arena(seats: u8, tick_hz: u8) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(GAME_ID, 2, 256);
    (room.seats, room.tick_hz) = (seats, tick_hz);
    room
}

/// A match that starts when `players` are ready, and takes late ones.
pub fn a_match(players: u8, seats: u8, tick_hz: u8) -> RoomConfig<'static> {
    let mut room = arena(seats, tick_hz);
    (room.mode, room.min_players, room.late_join) = (Mode::Match, players, true);
    room
}

/// One seat on one frame of the relay's log.
#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    pub frame: Frame,
    pub seat: u8,
    pub bytes: Option<Vec<u8>>,
    pub joined: bool,
    pub filled: bool,
    pub left: Option<LeaveReason>,
}

pub type Script = Box<dyn FnMut(&mut Session<'_>)>;

/// Mixes all that a step holds into a hash. As a bot it gives random inputs and numbered commands.
pub struct Tally {
    pub hash: u64,
    /// Part of the state. It keeps whatever is done to it, and its length varies.
    pub bulk: Vec<u8>,
    room: (usize, usize),
    rng: Rng,
    /// The input changes on one frame in this many.
    pub change_odds: u32,
    /// A command is sent on one frame in this many; zero for none.
    pub command_odds: u32,
    pub readies: bool,
    /// Plays instead of the bot.
    pub script: Option<Script>,
    /// Flips a bit of the state on this frame, until the game is next started.
    pub corrupt_at: Option<Frame>,
    is_corrupt: bool,
    /// The same, however often the game is started.
    pub always_corrupt_at: Option<Frame>,
    /// Which bit that is.
    pub corrupt_bit: u8,
    pub fails_to_save: bool,
    pub fails_to_load: bool,
    /// With this it has a digest of its own, and saves a byte that differs between machines.
    pub is_emulator: bool,
    /// Garbles what it saves, so that only it can load it.
    pub garble: u8,
    inputs: Vec<Vec<u8>>,
    input_frame: Option<Frame>,
    /// Before this frame the session gave its default input.
    first_set: Option<Frame>,
    name: u32,
    pub given: HashMap<(Frame, u8), Vec<u8>>,
    pub sent_commands: Vec<Vec<u8>>,
    pub started_with: Option<(u64, Vec<u8>)>,
    pub steps: u64,
    /// What recording has brought.
    pub log: Vec<Logged>,
    pub logged_commands: Vec<(Frame, Option<u8>, Vec<u8>)>,
    pub writer: Option<replay::Writer<'static>>,
    pub file: Vec<u8>,
    pub earlier_files: Vec<Vec<u8>>,
}

impl Tally {
    pub fn new(room: &RoomConfig<'_>, name: u32) -> Self {
        Self {
            hash: 0,
            bulk: Vec::new(),
            room: (room.input_bytes.into(), room.state_bytes as usize),
            rng: Rng::new(name.into()),
            change_odds: 6,
            command_odds: 0,
            readies: true,
            script: None,
            corrupt_at: None,
            is_corrupt: false,
            always_corrupt_at: None,
            corrupt_bit: 40,
            fails_to_save: false,
            fails_to_load: false,
            is_emulator: false,
            garble: 0,
            inputs: Vec::new(),
            input_frame: None,
            first_set: None,
            name,
            given: HashMap::new(),
            sent_commands: Vec::new(),
            started_with: None,
            steps: 0,
            log: Vec::new(),
            logged_commands: Vec::new(),
            writer: None,
            file: Vec::new(),
            earlier_files: Vec::new(),
        }
    }

    pub fn state(&self) -> Vec<u8> {
        let len = self.bulk.len().saturating_sub(self.hash as usize % 8);
        [&self.hash.to_le_bytes(), &self.bulk[..len]].concat()
    }

    fn mix(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.hash = (self.hash ^ u64::from(byte)).wrapping_mul(0x0000_0100_0000_01B3).rotate_left(23);
        }
    }

    /// Readies the bot for another session.
    pub fn forget_inputs(&mut self) {
        (self.input_frame, self.first_set, self.given) = (None, None, HashMap::new());
    }

    /// The input that was set while the session gave `frame`.
    fn input_on(&self, frame: Frame, seat: u8, local: usize) -> Option<Vec<u8>> {
        let is_near = |distance: i32| (0..=240).contains(&distance);
        if is_near(frame - self.input_frame?) {
            Some(self.inputs[local].clone())
        } else if is_near(self.first_set? - frame - 1) {
            Some(vec![0; self.room.0])
        } else {
            self.given.get(&(frame, seat)).cloned()
        }
    }

    /// Notes the inputs that the session has given since the last call.
    fn note_given(&mut self, session: &Session<'_>) {
        let (Some(from), Some(to)) = (self.input_frame, session.input_frame()) else { return };
        for offset in 0..(to - from).max(0) as u32 {
            for (seat, input) in session.seats().iter().zip(&self.inputs) {
                self.given.insert((from + offset, seat), input.clone());
            }
        }
    }
}

impl Game for Tally {
    fn start(&mut self, start: Start<'_>) {
        self.hash = start.seed;
        self.mix(start.settings);
        self.bulk = vec![0; self.room.1 - 8];
        self.started_with = Some((start.seed, start.settings.into()));
        if std::mem::take(&mut self.is_corrupt) {
            self.corrupt_at = None;
        }
    }

    fn step(&mut self, step: Step<'_>) {
        self.steps += 1;
        self.mix(&step.frame().0.to_le_bytes());
        for input in step.inputs() {
            let left = input.left().map_or(0, |reason| reason as u8);
            self.mix(&[input.has_joined().into(), input.is_filled().into(), left]);
            self.mix(input.bytes().unwrap_or(b"absent"));
        }
        for command in step.commands() {
            self.mix(&[command.seat.unwrap_or(99)]);
            self.mix(command.bytes);
        }
        if let Some(kept) = self.bulk.len().checked_sub(8).filter(|&kept| kept > 0) {
            self.bulk[(self.hash >> 8) as usize % kept] ^= self.hash as u8;
        }
        self.is_corrupt |= self.corrupt_at == Some(step.frame());
        if [self.corrupt_at, self.always_corrupt_at].contains(&Some(step.frame())) {
            self.hash ^= 1 << self.corrupt_bit;
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        let mut state = self.state();
        state[0] ^= self.garble;
        if self.is_emulator {
            state[self.bulk.len()] = self.name as u8;
        }
        buffer
            .get_mut(..state.len())
            .filter(|_| !self.fails_to_save)
            .ok_or(StateError)?
            .copy_from_slice(&state);
        Ok(state.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        let (hash, bulk) = state.split_first_chunk().filter(|_| !self.fails_to_load).ok_or(StateError)?;
        self.hash = u64::from_le_bytes(*hash) ^ u64::from(self.garble);
        let kept = self.bulk.len().saturating_sub(8);
        self.bulk[..kept].copy_from_slice(&bulk[..kept]);
        Ok(())
    }

    fn own_digest(&mut self) -> Option<u64> {
        self.is_emulator.then_some(self.hash)
    }

    fn record(&mut self, entry: Entry<'_>) {
        if let (Entry::Start(_), Some(writer), false) = (entry, &mut self.writer, self.file.is_empty()) {
            // A rematch. The room's rules only size the writer.
            *writer = replay::Writer::owned(&arena(MAX_SEATS, 60)).unwrap();
            self.earlier_files.push(std::mem::take(&mut self.file));
        }
        if let Some(writer) = &mut self.writer {
            writer.write(entry, |bytes| self.file.write_all(bytes)).unwrap();
        }
        let Entry::Step(step) = entry else { return };
        let frame = step.frame();
        for input in step.inputs().filter(|input| input.bytes().is_some() || input.left().is_some()) {
            let (bytes, joined, filled) =
                (input.bytes().map(Vec::from), input.has_joined(), input.is_filled());
            self.log.push(Logged { frame, seat: input.seat(), bytes, joined, filled, left: input.left() });
        }
        self.logged_commands
            .extend(step.commands().map(|command| (frame, command.seat, command.bytes.into())));
    }
}

impl Bot for Tally {
    fn control(&mut self, session: &mut Session<'_>) {
        if let Some(script) = &mut self.script {
            return script(session);
        }
        self.note_given(session);
        if session.status() == Status::Lobby && self.readies {
            self.readies = session.set_ready(true).is_err();
        }
        if session.input_frame().is_none_or(|frame| self.input_frame.replace(frame) == Some(frame)) {
            return;
        }
        self.first_set = self.first_set.or(self.input_frame);
        self.inputs.resize(session.seats().len().into(), vec![0; self.room.0]);
        for local in 0..session.seats().len() {
            let input = &mut self.inputs[usize::from(local)];
            if self.rng.below(self.change_odds) == 0 {
                let index = self.rng.below(input.len() as u32) as usize;
                input[index] ^= 1 + self.rng.below(255) as u8;
            }
            session.set_input(local, input).unwrap();
            if self.command_odds > 0 && self.rng.below(self.command_odds) == 0 {
                let number = self.sent_commands.len() as u32;
                let mut command = [&self.name.to_le_bytes()[..2], &number.to_le_bytes()[..3]].concat();
                command.resize(5 + self.rng.below(6) as usize, 7);
                if session.send_command(local, &command).is_ok() {
                    self.sent_commands.push(command);
                }
            }
        }
    }
}

/// An audited simulation.
pub struct Harness {
    pub sim: Sim<Tally>,
    pub room: RoomConfig<'static>,
    /// That of the clients who join.
    pub security: Security,
}

impl std::ops::Deref for Harness {
    type Target = Sim<Tally>;

    fn deref(&self) -> &Sim<Tally> {
        &self.sim
    }
}

impl std::ops::DerefMut for Harness {
    fn deref_mut(&mut self) -> &mut Sim<Tally> {
        &mut self.sim
    }
}

impl Harness {
    pub fn new(room: RoomConfig<'static>, seed: u64) -> Self {
        Self::with_relay(RelayConfig::new(room), seed)
    }

    pub fn with_relay(config: RelayConfig<'static>, seed: u64) -> Self {
        let mut sim = Sim::new(&config, seed).unwrap();
        let mut referee = Tally::new(&config.room, 0);
        referee.writer = Some(replay::Writer::owned(&config.room).unwrap());
        sim.audit(referee);
        Self { sim, room: config.room, security: Security::Encrypted }
    }

    /// A stage whose packets a test can read and write.
    pub fn plain(room: RoomConfig<'static>, seed: u64) -> Self {
        Self { security: Security::Plain, ..Self::new(room, seed) }
    }

    /// A stage whose players have all begun to play.
    pub fn playing(room: RoomConfig<'static>, players: usize, link: &LinkProfile, seed: u64) -> Self {
        let mut harness = Self::new(room, seed);
        (0..players).for_each(|_| _ = harness.join(link));
        harness.wait_for_all(Status::Playing);
        harness
    }

    pub fn playing_plain(room: RoomConfig<'static>, players: usize) -> Self {
        let mut harness = Self::plain(room, 1);
        (0..players).for_each(|_| _ = harness.join(&link(10, 0, 0.0)));
        harness.wait_for_all(Status::Playing);
        harness
    }

    pub fn join(&mut self, link: &LinkProfile) -> usize {
        self.join_as(link, |_| {})
    }

    pub fn join_as<'a>(&mut self, link: &LinkProfile, change: impl FnOnce(&mut SessionConfig<'a>)) -> usize {
        let mut config = SessionConfig::new(self.room);
        config.security = self.security;
        change(&mut config);
        let mut game = Tally::new(&self.room, self.clients.len() as u32 + 1);
        game.writer = config.record.then(|| replay::Writer::owned(&self.room).unwrap());
        self.sim.add(&config, link.clone(), game).unwrap()
    }

    /// Hands `bytes` at once to whoever `packet` was for, as if from its sender.
    pub fn deliver(&mut self, packet: &Captured, bytes: &[u8]) {
        let now = self.now();
        let client = &mut self.sim.clients[packet.client];
        match packet.is_up {
            true => self.sim.relay.handle_packet(now, client.address, bytes),
            false => client.session.handle_packet(client.local_time(now), bytes),
        }
    }

    pub fn session(&mut self, client: usize) -> &mut Session<'static> {
        &mut self.clients[client].session
    }

    pub fn status(&self, client: usize) -> Status {
        self.clients[client].session.status()
    }

    pub fn stats(&self, client: usize) -> Stats {
        self.clients[client].session.stats()
    }

    pub fn seat(&self, client: usize) -> u8 {
        self.clients[client].session.seats().iter().next().unwrap()
    }

    pub fn log(&self) -> &[Logged] {
        &self.referee().unwrap().log
    }

    pub fn fills(&self, client: usize) -> usize {
        let seats = self.clients[client].session.seats();
        self.log().iter().filter(|cell| cell.filled && seats.contains(cell.seat)).count()
    }

    /// Lets `span` pass, and gives each client's mean predicted frames, as of each frame that it moves to.
    pub fn predictions(&mut self, span: Duration) -> Vec<f64> {
        let mut sums: Vec<_> = self.clients.iter().map(|client| (client.session.frame(), 0, 0)).collect();
        self.run_until(span, |sim| {
            for (client, (frame, sum, count)) in sim.clients.iter().zip(&mut sums) {
                if std::mem::replace(frame, client.session.frame()) != *frame {
                    (*sum, *count) = (*sum + client.session.stats().predicted_frames, *count + 1);
                }
            }
            false
        });
        sums.into_iter().map(|(_, sum, count)| f64::from(sum) / f64::from(count)).collect()
    }

    pub fn relay_events(&self) -> impl DoubleEndedIterator<Item = RelayEvent> {
        self.events.iter().map(|(_, event)| *event)
    }

    pub fn client_events(&self, client: usize) -> impl DoubleEndedIterator<Item = Event> {
        self.clients[client].events.iter().map(|(_, event)| *event)
    }

    pub fn desyncs(&self) -> usize {
        self.relay_events().filter(|event| matches!(event, RelayEvent::Desync { .. })).count()
    }

    #[track_caller]
    pub fn wait_for(&mut self, client: usize, status: Status) {
        let reached = self.run_until(secs(30), |sim| sim.clients[client].session.status() == status);
        assert!(reached, "client {client} is {:?}, not {status:?}", self.status(client));
    }

    #[track_caller]
    pub fn wait_for_all(&mut self, status: Status) {
        (0..self.clients.len()).for_each(|client| self.wait_for(client, status));
    }

    #[track_caller]
    pub fn run_to_frame(&mut self, frame: u32) {
        assert!(self.run_until(secs(100_000), |sim| sim.relay.frame() >= Frame(frame)));
    }

    /// Ends the game, unless it is over.
    #[track_caller]
    pub fn end(&mut self) -> Ending {
        if !self.relay.is_over() {
            self.relay.end().unwrap();
        }
        assert!(self.run_until(secs(60), |sim| sim.relay.is_over()), "the game did not end");
        self.relay_events()
            .rev()
            .find_map(|it| if let RelayEvent::Ended(end) = it { Some(end) } else { None })
            .unwrap()
    }

    /// Ends the game, and checks that `clients` end on the state of a plain run of the log.
    #[track_caller]
    pub fn finish(&mut self, clients: impl IntoIterator<Item = usize>) -> Ending {
        let ending = self.end();
        for client in clients {
            self.wait_for(client, Status::Ended(ending));
            assert!(
                self.clients[client].game.state() == self.referee().unwrap().state(),
                "client {client}'s state"
            );
        }
        ending
    }

    /// Ends the game, and checks all that must hold of one in which nobody is corrupt or has gone.
    #[track_caller]
    pub fn finish_clean(&mut self) {
        let ending = self.finish(0..self.clients.len());
        assert_eq!(ending.digest, Some(tickwire::auth::Digest::of(&self.referee().unwrap().state())));
        assert_eq!(self.desyncs(), 0);
        (0..self.clients.len()).for_each(|client| self.check_states(client));
        self.check_log();
    }

    /// Every state that the client confirmed is that of a plain run of the log.
    #[track_caller]
    pub fn check_states(&self, client: usize) {
        let findings = &self.clients[client].findings;
        assert!(findings.frames > 0, "client {client} confirmed nothing");
        assert_eq!(findings.wrong.first(), None, "client {client} confirmed a wrong state");
    }

    /// Every input in the log is marked as filled or is what a player gave, and no command ran twice or unsent.
    #[track_caller]
    pub fn check_log(&self) {
        let mut givers = HashMap::<u8, Vec<(&Tally, usize)>>::new();
        for client in &self.clients {
            for (local, seat) in client.session.seats().iter().enumerate() {
                givers.entry(seat).or_default().push((&client.game, local));
            }
        }
        for cell in self.log().iter().filter(|cell| !cell.filled && cell.bytes.is_some()) {
            let gave_it =
                |&(game, local): &(&Tally, usize)| game.input_on(cell.frame, cell.seat, local) == cell.bytes;
            assert!(givers[&cell.seat].iter().any(gave_it), "nobody gave {cell:?}");
        }
        for client in 0..self.clients.len() {
            let (ran, sent) = (self.commands_run(client), &self.clients[client].game.sent_commands);
            let mut sorted: Vec<_> =
                ran.iter().map(|bytes| u32::from_le_bytes([bytes[2], bytes[3], bytes[4], 0])).collect();
            sorted.sort_unstable();
            assert!(
                sorted.iter().copied().eq(0..ran.len() as u32),
                "client {client} lost or doubled a command"
            );
            assert!(ran.iter().all(|bytes| sent.contains(bytes)));
        }
    }

    pub fn commands_run(&self, client: usize) -> Vec<Vec<u8>> {
        let name = (client as u16 + 1).to_le_bytes();
        let commands = self.referee().unwrap().logged_commands.iter();
        commands
            .filter(|(_, seat, bytes)| seat.is_some() && bytes.starts_with(&name))
            .map(|it| it.2.clone())
            .collect()
    }

    /// Stops new commands, waits for those under way, and checks that every one that `clients` sent has run.
    #[track_caller]
    pub fn check_commands_ran(&mut self, clients: impl IntoIterator<Item = usize>) {
        self.clients.iter_mut().for_each(|client| client.game.command_odds = 0);
        self.run_for(secs(8));
        for client in clients {
            assert_eq!(
                self.commands_run(client).len(),
                self.clients[client].game.sent_commands.len(),
                "client {client}"
            );
        }
    }
}
