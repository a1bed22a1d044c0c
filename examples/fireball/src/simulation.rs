//! The same game on virtual time with no sockets, where the same seed gives the same match.

use terminal_ui::error::{Error, Result};
use tickwire::math::Rng;
use tickwire::net::Address;
use tickwire::sim::{LinkProfile, Pipe};
use tickwire::state_sync::replication::{Client, MAX_PACKET_BYTES, Server};
use tickwire::time::{Duration, Instant};

use crate::cli::Args;
use crate::player::Player;
use crate::referee::Referee;

const STEP: Duration = Duration::from_millis(4);

pub struct Simulation {
    pub now: Instant,
    pub server: Server<'static>,
    pub referee: Referee,
    pub players: Vec<(Client<'static>, Player)>,
    /// Each player's way up and down.
    pipes: Vec<[Pipe; 2]>,
    link: LinkProfile,
    rng: Rng,
}

impl Simulation {
    /// A server and no players. Keys come from the entropy, so only a simulation may make that up.
    pub fn new(args: &Args) -> Result<Self> {
        let mut server =
            args.with_configs(|config, _| Server::owned(config, [0; 32])).map_err(Error::fault)?;
        let referee = Referee::new(&mut server, Instant::ZERO).map_err(Error::fault)?;
        let (link, rng) = (args.impairment().link(), Rng::new(args.seed));
        Ok(Self { now: Instant::ZERO, server, referee, players: Vec::new(), pipes: Vec::new(), link, rng })
    }

    pub fn add_bot(&mut self, args: &Args) -> Result {
        let entropy = std::array::from_fn(|_| self.rng.next_u32() as u8);
        let client = args.with_configs(|_, config| Client::owned(config, entropy)).map_err(Error::fault)?;
        self.players.push((client, Player::with_bot(self.rng.next_u32().into())));
        self.pipes.push([(); 2].map(|()| Pipe::new(self.link.clone(), self.rng.next_u32().into())));
        Ok(())
    }

    pub fn step(&mut self) -> Result {
        self.now += STEP;
        let (now, mut buffer) = (self.now, [0; MAX_PACKET_BYTES]);
        for (number, ((client, player), [up, down])) in
            (0..).zip(self.players.iter_mut().zip(&mut self.pipes))
        {
            while let Some(packet) = down.receive(now) {
                client.handle_packet(now, &mut packet.to_vec());
            }
            player.update(client, now).map_err(Error::fault)?;
            while let Some(packet) = client.poll_transmit(now, &mut buffer) {
                up.send(now, packet);
            }
            while let Some(packet) = up.receive(now) {
                self.server.handle_packet(now, Address::link(number), &mut packet.to_vec());
            }
        }
        self.referee.update(&mut self.server, now).map_err(Error::fault)?;
        while let Some((to, packet)) = self.server.poll_transmit(now, &mut buffer) {
            to.to_link().into_iter().for_each(|number| self.pipes[number as usize][1].send(now, packet));
        }
        Ok(())
    }
}
