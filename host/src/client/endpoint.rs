//! A session alone, or in a node that can host, behind one face.

use std::collections::VecDeque;

use tickwire::frame_sync::{Address, Admission, Applicant, Node, RelayEvent, Session};
use tickwire::time::Instant;

use crate::clock::unix_seconds;

/// How many of the relay's latest events wait to be read.
const KEPT_EVENTS: usize = 256;

/// The other end of a packet's path. `None` is the transport's relay.
pub(crate) type Peer = Option<Address>;

#[expect(clippy::large_enum_variant, reason = "the C ABI needs a request's answer to lie inside the client")]
pub(super) enum Endpoint {
    Session(Session<'static>),
    Node(Hosting),
}

/// A node, and what its relay needs around it.
pub(super) struct Hosting {
    pub node: Node<'static>,
    pub screen: Box<dyn FnMut(&Applicant<'_>) -> Admission + Send>,
    pub events: VecDeque<RelayEvent>,
}

impl Hosting {
    /// The relay keeps only what one call can make.
    fn keep_events(&mut self) {
        while let Some(event) = self.node.relay_mut().and_then(|relay| relay.poll_event()) {
            if self.events.len() == KEPT_EVENTS {
                self.events.pop_front();
            }
            self.events.push_back(event);
        }
    }
}

impl Endpoint {
    pub fn of_node(node: Node<'static>) -> Self {
        Self::Node(Hosting { node, screen: Box::new(|_| Admission::Admit), events: VecDeque::new() })
    }

    pub fn session(&self) -> &Session<'static> {
        match self {
            Self::Session(session) => session,
            Self::Node(hosting) => hosting.node.session(),
        }
    }

    pub fn session_mut(&mut self) -> &mut Session<'static> {
        match self {
            Self::Session(session) => session,
            Self::Node(hosting) => hosting.node.session_mut(),
        }
    }

    pub fn node(&self) -> Option<&Node<'static>> {
        match self {
            Self::Session(_) => None,
            Self::Node(hosting) => Some(&hosting.node),
        }
    }

    pub fn hosting(&mut self) -> Option<&mut Hosting> {
        match self {
            Self::Session(_) => None,
            Self::Node(hosting) => Some(hosting),
        }
    }

    /// Whether a relay is at either end of the path to `peer`.
    pub fn is_relayed(&self, peer: Peer) -> bool {
        match self.node() {
            None => peer.is_none(),
            Some(node) => node.host().is_none_or(|host| peer == Some(host)),
        }
    }

    /// Comes before the packets, since their connect tokens expire by the system's clock.
    pub fn begin_update(&mut self, now: Instant) {
        if let Some(hosting) = self.hosting() {
            hosting.keep_events();
            hosting.node.relay_mut().into_iter().for_each(|relay| relay.set_unix_time(now, unix_seconds()));
        }
    }

    pub fn handle_packet(&mut self, now: Instant, from: Peer, packet: &[u8]) {
        match (self, from) {
            (Self::Session(session), None) => session.handle_packet(now, packet),
            (Self::Session(session), Some(from)) => session.handle_direct(now, from, packet),
            (Self::Node(hosting), Some(from)) => {
                hosting.node.handle_packet_screened(now, from, packet, &mut hosting.screen);
                hosting.keep_events();
            }
            // A node's socket names every sender.
            (Self::Node(_), None) => {}
        }
    }

    pub fn advance(&mut self, now: Instant) {
        match self {
            Self::Session(session) => session.advance(now),
            Self::Node(hosting) => {
                hosting.node.advance(now);
                hosting.keep_events();
            }
        }
    }

    /// Writes the next packet at the start of `buffer`, and gives where it goes and its length.
    pub fn poll_transmit(&mut self, now: Instant, buffer: &mut [u8]) -> Option<(Peer, usize)> {
        let addressed = |(to, packet): (Address, &[u8])| (Some(to), packet.len());
        match self {
            Self::Session(session) => (session.poll_transmit(now, buffer).map(|packet| (None, packet.len())))
                .or_else(|| session.poll_direct(now, buffer).map(addressed)),
            Self::Node(hosting) => {
                let next = hosting.node.poll_transmit(now, buffer).map(addressed);
                hosting.keep_events();
                next
            }
        }
    }

    pub fn next_deadline(&self) -> Instant {
        self.node().map_or_else(|| self.session().next_deadline(), Node::next_deadline)
    }
}
