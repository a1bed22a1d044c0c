//! Every message against its literal bytes, in both directions.

use super::Unread;
use super::handshake::{Accept, Cookie, Handshake, Hello};
use super::inputs::{Advance, Inputs, Layout};
use super::order::Order;
use super::packet::{Down, FromClient, FromRelay, Piece, Probe, Up};
use super::record::{Clock, Record, Who};
use crate::auth::Digest;
use crate::codec::Writer;
use crate::frame_sync::{
    EndReason, Frame, LeaveReason, Mode, Refusal, ResumeToken, RoomConfig, Seats, Setting,
};
use crate::time::{Duration, Instant, Ping, Pong};
use std::vec::Vec;

const LAYOUT: Layout = Layout { seats: 4, input_bytes: 2 };
const FRAME: Frame = Frame(0x0102_0304);
const WHO: Who = Who { peer: 3, turn: 0xBEEF };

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

#[test]
fn records() {
    let at = Instant::from_micros(300);
    let agreed = Some(Digest([0xAA; 16]));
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
        (Record::Dissent { frame: FRAME, who: WHO, is_tie: true }, "8c 08 04030201 03efbe 01"),
        (Record::Upload { frame: FRAME, who: WHO, serial: 9 }, "8d 08 04030201 03efbe 09"),
        (Record::UploadOver, "8e 00"),
    ] {
        let bytes = hex(text);
        assert_eq!(written(|out| record.write(out)), bytes);
        assert_eq!(Record::read(&bytes, LAYOUT), Ok((record, bytes.len())));
        assert!((0..bytes.len()).all(|len| Record::read(&bytes[..len], LAYOUT) == Err(Unread::Incomplete)));
    }
}

#[test]
fn unknown_kinds_and_added_fields_are_skipped() {
    assert_eq!(Record::read(&hex("f0 02 0102 81"), LAYOUT), Ok((Record::Unknown, 4)));
    assert_eq!(Order::read(&hex("f0 02 0102 81"), LAYOUT), Ok((Order::Unknown, 4)));
    assert_eq!(Record::read(&hex("8a 05 03efbe 0102"), LAYOUT), Ok((Record::Entered(WHO), 7)));
    assert_eq!(Record::read(&hex("8a 02 03ef"), LAYOUT), Err(Unread::Malformed));
}

#[test]
fn orders() {
    let digest = Digest([0xAA; 16]);
    for (order, text) in [
        (Order::Seek(FRAME), "80 04 04030201"),
        (Order::Command { local: 1, bytes: b"hi" }, "81 03 01 6869"),
        (
            Order::Vote { frame: FRAME, epoch: true, digest, held: Some(256) },
            "82 17 04030201 01 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 8102",
        ),
        (
            Order::Vote { frame: FRAME, epoch: false, digest, held: None },
            "82 16 04030201 00 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 00",
        ),
        (Order::Enter, "83 00"),
        (Order::Reload, "84 00"),
        (Order::Leave, "85 00"),
        (Order::Ready { is_ready: true, settings: 0x0403_0201 }, "86 05 01 01 02 03 04"),
        (Order::Settings(b"map"), "87 03 6d6170"),
        (Order::Pause(false), "88 01 00"),
        (Order::Kick { seat: 2, epoch: true, read: 0x1234 }, "89 04 02 01 34 12"),
        (Order::End, "8a 00"),
    ] {
        let bytes = hex(text);
        assert_eq!(written(|out| order.write(out)), bytes);
        assert_eq!(Order::read(&bytes, LAYOUT), Ok((order, bytes.len())));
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

#[test]
fn data_packets() {
    let piece = Piece { offset: 0x0506, bytes: b"x" };
    let up = Up { epoch: true, ack: 0x0102, probe: Some(Probe { ping: Ping(9), round_trip: 6, queue: 1 }) };
    assert_eq!((up.kind(), written(|out| up.write(out))), (0x43, hex("0201 09000000 06 01")));
    assert_eq!(
        FromClient::read(0x43, &hex("0201 09000000 06 01 0605 78")),
        Some(FromClient::Data(up, piece))
    );
    assert_eq!(FromClient::read(0x20, &hex("07 0605 78")), Some(FromClient::Upload { serial: 7, piece }));

    let pong = Pong { ping: Ping(9), received: Instant::from_micros(300), held: Duration::from_micros(5) };
    let down =
        Down { epoch: false, at_end: true, ack: 0x0102, pong: Some(pong), upload_ack: Some((7, 0x0304)) };
    assert_eq!((down.kind(), written(|out| down.write(out))), (0x8D, hex("0201 09000000 ac02 05 07 0403")));
    let bytes = hex("0201 09000000 ac02 05 07 0403 0605 78");
    assert_eq!(FromRelay::read(0x8D, &bytes), Some(FromRelay::Data(down, piece)));
    assert_eq!(FromRelay::read(0x10, &[3]), Some(FromRelay::Close(Some(LeaveReason::Kicked))));

    // A half-duplex line echoes what is sent on it.
    assert_eq!((FromClient::read(0x8D, &bytes), FromRelay::read(0x40, &bytes)), (None, None));
}

#[test]
fn handshake_packets() {
    let (echo, cookie) = (0x0A0B_0C0D, Cookie([1, 2, 3, 4, 5, 6, 7, 8]));
    let accept = Accept { relay_nonce: 5, peer: 2, seats: Seats(6), trusted: true };
    let refusal = Refusal::Differs { setting: Setting::TickHz, room: 60 };
    for (packet, text) in [
        (Handshake::Knock { echo, oldest: 1, newest: 2 }, "01 0d0c0b0a 01 02 000000000000000000"),
        (Handshake::Challenge { echo, version: 1, cookie }, "02 0d0c0b0a 01 0102030405060708"),
        (Handshake::Hello { cookie, total: 300, unit: 2, bytes: b"x" }, "03 0102030405060708 2c01 02 78"),
        (Handshake::Accept { echo, accept }, "04 0d0c0b0a 0500000000000000 02 06000000 01 00"),
        (Handshake::Refuse { echo, refusal }, "05 0d0c0b0a 02 02 3c000000"),
        (Handshake::Refuse { echo, refusal: Refusal::Ticket(403) }, "05 0d0c0b0a 05 00 93010000"),
        (Handshake::Unknown { id: 0xBEEF }, "06 efbe"),
    ] {
        assert_eq!(written(|out| packet.write(out)), hex(text));
        assert_eq!(Handshake::read(&hex(text)), Some(packet));
    }
}

#[test]
fn hello() {
    let mut room = RoomConfig::new(0x0102_0304, 1, 256);
    (room.mode, room.late_join, room.held, room.settings) = (Mode::Match, true, &[0x0F], b"m");
    let hello = Hello {
        moving: false,
        keyed: true,
        nonce: 7,
        seats: 2,
        packet_bytes: 32,
        receive_window: 512,
        link_rate: 1000,
        room_name: "é",
        room,
        resume: Some(ResumeToken([0xAA; 16])),
        ticket: b"t",
    };
    let bytes = hex("02 02 00 0700000000000000 02 2000 0002 e8030000 02 c3a9
        1d 04030201 14 01 04 01 03 8002 20 f403 d00f 904e 9875 fa01 e807 010f 00 016d
        10 aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa 01 74");
    assert_eq!(written(|out| hello.write(out)), bytes);
    assert_eq!(Hello::read(&bytes), Some(hello));
}
