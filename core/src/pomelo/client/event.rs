//! Client events.

use crate::pomelo::{CloseReason, Error, Received};
use crate::time::Duration;

/// An event from [`Client::poll_event`](super::Client::poll_event).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ClientEvent<'a> {
    /// Open a transport, then call [`handle_open`](super::Client::handle_open), or
    /// [`handle_close`](super::Client::handle_close) if it fails.
    Dial,
    /// The handshake is done, so requests can be made.
    #[non_exhaustive]
    Connected {
        /// The JSON that the server's own code added, or empty; an error if it was too large to keep.
        user: Result<&'a str, Error>,
        /// Whether the server sent a dictionary or schemas, so that the catalog is worth saving.
        has_new_catalog: bool,
    },
    /// The answer to a request.
    Response(Received<'a>),
    /// A message that the server pushed.
    Push(Received<'a>),
    /// A request will get no [`Response`](Self::Response). The server may have acted on it all the same.
    #[non_exhaustive]
    Failed {
        /// Its id.
        id: u32,
        /// Its route.
        route: &'a str,
        /// [`Error::TimedOut`], [`Error::Disconnected`] or [`Error::Skipped`].
        error: Error,
    },
    /// A package was dropped, and the connection goes on.
    Dropped(Error),
    /// The server's reason for a kick, cut to `send_bytes`. [`Closed`](Self::Closed) follows.
    Kicked(&'a str),
    /// Close the transport. Every request that was waiting has failed by now.
    #[non_exhaustive]
    Closed {
        /// Why the connection closed.
        reason: CloseReason,
        /// The wait until the next [`Dial`](Self::Dial). There is none after a kick, a refusal,
        /// [`close`](super::Client::close), or the last retry.
        retry: Option<Duration>,
    },
}
