//! The state of a room at one point of its log.

use crate::auth::Digest;
use crate::codec::{Reader, Writer};
use crate::features::{COMMANDS, HAS_FAST_PATHS, LOBBIES, MIGRATION};
use crate::frame_sync::config::MAX_SETTINGS_BYTES;
use crate::frame_sync::error::EndReason;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Start;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::step::cell;
use crate::frame_sync::wire::inputs::{Inputs, Layout, with_known_len};
use crate::frame_sync::wire::migration::Lineage;
use crate::frame_sync::wire::record::{self, Clock, Record};
use crate::frame_sync::wire::{pack_flags, read_frame};
use crate::mem::{Arena, Table, copy, row, row_mut, table_bytes};

/// Where a reader of the log starts playing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Opening {
    pub frame: Frame,
    /// The length of the state at `frame`, which follows the record. With none, the game starts afresh.
    pub state_len: Option<u32>,
    /// The state follows in its compressed form.
    pub is_compressed: bool,
    /// The game's own digest of the state, which only a client can check.
    pub own_digest: Option<u64>,
    /// Where the records that follow start, in a room that can move to another host.
    pub start: Option<Lineage>,
}

/// No room's inputs or open checkpoints lie this many frames apart.
const MAX_SPREAD: i32 = 1 << 16;

/// A short digest, to tell one game's settings or rules from others.
pub(crate) fn fingerprint(bytes: &[u8]) -> u32 {
    u128::from_le_bytes(Digest::of(bytes).0) as u32
}

/// A function, where each closure would have its own copy of what calls it.
pub(crate) fn ignore_cell(_: Frame, _: u8, _: u8, _: &[u8]) {}

pub(crate) struct RoomState<'m> {
    pub params: RoomParams,
    /// Each seat's first frame without an input.
    next: Table<'m, Frame>,
    /// Each seat's latest input.
    inputs: Table<'m, u8>,
    pub taken: Seats,
    /// Seats that have had no input yet.
    pub newcomers: Seats,
    /// Seats whose latest input was filled.
    pub filled: Seats,
    pub ready: Seats,
    /// The seat whose player runs a match.
    pub owner: u8,
    /// Every frame before this one is complete.
    pub complete: Frame,
    /// Nothing in the log is about a frame after this one.
    pub highest: Frame,
    pub clock: Clock,
    /// The earlier of the clock's stop and the end.
    stop: Option<Frame>,
    /// Set when the game starts.
    pub seed: u64,
    is_started: bool,
    /// How often the room had adopted one player's state, as of the snapshot that the log was opened from. It wraps.
    pub adoptions: u8,
    /// How many rematches there have been. It wraps.
    pub rematches: u8,
    pub end: Option<(Frame, EndReason)>,
    /// The latest checkpoint with a verdict, and whether it is the last.
    pub decided: Frame,
    pub is_closed: bool,
    /// In a room that can move, every frame before this one will be the same under any host.
    pub durable: Option<Frame>,
    pub settings: heapless::Vec<u8, MAX_SETTINGS_BYTES, u8>,
}

impl<'m> RoomState<'m> {
    pub(crate) const fn memory(params: &RoomParams) -> usize {
        table_bytes::<Frame>(params.seat_count()) + table_bytes::<u8>(params.inputs_len())
    }

    /// The longest begin record.
    pub(crate) const fn begin_bytes(params: &RoomParams) -> usize {
        let seats = params.seat_count();
        64 + Lineage::BYTES + RoomParams::WIRE_BYTES + 4 * seats.div_ceil(8) + seats * 4 + params.inputs_len()
    }

    /// The most that [`RoomState::write_opening`] produces.
    pub(crate) const fn opening_bytes(params: &RoomParams) -> usize {
        2 + MAX_SETTINGS_BYTES + Self::begin_bytes(params)
    }

    #[inline(never)]
    pub(crate) fn new(arena: &mut Arena<'m>, params: RoomParams, first: Frame, settings: &[u8]) -> Self {
        Self {
            params,
            next: arena.table(params.seat_count()),
            inputs: arena.table(params.inputs_len()),
            taken: Seats::NONE,
            newcomers: Seats::NONE,
            filled: Seats::NONE,
            ready: Seats::NONE,
            owner: u8::MAX,
            complete: first,
            highest: first,
            clock: Clock { frame: first, stop: Some(first), ..Clock::default() },
            stop: Some(first),
            seed: 0,
            is_started: false,
            adoptions: 0,
            rematches: 0,
            end: None,
            decided: first,
            is_closed: false,
            durable: None,
            settings: heapless::Vec::from_slice(settings).unwrap_or_default(),
        }
    }

