//! A room's time on one node of a cluster: how it comes, and how it goes.
//!
//! `failover` and `election` take the room over as they do on a player's machine. This stands in for that machine's own
//! session: it gives them the room, and calls the term once the cluster has granted one.

use std::vec::Vec;

use super::Relay;
use super::config::RelayConfig;
use super::election::{Grounds, is_majority};
use super::event::{PeerId, RelayEvent};
use super::failover::{Failover, Role};
use super::log::Log;
use super::members::Member;
use super::room::{Migration, Room};
use crate::auth::{Digest, Key};
use crate::codec::{Reader, Writer};
use crate::frame_sync::applicant::Applicant;
use crate::frame_sync::config::{MAX_SEATS, RoomConfig};
use crate::frame_sync::error::Refusal;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::carried::{self, Carried};
use crate::frame_sync::log::{Opening, RoomState};
use crate::frame_sync::wire::cluster::{KNOWN_NODES, Notice, Pass, Voucher};
use crate::frame_sync::wire::migration::{Claim, Lineage, Position, Term};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, clamped};
use crate::net::{Address, Admission};
use crate::time::{Duration, Instant};

/// A player who is connecting repeats its hello well within this time.
const HELLO_LIFE: Duration = Duration::from_millis(600);
/// How long a room waits for its first player, or its next.
const PLAYER_TIMEOUT: Duration = Duration::from_secs(4);
/// An export reaches back this much further than its readers need, for a player whose stream has broken off.
const EXTRA_LOG_BYTES: usize = 4096;

/// Where a room stands on its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Its node is lost, and too few of its players have come.
    Gathering,
    /// Enough have. It waits for [`ClusterRoom::grant`].
    Elected,
    /// It is this node's, and waits for the players' logs.
    TakingOver,
    /// It is in play.
    Hosting,
    /// It has been [exported](ClusterRoom::export), and stands still.
    Exported,
    /// It has been handed over, or could not be taken over. Drain its packets, and drop it.
    Gone,
}

/// Goes with a [`Relay`] that can move between the nodes of a cluster. Its `admit` and `advance` stand in for the relay's.
///
/// The nodes must agree, by other means, on which of them has the room, and give it a greater term at each move.
pub struct ClusterRoom {
    key: Key,
    term: Option<Term>,
    /// When each seat's player last sent a hello, and whether it has had no node for the room's timeout.
    hellos: [Option<(Instant, bool)>; MAX_SEATS as usize],
    /// For each seat, the id of the connection that its pass last opened, and the session that the pass named.
    sessions: [Option<(u16, [u8; 2])>; MAX_SEATS as usize],
    waiting_since: Instant,
    is_handed: bool,
    /// Whether the last node is known to have stopped, so that it cannot be playing on with the other players.
    pub is_last_node_dead: bool,
    /// That node's snapshot, until the term has begun.
    snapshot: Vec<u8>,
}

fn to_vec(write: &dyn Fn(&mut Writer<'_>)) -> Vec<u8> {
    let mut bytes = std::vec![0; Writer::measure(write)];
    write(&mut Writer::new(&mut bytes));
    bytes
}

/// A room's rules as bytes. Rules that are the same give the same ones.
pub fn write_rules(rules: &RoomConfig<'_>) -> Vec<u8> {
    to_vec(&|out| rules.write(out))
}

/// The rules that [`write_rules`] gave these bytes for.
pub fn read_rules(bytes: &[u8]) -> Option<RoomConfig<'_>> {
    RoomConfig::read(bytes).filter(|rules| rules.check().is_ok())
}

fn parts<'a, 'm>(relay: &'a mut Relay<'m>) -> Option<(&'a mut Failover, &'a mut Room<'m>)> {
    Some((relay.failover.first_mut()?.as_mut()?, &mut relay.room))
}

/// A migrant's resume token, its voucher, and the room as it has that, if it does.
fn read_ticket(ticket: &[u8]) -> Option<([u8; 16], Voucher, Reader<'_>)> {
    let mut reader = Reader::new(ticket);
    let (token, voucher) = (reader.array()?, reader.bytes(size_of::<Voucher>())?);
    Some((token, bytemuck::try_pod_read_unaligned(voucher).ok()?, reader))
}

