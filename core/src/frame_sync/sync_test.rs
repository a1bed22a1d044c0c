//! Finds nondeterminism in a game by rolling back every frame.

use core::fmt;

use super::config::RoomConfig;
use super::error::{CallError, ConfigError, LeaveReason};
use super::frame::{Frame, Seats};
use super::game::{Answer, Game, Load, Request, Save};
use super::log::{Commands, RoomState};
use super::step::{Command, Pass, Step, cell};
use crate::mem::{Arena, Table, clamped, copy, first_difference, row, row_mut, table_bytes, total};

/// Every so many frames the game is also started afresh before it loads, as a late joiner's is.
const RESTART_INTERVAL: u32 = 16;

/// The first thing that a [`SyncTest`] found wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Mismatch {
    /// The frame that was being tested.
    pub frame: Frame,
    /// The first byte of the saved state that differs.
    pub offset: usize,
    /// What went wrong.
    pub kind: MismatchKind,
}

/// What a [`Mismatch`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum MismatchKind {
    /// Stepping the frame again gave another state: the step reads something that is not saved, or that differs
    /// between clients, such as [`Input::is_predicted`](super::Input::is_predicted).
    Step,
    /// Saving right after a load gave other bytes: the load leaves something out.
    Load,
    /// A save failed, or gave a length beyond the room's [`state_bytes`](RoomConfig::state_bytes).
    SaveFailed,
    /// The game could not load what it had saved.
    LoadFailed,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, offset, kind } = self;
        match kind {
            MismatchKind::Step => {
                write!(f, "frame {frame} ran differently after a rollback, from byte {offset} of the state")
            }
            MismatchKind::Load => {
                write!(f, "the state at frame {frame} changed in a load and save, from byte {offset}")
            }
            MismatchKind::SaveFailed => {
                write!(f, "the save at frame {frame} failed, or did not fit the room's state size")
            }
            MismatchKind::LoadFailed => write!(f, "the game could not load its own save of frame {frame}"),
        }
    }
}

impl core::error::Error for Mismatch {}

const BEFORE: usize = 0;
const AFTER: usize = 1;
const AGAIN: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Start,
    Restart,
    /// Into which of the three states, and how many frames on the game is by then.
    Save {
        index: usize,
        ahead: u32,
    },
    Step {
        ahead: u32,
        pass: Pass,
    },
    Load,
    Compare(usize, MismatchKind),
}

/// What happens for each frame. The second step stands for a wrong prediction, whose traces the load must remove.
/// The frame's two runs differ in all that a state must not depend on: the first is predicted, the other confirmed.
const MOVES: [Move; 12] = [
    Move::Start,
    Move::Save { index: BEFORE, ahead: 0 },
    Move::Step { ahead: 0, pass: Pass::First },
    Move::Save { index: AFTER, ahead: 1 },
    Move::Step { ahead: 1, pass: Pass::First },
    Move::Restart,
    Move::Load,
    Move::Save { index: AGAIN, ahead: 0 },
    Move::Compare(BEFORE, MismatchKind::Load),
    Move::Step { ahead: 0, pass: Pass::AfterConfirmation },
    Move::Save { index: AGAIN, ahead: 1 },
    Move::Compare(AFTER, MismatchKind::Step),
];

/// Runs a game with no network, rolls back every frame, and names the first frame and byte that differ.
///
/// A game with a [digest of its own](Game::own_digest) is judged by that.
///
/// Set inputs and commands, then call [`SyncTest::step`]; or drain [`SyncTest::poll_request`] once for each frame.
#[doc(alias = "determinism test")]
pub struct SyncTest<'m> {
    room: RoomState<'m>,
    cells: Table<'m, u8>,
    /// The seats with a player on this frame, and on the one before.
    taken: Seats,
    taken_before: Seats,
    commands: Commands<'m>,
    states: Table<'m, u8>,
    /// Each state's length, and the game's own digest of it.
    saved: [(u32, Option<u64>); 3],
    frame: Frame,
    next_move: usize,
    answer: Answer,
    asked: Option<Move>,
    mismatch: Option<Mismatch>,
}

