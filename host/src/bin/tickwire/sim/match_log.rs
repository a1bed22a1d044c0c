//! Follows the relay's log: runs it plainly, counts its inputs, and records it.

use std::fs::File;
use std::io::BufWriter;

use tickwire::auth::Digest;
use tickwire::frame_sync::{Entry, Game, RoomConfig, Step};
use tickwire_host::replay::Recorder;

use crate::demo_game::DemoGame;
use crate::destination::Destination;
use crate::failure::{Failure, Result};

/// One player's time in a seat.
#[derive(Clone, Copy, Default)]
pub struct SeatStats {
    pub frames: u32,
    pub filled_inputs: u32,
}

pub struct MatchLog {
    pub frames: u32,
    pub has_ended: bool,
    game: Option<DemoGame>,
    /// For each seat. A joiner may take the seat of a player who was dropped.
    seats: Vec<Vec<SeatStats>>,
    recording: Option<Recording>,
}

impl MatchLog {
    pub fn new(room: &RoomConfig<'_>, record: Option<Destination>) -> Result<Self> {
        let recording = record.map(|output| Recording::new(room, output)).transpose()?;
        Ok(Self {
            frames: 0,
            has_ended: false,
            game: None,
            seats: vec![Vec::new(); room.seats.into()],
            recording,
        })
    }

    pub fn follow(&mut self, entry: Entry<'_>) {
        match entry {
            Entry::Start(start) => self.game.insert(DemoGame::default()).start(start),
            Entry::Step(step) => self.step(step),
            Entry::End(_) => self.has_ended = true,
            _ => {}
        }
        if let Some(recording) = &mut self.recording {
            recording.recorder.record(entry);
        }
    }

    fn step(&mut self, step: Step<'_>) {
        self.frames += 1;
        if let Some(game) = &mut self.game {
            game.step(step);
        }
        for (input, players) in step.inputs().zip(&mut self.seats) {
            if input.has_joined() {
                players.push(SeatStats::default());
            }
            if let (Some(seat_stats), Some(_)) = (players.last_mut(), input.bytes()) {
                seat_stats.frames += 1;
                seat_stats.filled_inputs += u32::from(input.is_filled());
            }
        }
    }

    /// The digest of the plain run, once the game has started.
    pub fn digest(&self) -> Option<Digest> {
        self.game.as_ref().map(DemoGame::digest)
    }

    /// The figures of the player who had `seat` after `earlier` others.
    pub fn seat_stats(&self, seat: u8, earlier: usize) -> SeatStats {
        self.seats[usize::from(seat)].get(earlier).copied().unwrap_or_default()
    }

    /// Fails if the recording has.
    pub fn check(&self) -> Result<()> {
        self.recording.as_ref().map_or(Ok(()), Recording::check)
    }

    pub fn close(&mut self) -> Result<()> {
        self.recording.take().map_or(Ok(()), Recording::close)
    }
}

struct Recording {
    recorder: Recorder<BufWriter<File>>,
    output: Destination,
}

impl Recording {
    fn new(room: &RoomConfig<'_>, output: Destination) -> Result<Self> {
        let recorder = Recorder::new(room, BufWriter::new(output.begin()?)).map_err(Failure::input)?;
        Ok(Self { recorder, output })
    }

    fn check(&self) -> Result<()> {
        self.recorder.error().map_or(Ok(()), |cause| Err(self.output.failure(cause)))
    }

    fn close(self) -> Result<()> {
        self.recorder.close().map_err(|cause| self.output.failure(&cause))
    }
}
