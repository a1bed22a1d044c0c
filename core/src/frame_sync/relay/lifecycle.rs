//! The life cycle of a game: its count of frames, and its lobby, start, pauses and end.

use super::context::Context;
use super::event::RelayEvent;
use super::log::Log;
use super::requests::Request;
use super::waiting::Waiting;
use crate::features::LOBBIES;
use crate::frame_sync::config::{MAX_SETTINGS_BYTES, RoomConfig};
use crate::frame_sync::error::{CallError, EndReason, Refusal};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::wire::record::{Clock, Record};
use crate::time::{Duration, Instant};

/// A relay that was stopped for longer than this carries on where it was, instead of filling the gap.
const MAX_STALL: Duration = Duration::from_secs(1);
/// The clock is restated this often, so that frame differences stay small.
const RESTATE_FRAMES: u32 = 1 << 16;

pub(super) struct Lifecycle {
    pub next_tick: Instant,
    pub waiting: Waiting,
    pub seed: u64,
    countdown: Duration,
    /// The latest settings that a connection has asked for.
    wanted_settings: heapless::Vec<u8, { LOBBIES as usize * MAX_SETTINGS_BYTES }, u8>,
    min_players: u8,
    late_join: bool,
    pub is_paused: bool,
    /// The game is running out its last frames, and takes no more players or pauses.
    is_ending: bool,
}

impl Lifecycle {
    /// An arena starts at once.
    pub(super) fn new(room: &RoomConfig<'_>, seed: u64) -> Self {
        let RoomConfig { countdown, min_players, late_join, .. } = *room;
        let (next_tick, wanted_settings) = (Instant::ZERO, heapless::Vec::new());
        Self {
            next_tick,
            waiting: Waiting::default(),
            seed,
            countdown,
            wanted_settings,
            min_players,
            late_join,
            is_paused: false,
            is_ending: false,
        }
    }

    /// Starts over from a log that is new, or another relay's.
    pub(super) fn begin(&mut self, seed: u64, log: &Log<'_>) {
        let is_paused = log.room.is_started() && log.room.clock.stop.is_some() && !log.room.taken.is_empty();
        (self.seed, self.is_paused, self.is_ending, self.waiting) =
            (seed, is_paused, false, Waiting::default());
    }

    /// Whether the game still takes a new player, or a new spectator.
    pub(super) fn check_open(&self, is_player: bool, log: &Log<'_>) -> Result<(), Refusal> {
        if log.is_closed || self.is_ending {
            Err(Refusal::Ended)
        } else if is_player && log.room.params.is_match() && log.room.is_started() && !self.late_join {
            Err(Refusal::Started)
        } else {
            Ok(())
        }
    }

    /// Counts frames up to `now`, fills what is overdue, and gives the ticks since the last call.
    #[inline(never)]
    pub(super) fn tick(&mut self, now: Instant, log: &mut Log<'_>) -> u32 {
        let params = log.room.params;
        let is_counting = !log.is_halted() && now > log.room.clock.at;
        if is_counting && now - self.next_tick > MAX_STALL {
            warning!("the relay stalled for {:?}", now - self.next_tick);
            log.append(Record::Clock(Clock { frame: log.frame, at: now, ..log.room.clock }));
        }
        let late_micros = (now - self.next_tick).min(MAX_STALL).as_micros() as u32;
        let ticks = 1 + late_micros / params.tick.micros().max(1);
        let mut count = log.room.clock.frame_at(now, params.tick);
        if params.waits_for_late {
            let limit = self.waiting.tick(now, ticks, count, log);
            count = log.room.clock.frame_at(now, params.tick);
            log.frame = log.frame.max(count.min(limit).up_to(log.room.stop()));
        } else {
            log.frame = count.up_to(log.room.stop());
        }
        let clock = log.room.clock;
        let next_frame = clock.time_of(count + 1, params.tick);
        let latest = now + Duration::from_micros(u64::from(params.tick.micros()) + 1);
        self.next_tick = if next_frame > now { next_frame.min(latest) } else { latest };

        if is_counting && log.frame - clock.frame >= RESTATE_FRAMES as i32 {
            let frame = clock.frame + RESTATE_FRAMES;
            log.append(Record::Clock(Clock { frame, at: clock.time_of(frame, params.tick), ..clock }));
        }
        log.fill_overdue(count);
        ticks
    }

