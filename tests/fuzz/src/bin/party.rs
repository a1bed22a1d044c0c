//! Nodes or radio stations change hosts, while their packets are changed and forged. None panics or spins.
//!
//! Whoever can speak for a host can end its game, so nothing more is asked of them.
#![no_main]

use std::collections::BTreeMap;
use std::hash::Hasher;

use siphasher::sip::SipHasher24;
use tickwire::auth::Digest;
use tickwire::frame_sync::{Event, NodeConfig, Security, Status};
use tickwire::radio::Station;
use tickwire::sim::{LinkProfile, Party};
use tickwire::time::Duration;
use tickwire_fuzz::frame_sync::{Mixer, rules};
use tickwire_fuzz::line::{AT_END, FROM_SERVER, Line};
use tickwire_fuzz::{Fuel, Tape, join, note_depth, parts, target};

const PLAYERS: usize = 4;

target!(run, seeds);

/// On a radio it is without the frame's addresses, and is for all if they are the same.
struct Packet {
    from: usize,
    to: usize,
    bytes: Vec<u8>,
}

/// The packets that a part can wait for.
const KINDS: [fn(&Packet) -> bool; 8] = [
    |_| true,
    |it| it.from != it.to && matches!(it.bytes[..], [0x20..0x40 | 0x80..0xC0, ..]),
    |it| it.from != it.to && matches!(it.bytes[..], [0x60..0x80 | 0xC0..=0xFF, ..]),
    |it| it.from != it.to && matches!(it.bytes[..], [0x51, ..]),
    |it| it.from != it.to && matches!(it.bytes[..], [3, ..]),
    |it| it.from != it.to && matches!(it.bytes[..], [2 | 4..0x10, ..]),
    |it| matches!(it.bytes[..], [0, ..]),
    Packet::is_broadcast,
];

impl Packet {
    fn is_broadcast(&self) -> bool {
        self.from == self.to && self.bytes[0] != 0
    }

    fn is_up(&self) -> bool {
        matches!(self.bytes[0], 1 | 3) || self.bytes[0] >= 0x10 && self.bytes[0] & FROM_SERVER == 0
    }
}

struct Harness {
    party: Party<Mixer>,
    config: NodeConfig<'static>,
    /// By guest and host.
    lines: BTreeMap<(usize, usize), Line>,
}

impl Harness {
    fn new(tape: &mut Tape) -> Self {
        let (is_radio, mut room) = (tape.flag(), rules(tape));
        room.seats = room.seats.min(8);
        let (mut party, mut config) = match is_radio {
            true => (Party::on_radio(0.0, 1), Station::config(room)),
            false => (Party::on_links(LinkProfile::with_delay(millis(25)), 1), NodeConfig::new(room)),
        };
        (config.session.security, config.session.record) = (Security::Plain, tape.flag());
        party.captured = Some(Vec::new());
        let mut harness = Self { party, config, lines: BTreeMap::new() };
        for wait in [600, 100, 100, 1000] {
            harness.party.add(&config, Mixer::default()).unwrap();
            harness.wait(millis(wait), |_| false);
        }
        harness
    }

    /// Runs until a wanted packet has left, which is then still on its way.
    fn wait(&mut self, limit: Duration, mut is_wanted: impl FnMut(&Packet) -> bool) -> Option<Packet> {
        let (mut fuel, mut found, is_radio) = (Fuel::default(), None, self.party.air().is_some());
        self.party.run_until(limit, |party| {
            fuel.burn();
            for (from, to, mut bytes) in party.captured.replace(Vec::new()).unwrap() {
                let to = if is_radio { u16::from_le_bytes([bytes[2], bytes[3]]).into() } else { to };
                bytes.drain(..if is_radio { 4 } else { 0 });
                let packet = Packet { from, to, bytes };
                line_of(&mut self.lines, &packet).watch(packet.is_up(), &packet.bytes);
                if found.is_none() && is_wanted(&packet) {
                    found = Some(packet);
                }
            }
            found.is_some()
        });
        found
    }

    fn inject(&mut self, &Packet { from, to, .. }: &Packet, bytes: &[u8]) {
        if self.party.air().is_none() {
            return self.party.inject(from, to, bytes);
        }
        let frame = [&(from as u16).to_le_bytes(), &(to as u16).to_le_bytes(), bytes].concat();
        (0..PLAYERS).for_each(|player| self.party.inject(from, player, &frame));
    }

    /// Changes a broadcast, or else has its log go on with the tape, and tags it again.
    fn forge_broadcast(&self, real: &Packet, is_changed: bool, tape: Tape) -> Option<Vec<u8>> {
        let (host, (fields, found)) = (&self.party.players[real.from], real.bytes.split_last_chunk()?);
        let key = Digest::of(&[&b"broadcast"[..], &[0; 16]].concat()).0;
        let tag = |(term, high): (u16, i32), fields: &[u8]| {
            let (mut hasher, end) =
                (SipHasher24::new_with_key(&key), high << 8 | i32::from(Tape(fields).array::<2>()[1]));
            hasher.write(
                &[&host.game.seed.to_le_bytes()[..], &term.to_le_bytes(), &end.to_le_bytes(), fields]
                    .concat(),
            );
            (hasher.finish() as u32).to_le_bytes()
        };
        // The frame has neither the term nor the whole end, which begins just short of its wrap.
        let seat = u16::from(host.session().seats().iter().next()?);
        let mut places = (0..6).flat_map(|count| (-16..16).map(move |high| (32 * count + seat, high)));
        let (place, mut fields) = (places.find(|&place| tag(place, fields) == *found)?, fields.to_vec());
        if is_changed {
            tape.tamper(&mut fields, 0);
        } else {
            fields[1] = fields[1].wrapping_add(tape.0.len() as u8);
            fields.extend(tape.0);
        }
        Some([&fields[..], &tag(place, &fields)].concat())
    }

