//! A room's state, its clock, and the one way into its log.

use super::ballots::Ballots;
use super::config::{RelayConfig, inbox_bytes};
use super::connection::{Connection, flag};
use super::event::RelayEvent;
use super::seating::Seating;
use super::store::Store;
use super::ties::Ties;
use super::upload::Upload;
use crate::auth::Key;
use crate::frame_sync::error::{EndReason, LeaveReason};
use crate::frame_sync::frame::Frame;
use crate::frame_sync::game::Ending;
use crate::frame_sync::log::{Commands, Ledger, Opening};
use crate::frame_sync::room::MAX_SETTINGS_BYTES;
use crate::frame_sync::traffic::Traffic;
use crate::frame_sync::wire::record::{Clock, Record};
use crate::mem::{Arena, Table};
use crate::time::{Duration, Instant};

/// A relay that was stopped for longer than this carries on where it was, instead of filling the gap.
const MAX_STALL: Duration = Duration::from_secs(1);
/// The clock is restated this often, so that frame differences stay small.
const RESTATE_SECS: u32 = 3600;
const HANDSHAKE_SECS: u32 = 5;
/// How often in a row a seated player may lose its place in the log. A joiner is refused the first time.
const MAX_EVICTIONS: u8 = 3;
const KEPT_EVENTS: usize = 12;
/// After this many events in one call, work that could make any number more waits. The rest of a tick still fits.
const CALL_EVENTS: u8 = 4;

pub(super) struct Room<'m> {
    pub ledger: Ledger<'m>,
    pub store: Store<'m>,
    pub seating: Seating<'m>,
    pub commands: Commands<'m>,
    pub ballots: Ballots<'m>,
    pub ties: Ties,
    pub upload: Option<Upload>,
    /// The latest settings that a connection has asked for.
    pub wanted_settings: heapless::Vec<u8, MAX_SETTINGS_BYTES, u8>,
    pub connections: Table<'m, Connection>,
    /// How many slots of `connections` have ever been used. They fill from the front.
    pub used_slots: u8,
    pub inboxes: Table<'m, u8>,
    pub inbox_bytes: usize,
    pub events: heapless::Deque<RelayEvent, KEPT_EVENTS>,
    /// How many the host's current call has made.
    pub call_events: u8,
    pub traffic: Traffic,
    pub key: Option<Key>,
    secret: Key,
    pub now: Instant,
    pub next_tick: Instant,
    pub countdown: Duration,
    /// The relay's frame: how many have begun.
    pub frame: Frame,
    /// Counts random numbers drawn, and so also orders joins.
    pub serial: u32,
    /// The first connection that may have a packet to send.
    pub next_sender: u8,
    pub min_players: u8,
    pub late_join: bool,
    pub is_paused: bool,
    /// The game is running out its last frames, and takes no more players or pauses.
    pub is_ending: bool,
    /// The last checkpoint has its verdict, and the log is closed.
    pub is_over: bool,
}

