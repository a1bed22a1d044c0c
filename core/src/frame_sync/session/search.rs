//! Tries the room's heirs in turn, until one of them hosts.

use crate::auth::Key;
use crate::features::CLUSTER;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::log::Directory;
use crate::frame_sync::wire::migration::Claim;
use crate::net::{Address, Client, Credential, PrivateKey, Security};
use crate::time::Instant;

/// The least and the most time that an heir has to answer at all. It may be further away than the host was.
const ANSWER_MICROS: [u32; 2] = [400_000, 1_600_000];
/// One that has answered has this many times as long to gather a majority. That varies, so that players whose turns have
/// come apart meet again.
const ELECTION_FACTOR: u32 = 3;
/// The round trips to a cluster's node before its first answer, by way of TCP, TLS, WebSocket and pomelo, and one to spare.
const NODE_TRIPS: u32 = 6;
const SPREAD_MASK: u32 = (1 << 20) - 1;

/// As what a client asks to be let in.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intent {
    /// The player that the room lists.
    Resume,
    /// A newcomer to this room: a spectator, or a player who had yet to enter.
    Rejoin,
    /// A newcomer to this room as it has gone on without us.
    Return,
    /// A newcomer to another room.
    Switch,
}

#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub address: Address,
    pub intent: Intent,
    seat: Option<u8>,
    micros: u32,
    is_answered: bool,
}

impl Attempt {
    fn new(address: Address, intent: Intent, seat: Option<u8>) -> Option<Self> {
        Some(Self { address, intent, seat, micros: 0, is_answered: false })
    }
}

pub(super) struct Search {
    pub attempt: Option<Attempt>,
    /// Who has had its turn since the search last began from the top.
    tried: Seats,
    laps: u8,
    /// In a cluster, how many times the usual wait a node gets.
    stretch: [Option<u8>; CLUSTER as usize],
    /// Who has said since then that it hosts. Anyone could say so, so only the first is heeded.
    preferred: Option<u8>,
    private_key: PrivateKey,
    room_key: Option<Key>,
    security: Security,
}

/// Who is searching.
pub(super) struct Seeker<'a, 'm> {
    pub directory: &'a Directory<'m>,
    /// Its seat and claim, if the room lists it.
    pub own: Option<(u8, Claim)>,
    pub can_host: bool,
    /// Whom to try before the others, and whom after them since they seem to be gone.
    pub first: Option<u8>,
    pub last: Seats,
}

impl Search {
    pub(super) fn new(private_key: PrivateKey, room_key: Option<Key>, security: Security) -> Self {
        Self {
            attempt: None,
            tried: Seats::NONE,
            laps: 0,
            stretch: [None; _],
            preferred: None,
            private_key,
            room_key,
            security,
        }
    }

    pub(super) fn start_over(&mut self) {
        (self.tried, self.preferred, self.laps) = (Seats::NONE, None, 0);
    }

    pub(super) fn stop(&mut self, client: &mut Client<'_>) {
        if self.attempt.take().is_some() {
            client.handshaker.finish();
        }
    }

    /// Times an attempt that another has begun, to a node of a cluster.
    pub(super) fn watch(&mut self, address: Address, intent: Intent, stretch: u8) {
        (self.attempt, self.stretch) = (Attempt::new(address, intent, None), [Some(stretch); _]);
    }

    /// Breaks off an attempt on anyone else, to try `seat`. If that fails and it asks again, it gets every other turn.
    pub(super) fn prefer(&mut self, seat: u8) {
        let Some(attempt) = self.attempt.as_mut().filter(|it| it.seat != Some(seat)) else { return };
        if self.preferred.is_none() {
            (attempt.micros, self.preferred) = (u32::MAX, Some(seat));
        }
        if self.preferred == Some(seat) {
            self.tried.set(seat, false);
        }
    }

