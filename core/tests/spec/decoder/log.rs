//! "The log": from one epoch's stream to frames.

use std::collections::{BTreeMap, BTreeSet};

use super::compression::compressed_state;
use super::handshake::varints;
use super::migration::{Member, Position};
use super::notation::{Bytes, Digest, Timing, seats_of, whole};
use super::{Cell, Frames, Given};

/// A peer, and its id plus its epoch flips.
pub type Who = (u8, u16);

#[derive(Debug, Default, PartialEq)]
pub struct Parameters {
    pub game_id: u32,
    /// Tick rate, input size, seats and flags.
    pub small: [u8; 4],
    /// State size and command room.
    pub sizes: [u64; 2],
    /// Window, checkpoint interval, snapshot interval and timeout.
    pub frames: [u64; 4],
    pub fraction: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub frame: u32,
    pub micros: u64,
    pub stop: Option<u32>,
}

#[derive(Default)]
pub struct Log {
    pub parameters: Parameters,
    pub settings: Vec<u8>,
    pub first_frame: u32,
    pub snapshot: Option<Vec<u8>>,
    pub is_compressed: bool,
    /// That of the snapshot.
    pub own_digest: Option<u64>,
    pub earlier_matches: u8,
    pub seed: Option<u64>,
    /// Frame and reason.
    pub end: Option<(u32, u8)>,
    pub clocks: Vec<Clock>,
    /// Ready seats and the owner's seat.
    pub lobbies: Vec<(u32, u8)>,
    pub verdicts: BTreeMap<u32, Option<Digest>>,
    pub entered: Vec<Who>,
    /// Frame, who, 1 for a tie, and seats.
    pub dissents: Vec<(u32, Who, u8, u32)>,
    /// The latest, by seats.
    pub timings: BTreeMap<u32, Timing>,
    /// The seats that have asked, and those present.
    pub rematches: Vec<(u32, u32)>,
    pub ties: Vec<u32>,
    pub adoptions: u8,
    pub uploads: Vec<(u32, Who, u8)>,
    /// Where the records start, and where that term took over.
    pub positions: Option<[Position; 2]>,
    pub members: Vec<Member>,
    pub terms: Vec<u16>,
    /// That of the last term record.
    pub takeover: Option<Position>,
    pub durable: Vec<u32>,
    pub handovers: Vec<u8>,
    /// With the low four bits of inputs cleared.
    pub first_bytes: BTreeSet<u8>,
    /// Those that are complete, from the first frame to the end.
    pub frames: Frames,
    /// The bytes of the stream before its records.
    head_bytes: usize,
    /// Of each taken seat.
    next: BTreeMap<u8, u32>,
    inputs: Vec<Vec<u8>>,
    without_input: u32,
    highest: u32,
    complete: u32,
}

impl Log {
    /// `None` if the stream stops before its records.
    pub fn read(stream: &[u8]) -> Option<Self> {
        let (mut log, it) = (Self::default(), &mut Bytes(stream));
        assert_eq!(it.u8()?, 0x87);
        log.settings = it.counted()?.into();
        assert_eq!(it.u8()?, 0x80);
        if let Some(len) = whole(it.counted()?, |body| log.begin(body)).checked_sub(1) {
            let state = if log.is_compressed { compressed_state(it)? } else { it.take(len as usize)?.into() };
            assert_eq!(state.len() as u64, len);
            log.snapshot = Some(state);
        }
        log.first_bytes.extend([0x80, 0x87]);
        log.head_bytes = stream.len() - it.0.len();
        while let Some(&first) = it.0.first() {
            if first == 0x93 {
                log.takeover =
                    Some(Position { term: log.term(), offset: log.offset_of(stream.len() - it.0.len()) });
            }
            if log.record(it).is_none() {
                break;
            }
        }
        let frames = log.first_frame..log.end.map_or(u32::MAX, |end| end.0).min(log.complete);
        log.frames = frames.map(|frame| (frame, log.frames.remove(&frame).unwrap_or_default())).collect();
        Some(log)
    }

    /// The microsecond at which a frame begins, by the latest clock.
    pub fn start_of(&self, frame: u32) -> u64 {
        let (clock, rate) = (self.clocks.last().unwrap(), u64::from(self.parameters.small[0]));
        let tick = 10_000_000_000 * 32_768 / (10_000 * rate + self.parameters.fraction);
        clock.micros + (u64::from(frame - clock.frame) * tick).div_ceil(32_768)
    }

    pub fn term(&self) -> u16 {
        self.terms.last().copied().unwrap_or(self.positions.unwrap()[0].term)
    }

    /// The offset in the room's log of a byte of the stream.
    pub fn offset_of(&self, index: usize) -> u32 {
        self.positions.unwrap()[0].offset.wrapping_add((index - self.head_bytes) as u32)
    }

    pub fn index_of(&self, offset: u32) -> usize {
        self.head_bytes + offset.wrapping_sub(self.positions.unwrap()[0].offset) as usize
    }

    fn complete(&mut self) {
        self.complete = self.next.values().copied().min().unwrap_or(self.highest);
    }

    fn open(&mut self, frame: u32) -> &mut Given {
        assert!(frame >= self.complete, "frame {frame} was complete");
        self.frames.entry(frame).or_default()
    }

    fn set_next(&mut self, seat: u8, frame: u32) {
        self.next.insert(seat, frame);
        self.highest = self.highest.max(frame);
        self.complete();
    }