    /// Does what follows from a join, a leave or a change of mind. An arena waits `lead` for its first player.
    pub(super) fn roster_changed(&mut self, lead: Duration, cx: &mut Context<'_, '_>) {
        let (is_match, taken) = (cx.log.room.params.is_match(), cx.log.room.taken);
        if is_match {
            set_lobby(cx.log.room.ready, cx);
        }
        if is_match && !cx.log.room.is_started() {
            let all_entered = cx.members.iter().all(|(_, it)| it.seats.is_empty() || it.is_seated);
            if all_entered && taken.len() >= self.min_players && taken.is_within(cx.log.room.ready) {
                cx.log.append(Record::Start { seed: self.seed });
                run(self.countdown, cx);
                cx.events.report(RelayEvent::Started);
            }
        } else if !taken.is_empty() {
            if cx.log.room.clock.stop.is_some() && !self.is_paused {
                run(lead, cx);
            }
        } else if is_match || cx.log.room.end.is_some() {
            self.end_where_it_is(EndReason::Abandoned, cx.log);
        } else {
            let frame = cx.log.room.complete;
            cx.log.frame = frame;
            cx.log.append(Record::Clock(Clock { frame, at: cx.now, stop: Some(frame) }));
        }
    }

    /// Keeps the bytes for a [`Request::Settings`].
    pub(super) fn want_settings(&mut self, settings: &[u8]) -> Option<()> {
        heapless::Vec::from_slice(settings).ok().map(|settings| self.wanted_settings = settings)
    }

    /// Acts on as many of a connection's requests as its limit allows. One that changes nothing is free.
    pub(super) fn serve_requests(&mut self, peer: u8, cx: &mut Context<'_, '_>) {
        let tick_hz = cx.log.room.params.tick_hz;
        while !cx.events.has_enough()
            && let Some(member) = cx.members.get_mut(peer)
            && let Some((request, value)) = member.requests.take(tick_hz)
        {
            let (seats, log_end) = (member.seats, cx.log.store.end());
            match request {
                Request::Reload => cx.log.store.stop_reader(peer),
                _ if !LOBBIES => {}
                Request::Settings => _ = set_settings(&self.wanted_settings, Some(peer), cx),
                Request::Ready if cx.log.room.is_started() => {}
                Request::Ready => {
                    let ready = cx.log.room.ready;
                    set_lobby(if value { ready.with(seats) } else { ready.without(seats) }, cx);
                    self.roster_changed(Duration::ZERO, cx);
                }
                // Pauses between which no frame passes would fill the log, and no snapshot could empty it.
                Request::Pause
                    if value && cx.log.frame == cx.log.room.clock.frame && cx.log.store.is_half_full() =>
                {
                    return member.requests.put(request, value);
                }
                Request::Pause => _ = self.set_paused(value, cx),
            }
            if (matches!(request, Request::Reload) || cx.log.store.end() != log_end)
                && let Some(member) = cx.members.get_mut(peer)
            {
                member.requests.charge(tick_hz);
            }
        }
    }

