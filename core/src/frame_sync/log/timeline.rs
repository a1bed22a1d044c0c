//! The log rearranged by frame, with predictions where it has not arrived.

use core::ops::Range;

use super::{Commands, Opening, RoomState};
use crate::features::{COMMANDS, DIRECT, HAS_FAST_PATHS};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::step::{Command, Pass, Step, cell, entries};
use crate::frame_sync::wire::inputs::{Inputs, assign, same, with_known_len};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, row_mut, shift, table_bytes};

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

    /// An input that has come from its player, and not yet by the log.
    fn given(&self, frame: Frame, seat: u8) -> Option<&[u8]> {
        let (flags, input) = self.bytes.get(self.cell(frame, seat)?)?.split_first()?;
        (flags & cell::GIVEN != 0).then_some(input)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn mark_mispredicted(&mut self, frame: Frame) {
        if frame < self.cursor && frame >= self.oldest {
            self.first_incorrect = Some(frame.up_to(self.first_incorrect));
        }
    }

    /// A command of ours that is not in the log by its seat's input for `frame` has missed that frame.
    #[inline(never)]
    fn postpone_commands(&mut self, sent: &mut Commands<'_>, frame: Frame, seat: u8) {
        sent.update(&mut |due, author| {
            let missed = author == seat && due <= frame;
            missed.then(|| self.mark_mispredicted(due));
            Some(if missed { frame + 1 } else { due })
        });
    }

    /// The record that causes this marks the frames that were stepped with these as mispredicted.
    #[inline(never)]
    fn forget_predictions(&mut self, seat: u8) {
        for index in 0..self.count {
            let cells = row_mut(&mut self.bytes, index.into(), self.row_len.into());
            let cell = row_mut(cells, seat.into(), self.cell_len.into());
            if cell.first().is_some_and(|flags| flags & cell::UNCONFIRMED != 0) {
                cell.fill(0);
            }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn write(&mut self, frame: Frame, seat: u8, flags: u8, input: &[u8]) {
        let Some(start) = self.start(frame).map(|row| row + usize::from(seat) * (1 + input.len())) else {
            return;
        };
        let Some([old_flags, old @ ..]) = self.bytes.get_mut(start..start + 1 + input.len()) else { return };
        let unchanged = (*old_flags ^ flags) & !cell::UNCONFIRMED == 0 && same(old, input);
        *old_flags = flags;
        if !unchanged {
            assign(old, input);
            self.mark_mispredicted(frame);
        }
    }

    /// Each cell's flags and input in the row at `start`, with its seat's part of `inputs`.
    #[inline(always)]
    fn cells<'a>(
        &'a mut self,
        start: usize,
        mut inputs: &'a [u8],
        input_len: usize,
    ) -> impl Iterator<Item = (&'a mut u8, &'a mut [u8], &'a [u8])> {
        let mut row = self.bytes.get_mut(start..start + usize::from(self.row_len)).unwrap_or_default();
        core::iter::from_fn(move || {
            let (flags, held) = row.split_off_mut(..1 + input_len)?.split_first_mut()?;
            Some((flags, held, inputs.split_off(..input_len)?))
        })
    }

    /// [`Rows::write`] for every seat of a steady room.
    #[inline(always)]
    fn write_row(&mut self, frame: Frame, inputs: &[u8], input_len: usize) {
        let (Some(start), mut is_unchanged) = (self.start(frame), true) else { return };
        for (flags, old, input) in self.cells(start, inputs, input_len) {
            is_unchanged &= (*flags & !cell::UNCONFIRMED == cell::PRESENT) & same(old, input);
            *flags = cell::PRESENT;
            assign(old, input);
        }
        if !is_unchanged {
            self.mark_mispredicted(frame);
        }
    }

    /// Repeats `inputs` in the row at `start`, for every seat of a steady room that has given none.
    #[inline(always)]
    fn predict_row(&mut self, start: usize, inputs: &[u8], input_len: usize) {
        for (flags, predicted, input) in self.cells(start, inputs, input_len) {
            if *flags & cell::GIVEN == 0 {
                *flags = cell::PRESENT | cell::PREDICTED;
                assign(predicted, input);
            }
        }
    }
}

pub(crate) struct Timeline<'m> {
    pub room: RoomState<'m>,
    rows: Rows<'m>,
    commands: Commands<'m>,
    /// Our own commands that are not in the log yet, on the frames that they should get.
    sent: Commands<'m>,
    hints: [Hints; DIRECT as usize],
}

