//! A room that its players host, over links or on a radio.

use tickwire::frame_sync::{Address, Entry, Frame, Relay, RelayEvent, Status};
use tickwire::sim::{AirStats, LinkProfile, Party};
use tickwire::time::{Duration, Instant};

use super::bot::Player;
use super::network::{Machine, Network};
use super::plan::Plan;
use crate::failure::{Failure, Result};

/// More than a station listens before it hosts.
const HEAD_START: Duration = Duration::from_secs(1);

pub struct Hosted {
    party: Party<Player>,
    end: Frame,
    handovers: Vec<Handover>,
}

struct Handover {
    since: Instant,
    /// The lost host, and how far its log went.
    host: usize,
    confirmed: Frame,
    /// Those who were playing, and have yet to confirm a new frame.
    awaited: Vec<usize>,
    length: Option<Duration>,
}

fn address(player: usize) -> Option<Address> {
    Some(Address::link(player as u32))
}

impl Handover {
    fn watch(&mut self, party: &Party<Player>) {
        self.awaited.retain(|&index| {
            let player = &party.players[index];
            let (session, has_moved) = (player.session(), player.node().host() != address(self.host));
            let goes_on =
                session.confirmed_frame() > self.confirmed || matches!(session.status(), Status::Ended(_));
            !(player.is_off() || (has_moved && goes_on))
        });
        if self.awaited.is_empty() {
            self.length.get_or_insert(party.now() - self.since);
        }
    }
}

impl Hosted {
    /// Of several hosts, such as one that was frozen and its heir, the one with most guests.
    fn host(&self) -> Option<(usize, &Relay<'static>)> {
        let on = || self.party.players.iter().enumerate().filter(|(_, player)| !player.is_off());
        let guests = |host| on().filter(|(_, player)| player.node().host() == address(host)).count();
        let hosts = on().filter_map(|(index, player)| Some((index, player.node().relay()?)));
        hosts.max_by(|(a, of_a), (b, of_b)| (guests(*a), of_a.frame().0).cmp(&(guests(*b), of_b.frame().0)))
    }

    /// Tells each host where to end. Its log keeps that for the heirs, unless it is lost with the host.
    fn set_end(&mut self) {
        for player in self.party.players.iter_mut().filter(|player| player.is_hosting()) {
            // It fails only once the game is over.
            player.relay_mut().into_iter().for_each(|relay| _ = relay.end_at(self.end));
        }
    }

    fn hosts(&self) -> u64 {
        self.party.players.iter().fold(0, |bits, player| bits << 1 | u64::from(player.is_hosting()))
    }
}

impl Network for Hosted {
    fn new(plan: &Plan<'_>, recorder: impl FnMut(Entry<'_>) + 'static) -> Result<Self> {
        let (seed, link) = (plan.args.seed, plan.usual_link());
        let mut party = if plan.args.network.radio {
            Party::on_radio(0.0, seed)
        } else {
            Party::on_links(link.clone(), seed)
        };
        (party.link, party.direct) = (link, plan.direct_link());
        party.record(recorder);
        Ok(Self { party, end: Frame(plan.frames), handovers: Vec::new() })
    }

    fn add(&mut self, plan: &Plan<'_>) -> Result<()> {
        let player = self.party.players.len();
        self.party.add(&plan.node(), Player::new(plan, player)).map_err(Failure::input)?;
        self.party.set_drift(player, plan.drift_ppm(player));
        if player == 0 {
            self.set_link(0, plan.link(0));
            self.set_end();
            if plan.args.network.host {
                self.run_until(HEAD_START, |it| it.host().is_some());
            }
        }
        Ok(())
    }

    fn machines(&self) -> impl Iterator<Item = Machine<'_>> {
        self.party.players.iter().map(|it| Machine {
            session: it.session(),
            player: &it.game,
            is_off: it.is_off(),
        })
    }

    fn now(&self) -> Instant {
        self.party.now()
    }

    fn frame(&self) -> Option<Frame> {
        self.host().map(|(_, relay)| relay.frame())
    }

    fn is_over(&self) -> bool {
        self.host().is_some_and(|(_, relay)| relay.is_over())
    }

    fn run_until(&mut self, limit: Duration, mut done: impl FnMut(&Self) -> bool) {
        let end = self.now() + limit;
        while !done(self) && self.now() < end {
            let hosts = self.hosts();
            self.party.step(end);
            if self.hosts() != hosts {
                self.set_end();
            }
            self.handovers.iter_mut().for_each(|handover| handover.watch(&self.party));
        }
    }

    fn take_events(&mut self) -> Vec<(Instant, RelayEvent)> {
        self.party.players.iter_mut().for_each(|player| player.events.clear());
        std::mem::take(&mut self.party.events)
    }

    fn freeze(&mut self, player: usize, span: Duration) {
        self.party.freeze(player, span);
    }

    fn set_link(&mut self, player: usize, link: LinkProfile) {
        self.party.players[player].link = Some(link);
    }

    fn kill_host(&mut self) {
        let Some((host, _)) = self.host() else { return };
        self.party.switch_off(host);
        // A joiner who has yet to play is no survivor.
        let has_played = |&index: &usize| self.party.players[index].game.has_played();
        self.handovers.push(Handover {
            since: self.party.now(),
            host,
            confirmed: self.party.players[host].session().confirmed_frame(),
            awaited: (0..self.party.players.len()).filter(has_played).collect(),
            length: None,
        });
    }

    fn handovers(&self) -> Vec<Option<Duration>> {
        self.handovers.iter().map(|handover| handover.length).collect()
    }

    fn air(&self) -> Option<AirStats> {
        self.party.air()
    }
}
