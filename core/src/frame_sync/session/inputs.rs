//! This connection's own seats, and the inputs and commands that it gives for them.

use super::config::SessionConfig;
use super::delay::InputDelay;
use super::latch::Latch;
use super::link::Link;
use crate::frame_sync::config::COMMAND_OVERHEAD;
use crate::frame_sync::error::CallError;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{RoomState, Timeline};
use crate::frame_sync::step::{Command, entries};
use crate::frame_sync::wire::inputs::{Advance, Inputs, Layout, assign, with_known_len};
use crate::frame_sync::wire::message::{ClientMessage, SEEK_BYTES};
use crate::mem::{Arena, Table, row_mut, table_bytes};

pub(super) struct LocalInputs<'m> {
    pub seats: Seats,
    /// How many of their inputs the relay has filled.
    pub fills: u32,
    pub delay: InputDelay,
    layout: Layout,
    /// The inputs for the next frame, then those that were last sent, then a [`Latch`] for each seat.
    inputs: Table<'m, u8>,
    /// The first frame that has not been given.
    next: Frame,
    has_played: bool,
    /// The frame that the relay takes the next inputs to be for.
    expected: Option<Frame>,
}

impl<'m> LocalInputs<'m> {
    const fn len(layout: Layout) -> usize {
        let input_len = layout.input_bytes as usize;
        layout.seats as usize * (2 * input_len + Latch::bytes(input_len))
    }

