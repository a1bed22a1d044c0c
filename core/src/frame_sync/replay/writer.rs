//! Turning entries into the bytes of a replay.

use core::fmt;

use super::format::{ADOPTED, CHECKPOINT, CLOSE, END, FRAMES, MAGIC, SNAPSHOT, START, VERSION, checksum};
use crate::codec;
use crate::frame_sync::config::RoomConfig;
use crate::frame_sync::error::ConfigError;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::{Entry, Start};
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::step::{Step, cell};
use crate::frame_sync::wire::inputs::{Layout, write_change};
use crate::mem::{Arena, Table, clamped, clamped_mut, copy, row, table_bytes, total};

type Sink<'s> = &'s mut dyn FnMut(&[u8]);

/// Why a [`Writer`] did not take an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum WriteError<E> {
    /// The entry is out of order, or the writer is closed. Nothing was changed.
    NotNow,
    /// The entry is of a larger game than the writer was made for, or has other seats or inputs than the start. It was
    /// left out.
    Length,
    /// The sink failed. That closes the writer, and the file reads as cut off.
    Sink(E),
}

impl<E: fmt::Display> fmt::Display for WriteError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotNow => f.write_str("the entry is out of order, or the replay is closed"),
            Self::Length => f.write_str("the entry does not fit the game that the replay was begun for"),
            Self::Sink(cause) => cause.fmt(f),
        }
    }
}

impl<E: fmt::Debug + fmt::Display> core::error::Error for WriteError<E> {}

/// Writes a replay in pieces, about once per second of play. Whatever has reached the sink can be read.
pub struct Writer<'m> {
    /// The last frame's cells.
    cells: Table<'m, u8>,
    /// Frames that wait to go out as one record.
    block: Table<'m, u8>,
    block_len: usize,
    block_frames: u8,
    tick_hz: u8,
    /// What the start says that every step has.
    layout: Layout,
    /// The frame that the next step must have; `None` before the start and after the close.
    next: Option<Frame>,
    is_closed: bool,
    /// The last four bytes written.
    chain: [u8; 4],
}

/// Space for the largest frame, and for a second's worth of usual ones.
const fn block_bytes(params: &RoomParams) -> usize {
    let inputs = Layout::of(params).record_bytes();
    16 + inputs + params.seat_count() + (params.seat_count() + 1) * params.command_bytes as usize + 256
}

#[cfg(feature = "std")]
impl Writer<'static> {
    /// Like [`Writer::new`], but allocates its own memory.
    pub fn owned(room: &RoomConfig<'_>) -> Result<Self, ConfigError> {
        Self::build(room, Arena::Heap)
    }
}

impl<'m> Writer<'m> {
    /// The size of the block that [`Writer::new`] needs. It may have any alignment.
    pub const fn memory_bytes(room: &RoomConfig<'_>) -> usize {
        let params = room.params();
        total(&[table_bytes::<u8>(params.cells_len()), table_bytes::<u8>(block_bytes(&params))])
    }

    /// A writer for a game with these rules, or a smaller one.
    pub fn new(room: &RoomConfig<'_>, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::build(room, Arena::new(memory))
    }

    fn build(room: &RoomConfig<'_>, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        room.check()?;
        ConfigError::check_memory(&arena, Self::memory_bytes(room))?;
        let params = room.params();
        Ok(Self {
            cells: arena.table(params.cells_len()),
            block: arena.table(block_bytes(&params)),
            block_len: 0,
            block_frames: 0,
            tick_hz: params.tick_hz,
            layout: Layout::of(&params),
            next: None,
            is_closed: false,
            chain: [0; 4],
        })
    }

    /// Adds an entry, and gives `sink` whatever bytes are ready to be appended to the file, in small pieces.
    pub fn write<E>(
        &mut self,
        entry: Entry<'_>,
        sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), WriteError<E>> {
        self.through(sink, |writer, sink| writer.add(entry, sink)).map_err(WriteError::Sink)?
    }

    /// Writes what is waiting, and the record that marks the file as whole. Once closed, it writes nothing.
    pub fn close<E>(&mut self, sink: impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
        self.is_closed = true;
        self.through(sink, |writer, sink| {
            if writer.next.take().is_some() {
                writer.record(CLOSE, &[], sink);
            }
        })
    }

