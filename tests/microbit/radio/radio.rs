//! The RADIO peripheral at 1 Mbit/s. A task in the wrong state, or a setting that the model lacks, is an error.

use anyhow::{Result, bail, ensure};

use crate::air::{Air, Frame, Settings};
use crate::registers::{Registers, SHORTS};
use crate::{MICROSECOND, Time};

/// From TXEN or RXEN to READY.
pub const RAMP: Time = 140 * MICROSECOND;
const RAMP_DOWN: Time = 4 * MICROSECOND;
const BYTE: Time = 8 * MICROSECOND;

const TXEN: u32 = 0x000;
const RXEN: u32 = 0x004;
const START: u32 = 0x008;
const DISABLE: u32 = 0x010;
const READY: u32 = 0x100;
const ADDRESS: u32 = 0x104;
const END: u32 = 0x10C;
const DISABLED: u32 = 0x110;
const CRCSTATUS: u32 = 0x400;
const PACKETPTR: u32 = 0x504;
const FREQUENCY: u32 = 0x508;
const TXPOWER: u32 = 0x50C;
const MODE: u32 = 0x510;
const PCNF0: u32 = 0x514;
const PCNF1: u32 = 0x518;
const BASE0: u32 = 0x51C;
const PREFIX0: u32 = 0x524;
const RXADDRESSES: u32 = 0x530;
const CRCCNF: u32 = 0x534;
const CRCPOLY: u32 = 0x538;
const CRCINIT: u32 = 0x53C;
const DATAWHITEIV: u32 = 0x554;
const OVERRIDES: [u32; 5] = [0x724, 0x728, 0x72C, 0x730, 0x734];
const SETTINGS: Settings =
    [FREQUENCY, MODE, PCNF0, PCNF1, BASE0, PREFIX0, CRCCNF, CRCPOLY, CRCINIT, DATAWHITEIV];
const READY_START: u32 = 1;

/// The radio's way to RAM.
pub trait Dma {
    fn load(&self, address: u32, len: usize) -> Result<Vec<u8>>;
    fn store(&self, address: u32, bytes: &[u8]) -> Result<()>;
}

enum State {
    Disabled,
    Disabling {
        until: Time,
    },
    /// The frame is announced a whole ramp ahead, which lets the chips run that far apart.
    TxEnabled {
        at: Time,
    },
    Tx {
        frame: Frame,
        buffer: u32,
    },
    TxIdle,
    RxRampUp {
        until: Time,
    },
    Listening {
        since: Time,
        buffer: u32,
    },
    Rx {
        frame: Frame,
        buffer: u32,
    },
    RxIdle,
}

pub struct Radio {
    pub registers: Registers,
    state: State,
    /// What OVERRIDE0 to OVERRIDE4 must hold.
    trims: [u32; 5],
    next_event: Time,
}

impl Radio {
    pub fn new(trims: [u32; 5]) -> Self {
        let others = [SHORTS, CRCSTATUS, PACKETPTR, TXPOWER, RXADDRESSES];
        let registers = Registers::new(&[&SETTINGS[..], &OVERRIDES, &others].concat());
        Self { registers, state: State::Disabled, trims, next_event: Time::MAX }
    }

    pub fn write(&mut self, now: Time, offset: u32, value: u32, has_crystal: bool) -> Result<()> {
        self.state = match (offset, &self.state) {
            (TXEN | RXEN, State::Disabled) => {
                ensure!(has_crystal, "the radio needs the crystal");
                self.check_settings()?;
                if offset == TXEN {
                    State::TxEnabled { at: now }
                } else {
                    State::RxRampUp { until: now + RAMP }
                }
            }
            (START, State::RxIdle) => State::Listening { since: now, buffer: self.registers.get(PACKETPTR) },
            (DISABLE, State::TxEnabled { .. } | State::Tx { .. }) => bail!("a frame is cut short"),
            (DISABLE, _) => State::Disabling { until: now + RAMP_DOWN },
            (TXEN | RXEN | START, _) => bail!("the radio is in the wrong state for this task"),
            _ => return self.registers.write(offset, value),
        };
        self.next_event = now;
        Ok(())
    }

