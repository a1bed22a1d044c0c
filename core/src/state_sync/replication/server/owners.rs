//! Validation of clients' reports about their own objects.

use bytemuck::{Pod, Zeroable};

use super::objects::Row;
use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::reckon::{Path, Payload, times};
use crate::state_sync::replication::schema::{Class, Schema};
use crate::state_sync::replication::wire::Identity;
use crate::state_sync::replication::{ClientId, ObjectId, ServerConfig};
use crate::time::{Duration, Instant};

/// Outside an outage, a client reports any turn within this time. So standing still saves up no longer a leap.
const REPORT_AGE: Duration = Duration::from_secs(1);
/// The time at top speed that an owner may be ahead by, for uneven frames.
const SLACK_MICROS: i32 = 100_000;
/// The same for a shot's origin, since the report of its shooter's last turn may be lost.
const REACH_MICROS: i32 = 300_000;
const BURST: Duration = Duration::from_secs(1);

/// A spawn that waits for the next poll.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Spawn {
    pub path: Path,
    pub id: u32,
    pub kind: u8,
    pub state: Payload,
    padding: [u8; 2],
}

impl Spawn {
    /// Whether its kind allows it, from a client with this avatar.
    pub(super) fn is_allowed(&self, schema: &Schema<'_>, avatar: Option<&Row>) -> bool {
        let (Ok(class), motion) = (schema.class(self.kind), &self.path.motion) else { return false };
        let is_in_reach = |avatar: &Row| {
            let leeway =
                schema.class(avatar.kind).map_or(Fixed::ZERO, |it| distance(it.top_speed, REACH_MICROS));
            avatar
                .published
                .position_at(self.path.start())
                .is_within(motion.position, class.spawn_reach + leeway + schema.threshold())
        };
        class.spawn_reach >= Fixed::ZERO
            && (class.spawn_reach == Fixed::MAX || avatar.is_some_and(is_in_reach))
            && schema.is_inside(motion.position)
            && motion.velocity.is_within(Vec3::ZERO, class.speed_limit(schema) + schema.threshold())
            && schema.check_state(self.state.get()).is_ok()
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Owner {
    last_datagram: Instant,
    /// Its last long silence counts until then.
    outage_until: Instant,
    outage_micros: u64,
    /// The rate limit: each spawn moves this on.
    paid_until: Instant,
    /// The id of its newest spawn, or zero.
    last_spawn: u32,
    /// How many of its objects have `is_corrected` set, at most.
    pub corrections: u32,
    /// How many objects it has, and how many of them it moves.
    pub owned: u32,
    pub moved: u32,
    first_spawn: u32,
    spawns: u32,
}

pub(super) fn distance(speed: Fixed, micros: i32) -> Fixed {
    times(Vec3::new(speed, Fixed::ZERO, Fixed::ZERO), micros).x
}

/// The most that an owner may be ahead of its kind's top speed.
pub(super) fn max_slack(class: &Class, schema: &Schema<'_>) -> Fixed {
    distance(class.top_speed, SLACK_MICROS) + schema.threshold() + schema.threshold()
}

impl Owner {
    pub(super) fn note_datagram(&mut self, now: Instant) {
        let silence = (now - core::mem::replace(&mut self.last_datagram, now)).as_micros().min(50_000_000);
        if now >= self.outage_until || silence > self.outage_micros {
            (self.outage_micros, self.outage_until) = (silence, now + REPORT_AGE + REPORT_AGE);
        }
    }

    /// The client has reported all that it did before this.
    pub(super) fn reported_until(&self) -> Instant {
        self.last_datagram - REPORT_AGE - Duration::from_micros(self.outage_micros)
    }

    /// Whether it has let `row` run on beyond the world's edge, where an honest client halts it.
    pub(super) fn has_left_world(&self, row: &Row, schema: &Schema<'_>) -> bool {
        let position = row.published.position_at(self.reported_until());
        !schema.confine(position).is_within(position, schema.threshold() + schema.threshold())
    }

    /// The slack that is left if `row` can have got to the start of `path`, which is no earlier than its own.
    pub(super) fn check_speed(
        &self,
        row: &Row,
        path: &Path,
        class: &Class,
        schema: &Schema<'_>,
    ) -> Option<Fixed> {
        let since =
            row.published.start().max(path.start() - REPORT_AGE - Duration::from_micros(self.outage_micros));
        let allowed =
            distance(class.speed_limit(schema), (path.start() - since).as_micros() as i32) + row.slack;
        let left = allowed - row.published.position_at(since).distance(path.motion.position);
        (left >= Fixed::ZERO && schema.is_inside(path.motion.position))
            .then(|| left.min(max_slack(class, schema)))
    }
}

pub(super) struct Owners<'m> {
    owners: Table<'m, Owner>,
    /// A ring for each client.
    spawns: Table<'m, Spawn>,
    pending_spawns: u32,
    spawn_cost: Duration,
}

impl<'m> Owners<'m> {
    pub(super) const fn memory(config: &ServerConfig<'_>) -> usize {
        table_bytes::<Owner>(config.clients())
            + table_bytes::<Spawn>(config.clients() * config.rules.pending_spawns as usize)
    }

