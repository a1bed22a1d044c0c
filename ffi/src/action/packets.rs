//! The packets of both sides, and the game's own datagrams in them.

use core::ptr::null;

use tickwire::state_sync::action::{
    DATAGRAM_OVERHEAD_BYTES, Destination, MAX_PACKET_BYTES, MIN_PACKET_BYTES,
};

use super::*;
use crate::frame_sync::{TKW_MAX_PACKET_BYTES, TKW_MIN_PACKET_BYTES};

/// The most that a datagram's packet adds to the game's bytes.
pub const TKW_DATAGRAM_OVERHEAD_BYTES: u32 = 21;

const _: () = assert!(
    TKW_DATAGRAM_OVERHEAD_BYTES as usize == DATAGRAM_OVERHEAD_BYTES
        && TKW_MIN_PACKET_BYTES as usize == MIN_PACKET_BYTES
        && TKW_MAX_PACKET_BYTES as usize == MAX_PACKET_BYTES
);

/// There is nothing to do: the packet was taken, or dropped and counted.
pub const TKW_RECEIPT_NOTHING: u32 = 0;
/// It holds the game's own `bytes`, from `sender`. They may be lost, repeated or reordered.
pub const TKW_RECEIPT_DATAGRAM: u32 = 1;
/// Screening: an applicant waits for a decision. It asks five times per second.
pub const TKW_RECEIPT_APPLICANT: u32 = 2;
/// Screening: the applicant was admitted as `sender`, and joins once its clock is synced.
pub const TKW_RECEIPT_ADMITTED: u32 = 3;

/// What a client or server made of a packet.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_receipt {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_RECEIPT_*`.
    pub kind: u32,
    /// A client's number, or `TKW_ACTION_SERVER`.
    pub sender: u32,
    /// The length of `bytes`.
    pub len: u32,
    /// A datagram, within the packet.
    pub bytes: *const u8,
}

impl tkw_receipt {
    pub(crate) const NOTHING: Self = Self::of(TKW_RECEIPT_NOTHING, 0);

    pub(super) const fn of(kind: u32, sender: u32) -> Self {
        Self { struct_size: size::<Self>(), kind, sender, len: 0, bytes: null() }
    }

    pub(super) fn datagram(sender: Option<ClientId>, bytes: &[u8]) -> Self {
        Self {
            len: bytes.len() as u32,
            bytes: bytes.as_ptr(),
            ..Self::of(TKW_RECEIPT_DATAGRAM, number(sender))
        }
    }
}

unsafe fn packet_buffer<'a>(buffer: *mut u8, capacity: u32) -> Result<&'a mut [u8]> {
    unsafe { scratch(buffer, capacity, (capacity as usize).clamp(MIN_PACKET_BYTES, MAX_PACKET_BYTES)) }
}

/// Handles a packet from the server or a peer. A packet names its sender, so its address is not needed. A datagram is
/// decrypted into `packet`. Datagrams come once the clock is synced, which is just before `TKW_ACTION_EVENT_CONNECTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_handle_packet(
    client: *mut tkw_action_client,
    now: tkw_instant,
    packet: *mut u8,
    len: u32,
    receipt: *mut tkw_receipt,
) -> tkw_result {
    run(|| unsafe {
        let (packet, receipt) = (array_mut(packet, len)?, out_sized(receipt)?);
        let datagram =
            object::get_mut(lender::own(client)?)?.0.handle_packet(Instant::from_micros(now), packet);
        receipt.set(datagram.map_or(tkw_receipt::NOTHING, |it| tkw_receipt::datagram(it.sender, it.bytes)))
    })
}

/// The next packet and where it goes, or `TKW_EMPTY`. Drop one for a peer that there is no way to. `capacity`
/// is the packet limit, down to `TKW_MIN_PACKET_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_poll_transmit(
    client: *mut tkw_action_client,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, buffer) = (out(len)?, out(to)?, packet_buffer(buffer, capacity)?);
        let (destination, packet) = object::get_mut(lender::own(client)?)?
            .0
            .poll_transmit(Instant::from_micros(now), buffer)
            .ok_or(TKW_EMPTY)?;
        to.set(if let Destination::Peer(peer) = destination { peer.0.into() } else { TKW_ACTION_SERVER })?;
        len.set(packet.len() as u32)
    })
}

/// Writes a packet that carries the game's own bytes, such as PDUs, for a peer or `TKW_ACTION_SERVER`. Send
/// it yourself: it is not queued or resent. `buffer` must hold `TKW_DATAGRAM_OVERHEAD_BYTES` more than the bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_write_datagram(
    client: *mut tkw_action_client,
    to: u32,
    bytes: *const u8,
    bytes_len: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let to = if to == TKW_ACTION_SERVER { Destination::Server } else { Destination::Peer(client_id(to)) };
        let (bytes, len) = (array(bytes, bytes_len)?, out(len)?);
        let buffer = scratch(buffer, capacity, bytes.len() + DATAGRAM_OVERHEAD_BYTES)?;
        len.set(object::get_mut(lender::own(client)?)?.0.write_datagram(to, bytes, buffer)?.len() as u32)
    })
}

/// The counters, for the server and the peers together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_traffic(
    client: *const tkw_action_client,
    traffic: *mut tkw_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(lender::client(client)?.traffic().into()) })
}

/// Handles a packet from any address. Admits any client that has the same rules and the key or a connect token. A
/// datagram is decrypted into `packet`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_handle_packet(
    server: *mut tkw_action_server,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *mut u8,
    len: u32,
    receipt: *mut tkw_receipt,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet, receipt) = (borrow(from)?.core()?, array_mut(packet, len)?, out_sized(receipt)?);
        let datagram =
            object::get_mut(lender::own(server)?)?.0.handle_packet(Instant::from_micros(now), from, packet);
        receipt.set(
            datagram
                .map_or(tkw_receipt::NOTHING, |(client, bytes)| tkw_receipt::datagram(Some(client), bytes)),
        )
    })
}

/// The next packet and where it goes, or `TKW_EMPTY`. `capacity` is the packet limit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_poll_transmit(
    server: *mut tkw_action_server,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, buffer) = (out(len)?, out(to)?, packet_buffer(buffer, capacity)?);
        let (address, packet) = object::get_mut(lender::own(server)?)?
            .0
            .poll_transmit(Instant::from_micros(now), buffer)
            .ok_or(TKW_EMPTY)?;
        to.set(address.into())?;
        len.set(packet.len() as u32)
    })
}

/// Like `tkw_action_client_write_datagram`, for a client. It also gives where the packet goes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_write_datagram(
    server: *mut tkw_action_server,
    client: u32,
    bytes: *const u8,
    bytes_len: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (bytes, len, to) = (array(bytes, bytes_len)?, out(len)?, out(to)?);
        let buffer = scratch(buffer, capacity, bytes.len() + DATAGRAM_OVERHEAD_BYTES)?;
        let (address, packet) =
            object::get_mut(lender::own(server)?)?.0.write_datagram(client_id(client), bytes, buffer)?;
        to.set(address.into())?;
        len.set(packet.len() as u32)
    })
}

/// The counters, for all clients together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_traffic(
    server: *const tkw_action_server,
    traffic: *mut tkw_traffic,
) -> tkw_result {
    run(|| unsafe { out_sized(traffic)?.set(lender::server(server)?.traffic().into()) })
}