/// The seats whose inputs have come directly, and those of them that the log has shown to be false.
#[derive(Clone, Copy, Default)]
struct Hints {
    seats: Seats,
    liars: Seats,
}

impl Hints {
    /// Writes the log's word on a cell that may hold a hint.
    #[inline(never)]
    fn settle(&mut self, rows: &mut Rows<'_>, (frame, seat): (Frame, u8), flags: u8, input: &[u8]) {
        // A fill or a leave overrules an honest hint, and the hints after it will fare no better.
        let is_taken = flags & (cell::PRESENT | cell::FILLED) == cell::PRESENT;
        let is_overruled = rows.given(frame, seat).is_some_and(|hint| !is_taken || !same(hint, input));
        rows.write(frame, seat, flags, input);
        if is_overruled {
            self.liars = self.liars.with(if is_taken { Seats::only(seat) } else { Seats::NONE });
            rows.forget_predictions(seat);
        }
    }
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
            hints: [Hints::default(); _],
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
        self.hints.iter_mut().for_each(|hints| hints.seats = Seats::NONE);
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
    #[inline(never)]
    pub(crate) fn known(&self, limit: Frame) -> Frame {
        let mut frame = if self.room.taken.is_empty() { limit } else { self.room.complete.min(limit) };
        let has_input = |frame, seat| frame < self.room.next(seat) || self.rows.given(frame, seat).is_some();
        while frame < limit && self.room.taken.iter().all(|seat| has_input(frame, seat)) {
            frame += 1;
        }
        frame
    }

    pub(crate) fn has_space_for_frame(&self, frame: Frame) -> bool {
        frame - self.rows.oldest < i32::from(self.rows.count)
    }

    pub(crate) fn has_space_for_inputs(&self) -> bool {
        self.has_space_for_frame(self.room.highest)
    }

    /// Whether `record` can be applied before older frames are released.
    pub(crate) fn has_space_for(&self, record: &Record<'_>) -> bool {
        match *record {
            Record::Inputs(_) | Record::Leave { .. } => self.has_space_for_inputs(),
            Record::Command { bytes, .. } | Record::RelayCommand { bytes, .. } if COMMANDS => {
                self.commands.fits(Command { seat: None, bytes })
            }
            _ => true,
        }
    }

    /// The room, and what writes each cell that a record makes final.
    #[inline(always)]
    fn settler(&mut self) -> (&mut RoomState<'m>, impl FnMut(Frame, u8, u8, &[u8])) {
        let Self { room, rows, sent, hints, .. } = self;
        (
            room,
            #[inline(always)]
            |frame, seat, flags, input: &[u8]| {
                match hints.first_mut().filter(|hints| hints.seats.contains(seat)) {
                    Some(hints) => hints.settle(rows, (frame, seat), flags, input),
                    None => rows.write(frame, seat, flags, input),
                }
                if !sent.is_empty() {
                    rows.postpone_commands(sent, frame, seat);
                }
            },
        )
    }

    /// [`Timeline::apply`] for the commonest record.
    #[inline(always)]
    pub(crate) fn advance(&mut self, inputs: &Inputs<'_>) -> Option<()> {
        let Self { room, rows, sent, hints, .. } = self;
        let has_expectations = !sent.is_empty() || hints.iter().any(|hints| !hints.seats.is_empty());
        if !has_expectations
            && room.advance_whole_frame(
                inputs,
                #[inline(always)]
                |frame, row, input_len| rows.write_row(frame, row, input_len),
            )
        {
            return Some(());
        }
        let (room, settle) = self.settler();
        room.advance(inputs, settle)
    }

