//! The rules as a client or a server keeps them.

use bytemuck::{Pod, Zeroable};

use super::digest::hash;
use super::error::CallError;
use super::policy::Policy;
use super::rules::Rules;
use crate::codec::Writer;
use crate::mem::{Arena, Table, table_bytes};
use crate::time::Duration;

/// A kind with its rank settled.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Class {
    micros: u32,
    /// `Combined` only if it is important.
    policy: u8,
    is_cached: u8,
    pub list: u8,
    padding: u8,
}

impl Class {
    pub(super) fn policy(self) -> Policy {
        Policy::from_code(self.policy)
    }

    pub(super) fn is_cached(self) -> bool {
        self.is_cached != 0
    }

    /// Whether a client may act on this kind under `policy`.
    pub(super) fn allows(self, policy: Policy) -> bool {
        policy == self.policy() || (self.policy() == Policy::Combined && policy != Policy::Mutual)
    }
}

/// The rules in the form that is kept.
pub(super) struct KindTable<'m> {
    classes: Table<'m, Class>,
    payload_bytes: u16,
    /// Equal for rules that behave alike.
    pub fingerprint: u32,
}

impl<'m> KindTable<'m> {
    pub(super) const fn memory(rules: &Rules<'_>) -> usize {
        table_bytes::<Class>(rules.kinds.len())
    }

    pub(super) fn new(rules: &Rules<'_>, arena: &mut Arena<'m>) -> Self {
        let mut bytes = [0; 10];
        let mut out = Writer::new(&mut bytes);
        out.u32(rules.game_id).u16(rules.clients).u16(rules.payload_bytes);
        out.u8(rules.status_bytes).u8(rules.cached() as u8);
        let mut fingerprint = hash(&[], &bytes);

        let mut classes = arena.table::<Class>(rules.kinds.len());
        for (index, (class, kind)) in classes.iter_mut().zip(rules.kinds).enumerate() {
            let is_cached = kind.policy == Policy::Combined && !rules.is_important(index as u8);
            class.micros = kind.duration.as_micros() as u32;
            class.policy = if is_cached { Policy::Mutual } else { kind.policy } as u8;
            (class.is_cached, class.list) = (is_cached.into(), kind.list as u8);

            let mut bytes = [0; 7];
            Writer::new(&mut bytes).u32(class.micros).u8(class.policy).u8(class.is_cached).u8(class.list);
            fingerprint = hash(&fingerprint.to_le_bytes(), &bytes);
        }
        Self { classes, payload_bytes: rules.payload_bytes, fingerprint: fingerprint as u32 }
    }

    pub(super) fn class(&self, kind: u8) -> Option<Class> {
        self.classes.get(usize::from(kind)).copied()
    }

    pub(super) fn has_important(&self) -> bool {
        self.classes.iter().any(|class| class.policy() == Policy::Combined)
    }

    /// The class of an action that is within the rules.
    pub(super) fn admit(&self, kind: u8, payload: &[u8]) -> Result<Class, CallError> {
        let class = self.class(kind).ok_or(CallError::NotFound)?;
        if payload.len() <= usize::from(self.payload_bytes) { Ok(class) } else { Err(CallError::Length) }
    }

    pub(super) fn duration(&self, kind: u8) -> Duration {
        Duration::from_micros(self.class(kind).map_or(0, |class| class.micros.into()))
    }
}
