//! A serial line: no faster than 115200 baud, and noisy if asked.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use serialport::TTYPort;
use tickwire::math::Rng;

pub const BAUD: u32 = 115_200;
pub const BYTES_A_SECOND: u32 = BAUD / 10;
/// On a noisy line, one byte in this many is dropped, and another has a bit flipped.
const NOISE: u32 = 200;
/// A busy machine oversleeps, so the line may run this far ahead.
const SHORTEST_SLEEP: Duration = Duration::from_millis(10);

pub trait Plug: Read + Write + Send + 'static {
    fn duplicate(&self) -> Self;
}

impl Plug for TcpStream {
    fn duplicate(&self) -> Self {
        self.try_clone().unwrap()
    }
}

impl Plug for TTYPort {
    fn duplicate(&self) -> Self {
        self.try_clone_native().unwrap()
    }
}

#[derive(Default)]
struct Wire {
    carried: AtomicU32,
    harmed: AtomicU32,
}

/// The wire from the first plug, and the wire to it.
pub struct Cable([Arc<Wire>; 2]);

impl Cable {
    pub fn join(first: impl Plug, second: impl Plug, is_noisy: bool) -> Self {
        let noise = |seed| is_noisy.then(|| Rng::new(seed));
        Self([lay(first.duplicate(), second.duplicate(), noise(1)), lay(second, first, noise(2))])
    }

    pub fn carried(&self) -> [u32; 2] {
        self.0.each_ref().map(|wire| wire.carried.load(Relaxed))
    }

    pub fn harmed(&self) -> [u32; 2] {
        self.0.each_ref().map(|wire| wire.harmed.load(Relaxed))
    }
}

fn lay(from: impl Plug, to: impl Plug, noise: Option<Rng>) -> Arc<Wire> {
    let wire = Arc::default();
    let shared = Arc::downgrade(&wire);
    thread::spawn(move || carry(from, to, noise, &shared));
    wire
}

fn carry(
    mut from: impl Read,
    mut to: impl Write,
    mut noise: Option<Rng>,
    wire: &Weak<Wire>,
) -> io::Result<()> {
    let (mut buffer, mut free_at) = ([0; 1024], Instant::now());
    while let Some(wire) = wire.upgrade() {
        let sent = match from.read(&mut buffer) {
            Ok(0) => break,
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => continue,
            len => &buffer[..len?],
        };
        let mut arriving = Vec::new();
        for &byte in sent {
            let fate = noise.as_mut().map_or(Some(byte), |rng| match rng.below(NOISE) {
                0 => None,
                1 => Some(byte ^ 1 << rng.below(8)),
                _ => Some(byte),
            });
            wire.harmed.fetch_add((fate != Some(byte)).into(), Relaxed);
            arriving.extend(fate);
        }
        wire.carried.fetch_add(sent.len() as u32, Relaxed);
        thread::sleep(free_at.saturating_duration_since(Instant::now() + SHORTEST_SLEEP));
        free_at = free_at.max(Instant::now()) + Duration::from_secs(sent.len() as u64) / BYTES_A_SECOND;
        to.write_all(&arriving)?;
    }
    Ok(())
}
