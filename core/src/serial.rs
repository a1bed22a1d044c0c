//! Packets over a stream of bytes that may be lost, changed or made up, such as a UART.
//!
//! A frame is a zero, the COBS encoding of a packet and its CRC-32, and a zero. No other byte of it is zero, so a
//! [`Decoder`] finds the next frame after any noise.
//!
//! ```
//! use tickwire::serial::{Decoder, encode, frame_bytes};
//!
//! let mut frame = [0; frame_bytes(64)];
//! let frame = encode(b"hello", &mut frame)?;
//!
//! let mut memory = [0; Decoder::memory_bytes(64)];
//! let mut decoder = Decoder::new(&mut memory);
//! for mut arrived in [b"noise", &frame[..3], &frame[3..]] {
//!     while let Some(packet) = decoder.poll_packet(&mut arrived) {
//!         assert_eq!(packet, b"hello");
//!     }
//! }
//! assert_eq!((decoder.traffic().packets_received, decoder.traffic().damaged), (2, 1));
//! # Ok::<(), tickwire::serial::EncodeError>(())
//! ```

use core::fmt;

use crate::mem::{Table, clamped_mut};

const CRC_BYTES: usize = 4;
/// The code of a block that is as long as can be, and so stands for no zero.
const FULL_BLOCK: u8 = 0xFF;

/// The most bytes that the frame of a packet takes: 7 more up to 249 bytes, and 1 more for each further 254.
pub const fn frame_bytes(packet_bytes: usize) -> usize {
    let body = packet_bytes.saturating_add(CRC_BYTES);
    // The Cortex-M0 cannot divide, and most packets are short.
    let full_blocks = if body < 254 { 0 } else { body / 254 };
    body.saturating_add(full_blocks + 3)
}

/// Writes the frame of `packet` at the start of `buffer`, which must hold [`frame_bytes`].
pub fn encode<'b>(packet: &[u8], buffer: &'b mut [u8]) -> Result<&'b [u8], EncodeError> {
    let frame = buffer.get_mut(..frame_bytes(packet.len())).ok_or(EncodeError::BufferTooSmall)?;
    let len = stuff([packet, &crc32(packet)], frame);
    len.and_then(|len| frame.get(..len)).ok_or(EncodeError::BufferTooSmall)
}

/// Writes the parts in COBS between two zeros, and gives the length.
#[inline(never)]
fn stuff(parts: [&[u8]; 2], frame: &mut [u8]) -> Option<usize> {
    let (space, mut places) = (frame.len(), frame.iter_mut());
    *places.next()? = 0;
    let (mut code_place, mut code) = (places.next()?, 1);
    for part in parts {
        for &byte in part {
            if byte != 0 {
                *places.next()? = byte;
                code += 1;
            }
            if byte == 0 || code == FULL_BLOCK {
                *code_place = code;
                (code_place, code) = (places.next()?, 1);
            }
        }
    }
    (*code_place, *places.next()?) = (code, 0);
    Some(space - places.len())
}

/// The CRC-32 of zip and Ethernet, four bits at a time. A table for whole bytes would take 1 KiB of flash.
fn crc32(bytes: &[u8]) -> [u8; CRC_BYTES] {
    const TABLE: [u32; 16] = [
        0x0000_0000,
        0x1DB7_1064,
        0x3B6E_20C8,
        0x26D9_30AC,
        0x76DC_4190,
        0x6B6B_51F4,
        0x4DB2_6158,
        0x5005_713C,
        0xEDB8_8320,
        0xF00F_9344,
        0xD6D6_A3E8,
        0xCB61_B38C,
        0x9B64_C2B0,
        0x86D3_D2D4,
        0xA00A_E278,
        0xBDBD_F21C,
    ];
    let step = |crc: u32| crc >> 4 ^ TABLE.get(crc as usize % 16).unwrap_or(&0);
    (!bytes.iter().fold(u32::MAX, |crc, &byte| step(step(crc ^ u32::from(byte))))).to_le_bytes()
}

/// Copies what fits of the bytes before the first zero, and gives how many that was.
#[inline(never)]
fn copy_to_zero(to: &mut [u8], from: &[u8]) -> usize {
    let mut count = 0;
    while let (Some(place), Some(&byte @ 1..)) = (to.get_mut(count), from.get(count)) {
        (*place, count) = (byte, count + 1);
    }
    count
}

