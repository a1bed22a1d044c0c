//! The trait for anything that carries a client's packets.

use std::io;
use std::time::Duration;

use tickwire::frame_sync::Address;

/// Carries whole packets between a client and its relay. It may lose, repeat and reorder them, and blocks only in
/// [`wait`](Self::wait).
///
/// [`connect`](super::connect) makes one for UDP, TCP or WebSocket. Implement it for a platform's own network, and give
/// that to [`Client::over`](super::Client::over).
pub trait Transport {
    /// Sends a packet, or loses it if the connection is broken or congested.
    fn send(&mut self, packet: &[u8]);

    /// The next received packet. It may also keep the connection up, so call it until `None` on each pass of your loop.
    fn receive(&mut self) -> Option<&[u8]>;

    /// Sleeps until [`receive`](Self::receive) may have something to do, or for `timeout` at most.
    fn wait(&mut self, timeout: Duration);

    /// The last socket error, if no packet has arrived since. It explains a session's
    /// [`NoAnswer`](tickwire::frame_sync::CloseReason::NoAnswer).
    #[doc(alias = "last error")]
    fn trouble(&self) -> Option<&io::Error> {
        None
    }

    /// Whether it implements [`follow`](Self::follow), so that a session may
    /// [follow a cluster](tickwire::frame_sync::SessionConfig::follows_cluster).
    fn can_follow(&self) -> bool {
        false
    }

    /// Sends to a cluster's node at `HOST:PORT` from now on, or with `None`, to the first relay again. Give it
    /// [`Session::node_address`](tickwire::frame_sync::Session::node_address) after each update, before sending. The same
    /// address as last time changes nothing.
    fn follow(&mut self, _node: Option<&str>) {}

    /// Gets ready for [direct inputs](tickwire::frame_sync::SessionConfig::direct_inputs), before the first packet is
    /// sent. It says whether this transport can reach other players; UDP can. One that can also implements the next two
    /// methods.
    fn enable_direct(&mut self) -> io::Result<bool> {
        Ok(false)
    }

    /// Sends a packet to another player from the address that the relay sees, or loses it.
    fn send_direct(&mut self, _to: Address, _packet: &[u8]) {}

    /// Like [`receive`](Self::receive), but also gives packets that are not from the relay, each with its sender.
    fn receive_any(&mut self) -> Option<(Option<Address>, &[u8])> {
        self.receive().map(|packet| (None, packet))
    }
}
