//! Continuous collision detection, to the microsecond.
//!
//! A [`Tracer`] follows each mover along its extrapolated path, so nothing is too fast or too thin to hit, and it works
//! only when a path changes, crosses a cell or meets another.
//!
//! ```
//! use tickwire::math::{Fixed, Vec3};
//! use tickwire::state_sync::contact::{Body, EventKind, Tracer, TracerConfig};
//! use tickwire::state_sync::reckon::{Model, Motion, Path};
//! use tickwire::time::Instant;
//!
//! const CONFIG: TracerConfig = TracerConfig::new(2);
//! let mut memory = [0; CONFIG.memory_bytes()];
//! let mut tracer = Tracer::new(&CONFIG, &mut memory)?;
//!
//! let east = |x| Vec3::new(Fixed::from_int(x), Fixed::ZERO, Fixed::ZERO);
//! let path = |motion| Path::new(Model::Fpw, Instant::ZERO, &motion);
//! let ball = Body::sphere(Fixed::ONE);
//! tracer.add(0, &ball, &path(Motion::new(east(12), Vec3::ZERO, Vec3::ZERO)))?;
//! tracer.add(1, &ball, &path(Motion::new(Vec3::ZERO, east(30), Vec3::ZERO)))?;
//!
//! let hit = tracer.poll_event(Instant::from_secs(1)).unwrap();
//! assert_eq!((hit.kind, hit.a, hit.b, hit.time.as_millis()), (EventKind::Enter, 0, 1, 333));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod body;
mod bounds;
mod config;
mod error;
mod event;
mod grid;
mod limits;
mod pair;
mod plan;
mod rewind;
mod scan;
mod segment;
mod separation;
mod slot;
mod touching;
mod waiting;
mod wake;

pub use body::Body;
pub use config::TracerConfig;
pub use error::{CallError, ConfigError};
pub use event::{Event, EventKind};

use super::reckon::{Path, Pdu};
use crate::heap::Heap;
use crate::math::Fixed;
use crate::mem::{Arena, Table};
use crate::time::Instant;
use body::Shape;
use grid::Grid;
use rewind::{Past, TopSpeed};
use slot::{Course, Slot};
use touching::Touching;
use waiting::Waiting;
use wake::Wake;

/// The end of a list, and the id of no mover. It is outside every table.
const NONE: u32 = u32::MAX;

/// Continuous collision detection for dead-reckoned objects (movers), with enter and exit events.
///
/// Add, correct and remove movers in any order, then call [`poll_event`](Self::poll_event) until it gives `None`.
///
/// The tracer has a time of its own, [`now`](Self::now), which only polling moves. What is before it is settled, and
/// changes take effect no earlier. After an event it is that event's time, so a change made in answer, such as removing
/// a fireball that has hit, comes before every later event.
#[doc(alias = "continuous collision detection", alias = "trigger", alias = "CCD")]
pub struct Tracer<'m> {
    slots: Table<'m, Slot>,
    courses: Table<'m, Course>,
    pasts: Table<'m, Past>,
    /// How many movers have ever been added. It wraps.
    added: u32,
    top_speed: TopSpeed,
    queue: Heap<'m, Wake>,
    /// The first of a list of movers to wake now. Going by the top of the queue would cost each of them two more trips
    /// through it.
    restarted: u32,
    grid: Grid<'m>,
    touching: Touching<'m>,
    waiting: Waiting<'m>,
    tolerance: Fixed,
    now: Instant,
}

#[cfg(feature = "std")]
impl Tracer<'static> {
    /// Like [`Tracer::new`], but allocates its own memory.
    pub fn owned(config: &TracerConfig) -> Result<Self, ConfigError> {
        Self::build(config, &mut Arena::Heap)
    }
}

impl<'m> Tracer<'m> {
    /// A tracer with no movers, at time zero. `memory` must hold [`TracerConfig::memory_bytes`].
    pub fn new(config: &TracerConfig, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::build(config, &mut Arena::new(memory))
    }

