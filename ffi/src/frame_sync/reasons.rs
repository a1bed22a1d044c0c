//! Leave, end and close reasons. Zero is a reason that this version has no name for.

use tickwire::frame_sync::{CloseReason, Refusal};

/// Left voluntarily.
pub const TKW_LEFT_QUIT: u32 = 1;
/// Was silent for too long.
pub const TKW_LEFT_TIMED_OUT: u32 = 2;
/// Was kicked.
pub const TKW_LEFT_KICKED: u32 = 3;
/// Was replaced by a new connection.
pub const TKW_LEFT_REPLACED: u32 = 4;
/// Could not keep up with the log.
pub const TKW_LEFT_TOO_SLOW: u32 = 5;
/// Broke the protocol.
pub const TKW_LEFT_MISBEHAVED: u32 = 6;
/// Left for a reason unknown to this version.
pub const TKW_LEFT_OTHER: u32 = 7;

/// The game ended as asked.
pub const TKW_ENDED_FINISHED: u32 = 1;
/// Every player left.
pub const TKW_ENDED_ABANDONED: u32 = 2;
/// The log filled up with no agreed snapshot.
pub const TKW_ENDED_LOG_FULL: u32 = 3;
/// The players' states differed, and could not be repaired.
pub const TKW_ENDED_DESYNC: u32 = 4;

/// The relay refused the connection or the reconnection. `detail` is a `TKW_REFUSED_*`.
pub const TKW_CLOSED_REFUSED: u32 = 1;
/// The session left the room, or was removed. `detail` is a `TKW_LEFT_*`.
pub const TKW_CLOSED_LEFT: u32 = 2;
/// The relay shut down.
pub const TKW_CLOSED_RELAY_STOPPED: u32 = 3;
/// The relay never answered, or stopped answering.
pub const TKW_CLOSED_NO_ANSWER: u32 = 4;
/// The relay sent an invalid log.
pub const TKW_CLOSED_BAD_LOG: u32 = 5;
/// The game failed to load its state several times in a row.
pub const TKW_CLOSED_LOAD_FAILED: u32 = 6;

/// The two sides share no protocol version.
pub const TKW_REFUSED_VERSION: u32 = 1;
/// `setting` does not suit the room, which has `value`.
pub const TKW_REFUSED_DIFFERS: u32 = 2;
/// `setting` is over the relay's limit of `value`.
pub const TKW_REFUSED_OVER_LIMIT: u32 = 3;
/// The key is wrong or missing, or the room has none.
pub const TKW_REFUSED_KEY: u32 = 4;
/// The server's game rejected the ticket, with `value` as its code.
pub const TKW_REFUSED_TICKET: u32 = 5;
/// The room has too few free seats or connections.
pub const TKW_REFUSED_ROOM_FULL: u32 = 6;
/// The relay can hold no more rooms or connections.
pub const TKW_REFUSED_RELAY_FULL: u32 = 7;
/// The match has begun and takes no late players.
pub const TKW_REFUSED_STARTED: u32 = 8;
/// The game is over.
pub const TKW_REFUSED_ENDED: u32 = 9;
/// The relay does not know the connection or resume token.
pub const TKW_REFUSED_EXPIRED: u32 = 10;
/// There is no room of that name, and a spectator or a resuming client cannot create one.
pub const TKW_REFUSED_NO_SUCH_ROOM: u32 = 11;
/// The relay does not accept this security mode from this address, or the client is resuming a connection that had
/// another mode.
pub const TKW_REFUSED_SECURITY: u32 = 12;
/// The relay's key is not the pinned one.
pub const TKW_REFUSED_RELAY_KEY: u32 = 13;
/// The connect token is missing or forged, or the relay does not have its key.
pub const TKW_REFUSED_TOKEN: u32 = 14;
/// The connect token has expired, or the relay has not been told the Unix time.
pub const TKW_REFUSED_TOKEN_EXPIRED: u32 = 15;
/// The connect token is for another room.
pub const TKW_REFUSED_TOKEN_ROOM: u32 = 16;
/// The room is on another node of a cluster, and this client does not follow one.
pub const TKW_REFUSED_ELSEWHERE: u32 = 17;
/// The cluster cannot make or find the room for now. Try again later.
pub const TKW_REFUSED_UNAVAILABLE: u32 = 18;

/// In a refusal: the room's `game_id`.
pub const TKW_SETTING_GAME_ID: u32 = 1;
/// In a refusal: the room's `tick_hz`.
pub const TKW_SETTING_TICK_HZ: u32 = 2;
/// In a refusal: the room's `input_bytes`.
pub const TKW_SETTING_INPUT_BYTES: u32 = 3;
/// In a refusal: the room's `seats`.
pub const TKW_SETTING_SEATS: u32 = 4;
/// In a refusal: the room's `state_bytes`.
pub const TKW_SETTING_STATE_BYTES: u32 = 5;
/// In a refusal: the room's `window_ms`.
pub const TKW_SETTING_WINDOW_MS: u32 = 6;
/// In a refusal: the room's `command_bytes`.
pub const TKW_SETTING_COMMAND_BYTES: u32 = 7;
/// In a refusal: the `local_seats` of the session whose resume token this is, or that a connect token allows.
pub const TKW_SETTING_LOCAL_SEATS: u32 = 17;
/// In a refusal: the session's `ticket_len`.
pub const TKW_SETTING_TICKET: u32 = 23;
/// In a refusal: the room's seats and spectators together.
pub const TKW_SETTING_CONNECTIONS: u32 = 24;
/// In a refusal: the room's `mode`, which is a match, and the client's build has no lobbies.
pub const TKW_SETTING_MODE: u32 = 28;
/// In a refusal: the room's `tick_fraction`.
pub const TKW_SETTING_TICK_FRACTION: u32 = 29;

