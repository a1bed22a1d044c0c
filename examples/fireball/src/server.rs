//! The server's loop: packets and actions in, the referee's decisions out.

use std::net::SocketAddr;

use kit::error::{Error, Result};
use tickwire::net::{Address, ENTROPY_BYTES, PublicKey};
use tickwire::state_sync::action::{
    self, Action, Audience, ClientId, MAX_PACKET_BYTES, Policy, ServerConfig, ServerEvent,
};
use tickwire::time::{Duration, Instant};

use crate::messages::{CAST, Cast, NEWS, News, Outbox, Refusal, Status, TAUNT, with_rules};
use crate::referee::Referee;

pub struct Server {
    pub referee: Referee,
    pub outbox: Outbox,
    actions: action::Server<'static>,
}

impl Server {
    pub fn new(policy: Policy, entropy: [u8; ENTROPY_BYTES]) -> Result<Self> {
        let actions = with_rules(policy, |rules| {
            let mut config = ServerConfig::new(rules);
            // Health travels in the status table, and should not lag behind a hit.
            config.roster_interval = Duration::from_millis(20);
            action::Server::owned(&config, entropy).map_err(Error::fault)
        })?;
        Ok(Self { referee: Referee::new()?, outbox: Vec::new(), actions })
    }

    pub fn public_key(&self) -> PublicKey {
        self.actions.public_key()
    }

    pub fn handle_packet(&mut self, now: Instant, from: SocketAddr, packet: &mut [u8]) {
        if let Some((client, pdu)) = self.actions.handle_packet(now, from.into(), packet) {
            self.referee.handle_pdu(now, client, pdu);
        }
    }

    pub fn update(&mut self, now: Instant) -> Result {
        while let Some(event) = self.actions.poll_event(now) {
            match event {
                ServerEvent::Joined(client) => self.referee.join(client),
                ServerEvent::Left(client, _) => self.referee.leave(client),
                ServerEvent::Request(client, action) => match judge(&mut self.referee, client, &action) {
                    Ok(()) => self.actions.accept(now, client).map(drop),
                    Err(refusal) => self.actions.refuse(now, client, refusal as u8),
                }
                .map_err(Error::fault)?,
                ServerEvent::Start(action) => start(&mut self.referee, now, &action)?,
                ServerEvent::Tampered(client) => drop(self.actions.kick(client)),
                _ => {}
            }
        }
        self.referee.update(now)?;
        self.publish(now)
    }

    fn publish(&mut self, now: Instant) -> Result {
        // News that finds no room waits for the next update.
        while let Some(news) = self.referee.news.front()
            && self.actions.act(now, NEWS, &news.encode(), Audience::Everyone).is_ok()
        {
            self.referee.news.pop_front();
        }
        let mut buffer = [0; MAX_PACKET_BYTES];
        for client in self.actions.clients().collect::<Vec<_>>() {
            let Some(address) = self.actions.address(client).and_then(Address::to_socket) else { continue };
            let wizard = self.referee.wizards[client.index()];
            let status = Status { health: wizard.health, score: wizard.score, address };
            self.actions.set_status(client, &status.encode()).map_err(Error::fault)?;
            for (pdu, _) in self.referee.pdus.iter().filter(|(_, except)| *except != Some(client)) {
                if let Ok((_, packet)) = self.actions.write_datagram(client, pdu, &mut buffer) {
                    self.outbox.push((address, packet.to_vec()));
                }
            }
        }
        self.referee.pdus.clear();
        while let Some((to, packet)) = self.actions.poll_transmit(now, &mut buffer) {
            self.outbox.extend(to.to_socket().map(|address| (address, packet.to_vec())));
        }
        Ok(())
    }
}

fn judge(referee: &mut Referee, client: ClientId, action: &Action<'_>) -> std::result::Result<(), Refusal> {
    match (action.kind, bytemuck::try_pod_read_unaligned::<Cast>(action.payload)) {
        (CAST, Ok(cast)) => referee.judge(action.timing.start, client, &cast),
        (TAUNT, _) => Ok(()),
        _ => Err(Refusal::Unknown),
    }
    .inspect_err(|_| referee.tally.refusals += 1)
}

fn start(referee: &mut Referee, now: Instant, action: &Action<'_>) -> Result {
    let cast = bytemuck::try_pod_read_unaligned::<Cast>(action.payload);
    let (CAST, Some(caster), Ok(cast)) = (action.kind, action.actor, cast) else { return Ok(()) };
    let fireball = (caster, action.id);
    // Nobody asked about a mutual cast, and everyone sees it already. An unlawful one can only be put out.
    if action.policy == Policy::Mutual && judge(referee, caster, action).is_err() {
        referee.news.push_back(News::Burst { fireball, place: cast.origin });
        return Ok(());
    }
    referee.launch(now, action.timing.start, fireball, &cast)
}