    pub(super) fn build(config: &TracerConfig, arena: &mut Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let mut carve = || {
            Some(Self {
                slots: arena.take(config.movers as usize)?,
                courses: arena.take(config.movers as usize)?,
                pasts: arena.take(config.movers as usize)?,
                added: 0,
                top_speed: TopSpeed::default(),
                queue: Heap::new(config.movers, arena)?,
                restarted: NONE,
                grid: Grid::new(config.movers, config.cell_bits(), arena)?,
                touching: Touching::new(config.movers, config.pairs, arena)?,
                waiting: Waiting::new(config.movers, config.corrections, arena)?,
                tolerance: config.tolerance,
                now: Instant::ZERO,
            })
        };
        carve().ok_or(ConfigError::Memory { needed: config.memory_bytes() })
    }

    /// Adds a mover.
    ///
    /// It appears when its path starts, and enters whatever it then overlaps. A path that started up to 1 s ago is
    /// traced from its start, against where the others were then, and those contacts are the next events. With an older
    /// one, the mover appears at the tracer's time and as far along as it has got.
    pub fn add(&mut self, id: u32, body: &Body, path: &Path) -> Result<(), CallError> {
        let slot = self.slots.get_mut(id as usize).ok_or(CallError::IdTooLarge)?;
        let course = self.courses.get_mut(id as usize).ok_or(CallError::IdTooLarge)?;
        if course.is_used != 0 {
            return Err(CallError::IdTaken);
        }
        (slot.shape, course.is_used, course.path, course.quiet_until) =
            (Shape::new(body)?, 1, *path, Instant::ZERO);
        self.added = self.added.wrapping_add(1);
        if let Some(past) = self.pasts.get_mut(id as usize) {
            *past = Past::new(path, self.now, self.added);
        }
        self.restart(id);
        Ok(())
    }

    /// Puts a mover on another path, from that path's start.
    ///
    /// If the start is still to come, the correction waits for it. If it has passed, the path is traced from its start
    /// as by [`add`](Self::add). The jump from the old path to the new touches nothing in between.
    pub fn correct(&mut self, id: u32, path: &Path) -> Result<(), CallError> {
        let (now, at) = (self.now, path.start());
        self.apply_due_corrections(id);
        let course = used(&mut self.courses, id)?;
        let slot = self.slots.get_mut(id as usize).ok_or(CallError::NotFound)?;
        let past = self.pasts.get_mut(id as usize).ok_or(CallError::NotFound)?;
        if at < past.told_at {
            return Err(CallError::Stale);
        }
        if at <= now {
            past.correct(&course.path, path, now);
            course.path = *path;
            self.restart(id);
        } else {
            self.waiting.insert(id, path).ok_or(CallError::Full)?;
            slot.may_wait = 1;
            if at < slot.wake {
                Wake { time: at, id, partner: NONE }.schedule(slot, &mut self.queue);
            }
        }
        Ok(())
    }

    /// Corrects the mover that has a PDU's id, or removes it if the PDU says that it is destroyed.
    pub fn handle_pdu(&mut self, pdu: &Pdu<'_>) -> Result<(), CallError> {
        if !pdu.is_destroyed {
            return self.correct(pdu.id, &pdu.path());
        }
        self.apply_due_corrections(pdu.id);
        used(&mut self.courses, pdu.id)?;
        if self.pasts.get(pdu.id as usize).is_some_and(|past| pdu.time < past.told_at) {
            return Err(CallError::Stale);
        }
        self.remove(pdu.id)
    }

