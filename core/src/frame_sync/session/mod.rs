//! A client: one or more players, or a spectator.
//!
//! This file passes packets and time to the parts, which own their state, and `receive` passes them the log's records.
//! `control` and `queries` have the rest of the public calls, and `moves` what only a room that can move needs.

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
mod moves;
mod overload;
mod pace;
mod queries;
mod receive;
mod recorder;
mod roaming;
mod rollback;
mod saves;
mod search;
mod state;
mod stats;
mod tail;
mod ticker;
mod timings;
mod transfer;

pub use config::{MAX_QUEUE_BYTES, SessionConfig};
pub use event::{Event, Roster, Status};
pub use evidence::Desync;
pub use stats::{SeatStats, Stats};

pub(crate) use config::Part;
pub(crate) use migration::Migration;

use core::ops::ControlFlow::{self, Break, Continue};

use self::checkpoints::Checkpoints;
use self::direct::Direct;
use self::event::PendingEvents;
use self::inputs::LocalInputs;
use self::link::{Arrival, Link};
use self::lobby::Lobby;
use self::recorder::{PendingEntry, Recorder};
use self::roaming::Roaming;
use self::rollback::{Failure, LoadState, Rollback, Task};
use self::state::State;
use self::ticker::Ticker;
use super::error::{CloseReason, ConfigError, LeaveReason, Refusal};
use super::frame::Frame;
use super::game::{Ending, Game, Request};
use super::wire::message::ClientMessage;
use super::wire::migration::Lineage;
use super::wire::record::Record;
use crate::features::{CLUSTER, DIRECT, LOBBIES, MIGRATION, RECORDING};
use crate::mem::{Arena, total};
use crate::net::{Address, DropReason, ENTROPY_BYTES, MIN_CLEAR_PACKET_BYTES, is_redirect};
use crate::time::{Instant, MonotonicClock};

/// Failed loads in a row that end a session.
const LOAD_FAILURES: u8 = 3;
/// Pongs that a client wants before it enters.
const ENTRY_SAMPLES: u8 = 3;
const CATCH_UP_PAUSE_MICROS: u32 = 1000;

