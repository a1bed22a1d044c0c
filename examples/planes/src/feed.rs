//! The kill feed: a side effect that happens exactly once, however often its frame is stepped.
//!
//! A step may be a guess, so it only notes its kills. Stepping the frame again replaces the notes, and they are
//! announced once the frame is durable. Sounds and achievements need the same treatment.

use std::collections::VecDeque;

use planes_rules::{RESPAWN_TICKS, SEATS, World, offset};
use tickwire::frame_sync::{Frame, Step};

const HISTORY: usize = 32;

#[derive(Clone, Copy, Debug)]
pub struct Kill {
    pub frame: Frame,
    pub shooter: usize,
    pub victim: usize,
}

#[derive(Default)]
pub struct Feed {
    guessed: VecDeque<Kill>,
    announced: VecDeque<Kill>,
    totals: [u32; SEATS],
}

impl Feed {
    pub fn note_step(&mut self, step: Step<'_>, before: &World, after: &World) {
        // A rollback starts from the nearest save, which may be older than what is confirmed.
        if !step.was_confirmed() {
            let frame = step.frame();
            self.guessed.retain(|kill| kill.frame < frame);
            let victims = (0..SEATS).filter(|&seat| after.planes[seat].respawn == RESPAWN_TICKS);
            self.guessed.extend(victims.filter_map(|victim| {
                Some(Kill { frame, victim, shooter: shooter_of(victim, before, after)? })
            }));
        }
    }

    pub fn forget_guesses(&mut self) {
        self.guessed.clear();
    }

    /// Announces the kills of all frames before `confirmed`.
    pub fn confirm(&mut self, confirmed: Frame) {
        while let Some(kill) = self.guessed.pop_front_if(|kill| kill.frame < confirmed) {
            self.totals[kill.shooter] += 1;
            self.announced.push_front(kill);
            self.announced.truncate(HISTORY);
        }
    }

    /// The latest kills, newest first.
    pub fn latest(&self) -> impl Iterator<Item = Kill> {
        self.announced.iter().copied()
    }

    /// Each seat's kills, over all rounds.
    pub fn totals(&self) -> [u32; SEATS] {
        self.totals
    }
}

/// The state does not say who hit whom. Of those who scored, it is the one whose fire was nearest.
fn shooter_of(victim: usize, before: &World, after: &World) -> Option<usize> {
    let wreck = after.planes[victim].position;
    (0..SEATS)
        .filter(|&seat| seat != victim && after.planes[seat].score > before.planes[seat].score)
        .min_by_key(|&seat| {
            let plane = &before.planes[seat];
            let fire = plane.bullets().map(|(place, _)| place).chain([plane.position]);
            fire.map(|place| offset(place, wreck).length()).min()
        })
}
