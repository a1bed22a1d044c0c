//! Turns clients' spawns, collisions and the passing of time into the server's events.

use super::objects::Row;
use super::owners::Spawn;
use super::receive::starting;
use super::shots::{ShooterView, is_compensated};
use super::world::World;
use crate::state_sync::action;
use crate::state_sync::contact::{self, EventKind};
use crate::state_sync::reckon::whole_tick;
use crate::state_sync::replication::schema::{RENEWAL, SCAN_MICROS};
use crate::state_sync::replication::{ClientId, ObjectId, ServerConfig, ServerEvent};
use crate::time::{Duration, Instant};

/// The mean wait for the frames that send an update and show it, beyond what is in the ping.
const FRAME_DELAY: Duration = Duration::from_millis(6);
/// How much that varies, and also the time between two traces.
const HALF_FRAME: Duration = Duration::from_millis(10);

type Event = ServerEvent<'static>;

pub(super) struct EventSource {
    max_rewind: Duration,
    owned_objects: u32,
    fresh: Option<u32>,
    /// Shots that have hit, and are despawned next.
    spent: [Option<u32>; 2],
    next_scan: Instant,
    /// While a scan is under way, the next object in it.
    scan: Option<usize>,
    /// Whose objects this scan despawns.
    leaver: Option<ClientId>,
    /// Each client's shots are traced up to `traced`, but for those of `shooter` and later ones.
    traced: Instant,
    shooter: u16,
}

impl EventSource {
    pub(super) fn new(config: &ServerConfig<'_>) -> Self {
        Self {
            max_rewind: config.max_rewind,
            owned_objects: config.owned_objects.into(),
            fresh: None,
            spent: [None; 2],
            next_scan: Instant::ZERO,
            scan: None,
            leaver: None,
            traced: Instant::ZERO,
            shooter: 0,
        }
    }

    /// Whether the game was handed this spawn by the last poll, and so may refuse it.
    pub(super) fn is_fresh(&self, id: ObjectId) -> bool {
        self.fresh == Some(id.0)
    }

    /// Despawns a client's objects from the next poll on.
    pub(super) fn handle_leave(&mut self, client: ClientId) {
        (self.leaver, self.next_scan) = (Some(client), Instant::ZERO);
    }

    pub(super) fn next_scan(&self) -> Instant {
        self.next_scan
    }

    pub(super) fn poll_event(
        &mut self,
        now: Instant,
        world: &mut World<'_>,
        actions: &action::Server<'_>,
    ) -> Option<Event> {
        self.fresh = None;
        while let Some(id) = self.spent.iter_mut().find_map(Option::take) {
            if let Some(object) = world.objects.find(id).and_then(|index| world.despawn(now, index)) {
                return Some(ServerEvent::Despawned(object));
            }
        }
        world
            .views
            .clients()
            .find_map(|client| self.poll_client(now, client, world))
            .or_else(|| self.poll_contacts(now, world, actions))
            .or_else(|| self.poll_shots(now, world, actions))
            .or_else(|| self.poll_scan(now, world))
    }

    fn poll_client(&mut self, now: Instant, client: ClientId, world: &mut World<'_>) -> Option<Event> {
        let owner = world.owners.get(client)?;
        if owner.corrections > 0 {
            let take = |row: &mut Row| core::mem::take(&mut row.is_corrected);
            let found =
                world.views.get(client)?.indices().find(|&it| world.objects.live_mut(it).is_some_and(take));
            owner.corrections = found.map_or(0, |_| owner.corrections - 1);
            if let Some(index) = found {
                return world.object(now, index).map(ServerEvent::Corrected);
            }
        }
        // Whatever comes of a spawn, the answer takes a slot.
        while world.views.get(client)?.has_slot() {
            let spawn = world.owners.pop(client, now)?;
            if let Some(index) = self.admit(now, client, &spawn, world) {
                (self.fresh, self.traced) = (Some(spawn.id), Instant::ZERO);
                return world.object(now, index).map(ServerEvent::Spawned);
            }
            world.views.get(client)?.refuse(spawn.id);
        }
        None
    }