    /// Returns the state's length plus one.
    fn begin(&mut self, it: &mut Bytes<'_>) -> Option<u64> {
        self.parameters = whole(it.counted()?, |it| {
            Some(Parameters {
                game_id: it.u32()?,
                small: it.array()?,
                sizes: varints(it)?,
                frames: varints(it)?,
                fraction: it.varint()?,
            })
        });
        let [_, input_bytes, seats, _] = self.parameters.small;
        self.inputs = vec![vec![0; input_bytes.into()]; seats.into()];
        self.first_frame = it.u32()?;
        let (state, complete, highest, owner) = (it.varint()?, it.u32()?, it.u32()?, it.u8()?);
        (self.complete, self.highest, self.adoptions) = (complete, highest, it.u8()?);
        self.body(0x85, it)?;
        let flags = it.u8()?;
        for (flag, kind) in [(1, 0x88), (2, 0x89)] {
            if flags & flag != 0 {
                self.body(kind, it)?;
            }
        }
        let taken = it.mask(seats)?;
        self.without_input = it.mask(seats)?;
        let (_last_filled, ready) = (it.mask(seats)?, it.mask(seats)?);
        self.lobbies.push((ready, owner));
        for seat in seats_of(taken) {
            self.next.insert(seat, it.u32()?);
            self.inputs[usize::from(seat)] = it.take(input_bytes.into())?.into();
        }
        (self.is_compressed, self.earlier_matches) = (flags & 4 != 0, it.u8()?);
        if flags & 8 != 0 {
            self.own_digest = Some(it.u64()?);
        }
        if flags & 16 != 0 {
            self.positions = Some([Position::read(it)?, Position::read(it)?]);
        }
        assert!(self.next.values().min().is_none_or(|&least| least == complete));
        Some(state)
    }

    fn record(&mut self, it: &mut Bytes<'_>) -> Option<()> {
        let first = it.u8()?;
        let is_over = self.end.is_some_and(|(frame, _)| self.verdicts.contains_key(&frame));
        assert!(if is_over { first == 0x91 } else { first != 0x91 }, "{first:02x} is out of place");
        if first >= 0x80 {
            whole(it.counted()?, |body| self.body(first, body));
            self.first_bytes.insert(first);
            return Some(());
        }
        let taken = self.next.keys().map(|seat| 1 << seat).sum();
        let (advancing, filled) = it.inputs(first, taken, &mut self.inputs)?;
        for seat in seats_of(advancing) {
            let (frame, input) = (self.next[&seat], Some(self.inputs[usize::from(seat)].clone()));
            let [joined, filled] = [self.without_input, filled].map(|mask| mask >> seat & 1 == 1);
            self.open(frame).cells.insert(seat, Cell { input, joined, filled, left: 0 });
            self.set_next(seat, frame + 1);
        }
        self.without_input &= !advancing;
        self.first_bytes.insert(first & 0xF0);
        Some(())
    }

    fn body(&mut self, kind: u8, it: &mut Bytes<'_>) -> Option<()> {
        let who = |it: &mut Bytes<'_>| Some((it.u8()?, it.u16()?));
        match kind {
            0x81 => {
                let (seat, frame) = (it.u8()?, it.u32()?);
                self.open(frame);
                self.set_next(seat, frame);
                self.inputs[usize::from(seat)].fill(0);
                self.without_input |= 1 << seat;
            }
            0x82 => self.leave(it.u8()?, it.u8()?),
            0x83 => {
                let seat = it.u8()?;
                self.open(self.next[&seat]).commands.push((Some(seat), it.rest().into()));
            }
            0x84 => {
                let frame = it.u32()?;
                self.open(frame).commands.push((None, it.rest().into()));
                self.highest = self.highest.max(frame);
            }
            0x85 => {
                let (frame, micros) = (it.u32()?, it.varint()?);
                let stop = if it.u8()? == 1 { Some(it.u32()?) } else { None };
                self.clocks.push(Clock { frame, micros, stop });
            }
            0x86 => self.lobbies.push((it.varint()? as u32, it.u8()?)),
            0x87 => self.settings = it.rest().into(),
            0x88 => self.seed = Some(it.u64()?),
            0x89 => self.end = Some((it.u32()?, it.u8()?)),
            0x8A => self.entered.push(who(it)?),
            0x8B => {
                let frame = it.u32()?;
                self.verdicts.insert(frame, if it.u8()? == 1 { Some(it.array()?) } else { None });
            }
            0x8C => self.dissents.push((it.u32()?, who(it)?, it.u8()?, it.varint()? as u32)),
            0x8D => self.uploads.push((it.u32()?, who(it)?, it.u8()?)),
            0x8E => {}
            0x8F => self.ties.push(it.u32()?),
            0x90 => _ = self.timings.insert(it.varint()? as u32, it.timing()?),
            0x91 => self.rematches.push((it.varint()? as u32, it.varint()? as u32)),
            0x92 => self.members.push(Member::read(it)?),
            0x93 => {
                self.terms.push(it.u16()?);
                self.body(0x85, it)?;
            }
            0x94 => self.durable.push(it.u32()?),
            0x95 => self.handovers.push(it.u8()?),
            _ => panic!("no such record: {kind:02x}"),
        }
        Some(())
    }

    fn leave(&mut self, seat: u8, reason: u8) {
        let frame = self.next.remove(&seat).unwrap();
        if self.seed.is_some() {
            self.open(frame).cells.insert(seat, Cell { left: reason, ..Cell::default() });
            self.highest = self.highest.max(frame + 1);
            self.complete();
        }
    }
}
