//! A client: one or more players, or a spectator.
//!
//! This file holds the life cycle, and passes packets, time and the log's records to the parts, which own their state.
//! `control` and `queries` have the rest of the public calls.

mod cadence;
mod checkpoints;
mod config;
mod control;
mod delay;
mod direct;
mod event;
mod evidence;
mod inputs;
mod lag;
mod latch;
mod lead;
mod link;
mod lobby;
mod migration;
mod overload;
mod pace;
mod queries;
mod receive;
mod recorder;
mod roaming;
mod rollback;
mod saves;
mod search;
mod stats;
mod tail;
mod transfer;

pub use config::{MAX_QUEUE_BYTES, SessionConfig};
pub use event::{Event, Roster, Status};
pub use evidence::Desync;
pub use stats::{SeatStats, Stats};

pub(crate) use config::Part;
pub(crate) use migration::Migration;

use core::ops::ControlFlow::{self, Break, Continue};

use self::checkpoints::{Checkpoints, report_desync};
use self::direct::Direct;
use self::event::PendingEvents;
use self::inputs::LocalInputs;
use self::lag::LagWatch;
use self::lead::Lead;
use self::link::{Arrival, Link};
use self::lobby::Lobby;
use self::migration::Standing;
use self::pace::{Pacer, Target};
use self::receive::Effect;
use self::recorder::{PendingEntry, Recorder};
use self::roaming::Roaming;
use self::rollback::{Failure, LoadState, Rollback, Task};
use self::search::Errand;
use super::error::{CloseReason, ConfigError, LeaveReason, Refusal};
use super::frame::{Frame, Seats};
use super::game::{Ending, Game, Request};
use super::log::RoomState;
use super::wire::ParseError;
use super::wire::broadcast::{Broadcast, Seal};
use super::wire::message::ClientMessage;
use super::wire::migration::Call;
use super::wire::timing::Timing;
use crate::features::{CLUSTER, DIRECT, LOBBIES, MIGRATION, RECORDING};
use crate::mem::{Arena, total};
use crate::net::{
    Address, DropReason, ENTROPY_BYTES, Header, MIN_CLEAR_PACKET_BYTES, Segment, bump, is_redirect,
};
use crate::time::{Duration, Instant, MonotonicClock};

/// Failed loads in a row that end a session.
const LOAD_FAILURES: u8 = 3;
/// Pongs that a client wants before it enters.
const ENTRY_SAMPLES: u8 = 3;
/// How long a leave waits for the relay's word.
const LINGER_MICROS: u32 = 3_000_000;
const CATCH_UP_PAUSE: Duration = Duration::from_millis(1);

/// A session's life. A reload goes back to `Joining`, and any state can end in `Closed`.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Connecting,
    /// Loading a snapshot and catching up with the log.
    Joining,
    /// A player has caught up, and has asked to give inputs.
    EnterRequested,
    Live,
    Leaving {
        was_live: bool,
        is_announced: bool,
        micros: u32,
    },
    Closed(CloseReason),
}

enum Next {
    Play(Task),
    Record(PendingEntry),
}

/// A connection to a relay that keeps one [`Game`] in step with everyone else's.
///
/// Each time round the game's loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`set_input`](Self::set_input);
/// 3. [`update`](Self::update), or [`advance`](Self::advance) and then [`poll_request`](Self::poll_request) until `None`;
/// 4. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 5. draw, or sleep until a packet or [`next_deadline`](Self::next_deadline).
pub struct Session<'m> {
    state: State,
    clock: MonotonicClock,
    link: Link<'m>,
    rollback: Rollback<'m>,
    pacer: Pacer,
    lead: Lead<'m>,
    lag: LagWatch,
    inputs: LocalInputs<'m>,
    checkpoints: Checkpoints,
    /// These five are empty in a build without their features.
    migration: [Option<Migration<'m>>; MIGRATION as usize],
    roaming: [Option<Roaming<'m>>; CLUSTER as usize],
    direct: [Option<Direct<'m>>; DIRECT as usize],
    lobby: [Lobby; LOBBIES as usize],
    recorder: [Option<Recorder>; RECORDING as usize],
    events: PendingEvents,
    /// The next record waits for space in the timeline.
    is_blocked: bool,
}

impl SessionConfig<'_> {
    /// The size of the block that [`Session::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[
            Link::memory(self),
            Rollback::memory(self),
            Lead::memory(self.room.seats),
            LocalInputs::memory(self.local_layout()),
            Direct::memory(self),
            if self.keeps_tail() { Migration::memory(self) } else { 0 },
            if self.roams() { Roaming::memory(self) } else { 0 },
        ])
    }
}

