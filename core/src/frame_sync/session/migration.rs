//! The client's side of host migration. `docs/migration.md` has the protocol.
//!
//! When the relay goes silent, the client searches for an heir while it still listens. An heir that lets it in calls a term.
//! The client promises to take no older log, reports how much it has, and reads on from there.

use super::config::SessionConfig;
use super::link::Link;
use super::search::{Intent, Search, Seeker};
use super::tail::Tail;
use crate::features::CLUSTER;
use crate::frame_sync::error::Refusal;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{Directory, RoomState};
use crate::frame_sync::wire::message::ClientMessage;
use crate::frame_sync::wire::migration::{Call, Claim, Lineage, Rank, Report, Term};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, clamped};
use crate::net::Address;
use crate::time::Instant;

/// A relay that can move sends on every tick, so this much silence means trouble.
const SILENCE_MICROS: u32 = 500_000;
/// After the room's timeout, how long those who are left have to gather without a majority.
const GRACE_MICROS: u32 = 5_000_000;
/// They stand in turns this far apart, so that each finds the one before it.
const TURN_MICROS: u32 = 1_500_000;
const TAIL_CHUNK_BYTES: usize = 48;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Following,
    /// An heir has let us in, and has yet to call its term.
    Admitted,
    /// We have reported. If it has asked for some of our log, these are the offsets of what is left to send.
    Reported {
        owed: Option<[u32; 2]>,
    },
}

/// What the rest of the session can say for itself.
pub(super) struct Standing {
    /// Its lowest seat.
    pub seat: Option<u8>,
    pub next_input: Frame,
    /// Its game can go on from the last record that it has read.
    pub can_resume: bool,
    pub is_live: bool,
    pub is_leaving: bool,
}

/// What a hello to the next node of a cluster can say.
#[derive(Clone, Copy)]
pub(super) struct NodeAttempt {
    pub promised: Term,
    pub is_stranded: bool,
    /// The client has the whole room as of the end of its log.
    pub has_room: bool,
}

pub(crate) struct Migration<'m> {
    pub directory: Directory<'m>,
    pub tail: Tail<'m>,
    /// Where the connection goes.
    pub relay: Address,
    /// This machine hosts, but has lost most of its guests, who may have found another.
    pub is_probing: bool,
    /// The session's durable frame when its stream last ended.
    pub(super) durable: Frame,
    pub(super) search: Search,
    progress: Progress,
    /// The number of this client's stay, once it has entered.
    join: Option<u32>,
    /// The seats that the log has listed since this client last skipped some of it.
    fresh: Seats,
    /// The latest term that we have answered, and the one before, which holds again if the heir gives up.
    promised: [Term; 2],
    /// The relay has sent us away, perhaps to an heir that it names.
    pub(super) is_dismissed: bool,
    named_heir: Option<u8>,
    lost_micros: u32,
    /// It has been without a host for the room's timeout, and has not been sure of one since.
    was_stranded: bool,
    /// The game has pinned its first host's key, so every later one must be in the log.
    is_pinned: bool,
    /// As what the relay let us in, unless it is the first.
    intent: Option<Intent>,
    /// The term that the game knows of.
    told: Option<Term>,
    is_only_for_cluster: [bool; CLUSTER as usize],
}

