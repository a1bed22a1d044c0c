//! The receiver's side: a table of other people's objects, and what changes it.

use tickwire::state_sync::reckon::{Change, Dropped, Model, Motion, Pdu, Replicas, ReplicasConfig, Smoother};

use super::motion::{read_model, tkw_motion};
use super::pdu::{read_format, read_pdu, tkw_pdu, tkw_pdu_format};
use crate::prelude::*;

/// Jumps onto a new path. The most accurate, and what a server wants.
pub const TKW_SMOOTHER_SNAP: u32 = 0;
/// Goes straight to where the path will be.
pub const TKW_SMOOTHER_LINEAR: u32 = 1;
/// Leaves with the velocity that it has.
pub const TKW_SMOOTHER_QUADRATIC: u32 = 2;
/// Leaves with the velocity that it has, and arrives with the path's. The smoothest.
pub const TKW_SMOOTHER_CUBIC: u32 = 3;
/// Fades from the old course to the new.
pub const TKW_SMOOTHER_PROJECTIVE: u32 = 4;

/// In the order of their numbers.
const SMOOTHERS: [Smoother; 5] =
    [Smoother::Snap, Smoother::Linear, Smoother::Quadratic, Smoother::Cubic, Smoother::Projective];

/// The PDU made a new replica. Every effect above zero is a PDU that a server passes on.
pub const TKW_PDU_CREATED: i32 = 1;
/// The replica has a new path, and perhaps a new payload.
pub const TKW_PDU_UPDATED: i32 = 2;
/// The replica has a new path, and was teleported to it.
pub const TKW_PDU_TELEPORTED: i32 = 3;
/// The old object was destroyed without notice, and a new object has its id.
pub const TKW_PDU_REPLACED: i32 = 4;
/// The object was destroyed.
pub const TKW_PDU_DESTROYED: i32 = 5;
/// Dropped: not a PDU of this format.
pub const TKW_PDU_MALFORMED: i32 = -1;
/// Dropped: a repeat, overtaken, or older than the timeout.
pub const TKW_PDU_STALE: i32 = -2;
/// Dropped: from over 1 s in the future, so the two clocks disagree.
pub const TKW_PDU_EARLY: i32 = -3;
/// Dropped: the object is another owner's.
pub const TKW_PDU_FORBIDDEN: i32 = -4;
/// Dropped: the owner has not yet applied a correction. Send it `tkw_replicas_pdu` again.
pub const TKW_PDU_OVERRULED: i32 = -5;
/// Dropped: its payload is longer than the table has room for.
pub const TKW_PDU_OVERSIZED: i32 = -6;
/// Dropped: the table has no room for another replica.
pub const TKW_PDU_FULL: i32 = -7;

/// Extrapolated copies of remote objects. Feed it PDUs in any order, drain `tkw_replicas_poll_expired`, and ask where
/// things are as often as you draw. An owner is your own number for a PDU's sender, such as a connection id.
pub struct tkw_replicas {
    pub(super) core: Replicas<'static>,
    pub(super) config: ReplicasConfig,
}

impl Object for tkw_replicas {
    const KIND: [u8; 4] = *b"REPL";
}

/// The settings of a `tkw_replicas`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replicas_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The maximum number of replicas: 1 to 1048576.
    pub replicas: u32,
    /// The longest payload that is accepted. Default and maximum: 32.
    pub payload_bytes: u32,
    /// How corrections are smoothed: a `TKW_SMOOTHER_*`. Default `TKW_SMOOTHER_CUBIC`.
    pub smoother: u32,
    /// How long the smoothing takes: 1 to 10000. Default 200.
    pub blend_time_ms: u32,
    /// A correction longer than this snaps. Default `INT32_MAX`.
    pub snap_distance: tkw_fixed,
    /// How long a replica lasts without a PDU. Default 60000, which outlasts six lost heartbeats.
    pub timeout_ms: u32,
}

pub(crate) fn read_smoother(smoother: u32) -> Result<Smoother> {
    SMOOTHERS.get(smoother as usize).copied().ok_or(Failure(TKW_ERROR_ENUM))
}

pub(crate) fn smoother_code(smoother: Smoother) -> u32 {
    SMOOTHERS.iter().take_while(|&&other| other != smoother).count() as u32
}

unsafe fn read_config(
    format: *const tkw_pdu_format,
    config: *const tkw_replicas_config,
) -> Result<ReplicasConfig> {
    let (format, from) = unsafe { (read_format(format)?, borrow_sized(config)?) };
    let mut config = ReplicasConfig::new(from.replicas);
    config.format = format;
    config.payload_bytes = narrow8(from.payload_bytes);
    config.smoother = read_smoother(from.smoother)?;
    config.blend_time = millis(from.blend_time_ms);
    config.snap_distance = fixed(from.snap_distance);
    config.timeout = millis(from.timeout_ms);
    Ok(config)
}

