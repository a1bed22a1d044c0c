//! One player sends another anything at all on their direct path. The others play on and agree.
#![no_main]

use tickwire::frame_sync::Address;
use tickwire::time::{Duration, Instant};
use tickwire_fuzz::frame_sync::Harness;
use tickwire_fuzz::line::{DATAGRAM, Line};
use tickwire_fuzz::{Tape, join, note_depth, parts, target};

const RECEIVER: usize = 0;

target!(run, seeds);

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut rules: [u8; 9] = parts.next().unwrap().array();
    rules[Harness::EXTRAS] |= Harness::DIRECT;
    let (mut harness, mut line) = (Harness::playing(&mut Tape(&rules)), Line::default());
    harness.run_for(Duration::from_millis(600));
    let was_open = is_open(&harness);
    for mut part in parts.take(24) {
        let (choice, mut from) = (part.byte(), harness.sim.clients[Harness::TAPPED].address);
        let mut real = (0..8).find_map(|_| next_packet(&mut harness)).unwrap_or_default();
        line.watch(true, &real);
        let packet = match choice % 8 {
            0 => {
                part.tamper(&mut real, 0);
                real
            }
            1 | 2 => {
                // A hint about a frame near the receiver's.
                let frame = harness.sim.clients[RECEIVER].session.frame().0;
                let frame = frame.wrapping_add_signed((part.byte() as i8).into());
                line.packet(true, DATAGRAM, &[&frame.to_le_bytes(), part.0].concat())
            }
            3 => line.packet(true, part.byte(), part.0),
            4 => {
                let (flags, len) = (part.byte() & 0x3F, part.byte() % 32);
                line.stream(true, flags, part.take(len.into()), part.0)
            }
            5 => {
                from = Address::link(part.byte().into());
                part.0.into()
            }
            6 => {
                harness.sim.clients[Harness::TAPPED].address = Address::link(20 + u32::from(part.byte()));
                continue;
            }
            _ => {
                harness.run_for(Duration::from_millis(8 * u64::from(part.byte())));
                continue;
            }
        };
        let (now, client) = (harness.sim.now(), &mut harness.sim.clients[RECEIVER]);
        client.session.handle_direct(client.local_time(now), from, &packet);
        (0..choice >> 5).for_each(|_| _ = harness.slice());
    }
    harness.check_the_others();
    // Only a hint that was believed can get its sender muted.
    note_depth(was_open && !is_open(&harness));
}

/// Lets a moment pass, and gives a copy of the newest packet that is on its way from the tapped client.
fn next_packet(harness: &mut Harness) -> Option<Vec<u8>> {
    harness.slice();
    let from = harness.sim.clients[Harness::TAPPED].address;
    let mut pipe = harness.sim.clients[RECEIVER].direct.iter().find(|path| path.0 == from)?.1.clone();
    std::iter::from_fn(|| pipe.receive(Instant::MAX).map(Vec::from)).last()
}

fn is_open(harness: &Harness) -> bool {
    let seat = harness.sim.clients[Harness::TAPPED].session.seats().iter().next();
    let stats = seat.and_then(|seat| harness.sim.clients[RECEIVER].session.seat_stats(seat));
    stats.is_some_and(|stats| stats.direct_round_trip.is_some())
}

fn seeds() -> Vec<Vec<u8>> {
    let series: [&[&[u8]]; 4] = [
        &[b"\x21\x01ab", b"\x21\x02ababab", b"\x21\x01abcdefghijklmnopqr"],
        &[b"\x00\x00\x09\x01", b"\x00\x00\x05\x01"],
        &[b"\x24\x01\x05ping!", b"\x24\x02\x0Bpinabcdefgh", b"\x23\x10\x01"],
        &[b"\x05\x02\x11abcdef", b"\x06\x01", b"\x07\xFF"],
    ];
    Harness::RULES
        .iter()
        .flat_map(|rules| series.map(|parts| join([&[&rules[..]], parts].concat())))
        .collect()
}
