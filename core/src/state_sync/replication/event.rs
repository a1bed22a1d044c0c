//! Client and server events.

use super::object::Object;
use crate::state_sync::action::{self, ClientId, CloseReason};

coded! {
    /// Why a client no longer has an object.
    DespawnReason, else Ended {
        Ended = 1, "the object has ended";
        OutOfView = 2, "the object has left the view";
        Refused = 3, "the server refused the spawn";
    }
}

/// What a [`Client`](super::Client) tells its game.
#[derive(Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ClientEvent<'a> {
    /// The server has accepted this client with this id. The objects in view follow.
    Connected(ClientId),
    /// An object is new or has come into view. The client's own spawns come this way too, at once.
    Spawned(Object),
    /// The server has changed an object's state or owner.
    Changed(Object),
    /// The server has overruled the motion of an object that this client moves. Go on from there.
    Corrected(Object),
    /// An object is gone. One that has ended is where it did so.
    Despawned(Object, DespawnReason),
    /// Any other event of the action client.
    Action(action::ClientEvent<'a>),
    /// The connection is over. This is the last event.
    Closed(CloseReason),
}

/// What a [`Server`](super::Server) tells its game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ServerEvent<'a> {
    /// A client has joined. Spawn its avatar: the first object that it moves is the centre of its view.
    Joined(ClientId),
    /// A client has restarted, and has its number and its objects back.
    Returned(ClientId),
    /// A client is gone. Its objects are despawned next, unless they get another owner now.
    Left(ClientId, CloseReason),
    /// A client has spawned this within its kind's limits. To refuse it, despawn it now: nobody else has seen it.
    Spawned(Object),
    /// The server has despawned this by itself: its lifetime is over, it has hit something, or its owner has left.
    Despawned(Object),
    /// A shot (the first object) has hit the second object. The shot is at the point of impact, and is despawned next.
    Hit(Object, Object),
    /// Two objects, neither of them a shot, began to collide. The one of the lower kind is first.
    Entered(Object, Object),
    /// Two objects stopped colliding, and both still exist.
    Exited(Object, Object),
    /// This moved faster than its kind can, or left the world, and has been moved back.
    Corrected(Object),
    /// Any other event of the action server.
    Action(action::ServerEvent<'a>),
}
