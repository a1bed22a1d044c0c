//! The TIMER peripheral, on a crystal that is a little off.

use anyhow::{Result, ensure};

use crate::Time;
use crate::registers::{Registers, SHORTS};

const START: u32 = 0x000;
const CAPTURE: u32 = 0x040;
const COMPARE: u32 = 0x140;
const BITMODE: u32 = 0x508;
const PRESCALER: u32 = 0x510;
const CC: u32 = 0x540;
const MILLION: u64 = 1_000_000;

pub struct Timer {
    pub registers: Registers,
    /// Ticks of its crystal in a million true ones.
    rate: u64,
    /// When the count was last 0.
    cleared: Option<Time>,
    /// When each channel matches next.
    matches: [Time; 4],
}

impl Timer {
    pub fn new(error_ppm: i32) -> Self {
        let registers = Registers::new(&[SHORTS, BITMODE, PRESCALER, CC, CC + 4, CC + 8, CC + 12]);
        let rate = MILLION.strict_add_signed(error_ppm.into());
        Self { registers, rate, cleared: None, matches: [Time::MAX; 4] }
    }

    pub fn write(&mut self, now: Time, offset: u32, value: u32) -> Result<()> {
        self.advance(now);
        match offset {
            START => self.cleared = self.cleared.or(Some(now)),
            CAPTURE..0x050 => {
                self.registers.set(CC + offset - CAPTURE, (self.count(now) % self.period()) as u32)
            }
            _ => self.registers.write(offset, value)?,
        }
        ensure!(matches!(self.registers.get(BITMODE), 0 | 3), "the model counts in 16 or 32 bits");
        self.plan(now);
        Ok(())
    }

    pub fn next_event(&self) -> Time {
        self.matches.into_iter().fold(Time::MAX, Time::min)
    }

    pub fn advance(&mut self, now: Time) {
        while let at = self.next_event()
            && at <= now
        {
            for channel in (0..4).filter(|&channel| self.matches[channel as usize] == at) {
                self.registers.raise(COMPARE + 4 * channel);
                if self.registers.get(SHORTS) >> channel & 1 == 1 {
                    self.cleared = Some(at);
                }
            }
            self.plan(at);
        }
    }

    fn plan(&mut self, now: Time) {
        let Some(cleared) = self.cleared else { return };
        let (next, period, prescaler) = (self.count(now) + 1, self.period(), self.registers.get(PRESCALER));
        self.matches = [0, 4, 8, 12].map(|channel| {
            let wait = u64::from(self.registers.get(CC + channel)).wrapping_sub(next) & (period - 1);
            cleared + (((next + wait) << prescaler) * MILLION).div_ceil(self.rate)
        });
    }

    fn count(&self, now: Time) -> u64 {
        self.cleared
            .map_or(0, |cleared| ((now - cleared) * self.rate / MILLION) >> self.registers.get(PRESCALER))
    }

    fn period(&self) -> u64 {
        if self.registers.get(BITMODE) == 3 { 1 << 32 } else { 1 << 16 }
    }
}
