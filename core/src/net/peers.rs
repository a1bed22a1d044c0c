//! A server's connections: where each is, and which of them a hello is about.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::address::Address;
use super::codec::{Role, Scratch};
use super::connection::{Connection, Received, Tuning};
use super::crypto::{Random, Security};
use super::handshake::{ACCEPT_BYTES, Applicant, Credential, Returning, Welcome, resume_id, write_accept};
use super::packet::Header;
use super::refusal::Refusal;
use super::traffic::{DropReason, Traffic};
use crate::auth::Digest;
use crate::mem::{Arena, Table, apart, table_bytes};
use crate::time::Instant;

#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u8)]
enum PeerState {
    Vacant = 0,
    /// The client may not have our accept yet.
    Accepted = 1,
    Confirmed = 2,
    /// Over, but remembered until the slot is needed, to repeat the reason and to know replayed hellos.
    Closed = 3,
}

/// In place of a unit of the accept, when none is owed.
const NO_UNIT: u8 = u8::MAX;

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Peer {
    connection: Connection,
    /// When the address was proved. Only a later proof can take the address or the place.
    proved_at: Instant,
    /// That of its hello.
    nonce: u64,
    address: super::address::Packed,
    resume_token: [u8; 16],
    /// The digest of its connect token's player, or zeros.
    player: [u8; 16],
    /// Kept, so that each repeat is the same bytes.
    accept: [u8; ACCEPT_BYTES],
    echo: u32,
    state: PeerState,
    next_accept_unit: u8,
    owes_close: bool,
    close_code: u8,
}

impl Peer {
    fn is_open(&self) -> bool {
        matches!(self.state, PeerState::Accepted | PeerState::Confirmed)
    }
}

/// What a hello is to a server.
pub(crate) enum HelloKind {
    /// A repeat or a replay, which needs nothing more.
    Settled,
    /// This connection has proved a new address, which another may hold still.
    Moved(usize),
    /// A new connection, for the place of this one. It has its resume token, or a connect token for the same player.
    Returning(usize),
    New,
}

pub(crate) struct Peers<'m> {
    slots: Table<'m, Peer>,
    pub traffic: Traffic,
}

impl<'m> Peers<'m> {
    pub(crate) const fn memory(count: usize) -> usize {
        table_bytes::<Peer>(count)
    }

    pub(crate) fn new(arena: &mut Arena<'m>, count: usize) -> Self {
        Self { slots: arena.table(count), traffic: Traffic::default() }
    }

    /// The connection in a slot, even if it is over.
    pub(crate) fn connection(&self, slot: usize) -> Option<&Connection> {
        self.slots.get(slot).map(|peer| &peer.connection)
    }

    /// The connection in a slot, unless it is over.
    pub(crate) fn connection_mut(&mut self, slot: usize) -> Option<&mut Connection> {
        self.slots.get_mut(slot).filter(|peer| peer.is_open()).map(|peer| &mut peer.connection)
    }

    pub(crate) fn address(&self, slot: usize) -> Option<Address> {
        self.slots.get(slot).map(|peer| Address(peer.address))
    }

    /// Whether a client has shown that it has our accept.
    pub(crate) fn is_confirmed(&self, slot: usize) -> bool {
        self.slots.get(slot).is_some_and(|peer| peer.state == PeerState::Confirmed)
    }

    /// The open connection at `address`, leaving out one slot.
    pub(crate) fn at(&self, address: Address, but: Option<usize>) -> Option<usize> {
        self.open().find(|&(slot, peer)| peer.address == address.0 && Some(slot) != but).map(|(slot, _)| slot)
    }

    /// Whether a connection at `address` still sends packets that nobody else could. An address can be forged, so a
    /// hello from there must wait for it to fall silent.
    pub(crate) fn is_in_use(&self, address: Address, but: Option<usize>) -> bool {
        let peer = self.at(address, but).and_then(|slot| self.slots.get(slot));
        peer.is_some_and(|it| it.connection.is_heard() && it.connection.security() != Security::Plain)
    }

    fn open(&self) -> impl Iterator<Item = (usize, &Peer)> {
        self.slots.iter().enumerate().filter(|(_, peer)| peer.is_open())
    }

    /// Of the slots that are `free`, one that was never used, or else the longest silent.
    pub(crate) fn vacancy(&self, is_free: impl Fn(usize) -> bool) -> Option<usize> {
        let mut best = None;
        for (slot, peer) in self.slots.iter().enumerate().filter(|&(slot, _)| is_free(slot)) {
            let rank = (peer.state == PeerState::Vacant, peer.connection.silent_micros);
            best = best.filter(|&(_, best)| best >= rank).or(Some((slot, rank)));
        }
        best.map(|(slot, _)| slot)
    }

