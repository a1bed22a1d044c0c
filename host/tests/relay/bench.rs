//! A hub and its players on virtual time.

use tickwire::frame_sync::{Address, SessionConfig, Status};
use tickwire::time::{Duration, Instant};
use tickwire_host::relay::{CloseReason, Event, EventKind, Hub, HubConfig, Limit};

use crate::allocations::counted;
use crate::player::Player;

const STEP: Duration = Duration::from_millis(5);

pub struct Seat {
    pub player: Player,
    pub address: Address,
    pub hears: bool,
    pub runs: bool,
    pub last_packet: Vec<u8>,
}

pub struct Bench {
    pub hub: Hub,
    pub seats: Vec<Seat>,
    pub events: Vec<Event>,
    pub now: Instant,
}

impl Bench {
    pub fn new(change: impl FnOnce(&mut HubConfig)) -> Self {
        let mut config = HubConfig::new();
        change(&mut config);
        Self { hub: Hub::new(&config).unwrap(), seats: Vec::new(), events: Vec::new(), now: Instant::ZERO }
    }

    pub fn add(&mut self, config: &SessionConfig<'_>) -> usize {
        let address = Address::link(self.seats.len() as u32);
        self.seats.push(Seat {
            player: Player::new(config),
            address,
            hears: true,
            runs: true,
            last_packet: vec![],
        });
        self.seats.len() - 1
    }

    /// Adds a player, and returns where it stands two seconds later.
    pub fn join(&mut self, config: &SessionConfig<'_>) -> Status {
        let index = self.add(config);
        self.run(2);
        self.status(index)
    }

    pub fn join_from(&mut self, socket: &str, config: &SessionConfig<'_>) -> Status {
        let index = self.add(config);
        self.seats[index].address = socket.parse::<std::net::SocketAddr>().unwrap().into();
        self.run(2);
        self.status(index)
    }

    pub fn leave(&mut self, index: usize) {
        self.seats[index].player.session.leave();
        self.run(1);
    }

    pub fn status(&self, index: usize) -> Status {
        self.seats[index].player.session.status()
    }

    pub fn run(&mut self, secs: u64) {
        self.run_for(Duration::from_secs(secs));
    }

    pub fn run_for(&mut self, span: Duration) {
        let end = self.now + span;
        while self.now < end {
            self.now += STEP;
            self.step();
        }
    }

    /// Goes once round the loop, and returns how many packets the hub sent.
    pub fn step(&mut self) -> usize {
        let (now, hub) = (self.now, &mut self.hub);
        let mut is_woken = hub.next_deadline() <= now;
        for Seat { player, address, last_packet, .. } in self.seats.iter_mut().filter(|seat| seat.runs) {
            player.update(now, |packet| {
                counted(|| hub.handle_packet(now, *address, packet));
                packet.clone_into(last_packet);
                is_woken = true;
            });
        }
        if is_woken {
            counted(|| hub.advance(now));
        }
        let mut sent = 0;
        while let Some((to, packet)) = hub.poll_transmit() {
            sent += 1;
            for seat in self.seats.iter_mut().filter(|seat| seat.address == to && seat.hears && seat.runs) {
                seat.player.session.handle_packet(now, packet);
            }
        }
        self.events.extend(std::iter::from_fn(|| hub.poll_event()));
        sent
    }

    pub fn opened(&self) -> Vec<&str> {
        let opened = self.events.iter().filter(|event| matches!(event.kind, EventKind::Opened { .. }));
        opened.filter_map(|event| event.room.as_deref()).collect()
    }

    pub fn closed(&self) -> Vec<CloseReason> {
        let reason = |event: &Event| match event.kind {
            EventKind::Closed(reason) => Some(reason),
            _ => None,
        };
        self.events.iter().filter_map(reason).collect()
    }

    /// The limit behind each refusal that was reported.
    pub fn refusals(&self) -> Vec<Option<Limit>> {
        let limit = |event: &Event| match event.kind {
            EventKind::Refused { limit, .. } => Some(limit),
            _ => None,
        };
        self.events.iter().filter_map(limit).collect()
    }
}
