//! One simulated machine: a session, its game, its clock and its link.

use core::fmt;
use std::vec::Vec;

use super::Bot;
use super::audit::{Findings, Observed, Referee, Trail};
use super::clock::Clock;
use super::link::{LinkProfile, Pipe};
use crate::frame_sync::{Address, Event, MAX_PACKET_BYTES, Session};
use crate::math::Rng;
use crate::time::{Duration, Instant};

/// Packets that a frozen process's socket holds. Later ones are lost.
const SOCKET_PACKETS: usize = 256;

/// A machine in a [`Sim`](super::Sim).
#[non_exhaustive]
pub struct Client<G> {
    /// Its session.
    pub session: Session<'static>,
    /// Its game.
    pub game: G,
    /// The path to the relay.
    pub up: Pipe,
    /// The path from the relay.
    pub down: Pipe,
    /// The direct paths from other clients, by their addresses. [`Sim::direct`](super::Sim::direct) adds one with its
    /// first packet.
    pub direct: Vec<(Address, Pipe)>,
    /// Where the relay sees it. Change it as a router might.
    pub address: Address,
    /// Its events so far, with the simulation's time.
    pub events: Vec<(Instant, Event)>,
    /// What [`Sim::audit`](super::Sim::audit) has found.
    pub findings: Findings,
    clock: Clock,
    /// The simulation's time at its latest step.
    now: Instant,
    frozen_until: Instant,
    /// Zero if its loop runs whenever there is something to do.
    frame_time: Duration,
    frame_jitter: Duration,
    /// When its latest rendered frame was due, without the jitter.
    vsync: Instant,
    step_time: Duration,
    rng: Rng,
    /// When the session next wants to run, in the simulation's time.
    deadline: Instant,
    trail: Trail,
}

impl<G> Client<G> {
    pub(super) fn new(
        session: Session<'static>,
        game: G,
        link: LinkProfile,
        address: Address,
        now: Instant,
        seed: u64,
    ) -> Self {
        Self {
            session,
            game,
            up: Pipe::new(link.clone(), seed),
            down: Pipe::new(link, !seed),
            direct: Vec::new(),
            address,
            events: Vec::new(),
            findings: Findings::default(),
            // No two machines' clocks agree.
            clock: Clock::new(now, Instant::from_micros(seed >> 24)),
            now,
            frozen_until: now,
            frame_time: Duration::ZERO,
            frame_jitter: Duration::ZERO,
            vsync: now,
            step_time: Duration::ZERO,
            rng: Rng::new(seed),
            deadline: now,
            trail: Trail::default(),
        }
    }

    /// Makes both directions of its path like `link`.
    pub fn set_link(&mut self, link: LinkProfile) {
        (self.up.link, self.down.link) = (link.clone(), link);
    }

    /// Makes its clock run fast by this many parts per million, or slow if negative; at most by half.
    pub fn set_drift(&mut self, ppm: i32) {
        self.clock.set_drift(self.now, ppm);
    }

    /// Runs its loop once every `span`, like a game that draws. With zero, the default, it runs at each packet and deadline.
    pub fn set_frame_time(&mut self, span: Duration) {
        (self.frame_time, self.vsync) = (span, self.now);
    }

    /// Makes each rendered frame begin up to `span` late, evenly spread. The display keeps its rate.
    pub fn set_frame_jitter(&mut self, span: Duration) {
        self.frame_jitter = span;
    }

    /// Makes each step of its game take `span`, as on a slow machine. Its packets leave after the steps.
    pub fn set_step_time(&mut self, span: Duration) {
        self.step_time = span;
    }

    /// Stops the process for `span` while its clock runs on, as in a hitch. [`Duration::MAX`] kills it.
    pub fn freeze(&mut self, span: Duration) {
        self.frozen_until = self.frozen_until.max(self.now) + span;
    }

    /// Stops the process and its clock for `span`, as when a laptop sleeps.
    pub fn suspend(&mut self, span: Duration) {
        let start = self.frozen_until.max(self.now);
        (self.clock.since, self.clock.local) = (start + span, self.local_time(start));
        self.frozen_until = start + span;
    }

    /// Makes its clock jump forward.
    pub fn set_clock_forward(&mut self, span: Duration) {
        (self.clock.local, self.deadline) = (self.clock.local + span, self.now);
    }

    /// Makes its clock jump back.
    pub fn set_clock_back(&mut self, span: Duration) {
        (self.clock.local, self.deadline) = (self.clock.local - span, self.now);
    }

    /// What its clock reads at the simulation's `time`.
    pub fn local_time(&self, time: Instant) -> Instant {
        self.clock.read(time)
    }

    pub(super) fn set_now(&mut self, now: Instant) {
        self.now = now;
    }

    pub(super) fn next_deadline(&self) -> Instant {
        let mut deadline = self.deadline;
        if self.frame_time == Duration::ZERO || deadline == Instant::MAX {
            deadline = deadline.min(self.down.next_deadline());
            for (_, pipe) in &self.direct {
                deadline = deadline.min(pipe.next_deadline());
            }
        }
        deadline.max(self.frozen_until)
    }
}

impl<G> fmt::Debug for Client<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("session", &self.session)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

impl<G: Bot> Client<G> {
    /// Goes once round the game's loop. `sent` sees each packet for the relay, and `direct` takes those for other
    /// clients, with their time of leaving.
    pub(super) fn run(
        &mut self,
        mut referee: Option<&mut Referee<G>>,
        buffer: &mut [u8; MAX_PACKET_BYTES],
        mut sent: impl FnMut(&[u8]),
        direct: &mut Vec<(Instant, Address, Vec<u8>)>,
    ) {
        let (now, local) = (self.now, self.local_time(self.now));
        let mut taken = 0;
        while let Some(packet) = self.down.receive(now) {
            taken += 1;
            if taken <= SOCKET_PACKETS {
                self.session.handle_packet(local, packet);
            }
        }
        for (from, pipe) in &mut self.direct {
            while let Some(packet) = pipe.receive(now) {
                self.session.handle_direct(local, *from, packet);
            }
        }
        self.game.control(&mut self.session);
        let mut game = Observed {
            game: &mut self.game,
            trail: &mut self.trail,
            referee: referee.as_deref_mut(),
            steps: 0,
        };
        self.session.update(local, &mut game);
        let done = now + Duration::from_micros(self.step_time.as_micros().saturating_mul(game.steps));
        if let Some(referee) = referee {
            self.trail.confirm(self.session.confirmed_frame(), referee, &mut self.findings);
        }
        while let Some(packet) = self.session.poll_transmit(local, buffer) {
            sent(packet);
            self.up.send(done, packet);
        }
        while let Some((to, packet)) = self.session.poll_direct(local, buffer) {
            direct.push((done, to, packet.into()));
        }
        while let Some(event) = self.session.poll_event() {
            self.events.push((now, event));
        }
        self.frozen_until = self.frozen_until.max(done);
        self.deadline = match self.session.next_deadline() {
            Instant::MAX => Instant::MAX,
            _ if self.frame_time > Duration::ZERO => {
                let frames = (done - self.vsync).as_micros() / self.frame_time.as_micros() + 1;
                self.vsync += Duration::from_micros(frames * self.frame_time.as_micros());
                let jitter = self.rng.below(self.frame_jitter.as_micros().min(1_000_000) as u32 + 1);
                self.vsync + Duration::from_micros(jitter.into())
            }
            deadline => self.clock.reaches(now, deadline),
        };
    }
}