fn effect_code(effect: Result<Change, Dropped>) -> i32 {
    match effect {
        Ok(Change::Created) => TKW_PDU_CREATED,
        Ok(Change::Teleported) => TKW_PDU_TELEPORTED,
        Ok(Change::Replaced) => TKW_PDU_REPLACED,
        Ok(Change::Destroyed) => TKW_PDU_DESTROYED,
        Ok(_) => TKW_PDU_UPDATED,
        Err(Dropped::Stale) => TKW_PDU_STALE,
        Err(Dropped::Early) => TKW_PDU_EARLY,
        Err(Dropped::Forbidden) => TKW_PDU_FORBIDDEN,
        Err(Dropped::Overruled) => TKW_PDU_OVERRULED,
        Err(Dropped::Oversized) => TKW_PDU_OVERSIZED,
        Err(Dropped::Full) => TKW_PDU_FULL,
        Err(_) => TKW_PDU_MALFORMED,
    }
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_config_defaults(
    config: *mut tkw_replicas_config,
    struct_size: u32,
    replicas: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ReplicasConfig::new(replicas);
        out_defaults(config, struct_size)?.set(tkw_replicas_config {
            struct_size,
            replicas,
            payload_bytes: defaults.payload_bytes.into(),
            smoother: smoother_code(defaults.smoother),
            blend_time_ms: to_millis(defaults.blend_time),
            snap_distance: defaults.snap_distance.to_bits(),
            timeout_ms: to_millis(defaults.timeout),
        })
    })
}

/// Like `tkw_pdu_format_check`, for a format and a table's settings together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_config_check(
    format: *const tkw_pdu_format,
    config: *const tkw_replicas_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(format, config)?.check(), why) })
}

/// The size of the block that `tkw_replicas_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_bytes(
    format: *const tkw_pdu_format,
    config: *const tkw_replicas_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(format, config)?;
        config.check()?;
        out(bytes)?.set(object::bytes::<tkw_replicas>(config.memory_bytes())?)
    })
}

/// Makes an empty table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_init(
    memory: *mut c_void,
    memory_bytes: u32,
    format: *const tkw_pdu_format,
    config: *const tkw_replicas_config,
    replicas: *mut *mut tkw_replicas,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(format, config)?;
        config.check()?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), replicas)?;
        block.fill(tkw_replicas { core: Replicas::new(&config, tables)?, config })
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_finish(replicas: *mut tkw_replicas) -> tkw_result {
    run(|| unsafe { object::finish(replicas) })
}

/// Handles the PDU in the first `used` bytes of a packet, and gives it with its effect: a `TKW_PDU_*`. Call
/// again with the rest, until `TKW_EMPTY`. A malformed PDU uses up the packet, and comes out blank.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_handle_bytes(
    replicas: *mut tkw_replicas,
    now: tkw_instant,
    owner: u32,
    packet: *const u8,
    len: u32,
    used: *mut u32,
    pdu: *mut tkw_pdu,
    effect: *mut i32,
) -> tkw_result {
    run(|| unsafe {
        let (packet, used, pdu, effect) = (array(packet, len)?, out(used)?, out_sized(pdu)?, out(effect)?);
        let (replicas, now, mut rest) = (object::get_mut(replicas)?, Instant::from_micros(now), packet);
        require(len > 0, TKW_EMPTY)?;
        let result = replicas.core.handle_bytes(now, owner, &mut rest);
        // The core keeps a dropped PDU to itself, but a server needs the id of an overruled one.
        let read = result.map(|(pdu, _)| pdu).or_else(|_| replicas.config.format.decode(now, &mut &*packet));
        pdu.set(read.unwrap_or(Pdu::new(0, Instant::ZERO, Model::Static, Motion::REST)).into())?;
        used.set(len - rest.len() as u32)?;
        effect.set(effect_code(result.map(|(_, change)| change)))
    })
}

/// Applies a PDU, and gives its effect: a `TKW_PDU_*`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_handle_pdu(
    replicas: *mut tkw_replicas,
    now: tkw_instant,
    owner: u32,
    pdu: *const tkw_pdu,
    effect: *mut i32,
) -> tkw_result {
    run(|| unsafe {
        out(effect)?.set(effect_code(object::get_mut(replicas)?.core.handle_pdu(
            Instant::from_micros(now),
            owner,
            &read_pdu(pdu)?,
        )))
    })
}

/// Removes a replica that has timed out or whose owner was removed, and gives its id; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_poll_expired(
    replicas: *mut tkw_replicas,
    now: tkw_instant,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(id)?
            .set(object::get_mut(replicas)?.core.poll_expired(Instant::from_micros(now)).ok_or(TKW_EMPTY)?)
    })
}

/// When to call `tkw_replicas_poll_expired` next; `TKW_NEVER` if there are no replicas.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_next_deadline(
    replicas: *const tkw_replicas,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(replicas)?.core.next_deadline().as_micros()) })
}

/// Makes every replica of an owner who has left expire at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_remove_owner(replicas: *mut tkw_replicas, owner: u32) -> tkw_result {
    run(|| unsafe {
        object::get_mut(replicas)?.core.remove_owner(owner);
        Ok(())
    })
}

/// Removes a replica whose object lives on, as when it leaves the view. Its last PDU or any newer one brings it back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_remove(replicas: *mut tkw_replicas, id: u32) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(replicas)?.core.remove(id)?) })
}

/// Transfers an object's ownership. The new owner's sender must have the same generation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_set_owner(
    replicas: *mut tkw_replicas,
    id: u32,
    owner: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(replicas)?.core.set_owner(id, owner)?) })
}

/// Overrules an owner: puts its object on a path of the server's choice. `motion` is in the world's frame.
/// Send the PDU to everyone, and have the owner give it to `tkw_sender_handle_correction`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_correct(
    replicas: *mut tkw_replicas,
    now: tkw_instant,
    id: u32,
    model: u32,
    motion: *const tkw_motion,
    pdu: *mut tkw_pdu,
) -> tkw_result {
    run(|| unsafe {
        let (model, motion, pdu) = (read_model(model)?, borrow(motion)?.core(), out_sized(pdu)?);
        pdu.set(
            object::get_mut(replicas)?.core.correct(Instant::from_micros(now), id, model, &motion)?.into(),
        )
    })
}
