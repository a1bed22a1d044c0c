//! The one way into a room's log: it makes inputs final, by taking them in time or filling them in, and puts every other
//! record after them.

use super::config::RelayConfig;
use super::seating::Seating;
use super::store::Store;
use crate::features::{COMMANDS, HAS_FAST_PATHS};
use crate::frame_sync::error::{CallError, EndReason, LeaveReason};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::game::Ending;
use crate::frame_sync::log::{Commands, RoomState, ignore_cell};
use crate::frame_sync::step::Command;
use crate::frame_sync::wire::inputs::Inputs;
use crate::frame_sync::wire::migration::{Lineage, Term};
use crate::frame_sync::wire::record::Record;
use crate::frame_sync::wire::{self, Item};
use crate::mem::Arena;

pub(super) struct Log<'m> {
    /// As of the last record.
    pub room: RoomState<'m>,
    pub store: Store<'m>,
    pub seating: Seating<'m>,
    commands: Commands<'m>,
    /// The relay's frame: how many have begun.
    pub frame: Frame,
    /// Until the host has been told.
    pub ending: Option<Ending>,
    /// The last checkpoint has its verdict, or the relay has shut down. Nothing more is appended.
    pub is_closed: bool,
    /// The offset just past that verdict.
    pub closed_at: Option<u32>,
    /// Nothing at all is appended, because the log is not yet or no longer this relay's. It counts as closed meanwhile.
    pub is_frozen: bool,
    /// In a room that can move, the offset up to which the log will be the same under any host.
    pub durable_offset: Option<u32>,
    first_frame: Frame,
}

