//! The interface between a server and each of its transports.

use std::fmt;

use mio::Token;
use tickwire::frame_sync::{Address, Gate};
use tickwire::time::{Duration, Instant};

use super::counters::Counters;
use super::event::{Event, EventKind};
use super::hub::Hub;
use crate::clock::Clock;

/// For a source that gets a turn after any wake-up.
pub(super) const ANY: Token = Token(0);
/// The most of a turn that goes to handshakes. Key exchanges are slow, and no packet leaves until the turn ends, so a
/// crowd that connects at once would stall every room and repeat its hellos meanwhile.
const TURN_HANDSHAKE_TIME: Duration = Duration::from_millis(10);

/// Carries the packets of its own addresses, which no other port of the server has. No call may block.
pub(super) trait Port: fmt::Debug + Send {
    /// Hears of a socket that is ready, which may be another port's.
    fn wake(&mut self, _token: Token) {}

    /// Hands over what is waiting, up to a turn's worth.
    fn receive(&mut self, inbox: &mut Inbox<'_>);

    /// Sends, queues or loses a packet if `to` is one of its addresses, and says whether it is.
    fn send(&mut self, _to: Address, _packet: &[u8]) -> bool {
        false
    }

    /// Sends what has been queued.
    fn flush(&mut self, _inbox: &mut Inbox<'_>) {}

    /// When it needs a turn even if nothing wakes the server. Readiness that it has not used up is not signalled again.
    fn next_deadline(&self) -> Instant {
        Instant::MAX
    }

    /// Begins or goes on with moving the hub's rooms away, and says whether it needs more turns for that.
    fn drain(&mut self, _now: Instant, _hub: &mut Hub) -> bool {
        false
    }

    /// Begins or goes on with closing its connections, and says whether it needs more turns for that.
    fn wind_down(&mut self) -> bool {
        false
    }
}

/// Where ports put what they receive.
pub(super) struct Inbox<'a> {
    pub hub: &'a mut Hub,
    pub clock: Clock,
    pub report: &'a mut dyn FnMut(Event),
    /// How much of this turn has gone to handshakes.
    pub handshake_time: Duration,
}

impl Inbox<'_> {
    pub fn packet(&mut self, from: Address, packet: &[u8]) {
        let now = self.clock.now();
        if !Gate::is_handshake(packet) {
            self.hub.handle_packet(now, from, packet);
        } else if self.has_time_for_handshake() {
            self.hub.handle_packet(now, from, packet);
            self.handshake_time += self.clock.now() - now;
        } else {
            let counters = self.counters();
            counters.count_received(packet);
            counters.over_rate += 1;
        }
    }

    pub fn has_time_for_handshake(&self) -> bool {
        self.handshake_time < TURN_HANDSHAKE_TIME
    }

    pub fn counters(&mut self) -> &mut Counters {
        &mut self.hub.rooms.outbox.counters
    }

    pub fn news(&mut self, kind: EventKind) {
        (self.report)(Event { room: None, kind });
    }
}

#[test]
fn a_turn_that_is_full_of_handshakes_drops_further_ones_and_nothing_else() {
    let (hub, clock) = (&mut Hub::new(&super::HubConfig::new()).unwrap(), Clock::start());
    let mut inbox = Inbox { hub, clock, report: &mut drop, handshake_time: Duration::ZERO };
    let request = [1, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    let mut is_answered = |packet: &[u8], spent| {
        inbox.handshake_time = spent;
        inbox.packet(Address::link(0), packet);
        inbox.hub.poll_transmit().is_some()
    };
    assert!(is_answered(&request, Duration::ZERO) && !is_answered(&request, TURN_HANDSHAKE_TIME));
    assert!(
        is_answered(&[0x80; 32], TURN_HANDSHAKE_TIME),
        "a stray packet is told that its connection is unknown"
    );
}
