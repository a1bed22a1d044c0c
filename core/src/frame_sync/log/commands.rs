//! Commands that wait for their frame to be confirmed, or still count against their author's share.

use crate::codec::Writer;
use crate::features::COMMANDS;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::step::{Command, entries};
use crate::mem::{Arena, Table, clamped, clamped_mut, shift, table_bytes};

pub(crate) struct Commands<'m> {
    bytes: Table<'m, u8>,
    len: usize,
}

impl<'m> Commands<'m> {
    pub(crate) const fn memory(params: &RoomParams, authors: usize) -> usize {
        table_bytes::<u8>(authors * params.command_bytes as usize)
    }

    /// A queue with a full share for each of `authors`.
    pub(crate) fn new(arena: &mut Arena<'m>, params: &RoomParams, authors: usize) -> Self {
        let bytes = if COMMANDS {
            arena.table(authors * usize::from(params.command_bytes))
        } else {
            Table::default()
        };
        Self { bytes, len: 0 }
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        if self.is_empty() { &[] } else { clamped(&self.bytes, 0, self.len) }
    }

    pub(crate) fn capacity(&self) -> usize {
        self.bytes.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !COMMANDS || self.len == 0
    }

    pub(crate) fn fits(&self, command: Command<'_>) -> bool {
        self.len + command.entry_len() <= self.bytes.len()
    }

    /// How much of its share `author` uses, for frames from `since` on.
    pub(crate) fn used_by(&self, author: u8, since: Frame) -> usize {
        let counted = |(frame, command): &(Frame, Command<'_>)| *frame >= since && command.author() == author;
        entries(self.as_bytes()).filter(counted).map(|(_, command)| command.entry_len()).sum()
    }

    /// Adds a command that [fits](Self::fits).
    pub(crate) fn push(&mut self, frame: Frame, command: Command<'_>) {
        let mut out = Writer::new(clamped_mut(&mut self.bytes, self.len, usize::MAX));
        command.write_entry(&mut out, frame);
        self.len += out.finish_reserved();
    }

    /// Gives each entry the frame that `change` returns for its frame and author, or removes it on `None`.
    #[inline(never)]
    pub(crate) fn update(&mut self, change: &mut dyn FnMut(Frame, u8) -> Option<Frame>) {
        let (mut read, mut kept) = (0, 0);
        loop {
            let entry = entries(clamped(self.as_bytes(), read, usize::MAX)).next();
            let Some((frame, author, len)) = entry.map(|(frame, it)| (frame, it.author(), it.entry_len()))
            else {
                break;
            };
            if let Some(frame) = change(frame, author) {
                shift(&mut self.bytes, read..read + len, kept);
                Writer::new(clamped_mut(&mut self.bytes, kept, len)).u32(frame.0);
                kept += len;
            }
            read += len;
        }
        self.len = kept;
    }

    pub(crate) fn drop_before(&mut self, first: Frame) {
        if !self.is_empty() {
            self.update(&mut |frame, _| (frame >= first).then_some(frame));
        }
    }

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }
}