    fn forge(&mut self, choice: u8, mut tape: Tape) -> Option<()> {
        let (kind, mut skip) = (tape.pick(&KINDS), 0..tape.byte() % 8);
        let real = self.wait(millis(1200), |packet| kind(packet) && skip.next().is_none())?;
        let (line, is_up) = (line_of(&mut self.lines, &real), real.is_up());
        let forged = match choice {
            0 => {
                let mut bytes = real.bytes.clone();
                tape.tamper(&mut bytes, 0);
                bytes
            }
            _ if real.is_broadcast() => self.forge_broadcast(&real, choice == 1, tape)?,
            1 => line.packet(is_up, tape.byte(), tape.0),
            _ => {
                let next = line.stream(is_up, AT_END, &[], tape.0);
                self.inject(&real, &real.bytes);
                next
            }
        };
        let were_lost = self.lost_connections();
        self.inject(&real, &forged);
        self.wait(millis(1), |_| false);
        note_depth(real.is_broadcast() && self.lost_connections() > were_lost);
        note_depth(real.from == 1 && real.bytes[0] == 0x51 && self.lost_connections() > were_lost);
        Some(())
    }

    fn lost_connections(&self) -> usize {
        let events = self.party.players.iter().flat_map(|player| &player.events);
        events
            .filter(|(_, event)| matches!(event, Event::Status(Status::Closed(_) | Status::Connecting)))
            .count()
    }

    /// What may happen to a machine, and what its game may do.
    fn act(&mut self, mut tape: Tape) {
        let (index, choice) = (usize::from(tape.byte()) % PLAYERS, tape.byte());
        let player = &mut self.party.players[index];
        _ = (player.session().roster(), player.session().durable_frame(), player.node().host());
        match choice % 8 {
            0 => self.party.switch_off(index),
            1 => player.session_mut().leave(),
            2 => player.group = tape.byte() % 2,
            3 => self.party.freeze(index, millis(16 * u64::from(tape.byte()))),
            4 => _ = self.party.reset(index, &self.config, Mixer::default()).unwrap(),
            5 => _ = player.session_mut().set_paused(tape.flag()),
            6 => _ = player.session_mut().kick(tape.byte()),
            _ => _ = player.session_mut().end(),
        }
    }
}

fn line_of<'a>(lines: &'a mut BTreeMap<(usize, usize), Line>, packet: &Packet) -> &'a mut Line {
    lines.entry(if packet.is_up() { (packet.from, packet.to) } else { (packet.to, packet.from) }).or_default()
}

fn millis(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut harness = Harness::new(&mut parts.next().unwrap());
    for mut part in parts.take(16) {
        match part.byte() % 6 {
            choice @ 0..3 => _ = harness.forge(choice, part),
            3 => {
                let [from, to] = part.array().map(|byte| usize::from(byte) % (PLAYERS + 1));
                harness.inject(&Packet { from, to, bytes: Vec::new() }, part.0);
            }
            4 => harness.act(part),
            _ => _ = harness.wait(millis(8 * u64::from(part.byte())), |_| false),
        }
    }
    // Longer than the room's timeout.
    harness.wait(millis(4000), |_| false);
}

fn seeds() -> Vec<Vec<u8>> {
    const CRASH: &[u8] = b"\x04\x00\x00";
    let series: [&[&[u8]]; 12] = [
        // Records: a member, a term, a durable frame and a handover.
        &[b"\x02\x02\x00\x92\x09\x04\x09\0\0\0\x0C\x02\x01\x04", CRASH],
        &[b"\x02\x02\x01\x93\x08\x41\0\x20\0\0\0\x01\0", b"\x02\x02\x00\x94\x04\x10\0\0\0"],
        &[b"\x02\x02\x00\x95\x01\x02", b"\x05\x40"],
        // A changed claim and call, a call for the log, a release and a close, and a report and a tail.
        &[CRASH, b"\x00\x04\x00\x00\x16\x01", b"\x00\x03\x00\x00\x06\x01"],
        &[CRASH, b"\x01\x03\x00\x11\x02\x41\0\0\0\x80\0\0\0", b"\x01\x03\x00\x10\x80"],
        &[CRASH, b"\x01\x03\x00\x10\x03"],
        &[CRASH, b"\x00\x03\x00", b"\x02\x01\x00\x8E\x0B\0\0\xFF\x01\0\0\x20\0\0\0\x03\x8F\x02\0\0"],
        // An heir that lacks some of the log, a host that leaves, and one that comes back.
        &[b"\x04\x01\x02\x01", b"\x05\x20", CRASH, b"\x04\x01\x02\x00", b"\x00\x03\x02\x00\x0A\x01"],
        &[b"\x04\x00\x01", b"\x00\x05\x01\x00\x0A\x01", b"\x05\x80", b"\x04\x00\x04"],
        &[b"\x04\x00\x03\x80", b"\x05\xFF", b"\x00\x04\x00\x00\x1C\x01", b"\x03\x00\x02\x00\x01"],
        // A beacon of another host, a changed broadcast, and one that goes on with a broken record.
        &[b"\x00\x06\x00\x00\x05\x02", b"\x04\x00\x02\x01", b"\x05\xFF", b"\x04\x00\x02\x00"],
        &[b"\x01\x07\x01\x00\x02\x01", b"\x02\x07\x00\x81\x00"],
    ];
    let setups: [&[u8]; 4] = [&[0], &[1], &[0, 1, 1, 1, 0, 1], &[1, 1, 0, 1, 1, 1]];
    setups.iter().flat_map(|&setup| series.map(|parts| join([&[setup], parts].concat()))).collect()
}
