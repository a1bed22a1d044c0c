//! The server's table of objects, with the versions that tell what each client lacks.

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};

use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::reckon::{Directory, GENERATION_MASK, Model, Motion, Path, Payload};
use crate::state_sync::replication::delivery::next;
use crate::state_sync::replication::schema::{Schema, SmoothedPath};
use crate::state_sync::replication::{ClientId, Object, ObjectId};
use crate::time::{Duration, Instant};

const HISTORY: usize = 8;
/// This bounds the work of a trace.
const MAX_REPEATS: u16 = 32;
/// A shot's rewind, its shooter's lag and a blend, at their default limits.
const MEMORY: Duration = Duration::from_millis(800);
/// Over this long, repeats count as evenly spaced.
const EVEN_SPAN: Duration = Duration::from_millis(250);

/// A path that clients were sent, kept for lag compensation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct PastPath {
    at: Instant,
    start: Instant,
    parabola: [Vec3; 3],
    epoch: u16,
    /// How many later ones it stands for, which kept to much the same way.
    repeats: u16,
}

impl PastPath {
    fn path(self) -> Path {
        let [position, velocity, acceleration] = self.parabola;
        Path::new(Model::Fvw, self.start, &Motion::new(position, velocity, acceleration))
    }

    /// Its path as it was sent again `later`.
    fn repeat(self, later: Duration) -> Path {
        let (path, start) = (self.path(), self.start + later);
        if later == Duration::ZERO { path } else { Path::new(Model::Fvw, start, &path.motion_at(start)) }
    }
}

/// Which of `history` is missed the least when `newest` joins it. An object that turns its head on every frame would
/// otherwise push out the turns of its way.
fn least_needed(history: &[PastPath; HISTORY], newest: PastPath) -> usize {
    let [_, second, ..] = history;
    if second.at + MEMORY <= newest.at {
        return 0;
    }
    let ends = history.iter().skip(2).chain([&newest]);
    let errors = history.iter().zip(history.iter().skip(1)).zip(ends).map(|((before, it), next)| {
        let error = before.path().position_at(next.at).distance(it.path().position_at(next.at));
        (before.epoch != it.epoch, next.at - before.at > EVEN_SPAN, error)
    });
    errors.zip(1..HISTORY).min().map_or(0, |(_, index)| index)
}

/// When each part last changed.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Versions {
    pub any: u32,
    /// The last change that the client who moves it did not make.
    pub by_server: u32,
    pub owner: u32,
    pub state: u32,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
pub(super) struct Row {
    /// The motion that the game has set.
    pub truth: Path,
    /// What clients extrapolate.
    pub published: Path,
    /// The newest last.
    history: [PastPath; HISTORY],
    pub expires: Instant,
    /// For a client's shot, how far it has been traced in that client's view. Otherwise the end of time.
    pub traced: Instant,
    pub versions: Versions,
    pub id: u32,
    /// The datagram of its owner's newest report.
    pub report: u32,
    /// How much further than its speed allows its owner may yet move it.
    pub slack: Fixed,
    pub owner: u16,
    pub kind: u8,
    /// Counts its jumps.
    pub epoch: u8,
    state: Payload,
    pub is_live: bool,
    /// Its owner is a client, who moves it.
    pub is_owner_moved: bool,
    pub is_refused: bool,
    /// It has been in an `Entered` event.
    pub has_entered: bool,
    /// It is owed a `Corrected` event.
    pub is_corrected: bool,
    padding: [u8; 2],
}

impl Row {
    pub(super) fn owner(&self) -> Option<ClientId> {
        ClientId::from_code(self.owner)
    }

    pub(super) fn state(&self) -> &[u8] {
        self.state.get()
    }

    pub(super) fn object(&self, schema: &Schema<'_>, now: Instant) -> Object {
        let mut motion = self.truth.motion_at(now);
        motion.position = schema.bound(self.kind, motion.position);
        Object::new(self.id, (self.kind, self.owner), motion, self.state())
    }

    /// Gives the new version.
    pub(super) fn change(&mut self, is_by_server: bool) -> u32 {
        self.versions.any = next(self.versions.any);
        if is_by_server {
            self.versions.by_server = self.versions.any;
        }
        self.versions.any
    }

    pub(super) fn set_state(&mut self, state: &[u8], is_by_server: bool) {
        if state != self.state() {
            self.state = Payload::new(state);
            self.versions.state = self.change(is_by_server);
        }
    }

    /// Makes its next path a jump, which is not blended and which overrules its owner, on the state too.
    pub(super) fn jump(&mut self) {
        self.epoch = self.epoch.wrapping_add(1) & GENERATION_MASK;
        self.versions.state = self.change(true);
    }

