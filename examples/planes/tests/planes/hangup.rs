//! A process whose terminal hangs up, on a real relay.

use std::ffi::CStr;
use std::fs::File;
use std::io::Read;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use tickwire::frame_sync::{LeaveReason, RelayEvent};
use tickwire_host::relay::{EventKind, Hub, HubConfig, Server, Stopper};

const TIMEOUT: Duration = Duration::from_secs(120);

/// The two ends of a pseudo-terminal: the emulator's, and the program's.
fn open_pty() -> (File, File) {
    static PTSNAME: Mutex<()> = Mutex::new(());
    let open = |path: &str, flags| {
        File::options().read(true).write(true).custom_flags(libc::O_NOCTTY | flags).open(path).unwrap()
    };
    let (master, _lock) = (open("/dev/ptmx", libc::O_NONBLOCK), PTSNAME.lock());
    let (fd, size) =
        (master.as_raw_fd(), libc::winsize { ws_row: 30, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 });
    // SAFETY: the descriptor is open, and the lock guards the buffer of `ptsname`.
    unsafe {
        assert_eq!((libc::grantpt(fd), libc::unlockpt(fd)), (0, 0));
        let slave = open(CStr::from_ptr(libc::ptsname(fd)).to_str().unwrap(), 0);
        assert_eq!(libc::ioctl(fd, libc::TIOCSWINSZ, &size), 0);
        (master, slave)
    }
}

/// A relay, and `planes` in a terminal of its own.
struct Harness {
    process: Child,
    terminal: Option<File>,
    events: Receiver<RelayEvent>,
    relay: Stopper,
}

impl Harness {
    /// Returns once the player is in the game. `on_hangup` is the action for SIGHUP that it inherits.
    fn start(flags: &[&str], on_hangup: libc::sighandler_t) -> Self {
        let mut server = Server::new(Hub::new(&HubConfig::new()).unwrap()).unwrap();
        let address = server.listen_udp(([127, 0, 0, 1], 0).into()).unwrap().to_string();
        let (relay, (sender, events)) = (server.stopper(), channel());
        std::thread::spawn(move || {
            server.run(|event| {
                if let EventKind::Relay { event, .. } = event.kind {
                    sender.send(event).ok();
                }
            })
        });

        let (master, slave) = open_pty();
        let mut command = Command::new(env!("CARGO_BIN_EXE_planes"));
        command.args(["--connect", &address, "--frames", "9000"]).args(flags);
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        // SAFETY: these calls are async-signal-safe.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGHUP, on_hangup);
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let mut harness = Self { process: command.spawn().unwrap(), terminal: Some(master), events, relay };
        harness.expect_checkpoint();
        harness
    }

    fn wait_for<T>(&mut self, find: impl Fn(&mut Self) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            assert!(start.elapsed() < TIMEOUT);
            // Unread output would block the process.
            _ = self.terminal.as_ref().map(|mut terminal| terminal.read_to_end(&mut Vec::new()));
            match find(self) {
                Some(found) => return found,
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }

    fn expect_checkpoint(&mut self) {
        self.wait_for(|it| match it.events.try_recv().ok()? {
            RelayEvent::Left { reason, .. } => panic!("it left: {reason}"),
            event => matches!(event, RelayEvent::Checkpoint { .. }).then_some(()),
        });
    }

    fn send_sighup(&self) {
        // SAFETY: it takes no pointer.
        assert_eq!(unsafe { libc::kill(self.process.id() as _, libc::SIGHUP) }, 0);
    }

    /// Returns the exit status.
    fn expect_leave(mut self) -> Option<i32> {
        let reason = self.wait_for(|it| match it.events.try_recv().ok()? {
            RelayEvent::Left { reason, .. } => Some(reason),
            _ => None,
        });
        assert_eq!(reason, LeaveReason::Quit);
        self.wait_for(|it| it.process.try_wait().unwrap()).code()
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        self.relay.stop();
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

#[test]
fn sighup_leaves_the_room() {
    for flags in [&[][..], &["--bot"]] {
        let harness = Harness::start(flags, libc::SIG_DFL);
        harness.send_sighup();
        assert_eq!(harness.expect_leave(), Some(0));
    }
}

#[test]
fn a_terminal_that_is_gone_leaves_the_room_with_or_without_the_signal() {
    // The bot's result cannot be printed, which is a fault.
    for (flags, status) in [(&[][..], 0), (&["--bot"], 1)] {
        for on_hangup in [libc::SIG_DFL, libc::SIG_IGN] {
            let mut harness = Harness::start(flags, on_hangup);
            harness.terminal = None;
            assert_eq!(harness.expect_leave(), Some(status));
        }
    }
}

#[test]
fn under_nohup_play_goes_on() {
    let mut harness = Harness::start(&["--bot"], libc::SIG_IGN);
    harness.send_sighup();
    (0..3).for_each(|_| harness.expect_checkpoint());
}
