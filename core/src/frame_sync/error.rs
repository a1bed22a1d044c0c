//! Configuration errors, call errors, refusals and close reasons.

use core::fmt;

use crate::features::CLUSTER;
use crate::mem::Arena;
use crate::net::{self, CredentialError};

coded! {
    /// The name of a setting, in an error or a refusal.
    Setting, else Other {
        Other = 0, "a setting unknown to this version";
        GameId = 1, "the game id";
        TickHz = 2, "the tick rate in Hz";
        InputBytes = 3, "the input size in bytes";
        Seats = 4, "the number of seats";
        StateBytes = 5, "the state size in bytes";
        Window = 6, "the window in ms";
        CommandBytes = 7, "the space for commands in bytes";
        CheckpointInterval = 8, "the checkpoint interval in ms";
        SnapshotInterval = 9, "the snapshot interval in ms";
        Timeout = 10, "the timeout in ms";
        HoldTime = 11, "the time that filled inputs are held in ms";
        Countdown = 12, "the countdown in ms";
        MinPlayers = 13, "the least number of players";
        FillRule = 14, "the length of the held mask or the neutral input";
        Settings = 15, "the length of the game's settings";
        RoomName = 16, "the length of the room's name";
        LocalSeats = 17, "the number of local seats";
        InputDelay = 18, "the input delay in frames";
        SaveSlots = 19, "the number of save slots";
        StepBudget = 20, "the step budget";
        PacketBytes = 21, "the packet size in bytes";
        LinkRate = 22, "the link rate in bytes a second";
        Ticket = 23, "the length of the ticket";
        Connections = 24, "the number of connections";
        LogBytes = 25, "the log size in bytes";
        Handshakes = 26, "the number of handshakes at once";
        Buttons = 27, "the length of the mask of buttons";
        Mode = 28, "the mode, which is 1 for a match,";
        TickFraction = 29, "the tick rate's fraction in ten-thousandths of a Hz";
        MaxInputDelay = 30, "the longest automatic input delay in frames";
    }
}

coded! {
    /// Why a connection and its seats left a room.
    LeaveReason, else Other {
        Quit = 1, "left of its own accord";
        TimedOut = 2, "was silent for too long";
        Kicked = 3, "was kicked";
        Replaced = 4, "was replaced by a new connection";
        TooSlow = 5, "could not keep up with the log";
        Misbehaved = 6, "broke the protocol";
        Other = 7, "left for a reason unknown to this version";
    }
}

coded! {
    /// Why a game ended.
    EndReason, else Other {
        Other = 0, "for a reason unknown to this version";
        Finished = 1, "as asked";
        Abandoned = 2, "because every player left";
        LogFull = 3, "because the log filled up with no agreed snapshot";
        Desync = 4, "because of a desync that could not be repaired";
    }
}

/// Why a constructor failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ConfigError {
    /// A setting is outside its limits.
    OutOfRange {
        /// The setting.
        setting: Setting,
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
    /// The configuration needs this Cargo feature, and the build lacks it.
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
    pub(crate) fn check_memory(arena: &Arena<'_>, needed: usize) -> Result<(), Self> {
        arena.holds(needed).then_some(()).ok_or(Self::Memory { needed })
    }

    pub(crate) fn need(is_met: bool, feature: &'static str) -> Result<(), Self> {
        if is_met { Ok(()) } else { Err(Self::Feature(feature)) }
    }

    pub(crate) fn check(setting: Setting, value: u64, min: u32, max: u32) -> Result<(), Self> {
        let fits = (u64::from(min)..=u64::from(max)).contains(&value);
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CallError {
    /// There is no such seat, connection or local player. Local players count from 0, whatever their seats.
    NotFound,
    /// The input's length is not the room's [`input_bytes`](super::RoomConfig::input_bytes).
    InputLength,
    /// A command is too long for the room's [`command_bytes`](super::RoomConfig::command_bytes), or the settings are
    /// over [`MAX_SETTINGS_BYTES`](super::MAX_SETTINGS_BYTES).
    Length,
    /// The buffer is full. Try again on a later tick.
    Full,
    /// The call is not valid in the current status.
    NotNow,
    /// This connection is not allowed to do that, or the room is not a match.
    NotAllowed,
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "there is no such seat, connection or local player",
            Self::InputLength => "the input's length is not the room's input size",
            Self::Length => "the command or the settings are longer than the room allows",
            Self::Full => "there is no space until earlier data is confirmed",
            Self::NotNow => "not possible in this phase of the game",
            Self::NotAllowed => "this connection may not do that in this room",
        })
    }
}

/// Why a relay refused a client.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Refusal {
    /// The two sides share no protocol version.
    Version,
    /// The room has another game id, tick rate or input size, or is larger than the client has memory for.
    Differs {
        /// The first setting that does not suit.
        setting: Setting,
        /// The room's value.
        room: u32,
    },
    /// A setting is beyond what this relay serves.
    OverLimit {
        /// The setting.
        setting: Setting,
        /// The relay's limit.
        limit: u32,
    },
    /// The key is wrong or missing, or the room has none.
    Key,
    /// The server's game rejected the ticket, with a code of its own.
    Ticket(u32),
    /// The room has too few free seats or connections.
    RoomFull,
    /// The relay can hold no more rooms or connections.
    RelayFull,
    /// The match has begun and takes no late players.
    Started,
    /// The game is over.
    Ended,
    /// The relay does not know the connection or resume token: it timed out, or the relay restarted.
    Expired,
    /// There is no room of that name, and a spectator or a resuming client cannot create one.
    NoSuchRoom,
    /// The relay does not accept this [mode](super::Security) from this address, or the client is resuming a connection
    /// that had another mode.
    Security,
    /// The relay's key is not the one that the client has pinned.
    RelayKey,
    /// The connect token is missing or forged, or the relay does not have its key.
    Token,
    /// The connect token has expired.
    TokenExpired,
    /// The connect token is for another room.
    TokenRoom,
    /// The room is on another node of a cluster, and this client does not [follow](super::SessionConfig::follows_cluster).
    Elsewhere,
    /// The cluster cannot make or find the room for now: the node is stopping or cannot reach etcd, or the room's node is lost.
    Unavailable,
    /// A reason unknown to this version.
    Other,
}

