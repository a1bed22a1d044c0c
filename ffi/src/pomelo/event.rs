//! Client and server events.

use tickwire::pomelo::{ClientEvent, CloseReason, ConnectionEvent, Error, Received, Traffic};

use crate::prelude::*;

/// Client: open a transport, then call `_handle_open`, or `_handle_close` if that fails.
pub const TKW_POMELO_EVENT_DIAL: u32 = 1;
/// The handshake is done. For a client, `body` is the JSON that the server's own code added, or `error` says
/// why it was lost.
pub const TKW_POMELO_EVENT_CONNECTED: u32 = 2;
/// Client: the answer to the request with `id`.
pub const TKW_POMELO_EVENT_RESPONSE: u32 = 3;
/// Client: a message that the server pushed.
pub const TKW_POMELO_EVENT_PUSH: u32 = 4;
/// Client: the request with `id` and `route` will get no response, because of `error`.
pub const TKW_POMELO_EVENT_FAILED: u32 = 5;
/// Client: `body` is the server's reason. A close follows.
pub const TKW_POMELO_EVENT_KICKED: u32 = 6;
/// Server: accept or refuse the client, now or later. `body` is its own JSON.
pub const TKW_POMELO_EVENT_HELLO: u32 = 7;
/// Server: respond to `id`, now or later.
pub const TKW_POMELO_EVENT_REQUEST: u32 = 8;
/// Server: a message that wants no response.
pub const TKW_POMELO_EVENT_NOTIFY: u32 = 9;
/// A package was dropped because of `error`, and the connection goes on.
pub const TKW_POMELO_EVENT_DROPPED: u32 = 10;
/// Close the transport; a server first sends what is left.
pub const TKW_POMELO_EVENT_CLOSED: u32 = 11;

/// This end closed it.
pub const TKW_POMELO_CLOSED_ASKED: u32 = 1;
/// The transport closed, or did not open.
pub const TKW_POMELO_CLOSED_TRANSPORT: u32 = 2;
/// The handshake did not finish in time.
pub const TKW_POMELO_CLOSED_HANDSHAKE_TIMEOUT: u32 = 3;
/// The other end stopped answering.
pub const TKW_POMELO_CLOSED_HEARTBEAT_TIMEOUT: u32 = 4;
/// The server kicked the client.
pub const TKW_POMELO_CLOSED_KICKED: u32 = 5;
/// The server refused the handshake with `code`.
pub const TKW_POMELO_CLOSED_REFUSED: u32 = 6;
/// The other end broke the protocol, or its handshake did not fit: see `error`.
pub const TKW_POMELO_CLOSED_FAULT: u32 = 7;

/// An event from a client or a server. Fields that its kind does not use are zero. It may point into the input that was
/// polled, and into a connection's catalog.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_event {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_POMELO_EVENT_*`.
    pub kind: u32,
    /// Closed: the wait until the next dial, or `TKW_NEVER`.
    pub retry: tkw_duration,
    /// A message's route; for a response, its request's. Empty if the catalog lacks the code.
    pub route: *const c_char,
    /// A message's body as it was sent, or an event's text.
    pub body: *const u8,
    /// Hello: the kind of client.
    pub client_type: *const c_char,
    /// Hello: its version.
    pub version: *const c_char,
    /// The length of `route`.
    pub route_len: u32,
    /// The length of `body`.
    pub body_len: u32,
    /// The length of `client_type`.
    pub client_type_len: u32,
    /// The length of `version`.
    pub version_len: u32,
    /// That of a request or response.
    pub id: u32,
    /// Whether the route came as a code.
    pub has_code: tkw_bool,
    /// That code, or the code of a refusal.
    pub code: u32,
    /// Whether the sender says that the body is compressed.
    pub is_gzipped: tkw_bool,
    /// Whether the body is for `tkw_pomelo_decode` or `_decode_json`. If not, it should be JSON.
    pub is_protobuf: tkw_bool,
    /// Connected: whether the server sent a dictionary or schemas, so that the catalog is worth saving.
    pub has_new_catalog: tkw_bool,
    /// Closed: a `TKW_POMELO_CLOSED_*`.
    pub reason: u32,
    /// What went wrong, if anything.
    pub error: tkw_result,
}

/// Counters of sent, received and dropped traffic. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_traffic {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Zero.
    pub reserved: u32,
    /// Bytes of packages sent.
    pub bytes_sent: u64,
    /// Bytes received, dropped ones included.
    pub bytes_received: u64,
    /// Heartbeats received.
    pub heartbeats: u32,
    /// Dropped: larger than the buffer.
    pub oversized: u32,
    /// Dropped: not a message.
    pub malformed: u32,
    /// Dropped: unexpected, or a response that nothing waits for.
    pub unexpected: u32,
}

impl tkw_pomelo_event {
    fn of(kind: u32) -> Self {
        // SAFETY: the struct holds only integers and raw pointers.
        Self { struct_size: size::<Self>(), kind, ..unsafe { core::mem::zeroed() } }
    }

