//! The simulated network.

use tickwire::sim::{LinkProfile, Pipe};

use crate::prelude::*;

/// The most delay and jitter of a `tkw_link_profile`, so that what is on its way stays small.
pub const TKW_MAX_LINK_DELAY_MS: u32 = 60000;

/// A simulated link's latency, jitter, loss and bandwidth. `TKW_SIZED(tkw_link_profile)` is a perfect one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_link_profile {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The base one-way latency.
    pub delay_ms: u32,
    /// Each packet takes up to this much longer, so packets can overtake each other.
    pub jitter_ms: u32,
    /// Longer packets are dropped. 0 is no limit.
    pub mtu: u32,
    /// Bits per second, counting 28 bytes of headers for each packet. Up to a second's worth can queue. 0 is no limit.
    pub bit_rate: u64,
    /// The fraction of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The fraction that arrive twice.
    pub duplication: f64,
    /// The fraction that are held back by up to 100 ms more.
    pub reordering: f64,
}

/// Reads a profile, of which null is none.
pub(super) unsafe fn read_link(link: *const tkw_link_profile) -> Result<Option<LinkProfile>> {
    if link.is_null() {
        return Ok(None);
    }
    let from = unsafe { borrow_sized(link)? };
    let are_fractions =
        [from.loss, from.duplication, from.reordering].iter().all(|it| (0.0..=1.0).contains(it));
    require(are_fractions && from.delay_ms.max(from.jitter_ms) <= TKW_MAX_LINK_DELAY_MS, TKW_ERROR_RANGE)?;
    let mut link = LinkProfile::with_delay(millis(from.delay_ms));
    link.jitter = millis(from.jitter_ms);
    (link.loss, link.duplication, link.reordering) = (from.loss, from.duplication, from.reordering);
    link.bit_rate = (from.bit_rate != 0).then_some(from.bit_rate);
    link.mtu = (from.mtu != 0).then_some(from.mtu as usize);
    Ok(Some(link))
}

/// One direction of a simulated link, on any clock. Put two between a `tkw_session` and a `tkw_relay`, and a test plays
/// an hour on a bad network in seconds.
pub struct tkw_pipe(Pipe);

impl Object for tkw_pipe {
    const KIND: [u8; 4] = *b"PIPE";
}

/// Makes an empty pipe. The same seed gives the same losses and delays. A null `link` is a perfect one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_new(
    link: *const tkw_link_profile,
    seed: u64,
    pipe: *mut *mut tkw_pipe,
) -> tkw_result {
    run(|| unsafe {
        let (pipe, link) = (out(pipe)?, read_link(link)?.unwrap_or_default());
        pipe.set(object::allocate(tkw_pipe(Pipe::new(link, seed))))
    })
}

/// Frees it, with the packets on their way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_free(pipe: *mut tkw_pipe) -> tkw_result {
    run(|| unsafe { object::free(pipe) })
}

/// Changes the link for the packets that are sent from now on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_set_link(pipe: *mut tkw_pipe, link: *const tkw_link_profile) -> tkw_result {
    run(|| unsafe {
        object::get_mut(pipe)?.0.link = read_link(link)?.unwrap_or_default();
        Ok(())
    })
}

/// Puts a copy of a packet in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_send(
    pipe: *mut tkw_pipe,
    now: tkw_instant,
    packet: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        object::get_mut(pipe)?.0.send(Instant::from_micros(now), array(packet, len)?);
        Ok(())
    })
}

/// Takes out the next packet that has arrived by `now`, or gives `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_receive(
    pipe: *mut tkw_pipe,
    now: tkw_instant,
    packet: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let packet = out_bytes(packet, len)?;
        packet.set(object::get_mut(pipe)?.0.receive(Instant::from_micros(now)).ok_or(TKW_EMPTY)?)
    })
}

/// When the next packet arrives, or `TKW_NEVER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pipe_next_deadline(
    pipe: *const tkw_pipe,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(pipe)?.0.next_deadline().as_micros()) })
}
