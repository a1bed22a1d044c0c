//! Headers and records against their bytes, both ways. The bytes were worked out in Python, from the manual.

use std::vec::Vec;

use bytemuck::Zeroable;

use super::*;
use crate::math::{Fixed, Vec3};
use crate::state_sync::literals::{hex, written};
use crate::state_sync::reckon::Motion;
use crate::state_sync::replication::{ClientId, Kind, ObjectId, Rules};

const NOW: Instant = Instant::from_secs(10);
const KINDS: [Kind; 1] = [Kind { top_acceleration: Fixed::from_int(10), ..Kind::new(Fixed::from_int(10)) }];
const RULES: Rules<'_> = Rules::new(7, flat(100, 100), &KINDS);

const fn flat(x: i32, y: i32) -> Vec3 {
    Vec3::new(Fixed::from_int(x), Fixed::from_int(y), Fixed::ZERO)
}

fn read(bytes: &[u8]) -> Option<Record<'_>> {
    let mut reader = Reader::new(bytes);
    Record::read(NOW, &RULES.format(), &mut reader).inspect(|_| assert!(reader.rest().is_empty()))
}

fn header(channel: &mut Channel) -> Vec<u8> {
    written(|out| channel.write_header(out))
}

#[test]
fn records_match_their_bytes() {
    let path = |model, epoch| {
        Some((Path::new(model, NOW, &Motion::new(flat(1, -2), flat(3, 0), flat(0, -10))), epoch))
    };
    let identity = |id, kind, owner| Some(Identity { id, kind, owner });
    let bare = Record { key: 5, identity: None, path: None, state: None, gone: None };
    let spawn = identity(ObjectId::by_client(ClientId(3), 9).0, 7, 0);
    for (record, text) in [
        (
            Record { identity: identity(300, 7, 4), path: path(Model::Rpw, 2), state: Some(b"hi"), ..bare },
            "1c ac02 07 04 05102783020800fc81010000026869",
        ),
        (Record { path: path(Model::Static, 0), state: Some(b""), ..bare }, "18 05102701000800fc01"),
        (
            Record { path: path(Model::Static, 0), gone: Some(DespawnReason::Ended), ..bare },
            "09 05102701000800fc01",
        ),
        (
            Record { identity: identity(300, 0, 0), gone: Some(DespawnReason::OutOfView), ..bare },
            "06 ac02 00 00 05",
        ),
        (
            Record { identity: identity(300, 0, 0), gone: Some(DespawnReason::Refused), ..bare },
            "07 ac02 00 00 05",
        ),
        (Record { key: 300, path: path(Model::Rpw, 31), ..bare }, "08 ac021027031f0800fc81010000"),
        (
            Record { key: 0, identity: spawn, path: path(Model::Rvw, 0), state: Some(b""), gone: None },
            "1c 8980808308 07 00 00102704000800fc810100000058",
        ),
    ] {
        assert_eq!(written(|out| assert!(record.write(NOW, &RULES.format(), out))), hex(text), "{record:?}");
        assert_eq!(read(&hex(text)), Some(record));
    }
}

#[test]
fn an_unknown_flag_an_id_of_zero_and_other_models_are_malformed() {
    for text in ["20 05", "04 00 00 00 05", "08 05102702000800fc81010000", "08 0510270000"] {
        assert_eq!(read(&hex(text)), None, "{text}");
    }
}

#[test]
fn a_header_names_the_newest_datagram_and_the_missing_ones() {
    let mut channel = Channel::zeroed();
    assert_eq!(header(&mut channel), hex("0100 0000 00"));
    for text in ["0100 0000 00", "0b00 0100 00", "0900 0100 00"] {
        let sequence = channel.read_header(&mut Reader::new(&hex(text))).unwrap();
        channel.acknowledge(sequence, true);
    }
    assert_eq!(header(&mut channel), hex("0200 0b00 fd03"));
}

#[test]
fn the_fingerprint_keeps_its_value() {
    assert_eq!(RULES.fingerprint(), 0xAF32_2E6E);
}