    /// The low bits of a connection's id are its slot. The rest tell it from the slot's earlier ones.
    fn slot_mask(&self) -> u16 {
        u16::MAX.unbounded_shr((self.slots.len().saturating_sub(1) as u16).leading_zeros())
    }

    /// The slot that a packet from `from` is for, if any.
    pub(crate) fn find(&self, from: Address, packet: &[u8]) -> Option<usize> {
        let Header { is_from_server: false, id } = Header::read(packet)? else { return None };
        let slot = usize::from(id & self.slot_mask());
        let peer = self.slots.get(slot)?;
        (peer.connection.id() == id && peer.state != PeerState::Vacant && peer.address == from.0)
            .then_some(slot)
    }

    /// Takes a packet that [`Peers::find`] gave a slot for. One for a connection that is over is only answered.
    #[inline(always)]
    pub(crate) fn receive<'a>(
        &mut self,
        now: Instant,
        slot: usize,
        packet: (&'a [u8], &'a mut Scratch),
    ) -> Option<Received<'a>> {
        let peer = self.slots.get_mut(slot)?;
        self.traffic.count_received(packet.0.len());
        let received = peer.connection.receive(now, packet, None, &mut self.traffic);
        let received = received.inspect_err(|&reason| self.traffic.count_drop(reason)).ok()?;
        if peer.state == PeerState::Closed {
            peer.owes_close = !matches!(received, Received::Close(_));
            return None;
        }
        peer.state = PeerState::Confirmed;
        Some(received)
    }

    fn named_by(&self, credential: Credential) -> Option<(usize, &Peer)> {
        self.open().find(|(_, peer)| match credential {
            Credential::Resume(id) => resume_id(&peer.resume_token) == id,
            Credential::Move(nonce) => peer.nonce == nonce,
            Credential::New | Credential::Migrate(_) => false,
        })
    }

    /// The secret that a returning client must prove. It must keep its mode, or a plain hello would need no proof.
    pub(crate) fn secret(&self, Returning(prefix): &Returning<'_>) -> Result<[u8; 16], Refusal> {
        let (_, peer) = self.named_by(prefix.credential).ok_or(Refusal::EXPIRED)?;
        (prefix.security == peer.connection.security()).then_some(()).ok_or(Refusal::SECURITY)?;
        Ok(if let Credential::Move(_) = prefix.credential {
            peer.connection.keys().secret
        } else {
            peer.resume_token
        })
    }

    /// Finds the connection that a hello is about. A repeat or a change of address is dealt with here.
    #[inline(never)]
    pub(crate) fn resolve(&mut self, applicant: &Applicant<'_>) -> Result<HelloKind, Refusal> {
        let (address, prefix, player) = (applicant.address().0, &applicant.prefix, player_of(applicant));
        let is_repeat = |it: &&mut Peer| it.state != PeerState::Vacant && it.nonce == prefix.nonce;
        if let Some(peer) = self.slots.iter_mut().find(is_repeat) {
            match peer.state {
                PeerState::Accepted if peer.address == address => peer.next_accept_unit = 0,
                _ => self.traffic.count_drop(DropReason::Replayed),
            }
            return Ok(HelloKind::Settled);
        }
        let own = match prefix.credential {
            Credential::New => {
                self.open().find(|(_, it)| applicant.claims().is_some() && it.player == player)
            }
            Credential::Migrate(_) => self.open().find(|(_, it)| it.address == address),
            credential => Some(self.named_by(credential).ok_or(Refusal::EXPIRED)?),
        };
        let own = own.map(|(slot, _)| slot);
        if self.open().any(|(slot, it)| {
            (it.address == address || Some(slot) == own) && applicant.proved_at < it.proved_at
        }) {
            self.traffic.count_drop(DropReason::Replayed);
            return Ok(HelloKind::Settled);
        }
        if self.is_in_use(applicant.address(), own) {
            return Ok(HelloKind::Settled);
        }
        let (Some(slot), Credential::Move(_)) = (own, prefix.credential) else {
            return Ok(own.map_or(HelloKind::New, HelloKind::Returning));
        };
        let peer = self.slots.get_mut(slot).ok_or(Refusal::EXPIRED)?;
        peer.proved_at = applicant.proved_at;
        peer.connection.owe_ack();
        Ok(if core::mem::replace(&mut peer.address, address) == address {
            HelloKind::Settled
        } else {
            HelloKind::Moved(slot)
        })
    }

    /// Opens a connection in `slot`, in place of any that is there, and gives its id.
    #[inline(never)]
    pub(crate) fn connect(
        &mut self,
        slot: usize,
        applicant: &Applicant<'_>,
        (welcome, tuning): (Welcome, Tuning),
        random: &mut Random,
    ) -> Result<u16, Refusal> {
        let (mask, old_id) = (self.slot_mask(), self.connection(slot).map_or(0, Connection::id));
        let id = random.u64() as u16 & !mask | slot as u16;
        let id = if id == old_id { id ^ 0x8000 } else { id };
        let (mut accept, prefix) = ([0; ACCEPT_BYTES], &applicant.prefix);
        let (keys, peer) =
            applicant.accept(id, welcome, &mut accept).zip(self.slots.get_mut(slot)).ok_or(Refusal::OTHER)?;
        if let Credential::New | Credential::Migrate(_) = prefix.credential {
            (peer.resume_token, peer.player) = (keys.secret, player_of(applicant));
        }
        apart(|| {
            peer.connection =
                Connection::new(keys, prefix.security, (Role::Server, id), applicant.link, tuning)
        });
        (peer.address, peer.proved_at, peer.nonce) =
            (applicant.address().0, applicant.proved_at, prefix.nonce);
        (peer.accept, peer.echo, peer.next_accept_unit) = (accept, prefix.echo, 0);
        (peer.state, peer.owes_close) = (PeerState::Accepted, false);
        Ok(id)
    }

    /// The digest of a connection's player, or zeros if it came with no connect token.
    #[cfg(all(feature = "cluster", feature = "std"))]
    pub(crate) fn player(&self, slot: usize) -> [u8; 16] {
        self.slots.get(slot).map(|peer| peer.player).unwrap_or_default()
    }

    /// Gives a connection what it had on another server.
    #[cfg(all(feature = "cluster", feature = "std"))]
    pub(crate) fn inherit(&mut self, slot: usize, resume_token: [u8; 16], player: [u8; 16]) {
        if let Some(peer) = self.slots.get_mut(slot) {
            (peer.resume_token, peer.player) = (resume_token, player);
        }
    }

    pub(crate) fn is_open(&self, slot: usize) -> bool {
        self.slots.get(slot).is_some_and(Peer::is_open)
    }

    /// Forgets a connection without a word.
    pub(crate) fn reset(&mut self, slot: usize) {
        self.slots.get_mut(slot).into_iter().for_each(|peer| *peer = Peer::zeroed());
    }

    /// Ends a connection, and tells its client `code`.
    pub(crate) fn close(&mut self, slot: usize, code: u8) {
        if let Some(peer) = self.slots.get_mut(slot).filter(|peer| peer.is_open()) {
            (peer.state, peer.next_accept_unit, peer.owes_close, peer.close_code) =
                (PeerState::Closed, NO_UNIT, true, code);
        }
    }

    /// Counts silence, for connections that are over too, and gives its length.
    pub(crate) fn pass_time(&mut self, slot: usize, micros: u32) -> u32 {
        self.slots.get_mut(slot).map_or(0, |peer| peer.connection.pass_time(micros))
    }

    pub(crate) fn owes_notice(&self, slot: usize) -> bool {
        self.slots.get(slot).is_some_and(|it| {
            it.owes_close || (it.state == PeerState::Accepted && it.next_accept_unit != NO_UNIT)
        })
    }

    /// An accept or a close, if one is owed. These go before the connection's own packets.
    pub(crate) fn transmit_notice(&mut self, slot: usize, buffer: &mut [u8]) -> Option<usize> {
        self.owes_notice(slot).then_some(())?;
        let peer = self.slots.get_mut(slot)?;
        if core::mem::take(&mut peer.owes_close) {
            return peer.connection.write_close(peer.close_code, buffer);
        }
        let packet = crate::mem::clamped_mut(buffer, 0, peer.connection.packet_limit());
        let len = write_accept(
            peer.echo,
            (&peer.accept, peer.connection.security()),
            &mut peer.next_accept_unit,
            packet,
        );
        if len.is_none() {
            peer.next_accept_unit = NO_UNIT;
        }
        len
    }
}

#[inline(never)]
fn player_of(applicant: &Applicant<'_>) -> [u8; 16] {
    applicant.claims().map(|claims| Digest::of(claims.player.as_bytes()).0).unwrap_or_default()
}
