//! Instants, durations and clock synchronisation.

use tickwire::time::{ClockSync, Ping, Pong};

use crate::prelude::*;

/// Microseconds on a monotonic clock, from an origin of the caller's choice.
pub type tkw_instant = u64;
/// A span of time in microseconds.
pub type tkw_duration = u64;

/// The deadline of an object that waits for nothing.
pub const TKW_NEVER: tkw_instant = 0xFFFF_FFFF_FFFF_FFFF;
/// Estimates another machine's clock from its pongs. It follows a drift of up to 2%.
pub struct tkw_clock_sync(ClockSync);

impl Object for tkw_clock_sync {
    const KIND: [u8; 4] = *b"CLCK";
}

/// What a `tkw_clock_sync` has measured.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_clock_stats {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// How much faster the other clock runs, in parts per million.
    pub drift_ppm: i32,
    /// The smoothed round-trip time (ping).
    pub round_trip: tkw_duration,
    /// The shortest round trip of the last four to eight seconds.
    pub best_round_trip: tkw_duration,
    /// Jitter: the mean excess of a round-trip time over the shortest one.
    pub jitter: tkw_duration,
}

impl From<ClockSync> for tkw_clock_stats {
    fn from(sync: ClockSync) -> Self {
        Self {
            struct_size: size::<Self>(),
            round_trip: sync.round_trip().as_micros(),
            best_round_trip: sync.best_round_trip().as_micros(),
            jitter: sync.jitter().as_micros(),
            drift_ppm: sync.drift_ppm(),
        }
    }
}

/// Reads a setting whose name ends in `_ms`.
pub(crate) fn millis(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}

pub(crate) fn to_millis(span: Duration) -> u32 {
    span.as_millis() as u32
}

/// The number to send in a ping that leaves at `now`. The other side echoes it.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_ping(now: tkw_instant) -> u32 {
    Ping::new(Instant::from_micros(now)).0
}

/// The size of the block that `tkw_clock_sync_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_bytes(bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_clock_sync>(0)?) })
}

/// Makes an estimate that knows nothing yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_init(
    memory: *mut c_void,
    memory_bytes: u32,
    sync: *mut *mut tkw_clock_sync,
) -> tkw_result {
    run(|| unsafe {
        Reservation::new(memory, memory_bytes, 0, sync)?.0.fill(tkw_clock_sync(ClockSync::new()))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_finish(sync: *mut tkw_clock_sync) -> tkw_result {
    run(|| unsafe { object::finish(sync) })
}

/// Learns from the answer to `ping`, which reached the other side at `received` on its clock and waited there
/// for `held`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_handle_pong(
    sync: *mut tkw_clock_sync,
    now: tkw_instant,
    ping: u32,
    received: tkw_instant,
    held: tkw_duration,
) -> tkw_result {
    run(|| unsafe {
        let pong = Pong::new(Ping(ping), Instant::from_micros(received), Duration::from_micros(held));
        object::get_mut(sync)?.0.handle_pong(Instant::from_micros(now), pong);
        Ok(())
    })
}

/// What the other clock reads at `now`; `TKW_EMPTY` before the first pong.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_remote_time(
    sync: *const tkw_clock_sync,
    now: tkw_instant,
    remote: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(remote)?
            .set(object::get(sync)?.0.remote_time(Instant::from_micros(now)).ok_or(TKW_EMPTY)?.as_micros())
    })
}

/// The statistics so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_clock_sync_stats(
    sync: *const tkw_clock_sync,
    stats: *mut tkw_clock_stats,
) -> tkw_result {
    run(|| unsafe { out_sized(stats)?.set(object::get(sync)?.0.into()) })
}