#[cfg(feature = "std")]
impl SyncTest<'static> {
    /// Like [`SyncTest::new`], but allocates its own memory.
    pub fn owned(room: &RoomConfig<'_>, seed: u64) -> Result<Self, ConfigError> {
        Self::build(room, seed, Arena::Heap)
    }
}

impl<'m> SyncTest<'m> {
    /// The size of the block that [`SyncTest::new`] needs. It may have any alignment.
    pub const fn memory_bytes(room: &RoomConfig<'_>) -> usize {
        let params = room.params();
        total(&[
            RoomState::memory(&params),
            table_bytes::<u8>(params.cells_len()),
            Commands::memory(&params, params.seat_count() + 1),
            table_bytes::<u8>((params.state_bytes as usize).saturating_mul(3)),
        ])
    }

    /// A test at frame 0 with every seat empty. The game starts from `seed` and the room's settings.
    pub fn new(room: &RoomConfig<'_>, seed: u64, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::build(room, seed, Arena::new(memory))
    }

    fn build(room: &RoomConfig<'_>, seed: u64, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        room.check()?;
        ConfigError::check_memory(&arena, Self::memory_bytes(room))?;
        let params = room.params();
        let mut room = RoomState::new(&mut arena, params, Frame(0), room.settings);
        room.start(seed);
        Ok(Self {
            room,
            cells: arena.table(params.cells_len()),
            taken: Seats::NONE,
            taken_before: Seats::NONE,
            commands: Commands::new(&mut arena, &params, params.seat_count() + 1),
            states: arena.table(3 * params.state_bytes as usize),
            saved: [(0, None); 3],
            frame: Frame(0),
            next_move: 0,
            answer: Answer::default(),
            asked: None,
            mismatch: None,
        })
    }

    fn cell_len(&self) -> usize {
        1 + self.room.params.input_len()
    }

    /// Sets a seat's input from the next frame on. The first input joins the seat, and `None` makes it leave.
    pub fn set_input(&mut self, seat: u8, input: Option<&[u8]>) -> Result<(), CallError> {
        let cell_len = self.cell_len();
        let bytes =
            row_mut(&mut self.cells, seat.into(), cell_len).get_mut(1..).ok_or(CallError::NotFound)?;
        match input {
            Some(input) if input.len() != bytes.len() => return Err(CallError::InputLength),
            Some(input) => _ = copy(bytes, input),
            None => bytes.fill(0),
        }
        self.taken.set(seat, input.is_some());
        Ok(())
    }

    /// Adds a command to the next frame, from a seat or else from the relay.
    pub fn send_command(&mut self, seat: Option<u8>, bytes: &[u8]) -> Result<(), CallError> {
        let (command, params) = (Command { seat, bytes }, &self.room.params);
        if seat.is_some_and(|seat| seat >= params.seats) {
            return Err(CallError::NotFound);
        } else if bytes.len() > params.command_len() {
            return Err(CallError::Length);
        } else if !self.commands.fits(command) {
            return Err(CallError::Full);
        }
        self.commands.push(self.frame, command);
        Ok(())
    }

    /// Tests one frame.
    pub fn step(&mut self, game: &mut (impl Game + ?Sized)) -> Result<(), Mismatch> {
        while let Some(request) = self.poll_request() {
            request.serve(game);
        }
        self.mismatch.map_or(Ok(()), Err)
    }

