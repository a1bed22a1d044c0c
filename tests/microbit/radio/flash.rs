//! The program, and how long its instructions take.

use std::ops::Range;

use anyhow::{Result, bail};

use crate::Time;

const FLASH_BYTES: usize = 256 * 1024;

pub struct Flash {
    pub bytes: Vec<u8>,
    /// By halfword, the cycles of the block that starts there, or 0 until it has run.
    cycles: Vec<u16>,
}

impl Flash {
    pub fn from_hex(text: &str) -> Result<Self> {
        let (mut bytes, mut base) = (vec![0xFF; FLASH_BYTES], 0);
        for line in text.lines() {
            let record = (1..line.len()).step_by(2).map(|at| u8::from_str_radix(&line[at..at + 2], 16));
            let number = |high, low| usize::from(u16::from_be_bytes([high, low]));
            match record.collect::<Result<Vec<_>, _>>()?[..] {
                [_, high, low, 0, ref data @ .., _] => {
                    bytes[base + number(high, low)..][..data.len()].copy_from_slice(data);
                }
                [2, _, _, 2, high, low, _] => base = number(high, low) << 4,
                [2, _, _, 4, high, low, _] => base = number(high, low) << 16,
                [_, _, _, 1 | 3 | 5, ..] => {}
                _ => bail!("not Intel HEX: {line}"),
            }
        }
        Ok(Self { bytes, cycles: vec![0; FLASH_BYTES / 2] })
    }

    /// The cycles of a block, with one for the branch at its end. A branch that is taken needs [`REFILL`] more.
    pub fn cycles(&mut self, block: Range<u32>) -> Time {
        let known = &mut self.cycles[block.start as usize / 2];
        if *known == 0 {
            let mut code = self.bytes[block.start as usize..block.end as usize].as_chunks().0.iter();
            while let Some(&halfword) = code.next() {
                let opcode = u16::from_le_bytes(halfword);
                *known += cycles(opcode);
                if opcode >= 0xE800 {
                    code.next();
                }
            }
        }
        Time::from(*known)
    }
}

/// The cycles that it takes to fill the pipeline again.
pub const REFILL: Time = 2;

/// A Cortex-M0's, with the nRF51's single-cycle multiplier and no wait states.
fn cycles(opcode: u16) -> u16 {
    let registers = |mask: u16| (opcode & mask).count_ones() as u16;
    match opcode {
        // Loads and stores, `wfi`
        0x4800..=0x9FFF | 0xBF30 => 2,
        // `push`, `pop`
        0xB400..=0xB5FF | 0xBC00..=0xBDFF => 1 + registers(0x1FF),
        // `stm`, `ldm`
        0xC000..=0xCFFF => 1 + registers(0xFF),
        // `msr`, `mrs`, barriers
        0xF380..=0xF3FF => 4,
        // `bl`
        0xE800.. => 2,
        _ => 1,
    }
}
