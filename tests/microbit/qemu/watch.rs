//! A board, and all that it has logged since it started.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use microbit_qemu::{Board, Image, parse_checkpoint};
use planes_rules::{FIRE, ROOM, TICK_HZ};
use tickwire::math::Rng;

const TIMEOUT: Duration = Duration::from_secs(400);
const CHECKPOINT_FRAMES: u32 = ROOM.checkpoint_interval.as_millis() as u32 * TICK_HZ / 1000;

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < TIMEOUT, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(23));
    }
}

/// Shows a figure even if the test passes, unlike the boards' logs.
#[expect(clippy::explicit_write, reason = "`eprintln!` is captured")]
pub fn report(figure: std::fmt::Arguments<'_>) {
    writeln!(std::io::stderr(), "{figure}").unwrap();
}

pub struct Watched<'i> {
    pub board: Board<'i>,
    pub log: Vec<String>,
    pub digests: BTreeMap<u32, String>,
    thumbs: Rng,
}

impl<'i> Watched<'i> {
    pub fn start(image: &'i Image) -> Self {
        let board = Board::start(image, 0).unwrap();
        Self { board, log: Vec::new(), digests: BTreeMap::new(), thumbs: Rng::new(0) }
    }

    pub fn reset(&mut self) {
        self.board.reset(0).unwrap();
        self.log.clear();
        self.digests.clear();
    }

    /// Reads the log, and mashes the buttons.
    pub fn play(&mut self) {
        if self.thumbs.below(4) == 0 {
            self.board.hold(self.thumbs.next_u32() as u8 & FIRE).unwrap();
        }
        for line in self.board.poll_log().unwrap() {
            println!("{}: {line}", std::thread::current().name().unwrap_or_default());
            assert!(
                !line.starts_with("desync") && !line.starts_with("restarting"),
                "{line}: {:#?}",
                self.log
            );
            self.digests.extend(parse_checkpoint(&line).map(|(frame, digest)| (frame, digest.into())));
            self.log.push(line);
        }
    }

    pub fn has_logged(&self, line: &str) -> bool {
        self.log.iter().any(|logged| logged == line)
    }

    pub fn wait_for(&mut self, line: &str) {
        wait_until(line, || {
            self.play();
            self.has_logged(line)
        });
    }

    /// The number after `start` in the latest line that begins so.
    pub fn figure(&self, start: &str) -> Option<u32> {
        self.log.iter().rev().find_map(|line| line.strip_prefix(start)?.split(',').next()?.parse().ok())
    }

    /// The longest run of frames in which both sides reported every checkpoint. Any that differs fails the test.
    ///
    /// A starved process reports only the latest of those that it catches up through, which starts a new run.
    pub fn agreed_frames(&self, theirs: &BTreeMap<u32, String>) -> u32 {
        let (mut longest, mut run, mut expected) = (0, 0, None);
        for (&frame, own) in self.digests.iter().filter(|(frame, _)| theirs.contains_key(frame)) {
            assert_eq!(own, &theirs[&frame], "at frame {frame}");
            run = if expected == Some(frame) { run + CHECKPOINT_FRAMES } else { 0 };
            (longest, expected) = (longest.max(run), Some(frame + CHECKPOINT_FRAMES));
        }
        longest
    }

    pub fn assert_ram_is_left(&mut self, role: &str) {
        let ram = self.board.ram().unwrap();
        report(format_args!("{role}: {ram:?}"));
        assert!(ram.stack > 500 && ram.free >= 2048, "{ram:?}");
    }
}
