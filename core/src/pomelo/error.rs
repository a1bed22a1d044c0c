//! Errors and close reasons.

use core::fmt;

/// Room for the shortest hello, and for the shortest answer to one.
pub(super) const MIN_SEND_BYTES: u32 = 64;

/// Why a [`Client`](super::Client), a [`Connection`](super::Connection) or a table of [`Handlers`](super::Handlers)
/// could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// `send_bytes` is under 64, which leaves no room for a handshake.
    SendBytes,
    /// `handshake_timeout` is zero.
    HandshakeTimeout,
    /// `request_timeout` is zero.
    RequestTimeout,
    /// `retry_wait` is zero, or longer than `max_retry_wait`.
    RetryWait,
    /// `heartbeat` is neither zero nor from 1 ms to 24 hours.
    Heartbeat,
    /// A connection's `heartbeat_timeout` is neither zero nor longer than its `heartbeat`.
    HeartbeatTimeout,
    /// `entries` is zero.
    Entries,
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Memory { needed } => return write!(f, "the memory block must hold {needed} bytes"),
            Self::SendBytes => return write!(f, "send_bytes must be at least {MIN_SEND_BYTES}"),
            Self::HandshakeTimeout => "handshake_timeout must be above zero",
            Self::RequestTimeout => "request_timeout must be above zero",
            Self::RetryWait => "retry_wait must be above zero, and at most max_retry_wait",
            Self::Heartbeat => "heartbeat must be zero, or from 1 ms to 24 hours",
            Self::HeartbeatTimeout => "heartbeat_timeout must be zero, or longer than heartbeat",
            Self::Entries => "entries must be at least 1",
        })
    }
}

impl core::error::Error for ConfigError {}

/// Why a call failed, or why received bytes were dropped. A call that fails changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The bytes end too early.
    Truncated,
    /// A package type other than 1 to 5.
    PackageType(u8),
    /// A message type other than 0 to 3.
    MessageType(u8),
    /// A number does not fit its type.
    Range,
    /// Text is not UTF-8.
    Utf8,
    /// A received body of this many bytes was larger than the buffer, and was skipped.
    Skipped(u32),
    /// More than the protocol, or even an empty send queue, can hold.
    TooLarge,
    /// The send queue or a table has no room now.
    Full,
    /// The caller's buffer cannot hold what is to be written.
    BufferTooSmall,
    /// A name is longer than 255 bytes, or than the configured `name_bytes`.
    NameTooLong,
    /// JSON nests deeper than 64 levels, or messages deeper than 32.
    TooDeep,
    /// Not JSON, or not the JSON that belongs here.
    Json,
    /// A schema is malformed, or a message has more than 1024 fields.
    Schema,
    /// The schema has no field of that name.
    UnknownField,
    /// The schema has no field with this tag.
    UnknownTag(u32),
    /// The field with this tag has a type that no schema defines.
    UnknownType(u32),
    /// The value does not suit the field with this tag.
    WrongValue(u32),
    /// The required field with this tag has no value.
    MissingField(u32),
    /// The client was told not to keep this route, or any schemas, so it cannot tell JSON from protobuf.
    NotKept,
    /// No request with that id is waiting.
    NotFound,
    /// The call or the package is not valid in this state.
    NotNow,
    /// No response came in time.
    TimedOut,
    /// The connection ended before the response came.
    Disconnected,
    /// A saved catalog is damaged, of a later format, or made for other routes.
    SavedCatalog,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PackageType(kind) => return write!(f, "package type {kind} is not one of 1 to 5"),
            Self::MessageType(kind) => return write!(f, "message type {kind} is not one of 0 to 3"),
            Self::Skipped(len) => return write!(f, "a body of {len} bytes did not fit, and was skipped"),
            Self::UnknownTag(tag) => return write!(f, "the schema has no field with tag {tag}"),
            Self::UnknownType(tag) => return write!(f, "the field with tag {tag} has an undefined type"),
            Self::WrongValue(tag) => return write!(f, "the value does not suit the field with tag {tag}"),
            Self::MissingField(tag) => return write!(f, "the required field with tag {tag} has no value"),
            Self::Truncated => "the bytes end too early",
            Self::Range => "a number is out of range",
            Self::Utf8 => "text is not UTF-8",
            Self::TooLarge => "too large for the protocol or the buffer",
            Self::Full => "the queue or table is full",
            Self::BufferTooSmall => "the buffer is too small",
            Self::NameTooLong => "a name is too long",
            Self::TooDeep => "nested too deeply",
            Self::Json => "not the expected JSON",
            Self::Schema => "a schema is malformed",
            Self::UnknownField => "the schema has no field of that name",
            Self::NotKept => "the client does not keep the schema of that route",
            Self::NotFound => "no request with that id is waiting",
            Self::NotNow => "not possible in this state",
            Self::TimedOut => "no response came in time",
            Self::Disconnected => "the connection ended before the response came",
            Self::SavedCatalog => "the saved catalog is damaged, too new, or made for other routes",
        })
    }
}

impl core::error::Error for Error {}

/// Why a connection ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CloseReason {
    /// This end called `close`.
    Asked,
    /// The transport closed, or did not open.
    Transport,
    /// The handshake did not finish in time.
    HandshakeTimeout,
    /// The other end stopped answering.
    HeartbeatTimeout,
    /// The server kicked the client.
    Kicked,
    /// The server refused the handshake with this code. pomelo uses 500, and 501 for a client that is too old.
    Refused(u16),
    /// The other end broke the protocol, or its handshake did not fit.
    Fault(Error),
}

impl fmt::Display for CloseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Refused(code) => return write!(f, "the handshake was refused with code {code}"),
            Self::Fault(error) => return error.fmt(f),
            Self::Asked => "closed by this end",
            Self::Transport => "the transport closed",
            Self::HandshakeTimeout => "the handshake took too long",
            Self::HeartbeatTimeout => "the other end fell silent",
            Self::Kicked => "kicked by the server",
        })
    }
}
