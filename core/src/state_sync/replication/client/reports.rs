//! A client's reports to the server: its objects' motion, and its spawns.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::view::View;
use crate::codec::Writer;
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::reckon::Path;
use crate::state_sync::replication::Rules;
use crate::state_sync::replication::delivery::{Channel, Delivery, next};
use crate::state_sync::replication::schema::Schema;
use crate::state_sync::replication::wire::{Identity, Record};
use crate::time::{Duration, Instant};

/// A spawn goes out again this soon, since a shot that comes late is traced from less than its own time.
const SPAWN_RESEND_TIMEOUT: Duration = Duration::from_millis(40);

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Report {
    published: Path,
    delivery: Delivery,
    id: u32,
    version: u32,
    /// The server has yet to answer its spawn.
    pub is_pending: bool,
    is_due: bool,
    padding: [u8; 2],
}

impl Report {
    pub(super) fn change(&mut self) {
        self.version = next(self.version);
    }

    /// Takes the server's correction.
    pub(super) fn overrule(&mut self, path: &Path) {
        self.published = *path;
        (self.delivery, self.is_pending) = (Delivery::of(self.version), false);
    }

    /// The server has the object. The first time, it is sent what has changed since the spawn.
    pub(super) fn confirm(&mut self) {
        if core::mem::take(&mut self.is_pending) {
            self.change();
        }
    }
}

/// In the order that they were added, which for spawns is the order that the server must get them in.
pub(super) struct Reports<'m> {
    table: Table<'m, Report>,
    len: usize,
    pending_spawns: usize,
}

const fn capacity(rules: &Rules<'_>) -> usize {
    rules.moved_objects as usize + rules.pending_spawns as usize
}

impl<'m> Reports<'m> {
    pub(super) const fn memory(rules: &Rules<'_>) -> usize {
        table_bytes::<Report>(capacity(rules))
    }

    pub(super) fn new(rules: &Rules<'_>, arena: &mut Arena<'m>) -> Self {
        Self { table: arena.table(capacity(rules)), len: 0, pending_spawns: rules.pending_spawns.into() }
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut Report> {
        self.table.iter_mut().take(self.len)
    }

    pub(super) fn get(&mut self, id: u32) -> Option<&mut Report> {
        self.iter_mut().find(|report| report.id == id)
    }

    pub(super) fn has_space_for(&mut self, id: u32) -> bool {
        self.len < self.table.len() || self.get(id).is_some()
    }

    pub(super) fn may_spawn(&mut self) -> bool {
        self.len < self.table.len()
            && self.iter_mut().filter(|it| it.is_pending).count() < self.pending_spawns
    }

    #[inline(never)]
    pub(super) fn add(&mut self, id: u32, published: &Path, is_pending: bool) -> Option<()> {
        let delivery = Delivery::of(u32::from(!is_pending));
        *self.table.get_mut(self.len)? =
            Report { published: *published, delivery, id, version: 1, is_pending, ..Report::zeroed() };
        self.len += 1;
        Some(())
    }

    #[inline(never)]
    pub(super) fn remove(&mut self, id: u32) -> Option<()> {
        let place = self.iter_mut().position(|report| report.id == id)?;
        for index in place + 1..self.len {
            *self.table.get_mut(index - 1)? = *self.table.get(index)?;
        }
        self.len -= 1;
        Some(())
    }

    /// Renews each object's motion, or halts it at the world's edge. Apart from `plan`, to spare the stack.
    #[inline(never)]
    pub(super) fn renew(&mut self, view: &mut View<'_>, schema: &Schema<'_>, time: Instant) {
        for report in self.iter_mut() {
            if let Some(entry) = view.find(report.id).and_then(|index| view.entry_mut(index))
                && let Ok(class) = schema.class(entry.kind)
                // One with a lifetime ends when the server sees it leave the world.
                && (class.lifetime_millis == 0 || schema.is_inside(entry.shown.path.position_at(time)))
            {
                schema.renew(&mut entry.shown.path, time);
            }
        }
    }

    /// Finds what must be sent, and says whether there is any. `time` is the server's.
    #[inline(never)]
    pub(super) fn plan(
        &mut self,
        (view, schema): (&View<'_>, &Schema<'_>),
        channel: &Channel,
        (time, resend_timeout): (Instant, Duration),
    ) -> bool {
        let mut has_due_spawn = false;
        // From the last, since a spawn must not be sent without the earlier ones that may have been lost.
        for report in self.table.iter_mut().take(self.len).rev() {
            if report.is_pending {
                has_due_spawn |= report.delivery.is_due(1, channel, (time, SPAWN_RESEND_TIMEOUT));
                report.is_due = has_due_spawn && report.delivery.lacks(1);
                continue;
            }
            if let Some(entry) = view.find(report.id).and_then(|index| view.entry(index))
                && let (Ok(class), truth) = (schema.class(entry.kind), entry.shown.path.motion_at(time))
                && schema.is_inside(truth.position)
                && schema.is_outdated(&report.published, time, &truth)
            {
                report.published = schema.describe(time, &truth, class, true);
                report.change();
            }
            report.is_due = report.delivery.is_due(report.version, channel, (time, resend_timeout));
        }
        self.iter_mut().any(|report| report.is_due)
    }

    /// Writes as many as fit, and says whether any are left for another datagram. Spawns that are left must wait their turn.
    pub(super) fn write(
        &mut self,
        (view, schema): (&View<'_>, &Schema<'_>),
        channel: &Channel,
        time: Instant,
        out: &mut Writer<'_>,
    ) -> bool {
        let mut has_more = false;
        // Motion first, since the server checks a shot against its shooter's place.
        for is_pending in [false, true] {
            for report in self.iter_mut().filter(|it| it.is_due && it.is_pending == is_pending) {
                let Some((index, entry)) =
                    view.find(report.id).and_then(|index| Some((index, view.entry(index)?)))
                else {
                    continue;
                };
                let has_state =
                    is_pending || schema.class(entry.kind).is_ok_and(|class| class.owner_sets_state);
                let record = Record {
                    key: if is_pending { 0 } else { report.id },
                    identity: is_pending.then_some(Identity { id: report.id, kind: entry.kind, owner: 0 }),
                    path: Some((report.published, entry.epoch)),
                    state: has_state.then(|| view.state(index)),
                    gone: None,
                };
                if has_more || !record.write(time, schema.format(), out) {
                    has_more |= !is_pending;
                    break;
                }
                report.is_due = false;
                report.delivery.note_sent(report.version, channel, time);
            }
        }
        has_more
    }
}
