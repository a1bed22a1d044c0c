//! One player's loop, and its picture of the game.

use std::net::SocketAddr;

use kit::error::{Error, Result};
use tickwire::math::{Angle, Fixed, Vec2};
use tickwire::net::{ENTROPY_BYTES, PublicKey};
use tickwire::schedule::{self, Missed, Scheduler, Trigger};
use tickwire::state_sync::action::{
    self, Action, ClientConfig, ClientEvent, ClientId, CloseReason, Destination, MAX_PACKET_BYTES, Policy,
    Timing,
};
use tickwire::state_sync::reckon::{Motion, Replicas, ReplicasConfig, Sender, SenderConfig, Smoother};
use tickwire::time::{Duration, Instant};

use crate::messages::*;
use crate::rules::*;

/// The least time between two casts or taunts, so that a held key does not spend all the mana at once.
const COOLDOWN: Duration = Duration::from_millis(300);

/// What a player does. A cast or a taunt is taken once.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub direction: Vec2,
    pub casts: bool,
    pub taunts: bool,
    /// How far off its aim is.
    pub slip: Angle,
}

/// Something that is shown until its action ends.
#[derive(Clone, Copy, Debug)]
pub enum Sight {
    Fireball(FireballId, Cast),
    Taunt(ClientId),
    News(News),
}

/// A wizard as this client shows it.
#[derive(Clone, Copy)]
pub struct Figure {
    pub id: ClientId,
    pub status: Status,
    pub position: Vec2,
    pub velocity: Vec2,
}

pub struct Client {
    pub actions: action::Client<'static>,
    pub replicas: Replicas<'static>,
    pub intent: Intent,
    /// Where this client's own wizard truly is.
    pub motion: Motion,
    pub mana: Mana,
    pub sights: Vec<(Sight, Timing)>,
    /// The last refusal's code and time.
    pub refusal: Option<(u8, Instant)>,
    pub closed: Option<CloseReason>,
    pub outbox: Outbox,
    /// The time of the last update.
    pub now: Instant,
    server: SocketAddr,
    sender: Option<Sender>,
    ticks: Scheduler<'static>,
    next_action: Instant,
}

impl Client {
    pub fn new(
        (server, server_key): (SocketAddr, Option<PublicKey>),
        policy: Policy,
        smoother: Smoother,
        entropy: [u8; ENTROPY_BYTES],
    ) -> Result<Self> {
        let actions = with_rules(policy, |rules| {
            let mut config = ClientConfig::new(rules, size_of::<Mana>() as u16);
            config.server_key = server_key;
            action::Client::owned(&config, entropy)
        });
        let mut config = ReplicasConfig::new(WIZARDS as u32);
        (config.format, config.smoother) = (FORMAT, smoother);
        Ok(Self {
            actions: actions.map_err(Error::fault)?,
            replicas: Replicas::owned(&config).map_err(Error::fault)?,
            intent: Intent::default(),
            motion: Motion::REST,
            mana: Mana::default(),
            sights: Vec::new(),
            refusal: None,
            closed: None,
            outbox: Vec::new(),
            now: Instant::ZERO,
            server,
            sender: None,
            ticks: Scheduler::owned(&schedule::SchedulerConfig::new(1)).map_err(Error::fault)?,
            next_action: Instant::ZERO,
        })
    }

    pub fn handle_packet(&mut self, now: Instant, packet: &mut [u8]) {
        let Some(mut datagram) = self.actions.handle_packet(now, packet).filter(|it| it.sender.is_none())
        else {
            return;
        };
        // PDUs are on the server's clock.
        let time = self.actions.server_time(now);
        let (Ok(pdu), Some(sender)) = (FORMAT.decode(time, &mut datagram.bytes), &mut self.sender) else {
            return;
        };
        if let Some(path) = sender.handle_correction(&pdu) {
            self.motion = path.motion_at(time.max(path.start()));
        } else if self.actions.id() != Some(ClientId(pdu.id as u16)) {
            // A PDU that is late or repeated is dropped, and does no harm.
            let _ = self.replicas.handle_pdu(time, pdu.id, &pdu);
        }
    }

    pub fn update(&mut self, now: Instant) -> Result {
        self.now = now;
        while self.ticks.poll_run(now).is_some() {
            self.tick(now);
        }
        self.handle_events(now)?;
        while self.replicas.poll_expired(self.actions.server_time(now)).is_some() {}
        self.sights.retain(|(_, timing)| timing.elapsed(now) < timing.duration);

        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some((destination, packet)) = self.actions.poll_transmit(now, &mut buffer) {
            let address = match destination {
                Destination::Server => Some(self.server),
                Destination::Peer(peer) => self.status(peer).map(|status| status.address),
                _ => None,
            };
            self.outbox.extend(address.map(|address| (address, packet.to_vec())));
        }
        Ok(())
    }

