//! A session with a small game.

use std::sync::atomic::{AtomicU64, Ordering};

use tickwire::auth::Digest;
use tickwire::frame_sync::*;
use tickwire::time::{Duration, Instant};

/// An arena that checkpoints often.
pub fn config(room_name: &str) -> SessionConfig<'_> {
    let mut room = RoomConfig::new(0x7E57, 1, 8);
    (room.checkpoint_interval, room.snapshot_interval) =
        (Duration::from_millis(200), Duration::from_millis(400));
    let mut config = SessionConfig::new(room);
    config.room_name = room_name;
    config
}

pub fn config_with<'a>(room_name: &'a str, change: impl FnOnce(&mut SessionConfig<'a>)) -> SessionConfig<'a> {
    let mut config = config(room_name);
    change(&mut config);
    config
}

struct Sum(u64);

impl Game for Sum {
    fn start(&mut self, start: Start<'_>) {
        self.0 = start.seed;
    }

    fn step(&mut self, step: Step<'_>) {
        for &byte in step.inputs().filter_map(|input| input.bytes()).flatten() {
            self.0 = self.0.wrapping_mul(31).wrapping_add(byte.into());
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        buffer[..8].copy_from_slice(&self.0.to_le_bytes());
        Ok(8)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.0 = u64::from_le_bytes(state.try_into().map_err(|_| StateError)?);
        Ok(())
    }
}

pub struct Player {
    pub session: Session<'static>,
    /// Its own digest at each checkpoint.
    pub digests: Vec<(Frame, Digest)>,
    game: Sum,
    input_bytes: usize,
}

impl Player {
    pub fn new(config: &SessionConfig<'_>) -> Self {
        static PLAYERS: AtomicU64 = AtomicU64::new(0);
        let mut entropy = [0; 32];
        entropy[..8].copy_from_slice(&PLAYERS.fetch_add(1, Ordering::Relaxed).to_le_bytes());
        let session = Session::owned(config, entropy).unwrap();
        Self { session, digests: Vec::new(), game: Sum(0), input_bytes: config.room.input_bytes.into() }
    }

    /// Goes once round a game's loop, after the packets have been handled.
    pub fn update(&mut self, now: Instant, mut send: impl FnMut(&[u8])) {
        if !self.session.seats().is_empty() {
            self.session.set_input(0, &vec![(self.session.frame().0 / 3) as u8; self.input_bytes]).unwrap();
        }
        self.session.update(now, &mut self.game);
        while let Some(packet) = self.session.poll_transmit(now, &mut [0; MAX_PACKET_BYTES]) {
            send(packet);
        }
        while let Some(event) = self.session.poll_event() {
            if let Event::Checkpoint { frame, digest, .. } = event {
                self.digests.push((frame, digest));
            }
        }
    }
}

pub fn refused(refusal: Refusal) -> Status {
    Status::Closed(CloseReason::Refused(refusal))
}