    /// `at` is when the clients are sent it.
    pub(super) fn publish(&mut self, at: Instant, path: Path, is_by_server: bool) {
        let past = PastPath {
            at,
            start: path.start(),
            parabola: path.first_parabola(),
            epoch: self.epoch.into(),
            repeats: 0,
        };
        if self.versions.any == 0 || self.history.first().is_some_and(|oldest| oldest.at == at) {
            self.history = [past; HISTORY];
        } else {
            let is_unsent = self.history.last().is_some_and(|last| last.at == at);
            let dropped = if is_unsent { HISTORY - 1 } else { least_needed(&self.history, past) };
            if let Some([.., before, it]) = self.history.get_mut(..=dropped)
                && !is_unsent
                && before.at != it.at
            {
                before.repeats = (before.repeats + it.repeats + 1).min(MAX_REPEATS);
            }
            let mut kept = self.history.into_iter().enumerate().filter(|it| it.0 != dropped);
            self.history = core::array::from_fn(|_| kept.next().map_or(past, |it| it.1));
        }
        self.published = path;
        self.change(is_by_server);
    }

    /// Where a client shows it at `time`, if an update takes `delay` to get there.
    pub(super) fn seen_at(&self, schema: &Schema<'_>, time: Instant, delay: Duration) -> Vec3 {
        // Each repeat began a new and shorter blend.
        let ends = self.history.iter().skip(1).map(|next| next.at).chain([Instant::ZERO]);
        let arrivals = self.history.iter().zip(ends).flat_map(|(it, end)| {
            let count = if end > it.at { u32::from(it.repeats) + 1 } else { 1 };
            let step = (end - it.at).as_micros().checked_div(count.into()).unwrap_or(0);
            (0..count)
                .map(move |nth| Duration::from_micros(step * u64::from(nth)))
                .map(move |later| (it.at + later + delay, it, later))
        });
        // Blends that were over by then have left no trace.
        let [oldest, ..] = &self.history;
        let over = arrivals.clone().take_while(|it| it.0 + schema.blend_time() <= time).last();
        let (since, mut last, later) = over.unwrap_or((oldest.at + delay, oldest, Duration::ZERO));
        let mut shown = SmoothedPath::new(last.repeat(later));
        for (at, past, later) in arrivals.filter(|it| it.0 > since && it.0 <= time) {
            if past.epoch == last.epoch {
                shown.follow(schema, at, &past.repeat(later));
            } else {
                shown.jump(&past.repeat(later));
            }
            last = past;
        }
        schema.bound(self.kind, shown.motion_at(schema, time).position)
    }
}

/// An object that has ended keeps its row until that is needed, so that its end can be sent.
pub(super) struct Objects<'m> {
    directory: Directory<'m>,
    rows: Table<'m, Row>,
    last_id: u32,
}

impl<'m> Objects<'m> {
    pub(super) const fn memory(count: usize) -> usize {
        Directory::memory(count).saturating_add(table_bytes::<Row>(count))
    }

    pub(super) fn new(count: usize, arena: &mut Arena<'m>) -> Self {
        Self { directory: Directory::new(arena, count), rows: arena.table(count), last_id: 0 }
    }

    /// Those from this index on have never been used.
    pub(super) fn used(&self) -> usize {
        self.directory.used()
    }

    pub(super) fn find(&self, id: u32) -> Option<usize> {
        self.directory.find(id).filter(|&index| self.live(index).is_some())
    }

    /// A row, whether its object exists or has ended.
    pub(super) fn row(&self, index: usize) -> Option<&Row> {
        self.rows.get(index)
    }

    pub(super) fn live(&self, index: usize) -> Option<&Row> {
        self.rows.get(index).filter(|row| row.is_live)
    }

    pub(super) fn live_mut(&mut self, index: usize) -> Option<&mut Row> {
        self.rows.get_mut(index).filter(|row| row.is_live)
    }

    pub(super) fn new_id(&mut self) -> u32 {
        loop {
            self.last_id = next(self.last_id) & !ObjectId::BY_CLIENT;
            if self.last_id != 0 && self.directory.find(self.last_id).is_none() {
                return self.last_id;
            }
        }
    }

    /// `None` if the table is full, or the id is not new.
    pub(super) fn insert(&mut self, id: u32, kind: u8) -> Option<usize> {
        self.directory.find(id).is_none().then_some(())?;
        let index = self.directory.insert(id)?;
        *self.rows.get_mut(index)? =
            Row { id, kind, is_live: true, expires: Instant::MAX, traced: Instant::MAX, ..Row::zeroed() };
        Some(index)
    }

    pub(super) fn remove(&mut self, index: usize) {
        if let Some(row) = self.live_mut(index) {
            row.is_live = false;
            self.directory.release(index);
        }
    }
}
