//! Turning the bytes of a replay back into entries.

use super::format::{
    ADOPTED, CHECKPOINT, CLOSE, END, FIRST_OPTIONAL, FIRST_RECORD, FRAMES, Record, ReplayError, SNAPSHOT,
    START,
};
use crate::auth::Digest;
use crate::codec;
use crate::frame_sync::config::{MAX_INPUT_BYTES, MAX_SEATS, RoomConfig};
use crate::frame_sync::error::EndReason;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::{Ending, Entry, Start};
use crate::frame_sync::step::{Command, Pass, Step, cell, entries};
use crate::frame_sync::tick::FRACTIONS;
use crate::frame_sync::wire::inputs::read_change;
use crate::frame_sync::wire::read_frame;
use crate::mem::{Table, row_mut};

/// Reads a replay in the order that a game needs it.
///
/// [`Entry::Start`] comes first, and again after a seek. Every [`Entry::Snapshot`] is one to load. An
/// [`Entry::Checkpoint`] comes when the game's state is at its frame, to be compared with the state's digest.
pub struct Reader<'a> {
    file: &'a [u8],
    start: Start<'a>,
    cells: Table<'a, u8>,
    /// The offset of the record after the start, and of the next one to read.
    body: usize,
    offset: usize,
    /// The rest of the frames record that is being read, its offset, and the frame that comes next in it.
    block: codec::Reader<'a>,
    block_offset: usize,
    block_frame: Frame,
    /// The frame that the game's state is at.
    position: Frame,
    has_state: bool,
    owes_start: bool,
    owes_snapshot: Option<(Frame, &'a [u8])>,
    /// The next checkpoint or adoption, with its frame and the offset after it. They are written late, so this reads ahead.
    upcoming: Option<(Frame, Entry<'a>, usize)>,
}

impl<'a> Reader<'a> {
    /// The size of the block that [`Reader::new`] needs for a game with these rules, or a smaller one.
    pub const fn memory_bytes(room: &RoomConfig<'_>) -> usize {
        room.params().cells_len()
    }

    /// Opens `file`. `memory` must hold [`Reader::memory_bytes`].
    pub fn new(file: &'a [u8], memory: &'a mut [u8]) -> Result<Self, ReplayError> {
        Self::build(file, |len| memory.get_mut(..len).map(Table::Lent))
    }

    /// Like [`Reader::new`], but allocates its own memory.
    #[cfg(feature = "std")]
    pub fn owned(file: &'a [u8]) -> Result<Self, ReplayError> {
        Self::build(file, |len| crate::mem::Arena::Heap.take(len))
    }

    fn build(file: &'a [u8], take: impl FnOnce(usize) -> Option<Table<'a, u8>>) -> Result<Self, ReplayError> {
        Record::check_header(file)?;
        let record = Record::at(file, FIRST_RECORD)?;
        let start = read_start(record.payload()?).filter(|_| record.kind == START).ok_or(record.damaged())?;
        let needed = usize::from(start.seats) * (1 + usize::from(start.input_bytes));
        let mut reader = Self {
            file,
            start,
            cells: take(needed).ok_or(ReplayError::Memory { needed })?,
            body: record.end,
            offset: record.end,
            block: codec::Reader::new(&[]),
            block_offset: 0,
            block_frame: start.frame,
            position: start.frame,
            has_state: false,
            owes_start: true,
            owes_snapshot: None,
            upcoming: None,
        };
        reader.look_ahead(record.end);
        Ok(reader)
    }

    /// What the game starts from.
    pub fn start(&self) -> Start<'a> {
        self.start
    }

    /// The frame that the game's state is at, after the entries so far.
    pub fn frame(&self) -> Frame {
        self.position
    }

    /// The frames at which the room adopted one player's state, after a tie.
    pub fn adoptions(&self) -> impl Iterator<Item = Frame> + use<'a> {
        let records = Record::all(self.file, self.body).filter(|record| record.kind == ADOPTED);
        records.map_while(|record| read_frame(&mut record.payload().ok()?))
    }

    /// The frames and states of the snapshots that a seek can go to.
    pub fn snapshots(&self) -> impl Iterator<Item = (Frame, &'a [u8])> + use<'a> {
        let records = Record::all(self.file, self.body).filter(|record| has_state(record.kind));
        records.map_while(|record| read_snapshot(record.payload().ok()?))
    }

    /// Goes to the last snapshot at or before `frame`, or to the beginning. Read on from there to reach `frame`.
    pub fn seek(&mut self, frame: Frame) {
        let last_by = |is_wanted: fn(u8) -> bool, frame| {
            let records = Record::all(self.file, self.body).filter(|record| is_wanted(record.kind));
            records.take_while(|it| it.frame().is_some_and(|at| at <= frame)).last()
        };
        self.owes_snapshot =
            last_by(has_state, frame).and_then(|record| read_snapshot(record.payload().ok()?));
        self.position = self.owes_snapshot.map_or(self.start.frame, |(frame, _)| frame);
        self.has_state = self.owes_snapshot.is_some();
        self.offset = last_by(|kind| kind == FRAMES, self.position)
            .filter(|_| self.has_state)
            .map_or(self.body, |it| it.offset);
        (self.owes_start, self.block) = (true, codec::Reader::new(&[]));
        self.look_ahead(self.body);
    }

    /// The next entry, or `None` at the end of a whole file.
    pub fn next_entry(&mut self) -> Result<Option<Entry<'_>>, ReplayError> {
        if core::mem::take(&mut self.owes_start) {
            return Ok(Some(Entry::Start(self.start)));
        }
        loop {
            if let Some((frame, state)) = self.owes_snapshot.take() {
                (self.position, self.has_state) = (frame, true);
                return Ok(Some(Entry::Snapshot { frame, state }));
            } else if let Some((frame, entry, end)) =
                self.upcoming.filter(|it| self.has_state && it.0 <= self.position)
            {
                self.look_ahead(end);
                if frame == self.position {
                    return Ok(Some(entry));
                }
            } else if !self.block.rest().is_empty() {
                let (frame, mut block) = (self.block_frame, self.block);
                let commands =
                    self.read_frame(&mut block).ok_or(ReplayError::Damaged { offset: self.block_offset })?;
                (self.block, self.block_frame) = (block, frame + 1);
                if frame == self.position {
                    (self.position, self.has_state) = (frame + 1, true);
                    let (cells, cell_len) = (&self.cells, 1 + usize::from(self.start.input_bytes));
                    return Ok(Some(Entry::Step(Step {
                        frame,
                        cells,
                        cell_len,
                        commands: [commands, &[]],
                        pass: Pass::First,
                    })));
                }
            } else {
                let record = Record::at(self.file, self.offset)?;
                let payload = record.payload()?;
                let mut ending = None;
                match record.kind {
                    FRAMES => self.open_block(payload, record.offset).ok_or(record.damaged())?,
                    SNAPSHOT => {
                        let (frame, state) = read_snapshot(payload).ok_or(record.damaged())?;
                        let is_needed = frame > self.position || (frame == self.position && !self.has_state);
                        self.owes_snapshot = is_needed.then_some((frame, state));
                    }
                    END => ending = Some(read_ending(payload).ok_or(record.damaged())?),
                    CLOSE if record.end == self.file.len() => return Ok(None),
                    CLOSE => return Err(ReplayError::Damaged { offset: record.end }),
                    // These were given when the game reached their frames.
                    ADOPTED => _ = read_snapshot(payload).ok_or(record.damaged())?,
                    CHECKPOINT => _ = read_checkpoint(payload).ok_or(record.damaged())?,
                    FIRST_OPTIONAL.. => {}
                    START => return Err(record.damaged()),
                    _ => return Err(ReplayError::TooNew),
                }
                self.offset = record.end;
                if let Some(ending) = ending {
                    return Ok(Some(Entry::End(ending)));
                }
            }
        }
    }

    fn open_block(&mut self, mut payload: codec::Reader<'a>, offset: usize) -> Option<()> {
        self.block_frame = read_frame(&mut payload).filter(|&first| first <= self.position)?;
        (self.block, self.block_offset) = (payload, offset);
        self.cells.fill(0);
        Some(())
    }

    /// Brings the cells up to the block's next frame, and returns its commands.
    fn read_frame(&mut self, block: &mut codec::Reader<'a>) -> Option<&'a [u8]> {
        let (head, input_len) = (block.varint64()?, usize::from(self.start.input_bytes));
        for seat in Seats(u32::try_from(head >> 1).ok()?).iter() {
            let (flags, input) = row_mut(&mut self.cells, seat.into(), 1 + input_len).split_first_mut()?;
            *flags = block.u8()? & !cell::UNCONFIRMED;
            block.bytes(read_change(block.rest(), input_len, input)?);
        }
        if head & 1 == 0 { Some(&[]) } else { block.counted().filter(|commands| self.are_sound(commands)) }
    }

    /// Whether commands are whole, and from seats that the room has. A game may index its players by those.
    fn are_sound(&self, commands: &[u8]) -> bool {
        let has_author = |command: &Command<'_>| command.seat.is_none_or(|seat| seat < self.start.seats);
        let sound = entries(commands).map(|(_, command)| command).take_while(has_author);
        sound.map(|command| command.entry_len()).sum::<usize>() == commands.len()
    }

    fn look_ahead(&mut self, offset: usize) {
        let record =
            Record::all(self.file, offset).find(|record| matches!(record.kind, CHECKPOINT | ADOPTED));
        self.upcoming = record.and_then(|record| {
            let payload = record.payload().ok()?;
            if record.kind == ADOPTED {
                read_snapshot(payload)
                    .map(|(frame, state)| (frame, Entry::Snapshot { frame, state }, record.end))
            } else {
                read_checkpoint(payload)
                    .map(|(frame, digest)| (frame, Entry::Checkpoint { frame, digest }, record.end))
            }
        });
    }
}

