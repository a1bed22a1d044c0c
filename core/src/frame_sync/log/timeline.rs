//! The log rearranged by frame, with predictions where it has not arrived.

use core::ops::Range;

use super::{Commands, Opening, RoomState};
use crate::features::{COMMANDS, DIRECT};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::step::{Command, Pass, Step, cell, entries};
use crate::frame_sync::wire::inputs::{assign, same};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, clamped, clamped_mut, row_mut, shift, table_bytes};

/// A ring of rows, one a frame, with a cell for each seat.
struct Rows<'m> {
    bytes: Table<'m, u8>,
    count: u16,
    row_len: u16,
    cell_len: u16,
    /// The oldest frame, and its place in the ring.
    oldest: Frame,
    oldest_index: u16,
    /// The frame that the game's state is at.
    cursor: Frame,
    /// The first frame that was stepped with something that has since changed.
    first_incorrect: Option<Frame>,
}

impl Rows<'_> {
    /// Where the row of `frame` starts, if the ring holds it.
    fn start(&self, frame: Frame) -> Option<usize> {
        let (distance, count) = ((frame - self.oldest) as u32, u32::from(self.count));
        let index = u32::from(self.oldest_index) + (distance < count).then_some(distance)?;
        Some(index.checked_sub(count).unwrap_or(index) as usize * usize::from(self.row_len))
    }

    /// Where the flags and input of a taken seat are.
    fn cell(&self, frame: Frame, seat: u8) -> Option<Range<usize>> {
        let start = self.start(frame)? + usize::from(seat) * usize::from(self.cell_len);
        Some(start..start + usize::from(self.cell_len))
    }

    fn cell_mut(&mut self, frame: Frame, seat: u8) -> Option<(&mut u8, &mut [u8])> {
        let cell = self.cell(frame, seat)?;
        self.bytes.get_mut(cell)?.split_first_mut()
    }

    /// An input that has come from its player, and not yet by the log.
    fn given(&self, frame: Frame, seat: u8) -> Option<&[u8]> {
        let (flags, input) = self.bytes.get(self.cell(frame, seat)?)?.split_first()?;
        (flags & cell::GIVEN != 0).then_some(input)
    }

    fn mark_mispredicted(&mut self, frame: Frame) {
        if frame < self.cursor && frame >= self.oldest {
            self.first_incorrect = Some(frame.up_to(self.first_incorrect));
        }
    }

    /// The record that causes this marks the frames that were stepped with these as mispredicted.
    fn forget_predictions(&mut self, seat: u8) {
        for index in 0..self.count {
            let cells = row_mut(&mut self.bytes, index.into(), self.row_len.into());
            let cell = row_mut(cells, seat.into(), self.cell_len.into());
            if cell.first().is_some_and(|flags| flags & cell::UNCONFIRMED != 0) {
                cell.fill(0);
            }
        }
    }

    fn write(&mut self, frame: Frame, seat: u8, flags: u8, input: &[u8]) {
        let Some((old_flags, old)) = self.cell_mut(frame, seat) else {
            return;
        };
        let unchanged = (*old_flags ^ flags) & !cell::UNCONFIRMED == 0 && same(old, input);
        *old_flags = flags;
        if !unchanged {
            assign(old, input);
            self.mark_mispredicted(frame);
        }
    }
}

pub(crate) struct Timeline<'m> {
    pub room: RoomState<'m>,
    rows: Rows<'m>,
    commands: Commands<'m>,
    /// Our own commands that are not in the log yet, on the frames that they should get.
    sent: Commands<'m>,
    /// The seats whose inputs have come directly, and those of them that the log has shown to be false.
    hinted: Seats,
    liars: Seats,
}

/// The log spans at most two windows from the first incomplete frame, and so does prediction.
const fn row_count(params: &RoomParams) -> usize {
    2 * params.window as usize + 4
}

const fn rows_len(params: &RoomParams) -> usize {
    row_count(params) * params.cells_len()
}

impl<'m> Timeline<'m> {
    pub(crate) const fn memory(params: &RoomParams, local_seats: usize) -> usize {
        RoomState::memory(params)
            + table_bytes::<u8>(rows_len(params))
            + Commands::memory(params, params.seat_count() + 1)
            + Commands::memory(params, local_seats)
    }

    #[inline(never)]
    pub(crate) fn new(arena: &mut Arena<'m>, params: RoomParams, local_seats: usize) -> Self {
        let first = Frame::default();
        Self {
            room: RoomState::new(arena, params, first, &[]),
            rows: Rows {
                bytes: arena.table(rows_len(&params)),
                count: 0,
                row_len: 0,
                cell_len: 1 + u16::from(params.input_bytes),
                oldest: first,
                oldest_index: 0,
                cursor: first,
                first_incorrect: None,
            },
            commands: Commands::new(arena, &params, params.seat_count() + 1),
            sent: Commands::new(arena, &params, local_seats),
            hinted: Seats::NONE,
            liars: Seats::NONE,
        }
    }

