//! Little-endian integers, varints and counted byte strings.
//!
//! On firmware most of these stay out of line: a Cortex-M0 reads and writes such a number byte by byte, so a call is shorter.

/// The CRC-32 of zip and Ethernet.
pub(crate) static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

/// Reads from the front of a slice. Every method gives `None` when the bytes run out.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub(crate) fn bytes(&mut self, len: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..len)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (first, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*first)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u64(&mut self) -> Option<u64> {
        let low = self.u32()?;
        Some(u64::from(self.u32()?) << 32 | u64::from(low))
    }

    /// An integer of `len` bytes, at most four.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn uint(&mut self, len: usize) -> Option<u32> {
        Some(self.bytes(len)?.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    /// Seven bits a byte, low group first. `None` also if it passes 64 bits.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn varint64(&mut self) -> Option<u64> {
        let mut value = 0;
        let mut shift = 0;
        loop {
            let byte = self.u8()?;
            if shift == 63 && byte > 1 {
                return None;
            }
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
            shift += 7;
        }
    }

    /// A varint that must fit `T`, and 32 bits.
    pub(crate) fn varint<T: TryFrom<u32>>(&mut self) -> Option<T> {
        const { assert!(size_of::<T>() <= 4) };
        T::try_from(self.varint32()?).ok()
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn varint32(&mut self) -> Option<u32> {
        self.varint64()?.try_into().ok()
    }

    /// A varint length, then that many bytes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn counted(&mut self) -> Option<&'a [u8]> {
        let len = self.varint32()? as usize;
        self.bytes(len)
    }
}

/// Fills a slice from the front. Running out of space shows only in [`Writer::finish`].
pub(crate) struct Writer<'a> {
    buffer: &'a mut [u8],
    /// What was asked for, which may be more than fits.
    len: usize,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, len: 0 }
    }

    /// How many bytes `write` produces.
    pub(crate) fn measure(write: &dyn Fn(&mut Writer<'_>)) -> usize {
        let mut nowhere = Writer::new(&mut []);
        write(&mut nowhere);
        nowhere.len
    }

    /// The length asked for so far, whether or not it fits.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// The length written, or `None` if it did not fit.
    pub(crate) fn finish(self) -> Option<usize> {
        (self.len <= self.buffer.len()).then_some(self.len)
    }

    /// The length written, where the caller has made sure of the space.
    pub(crate) fn finish_reserved(self) -> usize {
        let len = self.finish();
        debug_assert!(len.is_some(), "what did not fit was dropped");
        len.unwrap_or(0)
    }

    pub(crate) fn remaining(&self) -> usize {
        self.buffer.len().saturating_sub(self.len)
    }

    /// Moves past `len` bytes and returns them to be filled; empty if they do not fit.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn reserve(&mut self, len: usize) -> &mut [u8] {
        let start = self.len;
        // No slice is longer, and this leaves single bytes no way to wrap it.
        self.len = start.saturating_add(len).min(isize::MAX as usize);
        self.buffer.get_mut(start..self.len).unwrap_or_default()
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        crate::mem::copy(self.reserve(bytes.len()), bytes);
        self
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u8(&mut self, value: u8) -> &mut Self {
        if let Some(byte) = self.buffer.get_mut(self.len) {
            *byte = value;
        }
        self.len = self.len.wrapping_add(1);
        self
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u16(&mut self, value: u16) -> &mut Self {
        if let [low, high] = self.reserve(2) {
            [*low, *high] = value.to_le_bytes();
        }
        self
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u32(&mut self, value: u32) -> &mut Self {
        self.uint(value, 4)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn u64(&mut self, value: u64) -> &mut Self {
        self.bytes(&value.to_le_bytes())
    }

    /// Adds `bits` to a byte that has been written.
    pub(crate) fn set_bits(&mut self, position: usize, bits: u8) {
        self.buffer.get_mut(position).into_iter().for_each(|byte| *byte |= bits);
    }

    /// The low `len` bytes of `value`.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn uint(&mut self, mut value: u32, len: usize) -> &mut Self {
        for _ in 0..len {
            self.u8(value as u8);
            value >>= 8;
        }
        self
    }

    pub(crate) fn varint(&mut self, value: impl Into<u64>) -> &mut Self {
        self.varint64(value.into())
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn varint64(&mut self, mut value: u64) -> &mut Self {
        while value >= 0x80 {
            self.u8(value as u8 | 0x80);
            value >>= 7;
        }
        self.u8(value as u8)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn counted(&mut self, bytes: &[u8]) -> &mut Self {
        self.varint(bytes.len() as u64).bytes(bytes)
    }

    /// Writes what `write` produces behind its length, so that a reader can skip it.
    pub(crate) fn section(&mut self, write: &dyn Fn(&mut Writer<'_>)) -> &mut Self {
        self.varint(Self::measure(write) as u64);
        write(self);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_match_their_bytes() {
        let largest = [0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 1];
        for (value, bytes) in [(0, &[0][..]), (127, &[0x7F]), (300, &[0xAC, 2]), (u64::MAX, &largest)] {
            let mut buffer = [0; 10];
            let mut writer = Writer::new(&mut buffer);
            writer.varint(value);
            let len = writer.finish().unwrap();
            assert_eq!(&buffer[..len], bytes);
            assert_eq!(Reader::new(bytes).varint64(), Some(value));
        }
    }

    #[test]
    fn bad_varints_are_refused() {
        assert_eq!(Reader::new(&[0x80]).varint64(), None);
        assert_eq!(Reader::new(&[0xFF; 11]).varint64(), None);
        assert_eq!(Reader::new(&[0xAC, 2]).varint::<u8>(), None);
    }

    #[test]
    fn overflow_shows_at_the_end() {
        let mut buffer = [0; 3];
        let mut writer = Writer::new(&mut buffer);
        writer.u16(1).u16(2);
        assert_eq!(writer.finish(), None);
    }
}