    pub(super) const fn memory(layout: Layout) -> usize {
        table_bytes::<u8>(Self::len(layout))
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Self {
        let layout = config.local_layout();
        let (inputs, input_len) = (arena.table(Self::len(layout)), usize::from(layout.input_bytes));
        let (seats, delay, next) = (Seats::NONE, InputDelay::new(config), Frame(0));
        let mut inputs =
            Self { seats, fills: 0, delay, layout, inputs, next, has_played: false, expected: None };
        for local in 0..layout.seats {
            Latch::init(inputs.latch_bytes(local), input_len, config.room.neutral, config.buttons);
        }
        inputs
    }

    /// The length of an input for every seat.
    fn inputs_len(&self) -> usize {
        usize::from(self.layout.seats) * usize::from(self.layout.input_bytes)
    }

    fn latch_bytes(&mut self, local: u8) -> &mut [u8] {
        let (start, len) = (2 * self.inputs_len(), Latch::bytes(self.layout.input_bytes.into()));
        row_mut(self.inputs.get_mut(start..).unwrap_or_default(), local.into(), len)
    }

    pub(super) fn is_spectator(&self) -> bool {
        self.layout.seats == 0
    }

    /// The first frame without our inputs.
    pub(super) fn next_frame(&self) -> Frame {
        self.next
    }

    pub(super) fn count_fills(&mut self, filled: Seats) {
        if !filled.is_empty() && self.has_played {
            self.fills = self.fills.wrapping_add(filled.among(self.seats).len().into());
        }
    }

    pub(super) fn seat(&self, local: u8) -> Option<u8> {
        self.seats.iter().nth(local.into())
    }

    pub(super) fn set_input(&mut self, local: u8, input: &[u8], is_ticking: bool) -> Result<(), CallError> {
        if local >= self.layout.seats {
            return Err(CallError::NotFound);
        } else if input.len() != usize::from(self.layout.input_bytes) {
            return Err(CallError::InputLength);
        }
        // A key that was tapped in a lobby or a pause was not meant for the game.
        let keeps_taps = is_ticking && self.has_played;
        if let Some(latch) = Latch::of(self.latch_bytes(local), input.len()) {
            latch.set(input, keeps_taps);
        }
        Ok(())
    }

    /// Readies the seats for another match.
    pub(super) fn begin_game(&mut self) {
        (self.has_played, self.expected) = (false, None);
    }

    /// A new connection's changes count from zeros.
    pub(super) fn reconnect(&mut self) {
        let len = self.inputs_len();
        row_mut(&mut self.inputs, 1, len).fill(0);
        self.expected = None;
    }

    /// Sends a new relay the inputs and commands that its log lacks, each command before its frame's inputs.
    pub(super) fn resend(&mut self, timeline: &Timeline<'_>, link: &mut Link<'_>) {
        let (input_len, inputs_len) = (usize::from(self.layout.input_bytes), self.inputs_len());
        let (mut frame, reserve) = (self.settled(&timeline.room), timeline.sent_commands().len());
        let mut commands = entries(timeline.sent_commands()).peekable();
        loop {
            let is_over =
                !self.has_played || frame >= self.next || link.remaining() < reserve + self.frame_bytes();
            while let Some((_, command)) = commands.next_if(|&(due, _)| is_over || due <= frame) {
                let local = self.seats.iter().position(|seat| Some(seat) == command.seat).unwrap_or(0) as u8;
                let is_queued = link.send(ClientMessage::Command { local, bytes: command.bytes });
                debug_assert!(is_queued);
            }
            if is_over {
                return;
            }
            let given = self.seats.iter().map(|seat| timeline.given_input(frame, seat));
            let current = row_mut(&mut self.inputs, 0, inputs_len);
            if given.enumerate().all(|(local, input)| {
                input.map(|it| assign(row_mut(current, local, input_len), it)).is_some()
            }) {
                self.push(frame, self.layout, link);
            }
            frame += 1;
        }
    }

    /// The most that one frame's inputs take.
    fn frame_bytes(&self) -> usize {
        SEEK_BYTES + self.layout.record_bytes()
    }

    /// Sends the inputs for the next frame as those of `frame`.
    #[inline(always)]
    fn push(&mut self, frame: Frame, layout: Layout, link: &mut Link<'_>) {
        let (all, len) =
            (Seats::first(layout.seats), usize::from(layout.seats) * usize::from(layout.input_bytes));
        let Some((current, sent)) =
            self.inputs.get_mut(..2 * len).and_then(|it| it.split_at_mut_checked(len))
        else {
            return;
        };
        let is_queued = link.push(
            #[inline(always)]
            |out| {
                if self.expected != Some(frame) {
                    ClientMessage::Seek(frame).write(out);
                }
                Inputs::write(
                    out,
                    layout,
                    Advance { taken: all, advance: all, filled: Seats::NONE },
                    sent,
                    current,
                );
            },
        );
        debug_assert!(is_queued);
        assign(sent, current);
        self.expected = Some(frame + 1);
    }

    pub(super) fn on_entered(&mut self, room: &RoomState<'_>) {
        if !self.has_played {
            (self.next, self.has_played) = (self.settled(room), true);
        }
    }

    /// The first frame for which the log has none of our inputs.
    fn settled(&self, room: &RoomState<'_>) -> Frame {
        room.next(self.seats.lowest().unwrap_or(u8::MAX))
    }

    /// Sends inputs for every frame up to `head` and the delay.
    /// Returns `false` if the timeline must release frames first.
    pub(super) fn send(&mut self, head: Frame, timeline: &mut Timeline<'_>, link: &mut Link<'_>) -> bool {
        let room = &timeline.room;
        let end = (head + self.delay.frames(room.params.window())).up_to(room.last_frame());
        self.next >= end || self.send_up_to(end, timeline, link)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    fn send_up_to(&mut self, end: Frame, timeline: &mut Timeline<'_>, link: &mut Link<'_>) -> bool {
        // Frames that were filled are skipped, but for the newest: it shows the relay that we are back.
        let mut frame = self.next.max(self.settled(&timeline.room).min(end - 1));
        while frame < end {
            if !timeline.has_space_for_frame(frame) {
                return false;
            }
            // An input that waited for space would be stale by the time it went.
            if link.remaining() < self.frame_bytes() {
                break;
            }
            with_known_len(
                self.layout.input_bytes.into(),
                #[inline(always)]
                |input_len| {
                    self.take_latches(frame, input_len, timeline);
                    self.push(frame, Layout { input_bytes: input_len as u8, ..self.layout }, link);
                },
            );
            frame += 1;
            self.next = frame;
        }
        true
    }

    /// Makes each seat's latched input the next, and expects it on `frame`.
    #[inline(always)]
    fn take_latches(&mut self, frame: Frame, input_len: usize, timeline: &mut Timeline<'_>) -> Option<()> {
        let (mut current, mut latches) =
            self.inputs.split_at_mut_checked(2 * usize::from(self.layout.seats) * input_len)?;
        for seat in self.seats.iter() {
            let input = Latch::of(latches.split_off_mut(..Latch::bytes(input_len))?, input_len)?.take();
            assign(current.split_off_mut(..input_len)?, input);
            timeline.expect_input(frame, seat, input);
        }
        Some(())
    }

    pub(super) fn send_command(
        &mut self,
        (local, bytes): (u8, &[u8]),
        is_live: bool,
        timeline: &mut Timeline<'_>,
        link: &mut Link<'_>,
    ) -> Result<(), CallError> {
        let room = &timeline.room;
        if local >= self.layout.seats {
            return Err(CallError::NotFound);
        } else if COMMAND_OVERHEAD + bytes.len() > room.params.max_command_entry() {
            return Err(CallError::Length);
        }
        let frame = self.next.max(self.settled(room));
        if !is_live || !room.is_started() || room.last_frame().is_some_and(|last| frame >= last) {
            return Err(CallError::NotNow);
        }
        let command = Command { seat: self.seat(local), bytes };
        // A new relay is sent it with the others that its log lacks.
        if !timeline.may_send(command)
            || !(link.is_gated || link.send(ClientMessage::Command { local, bytes }))
        {
            return Err(CallError::Full);
        }
        timeline.expect_command(frame, command);
        Ok(())
    }
}
