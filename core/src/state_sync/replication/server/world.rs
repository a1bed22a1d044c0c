//! The objects, and all that must follow when one comes, changes or goes.

use super::interest::Interest;
use super::objects::Objects;
use super::owners::{Owners, max_slack};
use super::views::Views;
use crate::mem::{Arena, total};
use crate::state_sync::contact::Tracer;
use crate::state_sync::reckon::Path;
use crate::state_sync::replication::schema::Schema;
use crate::state_sync::replication::{CallError, ClientId, Object, ServerConfig, Visibility};
use crate::time::{Duration, Instant};

pub(super) struct World<'m> {
    pub schema: Schema<'m>,
    pub objects: Objects<'m>,
    pub interest: Interest<'m>,
    pub views: Views<'m>,
    pub owners: Owners<'m>,
    pub tracer: Tracer<'m>,
    /// When what changes now is sent.
    pub next_round: Instant,
    moved_objects: u32,
}

impl<'m> World<'m> {
    pub(super) const fn memory(config: &ServerConfig<'_>) -> usize {
        total(&[
            Schema::memory(&config.rules),
            Objects::memory(config.objects as usize),
            Interest::memory(config),
            Views::memory(config),
            Owners::memory(config),
            config.tracer().memory_bytes(),
        ])
    }

    pub(super) fn new(config: &ServerConfig<'_>, arena: &mut Arena<'m>) -> Option<Self> {
        let schema = Schema::new(&config.rules, arena);
        Some(Self {
            objects: Objects::new(config.objects as usize, arena),
            interest: Interest::new(config, &schema, arena),
            views: Views::new(config, arena),
            owners: Owners::new(config, arena),
            tracer: Tracer::build(&config.tracer(), arena).ok()?,
            schema,
            next_round: Instant::ZERO,
            moved_objects: config.rules.moved_objects.into(),
        })
    }

    /// Begins or ends a client's connection. One that has returned keeps what it may see, and has none of it.
    pub(super) fn reset_client(
        &mut self,
        now: Instant,
        client: ClientId,
        is_present: bool,
        has_returned: bool,
    ) {
        self.views.reset(client, is_present, has_returned);
        self.owners.reset(client, now);
        for index in 0..self.objects.used() {
            self.interest.set_in_view(client, index, false);
            if !has_returned {
                self.reset_visibility(client, index);
            } else if let Some(row) = self.objects.live_mut(index).filter(|row| row.owner() == Some(client)) {
                row.report = 0;
            }
        }
    }

    /// Whether `owner` exists, and can move one more object if the kind needs that.
    pub(super) fn check_owner(&mut self, owner: Option<ClientId>, kind: u8) -> Result<(), CallError> {
        let (owner_moves, Some(client)) = (self.schema.class(kind)?.owner_moves, owner) else {
            return Ok(());
        };
        let counts = self.views.focus(client).and(self.owners.get(client)).ok_or(CallError::NotFound)?;
        (!owner_moves || counts.moved < self.moved_objects).then_some(()).ok_or(CallError::Full)
    }

    /// The owner and the state have been checked. `is_predicted` if its owner has spawned it.
    pub(super) fn spawn(
        &mut self,
        now: Instant,
        (id, kind, owner): (u32, u8, Option<ClientId>),
        (truth, state): (Path, &[u8]),
        is_predicted: bool,
    ) -> Option<usize> {
        let (class, index) = (*self.schema.class(kind).ok()?, self.objects.insert(id, kind)?);
        let row = self.objects.live_mut(index)?;
        let is_owner_moved = owner.is_some() && class.owner_moves;
        let published = self.schema.describe(truth.start(), &truth.motion, &class, is_owner_moved);
        // A client knows only the path that is on the wire, and reports only departures from it.
        row.truth = if is_predicted || is_owner_moved { published } else { truth };
        row.publish(now.max(self.next_round), published, true);
        row.set_state(state, true);
        if class.lifetime_millis > 0 {
            row.expires = published.start() + Duration::from_millis(class.lifetime_millis.into());
        }
        if is_predicted && class.is_shot {
            row.traced = published.start();
        }
        if let Some(body) = class.body() {
            self.tracer.add(index as u32, &body, &published).ok();
        }
        self.assign(index, owner);
        for client in self.views.clients() {
            self.offer(now, (client, index), is_predicted && Some(client) == owner);
        }
        Some(index)
    }