    pub(super) fn set_paused(&mut self, paused: bool, cx: &mut Context<'_, '_>) -> Result<(), CallError> {
        cx.log.check_in_play()?;
        if self.is_ending {
            return Err(CallError::NotNow);
        } else if core::mem::replace(&mut self.is_paused, paused) == paused {
            return Ok(());
        }
        if paused {
            let frame = safe_frame(cx);
            let frame = cx.log.room.clock.stop.unwrap_or(frame);
            cx.log.append(Record::Clock(Clock { stop: Some(frame), ..cx.log.room.clock }));
            cx.events.report(RelayEvent::Paused { frame });
        } else {
            if !cx.log.room.taken.is_empty() {
                run(self.countdown, cx);
            }
            cx.events.report(RelayEvent::Resumed);
        }
        Ok(())
    }

    /// Ends the game as soon as every player can stop on the same frame.
    pub(super) fn end(&mut self, cx: &mut Context<'_, '_>) -> Result<(), CallError> {
        cx.log.check_in_play()?;
        if cx.log.room.taken.is_empty() {
            self.end_where_it_is(EndReason::Finished, cx.log);
            return Ok(());
        }
        end_at(cx.log.frame, cx)?;
        (self.is_paused, self.is_ending) = (false, true);
        if cx.log.room.clock.stop.is_some() {
            run(Duration::ZERO, cx);
        }
        Ok(())
    }

    /// With no players left, the last complete frame is the last.
    fn end_where_it_is(&mut self, reason: EndReason, log: &mut Log<'_>) {
        let frame = log.room.playable();
        if log.room.last_frame() != Some(frame) {
            log.append(Record::End { frame, reason });
        }
        self.is_ending = true;
    }
}

/// Counts frames again from where the count halted, after `wait`.
fn run(wait: Duration, cx: &mut Context<'_, '_>) {
    let clock = match cx.log.room.clock.stop {
        Some(stop) if cx.log.frame >= stop => Clock { frame: stop, at: cx.now + wait, stop: None },
        _ => Clock { stop: None, ..cx.log.room.clock },
    };
    cx.log.append(Record::Clock(clock));
}

fn set_lobby(ready: Seats, cx: &mut Context<'_, '_>) {
    let senior = cx.members.seated().max_by_key(|(_, it)| cx.members.standing(it));
    let owner = senior.and_then(|(_, it)| it.seats.lowest()).unwrap_or(u8::MAX);
    if (ready, owner) != (cx.log.room.ready, cx.log.room.owner) {
        cx.log.append(Record::Lobby { ready, owner });
    }
}

pub(super) fn set_settings(
    settings: &[u8],
    author: Option<u8>,
    cx: &mut Context<'_, '_>,
) -> Result<(), CallError> {
    if settings.len() > MAX_SETTINGS_BYTES {
        return Err(CallError::Length);
    } else if cx.log.room.is_started() || cx.log.is_closed {
        return Err(CallError::NotNow);
    } else if settings == cx.log.room.settings.as_slice() {
        return Ok(());
    }
    for (peer, member) in cx.members.iter_mut() {
        member.is_author = Some(peer) == author;
        if !member.is_author {
            member.requests.cancel(Request::Ready);
        }
    }
    cx.log.append(Record::Settings(settings));
    set_lobby(Seats::NONE, cx);
    Ok(())
}

/// The first frame that no player can have passed by the time that it hears from us.
fn safe_frame(Context { log, members, .. }: &mut Context<'_, '_>) -> Frame {
    log.flush_inputs();
    let (params, slowest) = (log.room.params, members.seated().map(|(_, it)| it.round_trip_micros).max());
    let lead = if log.is_halted() { 0 } else { params.frames_in(slowest.unwrap_or_default()) + 1 };
    log.room.highest.max(log.frame + lead.min(params.window()))
}

pub(super) fn end_at(frame: Frame, cx: &mut Context<'_, '_>) -> Result<(), CallError> {
    if cx.log.is_closed {
        return Err(CallError::NotNow);
    }
    let frame = frame.max(safe_frame(cx) + 1);
    if cx.log.room.last_frame().is_none_or(|last| frame < last) {
        cx.log.append(Record::End { frame, reason: EndReason::Finished });
    }
    Ok(())
}
