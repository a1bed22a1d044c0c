//! Turns SIGINT, SIGTERM and SIGHUP into a wish to quit, so that the seat is left and the terminal put back.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

pub struct Signals(Arc<AtomicBool>);

impl Signals {
    pub fn watch() -> io::Result<Self> {
        let has_come = Arc::default();
        for signal in [SIGINT, SIGTERM] {
            flag::register(signal, Arc::clone(&has_come))?;
        }
        #[cfg(unix)]
        if !is_ignored(libc::SIGHUP) {
            flag::register(libc::SIGHUP, Arc::clone(&has_come))?;
        }
        Ok(Self(has_come))
    }

    pub fn ask_to_quit(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// `nohup` has a program ignore SIGHUP, and a handler would undo that.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
