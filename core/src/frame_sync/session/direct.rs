//! Direct paths to other players, which bring their inputs sooner than the relay does.
//!
//! What comes this way is a hint: it replaces a prediction, and the relay's log still decides. So nothing needs to be done
//! about a path that never opens, and one that lies is only closed.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::config::SessionConfig;
use crate::codec::Writer;
use crate::features::DIRECT;
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::Timeline;
use crate::frame_sync::wire::direct::{HINT_FRAMES, Introduction, MAX_DIRECT, read_hint};
use crate::mem::{Arena, Table, clamped_mut, row, table_bytes};
use crate::net::{
    Address, Client, Connection, DropReason, Header, Keys, MAX_PACKET_BYTES, Packed, Received, Role, Traffic,
};
use crate::time::{Duration, Estimate, Instant};

/// Both ends probe for this long, which opens a hole in each one's NAT.
const PROBE_MICROS: u32 = 2_000_000;
const PROBE: Duration = Duration::from_millis(100);
const PING: Duration = Duration::from_millis(400);
/// Pongs that it takes to trust the path's round trip.
const FIRST_SAMPLES: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(u16)]
enum State {
    Closed = 0,
    /// Nothing has come yet.
    Probing = 1,
    Open = 2,
}

#[derive(Clone, Copy, CheckedBitPattern, NoUninit, Zeroable)]
#[repr(C)]
struct Path {
    connection: Connection,
    address: Packed,
    serial: u32,
    seats: Seats,
    /// The first frame that we have not hinted.
    hinted_to: Frame,
    state: State,
    padding: u16,
}

impl Path {
    fn is_to(&self, address: Address, id: u16) -> bool {
        self.state != State::Closed && self.address == address.0 && self.connection.id() == id
    }

    fn is_working(&self) -> bool {
        self.state == State::Open && self.connection.is_heard()
    }
}

pub(super) struct Direct<'m> {
    paths: Table<'m, Path>,
    /// The greatest serial that has been overwritten. To take one again would use its key with old nonces.
    spent_serial: u32,
}

const fn path_count(config: &SessionConfig<'_>) -> usize {
    if DIRECT && config.direct_inputs { MAX_DIRECT - 1 } else { 0 }
}

impl<'m> Direct<'m> {
    pub(super) const fn memory(config: &SessionConfig<'_>) -> usize {
        table_bytes::<Path>(path_count(config))
    }

    pub(super) fn new(arena: &mut Arena<'m>, config: &SessionConfig<'_>) -> Self {
        Self { paths: arena.table(path_count(config)), spent_serial: 0 }
    }

    /// Takes a datagram from the relay.
    pub(super) fn introduce(&mut self, datagram: &[u8], client: &Client<'_>) -> Option<()> {
        let Introduction { serials: [own, other], seats, address, secret } =
            Introduction::read(datagram, client.connection.keys())?;
        let (serial, is_same) = (own.max(other), |path: &Path| !path.seats.among(seats).is_empty());
        if self.paths.iter().any(|path| is_same(path) && path.serial >= serial) || serial <= self.spent_serial
        {
            return None;
        }
        self.close(seats);
        // Failing a closed path, one whose player left while this client was not following the log.
        let rank =
            |path: &&mut Path| (!is_same(path), path.state != State::Closed, path.is_working(), path.serial);
        let path = self.paths.iter_mut().min_by_key(rank)?;
        if !path.seats.is_within(seats) {
            self.spent_serial = self.spent_serial.max(path.serial);
        }
        let connection =
            client.peer_connection(Keys::derive(&secret, own < other), (Role::Peer, serial as u16));
        *path =
            Path { connection, address: address.0, serial, seats, state: State::Probing, ..Path::zeroed() };
        Some(())
    }

    /// Forgets all paths, since another relay counts its serials afresh.
    pub(super) fn reconnect(&mut self) {
        self.paths.fill(Path::zeroed());
        self.spent_serial = 0;
    }

    pub(super) fn has_path(&self, from: Address, id: u16) -> bool {
        self.paths.iter().any(|path| path.is_to(from, id))
    }