    fn tick(&mut self, now: Instant) {
        let Intent { direction, casts, taunts, .. } = self.intent;
        (self.intent.casts, self.intent.taunts) = (false, false);
        let is_up = self.actions.id().and_then(|me| self.status(me)).is_some_and(|status| status.health > 0);
        self.motion = walk(&self.motion, if is_up { direction } else { Vec2::ZERO });

        let (time, mut buffer) = (self.actions.server_time(now), [0; MAX_PACKET_BYTES]);
        if let Some(Ok(Some(pdu))) = self.sender.as_mut().map(|sender| sender.poll_pdu(time, &self.motion))
            && let Some(bytes) = encode_pdu(&pdu)
            && let Ok(packet) = self.actions.write_datagram(Destination::Server, &bytes, &mut buffer)
        {
            self.outbox.push((self.server, packet.to_vec()));
        }

        // The game changes only when the action starts, which is the policy's business.
        let cast = self.aim().filter(|_| casts && self.mana.charges(now) > 0);
        if is_up && now >= self.next_action && (cast.is_some() || taunts) {
            let (kind, payload) =
                cast.as_ref().map_or((TAUNT, &[][..]), |cast| (CAST, bytemuck::bytes_of(cast)));
            if self.actions.act(now, kind, payload).is_ok() {
                self.next_action = now + COOLDOWN;
            }
        }
    }

    fn handle_events(&mut self, now: Instant) -> Result {
        while let Some(event) = self.actions.poll_event(now) {
            match event {
                ClientEvent::Connected(me) => self.enter(now, me)?,
                ClientEvent::Save(state) => state.copy_from_slice(bytemuck::bytes_of(&self.mana.0)),
                ClientEvent::Load(state) => self.mana = Mana(bytemuck::pod_read_unaligned(state)),
                ClientEvent::Start(action) => {
                    let Action { timing, is_replay, .. } = action;
                    if let Some(sight) = sight(&action) {
                        self.start(sight, timing, is_replay);
                    }
                }
                ClientEvent::Refused { id, code, .. } => {
                    self.refusal = Some((code, now));
                    self.actions.id().into_iter().for_each(|me| self.put_out((me, id)));
                }
                ClientEvent::PeerJoined(_) => self.sender.iter_mut().for_each(Sender::announce),
                ClientEvent::PeerLeft(peer) => self.replicas.remove_owner(peer.0.into()),
                ClientEvent::Closed(reason) => self.closed = Some(reason),
                _ => {}
            }
        }
        Ok(())
    }

    fn enter(&mut self, now: Instant, me: ClientId) -> Result {
        let mut config = SenderConfig::new(me.0.into());
        (config.format, config.model, config.threshold) = (FORMAT, None, Fixed::from_ratio(1, 3));
        config.heartbeat = Duration::from_secs(2);
        (self.sender, self.motion) = (Some(Sender::new(&config).map_err(Error::fault)?), spawn(me));
        self.ticks.add(Trigger::hertz(now, TICK_HZ).missed(Missed::Skip), 0).map(drop).map_err(Error::fault)
    }

    fn start(&mut self, sight: Sight, timing: Timing, is_replay: bool) {
        match sight {
            Sight::Fireball((caster, _), _) if Some(caster) == self.actions.id() => {
                self.mana.spend(timing.start)
            }
            Sight::News(News::Burst { fireball, .. }) => self.put_out(fireball),
            _ => {}
        }
        // A mutual cast comes by another road than the news of its end, and can be the later.
        let has_ended = |(seen, _): &(Sight, Timing)| matches!((seen, sight), (Sight::News(News::Burst { fireball, .. }), Sight::Fireball(id, _)) if *fireball == id);
        if !is_replay && !self.sights.iter().any(has_ended) {
            self.sights.push((sight, timing));
        }
    }

    fn put_out(&mut self, fireball: FireballId) {
        self.sights.retain(|(sight, _)| !matches!(sight, Sight::Fireball(id, _) if *id == fireball));
    }

    pub fn status(&self, wizard: ClientId) -> Option<Status> {
        Status::decode(self.actions.peer(wizard)?.status)
    }

    /// Every wizard that this client knows the place of, its own included.
    pub fn figures(&self) -> impl Iterator<Item = Figure> {
        let time = self.actions.server_time(self.now);
        self.actions.peers().filter_map(move |peer| {
            let is_own = Some(peer.id) == self.actions.id();
            let motion =
                if is_own { self.motion } else { self.replicas.get(peer.id.0.into())?.motion_at(time) };
            let (position, velocity) = (motion.position.xy(), motion.velocity.xy());
            Some(Figure { id: peer.id, status: Status::decode(peer.status)?, position, velocity })
        })
    }

    /// The nearest other wizard that is up.
    pub fn target(&self) -> Option<Figure> {
        let others = self.figures().filter(|it| Some(it.id) != self.actions.id() && it.status.health > 0);
        others.min_by_key(|it| it.position.distance(self.motion.position.xy()))
    }

    /// A cast at where the target is heading.
    fn aim(&self) -> Option<Cast> {
        let (origin, target) = (self.motion.position.xy(), self.target()?);
        let ahead = target.position + target.velocity * (target.position.distance(origin) / FIREBALL_SPEED);
        Some(Cast { origin, heading: (confine(ahead, ARENA) - origin).angle() + self.intent.slip })
    }
}

fn sight(action: &Action<'_>) -> Option<Sight> {
    match (action.kind, action.actor) {
        (_, Some(actor)) if actor.index() >= WIZARDS => None,
        (CAST, Some(caster)) => {
            Some(Sight::Fireball((caster, action.id), bytemuck::try_pod_read_unaligned(action.payload).ok()?))
        }
        (TAUNT, Some(wizard)) => Some(Sight::Taunt(wizard)),
        (NEWS, None) => News::decode(action.payload).map(Sight::News),
        _ => None,
    }
}