/// The ways into the code for a room that moves, to another player or node. It is a third as large as the rest of a session.
/// Only a session that can follow has this table, so a program that makes none links none of it.
struct Hooks {
    on_accepted: fn(&mut Session<'_>, bool),
    on_refusal: fn(&mut Session<'_>, Instant, Refusal) -> bool,
    on_redirect: fn(&mut Session<'_>, Instant, &[u8]),
    on_datagram: fn(&mut Session<'_>, &[u8]),
    on_opening: fn(&mut Session<'_>, Option<Lineage>),
    on_record: fn(&mut Migration<'_>, &Record<'_>, &[u8]),
    follow_new_relay: fn(&mut Session<'_>),
    look_for_host: fn(&mut Session<'_>, (Instant, u32), bool) -> bool,
}

enum Next {
    Play(Task),
    Record(PendingEntry),
}

/// A connection to a relay that keeps one [`Game`] in sync with everyone else's.
///
/// On each pass of the game loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`set_input`](Self::set_input);
/// 3. [`update`](Self::update), or [`advance`](Self::advance) and then [`poll_request`](Self::poll_request) until
///    `None`;
/// 4. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 5. draw, or sleep until a packet or [`next_deadline`](Self::next_deadline).
pub struct Session<'m> {
    state: State,
    clock: MonotonicClock,
    link: Link<'m>,
    rollback: Rollback<'m>,
    ticker: Ticker<'m>,
    inputs: LocalInputs<'m>,
    checkpoints: Checkpoints,
    /// These are empty in a build without their features.
    hooks: [Option<&'static Hooks>; MIGRATION as usize],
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
            Ticker::memory(self),
            LocalInputs::memory(self.local_layout()),
            Direct::memory(self),
            if self.keeps_tail() { Migration::memory(self) } else { 0 },
            if self.roams() { Roaming::memory(self) } else { 0 },
        ])
    }
}

#[cfg(feature = "std")]
impl Session<'static> {
    /// Like [`Session::new`], but allocates its own memory.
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
        Ok(Self::build(config, (Address::LOCAL, config.roams().then_some(Self::HOOKS)), entropy, arena))
    }

    /// `config` and `arena` have been checked. The large parts come last, so that they are built in place.
    fn build(
        config: &SessionConfig<'_>,
        (relay, hooks): (Address, Option<&'static Hooks>),
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        Self {
            state: State::Connecting,
            clock: MonotonicClock::default(),
            ticker: Ticker::new(arena, config),
            inputs: LocalInputs::new(arena, config),
            checkpoints: Checkpoints::default(),
            hooks: [hooks; _],
            migration: core::array::from_fn(|_| {
                (hooks.is_some() && config.keeps_tail()).then(|| Migration::new(arena, config, relay))
            }),
            roaming: core::array::from_fn(|_| {
                (hooks.is_some() && config.roams()).then(|| Roaming::new(arena, config))
            }),
            direct: core::array::from_fn(|_| config.direct_inputs.then(|| Direct::new(arena, config))),
            lobby: core::array::from_fn(|_| Lobby::default()),
            recorder: core::array::from_fn(|_| config.record.then(Recorder::default)),
            events: PendingEvents::default(),
            is_blocked: false,
            link: Link::new(arena, config, entropy),
            rollback: Rollback::new(arena, config),
        }
    }

    /// Handles a packet from the relay. Anything else is dropped and counted.
    #[cfg_attr(target_os = "none", inline(never))]
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        if self.state.is_closed() {
            self.link.client.traffic.count_received(packet.len());
            return self.link.client.traffic.count_drop(DropReason::UnknownPeer);
        } else if CLUSTER
            && is_redirect(packet)
            && let Some(hooks) = self.hooks()
        {
            return (hooks.on_redirect)(self, now, packet);
        }
        match self.link.receive(now, packet, &mut None) {
            Some(Arrival::Accepted { seats, is_clustered }) => {
                info!("accepted, with seats {:?}", seats);
                self.inputs.seats = seats;
                self.ticker.lead.reconnect(seats);
                self.state.on_accepted();
                self.hooks().into_iter().for_each(|hooks| (hooks.on_accepted)(self, is_clustered));
            }
            Some(Arrival::Log { segment, has_restarted, is_at_end }) => {
                if has_restarted {
                    self.restart();
                    self.hooks().into_iter().for_each(|hooks| (hooks.follow_new_relay)(self));
                }
                self.handle_segment(now, segment, is_at_end);
            }
            Some(Arrival::Released) => self.on_release(),
            Some(Arrival::Datagram(bytes)) => {
                self.hooks().into_iter().for_each(|hooks| (hooks.on_datagram)(self, bytes));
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

    /// With [`SessionConfig::direct_inputs`], handles a packet that is not from the relay. Anything but another
    /// player's is dropped and counted.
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
        while let Some(next) = self.next_task() {
            if let Some(request) = self.request(next) {
                request.serve(game);
            }
        }
    }

    /// Advances to `now`. Afterwards, drain the requests and then the packets.
    pub fn advance(&mut self, now: Instant) {
        let now = self.clock.read(now);
        if self.state.is_closed() {
            return;
        } else if let Err(refusal) = self.link.advance_handshake(now)
            && !self.hooks().is_some_and(|hooks| (hooks.on_refusal)(self, now, refusal))
        {
            return self.close(CloseReason::Refused(refusal));
        }
        self.rollback.begin_update(self.ticker.pacer.pass_time(now));
        if now >= self.link.next_round || self.ticker.pacer.is_due() {
            self.tick(now);
        }
    }

    /// Runs the ticks and the round that are due.
    #[cfg_attr(target_os = "none", inline(never))]
    fn tick(&mut self, now: Instant) {
        let head = self.ticker.pacer.head;
        let is_host_lost = self.migration().is_some_and(|migration| migration.is_lost(&self.link));
        let parts = (&self.link, &self.rollback, &self.inputs);
        let time = if self.has_target() { self.ticker.run(now, parts, is_host_lost) } else { None };
        if let Some(micros) =
            self.link.due_round(now, self.ticker.pacer.usual_micros, self.ticker.pacer.head != head)
        {
            self.begin_round(now, micros, time);
        }
    }

    /// The next request, such as to save, load or step. Poll until `None`, and serve each request before polling again.
    #[inline(never)]
    pub fn poll_request(&mut self) -> Option<Request<'_>> {
        let next = self.next_task()?;
        self.request(next)
    }

    /// Inlined, so that [`Session::update`] calls the game without building a request.
    #[inline(always)]
    fn request(&mut self, next: Next) -> Option<Request<'_>> {
        match next {
            Next::Play(task) => {
                Some(self.rollback.request(task, |frame, room| self.checkpoints.is_at(frame, room)))
            }
            Next::Record(_) if !RECORDING => None,
            Next::Record(entry) => {
                entry.entry(&self.rollback, self.checkpoints.agreed(), self.ending()).map(Request::Record)
            }
        }
    }

    /// The next packet for the relay, written into `buffer`, which should hold [`SessionConfig::packet_bytes`].
    #[inline]
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let now = self.clock.read(now);
        self.rollback.overload.iter_mut().for_each(|it| it.end_work(self.ticker.pacer.frame_micros(now)));
        if self.link.is_idle() { None } else { self.next_packet(now, buffer) }
    }

    #[inline(never)]
    fn next_packet<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        if self.state.is_closed() || buffer.len() < MIN_CLEAR_PACKET_BYTES {
            return None;
        }
        self.link
            .poll_transmit(now, buffer, || self.rollback.transfer.upload(self.rollback.saves.kept_state()))
    }

