//! One frame's inputs and commands.

use super::config::COMMAND_OVERHEAD;
use super::error::LeaveReason;
use super::frame::Frame;
use crate::codec::Reader;

/// The first byte of a cell; the input follows. Zero is an empty seat.
pub(crate) mod cell {
    pub const PRESENT: u8 = 0x01;
    pub const JOINED: u8 = 0x02;
    pub const FILLED: u8 = 0x04;
    pub const PREDICTED: u8 = 0x08;
    /// Given by its player, and not yet seen in the log. Another's that came by a direct path is also `PREDICTED`.
    pub const GIVEN: u8 = 0x10;
    /// The top bits hold a leave's reason.
    pub const REASON_SHIFT: u32 = 5;
    pub const UNCONFIRMED: u8 = PREDICTED | GIVEN;
}

/// The author of the relay's own commands.
pub(crate) const RELAY: u8 = u8::MAX;

/// One frame's inputs and commands.
///
/// The game's state may depend on everything here except [`Step::is_replay`], [`Step::was_confirmed`] and
/// [`Input::is_predicted`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Step<'a> {
    pub(crate) frame: Frame,
    pub(crate) cells: &'a [u8],
    pub(crate) cell_len: usize,
    /// Entries for any frames: those in the log, then our own that are not there yet.
    pub(crate) commands: [&'a [u8]; 2],
    pub(crate) pass: Pass,
}

/// Whether the game has run a frame before.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) enum Pass {
    First,
    Again,
    AfterConfirmation,
}

impl<'a> Step<'a> {
    /// The frame that these inputs belong to.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Whether this frame is being resimulated after a rollback.
    #[doc(alias = "resimulated", alias = "rolling back")]
    pub fn is_replay(&self) -> bool {
        self.pass != Pass::First
    }

    /// Whether this frame was [confirmed](super::Session::confirmed_frame) already, and is run again only because
    /// a rollback starts before it. Its sounds and scores have fired.
    pub fn was_confirmed(&self) -> bool {
        self.pass == Pass::AfterConfirmation
    }

    /// One seat's input. A seat beyond the room's is empty.
    #[inline]
    pub fn input(&self, seat: u8) -> Input<'a> {
        Input::new(seat, crate::mem::row(self.cells, seat.into(), self.cell_len))
    }

    /// Every seat's input in order, empty seats included.
    #[inline]
    pub fn inputs(&self) -> impl Iterator<Item = Input<'a>> + use<'a> {
        // `chunks_exact` would divide, which a Cortex-M0 does in software.
        let (mut rest, cell_len, mut next_seat) = (self.cells, self.cell_len.max(1), 0u8);
        core::iter::from_fn(move || {
            let input = Input::new(next_seat, rest.split_off(..cell_len)?);
            next_seat = next_seat.wrapping_add(1);
            Some(input)
        })
    }

    /// The commands that run on this frame, in the same order for everyone.
    #[inline]
    pub fn commands(&self) -> impl Iterator<Item = Command<'a>> + use<'a> {
        let frame = self.frame;
        let [logged, own] = self.commands.map(entries);
        logged.chain(own).filter(move |(due, _)| *due == frame).map(|(_, command)| command)
    }
}

/// One player's input for one frame.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Input<'a> {
    seat: u8,
    flags: u8,
    bytes: &'a [u8],
}

impl<'a> Input<'a> {
    fn new(seat: u8, cell: &'a [u8]) -> Self {
        let (&flags, bytes) = cell.split_first().unwrap_or((&0, &[]));
        Self { seat, flags, bytes }
    }

    /// The seat's number.
    pub fn seat(&self) -> u8 {
        self.seat
    }

    /// The input, or `None` if nobody is in the seat.
    pub fn bytes(&self) -> Option<&'a [u8]> {
        (self.flags & cell::PRESENT != 0).then_some(self.bytes)
    }

    /// Whether this is the player's first frame.
    pub fn has_joined(&self) -> bool {
        self.flags & cell::JOINED != 0
    }

    /// Why the player left, on the first frame without them.
    pub fn left(&self) -> Option<LeaveReason> {
        let code = self.flags >> cell::REASON_SHIFT;
        (code != 0).then(|| LeaveReason::from_code(code))
    }

    /// Whether the relay substituted this input, because the player's arrived too late.
    #[doc(alias = "substituted")]
    pub fn is_filled(&self) -> bool {
        self.flags & cell::FILLED != 0
    }

    /// Whether this is a prediction of a remote player's input. It differs between clients.
    pub fn is_predicted(&self) -> bool {
        self.flags & cell::PREDICTED != 0
    }
}

/// A reliable one-off message that runs on one frame for every player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Command<'a> {
    /// Who sent it; `None` is the relay.
    pub seat: Option<u8>,
    /// The command's payload.
    pub bytes: &'a [u8],
}

impl Command<'_> {
    pub(crate) fn author(&self) -> u8 {
        self.seat.unwrap_or(RELAY)
    }

    pub(crate) fn entry_len(&self) -> usize {
        COMMAND_OVERHEAD + self.bytes.len()
    }

    /// Writes this as an entry for [`entries`].
    pub(crate) fn write_entry(&self, out: &mut crate::codec::Writer<'_>, frame: Frame) {
        out.u32(frame.0).u8(self.author()).u8(self.bytes.len() as u8).bytes(self.bytes);
    }
}

/// Reads stored commands: each is a frame, an author, a length and the bytes.
#[inline]
pub(crate) fn entries(bytes: &[u8]) -> impl Iterator<Item = (Frame, Command<'_>)> {
    let mut reader = Reader::new(bytes);
    core::iter::from_fn(move || {
        let [frame @ .., author, len] = reader.array::<COMMAND_OVERHEAD>()?;
        let command = Command { seat: (author != RELAY).then_some(author), bytes: reader.bytes(len.into())? };
        Some((Frame(u32::from_le_bytes(frame)), command))
    })
}