    /// Starts over from the body of a begin record, if its room fits.
    pub(crate) fn begin(&mut self, body: &[u8]) -> Option<Opening> {
        let opening = self.room.read_begin(body)?;
        let params = &self.room.params;
        let command_bytes = (params.seat_count() + 1) * usize::from(params.command_bytes);
        if rows_len(params) > self.rows.bytes.len() || command_bytes > self.commands.capacity() {
            return None;
        }
        let rows = &mut self.rows;
        rows.bytes.fill(0);
        (rows.count, rows.row_len) = (row_count(params) as u16, u16::from(params.seats) * rows.cell_len);
        (rows.oldest, rows.oldest_index, rows.cursor, rows.first_incorrect) =
            (opening.frame, 0, opening.frame, None);
        self.commands.clear();
        self.sent.clear();
        self.hinted = Seats::NONE;
        Some(opening)
    }

    pub(crate) fn oldest(&self) -> Frame {
        self.rows.oldest
    }

    pub(crate) fn cursor(&self) -> Frame {
        self.rows.cursor
    }

    pub(crate) fn first_incorrect(&self) -> Option<Frame> {
        self.rows.first_incorrect
    }

    pub(crate) fn holds(&self, frame: Frame) -> bool {
        self.rows.start(frame).is_some()
    }

    /// The first frame, up to `limit`, on which an input would have to be predicted.
    pub(crate) fn known(&self, limit: Frame) -> Frame {
        let known = |seat: u8| {
            let mut frame = self.room.next(seat);
            while frame < limit && self.rows.given(frame, seat).is_some() {
                frame += 1;
            }
            frame
        };
        self.room.taken.iter().map(known).fold(limit, Frame::min)
    }

    pub(crate) fn has_space_for_frame(&self, frame: Frame) -> bool {
        frame - self.rows.oldest < i32::from(self.rows.count)
    }

    /// Whether `record` can be applied before older frames are released.
    pub(crate) fn has_space_for(&self, record: &Record<'_>) -> bool {
        match *record {
            Record::Inputs(_) | Record::Leave { .. } => self.has_space_for_frame(self.room.highest),
            Record::Command { bytes, .. } | Record::RelayCommand { bytes, .. } => {
                self.commands.fits(Command { seat: None, bytes })
            }
            _ => true,
        }
    }

    /// Takes in a record that there is space for. Returns `None` if it cannot follow what came before.
    pub(crate) fn apply(&mut self, record: &Record<'_>) -> Option<()> {
        let Self { room, rows, sent, hinted, liars, .. } = self;
        room.apply(record, |frame, seat, flags, input| {
            // A fill or a leave overrules an honest hint, and the hints after it will fare no better.
            let is_taken = flags & (cell::PRESENT | cell::FILLED) == cell::PRESENT;
            let is_overruled = |hint: &[u8]| !is_taken || !same(hint, input);
            let is_overruled =
                DIRECT && hinted.contains(seat) && rows.given(frame, seat).is_some_and(is_overruled);
            rows.write(frame, seat, flags, input);
            if is_overruled {
                *liars = liars.with(if is_taken { Seats::only(seat) } else { Seats::NONE });
                rows.forget_predictions(seat);
            }
            if !sent.is_empty() {
                // A command of ours that is not in the log by now has missed this frame.
                sent.update(&mut |due, author| {
                    let missed = author == seat && due <= frame;
                    missed.then(|| rows.mark_mispredicted(due));
                    Some(if missed { frame + 1 } else { due })
                });
            }
        })?;
        match *record {
            Record::Command { seat, bytes } if COMMANDS => {
                self.push_command(self.room.next(seat), Command { seat: Some(seat), bytes })
            }
            Record::Leave { seat, .. } => {
                self.rows.forget_predictions(seat);
                self.hinted.set(seat, false);
            }
            Record::RelayCommand { frame, bytes } if COMMANDS => {
                self.push_command(frame, Command { seat: None, bytes })
            }
            _ => {}
        }
        Some(())
    }

    fn push_command(&mut self, frame: Frame, command: Command<'_>) {
        let oldest_sent = entries(self.sent.as_bytes()).next();
        let expected = oldest_sent.filter(|(_, sent)| sent.seat == command.seat).map(|(due, _)| due);
        if let Some(due) = expected {
            let mut first = true;
            self.sent.update(&mut |due, _| (!core::mem::take(&mut first)).then_some(due));
            if due != frame {
                self.rows.mark_mispredicted(due);
            }
        }
        if expected != Some(frame) {
            self.rows.mark_mispredicted(frame);
        }
        if frame >= self.rows.oldest {
            self.commands.push(frame, command);
        }
    }

