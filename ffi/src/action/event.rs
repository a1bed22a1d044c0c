//! Client and server events.

use tickwire::state_sync::action::{Action, ClientEvent, ClientId, CloseReason, ServerEvent, Timing};

use super::number;
use crate::prelude::*;

/// Apply the action of `client`, which may be this client.
pub const TKW_ACTION_EVENT_START: u32 = 1;
/// Client: the server has accepted it as `client`, and the clock is synced.
pub const TKW_ACTION_EVENT_CONNECTED: u32 = 2;
/// Client: write into `buffer` the state that its own actions change. A predicted action starts next.
pub const TKW_ACTION_EVENT_SAVE: u32 = 3;
/// Client: go back to the saved state in `bytes`. Its later actions start again next.
pub const TKW_ACTION_EVENT_LOAD: u32 = 4;
/// Client: the server accepted action `id`. If it amended a predicted one, a load comes next.
pub const TKW_ACTION_EVENT_CONFIRMED: u32 = 5;
/// Client: the server refused action `id` with `code`. If it was predicted, a load comes next.
pub const TKW_ACTION_EVENT_REFUSED: u32 = 6;
/// Client: important kinds use `policy` from now on.
pub const TKW_ACTION_EVENT_SWITCHED: u32 = 7;
/// Client: the status table's entry for `client` is new or changed.
pub const TKW_ACTION_EVENT_PEER_CHANGED: u32 = 8;
/// Client: the connection is over, for `reason`. This is the last event.
pub const TKW_ACTION_EVENT_CLOSED: u32 = 9;
/// `client` has joined. This comes before any of its actions.
pub const TKW_ACTION_EVENT_JOINED: u32 = 10;
/// `client` is gone. A server also gets the `reason`.
pub const TKW_ACTION_EVENT_LEFT: u32 = 11;
/// Server: `client` wants to act. Accept, amend or refuse soon: nothing more is read from it until then.
pub const TKW_ACTION_EVENT_REQUEST: u32 = 12;
/// Server: the cache of `client` is not what it sent and was sent.
pub const TKW_ACTION_EVENT_TAMPERED: u32 = 13;
/// Server: `witness` says that it got an action from `client`, who reported otherwise.
pub const TKW_ACTION_EVENT_DISPUTED: u32 = 14;
/// Server: `client` has restarted, and is back with its status and lists. Send it what a new client gets.
pub const TKW_ACTION_EVENT_RETURNED: u32 = 15;

/// The client left.
pub const TKW_ACTION_CLOSED_QUIT: u32 = 1;
/// The other side never answered, or stopped answering.
pub const TKW_ACTION_CLOSED_TIMED_OUT: u32 = 2;
/// The server's game removed the client.
pub const TKW_ACTION_CLOSED_KICKED: u32 = 3;
/// The client could not keep up, or left a challenge unanswered.
pub const TKW_ACTION_CLOSED_TOO_SLOW: u32 = 4;
/// A message broke the protocol or the rules.
pub const TKW_ACTION_CLOSED_MISBEHAVED: u32 = 5;
/// The two sides share no protocol version.
pub const TKW_ACTION_CLOSED_VERSION: u32 = 6;
/// The two sides have different rules.
pub const TKW_ACTION_CLOSED_RULES: u32 = 7;
/// The server has no room for another client.
pub const TKW_ACTION_CLOSED_FULL: u32 = 8;
/// The server does not know the connection. It may have restarted.
pub const TKW_ACTION_CLOSED_EXPIRED: u32 = 9;
/// The client lacks the server's key, or has another.
pub const TKW_ACTION_CLOSED_KEY: u32 = 10;
/// The server's game rejected the ticket. `tkw_action_client_refusal_code` says why.
pub const TKW_ACTION_CLOSED_TICKET: u32 = 11;
/// The ticket is longer than the server takes.
pub const TKW_ACTION_CLOSED_LONG_TICKET: u32 = 12;
/// The server does not accept this security mode from this address.
pub const TKW_ACTION_CLOSED_SECURITY: u32 = 13;
/// The server's public key is not the pinned one.
pub const TKW_ACTION_CLOSED_SERVER_KEY: u32 = 14;
/// The connect token is missing, or not one of this server's.
pub const TKW_ACTION_CLOSED_TOKEN: u32 = 15;
/// The connect token has expired, or the server has not been told the Unix time.
pub const TKW_ACTION_CLOSED_TOKEN_EXPIRED: u32 = 16;
/// The connect token is for a server of another name.
pub const TKW_ACTION_CLOSED_TOKEN_ROOM: u32 = 17;
/// The server has stopped.
pub const TKW_ACTION_CLOSED_STOPPED: u32 = 18;

