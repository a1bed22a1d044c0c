//! Every message against its literal bytes, in both directions.

use super::hello::{Hello, Welcome};
use super::inputs::{Advance, Inputs, Layout};
use super::message::ClientMessage;
use super::record::{Clock, PeerRef, Record};
use super::timing::{Span, Timing};
use super::{Item, ParseError, split};
use crate::auth::Digest;
use crate::codec::Writer;
use crate::frame_sync::{EndReason, Frame, LeaveReason, Mode, RoomConfig, Seats};
use crate::time::Instant;
use std::vec::Vec;

const LAYOUT: Layout = Layout { seats: 4, input_bytes: 2 };
const FRAME: Frame = Frame(0x0102_0304);
const WHO: PeerRef = PeerRef { peer: 3, generation: 0xBEEF };

fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<u8> =
        text.chars().filter_map(|digit| digit.to_digit(16)).map(|digit| digit as u8).collect();
    digits.chunks(2).map(|pair| pair[0] << 4 | pair[1]).collect()
}

fn written(write: impl FnOnce(&mut Writer<'_>)) -> Vec<u8> {
    let mut buffer = [0; 256];
    let mut out = Writer::new(&mut buffer);
    write(&mut out);
    let len = out.finish().unwrap();
    buffer[..len].into()
}

fn message(stream: &[u8]) -> Option<(ClientMessage<'_>, usize)> {
    let Ok((Item::Other { kind, body }, len)) = split(stream, LAYOUT) else { return None };
    Some((ClientMessage::read_body(kind, body)?, len))
}

#[test]
fn records() {
    let at = Instant::from_micros(300);
    let agreed = Some(&Digest([0xAA; 16]));
    for (record, text) in [
        (Record::Join { seat: 2, frame: FRAME }, "81 05 02 04030201"),
        (Record::Leave { seat: 2, reason: LeaveReason::Kicked }, "82 02 02 03"),
        (Record::Command { seat: 1, bytes: b"hi" }, "83 03 01 6869"),
        (Record::RelayCommand { frame: FRAME, bytes: b"hi" }, "84 06 04030201 6869"),
        (Record::Clock(Clock { frame: FRAME, at, stop: None }), "85 07 04030201 ac02 00"),
        (Record::Clock(Clock { frame: FRAME, at, stop: Some(Frame(9)) }), "85 0b 04030201 ac02 01 09000000"),
        (Record::Lobby { ready: Seats(0x105), owner: 2 }, "86 03 8502 02"),
        (Record::Settings(b"map"), "87 03 6d6170"),
        (Record::Start { seed: 7 }, "88 08 0700000000000000"),
        (Record::End { frame: FRAME, reason: EndReason::LogFull }, "89 05 04030201 03"),
        (Record::Entered(WHO), "8a 03 03efbe"),
        (Record::Verdict { frame: FRAME, digest: None }, "8b 05 04030201 00"),
        (Record::Tie { frame: FRAME }, "8f 04 04030201"),
        (
            Record::Verdict { frame: FRAME, digest: agreed },
            "8b 15 04030201 01 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
        ),
        (
            Record::Dissent { frame: FRAME, who: WHO, is_tie: true, seats: Seats(6) },
            "8c 09 04030201 03efbe 01 06",
        ),
        (Record::Timing(Seats(2), timing()), "90 09 02 9001 d000 d800 feff"),
        (Record::Rematch { asked: Seats(1), present: Seats(0x81) }, "91 03 01 8101"),
        (Record::Upload { frame: FRAME, who: WHO, serial: 9 }, "8d 08 04030201 03efbe 09"),
        (Record::UploadOver, "8e 00"),
    ] {
        let bytes = hex(text);
        assert_eq!(written(|out| record.write(out)), bytes);
        assert_eq!(Record::read(&bytes, LAYOUT), Ok((record, bytes.len())));
        assert!(
            (0..bytes.len()).all(|len| Record::read(&bytes[..len], LAYOUT) == Err(ParseError::Incomplete))
        );
    }
}

#[test]
fn unknown_kinds_and_added_fields_are_skipped() {
    assert_eq!(Record::read(&hex("f0 02 0102 81"), LAYOUT), Ok((Record::Unknown, 4)));
    assert_eq!(message(&hex("f0 02 0102 81")), Some((ClientMessage::Unknown, 4)));
    assert_eq!(Record::read(&hex("8a 05 03efbe 0102"), LAYOUT), Ok((Record::Entered(WHO), 7)));
    assert_eq!(Record::read(&hex("8a 02 03ef"), LAYOUT), Err(ParseError::Malformed));
}

#[test]
fn client_messages() {
    let digest = Digest([0xAA; 16]);
    for (message, text) in [
        (ClientMessage::Seek(FRAME), "80 04 04030201"),
        (ClientMessage::Command { local: 1, bytes: b"hi" }, "81 03 01 6869"),
        (
            ClientMessage::Vote { frame: FRAME, epoch: true, digest, held: Some(256) },
            "82 17 04030201 01 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 8102",
        ),
        (
            ClientMessage::Vote { frame: FRAME, epoch: false, digest, held: None },
            "82 16 04030201 00 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 00",
        ),
        (ClientMessage::Enter, "83 00"),
        (ClientMessage::Reload, "84 00"),
        (ClientMessage::Leave, "85 00"),
        (ClientMessage::Ready { is_ready: true, settings: 0x0403_0201 }, "86 05 01 01 02 03 04"),
        (ClientMessage::Settings(b"map"), "87 03 6d6170"),
        (ClientMessage::Pause(false), "88 01 00"),
        (ClientMessage::Kick { seat: 2, epoch: true, read: 0x1234 }, "89 04 02 01 34 12"),
        (ClientMessage::End, "8a 00"),
        (ClientMessage::Timing(timing()), "8b 08 9001 d000 d800 feff"),
        (ClientMessage::Rematch, "8c 00"),
        (ClientMessage::BadSnapshot, "8d 00"),
    ] {
        let bytes = hex(text);
        assert_eq!(written(|out| message.write(out)), bytes);
        assert_eq!(self::message(&bytes), Some((message, bytes.len())));
    }
}

#[test]
fn inputs() {
    let wide = Layout { seats: 9, input_bytes: 1 };
    let long = Layout { seats: 1, input_bytes: 9 };
    for (layout, advance, filled, new, text) in [
        (LAYOUT, 0b1111, 0, "0000 0000 0000 0000", "00"),
        (LAYOUT, 0b1111, 0, "0000 0100 0000 0203", "0a 0100 0203"),
        (LAYOUT, 0b0110, 0b0100, "0000 0100 0000 0000", "62 06 04 0100"),
        (wide, 0x1FF, 0, "07 00 00 00 00 00 00 00 09", "10 0101 07 09"),
        (long, 1, 0, "00 05 00 00 00 00 00 06 07", "01 82 05 06 01 07"),
    ] {
        let (new, bytes) = (hex(new), hex(text));
        let mut table = std::vec![0; new.len()];
        let seats =
            Advance { taken: Seats::first(layout.seats), advance: Seats(advance), filled: Seats(filled) };
        assert_eq!(written(|out| Inputs::write(out, layout, seats, &table, &new)), bytes);

        let Ok((Record::Inputs(read), len)) = Record::read(&bytes, layout) else { panic!("{text}") };
        read.apply(&mut table, layout.input_bytes.into(), |seat| seat);
        assert_eq!((read.advance.unwrap_or(seats.taken), read.filled), (seats.advance, seats.filled));
        assert_eq!((table, len), (new, bytes.len()));
    }
}

fn timing() -> Timing {
    let [round_trip, path, input_lead, game_lead] = [102_400, 53_248, 55_296, -512].map(Span::new);
    Timing { round_trip, path, input_lead, game_lead }
}

#[test]
fn hello_and_welcome() {
    let mut room = RoomConfig::new(0x0102_0304, 1, 256);
    (room.mode, room.late_join, room.held, room.settings) = (Mode::Match, true, &[0x0F], b"m");
    (room.wait_for_late, room.tick_fraction) = (true, 7275);
    let hello = Hello { has_lobbies: true, has_compression: false, ..Hello::new(2, true, room) };
    let bytes =
        hex("02 05 1f 04030201 14 01 04 01 0b 8002 20 f403 d00f 904e 9875 fa01 e807 010f 00 016d eb38");
    assert_eq!(written(|out| hello.write(out)), bytes);
    assert_eq!(Hello::read(&bytes), Some(hello));
    let (welcome, bytes) =
        (Welcome { peer: 2, seats: Seats(6), is_trusted: true, is_clustered: false }, [2, 6, 0, 0, 0, 1]);
    assert_eq!((welcome.to_bytes(), Welcome::from_bytes(bytes)), (bytes, welcome));
}
