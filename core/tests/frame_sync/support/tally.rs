//! A game whose state depends on everything that it is told, and the bot that plays it.

use std::collections::HashMap;
use std::io::Write;

use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::sim::Bot;

use super::arena;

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
    pub(super) fn input_on(&self, frame: Frame, seat: u8, local: usize) -> Option<Vec<u8>> {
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
