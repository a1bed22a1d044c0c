//! A client's way through a cluster, and the room that a quick match has found. `docs/cluster.md` has the protocol.
//!
//! All its packets go to one node at a time. `migration` decides when to try another, and does the rest once it is let in.

use bytemuck::{Pod, Zeroable};

use super::config::SessionConfig;
use super::migration::{Migration, NodeAttempt};
use super::search::Intent;
use crate::codec::Writer;
use crate::frame_sync::error::Refusal;
use crate::frame_sync::log::{RoomState, carried};
use crate::frame_sync::wire::cluster::{KNOWN_NODES, Notice, Pass, Voucher};
use crate::frame_sync::wire::hello::Hello;
use crate::frame_sync::wire::migration::Claim;
use crate::mem::{Arena, Table, clamped, copy, smaller, table_bytes};
use crate::net::{
    Client, Credential, DropReason, MAX_NODE_ADDRESS_BYTES, MAX_TICKET_BYTES, Redial, ResumeToken,
};
use crate::time::{Duration, Instant};

/// How long a node that a newcomer was sent to has to answer, before the newcomer asks the first one again.
const REDIRECT_MICROS: u32 = 2_000_000;
/// Nodes whose news differs may send a client back and forth. After this many times it pauses before each attempt.
const QUICK_HOPS: u8 = 4;
const HOP_PAUSE: Duration = Duration::from_millis(200);
/// How much of the log a hello carries, for the players who have less.
const TAIL_BYTES: usize = 512;
/// A ticket begins with the resume token and the voucher.
const TICKET_HEAD_BYTES: usize = 16 + size_of::<Voucher>();

/// A node's address or a room's name. An empty address is the one that the game began with.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Text {
    len: u8,
    bytes: [u8; MAX_NODE_ADDRESS_BYTES],
}

impl Text {
    fn of(text: &str) -> Self {
        let mut bytes = [0; _];
        Self { len: copy(&mut bytes, text.as_bytes()) as u8, bytes }
    }

    fn get(&self) -> Option<&str> {
        str::from_utf8(clamped(&self.bytes, 0, self.len.into())).ok().filter(|text| !text.is_empty())
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Known {
    /// Where packets go.
    target: Text,
    /// Where the connection is.
    home: Text,
    /// The same node as it names itself, and then others.
    nodes: [Text; KNOWN_NODES],
    room: Text,
    pass: Pass,
}

impl Known {
    fn is_at_home(&self) -> bool {
        self.target == self.home || (self.target.len > 0 && self.target == self.nodes[0])
    }
}

/// The hello that is out, or was last.
#[derive(Clone, Copy, PartialEq)]
enum LastHello {
    First,
    /// Asks where the room is, for a client whose resume token only that node knows.
    Enquiry,
    /// To its own node, from a client without a pass.
    Resume,
    /// With its pass. The resume token stays the same.
    Migrate(Option<ResumeToken>),
}

pub(super) struct Roaming<'m> {
    redial: Redial<'m>,
    /// One value, which is kept here so that other sessions are no larger for it.
    known: Table<'m, Known>,
    hello: LastHello,
    /// Since a newcomer's last redirect.
    micros: u32,
    /// How many nodes this search has gone through, and how often this attempt has been redirected.
    turns: u8,
    hops: u8,
    has_pass: bool,
    may_resume: bool,
    follows: bool,
    is_spectator: bool,
    is_accepted: bool,
}

const fn app_bytes(config: &SessionConfig<'_>) -> usize {
    let ticket = TICKET_HEAD_BYTES + carried::room_bytes(&config.room.params()) + TAIL_BYTES;
    Hello::max_bytes(&config.room) + config.follows_cluster as usize * smaller(ticket, MAX_TICKET_BYTES)
}

impl<'m> Roaming<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        Redial::memory(&config.net(), app_bytes(config)) + table_bytes::<Known>(1)
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Self {
        Self {
            redial: Redial::new(arena, &config.net(), app_bytes(config)),
            known: arena.table(1),
            hello: LastHello::First,
            micros: 0,
            turns: 0,
            hops: 0,
            has_pass: false,
            may_resume: false,
            follows: config.follows_cluster,
            is_spectator: config.local_seats == 0,
            is_accepted: false,
        }
    }

    pub(super) fn node_address(&self) -> Option<&str> {
        self.known.first()?.target.get()
    }

