//! The life of a relay on a player's machine, or in a cluster: it stands for election, takes a room over, hosts it, and hands it on.

use super::election::Grounds;
use super::members::{Member, Presence};
use super::readers::Reading;
use super::room::{Migration, Room};
use super::takeover;
use crate::codec::Writer;
use crate::features::CLUSTER;
use crate::frame_sync::applicant::Applicant;
use crate::frame_sync::error::{LeaveReason, Refusal};
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::{Directory, RoomState};
use crate::frame_sync::wire::migration::{Call, Claim, Lineage, RELEASED, Term};
use crate::frame_sync::wire::record::{Clock, Record};
use crate::mem::clamped;
use crate::net::{self, Address, PrivateKey, Security};
use crate::time::{Duration, Instant};

/// With a majority, how long an heir waits for the others. Later ones may lose frames that only they have.
const LATE_REPORT_MICROS: u32 = 400_000;
/// The same without a majority.
const STRANDED_MICROS: u32 = 2_000_000;
const ELECTION_MICROS: u32 = 6_000_000;
/// How long a host that leaves waits for its last records to be acknowledged.
const DRAIN_MICROS: u32 = 1_000_000;
/// Between packets that open this machine's NAT to players who have yet to connect.
const PUNCH_MICROS: u32 = 150_000;
/// The longest that a new term's clock waits for the players to hear of it.
const MAX_CLOCK_WAIT: Duration = Duration::from_millis(500);

/// What opens a NAT, and what also says that the sender hosts, or is about to without a majority.
pub(crate) const PUNCH: &[u8] = &[0];
pub(crate) const ANNOUNCEMENT: &[u8] = &[0, 1];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Idle,
    Electing,
    Hosting,
    HandingOver,
}

pub(super) struct Failover {
    pub role: Role,
    pub ignores_newcomers: bool,
    private_key: PrivateKey,
    /// The lowest seat of this machine's own players, once they have been let in.
    own: Option<u8>,
    /// The time since the term was called, or the handover began.
    micros: u32,
    /// When the term was called, and how long its quorum took to answer.
    pub called_at: Instant,
    round_trip: Option<Duration>,
    /// The log as it stood for election, and then as it was taken over. A player may have missed the whole of its last term.
    inherited: Lineage,
    punch_micros: u32,
    /// The seats that are owed a call, and a punch.
    calls: Seats,
    punches: Seats,
}

fn peer_of(room: &Room<'_>, seat: u8) -> Option<u8> {
    room.members.iter().find(|(_, member)| member.seats.contains(seat)).map(|(peer, _)| peer)
}

/// The seats, each by its connection's lowest, of the members for whose slots `is_wanted`.
fn seats_of(room: &Room<'_>, is_wanted: impl Fn(u8) -> bool) -> Seats {
    let members = room.members.iter().filter(|&(peer, _)| is_wanted(peer));
    Seats::of(members.filter_map(|(_, member)| member.seats.lowest()))
}

fn heard(room: &Room<'_>) -> Seats {
    let peers = &room.connections.peers;
    seats_of(room, |peer| {
        peers.is_confirmed(peer.into()) && peers.connection(peer.into()).is_some_and(|it| it.is_heard())
    })
}

/// Those who have been let in and whose streams wait for their reports.
fn held(room: &Room<'_>) -> Seats {
    seats_of(room, |peer| room.log.store.reader(peer).state == Reading::Held)
}

impl Failover {
    pub(super) fn new(private_key: PrivateKey) -> Self {
        Self {
            role: Role::Idle,
            ignores_newcomers: false,
            private_key,
            own: None,
            micros: 0,
            called_at: Instant::ZERO,
            round_trip: None,
            inherited: Lineage::default(),
            punch_micros: 0,
            calls: Seats::NONE,
            punches: Seats::NONE,
        }
    }

    /// Begins an empty room.
    pub(super) fn host(&mut self, room: &mut Room<'_>) {
        room.begin_afresh();
        (self.role, self.own, self.inherited) = (Role::Hosting, None, Lineage::default());
    }