    /// Changes a mover's shape, layers or owner, at the tracer's time. Contacts that still hold carry on.
    pub fn set_body(&mut self, id: u32, body: &Body) -> Result<(), CallError> {
        let shape = Shape::new(body)?;
        used(&mut self.courses, id)?;
        let slot = self.slots.get_mut(id as usize).ok_or(CallError::NotFound)?;
        let old = core::mem::replace(&mut slot.shape, shape);
        if let Some(past) = self.pasts.get_mut(id as usize).filter(|_| !old.admits_the_same(&shape)) {
            past.begin_again(self.now);
        }
        self.restart(id);
        Ok(())
    }

    /// Removes a mover at the tracer's time, with its waiting corrections. The next events are an exit from each of its
    /// contacts, even if its id is used again first.
    pub fn remove(&mut self, id: u32) -> Result<(), CallError> {
        used(&mut self.courses, id)?.is_used = 0;
        self.queue.remove(id as usize);
        self.grid.remove(id);
        self.touching.end_all(id);
        while self.waiting.pop_due(id, Instant::MAX).is_some() {}
        Ok(())
    }

    /// The next event up to and including `now`. With none left, the tracer's time becomes `now`, unless that is
    /// earlier.
    pub fn poll_event(&mut self, now: Instant) -> Option<Event> {
        let now = now.max(self.now);
        loop {
            if let Some((one, other)) = self.touching.pop_ended() {
                return Some(Event::new(self.now, EventKind::Exit, one, other));
            }
            let (wake, is_restarted) = self.next_wake(now)?;
            if let Some(event) =
                is_restarted.then(|| self.rewind(wake.id)).flatten().or_else(|| self.wake(wake))
            {
                return Some(event);
            }
        }
    }

    /// When to poll again: no event comes sooner, though none may come then. [`Instant::MAX`] while everything is at
    /// rest.
    pub fn next_deadline(&self) -> Instant {
        if self.touching.has_ended() || self.restarted != NONE {
            self.now
        } else {
            self.queue.first().map_or(Instant::MAX, |wake| wake.time)
        }
    }

    /// The time up to which everything is settled.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// The path that a mover is on at the tracer's time. `None` if no mover has this id.
    pub fn path(&self, id: u32) -> Option<&Path> {
        let course = self.courses.get(id as usize).filter(|course| course.is_used != 0)?;
        Some(self.waiting.first(id).filter(|path| path.start() <= self.now).unwrap_or(&course.path))
    }

    /// The movers that `id` has entered and still touches, the latest first.
    pub fn touching(&self, id: u32) -> impl Iterator<Item = u32> {
        self.touching.of(id).map(|(_, other)| other)
    }

    /// Ends a mover's segment, so that the next poll looks at it afresh.
    fn restart(&mut self, id: u32) {
        let Some((slot, course)) = self.slots.get_mut(id as usize).zip(self.courses.get_mut(id as usize))
        else {
            return;
        };
        (course.segment_end, slot.wake) = (self.now, self.now);
        if core::mem::replace(&mut course.is_restarted, 1) == 0 {
            course.next_restarted = core::mem::replace(&mut self.restarted, id);
        }
    }

    /// Takes a restarted mover if there is one, and says so. Otherwise it moves the time to the first wake by `now`.
    fn next_wake(&mut self, now: Instant) -> Option<(Wake, bool)> {
        while let Some(course) = self.courses.get_mut(self.restarted as usize) {
            course.is_restarted = 0;
            let id = core::mem::replace(&mut self.restarted, course.next_restarted);
            if course.is_used != 0 {
                return Some((Wake { time: self.now, id, partner: NONE }, true));
            }
        }
        let wake = self.queue.first().filter(|wake| wake.time <= now).copied();
        self.now = wake.map_or(now, |wake| wake.time);
        Some((wake?, false))
    }
}

fn used(courses: &mut [Course], id: u32) -> Result<&mut Course, CallError> {
    courses.get_mut(id as usize).filter(|course| course.is_used != 0).ok_or(CallError::NotFound)
}

summary!(Tracer<'_>, |it| now: it.now(), next_deadline: it.next_deadline());
