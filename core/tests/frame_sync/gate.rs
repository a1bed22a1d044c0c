//! Hellos that compete for a gate's slots, and damaged ones.

use std::net::SocketAddr;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::net::Security;
use tickwire::time::Instant;

use crate::support::*;

struct Door {
    gate: Gate<'static>,
    now: Instant,
}

/// Rooms that only look at who comes.
struct Listener<F>(F);

impl<F: FnMut(&Applicant<'_>)> Rooms for Listener<F> {
    fn key(&self, _: &str) -> Option<Key> {
        None
    }

    fn relay(&self, _: &str) -> Option<&Relay<'_>> {
        None
    }

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        self.0(applicant);
        Ok(())
    }
}

struct Caller {
    address: Address,
    session: Session<'static>,
    is_heard: bool,
}

impl Caller {
    fn new(socket: &str, packet_bytes: u16) -> Self {
        let mut config = SessionConfig::new(arena(2, 20));
        (config.packet_bytes, config.security) = (packet_bytes, Security::Plain);
        let address = socket.parse::<SocketAddr>().unwrap().into();
        Self { address, session: Session::owned(&config, [1; 32]).unwrap(), is_heard: false }
    }
}

impl Door {
    fn new(handshakes: u16) -> Self {
        let mut config = GateConfig::new();
        (config.handshakes, config.socket_security) = (handshakes, Security::Plain);
        Self { gate: Gate::owned(&config, [2; 32]).unwrap(), now: Instant::ZERO }
    }

