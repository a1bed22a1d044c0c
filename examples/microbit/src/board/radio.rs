//! The 2.4 GHz radio. It listens whenever it is not sending, and an interrupt queues each frame that arrives.
//!
//! But for the CRC, the settings are those of the micro:bit's own runtimes, in which a v1 and a v2 understand each other.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use cortex_m::asm::dmb;
use cortex_m::interrupt::free;
use cortex_m::peripheral::NVIC;
use tickwire::radio::FRAME_BYTES;
use tickwire::time::Instant;

use super::pac::{self, Interrupt, interrupt};
use super::{Clock, RECEIVED, clock};

/// In MHz above 2,400. The default lies between Wi-Fi's channels 6 and 11.
const CHANNEL: u8 = match option_env!("PLANES_CHANNEL") {
    None => 50,
    Some(text) => match u8::from_str_radix(text, 10) {
        Ok(channel @ 2..=80) => channel,
        _ => panic!("PLANES_CHANNEL must be from 2 to 80"),
    },
};
const BASE_ADDRESS: u32 = u32::from_be_bytes(*b"ubit");
/// What MakeCode calls the group.
const ADDRESS_PREFIX: u32 = 0xB4;

/// A frame as the radio reads and writes it: a byte of length, and then the bytes.
const PACKET_WORDS: usize = (1 + FRAME_BYTES).div_ceil(4);
static INCOMING: [AtomicU32; PACKET_WORDS] = [const { AtomicU32::new(0) }; _];
static DAMAGED: AtomicU32 = AtomicU32::new(0);

pub struct Radio(pac::RADIO);

impl Radio {
    pub(super) fn open(radio: pac::RADIO) -> Self {
        radio.mode.write(|w| w.mode().nrf_1mbit());
        radio.txpower.write(|w| w.txpower()._0d_bm());
        radio.rxaddresses.write(|w| w.addr0().enabled());
        // The nRF52's erratum 245: with whitening, a CRC that covers the address can fail for good frames.
        radio.crccnf.write(|w| w.len().two().skipaddr().skip());
        radio.shorts.write(|w| w.ready_start().enabled());
        // SAFETY: the values are the manual's, and MAXLEN keeps the radio within `INCOMING`.
        unsafe {
            radio.frequency.write(|w| w.frequency().bits(CHANNEL));
            radio.base0.write(|w| w.bits(BASE_ADDRESS));
            radio.prefix0.write(|w| w.bits(ADDRESS_PREFIX));
            radio.pcnf0.write(|w| w.lflen().bits(8));
            radio.pcnf1.write(|w| w.maxlen().bits(FRAME_BYTES as u8).balen().bits(4).whiteen().enabled());
            radio.crcinit.write(|w| w.bits(0xFFFF));
            radio.crcpoly.write(|w| w.bits(0x1_1021));
            radio.datawhiteiv.write(|w| w.bits(0x18));
        }
        let radio = Self(radio);
        radio.listen();
        // SAFETY: no critical section relies on the mask.
        unsafe { NVIC::unmask(Interrupt::RADIO) };
        radio
    }

    /// Returns when the frame has left, which takes up to half a millisecond.
    #[inline(never)]
    pub fn send(&mut self, frame: &[u8]) {
        let mut packet = [0; 1 + FRAME_BYTES];
        let Some(bytes) = packet.get_mut(1..=frame.len()) else { return };
        bytes.copy_from_slice(frame);
        packet[0] = frame.len() as u8;

        let radio = &self.0;
        // Sending over a frame that is arriving would lose both.
        while !free(|_| {
            let is_clear = radio.events_address.read().bits() == 0;
            if is_clear {
                radio.intenclr.write(|w| w.end().clear());
            }
            is_clear
        }) {}
        self.disable();
        radio.events_end.reset();
        // SAFETY: the packet outlives its sending, and 1 triggers a task.
        unsafe {
            radio.packetptr.write(|w| w.bits(packet.as_ptr() as u32));
            dmb();
            radio.tasks_txen.write(|w| w.bits(1));
        }
        while radio.events_end.read().bits() == 0 {}
        dmb();
        self.disable();
        self.listen();
    }

    pub fn has_frame(&self) -> bool {
        RECEIVED.len() > 0
    }

    /// The oldest frame that waits, and when it arrived.
    #[inline(never)]
    pub fn receive<'b>(
        &mut self,
        clock: &Clock,
        buffer: &'b mut [u8; FRAME_BYTES],
    ) -> Option<(Instant, &'b [u8])> {
        let frame = buffer.get_mut(..RECEIVED.pop()?.into())?;
        let mut stamp = [0; 4];
        for byte in frame.iter_mut().chain(&mut stamp) {
            *byte = RECEIVED.pop()?;
        }
        Some((clock.instant_of(u32::from_le_bytes(stamp)), frame))
    }

    /// How many frames have failed their CRC, or found the queue full.
    pub fn damaged(&self) -> u32 {
        DAMAGED.load(Relaxed)
    }

    fn disable(&self) {
        self.0.events_disabled.reset();
        // SAFETY: 1 triggers a task.
        self.0.tasks_disable.write(|w| unsafe { w.bits(1) });
        while self.0.events_disabled.read().bits() == 0 {}
    }

    fn listen(&self) {
        self.0.events_address.reset();
        self.0.events_end.reset();
        self.0.intenset.write(|w| w.end().set());
        // SAFETY: the buffer is static, and 1 triggers a task.
        unsafe {
            self.0.packetptr.write(|w| w.bits(INCOMING.as_ptr() as u32));
            self.0.tasks_rxen.write(|w| w.bits(1));
        }
    }
}

#[interrupt]
fn RADIO() {
    // SAFETY: `Radio::send` turns this interrupt off while it uses the registers.
    let radio = unsafe { &*pac::RADIO::ptr() };
    if radio.events_end.read().bits() == 0 {
        return;
    }
    radio.events_end.reset();
    radio.events_address.reset();
    let (stamp, is_whole) = (clock::stamp(), radio.crcstatus.read().crcstatus().is_crcok());
    // A quick copy, because the sender's next frame may begin 140 µs after this one.
    let mut packet = [[0; 4]; PACKET_WORDS];
    dmb();
    for (bytes, word) in packet.iter_mut().zip(&INCOMING) {
        *bytes = word.load(Relaxed).to_le_bytes();
    }
    dmb();
    // SAFETY: 1 triggers a task.
    radio.tasks_start.write(|w| unsafe { w.bits(1) });

    let (packet, stamp) = (packet.as_flattened(), stamp.to_le_bytes());
    let len = usize::from(packet[0]);
    if is_whole && len <= FRAME_BYTES && 1 + len + stamp.len() <= RECEIVED.space() {
        packet[..=len].iter().chain(&stamp).for_each(|&byte| _ = RECEIVED.push(byte));
    } else {
        DAMAGED.store(DAMAGED.load(Relaxed).wrapping_add(1), Relaxed);
    }
}