impl<'m> Log<'m> {
    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        let params = config.room.params();
        let fixed = RoomState::memory(&params)
            + Seating::memory(&params)
            + Commands::memory(&params, params.seat_count() + 1);
        Store::memory(&params, config.log_len(), config.connections()).saturating_add(fixed)
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>) -> Self {
        let (params, frame) = (config.room.params(), config.first_frame);
        Self {
            seating: Seating::new(arena, &config.room, frame),
            commands: Commands::new(arena, &params, params.seat_count() + 1),
            frame,
            ending: None,
            is_closed: false,
            closed_at: None,
            is_frozen: false,
            durable_offset: None,
            first_frame: frame,
            room: RoomState::new(arena, params, frame, config.room.settings),
            store: Store::new(arena, config),
        }
    }

    /// Begins a new relay's log. A node's relay has no need, since it begins anew whenever it hosts.
    pub(super) fn open(&mut self, seed: u64) {
        self.store.publish_start(self.frame);
        if !self.room.params.is_match() {
            self.append(Record::Start { seed });
        }
    }

    /// Begins another log, from an empty lobby. Every stream stops.
    pub(super) fn begin_rematch(&mut self) {
        (self.frame, self.is_closed, self.closed_at) = (self.first_frame, false, None);
        self.is_frozen = false;
        self.room.begin_rematch(self.frame);
        self.store.begin_rematch(&self.room);
        self.seating.reset(self.frame);
        self.commands.clear();
        self.durable_offset = self.store.lineage().map(|lineage| lineage.end.offset);
    }

    pub(super) fn freeze(&mut self) {
        (self.is_frozen, self.is_closed, self.ending) = (true, true, None);
    }

    /// Becomes the end of another relay's log, frozen.
    pub(super) fn begin_from(&mut self, room: &RoomState<'_>, (lineage, tail): (Lineage, [&[u8]; 2])) {
        self.freeze();
        self.room.copy_from(room);
        self.store.begin_from(lineage, tail);
        self.seating.reset(room.highest);
        self.commands.clear();
    }

    /// Makes it this relay's, with the `record` that begins `term`.
    pub(super) fn take_over(&mut self, term: Term, record: &Record<'_>) {
        let start = self.store.end();
        self.store.begin_term(term, start);
        self.write(*record);
        (self.frame, self.is_frozen, self.is_closed) = (self.room.clock.frame, false, self.room.is_closed);
        (self.closed_at, self.durable_offset) = (None, Some(start));
        self.store.cut_here(&self.room);
        self.seating.reset(self.room.highest);
        // Whoever asks for a kick has seen these players join.
        self.room.taken.iter().for_each(|seat| self.seating.note_join(seat, start.wrapping_sub(1 << 20)));
    }

    /// Whether the count has reached a pause or the end.
    pub(super) fn is_halted(&self) -> bool {
        self.room.stop().is_some_and(|stop| self.frame >= stop)
    }

    pub(super) fn check_in_play(&self) -> Result<(), CallError> {
        if self.room.is_started() && !self.is_closed { Ok(()) } else { Err(CallError::NotNow) }
    }

    /// Appends any record but inputs, after the inputs that came before it.
    pub(super) fn append(&mut self, record: Record<'_>) {
        self.flush_inputs();
        if self.reserve() {
            self.write(record);
        }
    }

    /// The same, and after the end too if there is space.
    pub(super) fn append_always(&mut self, record: Record<'_>) {
        self.flush_inputs();
        if self.reserve() || (!self.is_frozen && self.store.reserve()) {
            self.write(record);
        }
    }

    fn write(&mut self, record: Record<'_>) {
        self.store.append(|out| record.write(out));
        let applied = self.room.follow(&record);
        debug_assert!(applied.is_some(), "{record:?} cannot follow the log");
    }

    /// Makes sure that the log can take a record. If it cannot, the game is over.
    fn reserve(&mut self) -> bool {
        if !self.is_closed && !self.store.reserve() {
            self.abort(EndReason::LogFull);
        }
        !self.is_closed
    }

    /// Ends the game where it is, with no agreed state. The log always has space for that.
    pub(super) fn abort(&mut self, reason: EndReason) {
        if !self.is_closed {
            let frame = self.room.playable();
            self.write(Record::End { frame, reason });
            self.write(Record::Verdict { frame, digest: None });
            self.close(Ending { frame, digest: None, reason });
        }
    }

    pub(super) fn close(&mut self, ending: Ending) {
        if !core::mem::replace(&mut self.is_closed, true) {
            (self.ending, self.closed_at) = (Some(ending), Some(self.store.end()));
        }
    }

    /// A seat's first frame without an input.
    fn open_frame(&self, seat: u8) -> Frame {
        self.room.next(seat) + u32::from(self.seating.is_staged(seat))
    }

    /// The first frame that lacks an input, leaving out some seats, and who lacks it. `None` if no other is taken.
    pub(super) fn first_open(&self, but: Seats) -> Option<(Frame, Seats)> {
        let (seats, complete) = (self.room.taken.without(but), self.room.complete);
        if HAS_FAST_PATHS && self.room.highest == complete && !seats.is_empty() {
            debug_assert!(seats.iter().all(|seat| self.room.next(seat) == complete));
            let lacking = seats.without(self.seating.staged());
            return Some(if lacking.is_empty() { (complete + 1, seats) } else { (complete, lacking) });
        }
        let opens = seats.iter().map(|seat| (self.open_frame(seat), Seats::only(seat)));
        opens.reduce(|first, other| match other.0 - first.0 {
            ..0 => other,
            0 => (first.0, first.1.with(other.1)),
            _ => first,
        })
    }

    /// The seats whose first frame without an input is `frame`.
    pub(super) fn laggards(&self, frame: Frame) -> Seats {
        Seats::of(self.room.taken.iter().filter(|&seat| self.open_frame(seat) == frame))
    }

    /// Takes one frame of a connection's inputs. Gives `false` if it is too early and must wait.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn take_inputs(&mut self, seats: Seats, frame: Frame, inputs: &Inputs<'_>) -> bool {
        let window = self.room.params.window();
        let is_early = frame >= self.frame + window;
        // While the game is halted, waiting would hold up the message that resumes it.
        if is_early && !self.is_halted() {
            return false;
        }
        self.seating.note_given(seats, inputs);
        // A frame that is about half a wrap behind the relay's would seem to be ahead of the seat's.
        let is_void = is_early || frame - self.frame < i32::MIN / 2;
        if is_void || !self.room.is_started() || self.room.last_frame().is_some_and(|last| frame >= last) {
            return true;
        }
        for seat in seats.iter() {
            while self.open_frame(seat) < frame && self.fill(seat) {}
            if self.open_frame(seat) == frame && self.may_stage(seat) {
                self.seating.stage_given(seat);
            } else if frame + window > self.frame {
                // Waiting for an input that is taken would lock out a player whose seat is filled ahead of it.
                self.seating.note_active(seat);
            }
        }
        true
    }

    /// Fills every input that is a window overdue. `count` is the relay's frame, were it not halted. A room that waits fills
    /// only for those who cannot give any.
    pub(super) fn fill_overdue(&mut self, count: Frame) {
        let deadline = (count + 1 - self.room.params.window()).up_to(self.room.stop());
        let seats = if self.room.params.waits_for_late { self.seating.absent } else { self.room.taken };
        // Only a seat whose last input was a fill can be idle, unless it is absent.
        let is_idle =
            !self.room.filled.with(self.seating.absent).is_empty() || self.seating.has_staged_fills();
        if self.room.complete >= deadline && !is_idle {
            return;
        }
        let mut filled_any = self.room.is_started();
        while core::mem::take(&mut filled_any) {
            for seat in seats.iter() {
                if self.open_frame(seat) < if self.seating.is_idle(seat) { self.frame } else { deadline } {
                    filled_any |= self.fill(seat);
                }
            }
        }
    }

    /// Makes up a seat's next input. Gives `false` if the log is closed.
    fn fill(&mut self, seat: u8) -> bool {
        let may_stage = self.may_stage(seat);
        if may_stage {
            self.seating.stage_fill(seat, &self.room);
        }
        may_stage
    }

    /// Frees the seat's place in the next record.
    fn may_stage(&mut self, seat: u8) -> bool {
        if self.seating.is_staged(seat) {
            self.flush_inputs();
        }
        !self.is_closed && self.room.taken.contains(seat)
    }

    pub(super) fn flush_inputs(&mut self) {
        if self.seating.has_staged() {
            self.write_staged();
        }
    }

    #[inline(never)]
    fn write_staged(&mut self) {
        let Some(seats) = self.seating.take_staged(self.room.taken).filter(|_| self.reserve()) else {
            return;
        };
        let Self { store, room, seating, .. } = self;
        let layout = room.layout();
        let written =
            store.append(|out| Inputs::write(out, layout, seats, room.inputs(), seating.staged_inputs()));
        // Reading it back keeps this state the same as every client's by construction.
        let applied = match wire::split(written, layout) {
            Ok((Item::Inputs(inputs), _)) if room.advance_whole_frame(&inputs, |_, _, _| {}) => Some(()),
            Ok((Item::Inputs(inputs), _)) => room.advance(&inputs, ignore_cell),
            _ => None,
        };
        debug_assert!(applied.is_some(), "{written:?} cannot follow the log");
    }

    /// Joins seats to the game at least `lead` frames from now, and gives their first. `None` if that would lie further
    /// ahead than clients have space for, as after many joins in one pause, or in one wait for a late player.
    pub(super) fn join(&mut self, seats: Seats, lead: u32) -> Option<Frame> {
        self.flush_inputs();
        let earliest = self.frame.max(self.room.complete) + if self.is_halted() { 0 } else { lead };
        // A seat that was left half a wrap ago would seem to be left in the future.
        let free_from = seats.iter().filter_map(|seat| self.seating.free_from(seat));
        let frame = free_from.filter(|&free| free <= self.room.highest).fold(earliest, Frame::max);
        (frame <= self.frame.min(self.room.complete) + 2 * self.room.params.window()).then_some(())?;
        for seat in seats.iter() {
            self.append(Record::Join { seat, frame });
            self.seating.note_join(seat, self.store.end());
        }
        Some(frame)
    }

    pub(super) fn leave(&mut self, seat: u8, reason: LeaveReason) {
        self.flush_inputs();
        let is_started = self.room.is_started();
        // The game sees every leave after its player's join and commands.
        if is_started
            && (self.room.newcomers.contains(seat) || self.commands.used_by(seat, self.room.next(seat)) > 0)
        {
            self.fill(seat);
        }
        // The count stops at the last leave, and must not go back.
        let is_last = is_started && self.room.taken == Seats::only(seat);
        while is_last && self.open_frame(seat) + 1 < self.frame && self.fill(seat) {}
        self.seating.vacate(seat, self.open_frame(seat) + u32::from(is_started));
        self.append(Record::Leave { seat, reason });
    }

    /// Logs a command on the first frame that is open to its author.
    pub(super) fn command(&mut self, command: Command<'_>) -> Result<(), CallError> {
        self.check_in_play()?;
        if !COMMANDS || command.entry_len() > self.room.params.max_command_entry() {
            return Err(CallError::Length);
        }
        self.flush_inputs();
        let frame = command.seat.map_or(self.frame.max(self.room.complete), |seat| self.room.next(seat));
        if self.room.last_frame().is_some_and(|last| frame >= last) {
            return Err(CallError::NotNow);
        }
        // Every client, and the log, has space for each author's share and no more.
        let since = self.room.playable() - self.room.params.command_frames();
        self.commands.drop_before(since);
        if self.commands.used_by(command.author(), since) + command.entry_len()
            > usize::from(self.room.params.command_bytes)
        {
            return Err(CallError::Full);
        }
        self.commands.push(frame, command);
        let bytes = command.bytes;
        self.append(
            command
                .seat
                .map_or(Record::RelayCommand { frame, bytes }, |seat| Record::Command { seat, bytes }),
        );
        Ok(())
    }
}