    /// Stands for election, from the room as this machine's own session has it. `tail` is the end of its log.
    pub(super) fn stand(
        &mut self,
        room: &mut Room<'_>,
        (state, directory, own): (&RoomState<'_>, &Directory<'_>, Option<u8>),
        tail: (Lineage, [&[u8]; 2]),
    ) -> Option<()> {
        room.shut_down(None);
        room.log.begin_from(state, tail);
        let Migration { membership, election } = room.migration.first_mut()?.as_mut()?;
        membership.directory.copy_from(directory);
        membership.directory.listed = directory.listed.among(state.taken);
        election.begin(tail.0.end.term);
        (self.role, self.own, self.micros, self.round_trip) = (Role::Electing, own, 0, None);
        (self.punch_micros, self.inherited) = (PUNCH_MICROS, tail.0);
        Some(())
    }

    /// Stops, and frees any who have answered a term that will now never begin.
    pub(super) fn resign(&mut self, room: &mut Room<'_>) {
        let was_electing = core::mem::replace(&mut self.role, Role::Idle) == Role::Electing;
        room.shut_down(
            (was_electing || room.directory().is_some_and(Directory::is_clustered)).then_some(RELEASED),
        );
    }

    /// Whether this machine's own session may hear from its relay. One that leaves must stay open until the room is handed on.
    pub(super) fn may_answer_own(&self, room: &Room<'_>) -> bool {
        let has_left = self.own.is_some() && room.connections.peers.at(Address::LOCAL, None).is_none();
        self.role != Role::HandingOver && !(self.role == Role::Hosting && has_left)
    }

    /// Whether the guests who are not heard could have chosen another host.
    pub(super) fn has_lost_guests(&self, room: &Room<'_>) -> bool {
        self.role == Role::Hosting && room.migration().is_some_and(|it| !it.membership.is_half(heard(room)))
    }

    /// The secret that a player who claims its place must prove.
    pub(super) fn secret(
        &self,
        room: &Room<'_>,
        id: u64,
        security: Security,
    ) -> Result<[u8; 16], net::Refusal> {
        // A player who is told that it has expired joins as a newcomer. An heir may yet learn of it from a longer log.
        let (claim, term) = (Claim::from_id(id), room.log.store.lineage().unwrap_or_default().end.term);
        let is_outranked = term != Term::default() && (claim.promised < term || claim.is_stranded);
        let is_left_out = self.role == Role::Hosting
            && (is_outranked || (claim.promised <= term && room.members.has_counted(claim.join)));
        let unknown = if is_left_out { net::Refusal::EXPIRED } else { net::Refusal::OTHER };
        let directory = room.directory().ok_or(unknown)?;
        let (_, listing) =
            directory.iter().find(|(_, it)| it.follows && it.join == claim.join).ok_or(unknown)?;
        let secret = claim.secret(security, (&self.private_key, listing.key()), room.key);
        secret.filter(|_| listing.security == security).ok_or(net::Refusal::SECURITY)
    }