    /// Closes the paths to any of `seats`.
    pub(super) fn close(&mut self, seats: Seats) {
        for path in self.paths.iter_mut().filter(|path| !path.seats.among(seats).is_empty()) {
            path.state = State::Closed;
        }
    }

    /// The measure of the path that brings a seat's inputs.
    pub(super) fn clock(&self, seat: u8) -> Option<&Estimate> {
        let path = self.paths.iter().find(|path| path.seats.contains(seat) && path.is_working())?;
        Some(path.connection.clock()).filter(|clock| clock.samples() > 0)
    }

    pub(super) fn handle_packet(
        &mut self,
        now: Instant,
        (from, packet): (Address, &[u8]),
        timeline: &mut Timeline<'_>,
        traffic: &mut Traffic,
    ) -> Result<(), DropReason> {
        self.close(timeline.take_liars());
        let id = Header::read(packet).ok_or(DropReason::Malformed)?.id;
        let is_sender = |path: &&mut Path| path.is_to(from, id);
        let (path, mut scratch) =
            (self.paths.iter_mut().find(is_sender).ok_or(DropReason::UnknownPeer)?, None);
        let received = path.connection.receive(now, (packet, &mut scratch), None, traffic)?;
        path.state = State::Open;
        if let Received::Datagram(hint) = received {
            let input_len = timeline.room.params.input_len();
            for (frame, inputs) in read_hint(hint, usize::from(path.seats.len()) * input_len) {
                for (index, seat) in path.seats.iter().enumerate() {
                    timeline.hint_input(frame, seat, row(inputs, index, input_len));
                }
            }
        }
        Ok(())
    }

    /// A path that was once open is tried until `timeout_micros` of silence.
    pub(super) fn begin_round(&mut self, now: Instant, micros: u32, timeout_micros: u32) {
        for Path { connection, state, .. } in self.paths.iter_mut().filter(|path| path.state != State::Closed)
        {
            let is_probing = *state == State::Probing;
            if connection.pass_time(micros) < if is_probing { PROBE_MICROS } else { timeout_micros } {
                let is_new =
                    is_probing || (connection.is_heard() && connection.clock().samples() < FIRST_SAMPLES);
                connection.ping_every(now, if is_new { PROBE } else { PING });
                connection.begin_round(micros, None);
            }
        }
    }

    /// `next` is the first frame without an input of our `seats`, while we are giving them.
    pub(super) fn poll_transmit(
        &mut self,
        now: Instant,
        (timeline, seats, next): (&Timeline<'_>, Seats, Option<Frame>),
        packet: &mut [u8],
    ) -> Option<(Address, usize)> {
        self.paths.iter_mut().filter(|path| path.state != State::Closed).find_map(|path| {
            let next = next.filter(|&next| core::mem::replace(&mut path.hinted_to, next) != next);
            let hint =
                next.filter(|_| path.is_working() && path.connection.may_send_datagram()).and_then(|next| {
                    let mut hint = [0; MAX_PACKET_BYTES];
                    let space = clamped_mut(&mut hint, 0, path.connection.datagram_space(packet.len()));
                    let len = write_hint(space, timeline, seats, next - 1)?;
                    path.connection.write_datagram(hint.get(..len)?, packet)
                });
            let len = hint.or_else(|| path.connection.transmit(now, packet, Default::default(), None))?;
            Some((Address(path.address), len))
        })
    }
}

/// Writes as many frames back from `newest` as fit and are not in the log yet, and gives the length if there are any.
fn write_hint(buffer: &mut [u8], timeline: &Timeline<'_>, seats: Seats, newest: Frame) -> Option<usize> {
    let (mut out, frame_len) =
        (Writer::new(buffer), usize::from(seats.len()) * timeline.room.params.input_len());
    let mut has_inputs = false;
    out.u32(newest.0);
    for age in 0..HINT_FRAMES as u32 {
        let inputs = || seats.iter().map(|seat| timeline.given_input(newest - age, seat));
        if out.remaining() < frame_len || inputs().any(|input| input.is_none()) {
            break;
        }
        inputs().flatten().for_each(|input| _ = out.bytes(input));
        has_inputs = true;
    }
    out.finish().filter(|_| has_inputs)
}
