//! Tells bare TCP from WebSocket, and gives both as plain bytes.

use std::io::ErrorKind;

use httparse::Request;
use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::{Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Bytes, Error, Message};

use super::End;
use crate::relay::counters::Cutoff;
use crate::relay::listener::Duplex;
use crate::relay::{http, origin};

pub(super) const READ_BYTES: usize = 2048;
const MAX_MESSAGE_BYTES: usize = 16 << 10;
const ADVICE: &str = "This is a tickwire relay. It speaks pomelo, over TCP or WebSocket (version 13).\n";
const FOREIGN: &str = "This relay does not allow the origin of this page. Start it with --allow-origin ORIGIN, \
                       or add the origin to HubConfig::allowed_origins.\n";
/// Holds a scheme, the longest host name and a port.
const REPORTED_ORIGIN_BYTES: usize = 300;

pub(super) enum Framing {
    /// What has come of an HTTP request, if anything.
    Opening(Vec<u8>),
    Bare,
    WebSocket(Box<WebSocketContext>),
}

/// What a read came to.
pub(super) enum Flow<'b> {
    /// Bytes of the pomelo stream, perhaps none.
    Bare(&'b [u8]),
    Message(Bytes),
    Dry,
    /// The last words are queued.
    Closing(End),
    /// The refusal of a page from this origin is queued.
    Forbidden(String),
}

impl Framing {
    pub fn read<'b>(
        &mut self,
        duplex: &mut Duplex,
        buffer: &'b mut [u8],
        origins: Option<&[String]>,
    ) -> Result<Flow<'b>, End> {
        if let Self::WebSocket(context) = self {
            return match context.read(duplex) {
                Ok(Message::Binary(bytes)) => Ok(Flow::Message(bytes)),
                Ok(Message::Close(_)) => Ok(Flow::Closing(End::Gone)),
                Ok(Message::Text(_)) => Err(End::Cutoff(Cutoff::Malformed)),
                Ok(_) => Ok(Flow::Bare(&[])),
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(Flow::Dry),
                Err(error) => Err(end(&error)),
            };
        }
        let Some(bytes) = duplex.read_some(buffer)? else { return Ok(Flow::Dry) };
        match self {
            // A package starts with 1 to 5, and an HTTP request with a capital letter.
            Self::Opening(head) if !head.is_empty() || bytes[0].is_ascii_uppercase() => {
                head.extend_from_slice(bytes);
                match http::parse(head, |request| (accept(request), forbidden_origin(request, origins))) {
                    Ok(None) => {}
                    Ok(Some(((Some(_), Some(origin)), _))) => {
                        duplex.unsent = http::forbidden(FOREIGN).into_bytes();
                        return Ok(Flow::Forbidden(origin));
                    }
                    Ok(Some(((Some(response), None), len))) => {
                        duplex.unsent = response.into_bytes();
                        *self = Self::upgraded(head.split_off(len));
                    }
                    _ => {
                        duplex.unsent = http::bad_request(ADVICE).into_bytes();
                        return Ok(Flow::Closing(End::Cutoff(Cutoff::Malformed)));
                    }
                }
            }
            _ => {
                *self = Self::Bare;
                return Ok(Flow::Bare(bytes));
            }
        }
        Ok(Flow::Bare(&[]))
    }

    fn upgraded(early_bytes: Vec<u8>) -> Self {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BYTES)
            .write_buffer_size(0)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        Self::WebSocket(Box::new(WebSocketContext::from_partially_read(
            early_bytes,
            Role::Server,
            Some(config),
        )))
    }

    /// Queues a package, in a message of its own over WebSocket.
    pub fn write(&mut self, duplex: &mut Duplex, package: &[u8]) {
        match self {
            // It fails only once the client has said goodbye.
            Self::WebSocket(context) => _ = context.write(duplex, Message::binary(package.to_vec())),
            _ => duplex.unsent.extend_from_slice(package),
        }
    }

    /// Queues a goodbye, or the answer to one.
    pub fn close(&mut self, duplex: &mut Duplex) {
        if let Self::WebSocket(context) = self {
            _ = context.close(duplex, None);
        }
    }
}

/// The response to a request for a WebSocket, on any path.
fn accept(request: &Request<'_, '_>) -> Option<String> {
    let header = |name: &str| {
        request
            .headers
            .iter()
            .find(|header| header.name.eq_ignore_ascii_case(name))
            .map(|header| header.value)
    };
    let is_upgrade = request.method == Some("GET")
        && header("Upgrade")?.eq_ignore_ascii_case(b"websocket")
        && header("Sec-WebSocket-Version")? == b"13";
    let proof = derive_accept_key(header("Sec-WebSocket-Key").filter(|_| is_upgrade)?);
    Some(format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
         Sec-WebSocket-Accept: {proof}\r\n\r\n"
    ))
}

fn forbidden_origin(request: &Request<'_, '_>, allowed: Option<&[String]>) -> Option<String> {
    let named = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("Origin"));
    let mut origins = named.map(|header| String::from_utf8_lossy(header.value));
    let origin = origins.find(|origin| !origin::is_allowed(origin, allowed))?;
    Some(origin[..origin.floor_char_boundary(REPORTED_ORIGIN_BYTES)].into())
}

fn end(error: &Error) -> End {
    use tungstenite::error::ProtocolError::ResetWithoutClosingHandshake;
    match error {
        Error::Io(_) | Error::ConnectionClosed | Error::Protocol(ResetWithoutClosingHandshake) => End::Gone,
        _ => End::Cutoff(Cutoff::Malformed),
    }
}
