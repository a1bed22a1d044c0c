//! The micro:bit v1: an nRF51822, with a Cortex-M0 at 16 MHz, 256 KiB of flash and 16 KiB of RAM.

pub use nrf51_hal as hal;

use hal::gpio::{DriveConfig, p0};
use hal::pac::{self, Interrupt, interrupt};

use super::Pins;

pub const UART_INTERRUPT: Interrupt = Interrupt::UART0;
pub const ROWS: usize = 3;
pub const COLUMNS: usize = 9;
pub const LED_DRIVE: DriveConfig = DriveConfig::Standard0Standard1;

/// The row and the column that each LED is wired to.
#[rustfmt::skip]
pub const LEDS: [(u8, u8); 25] = [
    (0, 0), (1, 3), (0, 1), (1, 4), (0, 2),
    (2, 3), (2, 4), (2, 5), (2, 6), (2, 7),
    (1, 1), (0, 8), (1, 2), (2, 8), (1, 0),
    (0, 7), (0, 6), (0, 5), (0, 4), (0, 3),
    (2, 2), (1, 6), (2, 0), (1, 5), (2, 1),
];

// A reset may leave blocks of RAM off. This runs before the statics are set up, so it cannot be Rust.
core::arch::global_asm!(
    ".section .text.__pre_init, \"ax\"",
    ".global __pre_init",
    ".thumb_func",
    "__pre_init:",
    "movs r1, #3",
    // POWER.RAMON and POWER.RAMONB
    ".irp register, 0x40000524, 0x40000554",
    "ldr r0, =\\register",
    "ldr r2, [r0]",
    "orrs r2, r1",
    "str r2, [r0]",
    ".endr",
    "bx lr",
    ".ltorg",
);

/// Does what Nordic asks of start-up code, and a Rust runtime does not.
pub(super) fn prepare(ficr: &pac::FICR, radio: &pac::RADIO) {
    work_around_errata();
    trim_radio(ficr, radio);
}

/// The PAC lacks these registers. The addresses and values are those of Nordic's `system_nrf51.c`.
fn work_around_errata() {
    const PART: usize = 0xF000_0FE0;
    const REVISION: usize = 0xF000_0FE8;
    const DISABLE_IN_DEBUG: usize = 0x4000_0608;
    const UNLOCK: usize = 0x4006_EC00;
    // SAFETY: each register is used only on the revisions that have it.
    let read = |address: usize| unsafe { (address as *const u32).read_volatile() };
    let write = |address: usize, value| unsafe { (address as *mut u32).write_volatile(value) };
    match (read(PART) & 0xFF, read(REVISION) >> 4 & 0xF) {
        // Erratum 26: the peripherals need switching on.
        (1, 0 | 1 | 3) => {
            write(0x4000_0504, 0xC007_FFDF);
            write(0x4000_6C18, 0x8000);
        }
        // Erratum 59: flash stays protected from a debugger.
        (1, 4) => write(DISABLE_IN_DEBUG, 1),
        // Erratum 76: too much current in sleep.
        (1, 0xA | 0xD) => {
            if read(UNLOCK) != 1 {
                write(UNLOCK, 0x9375);
                while read(UNLOCK) != 1 {}
            }
            write(0x4006_EC14, 0xC0);
        }
        _ => {}
    }
}

/// The factory gives some chips corrections for the radio's 1 Mbit/s mode.
fn trim_radio(ficr: &pac::FICR, radio: &pac::RADIO) {
    if ficr.overrideen.read().nrf_1mbit().is_override() {
        let trim = |index: usize| ficr.nrf_1mbit[index].read().bits();
        // SAFETY: the values are the factory's.
        unsafe {
            radio.override0.write(|w| w.bits(trim(0)));
            radio.override1.write(|w| w.bits(trim(1)));
            radio.override2.write(|w| w.bits(trim(2)));
            radio.override3.write(|w| w.bits(trim(3)));
            radio.override4.write(|w| w.bits(trim(4)).enable().enabled());
        }
    }
}

pub(super) fn pins(port: pac::GPIO) -> Pins {
    let p0 = p0::Parts::new(port);
    Pins {
        buttons: [p0.p0_17.degrade(), p0.p0_26.degrade()],
        rows: [p0.p0_13.degrade(), p0.p0_14.degrade(), p0.p0_15.degrade()],
        columns: [
            p0.p0_04.degrade(),
            p0.p0_05.degrade(),
            p0.p0_06.degrade(),
            p0.p0_07.degrade(),
            p0.p0_08.degrade(),
            p0.p0_09.degrade(),
            p0.p0_10.degrade(),
            p0.p0_11.degrade(),
            p0.p0_12.degrade(),
        ],
        usb: [p0.p0_24.degrade(), p0.p0_25.degrade()],
    }
}

pub fn connect(uart: &pac::UART0, tx: u32, rx: u32) {
    // SAFETY: both are numbers of pins that the caller owns.
    uart.pseltxd.write(|w| unsafe { w.bits(tx) });
    uart.pselrxd.write(|w| unsafe { w.bits(rx) });
}

#[interrupt]
fn UART0() {
    super::uart::on_interrupt();
}
