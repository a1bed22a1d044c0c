//! A socket, at each step from dialling to carrying bytes.

use std::io::{self, ErrorKind, Read, Write};

use mio::Events;
use mio::net::TcpStream;
use tungstenite::handshake::MidHandshake;
use tungstenite::handshake::client::Response;
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{ClientHandshake, HandshakeError, Message, WebSocket};

use super::{Address, Stream};

const READ_BYTES: usize = 16 << 10;

type Upgrade = ClientHandshake<TcpStream>;

pub(super) enum Link {
    Dialling(TcpStream),
    Upgrading(Box<MidHandshake<Upgrade>>),
    Tcp(TcpStream),
    WebSocket(Box<WebSocket<TcpStream>>),
    Closed,
}

impl Link {
    /// Takes a socket that has connected as far as it can go without waiting.
    pub(super) fn open(socket: TcpStream, address: &Address) -> io::Result<Self> {
        socket.set_nodelay(true)?;
        if !address.is_websocket() {
            return Ok(Self::Tcp(socket));
        }
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BYTES)
            .max_message_size(Some(Stream::MAX_BYTES))
            .max_frame_size(Some(Stream::MAX_BYTES));
        Self::upgrade(tungstenite::client::client_with_config(address.to_string(), socket, Some(config)))
    }

    pub(super) fn upgrade(
        progress: Result<(WebSocket<TcpStream>, Response), HandshakeError<Upgrade>>,
    ) -> io::Result<Self> {
        match progress {
            Ok((socket, _)) => Ok(Self::WebSocket(Box::new(socket))),
            Err(HandshakeError::Interrupted(rest)) => Ok(Self::Upgrading(Box::new(rest))),
            Err(HandshakeError::Failure(error)) => Err(io_error(error)),
        }
    }

    /// Replaces `bytes` with the next that have come, which may be an empty message.
    pub(super) fn read(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Dialling(_) | Self::Upgrading(_) => return Err(ErrorKind::WouldBlock.into()),
            Self::Closed => return Err(ErrorKind::NotConnected.into()),
            Self::Tcp(socket) => {
                bytes.resize(READ_BYTES, 0);
                match socket.read(bytes)? {
                    0 => return Err(closed()),
                    len => bytes.truncate(len),
                }
            }
            Self::WebSocket(socket) => match socket.read().map_err(io_error)? {
                Message::Binary(message) => *bytes = message.into(),
                Message::Text(_) => {
                    return Err(io::Error::new(ErrorKind::InvalidData, "the server sent text"));
                }
                Message::Close(_) => return Err(closed()),
                _ => bytes.clear(),
            },
        }
        Ok(())
    }

    /// Returns how much was taken. A WebSocket takes all or nothing.
    pub(super) fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.flush()?;
        match self {
            Self::Tcp(socket) => socket.write(bytes),
            Self::WebSocket(socket) => {
                match socket.write(Message::binary(bytes.to_vec())).map_err(io_error) {
                    Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
                    // It has queued the message even if the socket is full.
                    _ => Ok(bytes.len()),
                }
            }
            _ => Err(ErrorKind::WouldBlock.into()),
        }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if let Self::WebSocket(socket) = self { socket.flush().map_err(io_error) } else { Ok(()) }
    }

    /// Says goodbye if that takes no waiting.
    pub(super) fn close(&mut self) {
        if let Self::WebSocket(mut socket) = std::mem::replace(self, Self::Closed) {
            _ = socket.close(None);
        }
    }
}

/// Whether a socket that was dialling has got through, given its latest `events`.
pub(super) fn is_connected(socket: &TcpStream, events: &Events) -> io::Result<bool> {
    // mio's `TcpStream::connect` says to trust `peer_addr` only after a writable event.
    if !events.iter().any(|event| event.is_writable() || event.is_write_closed() || event.is_error()) {
        return Ok(false);
    }
    // Any failure to connect shows in `take_error`, now or at the next event.
    socket.take_error()?.map_or_else(|| Ok(socket.peer_addr().is_ok()), Err)
}

fn closed() -> io::Error {
    io::Error::new(ErrorKind::UnexpectedEof, "the server closed the connection")
}

fn io_error(error: tungstenite::Error) -> io::Error {
    use tungstenite::Error::{AlreadyClosed, ConnectionClosed, Io, Protocol};
    use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
    match error {
        Io(error) => error,
        AlreadyClosed | ConnectionClosed | Protocol(ResetWithoutClosingHandshake) => closed(),
        other => io::Error::new(ErrorKind::InvalidData, other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use mio::{Interest, Poll, Token};

    #[test]
    fn a_peer_address_counts_only_after_a_writable_event() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut socket = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (_peer, mut events) = (listener.accept().unwrap(), Events::with_capacity(1));
        assert!(socket.peer_addr().is_ok() && !is_connected(&socket, &events).unwrap());

        let mut poll = Poll::new().unwrap();
        poll.registry().register(&mut socket, Token(0), Interest::WRITABLE).unwrap();
        poll.poll(&mut events, Some(std::time::Duration::from_secs(60))).unwrap();
        assert!(is_connected(&socket, &events).unwrap());
    }
}
