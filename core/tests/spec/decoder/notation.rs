//! "Notation" in `docs/wire.md`. `None` means that the bytes ran out.

use std::hash::Hasher;

use blake2::Digest as _;

pub type Key = [u8; 16];
pub type Digest = [u8; 16];

pub fn digest(bytes: &[u8]) -> Digest {
    blake2::Blake2s::<blake2::digest::consts::U16>::digest(bytes).into()
}

pub fn own_digest(value: u64) -> Digest {
    [value.to_le_bytes(), *b"own game"].concat().try_into().unwrap()
}

/// The round trip, the path, the inputs' aim and the game's lead, in microseconds.
pub type Timing = [i32; 4];

pub fn tag(key: &Key, prefix: &[u8], bytes: &[u8]) -> [u8; 8] {
    let mut hasher = siphasher::sip::SipHasher24::new_with_key(key);
    hasher.write(&[prefix, bytes].concat());
    hasher.finish().to_le_bytes()
}

/// Checks the tag that ends `bytes`, and returns the rest.
#[track_caller]
pub fn untagged<'a>(key: &Key, prefix: &[u8], bytes: &'a [u8]) -> &'a [u8] {
    let (rest, found) = bytes.split_last_chunk().unwrap();
    assert_eq!(*found, tag(key, prefix, rest), "the tag of {bytes:02x?}");
    rest
}

pub fn seats_of(mask: u32) -> impl Iterator<Item = u8> {
    (0..32).filter(move |seat| mask >> seat & 1 == 1)
}

/// Reads all of `bytes`. Readers may ignore further fields, but the manual must list each one that is sent today.
#[track_caller]
pub fn whole<'a, T>(bytes: &'a [u8], read: impl FnOnce(&mut Bytes<'a>) -> Option<T>) -> T {
    let mut rest = Bytes(bytes);
    let Some(value) = read(&mut rest) else { panic!("too short: {bytes:02x?}") };
    assert!(rest.0.is_empty(), "{:02x?} is left of {bytes:02x?}", rest.0);
    value
}

pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    pub fn rest(&mut self) -> &'a [u8] {
        std::mem::take(&mut self.0)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn varint(&mut self) -> Option<u64> {
        let byte = self.u8()?;
        Some(u64::from(byte & 0x7F) | if byte < 0x80 { 0 } else { self.varint()? << 7 })
    }

    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let len = self.varint()?;
        self.take(len as usize)
    }

    pub fn mask(&mut self, seats: u8) -> Option<u32> {
        let bytes = self.take(seats.div_ceil(8).into())?;
        Some(bytes.iter().rfold(0, |mask, &byte| mask << 8 | u32::from(byte)))
    }

    pub fn timing(&mut self) -> Option<Timing> {
        Some([self.u16()?, self.u16()?, self.u16()?, self.u16()?].map(|span| i32::from(span as i16) * 256))
    }

    pub fn change(&mut self, input: &mut [u8]) -> Option<()> {
        let is_short = input.len() <= 2;
        for group in input.chunks_mut(8) {
            let changed = if is_short { (1 << group.len()) - 1 } else { self.u8()? };
            for index in seats_of(changed.into()) {
                group[usize::from(index)] = self.u8()?;
            }
        }
        Some(())
    }

    /// The rest of an input record that began with `first`. Returns the seats that advance, and those filled.
    pub fn inputs(&mut self, first: u8, taken: u32, inputs: &mut [Vec<u8>]) -> Option<(u32, u32)> {
        let seats = inputs.len() as u8;
        let mut mask_or =
            |bit: u8, default: u32| if first & bit == 0 { Some(default) } else { self.mask(seats) };
        let (advancing, filled) = (mask_or(0x40, taken)?, mask_or(0x20, 0)?);
        let changed = mask_or(0x10, (first & 0x0F).into())?;
        assert_eq!((advancing & !taken, (filled | changed) & !advancing), (0, 0));
        for seat in seats_of(changed) {
            self.change(&mut inputs[usize::from(seat)])?;
        }
        Some((advancing, filled))
    }
}
