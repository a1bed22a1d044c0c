//! Three opponents inside this process. Each is a whole client: one hosts on loopback, and the others have lag of their own.

use planes_rules::{ROOM, TICK_HZ};
use terminal_ui::error::Result;
use terminal_ui::impairment::Impairment;
use tickwire::auth::Key;
use tickwire::frame_sync::{NodeConfig, Session};
use tickwire::sim::Bot;
use tickwire::time::Instant;
use tickwire_host::client::Client;

use crate::game::{Dogfight, own_seat, press};

const GUEST_LAGS_MS: [u64; 2] = [20, 40];

pub struct Bots {
    pub address: String,
    pilots: Vec<(Client, Dogfight)>,
}

impl Bots {
    pub fn new(key: Option<Key>) -> Result<Self> {
        let mut config = NodeConfig::new(ROOM);
        config.session.key = key;
        let host = Client::host("127.0.0.1:0", &config)?;
        let address = host.local_addr().expect("a host has a socket").to_string();
        let mut pilots = vec![(host, Dogfight::new(None))];
        for lag_ms in GUEST_LAGS_MS {
            let mut guest = Client::connect(&address, &config.session)?;
            guest.impair(Some(Impairment { lag_ms, loss_percent: 0.0 }.link()));
            pilots.push((guest, Dogfight::new(None)));
        }
        Ok(Self { address, pilots })
    }

    pub fn update(&mut self, now: Instant) {
        // Nothing waits on their sockets, so a second round takes what they sent each other in the first.
        for _ in 0..2 {
            for (client, game) in &mut self.pilots {
                fly_gently(client.session_mut(), game);
                // If the room fails, the player's own client says why.
                _ = client.update_at(now, game);
            }
        }
    }

    pub fn next_deadline(&self) -> Instant {
        self.pilots.iter().map(|(client, _)| client.next_deadline()).fold(Instant::MAX, Instant::min)
    }
}

/// The bots take turns to doze for a second. Wide awake, they are too much for someone who steers by taps.
fn fly_gently(session: &mut Session<'_>, game: &mut Dogfight) {
    let second = (game.world.tick / TICK_HZ) as usize;
    match own_seat(session) {
        Some(seat) if (second + seat).is_multiple_of(GUEST_LAGS_MS.len() + 1) => press(session, 0),
        _ => game.control(session),
    }
}