impl<'m> Room<'m> {
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>, secret: Key) -> Option<Self> {
        let (shape, first, connections) = (config.room.shape(), config.first_frame, config.connections());
        let ledger = Ledger::new(arena, shape, first, config.room.settings)?;
        Some(Self {
            store: Store::new(arena, &ledger, config.log_len(), config.log_reserve())?,
            ledger,
            seating: Seating::new(arena, &config.room, first)?,
            commands: Commands::new(arena, &shape, shape.seat_count() + 1)?,
            ballots: Ballots::new(arena, &shape, connections, first)?,
            ties: Ties::new(!config.room.end_on_desync),
            upload: None,
            wanted_settings: heapless::Vec::new(),
            connections: arena.take(connections)?,
            used_slots: 0,
            inboxes: arena.take(connections * inbox_bytes(&shape))?,
            inbox_bytes: inbox_bytes(&shape),
            events: heapless::Deque::new(),
            call_events: 0,
            traffic: Traffic::default(),
            key: config.key,
            secret,
            now: Instant::ZERO,
            next_tick: Instant::ZERO,
            countdown: config.room.countdown,
            frame: first,
            serial: 0,
            next_sender: 0,
            min_players: config.room.min_players,
            late_join: config.room.late_join,
            is_paused: false,
            is_ending: false,
            is_over: false,
        })
    }

    pub(super) fn random(&mut self) -> u64 {
        self.serial = self.serial.wrapping_add(1);
        self.secret.tag(&self.serial.to_le_bytes(), &self.now.as_micros().to_le_bytes())
    }

    pub(super) fn report(&mut self, event: RelayEvent) {
        info!("{:?}", event);
        if self.events.is_full() {
            self.events.pop_front();
        }
        self.events.push_back(event).ok();
        self.call_events = self.call_events.saturating_add(1);
    }

    pub(super) fn has_reported_enough(&self) -> bool {
        self.call_events >= CALL_EVENTS
    }

    pub(super) fn peers(&self) -> core::ops::Range<u8> {
        0..self.used_slots
    }

    pub(super) fn open(&self) -> impl Iterator<Item = (u8, &Connection)> {
        (0..=u8::MAX).zip(self.connections.iter()).filter(|(_, connection)| connection.has(flag::OPEN))
    }

    pub(super) fn connection(&mut self, peer: u8) -> Option<&mut Connection> {
        self.connections.get_mut(usize::from(peer)).filter(|connection| connection.has(flag::OPEN))
    }

    /// Greater for a player who has been here longer.
    pub(super) fn standing(&self, player: &Connection) -> u32 {
        self.serial.wrapping_sub(player.seniority)
    }

    /// Whether the count has reached a pause or the end.
    pub(super) fn is_halted(&self) -> bool {
        self.ledger.stop().is_some_and(|stop| self.frame >= stop)
    }

    /// Appends any record but inputs, after the inputs that came before it.
    pub(super) fn append(&mut self, record: Record<'_>) {
        self.flush_inputs();
        if self.make_room() {
            self.write(record);
        }
    }

    fn write(&mut self, record: Record<'_>) {
        self.store.append(|out| record.write(out));
        let applied = self.ledger.apply(&record, |_, _, _, _| {});
        debug_assert!(applied.is_some(), "{record:?} cannot follow the log");
    }

    /// Makes sure that the log can take a record. If it cannot, the game is over.
    pub(super) fn make_room(&mut self) -> bool {
        if !self.is_over && !self.store.has_room() {
            self.trim_log();
            if self.store.is_nearly_full() {
                let since_cut = self.store.behind(self.store.current().cut);
                self.evict(|connection, store| store.behind(connection.log_position()) > since_cut);
                self.trim_log();
            }
            if !self.store.has_room() {
                self.abort(EndReason::LogFull);
            }
        }
        !self.is_over
    }

    /// Ends the game where it is, with no agreed state. The log always has room for that.
    pub(super) fn abort(&mut self, reason: EndReason) {
        if !self.is_over {
            let frame = self.ledger.playable();
            self.write(Record::End { frame, reason });
            self.write(Record::Verdict { frame, digest: None });
            self.finish(Ending { frame, digest: None, reason });
        }
    }

    pub(super) fn finish(&mut self, ending: Ending) {
        if !core::mem::replace(&mut self.is_over, true) {
            self.upload = None;
            self.report(RelayEvent::Ended(ending));
        }
    }

    /// Drops the part of the log that neither a joiner nor any reader needs.
    pub(super) fn trim_log(&mut self) {
        let readers = self.connections.iter().filter(|connection| connection.is_reading());
        let needed = readers.map(|connection| self.store.behind(connection.log_position()));
        self.store.keep_last(needed.fold(self.store.behind(self.store.current().cut), usize::max));
    }

    /// Stops the streams that hold up space. They begin again from the snapshot.
    pub(super) fn evict(&mut self, holds_space: impl Fn(&Connection, &Store<'_>) -> bool) {
        for connection in self.connections.iter_mut().filter(|it| it.is_reading()) {
            if holds_space(connection, &self.store) {
                let is_joining = connection.has(flag::LOADING) && !connection.has(flag::SEATED);
                connection.evictions =
                    if is_joining { u8::MAX } else { connection.evictions.saturating_add(1) };
                connection.set(flag::STALE, true);
            }
        }
    }

    /// Frees the spare snapshot buffer, if nobody is loading from it or the log cannot wait for them.
    pub(super) fn claim_spare_snapshot(&mut self) -> bool {
        let loads_spare = |connection: &Connection, store: &Store<'_>| {
            connection.has(flag::LOADING) && connection.has(flag::SECOND_SNAPSHOT) != store.current_is_second
        };
        if self.store.is_pressed() {
            self.evict(loads_spare);
        }
        !self
            .connections
            .iter()
            .any(|connection| connection.is_reading() && loads_spare(connection, &self.store))
    }

    pub(super) fn tick(&mut self) {
        let (shape, now) = (self.ledger.shape, self.now);
        let is_counting = !self.is_halted() && now > self.ledger.clock.at;
        if is_counting && now - self.next_tick > MAX_STALL {
            warning!("the relay stalled for {:?}", now - self.next_tick);
            self.append(Record::Clock(Clock { frame: self.frame, at: now, ..self.ledger.clock }));
        }
        let late_micros = (now - self.next_tick).min(MAX_STALL).as_micros() as u32;
        let ticks = 1 + late_micros / shape.tick_micros().max(1);
        let clock = self.ledger.clock;
        let count = clock.frame_at(now, shape.tick_hz);
        self.frame = count.up_to(self.ledger.stop());
        let next_frame = clock.time_of(count + 1, shape.tick_hz);
        let latest = now + Duration::from_micros(u64::from(shape.tick_micros()) + 1);
        self.next_tick = if next_frame > now { next_frame.min(latest) } else { latest };

        let hour = RESTATE_SECS * u32::from(shape.tick_hz);
        if is_counting && self.frame - clock.frame >= hour as i32 {
            let at = clock.at + Duration::from_secs(RESTATE_SECS.into());
            self.append(Record::Clock(Clock { frame: clock.frame + hour, at, ..clock }));
        }
        self.fill_overdue(count);
        self.tend_connections(ticks);
        self.flush_inputs();
        self.tend_checkpoints(ticks);
        self.tend_upload(ticks);
        if !self.ledger.is_started() && self.store.is_pressed() && self.claim_spare_snapshot() {
            // A lobby has no state, so its log can be cut anywhere.
            self.store.publish(Opening { frame: self.frame, state_len: None });
        }
        let used = self.connections.get_mut(..self.used_slots.into()).unwrap_or_default();
        for connection in used.iter_mut().filter(|it| it.has(flag::OPEN) && it.has(flag::CONFIRMED)) {
            connection.begin_round(ticks);
        }
        self.next_sender = 0;
        debug_assert!(usize::from(self.call_events) <= KEPT_EVENTS, "an event was dropped");
    }

    fn tend_connections(&mut self, ticks: u32) {
        let (shape, is_lobby) = (self.ledger.shape, !self.ledger.is_started());
        let (mut overdue, mut knocking) = (None, None);
        for peer in self.peers() {
            let Some(connection) = self.connections.get_mut(usize::from(peer)) else { break };
            connection.silent_ticks = connection.silent_ticks.saturating_add(ticks);
            if !connection.has(flag::OPEN) {
                continue;
            }
            connection.requests.pass_time(ticks);
            connection.age_ticks = connection.age_ticks.saturating_add(ticks);
            let holds_up_start = is_lobby && !connection.seats.is_empty() && !connection.has(flag::SEATED);
            let is_known = connection.has(flag::CONFIRMED | flag::SEATED);
            let patience = if is_known { shape.timeout } else { HANDSHAKE_SECS * u32::from(shape.tick_hz) };
            let has_requests = !connection.requests.is_empty();
            if connection.has(flag::KICKED) {
                overdue = Some((peer, LeaveReason::Kicked));
            } else if connection.silent_ticks > patience {
                overdue = Some((peer, LeaveReason::TimedOut));
            } else if connection.evictions > MAX_EVICTIONS
                || (holds_up_start && connection.age_ticks > shape.timeout)
            {
                overdue = Some((peer, LeaveReason::TooSlow));
            } else if connection.has(flag::BLOCKED) {
                self.read_orders(peer);
            } else if connection.has(flag::KNOCKING) {
                knocking = Some(peer);
            }
            if has_requests {
                self.serve_requests(peer);
            }
        }
        // One a tick bounds the events that a call can make.
        if let Some((peer, reason)) = overdue {
            self.remove(peer, reason);
        } else if let Some(peer) = knocking {
            self.enter(peer);
        }
    }
}
