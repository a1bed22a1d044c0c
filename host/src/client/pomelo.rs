//! Packets as pomelo notifies and pushes, over a stream that is dialled again when it breaks.

use std::collections::VecDeque;
use std::io;
use std::thread::{self, JoinHandle};

use tickwire::frame_sync::Gate;
use tickwire::pomelo::{Client, ClientConfig, ClientEvent, CloseReason, Hello};
use tickwire::time::{Duration, Instant};

use super::transport::Transport;
use crate::clock::Clock;
use crate::pomelo_routes::{PACKET_DOWN, PACKET_UP};
use crate::stream::{Address, Stream};

const HELLO: Hello<'_> = Hello::new("tickwire", env!("CARGO_PKG_VERSION"));
const BUFFER_BYTES: u32 = 4 << 10;
/// Short enough that a dead connection is replaced within a room's usual timeout.
const TIMEOUT: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// How often a wait looks whether the host's name has been found.
const LOOK_UP_POLL: std::time::Duration = std::time::Duration::from_millis(2);

enum SocketState {
    Down,
    /// Made by `connect`, for the first dial.
    Ready(Stream),
    /// A look-up can take seconds when the network is gone, and the game must not wait for it.
    LookingUp(JoinHandle<io::Result<Stream>>),
    Up(Stream),
}

pub(super) struct Pomelo {
    address: Address,
    /// The relay that it began with, and the cluster's node that it has gone to since.
    first_address: Address,
    node: Option<String>,
    socket: SocketState,
    protocol: Protocol,
    /// A session's handshake packet that waits for the stream to open.
    held: Option<Vec<u8>>,
    packet: Vec<u8>,
}

/// All but the socket.
struct Protocol {
    client: Client<'static>,
    clock: Clock,
    arrived: VecDeque<Vec<u8>>,
    /// The client gives up after a kick or a refusal. A packet to send after this time makes it try again.
    dismissed_until: Option<Instant>,
    trouble: Option<io::Error>,
}

/// What the client wants done with its socket.
enum Action {
    Dial,
    HangUp,
}

impl Pomelo {
    pub fn connect(address: Address) -> io::Result<Self> {
        let protocol = Protocol::new()?;
        let socket = match Stream::connect(&address) {
            Ok(stream) => SocketState::Ready(stream),
            // Some systems know this at once, and others only later.
            Err(error) if error.kind() == io::ErrorKind::ConnectionRefused => SocketState::Down,
            Err(error) => return Err(error),
        };
        Ok(Self {
            first_address: address.clone(),
            address,
            node: None,
            socket,
            protocol,
            held: None,
            packet: Vec::new(),
        })
    }