impl Refusal {
    /// Those that carry no value, with their codes on the wire.
    const PLAIN: [(Self, net::Refusal); 13] = [
        (Self::Version, net::Refusal::VERSION),
        (Self::Key, net::Refusal::KEY),
        (Self::RoomFull, net::Refusal::FULL),
        (Self::RelayFull, net::Refusal::of(7)),
        (Self::Started, net::Refusal::of(8)),
        (Self::Ended, net::Refusal::of(9)),
        (Self::Expired, net::Refusal::EXPIRED),
        (Self::NoSuchRoom, net::Refusal::NO_SUCH_ROOM),
        (Self::Security, net::Refusal::SECURITY),
        (Self::RelayKey, net::Refusal::SERVER_KEY),
        (Self::Token, net::Refusal::TOKEN),
        (Self::TokenExpired, net::Refusal::TOKEN_EXPIRED),
        (Self::TokenRoom, net::Refusal::TOKEN_ROOM),
    ];
}

impl From<Refusal> for net::Refusal {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Differs { setting, room } => {
                Self { detail: setting as u8, value: room, ..Self::DIFFERS }
            }
            Refusal::OverLimit { setting, limit } => {
                Self { detail: setting as u8, value: limit, ..Self::LONG_TICKET }
            }
            Refusal::Ticket(value) => Self { value, ..Self::TICKET },
            Refusal::Elsewhere if CLUSTER => Self::ELSEWHERE,
            Refusal::Unavailable if CLUSTER => Self::UNAVAILABLE,
            _ => Refusal::PLAIN.iter().find(|it| it.0 == refusal).map_or(Self::OTHER, |it| it.1),
        }
    }
}

impl From<net::Refusal> for Refusal {
    fn from(net::Refusal { code, detail, value }: net::Refusal) -> Self {
        match code {
            _ if code == net::Refusal::DIFFERS.code => {
                Self::Differs { setting: Setting::from_code(detail), room: value }
            }
            _ if code == net::Refusal::LONG_TICKET.code => {
                Self::OverLimit { setting: Setting::from_code(detail), limit: value }
            }
            _ if code == net::Refusal::TICKET.code => Self::Ticket(value),
            _ if CLUSTER && code == net::Refusal::ELSEWHERE.code => Self::Elsewhere,
            _ if CLUSTER && code == net::Refusal::UNAVAILABLE.code => Self::Unavailable,
            _ => Self::PLAIN.iter().find(|it| it.1.code == code).map_or(Self::Other, |it| it.0),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Differs { setting: Setting::GameId, room } => {
                return write!(f, "the game id differs: the room has {room} ({room:#x})");
            }
            Self::Differs { setting, room } => return write!(f, "{setting} differs: the room has {room}"),
            Self::OverLimit { setting, limit } => {
                return write!(f, "{setting} is over the relay's limit of {limit}");
            }
            Self::Ticket(code) => return write!(f, "the ticket was turned down with code {code}"),
            Self::Version => "the relay speaks another protocol version",
            Self::Key => "the key does not match the room's",
            Self::RoomFull => "the room is full",
            Self::RelayFull => "the relay is full",
            Self::Started => "the match has already begun",
            Self::Ended => "the game is over",
            Self::Expired => "the relay no longer holds this connection's seats",
            Self::NoSuchRoom => "there is no such room",
            Self::Security => "the relay does not take this security mode",
            Self::RelayKey => "the relay's key is not the pinned one",
            Self::Token => "the connect token is missing or not valid for this relay",
            Self::TokenExpired => "the connect token has expired",
            Self::TokenRoom => "the connect token is for another room",
            Self::Elsewhere => "the room is on another node, and this client does not follow a cluster",
            Self::Unavailable => "the cluster cannot make or find the room for now",
            Self::Other => "for a reason unknown to this version",
        })
    }
}

/// Why a session is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum CloseReason {
    /// The relay refused the connection or the reconnection.
    Refused(Refusal),
    /// It left the room, or was removed.
    Left(LeaveReason),
    /// The relay shut down.
    RelayStopped,
    /// The relay never answered, or stopped answering.
    NoAnswer,
    /// The relay sent an invalid log.
    BadLog,
    /// The game failed to load its state several times in a row.
    LoadFailed,
}

impl fmt::Display for CloseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusal) => write!(f, "refused: {refusal}"),
            Self::Left(reason) => write!(f, "this client {reason}"),
            Self::RelayStopped => f.write_str("the relay shut down"),
            Self::NoAnswer => f.write_str("no answer from the relay"),
            Self::BadLog => f.write_str("the relay sent a log that makes no sense"),
            Self::LoadFailed => f.write_str("the game could not load its state"),
        }
    }
}

impl core::error::Error for ConfigError {}
impl core::error::Error for CallError {}
impl core::error::Error for Refusal {}
impl core::error::Error for CloseReason {}