    fn admit(&self, now: Instant, client: ClientId, spawn: &Spawn, world: &mut World<'_>) -> Option<usize> {
        let avatar =
            world.objects.find(world.views.focus(client)?).and_then(|index| world.objects.live(index));
        spawn.is_allowed(&world.schema, avatar.filter(|it| it.owner() == Some(client))).then_some(())?;
        world.check_owner(Some(client), spawn.kind).ok()?;
        (world.owners.get(client)?.owned < self.owned_objects).then_some(())?;
        let path = starting(&spawn.path, whole_tick(now - self.max_rewind));
        world.spawn(now, (spawn.id, spawn.kind, Some(client)), (path, spawn.state.get()), true)
    }

    fn poll_contacts(
        &mut self,
        now: Instant,
        world: &mut World<'_>,
        actions: &action::Server<'_>,
    ) -> Option<Event> {
        loop {
            let contact = world.tracer.poll_event(now)?;
            if let Some(event) = self.handle_contact(now, contact, world, actions) {
                return Some(event);
            }
        }
    }

    fn handle_contact(
        &mut self,
        now: Instant,
        contact: contact::Event,
        world: &mut World<'_>,
        actions: &action::Server<'_>,
    ) -> Option<Event> {
        let side = |index: u32| {
            let row = world.objects.live(index as usize).filter(|row| row.expires >= contact.happened)?;
            Some((!world.schema.class(row.kind).ok()?.is_shot, row.kind, index as usize))
        };
        let (one, other) = (side(contact.a)?, side(contact.b)?);
        let ((is_no_shot, _, first), (_, _, second)) = (one.min(other), one.max(other));
        let (row, target) = (world.objects.live(first)?, world.objects.live(second)?);
        match contact.kind {
            EventKind::Enter if is_no_shot => {
                for index in [first, second] {
                    world.objects.live_mut(index)?.has_entered = true;
                }
                return Some(ServerEvent::Entered(world.object(now, first)?, world.object(now, second)?));
            }
            // The exit of an object that has ended may come when another has its row.
            EventKind::Exit if is_no_shot && row.has_entered && target.has_entered => {
                return Some(ServerEvent::Exited(world.object(now, first)?, world.object(now, second)?));
            }
            EventKind::Enter | EventKind::Overflow
                if !is_no_shot && (row.owner != target.owner || row.owner().is_none()) => {}
            _ => return None,
        }
        let is_seen = row.owner().is_some_and(|shooter| world.interest.is_in_view(shooter, second));
        if is_seen && is_compensated(row, target, &world.schema) {
            return None;
        }
        let hit = self.trace(first, contact.happened, world, actions).unwrap_or((contact.happened, second));
        self.hit(now, first, hit, world)
    }

    fn poll_shots(
        &mut self,
        now: Instant,
        world: &mut World<'_>,
        actions: &action::Server<'_>,
    ) -> Option<Event> {
        // A scan ends shots, so they are first traced all the way.
        if now - self.traced >= HALF_FRAME || (now >= self.next_scan && now > self.traced) {
            (self.traced, self.shooter) = (now, 0);
        }
        for client in world.views.clients().skip(self.shooter.into()) {
            // A client with only its avatar has no shots.
            let focus = world.views.focus(client).and_then(|id| world.objects.live(world.objects.find(id)?));
            let has_avatar =
                focus.is_some_and(|row| row.owner() == Some(client) && row.traced == Instant::MAX);
            let may_have_shots =
                world.owners.get(client).is_some_and(|owner| owner.owned > u32::from(has_avatar));
            let mut slot = 0;
            while let Some(index) =
                may_have_shots.then(|| world.views.get(client)?.next_index(&mut slot)).flatten()
            {
                if !world
                    .objects
                    .live(index)
                    .is_some_and(|row| row.traced < self.traced && row.owner() == Some(client))
                {
                    continue;
                } else if let Some(hit) = self.trace(index, self.traced, world, actions) {
                    return self.hit(now, index, hit, world);
                }
                world.objects.live_mut(index)?.traced = self.traced;
            }
            self.shooter += 1;
        }
        None
    }