    pub(super) fn new(config: &ServerConfig<'_>, arena: &mut Arena<'m>) -> Self {
        let pending_spawns = config.rules.pending_spawns;
        Self {
            owners: arena.table(config.clients()),
            spawns: arena.table(config.clients() * usize::from(pending_spawns)),
            pending_spawns: pending_spawns.into(),
            spawn_cost: Duration::from_micros((1_000_000 / u32::from(config.max_spawn_rate).max(1)).into()),
        }
    }

    pub(super) fn get(&mut self, client: ClientId) -> Option<&mut Owner> {
        self.owners.get_mut(client.index())
    }

    /// Forgets a connection. Its objects still count.
    pub(super) fn reset(&mut self, client: ClientId, now: Instant) {
        if let Some(owner) = self.get(client) {
            *owner = Owner { last_datagram: now, owned: owner.owned, moved: owner.moved, ..Owner::zeroed() };
        }
    }

    /// Adds an object to its owner's counts, or with -1 takes it off.
    pub(super) fn count(&mut self, row: &Row, change: i32) {
        if let Some(owner) = row.owner().and_then(|client| self.get(client)) {
            owner.owned = owner.owned.saturating_add_signed(change);
            owner.moved = owner.moved.saturating_add_signed(change * i32::from(row.is_owner_moved));
        }
    }

    fn place(&self, client: ClientId, count: u32) -> Option<usize> {
        Some(client.index() * self.pending_spawns as usize + count.checked_rem(self.pending_spawns)? as usize)
    }

    /// Queues a spawn unless it is a repeat. `None` if the client has more waiting than it may, or the id is not its own.
    pub(super) fn push(
        &mut self,
        client: ClientId,
        Identity { id, kind, .. }: Identity,
        path: Path,
        state: &[u8],
    ) -> Option<()> {
        let Owner { last_spawn, first_spawn, spawns, .. } = *self.get(client)?;
        if last_spawn != 0 && !ObjectId(id).is_after(ObjectId(last_spawn)) {
            return Some(());
        }
        (ObjectId::by_client(client, id).0 == id && spawns < self.pending_spawns).then_some(())?;
        let place = self.place(client, first_spawn + spawns)?;
        *self.spawns.get_mut(place)? = Spawn { path, id, kind, state: Payload::new(state), padding: [0; _] };
        let owner = self.get(client)?;
        (owner.last_spawn, owner.spawns) = (id, spawns + 1);
        Some(())
    }

    /// A client's next spawn, if its rate allows one.
    pub(super) fn pop(&mut self, client: ClientId, now: Instant) -> Option<Spawn> {
        let (cost, capacity) = (self.spawn_cost, self.pending_spawns);
        let owner = self.get(client).filter(|owner| owner.spawns > 0 && owner.paid_until <= now + BURST)?;
        let first = owner.first_spawn;
        (owner.first_spawn, owner.spawns) = ((first + 1).checked_rem(capacity)?, owner.spawns - 1);
        owner.paid_until = owner.paid_until.max(now) + cost;
        self.spawns.get(self.place(client, first)?).copied()
    }
}
