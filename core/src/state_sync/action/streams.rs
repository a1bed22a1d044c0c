//! Whole messages over a connection's byte streams, which go out in rounds on a timer.

use bytemuck::{Pod, Zeroable};

use super::wire::Message;
use super::{CallError, LinkConfig, Rules};
use crate::codec::Reader;
use crate::mem::{Arena, Table, table_bytes};
use crate::net::{Connection, DropReason, Received, Streams};
use crate::time::{Duration, Instant};

/// The pongs after which an estimate of the other end's clock is fit to use.
const SETTLED_SAMPLES: u8 = 8;

pub(super) fn is_measured(connection: &Connection) -> bool {
    connection.clock().samples() >= SETTLED_SAMPLES
}

impl LinkConfig {
    /// Pings come faster until the clock is measured.
    pub(super) fn ping_interval(&self, connection: &Connection) -> Duration {
        Duration::from_micros(self.ping_interval.as_micros() / if is_measured(connection) { 1 } else { 4 })
    }

    pub(super) const fn capacity(&self, rules: &Rules<'_>) -> usize {
        crate::mem::larger(self.stream_bytes as usize, 4 * rules.message_bytes())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Timer {
    polled: Instant,
    next_round: Instant,
}

/// Where a message lies in an inbox.
#[derive(Clone, Copy)]
pub(super) struct Span {
    index: usize,
    start: usize,
    len: usize,
}

/// The messages of several connections.
pub(super) struct MessageStreams<'m> {
    pub bytes: Streams<'m>,
    timers: Table<'m, Timer>,
    round: Duration,
}

impl<'m> MessageStreams<'m> {
    pub(super) const fn memory(count: usize, inbox_len: usize, outbox_len: usize) -> usize {
        table_bytes::<Timer>(count).saturating_add(Streams::memory(count, inbox_len, outbox_len))
    }

    pub(super) fn new(
        arena: &mut Arena<'m>,
        count: usize,
        [inbox_len, outbox_len]: [usize; 2],
        link: &LinkConfig,
    ) -> Self {
        let bytes = Streams::new(arena, count, inbox_len, outbox_len);
        Self { bytes, timers: arena.table(count), round: link.resend_interval }
    }

    /// The size of each inbox.
    pub(super) fn capacity(&self) -> usize {
        self.bytes.inbox_len()
    }

    pub(super) fn reset(&mut self, index: usize, now: Instant) {
        self.bytes.reset(index);
        if let Some(timer) = self.timers.get_mut(index) {
            *timer = Timer { polled: now, next_round: now };
        }
    }

    pub(super) fn remaining(&self, index: usize) -> usize {
        self.bytes.remaining(index)
    }

    /// The bytes that are not yet acknowledged.
    pub(super) fn backlog(&self, index: usize) -> usize {
        self.bytes.unacked(index).len()
    }

    /// Queues a message, and says whether it fitted.
    pub(super) fn send(&mut self, index: usize, message: &Message<'_>) -> bool {
        self.bytes.push(index, |out| _ = out.section(&|out| message.write(out)))
    }

    /// Brings the connection up to `now`, and gives the length of its silence. Call it before each packet in or out.
    pub(super) fn advance(&mut self, index: usize, now: Instant, connection: &mut Connection) -> Duration {
        let Some(timer) = self.timers.get_mut(index) else { return Duration::ZERO };
        let micros = |span: Duration| span.as_micros().min(u32::MAX.into()) as u32;
        if now >= timer.next_round {
            connection.begin_round(micros(now - timer.next_round + self.round), None);
            timer.next_round = now + self.round;
        }
        let elapsed = now - core::mem::replace(&mut timer.polled, now);
        Duration::from_micros(connection.pass_time(micros(elapsed)).into())
    }

    /// Takes what a packet brought for the streams.
    pub(super) fn store(&mut self, index: usize, received: &Received<'_>) {
        if let &Received::Stream { segment, settled, .. } = received {
            self.bytes.settle(index, settled.unwrap_or(0));
            self.bytes.store(index, segment);
        }
    }

    pub(super) fn transmit(
        &mut self,
        index: usize,
        now: Instant,
        connection: &mut Connection,
        buffer: &mut [u8],
    ) -> Option<usize> {
        self.advance(index, now, connection);
        connection.transmit(
            now,
            buffer,
            (Some([self.bytes.unacked(index), &[]]), self.bytes.ack(index)),
            None,
        )
    }

    pub(super) fn next_deadline(&self, index: usize, connection: &Connection) -> Instant {
        match (connection.has_news(self.backlog(index)), self.timers.get(index)) {
            (true, _) if connection.is_in_round() => Instant::ZERO,
            (has_news, Some(timer)) if has_news || self.backlog(index) > 0 => timer.next_round,
            _ => Instant::MAX,
        }
    }

    /// The next whole message and where it lies, without reading past it.
    pub(super) fn peek(&self, index: usize) -> Result<Option<(Message<'_>, Span)>, DropReason> {
        let unread = self.bytes.unread(index);
        let mut reader = Reader::new(unread);
        let Some(body) = reader.counted() else {
            return if unread.len() < self.capacity() { Ok(None) } else { Err(DropReason::Malformed) };
        };
        let start = self.bytes.read_position(index) + unread.len() - reader.rest().len() - body.len();
        Ok(Some((Message::parse(body).ok_or(DropReason::Malformed)?, Span { index, start, len: body.len() })))
    }

    /// Reads past a message. [`MessageStreams::message`] still finds it until the next packet comes.
    pub(super) fn consume(&mut self, Span { index, start, len }: Span) {
        self.bytes.consume(index, (start + len).saturating_sub(self.bytes.read_position(index)));
    }

    pub(super) fn message(&self, span: Span) -> Option<Message<'_>> {
        Message::parse(self.bytes.inbox(span.index, span.start, span.len))
    }

    pub(super) fn has_unread(&self, index: usize) -> bool {
        self.bytes.has_unread(index)
    }

    pub(super) fn discard_unread(&mut self, index: usize) {
        self.bytes.consume(index, usize::MAX);
    }
}

pub(super) fn write_datagram(
    connection: &mut Connection,
    bytes: &[u8],
    buffer: &mut [u8],
) -> Result<usize, CallError> {
    connection.may_send_datagram().then_some(()).ok_or(CallError::Full)?;
    connection.write_datagram(bytes, buffer).ok_or(CallError::Length)
}