impl<'m> Migration<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Directory::memory(config.room.seats) + Tail::memory(&config.room.params())
    }

    #[inline(never)]
    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>, relay: Address) -> Self {
        Self {
            directory: Directory::new(arena, config.room.seats),
            tail: Tail::new(arena, &config.room.params()),
            relay,
            is_probing: false,
            durable: Frame(0),
            search: Search::new(config.private_key, config.key, config.security),
            progress: Progress::Following,
            join: None,
            fresh: Seats::NONE,
            promised: [Term::default(); 2],
            is_dismissed: false,
            named_heir: None,
            lost_micros: 0,
            was_stranded: false,
            is_pinned: config.relay_key.is_some() || !config.token.is_empty(),
            intent: None,
            told: None,
            is_only_for_cluster: [!config.migrates(); _],
        }
    }

    /// Whether the session is a [`Node`](crate::frame_sync::Node)'s.
    pub(super) fn is_of_node(&self) -> bool {
        !self.is_only_for_cluster.contains(&true)
    }

    /// Where the handshake goes, if not to the relay.
    pub(crate) fn target(&self) -> Option<Address> {
        self.search.attempt.map(|attempt| attempt.address)
    }

    /// Whether this client asks its own relay to take over.
    pub(crate) fn is_standing(&self) -> bool {
        match self.search.attempt {
            Some(attempt) => (attempt.address, attempt.intent) == (Address::LOCAL, Intent::Resume),
            None => {
                self.relay == Address::LOCAL && self.progress != Progress::Following && !self.is_dismissed
            }
        }
    }

    /// Whether it is joining a room as a newcomer, and whether it came to this one so.
    pub(crate) fn is_switching(&self) -> bool {
        self.search.attempt.is_some_and(|attempt| matches!(attempt.intent, Intent::Return | Intent::Switch))
    }

    pub(crate) fn has_switched(&self) -> bool {
        matches!(self.intent, Some(Intent::Return | Intent::Switch))
    }

    pub(super) fn has_entered(&self) -> bool {
        self.join.is_some()
    }

    pub(super) fn on_entered(&mut self, seat: Option<u8>) {
        self.join = seat.and_then(|seat| self.directory.get(seat)).map(|listing| listing.join);
    }

    /// The seat of a host that the game has yet to be told of.
    pub(super) fn take_new_host(&mut self) -> Option<u8> {
        let term = self.tail.lineage().filter(|_| !self.directory.is_clustered())?.end.term;
        self.told.replace(term).filter(|&told| told != term).map(|_| term.seat())
    }

    /// Forgets the room.
    pub(super) fn abandon(&mut self, link: &mut Link<'_>) {
        self.search.stop(&mut link.client);
        self.follow();
        self.tail.clear();
        self.directory.clear();
        (self.join, self.told, self.is_dismissed, self.is_probing) = (None, None, false, false);
    }

    /// Whether the connection's clock is the one that the log goes by.
    pub(super) fn is_following(&self) -> bool {
        self.progress == Progress::Following
    }

    pub(super) fn is_lost(&self, link: &Link<'_>) -> bool {
        (self.tail.lineage().is_some() || self.directory.is_clustered())
            && (self.is_dismissed || link.client.connection.silent_micros > SILENCE_MICROS)
    }

    /// Whether the relay went silent, and no other has taken over yet.
    pub(super) fn is_silent(&self, link: &Link<'_>) -> bool {
        let is_planned =
            self.named_heir.is_some() || (self.directory.is_clustered() && self.lost_micros < SILENCE_MICROS);
        let is_awaited = !self.is_following() && !is_planned && self.lost_micros > 0;
        is_awaited || (self.is_lost(link) && link.client.connection.silent_micros > SILENCE_MICROS)
    }

    /// Takes the start of a stream, and says whether it leaves out some of what this client has read.
    pub(super) fn open(&mut self, start: Option<Lineage>) -> bool {
        let is_rewound =
            self.tail.lineage().zip(start).is_some_and(|(own, start)| !start.agrees_with(own.end));
        if !self.tail.open(start) {
            (self.fresh, self.promised) = (Seats::NONE, [self.tail.end().term; 2]);
            // The old listings are still of use, should the new host be lost before it has repeated them.
            let term = self.tail.end().term;
            if term != Term::default() {
                self.directory.set_rank(term.seat(), Rank::Host);
            }
            self.told = self.told.or(start.map(|start| start.end.term));
        }
        is_rewound
    }

    /// Takes each record of the log.
    pub(super) fn read(&mut self, record: &Record<'_>, bytes: &[u8]) {
        if self.tail.push(record, bytes) && !matches!(record, Record::Inputs(_)) {
            self.fresh = self.fresh.with(self.directory.apply(record).unwrap_or_default());
            if let (&Record::Handover { heir }, Progress::Following) = (record, self.progress) {
                (self.is_dismissed, self.named_heir) = (true, Some(heir));
            }
        }
    }

    /// Begins to join a room as a newcomer. The present one goes on until that has worked.
    pub(super) fn switch_to(&mut self, now: Instant, address: Address, link: &mut Link<'_>) {
        self.search.connect_anew(now, (address, None), Intent::Switch, &self.directory, &mut link.client);
    }

    /// Notes that a relay has let this client in, and gives as what, unless it is the first.
    pub(super) fn on_accepted(&mut self, link: &mut Link<'_>) -> Option<Intent> {
        let attempt = self.search.attempt.take()?;
        (self.relay, self.is_dismissed, self.is_probing) = (attempt.address, false, false);
        (self.progress, self.intent) = (Progress::Admitted, Some(attempt.intent));
        match attempt.intent {
            Intent::Resume => {}
            Intent::Rejoin | Intent::Return => (self.join, _) = (None, self.follow()),
            Intent::Switch => self.abandon(link),
        }
        link.is_gated = attempt.intent == Intent::Resume;
        self.intent
    }

    /// Notes that the new relay's log has taken over. Says whether that is news.
    pub(super) fn follow(&mut self) -> bool {
        self.search.start_over();
        self.named_heir = None;
        core::mem::replace(&mut self.progress, Progress::Following) != Progress::Following
    }

    /// Takes a refusal, and says whether the search goes on.
    pub(super) fn on_refusal(&mut self, now: Instant, refusal: Refusal, link: &mut Link<'_>) -> bool {
        let Some(attempt) = self.search.attempt else { return false };
        if (refusal, attempt.intent) == (Refusal::Expired, Intent::Resume) {
            self.search.connect_as_newcomer(now, &self.directory, &mut link.client);
        } else {
            self.search.stop(&mut link.client);
        }
        attempt.intent != Intent::Return || self.is_probing
    }

    /// Takes a player's word that it hosts. One who came after we were cut off can prove nothing, so it is a last resort.
    #[inline(never)]
    pub(super) fn on_announcement(
        &mut self,
        now: Instant,
        from: Address,
        room: &RoomState<'_>,
        link: &mut Link<'_>,
    ) {
        let sender = self.directory.iter().find(|(_, listing)| listing.address() == Some(from));
        let is_joining_anew = self.search.attempt.is_some_and(|attempt| attempt.intent != Intent::Resume);
        match sender {
            Some((seat, _)) if !self.is_switching() => self.search.prefer(seat),
            None if self.is_stranded(room) && !self.is_pinned && !is_joining_anew => {
                self.search.connect_anew(
                    now,
                    (from, None),
                    Intent::Rejoin,
                    &self.directory,
                    &mut link.client,
                );
            }
            _ => {}
        }
    }

    /// Takes the relay's word that a newer connection has this one's place, and says whether the search goes on. Before
    /// this client has entered, that is an attempt of its own that it broke off.
    pub(super) fn on_replaced(&mut self) -> bool {
        self.is_dismissed |= !self.has_entered() && self.intent.is_some();
        self.is_dismissed
    }

    /// The heir has given up, or a cluster's node has let the room go. Says whether there is anywhere else to connect to.
    pub(super) fn on_release(&mut self) -> bool {
        let may_search = self.intent.is_some() || self.has_candidates();
        if let Progress::Reported { .. } = self.progress {
            (self.promised, self.progress) = ([self.promised[1]; 2], Progress::Admitted);
        }
        self.is_dismissed = true;
        may_search
    }

    fn promised(&self) -> Term {
        self.promised[0].max(self.tail.end().term)
    }

    pub(super) fn on_call(&mut self, call: Call, standing: &Standing, link: &mut Link<'_>) {
        let end = self.tail.end();
        match (self.progress, call.wanted) {
            _ if self.is_dismissed => {}
            (Progress::Admitted, _) if call.term < self.promised() => self.is_dismissed = true,
            (Progress::Admitted, _) => {
                let Standing { next_input, is_live, .. } = *standing;
                let can_resume = standing.can_resume && self.tail.is_at_end();
                let report = Report { offset: end.offset, term: end.term, next_input, can_resume, is_live };
                if link.send_now(ClientMessage::Report(report)) {
                    (self.promised, self.progress) =
                        ([call.term, self.promised()], Progress::Reported { owed: None });
                }
            }
            (Progress::Reported { owed: None }, Some(wanted)) => {
                let is_ours = self.tail.lineage().is_some_and(|lineage| lineage.agrees_with(wanted));
                if is_ours && self.tail.from(wanted.offset).is_some() {
                    self.progress = Progress::Reported { owed: Some([wanted.offset, end.offset]) };
                    self.send_tail(link);
                } else if link.send_now(ClientMessage::Tail(&[])) {
                    self.progress = Progress::Reported { owed: Some([end.offset; 2]) };
                }
            }
            _ => {}
        }
    }

    fn send_tail(&mut self, link: &mut Link<'_>) {
        while let Progress::Reported { owed: Some([sent, end]) } = &mut self.progress
            && sent != end
            && let Some([bytes @ [_, ..], _]) = self.tail.from(*sent)
            && link.send_now(ClientMessage::Tail(clamped(bytes, 0, TAIL_CHUNK_BYTES)))
        {
            *sent = sent.wrapping_add(bytes.len().min(TAIL_CHUNK_BYTES) as u32);
        }
    }

    fn is_stranded(&self, room: &RoomState<'_>) -> bool {
        self.lost_micros > room.params.timeout_micros()
    }

    /// Whether there is anyone to connect to.
    pub(super) fn has_candidates(&self) -> bool {
        !self.directory.heirs().is_empty() || self.directory.is_clustered()
    }

    pub(super) fn has_given_up(&self, room: &RoomState<'_>) -> bool {
        let turns = u32::from(self.directory.listed.len().saturating_sub(1));
        self.lost_micros.saturating_sub(GRACE_MICROS + turns * TURN_MICROS) > room.params.timeout_micros()
    }

    /// Whether it is this seat's turn to go on without a majority. Heirs come first, and then earlier hosts.
    fn has_turn(&self, seat: u8, room: &RoomState<'_>) -> bool {
        let (directory, heirs) = (&self.directory, self.directory.heirs());
        let is_before =
            |other: u8| directory.senior(Seats::only(seat).with(Seats::only(other))) != Some(seat);
        let (ahead, rivals) =
            if heirs.contains(seat) { (0, heirs) } else { (heirs.len(), directory.listed.without(heirs)) };
        let turn = usize::from(ahead) + rivals.iter().filter(|&other| is_before(other)).count();
        self.lost_micros.saturating_sub(turn as u32 * TURN_MICROS) > room.params.timeout_micros()
    }

    /// `standing` is `None` while the session may not leave its relay. In a cluster, it gives the attempt that is due.
    pub(super) fn begin_round(
        &mut self,
        (now, micros): (Instant, u32),
        (room, standing): (&RoomState<'_>, Option<Standing>),
        link: &mut Link<'_>,
    ) -> Option<NodeAttempt> {
        let (is_lost, was_stranded) = (self.is_lost(link), self.is_stranded(room));
        if self.is_following() && !is_lost {
            self.lost_micros = 0;
        } else if is_lost {
            self.lost_micros = self.lost_micros.saturating_add(micros);
        }
        if is_lost && self.is_stranded(room) {
            // Old promises are void, so that of two who now host at once, the one with the later log has the later term.
            self.promised = [self.tail.end().term; 2];
        }
        self.was_stranded = was_stranded || (self.was_stranded && self.is_probing);
        self.send_tail(link);
        self.search.pass_time(micros, &mut link.client);
        if self.is_switching() {
            return None;
        }
        let standing = standing.filter(|_| is_lost || self.is_probing);
        if standing.is_none() || self.is_stranded(room) != was_stranded {
            self.search.stop(&mut link.client);
            if self.is_following() || is_lost {
                self.search.start_over();
            }
        }
        let standing = standing.filter(|_| self.search.attempt.is_none())?;
        let has_room = standing.can_resume && self.tail.is_at_end() && room.taken.is_within(self.fresh);
        if self.directory.is_clustered() {
            // An attempt breaks off the connection, and no other node takes over sooner than a lease can end.
            let is_due = self.is_dismissed || self.lost_micros > SILENCE_MICROS;
            return is_due.then(|| NodeAttempt {
                promised: self.promised(),
                is_stranded: self.is_stranded(room),
                has_room,
            });
        }
        if self.is_following() {
            let (relay, host) = (self.relay, self.directory.host);
            host.and_then(|host| self.directory.place(host))
                .filter(|host| host.address().is_none())
                .into_iter()
                .for_each(|host| host.set_address(relay));
        }
        let (promised, is_stranded) = (self.promised(), self.is_stranded(room));
        let own = standing.seat.and_then(|seat| {
            let (join, is_invited) = (self.join?, self.named_heir == Some(seat));
            let is_stranded = is_stranded || self.was_stranded;
            Some((seat, Claim { join, promised, is_stranded, is_invited, is_probing: self.is_probing }))
        });
        let heirs =
            if is_stranded { self.directory.select(|it| it.may_host) } else { self.directory.heirs() };
        let is_heir = own.is_some_and(|(seat, _)| {
            heirs.among(room.taken).contains(seat) && (!is_stranded || self.has_turn(seat, room))
        });
        let can_host = is_heir && has_room && !self.is_probing && !standing.is_leaving;
        let seeker =
            Seeker { directory: &self.directory, own, can_host, first: self.named_heir, last: room.filled };
        self.search.connect_next(now, &seeker, &mut link.client);
        None
    }
}
