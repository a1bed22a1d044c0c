//! Client and server events.

use super::error::CloseReason;
use super::ids::{ActionId, ClientId};
use super::policy::Policy;
use super::timing::Timing;
use super::wire::WireAction;

/// A one-off event that a client or the server performs, such as a shot or a purchase.
#[doc(alias = "RPC")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Action<'a> {
    /// Who does it; `None` for the server.
    pub actor: Option<ClientId>,
    /// Which of that actor's actions it is.
    pub id: ActionId,
    /// Its index in [`Rules::kinds`](super::Rules::kinds).
    pub kind: u8,
    /// The policy that applied, which is never `Combined`.
    pub policy: Policy,
    /// When it happens on this machine's clock, and how to show it.
    pub timing: Timing,
    /// Whether it started here before, and is re-run after a rollback. If so, play no sound.
    pub is_replay: bool,
    /// The game's bytes.
    pub payload: &'a [u8],
}

impl<'a> Action<'a> {
    pub(super) fn new(actor: Option<ClientId>, wire: WireAction<'a>, timing: Timing) -> Self {
        let WireAction { policy, kind, id, payload, .. } = wire;
        Self { actor, id, kind, policy, timing, is_replay: false, payload }
    }
}

/// What a [`Client`](super::Client) asks of its game, or tells it. Handle them in order.
#[derive(Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ClientEvent<'a> {
    /// The server has accepted this client with this id, and the clock is synced. The status table follows.
    Connected(ClientId),
    /// Write the state that this client's own actions change. A predicted action starts next.
    Save(&'a mut [u8]),
    /// Go back to this saved state. This client's later actions start again next.
    Load(&'a [u8]),
    /// Apply an action, which may be this client's own.
    Start(Action<'a>),
    /// The server accepted one of this client's actions. If it amended a predicted one, `Load` comes next.
    Confirmed(ActionId),
    /// The server refused one of this client's actions. If it was predicted, `Load` comes next.
    #[non_exhaustive]
    Refused {
        /// Which action.
        id: ActionId,
        /// Its kind.
        kind: u8,
        /// The game's own reason.
        code: u8,
    },
    /// Important kinds use this policy from now on.
    Switched(Policy),
    /// Another client is in the status table. This comes before any of its actions.
    PeerJoined(ClientId),
    /// An entry of the status table is new or changed. It may be this client's own.
    PeerChanged(ClientId),
    /// Another client has left.
    PeerLeft(ClientId),
    /// The connection is over. This is the last event.
    Closed(CloseReason),
}

/// What a [`Server`](super::Server) asks of its game, or tells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ServerEvent<'a> {
    /// A client has proved its address, and its clock is synced.
    Joined(ClientId),
    /// A client has restarted, and has reconnected with its id, status and lists. Send it the world, as for a new
    /// client. Its open request, if it had one, is gone.
    Returned(ClientId),
    /// A client wants to act. Call `accept`, `amend` or `refuse`, now or later: nothing more is read from that
    /// client until then, so be quick. The action's start is when the client asked.
    Request(ClientId, Action<'a>),
    /// An action begins: an accepted one, the server's own, or an unimportant one that its actor reported.
    Start(Action<'a>),
    /// A client's cache is not what it sent and was sent.
    Tampered(ClientId),
    /// An unimportant action that `witness` says it got from `actor` was reported otherwise, or not at all.
    /// One of the two is lying.
    #[non_exhaustive]
    Disputed {
        /// Whose action it is said to be.
        actor: ClientId,
        /// Who says so.
        witness: ClientId,
    },
    /// A client is gone. All of its accepted actions have started.
    Left(ClientId, CloseReason),
}

/// An entry of a client's status table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Peer<'a> {
    /// The client that this entry describes.
    pub id: ClientId,
    /// The game's bytes, from [`Server::set_status`](super::Server::set_status).
    pub status: &'a [u8],
    /// How far its clock is ahead of the server's, in microseconds.
    pub clock_offset: i64,
    /// Whether it is on this client's local list.
    pub is_local: bool,
    /// Whether it is on this client's remote list.
    pub is_remote: bool,
    /// Whether no direct path to it is known to work, so that mutual actions go to it through the server.
    pub is_detoured: bool,
}

/// Where a client's packet must go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Destination {
    /// To the server.
    Server,
    /// Straight to another client. Drop the packet if there is no way to.
    Peer(ClientId),
}

/// The recipients of one of the server's actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Audience {
    /// Every client.
    Everyone,
    /// One client.
    Only(ClientId),
    /// The clients that would receive it if this client were the actor.
    Around(ClientId),
}

/// The game's own bytes, as a client gets them. They may have been lost, repeated or reordered on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Datagram<'a> {
    /// The peer that sent them; `None` for the server.
    pub sender: Option<ClientId>,
    /// What it gave to `write_datagram`.
    pub bytes: &'a [u8],
}
