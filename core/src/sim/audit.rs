//! Holds every client's confirmed states against a plain run of the relay's log.

use core::hash::{Hash, Hasher};
use std::collections::VecDeque;
use std::vec::Vec;

use crate::frame_sync::{Entry, Frame, Game, Start, StateError, Step};

/// What auditing one client has found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Findings {
    /// How many confirmed states were compared.
    pub frames: u64,
    /// The frames at which the confirmed state was wrong.
    pub wrong: Vec<Frame>,
}

/// A game that steps the log and never rolls back.
pub(super) struct Referee<G> {
    pub game: G,
    first: Frame,
    /// The hash of the state after each frame.
    hashes: Vec<u64>,
    buffer: Vec<u8>,
}

impl<G: Game> Referee<G> {
    pub(super) fn new(game: G, state_bytes: usize) -> Self {
        Self { game, first: Frame(0), hashes: Vec::new(), buffer: std::vec![0; state_bytes] }
    }

    pub(super) fn follow(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Start(start) => {
                // A rematch begins only after every client has confirmed the end.
                (self.first, self.hashes) = (start.frame, Vec::new());
                self.game.start(start);
            }
            Entry::Step(step) => {
                self.game.step(step);
                self.hashes.push(hash(&mut self.game, &mut self.buffer));
            }
            _ => {}
        }
        self.game.record(entry);
    }
}

fn hash(game: &mut impl Game, buffer: &mut [u8]) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    game.save(buffer).ok().and_then(|len| buffer.get(..len)).hash(&mut hasher);
    game.own_digest().unwrap_or(hasher.finish())
}

/// The states that a client has stepped to and not yet confirmed.
#[derive(Default)]
pub(super) struct Trail(VecDeque<(Frame, u64)>);

impl Trail {
    fn stepped(&mut self, frame: Frame, hash: u64) {
        while self.0.pop_back_if(|(later, _)| *later >= frame).is_some() {}
        self.0.push_back((frame, hash));
    }

    pub(super) fn confirm<G>(&mut self, confirmed: Frame, referee: &Referee<G>, findings: &mut Findings) {
        while let Some((frame, hash)) = self.0.pop_front_if(|(frame, _)| *frame < confirmed) {
            findings.frames += 1;
            if referee.hashes.get(frame.0.wrapping_sub(referee.first.0) as usize) != Some(&hash) {
                findings.wrong.push(frame + 1);
            }
        }
    }
}

/// A client's game, whose steps are counted and, with a referee, hashed.
pub(super) struct Observed<'a, G> {
    pub game: &'a mut G,
    pub trail: &'a mut Trail,
    pub referee: Option<&'a mut Referee<G>>,
    pub steps: u64,
}

impl<G: Game> Game for Observed<'_, G> {
    fn start(&mut self, start: Start<'_>) {
        self.trail.0.clear();
        self.game.start(start);
    }

    #[inline]
    fn step(&mut self, step: Step<'_>) {
        self.game.step(step);
        self.steps += 1;
        if let Some(referee) = &mut self.referee {
            self.trail.stepped(step.frame(), hash(self.game, &mut referee.buffer));
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        self.game.save(buffer)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.game.load(state)
    }

    fn own_digest(&mut self) -> Option<u64> {
        self.game.own_digest()
    }

    fn record(&mut self, entry: Entry<'_>) {
        self.game.record(entry);
    }
}