    /// Whether one of our seats has space in its share for `command`.
    pub(crate) fn may_send(&self, command: Command<'_>) -> bool {
        let (author, since) = (command.author(), self.room.playable() - self.room.params.command_frames());
        let used = self.commands.used_by(author, since) + self.sent.used_by(author, since);
        used + command.entry_len() <= usize::from(self.room.params.command_bytes) && self.sent.fits(command)
    }

    /// Our commands that are not in the log, with their frames.
    pub(crate) fn sent_commands(&self) -> &[u8] {
        self.sent.as_bytes()
    }

    /// Expects a command of ours to run on `frame`.
    pub(crate) fn expect_command(&mut self, frame: Frame, command: Command<'_>) {
        self.sent.push(frame, command);
        self.rows.mark_mispredicted(frame);
    }

    /// Expects an input of ours to be taken, unless the log has settled that frame already.
    pub(crate) fn expect_input(&mut self, frame: Frame, seat: u8, input: &[u8]) {
        if self.room.taken.contains(seat) && frame >= self.room.next(seat) {
            let flags = self.room.expected_flags(frame, seat) & !cell::FILLED;
            self.rows.write(frame, seat, flags | cell::GIVEN, input);
        }
    }

    /// An input of ours that is not in the log yet.
    pub(crate) fn given_input(&self, frame: Frame, seat: u8) -> Option<&[u8]> {
        self.rows.given(frame, seat).filter(|_| self.room.taken.contains(seat))
    }

    /// Takes another player's word for its input, in place of a prediction. The first word stands.
    pub(crate) fn hint_input(&mut self, frame: Frame, seat: u8, input: &[u8]) {
        let Self { room, rows, .. } = self;
        let is_open = room.taken.without(room.filled).contains(seat) && frame >= room.next(seat);
        if is_open && rows.given(frame, seat).is_none() {
            rows.write(frame, seat, room.expected_flags(frame, seat) | cell::UNCONFIRMED, input);
            self.hinted.set(seat, true);
        }
    }

    /// The seats whose hints have differed from the inputs that they gave the relay.
    pub(crate) fn take_liars(&mut self) -> Seats {
        core::mem::take(&mut self.liars)
    }

    /// Moves the cursor one frame on, predicting that every missing input stays as it was.
    pub(crate) fn step(&mut self, pass: Pass) -> Step<'_> {
        let frame = self.rows.cursor;
        if frame >= self.room.complete {
            self.predict(frame);
        }
        self.rows.cursor += 1;
        Step { pass, ..self.view(frame) }
    }

    fn predict(&mut self, frame: Frame) {
        let Self { room, rows, .. } = self;
        let Some(start) = rows.start(frame) else { return };
        let (mut cells, mut inputs) =
            (clamped_mut(&mut rows.bytes, start, rows.row_len.into()), room.inputs());
        let (input_len, mut seat) = (room.params.input_len(), 0);
        while let Some([flags, predict @ ..]) = cells.split_off_mut(..1 + input_len)
            && let Some(latest) = inputs.split_off(..input_len)
        {
            if *flags & cell::GIVEN == 0 && room.taken.contains(seat) && frame >= room.next(seat) {
                *flags = room.expected_flags(frame, seat) | cell::PREDICTED;
                assign(predict, latest);
            }
            seat += 1;
        }
        // The latest input may be a hint.
        for seat in self.hinted.iter().filter(|&seat| DIRECT && frame > room.next(seat)) {
            if let (Some(last), Some(cell), None) =
                (rows.cell(frame - 1, seat), rows.cell(frame, seat), rows.given(frame, seat))
            {
                shift(&mut rows.bytes, last.start + 1..last.end, cell.start + 1);
            }
        }
    }

    pub(crate) fn view(&self, frame: Frame) -> Step<'_> {
        let rows = &self.rows;
        Step {
            frame,
            cells: rows.start(frame).map_or(&[], |start| clamped(&rows.bytes, start, rows.row_len.into())),
            cell_len: rows.cell_len.into(),
            commands: [self.commands.as_bytes(), self.sent.as_bytes()],
            pass: Pass::First,
        }
    }

    /// Notes that the game has loaded its state at `frame`.
    pub(crate) fn rewind(&mut self, frame: Frame) {
        (self.rows.cursor, self.rows.first_incorrect) = (frame, None);
    }

    /// Frees every frame before `oldest`, which is at most the cursor.
    pub(crate) fn release(&mut self, oldest: Frame) {
        let rows = &mut self.rows;
        while rows.oldest < oldest {
            row_mut(&mut rows.bytes, rows.oldest_index.into(), rows.row_len.into()).fill(0);
            rows.oldest += 1;
            rows.oldest_index = if rows.oldest_index + 1 < rows.count { rows.oldest_index + 1 } else { 0 };
        }
        self.commands.drop_before(oldest - self.room.params.command_frames());
    }
}