    /// Passes on the caller's next packet, if it has one, and the answer.
    fn exchange(&mut self, caller: &mut Caller) -> bool {
        let mut buffer = [0; MAX_PACKET_BYTES];
        caller.session.advance(self.now);
        let Some(packet) = caller.session.poll_transmit(self.now, &mut buffer) else { return false };
        self.gate.handle_packet(
            self.now,
            caller.address,
            packet,
            &mut Listener(|_: &Applicant<'_>| caller.is_heard = true),
        );
        if let Some((_, answer)) = self.gate.poll_transmit(&mut buffer) {
            caller.session.handle_packet(self.now, answer);
        }
        true
    }

    /// Asks for a new cookie, and sends only the start of a hello.
    fn squat(&mut self, socket: &str) {
        let mut squatter = Caller::new(socket, 32);
        assert!(self.exchange(&mut squatter) && self.exchange(&mut squatter) && !squatter.is_heard);
    }

    /// The tries that a caller with narrow packets needs, while squatters come back before each of its packets.
    fn tries_among(&mut self, squatters: &[String]) -> Option<usize> {
        let mut caller = Caller::new("192.0.2.200:1", 32);
        (1..=50).find(|_| {
            self.now += ms(200);
            while {
                squatters.iter().for_each(|socket| self.squat(socket));
                self.exchange(&mut caller)
            } {}
            caller.is_heard
        })
    }
}

#[test]
fn a_hello_in_one_packet_does_not_wait_for_unfinished_ones() {
    let (mut door, mut caller) = (Door::new(1), Caller::new("192.0.2.2:1", 1200));
    door.squat("192.0.2.1:1");
    while door.exchange(&mut caller) {}
    assert!(caller.is_heard);
}

#[test]
fn one_host_cannot_keep_the_slots() {
    let hosts: [fn(u16) -> String; 3] = [
        |number| format!("192.0.2.1:{number}"),
        |number| format!("[::ffff:192.0.2.1]:{number}"),
        |number| format!("[2001:db8::{number}]:1"),
    ];
    for slots in [2, 128] {
        for host in hosts {
            let squatters: Vec<_> = (1..=2 * slots).map(host).collect();
            assert_eq!(Door::new(slots).tries_among(&squatters), Some(1), "{slots} slots, {}", host(1));
        }
    }
}

#[test]
fn nor_can_a_host_for_each_slot_or_the_callers_own() {
    let hosts: [fn(u16) -> String; 2] =
        [|number| format!("198.51.100.{number}:1"), |number| format!("192.0.2.200:{}", number + 1)];
    for host in hosts {
        let tries = Door::new(128).tries_among(&(1..=128).map(host).collect::<Vec<_>>());
        assert!(matches!(tries, Some(..=3)), "{tries:?} tries among the likes of {}", host(1));
    }
}

#[test]
fn a_crowd_whose_packets_take_turns_all_get_through() {
    for (slots, crowd, most_tries) in [(1, 4, 4), (2, 8, 4), (16, 17, 2), (128, 250, 3)] {
        let mut door = Door::new(slots);
        let mut callers: Vec<_> =
            (0..crowd).map(|host| Caller::new(&format!("192.0.2.{host}:1"), 32)).collect();
        for _ in 0..most_tries {
            while callers.iter_mut().fold(false, |any, caller| door.exchange(caller) | any) {}
            callers.retain(|caller| !caller.is_heard);
            door.now += ms(200);
        }
        assert_eq!(callers.len(), 0, "of {crowd}, with {slots} slots");
    }
}

#[test]
fn an_answer_waits_for_a_buffer_that_holds_it() {
    let (mut door, mut caller) = (Door::new(2), Caller::new("192.0.2.1:1", 1200));
    let mut buffer = [0; MAX_PACKET_BYTES];
    caller.session.advance(door.now);
    let request = caller.session.poll_transmit(door.now, &mut buffer).unwrap();
    door.gate.handle_packet(door.now, caller.address, request, &mut Listener(|_: &Applicant<'_>| {}));
    assert_eq!(door.gate.poll_transmit(&mut buffer[..8]), None);
    assert_eq!(door.gate.poll_transmit(&mut buffer).map(|(_, challenge)| challenge.len()), Some(16));
}

#[test]
fn a_printed_config_keeps_its_ticket_to_itself() {
    let mut config = SessionConfig::new(arena(2, 20));
    config.ticket = &[171; 8];
    let text = format!("{config:?}");
    assert!(text.contains("ticket_bytes: 8") && !text.contains("171, 171"), "{text}");
}

#[test]
fn a_printed_applicant_keeps_its_credentials_to_itself() {
    let mut harness = Harness::new(arena(2, 20), 1);
    harness.screen(|applicant| {
        let text = format!("{applicant:?}");
        assert!(text.contains("link 0") && !text.contains("171, 171"), "{text}");
        Admission::Admit
    });
    harness.join_as(&link(10, 0, 0.0), |config| config.ticket = &[171; 8]);
    harness.wait_for(0, Status::Playing);
}

#[test]
fn a_damaged_hello_with_a_good_cookie_is_dropped_refused_or_within_its_limits() {
    // The first byte, the cookie, the total length and the offset.
    const HEAD_BYTES: usize = 12;
    let (mut door, mut caller) = (Door::new(2), Caller::new("192.0.2.1:1", 1200));
    let (mut rng, mut buffer) = (Rng::new(1), [0; MAX_PACKET_BYTES]);
    door.exchange(&mut caller);
    caller.session.advance(door.now);
    let hello = caller.session.poll_transmit(door.now, &mut buffer).unwrap().to_vec();
    let (mut heard, mut refused) = (0, 0);
    for _ in 0..20_000 {
        let mut packet = hello.clone();
        for _ in 0..=rng.below(3) {
            let place = HEAD_BYTES + rng.below((packet.len() - HEAD_BYTES) as u32) as usize;
            let byte = [rng.next_u32() as u8, rng.below(4) as u8, 0xFF][rng.below(3) as usize];
            match rng.below(8) {
                0 => packet.insert(place, byte),
                1 => _ = packet.remove(place),
                _ => packet[place] = byte,
            }
        }
        let total = (packet.len() - HEAD_BYTES) as u16;
        packet[9..11].copy_from_slice(&total.to_le_bytes());
        door.gate.handle_packet(
            door.now,
            caller.address,
            &packet,
            &mut Listener(|applicant: &Applicant<'_>| {
                let mut config = SessionConfig::new(applicant.room());
                (config.room_name, config.ticket) = (applicant.room_name(), applicant.ticket());
                assert_eq!(
                    (config.check(), RelayConfig::new(config.room).check()),
                    (Ok(()), Ok(())),
                    "{packet:?}"
                );
                heard += 1;
            }),
        );
        if let Some((_, answer)) = door.gate.poll_transmit(&mut buffer) {
            assert!(answer[0] == 5 && answer.len() < packet.len());
            refused += 1;
        }
    }
    let counts = [heard, refused, door.gate.traffic().malformed];
    assert!(counts.iter().all(|&count| count > 500), "{counts:?}");
    assert_eq!(counts.iter().sum::<u32>(), 20_000);
}
