//! A relay and three bots inside this process. Each bot is a whole client, with lag of its own.

use std::collections::VecDeque;

use kit::error::Result;
use kit::impairment::Impairment;
use planes_rules::{ROOM, TICK_HZ};
use tickwire::frame_sync::{Address, MAX_PACKET_BYTES, Relay, RelayConfig, SessionConfig};
use tickwire::time::Instant;
use tickwire_host::client::Transport;

use super::Client;
use crate::game::{Dogfight, own_seat, press};

const BOT_LAGS_MS: [u64; 3] = [15, 30, 45];
/// A bot's link is its place in the list, and the player's comes next.
const PLAYER_LINK: u32 = BOT_LAGS_MS.len() as u32;

pub struct Embedded {
    relay: Relay<'static>,
    bots: Vec<Client>,
    /// The player's packets, to the relay and from it.
    up: Vec<Vec<u8>>,
    down: VecDeque<Vec<u8>>,
    received: Vec<u8>,
}

impl Embedded {
    pub fn new() -> Result<Self> {
        let bot = |lag_ms| {
            let impairment = Impairment { lag_ms, loss_percent: 0.0 };
            Client::new(&SessionConfig::new(ROOM), Dogfight::new(None), impairment)
        };
        Ok(Self {
            relay: Relay::owned(&RelayConfig::new(ROOM), tickwire_host::entropy()?)?,
            bots: BOT_LAGS_MS.into_iter().map(bot).collect::<Result<_>>()?,
            up: Vec::new(),
            down: VecDeque::new(),
            received: Vec::new(),
        })
    }
}

impl Transport for Embedded {
    fn send(&mut self, packet: &[u8]) {
        self.up.push(packet.into());
    }

    fn receive(&mut self) -> Option<&[u8]> {
        self.received = self.down.pop_front()?;
        Some(&self.received)
    }

    fn wait(&mut self, timeout: std::time::Duration) {
        if self.down.is_empty() {
            std::thread::sleep(timeout);
        }
    }

    fn advance(&mut self, now: Instant) {
        for packet in self.up.drain(..) {
            self.relay.handle_packet(now, Address::link(PLAYER_LINK), &packet);
        }
        for (link, bot) in (0..).zip(&mut self.bots) {
            fly_gently(bot);
            bot.update(now);
            while let Some(packet) = bot.up.receive(now) {
                self.relay.handle_packet(now, Address::link(link), packet);
            }
        }
        self.relay.advance(now);
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some((to, packet)) = self.relay.poll_transmit(now, &mut buffer) {
            match to.to_link().and_then(|link| self.bots.get_mut(link as usize)) {
                Some(bot) => bot.down.send(now, packet),
                None => self.down.push_back(packet.into()),
            }
        }
    }

    fn next_deadline(&self) -> Instant {
        self.bots.iter().map(Client::next_deadline).fold(self.relay.next_deadline(), Instant::min)
    }
}

/// The bots take turns to doze for a second. Wide awake, they are too much for someone who steers by taps.
fn fly_gently(bot: &mut Client) {
    let second = (bot.game.world.tick / TICK_HZ) as usize;
    match own_seat(&bot.session) {
        Some(seat) if (second + seat).is_multiple_of(BOT_LAGS_MS.len()) => press(&mut bot.session, 0),
        _ => bot.autopilot(),
    }
}