    /// Takes in a record that there is space for. Returns `None` if it cannot follow what came before.
    #[inline(never)]
    pub(crate) fn apply(&mut self, record: &Record<'_>) -> Option<()> {
        let (room, settle) = self.settler();
        room.apply(record, settle)?;
        match *record {
            Record::Command { seat, bytes } if COMMANDS => {
                self.push_command(self.room.next(seat), Command { seat: Some(seat), bytes })
            }
            Record::Leave { seat, .. } => {
                self.rows.forget_predictions(seat);
                self.hints.iter_mut().for_each(|hints| hints.seats.set(seat, false));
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
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn expect_input(&mut self, frame: Frame, seat: u8, input: &[u8]) {
        if self.room.taken.contains(seat) && frame >= self.room.next(seat) {
            let flags = self.room.expected_flags(frame == self.room.next(seat), seat) & !cell::FILLED;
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
            rows.write(
                frame,
                seat,
                room.expected_flags(frame == room.next(seat), seat) | cell::UNCONFIRMED,
                input,
            );
            self.hints.iter_mut().for_each(|hints| hints.seats.set(seat, true));
        }
    }

    /// The seats whose hints have differed from the inputs that they gave the relay.
    pub(crate) fn take_liars(&mut self) -> Seats {
        self.hints.first_mut().map_or(Seats::NONE, |hints| core::mem::take(&mut hints.liars))
    }

    /// Moves the cursor one frame on, predicting that every missing input stays as it was.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn step(&mut self, pass: Pass) -> Step<'_> {
        let (frame, start) = (self.rows.cursor, self.rows.start(self.rows.cursor));
        if let Some(start) = start.filter(|_| frame >= self.room.complete) {
            self.predict(frame, start);
        }
        self.rows.cursor += 1;
        self.row_at(frame, start, pass)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn predict(&mut self, frame: Frame, start: usize) {
        let Self { room, rows, .. } = self;
        let (mut inputs, mut taken) = (room.inputs(), room.taken.0);
        with_known_len(
            room.params.input_len(),
            #[inline(always)]
            |input_len| {
                if HAS_FAST_PATHS && frame >= room.highest && room.is_steady() {
                    return rows.predict_row(start, inputs, input_len);
                }
                let Some(mut cells) = rows.bytes.get_mut(start..) else { return };
                for (seat, &next) in (0..).zip(room.next_frames()) {
                    let (Some([flags, predicted @ ..]), Some(latest)) =
                        (cells.split_off_mut(..1 + input_len), inputs.split_off(..input_len))
                    else {
                        break;
                    };
                    if *flags & cell::GIVEN == 0 && taken & 1 != 0 && frame >= next {
                        *flags = room.expected_flags(frame == next, seat) | cell::PREDICTED;
                        assign(predicted, latest);
                    }
                    taken >>= 1;
                }
            },
        );
        if let Some(&Hints { seats, .. }) = self.hints.first().filter(|hints| !hints.seats.is_empty()) {
            self.predict_from_hints(frame, seats);
        }
    }

    /// The latest input of these seats may be a hint.
    #[inline(never)]
    fn predict_from_hints(&mut self, frame: Frame, seats: Seats) {
        let Self { room, rows, .. } = self;
        for seat in seats.iter().filter(|&seat| frame > room.next(seat)) {
            if let (Some(last), Some(cell), None) =
                (rows.cell(frame - 1, seat), rows.cell(frame, seat), rows.given(frame, seat))
            {
                shift(&mut rows.bytes, last.start + 1..last.end, cell.start + 1);
            }
        }
    }

    pub(crate) fn view(&self, frame: Frame) -> Step<'_> {
        self.row_at(frame, self.rows.start(frame), Pass::First)
    }

    fn row_at(&self, frame: Frame, start: Option<usize>, pass: Pass) -> Step<'_> {
        let rows = &self.rows;
        Step {
            frame,
            cells: start
                .and_then(|start| rows.bytes.get(start..start + usize::from(rows.row_len)))
                .unwrap_or_default(),
            cell_len: rows.cell_len.into(),
            commands: [self.commands.as_bytes(), self.sent.as_bytes()],
            pass,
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
