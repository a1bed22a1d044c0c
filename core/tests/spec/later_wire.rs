//! Today's relay and session on what "Room to grow" in `docs/wire.md` lets a later version send.
//!
//! A go-between rewrites their plain packets, so that each takes the other for a later version.

use tickwire::frame_sync::*;
use tickwire::time::Instant;

use crate::decoder::notation::Bytes;
use crate::support::*;

/// Settings whose record the go-between can find in a stream.
const MARK: [u8; MAX_SETTINGS_BYTES] = [0xEE; MAX_SETTINGS_BYTES];

/// Where a hello's packet has frame sync's flags: after its header, the prefix, the link, the ticket and the seats.
const FLAGS: usize = 12 + 24 + 8 + 1 + 1;

struct Pair {
    relay: Relay<'static>,
    session: Session<'static>,
    game: Tally,
    now: Instant,
}

impl Pair {
    fn new(room: RoomConfig<'static>) -> Self {
        let mut config = SessionConfig::new(room);
        config.security = Security::Plain;
        Self {
            relay: Relay::owned(&RelayConfig::new(room), [1; 32]).unwrap(),
            session: Session::owned(&config, [2; 32]).unwrap(),
            game: Tally::new(&room, 0),
            now: Instant::ZERO,
        }
    }

    /// Runs for five seconds, in which `rewrite` gets the packets of both directions. Says whether it changed any.
    fn run(&mut self, mut rewrite: impl FnMut(&mut Vec<u8>)) -> bool {
        let (mut buffer, mut has_rewritten) = ([0; MAX_PACKET_BYTES], false);
        let mut pass = |packet: &[u8]| {
            let mut copy = packet.to_vec();
            rewrite(&mut copy);
            has_rewritten |= copy != packet;
            copy
        };
        for _ in 0..500 {
            self.now += ms(10);
            self.session.update(self.now, &mut self.game);
            while let Some(packet) = self.session.poll_transmit(self.now, &mut buffer) {
                self.relay.handle_packet(self.now, Address::link(0), &pass(packet));
            }
            self.relay.advance(self.now);
            while let Some((_, packet)) = self.relay.poll_transmit(self.now, &mut buffer) {
                self.session.handle_packet(self.now, &pass(packet));
            }
        }
        has_rewritten
    }

    #[track_caller]
    fn assert_sound(&self, status: Status) {
        assert_eq!(self.session.status(), status);
        for traffic in [self.session.traffic(), self.relay.traffic()] {
            assert_eq!((traffic.malformed, traffic.forbidden), (0, 0));
        }
        assert!(status != Status::Playing || self.session.confirmed_frame() > Frame(60));
    }
}

/// Where the settings record or message with [`MARK`] begins.
fn find_mark(packet: &[u8]) -> Option<usize> {
    packet.windows(2 + MARK.len()).position(|bytes| bytes[0] == 0x87 && bytes[2..] == MARK)
}

#[test]
fn a_range_of_versions_gets_version_2_if_it_holds_it() {
    let refused = Status::Closed(CloseReason::Refused(Refusal::Version));
    for (range, status) in [([1, 9], Status::Playing), ([1, 1], refused), ([3, 9], refused)] {
        let mut pair = Pair::new(arena(2, 20));
        assert!(pair.run(|packet| match packet[0] {
            1 => packet[5..7].copy_from_slice(&range),
            2 => assert_eq!(packet[5], 2),
            _ => {}
        }));
        pair.assert_sound(status);
    }
}

#[test]
fn unknown_flags_are_ignored() {
    let mut pair = Pair::new(arena(2, 20));
    assert!(pair.run(|packet| match packet[0] {
        3 => packet[FLAGS] |= 0xF8,
        4 => *packet.last_mut().unwrap() |= 0xFE,
        _ => {}
    }));
    pair.assert_sound(Status::Playing);
}

#[test]
fn added_fields_in_the_handshake_are_skipped() {
    let mut pair = Pair::new(arena(2, 20));
    assert!(pair.run(|packet| match packet[0] {
        1 => packet.extend(b"more"),
        3 => {
            // The rules come last, so they gain the first four bytes and the hello the others.
            packet.extend(b"moremore");
            (packet[FLAGS + 1], packet[9]) = (packet[FLAGS + 1] + 4, packet[9] + 8);
        }
        _ => {}
    }));
    pair.assert_sound(Status::Playing);
}

#[test]
fn an_unknown_refusal_is_other() {
    let mut pair = Pair::new(arena(2, 20));
    assert!(pair.run(|packet| {
        if packet[0] == 2 {
            *packet = [&[5], &packet[1..5], &[200, 200, 0, 0, 0, 0], b"more"].concat();
        }
    }));
    pair.assert_sound(Status::Closed(CloseReason::Refused(Refusal::Other)));
}

#[test]
fn unknown_and_longer_records_and_messages_of_64_bytes_are_skipped() {
    // The second pair are known kinds with few fields, which change nothing here: a seek, and the end of an upload.
    for (message_kind, record_kind) in [(0xF0, 0xF0), (0x80, 0x8E)] {
        let mut room = a_match(1, 2, 20);
        room.settings = b"map";
        let mut pair = Pair::new(room);
        pair.run(|_| {});
        let turn_into =
            |kind| move |packet: &mut Vec<u8>| find_mark(packet).into_iter().for_each(|at| packet[at] = kind);

        pair.session.set_settings(&MARK).unwrap();
        assert!(pair.run(turn_into(message_kind)));
        pair.relay.set_settings(&MARK).unwrap();
        assert!(pair.run(turn_into(record_kind)));
        assert_eq!(pair.session.roster().settings, b"map");

        // Both streams are still in step.
        pair.session.set_settings(b"other map").unwrap();
        pair.run(|_| {});
        assert_eq!(pair.session.roster().settings, b"other map");
        pair.assert_sound(Status::Lobby);
    }
}

#[test]
fn added_fields_in_the_begin_record_and_its_parameters_are_skipped() {
    let mut room = arena(2, 20);
    room.settings = &MARK;
    let mut pair = Pair::new(room);
    assert!(pair.run(|packet| {
        let Some(at) = find_mark(packet) else { return };
        let mut rest = Bytes(&packet[at + 2 + MARK.len()..]);
        let (Some(0x80), Some(body)) = (rest.u8(), rest.counted()) else { panic!("{packet:02x?}") };
        let mut body = Bytes(body);
        let counted = |bytes: &[u8]| [&[bytes.len() as u8], bytes].concat();
        let parameters = counted(&[body.counted().unwrap(), b"more"].concat());
        let begin = counted(&[&parameters, body.rest(), b"more"].concat());
        // The settings give up as many bytes as the record gains, so that the stream's offsets hold.
        *packet = [&packet[..=at], &counted(&MARK[8..]), &[0x80], &begin, rest.0].concat();
    }));
    assert_eq!(pair.session.roster().settings, &MARK[8..]);
    pair.assert_sound(Status::Playing);
}
