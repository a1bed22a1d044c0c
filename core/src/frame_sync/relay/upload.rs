//! A snapshot on its way from a client.

use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::link::Inflow;

pub(super) struct Upload {
    pub peer: u8,
    pub serial: u8,
    pub frame: Frame,
    pub digest: Digest,
    pub len: u32,
    /// No majority agreed on the state, and it is to replace everyone's.
    pub is_adoption: bool,
    pub received: u32,
    pub flow: Inflow,
    /// What `received` and the end of the log were at the last check of progress, and the ticks since.
    pub checked: u32,
    pub checked_log: u32,
    pub ticks: u32,
}

impl Upload {
    pub(super) fn new(peer: u8, frame: Frame, digest: Digest, len: u32) -> Self {
        let (serial, is_adoption, flow) = (0, false, Inflow::new(0));
        Self {
            peer,
            serial,
            frame,
            digest,
            len,
            is_adoption,
            received: 0,
            flow,
            checked: 0,
            checked_log: 0,
            ticks: 0,
        }
    }

    pub(super) fn ack(&self) -> (u8, u16) {
        (self.serial, self.flow.ack())
    }
}
