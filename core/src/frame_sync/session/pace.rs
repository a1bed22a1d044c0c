//! Pacing: the time of the next frame. Pacing never affects what is in a frame.

use super::cadence::Cadence;
use crate::features::ADAPTIVE;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::RoomState;
use crate::math::Fixed;
use crate::net::bump;
use crate::time::{Instant, MAX_MICROS};

/// Within this gap, a tick has its usual length.
const BAND_MICROS: i32 = 250_000;
/// Further ahead than this, the game holds.
const HOLD_MICROS: i32 = 1_000_000;
/// In place of the next tick's time, while only the log can bring one.
const NEVER: i32 = i32::MAX;

/// What the pacer aims at.
pub(super) struct Target<'a, 'm> {
    pub room: &'a RoomState<'m>,
    /// The relay's clock, moved on by this client's lead.
    pub time: Instant,
    /// How many frames past the log the game holds.
    pub horizon: u32,
    /// Whether the log has been read to its end, so that predicting beyond it is of use.
    pub has_whole_log: bool,
}

pub(super) struct Pacer {
    /// The frame that the game should be at.
    pub head: Frame,
    pub gap_micros: i32,
    /// The current tick, and a usual one in whole microseconds.
    pub tick_micros: u32,
    pub usual_micros: u32,
    pub ticks: u32,
    pub off_pace_ticks: u32,
    pub stalls: u32,
    cadence: [Cadence; ADAPTIVE as usize],
    /// The time of the latest call, and the microseconds from then until the next tick is scheduled.
    now: Instant,
    next_tick: i32,
    /// Waiting for the target, or running straight to it, instead of ticking.
    seeking: bool,
    holding: bool,
    trim: bool,
    /// What is left over from whole microseconds.
    carry: u16,
}

impl Pacer {
    pub(super) fn new(usual_micros: u32, trim: bool) -> Self {
        Self {
            head: Frame::default(),
            gap_micros: 0,
            tick_micros: 0,
            usual_micros,
            ticks: 0,
            off_pace_ticks: 0,
            stalls: 0,
            cadence: core::array::from_fn(|_| Cadence::default()),
            now: Instant::ZERO,
            next_tick: NEVER,
            seeking: true,
            holding: false,
            trim,
            carry: 1 << 14,
        }
    }

    /// Takes the first frame of a log.
    pub(super) fn open(&mut self, frame: Frame, is_reload: bool) {
        self.head = if is_reload { self.head.max(frame) } else { frame };
        self.seek();
    }

    /// Makes the next advance go straight to the target.
    pub(super) fn seek(&mut self) {
        self.seeking = true;
    }

    pub(super) fn is_seeking(&self) -> bool {
        self.seeking
    }

    pub(super) fn next_deadline(&self) -> Instant {
        if self.next_tick == NEVER { Instant::MAX } else { self.now.plus(self.next_tick.max(0) as u32) }
    }

    /// Gives the microseconds since the last rendered frame, if this call begins another.
    pub(super) fn pass_time(&mut self, now: Instant) -> Option<u32> {
        let micros = now.micros_since(core::mem::replace(&mut self.now, now));
        if self.next_tick != NEVER {
            self.next_tick = (self.next_tick - micros as i32).max(-HOLD_MICROS);
        }
        self.cadence.first_mut()?.observe(micros, self.usual_micros)
    }

    /// The microseconds since the rendered frame began.
    pub(super) fn frame_micros(&self, now: Instant) -> u32 {
        self.cadence.first().map_or(0, |cadence| cadence.elapsed(now.micros_since(self.now)))
    }

    /// Whether the game is waiting for the log.
    pub(super) fn is_held(&self) -> bool {
        self.holding
    }

    pub(super) fn is_due(&self) -> bool {
        self.seeking || self.has_tick_ended()
    }

    fn has_tick_ended(&self) -> bool {
        self.cadence.first().map_or(self.next_tick, |it| it.tick_end(self.next_tick, self.usual_micros)) <= 0
    }

