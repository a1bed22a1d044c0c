//! One pass over a recording, which counts what is in it and checks its digests.

use std::collections::HashMap;

use tickwire::auth::Digest;
use tickwire::frame_sync::replay::{Reader, ReplayError};
use tickwire::frame_sync::{Ending, Entry, Frame, Game, Start, Step};

use crate::demo_game::DemoGame;

#[derive(Default)]
pub struct ReplayStats<'f> {
    /// `None` if the file is cut off before it.
    pub start: Option<Start<'f>>,
    pub frames: u64,
    pub joins: u64,
    pub leaves: u64,
    pub commands: u64,
    pub filled_inputs: u64,
    pub checkpoints: u64,
    pub snapshots: u64,
    pub adoptions: u64,
    /// The snapshots that the file has a checkpoint of the saved bytes for.
    pub snapshots_checked: u64,
    pub ending: Option<Ending>,
    /// Where the last whole record ends, if the file is not whole.
    pub cut_off: Option<usize>,
    pub digest: Option<(Frame, Digest)>,
    pub mismatches: u64,
    pub first_mismatch: Option<String>,
    /// The built-in game, if that is what was played.
    game: Option<DemoGame>,
    unchecked_snapshots: HashMap<Frame, Vec<Digest>>,
}

impl<'f> ReplayStats<'f> {
    pub fn read(&mut self, file: &'f [u8]) -> Result<(), ReplayError> {
        let result = Reader::owned(file).and_then(|mut reader| {
            let result = self.follow(&mut reader);
            // A joiner's recording has no state until its first snapshot.
            let has_state = reader.start().frame == Frame(0) || self.snapshots > 0 || self.frames > 0;
            if let Some(game) = self.game.as_ref().filter(|_| has_state) {
                self.digest = Some((reader.frame(), game.digest()));
            }
            result
        });
        if let Err(ReplayError::CutOff { offset }) = result {
            self.cut_off = Some(offset);
            return Ok(());
        }
        result
    }

    pub fn was_rerun(&self) -> bool {
        self.game.is_some()
    }

    fn follow(&mut self, reader: &mut Reader<'f>) -> Result<(), ReplayError> {
        self.start = Some(reader.start());
        self.adoptions = reader.adoptions().count() as u64;
        for (frame, state) in reader.snapshots() {
            self.snapshots += 1;
            self.unchecked_snapshots.entry(frame).or_default().push(Digest::of(state));
        }
        while let Some(entry) = reader.next_entry()? {
            match entry {
                Entry::Start(start) if DemoGame::state_bytes(&start).is_some() => {
                    self.game.insert(DemoGame::default()).start(start);
                }
                Entry::Step(step) => self.step(step),
                Entry::Snapshot { frame, state } => self.load(frame, state),
                Entry::Checkpoint { frame, digest } => {
                    self.checkpoints += 1;
                    self.check(frame, digest);
                }
                Entry::End(ending) => self.end(ending),
                _ => {}
            }
        }
        Ok(())
    }

    fn step(&mut self, step: Step<'_>) {
        self.frames += 1;
        self.commands += step.commands().count() as u64;
        for input in step.inputs() {
            self.joins += u64::from(input.has_joined());
            self.leaves += u64::from(input.left().is_some());
            self.filled_inputs += u64::from(input.is_filled());
        }
        if let Some(game) = &mut self.game {
            game.step(step);
        }
    }

    fn load(&mut self, frame: Frame, state: &[u8]) {
        if self.game.as_mut().is_some_and(|game| game.load(state).is_err()) {
            self.mismatch(format!("the snapshot at frame {frame} is not a state of this game"));
        }
    }

    fn end(&mut self, ending: Ending) {
        self.ending = Some(ending);
        if let Some(digest) = ending.digest.filter(|&digest| self.digest != Some((ending.frame, digest))) {
            self.check(ending.frame, digest);
        }
    }

    fn check(&mut self, frame: Frame, agreed: Digest) {
        if self.digest.replace((frame, agreed)).is_some_and(|(at, earlier)| at == frame && earlier != agreed)
        {
            self.mismatch(format!("the file has two different digests for frame {frame}"));
        }
        if let Some(rerun) = self.game.as_ref().map(DemoGame::digest).filter(|&rerun| rerun != agreed) {
            self.mismatch(format!(
                "at frame {frame} a re-run gives {rerun}, but the players agreed on {agreed}"
            ));
        }
        // Only the game can tell whether a snapshot has a digest of its own making.
        let snapshots = self.unchecked_snapshots.remove(&frame).filter(|_| agreed.to_own().is_none());
        for snapshot in snapshots.unwrap_or_default() {
            self.snapshots_checked += 1;
            if snapshot != agreed {
                self.mismatch(format!("the snapshot at frame {frame} does not match its checkpoint"));
            }
        }
    }

    fn mismatch(&mut self, what: String) {
        self.mismatches += 1;
        self.first_mismatch.get_or_insert(what);
    }
}
