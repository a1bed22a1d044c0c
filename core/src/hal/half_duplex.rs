//! One pair of wires that both ends take turns to drive.

use core::fmt;

use embedded_hal::digital::OutputPin;
use embedded_io::{ErrorKind, ErrorType, Read, ReadReady, Write, WriteReady};

use crate::time::{Duration, Instant};

/// A start bit, eight data bits and a stop bit.
const BITS_PER_BYTE: u32 = 10;
/// The silence that ends the other side's turn.
const QUIET_BYTES: u32 = 3;

/// A UART behind a transceiver that sends while its direction pin is high, and listens while it is low.
///
/// It is itself a UART for a [`Link`](super::Link), and is not ready to write while the other end is talking. If both
/// ends start within one byte of each other, both frames are lost, like any others.
///
/// Call [`advance`](Self::advance) before reading or writing, and by [`next_deadline`](Self::next_deadline).
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct HalfDuplex<U, P> {
    uart: U,
    direction: P,
    byte_micros: u32,
    now: Instant,
    /// While the pin is high, when the last stop bit will have left.
    driving_until: Option<Instant>,
    /// While the other end has the line, when it will have been silent for long enough.
    yielding_until: Option<Instant>,
}

/// Which part of a [`HalfDuplex`] failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum HalfDuplexError<E> {
    /// The UART.
    Uart(E),
    /// The direction pin.
    Pin,
}

impl<U: Write, P: OutputPin> HalfDuplex<U, P> {
    /// Lowers the pin, and listens. The UART runs at `baud` with ten bits a byte, and must not hear itself.
    pub fn new(uart: U, mut direction: P, baud: u32) -> Result<Self, HalfDuplexError<U::Error>> {
        direction.set_low().map_err(|_| HalfDuplexError::Pin)?;
        let byte_micros = (BITS_PER_BYTE * 1_000_000).div_ceil(baud.max(1));
        Ok(Self {
            uart,
            direction,
            byte_micros,
            now: Instant::ZERO,
            driving_until: None,
            yielding_until: None,
        })
    }

    /// Advances to `now`, and releases the line once the written bytes have had time to leave.
    pub fn advance(&mut self, now: Instant) -> Result<(), HalfDuplexError<U::Error>> {
        self.now = now;
        self.yielding_until.take_if(|until| now >= *until);
        if self.driving_until.is_some_and(|until| now >= until) { self.flush() } else { Ok(()) }
    }

    /// When the line's direction next changes.
    pub fn next_deadline(&self) -> Instant {
        self.driving_until.or(self.yielding_until).unwrap_or(Instant::MAX)
    }
}

impl<U, P> HalfDuplex<U, P> {
    fn time_of(&self, bytes: u32) -> Duration {
        Duration::from_micros(self.byte_micros.saturating_mul(bytes).into())
    }
}

impl<U: ErrorType, P> ErrorType for HalfDuplex<U, P> {
    type Error = HalfDuplexError<U::Error>;
}

impl<U: Read, P> Read for HalfDuplex<U, P> {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Self::Error> {
        self.yielding_until = Some(self.now + self.time_of(QUIET_BYTES));
        self.uart.read(buffer).map_err(HalfDuplexError::Uart)
    }
}

impl<U: ReadReady, P> ReadReady for HalfDuplex<U, P> {
    fn read_ready(&mut self) -> Result<bool, Self::Error> {
        self.uart.read_ready().map_err(HalfDuplexError::Uart)
    }
}

impl<U: Write, P: OutputPin> Write for HalfDuplex<U, P> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        self.direction.set_high().map_err(|_| HalfDuplexError::Pin)?;
        // Set before the write, so that the line is freed even if that fails.
        let start = (*self.driving_until.get_or_insert(self.now)).max(self.now);
        let count = self.uart.write(bytes).map_err(HalfDuplexError::Uart)?;
        self.driving_until = Some(start + self.time_of(count.try_into().unwrap_or(u32::MAX)));
        Ok(count)
    }

    /// Waits for the last stop bit, and frees the line.
    fn flush(&mut self) -> Result<(), Self::Error> {
        let flushed = self.uart.flush().map_err(HalfDuplexError::Uart);
        self.direction.set_low().map_err(|_| HalfDuplexError::Pin)?;
        self.driving_until = None;
        flushed
    }
}

impl<U: ReadReady + WriteReady, P: OutputPin> WriteReady for HalfDuplex<U, P> {
    fn write_ready(&mut self) -> Result<bool, Self::Error> {
        let is_ours =
            self.driving_until.is_some() || (self.yielding_until.is_none() && !self.read_ready()?);
        Ok(is_ours && self.uart.write_ready().map_err(HalfDuplexError::Uart)?)
    }
}

impl<E: fmt::Display> fmt::Display for HalfDuplexError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uart(error) => error.fmt(f),
            Self::Pin => f.write_str("the direction pin cannot be set"),
        }
    }
}

impl<E: core::error::Error> core::error::Error for HalfDuplexError<E> {}

impl<E: embedded_io::Error> embedded_io::Error for HalfDuplexError<E> {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::Uart(error) => error.kind(),
            Self::Pin => ErrorKind::Other,
        }
    }
}
