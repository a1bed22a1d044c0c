//! A one-off transfer beside the stream, such as a snapshot. It is in no hurry, so it is resent only on loss.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::packet;
use super::stream::SendWindow;
use crate::codec::{Reader, Writer};
use crate::mem::clamped;

/// The sending end.
pub(crate) struct BulkSender {
    pub(super) window: SendWindow,
    acked: u32,
    serial: u8,
}

impl BulkSender {
    pub(crate) fn new(serial: u8) -> Self {
        Self { window: SendWindow::new(0), acked: 0, serial }
    }

    /// Writes the next part of `bytes`, and gives the packet's kind and the body's length.
    pub(super) fn write(&mut self, mut body: Writer<'_>, bytes: &[u8]) -> Option<(u8, usize)> {
        let unacked = bytes.get(self.acked as usize..)?;
        let (start, len @ 1..) = self.window.next_segment(unacked.len(), body.remaining().saturating_sub(3))
        else {
            return None;
        };
        body.u8(self.serial)
            .u16(self.window.acked.wrapping_add(start as u16))
            .bytes(clamped(unacked, start, len));
        Some((packet::BULK, body.finish_reserved()))
    }

    /// Takes what [`BulkAck::write`] wrote.
    pub(super) fn read_ack(&mut self, extras: &mut Reader<'_>) -> Option<()> {
        let (serial, ack) = (extras.u8()?, extras.u16()?);
        let settled = self.window.settled_by(ack, u16::MAX).filter(|_| serial == self.serial)?;
        self.window.settle(settled);
        self.acked += u32::from(settled);
        Some(())
    }
}

/// The receiving end's acknowledgement.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct BulkAck {
    pub is_owed: bool,
    pub serial: u8,
    pub offset: u16,
}

impl BulkAck {
    /// Writes it if it is owed, and gives its flag.
    pub(super) fn write(&mut self, extras: &mut Writer<'_>) -> u8 {
        if !core::mem::take(&mut self.is_owed) {
            return 0;
        }
        extras.u8(self.serial).u16(self.offset);
        packet::HAS_BULK_ACK
    }
}