    /// Reads once, or else lets time pass. Says whether to do so again.
    fn pump(&mut self) -> bool {
        if matches!(&self.socket, SocketState::LookingUp(thread) if thread.is_finished())
            && let SocketState::LookingUp(thread) = std::mem::replace(&mut self.socket, SocketState::Down)
        {
            self.open(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        let bytes = if let SocketState::Up(stream) = &mut self.socket { stream.receive() } else { Ok(None) };
        let bytes = bytes.unwrap_or_else(|error| {
            self.protocol.fail(error);
            None
        });
        let (has_read, action) = (bytes.is_some(), self.protocol.handle_bytes(bytes.unwrap_or_default()));
        match action {
            Some(Action::Dial) => self.dial(),
            Some(Action::HangUp) if matches!(self.socket, SocketState::Up(_)) => {
                self.socket = SocketState::Down
            }
            _ => {}
        }
        self.held.take_if(|packet| self.protocol.client.notify(PACKET_UP, packet).is_ok());
        self.transmit();
        has_read || action.is_some()
    }

    fn dial(&mut self) {
        match std::mem::replace(&mut self.socket, SocketState::Down) {
            SocketState::Ready(stream) => self.open(Ok(stream)),
            slow @ SocketState::LookingUp(_) => self.socket = slow,
            _ => {
                let address = self.address.clone();
                match thread::Builder::new().name("dial".into()).spawn(move || Stream::connect(&address)) {
                    Ok(thread) => self.socket = SocketState::LookingUp(thread),
                    Err(error) => self.protocol.fail(error),
                }
            }
        }
    }

    fn open(&mut self, stream: io::Result<Stream>) {
        match stream {
            Ok(stream) if self.protocol.client.handle_open(&HELLO).is_ok() => {
                self.socket = SocketState::Up(stream)
            }
            // The dial that asked for it has timed out.
            Ok(stream) => self.socket = SocketState::Ready(stream),
            Err(error) => self.protocol.fail(error),
        }
    }

    fn transmit(&mut self) {
        while let (SocketState::Up(stream), Some(package)) =
            (&mut self.socket, self.protocol.client.poll_transmit())
        {
            if let Err(error) = stream.send(package) {
                self.protocol.fail(error);
            }
        }
    }
}

impl Protocol {
    fn new() -> io::Result<Self> {
        let mut config = ClientConfig::new();
        (config.receive_bytes, config.send_bytes, config.catalog_bytes) =
            (BUFFER_BYTES, BUFFER_BYTES, BUFFER_BYTES);
        (config.handshake_timeout, config.heartbeat_timeout) = (TIMEOUT, TIMEOUT);
        (config.retry_wait, config.max_retry_wait, config.requests) = (FIRST_RETRY, LONGEST_RETRY, 1);
        let client = Client::owned(&config, getrandom::u64()?).map_err(io::Error::other)?;
        Ok(Self {
            client,
            clock: Clock::start(),
            arrived: VecDeque::new(),
            dismissed_until: None,
            trouble: None,
        })
    }

    fn now(&self) -> Instant {
        self.clock.now()
    }

    fn fail(&mut self, error: io::Error) {
        self.trouble = Some(error);
        self.client.handle_close();
    }

    fn handle_bytes(&mut self, mut bytes: &[u8]) -> Option<Action> {
        let now = self.now();
        while let Some(event) = self.client.poll_event(now, &mut bytes) {
            match event {
                ClientEvent::Push(push) if push.route == PACKET_DOWN => {
                    self.arrived.push_back(push.body.to_vec());
                    self.trouble = None;
                }
                ClientEvent::Kicked(reason) => {
                    self.trouble = Some(io::Error::other(format!("kicked: {reason:?}")))
                }
                ClientEvent::Dial => return Some(Action::Dial),
                ClientEvent::Closed { reason, retry, .. } => {
                    if !matches!(reason, CloseReason::Transport | CloseReason::Kicked) {
                        self.trouble = Some(io::Error::other(reason.to_string()));
                    }
                    self.dismissed_until = retry.is_none().then_some(now + LONGEST_RETRY);
                    return Some(Action::HangUp);
                }
                _ => {}
            }
        }
        None
    }
}

impl Transport for Pomelo {
    fn send(&mut self, packet: &[u8]) {
        let now = self.protocol.now();
        if self.protocol.dismissed_until.take_if(|until| *until <= now).is_some() {
            self.protocol.client.reconnect();
        }
        // A packet that had to queue would be stale by the time that it left.
        if matches!(&self.socket, SocketState::Up(stream) if stream.is_flushed())
            && self.protocol.client.notify(PACKET_UP, packet).is_ok()
        {
            self.transmit();
        } else if Gate::is_handshake(packet) {
            self.held = Some(packet.into());
        }
    }

    fn can_follow(&self) -> bool {
        true
    }

    fn follow(&mut self, node: Option<&str>) {
        if node == self.node.as_deref() {
            return;
        }
        self.node = node.map(String::from);
        let address = node.map_or_else(|| Ok(self.first_address.clone()), |node| self.first_address.at(node));
        match address.map_err(io::Error::other).and_then(|address| Ok((address, Protocol::new()?))) {
            Ok(next) => {
                ((self.address, self.protocol), self.socket, self.held) = (next, SocketState::Down, None);
                self.pump();
            }
            Err(error) => self.protocol.trouble = Some(error),
        }
    }

    fn receive(&mut self) -> Option<&[u8]> {
        // A server that sends anything but packets must not hold the game here.
        for _ in 0..64 {
            if !self.protocol.arrived.is_empty() || !self.pump() {
                break;
            }
        }
        self.packet = self.protocol.arrived.pop_front()?;
        Some(&self.packet)
    }

    fn wait(&mut self, timeout: std::time::Duration) {
        let due = self.protocol.client.next_deadline();
        let timeout = timeout.min((due - self.protocol.now()).into());
        match &mut self.socket {
            _ if !self.protocol.arrived.is_empty() => {}
            SocketState::Up(stream) => stream.wait(timeout).unwrap_or_else(|error| self.protocol.fail(error)),
            SocketState::LookingUp(_) => thread::sleep(timeout.min(LOOK_UP_POLL)),
            _ => thread::sleep(timeout),
        }
    }

    fn trouble(&self) -> Option<&io::Error> {
        self.protocol.trouble.as_ref()
    }
}