    /// Lets time pass, and ends an attempt that has taken too long.
    pub(super) fn pass_time(&mut self, micros: u32, client: &mut Client<'_>) {
        let Some(attempt) = &mut self.attempt else { return };
        attempt.micros = attempt.micros.saturating_add(micros);
        attempt.is_answered |= client.handshaker.is_challenged();
        let ([least, most], round_trip) = (ANSWER_MICROS, client.connection.clock().round_trip().as_micros());
        let round_trip = round_trip.min(most.into()) as u32;
        let usual = match self.stretch.first().copied().flatten() {
            Some(stretch) => (NODE_TRIPS * round_trip).max(least) * u32::from(stretch),
            None => (2 * round_trip).clamp(least, most),
        };
        // Only every other lap is slow, so that a dead heir does not hold up the living for long.
        let answer = if self.laps % 2 == 1 { most.min(3 * usual) } else { usual };
        let election = ELECTION_FACTOR * usual + (client.handshaker.echo() & SPREAD_MASK);
        if attempt.micros > if attempt.is_answered { answer + election - usual } else { answer } {
            self.stop(client);
        }
    }

    /// Tries the next heir, and after them all the host that was lost and those before it, who may have come back.
    pub(super) fn connect_next(
        &mut self,
        now: Instant,
        seeker: &Seeker<'_, '_>,
        client: &mut Client<'_>,
    ) -> Option<()> {
        let Seeker { directory, own, first, last, .. } = *seeker;

        let only = |seat: Option<u8>| seat.map_or(Seats::NONE, Seats::only);
        let (heirs, host) = (directory.heirs(), only(directory.host));
        let turns = [only(self.preferred), only(first), heirs.without(last), heirs, host, directory.learners];
        // It keeps its own place in the lap for when it may stand.
        let waiting = only(own.filter(|_| !seeker.can_host).map(|(seat, _)| seat));
        let (seat, address) = loop {
            let Some(seat) =
                turns.iter().find_map(|turn| directory.senior(turn.without(self.tried.with(waiting))))
            else {
                let laps = self.laps.wrapping_add(1);
                self.start_over();
                self.laps = laps;
                return None;
            };
            self.tried.set(seat, true);
            if let Some(address) = self.address_of(seat, seeker) {
                break (seat, address);
            }
        };
        let key = directory.get(seat)?.key();
        let Some((_, claim)) = own else {
            self.connect_anew(now, (address, Some(seat)), Intent::Rejoin, directory, client);
            return None;
        };
        let secret = claim.secret(self.security, (&self.private_key, key), self.room_key)?;
        client.handshaker.connect(now, (Credential::Migrate(claim.to_id()), Some(secret)), Some(key));
        self.attempt = Attempt::new(address, Intent::Resume, Some(seat));
        Some(())
    }

    fn address_of(&self, seat: u8, seeker: &Seeker<'_, '_>) -> Option<Address> {
        let (listing, own) = (seeker.directory.get(seat)?, seeker.own.map(|(own, _)| own));
        if own == Some(seat) {
            return Some(Address::LOCAL);
        }
        let address = listing
            .address()
            .filter(|_| self.security <= listing.security || !self.security.is_encrypted())?;
        match own.and_then(|own| seeker.directory.get(own)?.address()) {
            Some(own) if seeker.directory.host != Some(seat) => address.as_seen_from(own),
            _ => Some(address),
        }
    }

    /// Tries the same one again as a newcomer, because it hosts and does not know us.
    pub(super) fn connect_as_newcomer(
        &mut self,
        now: Instant,
        directory: &Directory<'_>,
        client: &mut Client<'_>,
    ) {
        if let Some(Attempt { address, seat, .. }) = self.attempt {
            self.connect_anew(now, (address, seat), Intent::Return, directory, client);
        }
    }

    pub(super) fn connect_anew(
        &mut self,
        now: Instant,
        (address, seat): (Address, Option<u8>),
        intent: Intent,
        directory: &Directory<'_>,
        client: &mut Client<'_>,
    ) {
        let key = seat.and_then(|seat| directory.get(seat)).map(|listing| listing.key());
        client.handshaker.connect(now, (Credential::New, self.room_key.map(Key::to_bytes)), key);
        self.attempt = Attempt::new(address, intent, seat);
    }
}
