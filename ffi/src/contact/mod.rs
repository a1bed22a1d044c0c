//! Continuous collision detection, to the microsecond.

mod movers;

pub use movers::*;

use tickwire::state_sync::contact::{ConfigError, EventKind, Tracer, TracerConfig};

use crate::prelude::*;

/// The two movers began to collide.
pub const TKW_CONTACT_ENTER: u32 = 1;
/// The two movers no longer collide, for any reason. One exit follows each enter.
pub const TKW_CONTACT_EXIT: u32 = 2;
/// The two touch, but the table of pairs is full. This repeats until they part or there is room.
pub const TKW_CONTACT_OVERFLOW: u32 = 3;

/// Continuous collision detection for dead-reckoned objects (movers), with enter and exit events. Add, correct and
/// remove movers in any order, then drain `tkw_tracer_poll_event`. The tracer has a time of its own, which only polling
/// moves. After an event it is that event's time, so a change made in answer comes before every later event.
pub struct tkw_tracer(Tracer<'static>);

impl Object for tkw_tracer {
    const KIND: [u8; 4] = *b"TRAC";
}

/// The settings of a `tkw_tracer`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_tracer_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Movers, regions included: 1 to 4194304. Their ids are the numbers below this.
    pub movers: u32,
    /// Pairs that can touch at once: up to 16777216. Default two for each mover.
    pub pairs: u32,
    /// Corrections that can wait for their time: up to 16777216. Default one for each mover.
    pub corrections: u32,
    /// Affects only speed: 1/8 to 1024. One to two times the distance between neighbours is best. Default 16.
    pub cell_size: tkw_fixed,
    /// How closely a path that is no line or parabola is followed: 1/4096 to 1. Default 1/1024.
    pub tolerance: tkw_fixed,
}

/// A collision event for a pair of movers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_contact {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_CONTACT_*`.
    pub kind: u32,
    /// The event's time, which is never before the previous event's.
    pub time: tkw_instant,
    /// The lower id.
    pub a: u32,
    /// The higher id.
    pub b: u32,
    /// The same as `time`, but for a contact on the past stretch of a late path: then it is when the two met.
    pub happened: tkw_instant,
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self(if matches!(error, ConfigError::Memory { .. }) { TKW_ERROR_MEMORY } else { TKW_ERROR_CONFIG })
    }
}

unsafe fn read_config(config: *const tkw_tracer_config) -> Result<TracerConfig> {
    let from = unsafe { borrow_sized(config)? };
    let mut config = TracerConfig::new(from.movers);
    (config.pairs, config.corrections) = (from.pairs, from.corrections);
    (config.cell_size, config.tolerance) = (fixed(from.cell_size), fixed(from.tolerance));
    Ok(config)
}

/// Fills in the defaults for this many movers. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_config_defaults(
    config: *mut tkw_tracer_config,
    struct_size: u32,
    movers: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = TracerConfig::new(movers);
        out_defaults(config, struct_size)?.set(tkw_tracer_config {
            struct_size,
            movers,
            pairs: defaults.pairs,
            corrections: defaults.corrections,
            cell_size: defaults.cell_size.to_bits(),
            tolerance: defaults.tolerance.to_bits(),
        })
    })
}

/// Checks the settings. With `TKW_ERROR_CONFIG`, `why` names the setting and its limits. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_config_check(
    config: *const tkw_tracer_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(config)?.check(), why) })
}

/// The size of the block that `tkw_tracer_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_bytes(config: *const tkw_tracer_config, bytes: *mut u32) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        out(bytes)?.set(object::bytes::<tkw_tracer>(config.memory_bytes())?)
    })
}

/// Makes a tracer with no movers, at time zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_init(
    memory: *mut c_void,
    memory_bytes: u32,
    config: *const tkw_tracer_config,
    tracer: *mut *mut tkw_tracer,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(config)?;
        config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), tracer)?;
        block.fill(tkw_tracer(Tracer::new(&config, tables)?))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_finish(tracer: *mut tkw_tracer) -> tkw_result {
    run(|| unsafe { object::finish(tracer) })
}

/// The next event up to and including `now`. With `TKW_EMPTY`, the tracer's time has reached `now`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_poll_event(
    tracer: *mut tkw_tracer,
    now: tkw_instant,
    contact: *mut tkw_contact,
) -> tkw_result {
    run(|| unsafe {
        let contact = out_sized(contact)?;
        let event = object::get_mut(tracer)?.0.poll_event(Instant::from_micros(now)).ok_or(TKW_EMPTY)?;
        let kind = match event.kind {
            EventKind::Enter => TKW_CONTACT_ENTER,
            EventKind::Exit => TKW_CONTACT_EXIT,
            EventKind::Overflow => TKW_CONTACT_OVERFLOW,
            _ => 0,
        };
        contact.set(tkw_contact {
            struct_size: size::<tkw_contact>(),
            kind,
            time: event.time.as_micros(),
            a: event.a,
            b: event.b,
            happened: event.happened.as_micros(),
        })
    })
}

/// When to poll again: no event comes sooner. `TKW_NEVER` while everything is at rest.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_next_deadline(
    tracer: *const tkw_tracer,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(tracer)?.0.next_deadline().as_micros()) })
}

/// The time up to which everything is settled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_now(tracer: *const tkw_tracer, now: *mut tkw_instant) -> tkw_result {
    run(|| unsafe { out(now)?.set(object::get(tracer)?.0.now().as_micros()) })
}
