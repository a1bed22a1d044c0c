//! What a debug probe can read from the firmware's RAM, in any emulator.

use std::ops::Range;

use anyhow::{Context, Result};
use defmt_decoder::{DecodeError, StreamDecoder};

use crate::Image;

/// The addresses of the 16 KiB.
pub const RAM: Range<u32> = 0x2000_0000..0x2000_4000;
/// Fills the RAM at power-up, so that what the stack has touched shows.
pub const PAINT: u8 = 0xC5;

/// Where the fields of RTT's first channel are in its control block.
mod rtt {
    pub const BUFFER: u32 = 28;
    pub const SIZE: u32 = 32;
    pub const WRITTEN: u32 = 36;
    pub const READ: u32 = 40;
}

/// A chip's address space.
pub trait Memory {
    /// Reads a run of bytes.
    fn read_bytes(&mut self, address: u32, len: u32) -> Result<Vec<u8>>;
    /// Reads a word at once.
    fn read_word(&mut self, address: u32) -> Result<u32>;
    /// Writes a word at once.
    fn write_word(&mut self, address: u32, value: u32) -> Result<()>;
}

/// How the 16 KiB have been used since power-up, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Ram {
    /// Static variables.
    pub statics: u32,
    /// The stack at its deepest.
    pub stack: u32,
    /// Never touched.
    pub free: u32,
}

/// Watches one run of the firmware.
pub struct Probe<'i> {
    image: &'i Image,
    log: Box<dyn StreamDecoder + 'i>,
}

impl<'i> Probe<'i> {
    /// Attaches to a chip that has yet to start.
    pub fn attach(image: &'i Image, memory: &mut impl Memory) -> Result<Self> {
        // The log reads as empty until the firmware has set it up.
        memory.write_word(image.rtt + rtt::WRITTEN, 0)?;
        memory.write_word(image.rtt + rtt::READ, 0)?;
        Ok(Self { image, log: image.messages.new_stream_decoder() })
    }

    /// The picture that the LEDs are showing, by rows from the top.
    pub fn leds(&self, memory: &mut impl Memory) -> Result<[[bool; 5]; 5]> {
        let bits = memory.read_word(self.image.picture)?;
        Ok(std::array::from_fn(|row| std::array::from_fn(|column| bits >> (24 - row * 5 - column) & 1 == 1)))
    }

    /// The messages logged since the last call. The board keeps only 128 bytes of them, which is a few seconds.
    pub fn poll_log(&mut self, memory: &mut impl Memory) -> Result<Vec<String>> {
        let bytes = self.read_rtt(memory)?;
        self.log.received(&bytes);
        let mut lines = Vec::new();
        loop {
            match self.log.decode() {
                Ok(message) => lines.push(message.display_message().to_string()),
                Err(DecodeError::UnexpectedEof) => return Ok(lines),
                Err(DecodeError::Malformed) => lines.push("(a message was overwritten)".into()),
            }
        }
    }

    /// The bytes up to the writer or the end of the ring.
    fn read_rtt(&self, memory: &mut impl Memory) -> Result<Vec<u8>> {
        let block = self.image.rtt;
        let (read, written) = (memory.read_word(block + rtt::READ)?, memory.read_word(block + rtt::WRITTEN)?);
        if read == written {
            return Ok(Vec::new());
        }
        let (buffer, size) = (memory.read_word(block + rtt::BUFFER)?, memory.read_word(block + rtt::SIZE)?);
        let (end, next) = if read < written { (written, written) } else { (size, 0) };
        let len = end.checked_sub(read).filter(|&len| len > 0 && end <= size);
        let bytes = memory.read_bytes(buffer + read, len.context("the log's control block is damaged")?)?;
        memory.write_word(block + rtt::READ, next)?;
        Ok(bytes)
    }

    /// Measures the RAM.
    pub fn ram(&self, memory: &mut impl Memory) -> Result<Ram> {
        let end = self.image.statics_end;
        let above = memory.read_bytes(end, RAM.end - end)?;
        let free = above.iter().take_while(|&&byte| byte == PAINT).count() as u32;
        Ok(Ram { statics: end - RAM.start, stack: RAM.end - end - free, free })
    }
}

/// The frame and the hex digest, if this line of the log reports the board's state at a checkpoint.
pub fn parse_checkpoint(line: &str) -> Option<(u32, &str)> {
    let (frame, digest) = line.strip_prefix("checkpoint ")?.split_once(' ')?;
    Some((frame.parse().ok()?, digest))
}