fn has_state(kind: u8) -> bool {
    matches!(kind, SNAPSHOT | ADOPTED)
}

fn read_start(mut payload: codec::Reader<'_>) -> Option<Start<'_>> {
    let (frame, game_id, seed) = (read_frame(&mut payload)?, payload.u32()?, payload.u64()?);
    let [tick_hz, input_bytes, seats, settings_len] = payload.array()?;
    let settings = payload.bytes(settings_len.into())?;
    let tick_fraction = payload.u16().unwrap_or(0);
    let is_sound = tick_hz > 0
        && u32::from(tick_fraction) < FRACTIONS
        && (1..=MAX_SEATS).contains(&seats)
        && (1..=MAX_INPUT_BYTES).contains(&input_bytes);
    is_sound.then_some(Start { seed, settings, game_id, tick_hz, tick_fraction, seats, input_bytes, frame })
}

fn read_snapshot(mut payload: codec::Reader<'_>) -> Option<(Frame, &[u8])> {
    Some((read_frame(&mut payload)?, payload.rest()))
}

fn read_checkpoint(mut payload: codec::Reader<'_>) -> Option<(Frame, Digest)> {
    Some((read_frame(&mut payload)?, Digest(payload.array()?)))
}

fn read_ending(mut payload: codec::Reader<'_>) -> Option<Ending> {
    let (frame, reason) = (read_frame(&mut payload)?, EndReason::from_code(payload.u8()?));
    let digest = if payload.u8()? == 0 { None } else { Some(Digest(payload.array()?)) };
    Some(Ending { frame, digest, reason })
}

summary!(Reader<'_>, |it| frame: it.position);
