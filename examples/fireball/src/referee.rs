//! The server's game.

use tickwire::math::{Fixed, Vec2};
use tickwire::state_sync::action;
use tickwire::state_sync::replication::{CallError, ClientId, Motion, Object, Server, ServerEvent};
use tickwire::time::{Duration, Instant};

use crate::rules::*;

const STARTS: [(i32, i32); WIZARDS] =
    [(-30, -14), (30, 14), (-30, 16), (30, -16), (-9, -15), (9, 15), (-31, 1), (31, -1)];
/// A hit throws its victim this far, and it slides on from there.
const THROW: Fixed = Fixed::from_int(4);
/// A fall counts for whoever hit the wizard this recently.
const CREDIT: Duration = Duration::from_secs(2);
/// A cast may come this early for its mana, since the one before may have been held up.
const LEEWAY: Duration = Duration::from_millis(450);

type Result = std::result::Result<(), CallError>;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub casts: u32,
    pub refusals: u32,
    pub hits: u32,
    /// Fireballs that met each other.
    pub clashes: u32,
    pub falls: u32,
    /// Each wizard's points in all rounds.
    pub points: [u32; WIZARDS],
    pub winner: Option<ClientId>,
}

#[derive(Default)]
pub struct Referee {
    pub tally: Tally,
    mana: [Mana; WIZARDS],
    last_hits: [Option<(ClientId, Instant)>; WIZARDS],
}

impl Referee {
    /// Builds the arena.
    pub fn new(server: &mut Server<'_>, now: Instant) -> std::result::Result<Self, CallError> {
        let (side, end) = (Vec2::new(ARENA.x, Fixed::ZERO), Vec2::new(Fixed::ZERO, ARENA.y));
        let walls = [(SIDE_WALL, side), (SIDE_WALL, -side), (END_WALL, end), (END_WALL, -end)];
        for (kind, centre) in walls.into_iter().chain((FIRST_PIT..).zip(PITS.map(|(centre, _)| centre))) {
            server.spawn(now, kind, None, &moving(centre, Vec2::ZERO), &[])?;
        }
        Ok(Self::default())
    }

    pub fn update(&mut self, server: &mut Server<'_>, now: Instant) -> Result {
        while let Some(event) = server.poll_event(now) {
            match event {
                ServerEvent::Joined(client) => {
                    server.spawn(now, CARD, Some(client), &Motion::REST, &[0])?;
                    self.revive(server, now, client)?;
                }
                ServerEvent::Despawned(Object { kind: TOMB, owner: Some(client), .. }) => {
                    // This fails, and may, if the tomb has gone because its owner has.
                    _ = self.revive(server, now, client);
                }
                ServerEvent::Spawned(Object { id, owner: Some(caster), .. }) => {
                    let mana = &mut self.mana[caster.index()];
                    if mana.charges(now + LEEWAY) > 0 {
                        mana.spend(now);
                        self.tally.casts += 1;
                    } else {
                        server.despawn(now, id)?;
                        self.tally.refusals += 1;
                    }
                }
                ServerEvent::Hit(fireball, wizard) if wizard.kind == WIZARD => {
                    self.hit(server, now, &fireball, &wizard)?
                }
                ServerEvent::Hit(_, Object { kind: FIREBALL, .. }) => self.tally.clashes += 1,
                ServerEvent::Entered(wizard, Object { kind: FIRST_PIT.., .. }) => {
                    self.tally.falls += 1;
                    self.take_down(server, now, &wizard, true)?;
                }
                ServerEvent::Action(action::ServerEvent::Request(client, _)) => {
                    _ = server.actions_mut().accept(now, client);
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn revive(&mut self, server: &mut Server<'_>, now: Instant, client: ClientId) -> Result {
        let (x, y) = STARTS[client.index()];
        (self.mana[client.index()], self.last_hits[client.index()]) = Default::default();
        server.spawn(now, WIZARD, Some(client), &moving(point(x, y), Vec2::ZERO), &[FULL_HEALTH]).map(drop)
    }

    fn hit(&mut self, server: &mut Server<'_>, now: Instant, fireball: &Object, wizard: &Object) -> Result {
        let victim = wizard.owner.ok_or(CallError::NotFound)?;
        self.last_hits[victim.index()] = fireball.owner.map(|caster| (caster, now));
        self.tally.hits += 1;
        if value(wizard) <= 1 {
            return self.take_down(server, now, wizard, false);
        }
        let direction = fireball.motion.velocity.xy().normalize();
        let place = confine(wizard.motion.position.xy() + direction * THROW);
        server.set_state(now, wizard.id, &[value(wizard) - 1])?;
        server.teleport(now, wizard.id, &moving(place, direction * WALK_SPEED))
    }

    fn take_down(
        &mut self,
        server: &mut Server<'_>,
        now: Instant,
        wizard: &Object,
        has_fallen: bool,
    ) -> Result {
        let victim = wizard.owner.ok_or(CallError::NotFound)?;
        let scorer =
            self.last_hits[victim.index()].filter(|&(_, time)| now - time < CREDIT).map(|(it, _)| it);
        let state = Vec::from_iter([has_fallen.into()].into_iter().chain(scorer.map(|it| it.0 as u8)));
        server.despawn(now, wizard.id)?;
        let place = moving(confine(wizard.motion.position.xy()), Vec2::ZERO);
        // This fails, and may, if its owner has just left.
        _ = server.spawn(now, TOMB, Some(victim), &place, &state);
        scorer.map_or(Ok(()), |scorer| self.score(server, now, scorer))
    }

    fn score(&mut self, server: &mut Server<'_>, now: Instant, scorer: ClientId) -> Result {
        let cards = Vec::from_iter(server.objects(now).filter(|it| it.kind == CARD));
        let Some(card) = cards.iter().find(|card| card.owner == Some(scorer)) else { return Ok(()) };
        self.tally.points[scorer.index()] += 1;
        if value(card) + 1 < WINNING_SCORE {
            return server.set_state(now, card.id, &[value(card) + 1]);
        }
        self.tally.winner = Some(scorer);
        _ = server.spawn(now, CROWN, Some(scorer), &Motion::REST, &[]);
        cards.iter().try_for_each(|card| server.set_state(now, card.id, &[0]))
    }
}
