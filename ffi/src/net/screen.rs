//! Admission without a callback: a new client is put off, and its next hello meets the host's decision.

use tickwire::auth::Digest;
use tickwire::net::{Address, Admission, Applicant, Claims, Security};

use super::security::security_code;
use super::{tkw_address, tkw_claims};
use crate::prelude::*;

/// Admit the client.
pub const TKW_ADMIT: u32 = 1;
/// Admit the client as trusted. On a relay its digests overrule all others, and it may pause, kick and end.
pub const TKW_TRUST: u32 = 2;
/// Refuse the client.
pub const TKW_REFUSE: u32 = 3;

/// A client that asks to join. Its address, its settings, and its key or connect token have been verified.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_applicant {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// How many seats it wants; none for a spectator, and on an action server.
    pub seats: u32,
    /// Identifies the applicant: a hash of all the other fields.
    pub id: tkw_digest,
    /// Where it is.
    pub address: tkw_address,
    /// Its `TKW_SECURITY_*`.
    pub security: u32,
    /// Whether it came with a connect token, which the library has checked.
    pub has_claims: tkw_bool,
    /// The length of `ticket`.
    pub ticket_len: u32,
    /// Zero.
    pub reserved: u32,
    /// What its token allows; empty without one.
    pub claims: tkw_claims,
    /// Its ticket.
    pub ticket: [u8; 2048],
}

/// What the core tells of an applicant.
pub(crate) struct Application<'a> {
    pub address: Address,
    pub seats: u8,
    pub security: Security,
    pub claims: Option<Claims<'a>>,
    pub ticket: &'a [u8],
}

impl<'a> From<&Applicant<'a>> for Application<'a> {
    fn from(applicant: &Applicant<'a>) -> Self {
        Self {
            address: applicant.address(),
            seats: 0,
            security: applicant.security(),
            claims: applicant.claims(),
            ticket: applicant.ticket(),
        }
    }
}

impl Application<'_> {
    /// A decision must not pass to another player who comes from the same address.
    fn id(&self) -> Digest {
        let tkw_address { kind, port, link, ip } = self.address.into();
        let Claims { player, expires_at, seats, is_trusted, .. } = self.claims();
        let flags = [self.seats, self.security as u8, self.claims.is_some().into(), is_trusted.into()];
        let numbers = bytemuck::cast([kind.into(), port.into(), link, u32::from_le_bytes(flags)]);
        let limits = bytemuck::cast([expires_at, seats.into()]);
        Digest::of(
            [ip, numbers, limits, Digest::of(player.as_bytes()).0, Digest::of(self.ticket).0].as_flattened(),
        )
    }

    fn claims(&self) -> Claims<'_> {
        self.claims.unwrap_or(Claims::new("", "", 0))
    }

    pub(crate) fn describe(&self) -> tkw_applicant {
        tkw_applicant {
            struct_size: size::<tkw_applicant>(),
            seats: self.seats.into(),
            id: self.id().into(),
            address: self.address.into(),
            security: security_code(self.security),
            has_claims: self.claims.is_some().into(),
            ticket_len: self.ticket.len() as u32,
            reserved: 0,
            claims: self.claims().into(),
            ticket: padded(self.ticket),
        }
    }
}

pub(crate) fn read_decision(decision: u32, code: u32) -> Result<Admission> {
    match decision {
        TKW_ADMIT => Ok(Admission::Admit),
        TKW_TRUST => Ok(Admission::Trust),
        TKW_REFUSE => Ok(Admission::Refuse(code)),
        _ => Err(Failure(TKW_ERROR_ENUM)),
    }
}

/// Decisions that wait for their applicant's next hello.
#[derive(Default)]
pub(crate) struct Decisions(heapless::Vec<(Digest, Admission), 8>);

impl Decisions {
    pub(crate) fn take(&mut self, application: &Application<'_>) -> Option<Admission> {
        self.remove(application.id())
    }

    pub(crate) fn put(&mut self, id: &tkw_digest, decision: u32, code: u32) -> Result {
        let admission = read_decision(decision, code)?;
        if self.remove(Digest(id.bytes)).is_none() && self.0.is_full() {
            self.0.remove(0);
        }
        _ = self.0.push((Digest(id.bytes), admission));
        Ok(())
    }

    fn remove(&mut self, id: Digest) -> Option<Admission> {
        let index = self.0.iter().position(|&(other, _)| other == id)?;
        Some(self.0.remove(index).1)
    }
}
