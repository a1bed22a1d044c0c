//! Packets over a UART.

use core::fmt;
use core::ops::Range;

use embedded_io::{Read, ReadReady, Write, WriteReady};

use super::{ConfigError, SendError};
use crate::mem::{clamped, shift};
use crate::serial::{self, Decoder, Traffic, frame_bytes};

const CHUNK_BYTES: usize = 16;
/// The most reads in one call, so that endless noise cannot hold up the game.
const TURN_READS: usize = 256;

/// The limits of a [`Link`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LinkConfig {
    /// The largest packet in either direction.
    pub packet_bytes: u16,
    /// How many of the largest packets can wait for the UART; more of the smaller ones do. At least 1. Default 2.
    pub queued_packets: u8,
}

impl LinkConfig {
    /// The defaults for packets of up to `packet_bytes`.
    pub const fn new(packet_bytes: u16) -> Self {
        Self { packet_bytes, queued_packets: 2 }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub const fn check(&self) -> Result<(), ConfigError> {
        if self.queued_packets == 0 { Err(ConfigError::QueuedPackets) } else { Ok(()) }
    }

    /// The size of the block that [`Link::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        Decoder::memory_bytes(self.packet_bytes) + self.queue_bytes()
    }

    const fn queue_bytes(&self) -> usize {
        frame_bytes(self.packet_bytes as usize) * self.queued_packets as usize
    }
}

/// Sends and receives packets on a UART, which it touches only when that is ready.
///
/// On each pass of your loop:
///
/// 1. [`poll_packet`](Self::poll_packet) until `None`;
/// 2. [`send`](Self::send) while it [`has_room`](Self::has_room);
/// 3. [`transmit`](Self::transmit);
/// 4. sleep until it [`has_work`](Self::has_work).
///
/// An error of the UART's, such as an overrun, is handed on. The link stays usable, and loses at most the frames that
/// were hit.
pub struct Link<'m, U> {
    uart: U,
    decoder: Decoder<'m>,
    chunk: [u8; CHUNK_BYTES],
    unread: Range<usize>,
    queue: &'m mut [u8],
    unsent: Range<usize>,
    packet_bytes: usize,
}

impl<'m, U: Read + ReadReady + Write + WriteReady> Link<'m, U> {
    /// A link on `uart`. `memory` must hold [`LinkConfig::memory_bytes`].
    pub fn new(config: &LinkConfig, uart: U, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        config.check()?;
        let needed = config.memory_bytes();
        let parts = memory.get_mut(..needed).and_then(|it| it.split_at_mut_checked(config.queue_bytes()));
        let (queue, body) = parts.ok_or(ConfigError::Memory { needed })?;
        Ok(Self {
            uart,
            decoder: Decoder::new(body),
            chunk: [0; CHUNK_BYTES],
            unread: 0..0,
            queue,
            unsent: 0..0,
            packet_bytes: config.packet_bytes.into(),
        })
    }

    /// The next packet among the bytes that have arrived.
    pub fn poll_packet(&mut self) -> Result<Option<&[u8]>, U::Error> {
        for _ in 0..TURN_READS {
            if self.unread.is_empty() {
                if !self.uart.read_ready()? {
                    break;
                }
                self.unread = 0..self.uart.read(&mut self.chunk)?;
            }
            let mut bytes = clamped(&self.chunk, self.unread.start, self.unread.len());
            let found = self.decoder.scan(&mut bytes);
            self.unread.start = self.unread.end - bytes.len();
            if let Some(len) = found {
                return Ok(Some(self.decoder.packet(len)));
            }
        }
        Ok(None)
    }

    /// Whether [`Link::send`] would take a packet of the largest size.
    pub fn has_room(&self) -> bool {
        self.unsent.len() + frame_bytes(self.packet_bytes) <= self.queue.len()
    }

    /// Queues a packet, whole or not at all.
    pub fn send(&mut self, packet: &[u8]) -> Result<(), SendError> {
        if packet.len() > self.packet_bytes {
            return Err(SendError::TooLarge);
        }
        shift(self.queue, self.unsent.clone(), 0);
        self.unsent = 0..self.unsent.len();
        let free = self.queue.get_mut(self.unsent.end..).unwrap_or_default();
        self.unsent.end += serial::encode(packet, free).map_err(|_| SendError::Full)?.len();
        Ok(())
    }

    /// Gives the UART as much of the queue as it takes at once.
    pub fn transmit(&mut self) -> Result<(), U::Error> {
        while !self.unsent.is_empty() && self.uart.write_ready()? {
            match self.uart.write(clamped(self.queue, self.unsent.start, self.unsent.len()))? {
                0 => break,
                count => self.unsent.start += count.min(self.unsent.len()),
            }
        }
        Ok(())
    }

    /// Whether [`Link::poll_packet`] or [`Link::transmit`] has bytes to move, or an error to report.
    pub fn has_work(&mut self) -> bool {
        !self.unread.is_empty()
            || self.uart.read_ready().unwrap_or(true)
            || (!self.unsent.is_empty() && self.uart.write_ready().unwrap_or(true))
    }
}

impl<U> Link<'_, U> {
    /// Counters of received and dropped frames.
    pub fn traffic(&self) -> Traffic {
        self.decoder.traffic()
    }

    /// The UART, such as to [`advance`](super::HalfDuplex::advance) it.
    pub fn uart_mut(&mut self) -> &mut U {
        &mut self.uart
    }
}

impl<U> fmt::Debug for Link<'_, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Link").field("traffic", &self.traffic()).finish_non_exhaustive()
    }
}

#[cfg(feature = "defmt")]
impl<U> defmt::Format for Link<'_, U> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Link {{ traffic: {}, .. }}", self.traffic());
    }
}
