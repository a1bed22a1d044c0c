//! A running nRF51822: counts its cycles, lets it sleep, and enters its interrupts, which all have one priority.

use std::ops::Range;

use anyhow::{Context, Error, Result, ensure};
use microbit_qemu::{Memory, PAINT, RAM};

use crate::Time;
use crate::air::Air;
use crate::bus::{Bus, Specimen};
use crate::flash::{Flash, REFILL};
use crate::radio::Dma;
use crate::unicorn::Register::{Flags, Lr, Pc, Primask, R0, R1, R2, R3, R12, Sp};
use crate::unicorn::{Access, Hooks, Register, Unicorn};

const FICR: u32 = 0x1000_0000;
/// Handlers return to this address, where the reset vector is and no code.
const RETURN: u32 = 4;
const STACKED: [Register; 8] = [R0, R1, R2, R3, R12, Lr, Pc, Flags];
/// To enter a handler, or to leave it.
const LATENCY: Time = 16;

pub struct Chip {
    cpu: Unicorn<System>,
    is_asleep: bool,
    pub slept: Time,
}

struct System {
    flash: Flash,
    bus: Bus,
    now: Time,
    stop_at: Time,
    /// Where the last block ended.
    fall_through: u32,
    /// A bit for each interrupt that waits.
    pending: u32,
    /// The interrupt that is being handled, and the stack pointer before it.
    active: Option<(u32, u32)>,
    was_stopped: bool,
    error: Option<Error>,
}

impl Chip {
    pub fn power_up(now: Time, hex: &str, specimen: Specimen, seed: u64) -> Result<Self> {
        let mut cpu = Unicorn::new(System {
            flash: Flash::from_hex(hex)?,
            bus: Bus::new(specimen, seed),
            now,
            stop_at: now,
            fall_through: 0,
            pending: 0,
            active: None,
            was_stopped: false,
            error: None,
        })?;
        cpu.map(0, &cpu.hooks().flash.bytes, Access::ReadExecute)?;
        cpu.map(FICR, &specimen.ficr(), Access::ReadExecute)?;
        cpu.map(RAM.start, &vec![PAINT; RAM.len()], Access::ReadWrite)?;
        for (register, vector) in [(Sp, 0), (Pc, 4)] {
            let value = cpu.read_word(vector)?;
            cpu.set(register, value);
        }
        Ok(Self { cpu, is_asleep: false, slept: 0 })
    }

    pub fn memory(&mut self) -> &mut impl Memory {
        &mut self.cpu
    }

    pub fn pull_low(&mut self, pins: u32) {
        self.cpu.hooks().bus.low_pins = pins;
    }

    pub fn run_until(&mut self, end: Time, air: &mut Air) -> Result<()> {
        self.try_run_until(end, air).with_context(|| format!("near {:#x}", self.cpu.get(Pc)))
    }

    fn try_run_until(&mut self, end: Time, air: &mut Air) -> Result<()> {
        loop {
            let mut system = self.cpu.hooks();
            let now = system.now;
            system.bus.timers.iter_mut().for_each(|timer| timer.advance(now));
            system.bus.radio.advance(now, air, &self.cpu)?;
            system.latch_interrupts();
            if now >= end {
                return Ok(());
            }
            system.stop_at = system.bus.next_event().min(end);
            if self.is_asleep && system.pending == 0 {
                self.slept += system.stop_at - now;
                system.now = system.stop_at;
                continue;
            }
            let is_interrupted = system.is_interrupted(|| self.cpu.get(Primask) != 0);
            system.was_stopped = false;
            drop(system);
            if is_interrupted {
                self.enter_handler()?;
            }
            self.cpu.run()?;
            self.cpu.hooks().error.take().map_or(Ok(()), Err)?;
            self.is_asleep = !self.cpu.hooks().was_stopped;
            if self.cpu.get(Pc) == RETURN {
                self.leave_handler()?;
            }
        }
    }

    fn enter_handler(&mut self) -> Result<()> {
        let (number, sp) = (self.cpu.hooks().pending.trailing_zeros(), self.cpu.get(Sp));
        let (frame, handler) = (frame_below(sp), self.cpu.read_word(4 * (16 + number))?);
        self.cpu.store(frame, STACKED.map(|register| self.cpu.get(register).to_le_bytes()).as_flattened())?;
        for (register, value) in [(Sp, frame), (Lr, RETURN | 1), (Pc, handler)] {
            self.cpu.set(register, value);
        }
        let mut system = self.cpu.hooks();
        system.pending &= !(1 << number);
        system.active = Some((number, sp));
        system.now += LATENCY;
        Ok(())
    }

    fn leave_handler(&mut self) -> Result<()> {
        let (_, sp) = self.cpu.hooks().active.take().context("a jump to the vector table")?;
        let frame = self.cpu.load(frame_below(sp), 4 * STACKED.len())?;
        for (register, &word) in STACKED.into_iter().zip(frame.as_chunks().0) {
            self.cpu.set(register, u32::from_le_bytes(word));
        }
        self.cpu.set(Sp, sp);
        self.cpu.hooks().now += LATENCY;
        Ok(())
    }
}

fn frame_below(sp: u32) -> u32 {
    (sp - 4 * STACKED.len() as u32) & !7
}

impl System {
    fn latch_interrupts(&mut self) {
        self.pending |= self.bus.interrupts() & !self.active.map_or(0, |(number, _)| 1 << number);
    }

    fn is_interrupted(&self, is_masked: impl Fn() -> bool) -> bool {
        self.pending != 0 && self.active.is_none() && !is_masked()
    }

    fn fail(&mut self, address: u32, error: Error) {
        self.error.get_or_insert(error.context(format!("at the register {address:#x}")));
        self.stop_at = 0;
    }
}

impl Hooks for System {
    fn may_run(&mut self, block: Range<u32>, is_masked: impl Fn() -> bool) -> bool {
        self.was_stopped =
            self.now >= self.stop_at || block.start == RETURN || self.is_interrupted(is_masked);
        if !self.was_stopped {
            let has_branched = std::mem::replace(&mut self.fall_through, block.end) != block.start;
            self.now += self.flash.cycles(block) + if has_branched { REFILL } else { 0 };
        }
        !self.was_stopped
    }

    fn read(&mut self, address: u32) -> u32 {
        self.bus.read(self.now, address).map_err(|error| self.fail(address, error)).unwrap_or(0)
    }

    fn write(&mut self, address: u32, value: u32) {
        if let Err(error) = self.bus.write(self.now, address, value) {
            self.fail(address, error);
        }
        self.stop_at = self.stop_at.min(self.bus.next_event());
        self.latch_interrupts();
    }
}

impl Dma for Unicorn<System> {
    fn load(&self, address: u32, len: usize) -> Result<Vec<u8>> {
        ensure!(RAM.contains(&address), "{address:#x} is not in RAM");
        let mut bytes = vec![0; len];
        self.read(address, &mut bytes).map(|()| bytes)
    }

    fn store(&self, address: u32, bytes: &[u8]) -> Result<()> {
        ensure!(RAM.contains(&address), "{address:#x} is not in RAM");
        self.write(address, bytes)
    }
}

impl Memory for Unicorn<System> {
    fn read_bytes(&mut self, address: u32, len: u32) -> Result<Vec<u8>> {
        self.load(address, len as usize)
    }

    fn read_word(&mut self, address: u32) -> Result<u32> {
        let mut word = [0; 4];
        self.read(address, &mut word).map(|()| u32::from_le_bytes(word))
    }

    fn write_word(&mut self, address: u32, value: u32) -> Result<()> {
        self.store(address, &value.to_le_bytes())
    }
}