    /// Becomes an empty lobby with the same settings.
    pub(crate) fn begin_rematch(&mut self, first: Frame) {
        self.inputs.fill(0);
        [self.taken, self.newcomers, self.filled, self.ready] = [Seats::NONE; 4];
        (self.owner, self.complete, self.highest) = (u8::MAX, first, first);
        (self.is_started, self.end, self.rematches) = (false, None, self.rematches.wrapping_add(1));
        self.set_clock(Clock { frame: first, stop: Some(first), ..Clock::default() });
        (self.decided, self.is_closed, self.durable) = (first, false, self.durable.map(|_| first));
    }

    /// Becomes `other`, which has the same rules.
    pub(crate) fn copy_from(&mut self, other: &RoomState<'_>) {
        self.next.iter_mut().zip(other.next.iter()).for_each(|(own, other)| *own = *other);
        copy(&mut self.inputs, &other.inputs);
        let (next, inputs) = (core::mem::take(&mut self.next), core::mem::take(&mut self.inputs));
        let RoomState {
            params, taken, newcomers, filled, ready, owner, complete, highest, clock, stop, ..
        } = *other;
        let RoomState { seed, is_started, adoptions, rematches, end, decided, is_closed, durable, .. } =
            *other;
        let settings = other.settings.clone();
        *self = Self {
            params,
            next,
            inputs,
            taken,
            newcomers,
            filled,
            ready,
            owner,
            complete,
            highest,
            clock,
            stop,
            seed,
            is_started,
            adoptions,
            rematches,
            end,
            decided,
            is_closed,
            durable,
            settings,
        };
    }

    pub(crate) fn layout(&self) -> Layout {
        Layout::of(&self.params)
    }

    pub(crate) fn next(&self, seat: u8) -> Frame {
        self.next.get(usize::from(seat)).copied().unwrap_or(self.complete)
    }

    /// [`RoomState::next`] for each seat.
    pub(crate) fn next_frames(&self) -> &[Frame] {
        &self.next
    }

    pub(crate) fn inputs(&self) -> &[u8] {
        &self.inputs
    }

    pub(crate) fn input(&self, seat: u8) -> &[u8] {
        row(&self.inputs, seat.into(), self.params.input_len())
    }

    pub(crate) fn settings_mark(&self) -> u32 {
        fingerprint(&self.settings)
    }

    pub(crate) fn is_started(&self) -> bool {
        self.is_started
    }

    pub(crate) fn start(&mut self, seed: u64) {
        (self.seed, self.is_started) = (seed, true);
    }