    fn check_settings(&self) -> Result<()> {
        let get = |offset| self.registers.get(offset);
        ensure!(OVERRIDES.map(get) == self.trims, "the radio lacks the factory's trims");
        ensure!(
            [SHORTS, MODE, PCNF0, RXADDRESSES].map(get) == [READY_START, 0, 8, 1]
                && get(CRCCNF) & 3 > 0
                && (2..=4).contains(&(get(PCNF1) >> 16 & 7)),
            "the model needs READY_START, 1 Mbit/s, a length byte, address 0 and a CRC"
        );
        Ok(())
    }

    /// As of the last `advance`: a listener learns of new frames only there.
    pub fn next_event(&self) -> Time {
        self.next_event
    }

    pub fn advance(&mut self, now: Time, air: &mut Air, ram: &impl Dma) -> Result<()> {
        loop {
            self.next_event = match &self.state {
                State::Disabled | State::TxIdle | State::RxIdle => Time::MAX,
                &(State::Disabling { until: at }
                | State::RxRampUp { until: at }
                | State::TxEnabled { at }) => at,
                State::Tx { frame, .. } | State::Rx { frame, .. } => frame.end,
                State::Listening { since, .. } => {
                    self.hear(*since, air).map_or(Time::MAX, |frame| frame.start + self.address_time())
                }
            };
            if self.next_event > now {
                return Ok(());
            }
            self.state = self.step(air, ram)?;
        }
    }

    fn step(&mut self, air: &mut Air, ram: &impl Dma) -> Result<State> {
        let pointer = self.registers.get(PACKETPTR);
        Ok(match std::mem::replace(&mut self.state, State::Disabled) {
            State::Disabling { .. } => {
                self.registers.raise(DISABLED);
                State::Disabled
            }
            State::TxEnabled { at } => {
                let len = ram.load(pointer, 1)?[0];
                ensure!(len <= self.registers.get(PCNF1) as u8, "a frame is over MAXLEN");
                let (start, packet) = (at + RAMP, ram.load(pointer, 1 + usize::from(len))?);
                let rest = packet.len() as Time + Time::from(self.registers.get(CRCCNF) & 3);
                let frame = Frame {
                    start,
                    end: start + self.address_time() + rest * BYTE,
                    settings: self.settings(),
                    packet,
                };
                air.send(frame.clone());
                State::Tx { frame, buffer: pointer }
            }
            State::Tx { frame, buffer } => {
                let is_unchanged = pointer == buffer && ram.load(buffer, frame.packet.len())? == frame.packet;
                ensure!(is_unchanged, "a packet changed while it was sent");
                [READY, ADDRESS, END].into_iter().for_each(|event| self.registers.raise(event));
                State::TxIdle
            }
            State::RxRampUp { until } => {
                self.registers.raise(READY);
                State::Listening { since: until, buffer: pointer }
            }
            State::Listening { since, buffer } => {
                let frame = self.hear(since, air).unwrap().clone();
                self.registers.raise(ADDRESS);
                // The buffer is overwritten as the frame arrives.
                ram.store(buffer, &vec![0xEE; frame.packet.len()])?;
                State::Rx { frame, buffer }
            }
            State::Rx { frame, buffer } => {
                let is_spoilt = air.spoils(&frame);
                let mut packet = frame.packet;
                if is_spoilt {
                    *packet.last_mut().unwrap() ^= 0x55;
                }
                ram.store(buffer, &packet)?;
                self.registers.set(CRCSTATUS, (!is_spoilt).into());
                self.registers.raise(END);
                State::RxIdle
            }
            idle @ (State::Disabled | State::TxIdle | State::RxIdle) => idle,
        })
    }

    fn hear<'a>(&self, since: Time, air: &'a Air) -> Option<&'a Frame> {
        air.first_since(since, &self.settings())
    }

    fn settings(&self) -> Settings {
        SETTINGS.map(|offset| self.registers.get(offset))
    }

    /// The preamble, the base address and the prefix.
    fn address_time(&self) -> Time {
        (2 + Time::from(self.registers.get(PCNF1) >> 16 & 7)) * BYTE
    }
}