    /// How much of the current tick has passed.
    pub(super) fn blend(&self, now: Instant) -> Fixed {
        if self.seeking || self.holding {
            return Fixed::ONE;
        }
        let on_beat = self.cadence.first().filter(|cadence| cadence.has_beat());
        let end = on_beat.map_or(self.next_tick, |it| it.last_tick.wrapping_add(self.tick_micros as i32));
        let left = (end.max(0) as u32).saturating_sub(now.micros_since(self.now)).min(self.tick_micros);
        // A tick is below 2^17 microseconds, so the shift fits.
        Fixed::from_bits(((((self.tick_micros - left) << 14) / self.tick_micros.max(1)) << 2) as i32)
    }

    /// Runs the ticks that are due, once time has [passed](Self::pass_time).
    pub(super) fn advance(&mut self, target: &Target<'_, '_>) {
        let RoomState { params, complete, .. } = target.room;
        let window_micros = (params.window() * self.usual_micros) as i32;
        let band = BAND_MICROS.min(window_micros / 2);
        // A game that polls slowly still gets every tick, but a real hitch is made up gently.
        if self.next_tick < -BAND_MICROS {
            self.next_tick = 0;
        }
        while !self.seeking && self.has_tick_ended() {
            self.gap_micros = self.overdue_micros(target) + self.next_tick;
            // After a hold the picture has stood still already, so gentleness would gain nothing.
            let gentle_micros = if self.holding { band } else { window_micros };
            if self.gap_micros > gentle_micros || self.is_halted(target) {
                self.seeking = true;
                break;
            }
            self.holding = self.head >= *complete + target.horizon || self.gap_micros < -HOLD_MICROS;
            self.tick_micros = params.tick.next_micros(&mut self.carry);
            if self.holding {
                bump(&mut self.stalls);
            } else {
                self.tick(band);
            }
            self.next_tick += self.tick_micros as i32;
            for cadence in &mut self.cadence {
                cadence.begin_tick(self.tick_micros as i32, self.next_tick, self.usual_micros);
            }
        }
        if self.seeking {
            self.run_to(target);
        }
    }

    /// How far the target is past the end of the head's tick.
    #[cfg_attr(target_os = "none", inline(never))]
    fn overdue_micros(&self, Target { room, time, .. }: &Target<'_, '_>) -> i32 {
        let micros = time.offset_from(room.clock.time_of(self.head + 1, room.params.tick));
        micros.clamp(-i64::from(MAX_MICROS), MAX_MICROS.into()) as i32
    }

    fn is_halted(&self, target: &Target<'_, '_>) -> bool {
        target.room.stop().is_some_and(|stop| self.head >= stop)
    }

    fn tick(&mut self, band: i32) {
        let usual = self.tick_micros as i32;
        let shorter_by = if self.gap_micros.abs() > band {
            bump(&mut self.off_pace_ticks);
            usual / 5 * self.gap_micros.signum()
        } else if !self.trim {
            0
        } else if (self.gap_micros / 2).abs() * 50 > usual {
            // Not a `clamp`, whose bounds would cost a Cortex-M0 a division on every tick.
            usual / 50 * self.gap_micros.signum()
        } else {
            self.gap_micros / 2
        };
        self.tick_micros = (usual - shorter_by) as u32;
        self.head += 1;
        bump(&mut self.ticks);
    }