    /// What a game that begins to step at `frame` starts from.
    pub(crate) fn game_start(&self, frame: Frame) -> Start<'_> {
        let (RoomParams { game_id, tick_hz, tick_fraction, seats, input_bytes, .. }, seed) =
            (self.params, self.seed);
        Start { seed, settings: &self.settings, game_id, tick_hz, tick_fraction, seats, input_bytes, frame }
    }

    pub(crate) fn last_frame(&self) -> Option<Frame> {
        self.end.map(|(frame, _)| frame)
    }

    /// The frame at which the game halts, for a pause or for good.
    pub(crate) fn stop(&self) -> Option<Frame> {
        self.stop
    }

    pub(crate) fn set_clock(&mut self, clock: Clock) {
        self.clock = clock;
        self.update_stop();
    }

    fn update_stop(&mut self) {
        self.stop = self.clock.stop.map(|stop| stop.up_to(self.last_frame())).or(self.last_frame());
    }

    /// Every frame before this one is complete and may be played.
    pub(crate) fn playable(&self) -> Frame {
        self.complete.up_to(self.stop())
    }

    /// Whether a reader that starts playing at `frame` may need `record`, which is next in the log.
    pub(crate) fn may_concern(&self, record: &Record<'_>, frame: Frame) -> bool {
        match record {
            Record::RelayCommand { frame: due, .. } => *due >= frame,
            _ => self.is_started() && self.highest >= frame,
        }
    }

    /// Moves past `record`, and tells `settle` the frame, seat, flags and input of each cell that it makes final.
    /// Returns `None` if the record cannot follow what came before.
    pub(crate) fn apply(
        &mut self,
        record: &Record<'_>,
        mut settle: impl FnMut(Frame, u8, u8, &[u8]),
    ) -> Option<()> {
        if let Record::Inputs(inputs) = record {
            return self.advance(inputs, settle);
        }
        self.apply_other(record)?;
        if let (&Record::Leave { seat, reason }, true) = (record, self.is_started) {
            settle(self.next(seat), seat, (reason as u8) << cell::REASON_SHIFT, self.input(seat));
        }
        Some(())
    }

    /// Not generic, so that a machine which both plays and hosts has one copy.
    fn apply_other(&mut self, record: &Record<'_>) -> Option<()> {
        match *record {
            Record::Join { seat, frame } => {
                if self.taken.contains(seat) || seat >= self.params.seats || frame < self.complete {
                    return None;
                }
                *self.next.get_mut(usize::from(seat))? = frame;
                self.taken.set(seat, true);
                self.newcomers.set(seat, true);
                self.highest = self.highest.max(frame);
                self.update_complete();
            }
            Record::Leave { seat, .. } => {
                self.taken.contains(seat).then_some(())?;
                self.taken.set(seat, false);
                (self.newcomers, self.filled) =
                    (self.newcomers.among(self.taken), self.filled.among(self.taken));
                self.ready.set(seat, false);
                row_mut(&mut self.inputs, seat.into(), self.params.input_len()).fill(0);
                if self.is_started() {
                    self.highest = self.highest.max(self.next(seat) + 1);
                }
                self.update_complete();
            }
            Record::Command { .. } | Record::RelayCommand { .. } if !COMMANDS => return None,
            Record::Command { seat, bytes } => {
                (self.taken.contains(seat) && bytes.len() <= self.params.command_len()).then_some(())?;
            }
            Record::RelayCommand { frame, bytes } => {
                (frame >= self.complete && bytes.len() <= self.params.command_len()).then_some(())?;
                self.highest = self.highest.max(frame);
            }
            Record::Clock(clock) | Record::Term { clock, .. } => self.set_clock(clock),
            Record::Verdict { frame, .. } => {
                (self.decided, self.is_closed) = (self.decided.max(frame), self.last_frame() == Some(frame));
            }
            Record::Durable(frame) => self.durable = self.durable.map(|durable| durable.max(frame)),
            Record::Lobby { ready, owner } if LOBBIES => (self.ready, self.owner) = (ready, owner),
            Record::Settings(bytes) => self.settings = heapless::Vec::from_slice(bytes).ok()?,
            Record::Start { seed } => self.start(seed),
            Record::End { frame, reason } => {
                self.end = Some((frame, reason));
                self.update_stop();
            }
            Record::Rematch { asked, present } if LOBBIES => {
                (self.ready, self.taken) = (asked, self.taken.among(present));
                self.update_complete();
            }
            Record::Begin(_) => return None,
            _ => {}
        }
        Some(())
    }

    /// [`RoomState::apply`] for a reader that keeps no frames.
    #[inline]
    pub(crate) fn follow(&mut self, record: &Record<'_>) -> Option<()> {
        self.apply(record, ignore_cell)
    }

    /// [`RoomState::apply`] for the commonest record.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn advance(
        &mut self,
        inputs: &Inputs<'_>,
        mut settle: impl FnMut(Frame, u8, u8, &[u8]),
    ) -> Option<()> {
        let advance = inputs.advance.unwrap_or(self.taken);
        if !advance.is_within(self.taken) || !inputs.changed.with(inputs.filled).is_within(advance) {
            return None;
        }
        self.filled = self.filled.without(advance).with(inputs.filled);
        with_known_len(
            self.params.input_len(),
            #[inline(always)]
            |input_len| {
                inputs.apply(&mut self.inputs, input_len, |seat| seat);
                for seat in advance.iter() {
                    let (flags, start) = (self.expected_flags(true, seat), usize::from(seat) * input_len);
                    let next = self.next.get_mut(usize::from(seat))?;
                    settle(*next, seat, flags, self.inputs.get(start..start + input_len)?);
                    *next += 1;
                    self.highest = self.highest.max(*next);
                }
                Some(())
            },
        )?;
        self.newcomers = self.newcomers.without(advance);
        // When every seat moves on by one, so does the slowest.
        if advance == self.taken && !advance.is_empty() {
            self.complete += 1;
        } else {
            self.update_complete();
        }
        Some(())
    }

    /// Whether every seat is taken, and none is new or being filled. Then all cells have the same flags.
    pub(crate) fn is_steady(&self) -> bool {
        self.taken == Seats::first(self.params.seats) && self.newcomers.with(self.filled).is_empty()
    }

    /// [`RoomState::advance`], if the room is steady and `inputs` are the whole of its first open frame. Says whether
    /// they were, and if so tells `settle` the frame, every seat's input and the length of one.
    #[inline(always)]
    pub(crate) fn advance_whole_frame(
        &mut self,
        inputs: &Inputs<'_>,
        settle: impl FnOnce(Frame, &[u8], usize),
    ) -> bool {
        let is_whole =
            inputs.advance.is_none() && inputs.filled.is_empty() && inputs.changed.is_within(self.taken);
        if !HAS_FAST_PATHS || !is_whole || self.highest != self.complete || !self.is_steady() {
            return false;
        }
        with_known_len(
            self.params.input_len(),
            #[inline(always)]
            |input_len| {
                inputs.apply(&mut self.inputs, input_len, |seat| seat);
                settle(self.complete, &self.inputs, input_len);
            },
        );
        self.complete += 1;
        self.highest = self.complete;
        self.next.fill(self.complete);
        true
    }

    /// The flags that a taken seat's cell on an open frame has if nothing changes. `is_next` is for the first of them.
    pub(crate) fn expected_flags(&self, is_next: bool, seat: u8) -> u8 {
        if self.newcomers.with(self.filled).is_empty() {
            return cell::PRESENT;
        }
        let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
        cell::PRESENT
            | flag(is_next && self.newcomers.contains(seat), cell::JOINED)
            | flag(self.filled.contains(seat), cell::FILLED)
    }

    #[inline(never)]
    fn update_complete(&mut self) {
        self.complete = self.taken.iter().fold(self.highest, |complete, seat| complete.min(self.next(seat)));
    }

    /// Writes the two records from which a reader rebuilds this room.
    pub(crate) fn write_opening(&self, out: &mut Writer<'_>, opening: Opening) {
        Record::Settings(&self.settings).write(out);
        out.u8(record::BEGIN).section(&|out| {
            out.section(&|out| self.params.write(out));
            out.u32(opening.frame.0).varint(opening.state_len.map_or(0, |len| u64::from(len) + 1));
            out.u32(self.complete.0).u32(self.highest.0).u8(self.owner).u8(self.adoptions);
            let flags = pack_flags([
                self.is_started,
                self.end.is_some(),
                opening.is_compressed,
                opening.own_digest.is_some(),
                opening.start.is_some(),
            ]);
            self.clock.write(out).u8(flags);
            if self.is_started {
                out.u64(self.seed);
            }
            if let Some((frame, reason)) = self.end {
                out.u32(frame.0).u8(reason as u8);
            }
            for seats in [self.taken, self.newcomers, self.filled, self.ready] {
                out.uint(seats.0, self.params.seat_count().div_ceil(8));
            }
            for seat in self.taken.iter() {
                out.u32(self.next(seat).0).bytes(self.input(seat));
            }
            out.u8(self.rematches);
            if let Some(digest) = opening.own_digest {
                out.u64(digest);
            }
            opening.start.iter().for_each(|start| start.write(out));
        });
    }

    /// Whether `frame` is close enough to the first open one for a loop to step from one to the other.
    pub(crate) fn is_near(&self, frame: Frame) -> bool {
        (-MAX_SPREAD..MAX_SPREAD).contains(&(frame - self.complete))
    }

    /// Becomes the room in the body of a begin record, if the room fits this one's tables and a log could have led to it.
    pub(crate) fn read_begin(&mut self, body: &[u8]) -> Option<Opening> {
        // A record that is refused leaves no seat with a frame from another log.
        let (mut body, mut taken) = (Reader::new(body), Seats::NONE);
        self.taken = Seats::NONE;
        self.params.adopt(body.counted()?, self.next.len())?;
        let (input_len, all_seats) = (self.params.input_len(), Seats::first(self.params.seats));
        let (frame, state_len) = (read_frame(&mut body)?, body.varint::<u32>()?.checked_sub(1));
        (self.complete, self.highest) = (read_frame(&mut body)?, read_frame(&mut body)?);
        (self.owner, self.adoptions) = (body.u8()?, body.u8()?);
        self.clock = Clock::read(&mut body)?;
        let present = body.u8()?;
        self.is_started = present & 1 != 0;
        self.seed = if self.is_started { body.u64()? } else { 0 };
        self.end = match present & 2 {
            0 => None,
            _ => Some((read_frame(&mut body)?, EndReason::from_code(body.u8()?))),
        };
        self.update_stop();
        for seats in [&mut taken, &mut self.newcomers, &mut self.filled, &mut self.ready] {
            *seats = Seats(body.uint(self.params.seat_count().div_ceil(8))?).among(all_seats);
        }
        let spread = (self.highest - self.complete) as u32;
        (spread < MAX_SPREAD as u32 && self.is_near(frame)).then_some(())?;
        self.inputs.fill(0);
        let mut has_laggard = taken.is_empty();
        for seat in taken.iter() {
            let next = read_frame(&mut body).filter(|&next| (next - self.complete) as u32 <= spread)?;
            has_laggard |= next == self.complete;
            *self.next.get_mut(usize::from(seat))? = next;
            copy(row_mut(&mut self.inputs, seat.into(), input_len), body.bytes(input_len)?);
        }
        let is_same_game = core::mem::replace(&mut self.rematches, body.u8()?) == self.rematches;
        let own_digest = if present & 8 == 0 { None } else { Some(body.u64()?) };
        let can_move = present & 16 != 0;
        let start = if MIGRATION && can_move { Some(Lineage::read(&mut body)?) } else { None };
        // A majority has voted on the snapshot, so it has the log up to there.
        self.durable =
            can_move.then(|| self.durable.filter(|_| is_same_game).map_or(frame, |it| it.max(frame)));
        (self.decided, self.is_closed) = (frame, false);
        let opening = Opening { frame, state_len, is_compressed: present & 4 != 0, own_digest, start };
        (has_laggard && state_len <= Some(self.params.state_bytes)).then_some(())?;
        self.taken = taken;
        Some(opening)
    }
}

