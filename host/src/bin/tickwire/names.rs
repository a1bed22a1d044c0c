//! The words that stand for reasons in JSON. Scripts depend on them.

use tickwire::frame_sync::{EndReason, LeaveReason, Mode, Refusal};
use tickwire_host::relay::{CloseReason, Limit};

pub fn mode(mode: Mode) -> &'static str {
    match mode {
        Mode::Arena => "arena",
        Mode::Match => "match",
        _ => "other",
    }
}

pub fn leave(reason: LeaveReason) -> &'static str {
    match reason {
        LeaveReason::Quit => "quit",
        LeaveReason::TimedOut => "timed_out",
        LeaveReason::Kicked => "kicked",
        LeaveReason::Replaced => "replaced",
        LeaveReason::TooSlow => "too_slow",
        LeaveReason::Misbehaved => "misbehaved",
        _ => "other",
    }
}

pub fn end(reason: EndReason) -> &'static str {
    match reason {
        EndReason::Finished => "finished",
        EndReason::Abandoned => "abandoned",
        EndReason::LogFull => "log_full",
        EndReason::Desync => "desync",
        _ => "other",
    }
}

pub fn refusal(refusal: Refusal) -> &'static str {
    match refusal {
        Refusal::Differs { .. } => "differs",
        Refusal::OverLimit { .. } => "over_limit",
        Refusal::Key => "key",
        Refusal::Ticket(_) => "ticket",
        Refusal::RoomFull => "room_full",
        Refusal::RelayFull => "relay_full",
        Refusal::Started => "started",
        Refusal::Ended => "ended",
        Refusal::Expired => "expired",
        Refusal::NoSuchRoom => "no_such_room",
        Refusal::Security => "security",
        Refusal::Token => "token",
        Refusal::TokenExpired => "token_expired",
        Refusal::TokenRoom => "token_room",
        Refusal::Elsewhere => "elsewhere",
        Refusal::Unavailable => "unavailable",
        _ => "other",
    }
}

pub fn close(reason: CloseReason) -> &'static str {
    match reason {
        CloseReason::Finished => "finished",
        CloseReason::Idle => "idle",
        CloseReason::Evicted => "evicted",
        CloseReason::Stopped => "stopped",
        CloseReason::Moved => "moved",
        _ => "other",
    }
}

/// The flag that sets a limit.
pub fn limit(limit: Limit) -> &'static str {
    match limit {
        Limit::Rooms => "--max-rooms",
        Limit::Memory => "--max-memory-mib",
        Limit::MemoryPerIp => "--max-memory-per-ip-mib",
        Limit::StateBytes => "--max-state-bytes",
        Limit::Spectators => "--max-spectators",
        Limit::PerIp => "--max-per-ip",
        Limit::SystemMemory => "system_memory",
        _ => "other",
    }
}
