//! A session with the system's clock, random numbers and a socket around it.

use std::{fmt, io};

use tickwire::frame_sync::{
    CloseReason, Game, LeaveReason, MAX_PACKET_BYTES, Session, SessionConfig, Status,
};
use tickwire::time::Instant;

use super::address::{connect, take_key};
use super::transport::Transport;
use crate::clock::Clock;

/// The most packets that one update takes, so that a flood cannot hold the game there.
const UPDATE_PACKETS: usize = 1024;

/// A [`Session`] that is connected to a relay.
///
/// Each time round the game's loop, set the input on [`session_mut`](Self::session_mut), call
/// [`update`](Self::update), and then draw or [`wait`](Self::wait). Dropping it tells the relay nothing, so its seats
/// stay open to a resume token until the room's timeout; [`leave`](Self::leave) gives them up.
pub struct Client {
    session: Session<'static>,
    transport: Box<dyn Transport + Send>,
    address: Option<String>,
    clock: Clock,
}

impl Client {
    /// Starts to connect to a relay, at any address that [`connect`] takes. A public key before the host, as in
    /// `KEY@HOST:PORT`, is [pinned](SessionConfig::relay_key).
    ///
    /// # Errors
    ///
    /// Those of [`take_key`], [`connect`] and [`Client::over`]. The relay's answer comes later, from [`Client::update`].
    pub fn connect(address: &str, config: &SessionConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        let address = take_key(address, &mut config.relay_key)?;
        let client = Self::over(connect(&address)?, &config)?;
        Ok(Self { address: Some(address), ..client })
    }

    /// Starts to connect over a transport of your own. [`SessionConfig::direct_inputs`] does nothing unless the transport
    /// [can reach other players](Transport::enable_direct).
    ///
    /// # Errors
    ///
    /// [`InvalidInput`](io::ErrorKind::InvalidInput) around a [`ConfigError`](tickwire::frame_sync::ConfigError). Any other
    /// kind if the system gives no randomness, or no socket for direct inputs.
    pub fn over(mut transport: Box<dyn Transport + Send>, config: &SessionConfig<'_>) -> io::Result<Self> {
        let mut config = *config;
        config.direct_inputs = config.direct_inputs && transport.enable_direct()?;
        let session = Session::owned(&config, crate::entropy()?)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        Ok(Self { session, transport, address: None, clock: Clock::start() })
    }

    /// Takes the packets that have come, has `game` do whatever is due, and sends. It never blocks.
    ///
    /// # Errors
    ///
    /// [`Closed`], from then on, once the session has closed for any reason but its own [`Session::leave`].
    pub fn update(&mut self, game: &mut (impl Game + ?Sized)) -> Result<Status, Closed> {
        for _ in 0..UPDATE_PACKETS {
            let now = self.now();
            match self.transport.receive_any() {
                Some((None, packet)) => self.session.handle_packet(now, packet),
                Some((Some(from), packet)) => self.session.handle_direct(now, from, packet),
                None => break,
            }
        }
        self.session.update(self.now(), game);
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some(packet) = self.session.poll_transmit(self.now(), &mut buffer) {
            self.transport.send(packet);
        }
        while let Some((to, packet)) = self.session.poll_direct(self.now(), &mut buffer) {
            self.transport.send_direct(to, packet);
        }
        self.transport.advance(self.now());
        match self.session.status() {
            Status::Closed(reason) if reason != CloseReason::Left(LeaveReason::Quit) => {
                let trouble = self.transport.trouble().filter(|_| reason == CloseReason::NoAnswer);
                Err(Closed {
                    reason,
                    relay: self.address.clone(),
                    trouble: trouble.map(io::Error::to_string),
                })
            }
            status => Ok(status),
        }
    }

    /// Sleeps until there is something to update: a tick, or a packet. Once the session is closed it returns at once.
    pub fn wait(&mut self) {
        self.wait_until(Instant::MAX);
    }

    /// Like [`wait`](Self::wait), but not past `limit`, such as the time of the next picture.
    pub fn wait_until(&mut self, limit: Instant) {
        if !matches!(self.session.status(), Status::Closed(_)) {
            let deadline = self.session.next_deadline().min(self.transport.next_deadline());
            self.transport.wait((deadline.min(limit) - self.now()).into());
        }
    }

    /// Leaves the room, and blocks until the relay has heard of it: a round trip, and at most 3 s.
    ///
    /// # Errors
    ///
    /// [`Closed`] if the session closed for another reason first.
    pub fn leave(&mut self, game: &mut (impl Game + ?Sized)) -> Result<(), Closed> {
        self.session.leave();
        while !matches!(self.update(game)?, Status::Closed(_)) {
            self.wait();
        }
        Ok(())
    }

    /// The time on this client's clock, for [`Session::blend`] and [`Session::countdown`].
    pub fn now(&self) -> Instant {
        self.clock.now()
    }

    /// The session, for its status, roster, frames and statistics.
    pub fn session(&self) -> &Session<'static> {
        &self.session
    }

    /// The session, for inputs, commands, events and the lobby.
    pub fn session_mut(&mut self) -> &mut Session<'static> {
        &mut self.session
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("session", &self.session)
            .field("address", &self.address)
            .finish_non_exhaustive()
    }
}

/// A [`Client`] was refused, was removed, or lost its relay.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closed {
    reason: CloseReason,
    relay: Option<String>,
    /// The socket's last error, if that explains the reason.
    trouble: Option<String>,
}

impl Closed {
    /// Why.
    pub fn reason(&self) -> CloseReason {
        self.reason
    }
}

impl fmt::Display for Closed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason.fmt(f)?;
        if let (CloseReason::NoAnswer, Some(relay)) = (self.reason, &self.relay) {
            write!(f, " at {relay}")?;
        }
        self.trouble.iter().try_for_each(|trouble| write!(f, ": {trouble}"))
    }
}

impl std::error::Error for Closed {}