/// When an action happens, on this machine's clock. It is always shown from its beginning; if it came late, it plays
/// faster until it has caught up with the actor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_timing {
    /// When the action started for its actor.
    pub start: tkw_instant,
    /// Its kind's duration.
    pub duration: tkw_duration,
    /// When the action started on this machine.
    pub shown: tkw_instant,
    /// When it has caught up; `TKW_NEVER` if it runs at its own speed.
    pub meet: tkw_instant,
}

/// What a client or server asks of its game, or tells it. Handle them in order. Fields that a kind does
/// not use are zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_event {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_ACTION_EVENT_*`.
    pub kind: u32,
    /// Start, request: when the action happens.
    pub timing: tkw_timing,
    /// An action's payload, or the state to load. It may have any alignment.
    pub bytes: *const u8,
    /// Save: where the state goes. It may have any alignment.
    pub buffer: *mut u8,
    /// The length of `bytes` or `buffer`.
    pub len: u32,
    /// Whom it is about; as an actor, it may be `TKW_ACTION_SERVER`.
    pub client: u32,
    /// Disputed: who says so.
    pub witness: u32,
    /// Which of the actor's actions it is. It wraps at 65536.
    pub id: u32,
    /// The action's index in the rules' kinds.
    pub action_kind: u32,
    /// The `TKW_POLICY_*` that applied, which is never combined.
    pub policy: u32,
    /// Whether it started here before, and runs again after a load. If so, play no sound.
    pub is_replay: tkw_bool,
    /// Refused: the game's own reason.
    pub code: u32,
    /// A `TKW_ACTION_CLOSED_*`, or 0 for a reason of a later version.
    pub reason: u32,
    /// Zero.
    pub reserved: u32,
}

impl tkw_timing {
    fn core(self) -> Timing {
        let mut timing = Timing::default();
        (timing.start, timing.shown) = (Instant::from_micros(self.start), Instant::from_micros(self.shown));
        timing.duration = Duration::from_micros(self.duration);
        timing.meet = (self.meet != TKW_NEVER).then_some(Instant::from_micros(self.meet));
        timing
    }
}

impl tkw_action_event {
    fn of(kind: u32) -> Self {
        // SAFETY: the struct holds only integers and raw pointers.
        Self { struct_size: size::<Self>(), kind, ..unsafe { core::mem::zeroed() } }
    }

    fn about(kind: u32, client: ClientId) -> Self {
        Self { client: client.0.into(), ..Self::of(kind) }
    }

    fn action(kind: u32, action: Action<'_>) -> Self {
        let Timing { start, duration, shown, meet, .. } = action.timing;
        Self {
            timing: tkw_timing {
                start: start.as_micros(),
                duration: duration.as_micros(),
                shown: shown.as_micros(),
                meet: meet.map_or(TKW_NEVER, Instant::as_micros),
            },
            bytes: action.payload.as_ptr(),
            len: action.payload.len() as u32,
            client: number(action.actor),
            id: action.id.0.into(),
            action_kind: action.kind.into(),
            policy: action.policy as u32,
            is_replay: action.is_replay.into(),
            ..Self::of(kind)
        }
    }
}

