//! Objects and events, as a client and a server give them to their game.

use tickwire::state_sync::replication::{self, ClientEvent, ClientId, ServerEvent};

use super::*;

/// `subject` is new, or has come into a client's view. A client's own spawns come this way too, at once. A server gets
/// this only for its clients' spawns, and refuses one by despawning it now: nobody else has seen it.
pub const TKW_REPLICATION_EVENT_SPAWNED: u32 = 1;
/// `subject` is gone. A server gets this only for those that it ended by itself.
pub const TKW_REPLICATION_EVENT_DESPAWNED: u32 = 2;
/// The server has overruled the owner of `subject`, who goes on from there.
pub const TKW_REPLICATION_EVENT_CORRECTED: u32 = 3;
/// Any other event of the action client or server, which the poll has put in its `action`.
pub const TKW_REPLICATION_EVENT_ACTION: u32 = 4;
/// Client: the server has accepted it as `client`. The objects in view follow.
pub const TKW_REPLICATION_EVENT_CONNECTED: u32 = 5;
/// Client: the server has changed the state or the owner of `subject`.
pub const TKW_REPLICATION_EVENT_CHANGED: u32 = 6;
/// Client: the connection is over, for `reason`. This is the last event.
pub const TKW_REPLICATION_EVENT_CLOSED: u32 = 7;
/// Server: `client` has joined. Spawn its avatar: the first object that it moves is the centre of its view.
pub const TKW_REPLICATION_EVENT_JOINED: u32 = 8;
/// Server: `client` has restarted, and has its number and its objects back.
pub const TKW_REPLICATION_EVENT_RETURNED: u32 = 9;
/// Server: `client` is gone, for `reason`. Its objects are despawned next, unless they get another owner now.
pub const TKW_REPLICATION_EVENT_LEFT: u32 = 10;
/// Server: the shot `subject` has hit `other`. The shot is at the point of impact, and is despawned next.
pub const TKW_REPLICATION_EVENT_HIT: u32 = 11;
/// Server: `subject` and `other`, which are not shots, began to touch. The one of the lower kind is first.
pub const TKW_REPLICATION_EVENT_ENTERED: u32 = 12;
/// Server: `subject` and `other` stopped colliding, and both still exist.
pub const TKW_REPLICATION_EVENT_EXITED: u32 = 13;

/// The object has ended, and is where it did so.
pub const TKW_DESPAWN_ENDED: u32 = 1;
/// The object has left the view.
pub const TKW_DESPAWN_OUT_OF_VIEW: u32 = 2;
/// The server refused the spawn.
pub const TKW_DESPAWN_REFUSED: u32 = 3;

/// A replicated object at one instant.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_object {
    /// Names it on every machine, from the moment that it is spawned. It is never zero.
    pub id: u32,
    /// Its index in the rules' kinds.
    pub kind: u32,
    /// A client's number, or `TKW_ACTION_SERVER`.
    pub owner: u32,
    /// On a client, where to draw it. On the server, its extrapolated position.
    pub motion: tkw_motion,
    /// Game-defined bytes, such as health.
    pub state: [u8; 32],
    /// The length of `state`. The rest is zero.
    pub state_len: u32,
}

/// What a replication client or server tells its game. Fields that a kind does not use are zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replication_event {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_REPLICATION_EVENT_*`.
    pub kind: u32,
    /// Whom it is about.
    pub client: u32,
    /// A `TKW_ACTION_CLOSED_*`.
    pub reason: u32,
    /// Despawned: a `TKW_DESPAWN_*`.
    pub despawn_reason: u32,
    /// The object that it is about.
    pub subject: tkw_object,
    /// The object that the subject met.
    pub other: tkw_object,
}

impl From<replication::Object> for tkw_object {
    fn from(object: replication::Object) -> Self {
        Self {
            id: object.id.0,
            kind: object.kind.into(),
            owner: number(object.owner),
            motion: object.motion.into(),
            state: padded(object.state()),
            state_len: object.state().len() as u32,
        }
    }
}

impl tkw_replication_event {
    pub(super) fn of(kind: u32) -> Self {
        // SAFETY: the struct holds only integers.
        Self { struct_size: size::<Self>(), kind, ..unsafe { core::mem::zeroed() } }
    }

    fn about(kind: u32, client: ClientId) -> Self {
        Self { client: client.0.into(), ..Self::of(kind) }
    }

    fn one(kind: u32, subject: replication::Object) -> Self {
        Self { subject: subject.into(), ..Self::of(kind) }
    }

    fn two(kind: u32, subject: replication::Object, other: replication::Object) -> Self {
        Self { other: other.into(), ..Self::one(kind, subject) }
    }
}

impl From<ClientEvent<'_>> for tkw_replication_event {
    fn from(event: ClientEvent<'_>) -> Self {
        match event {
            ClientEvent::Connected(client) => Self::about(TKW_REPLICATION_EVENT_CONNECTED, client),
            ClientEvent::Spawned(it) => Self::one(TKW_REPLICATION_EVENT_SPAWNED, it),
            ClientEvent::Changed(it) => Self::one(TKW_REPLICATION_EVENT_CHANGED, it),
            ClientEvent::Corrected(it) => Self::one(TKW_REPLICATION_EVENT_CORRECTED, it),
            ClientEvent::Despawned(it, reason) => {
                Self { despawn_reason: reason as u32, ..Self::one(TKW_REPLICATION_EVENT_DESPAWNED, it) }
            }
            ClientEvent::Closed(reason) => {
                Self { reason: reason as u32, ..Self::of(TKW_REPLICATION_EVENT_CLOSED) }
            }
            _ => Self::of(0),
        }
    }
}

impl From<ServerEvent<'_>> for tkw_replication_event {
    fn from(event: ServerEvent<'_>) -> Self {
        match event {
            ServerEvent::Joined(client) => Self::about(TKW_REPLICATION_EVENT_JOINED, client),
            ServerEvent::Returned(client) => Self::about(TKW_REPLICATION_EVENT_RETURNED, client),
            ServerEvent::Left(client, reason) => {
                Self { reason: reason as u32, ..Self::about(TKW_REPLICATION_EVENT_LEFT, client) }
            }
            ServerEvent::Spawned(it) => Self::one(TKW_REPLICATION_EVENT_SPAWNED, it),
            ServerEvent::Despawned(it) => {
                Self { despawn_reason: TKW_DESPAWN_ENDED, ..Self::one(TKW_REPLICATION_EVENT_DESPAWNED, it) }
            }
            ServerEvent::Hit(shot, target) => Self::two(TKW_REPLICATION_EVENT_HIT, shot, target),
            ServerEvent::Entered(one, other) => Self::two(TKW_REPLICATION_EVENT_ENTERED, one, other),
            ServerEvent::Exited(one, other) => Self::two(TKW_REPLICATION_EVENT_EXITED, one, other),
            ServerEvent::Corrected(it) => Self::one(TKW_REPLICATION_EVENT_CORRECTED, it),
            _ => Self::of(0),
        }
    }
}
