//! A session's read-only queries.

use core::mem::{replace, take};

use super::event::{Event, Phase, Roster, Status};
use super::evidence::Desync;
use super::rollback::LoadState;
use super::stats::{SeatStats, Stats};
use super::{Session, State};
use crate::features::DIAGNOSTICS;
use crate::frame_sync::frame::{Frame, Seats};
use crate::math::Fixed;
use crate::net::{ResumeToken, Traffic};
use crate::time::{Duration, Instant};

impl Session<'_> {
    /// The next event. Reading it is optional.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn poll_event(&mut self) -> Option<Event> {
        let events = &mut self.events;
        if take(&mut events.checkpoint)
            && let Some((frame, digest)) = self.checkpoints.own()
        {
            Some(Event::Checkpoint { frame, digest })
        } else if take(&mut events.agreed)
            && let Some((frame, digest)) = self.checkpoints.agreed()
        {
            Some(Event::Agreed { frame, digest })
        } else if let Some((frame, was_outvoted)) = events.desync.take() {
            Some(Event::Desync { frame, was_outvoted })
        } else if let Some((frame, seats)) = events.outvoted.first_mut().and_then(Option::take) {
            Some(Event::Outvoted { frame, seats })
        } else if let Some(seat) = self.migration.first_mut().and_then(|it| it.as_mut()?.take_new_host()) {
            Some(Event::HostChanged { seat })
        } else if replace(&mut events.reported_silent, events.is_silent) != events.is_silent {
            Some(if events.is_silent { Event::RelaySilent } else { Event::RelayBack })
        } else if let Some(frame) = events.rewound.first_mut().and_then(Option::take) {
            Some(Event::Rewound { frame })
        } else if let Some(frame) = events.reloaded.take() {
            Some(Event::Reloaded { frame })
        } else if let Some(Desync { frame, offset, .. }) = self.rollback.saves.take_new_desync() {
            Some(Event::DesyncStates { frame, offset })
        } else if take(&mut events.save_failed) {
            Some(Event::SaveFailed)
        } else if DIAGNOSTICS && take(&mut events.slow_link) {
            Some(Event::SlowLink)
        } else if let phase = self.phase()
            && replace(&mut self.events.reported, phase) != phase
        {
            Some(Event::Status(self.status()))
        } else {
            (self.state.is_live() && take(&mut self.events.roster)).then_some(Event::Roster)
        }
    }

    /// The session's current status.
    pub fn status(&self) -> Status {
        match (self.state, self.ending(), self.phase()) {
            (State::Closed(reason), ..) => Status::Closed(reason),
            (.., Phase::Connecting) => Status::Connecting,
            (_, Some(ending), _) => Status::Ended(ending),
            (.., Phase::Lobby) => Status::Lobby,
            (.., Phase::Paused) => Status::Paused,
            (.., Phase::Playing) => Status::Playing,
            _ => Status::Joining,
        }
    }

    pub(super) fn phase(&self) -> Phase {
        let room = self.rollback.room();
        match self.state {
            State::Closed(_) => Phase::Closed,
            State::Connecting => Phase::Connecting,
            _ if self.has_ended() => Phase::Ended,
            _ if !self.state.is_live() => Phase::Joining,
            _ if !room.is_started() => Phase::Lobby,
            _ if room.clock.stop == Some(self.rollback.confirmed()) => Phase::Paused,
            _ => Phase::Playing,
        }
    }

    /// This connection's seats. Local player 0 has the lowest.
    pub fn seats(&self) -> Seats {
        self.inputs.seats
    }

    /// The seat of this connection's player number `local`, once the relay has accepted this client.
    pub fn seat(&self, local: u8) -> Option<u8> {
        self.inputs.seat(local)
    }

    /// Who is in the room.
    pub fn roster(&self) -> Roster<'_> {
        let room = self.rollback.room();
        let owner = room.taken.contains(room.owner).then_some(room.owner);
        let is_awaited = |&seat: &u8| self.ticker.pacer.is_held() && room.next(seat) == room.complete;
        let awaited = room.taken.iter().filter(|_| room.params.waits_for_late).filter(is_awaited);
        let lagging = awaited.map(Seats::only).fold(room.filled, Seats::with);
        let directory = self.migration().map(|migration| &migration.directory);
        let (host, heirs) = directory
            .map_or((None, Seats::NONE), |directory| (directory.host, directory.heirs().among(room.taken)));
        Roster { taken: room.taken, ready: room.ready, lagging, owner, host, heirs, settings: &room.settings }
    }

    /// The frame that the game's state is at.
    pub fn frame(&self) -> Frame {
        self.rollback.timeline.cursor()
    }

    /// Every frame before this one has been stepped with its final inputs, so its sounds and scores can fire.
    /// It goes back only for a rematch, or after [`Event::Rewound`].
    pub fn confirmed_frame(&self) -> Frame {
        self.rollback.confirmed()
    }

    /// Every frame before this one is confirmed, and stays as it is even if another player takes the room over, so its
    /// scores and purchases can be kept. Without host migration, it is [`Session::confirmed_frame`].
    pub fn durable_frame(&self) -> Frame {
        self.confirmed_frame().up_to(self.rollback.room().durable)
    }

    /// The interpolation factor for drawing between the last two frames, from 0 to 1.
    #[doc(alias = "interpolation factor", alias = "alpha")]
    pub fn blend(&self, now: Instant) -> Fixed {
        if self.frame() != self.ticker.pacer.head {
            return Fixed::ONE;
        }
        self.ticker.pacer.blend(self.clock.peek(now))
    }

    /// How long it is until the match starts or resumes; zero if it is not counting down.
    pub fn countdown(&self, now: Instant) -> Duration {
        let relay_now = self.link.clock().remote_time(self.clock.peek(now));
        relay_now.map_or(Duration::ZERO, |relay_now| self.rollback.room().clock.at - relay_now)
    }

    /// This client's own state at a recent checkpoint. Take it as soon as [`Event::Desync`] is read.
    pub fn checkpoint_state(&self, frame: Frame) -> Option<&[u8]> {
        self.rollback.saves.kept.filter(|kept| kept.frame == frame).map(|_| self.rollback.saves.kept_state())
    }

    /// Both states of a desync and where they differ, for 30 s from its checkpoint. Only a client whose state was
    /// changed by the repair has them, with [`Event::DesyncStates`], if it has at least four save slots.
    pub fn desync(&self) -> Option<Desync<'_>> {
        self.rollback.saves.desync()
    }

    /// How far a join or a reload has got, from 0 to 1. The snapshot takes the first three quarters, and catching up with
    /// the game the rest.
    pub fn join_progress(&self) -> Fixed {
        let share = |done: u32, all: u32| ((u64::from(done.min(all)) << 14) / u64::from(all.max(1))) as i32;
        let (room, from) = (self.rollback.room(), self.rollback.opened_at());
        Fixed::from_bits(match self.rollback.load_state() {
            _ if self.state.is_live() => return Fixed::ONE,
            LoadState::Awaiting | LoadState::Lost => 0,
            LoadState::Downloading(download) => 3 * share(download.received, download.len()),
            _ => {
                let relay_now = self.link.clock().remote_time(self.clock.now()).unwrap_or(room.clock.at);
                let goal = room.clock.frame_at(relay_now, room.params.tick).up_to(room.stop()).max(from);
                (3 << 14) + share((self.frame() - from).unsigned_abs(), (goal - from).unsigned_abs() + 1)
            }
        })
    }

    /// What [`SessionConfig::resume`](super::SessionConfig::resume) takes after a restart. There is one once the
    /// relay has accepted this client, in a build with the feature `internet`.
    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.link.client.resume_token()
    }

    /// With [`SessionConfig::follows_cluster`](super::SessionConfig::follows_cluster), the `HOST:PORT` of the node that all
    /// packets must go to, or `None` for the address that the game began with. Look after each update, before sending.
    ///
    /// The node is reached as the first was. Over UDP the host is an IP address.
    #[doc(alias = "redirect")]
    pub fn node_address(&self) -> Option<&str> {
        self.roaming.first()?.as_ref()?.node_address()
    }

    /// The name of the room that a [quick match](super::SessionConfig::quick_match) has found, once the relay has told it,
    /// which is just after it has accepted this client. Friends can join by it, and a resume token needs it.
    pub fn room_name(&self) -> Option<&str> {
        self.roaming.first()?.as_ref()?.room_name()
    }

    /// Packet and byte counters for this session.
    pub fn traffic(&self) -> Traffic {
        self.link.client.traffic
    }

    /// The ping and frame advantage of the player in `seat`. `None` if it is empty, or its player has yet to report.
    pub fn seat_stats(&self, seat: u8) -> Option<SeatStats> {
        let params = &self.rollback.room().params;
        let own = self.ticker.timing(self.link.clock(), params, &self.inputs);
        let timing = if self.inputs.seats.contains(seat) {
            own
        } else {
            self.ticker.lead.timings.first()?.timing(seat)?
        };
        let ahead_micros = i64::from(own.game_lead.micros() - timing.game_lead.micros());
        Some(SeatStats {
            round_trip: Duration::from_micros(timing.round_trip.micros().max(0).unsigned_abs().into()),
            frame_advantage: Fixed::from_bits(
                ((ahead_micros << 16) / i64::from(params.tick.micros().max(1))) as i32,
            ),
            direct_round_trip: self
                .direct
                .iter()
                .flatten()
                .find_map(|direct| direct.clock(seat))
                .map(|it| it.round_trip()),
        })
    }

    /// The statistics so far.
    pub fn stats(&self) -> Stats {
        let (sync, pacer, counters) = (self.link.clock(), &self.ticker.pacer, &self.rollback.counters);
        Stats {
            round_trip: sync.round_trip(),
            jitter: sync.jitter(),
            drift_ppm: sync.drift_ppm(),
            behind: Duration::from_micros(pacer.gap_micros.max(0).unsigned_abs().into()),
            ahead: Duration::from_micros(pacer.gap_micros.min(0).unsigned_abs().into()),
            tick_length: Duration::from_micros(pacer.tick_micros.into()),
            input_delay: self.inputs.delay.frames(self.rollback.room().params.window()),
            predicted_frames: (self.frame() - self.rollback.timeline.known(self.frame())).unsigned_abs(),
            prediction_limit: self.rollback.prediction(),
            ticks: pacer.ticks,
            off_pace_ticks: pacer.off_pace_ticks,
            stalls: pacer.stalls,
            rollbacks: counters.rollbacks,
            rollback_depth: counters.rollback_depth,
            replayed_steps: counters.replayed_steps,
            filled_inputs: self.inputs.fills,
            resyncs: counters.resyncs,
        }
    }
}
