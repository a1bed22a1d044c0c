//! Refusal codes on the wire. Each protocol turns them into an enum of its own.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Refusal {
    pub code: u8,
    pub detail: u8,
    pub value: u32,
}

impl Refusal {
    pub(crate) const OTHER: Self = Self::of(0);
    pub(crate) const VERSION: Self = Self::of(1);
    /// The two ends have other rules.
    pub(crate) const DIFFERS: Self = Self::of(2);
    /// A setting is over its limit, which is the value. The detail says which.
    pub(crate) const LONG_TICKET: Self = Self { detail: 23, ..Self::of(3) };
    pub(crate) const KEY: Self = Self::of(4);
    /// The value is the host's own code.
    pub(crate) const TICKET: Self = Self::of(5);
    pub(crate) const FULL: Self = Self::of(6);
    pub(crate) const EXPIRED: Self = Self::of(10);
    pub(crate) const NO_SUCH_ROOM: Self = Self::of(11);
    pub(crate) const SECURITY: Self = Self::of(12);
    pub(crate) const SERVER_KEY: Self = Self::of(13);
    pub(crate) const TOKEN: Self = Self::of(14);
    pub(crate) const TOKEN_EXPIRED: Self = Self::of(15);
    pub(crate) const TOKEN_ROOM: Self = Self::of(16);
    pub(crate) const ELSEWHERE: Self = Self::of(17);
    pub(crate) const UNAVAILABLE: Self = Self::of(18);
    /// It is never sent: the host does not know yet, and the client asks again.
    pub(crate) const PENDING: Self = Self::of(u8::MAX);

    pub(crate) const fn of(code: u8) -> Self {
        Self { code, detail: 0, value: 0 }
    }
}