impl ClusterRoom {
    /// The settings of a relay that goes with this.
    pub const fn config(config: RelayConfig<'_>) -> RelayConfig<'_> {
        RelayConfig { migrates: true, ..config }
    }

    /// `key` is the room's own secret, which all nodes can work out and nobody else.
    fn new(relay: &mut Relay<'_>, now: Instant, key: Key) -> Option<Self> {
        relay.room_at(now).migration_mut()?.membership.directory.set_clustered();
        Some(Self {
            key,
            term: None,
            hellos: [None; _],
            sessions: [None; _],
            waiting_since: relay.room.now,
            is_handed: false,
            is_last_node_dead: false,
            snapshot: Vec::new(),
        })
    }

    /// Begins an empty room in a new `relay`, in term 0. `None` unless that has the settings of [`ClusterRoom::config`].
    pub fn open(relay: &mut Relay<'_>, now: Instant, key: Key) -> Option<Self> {
        let cluster = Self::new(relay, now, key)?;
        relay.host();
        Some(cluster)
    }

    /// Begins to gather the players of a room whose node is lost, in a new `relay`. `None` if `migrant` has not brought
    /// the room.
    pub fn gather(relay: &mut Relay<'_>, now: Instant, key: Key, migrant: &Applicant<'_>) -> Option<Self> {
        let (cluster, (_, _, mut rest)) = (Self::new(relay, now, key)?, read_ticket(migrant.ticket())?);
        let carried = Carried::read(&mut rest, relay.room.log.room.params)?;
        stand(relay, &carried, rest.rest()).map(|()| cluster)
    }

    /// Takes over in a new `relay` from what another node has [exported](Self::export), in `term`. `None` if the bytes are
    /// not that.
    pub fn import(relay: &mut Relay<'_>, now: Instant, key: Key, term: u16, export: &[u8]) -> Option<Self> {
        let (mut cluster, mut reader) = (Self::new(relay, now, key)?, Reader::new(export));
        let carried = Carried::read(&mut reader, relay.room.log.room.params)?;
        (cluster.snapshot, cluster.is_handed) = (reader.counted()?.into(), true);
        cluster.grant(term);
        stand(relay, &carried, reader.rest()).map(|()| cluster)
    }

    /// Where the room stands.
    pub fn phase(&self, relay: &Relay<'_>) -> Phase {
        match relay.role() {
            Role::Electing if self.term.is_some() => Phase::TakingOver,
            Role::Electing if self.grounds(&relay.room).is_some() => Phase::Elected,
            Role::Electing => Phase::Gathering,
            Role::Hosting if relay.room.log.is_frozen => Phase::Exported,
            Role::Hosting => Phase::Hosting,
            Role::HandingOver | Role::Idle => Phase::Gone,
        }
    }

    /// The cluster has made the room this node's, in `term`.
    pub fn grant(&mut self, term: u16) {
        self.term = Some(Term::default().after(term, 0));
    }

    /// The grounds that the hellos give for a term.
    fn grounds(&self, room: &Room<'_>) -> Option<Grounds> {
        let (mut hellos, mut stranded, directory) = (Seats::NONE, false, room.directory()?);
        for (seat, hello) in (0..).zip(self.hellos) {
            if let Some((_, is_stranded)) = hello.filter(|&(at, _)| room.now - at < HELLO_LIFE) {
                (hellos, stranded) = (hellos.with(Seats::only(seat)), stranded || is_stranded);
            }
        }
        match () {
            _ if hellos.is_empty() => None,
            _ if self.is_handed || directory.guests().is_empty() => Some(Grounds::Invitation),
            _ if is_majority(hellos, directory) => Some(Grounds::Majority),
            _ => (stranded && self.is_last_node_dead).then_some(Grounds::Timeout),
        }
    }

    /// Calls the term, if there are grounds and a grant.
    fn call_term(&self, relay: &mut Relay<'_>) -> Option<()> {
        let (grounds, term) = (self.grounds(&relay.room), self.term?);
        let (failover, room) = parts(relay).filter(|(failover, _)| failover.role == Role::Electing)?;
        let is_overdue = room.now - self.waiting_since > PLAYER_TIMEOUT;
        let (now, Migration { membership, election }) = (room.now, room.migration_mut()?);
        if self.is_handed && (is_overdue || membership.directory.select(|it| it.follows).is_empty()) {
            election.own_grounds = Some(Grounds::Invitation);
        }
        if election.called.is_none() {
            (election.called, failover.called_at) = (Some((term, grounds.or(election.own_grounds)?)), now);
        }
        Some(())
    }

    /// Decides on an applicant, as [`Relay::admit`] does. Only a room in play answers a new client.
    pub fn admit(
        &mut self,
        relay: &mut Relay<'_>,
        now: Instant,
        applicant: &Applicant<'_>,
        screen: impl FnOnce(&Applicant<'_>) -> Admission,
    ) -> Result<(), Refusal> {
        match (applicant.net.migrant(), self.phase(relay)) {
            (_, Phase::Exported | Phase::Gone) => Ok(()),
            (Some(id), _) => {
                relay.room_at(now);
                self.admit_migrant(relay, id, applicant).unwrap_or(Ok(()))
            }
            (None, Phase::Hosting) => relay.admit(now, applicant, screen),
            _ => Ok(()),
        }
    }

    fn admit_migrant(
        &mut self,
        relay: &mut Relay<'_>,
        id: u64,
        applicant: &Applicant<'_>,
    ) -> Option<Result<(), Refusal>> {
        let (claim, (token, voucher, mut rest)) = (Claim::from_id(id), read_ticket(applicant.ticket())?);
        let is_hosting = relay.role() == Role::Hosting;
        if !is_hosting && !self.is_handed && relay.room.migration()?.election.called.is_none() {
            // The longest log knows best who may vote.
            let (own, params) = (relay.room.log.store.lineage()?.end, relay.room.log.room.params);
            if let Some(carried) = Carried::read(&mut rest, params).filter(|it| it.lineage.end > own) {
                stand(relay, &carried, rest.rest())?;
            }
        }
        let Room { members, connections, now, .. } = &relay.room;
        let is_replaced = members.iter().filter(|&(peer, _)| connections.peers.is_open(peer.into())).any(
            |(peer, member)| match member.seniority == claim.join {
                true => self.session(&relay.room, peer) != Some(voucher.session),
                false => voucher.player != [0; 16] && connections.peers.player(peer.into()) == voucher.player,
            },
        );
        let listed = relay.room.directory()?.iter().find(|(_, it)| {
            (it.join, it.follows) == (claim.join, true)
                && self.tag((it.join, it.seats, it.is_trusted), voucher.player) == voucher.tag
        });
        let Some((seat, _)) = listed.filter(|_| !is_replaced) else {
            // A longer log may yet list it.
            return is_hosting.then_some(Err(Refusal::Expired));
        };
        *self.hellos.get_mut(usize::from(seat))? = Some((*now, claim.is_stranded));
        if !self.is_handed {
            self.waiting_since = *now;
        }
        self.call_term(relay);

        let (failover, room) = parts(relay)?;
        let connection = |room: &Room<'_>| {
            let slot = room.connections.peers.at(applicant.address(), None)?;
            Some((slot, room.connections.peers.connection(slot)?.id()))
        };
        let (before, result) = (connection(room), failover.admit(room, id, applicant));
        if let Some((slot, id)) = connection(room).filter(|&after| Some(after) != before) {
            *self.sessions.get_mut(usize::from(seat))? = Some((id, voucher.session));
            room.connections.peers.inherit(slot, token, voucher.player);
            room.events.report(RelayEvent::Returned { peer: PeerId(slot as u8) });
        }
        Some(result)
    }

    fn tag(&self, (join, seats, is_trusted): (u32, Seats, bool), player: [u8; 16]) -> [u8; 8] {
        let (key, trust) = (self.key.to_bytes(), [is_trusted.into()]);
        let Digest(tag) = Digest::of_parts(&[
            b"voucher",
            &key,
            &join.to_le_bytes(),
            &seats.0.to_le_bytes(),
            &trust,
            &player,
        ]);
        (u128::from_le_bytes(tag) as u64).to_le_bytes()
    }

    /// A session goes by the id of its first connection, on whichever node that was.
    fn session(&self, room: &Room<'_>, peer: u8) -> Option<[u8; 2]> {
        let (id, seat) =
            (room.connections.peers.connection(peer.into())?.id(), room.members.get(peer)?.seats.lowest()?);
        Some(
            self.sessions.get(usize::from(seat))?.filter(|it| it.0 == id).map_or(id.to_le_bytes(), |it| it.1),
        )
    }

    fn pass(&self, room: &Room<'_>, peer: u8) -> Option<Pass> {
        let Member { seniority: join, seats, is_trusted, .. } =
            *room.members.get(peer).filter(|it| it.is_seated)?;
        let (player, session) = (room.connections.peers.player(peer.into()), self.session(room, peer)?);
        let voucher = Voucher { player, tag: self.tag((join, seats, is_trusted), player), session };
        Some(Pass { join: join.to_le_bytes(), secret: Pass::secret(&self.key, join), voucher })
    }

    /// Lets time pass, as [`Relay::advance`] does.
    pub fn advance(&mut self, relay: &mut Relay<'_>, now: Instant) {
        relay.room_at(now);
        self.call_term(relay);
        relay.advance(now);
        let (role, room) = (relay.role(), &mut relay.room);
        if role == Role::Electing {
            let is_called = room.migration().is_some_and(|it| it.election.called.is_some());
            if !is_called && room.now - self.waiting_since > PLAYER_TIMEOUT {
                relay.resign();
            }
        } else if role == Role::Hosting && !self.snapshot.is_empty() {
            restore(&mut room.log, &core::mem::take(&mut self.snapshot));
        }
    }

    /// Whether the players who are not heard are enough to take the room to another node. A node that may have lost its
    /// lease must then not advance the room.
    pub fn has_lost_majority(&self, relay: &Relay<'_>) -> bool {
        relay.has_lost_guests()
    }

    /// Whether nobody is in the room, and its state was lost with its last node.
    pub fn is_lost(&self, relay: &Relay<'_>) -> bool {
        let Room { members, log, .. } = &relay.room;
        relay.role() == Role::Hosting && !log.store.has_snapshot && members.seated().next().is_none()
    }

    /// Whether every player has followed the room here. One who misses a whole stay cannot tell later that its log still
    /// holds, and is rewound.
    pub fn is_settled(&self, relay: &Relay<'_>) -> bool {
        let (members, store) = (&relay.room.members, &relay.room.log.store);
        let Some(Lineage { fork, .. }) = store.lineage().filter(|it| it.fork.term != it.end.term) else {
            return true;
        };
        let mut readers = members.seated().map(|(peer, _)| store.reader(peer));
        readers.all(|it| it.is_reading() && store.behind(it.position) < store.behind(fork.offset))
    }

    /// Stops the log for good, and gives the room with its snapshot and its log, for another node to [import](Self::import).
    /// Once that can get it, [`resign`](Self::resign). `None` unless the room is or was in play.
    pub fn export(&mut self, relay: &mut Relay<'_>) -> Option<Vec<u8>> {
        (relay.role() == Role::Hosting).then(|| relay.room.log.freeze())?;
        relay.room.log.durable_offset = Some(relay.room.log.store.end());
        let (room, store) = (&relay.room, &relay.room.log.store);
        let (directory, lineage) = (room.directory()?, store.lineage()?);
        let readers = room.members.iter().map(|(peer, _)| store.reader(peer)).filter(|it| it.is_reading());
        let len =
            readers.map(|it| store.behind(it.position)).fold(store.behind(store.current().cut), usize::max);
        let len = (len + EXTRA_LOG_BYTES.min(store.spare_log() / 2)).min(store.kept_log());
        let log = store.log_from(lineage.end.offset.wrapping_sub(len as u32))?;
        let snapshot = if store.has_snapshot { store.current_opening() } else { &[] };
        Some(to_vec(&|out| {
            carried::write_room(out, &room.log.room, directory, lineage);
            out.counted(snapshot).bytes(log);
        }))
    }

    /// Sends the players away at once, to look for the room on other nodes. Drain the packets afterwards.
    pub fn resign(&mut self, relay: &mut Relay<'_>) {
        relay.resign();
    }

    /// Writes a packet that tells a client its room's name. In a `cluster`, a player also gets its pass, and `nodes` are
    /// the addresses of this node and then of others. It may be lost, so send it again now and then.
    pub fn write_notice<'b>(
        (relay, cluster): (&mut Relay<'_>, Option<&Self>),
        PeerId(peer): PeerId,
        (room, nodes): (&str, [&str; KNOWN_NODES]),
        buffer: &'b mut [u8],
    ) -> Option<(Address, &'b [u8])> {
        let (slot, pass) = (usize::from(peer), cluster.and_then(|cluster| cluster.pass(&relay.room, peer)));
        let peers = &mut relay.room.connections.peers;
        let mut notice = [0; Notice::MAX_BYTES];
        let mut out = Writer::new(&mut notice);
        Notice { room, pass, nodes }.write(&mut out);
        let len = out.finish().filter(|_| peers.is_confirmed(slot))?;
        let connection = peers.connection_mut(slot)?;
        let limit = connection.packet_limit().min(buffer.len());
        let len = connection.write_datagram(clamped(&notice, 0, len), buffer.get_mut(..limit)?)?;
        Some((peers.address(slot)?, peers.traffic.count_sent(buffer, len)))
    }
}

/// Stands for election, with `log` as the end of the room's log.
fn stand(relay: &mut Relay<'_>, carried: &Carried, log: &[u8]) -> Option<()> {
    let Carried { room: state, directory, lineage } = carried;
    let end = Position { offset: lineage.end.offset.wrapping_sub(log.len() as u32), ..lineage.end };
    let (failover, room) = parts(relay)?;
    room.lifecycle.next_tick = room.now;
    failover.stand(room, (state, directory, None), (Lineage { end, ..*lineage }, [&[], &[]]))?;
    room.log.store.extend(log).then_some(())
}

/// Takes an exported `snapshot`, if the log leads from it to the present room.
fn restore(log: &mut Log<'_>, snapshot: &[u8]) -> Option<()> {
    let (params, mut reader) = (log.room.params, Reader::new(snapshot));
    let (at_cut, opening) = carried::read_opening(&mut reader, params)?;
    let (cut, mut room) =
        (opening.start?.end.offset, RoomState::new(&mut Arena::Heap, params, Frame(0), &[]));
    room.copy_from(&at_cut);
    let mut rest = log.store.log_from(cut)?;
    while !rest.is_empty() {
        let (record, len) = Record::read(rest, room.layout()).ok()?;
        room.follow(&record)?;
        rest = rest.get(len..)?;
    }
    // Only snapshots count these.
    room.adoptions = log.room.adoptions;
    let bytes = |room: &RoomState<'_>| to_vec(&|out| room.write_opening(out, Opening::default()));
    (bytes(&room) == bytes(&log.room)).then(|| log.store.restore((cut, &at_cut), opening, reader.rest()))
}

impl Relay<'_> {
    /// How many seats a quick match could fill: the free ones, if the room takes newcomers and still has these `settings`.
    pub fn open_seats(&self, settings: &[u8]) -> u8 {
        let Room { members, log, lifecycle, .. } = &self.room;
        let is_open = lifecycle.check_open(true, log).is_ok() && log.room.settings == settings;
        if is_open {
            Seats::first(log.room.params.seats).without(members.seats(|_, _| true)).len()
        } else {
            0
        }
    }

    /// Whether its game has begun, or counts down to that.
    pub fn is_started(&self) -> bool {
        self.room.log.room.is_started()
    }
}

summary!(ClusterRoom, |it| is_handed: it.is_handed);