    /// Takes a hello that has proved that secret. With no answer, the player asks again.
    #[inline(never)]
    pub(super) fn admit(
        &mut self,
        room: &mut Room<'_>,
        id: u64,
        applicant: &Applicant<'_>,
    ) -> Result<(), Refusal> {
        room.connections.wake();
        if let net::HelloKind::Settled = room.connections.peers.resolve(applicant.net)? {
            return Ok(());
        }
        let (claim, term) = (Claim::from_id(id), room.log.store.lineage().unwrap_or_default().end.term);
        let Some(Some(Migration { membership, election })) = room.migration.first_mut() else {
            return Err(Refusal::Other);
        };
        let (seat, &listing) =
            membership.directory.iter().find(|(_, it)| it.join == claim.join).ok_or(Refusal::Expired)?;
        let was_called = election.called.is_some();
        let is_welcome = match (self.role, self.own) {
            (Role::Electing, Some(own)) => {
                !claim.is_probing && election.count_hello((seat, own), claim, &membership.directory)
            }
            (Role::Electing, None) if CLUSTER => {
                election.called.is_some_and(|(term, _)| claim.promised <= term)
            }
            (role, _) => role == Role::Hosting && claim.promised <= term,
        };
        if !was_called {
            self.called_at = room.now;
        }
        if is_welcome {
            election.reported.set(seat, false);
            election.has_failed |= election.is_fetching_from(seat);
            takeover::readmit(room, &listing, applicant)?;
            self.calls.set(seat, true);
        } else if self.role == Role::Electing
            && election.is_gathering()
            && !claim.is_stranded
            && !claim.is_probing
        {
            // It lost the host later than we did, so its log may be longer. Wait for its timeout too.
            self.micros = 0;
        } else if claim.promised > term
            && !claim.is_stranded
            && self.own.is_some()
            && self.has_lost_guests(room)
        {
            // As in Raft. The later term may have durable frames, which only an election can bring back if its host is gone.
            self.resign(room);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn tick(&mut self, room: &mut Room<'_>, micros: u32) {
        let Some(Migration { membership, election }) = room.migration_mut() else { return };
        election.pass_time(micros);
        if self.role != Role::Electing || election.called.is_some() {
            self.micros = self.micros.saturating_add(micros);
        }
        let (guests, heirs) = (membership.directory.select(|it| it.follows), membership.directory.heirs());
        self.calls = held(room);
        self.punch_micros += micros;
        if self.punch_micros >= PUNCH_MICROS {
            let connected = seats_of(room, |peer| room.connections.peers.is_confirmed(peer.into()));
            (self.punches, self.punch_micros) = (guests.without(connected), 0);
        }
        let own =
            room.connections.peers.at(Address::LOCAL, None).and_then(|slot| room.members.get(slot as u8));
        match (self.role, own.map(|member| member.seats.lowest().unwrap_or(u8::MAX))) {
            (Role::Hosting, Some(own)) => self.own = Some(own),
            (Role::Hosting, None) if self.own.is_some() => self.hand_over(room, heirs),
            (Role::HandingOver, _) => {
                let caught_up = seats_of(room, |peer| room.log.store.is_caught_up(peer));
                if self.micros > DRAIN_MICROS || heard(room).is_within(caught_up) {
                    self.resign(room);
                }
            }
            (Role::Electing, _) if self.micros > ELECTION_MICROS => self.resign(room),
            _ => {}
        }
    }

    /// This machine's own players have left, so it names an heir and stops the log.
    fn hand_over(&mut self, room: &mut Room<'_>, heirs: Seats) {
        let entered =
            seats_of(room, |peer| room.members.get(peer).is_some_and(|it| it.presence == Presence::Entered));
        let turns = [heirs.among(heard(room)).among(entered), heirs];
        let Some(heir) = turns.into_iter().find_map(|turn| room.directory()?.senior(turn)) else {
            self.role = Role::Idle;
            return room.shut_down(Some(0));
        };
        room.log.append_always(Record::Handover { heir });
        room.log.freeze();
        (self.role, self.micros, room.lifecycle.next_tick) = (Role::HandingOver, 0, room.now);
    }

    /// Acts on the reports that have come.
    #[inline(never)]
    pub(super) fn poll(&mut self, room: &mut Room<'_>) -> Option<()> {
        if self.role == Role::Electing {
            let own = room.log.store.lineage()?.end;
            let Migration { membership, election } = room.migration.first_mut()?.as_mut()?;
            if election.has_failed {
                election.behind_in = Some(self.inherited.end.term);
                self.resign(room);
                return None;
            }
            election.has_quorum(&membership.directory).then_some(())?;
            self.round_trip.get_or_insert(room.now - self.called_at);
            let was_fetching = election.is_fetching();
            if let Some(donor) = election.donor(own) {
                self.calls = self.calls.with(if was_fetching { Seats::NONE } else { Seats::only(donor) });
                return None;
            }
            let (term, grounds) = election.called?;
            let (timeout, excused) = match grounds {
                Grounds::Timeout => (STRANDED_MICROS, Seats::NONE),
                _ => (LATE_REPORT_MICROS, room.log.room.filled),
            };
            let has_all = membership.directory.guests().is_within(election.reported.with(excused));
            (has_all || self.micros >= timeout).then_some(())?;
            self.inherited = room.log.store.lineage()?;
            self.begin_term(room, term, grounds)?;
        }
        let reported = room.migration()?.election.reported;
        (self.role == Role::Hosting && !reported.is_empty()).then_some(())?;
        for seat in reported.iter() {
            let election = &mut room.migration_mut()?.election;
            let report = election.report(seat)?;
            election.reported.set(seat, false);
            if let Some(peer) =
                peer_of(room, seat).filter(|&peer| room.log.store.reader(peer).state == Reading::Held)
            {
                let (position, lineage) = (report.position(), room.log.store.lineage()?);
                let is_older =
                    position.term != self.inherited.end.term && self.inherited.agrees_with(position);
                takeover::resume(room, peer, report, is_older || lineage.agrees_with(position));
            }
        }
        // The log goes out at once.
        room.lifecycle.next_tick = room.now;
        Some(())
    }

    fn begin_term(&mut self, room: &mut Room<'_>, term: Term, grounds: Grounds) -> Option<()> {
        let (state, election) = (&room.log.room, &room.migration()?.election);
        // The players have run on a little. The clock goes on from there, if that leaves their inputs time to come.
        let reports =
            election.reported.iter().filter_map(|seat| election.report(seat)).filter(|it| it.is_live);
        let frame =
            reports.fold(state.complete + state.params.window() / 2, |frame, it| frame.min(it.next_input));
        let at = room.now + self.round_trip.unwrap_or_default().min(MAX_CLOCK_WAIT);
        let clock =
            Clock { frame: frame.max(state.complete).up_to(state.stop()), at, stop: state.clock.stop };
        let (reported, admitted) = (election.reported, held(room));
        info!("taking over at frame {:?}", state.complete);
        takeover::begin_term(room, term, clock);
        (self.role, self.micros) = (Role::Hosting, 0);

        for peer in room.members.slots() {
            let is_listed = |it: &Member| {
                let listing = room.directory().zip(it.seats.lowest()).and_then(|(all, seat)| all.get(seat));
                listing.is_some_and(|listed| (listed.join, listed.seats) == (it.seniority, it.seats))
            };
            if !room.members.get(peer).is_none_or(is_listed) {
                room.members.remove(peer);
                room.connections.close(peer, LeaveReason::TimedOut as u8);
                room.log.store.close_reader(peer);
            }
        }
        let listed = room.directory()?.listed;
        for seat in listed.without(reported).iter() {
            let listing = *room.directory()?.get(seat)?;
            let is_apart = grounds == Grounds::Timeout || room.directory()?.learners.contains(seat);
            takeover::keep_place(room, &listing, is_apart);
        }
        takeover::free_unheld_seats(room);
        let (absent, is_by_timeout) = (listed.without(admitted), grounds == Grounds::Timeout);
        for seat in absent.iter() {
            // A cluster's room may lose more players here than there is space for events.
            room.events.begin_call();
            // In a game of two, the other has timed us out by now if it is there at all.
            if (is_by_timeout && listed.len() == 2) || !room.directory()?.get(seat)?.follows {
                peer_of(room, seat).into_iter().for_each(|peer| room.remove(peer, LeaveReason::TimedOut));
            } else if is_by_timeout {
                room.migration_mut()?.membership.awaited.set(seat, true);
            }
        }
        Some(())
    }

    /// A call to a player who has been let in, or a punch.
    pub(super) fn poll_transmit(
        &mut self,
        room: &mut Room<'_>,
        buffer: &mut [u8],
    ) -> Option<(Address, usize)> {
        (self.role == Role::Electing || self.role == Role::Hosting).then_some(())?;
        for seat in self.calls.iter() {
            if let Some(slot) =
                peer_of(room, seat).map(usize::from).filter(|&it| room.connections.peers.is_confirmed(it))
            {
                self.calls.set(seat, false);
                if let packet @ Some(_) = self.call(room, (seat, slot), buffer) {
                    return packet;
                }
            }
        }
        while let Some(seat) = self.punches.lowest() {
            self.punches.set(seat, false);
            let address =
                room.directory()?.get(seat).and_then(|it| it.address()).filter(|_| self.own != Some(seat));
            let announces = self.role == Role::Hosting || room.migration()?.election.is_gathering();
            if let Some(address) = address.filter(|address| announces || address.to_socket().is_some()) {
                return Some((
                    address,
                    crate::mem::copy(buffer, if announces { ANNOUNCEMENT } else { PUNCH }),
                ));
            }
        }
        None
    }

    fn call(
        &self,
        room: &mut Room<'_>,
        (seat, slot): (u8, usize),
        buffer: &mut [u8],
    ) -> Option<(Address, usize)> {
        let (election, end) = (&room.migration()?.election, room.log.store.lineage()?.end);
        let term = if self.role == Role::Hosting { end.term } else { election.called?.0 };
        let wanted = election.is_fetching_from(seat).then_some(end);
        (wanted.is_some() || !election.reported.contains(seat)).then_some(())?;
        let mut call = [0; Call::BYTES];
        let mut out = Writer::new(&mut call);
        Call { term, wanted }.write(&mut out);
        let len = out.finish_reserved();
        let peers = &mut room.connections.peers;
        Some((
            peers.address(slot)?,
            peers.connection_mut(slot)?.write_datagram(clamped(&call, 0, len), buffer)?,
        ))
    }
}
