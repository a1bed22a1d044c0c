//! A client's game.

use tickwire::math::{Angle, Fixed, Vec2};
use tickwire::state_sync::action;
use tickwire::state_sync::replication::{
    Client, ClientEvent, ClientId, CloseReason, DespawnReason, Motion, Object,
};
use tickwire::time::{Duration, Instant};

use crate::bot::Bot;
use crate::rules::*;

/// The share of the way to the wanted velocity that a wizard gains in a second.
const GRIP: Fixed = Fixed::from_int(5);
const LONGEST_STEP: Duration = Duration::from_millis(100);
const EFFECT_LASTS: Duration = Duration::from_secs(1);

/// What the keys or a bot ask for. A cast or a taunt is done once.
#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    pub direction: Vec2,
    pub casts: bool,
    pub taunts: bool,
    /// How far a cast is off its aim.
    pub slip: Angle,
}

/// Something brief to draw.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    Burst(Vec2),
    Down(Object),
    Taunt(Option<ClientId>),
    Refusal,
}

#[derive(Default)]
pub struct Player {
    pub intent: Intent,
    pub bot: Option<Bot>,
    pub mana: Mana,
    pub effects: Vec<(Effect, Instant)>,
    updated: Instant,
}

impl Player {
    pub fn with_bot(seed: u64) -> Self {
        Self { bot: Some(Bot::new(seed)), ..Self::default() }
    }

    pub fn update(&mut self, client: &mut Client<'_>, now: Instant) -> Result<(), CloseReason> {
        self.effects.retain(|&(_, start)| now - start < EFFECT_LASTS);
        while let Some(event) = client.poll_event(now) {
            let effect = match event {
                ClientEvent::Despawned(_, DespawnReason::Refused) => {
                    self.mana.refund();
                    Effect::Refusal
                }
                ClientEvent::Despawned(it, _) if it.kind == FIREBALL => {
                    Effect::Burst(it.motion.position.xy())
                }
                ClientEvent::Spawned(it) if it.kind == TOMB => Effect::Down(it),
                ClientEvent::Action(action::ClientEvent::Start(taunt)) => Effect::Taunt(taunt.actor),
                ClientEvent::Closed(reason) => return Err(reason),
                _ => continue,
            };
            self.effects.push((effect, now));
        }

        let step = (now - std::mem::replace(&mut self.updated, now)).min(LONGEST_STEP);
        // A call that is turned down, as when too many casts await the server, is a key that did nothing.
        if let Some(wizard) = own_wizard(client, now) {
            if let Some(bot) = &mut self.bot {
                bot.think(&mut self.intent, client, now, &wizard);
            }
            // The client has the wizard's motion, so a throw by the server needs no code here.
            let motion = walk(&wizard.motion, self.intent.direction, seconds(step));
            _ = client.set_motion(now, wizard.id, &motion);
            if self.intent.casts
                && self.mana.charges(now) > 0
                && let Some(target) = target(client, now)
                && client.spawn(now, FIREBALL, &self.aim(motion.position.xy(), &target.motion), &[]).is_ok()
            {
                self.mana.spend(now);
            }
            if self.intent.taunts {
                _ = client.actions_mut().act(now, TAUNT, &[]);
            }
        }
        (self.intent.casts, self.intent.taunts) = (false, false);
        Ok(())
    }

    /// A fireball's flight to where the target is heading.
    fn aim(&self, origin: Vec2, target: &Motion) -> Motion {
        let flight = target.position.xy().distance(origin) / FIREBALL_SPEED;
        let ahead = confine(target.position.xy() + target.velocity.xy() * flight);
        moving(origin, Vec2::from_angle((ahead - origin).angle() + self.intent.slip) * FIREBALL_SPEED)
    }
}

/// `None` while it is down.
pub fn own_wizard(client: &Client<'_>, now: Instant) -> Option<Object> {
    client.objects(now).find(|it| it.kind == WIZARD && it.owner == client.id())
}

/// The nearest other wizard.
pub fn target(client: &Client<'_>, now: Instant) -> Option<Object> {
    let own = own_wizard(client, now)?;
    let others = client.objects(now).filter(|it| it.kind == WIZARD && it.id != own.id);
    others.min_by_key(|it| it.motion.position.distance(own.motion.position))
}

/// A wizard's motion after `step` seconds of turning towards `direction`, or of stopping if that is zero.
fn walk(motion: &Motion, direction: Vec2, step: Fixed) -> Motion {
    let (place, velocity) = (confine(motion.position.xy()), motion.velocity.xy());
    let velocity = velocity + (direction.normalize() * WALK_SPEED - velocity) * (GRIP * step);
    // It slows down so as to stop at a wall.
    let horizon = seconds(LONGEST_STEP);
    moving(place, (confine(place + velocity * horizon) - place) / horizon)
}