    /// With [`SessionConfig::direct_inputs`], the next packet for another player and where it goes. Drain these after
    /// [`Session::poll_transmit`], and send them from the same socket, since that is the address that the relay has seen.
    #[inline]
    pub fn poll_direct<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        self.direct.first()?.as_ref()?;
        self.next_direct(now, buffer)
    }

    #[inline(never)]
    fn next_direct<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<(Address, &'b [u8])> {
        let (now, is_open) =
            (self.clock.read(now), !self.state.is_closed() && buffer.len() >= MIN_CLEAR_PACKET_BYTES);
        let inputs = (&self.rollback.timeline, self.inputs.seats, self.input_frame());
        let (to, len) =
            self.direct.first_mut().filter(|_| is_open)?.as_mut()?.poll_transmit(now, inputs, buffer)?;
        Some((to, self.link.client.traffic.count_sent(buffer, len)))
    }

    /// When to call [`Session::advance`] again, if no packet comes first.
    pub fn next_deadline(&self) -> Instant {
        if self.state.is_closed() {
            return Instant::MAX;
        }
        let mut deadline = self.link.next_round.min(self.link.client.handshaker.next_deadline());
        if self.has_target() {
            deadline = deadline.min(self.ticker.pacer.next_deadline());
        }
        if self.rollback.is_catching_up() {
            deadline = deadline.min(self.clock.now().plus(CATCH_UP_PAUSE_MICROS));
        }
        self.clock.to_callers(deadline)
    }

    /// Leaves the room. Keep the session running until it is [closed](Status::Closed), which takes a round trip and
    /// at most 3 s; otherwise the seats stay taken until the relay's timeout.
    pub fn leave(&mut self) {
        self.state.leave();
    }

    #[cold]
    #[inline(never)]
    fn close(&mut self, reason: CloseReason) {
        self.state.close(reason);
        self.rollback.reconsider();
    }

    fn on_release(&mut self) {
        if !self.migration_mut().is_some_and(Migration::on_release) {
            self.close(CloseReason::RelayStopped);
        }
    }

    /// The game has nothing to step. If that is because the whole log has been played, it is time to enter.
    fn try_enter(&mut self) {
        if matches!(self.state, State::Joining | State::EnteredEarly)
            && self.link.has_whole_log()
            && self.link.clock().samples() >= ENTRY_SAMPLES
        {
            if self.inputs.is_spectator() || matches!(self.state, State::EnteredEarly) {
                self.state = State::Live;
            } else if self.link.send(ClientMessage::Enter) {
                self.state = State::EnterRequested;
            }
        }
    }

    /// Whether there is both a clock and a log to pace by.
    fn has_target(&self) -> bool {
        self.link.clock().samples() > 0
            && !matches!(self.rollback.load_state(), LoadState::Awaiting)
            && self.migration().is_none_or(Migration::is_following)
    }

    pub(crate) fn migration(&self) -> Option<&Migration<'m>> {
        self.migration.first()?.as_ref()
    }

    pub(super) fn migration_mut(&mut self) -> Option<&mut Migration<'m>> {
        self.migration.first_mut()?.as_mut()
    }

    fn hooks(&self) -> Option<&'static Hooks> {
        *self.hooks.first()?
    }

    fn recorder(&mut self) -> Option<&mut Recorder> {
        self.recorder.first_mut()?.as_mut()
    }

    /// Whether the game has reached its end, and the state there is the final one.
    fn has_ended(&self) -> bool {
        let timeline = &self.rollback.timeline;
        self.checkpoints.is_final()
            && matches!(self.rollback.load_state(), LoadState::Running)
            && timeline.room.last_frame() == Some(timeline.cursor())
            && timeline.oldest() == timeline.cursor()
    }

    fn ending(&self) -> Option<Ending> {
        let (frame, reason) = self.rollback.room().end.filter(|_| self.has_ended())?;
        let digest = self.checkpoints.agreed().filter(|&(at, _)| at == frame).map(|(_, digest)| digest);
        Some(Ending { frame, digest, reason })
    }

    /// `time` is the relay's, as the pacer aims at it.
    fn begin_round(&mut self, now: Instant, micros: u32, time: Option<Instant>) {
        // A relay that hears of the leave stops counting this player, so it must not also vote for another.
        let has_left = self.state.linger(micros, || {
            !self.migration.iter().flatten().any(|it| it.is_lost(&self.link))
                && self.link.send(ClientMessage::Leave)
        });
        self.events.is_silent = self.link.is_silent() && !self.state.is_connecting();
        let hooks = self.hooks().filter(|_| self.migration().is_some() && !self.state.is_closed());
        let has_candidates = hooks.is_some_and(|hooks| (hooks.look_for_host)(self, (now, micros), has_left));
        let timeout_micros = self.rollback.room().params.timeout_micros();
        if self.link.client.connection.silent_micros > timeout_micros && !has_candidates {
            self.close(CloseReason::NoAnswer);
        }
        if self.state.is_connecting() || self.state.is_closed() {
            return;
        }
        let time = time.filter(|_| !(self.is_blocked && self.link.is_ahead_of_reader()));
        self.events.slow_link |= self.ticker.watch_lag(micros, time, &self.link, &self.rollback);
        let room = self.rollback.room();
        // A log far ahead of our idea of the relay's clock means that our own clock stood still.
        let needs_clock_sync =
            !self.inputs.is_spectator() && room.complete > self.ticker.pacer.head + room.params.window();
        if !self.inputs.is_spectator() && self.link.clock().samples() >= ENTRY_SAMPLES {
            let direct = |seat| self.direct.first()?.as_ref()?.clock(seat).map(lead::transit_micros);
            let parts = (&mut self.link, &room.params, &mut self.inputs);
            self.ticker.share_timing((micros, self.state.is_live()), parts, direct);
        }
        self.checkpoints.send(&self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(|lobby| lobby.flush(&mut self.link));
        self.direct.iter_mut().flatten().for_each(|direct| direct.begin_round(now, micros, timeout_micros));
        let ticks = self.link.begin_round(now, micros, needs_clock_sync);
        // To the nearest tick, or a loop at just over half the tick rate could never gain on the least budget.
        let is_over_half = 2 * micros > (2 * u32::from(ticks) + 1) * self.ticker.pacer.usual_micros;
        self.rollback.allow_steps(ticks - 1 + u16::from(is_over_half));
    }

    /// Forgets the old stream, because the relay has begun a new one from its snapshot.
    #[inline(never)]
    fn restart(&mut self) {
        let durable = self.durable_frame();
        self.migration_mut().into_iter().for_each(|migration| migration.durable = durable);
        self.state.rejoin();
        self.is_blocked = false;
        self.rollback.restart();
        self.checkpoints.restart(&mut self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(Lobby::on_restart);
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
                self.state.rejoin();
                self.checkpoints.reload_now(is_snapshot_bad);
            }
        }
    }

    #[inline(always)]
    fn next_task(&mut self) -> Option<Next> {
        self.take_answer();
        let goal = match self.rollback.known_goal().map_or_else(|| self.plan(), Continue) {
            Break(next) => return next,
            Continue(goal) => goal,
        };
        if self.rollback.timeline.cursor() < goal {
            return self.rollback.next_step(goal, |room| self.checkpoints.due(room)).map(Next::Play);
        }
        self.try_enter();
        None
    }

    /// Deals with all that comes before a step, and then gives the frame to step to.
    #[inline(never)]
    fn plan(&mut self) -> ControlFlow<Option<Next>, Frame> {
        match self.rollback.load_state() {
            _ if self.state.is_closed() => Break(None),
            LoadState::Running => self.confirm_or_roll_back(),
            LoadState::Awaiting | LoadState::Downloading(_) | LoadState::Lost => Break(None),
            LoadState::Starting(_) if !self.rollback.room().is_started() => {
                self.try_enter();
                Break(None)
            }
            load => {
                if let (LoadState::Starting(slot), Some(Some(recorder))) = (load, self.recorder.first_mut()) {
                    recorder.note_opening(slot, &self.rollback.timeline);
                }
                Break(Some(Next::Play(self.rollback.next_load_task())))
            }
        }
    }

    fn confirm_or_roll_back(&mut self) -> ControlFlow<Option<Next>, Frame> {
        loop {
            let is_ended = self.recorder().is_some() && self.has_ended();
            if let Some(Some(recorder)) = self.recorder.first_mut()
                && let Some(entry) = recorder.next(&self.rollback.timeline, is_ended)
            {
                return Break(Some(Next::Record(entry)));
            } else if let Some(frame) = self.rollback.rollback_frame() {
                return Break(self.rewind(frame));
            }
            let checkpoint = self.checkpoints.due(self.rollback.room());
            let confirmed = self.rollback.confirm(checkpoint);
            if self.is_blocked && self.read_inbox() {
                continue;
            }
            if checkpoint == Some(confirmed) {
                self.pass_checkpoint(confirmed)?;
                continue;
            }
            let timeline = &mut self.rollback.timeline;
            let is_playing = self.state.is_playing() && !self.inputs.is_spectator();
            let has_space = !is_playing || self.inputs.send(self.ticker.pacer.head, timeline, &mut self.link);
            if timeline.first_incorrect().is_some() {
                continue;
            } else if (self.is_blocked || !has_space) && timeline.oldest() < confirmed {
                // Without mispredictions nothing moves the oldest save on, so the timeline would fill up.
                return Break(self.rewind(confirmed));
            }
            return Continue(self.rollback.set_goal(self.ticker.pacer.head, self.input_frame()));
        }
    }

    /// Votes on the confirmed state at `frame`, unless the game must first go there or save it.
    #[inline(never)]
    fn pass_checkpoint(&mut self, frame: Frame) -> ControlFlow<Option<Next>> {
        let slot = self.rollback.saves.checkpoint_at(frame);
        if slot.is_none() && self.rollback.timeline.cursor() != frame {
            return Break(self.rewind(frame));
        } else if let Some(save) = slot.is_none().then(|| self.rollback.save_checkpoint()).flatten() {
            return Break(Some(Next::Play(save)));
        }
        self.checkpoints.pass((frame, slot), &mut self.rollback, &mut self.link, &mut self.events);
        self.offer_snapshot();
        Continue(())
    }

    fn rewind(&mut self, limit: Frame) -> Option<Next> {
        let task = self.rollback.rewind(limit);
        if task.is_none() {
            self.close(CloseReason::BadLog);
        }
        task.map(Next::Play)
    }
}

summary!(Session<'_>, |it| status: it.status(), frame: it.frame());
