//! The game loop: one session and its game, behind a link that can be made worse.

use kit::error::Result;
use kit::impairment::Impairment;
use tickwire::frame_sync::{MAX_PACKET_BYTES, Session, SessionConfig};
use tickwire::sim::{Bot, Pipe};
use tickwire::time::Instant;

use crate::game::Dogfight;

pub struct Client {
    pub session: Session<'static>,
    pub game: Dogfight,
    /// To the relay.
    pub up: Pipe,
    /// From the relay.
    pub down: Pipe,
}

impl Client {
    pub fn new(config: &SessionConfig<'_>, game: Dogfight, impairment: Impairment) -> Result<Self> {
        Ok(Self {
            session: Session::owned(config, tickwire_host::entropy()?)?,
            game,
            up: Pipe::new(impairment.link(), getrandom::u64()?),
            down: Pipe::new(impairment.link(), getrandom::u64()?),
        })
    }

    /// Lets the bot choose the next input.
    pub fn autopilot(&mut self) {
        self.game.control(&mut self.session);
    }

    /// Goes once round the loop. Set the input first.
    pub fn update(&mut self, now: Instant) {
        while let Some(packet) = self.down.receive(now) {
            self.session.handle_packet(now, packet);
        }
        self.session.update(now, &mut self.game);
        self.game.feed.confirm(self.session.confirmed_frame());

        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some(packet) = self.session.poll_transmit(now, &mut buffer) {
            self.up.send(now, packet);
        }
    }

    pub fn next_deadline(&self) -> Instant {
        self.session.next_deadline().min(self.up.next_deadline()).min(self.down.next_deadline())
    }
}
