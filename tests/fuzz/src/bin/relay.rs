//! One client sends a relay anything at all. The others play on and agree.
#![no_main]

use tickwire::frame_sync::Entry;
use tickwire::frame_sync::replay::Reader;
use tickwire::time::Duration;
use tickwire_fuzz::frame_sync::Harness;
use tickwire_fuzz::line::{EPOCH, HAS_PING};
use tickwire_fuzz::{Tape, join, note_depth, parts, target};

/// In the serial of an upload.
const COMPRESSED: u8 = 0x80;

target!(run, seeds);

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut head = parts.next().unwrap();
    let mut harness = Harness::playing(&mut head);
    for mut part in parts.take(24) {
        let choice = part.byte();
        let packet = match choice % 8 {
            0 => {
                harness.tamper(true, part);
                continue;
            }
            1 | 2 => harness.line.stream(true, 0, &[], part.0),
            3 => harness.line.stream(true, part.byte() & EPOCH | HAS_PING, part.take(5), part.0),
            4 => harness.line.packet(true, part.byte(), part.0),
            5 => {
                // A message about a frame near the relay's.
                let frame = harness.sim.relay.frame().0.wrapping_add_signed((part.byte() as i8).into());
                let order =
                    [&[part.byte(), 4 + part.0.len() as u8 % 64], &frame.to_le_bytes()[..], part.0].concat();
                harness.line.stream(true, 0, &[], &order)
            }
            6 => {
                (0..part.byte() % 32).for_each(|_| _ = harness.slice());
                harness.line.rewind(true);
                continue;
            }
            _ => {
                match part.byte() % 5 {
                    0 if harness.sim.clients.len() < 5 => harness.join(harness.config),
                    1 => _ = harness.sim.relay.set_paused(part.flag()),
                    3 => harness.was_ended |= harness.sim.relay.end().is_ok(),
                    4 => note_depth(
                        harness.tamper_with_upload(part).is_some_and(|serial| serial >= COMPRESSED),
                    ),
                    _ => _ = harness.sim.relay.send_command(part.0),
                }
                continue;
            }
        };
        // From here on the session's own packets would only be in the way.
        harness.sim.clients[Harness::TAPPED].freeze(Duration::MAX);
        harness.deliver(true, &packet);
        (0..choice >> 5).for_each(|_| _ = harness.slice());
    }
    harness.check_the_others();
    note_depth(harness.rematches() > 0);
    let file = harness.recording();
    let mut reader = Reader::owned(&file).unwrap();
    while let Some(entry) = reader.next_entry().unwrap() {
        let Entry::Step(step) = entry else { continue };
        note_depth(step.commands().any(|command| command.bytes == b"hi"));
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let vote = [&[0xA5, 0xFE, 0x82][..], &[9; 16], &[9]].concat();
    let orders: [&[u8]; 18] = [
        b"\x00\x00\x09\x01",
        b"\x61\x00\x00\x01\x01\x01",
        b"\x61\x81\x03\x00hi",
        b"\x65\x02\x80",
        &vote,
        b"\x64\x12\x01\x00\x00state",
        b"\xE1\x84\x00",
        b"\xE3\x00\x01\x02\x03\x04\x05\x83\x00",
        b"\x61\x86\x05\x01abcd\x87\x01s\x89\x01\x00\x8A\x00",
        b"\xE1\x88\x01\x01",
        b"\x61\x88\x01\x00",
        b"\x61\x85\x00",
        b"\xE1\x8B\x08\xC0\x00\x60\x00\x00\x02\x00\x01",
        b"\xE1\x8D\x00",
        b"\x64\x12\x81\x00\x00\x0A\0\0\0\x1Fa\x01\x00\xFF\x00",
        b"\x07\x04\x00\x0A\x01",
        b"\x07\x03",
        b"\xE1\x8C\x00",
    ];
    let mut seeds = Vec::new();
    for rules in Harness::RULES {
        let mut harness = Harness::playing(&mut Tape(&rules));
        harness.line.streams[1].clear();
        (0..50).for_each(|_| _ = harness.slice());
        let real = harness.line.streams[1].chunks(12).map(|piece| [&[0xA1], piece].concat());
        seeds.push(join([rules.to_vec()].into_iter().chain(real)));
        seeds.push(join([&rules[..], b"\x07\x03", b"\x06\x1F", b"\x06\x1F", b"\x06\x1F", b"\xE1\x83\x00"]));
        let choices = orders.chunks(1).chain(orders.chunks(3));
        seeds.extend(choices.map(|some| join([&[&rules[..], b"\x07\x00"], some, &[b"\x06\x08"]].concat())));
    }
    seeds
}
