//! The handshake in each mode, with keys, tokens and good cookies, into a relay's gate and into a session that is
//! connecting. A stranger never gets more than it sent, and those who play go on agreeing.
#![no_main]

use tickwire::frame_sync::{Address, MAX_PACKET_BYTES};
use tickwire::net::Security::{Encrypted, Tagged};
use tickwire_fuzz::frame_sync::{Harness, Protection};
use tickwire_fuzz::line::{HELLO_HEAD_BYTES, REQUEST, cookie, hello_packets};
use tickwire_fuzz::{Tape, join, note_depth, parts, target};

const PROTECTIONS: [Protection; 5] = [
    Protection::Plain,
    Protection::Key(Tagged),
    Protection::Key(Encrypted),
    Protection::Token(Tagged),
    Protection::Token(Encrypted),
];

target!(run, seeds);

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut harness = joining(parts.next().unwrap());
    for mut part in parts.take(16) {
        let choice = part.byte();
        let stranger = Address::link(10 + u32::from(choice >> 3 & 3));
        match choice % 8 {
            0 => {
                let answers = send(&mut harness, stranger, part.0);
                assert!(part.0.first() == Some(&3) || answers.len() <= part.0.len());
            }
            1..=3 => {
                let challenge = send(&mut harness, stranger, REQUEST);
                let Some(cookie) = cookie(&challenge) else { continue };
                for packet in hello_packets(cookie, part) {
                    send(&mut harness, stranger, &packet);
                }
                note_depth(harness.sim.relay.peers().any(|peer| peer.address == stranger));
            }
            4 | 5 => {
                let is_up = choice % 8 == 4;
                let packets = (0..12).flat_map(|_| harness.slice());
                if let Some(mut packet) = { packets }.find(|it| it.is_up == is_up && it.bytes[0] < 0x10) {
                    part.tamper(&mut packet.bytes, 0);
                    harness.deliver(is_up, &packet.bytes);
                }
            }
            6 => harness.sim.clients[Harness::TAPPED].address = Address::link(20 + u32::from(part.byte())),
            _ => (0..part.byte() % 64).for_each(|_| _ = harness.slice()),
        }
        (0..choice >> 6).for_each(|_| _ = harness.slice());
    }
    harness.check_the_others();
    let has_joined = harness.sim.clients[Harness::TAPPED].session.resume_token().is_some();
    note_depth(has_joined && harness.protection == Protection::Key(Tagged));
    note_depth(has_joined && harness.protection == Protection::Token(Encrypted));
}

fn joining(mut head: Tape) -> Harness {
    let protection = head.pick(&PROTECTIONS);
    Harness::joining(&mut head, protection)
}

/// Returns what the relay sends back at once. The others lose their packets meanwhile.
fn send(harness: &mut Harness, from: Address, packet: &[u8]) -> Vec<u8> {
    let (now, relay) = (harness.sim.now(), &mut harness.sim.relay);
    let is_known = relay.peers().any(|peer| peer.address == from);
    relay.handle_packet(now, from, packet);
    let (mut buffer, mut answers) = ([0; MAX_PACKET_BYTES], Vec::new());
    while let Some((to, answer)) = relay.poll_transmit(now, &mut buffer) {
        answers.extend(if to == from && (!is_known || answer[0] == 2) { answer } else { &[] });
    }
    answers
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (protection, rules) in
        (0..PROTECTIONS.len() as u8).flat_map(|it| Harness::RULES.map(|rules| (it, rules)))
    {
        let as_chosen = [&[protection], &rules[..]].concat();
        let mut rules = as_chosen.clone();
        // The longest packets, so that the hello is in one.
        rules[7] = 0;
        let mut harness = joining(Tape(&rules));
        let hello = (0..12).flat_map(|_| harness.slice()).find(|packet| packet.bytes[0] == 3).unwrap().bytes;
        let hello = &hello[HELLO_HEAD_BYTES..];
        let [whole, pieces] = [[0x41, 0], [0x49, 1]].map(|head| [&head, hello].concat());
        seeds.push(join([&rules[..], &whole, &pieces, &[&[0], REQUEST].concat()]));
        seeds.push(join([&rules[..], b"\x07\x20", &pieces, b"\x00\x80abcdef"]));
        seeds.push(join([&as_chosen[..], b"\x05\x00\x05\x01", b"\x04\x00\x20\x01", b"\x05\x00\x00\x01"]));
        seeds.push(join([&as_chosen[..], b"\x07\x20", b"\x06\x01", b"\x05", b"\x05", b"\x05", b"\x07\x10"]));
    }
    seeds
}
