//! Follows all that plain or tagged players who host themselves send each other, with no more than the room key.

use std::collections::BTreeSet;

use super::handshake::MIGRATE;
use super::log::Log;
use super::messages::Messages;
use super::modes::psk;
use super::notation::{Bytes, Key};
use super::onlooker::Onlooker;
use super::place;
use super::radio::{Beacon, Broadcast};

/// One try of a guest's to connect, and the connection if it opened.
pub struct Visit {
    pub guest: usize,
    pub host: usize,
    pub seen: Onlooker,
}

impl Visit {
    pub fn is_migration(&self) -> bool {
        self.seen.hellos[0].0.credential.0 == MIGRATE
    }

    pub fn messages(&self) -> Messages {
        let hello = &self.seen.hellos[0].1;
        Messages::read(&self.seen.connection.messages, hello.seats, hello.rules.small[1])
    }
}

#[derive(Default)]
pub struct Listener {
    key: Option<Key>,
    pub visits: Vec<Visit>,
    /// Who has told whom that it hosts.
    pub beckons: BTreeSet<(usize, usize)>,
    /// With their senders.
    pub beacons: Vec<(usize, Beacon)>,
    /// The sender of each, and the number of guests that it was for.
    pub broadcasts: BTreeSet<(usize, usize)>,
}

impl Listener {
    pub fn new(key: Option<Key>) -> Self {
        Self { key, ..Self::default() }
    }

    pub fn follow(&mut self, from: usize, to: usize, packet: &[u8]) {
        if packet == [0, 1] {
            self.beckons.insert((from, to));
            return;
        }
        let is_up = matches!(packet[0], 1 | 3) || packet[0] >= 0x10 && packet[0] & 0x40 == 0;
        let (guest, host) = if is_up { (from, to) } else { (to, from) };
        let is_its = |seen: &Onlooker| match packet[0] {
            1 | 2 | 4 | 5 => packet[1..5] == seen.handshake.echo.to_le_bytes(),
            3 => seen.handshake.cookies.iter().any(|cookie| packet[1..9] == *cookie),
            _ => seen.accept.is_some_and(|accept| packet[1..3] == accept.id.to_le_bytes()),
        };
        match self.visits.iter_mut().rfind(|it| (it.guest, it.host) == (guest, host) && is_its(&it.seen)) {
            Some(visit) => visit.seen.follow(is_up, packet),
            None => {
                assert_eq!(packet[0], 1, "{packet:02x?} from {from} to {to} belongs to nothing");
                let mut seen = Onlooker::new(psk(&self.key.unwrap_or_default()));
                seen.follow(true, packet);
                self.visits.push(Visit { guest, host, seen });
            }
        }
    }

    pub fn follow_frame(&mut self, frame: &[u8]) {
        assert!(frame.len() <= 32);
        let it = &mut Bytes(frame);
        let [from, to] = [it.u16(), it.u16()].map(|number| usize::from(number.unwrap()));
        match it.rest() {
            packet if from != to => self.follow(from, to, packet),
            beacon @ [0, ..] => self.beacons.push((from, Beacon::read(beacon))),
            broadcast => self.broadcast(from, &Broadcast::read(broadcast, self.key)),
        }
    }

    fn broadcast(&mut self, host: usize, broadcast: &Broadcast<'_>) {
        for &(seat, ack) in &broadcast.acks {
            let is_named =
                |it: &Visit| it.seen.accept.is_some_and(|it| it.seats.trailing_zeros() == u32::from(seat));
            let visit = self.visits.iter().rposition(|it| it.host == host && is_named(it)).unwrap();
            let stream = self.stream(visit);
            let log = Log::read(&stream).unwrap();
            let offset = log.offset_of(stream.len());
            let end = broadcast.open(log.seed.unwrap(), log.term(), offset);

            let connection = &mut self.visits[visit].seen.connection;
            let unacknowledged = (connection.messages.len() as u8).wrapping_sub(ack);
            assert!(usize::from(unacknowledged) <= connection.messages.len().min(127), "an ack of nothing");
            let own = connection.logs.last_mut().unwrap();
            let repeated = broadcast.log.len() - end.wrapping_sub(offset) as usize;
            // Another guest's part may begin before this one's stream does.
            let early = repeated.saturating_sub(own.len());
            place(own, (own.len() + early - repeated) as u16, &broadcast.log[early..]);
        }
        self.broadcasts.insert((host, broadcast.acks.len()));
    }

    /// A visit's latest stream. If that goes on from a reported position, all that led there comes first.
    pub fn stream(&self, visit: usize) -> Vec<u8> {
        let it = &self.visits[visit];
        match &it.seen.connection.logs[..] {
            [rest] if it.is_migration() => {
                let (mut stream, log) = self.before(visit);
                let Some(report) = it.messages().reports.pop() else { return stream };
                assert!(log.index_of(report.position.offset) <= stream.len());
                stream.truncate(log.index_of(report.position.offset));
                [&stream[..], rest].concat()
            }
            logs => logs.last().unwrap().clone(),
        }
    }

    /// All that a visit's guest had been sent by its last host.
    pub fn before(&self, visit: usize) -> (Vec<u8>, Log) {
        let is_last = |it: &Visit| it.guest == self.visits[visit].guest && it.seen.accept.is_some();
        let stream = self.stream(self.visits[..visit].iter().rposition(is_last).unwrap());
        let log = Log::read(&stream).unwrap();
        (stream, log)
    }
}