impl From<ClientEvent<'_>> for tkw_action_event {
    fn from(event: ClientEvent<'_>) -> Self {
        match event {
            ClientEvent::Connected(client) => Self::about(TKW_ACTION_EVENT_CONNECTED, client),
            ClientEvent::Save(buffer) => Self {
                len: buffer.len() as u32,
                buffer: buffer.as_mut_ptr(),
                ..Self::of(TKW_ACTION_EVENT_SAVE)
            },
            ClientEvent::Load(state) => {
                Self { len: state.len() as u32, bytes: state.as_ptr(), ..Self::of(TKW_ACTION_EVENT_LOAD) }
            }
            ClientEvent::Start(action) => Self::action(TKW_ACTION_EVENT_START, action),
            ClientEvent::Confirmed(id) => Self { id: id.0.into(), ..Self::of(TKW_ACTION_EVENT_CONFIRMED) },
            ClientEvent::Refused { id, kind, code, .. } => Self {
                id: id.0.into(),
                action_kind: kind.into(),
                code: code.into(),
                ..Self::of(TKW_ACTION_EVENT_REFUSED)
            },
            ClientEvent::Switched(policy) => {
                Self { policy: policy as u32, ..Self::of(TKW_ACTION_EVENT_SWITCHED) }
            }
            ClientEvent::PeerJoined(client) => Self::about(TKW_ACTION_EVENT_JOINED, client),
            ClientEvent::PeerChanged(client) => Self::about(TKW_ACTION_EVENT_PEER_CHANGED, client),
            ClientEvent::PeerLeft(client) => Self::about(TKW_ACTION_EVENT_LEFT, client),
            ClientEvent::Closed(reason) => {
                Self { reason: reason as u32, ..Self::of(TKW_ACTION_EVENT_CLOSED) }
            }
            _ => Self::of(0),
        }
    }
}

impl From<ServerEvent<'_>> for tkw_action_event {
    fn from(event: ServerEvent<'_>) -> Self {
        match event {
            ServerEvent::Joined(client) => Self::about(TKW_ACTION_EVENT_JOINED, client),
            ServerEvent::Returned(client) => Self::about(TKW_ACTION_EVENT_RETURNED, client),
            ServerEvent::Request(_, action) => Self::action(TKW_ACTION_EVENT_REQUEST, action),
            ServerEvent::Start(action) => Self::action(TKW_ACTION_EVENT_START, action),
            ServerEvent::Tampered(client) => Self::about(TKW_ACTION_EVENT_TAMPERED, client),
            ServerEvent::Disputed { actor, witness, .. } => {
                Self { witness: witness.0.into(), ..Self::about(TKW_ACTION_EVENT_DISPUTED, actor) }
            }
            ServerEvent::Left(client, reason) => {
                Self { reason: reason as u32, ..Self::about(TKW_ACTION_EVENT_LEFT, client) }
            }
            _ => Self::of(0),
        }
    }
}

/// A `TKW_ACTION_CLOSED_*` in words, such as "the server is full".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_closed_text(reason: u32, text: *mut tkw_text) -> tkw_result {
    use CloseReason::*;
    run(|| unsafe {
        let text = out(text)?;
        let known = [
            Other,
            Quit,
            TimedOut,
            Kicked,
            TooSlow,
            Misbehaved,
            Version,
            Rules,
            Full,
            Expired,
            Key,
            Ticket,
            LongTicket,
            Security,
            ServerKey,
            Token,
            TokenExpired,
            TokenRoom,
            Stopped,
        ];
        text.set(tkw_text::new(known.into_iter().find(|it| *it as u32 == reason).ok_or(TKW_ERROR_ENUM)?))
    })
}

/// How much of an action to show at `now`, from zero to its duration.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_timing_elapsed(timing: tkw_timing, now: tkw_instant) -> tkw_duration {
    timing.core().elapsed(Instant::from_micros(now)).as_micros()
}

/// The same as a fraction, from 0 to 1. An action of no duration is always complete.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_timing_progress(timing: tkw_timing, now: tkw_instant) -> tkw_fixed {
    timing.core().progress(Instant::from_micros(now)).to_bits()
}
