//! A room: it lets members in and out, and passes the time to its parts, which own their state.

use bytemuck::Zeroable;

use super::admission::{check_rules, find_seats};
use super::checkpoints::Checkpoints;
use super::config::RelayConfig;
use super::connections::Connections;
use super::context::{Context, Events};
use super::election::Election;
use super::event::{PeerId, RelayEvent};
use super::introductions::Introductions;
use super::lifecycle::Lifecycle;
use super::log::Log;
use super::members::{Member, Members, Presence};
use super::membership::Membership;
use super::readers::{Reader, Reading};
use super::rematch::Rematch;
use super::requests::Request;
use super::rounds::Rounds;
use super::timings::Timings;
use crate::auth::Key;
use crate::features::{DIRECT, LOBBIES, MIGRATION};
use crate::frame_sync::applicant::Applicant;
use crate::frame_sync::error::{LeaveReason, Refusal, Setting};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::Directory;
use crate::frame_sync::wire::hello::{Hello, Welcome};
use crate::frame_sync::wire::migration::Term;
use crate::frame_sync::wire::record::Record;
use crate::mem::Arena;
use crate::net::{Address, Admission, HelloKind, Inbox, Random, Tuning};
use crate::time::{Duration, Instant};

/// How long a newcomer has to show that it got our accept.
const HANDSHAKE_MICROS: u32 = 5_000_000;

/// The parts that only a room that can move has.
pub(super) struct Migration<'m> {
    pub membership: Membership<'m>,
    pub election: Election<'m>,
}

pub(super) struct Room<'m> {
    pub now: Instant,
    pub connections: Connections<'m>,
    pub rounds: Rounds<'m>,
    pub members: Members<'m>,
    pub timings: Timings<'m>,
    pub log: Log<'m>,
    pub lifecycle: Lifecycle,
    pub checkpoints: Checkpoints<'m>,
    /// These three are empty in a build without their features.
    pub introductions: [Introductions; DIRECT as usize],
    pub rematch: [Rematch; LOBBIES as usize],
    pub migration: [Option<Migration<'m>>; MIGRATION as usize],
    pub events: Events,
    pub key: Option<Key>,
    pub random: Random,
}

impl<'m> Room<'m> {
    pub(super) const fn memory(config: &RelayConfig<'_>) -> usize {
        let (count, seats) = (config.connections(), config.room.seats);
        let migration = if config.migrates { Membership::memory(seats) + Election::memory(seats) } else { 0 };
        let tables = Rounds::memory(count) + Members::memory(count) + Timings::memory(count) + migration;
        Log::memory(config).saturating_add(Connections::memory(config) + tables + Checkpoints::memory(config))
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &RelayConfig<'_>, mut random: Random) -> Self {
        Self {
            now: Instant::ZERO,
            rounds: Rounds::new(arena, config.connections(), config.gate.shared_medium),
            members: Members::new(arena, config.connections()),
            timings: Timings::new(arena, config.connections()),
            lifecycle: Lifecycle::new(&config.room, random.u64()),
            introductions: core::array::from_fn(|_| Introductions::new(random.derive(b"direct"))),
            rematch: core::array::from_fn(|_| Rematch::default()),
            migration: core::array::from_fn(|_| {
                config.migrates.then(|| Migration {
                    membership: Membership::new(arena, &config.room),
                    election: Election::new(arena, config.room.seats),
                })
            }),
            events: Events::default(),
            key: config.key,
            random,
            // Last and in the fields' order, so that they are built in place.
            connections: Connections::new(arena, config),
            log: Log::new(arena, config),
            checkpoints: Checkpoints::new(arena, config),
        }
    }

    pub(super) fn lifecycle(&mut self) -> (&mut Lifecycle, Context<'_, 'm>) {
        let Self { now, log, members, events, lifecycle, .. } = self;
        (lifecycle, Context { now: *now, log, members, events })
    }

    pub(super) fn checkpoints(&mut self) -> (&mut Checkpoints<'m>, Context<'_, 'm>) {
        let Self { now, log, members, events, checkpoints, .. } = self;
        (checkpoints, Context { now: *now, log, members, events })
    }

