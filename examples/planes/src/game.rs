//! The rules' state, with everything around it that is not saved or rolled back.

use planes_rules::{SEATS, World};
use terminal_ui::error::Result;
use tickwire::frame_sync::{Entry, Game, Session, Start, StateError, Step};
use tickwire::sim::Bot;

use crate::feed::Feed;
use crate::recorder::Recorder;

/// Each seat's pilot is named after its colour.
pub const PILOTS: [&str; SEATS] = ["Red", "Blue", "Green", "Gold"];

pub struct Dogfight {
    pub world: World,
    /// The world one step ago. Pictures are drawn between the two.
    pub previous: World,
    pub feed: Feed,
    recorder: Option<Recorder>,
}

impl Dogfight {
    pub fn new(recorder: Option<Recorder>) -> Self {
        let empty = World::new(0);
        Self { world: empty, previous: empty, feed: Feed::default(), recorder }
    }

    /// Marks the recording as whole, or says why it is not.
    pub fn close_recording(&mut self) -> Result {
        self.recorder.take().map_or(Ok(()), Recorder::close)
    }
}

impl Game for Dogfight {
    fn start(&mut self, start: Start<'_>) {
        self.world.start(start);
        self.previous = self.world;
        self.feed.forget_guesses();
    }

    fn step(&mut self, step: Step<'_>) {
        self.previous = self.world;
        Game::step(&mut self.world, step);
        self.feed.note_step(step, &self.previous, &self.world);
    }

    fn save(&mut self, buffer: &mut [u8]) -> std::result::Result<usize, StateError> {
        self.world.save(buffer)
    }

    fn load(&mut self, state: &[u8]) -> std::result::Result<(), StateError> {
        self.world.load(state)?;
        self.previous = self.world;
        Ok(())
    }

    fn record(&mut self, entry: Entry<'_>) {
        if let Some(recorder) = &mut self.recorder {
            recorder.write(entry);
        }
    }
}

impl Bot for Dogfight {
    fn control(&mut self, session: &mut Session<'_>) {
        self.world.control(session);
    }
}

/// `None` for a spectator, and until the relay has answered.
pub fn own_seat(session: &Session<'_>) -> Option<usize> {
    session.seat(0).map(usize::from)
}

/// Holds `buttons` from the next tick on. The session must have a seat.
pub fn press(session: &mut Session<'_>, buttons: u8) {
    session.set_input(0, &[buttons]).expect("a seated session takes one byte");
}
