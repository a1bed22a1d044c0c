//! A client's byte stream over TCP or WebSocket, which never blocks.
//!
//! ```
//! use std::time::Duration;
//! use tickwire_host::stream::Stream;
//!
//! # let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
//! # let echo_server = format!("tcp://{}", listener.local_addr()?);
//! # std::thread::spawn(move || listener.accept().and_then(|(peer, _)| std::io::copy(&mut &peer, &mut &peer)));
//! let (mut stream, mut answer) = (Stream::connect(&echo_server.parse()?)?, Vec::<u8>::new());
//! stream.send(b"ping")?;
//! while answer != b"ping" {
//!     stream.wait(Duration::from_millis(50))?;
//!     while let Some(bytes) = stream.receive()? {
//!         answer.extend(bytes);
//!     }
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![deny(missing_docs)]

mod address;
mod link;

pub use address::{Address, AddressError};

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::time::Duration;

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

use self::link::Link;

/// One connection to a server. Dropping it closes it, with whatever is not yet [flushed](Self::is_flushed).
///
/// It has no timeouts of its own: those belong to the protocol that it carries.
pub struct Stream {
    address: Address,
    /// What else the host's name stands for.
    untried: std::vec::IntoIter<SocketAddr>,
    link: Link,
    poll: Poll,
    /// Those that `advance` has not seen yet.
    events: Events,
    received: Vec<u8>,
    /// The socket tells of bytes only once, so it must be drained before a wait.
    is_drained: bool,
    queue: VecDeque<Vec<u8>>,
    /// How much of the queue's first entry has gone.
    written: usize,
    queued_bytes: usize,
    is_flushed: bool,
    /// Held back until the server's last words, such as a kick, have been read.
    write_error: Option<io::Error>,
}

impl Stream {
    /// The most that can wait to be sent, and the largest WebSocket message: two of pomelo's largest packages.
    pub const MAX_BYTES: usize = 32 << 20;

    /// Starts to connect, trying each address of the host in turn. Only the look-up of a host's name blocks.
    pub fn connect(address: &Address) -> io::Result<Self> {
        let mut stream = Self {
            address: address.clone(),
            untried: address.resolve()?,
            link: Link::Closed,
            poll: Poll::new()?,
            events: Events::with_capacity(1),
            received: Vec::new(),
            is_drained: false,
            queue: VecDeque::new(),
            written: 0,
            queued_bytes: 0,
            is_flushed: true,
            write_error: None,
        };
        stream.link = stream.dial(io::Error::new(ErrorKind::NotFound, "the host has no address"))?;
        Ok(stream)
    }

    /// Sends `bytes`, or queues them until it can. Over WebSocket they are one binary message.
    ///
    /// It fails, and takes nothing, only if more than [`MAX_BYTES`](Self::MAX_BYTES) would wait. A broken connection
    /// shows in [`receive`](Self::receive).
    pub fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.len() > Self::MAX_BYTES - self.queued_bytes {
            return Err(io::Error::new(ErrorKind::QuotaExceeded, "more than 32 MiB would wait to be sent"));
        }
        if !bytes.is_empty() {
            self.queue.push_back(bytes.into());
            self.queued_bytes += bytes.len();
        }
        self.flush();
        Ok(())
    }

    /// The next received bytes, if any. It also goes on connecting and sending, so call it regularly.
    ///
    /// An error ends the stream, and comes after all that was received. If the server closed it, the kind is
    /// [`ErrorKind::UnexpectedEof`].
    pub fn receive(&mut self) -> io::Result<Option<&[u8]>> {
        let result = self.advance().and_then(|()| self.read());
        let has_bytes = result.inspect_err(|_| self.link.close())?;
        Ok(has_bytes.then_some(&self.received))
    }

    /// Sleeps until [`receive`](Self::receive) may have something to do, or for `timeout` at most.
    pub fn wait(&mut self, timeout: Duration) -> io::Result<()> {
        if !self.is_drained || self.write_error.is_some() {
            return Ok(());
        }
        self.poll_events(timeout)?;
        self.is_drained = self.events.is_empty();
        Ok(())
    }

    /// Whether all that was sent has been handed to the operating system.
    pub fn is_flushed(&self) -> bool {
        self.is_flushed
    }

    fn poll_events(&mut self, timeout: Duration) -> io::Result<()> {
        match self.poll.poll(&mut self.events, Some(timeout)) {
            Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
            result => result,
        }
    }

    /// Fails with the error of the last address.
    fn dial(&mut self, mut error: io::Error) -> io::Result<Link> {
        for address in self.untried.by_ref() {
            match TcpStream::connect(address) {
                Ok(mut socket) => {
                    self.poll.registry().register(
                        &mut socket,
                        Token(0),
                        Interest::READABLE | Interest::WRITABLE,
                    )?;
                    return Ok(Link::Dialling(socket));
                }
                Err(cause) => error = cause,
            }
        }
        Err(error)
    }

    fn advance(&mut self) -> io::Result<()> {
        self.is_drained = false;
        // The caller need not wait, and a wait may have taken the event already.
        if matches!(self.link, Link::Dialling(_)) && self.events.is_empty() {
            self.poll_events(Duration::ZERO)?;
        }
        self.link = match std::mem::replace(&mut self.link, Link::Closed) {
            Link::Dialling(socket) => match link::is_connected(&socket, &self.events) {
                Ok(true) => Link::open(socket, &self.address)?,
                Ok(false) => Link::Dialling(socket),
                Err(error) => self.dial(error)?,
            },
            Link::Upgrading(rest) => Link::upgrade(rest.handshake())?,
            other => other,
        };
        self.events.clear();
        self.flush();
        Ok(())
    }

    fn read(&mut self) -> io::Result<bool> {
        // A flood of pings or empty messages must not hold the caller here.
        for _ in 0..64 {
            match self.link.read(&mut self.received) {
                Ok(()) if self.received.is_empty() => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.is_drained = self.write_error.is_none();
                    return self.write_error.take().map_or(Ok(false), Err);
                }
                result => return result.map(|()| true),
            }
        }
        Ok(false)
    }

    fn flush(&mut self) {
        if self.write_error.is_none() {
            let result = self.write_queue();
            self.is_flushed = result.is_ok();
            self.write_error = result.err().filter(|error| error.kind() != ErrorKind::WouldBlock);
        }
    }

    fn write_queue(&mut self) -> io::Result<()> {
        while let Some(bytes) = self.queue.front() {
            let len = self.link.write(&bytes[self.written..])?;
            self.queued_bytes -= len;
            self.written += len;
            if self.written == bytes.len() {
                self.queue.pop_front();
                self.written = 0;
            }
        }
        self.link.flush()
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        self.link.close();
    }
}
