//! Each client's view of the objects, and the datagrams that update it.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::interest::{Interest, RANKS};
use super::objects::{Objects, Row};
use crate::codec::Writer;
use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::replication::delivery::{Channel, Delivery};
use crate::state_sync::replication::schema::Schema;
use crate::state_sync::replication::wire::{Identity, Record};
use crate::state_sync::replication::{ClientId, DespawnReason, ServerConfig};
use crate::time::{Duration, Instant};

/// The end of a list of slots.
const END: u16 = u16::MAX;
/// An update that has to wait gains a rank in this many rounds, so that nothing in view stands still for good.
const ROUNDS_PER_RANK: u8 = 16;

/// An object in one of a client's slots.
#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Ghost {
    delivery: Delivery,
    /// Zero in a free slot.
    id: u32,
    index: u32,
    /// In the list of free slots, or of those of one rank that are due.
    next: u16,
    rank: u8,
    waited_rounds: u8,
    /// The code of why it is leaving, or zero.
    gone: u8,
    /// The client may have it, since it was sent or is the client's own spawn.
    may_have: bool,
    /// An update of a shot or of a moving target goes out twice, since a loss would show for a round trip.
    owes_repeat: bool,
    padding: u8,
}

impl Ghost {
    fn is_staying(&self) -> bool {
        self.id != 0 && self.gone == 0
    }

    fn row<'a>(&self, objects: &'a Objects<'_>) -> Option<&'a Row> {
        objects.row(self.index as usize).filter(|row| row.id == self.id)
    }

    fn leave(&mut self, reason: DespawnReason) {
        (self.gone, self.delivery) = (reason as u8, Delivery::zeroed());
    }

    /// Gives its object, unless that has ended or it is leaving.
    fn follow<'a>(&mut self, objects: &'a Objects<'_>) -> Option<&'a Row> {
        let row = self.row(objects);
        if self.is_staying() && !row.is_some_and(|row| row.is_live) {
            self.leave(if row.is_some_and(|row| row.is_refused) {
                DespawnReason::Refused
            } else {
                DespawnReason::Ended
            });
        }
        row.filter(|_| self.is_staying())
    }
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Viewer {
    pub channel: Channel,
    /// The id of the object at the centre.
    pub focus: u32,
    centre: Vec3,
    /// The first slot of each rank that is due.
    due: [u16; RANKS],
    /// As many as the client has. Zero until it has said.
    slots: u16,
    /// Those from this one on have never been taken.
    used: u16,
    taken: u16,
    first_free: u16,
    has_centre: bool,
    pub is_present: bool,
    padding: [u8; 2],
}

/// One client's view.
pub(super) struct View<'a> {
    pub client: ClientId,
    pub viewer: &'a mut Viewer,
    ghosts: &'a mut [Ghost],
    /// The slots that are kept for the client's own objects.
    reserve: u16,
}

pub(super) struct Views<'m> {
    viewers: Table<'m, Viewer>,
    ghosts: Table<'m, Ghost>,
    slots: usize,
    reserve: u16,
}

impl<'m> Views<'m> {
    pub(super) const fn memory(config: &ServerConfig<'_>) -> usize {
        let ghosts = config.clients().saturating_mul(config.slots());
        table_bytes::<Ghost>(ghosts).saturating_add(table_bytes::<Viewer>(config.clients()))
    }

    pub(super) fn new(config: &ServerConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let (viewers, ghosts) =
            (arena.table(config.clients()), arena.table(config.clients() * config.slots()));
        Self { viewers, ghosts, slots: config.slots(), reserve: config.rules.pending_spawns.into() }
    }

    pub(super) fn clients(&self) -> impl Iterator<Item = ClientId> + use<> {
        (0..self.viewers.len() as u16).map(ClientId)
    }

    /// Empties a client's view. One that has returned keeps its focus.
    pub(super) fn reset(&mut self, client: ClientId, is_present: bool, has_returned: bool) {
        if let Some(viewer) = self.viewers.get_mut(client.index()) {
            let focus = if has_returned { viewer.focus } else { 0 };
            *viewer = Viewer { focus, due: [END; RANKS], first_free: END, is_present, ..Viewer::zeroed() };
        }
    }

    pub(super) fn focus(&self, client: ClientId) -> Option<u32> {
        self.viewers.get(client.index()).filter(|viewer| viewer.is_present).map(|viewer| viewer.focus)
    }

    pub(super) fn get(&mut self, client: ClientId) -> Option<View<'_>> {
        let viewer = self.viewers.get_mut(client.index()).filter(|viewer| viewer.is_present)?;
        let ghosts = self.ghosts.get_mut(client.index() * self.slots..)?.get_mut(..self.slots)?;
        Some(View { client, viewer, ghosts, reserve: self.reserve })
    }
}

