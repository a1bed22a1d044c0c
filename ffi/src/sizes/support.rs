//! Clock synchronisation, the scheduler and serial framing.

use tickwire::schedule::SchedulerConfig;
use tickwire::serial::{Decoder, frame_bytes};

use crate::object::header_bytes;
use crate::{schedule::*, serial::*, time::*};

const CLOCK_SYNC: usize = header_bytes::<tkw_clock_sync>();
const SCHEDULER: usize = header_bytes::<tkw_scheduler>();
const SERIAL_DECODER: usize = header_bytes::<tkw_serial_decoder>();

pub const fn clock_sync_bytes() -> usize {
    CLOCK_SYNC
}

pub const fn scheduler_bytes(jobs: u32, cron_jobs: u32) -> usize {
    let mut config = SchedulerConfig::new(jobs);
    config.cron_jobs = cron_jobs;
    SCHEDULER + config.memory_bytes()
}

pub const fn serial_decoder_bytes(packet_bytes: u16) -> usize {
    SERIAL_DECODER + Decoder::memory_bytes(packet_bytes)
}

/// Not a block, but the buffer for tkw_serial_encode.
pub const fn serial_frame_bytes(packet_len: usize) -> usize {
    frame_bytes(packet_len)
}