    pub(super) fn migration(&self) -> Option<&Migration<'m>> {
        self.migration.first()?.as_ref()
    }

    pub(super) fn migration_mut(&mut self) -> Option<&mut Migration<'m>> {
        self.migration.first_mut()?.as_mut()
    }

    pub(super) fn directory(&self) -> Option<&Directory<'m>> {
        Some(&self.migration()?.membership.directory)
    }

    /// The directory's keeper, while the log is this relay's.
    fn membership(&mut self) -> Option<(&mut Membership<'m>, &mut Log<'m>)> {
        Some((
            &mut self.migration.first_mut().filter(|_| !self.log.is_frozen)?.as_mut()?.membership,
            &mut self.log,
        ))
    }

    /// The slot of the member at `address`, which may have been there only under the last host.
    fn slot_at(&self, address: Address, but: Option<usize>) -> Option<usize> {
        self.connections.peers.at(address, but).or_else(|| {
            let (_, listing) = self.directory()?.iter().find(|(_, it)| it.address() == Some(address))?;
            let (peer, _) = self.members.seated().find(|(_, member)| member.seats == listing.seats)?;
            Some(peer.into()).filter(|&slot| Some(slot) != but && !self.connections.peers.is_open(slot))
        })
    }

    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        applicant.has_key(self.key.as_ref()).then_some(()).ok_or(Refusal::Key)?;
        self.connections.wake();
        let (address, wanted) = (applicant.address(), applicant.seats());
        let predecessor = match self.connections.peers.resolve(applicant.net)? {
            HelloKind::Settled => return Ok(()),
            HelloKind::Moved(slot) => {
                self.release(address, Some(slot));
                self.introductions.iter_mut().for_each(|it| it.forget(slot as u8));
                let seats = self.members.get(slot as u8).map_or(Seats::NONE, |member| member.seats);
                self.membership().and_then(|(membership, _)| membership.set_address(seats, address));
                self.events.report(RelayEvent::Returned { peer: PeerId(slot as u8) });
                return Ok(());
            }
            HelloKind::Returning(slot) => Some(slot),
            HelloKind::New => None,
        };
        check_rules(&self.log.room.params, &applicant.hello)?;
        let trust = || match screen(applicant) {
            Admission::Admit => Ok(Some(applicant.claims().is_some_and(|claims| claims.is_trusted))),
            Admission::Trust => Ok(Some(true)),
            Admission::Later => Ok(None),
            Admission::Refuse(code) => Err(Refusal::Ticket(code)),
        };
        if let Some((peer, old)) =
            predecessor.and_then(|slot| Some((slot as u8, *self.members.get(slot as u8)?)))
        {
            if old.seats.len() == wanted {
                // A new connect token brings its own rights.
                let is_trusted = if applicant.is_returning() { Some(old.is_trusted) } else { trust()? };
                let Some(is_trusted) = is_trusted else { return Ok(()) };
                self.connect(peer, applicant, Member { is_trusted, ..old.resumed() }, predecessor)?;
                self.events.report(RelayEvent::Returned { peer: PeerId(peer) });
                return Ok(());
            } else if applicant.is_returning() {
                return Err(Refusal::Differs { setting: Setting::LocalSeats, room: old.seats.len().into() });
            }
        }

        self.lifecycle.check_open(wanted > 0, &self.log)?;
        let replaced = [self.slot_at(address, None), predecessor];
        let seats = find_seats(&self.log.room.params, &self.members, wanted, replaced)?;
        let is_free = |slot| replaced.contains(&Some(slot)) || self.members.get(slot as u8).is_none();
        let peer = self.connections.peers.vacancy(is_free).ok_or(Refusal::RoomFull)? as u8;
        let Some(is_trusted) = trust()? else { return Ok(()) };
        predecessor.into_iter().for_each(|slot| self.remove(slot as u8, LeaveReason::Replaced));
        self.connect(peer, applicant, Member::new(seats, is_trusted), None)?;
        self.events.report(RelayEvent::Admitted { peer: PeerId(peer), seats });
        Ok(())
    }

    /// Opens a connection, in place of `predecessor` and of any other at its address.
    pub(super) fn connect(
        &mut self,
        peer: u8,
        applicant: &Applicant<'_>,
        member: Member,
        predecessor: Option<usize>,
    ) -> Result<(), Refusal> {
        self.release(applicant.address(), predecessor);
        let is_clustered = self.directory().is_some_and(Directory::is_clustered);
        let welcome =
            Welcome { peer, seats: member.seats, is_trusted: member.is_trusted, is_clustered }.to_bytes();
        let tuning = Tuning { round_micros: self.log.room.params.tick.micros(), is_eager: false };
        let generation = self.connections.peers.connect(
            peer.into(),
            applicant.net,
            (welcome, tuning),
            &mut self.random,
        )?;
        self.connections.inbox_mut(peer).into_iter().for_each(|inbox| *inbox = Inbox::zeroed());
        let Hello { has_compression, wants_direct, .. } = applicant.hello;
        self.members.insert(peer, Member { generation, wants_direct, ..member });
        self.introductions.iter_mut().for_each(|it| it.forget(peer));
        self.membership()
            .and_then(|(membership, _)| membership.connect(member.seats, member.is_trusted, applicant));
        self.repeat_for_new_stream();
        self.rounds.open(peer);
        self.timings.open(peer);
        self.log.seating.forget_given(member.seats);
        self.log.store.open_reader(peer, Reader::new(member.is_seated, has_compression));
        let (checkpoints, mut cx) = self.checkpoints();
        checkpoints.forget(peer, &mut cx);
        Ok(())
    }

    /// An address holds one connection, so a board that was reset does not wait for its old self to time out.
    pub(super) fn release(&mut self, address: Address, but: Option<usize>) {
        if let Some(slot) = self.slot_at(address, but) {
            self.remove(slot as u8, LeaveReason::Replaced);
        }
    }

    /// Lets in a member that has caught up, unless it must wait. The first time, its seats join the game.
    #[inline(never)]
    pub(super) fn enter(&mut self, peer: u8) {
        let must_wait = self.log.is_closed || (self.lifecycle.is_paused && self.log.store.is_half_full());
        let Some(&member) = self.members.get(peer).filter(|_| !must_wait) else { return };
        if !member.is_seated {
            let lead = self.log.room.params.frames_in(member.round_trip_micros);
            let Some(frame) = self.log.join(member.seats, lead) else { return };
            self.members.seat(peer);
            let join = self.members.get(peer).map_or(0, |member| member.seniority);
            self.membership().and_then(|(membership, log)| membership.list(member.seats, join, log));
            self.log.store.seat_reader(peer);
            self.checkpoints.recount(&self.members);
            self.events.report(RelayEvent::Joined { peer: PeerId(peer), seats: member.seats, frame });
            let (lifecycle, mut cx) = self.lifecycle();
            lifecycle.roster_changed(member.round_trip(), &mut cx);
        }
        self.log.append(Record::Entered(member.name(peer)));
        self.members.get_mut(peer).into_iter().for_each(|member| member.presence = Presence::Entered);
    }

    pub(super) fn remove(&mut self, peer: u8, reason: LeaveReason) {
        let Some(Member { seats, is_seated, .. }) = self.members.remove(peer) else { return };
        self.connections.close(peer, reason as u8);
        self.log.store.close_reader(peer);
        self.introductions.iter_mut().for_each(|it| it.forget(peer));
        let (checkpoints, mut cx) = self.checkpoints();
        checkpoints.forget(peer, &mut cx);
        seats.iter().filter(|_| is_seated).for_each(|seat| self.log.leave(seat, reason));
        self.membership()
            .zip(seats.lowest())
            .into_iter()
            .for_each(|((membership, _), seat)| membership.directory.remove(seat));
        self.events.report(RelayEvent::Left { peer: PeerId(peer), seats, reason });
        if !seats.is_empty() {
            let (lifecycle, mut cx) = self.lifecycle();
            lifecycle.roster_changed(Duration::ZERO, &mut cx);
        }
    }

    /// Ends every connection, with a close that has `code` or else without a word, and stops the log.
    pub(super) fn shut_down(&mut self, code: Option<u8>) {
        for peer in self.members.slots() {
            let is_member = self.members.remove(peer).is_some();
            self.log.store.close_reader(peer);
            self.introductions.iter_mut().for_each(|it| it.forget(peer));
            match code {
                Some(code) => self.connections.close(peer, code),
                None if is_member => self.connections.peers.reset(peer.into()),
                None => {}
            }
        }
        (self.log.is_closed, self.log.is_frozen) = (true, true);
    }

    /// Becomes an empty room that can move.
    pub(super) fn begin_afresh(&mut self) {
        self.shut_down(None);
        self.members.slots().for_each(|peer| self.connections.peers.reset(peer.into()));
        self.members.count_joins_from(self.random.u64() as u32);
        self.log.store.begin_term(Term::default(), 0);
        self.log.room.durable = Some(self.log.frame);
        self.begin_game();
        if !self.log.room.params.is_match() {
            self.log.append(Record::Start { seed: self.random.u64() });
        }
    }

    /// Gives the microseconds that it stands for. `retry` reads the inbox of a member whose message has had to wait.
    pub(super) fn tick(&mut self, retry: impl Fn(&mut Self, u8)) -> u32 {
        let ticks = self.lifecycle.tick(self.now, &mut self.log);
        let micros = ticks * self.log.room.params.tick.micros();
        self.poll_members(ticks, micros, retry);
        self.log.flush_inputs();
        self.rounds.is_staggered = self.timings.tick(ticks, &self.members, &mut self.log);
        let (checkpoints, mut cx) = self.checkpoints();
        checkpoints.tick(ticks, &mut cx);
        self.remove_silent_voter();
        if let Some(Some(Migration { membership, .. })) =
            self.migration.first_mut().filter(|_| !self.log.is_frozen)
        {
            membership.tick(micros, &self.members, &mut self.log);
        }
        if !self.log.room.is_started()
            && !self.log.is_frozen
            && self.log.store.needs_snapshot()
            && self.log.store.claim_spare_snapshot()
        {
            // A lobby has no state, so its log can be cut anywhere.
            self.log.store.publish_start(self.log.frame);
        }
        self.introductions.iter_mut().for_each(|it| it.tick(micros, &self.members));
        if self.log.is_closed
            && !self.log.is_frozen
            && self.rematch.iter_mut().any(|it| it.tick(ticks, &self.members, &mut self.log))
        {
            self.log
                .ending
                .take()
                .into_iter()
                .for_each(|ending| self.events.report(RelayEvent::Ended(ending)));
            self.begin_game();
            self.events.report(RelayEvent::Rematch);
        }
        self.rounds.begin(ticks, (&mut self.log, &self.members), &mut self.connections);
        micros
    }

    /// Goes back to an empty lobby, which the members must enter again.
    fn begin_game(&mut self) {
        self.rematch.fill_with(Rematch::default);
        self.log.begin_rematch();
        self.members.begin_rematch();
        self.lifecycle.begin(self.random.u64(), &self.log);
        self.checkpoints.begin(self.log.frame, &self.log);
        if let Some((membership, _)) = self.membership() {
            membership.directory.listed = Seats::NONE;
            membership.begin();
        }
    }

    fn remove_silent_voter(&mut self) {
        let Self { now, log, members, events, checkpoints, connections, .. } = self;
        let cx = Context { now: *now, log, members, events };
        let silence = |&peer: &u8| connections.peers.connection(peer.into()).map(|it| it.silent_micros);
        if let Some(peer) = checkpoints.silent(&cx).max_by_key(silence).filter(|_| !cx.events.has_enough()) {
            self.remove(peer, LeaveReason::TooSlow);
        }
    }

    fn poll_members(&mut self, ticks: u32, micros: u32, retry: impl Fn(&mut Self, u8)) {
        let (params, is_lobby) = (self.log.room.params, !self.log.room.is_started());
        let (mut overdue, mut entering, mut has_other_voters) = (None, None, false);
        let awaited =
            self.lifecycle.waiting.overdue(&self.log).map_or(Seats::NONE, |it| self.log.laggards(it));
        for peer in self.members.slots() {
            let silent_micros = self.connections.peers.pass_time(peer.into(), micros);
            let Some(member) = self.members.get_mut(peer) else { continue };
            member.requests.pass_time(ticks);
            member.age_ticks = member.age_ticks.saturating_add(ticks);
            let is_known = member.is_seated || self.connections.peers.is_confirmed(peer.into());
            let holds_up_start = is_lobby
                && !member.seats.is_empty()
                && !member.is_seated
                && member.age_ticks > params.timeout;
            let has_requests = !member.requests.is_empty();
            let is_stateless =
                !self.log.store.has_snapshot && self.log.store.reader(peer).state == Reading::Stopped;
            if MIGRATION && core::mem::replace(&mut member.is_stateless, is_stateless) != is_stateless {
                self.log.seating.note_absent(if member.is_seated && is_stateless {
                    member.seats
                } else {
                    Seats::NONE
                });
                has_other_voters = true;
            }
            if member.is_kicked {
                overdue = Some((peer, LeaveReason::Kicked));
            } else if silent_micros
                > if is_known { params.timeout * params.tick.micros() } else { HANDSHAKE_MICROS }
            {
                overdue = Some((peer, LeaveReason::TimedOut));
            } else if holds_up_start
                || (is_stateless && self.log.room.is_closed)
                || !member.seats.among(awaited).is_empty()
                || self.log.store.reader(peer).is_too_slow()
            {
                overdue = Some((peer, LeaveReason::TooSlow));
            } else if member.is_blocked {
                retry(self, peer);
            } else if member.presence == Presence::EnterRequested {
                entering = Some(peer);
            }
            if has_requests {
                let (lifecycle, mut cx) = self.lifecycle();
                lifecycle.serve_requests(peer, &mut cx);
            }
        }
        if has_other_voters {
            self.checkpoints.recount(&self.members);
        }
        // One a tick bounds the events that a call can make.
        if let Some((peer, reason)) = overdue {
            self.remove(peer, reason);
        } else if let Some(peer) = entering {
            self.enter(peer);
        }
    }

    /// Whether there is nothing to send.
    pub(super) fn is_drained(&self) -> bool {
        self.connections.is_drained(self.members.slots().end)
            && !self.rounds.has_inputs
            && self.introductions.iter().all(Introductions::is_drained)
    }

    /// The next packet and its length.
    #[inline(always)]
    pub(super) fn poll_transmit(&mut self, buffer: &mut [u8]) -> Option<(Address, usize)> {
        let Self { now, connections, introductions, rounds, log, members, .. } = self;
        let introductions = introductions.first_mut().filter(|it| !it.is_drained());
        introductions.and_then(|it| it.poll_transmit(members, &mut connections.peers, buffer)).or_else(|| {
            if rounds.has_inputs {
                rounds.begin(0, (log, members), connections);
            }
            connections.poll_transmit(*now, (&log.store, members.slots().end), buffer)
        })
    }

    /// Begins a member's stream again from the snapshot, unless it must wait for another.
    #[inline(never)]
    pub(super) fn restart(&mut self, peer: u8) {
        // Once the log has closed, no other will come.
        let doubts = self.checkpoints.snapshots.is_doubted()
            && !self.log.is_closed
            && self.members.get(peer).is_some_and(|it| it.doubts_snapshot);
        if doubts || !self.log.store.has_snapshot {
            return;
        }
        debug!("peer {} reloads", peer);
        let (checkpoints, mut cx) = self.checkpoints();
        checkpoints.on_restart(peer, &mut cx);
        if let (Some(connection), Some(member)) =
            (self.connections.peers.connection_mut(peer.into()), self.members.get_mut(peer))
        {
            connection.restart_stream();
            (member.generation, member.presence) = (member.generation.wrapping_add(1), Presence::Joining);
            member.requests.cancel(Request::Reload);
            member.doubts_snapshot = false;
            self.log.store.restart_reader(peer);
            self.repeat_for_new_stream();
        }
    }

    /// Logs again what a begin record leaves out, unless the log has it since the snapshot.
    fn repeat_for_new_stream(&mut self) {
        if self.log.store.use_snapshot() {
            self.timings.repeat();
            self.membership().into_iter().for_each(|(membership, _)| membership.repeat());
        }
    }
}
