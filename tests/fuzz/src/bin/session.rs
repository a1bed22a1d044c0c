//! A relay sends a session anything at all, while it joins or plays. It never spins, and
//! the other players come to no harm by what it then does.
#![no_main]

use tickwire::frame_sync::{Address, MAX_PACKET_BYTES, Status};
use tickwire::time::Duration;
use tickwire_fuzz::frame_sync::{Harness, Protection};
use tickwire_fuzz::line::{AT_END, DATAGRAM, HAS_PONG};
use tickwire_fuzz::{Tape, join, note_depth, parts, target};

const STRANGER: u8 = 77;

/// A begin record whose seats are billions of frames past its first open one.
const FAR_SEATS: &[u8] = b"\
    \x01\xFF\xFF\xFF\xFF\x01\x01\x00\x00\x00\x00\x00\x01\xF5\xC1\xE2\x87\x00\x80\x2F\x0F\x07\
    \x00\x00\x00\x0A\x01\x06\x01\x64\x20\x03\x04\x08\x1E\x00\x00\x81\x05\x01\x00\x00\x00\x00\
    \x8A\x03\x01\x91\xDF\x90\x09\x01\xC3\x00\x69\x02\xF5\x2E\xE2\x81\x00\x00\x8A\x00\x00\x05\
    \x02\x03\x02\x02\x0A\x90\x09\x04\xC3\x00\x69\x00\x69\x00\x69\x00\xF5\xC1\xE2";

target!(run, seeds);

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut harness = accepted(&mut parts.next().unwrap());
    let mut has_ended = false;
    for mut part in parts.take(24) {
        let choice = part.byte();
        let packet = match choice % 8 {
            0 => {
                harness.tamper(false, part);
                continue;
            }
            1 | 2 => harness.line.stream(false, choice << 2 & AT_END | HAS_PONG, &pong(&harness), part.0),
            3 => {
                let (flags, len) = (part.byte() & 0x3F, part.byte() % 32);
                harness.line.stream(false, flags, part.take(len.into()), part.0)
            }
            4 => harness.line.packet(false, part.byte(), part.0),
            5 => {
                harness.line.flip_epoch();
                harness.line.stream(false, AT_END | HAS_PONG, &pong(&harness), part.0)
            }
            6 => {
                (0..part.byte() % 64).for_each(|_| _ = harness.slice());
                continue;
            }
            _ => {
                call(&mut harness, part);
                continue;
            }
        };
        // From here on the true relay is out of the conversation.
        let client = &mut harness.sim.clients[Harness::TAPPED];
        client.address = Address::link(99);
        client.up.link.loss = 1.0;
        harness.deliver(false, &packet);
        // Wakes it, as a packet through its link would.
        harness.sim.clients[Harness::TAPPED].set_clock_forward(Duration::ZERO);
        (0..choice >> 5).for_each(|_| _ = harness.slice());
        let status = harness.sim.clients[Harness::TAPPED].session.status();
        has_ended |= matches!(status, Status::Ended(_));
        note_depth(has_ended && status == Status::Lobby);
        note_depth(has_ended && harness.config.room.state_bytes > 1000);
    }
    harness.check_the_others();
    call(&mut harness, Tape::default());
}

/// A room whose tapped client has been accepted, and has none of the log yet.
fn accepted(rules: &mut Tape) -> Harness {
    let mut harness = Harness::joining(rules, Protection::Plain);
    let accept = loop {
        if let Some(accept) = harness.slice().into_iter().find(|packet| packet.bytes[0] == 4) {
            break accept;
        }
    };
    harness.deliver(false, &accept.bytes);
    harness.line.rewind(false);
    harness
}

/// An answer to the last ping. A session plays nothing until it knows the relay's clock.
fn pong(harness: &Harness) -> Vec<u8> {
    let received = (harness.sim.now().as_micros() >> 4).to_le_bytes();
    [&harness.line.ping[..], &[0, 0], &received[..6]].concat()
}

/// Whether, after a jump of its clock, it sends to an address that only a forged introduction can have given it.
fn probes_stranger(harness: &mut Harness, jump: Duration) -> bool {
    let (now, client) = (harness.sim.now(), &mut harness.sim.clients[Harness::TAPPED]);
    client.set_clock_forward(jump);
    let now = client.local_time(now);
    client.session.update(now, &mut client.game);
    let next = || client.session.poll_direct(now, &mut [0; MAX_PACKET_BYTES]).map(|(to, _)| to);
    std::iter::from_fn(next).any(|to| to == Address::link(STRANGER.into()))
}

/// What a game may do at any time.
fn call(harness: &mut Harness, mut tape: Tape) {
    let (now, client) = (harness.sim.now(), &mut harness.sim.clients[Harness::TAPPED]);
    let (now, session) = (client.local_time(now), &mut client.session);
    _ = (session.blend(now), session.countdown(now), session.roster(), session.stats());
    _ = (session.checkpoint_state(session.confirmed_frame()), session.desync(), session.join_progress());
    (0..=u8::MAX).for_each(|seat| _ = session.seat_stats(seat));
    match tape.byte() % 7 {
        0 => _ = session.send_command(0, tape.0),
        1 => _ = session.set_paused(tape.flag()),
        2 => session.set_input_delay(tape.byte()),
        3 => _ = session.set_settings(tape.0),
        4 => session.set_max_input_delay(tape.byte()),
        5 => note_depth(probes_stranger(harness, Duration::from_millis(tape.byte().into()))),
        _ => session.leave(),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = vec![FAR_SEATS.to_vec()];
    for rules in Harness::RULES {
        let mut harness = accepted(&mut Tape(&rules));
        let mut log = vec![rules.to_vec()];
        for turn in 0..23 {
            let epoch = harness.line.epoch;
            (0..7).for_each(|_| _ = harness.slice());
            match turn {
                6 => _ = harness.sim.relay.send_command(b"hi"),
                8 | 9 => _ = harness.sim.relay.set_paused(turn == 8),
                12 => harness.sim.clients[1].session.leave(),
                14 => _ = harness.sim.relay.end(),
                _ => {}
            }
            let choice = if harness.line.epoch == epoch { 0xE2 } else { 0xE5 };
            log.push([&[choice], &std::mem::take(&mut harness.line.streams[0])[..]].concat());
        }
        let again = [&[0xE5], &log[1][1..]].concat();
        seeds.extend([join(&log), join(&log[..6]), join([&rules[..], b"\x06\x20", &again, &log[2]])]);
        seeds.push(join([
            &rules[..],
            b"\x06\x20",
            b"\x00\x00\x09\x01",
            b"\x00\x00\x0B\x01",
            b"\x07\x01\x01",
        ]));
        // The serials, the other's seats, the pair's secret and an address.
        let introduction =
            [&[0x04, DATAGRAM, 1][..], b"\x09\0\0\0\x08\0\0\0\x01\0\0\0", &[7; 16], &[1, STRANGER], &[0; 22]]
                .concat();
        seeds.push(join([&rules[..], b"\x06\x20", &introduction, b"\x07\x05\x70"]));
        seeds.push(join([&rules[..], b"\x06\x20", b"\xE3\x12\x0Epinabcdefgh\x01\0\0", b"\x04\x10\x03"]));
    }
    seeds
}
