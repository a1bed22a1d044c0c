//! The server and the clients of this process, over UDP.

use terminal_ui::error::{Error, Result};
use terminal_ui::impairment::Impairment;
use tickwire::state_sync::replication::CloseReason;
use tickwire::time::{Duration, Instant};
use tickwire_host::replication::{Client, Server};

use crate::cli::Args;
use crate::player::Player;
use crate::referee::Referee;

/// How often to update. With several sockets and a keyboard, there is no single one to wait on.
pub const POLL_PERIOD: Duration = Duration::from_millis(2);

pub struct Party {
    pub server: Option<(Server, Referee)>,
    pub players: Vec<(Client, Player)>,
    address: String,
}

impl Party {
    /// So many bots, with a server unless the flags name one to connect to.
    pub fn new(args: &Args, bots: u8) -> Result<Self> {
        let (server, address) = match &args.connect {
            Some(address) => (None, address.clone()),
            None => {
                let listen = args.listen.map_or("127.0.0.1:0".into(), |address| address.to_string());
                let mut server = (args.with_configs(|config, _| Server::bind(&listen, config)))
                    .map_err(|error| Error::Fault(format!("cannot listen on {listen}: {error}")))?;
                let referee = Referee::new(&mut server, Instant::ZERO).map_err(Error::fault)?;
                let address = server.address();
                (Some((server, referee)), address)
            }
        };
        let mut players = Vec::new();
        for _ in 0..bots {
            let client = (args.with_configs(|_, config| Client::connect(&address, config)))
                .map_err(|error| Error::Input(format!("cannot use --connect {address:?}: {error}")))?;
            players.push((client, Player::with_bot(getrandom::u64()?)));
        }
        let mut party = Self { server, players, address };
        party.impair(args.impairment());
        Ok(party)
    }

    pub fn impair(&mut self, impairment: Impairment) {
        let link = Some(impairment.link());
        match &mut self.server {
            Some((server, _)) => server.impair(link),
            None => self.players.iter_mut().for_each(|(client, _)| client.impair(link.clone())),
        }
    }

    /// Fails if a player's connection has ended.
    pub fn update(&mut self, now: Instant) -> Result {
        if let Some((server, referee)) = &mut self.server {
            server.receive_at(now);
            referee.update(server, now).map_err(Error::fault)?;
            server.send();
        }
        for (client, player) in &mut self.players {
            client.receive_at(now);
            player.update(client, now).map_err(|reason| {
                let hint = if reason == CloseReason::Rules { "; give both the same --policy" } else { "" };
                Error::Fault(format!("no game at {}: {reason}{hint}", self.address))
            })?;
            client.send();
        }
        Ok(())
    }

    /// Tells the other processes, so that they need not wait for a timeout.
    pub fn leave(&mut self) {
        match &mut self.server {
            Some((server, _)) => server.close(),
            None => self.players.iter_mut().for_each(|(client, _)| client.leave()),
        }
    }
}