impl View<'_> {
    /// Sets how many slots the client has, once.
    pub(super) fn open(&mut self, slots: u16) {
        if self.viewer.slots == 0 {
            self.viewer.slots = slots.min(self.ghosts.len() as u16);
        }
    }

    pub(super) fn has_slot(&self) -> bool {
        self.viewer.taken < self.viewer.slots
    }

    /// The indices of the objects that the client shows. It has yet to hear of those that are going out of sight.
    pub(super) fn indices(&self) -> impl Iterator<Item = usize> {
        let is_shown =
            |it: &&Ghost| it.id != 0 && (it.gone == 0 || it.gone == DespawnReason::OutOfView as u8);
        self.ghosts.iter().take(self.viewer.used.into()).filter(is_shown).map(|it| it.index as usize)
    }

    /// The next from `slot` on that has rank 0, as the client's own objects do.
    pub(super) fn next_index(&self, slot: &mut usize) -> Option<usize> {
        let mut ghosts = self.ghosts.iter().enumerate().take(self.viewer.used.into()).skip(*slot);
        let (found, ghost) = ghosts.find(|(_, ghost)| ghost.is_staying() && ghost.rank == 0)?;
        *slot = found + 1;
        Some(ghost.index as usize)
    }

    /// A view stays where its focus ended.
    pub(super) fn centre_on_focus(&mut self, now: Instant, objects: &Objects<'_>) {
        if let Some(row) = objects.find(self.viewer.focus).and_then(|index| objects.live(index)) {
            (self.viewer.centre, self.viewer.has_centre) = (row.published.position_at(now), true);
        }
    }

    fn viewpoint(&self, interest: &Interest<'_>) -> (ClientId, Option<Vec3>) {
        (self.client, self.viewer.has_centre.then_some(self.viewer.centre).or(interest.default_centre()))
    }

    fn take_slot(&mut self, ghost: Ghost) -> Option<()> {
        self.has_slot().then_some(())?;
        let viewer = &mut *self.viewer;
        let slot = if viewer.first_free == END { viewer.used } else { viewer.first_free };
        let old = core::mem::replace(self.ghosts.get_mut(usize::from(slot))?, ghost);
        if slot == viewer.used {
            viewer.used += 1;
        } else {
            viewer.first_free = old.next;
        }
        viewer.taken += 1;
        Some(())
    }

    /// Brings an object into view, if it is not there and there is space, and says so.
    fn add(
        &mut self,
        (index, row): (usize, &Row),
        (rank, may_have): (u8, bool),
        interest: &mut Interest<'_>,
    ) -> bool {
        let has_space =
            row.owner() == Some(self.client) || self.viewer.taken + self.reserve < self.viewer.slots;
        let ghost = Ghost { id: row.id, index: index as u32, rank, may_have, ..Ghost::zeroed() };
        let is_added =
            has_space && !interest.is_in_view(self.client, index) && self.take_slot(ghost).is_some();
        if is_added {
            interest.set_in_view(self.client, index, true);
        }
        is_added
    }

    /// Brings an object into view at once, if it belongs there. `is_predicted` if this client has spawned it.
    pub(super) fn offer(
        &mut self,
        now: Instant,
        (index, row): (usize, &Row),
        is_predicted: bool,
        interest: &mut Interest<'_>,
    ) {
        if let Some(rank) = interest.rank(self.viewpoint(interest), index, row.published.position_at(now)) {
            self.add((index, row), (rank, is_predicted), interest);
        }
    }

    /// Tells the client that its spawn is refused.
    pub(super) fn refuse(&mut self, id: u32) {
        self.take_slot(Ghost {
            id,
            index: u32::MAX,
            gone: DespawnReason::Refused as u8,
            may_have: true,
            ..Ghost::zeroed()
        });
    }

    /// After a scan, makes it hold what the client may see, or the nearest of that.
    pub(super) fn refresh(&mut self, objects: &Objects<'_>, interest: &mut Interest<'_>) {
        let (viewpoint, mut quotas) = (self.viewpoint(interest), [0u32; RANKS]);
        interest.visit(viewpoint, |_, index, rank| {
            if let Some(count) = quotas.get_mut(usize::from(rank)) {
                *count += u32::from(rank > 0 || objects.live(index).is_some());
            }
        });
        let mut left = u32::from(self.viewer.slots.saturating_sub(self.reserve));
        for quota in &mut quotas {
            *quota = left.min(*quota);
            left -= *quota;
        }
        let mut take = |rank: u8| {
            quotas.get_mut(usize::from(rank)).filter(|quota| **quota > 0).map(|quota| *quota -= 1).is_some()
        };
        for ghost in self.ghosts.iter_mut().take(self.viewer.used.into()) {
            let Some(row) = ghost.follow(objects) else { continue };
            match interest.scanned_rank(viewpoint, ghost.index as usize) {
                Some(rank) if take(rank) || row.owner() == Some(self.client) => ghost.rank = rank,
                _ => ghost.leave(DespawnReason::OutOfView),
            }
        }
        interest.visit(viewpoint, |interest, index, rank| {
            if let Some(row) =
                (!interest.is_in_view(self.client, index)).then(|| objects.live(index)).flatten()
                && (take(rank) || row.owner() == Some(self.client))
            {
                self.add((index, row), (rank, false), interest);
            }
        });
    }

    /// The version that the client must have. Its own reports are not sent back to it.
    fn version(client: ClientId, row: Option<&Row>) -> u32 {
        row.map_or(1, |it| {
            if it.is_owner_moved && it.owner() == Some(client) {
                it.versions.by_server
            } else {
                it.versions.any
            }
        })
    }

    /// Frees the slots that the client has given up, and lists those that are due.
    pub(super) fn plan(
        &mut self,
        (now, resend_timeout): (Instant, Duration),
        objects: &Objects<'_>,
        interest: &mut Interest<'_>,
    ) {
        let viewer = &mut *self.viewer;
        viewer.due = [END; RANKS];
        for (slot, ghost) in
            self.ghosts.iter_mut().enumerate().take(viewer.used.into()).filter(|(_, it)| it.id != 0)
        {
            let version = Self::version(self.client, ghost.follow(objects));
            let is_due = ghost.delivery.is_due(version, &viewer.channel, (now, resend_timeout));
            if ghost.gone != 0 && !(ghost.may_have && ghost.delivery.lacks(version)) {
                if ghost.row(objects).is_some() {
                    interest.set_in_view(self.client, ghost.index as usize, false);
                }
                (ghost.id, ghost.next, viewer.first_free) = (0, viewer.first_free, slot as u16);
                viewer.taken -= 1;
            } else if (is_due || ghost.owes_repeat)
                && let Some(first) = viewer
                    .due
                    .get_mut(usize::from(ghost.rank.saturating_sub(ghost.waited_rounds / ROUNDS_PER_RANK)))
            {
                ghost.waited_rounds = ghost.waited_rounds.saturating_add(ghost.may_have.into());
                ghost.next = core::mem::replace(first, slot as u16);
            }
        }
    }

    pub(super) fn has_datagram(&self) -> bool {
        self.viewer.channel.owes_ack() || self.viewer.due != [END; RANKS]
    }

    /// Writes a datagram of what is due, the nearest first.
    pub(super) fn write(
        &mut self,
        now: Instant,
        (objects, interest): (&Objects<'_>, &Interest<'_>),
        schema: &Schema<'_>,
        out: &mut Writer<'_>,
    ) {
        let viewpoint = self.viewpoint(interest);
        self.viewer.channel.write_header(out);
        for first in &mut self.viewer.due {
            while let Some(ghost) = self.ghosts.get_mut(usize::from(*first)) {
                // It may have gone out of sight since the last scan.
                let is_seen = |row: &&Row| {
                    !row.is_refused
                        && interest
                            .rank(viewpoint, ghost.index as usize, row.published.position_at(now))
                            .is_some()
                };
                let seen = ghost.row(objects).filter(is_seen);
                if ghost.follow(objects).is_some() && seen.is_none() {
                    ghost.leave(DespawnReason::OutOfView);
                }
                if ghost.is_staying() || ghost.may_have {
                    if !record((*first, ghost), seen).write(now, schema.format(), out) {
                        return;
                    }
                    let version = seen.filter(|_| ghost.is_staying()).map_or(1, |row| row.versions.any);
                    let is_new = ghost.delivery.note_sent(version, &self.viewer.channel, now);
                    let is_target = |row: &Row| {
                        schema.class(row.kind).is_ok_and(|it| it.layers != 0 && it.top_speed > Fixed::ZERO)
                    };
                    ghost.owes_repeat = is_new && seen.is_some_and(is_target);
                    (ghost.may_have, ghost.waited_rounds) = (true, 0);
                }
                *first = ghost.next;
            }
        }
    }
}

/// `seen` is the object, if the client may know where it is.
fn record<'a>((slot, ghost): (u16, &Ghost), seen: Option<&'a Row>) -> Record<'a> {
    let gone = (ghost.gone != 0).then(|| DespawnReason::from_code(ghost.gone));
    let seen = seen.filter(|_| gone != Some(DespawnReason::OutOfView));
    let identity = match seen {
        Some(row) => ghost.delivery.lacks(row.versions.owner).then_some(Identity {
            id: row.id,
            kind: row.kind,
            owner: row.owner,
        }),
        None => Some(Identity { id: ghost.id, kind: 0, owner: 0 }),
    };
    let state = seen.filter(|row| ghost.delivery.lacks(row.versions.state)).map(Row::state);
    Record { key: slot.into(), identity, path: seen.map(|row| (row.published, row.epoch)), state, gone }
}
