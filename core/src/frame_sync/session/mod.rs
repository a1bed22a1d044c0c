//! A client: one or more players, or a spectator.
//!
//! This file holds the life cycle, and passes packets, time and the log's records to the parts, which own their state.
//! `control` and `queries` have the rest of the public calls.

mod checkpoints;
mod config;
mod control;
mod event;
mod inputs;
mod lag;
mod latch;
mod link;
mod lobby;
mod pace;
mod queries;
mod receive;
mod recorder;
mod rollback;
mod saves;
mod stats;

pub use config::SessionConfig;
pub use event::{Event, Roster, Status};
pub use stats::Stats;

use core::ops::ControlFlow::{self, Break, Continue};

use self::checkpoints::{Checkpoints, report_desync};
use self::event::PendingEvents;
use self::inputs::LocalInputs;
use self::lag::LagWatch;
use self::link::{Arrival, Link};
use self::lobby::Lobby;
use self::pace::{Pacer, Target};
use self::receive::Effect;
use self::recorder::{PendingEntry, Recorder};
use self::rollback::{Failure, LoadState, Rollback, Task};
use super::error::{CloseReason, ConfigError, LeaveReason};
use super::frame::Frame;
use super::game::{Ending, Game, Request};
use super::wire::ParseError;
use super::wire::message::ClientMessage;
use crate::features::{LOBBIES, RECORDING};
use crate::mem::{Arena, total};
use crate::net::{DropReason, ENTROPY_BYTES, MIN_PACKET_BYTES, Segment};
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
    lag: LagWatch,
    inputs: LocalInputs<'m>,
    checkpoints: Checkpoints,
    /// These two are empty in a build without their features.
    lobby: [Lobby; LOBBIES as usize],
    recorder: [Option<Recorder>; RECORDING as usize],
    events: PendingEvents,
    /// The next record waits for space in the timeline.
    is_blocked: bool,
}

impl SessionConfig<'_> {
    /// The size of the block that [`Session::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[Link::memory(self), Rollback::memory(self), LocalInputs::memory(self.local_layout())])
    }
}

