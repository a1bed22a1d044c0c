//! The client's end of a connection.

mod config;
mod event;
mod handshake;
mod heartbeat;
mod receive;
mod requests;
mod send;

pub use config::ClientConfig;
pub use event::ClientEvent;

use self::handshake::Handshake;
use self::heartbeat::Heartbeat;
use self::requests::Requests;
use super::outbox::Outbox;
use super::{Catalog, CatalogBuilder, CloseReason, ConfigError, Decoder, Error, Traffic};
use crate::math::Rng;
use crate::mem::{Arena, Table};
use crate::time::{Duration, Instant, MonotonicClock};

/// A pomelo client, without the socket.
///
/// 1. Call [`poll_event`](Self::poll_event) until it gives `None`: at the start, with whatever bytes arrive, and at
///    [`next_deadline`](Self::next_deadline).
/// 2. On [`ClientEvent::Dial`], open a transport and call [`handle_open`](Self::handle_open). When it fails or closes,
///    call [`handle_close`](Self::handle_close). On [`ClientEvent::Closed`], drop it.
/// 3. After [`ClientEvent::Connected`], make requests. Each ends in one `Response` or one `Failed`.
/// 4. After any of these, send what [`poll_transmit`](Self::poll_transmit) gives.
pub struct Client<'m> {
    config: ClientConfig,
    clock: MonotonicClock,
    rng: Rng,
    state: State,
    retries: u32,
    decoder: Decoder<'m>,
    outbox: Outbox<'m>,
    catalog: CatalogBuilder<'m>,
    /// The key or value of the handshake that is being read.
    word: Table<'m, u8>,
    requests: Requests<'m>,
    traffic: Traffic,
}

enum State {
    Waiting {
        until: Instant,
    },
    Dialling {
        deadline: Instant,
    },
    Handshaking {
        deadline: Instant,
        handshake: Handshake,
    },
    Connected {
        heartbeat: Heartbeat,
        ack_due: bool,
    },
    /// The caller has yet to be told. `redial` is set if it has already asked to connect again.
    Closing {
        reason: CloseReason,
        redial: bool,
    },
    Closed,
}

#[cfg(feature = "std")]
impl Client<'static> {
    /// Like [`Client::new`], but allocates its own memory.
    pub fn owned(config: &ClientConfig, entropy: u64) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }
}

impl<'m> Client<'m> {
    /// A client that is about to dial. `entropy` seeds the jitter of its retries. `memory` must hold
    /// [`ClientConfig::memory_bytes`].
    pub fn new(config: &ClientConfig, entropy: u64, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    fn new_in(config: &ClientConfig, entropy: u64, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let short = ConfigError::Memory { needed: config.memory_bytes() };
        Ok(Self {
            config: *config,
            clock: MonotonicClock::default(),
            rng: Rng::new(entropy),
            state: State::Waiting { until: Instant::ZERO },
            retries: 0,
            decoder: Decoder::new_in(&mut arena, config.receive_bytes as usize).ok_or(short)?,
            outbox: Outbox::new_in(&mut arena, config.send_bytes as usize).ok_or(short)?,
            catalog: CatalogBuilder::new_in(&mut arena, config.catalog_bytes as usize).ok_or(short)?,
            word: arena.take(config.word_bytes()).ok_or(short)?,
            requests: Requests::new_in(&mut arena, config.requests, config.name_bytes).ok_or(short)?,
            traffic: Traffic::default(),
        })
    }

    /// Names a route that the game uses. Once any is named, the rest of a handshake is read and discarded.
    ///
    /// Shared types are kept as room allows. If a handshake fails with [`Error::Full`] although the named routes would
    /// fit, name the types that they use too, as `message Player`. Call this while no transport is open.
    pub fn keep(&mut self, route: &str) -> Result<(), Error> {
        self.check_offline()?;
        if route.len() > self.requests.name_bytes() {
            return Err(Error::NameTooLong);
        }
        self.catalog.keep(route)
    }

    /// Takes a catalog that an earlier client saved, so that the server need not send it again while its versions
    /// hold. Call this after [`keep`](Self::keep), while no transport is open.
    pub fn load(&mut self, catalog: Catalog<'_>) -> Result<(), Error> {
        self.check_offline()?;
        self.catalog.load(catalog)?;
        if !self.config.keep_schemas {
            // No handshake would replace them when they go stale.
            self.catalog.remove_kinds(handshake::SCHEMAS);
        }
        Ok(())
    }

    /// The server's codes and schemas; empty while new ones are arriving. They outlast a reconnection.
    pub fn catalog(&self) -> Catalog<'_> {
        match &self.state {
            State::Handshaking { handshake, .. } if handshake.has_changed_catalog() => Catalog::EMPTY,
            _ => self.catalog.catalog(),
        }
    }

