//! The records in a datagram, the same both ways. `docs/replication-wire.md` is their specification.

#[cfg(test)]
mod tests;

use super::delivery::Channel;
use super::event::DespawnReason;
use crate::codec::{Reader, Writer};
use crate::state_sync::reckon::{Format, MAX_PDU_BYTES, Model, Path, Pdu, whole_tick};
use crate::time::{Duration, Instant};

/// Holds a header, a client's count of slots, and the longest record.
pub(super) const MIN_BODY_BYTES: u16 = Channel::HEADER_BYTES + 3 + 1 + MAX_PDU_BYTES as u16 + 8;

const REASON: u8 = 0x03;
const HAS_IDENTITY: u8 = 0x04;
const HAS_PDU: u8 = 0x08;
const HAS_STATE: u8 = 0x10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Identity {
    pub id: u32,
    pub kind: u8,
    /// As [`ClientId::code`](super::ClientId) has it.
    pub owner: u16,
}

/// All that the receiver may lack of one object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Record<'a> {
    /// From the server, the object's slot in the client's view. From a client, its id.
    pub key: u32,
    pub identity: Option<Identity>,
    /// With the count of the object's jumps, modulo 32.
    pub path: Option<(Path, u8)>,
    /// Only beside a path.
    pub state: Option<&'a [u8]>,
    pub gone: Option<DespawnReason>,
}

impl<'a> Record<'a> {
    /// Writes it if it fits, and says so.
    pub(super) fn write(&self, now: Instant, format: &Format, out: &mut Writer<'_>) -> bool {
        let mut bytes = [0; MAX_PDU_BYTES];
        let pdu = self.path.and_then(|(path, generation)| {
            // A PDU's time cannot reach far back, and for an object at rest any time serves.
            let is_old = path.model() == Model::Static && now - path.start() > Duration::from_secs(20);
            let time = if is_old { whole_tick(now) } else { path.start() };
            let pdu = Pdu::new(self.key, time, path.model(), path.motion);
            format
                .encode(&Pdu { generation, payload: self.state.unwrap_or_default(), ..pdu }, &mut bytes)
                .ok()
        });
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        let write = |out: &mut Writer<'_>| {
            let parts = flag(self.identity.is_some(), HAS_IDENTITY) | flag(pdu.is_some(), HAS_PDU);
            out.u8(parts
                | flag(pdu.and(self.state).is_some(), HAS_STATE)
                | self.gone.map_or(0, |reason| reason as u8));
            if let Some(Identity { id, kind, owner }) = self.identity {
                out.varint(id).u8(kind).varint(owner);
            }
            match pdu {
                Some(pdu) => out.bytes(pdu),
                None => out.varint(self.key),
            };
        };
        let fits = Writer::measure(&write) <= out.remaining();
        if fits {
            write(out);
        }
        fits
    }

    /// A path starts by `now` at the latest: it has happened, whatever our clock says.
    #[inline(never)]
    pub(super) fn read(now: Instant, format: &Format, reader: &mut Reader<'a>) -> Option<Self> {
        let flags =
            reader.u8().filter(|flags| flags & !(REASON | HAS_IDENTITY | HAS_PDU | HAS_STATE) == 0)?;
        let gone = Some(flags & REASON).filter(|&code| code != 0).map(DespawnReason::from_code);
        let mut record = Self { key: 0, identity: None, path: None, state: None, gone };
        if flags & HAS_IDENTITY != 0 {
            let id = reader.varint().filter(|&id| id != 0)?;
            record.identity = Some(Identity { id, kind: reader.u8()?, owner: reader.varint()? });
        }
        if flags & HAS_PDU == 0 {
            return Some(Self { key: reader.varint()?, ..record });
        }
        let mut rest = reader.rest();
        let pdu = format.decode(now, &mut rest).ok().filter(|pdu| !pdu.is_destroyed)?;
        matches!(pdu.model, Model::Static | Model::Rpw | Model::Rvw).then_some(())?;
        *reader = Reader::new(rest);
        let path = Path::new(pdu.model, pdu.time.min(whole_tick(now)), &pdu.motion);
        Some(Self {
            key: pdu.id,
            path: Some((path, pdu.generation)),
            state: (flags & HAS_STATE != 0).then_some(pdu.payload),
            ..record
        })
    }
}
