//! The library's log, as a queue to drain. It is the only state outside the caller's memory.

use crate::prelude::*;

/// Log level: nothing, as at the start.
pub const TKW_LOG_OFF: u32 = 0;
/// Log level: errors.
pub const TKW_LOG_ERROR: u32 = 1;
/// Log level: desyncs, stalls and failed loads.
pub const TKW_LOG_WARNING: u32 = 2;
/// Log level: joins, leaves and the like.
pub const TKW_LOG_INFO: u32 = 3;
/// Log level: refusals and reloads.
pub const TKW_LOG_DEBUG: u32 = 4;
/// Log level: every checkpoint and dropped packet.
pub const TKW_LOG_TRACE: u32 = 5;

/// A line of the log.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_log_line {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_LOG_*`.
    pub level: u32,
    /// How many lines before this one were lost, because 64 were waiting.
    pub lost: u32,
    /// The part of the library, such as "tickwire::frame_sync::relay::room".
    pub category: tkw_text,
    /// What happened.
    pub message: tkw_text,
}

/// Queues the lines of the whole process up to a `TKW_LOG_*` level. Any thread may call it. A bare-metal
/// build has no log, and gives `TKW_ERROR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_log_set_level(level: u32) -> tkw_result {
    run(|| require(level <= TKW_LOG_TRACE, TKW_ERROR_ENUM).and_then(|()| queue::set_level(level)))
}

/// Takes the oldest line, or gives `TKW_EMPTY`. Any thread may call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_log_poll(line: *mut tkw_log_line) -> tkw_result {
    run(|| unsafe { out_sized(line)?.set(queue::pop().ok_or(TKW_EMPTY)?) })
}

#[cfg(target_os = "none")]
mod queue {
    use super::*;

    pub(super) fn set_level(level: u32) -> Result {
        require(level == TKW_LOG_OFF, TKW_ERROR_UNSUPPORTED)
    }

    pub(super) fn pop() -> Option<tkw_log_line> {
        None
    }
}

#[cfg(not(target_os = "none"))]
mod queue {
    use spin::{Lazy, mutex::SpinMutex};

    use super::*;

    static LINES: SpinMutex<heapless::Deque<tkw_log_line, 64>> = SpinMutex::new(heapless::Deque::new());
    /// False in a program whose own Rust code has a logger, which then gets the lines.
    static IS_INSTALLED: Lazy<bool> = Lazy::new(|| log::set_logger(&Logger).is_ok());

    struct Logger;

    impl log::Log for Logger {
        fn enabled(&self, _: &log::Metadata<'_>) -> bool {
            true
        }

        fn log(&self, record: &log::Record<'_>) {
            let line = tkw_log_line {
                struct_size: size::<tkw_log_line>(),
                level: record.level() as u32,
                lost: 0,
                category: tkw_text::new(record.target()),
                message: tkw_text::new(record.args()),
            };
            let mut lines = LINES.lock();
            if lines.is_full()
                && let (Some(oldest), Some(next)) = (lines.pop_front(), lines.front_mut())
            {
                next.lost = oldest.lost.saturating_add(1);
            }
            _ = lines.push_back(line);
        }

        fn flush(&self) {}
    }

    pub(super) fn set_level(level: u32) -> Result {
        require(*IS_INSTALLED, TKW_ERROR_UNSUPPORTED)?;
        log::set_max_level(log::LevelFilter::iter().nth(level as usize).ok_or(TKW_ERROR_ENUM)?);
        Ok(())
    }

    pub(super) fn pop() -> Option<tkw_log_line> {
        LINES.lock().pop_front()
    }
}
