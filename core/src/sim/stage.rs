//! The relay, its clients and the clock that they share.

use core::fmt;
use std::boxed::Box;
use std::vec::Vec;

use super::Bot;
use super::audit::Referee;
use super::client::Client;
use super::link::{LinkProfile, Pipe};
use crate::frame_sync::{
    Address, Admission, Applicant, ConfigError, Entry, MAX_PACKET_BYTES, Relay, RelayConfig, RelayEvent,
    Session, SessionConfig, Tap,
};
use crate::math::Rng;
use crate::time::{Duration, Instant};

/// A packet as it leaves, before any loss.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Captured {
    /// The client that sent it or that it is for.
    pub client: usize,
    /// Whether it goes to the relay.
    pub is_up: bool,
    /// Its payload.
    pub bytes: Vec<u8>,
}

type Screen = Box<dyn FnMut(&Applicant<'_>) -> Admission>;
type Recorder = Box<dyn FnMut(Entry<'_>)>;

/// A relay and its clients on virtual time.
#[non_exhaustive]
pub struct Sim<G> {
    /// The relay. Its clock is the simulation's.
    pub relay: Relay<'static>,
    /// The clients, in the order that they were added.
    pub clients: Vec<Client<G>>,
    /// The path between any two clients with [direct inputs](SessionConfig::direct_inputs). Default (`None`): there is
    /// none, as behind NATs that cannot be passed.
    pub direct: Option<LinkProfile>,
    /// The relay's events so far, with their times.
    pub events: Vec<(Instant, RelayEvent)>,
    /// Set to `Some` by the tests of the wire, to collect every packet.
    #[doc(hidden)]
    pub captured: Option<Vec<Captured>>,
    now: Instant,
    rng: Rng,
    /// Numbers the addresses, which must stay apart even if a client is taken out of the list.
    added: u32,
    state_bytes: usize,
    tap: Tap<'static>,
    referee: Option<Referee<G>>,
    recorder: Option<Recorder>,
    screen: Screen,
    buffer: Box<[u8; MAX_PACKET_BYTES]>,
}

impl<G: Bot> Sim<G> {
    /// A relay with no clients, at time zero.
    pub fn new(config: &RelayConfig<'_>, seed: u64) -> Result<Self, ConfigError> {
        Ok(Self {
            relay: Relay::owned(config, entropy(seed))?,
            clients: Vec::new(),
            direct: None,
            events: Vec::new(),
            captured: None,
            now: Instant::ZERO,
            rng: Rng::new(seed),
            added: 0,
            state_bytes: config.room.state_bytes as usize,
            tap: Tap::owned(&config.room)?,
            referee: None,
            recorder: None,
            screen: Box::new(|_| Admission::Admit),
            buffer: Box::new([0; MAX_PACKET_BYTES]),
        })
    }

    /// Runs `game` on the relay's log with no prediction, and compares every client's every confirmed state with
    /// it, into [`Client::findings`]. The game also gets each entry to [record](crate::frame_sync::Game::record).
    /// Call it before time passes.
    pub fn audit(&mut self, game: G) {
        self.referee = Some(Referee::new(game, self.state_bytes));
    }

    /// The game that [`Sim::audit`] was given.
    pub fn referee(&self) -> Option<&G> {
        self.referee.as_ref().map(|referee| &referee.game)
    }

    /// Hands `recorder` each entry of the relay's log. Call it before time passes.
    pub fn record(&mut self, recorder: impl FnMut(Entry<'_>) + 'static) {
        self.recorder = Some(Box::new(recorder));
    }

    /// Sets a callback, `screen`, that decides on each new client.
    pub fn screen(&mut self, screen: impl FnMut(&Applicant<'_>) -> Admission + 'static) {
        self.screen = Box::new(screen);
    }

    /// Adds a client that starts to connect now, and returns its index.
    pub fn add(
        &mut self,
        config: &SessionConfig<'_>,
        link: LinkProfile,
        game: G,
    ) -> Result<usize, ConfigError> {
        let seed = u64::from(self.rng.next_u32()) << 32 | u64::from(self.rng.next_u32());
        let (index, session) = (self.clients.len(), Session::owned(config, entropy(seed))?);
        self.clients.push(Client::new(session, game, link, Address::link(self.added), self.now, seed));
        self.added += 1;
        Ok(index)
    }

    /// The virtual time.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// Lets `span` pass.
    pub fn run_for(&mut self, span: Duration) {
        self.run_until(span, |_| false);
    }

    /// Runs until `done`, which is asked after everything that happens, or until `limit` has passed.
    /// Returns whether it was done.
    pub fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&mut Self) -> bool) -> bool {
        let end = self.now + limit;
        while !done(self) {
            if self.now >= end {
                return false;
            }
            self.step(end);
        }
        true
    }

    /// Moves to the next thing that happens, but no further than `end`.
    fn step(&mut self, end: Instant) {
        let next_tick = self.relay.next_deadline();
        let (mut relay_due, mut next) = (next_tick, end);
        for client in &self.clients {
            (relay_due, next) = (relay_due.min(client.up.next_deadline()), next.min(client.next_deadline()));
        }
        self.now = self.now.max(next.min(relay_due));
        // A link may have no delay.
        let may_be_due = (relay_due <= self.now && self.run_relay(next_tick)) || next <= self.now;
        let mut direct = Vec::new();
        for index in 0.. {
            let Some(client) = self.clients.get_mut(index) else { break };
            client.set_now(self.now);
            if may_be_due && client.next_deadline() <= self.now {
                let (from, sent) =
                    (client.address, |packet: &[u8]| capture(&mut self.captured, index, true, packet));
                client.run(self.referee.as_mut(), &mut self.buffer, sent, &mut direct);
                if !direct.is_empty() {
                    direct
                        .drain(..)
                        .for_each(|(time, to, packet)| _ = self.send_direct(time, (from, to), &packet));
                }
            }
        }
    }

    fn send_direct(&mut self, time: Instant, (from, to): (Address, Address), packet: &[u8]) -> Option<()> {
        let (link, paths) =
            (self.direct.as_ref()?, &mut self.clients.iter_mut().rfind(|it| it.address == to)?.direct);
        if !paths.iter().any(|path| path.0 == from) {
            paths.push((from, Pipe::new(link.clone(), self.rng.next_u32().into())));
        }
        paths.iter_mut().find(|path| path.0 == from).map(|(_, pipe)| pipe.send(time, packet))
    }

    /// Gives `false` if the relay has neither ticked nor sent anything.
    fn run_relay(&mut self, next_tick: Instant) -> bool {
        let now = self.now;
        for client in &mut self.clients {
            while let Some(packet) = client.up.receive(now) {
                self.relay.handle_packet_screened(now, client.address, packet, &mut self.screen);
                take_events(now, &mut self.relay, &mut self.events);
            }
        }
        // What the log gains between ticks can wait until a client may hear of it.
        let mut has_news = now >= next_tick;
        self.relay.advance(now);
        while let Some((to, packet)) = self.relay.poll_transmit(now, &mut *self.buffer) {
            has_news = true;
            // A restarted client may share its address with its dead self.
            if let Some((index, client)) =
                self.clients.iter_mut().enumerate().rfind(|(_, it)| it.address == to)
            {
                capture(&mut self.captured, index, false, packet);
                client.down.send(now, packet);
            }
        }
        take_events(now, &mut self.relay, &mut self.events);
        while has_news
            && (self.referee.is_some() || self.recorder.is_some())
            && let Some(entry) = self.tap.poll_entry(&self.relay)
        {
            self.referee.iter_mut().for_each(|referee| referee.follow(entry));
            self.recorder.iter_mut().for_each(|recorder| recorder(entry));
        }
        has_news
    }
}

impl<G> fmt::Debug for Sim<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sim")
            .field("now", &self.now)
            .field("relay", &self.relay)
            .field("clients", &self.clients)
            .finish_non_exhaustive()
    }
}

/// The relay keeps only what one call can make.
#[inline]
pub(super) fn take_events(now: Instant, relay: &mut Relay<'_>, events: &mut Vec<(Instant, RelayEvent)>) {
    while let Some(event) = relay.poll_event() {
        events.push((now, event));
    }
}

#[inline]
fn capture(captured: &mut Option<Vec<Captured>>, client: usize, is_up: bool, packet: &[u8]) {
    if let Some(captured) = captured {
        captured.push(Captured { client, is_up, bytes: packet.into() });
    }
}

/// A simulation must repeat, so its keys are no secret.
pub(super) fn entropy(seed: u64) -> [u8; 32] {
    bytemuck::cast([seed.to_le_bytes(); 4])
}
