//! Errors and close reasons.

use core::fmt;

use crate::net::{CredentialError, Refusal};
use crate::time::Duration;

/// Why a client or a server could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// A setting is outside its limits.
    OutOfRange {
        /// The field's name, and the unit if it is a time.
        setting: &'static str,
        /// The minimum.
        min: u32,
        /// The maximum.
        max: u32,
    },
    /// The supplied memory is too small.
    Memory {
        /// The required size in bytes.
        needed: usize,
    },
    /// The settings need this Cargo feature, which the build lacks.
    Feature(&'static str),
    /// The mode, the keys and the connect token are inconsistent, for this reason.
    Credentials(&'static str),
}

impl From<CredentialError> for ConfigError {
    fn from(error: CredentialError) -> Self {
        match error {
            CredentialError::Feature(name) => Self::Feature(name),
            CredentialError::Mismatch(why) => Self::Credentials(why),
        }
    }
}

impl ConfigError {
    pub(crate) fn check(setting: &'static str, value: u64, min: u32, max: u32) -> Result<(), Self> {
        let fits = u64::from(min) <= value && value <= u64::from(max);
        if fits { Ok(()) } else { Err(Self::OutOfRange { setting, min, max }) }
    }

    /// The same for a time, with limits in milliseconds.
    pub(crate) fn check_span(setting: &'static str, span: Duration, min: u32, max: u32) -> Result<(), Self> {
        let fits = Duration::from_millis(min.into()) <= span && span <= Duration::from_millis(max.into());
        if fits { Ok(()) } else { Err(Self::OutOfRange { setting, min, max }) }
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OutOfRange { setting, min, max } => write!(f, "{setting} must be from {min} to {max}"),
            Self::Memory { needed } => write!(f, "the memory block must hold {needed} bytes"),
            Self::Feature(name) => write!(f, "this build of tickwire lacks the feature `{name}`"),
            Self::Credentials(why) => f.write_str(why),
        }
    }
}

/// Why a call failed. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CallError {
    /// There is no such kind, client or open request.
    NotFound,
    /// The payload or status is longer than the rules allow, or the datagram than a packet.
    Length,
    /// The queue is full. Try again on a later tick.
    Full,
    /// The client is not connected yet, or no longer.
    NotNow,
    /// The global list always holds everyone.
    NotAllowed,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "there is no such kind, client or open request",
            Self::Length => "the bytes are longer than the rules or the packet allow",
            Self::Full => "there is no space until earlier actions are settled",
            Self::NotNow => "the client is not connected",
            Self::NotAllowed => "the global list always holds everyone",
        })
    }
}

coded! {
    /// Why a connection ended, or never began. After `Ticket`, [`Client::refusal_code`](super::Client::refusal_code) says more.
    CloseReason, else Other {
        Other = 0, "closed for a reason unknown to this version";
        Quit = 1, "the client left";
        TimedOut = 2, "no answer from the other side";
        Kicked = 3, "removed by the server";
        TooSlow = 4, "the client could not keep up with the server";
        Misbehaved = 5, "a message broke the protocol";
        Version = 6, "the server speaks another protocol version";
        Rules = 7, "the server has another game, or other rules";
        Full = 8, "the server is full";
        Expired = 9, "the server no longer knows this connection";
        Key = 10, "the key is wrong or missing";
        Ticket = 11, "the server refused the ticket";
        LongTicket = 12, "the ticket is longer than the server takes";
        Security = 13, "the server does not take this mode of security";
        ServerKey = 14, "the server's key is not the pinned one";
        Token = 15, "the connect token is missing, or not one of this server's";
        TokenExpired = 16, "the connect token has expired";
        TokenRoom = 17, "the connect token is for another server";
        Stopped = 18, "the server has stopped";
    }
}

impl From<Refusal> for CloseReason {
    fn from(refusal: Refusal) -> Self {
        match Refusal::of(refusal.code) {
            Refusal::VERSION => Self::Version,
            Refusal::DIFFERS => Self::Rules,
            Refusal::KEY => Self::Key,
            Refusal::TICKET => Self::Ticket,
            Refusal::FULL => Self::Full,
            Refusal::EXPIRED => Self::Expired,
            Refusal::SECURITY => Self::Security,
            Refusal::SERVER_KEY => Self::ServerKey,
            Refusal::TOKEN => Self::Token,
            Refusal::TOKEN_EXPIRED => Self::TokenExpired,
            Refusal::TOKEN_ROOM => Self::TokenRoom,
            _ if refusal.code == Refusal::LONG_TICKET.code => Self::LongTicket,
            _ => Self::Other,
        }
    }
}

impl core::error::Error for ConfigError {}
impl core::error::Error for CallError {}
impl core::error::Error for CloseReason {}
