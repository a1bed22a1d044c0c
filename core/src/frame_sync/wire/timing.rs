//! A player's report of its latency and pacing.

use bytemuck::{Pod, Zeroable};

use crate::codec::{Reader, Writer};

const UNIT_SHIFT: u32 = 8;

/// A span of up to 8 s either way, in steps of 256 µs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Span(i16);

impl Span {
    pub(crate) fn new(micros: i32) -> Self {
        Self((micros >> UNIT_SHIFT).clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }

    pub(crate) fn micros(self) -> i32 {
        i32::from(self.0) << UNIT_SHIFT
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Timing {
    pub round_trip: Span,
    /// How far ahead of the relay's clock its inputs must leave, to be in time.
    pub path: Span,
    /// How far ahead they aim to leave.
    pub input_lead: Span,
    /// How far ahead its game is.
    pub game_lead: Span,
}

impl Timing {
    fn spans(self) -> [Span; 4] {
        bytemuck::cast(self)
    }

    /// Whether the change from `old` is worth telling: over 2 ms and a sixteenth.
    pub(crate) fn differs_from(self, old: Self) -> bool {
        let differs = |(new, old): (Span, Span)| new.0.abs_diff(old.0) > 8 + old.0.unsigned_abs() / 16;
        self.spans().into_iter().zip(old.spans()).any(differs)
    }

    pub(super) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let mut span = || reader.u16().map(|bits| Span(bits as i16));
        Some(Self { round_trip: span()?, path: span()?, input_lead: span()?, game_lead: span()? })
    }

    pub(super) fn write<'w, 'b>(self, out: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        self.spans().into_iter().fold(out, |out, span| out.u16(span.0 as u16))
    }
}