    fn with_body(self, body: &[u8]) -> Self {
        Self { body: body.as_ptr(), body_len: body.len() as u32, ..self }
    }

    fn with_route(self, id: u32, route: &str) -> Self {
        Self { id, route: route.as_ptr().cast(), route_len: route.len() as u32, ..self }
    }

    fn with_error(self, error: Error) -> Self {
        Self { error: Failure::from(error).0, ..self }
    }

    fn message(kind: u32, message: Received<'_>) -> Self {
        Self {
            has_code: message.code.is_some().into(),
            code: message.code.unwrap_or(0).into(),
            is_gzipped: message.is_gzipped.into(),
            is_protobuf: message.schema.is_some().into(),
            ..Self::of(kind).with_route(message.id, message.route).with_body(message.body)
        }
    }

    fn closed(reason: CloseReason, retry: Option<Duration>) -> Self {
        let retry = retry.map_or(TKW_NEVER, Duration::as_micros);
        let because = |reason| Self { reason, retry, ..Self::of(TKW_POMELO_EVENT_CLOSED) };
        match reason {
            CloseReason::Asked => because(TKW_POMELO_CLOSED_ASKED),
            CloseReason::Transport => because(TKW_POMELO_CLOSED_TRANSPORT),
            CloseReason::HandshakeTimeout => because(TKW_POMELO_CLOSED_HANDSHAKE_TIMEOUT),
            CloseReason::HeartbeatTimeout => because(TKW_POMELO_CLOSED_HEARTBEAT_TIMEOUT),
            CloseReason::Kicked => because(TKW_POMELO_CLOSED_KICKED),
            CloseReason::Refused(code) => Self { code: code.into(), ..because(TKW_POMELO_CLOSED_REFUSED) },
            CloseReason::Fault(error) => because(TKW_POMELO_CLOSED_FAULT).with_error(error),
            _ => because(0),
        }
    }
}

impl From<ClientEvent<'_>> for tkw_pomelo_event {
    fn from(event: ClientEvent<'_>) -> Self {
        match event {
            ClientEvent::Dial => Self::of(TKW_POMELO_EVENT_DIAL),
            ClientEvent::Connected { user, has_new_catalog, .. } => {
                let event =
                    Self { has_new_catalog: has_new_catalog.into(), ..Self::of(TKW_POMELO_EVENT_CONNECTED) };
                user.map_or_else(|error| event.with_error(error), |user| event.with_body(user.as_bytes()))
            }
            ClientEvent::Response(message) => Self::message(TKW_POMELO_EVENT_RESPONSE, message),
            ClientEvent::Push(message) => Self::message(TKW_POMELO_EVENT_PUSH, message),
            ClientEvent::Failed { id, route, error, .. } => {
                Self::of(TKW_POMELO_EVENT_FAILED).with_route(id, route).with_error(error)
            }
            ClientEvent::Dropped(error) => Self::of(TKW_POMELO_EVENT_DROPPED).with_error(error),
            ClientEvent::Kicked(reason) => Self::of(TKW_POMELO_EVENT_KICKED).with_body(reason.as_bytes()),
            ClientEvent::Closed { reason, retry, .. } => Self::closed(reason, retry),
            _ => Self::of(0),
        }
    }
}

impl From<ConnectionEvent<'_>> for tkw_pomelo_event {
    fn from(event: ConnectionEvent<'_>) -> Self {
        match event {
            ConnectionEvent::Hello(hello) => Self {
                client_type: hello.client_type.as_ptr().cast(),
                client_type_len: hello.client_type.len() as u32,
                version: hello.version.as_ptr().cast(),
                version_len: hello.version.len() as u32,
                ..Self::of(TKW_POMELO_EVENT_HELLO).with_body(hello.user.as_bytes())
            },
            ConnectionEvent::Connected => Self::of(TKW_POMELO_EVENT_CONNECTED),
            ConnectionEvent::Request(message) => Self::message(TKW_POMELO_EVENT_REQUEST, message),
            ConnectionEvent::Notify(message) => Self::message(TKW_POMELO_EVENT_NOTIFY, message),
            ConnectionEvent::Dropped(error) => Self::of(TKW_POMELO_EVENT_DROPPED).with_error(error),
            ConnectionEvent::Closed { reason, .. } => Self::closed(reason, None),
            _ => Self::of(0),
        }
    }
}

impl From<Traffic> for tkw_pomelo_traffic {
    fn from(traffic: Traffic) -> Self {
        Self {
            struct_size: size::<Self>(),
            reserved: 0,
            bytes_sent: traffic.bytes_sent,
            bytes_received: traffic.bytes_received,
            heartbeats: traffic.heartbeats,
            oversized: traffic.oversized,
            malformed: traffic.malformed,
            unexpected: traffic.unexpected,
        }
    }
}