    /// The transport has closed, or failed to open. Pass its last bytes to [`poll_event`](Self::poll_event) first.
    pub fn handle_close(&mut self) {
        if matches!(self.state, State::Dialling { .. } | State::Handshaking { .. } | State::Connected { .. })
        {
            self.end(CloseReason::Transport);
        }
    }

    /// Ends the connection and stops retrying. What [`poll_transmit`](Self::poll_transmit) has not given is dropped.
    pub fn close(&mut self) {
        if !matches!(self.state, State::Closed) {
            self.end(CloseReason::Asked);
        }
    }

    /// Dials at once if the client has given up or is waiting to retry. After [`close`](Self::close), it moves the
    /// client to another server.
    pub fn reconnect(&mut self) {
        self.retries = 0;
        match &mut self.state {
            State::Closing { redial, .. } => *redial = true,
            State::Waiting { .. } | State::Closed => self.state = State::Waiting { until: Instant::ZERO },
            _ => {}
        }
    }

    /// When to call [`poll_event`](Self::poll_event) even if no bytes come. [`Instant::MAX`] once the client has given up.
    pub fn next_deadline(&self) -> Instant {
        self.clock.to_callers(match &self.state {
            State::Waiting { until } => *until,
            State::Dialling { deadline } | State::Handshaking { deadline, .. } => *deadline,
            State::Connected { heartbeat, .. } => heartbeat
                .next_deadline()
                .min(self.requests.earliest().map_or(Instant::MAX, |request| request.deadline)),
            State::Closing { .. } => Instant::ZERO,
            State::Closed => return Instant::MAX,
        })
    }

    /// Whether requests can be made.
    pub fn is_connected(&self) -> bool {
        matches!(self.state, State::Connected { .. })
    }

    /// The time that this connection's last heartbeat took to be answered.
    pub fn round_trip(&self) -> Option<Duration> {
        if let State::Connected { heartbeat, .. } = &self.state { heartbeat.round_trip } else { None }
    }

    /// Traffic counters, summed over all connections so far.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    fn has_transport(&self) -> bool {
        matches!(self.state, State::Handshaking { .. } | State::Connected { .. })
    }

    fn check_offline(&self) -> Result<(), Error> {
        if self.has_transport() { Err(Error::NotNow) } else { Ok(()) }
    }

    /// Leaves nothing of this connection behind for the next: no timer, no bytes, no half of a catalog.
    fn end(&mut self, reason: CloseReason) {
        info!("connection ended: {}", reason);
        if matches!(&self.state, State::Handshaking { handshake, .. } if handshake.has_changed_catalog()) {
            self.catalog.forget();
        }
        self.decoder.reset();
        self.outbox.clear();
        self.state = State::Closing { reason, redial: false };
    }

    /// Goes from closing to waiting or closed, and returns the wait.
    fn plan_retry(&mut self, reason: CloseReason, redial: bool) -> Option<Duration> {
        let is_final = matches!(reason, CloseReason::Asked | CloseReason::Kicked | CloseReason::Refused(_));
        let wait = match redial {
            true => Some(Duration::ZERO),
            false => (!is_final && self.retries < self.config.max_retries).then(|| self.back_off()),
        };
        self.state = wait.map_or(State::Closed, |wait| State::Waiting { until: self.clock.now() + wait });
        wait
    }

    fn back_off(&mut self) -> Duration {
        let doubled = (0..self.retries.min(u64::BITS)).fold(self.config.retry_wait, |wait, _| wait + wait);
        let longest = doubled.min(self.config.max_retry_wait);
        self.retries += 1;
        let jitter = self.rng.below(u32::try_from(longest.as_micros() / 2).unwrap_or(u32::MAX));
        longest - Duration::from_micros(jitter.into())
    }
}

summary!(Client<'_>, |it| is_connected: it.is_connected(), traffic: it.traffic());
