//! The server and the clients that live in this process.

use std::net::{Ipv4Addr, SocketAddr};

use kit::error::{Error, Result};
use kit::impairment::Impairment;
use tickwire::math::Rng;
use tickwire::net::{ENTROPY_BYTES, PublicKey};
use tickwire::state_sync::action::{ClientId, CloseReason};
use tickwire::time::{Duration, Instant};
use tickwire_host::client::take_key;
use tickwire_host::entropy;
use tickwire_host::udp::{UdpSocket, resolve};

use crate::bot::Bot;
use crate::cli::Args;
use crate::client::Client;
use crate::server::Server;
use crate::wires::{Port, Wires};

pub struct Player {
    pub client: Client,
    pub bot: Option<Bot>,
    /// No two machines' clocks agree, so neither do these.
    skew: Duration,
    port: Port,
}

pub struct Party {
    pub players: Vec<Player>,
    pub wires: Wires,
    server: Option<(Server, Port)>,
    server_address: SocketAddr,
    /// The key that the players pin.
    pub server_key: Option<PublicKey>,
    rng: Rng,
    is_virtual: bool,
}

impl Party {
    /// A server and no players on a virtual network, where the same seed gives the same match.
    pub fn imaginary(args: &Args) -> Result<Self> {
        let (server, port) = (Server::new(args.policy.into(), [0; ENTROPY_BYTES])?, Port::imaginary(0));
        Ok(Self { is_virtual: true, ..Self::new(args, port.address, Some((server, port)), args.seed) })
    }

    /// No players yet over UDP, with a server unless the flags name one to connect to.
    pub fn real(args: &Args) -> Result<Self> {
        if let Some(server) = &args.connect {
            let mut server_key = None;
            let address = take_key(server, &mut server_key)
                .and_then(|place| resolve(&place))
                .map_err(|error| Error::Input(format!("cannot use --connect {server:?}: {error}")))?;
            return Ok(Self { server_key, ..Self::new(args, address, None, getrandom::u64()?) });
        }
        let listen = args.listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        let port = UdpSocket::bind(listen)
            .and_then(Port::new)
            .map_err(|error| Error::Fault(format!("cannot listen on {listen}: {error}")))?;
        let address = resolve(&port.address.to_string())?;
        let server = Server::new(args.policy.into(), entropy()?)?;
        Ok(Self::new(args, address, Some((server, port)), getrandom::u64()?))
    }

    fn new(args: &Args, server_address: SocketAddr, server: Option<(Server, Port)>, seed: u64) -> Self {
        let (wires, rng) = (Wires::new(args.impairment(), seed), Rng::new(!seed));
        let server_key = server.as_ref().map(|(server, _)| server.public_key());
        Self { players: Vec::new(), server, server_address, server_key, wires, rng, is_virtual: false }
    }

    pub fn add_player(&mut self, args: &Args, is_bot: bool) -> Result {
        let port = match self.is_virtual {
            true => Port::imaginary(self.players.last().map_or(1, |last| last.port.address.port() + 1)),
            false => Port::new(UdpSocket::bind_for(self.server_address)?)?,
        };
        let rng = &mut self.rng;
        // Keys come from this, so only a virtual match may take it from the seed.
        let entropy =
            if self.is_virtual { std::array::from_fn(|_| rng.next_u32() as u8) } else { entropy()? };
        self.players.push(Player {
            client: Client::new(
                (self.server_address, self.server_key),
                args.policy.into(),
                args.smoother.into(),
                entropy,
            )?,
            bot: is_bot.then(|| Bot::new(rng.next_u32().into())),
            skew: Duration::from_secs(10) + Duration::from_micros(rng.next_u32().into()),
            port,
        });
        Ok(())
    }

    pub fn update(&mut self, now: Instant) -> Result {
        if let Some((server, port)) = &mut self.server {
            self.wires.receive(now, port, |from, packet| server.handle_packet(now, from, packet));
            server.update(now)?;
            self.wires.send(now, port, &mut server.outbox);
        }
        for Player { client, bot, skew, port } in &mut self.players {
            self.wires.receive(now, port, |_, packet| client.handle_packet(now + *skew, packet));
            if let Some(bot) = bot {
                bot.play(client);
            }
            client.update(now + *skew)?;
            self.wires.send(now, port, &mut client.outbox);
        }
        Ok(())
    }

    /// Says goodbye. Go on updating until [`Party::has_left`].
    pub fn leave(&mut self) {
        // The last packets must not wait in a pipe that nobody will empty.
        self.wires.set_impairment(Impairment::default());
        self.players.iter_mut().for_each(|Player { client, .. }| client.actions.leave(client.now));
    }

    pub fn has_left(&self) -> bool {
        self.players.iter().all(|player| player.client.closed.is_some())
    }

    pub fn server(&self) -> Option<&Server> {
        self.server.as_ref().map(|(server, _)| server)
    }

    pub fn server_address(&self) -> SocketAddr {
        self.server_address
    }

    /// The client that owns a wizard, if it is in this process.
    pub fn owner(&self, wizard: ClientId) -> Option<&Client> {
        self.players.iter().map(|player| &player.client).find(|client| client.actions.id() == Some(wizard))
    }

    /// Fails if a player's connection has ended other than by its own wish.
    pub fn check(&self) -> Result {
        let mut reasons = self.players.iter().filter_map(|player| player.client.closed);
        let Some(reason) = reasons.find(|&reason| reason != CloseReason::Quit) else { return Ok(()) };
        let hint = if reason == CloseReason::Rules { "; give both the same --policy" } else { "" };
        Err(Error::Fault(format!("no game at {}: {reason}{hint}", self.server_address)))
    }
}