    /// Runs `write` on `sink` up to its first error. Bytes after a gap would turn a cut-off file into a damaged one.
    fn through<T, E>(
        &mut self,
        mut sink: impl FnMut(&[u8]) -> Result<(), E>,
        write: impl FnOnce(&mut Self, Sink<'_>) -> T,
    ) -> Result<T, E> {
        let mut outcome = Ok(());
        let result = write(self, &mut |bytes| {
            if outcome.is_ok() && !bytes.is_empty() {
                outcome = sink(bytes);
            }
        });
        if outcome.is_err() {
            (self.next, self.is_closed) = (None, true);
        }
        outcome.map(|()| result)
    }

    fn add<E>(&mut self, entry: Entry<'_>, sink: Sink<'_>) -> Result<(), WriteError<E>> {
        match (entry, self.next) {
            (Entry::Start(start), None) if !self.is_closed => self.start(start, sink)?,
            (Entry::Step(step), Some(next)) if step.frame == next => self.step(step, sink)?,
            (Entry::Snapshot { frame, state }, Some(next)) => {
                self.record(SNAPSHOT, &[&frame.0.to_le_bytes(), state], sink);
                self.next = Some(next.max(frame));
            }
            (Entry::Adopted { frame, state }, Some(_)) => {
                self.record(ADOPTED, &[&frame.0.to_le_bytes(), state], sink)
            }
            (Entry::Checkpoint { frame, digest }, Some(_)) => {
                self.record(CHECKPOINT, &[&frame.0.to_le_bytes(), &digest.0], sink)
            }
            (Entry::End(ending), Some(_)) => {
                let [a, b, c, d] = ending.frame.0.to_le_bytes();
                let head = [a, b, c, d, ending.reason as u8, ending.digest.is_some().into()];
                self.record(END, &[&head, ending.digest.as_ref().map_or(&[], |digest| &digest.0)], sink);
            }
            _ => return Err(WriteError::NotNow),
        }
        Ok(())
    }

    fn start<E>(&mut self, start: Start<'_>, sink: Sink<'_>) -> Result<(), WriteError<E>> {
        let cells_len = usize::from(start.seats) * (1 + usize::from(start.input_bytes));
        if cells_len > self.cells.len() || start.settings.len() > usize::from(u8::MAX) {
            return Err(WriteError::Length);
        }
        let ([.., a, b], [c, d]) = (MAGIC, VERSION.to_le_bytes());
        sink(&MAGIC);
        sink(&[c, d]);
        self.chain = [a, b, c, d];
        let mut head = [0; 20];
        let sizes = [start.tick_hz, start.input_bytes, start.seats, start.settings.len() as u8];
        codec::Writer::new(&mut head).u32(start.frame.0).u32(start.game_id).u64(start.seed).bytes(&sizes);
        let fraction = start.tick_fraction.to_le_bytes();
        self.record(
            START,
            &[&head, start.settings, if start.tick_fraction > 0 { &fraction } else { &[] }],
            sink,
        );
        self.next = Some(start.frame);
        self.layout = Layout { seats: start.seats, input_bytes: start.input_bytes };
        Ok(())
    }

    fn step<E>(&mut self, step: Step<'_>, sink: Sink<'_>) -> Result<(), WriteError<E>> {
        let cell_len = 1 + usize::from(self.layout.input_bytes);
        if (step.cell_len, step.cells.len()) != (cell_len, usize::from(self.layout.seats) * cell_len) {
            return Err(WriteError::Length);
        }
        if !self.add_frame(step) {
            self.flush(sink);
            self.add_frame(step).then_some(()).ok_or(WriteError::Length)?;
        }
        self.next = Some(step.frame + 1);
        self.block_frames += 1;
        if self.block_frames >= self.tick_hz {
            self.flush(sink);
        }
        Ok(())
    }

    fn add_frame(&mut self, step: Step<'_>) -> bool {
        let mut out = codec::Writer::new(clamped_mut(&mut self.block, self.block_len, usize::MAX));
        if self.block_len == 0 {
            // Each record stands alone, so that a reader can seek to it.
            self.cells.fill(0);
            out.u32(step.frame.0);
        }
        let cells = |seat: u8| {
            (row(&self.cells, seat.into(), step.cell_len), row(step.cells, seat.into(), step.cell_len))
        };
        let mut changed = Seats::NONE;
        for seat in step.inputs().map(|input| input.seat()) {
            changed.set(seat, cells(seat).0 != cells(seat).1);
        }
        let has_commands = step.commands().next().is_some();
        out.varint(u64::from(changed.0) << 1 | u64::from(has_commands));
        for seat in changed.iter() {
            if let ([_, old @ ..], [flags, new @ ..]) = cells(seat) {
                write_change(out.u8(flags & !cell::UNCONFIRMED), old, new);
            }
        }
        if has_commands {
            out.section(&|out| step.commands().for_each(|command| command.write_entry(out, step.frame)));
        }
        let Some(len) = out.finish() else { return false };
        self.block_len += len;
        copy(&mut self.cells, step.cells);
        true
    }

    fn flush(&mut self, sink: Sink<'_>) {
        if self.block_len > 0 {
            self.chain = emit(self.chain, FRAMES, &[clamped(&self.block, 0, self.block_len)], sink);
            (self.block_len, self.block_frames) = (0, 0);
        }
    }

    fn record(&mut self, kind: u8, parts: &[&[u8]], sink: Sink<'_>) {
        self.flush(sink);
        self.chain = emit(self.chain, kind, parts, sink);
    }
}

/// Writes a record whose payload is in parts, and returns its checksum.
fn emit(chain: [u8; 4], kind: u8, parts: &[&[u8]], sink: Sink<'_>) -> [u8; 4] {
    let len = (parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_le_bytes();
    let head = [&[kind], &len[..], &checksum([&[kind], &len[..]])];
    let record = || head.iter().chain(parts).copied();
    let sum = checksum(core::iter::once(&chain[..]).chain(record()));
    record().for_each(&mut *sink);
    sink(&sum);
    sum
}

summary!(Writer<'_>, |it| next: it.next);