    pub(super) fn room_name(&self) -> Option<&str> {
        self.known.first()?.room.get()
    }

    /// Makes the next hellos those of a client that is in the room.
    fn rewrite(&mut self, client: &mut Client<'m>, write_ticket: &dyn Fn(&mut Writer<'_>)) {
        let room = self.known.first().and_then(|known| known.room.get()).unwrap_or_default();
        self.redial.rewrite(&mut client.handshaker, room, write_ticket);
    }

    /// Takes up a new connection. Says whether the room may move through a cluster, with this client.
    pub(super) fn on_accepted(&mut self, is_clustered: bool, client: &mut Client<'m>) -> bool {
        let Some(known) = self.known.first_mut() else { return false };
        (known.home, known.nodes[0]) = (known.target, known.target);
        match self.hello {
            LastHello::Migrate(token) => client.resume = token,
            LastHello::First => (known.room, self.has_pass) = (Text::zeroed(), false),
            LastHello::Enquiry | LastHello::Resume => {}
        }
        (self.turns, self.hops, self.may_resume, self.is_accepted) = (0, 0, true, true);
        if is_clustered {
            self.rewrite(client, &|_| {});
        }
        is_clustered && self.follows
    }

    pub(super) fn on_datagram(&mut self, datagram: &[u8], client: &mut Client<'m>) -> Option<()> {
        let (Notice { room, pass, nodes }, known) = (Notice::read(datagram)?, self.known.first_mut()?);
        (known.room, known.nodes) = (Text::of(room), nodes.map(Text::of));
        if let Some(pass) = pass {
            (known.pass, self.has_pass) = (pass, true);
        }
        // A change of address must name the room, and not a quick match's queue.
        client.handshaker.is_idle().then(|| self.rewrite(client, &|_| {}))
    }

    pub(super) fn on_redirect(
        &mut self,
        now: Instant,
        packet: &[u8],
        migration: Option<&mut Migration<'m>>,
        client: &mut Client<'m>,
    ) -> Result<(), DropReason> {
        let migration = migration.filter(|it| it.directory.is_clustered() && it.target().is_some());
        (self.follows && (migration.is_some() || !self.is_accepted))
            .then_some(())
            .ok_or(DropReason::Replayed)?;
        let target = client.handshaker.read_redirect(packet, &mut [0; _]).map(Text::of);
        let (target, known) = target.zip(self.known.first_mut()).ok_or(DropReason::Forged)?;
        (known.target, self.micros, self.hops) = (target, 0, self.hops.saturating_add(1));
        let now = if self.hops > QUICK_HOPS { now + HOP_PAUSE } else { now };
        match (migration, self.hello) {
            (Some(migration), LastHello::Migrate(_)) => {
                client.handshaker.connect_again(now);
                self.watch(migration, Intent::Resume);
            }
            (Some(migration), _) => self.connect_without_pass(now, migration, client),
            (None, _) => self.connect_as_at_first(now, client),
        }
        Ok(())
    }

    /// Takes a refusal, and says whether the session goes on. `None` if that is for `migration` to say.
    pub(super) fn on_refusal(
        &mut self,
        now: Instant,
        (refusal, is_new): (Refusal, bool),
        migration: Option<&mut Migration<'m>>,
        client: &mut Client<'m>,
    ) -> Option<bool> {
        use Refusal::{Elsewhere, Expired, Other, RelayFull, RelayKey, Unavailable};
        if !self.is_accepted && self.follows && (refusal, self.hello) == (Elsewhere, LastHello::First) {
            self.rewrite(client, &|_| {});
            client.handshaker.connect_with(now, Credential::ENQUIRY, None);
            self.hello = LastHello::Enquiry;
            return Some(true);
        }
        let migration = migration.filter(|it| it.directory.is_clustered())?;
        match (self.hello, refusal) {
            // Whoever is at its node's address now does not know the connection.
            _ if migration.target().is_none() => migration.is_dismissed = true,
            (LastHello::Resume, _) => self.may_resume = false,
            (_, Elsewhere | Unavailable | RelayFull | RelayKey | Other) => {}
            // The room moved while it was between two matches, or before this client's entry was durable.
            (LastHello::Migrate(_), Expired) if is_new => self.has_pass = false,
            _ => return Some(false),
        }
        migration.search.attempt = None;
        client.handshaker.finish();
        Some(true)
    }

    /// Follows [`Migration::begin_round`], which gave `due`.
    pub(super) fn begin_round(
        &mut self,
        (now, micros): (Instant, u32),
        (room, due): (&RoomState<'_>, Option<NodeAttempt>),
        migration: &mut Migration<'m>,
        client: &mut Client<'m>,
    ) -> Option<()> {
        let known = self.known.first_mut()?;
        if !self.is_accepted {
            self.micros = self.micros.saturating_add(micros);
            if known.target.len > 0 && self.micros > REDIRECT_MICROS && !client.handshaker.is_challenged() {
                known.target = Text::zeroed();
                self.connect_as_at_first(now, client);
            }
            return None;
        }
        let Some(due) = due else {
            return migration.target().is_none().then(|| known.target = known.home);
        };
        // Every other attempt is to its own node, in case the fault was on the way there.
        known.target = if known.is_at_home() || migration.is_dismissed {
            let [own, others @ ..] = known.nodes;
            let lap = others.into_iter().chain([own]).filter(|node| node.len > 0).chain([Text::zeroed()]);
            self.turns = self.turns.wrapping_add(1);
            lap.cycle().nth(self.turns.wrapping_sub(1).into())?
        } else {
            known.home
        };
        self.hops = 0;
        match self.has_pass.then_some(known.pass) {
            Some(pass) => self.connect_with_pass(now, (pass, room, due), migration, client),
            None => self.connect_without_pass(now, migration, client),
        }
        Some(())
    }

    /// The hello carries the room, since the node may have nothing else of it.
    fn connect_with_pass(
        &mut self,
        now: Instant,
        (pass, room, due): (Pass, &RoomState<'_>, NodeAttempt),
        migration: &mut Migration<'m>,
        client: &mut Client<'m>,
    ) {
        let (Migration { directory, tail, .. }, token) = (&*migration, client.resume);
        let lineage = tail.lineage().unwrap_or_default();
        let write_room = |out: &mut Writer<'_>| carried::write_room(out, room, directory, lineage);
        let space = (MAX_TICKET_BYTES - TICKET_HEAD_BYTES).checked_sub(Writer::measure(&write_room));
        self.rewrite(client, &|out| {
            out.bytes(&token.map_or([0; 16], |token| token.0)).bytes(bytemuck::bytes_of(&pass.voucher));
            if let Some(space) = space.filter(|_| due.has_room) {
                let len = tail.len().min(space.min(TAIL_BYTES) as u32);
                let [first, second] = tail.from(lineage.end.offset.wrapping_sub(len)).unwrap_or_default();
                write_room(out);
                out.bytes(first).bytes(second);
            }
        });
        let (join, NodeAttempt { promised, is_stranded, .. }) = (u32::from_le_bytes(pass.join), due);
        let claim = Claim { join, promised, is_stranded, is_invited: false, is_probing: false };
        client.handshaker.connect_with(now, Credential::Migrate(claim.to_id()), Some(pass.secret));
        self.watch(migration, Intent::Resume);
        self.hello = LastHello::Migrate(token);
    }

    /// A spectator, or a player who has yet to enter, has a place on its own node only.
    fn connect_without_pass(&mut self, now: Instant, migration: &mut Migration<'m>, client: &mut Client<'m>) {
        let is_at_home = self.known.first().is_some_and(Known::is_at_home);
        if let Some(token) = client.resume.filter(|_| is_at_home && self.may_resume) {
            self.rewrite(client, &|_| {});
            client.handshaker.connect_to_resume(now, token);
            self.hello = LastHello::Resume;
        } else {
            self.connect_as_at_first(now, client);
        }
        // A player's first hello may make a room, or find another.
        let is_same_room = self.is_spectator || self.hello == LastHello::Resume;
        self.watch(migration, if is_same_room { Intent::Rejoin } else { Intent::Switch });
    }

    /// A search that goes on waits longer for each node, in case the way or this machine is slow.
    fn watch(&self, migration: &mut Migration<'m>, intent: Intent) {
        migration.search.watch(migration.relay, intent, 1 << (self.turns.saturating_sub(1) / 3).min(2));
    }

    fn connect_as_at_first(&mut self, now: Instant, client: &mut Client<'m>) {
        self.redial.connect_as_at_first(now, &mut client.handshaker);
        self.hello = LastHello::First;
    }
}