    /// What was found wrong. After that, the test asks for nothing more.
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.mismatch
    }

    /// The two states of a [`MismatchKind::Step`] or [`MismatchKind::Load`]: as it first was, and as it came again.
    pub fn states(&self) -> (&[u8], &[u8]) {
        let is_load = self.mismatch.is_some_and(|mismatch| mismatch.kind == MismatchKind::Load);
        (self.state(if is_load { BEFORE } else { AFTER }), self.state(AGAIN))
    }

    fn state(&self, index: usize) -> &[u8] {
        let len = self.saved.get(index).map_or(0, |&(len, _)| len);
        clamped(row(&self.states, index, self.room.params.state_bytes as usize), 0, len as usize)
    }

    /// The next request for the game. `None` ends a frame.
    pub fn poll_request(&mut self) -> Option<Request<'_>> {
        self.take_answer();
        let (frame, cell_len, state_bytes) =
            (self.frame, self.cell_len(), self.room.params.state_bytes as usize);
        while self.mismatch.is_none() {
            let Some(&next) = MOVES.get(self.next_move) else {
                self.finish_frame();
                break;
            };
            self.next_move += 1;
            self.asked = Some(next);
            return Some(match next {
                Move::Restart if !(frame + 1).0.is_multiple_of(RESTART_INTERVAL) => continue,
                Move::Start | Move::Restart => Request::Start(self.room.game_start(frame)),
                Move::Save { index, ahead } => Request::Save(Save {
                    frame: frame + ahead,
                    wants_digest: true,
                    buffer: row_mut(&mut self.states, index, state_bytes),
                    answer: &mut self.answer,
                }),
                Move::Step { ahead, pass } => {
                    self.set_flags(if ahead == 0 { self.taken_before } else { self.taken }, pass);
                    let commands = [self.commands.as_bytes(), &[]];
                    Request::Step(Step { frame: frame + ahead, cells: &self.cells, cell_len, commands, pass })
                }
                Move::Load => {
                    let [(len, _), ..] = self.saved;
                    Request::Load(Load {
                        frame,
                        state: clamped(&self.states, 0, len as usize),
                        answer: &mut self.answer,
                    })
                }
                Move::Compare(index, kind) => {
                    let (first, again) = (self.state(index), self.state(AGAIN));
                    let differs = match [index, AGAIN].map(|index| self.saved.get(index)?.1) {
                        [None, None] => first != again,
                        [first, again] => first != again,
                    };
                    self.mismatch =
                        differs.then(|| Mismatch { frame, offset: first_difference(first, again), kind });
                    continue;
                }
            });
        }
        None
    }

    /// Marks who is in each seat, and who has come or gone since a frame on which `before` were taken.
    fn set_flags(&mut self, before: Seats, pass: Pass) {
        let cell_len = self.cell_len();
        let present = if pass == Pass::First { cell::PRESENT | cell::PREDICTED } else { cell::PRESENT };
        for (flags, seat) in self.cells.iter_mut().step_by(cell_len.max(1)).zip(0..=u8::MAX) {
            *flags = match (before.contains(seat), self.taken.contains(seat)) {
                (true, true) => present,
                (false, true) => present | cell::JOINED,
                (true, false) => (LeaveReason::Quit as u8) << cell::REASON_SHIFT,
                (false, false) => 0,
            };
        }
    }

    fn take_answer(&mut self) {
        let failure = |kind| Some(Mismatch { frame: self.frame, offset: 0, kind });
        match (self.asked.take(), core::mem::take(&mut self.answer)) {
            (Some(Move::Save { index, .. }), Answer::Saved(len, digest)) => {
                self.saved.get_mut(index).into_iter().for_each(|place| *place = (len, digest));
            }
            (Some(Move::Save { .. }), _) => self.mismatch = failure(MismatchKind::SaveFailed),
            (_, Answer::NotLoaded) => self.mismatch = failure(MismatchKind::LoadFailed),
            _ => {}
        }
    }

    fn finish_frame(&mut self) {
        self.taken_before = self.taken;
        self.commands.clear();
        (self.frame, self.next_move) = (self.frame + 1, 1);
    }
}

summary!(SyncTest<'_>, |it| frame: it.frame, mismatch: it.mismatch);
