//! Boards within range of each other, on one virtual clock, and thumbs that mash their buttons.

use std::collections::BTreeMap;

use microbit_qemu::{Image, Probe, Ram, parse_checkpoint};
use tickwire::math::Rng;

use crate::air::Air;
use crate::bus::Specimen;
use crate::chip::Chip;
use crate::radio::RAMP;
use crate::{MICROSECOND, MILLISECOND, SECOND, Time};

/// How long each chip runs before the next has its turn. Nothing that one does reaches another sooner.
const TURN: Time = RAMP - 15 * MICROSECOND;
/// How often the logs are read and the buttons may change.
const GLANCE: Time = 10 * MILLISECOND;
const BUTTON_PINS: u32 = 1 << 17 | 1 << 26;

/// A board, since it was last switched on.
pub struct Board<'i> {
    chip: Chip,
    probe: Probe<'i>,
    started: Time,
    pub log: Vec<String>,
    pub digests: BTreeMap<u32, String>,
}

impl Board<'_> {
    /// What follows `start` in the latest line that begins so.
    pub fn latest(&self, start: &str) -> Option<&str> {
        self.log.iter().rev().find_map(|line| line.strip_prefix(start))
    }

    pub fn is_hosting(&self) -> bool {
        self.latest("hosting ") == Some("true")
    }

    pub fn ram(&mut self) -> Ram {
        self.probe.ram(self.chip.memory()).unwrap()
    }

    pub fn leds(&mut self) -> [[bool; 5]; 5] {
        self.probe.leds(self.chip.memory()).unwrap()
    }

    pub fn awake_percent(&self, now: Time) -> Time {
        100 - 100 * self.chip.slept / (now - self.started)
    }
}

pub struct Room<'i> {
    image: &'i Image,
    rng: Rng,
    pub now: Time,
    pub air: Air,
    /// Those that are on, by their numbers.
    pub boards: BTreeMap<u32, Board<'i>>,
}

impl<'i> Room<'i> {
    pub fn new(image: &'i Image, seed: u64, loss_percent: u32) -> Self {
        Self {
            image,
            rng: Rng::new(seed),
            now: 0,
            air: Air::new(seed, loss_percent),
            boards: BTreeMap::new(),
        }
    }

    pub fn switch_on(&mut self, number: u32) {
        let mut factory = Rng::new(number.into());
        let specimen = Specimen {
            device_id: factory.next_u32(),
            crystal_error_ppm: factory.range(-40..41),
            needs_trims: number % 2 == 1,
        };
        let hex = std::fs::read_to_string(&self.image.file).unwrap();
        let mut chip = Chip::power_up(self.now, &hex, specimen, self.rng.next_u32().into()).unwrap();
        let probe = Probe::attach(self.image, chip.memory()).unwrap();
        let board = Board { chip, probe, started: self.now, log: Vec::new(), digests: BTreeMap::new() };
        self.boards.insert(number, board);
    }

    pub fn switch_off(&mut self, number: u32) -> Board<'i> {
        self.boards.remove(&number).unwrap()
    }

    pub fn run(&mut self, span: Time) {
        let end = self.now + span;
        self.run_until("", span, |room| room.now >= end);
    }

    /// Gives the time that it took.
    #[track_caller]
    pub fn run_until(&mut self, what: &str, limit: Time, mut is_so: impl FnMut(&Self) -> bool) -> Time {
        let start = self.now;
        while !is_so(self) {
            assert!(self.now - start < limit, "waited {} ms for {what}", limit / MILLISECOND);
            for _ in 0..GLANCE / TURN {
                self.now += TURN;
                for (number, board) in &mut self.boards {
                    let ran = board.chip.run_until(self.now, &mut self.air);
                    ran.unwrap_or_else(|error| panic!("board {number}: {error:#}"));
                }
            }
            self.glance();
        }
        self.now - start
    }

    fn glance(&mut self) {
        for (number, board) in &mut self.boards {
            for line in board.probe.poll_log(board.chip.memory()).unwrap() {
                println!("{:7.2} board {number}: {line}", self.now as f64 / SECOND as f64);
                assert!(!line.starts_with("desync") && !line.starts_with("restarting"), "{line}");
                board.digests.extend(parse_checkpoint(&line).map(|(frame, digest)| (frame, digest.into())));
                board.log.push(line);
            }
            // At the start, a button would choose USB.
            if !board.log.is_empty() && self.rng.below(15) == 0 {
                board.chip.pull_low(self.rng.next_u32() & BUTTON_PINS);
            }
        }
    }
}