#[cfg(feature = "std")]
impl Session<'static> {
    /// Like [`Session::new`], with memory of its own.
    pub fn owned(config: &SessionConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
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
        Self::new_in(config, entropy, Arena::new(memory))
    }

    fn new_in(
        config: &SessionConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let (arena, too_small) = (&mut arena, ConfigError::Memory { needed: config.memory_bytes() });
        Ok(Self {
            state: State::Connecting,
            clock: MonotonicClock::default(),
            link: Link::new(arena, config, entropy).ok_or(too_small)?,
            rollback: Rollback::new(arena, config).ok_or(too_small)?,
            pacer: Pacer::new(config.room.params().tick_micros(), config.trim),
            lag: LagWatch::default(),
            inputs: LocalInputs::new(arena, config).ok_or(too_small)?,
            checkpoints: Checkpoints::default(),
            lobby: core::array::from_fn(|_| Lobby::default()),
            recorder: core::array::from_fn(|_| config.record.then(Recorder::default)),
            events: PendingEvents::default(),
            is_blocked: false,
        })
    }

    /// Takes a packet from the relay. Anything else is dropped and counted.
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        if self.is_closed() {
            self.link.client.traffic.count_received(packet.len());
            return self.link.client.traffic.count_drop(DropReason::UnknownPeer);
        }
        match self.link.receive(now, packet, &mut None) {
            Some(Arrival::Accepted(seats)) => {
                info!("accepted, with seats {:?}", seats);
                (self.inputs.seats, self.state) = (seats, State::Joining);
            }
            Some(Arrival::Log { segment, has_restarted, is_at_end }) => {
                if has_restarted {
                    self.restart();
                }
                self.handle_segment(segment, is_at_end);
            }
            Some(Arrival::Close(reason)) => self.close(reason),
            None => {}
        }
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
        } else if let Err(refusal) = self.link.advance_handshake(now) {
            return self.close(CloseReason::Refused(refusal));
        }
        self.rollback.begin_update();
        if now < self.link.next_round && now < self.pacer.next_deadline() && !self.pacer.is_seeking() {
            return;
        }
        let (head, room, prediction) = (self.pacer.head, self.rollback.room(), self.rollback.prediction());
        let time = self
            .has_target()
            .then(|| self.pacer.target_time(now, self.link.clock(), self.inputs.is_spectator()))
            .flatten();
        if let Some(time) = time {
            self.pacer
                .advance(now, &Target { room, time, prediction, has_whole_log: self.link.has_whole_log() });
        }
        if let Some(micros) = self.link.due_round(now, self.pacer.usual_micros, self.pacer.head != head) {
            self.begin_round(now, micros, time);
        }
    }

    /// The next thing for the game to do. Poll until `None`, doing each before polling again.
    pub fn poll_request(&mut self) -> Option<Request<'_>> {
        self.take_answer();
        match self.next_task()? {
            Next::Play(task) => Some(self.rollback.request(task)),
            Next::Record(entry) => {
                entry.entry(&self.rollback, self.checkpoints.agreed(), self.ending()).map(Request::Record)
            }
        }
    }

    /// The next packet for the relay, written into `buffer`, which should hold [`SessionConfig::packet_bytes`].
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let now = self.clock.read(now);
        if self.link.is_idle() || self.is_closed() || buffer.len() < MIN_PACKET_BYTES {
            return None;
        }
        self.link.poll_transmit(now, buffer, self.rollback.saves.kept_state())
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
        self.link.clock().samples() > 0 && self.rollback.load_state() != LoadState::Awaiting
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
        if let State::Leaving { is_announced, micros: waited, .. } = &mut self.state {
            *is_announced = *is_announced || self.link.send(ClientMessage::Leave);
            *waited += micros;
            if *waited > LINGER_MICROS {
                return self.close(CloseReason::Left(LeaveReason::Quit));
            }
        }
        let (room, connection) = (self.rollback.room(), &self.link.client.connection);
        if connection.silent_micros > room.params.timeout.saturating_mul(self.pacer.usual_micros) {
            return self.close(CloseReason::NoAnswer);
        } else if self.state == State::Connecting {
            return;
        }
        let waits_for_log = self.pacer.is_seeking()
            && connection.is_heard()
            && self.rollback.load_state() == LoadState::Running
            && !self.is_blocked;
        let due = time
            .filter(|_| waits_for_log)
            .map(|time| room.clock.frame_at(time, room.params.tick_hz).up_to(room.stop()));
        self.events.slow_link |=
            self.lag.observe(due.map_or(0, |due| due - room.complete), room.params.window, micros);
        // A log far ahead of our idea of the relay's clock means that our own clock stood still.
        let needs_clock_sync =
            !self.inputs.is_spectator() && room.complete > self.pacer.head + room.params.window();
        self.checkpoints.send(&self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(|lobby| lobby.flush(&mut self.link));
        let ticks = self.link.begin_round(now, micros, needs_clock_sync);
        self.rollback.allow_steps(ticks - 1);
    }

    /// Forgets the old stream, because the relay has begun a new one from its snapshot.
    fn restart(&mut self) {
        self.rejoin();
        self.is_blocked = false;
        self.rollback.restart();
        self.checkpoints.restart(&mut self.rollback.saves, &mut self.link);
        self.lobby.iter_mut().for_each(Lobby::on_restart);
    }

    fn handle_segment(&mut self, segment: Segment<'_>, is_at_end: bool) {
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
    }

    /// Reads records until the inbox runs out or the timeline is full.
    fn read_log(&mut self) {
        self.is_blocked = false;
        while !self.is_closed() && !self.link.unread().is_empty() {
            let holds_verdicts = self.recorder().is_some_and(|recorder| recorder.owes_checkpoint);
            match receive::read_next(&mut self.link, &mut self.rollback, holds_verdicts) {
                Ok(Some(Effect::None)) => {}
                Ok(Some(effect)) => self.apply(effect),
                Ok(None) => return self.is_blocked = true,
                Err(ParseError::Incomplete) => return,
                Err(ParseError::Malformed) => return self.close(CloseReason::BadLog),
            }
        }
    }

    fn apply(&mut self, effect: Effect) {
        let is_live = self.is_live();
        let Self { link, rollback, checkpoints, events, lobby, .. } = self;
        events.roster |=
            matches!(effect, Effect::Open(_) | Effect::Roster | Effect::Leave(_) | Effect::Settings);
        match effect {
            Effect::Open(opening) => {
                debug!("opening at frame {:?}", opening.frame);
                let is_reload = rollback.open(opening);
                events.reloaded = is_reload.then_some(opening.frame);
                checkpoints.open(opening.frame, is_reload, rollback.room());
                self.pacer.open(opening.frame, is_reload);
            }
            Effect::Filled(seats) => self.inputs.count_fills(seats),
            Effect::Leave(seat) => lobby.iter_mut().for_each(|lobby| lobby.on_leave(seat)),
            Effect::Settings => lobby.iter_mut().for_each(|lobby| lobby.on_settings(rollback.room())),
            Effect::Clock { has_moved } => {
                lobby.iter_mut().for_each(Lobby::on_clock);
                if has_moved {
                    self.pacer.seek();
                }
            }
            Effect::Entered if self.state == State::EnterRequested => {
                info!("entered at frame {:?}", rollback.room().complete);
                self.inputs.on_entered(rollback.room());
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
            Effect::Upload(frame, serial) => {
                checkpoints.begin_upload(frame, serial, &mut rollback.saves, link)
            }
            Effect::UploadOver => checkpoints.end_upload(&mut rollback.saves, link),
            Effect::None | Effect::Roster | Effect::Entered | Effect::Tie(_) => {}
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
            Failure::Load(LOAD_FAILURES) => self.close(CloseReason::LoadFailed),
            Failure::Load(_) => {
                warning!("the game could not load its state");
                self.rejoin();
                self.checkpoints.reload_now();
            }
        }
    }

    fn next_task(&mut self) -> Option<Next> {
        match self.rollback.load_state() {
            _ if self.is_closed() => return None,
            LoadState::Awaiting | LoadState::Downloading { .. } | LoadState::Lost => return None,
            LoadState::Starting(_) if !self.rollback.room().is_started() => {}
            load @ (LoadState::Starting(_) | LoadState::Loading(_)) => {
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
                let slot = self.rollback.saves.at(confirmed);
                if slot.is_none() && self.rollback.timeline.cursor() > confirmed {
                    return Break(self.rewind(confirmed));
                } else if let Some(save) = slot.is_none().then(|| self.rollback.save()).flatten() {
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

summary!(Session<'_>, |it| status: it.status(), frame: it.frame());
