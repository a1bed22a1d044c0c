//! The `Game` trait and its requests.

use core::fmt;

use super::error::EndReason;
use super::frame::Frame;
use super::step::Step;
use crate::auth::Digest;

/// A deterministic game: the same start and steps give the same saved bytes on every machine.
pub trait Game {
    /// Sets up the first state, forgetting any earlier one. If the game is under way, a load follows.
    fn start(&mut self, start: Start<'_>);

    /// Runs one frame.
    fn step(&mut self, step: Step<'_>);

    /// Writes everything that [`Game::step`] reads into `buffer`, and returns its length.
    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError>;

    /// Restores what [`Game::save`] wrote, here or on another player's machine.
    fn load(&mut self, state: &[u8]) -> Result<(), StateError>;

    /// A checksum of the state that has just been saved, to compare with other players' in place of a hash of the saved
    /// bytes. Give one if equal states can save to different bytes, as in many emulators. It is asked for only at
    /// checkpoints, and must be the same after a load.
    #[doc(alias = "checksum")]
    fn own_digest(&mut self) -> Option<u64> {
        None
    }

    /// Receives the game's confirmed history, if [`SessionConfig::record`](super::SessionConfig::record) is set.
    fn record(&mut self, _entry: Entry<'_>) {}
}

/// The game could not save or load its state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StateError;

impl fmt::Display for StateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the game could not save or load its state")
    }
}

impl core::error::Error for StateError {}

/// Lets a load end with `state.try_into()?`.
impl From<core::array::TryFromSliceError> for StateError {
    fn from(_: core::array::TryFromSliceError) -> Self {
        Self
    }
}

/// A request that the game must serve before it polls again. Each matches a method of [`Game`].
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Request<'a> {
    /// See [`Game::start`].
    Start(Start<'a>),
    /// See [`Game::step`].
    Step(Step<'a>),
    /// See [`Game::save`].
    Save(Save<'a>),
    /// See [`Game::load`].
    Load(Load<'a>),
    /// See [`Game::record`].
    Record(Entry<'a>),
}

impl Request<'_> {
    /// Calls the matching method of `game`.
    #[inline(always)]
    pub fn serve(self, game: &mut (impl Game + ?Sized)) {
        match self {
            Self::Start(start) => game.start(start),
            Self::Step(step) => game.step(step),
            Self::Save(mut save) => {
                if let Ok(len) = game.save(save.buffer()) {
                    match save.wants_digest.then(|| game.own_digest()).flatten() {
                        Some(digest) => save.finish_with_digest(len, digest),
                        None => save.finish(len),
                    }
                }
            }
            Self::Load(load) => {
                if game.load(load.state()).is_err() {
                    load.fail();
                }
            }
            Self::Record(entry) => game.record(entry),
        }
    }
}

/// The parameters that every player's game starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Start<'a> {
    /// The random seed for this game, the same for all players.
    pub seed: u64,
    /// The room's [settings](super::RoomConfig::settings).
    pub settings: &'a [u8],
    /// The room's game id.
    pub game_id: u32,
    /// Whole frames per second.
    pub tick_hz: u8,
    /// The tick rate's fraction, in ten-thousandths of a hertz.
    pub tick_fraction: u16,
    /// How many seats the room has.
    pub seats: u8,
    /// The length of an input.
    pub input_bytes: u8,
    /// The first frame that this client steps. It differs between clients, so the state must not depend on it.
    pub frame: Frame,
}

impl Start<'_> {
    /// Frames per second, with the fraction.
    pub const fn tick_rate(&self) -> f64 {
        super::tick::rate(self.tick_hz, self.tick_fraction)
    }
}

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Ending {
    /// The frame that the final state is at.
    pub frame: Frame,
    /// Its digest, if a majority agreed on one or the room adopted one.
    pub digest: Option<Digest>,
    /// Why the game ended.
    pub reason: EndReason,
}

/// One entry of a game's confirmed history, as stored in a [replay](super::replay).
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Entry<'a> {
    /// Comes first, and again for each rematch, which needs a replay of its own.
    Start(Start<'a>),
    /// The next frame.
    Step(Step<'a>),
    /// An agreed state.
    Snapshot {
        /// The frame that it is at.
        frame: Frame,
        /// The saved state.
        state: &'a [u8],
    },
    /// A state that replaced everyone's after a tie. It comes a little after its frame, and the steps from that frame on
    /// start from it. A [reader](super::replay::Reader) gives it at its frame, as a snapshot to load.
    Adopted {
        /// The frame that it is at.
        frame: Frame,
        /// The saved state.
        state: &'a [u8],
    },
    /// An agreed digest.
    Checkpoint {
        /// The frame that the state is at.
        frame: Frame,
        /// The digest of what the game saved, or its [own](Digest::own).
        digest: Digest,
    },
    /// The game is over.
    End(Ending),
}

/// How the game answered a save or a load.
///
/// The C ABI cannot keep a [`Save`] or a [`Load`] from one call to the next, so it keeps this value's address instead.
/// The value must therefore be a field of whatever made the request, and not in one of its tables.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Answer {
    #[default]
    Unasked,
    /// With the state's length, and the game's own digest.
    Saved(u32, Option<u64>),
    NotSaved,
    Loaded,
    NotLoaded,
}

/// A request to save. Dropping it unfinished reports a failure.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Save<'a> {
    pub(crate) frame: Frame,
    pub(crate) wants_digest: bool,
    pub(crate) buffer: &'a mut [u8],
    pub(crate) answer: &'a mut Answer,
}

impl Save<'_> {
    /// The frame that the state is at.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Where the state goes.
    pub fn buffer(&mut self) -> &mut [u8] {
        self.buffer
    }

    /// Whether a game with a [digest of its own](Game::own_digest) must give it for this state.
    pub fn wants_digest(&self) -> bool {
        self.wants_digest
    }

    /// Reports the state's length. One beyond the buffer is a failure.
    pub fn finish(self, len: usize) {
        self.answer(len, None);
    }

    /// Like [`Save::finish`], with the game's own digest.
    pub fn finish_with_digest(self, len: usize, digest: u64) {
        self.answer(len, Some(digest));
    }

    fn answer(self, len: usize, digest: Option<u64>) {
        if len <= self.buffer.len() {
            Self::finish_detached(self.answer, len as u32, digest);
        }
    }

    #[doc(hidden)]
    pub fn answer_address(&self) -> usize {
        core::ptr::from_ref(self.answer).addr()
    }

    #[doc(hidden)]
    pub fn finish_detached(answer: &mut Answer, len: u32, digest: Option<u64>) {
        *answer = Answer::Saved(len, digest);
    }
}

/// A request to load.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Load<'a> {
    pub(crate) frame: Frame,
    pub(crate) state: &'a [u8],
    pub(crate) answer: &'a mut Answer,
}

impl<'a> Load<'a> {
    /// The frame that the state is at.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// The saved bytes.
    pub fn state(&self) -> &'a [u8] {
        self.state
    }

    /// Reports that the state could not be loaded.
    pub fn fail(self) {
        Self::fail_detached(self.answer);
    }

    #[doc(hidden)]
    pub fn answer_address(&self) -> usize {
        core::ptr::from_ref(self.answer).addr()
    }

    #[doc(hidden)]
    pub fn fail_detached(answer: &mut Answer) {
        *answer = Answer::NotLoaded;
    }
}
