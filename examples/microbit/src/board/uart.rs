//! The UART at 115200 baud, 8N1. Its own buffer holds half a millisecond, so an interrupt moves every byte.

use core::convert::Infallible;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cortex_m::peripheral::NVIC;
use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};

use super::chip::{UART_INTERRUPT, connect};
use super::hal::gpio::Level;
use super::ring::Ring;
use super::{FreePin, RECEIVED, pac};

static TO_SEND: Ring<32> = Ring::new();
static IS_SENDING: AtomicBool = AtomicBool::new(false);

/// The loop's end of the two rings.
pub struct Uart(());

impl Uart {
    pub(super) fn open(uart: pac::UART0, [tx, rx]: [FreePin; 2]) -> Self {
        // An idle line is high, and the pull-up keeps a loose wire so.
        connect(&uart, tx.into_push_pull_output(Level::High).psel_bits(), rx.into_pullup_input().psel_bits());
        uart.baudrate.write(|w| w.baudrate().baud115200());
        uart.enable.write(|w| w.enable().enabled());
        uart.intenset.write(|w| w.rxdrdy().set().txdrdy().set());
        // SAFETY: 1 triggers a task, and no critical section relies on the mask.
        unsafe {
            uart.tasks_startrx.write(|w| w.bits(1));
            uart.tasks_starttx.write(|w| w.bits(1));
            NVIC::unmask(UART_INTERRUPT);
        }
        Self(())
    }
}

pub(super) fn on_interrupt() {
    // SAFETY: `Uart::open` gave the registers up to this handler.
    let uart = unsafe { &*pac::UART0::ptr() };
    while uart.events_rxdrdy.read().bits() != 0 {
        // Cleared first, because the read raises it again if another byte waits.
        uart.events_rxdrdy.reset();
        // A byte that finds no room spoils its frame, as noise would.
        RECEIVED.push(uart.rxd.read().bits() as u8);
    }
    if uart.events_txdrdy.read().bits() != 0 {
        uart.events_txdrdy.reset();
        IS_SENDING.store(false, Relaxed);
    }
    if !IS_SENDING.load(Relaxed)
        && let Some(byte) = TO_SEND.pop()
    {
        IS_SENDING.store(true, Relaxed);
        // SAFETY: any byte may be sent.
        uart.txd.write(|w| unsafe { w.bits(byte.into()) });
    }
}

impl ErrorType for Uart {
    type Error = Infallible;
}

impl ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(RECEIVED.len() > 0)
    }
}

impl Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        while !buffer.is_empty() && !self.read_ready()? {}
        Ok(buffer.iter_mut().map_while(|place| RECEIVED.pop().map(|byte| *place = byte)).count())
    }
}

impl WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(TO_SEND.space() > 0)
    }
}

impl Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        while !bytes.is_empty() && !self.write_ready()? {}
        let count = bytes.iter().take_while(|&&byte| TO_SEND.push(byte)).count();
        NVIC::pend(UART_INTERRUPT);
        Ok(count)
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        while TO_SEND.len() > 0 || IS_SENDING.load(Relaxed) {}
        Ok(())
    }
}
