//! What all of Nordic's peripherals have in common: events, an interrupt, and words of configuration.

use anyhow::{Result, bail};

pub const SHORTS: u32 = 0x200;
const EVENTS: u32 = 0x100;
const INTENSET: u32 = 0x304;
const INTENCLR: u32 = 0x308;

pub struct Registers {
    /// By offset, the words that the model knows. Any other is an error.
    words: Vec<(u32, u32)>,
    events: u32,
    enabled: u32,
}

impl Registers {
    pub fn new(offsets: &[u32]) -> Self {
        Self { words: offsets.iter().map(|&offset| (offset, 0)).collect(), events: 0, enabled: 0 }
    }

    pub fn raise(&mut self, event: u32) {
        self.events |= bit(event);
    }

    pub fn is_interrupting(&self) -> bool {
        self.events & self.enabled != 0
    }

    pub fn read(&self, offset: u32) -> Result<u32> {
        match (offset, self.words.iter().find(|word| word.0 == offset)) {
            (EVENTS..0x180, _) => Ok((self.events & bit(offset) != 0).into()),
            (_, Some(word)) => Ok(word.1),
            _ => bail!("the model has no such register"),
        }
    }

    pub fn write(&mut self, offset: u32, value: u32) -> Result<()> {
        match (offset, self.words.iter_mut().find(|word| word.0 == offset)) {
            (EVENTS..0x180, _) if value == 0 => self.events &= !bit(offset),
            (INTENSET, _) => self.enabled |= value,
            (INTENCLR, _) => self.enabled &= !value,
            (_, Some(word)) => word.1 = value,
            _ => bail!("the model has no such register"),
        }
        Ok(())
    }

    pub fn get(&self, offset: u32) -> u32 {
        self.read(offset).unwrap()
    }

    pub fn set(&mut self, offset: u32, value: u32) {
        self.write(offset, value).unwrap();
    }
}

fn bit(event: u32) -> u32 {
    1 << ((event - EVENTS) / 4)
}
