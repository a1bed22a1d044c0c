//! Plays a recording through the game, and checks its digests on the way.

use std::path::{Path, PathBuf};

use planes_rules::{GAME_ID, ROOM};
use terminal_ui::error::{Error, Result};
use tickwire::auth::Digest;
use tickwire::frame_sync::replay::{Reader, ReplayError};
use tickwire::frame_sync::{Entry, Frame, Game};

use crate::game::Dogfight;

pub struct Recording {
    path: PathBuf,
    bytes: Vec<u8>,
}

/// What a whole play-through found.
pub struct Summary {
    /// The game at the end.
    pub game: Dogfight,
    pub frames: u32,
    pub checkpoints: u32,
    pub is_cut_off: bool,
}

impl Recording {
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|error| Error::file(path, error))?;
        Ok(Self { path: path.into(), bytes })
    }

    pub fn play(&self) -> Result<Playback<'_>> {
        let path = &self.path;
        let reader = Reader::owned(&self.bytes).map_err(|error| match error {
            ReplayError::CutOff { .. } => Error::file(path, "cut off before its first record"),
            error => Error::file(path, error),
        })?;
        let game_id = reader.start().game_id;
        if game_id != GAME_ID {
            let cause = format!("recorded by another game: its id is {game_id:#010x}, not {GAME_ID:#010x}");
            return Err(Error::file(path, cause));
        }
        Ok(Playback { path, reader, game: Dogfight::new(None), checkpoints: 0, is_cut_off: false })
    }

    /// Plays it to the end.
    pub fn check(&self) -> Result<Summary> {
        let mut playback = self.play()?;
        while playback.step()? {}
        let frames = playback.position();
        let Playback { game, checkpoints, is_cut_off, .. } = playback;
        Ok(Summary { game, frames, checkpoints, is_cut_off })
    }
}

pub struct Playback<'a> {
    pub game: Dogfight,
    path: &'a Path,
    reader: Reader<'a>,
    checkpoints: u32,
    is_cut_off: bool,
}

impl Playback<'_> {
    /// Frames since the start of the recording.
    pub fn position(&self) -> u32 {
        (self.reader.frame() - self.reader.start().frame).unsigned_abs()
    }

    /// Moves on by one frame. Returns `false` at the end.
    pub fn step(&mut self) -> Result<bool> {
        loop {
            match self.reader.next_entry() {
                Ok(Some(Entry::Start(start))) => self.game.start(start),
                Ok(Some(Entry::Snapshot { state, .. })) => {
                    self.game.load(state).map_err(|error| Error::file(self.path, error))?;
                }
                Ok(Some(Entry::Checkpoint { frame, digest })) => self.check(frame, digest)?,
                Ok(Some(Entry::Step(step))) => {
                    self.game.step(step);
                    self.game.feed.confirm(self.reader.frame());
                    return Ok(true);
                }
                Ok(Some(_)) => {}
                Ok(None) => return Ok(false),
                Err(ReplayError::CutOff { .. }) => {
                    self.is_cut_off = true;
                    return Ok(false);
                }
                Err(error) => return Err(Error::file(self.path, error)),
            }
        }
    }

    /// Goes to `position`, or as near as the recording allows.
    pub fn seek(&mut self, position: u32) -> Result {
        // Starting short of it leaves at least one step, which also loads the snapshot.
        self.reader.seek(self.reader.start().frame + position.saturating_sub(1));
        self.game = Dogfight::new(None);
        while self.step()? && self.position() < position {}
        Ok(())
    }

    fn check(&mut self, frame: Frame, recorded: Digest) -> Result {
        let mut state = [0; ROOM.state_bytes as usize];
        let len = self.game.save(&mut state).expect("the room is sized for the state");
        let digest = Digest::of(&state[..len]);
        if digest != recorded {
            let path = self.path;
            return Err(Error::Fault(format!(
                "{path:?}: frame {frame} plays out as {digest}, but was recorded as {recorded}"
            )));
        }
        self.checkpoints += 1;
        Ok(())
    }
}
