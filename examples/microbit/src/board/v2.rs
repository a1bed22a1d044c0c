//! The micro:bit v2: an nRF52833, with a Cortex-M4F at 64 MHz, 512 KiB of flash and 128 KiB of RAM.

pub use nrf52833_hal as hal;

use hal::gpio::{DriveConfig, p0, p1};
use hal::pac::{self, Interrupt, interrupt};

use super::Pins;

pub const UART_INTERRUPT: Interrupt = Interrupt::UARTE0_UART0;
pub const ROWS: usize = 5;
pub const COLUMNS: usize = 5;
pub const LED_DRIVE: DriveConfig = DriveConfig::HighDrive0HighDrive1;

/// The row and the column that each LED is wired to.
#[rustfmt::skip]
pub const LEDS: [(u8, u8); 25] = [
    (0, 0), (0, 1), (0, 2), (0, 3), (0, 4),
    (1, 0), (1, 1), (1, 2), (1, 3), (1, 4),
    (2, 0), (2, 1), (2, 2), (2, 3), (2, 4),
    (3, 0), (3, 1), (3, 2), (3, 3), (3, 4),
    (4, 0), (4, 1), (4, 2), (4, 3), (4, 4),
];

/// Does what Nordic's start-up code does for this board, and a Rust runtime does not.
pub(super) fn prepare(uicr: &pac::UICR, nvmc: &pac::NVMC) {
    keep_debugging_open(uicr);
    connect_reset_pin(uicr, nvmc);
}

/// Later revisions lock the debugger out at each reset, unless the firmware repeats what the UICR says.
fn keep_debugging_open(uicr: &pac::UICR) {
    /// `APPROTECT.DISABLE`, which the PAC lacks.
    const DISABLE: *mut u32 = 0x4000_0558 as _;
    const OPEN: u32 = 0x5A;
    if uicr.approtect.read().bits() & 0xFF == OPEN {
        // SAFETY: only the revisions that have this register give the value a meaning.
        unsafe { DISABLE.write_volatile(OPEN) };
    }
}

/// P0.18 resets the chip only if the UICR says so, and erasing the chip makes it forget.
fn connect_reset_pin(uicr: &pac::UICR, nvmc: &pac::NVMC) {
    const RESET_PIN: u32 = 18;
    let all_are = |value| uicr.pselreset.iter().all(|word| word.read().bits() == value);
    let wait = || while nvmc.ready.read().ready().is_busy() {};
    if !all_are(u32::MAX) {
        return;
    }
    nvmc.config.write(|w| w.wen().wen());
    for word in &uicr.pselreset {
        wait();
        // SAFETY: it is the one pin that this chip allows.
        word.write(|w| unsafe { w.bits(RESET_PIN) });
    }
    wait();
    nvmc.config.write(|w| w.wen().ren());
    wait();
    // The chip reads the UICR only as it starts.
    if all_are(RESET_PIN) {
        cortex_m::peripheral::SCB::sys_reset();
    }
}

pub(super) fn pins(port_0: pac::P0, port_1: pac::P1) -> Pins {
    let (p0, p1) = (p0::Parts::new(port_0), p1::Parts::new(port_1));
    Pins {
        buttons: [p0.p0_14.degrade(), p0.p0_23.degrade()],
        rows: [
            p0.p0_21.degrade(),
            p0.p0_22.degrade(),
            p0.p0_15.degrade(),
            p0.p0_24.degrade(),
            p0.p0_19.degrade(),
        ],
        columns: [
            p0.p0_28.degrade(),
            p0.p0_11.degrade(),
            p0.p0_31.degrade(),
            p1.p1_05.degrade(),
            p0.p0_30.degrade(),
        ],
        usb: [p0.p0_06.degrade(), p1.p1_08.degrade()],
    }
}

pub fn connect(uart: &pac::UART0, tx: u32, rx: u32) {
    // SAFETY: both are numbers of pins that the caller owns.
    uart.psel.txd.write(|w| unsafe { w.bits(tx) });
    uart.psel.rxd.write(|w| unsafe { w.bits(rx) });
}

#[interrupt]
fn UARTE0_UART0() {
    super::uart::on_interrupt();
}
