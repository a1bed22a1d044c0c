//! The server of one room.

mod config;
mod control;
mod event;
mod screen;

pub use {config::*, control::*, event::*, screen::*};

use tickwire::frame_sync::{Entry, Frame, MAX_PACKET_BYTES, MIN_PACKET_BYTES, Relay, Tap};

use super::lender::{self, Parts};
use super::request::RequestSlot;
use super::{tkw_request, tkw_room_config};
use crate::net::{Decisions, read_entropy, tkw_address, tkw_entropy};
use crate::prelude::*;

/// The server for one room. It merges the players' inputs into one log, and keeps a snapshot for late joiners. It runs
/// no game logic. On each pass of the server's loop:
///
/// 1. `tkw_relay_handle_packet` for every packet that has arrived;
/// 2. `tkw_relay_advance`;
/// 3. `tkw_relay_poll_transmit` and `_poll_event`, each until `TKW_EMPTY`;
/// 4. sleep until a packet or `tkw_relay_next_deadline`.
pub struct tkw_relay {
    core: Relay<'static>,
    tap: Option<Tap<'static>>,
    /// The frame that the tap's entries have brought a game to.
    tapped: Option<Frame>,
    slot: RequestSlot,
    decisions: Decisions,
}

impl Object for tkw_relay {
    const KIND: [u8; 4] = *b"RLAY";

    fn max_bytes() -> usize {
        object::header_bytes::<Self>().max(lender::max_bytes())
    }
}

unsafe fn get<'a>(relay: *const tkw_relay) -> Result<&'a Relay<'static>> {
    match unsafe { lender::get(relay) } {
        Some((lender, _)) => Ok(lender.relay().ok_or(TKW_ERROR_NOT_NOW)?),
        None => Ok(&unsafe { object::get(relay)? }.core),
    }
}

unsafe fn get_mut<'a>(relay: *mut tkw_relay) -> Result<Parts<'a, Relay<'static>>> {
    match unsafe { lender::get_mut(relay) } {
        Some(Parts { core, slot }) => Ok(Parts { core: core.relay_mut().ok_or(TKW_ERROR_NOT_NOW)?, slot }),
        None => unsafe { object::get_mut(relay).map(|own| Parts::new(&mut own.core, &mut own.slot)) },
    }
}

/// For the calls that a lent relay does not take.
unsafe fn drive<'a>(relay: *mut tkw_relay) -> Result<&'a mut tkw_relay> {
    let relay = unsafe { lender::refuse(relay).and_then(|()| object::get_mut(relay))? };
    relay.slot.close();
    Ok(relay)
}

/// The size of the block that `tkw_relay_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_bytes(
    room: *const tkw_room_config,
    config: *const tkw_relay_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let plan = Plan::read(room, config)?;
        plan.config.check()?;
        out(bytes)?.set(object::bytes::<tkw_relay>(plan.table_bytes())?)
    })
}

/// Makes an empty room. The game's seed and every connection's keys come from `entropy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    config: *const tkw_relay_config,
    entropy: *const tkw_entropy,
    relay: *mut *mut tkw_relay,
) -> tkw_result {
    run(|| unsafe {
        let (plan, entropy) = (Plan::read(room, config)?, read_entropy(entropy)?);
        plan.config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, plan.table_bytes(), relay)?;
        let (tables, tap_tables) =
            tables.split_at_mut_checked(plan.config.memory_bytes()).ok_or(TKW_ERROR_MEMORY)?;
        block.fill(tkw_relay {
            core: Relay::new(&plan.config, entropy, tables)?,
            tap: plan.record.then(|| Tap::new(&plan.config.room, tap_tables)).transpose()?,
            tapped: None,
            slot: RequestSlot::default(),
            decisions: Decisions::default(),
        })
    })
}

/// Destroys the object, so that its block can be reused. This does not notify the clients: see `tkw_relay_shut_down`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_finish(relay: *mut tkw_relay) -> tkw_result {
    run(|| unsafe { drive(relay).and_then(|_| object::finish(relay)) })
}

/// Handles a received packet. Admits any client whose settings match the room and who has its key or a connect token. A
/// bad packet is dropped and counted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_handle_packet(
    relay: *mut tkw_relay,
    now: tkw_instant,
    from: *const tkw_address,
    packet: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let (from, packet) = (borrow(from)?.core()?, array(packet, len)?);
        drive(relay)?.core.handle_packet(Instant::from_micros(now), from, packet);
        Ok(())
    })
}

/// Advances to `now`: starts frames, fills overdue inputs, counts checkpoint votes and times out silent clients.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_advance(relay: *mut tkw_relay, now: tkw_instant) -> tkw_result {
    run(|| unsafe {
        drive(relay)?.core.advance(Instant::from_micros(now));
        Ok(())
    })
}

/// The next packet and where it goes, or `TKW_EMPTY`. A buffer below `TKW_MAX_PACKET_BYTES` makes for smaller
/// packets, down to `TKW_MIN_PACKET_BYTES`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_poll_transmit(
    relay: *mut tkw_relay,
    now: tkw_instant,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    to: *mut tkw_address,
) -> tkw_result {
    run(|| unsafe {
        let (len, to, relay) = (out(len)?, out(to)?, drive(relay)?);
        let buffer =
            scratch(buffer, capacity, (capacity as usize).clamp(MIN_PACKET_BYTES, MAX_PACKET_BYTES))?;
        let (address, packet) =
            relay.core.poll_transmit(Instant::from_micros(now), buffer).ok_or(TKW_EMPTY)?;
        len.set(packet.len() as u32)?;
        to.set(address.into())
    })
}

/// The next entry of the confirmed history, or `TKW_EMPTY`: to record it, or to run the game beside the
/// relay. It needs `record` in the configuration. Drain it after each advance; if it falls so far behind that
/// the log is gone, it goes on from the snapshot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_poll_request(
    relay: *mut tkw_relay,
    request: *mut tkw_request,
) -> tkw_result {
    run(|| unsafe {
        let request = out_sized(request)?;
        let tkw_relay { core, tap, tapped, slot, .. } = drive(relay)?;
        let entry = tap.as_mut().ok_or(TKW_ERROR_NOT_ALLOWED)?.poll_entry(core).ok_or(TKW_EMPTY)?;
        let mut drives = true;
        match entry {
            Entry::Start(_) => *tapped = None,
            Entry::Step(step) => *tapped = Some(step.frame() + 1),
            Entry::Snapshot { frame, .. } if tapped.is_none_or(|at| frame > at) => *tapped = Some(frame),
            Entry::Snapshot { .. } => drives = false,
            _ => {}
        }
        request.set(slot.publish_entry(relay, entry, drives))
    })
}

/// When to call `tkw_relay_advance` again, if no packet comes first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_next_deadline(
    relay: *const tkw_relay,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        lender::refuse(relay)?;
        out(deadline)?.set(get(relay)?.next_deadline().as_micros())
    })
}
