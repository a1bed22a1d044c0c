//! "Messages": what one connection has told the relay.

use std::collections::{BTreeMap, BTreeSet};

use super::migration::Report;
use super::notation::{Bytes, Digest, Timing, whole};

#[derive(Default)]
pub struct Messages {
    /// For each frame, one for each of the connection's seats.
    pub inputs: BTreeMap<u32, Vec<Vec<u8>>>,
    /// Frame, own seat and bytes.
    pub commands: Vec<(u32, u8, Vec<u8>)>,
    /// Frame, epoch, digest and the state's length plus one.
    pub votes: Vec<(u32, u8, Digest, u64)>,
    pub enters: usize,
    pub readies: Vec<(u8, [u8; 4])>,
    pub settings: Vec<Vec<u8>>,
    pub pauses: Vec<u8>,
    /// Seat, epoch and offset.
    pub kicks: Vec<(u8, u8, u16)>,
    pub timings: Vec<Timing>,
    pub reports: Vec<Report>,
    pub tail: Vec<u8>,
    pub kinds: BTreeSet<u8>,
    frame: u32,
}

impl Messages {
    pub fn read(stream: &[u8], seats: u8, input_bytes: u8) -> Self {
        let (mut messages, it) = (Self::default(), &mut Bytes(stream));
        let mut inputs = vec![vec![0; input_bytes.into()]; seats.into()];
        while messages.message(it, &mut inputs).is_some() {}
        messages
    }

    fn message(&mut self, it: &mut Bytes<'_>, inputs: &mut [Vec<u8>]) -> Option<()> {
        let first = it.u8()?;
        if first >= 0x80 {
            whole(it.counted()?, |body| self.body(first, body));
            self.kinds.insert(first);
        } else {
            assert!(first & 0x60 == 0 && self.kinds.contains(&0x80), "an input before any seek");
            it.inputs(first, (1 << inputs.len()) - 1, inputs)?;
            self.inputs.insert(self.frame, inputs.into());
            self.frame += 1;
        }
        Some(())
    }

    fn body(&mut self, kind: u8, it: &mut Bytes<'_>) -> Option<()> {
        match kind {
            0x80 => self.frame = it.u32()?,
            0x81 => self.commands.push((self.frame, it.u8()?, it.rest().into())),
            0x82 => self.votes.push((it.u32()?, it.u8()?, it.array()?, it.varint()?)),
            0x83 => self.enters += 1,
            0x84 | 0x85 | 0x8A | 0x8C | 0x8D => {}
            0x86 => self.readies.push((it.u8()?, it.array()?)),
            0x87 => self.settings.push(it.rest().into()),
            0x88 => self.pauses.push(it.u8()?),
            0x89 => self.kicks.push((it.u8()?, it.u8()?, it.u16()?)),
            0x8B => self.timings.push(it.timing()?),
            0x8E => self.reports.push(Report::read(it)?),
            0x8F => self.tail.extend(it.rest()),
            _ => panic!("no such message: {kind:02x}"),
        }
        Some(())
    }
}