#[cfg(all(test, feature = "std"))]
mod tests {
    use super::*;
    use crate::frame_sync::RoomConfig;

    fn new_room() -> RoomState<'static> {
        RoomState::new(&mut Arena::Heap, RoomConfig::new(0, 1, 1).params(), Frame(0), &[])
    }

    /// Whether a room with two players, whose first open frame is 100, can be read back.
    fn is_read(opens_at: u32, next: [u32; 2], highest: u32) -> bool {
        let (mut room, mut bytes) = (new_room(), [0; 200]);
        room.next[..2].copy_from_slice(&next.map(Frame));
        (room.taken, room.complete, room.highest) = (Seats::first(2), Frame(100), Frame(highest));
        room.write_opening(
            &mut Writer::new(&mut bytes),
            Opening { frame: Frame(opens_at), ..Opening::default() },
        );
        let (_, len) = Record::read(&bytes, room.layout()).unwrap();
        let Ok((Record::Begin(body), _)) = Record::read(&bytes[len..], room.layout()) else { panic!() };
        let is_read = room.read_begin(body).is_some();
        assert_eq!(room.taken.is_empty(), !is_read);
        is_read
    }

    #[test]
    fn a_begin_record_that_no_log_leads_to_is_refused() {
        assert!(is_read(104, [100, 103], 104));
        assert!(!is_read(1 << 30, [100, 103], 104), "it opens far ahead");
        assert!(!is_read(104, [100, 1 << 30], 1 << 30), "its inputs lie far apart");
        assert!(!is_read(104, [100, 105], 104), "a seat is past the highest frame");
        assert!(!is_read(104, [100, 99], 104), "a complete frame lacks an input");
        assert!(!is_read(104, [101, 103], 104), "an open frame lacks none");
    }

    #[test]
    fn some_seat_lacks_the_first_open_frame_whoever_goes() {
        let leave = Record::Leave { seat: 0, reason: crate::frame_sync::LeaveReason::Quit };
        for departure in [leave, Record::Rematch { asked: Seats::NONE, present: Seats::only(1) }] {
            let mut room = new_room();
            let joins =
                [(0, 0), (1, 1 << 30)].map(|(seat, frame)| Record::Join { seat, frame: Frame(frame) });
            joins.iter().chain([&departure]).for_each(|record| room.follow(record).unwrap());
            assert_eq!(room.complete, Frame(1 << 30));
        }
    }
}