#[cfg(feature = "std")]
impl Session<'static> {
    /// Like [`Session::new`], with memory of its own.
    pub fn owned(config: &SessionConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, &mut Arena::Heap)
    }
}

impl<'m> Session<'m> {
    /// A session that connects as soon as it is advanced.
    ///
    /// `entropy` must be random, since the connection's keys come from it. `memory` must hold
    /// [`SessionConfig::memory_bytes`].
    pub fn new(
        config: &SessionConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, &mut Arena::new(memory))
    }

    fn new_in(
        config: &SessionConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        ConfigError::check_memory(arena, config.memory_bytes())?;
        Ok(Self::build(config, Address::LOCAL, entropy, arena))
    }

    /// `config` and `arena` have been checked. The large parts come last, so that they are built in place.
    pub(super) fn build(
        config: &SessionConfig<'_>,
        relay: Address,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        Self {
            state: State::Connecting,
            clock: MonotonicClock::default(),
            pacer: Pacer::new(config.room.params().tick.micros(), config.trim),
            lead: Lead::new(arena, config.room.seats, config.shared_medium),
            lag: LagWatch::default(),
            inputs: LocalInputs::new(arena, config),
            checkpoints: Checkpoints::default(),
            migration: core::array::from_fn(|_| {
                config.keeps_tail().then(|| Migration::new(arena, config, relay))
            }),
            roaming: core::array::from_fn(|_| config.roams().then(|| Roaming::new(arena, config))),
            direct: core::array::from_fn(|_| config.direct_inputs.then(|| Direct::new(arena, config))),
            lobby: core::array::from_fn(|_| Lobby::default()),
            recorder: core::array::from_fn(|_| config.record.then(Recorder::default)),
            events: PendingEvents::default(),
            is_blocked: false,
            link: Link::new(arena, config, entropy),
            rollback: Rollback::new(arena, config),
        }
    }

    /// Takes a packet from the relay. Anything else is dropped and counted.
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        if self.is_closed() {
            self.link.client.traffic.count_received(packet.len());
            return self.link.client.traffic.count_drop(DropReason::UnknownPeer);
        } else if CLUSTER && is_redirect(packet) {
            return self.on_redirect(now, packet);
        }
        match self.link.receive(now, packet, &mut None) {
            Some(Arrival::Accepted { seats, is_clustered }) => {
                info!("accepted, with seats {:?}", seats);
                self.on_accepted(seats);
                self.enter_cluster(is_clustered);
            }
            Some(Arrival::Log { segment, has_restarted, is_at_end }) => {
                if has_restarted {
                    self.restart();
                    self.follow_new_relay();
                }
                self.handle_segment(now, segment, is_at_end);
            }
            Some(Arrival::Released) => self.on_release(),
            Some(Arrival::Datagram(bytes)) => {
                self.roaming
                    .iter_mut()
                    .flatten()
                    .for_each(|it| _ = it.on_datagram(bytes, &mut self.link.client));
                if let (Some(call), standing, Some(Some(migration))) =
                    (Call::read(bytes), self.standing(), self.migration.first_mut())
                {
                    migration.on_call(call, &standing, &mut self.link);
                }
                self.direct
                    .iter_mut()
                    .flatten()
                    .for_each(|direct| _ = direct.introduce(bytes, &self.link.client));
            }
            Some(Arrival::Close(reason)) => {
                let is_replaced = reason == CloseReason::Left(LeaveReason::Replaced);
                if !(is_replaced && self.migration_mut().is_some_and(Migration::on_replaced)) {
                    self.close(reason);
                }
            }
            None => {}
        }
    }

    /// With [`SessionConfig::direct_inputs`], takes a packet that is not from the relay. Anything but another player's is
    /// dropped and counted.
    #[inline(never)]
    pub fn handle_direct(&mut self, now: Instant, from: Address, packet: &[u8]) {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        let (timeline, traffic) = (&mut self.rollback.timeline, &mut self.link.client.traffic);
        traffic.count_received(packet.len());
        let direct = self.direct.iter_mut().flatten().next().ok_or(DropReason::UnknownPeer);
        let result = direct.and_then(|direct| direct.handle_packet(now, (from, packet), timeline, traffic));
        traffic.count_result(result);
    }

    /// Advances to `now`, and calls `game` to save, load and step as needed.
    pub fn update(&mut self, now: Instant, game: &mut (impl Game + ?Sized)) {
        self.advance(now);
        while let Some(request) = self.poll_request() {
            request.serve(game);
        }
    }

    /// Lets time pass. Afterwards, drain the requests and then the packets.
    pub fn advance(&mut self, now: Instant) {
        let now = self.clock.read(now);
        if self.is_closed() {
            return;
        } else if let Err(refusal) = self.link.advance_handshake(now)
            && !self.outlives(now, refusal)
        {
            return self.close(CloseReason::Refused(refusal));
        }
        self.rollback.begin_update(self.pacer.cadence.observe(now));
        if now < self.link.next_round && !self.pacer.is_due(now) {
            return;
        }
        let (head, ticks) = (self.pacer.head, self.pacer.ticks);
        let time = self.link.relay_time(now).filter(|_| self.has_target()).map(|relay_now| {
            let (lead, horizon) = self.aim();
            let (room, time) = (self.rollback.room(), relay_now.offset_by(lead.into()));
            self.pacer
                .advance(now, &Target { room, time, horizon, has_whole_log: self.link.has_whole_log() });
            time
        });
        if self.pacer.ticks != ticks && self.rollback.reach(self.pacer.head) < self.pacer.head {
            bump(&mut self.pacer.stalls);
        }
        if let Some(micros) = self.link.due_round(now, self.pacer.usual_micros, self.pacer.head != head) {
            self.begin_round(now, micros, time);
        }
    }

    /// The next thing for the game to do. Poll until `None`, doing each before polling again.
    #[inline(never)]
    pub fn poll_request(&mut self) -> Option<Request<'_>> {
        self.take_answer();
        match self.next_task()? {
            Next::Play(task) => {
                Some(self.rollback.request(task, |frame, room| self.checkpoints.is_at(frame, room)))
            }
            Next::Record(entry) => {
                entry.entry(&self.rollback, self.checkpoints.agreed(), self.ending()).map(Request::Record)
            }
        }
    }

    /// The next packet for the relay, written into `buffer`, which should hold [`SessionConfig::packet_bytes`].
    #[inline(never)]
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let now = self.clock.read(now);
        self.rollback.overload.end_work(self.pacer.cadence.elapsed(now));
        if self.link.is_idle() || self.is_closed() || buffer.len() < MIN_CLEAR_PACKET_BYTES {
            return None;
        }
        self.link.poll_transmit(now, buffer, self.rollback.transfer.upload(self.rollback.saves.kept_state()))
    }

    /// With [`SessionConfig::direct_inputs`], the next packet for another player and where it goes. Drain these after
    /// [`Session::poll_transmit`], and send them from the same socket, since that is the address that the relay has seen.
    #[inline(never)]
    pub fn poll_direct<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        let (now, is_open) =
            (self.clock.read(now), !self.is_closed() && buffer.len() >= MIN_CLEAR_PACKET_BYTES);
        let inputs = (&self.rollback.timeline, self.inputs.seats, self.input_frame());
        let (to, len) =
            self.direct.first_mut().filter(|_| is_open)?.as_mut()?.poll_transmit(now, inputs, buffer)?;
        Some((to, self.link.client.traffic.count_sent(buffer, len)))
    }

    /// When to call [`Session::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        if self.is_closed() {
            return Instant::MAX;
        }
        let mut deadline = self.link.next_round.min(self.link.client.next_deadline());
        if self.has_target() {
            deadline = deadline.min(self.pacer.next_deadline());
        }
        if self.rollback.is_catching_up() {
            deadline = deadline.min(self.clock.now() + CATCH_UP_PAUSE);
        }
        self.clock.to_callers(deadline)
    }

    /// Leaves the room. Keep the session running until it is [closed](Status::Closed), which takes a round trip and
    /// at most 3 s; otherwise the seats stay taken until the relay's timeout.
    pub fn leave(&mut self) {
        match self.state {
            State::Connecting => self.close(CloseReason::Left(LeaveReason::Quit)),
            State::Leaving { .. } | State::Closed(_) => {}
            _ => self.state = State::Leaving { was_live: self.is_live(), is_announced: false, micros: 0 },
        }
    }

    fn close(&mut self, reason: CloseReason) {
        if !self.is_closed() {
            info!("closed: {:?}", reason);
            self.state = State::Closed(reason);
        }
    }

    /// Takes up a new connection: the first, or one to another host.
    fn on_accepted(&mut self, seats: Seats) {
        let errand =
            self.migration.iter_mut().flatten().find_map(|migration| migration.on_accepted(&mut self.link));
        self.inputs.seats = seats;
        self.lead.reconnect(seats);
        match &mut self.state {
            State::Leaving { is_announced, .. } => *is_announced = false,
            State::Live => {}
            state => *state = State::Joining,
        }
        let Some(errand) = errand else { return };
        self.inputs.reconnect();
        self.direct.iter_mut().flatten().for_each(Direct::reconnect);
        self.checkpoints.reconnect(&mut self.rollback.saves, &mut self.link);
        self.is_blocked = false;
        if errand != Errand::Resume {
            self.restart();
            self.inputs.begin_game();
        }
        if errand == Errand::Switch {
            self.rollback.forget_game();
            self.rollback.timeline.room.durable = None;
        }
    }

    /// Whether the session goes on after a refusal, with a call to someone else.
    fn outlives(&mut self, now: Instant, refusal: Refusal) -> bool {
        let (is_live, Self { roaming, migration, link, .. }) = (self.is_live(), self);
        let mut migration = migration.iter_mut().flatten().next();
        let roaming = roaming.iter_mut().flatten().next();
        roaming
            .and_then(|it| it.on_refusal(now, (refusal, is_live), migration.as_deref_mut(), &mut link.client))
            .unwrap_or_else(|| migration.is_some_and(|it| it.on_refusal(now, refusal, link)))
    }

    fn on_release(&mut self) {
        if !self.migration_mut().is_some_and(Migration::on_release) {
            self.close(CloseReason::RelayStopped);
        }
    }

    #[inline(never)]
    fn on_redirect(&mut self, now: Instant, packet: &[u8]) {
        let (client, migration) = (&mut self.link.client, self.migration.iter_mut().flatten().next());
        client.traffic.count_received(packet.len());
        let roaming = self.roaming.iter_mut().flatten().next().ok_or(DropReason::Malformed);
        let result = roaming.and_then(|it| it.on_redirect(now, packet, migration, client));
        client.traffic.count_result(result);
    }

    /// Follows an accept. A session that could move only through a cluster drops the means to, if this is none.
    fn enter_cluster(&mut self, is_clustered: bool) {
        let Some(Some(roaming)) = self.roaming.first_mut() else { return };
        let follows = roaming.on_accepted(is_clustered, &mut self.link.client);
        for migration in &mut self.migration {
            match migration {
                Some(migration) if follows => migration.directory.set_clustered(),
                _ => _ = migration.take_if(|it| !it.is_of_node()),
            }
        }
    }

    /// A new relay has said that its log is whole up to here, so what it lacks can be sent again.
    fn follow_new_relay(&mut self) {
        if self.migration_mut().is_some_and(Migration::follow) {
            self.link.is_gated = false;
            if self.rollback.load_state() != LoadState::Awaiting {
                self.inputs.resend(&self.rollback.timeline, &mut self.link);
            }
            self.lobby.iter_mut().for_each(|lobby| lobby.reconnect(&mut self.link));
            self.link.hurry();
            self.pacer.seek();
        }
    }

    fn standing(&self) -> Standing {
        let is_loaded = !matches!(
            self.rollback.load_state(),
            LoadState::Awaiting | LoadState::Downloading(_) | LoadState::Lost
        );
        Standing {
            seat: self.inputs.seats.lowest(),
            next_input: self.inputs.next_frame(),
            can_resume: is_loaded && !self.checkpoints.wants_reload(),
            is_live: self.is_live(),
            is_leaving: matches!(self.state, State::Leaving { .. }),
        }
    }

    /// Goes back to `Joining`, until the game has the relay's snapshot and has caught up again.
    fn rejoin(&mut self) {
        match &mut self.state {
            State::EnterRequested | State::Live => self.state = State::Joining,
            State::Leaving { was_live, .. } => *was_live = false,
            _ => {}
        }
    }

    /// The game has nothing to step. If that is because the whole log has been played, it is time to enter.
    fn try_enter(&mut self) {
        if self.state == State::Joining
            && self.link.has_whole_log()
            && self.link.clock().samples() >= ENTRY_SAMPLES
        {
            if self.inputs.is_spectator() {
                self.state = State::Live;
            } else if self.link.send(ClientMessage::Enter) {
                self.state = State::EnterRequested;
            }
        }
    }

    fn is_closed(&self) -> bool {
        matches!(self.state, State::Closed(_))
    }

    fn is_live(&self) -> bool {
        matches!(self.state, State::Live | State::Leaving { was_live: true, .. })
    }

    /// Whether there is both a clock and a log to pace by.
    fn has_target(&self) -> bool {
        self.link.clock().samples() > 0
            && self.rollback.load_state() != LoadState::Awaiting
            && self.migration().is_none_or(Migration::is_following)
    }

    /// How far the game should be ahead of the relay's clock, in microseconds, and how many frames past the log it holds.
    fn aim(&self) -> (i32, u32) {
        let (clock, params) = (self.link.clock(), &self.rollback.room().params);
        // Inputs for frames that a new host may never reach would only make everyone wait for its clock.
        let is_lost = self.migration().is_some_and(|migration| migration.is_lost(&self.link));
        let (tick, horizon) = (params.tick.micros() as i32, if is_lost { 0 } else { 2 * params.window() });
        if self.inputs.is_spectator() {
            // Behind, so that frames have arrived.
            return (-lead::path_micros(clock) - 2 * tick, horizon);
        }
        // Inputs leave at the same time whatever the delay, so it spares the player who takes it.
        let lead =
            self.lead.input_micros(clock, params) - self.inputs.delay.frames(params.window()) as i32 * tick;
        if !params.waits_for_late {
            return (lead, horizon);
        }
        let usual = Duration::from_micros((lead + lead::path_micros(clock)).max(0).unsigned_abs().into());
        (lead, horizon.min(params.frames_in(usual) + params.patience()))
    }

    fn timing(&self) -> Timing {
        let game_lead = self.aim().0.saturating_sub(self.pacer.gap_micros);
        self.lead.own(self.link.clock(), &self.rollback.room().params, game_lead)
    }

    fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.first_mut()?.as_mut()
    }

    fn ending(&self) -> Option<Ending> {
        let timeline = &self.rollback.timeline;
        let (frame, reason) = timeline.room.end.filter(|_| self.checkpoints.is_final())?;
        let is_reached = self.rollback.load_state() == LoadState::Running
            && timeline.cursor() == frame
            && timeline.oldest() == frame;
        let digest = self.checkpoints.agreed().filter(|&(at, _)| at == frame).map(|(_, digest)| digest);
        is_reached.then_some(Ending { frame, digest, reason })
    }

    /// `time` is the relay's, as the pacer aims at it.
    fn begin_round(&mut self, now: Instant, micros: u32, time: Option<Instant>) {
        // A relay that hears of the leave stops counting this player, so it must not also vote for another.
        let is_voting = self.migration().is_some_and(|it| it.is_lost(&self.link));
        let mut abstains = false;
        if let State::Leaving { is_announced, micros: waited, .. } = &mut self.state {
            *is_announced = *is_announced || (!is_voting && self.link.send(ClientMessage::Leave));
            abstains = *is_announced && self.migration.iter().flatten().any(|it| !it.is_dismissed);
            *waited += micros;
            if *waited > LINGER_MICROS {
                return self.close(CloseReason::Left(LeaveReason::Quit));
            }
        }
        // What the relay has had acknowledged must be read before it is reported.
        let may_search = !self.is_blocked && self.state != State::Connecting && !abstains;
        let (room, standing) = (self.rollback.room(), may_search.then(|| self.standing()));
        let mut has_hope = false;
        self.events.is_silent = self.link.is_silent() && self.state != State::Connecting;
        if let Some(Some(migration)) = self.migration.first_mut() {
            let due = migration.begin_round((now, micros), (room, standing), &mut self.link);
            for roaming in self.roaming.iter_mut().flatten() {
                roaming.begin_round((now, micros), (room, due), migration, &mut self.link.client);
            }
            has_hope = migration.has_hope();
            self.events.is_silent |= migration.is_silent(&self.link);
            if !migration.is_following() {
                self.pacer.open(room.playable(), true);
            }
            if migration.has_given_up(room) {
                return self.close(CloseReason::NoAnswer);
            }
        }
        let (connection, timeout_micros) = (&self.link.client.connection, room.params.timeout_micros());
        if connection.silent_micros > timeout_micros && !has_hope {
            return self.close(CloseReason::NoAnswer);
        } else if self.state == State::Connecting {
            return;
        }
        let waits_for_log = self.pacer.is_seeking()
            && connection.is_heard()
            && self.rollback.load_state() == LoadState::Running
            && !self.is_blocked
            && !(room.params.waits_for_late && self.link.has_whole_log());
        let due = time
            .filter(|_| waits_for_log)
            .map(|time| room.clock.frame_at(time, room.params.tick).up_to(room.stop()));
        self.events.slow_link |=
            self.lag.observe(due.map_or(0, |due| due - room.complete), room.params.window, micros);
        // A log far ahead of our idea of the relay's clock means that our own clock stood still.
        let needs_clock_sync =
            !self.inputs.is_spectator() && room.complete > self.pacer.head + room.params.window();
        if !self.inputs.is_spectator() && self.link.clock().samples() >= ENTRY_SAMPLES {
            self.share_timing(micros);
        }
        self.checkpoints.send(&self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(|lobby| lobby.flush(&mut self.link));
        self.direct.iter_mut().flatten().for_each(|direct| direct.begin_round(now, micros, timeout_micros));
        let ticks = self.link.begin_round(now, micros, needs_clock_sync);
        // To the nearest tick, or a loop at just over half the tick rate could never gain on the least budget.
        let is_over_half = 2 * micros > (2 * u32::from(ticks) + 1) * self.pacer.usual_micros;
        self.rollback.allow_steps(ticks - 1 + u16::from(is_over_half));
    }

    /// Reports this client's timing, and lets an automatic delay follow the others'.
    fn share_timing(&mut self, micros: u32) {
        if self.lead.is_report_due(micros) {
            self.lead.report(self.timing(), &mut self.link);
        }
        if self.inputs.delay.is_automatic() {
            let direct = |seat| self.direct.first()?.as_ref()?.clock(seat).map(lead::transit_micros);
            let lag = self.lead.lag_micros(self.timing(), direct);
            let elapsed = (!self.pacer.is_seeking() && self.is_live()).then_some(micros);
            self.inputs.delay.follow(lag, self.pacer.usual_micros, elapsed);
        }
    }

    /// Forgets the old stream, because the relay has begun a new one from its snapshot.
    fn restart(&mut self) {
        let durable = self.durable_frame();
        self.migration_mut().into_iter().for_each(|migration| migration.durable = durable);
        self.rejoin();
        self.is_blocked = false;
        self.rollback.restart();
        self.checkpoints.restart(&mut self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(Lobby::on_restart);
    }

    fn handle_segment(&mut self, now: Instant, segment: Segment<'_>, is_at_end: bool) {
        let mut has_grown = false;
        // Reading makes space, so a segment may be larger than the inbox.
        while self.link.store(segment) {
            has_grown = true;
            self.read_log();
            if self.link.ends_with(segment) {
                break;
            }
        }
        if is_at_end || has_grown {
            self.link.is_at_end = is_at_end && self.link.ends_with(segment);
        }
        self.link.answer_in_turn(now, self.lead.turn.unwrap_or(0), self.pacer.usual_micros);
    }

    /// Reads records until the inbox runs out or the timeline is full.
    fn read_log(&mut self) {
        self.is_blocked = false;
        while !self.is_closed() && !self.link.unread().is_empty() {
            let holds_verdicts = self.recorder().is_some_and(|recorder| recorder.owes_checkpoint);
            let migration = self.migration.first_mut().and_then(Option::as_mut);
            match receive::read_next(&mut self.link, &mut self.rollback, (migration, holds_verdicts)) {
                Ok(Some(Effect::None)) => {}
                Ok(Some(effect)) => self.apply(effect),
                Ok(None) => return self.is_blocked = true,
                Err(ParseError::Incomplete) => return,
                Err(ParseError::Malformed) => return self.close(CloseReason::BadLog),
            }
        }
    }

    #[inline(never)]
    fn apply(&mut self, effect: Effect) {
        let is_live = self.is_live();
        let Self { link, rollback, checkpoints, events, lobby, .. } = self;
        events.roster |=
            matches!(effect, Effect::Open(_) | Effect::Roster | Effect::Leave(_) | Effect::Settings);
        match effect {
            Effect::Open(opening) => {
                debug!("opening at frame {:?}", opening.frame);
                if self.migration.iter_mut().flatten().any(|migration| migration.open(opening.start)) {
                    events.rewound =
                        self.migration.iter().flatten().next().map(|migration| migration.durable);
                    rollback.forget_game();
                }
                let is_reload = rollback.open(opening);
                if !is_reload {
                    *checkpoints = Checkpoints::default();
                    lobby.fill_with(Lobby::default);
                    self.recorder.iter_mut().flatten().for_each(|recorder| *recorder = Recorder::default());
                    self.inputs.begin_game();
                }
                events.reloaded = is_reload.then_some(opening.frame);
                checkpoints.open(opening.frame, is_reload, rollback.room());
                self.pacer.open(opening.frame, is_reload);
                self.lead.keep(rollback.room().taken);
            }
            Effect::Filled(seats) => self.inputs.count_fills(seats),
            Effect::Leave(seat) => {
                lobby.iter_mut().for_each(|lobby| lobby.on_leave(seat));
                self.lead.keep(rollback.room().taken);
                // A leave that is read again after a reload may be of the seat's earlier player.
                self.direct
                    .iter_mut()
                    .flatten()
                    .filter(|_| is_live)
                    .for_each(|it| it.close(Seats::only(seat)));
            }
            Effect::Timing(seats, timing) => self.lead.note(seats.without(self.inputs.seats), timing),
            Effect::Settings => lobby.iter_mut().for_each(|lobby| lobby.on_settings(rollback.room())),
            Effect::Clock { has_moved } => {
                lobby.iter_mut().for_each(Lobby::on_clock);
                if has_moved {
                    self.pacer.seek();
                }
            }
            Effect::Entered if link.is_gated => self.follow_new_relay(),
            Effect::Handover if self.migration.iter().flatten().next().is_none() => {
                self.close(CloseReason::RelayStopped)
            }
            Effect::Handover => link.hurry(),
            Effect::Entered if self.state == State::EnterRequested => {
                info!("entered at frame {:?}", rollback.room().complete);
                self.inputs.on_entered(rollback.room());
                self.migration.iter_mut().flatten().for_each(|it| it.on_entered(self.inputs.seats.lowest()));
                self.state = State::Live;
            }
            Effect::Verdict(frame, digest) => {
                if checkpoints.handle_verdict((frame, digest), rollback, link, events) {
                    self.recorder().into_iter().for_each(|recorder| recorder.owes_checkpoint = true);
                    self.offer_snapshot();
                }
            }
            // A joiner reads of old ties too, which are no news to it.
            Effect::Tie(frame) if is_live => report_desync(frame, false, &mut rollback.saves, events),
            Effect::Dissent { frame, is_tie } => checkpoints.handle_dissent(frame, !is_tie, rollback, events),
            Effect::Outvoted(frame, seats) if is_live => {
                let earlier = events.outvoted.filter(|it| it.0 == frame).map_or(Seats::NONE, |it| it.1);
                events.outvoted = Some((frame, earlier.with(seats)));
            }
            Effect::Upload(frame, serial) => checkpoints.begin_upload(frame, serial, rollback, link),
            Effect::UploadOver => checkpoints.end_upload(&mut rollback.saves, link),
            Effect::None | Effect::Roster | Effect::Entered | Effect::Tie(_) | Effect::Outvoted(..) => {}
        }
    }

    fn offer_snapshot(&mut self) {
        if let Some(Some(recorder)) = self.recorder.first_mut() {
            recorder.offer(
                self.checkpoints.agreed_state(&self.rollback.saves),
                self.rollback.room().params.snapshot,
            );
        }
    }

    #[inline(always)]
    fn take_answer(&mut self) {
        if self.rollback.has_answer()
            && let Err(failure) = self.rollback.apply_answer()
        {
            self.handle_failure(failure);
        }
    }

    #[cold]
    fn handle_failure(&mut self, failure: Failure) {
        match failure {
            Failure::Save => self.events.save_failed = true,
            Failure::Load(LOAD_FAILURES, _) => self.close(CloseReason::LoadFailed),
            Failure::Load(_, is_snapshot_bad) => {
                warning!("the game could not load its state");
                self.rejoin();
                self.checkpoints.reload_now(is_snapshot_bad);
            }
        }
    }

    fn next_task(&mut self) -> Option<Next> {
        match self.rollback.load_state() {
            _ if self.is_closed() => return None,
            LoadState::Awaiting | LoadState::Downloading(_) | LoadState::Lost => return None,
            LoadState::Starting(_) if !self.rollback.room().is_started() => {}
            load @ (LoadState::Starting(_) | LoadState::Loading(_) | LoadState::Checking(_)) => {
                if let (LoadState::Starting(slot), Some(Some(recorder))) = (load, self.recorder.first_mut()) {
                    recorder.note_opening(slot, &self.rollback.timeline);
                }
                return Some(Next::Play(self.rollback.next_load_task()));
            }
            LoadState::Running => {
                let goal =
                    match self.rollback.known_goal().map_or_else(|| self.confirm_or_roll_back(), Continue) {
                        Break(next) => return next,
                        Continue(goal) => goal,
                    };
                if self.rollback.timeline.cursor() < goal {
                    return self
                        .rollback
                        .next_step(goal, self.checkpoints.due(self.rollback.room()))
                        .map(Next::Play);
                }
            }
        }
        self.try_enter();
        None
    }

    /// Deals with all that comes before a step, and then gives the frame to step to.
    fn confirm_or_roll_back(&mut self) -> ControlFlow<Option<Next>, Frame> {
        self.rollback.reconsider();
        loop {
            let is_ended = self.recorder().is_some() && self.ending().is_some();
            if let Some(Some(recorder)) = self.recorder.first_mut()
                && let Some(entry) = recorder.next(&self.rollback.timeline, is_ended)
            {
                return Break(Some(Next::Record(entry)));
            } else if let Some(frame) = self.rollback.rollback_frame() {
                return Break(self.rewind(frame));
            }
            let checkpoint = self.checkpoints.due(self.rollback.room());
            let confirmed = self.rollback.confirm(checkpoint);
            if self.is_blocked {
                let before = self.link.unread().len();
                self.read_log();
                if self.link.unread().len() < before {
                    continue;
                }
            }
            if checkpoint == Some(confirmed) {
                let slot = self.rollback.saves.checkpoint_at(confirmed);
                if slot.is_none() && self.rollback.timeline.cursor() != confirmed {
                    return Break(self.rewind(confirmed));
                } else if let Some(save) = slot.is_none().then(|| self.rollback.save_checkpoint()).flatten() {
                    return Break(Some(Next::Play(save)));
                }
                self.checkpoints.pass(
                    (confirmed, slot),
                    &mut self.rollback,
                    &mut self.link,
                    &mut self.events,
                );
                self.offer_snapshot();
                continue;
            }
            let timeline = &mut self.rollback.timeline;
            let is_playing = self.state == State::Live && !self.inputs.is_spectator();
            let has_space = !is_playing || self.inputs.send(self.pacer.head, timeline, &mut self.link);
            if timeline.first_incorrect().is_some() {
                continue;
            } else if (self.is_blocked || !has_space) && timeline.oldest() < confirmed {
                // Without mispredictions nothing moves the oldest save on, so the timeline would fill up.
                return Break(self.rewind(confirmed));
            }
            return Continue(self.rollback.set_goal(self.pacer.head, self.input_frame()));
        }
    }

    fn rewind(&mut self, limit: Frame) -> Option<Next> {
        let task = self.rollback.rewind(limit);
        if task.is_none() {
            self.close(CloseReason::BadLog);
        }
        task.map(Next::Play)
    }
}

/// What a [`Node`](super::Node) asks of its session.
impl<'m> Session<'m> {
    pub(crate) fn migration(&self) -> Option<&Migration<'m>> {
        self.migration.first()?.as_ref()
    }

    pub(super) fn migration_mut(&mut self) -> Option<&mut Migration<'m>> {
        self.migration.first_mut()?.as_mut()
    }

    pub(crate) fn handle_beckon(&mut self, now: Instant, from: Address) {
        let (now, room) = (self.clock.read(now), self.rollback.room());
        self.migration.iter_mut().flatten().for_each(|it| it.on_beckon(now, from, room, &mut self.link));
    }

    #[inline(never)]
    pub(crate) fn handle_broadcast(&mut self, now: Instant, seal: &Seal, packet: &[u8]) -> Option<()> {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        let is_reading_log =
            !matches!(self.rollback.load_state(), LoadState::Awaiting | LoadState::Downloading(_));
        let migration =
            self.migration().filter(|it| it.is_following() && is_reading_log && !self.is_closed())?;
        let known = migration.tail.received(self.link.unread().len())?;
        let broadcast = Broadcast::read(packet, seal, (self.room().seed, known))?;
        let segment = self.link.receive_broadcast(broadcast.ack_of(self.seats().lowest()?)?, broadcast.log);
        self.link.client.traffic.count_received(packet.len());
        self.handle_segment(now, segment, true);
        Some(())
    }

    pub(crate) fn room(&self) -> &RoomState<'m> {
        self.rollback.room()
    }

    pub(super) fn is_direct(&self, from: Address, packet: &[u8]) -> bool {
        let id = Header::read(packet).map(|header| header.id);
        self.direct.iter().flatten().zip(id).any(|(direct, id)| direct.has_path(from, id))
    }

    pub(super) fn switch_to(&mut self, now: Instant, host: Address) {
        let now = self.clock.read(now);
        self.migration
            .iter_mut()
            .flatten()
            .for_each(|migration| migration.switch_to(now, host, &mut self.link));
    }

    /// Leaves without a word, to call another room later.
    pub(crate) fn abandon(&mut self) {
        self.migration.iter_mut().flatten().for_each(|migration| migration.abandon(&mut self.link));
        self.link.client.disconnect();
        self.restart();
        self.state = State::Connecting;
    }

    /// Whether its relay is silent, and it has no place in the room that an heir would keep.
    pub(crate) fn is_adrift(&self) -> bool {
        let has_place =
            self.migration().is_some_and(Migration::has_entered) && !self.roster().heirs.is_empty();
        !has_place && !self.link.client.connection.is_heard()
    }
}

summary!(Session<'_>, |it| status: it.status(), frame: it.frame());