    #[inline(never)]
    fn run_to(&mut self, target: &Target<'_, '_>) {
        let RoomState { params, clock, complete, .. } = target.room;
        let wanted = clock.frame_at(target.time, params.tick).up_to(target.room.stop());
        let reach = wanted.min(*complete + if target.has_whole_log { target.horizon } else { 0 });
        self.seeking = reach != wanted || wanted <= self.head;
        self.head = self.head.max(reach);
        self.holding = reach != wanted;
        self.tick_micros = self.usual_micros;
        let (overdue, halted) = (self.overdue_micros(target), self.is_halted(target));
        self.gap_micros = if halted || !self.seeking { 0 } else { overdue };
        self.next_tick = if self.seeking && (halted || overdue >= 0) { NEVER } else { (-overdue).max(1) };
        for cadence in &mut self.cadence {
            cadence.last_tick = self.next_tick - self.usual_micros as i32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::frame_sync::RoomConfig;
    use crate::frame_sync::wire::record::Clock;
    use crate::mem::Arena;
    use std::vec::Vec;

    /// Settles a pacer on frame 100, moves its target by `jump_ms`, and returns the next ticks' lengths and
    /// how far the head moved on each.
    fn after_jump(tick_hz: u8, trim: bool, jump_ms: i64, ticks: usize) -> Vec<(u64, i32)> {
        let mut room = RoomConfig::new(0, 1, 1);
        room.tick_hz = tick_hz;
        let mut memory = [0; 64];
        let mut room = RoomState::new(&mut Arena::new(&mut memory), room.params(), Frame(0), &[]);
        room.set_clock(Clock::default());
        room.complete = Frame(100_000);
        let mut pacer = Pacer::new(room.params.tick.micros(), trim);
        let target = |time| Target { room: &room, time, horizon: 20, has_whole_log: true };
        let start = room.clock.time_of(Frame(100), room.params.tick);
        pacer.pass_time(start);
        pacer.advance(&target(start));
        let tick = |_| {
            let (now, head) = (pacer.next_deadline(), pacer.head);
            pacer.pass_time(now);
            pacer.advance(&target(now.offset_by(jump_ms * 1000)));
            ((pacer.next_deadline() - now).as_micros(), pacer.head - head)
        };
        (0..ticks).map(tick).collect()
    }

    #[test]
    fn without_trim_ticks_are_exactly_50_60_and_40_ms() {
        for (jump_ms, micros) in [(0, 50_000), (250, 50_000), (-250, 50_000), (300, 40_000), (-300, 60_000)] {
            assert_eq!(after_jump(20, false, jump_ms, 5), [(micros, 1); 5], "{jump_ms} ms");
        }
        assert_eq!(after_jump(20, false, 251, 2), [(40_000, 1), (50_000, 1)]);
        assert_eq!(after_jump(20, false, -251, 2), [(60_000, 1), (50_000, 1)]);
    }

    #[test]
    fn after_a_hold_it_jumps_a_gap_that_it_would_otherwise_close_gently() {
        let mut memory = [0; 64];
        let params = RoomConfig::new(0, 1, 1).params();
        let mut room = RoomState::new(&mut Arena::new(&mut memory), params, Frame(0), &[]);
        room.set_clock(Clock::default());
        let mut pacer = Pacer::new(params.tick.micros(), false);
        let mut head_at = |room: &RoomState<'_>, ms| {
            let time = Instant::from_millis(ms);
            pacer.pass_time(time);
            pacer.advance(&Target { room, time, horizon: 20, has_whole_log: true });
            pacer.head.0
        };
        assert_eq!((1..=27).map(|tick| head_at(&room, tick * 50)).max(), Some(20));
        room.complete = Frame(25);
        assert_eq!(head_at(&room, 1400), 28);
    }

    #[test]
    fn sixty_ticks_take_exactly_a_second() {
        assert_eq!(after_jump(60, false, 0, 60).iter().map(|tick| tick.0).sum::<u64>(), 1_000_000);
    }

    #[test]
    fn the_trim_is_at_most_two_percent_and_closes_the_gap() {
        let ticks = after_jump(20, true, 100, 200);
        assert!(ticks.iter().all(|tick| (49_000..=50_000).contains(&tick.0)));
        assert!(ticks.iter().map(|tick| 50_000 - tick.0).sum::<u64>().abs_diff(100_000) < 5);
    }

    #[test]
    fn far_behind_it_jumps_and_far_ahead_it_holds() {
        assert_eq!(after_jump(20, false, 900, 2), [(50_000, 19), (50_000, 1)]);
        assert_eq!(after_jump(20, false, -1100, 3), [(50_000, 0), (50_000, 0), (60_000, 1)]);
    }
}