/// The `reason`, `detail`, `setting` and `value` of a closed session's status.
pub(super) fn close_codes(reason: CloseReason) -> [u32; 4] {
    let (reason, [detail, setting, value]) = match reason {
        CloseReason::Refused(refusal) => (TKW_CLOSED_REFUSED, refusal_codes(refusal)),
        CloseReason::Left(reason) => (TKW_CLOSED_LEFT, [reason as u32, 0, 0]),
        CloseReason::RelayStopped => (TKW_CLOSED_RELAY_STOPPED, [0; 3]),
        CloseReason::NoAnswer => (TKW_CLOSED_NO_ANSWER, [0; 3]),
        CloseReason::BadLog => (TKW_CLOSED_BAD_LOG, [0; 3]),
        CloseReason::LoadFailed => (TKW_CLOSED_LOAD_FAILED, [0; 3]),
        _ => (0, [0; 3]),
    };
    [reason, detail, setting, value]
}

fn refusal_codes(refusal: Refusal) -> [u32; 3] {
    let detail = match refusal {
        Refusal::Differs { setting, room } => return [TKW_REFUSED_DIFFERS, setting as u32, room],
        Refusal::OverLimit { setting, limit } => return [TKW_REFUSED_OVER_LIMIT, setting as u32, limit],
        Refusal::Ticket(code) => return [TKW_REFUSED_TICKET, 0, code],
        Refusal::Version => TKW_REFUSED_VERSION,
        Refusal::Key => TKW_REFUSED_KEY,
        Refusal::RoomFull => TKW_REFUSED_ROOM_FULL,
        Refusal::RelayFull => TKW_REFUSED_RELAY_FULL,
        Refusal::Started => TKW_REFUSED_STARTED,
        Refusal::Ended => TKW_REFUSED_ENDED,
        Refusal::Expired => TKW_REFUSED_EXPIRED,
        Refusal::NoSuchRoom => TKW_REFUSED_NO_SUCH_ROOM,
        Refusal::Security => TKW_REFUSED_SECURITY,
        Refusal::RelayKey => TKW_REFUSED_RELAY_KEY,
        Refusal::Token => TKW_REFUSED_TOKEN,
        Refusal::TokenExpired => TKW_REFUSED_TOKEN_EXPIRED,
        Refusal::TokenRoom => TKW_REFUSED_TOKEN_ROOM,
        Refusal::Elsewhere => TKW_REFUSED_ELSEWHERE,
        Refusal::Unavailable => TKW_REFUSED_UNAVAILABLE,
        _ => 0,
    };
    [detail, 0, 0]
}

// These numbers are the core's own, and generators can read only literals.
const _: () = {
    use tickwire::frame_sync::{EndReason as End, LeaveReason as Left, Setting};
    assert!(TKW_LEFT_QUIT == Left::Quit as u32 && TKW_LEFT_TIMED_OUT == Left::TimedOut as u32);
    assert!(TKW_LEFT_KICKED == Left::Kicked as u32 && TKW_LEFT_REPLACED == Left::Replaced as u32);
    assert!(TKW_LEFT_TOO_SLOW == Left::TooSlow as u32 && TKW_LEFT_MISBEHAVED == Left::Misbehaved as u32);
    assert!(TKW_LEFT_OTHER == Left::Other as u32 && TKW_ENDED_FINISHED == End::Finished as u32);
    assert!(TKW_ENDED_ABANDONED == End::Abandoned as u32 && TKW_ENDED_LOG_FULL == End::LogFull as u32);
    assert!(TKW_ENDED_DESYNC == End::Desync as u32);
    assert!(TKW_SETTING_GAME_ID == Setting::GameId as u32 && TKW_SETTING_TICK_HZ == Setting::TickHz as u32);
    assert!(TKW_SETTING_INPUT_BYTES == Setting::InputBytes as u32);
    assert!(TKW_SETTING_STATE_BYTES == Setting::StateBytes as u32);
    assert!(TKW_SETTING_COMMAND_BYTES == Setting::CommandBytes as u32);
    assert!(TKW_SETTING_SEATS == Setting::Seats as u32 && TKW_SETTING_WINDOW_MS == Setting::Window as u32);
    assert!(TKW_SETTING_LOCAL_SEATS == Setting::LocalSeats as u32);
    assert!(TKW_SETTING_TICKET == Setting::Ticket as u32);
    assert!(TKW_SETTING_TICK_FRACTION == Setting::TickFraction as u32);
    assert!(
        TKW_SETTING_CONNECTIONS == Setting::Connections as u32 && TKW_SETTING_MODE == Setting::Mode as u32
    );
};