    /// What a client's shot first meets by `until`, in that client's view.
    fn trace(
        &self,
        index: usize,
        until: Instant,
        world: &mut World<'_>,
        actions: &action::Server<'_>,
    ) -> Option<(Instant, usize)> {
        let shot = world.objects.live(index).filter(|shot| shot.traced < until)?;
        let (view, clock) = (world.views.get(shot.owner()?)?, actions.clock(shot.owner()?)?);
        let usual = Duration::from_micros(clock.round_trip().as_micros() / 2) + FRAME_DELAY;
        let margin = HALF_FRAME + Duration::from_micros(clock.jitter().as_micros() / 2);
        let delays = [usual - margin, usual, usual + margin].map(|delay| delay.min(self.max_rewind));
        let shooter = ShooterView {
            objects: &world.objects,
            schema: &world.schema,
            delays,
            memory: self.max_rewind + world.schema.blend_time(),
        };
        shooter.first_hit(shot, until, view.indices())
    }

    fn hit(
        &mut self,
        now: Instant,
        shot: usize,
        (time, target): (Instant, usize),
        world: &mut World<'_>,
    ) -> Option<Event> {
        for (index, spent) in [shot, target].into_iter().zip(&mut self.spent) {
            let row = world.objects.live_mut(index)?;
            if world.schema.class(row.kind).ok()?.is_shot {
                (*spent, row.expires) = (Some(row.id), time);
            }
        }
        Some(ServerEvent::Hit(world.object(time, shot)?, world.object(now, target)?))
    }

    /// Looks at every object: ends those whose time is up, and publishes new paths for those that have drifted. Then it brings each
    /// client's view up to date.
    fn poll_scan(&mut self, now: Instant, world: &mut World<'_>) -> Option<Event> {
        if self.scan.is_none() && now >= self.next_scan {
            (self.scan, self.next_scan) = (Some(0), now.offset_by(SCAN_MICROS.into()));
        }
        for index in self.scan?..world.objects.used() {
            self.scan = Some(index + 1);
            let Some(row) = world.objects.live_mut(index) else { continue };
            let is_outside = !world.schema.is_inside(row.truth.position_at(now));
            let is_orphan = self.leaver.is_some() && row.owner() == self.leaver;
            if is_orphan || now >= row.expires || (is_outside && row.expires != Instant::MAX) {
                return world.despawn(now, index).map(ServerEvent::Despawned);
            } else if !row.is_owner_moved {
                world.schema.renew(&mut row.truth, now);
            } else if is_outside
                && let Some(owner) = row.owner().and_then(|client| world.owners.get(client))
                && owner.has_left_world(row, &world.schema)
            {
                world.correct(now, index);
                return world.object(now, index).map(ServerEvent::Corrected);
            }
            // An owner renews its objects' paths itself.
            if !row.is_owner_moved
                || (now - row.published.start() >= RENEWAL && !row.published.motion.is_still())
            {
                world.update_path(now, index, false);
            }
        }
        (self.scan, self.leaver) = (None, None);
        // Only now, since the game may spawn and move objects on each event above.
        world.interest.begin_scan();
        for index in 0..world.objects.used() {
            if let Some(row) = world.objects.live(index) {
                world.interest.place(index, row.published.position_at(now));
            }
        }
        for client in world.views.clients() {
            if let Some(mut view) = world.views.get(client) {
                view.centre_on_focus(now, &world.objects);
                view.refresh(&world.objects, &mut world.interest);
            }
        }
        None
    }
}