    pub(super) fn set_owner(
        &mut self,
        now: Instant,
        index: usize,
        owner: Option<ClientId>,
    ) -> Result<(), CallError> {
        let old = *self.objects.live(index).ok_or(CallError::NotFound)?;
        if old.owner() == owner {
            return Ok(());
        }
        self.check_owner(owner, old.kind)?;
        self.owners.count(&old, -1);
        if let Some(view) =
            old.owner().and_then(|it| self.views.get(it)).filter(|it| it.viewer.focus == old.id)
        {
            view.viewer.focus = 0;
        }
        self.assign(index, owner);
        self.update_path(now, index, true);
        for client in old.owner().into_iter().chain(owner) {
            self.offer(now, (client, index), false);
        }
        Ok(())
    }

    /// Sets the owner of an object that is in nobody's count.
    fn assign(&mut self, index: usize, owner: Option<ClientId>) -> Option<()> {
        let row = self.objects.live_mut(index)?;
        let class = self.schema.class(row.kind).ok()?;
        (row.owner, row.is_owner_moved) = (ClientId::code(owner), owner.is_some() && class.owner_moves);
        (row.report, row.slack) = (0, max_slack(class, &self.schema));
        row.versions.owner = row.change(true);
        self.owners.count(row, 1);
        let (id, view) = (row.is_owner_moved.then_some(row.id)?, self.views.get(owner?)?);
        if self.objects.find(view.viewer.focus).is_none() {
            view.viewer.focus = id;
        }
        Some(())
    }

    /// Lets an object's kind and owner decide whether `client` sees it.
    pub(super) fn reset_visibility(&mut self, client: ClientId, index: usize) {
        let is_visible =
            self.objects.live(index).and_then(|row| match self.schema.class(row.kind).ok()?.visibility {
                _ if row.owner() == Some(client) => Some(true),
                code if code == Visibility::Near as u8 => None,
                code => Some(code == Visibility::Everyone as u8),
            });
        self.interest.set_visible(client, index, is_visible);
    }

    /// Decides anew whether `client` sees an object, without waiting for a scan.
    fn offer(&mut self, now: Instant, (client, index): (ClientId, usize), is_predicted: bool) {
        self.reset_visibility(client, index);
        if let (Some(mut view), Some(row)) = (self.views.get(client), self.objects.live(index)) {
            view.offer(now, (index, row), is_predicted, &mut self.interest);
        }
    }

    /// Puts an object on `path`, for the clients and the tracer.
    pub(super) fn publish(
        &mut self,
        now: Instant,
        index: usize,
        path: Path,
        is_by_server: bool,
    ) -> Option<()> {
        let row = self.objects.live_mut(index)?;
        row.publish(now.max(self.next_round), path, is_by_server);
        let body = self.schema.class(row.kind).ok()?.body()?;
        // The tracer keeps only so many paths that wait for its next poll.
        if self.tracer.correct(index as u32, &path).is_err() {
            self.tracer.remove(index as u32).ok();
            self.tracer.add(index as u32, &body, &path).ok();
        }
        Some(())
    }

    /// Publishes an object's true motion, if it `has_jumped` or clients' extrapolation has drifted.
    pub(super) fn update_path(&mut self, now: Instant, index: usize, has_jumped: bool) -> Option<()> {
        let row = self.objects.live_mut(index)?;
        let truth = row.truth.motion_at(now);
        if has_jumped {
            row.jump();
        } else if !self.schema.is_outdated(&row.published, now, &truth) {
            return Some(());
        }
        let path = self.schema.describe(now, &truth, self.schema.class(row.kind).ok()?, row.is_owner_moved);
        if row.is_owner_moved {
            row.truth = path;
        }
        let is_by_server = has_jumped || !row.is_owner_moved;
        self.publish(now, index, path, is_by_server)
    }

    pub(super) fn object(&self, now: Instant, index: usize) -> Option<Object> {
        Some(self.objects.live(index)?.object(&self.schema, now))
    }

    /// Halts an object, and overrules its owner.
    pub(super) fn correct(&mut self, now: Instant, index: usize) -> Option<()> {
        self.schema.halt(&mut self.objects.live_mut(index)?.truth, now);
        self.update_path(now, index, true)
    }

    /// Gives the object as it was.
    pub(super) fn despawn(&mut self, now: Instant, index: usize) -> Option<Object> {
        let row = self.objects.live_mut(index)?;
        self.schema.halt(&mut row.truth, now.min(row.expires));
        row.published =
            self.schema.describe(now, &row.truth.motion, self.schema.class(row.kind).ok()?, false);
        let object = row.object(&self.schema, now);
        self.owners.count(row, -1);
        self.objects.remove(index);
        self.tracer.remove(index as u32).ok();
        self.views.clients().for_each(|client| self.interest.set_in_view(client, index, false));
        Some(object)
    }
}
