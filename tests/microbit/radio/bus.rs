//! The peripherals of an nRF51822 that the firmware uses, by address.

use anyhow::{Result, bail};
use tickwire::math::Rng;

use crate::radio::Radio;
use crate::registers::Registers;
use crate::timer::Timer;
use crate::{MICROSECOND, Time};

const CLOCK: u32 = 0x4000_0000;
const RADIO: u32 = 0x4000_1000;
const TIMER0: u32 = 0x4000_8000;
const TIMER1: u32 = 0x4000_9000;
const RNG: u32 = 0x4000_D000;
const GPIO: u32 = 0x5000_0000;
const NVIC: u32 = 0xE000_E000;
const ROM_TABLE: u32 = 0xF000_0000;

const CRYSTAL_START: Time = 800 * MICROSECOND;
/// With bias correction.
const RANDOM_BYTE: Time = 677 * MICROSECOND;

/// What sets one chip apart from another.
#[derive(Clone, Copy)]
pub struct Specimen {
    pub device_id: u32,
    pub crystal_error_ppm: i32,
    pub needs_trims: bool,
}

impl Specimen {
    const TRIMS: [u32; 5] = [0x1111, 0x2222, 0x3333, 0x4444, 0x5555];

    /// The page of factory information.
    pub fn ficr(&self) -> Vec<u8> {
        let mut words = [u32::MAX; 1024];
        words[0x60 / 4] = self.device_id;
        if self.needs_trims {
            words[0xAC / 4] &= !1;
            words[0xB0 / 4..][..5].copy_from_slice(&Self::TRIMS);
        }
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    fn overrides(&self) -> [u32; 5] {
        let [a, b, c, d, e] = Self::TRIMS;
        if self.needs_trims { [a, b, c, d, e | 1 << 31] } else { [0; 5] }
    }
}

pub struct Bus {
    pub radio: Radio,
    pub timers: [Timer; 2],
    /// A bit for each input that is pulled low.
    pub low_pins: u32,
    /// A bit for each interrupt that the NVIC lets through.
    enabled: u32,
    power: Registers,
    crystal_ready: Time,
    noise: Rng,
    random_ready: Time,
}

impl Bus {
    pub fn new(specimen: Specimen, seed: u64) -> Self {
        Self {
            radio: Radio::new(specimen.overrides()),
            timers: [(); 2].map(|()| Timer::new(specimen.crystal_error_ppm)),
            low_pins: 0,
            enabled: 0,
            // RAMON and RAMONB
            power: Registers::new(&[0x524, 0x554]),
            crystal_ready: Time::MAX,
            noise: Rng::new(seed),
            random_ready: Time::MAX,
        }
    }

    pub fn read(&mut self, now: Time, address: u32) -> Result<u32> {
        Ok(match (address & !0xFFF, address & 0xFFF) {
            // HFCLKSTARTED
            (CLOCK, 0x100) => (now >= self.crystal_ready).into(),
            (CLOCK, offset) => self.power.read(offset)?,
            (RADIO, offset) => self.radio.registers.read(offset)?,
            (TIMER0, offset) => self.timers[0].registers.read(offset)?,
            (TIMER1, offset) => self.timers[1].registers.read(offset)?,
            // VALRDY and VALUE
            (RNG, 0x100) => (now >= self.random_ready).into(),
            (RNG, 0x508) => self.noise.below(256),
            // IN
            (GPIO, 0x510) => !self.low_pins,
            // An nRF51 of a revision that needs no work-around.
            (ROM_TABLE, 0xFE0) => 1,
            (ROM_TABLE, 0xFE8) => 0x70,
            _ => bail!("the model has no such register"),
        })
    }

    pub fn write(&mut self, now: Time, address: u32, value: u32) -> Result<()> {
        match (address & !0xFFF, address & 0xFFF) {
            // HFCLKSTART
            (CLOCK, 0x000) => self.crystal_ready = now + CRYSTAL_START,
            (CLOCK, offset) => self.power.write(offset, value)?,
            (RADIO, offset) => self.radio.write(now, offset, value, now >= self.crystal_ready)?,
            (TIMER0, offset) => self.timers[0].write(now, offset, value)?,
            (TIMER1, offset) => self.timers[1].write(now, offset, value)?,
            // START and VALRDY, STOP, CONFIG
            (RNG, 0x000 | 0x100) => self.random_ready = now + RANDOM_BYTE,
            (RNG, 0x004) => self.random_ready = Time::MAX,
            (RNG, 0x504) => {}
            // OUTSET, OUTCLR and PIN_CNF
            (GPIO, 0x508 | 0x50C | 0x700..0x780) => {}
            // ISER
            (NVIC, 0x100) => self.enabled |= value,
            _ => bail!("the model has no such register"),
        }
        Ok(())
    }

    /// A bit for each enabled interrupt whose line is high.
    pub fn interrupts(&self) -> u32 {
        let line =
            |registers: &Registers, base: u32| u32::from(registers.is_interrupting()) << (base >> 12 & 31);
        let [first, second] = &self.timers;
        self.enabled
            & (line(&self.radio.registers, RADIO)
                | line(&first.registers, TIMER0)
                | line(&second.registers, TIMER1))
    }

    pub fn next_event(&self) -> Time {
        self.timers.iter().map(Timer::next_event).fold(self.radio.next_event(), Time::min)
    }
}