/// Why a frame was not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum EncodeError {
    /// The buffer is shorter than [`frame_bytes`].
    BufferTooSmall,
}

impl fmt::Display for EncodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::BufferTooSmall => "the buffer is too small for the packet's frame",
        })
    }
}

impl core::error::Error for EncodeError {}

/// What a [`Decoder`] has seen. Counters wrap.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Traffic {
    /// Frames received, dropped ones included.
    pub packets_received: u32,
    /// Dropped: noise, or a frame that was cut or changed.
    pub damaged: u32,
    /// Dropped: longer than the decoder's memory.
    pub oversized: u32,
}

/// Finds the packets in a stream of bytes, however it is cut up.
pub struct Decoder<'m> {
    body: Table<'m, u8>,
    /// Past the end of `body` in a frame that is too long.
    len: usize,
    /// The code of the current block; zero between frames.
    code: u8,
    block_left: u8,
    traffic: Traffic,
}

#[cfg(feature = "std")]
impl Decoder<'static> {
    /// Like [`Decoder::new`], with memory of its own for packets of up to `packet_bytes`.
    pub fn owned(packet_bytes: u16) -> Self {
        Self::over(Table::owned(Self::memory_bytes(packet_bytes)))
    }
}

impl<'m> Decoder<'m> {
    /// The size of the block that [`Decoder::new`] needs for packets of up to `packet_bytes`.
    pub const fn memory_bytes(packet_bytes: u16) -> usize {
        packet_bytes as usize + CRC_BYTES
    }

    /// A decoder for the packets that fit `memory`.
    pub fn new(memory: &'m mut [u8]) -> Self {
        Self::over(Table::Lent(memory))
    }

    fn over(body: Table<'m, u8>) -> Self {
        Self { body, len: 0, code: 0, block_left: 0, traffic: Traffic::default() }
    }

    /// Takes bytes off the front of `bytes` up to the end of the next good packet, or takes them all and gives `None`.
    pub fn poll_packet(&mut self, bytes: &mut &[u8]) -> Option<&[u8]> {
        let len = self.scan(bytes)?;
        Some(self.packet(len))
    }

    /// Like [`Decoder::poll_packet`], but gives only the packet's length, which borrows nothing.
    #[inline(never)]
    pub(crate) fn scan(&mut self, bytes: &mut &[u8]) -> Option<usize> {
        while let Some(&byte) = bytes.split_off_first() {
            if byte != 0 {
                self.take(byte);
                self.take_block(bytes);
            } else if let Some(len) = self.end_frame() {
                return Some(len);
            }
        }
        None
    }

    /// Takes as much of the current block as has come and fits. Most bytes pass through this short loop.
    fn take_block(&mut self, bytes: &mut &[u8]) {
        let count = copy_to_zero(clamped_mut(&mut self.body, self.len, self.block_left.into()), bytes);
        (self.len, self.block_left) = (self.len + count, self.block_left - count as u8);
        *bytes = bytes.get(count..).unwrap_or_default();
    }

    pub(crate) fn packet(&self, len: usize) -> &[u8] {
        self.body.get(..len).unwrap_or_default()
    }

    fn take(&mut self, mut byte: u8) {
        if let Some(left) = self.block_left.checked_sub(1) {
            self.block_left = left;
        } else {
            self.block_left = byte - 1;
            if let 0 | FULL_BLOCK = core::mem::replace(&mut self.code, byte) {
                return;
            }
            byte = 0;
        }
        match self.body.get_mut(self.len) {
            Some(place) => (*place, self.len) = (byte, self.len + 1),
            None => self.len = usize::MAX,
        }
    }

    #[inline(never)]
    fn end_frame(&mut self) -> Option<usize> {
        if self.code == 0 {
            return None;
        }
        let count = |counter: &mut u32| *counter = counter.wrapping_add(1);
        count(&mut self.traffic.packets_received);
        let len = match self.body.get(..self.len).map(<[u8]>::split_last_chunk) {
            Some(Some((packet, crc))) if self.block_left == 0 && crc32(packet) == *crc => Some(packet.len()),
            fitted => {
                count(if fitted.is_some() { &mut self.traffic.damaged } else { &mut self.traffic.oversized });
                None
            }
        };
        (self.len, self.code, self.block_left) = (0, 0, 0);
        len
    }

    /// Counters of received and dropped frames.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }
}

summary!(Decoder<'_>, |it| traffic: it.traffic);
