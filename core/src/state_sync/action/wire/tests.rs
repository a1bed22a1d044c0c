//! Every message against its bytes, both ways.

use std::vec::Vec;

use super::*;
use crate::codec::Writer;
use crate::math::Rng;
use crate::state_sync::action::digest::{mark, proof};
use crate::state_sync::action::kinds::KindTable;
use crate::state_sync::action::{ActionId, ClientId, CloseReason, Kind, List, Policy, Rules};
use crate::state_sync::literals::{hex, written};
use crate::time::Duration;

const TOKEN: u32 = 0x4433_2211;
const CLIENT: ClientId = ClientId(3);
const ID: ActionId = ActionId(0x0102);
const SEGMENT: Segment<'_> = Segment { offset: 0x0B0A, bytes: b"hi" };

fn wire(policy: Policy) -> WireAction<'static> {
    WireAction { policy, kind: 7, id: ID, stamp: Stamp(0x0D0C_0B0A), payload: b"hi" }
}

#[test]
fn messages_match_their_bytes() {
    let answer = |report| Message::Answer(Answer { decided: 1, served: 2, report });
    for (message, text) in [
        (Message::Act(wire(Policy::Predict)), "00 07 0201 0a0b0c0d 6869"),
        (Message::Act(wire(Policy::Verify)), "01 07 0201 0a0b0c0d 6869"),
        (Message::Act(wire(Policy::Mutual)), "02 07 0201 0a0b0c0d 6869"),
        (Message::Show(Some(CLIENT), wire(Policy::Predict)), "04 04 07 0201 0a0b0c0d 6869"),
        (Message::Show(Some(CLIENT), wire(Policy::Verify)), "05 04 07 0201 0a0b0c0d 6869"),
        (Message::Show(None, wire(Policy::Mutual)), "06 00 07 0201 0a0b0c0d 6869"),
        (Message::Confirm(ID), "08 0201"),
        (Message::Refuse { id: ID, kind: 7, code: 42 }, "09 0201 07 2a"),
        (
            Message::Listing(Listing {
                peer: CLIENT,
                token: TOKEN,
                secret: [0xEE; 16],
                is_direct: true,
                lists: 5,
                clock_offset: -2,
                status: b"hi",
            }),
            "0a 03 11223344 eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee 85 feffffffffffffff 02 6869",
        ),
        (Message::Gone(CLIENT), "0b 03"),
        (Message::Challenge(0x0807_0605_0403_0201), "0c 0102030405060708"),
        (answer(None), "0d 0100000000000000 0200000000000000 00"),
        (
            answer(Some(PeerReport { actor: CLIENT, token: TOKEN, id: ID, mark: 9 })),
            "0d 0100000000000000 0200000000000000 04 11223344 0201 0900000000000000",
        ),
        (Message::Detour { peer: CLIENT, token: TOKEN, segment: SEGMENT }, "0e 03 11223344 0a0b 6869"),
        (Message::Unknown, "ff"),
    ] {
        assert_eq!(written(|out| message.write(out)), hex(text), "{message:?}");
        assert_eq!(Message::parse(&hex(text)), Some(message));
    }
}

#[test]
fn close_reasons_keep_their_codes() {
    use CloseReason::*;
    let reasons = [Other, Quit, TimedOut, Kicked, TooSlow, Misbehaved, Version, Rules, Full, Expired, Other];
    assert!((0..=9).chain([99]).map(CloseReason::from_code).eq(reasons));
}

#[test]
fn hashes_keep_their_values() {
    // Worked out in Python.
    let mark = mark(Some(CLIENT), &wire(Policy::Mutual));
    assert_eq!((mark, proof(5, [mark, 1].into_iter())), (0x8D7C_63D9_A6A8_FCC4, 0x0AF3_C8C3_A119_E679));

    let second = Duration::from_secs(1);
    let kinds =
        [Kind::new(Policy::Verify, second).heard_by(List::Local), Kind::new(Policy::Combined, second)];
    let rules = Rules { important_percent: 0, ..Rules::new(7, &kinds) };
    let mut memory = [0; 32];
    let kinds = KindTable::new(&rules, &mut crate::mem::Arena::new(&mut memory));
    assert_eq!(kinds.fingerprint, 0xDCAF_32AF);
}

#[test]
fn the_longest_messages_are_as_long_as_the_tables_assume() {
    let (peer, token) = (ClientId(1023), TOKEN);
    let len = |message: Message<'_>| Writer::measure(&|out| _ = out.section(&|out| message.write(out)));
    let listing = Listing {
        peer,
        token,
        secret: [0; 16],
        is_direct: true,
        lists: 7,
        clock_offset: 0,
        status: &[0; 255],
    };
    assert_eq!(len(Message::Listing(listing)), 255 + MESSAGE_OVERHEAD);
    let report = Some(PeerReport { actor: peer, token, id: ID, mark: 0 });
    assert_eq!(len(Message::Answer(Answer { decided: 0, served: 0, report })), Answer::MAX_BYTES);
}

#[test]
fn junk_is_refused_or_survives_a_round_trip() {
    let (mut rng, mut parsed) = (Rng::new(1), 0);
    for _ in 0..50_000 {
        let mut bytes: Vec<_> =
            (0..=rng.below(70)).map(|_| (rng.next_u32() >> rng.below(32)) as u8).collect();
        bytes[0] = rng.below(16) as u8;
        if let Some(message) = Message::parse(&bytes) {
            assert_eq!(Message::parse(&written(|out| message.write(out))), Some(message));
            parsed += 1;
        }
    }
    assert!((5000..49_000).contains(&parsed), "{parsed:?}");
}
