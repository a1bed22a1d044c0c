//! A simulated player: the built-in game, a source of inputs, and planned damage.

use std::rc::Rc;

use tickwire::frame_sync::{Frame, Game, Session, Start, StateError, Step};
use tickwire::math::Rng;
use tickwire::sim::Bot;

use super::plan::{Plan, RANDOM_INPUT_BYTES, Rows};
use crate::demo_game::DemoGame;

/// A random input changes on one frame in this many.
const CHANGE_ODDS: u32 = 6;

enum InputSource {
    Random { rng: Rng, input: [u8; RANDOM_INPUT_BYTES] },
    Recorded { rows: Rc<Rows>, column: usize, first_row: usize },
}

impl InputSource {
    fn new(plan: &Plan<'_>, player: usize) -> Self {
        let Some(rows) = plan.inputs.clone() else {
            let seed = plan.args.seed ^ (player as u64 + 1).rotate_right(8);
            return Self::Random { rng: Rng::new(seed), input: [0; RANDOM_INPUT_BYTES] };
        };
        // Players who share a column start evenly far apart in it.
        let columns = rows[0].len();
        let first_row = player / columns * rows.len() / usize::from(plan.seats()).div_ceil(columns);
        Self::Recorded { rows, column: player % columns, first_row }
    }

    fn input(&mut self, frame: Frame) -> &[u8] {
        match self {
            Self::Random { rng, input } => {
                if rng.below(CHANGE_ODDS) == 0 {
                    let change = 1 + rng.below(u16::MAX.into()) as u16;
                    *input = (u16::from_le_bytes(*input) ^ change).to_le_bytes();
                }
                input
            }
            Self::Recorded { rows, column, first_row } => {
                &rows[(*first_row + frame.0 as usize) % rows.len()][*column]
            }
        }
    }
}

struct Damage {
    frame: Frame,
    is_done: bool,
}

pub struct Player {
    pub game: DemoGame,
    /// Also the bit that it flips, so that damaged players do not agree with each other.
    number: u8,
    inputs: InputSource,
    input_frame: Option<Frame>,
    must_ready_up: bool,
    damage: Vec<Damage>,
}

impl Player {
    pub fn new(plan: &Plan<'_>, player: usize) -> Self {
        let own = plan.args.corrupt.iter().filter(|it| it.player == player);
        let mut damage: Vec<_> = own.map(|it| Damage { frame: Frame(it.frame), is_done: false }).collect();
        damage.sort_by_key(|damage| damage.frame.0);
        damage.dedup_by_key(|damage| damage.frame);
        Self {
            game: DemoGame::default(),
            number: player as u8,
            inputs: InputSource::new(plan, player),
            input_frame: None,
            must_ready_up: player < usize::from(plan.players),
            damage,
        }
    }

    pub fn has_played(&self) -> bool {
        self.input_frame.is_some()
    }

    /// The frames that were to be corrupted, and that it never stepped.
    pub fn spared_frames(&self) -> Vec<Frame> {
        self.damage.iter().filter(|damage| !damage.is_done).map(|damage| damage.frame).collect()
    }
}

impl Game for Player {
    fn start(&mut self, start: Start<'_>) {
        // Damage must come back after a rollback, but a reload cures it.
        self.damage.retain(|damage| !damage.is_done);
        self.game.start(start);
    }

    fn step(&mut self, step: Step<'_>) {
        self.game.step(step);
        if let Some(damage) = self.damage.iter_mut().find(|damage| damage.frame == step.frame()) {
            damage.is_done = true;
            self.game.flip_bit(self.number);
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        self.game.save(buffer)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.game.load(state)
    }
}

impl Bot for Player {
    fn control(&mut self, session: &mut Session<'_>) {
        if self.must_ready_up {
            // Again and again, since it may find itself in another lobby when two on a radio merge.
            _ = session.set_ready(true);
        }
        if let Some(frame) = session.input_frame().filter(|&frame| Some(frame) != self.input_frame) {
            self.input_frame = Some(frame);
            session
                .set_input(0, self.inputs.input(frame))
                .expect("the room was made for inputs of this size");
        }
    }
}
