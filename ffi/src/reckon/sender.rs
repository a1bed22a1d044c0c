//! The owner's side: when to send, and what.

use tickwire::state_sync::reckon::{Sender, SenderConfig};

use super::motion::{TKW_MODEL_AUTO, read_model, tkw_motion};
use super::pdu::{Plane, read_format, read_pdu, tkw_pdu, tkw_pdu_format};
use super::tkw_path;
use crate::prelude::*;

/// Decides when one object needs a PDU. Call `tkw_sender_poll_pdu` on every tick, and send what it gives to
/// everyone. It needs no replies.
pub struct tkw_sender(Sender, Plane);

impl Object for tkw_sender {
    const KIND: [u8; 4] = *b"SEND";
}

/// The settings of a `tkw_sender`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_sender_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The object's id, which no other living object may have.
    pub id: u32,
    /// Add one each time that an id is used again. It counts modulo 32. Default 0.
    pub generation: u32,
    /// A `TKW_MODEL_*`. Default `TKW_MODEL_FPW`.
    pub model: u32,
    /// The position error that triggers a PDU: at least the format's step. Default 1.
    pub threshold: tkw_fixed,
    /// The orientation error that triggers an update. Default 3 degrees.
    pub angle_threshold: tkw_angle,
    /// The maximum time between PDUs: 1 to 60000. Default 8000.
    pub heartbeat_ms: u32,
    /// How soon a PDU with a change is followed by another, in case it was lost: 1 to 5000. Default 250.
    pub repair_ms: u32,
}

unsafe fn read_config(
    format: *const tkw_pdu_format,
    config: *const tkw_sender_config,
) -> Result<SenderConfig> {
    let (format, from) = unsafe { (read_format(format)?, borrow_sized(config)?) };
    let mut config = SenderConfig::new(from.id);
    config.format = format;
    config.generation = from.generation as u8;
    config.model = (from.model != TKW_MODEL_AUTO).then(|| read_model(from.model)).transpose()?;
    config.threshold = fixed(from.threshold);
    config.angle_threshold = turn(from.angle_threshold);
    config.heartbeat = millis(from.heartbeat_ms);
    config.repair = millis(from.repair_ms);
    Ok(config)
}

/// Fills in the defaults for an object. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_config_defaults(
    config: *mut tkw_sender_config,
    struct_size: u32,
    id: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = SenderConfig::new(id);
        out_defaults(config, struct_size)?.set(tkw_sender_config {
            struct_size,
            id,
            generation: defaults.generation.into(),
            model: defaults.model.map_or(TKW_MODEL_AUTO, |model| model as u32),
            threshold: defaults.threshold.to_bits(),
            angle_threshold: defaults.angle_threshold.to_bits(),
            heartbeat_ms: to_millis(defaults.heartbeat),
            repair_ms: to_millis(defaults.repair),
        })
    })
}

/// Like `tkw_pdu_format_check`, for a format and a sender's settings together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_config_check(
    format: *const tkw_pdu_format,
    config: *const tkw_sender_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(read_config(format, config)?.check(), why) })
}

/// The size of the block that `tkw_sender_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_bytes(bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_sender>(0)?) })
}

/// Makes a sender whose first poll announces the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_init(
    memory: *mut c_void,
    memory_bytes: u32,
    format: *const tkw_pdu_format,
    config: *const tkw_sender_config,
    sender: *mut *mut tkw_sender,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(format, config)?;
        let core = Sender::new(&config)?;
        Reservation::new(memory, memory_bytes, 0, sender)?.0.fill(tkw_sender(core, Plane::of(&config.format)))
    })
}

/// Destroys the object, so that its block can be reused. This notifies nobody: see `tkw_sender_destroy`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_finish(sender: *mut tkw_sender) -> tkw_result {
    run(|| unsafe { object::finish(sender) })
}

/// Changes the thresholds, as when an object comes near a player.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_set_thresholds(
    sender: *mut tkw_sender,
    threshold: tkw_fixed,
    angle_threshold: tkw_angle,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(sender)?.0.set_thresholds(fixed(threshold), turn(angle_threshold))?) })
}

/// Sets the bytes that every PDU carries. A change is sent at the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_set_payload(
    sender: *mut tkw_sender,
    payload: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(sender)?.0.set_payload(array(payload, len)?)?) })
}

/// Marks the next motion as a teleport, so that receivers snap to it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_teleport(sender: *mut tkw_sender) -> tkw_result {
    run(|| unsafe {
        object::get_mut(sender)?.0.teleport();
        Ok(())
    })
}

/// Sends a PDU at the next poll whatever the error, as for someone who has just joined.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_announce(sender: *mut tkw_sender) -> tkw_result {
    run(|| unsafe {
        object::get_mut(sender)?.0.announce();
        Ok(())
    })
}

/// Ends the object in the game. Keep polling until the deadline is `TKW_NEVER`: the final PDU is sent four times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_destroy(sender: *mut tkw_sender) -> tkw_result {
    run(|| unsafe {
        object::get_mut(sender)?.0.destroy();
        Ok(())
    })
}

/// Takes the PDU of a server's `tkw_replicas_correct`, and gives the path that the game must now put the
/// object on. A repeat or another object's PDU gives `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_handle_correction(
    sender: *mut tkw_sender,
    pdu: *const tkw_pdu,
    path: *mut tkw_path,
) -> tkw_result {
    run(|| unsafe {
        out(path)?
            .set((&object::get_mut(sender)?.0.handle_correction(&read_pdu(pdu)?).ok_or(TKW_EMPTY)?).into())
    })
}

/// The PDU to send, or `TKW_EMPTY` if none is due. `truth` is in the world's frame, whatever the model. A
/// position beyond the format's range gets `TKW_ERROR_OUTSIDE_FORMAT`, and so does a lasting speed far beyond it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_poll_pdu(
    sender: *mut tkw_sender,
    now: tkw_instant,
    truth: *const tkw_motion,
    pdu: *mut tkw_pdu,
) -> tkw_result {
    run(|| unsafe {
        let (truth, pdu) = (borrow(truth)?.core(), out_sized(pdu)?);
        let tkw_sender(core, plane) = object::get_mut(sender)?;
        plane.check(&truth)?;
        pdu.set(core.poll_pdu(Instant::from_micros(now), &truth)?.ok_or(TKW_EMPTY)?.into())
    })
}

/// When a PDU is due even if the object keeps to its path; `TKW_NEVER` once the object's destruction has been sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_next_deadline(
    sender: *const tkw_sender,
    deadline: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe { out(deadline)?.set(object::get(sender)?.0.next_deadline().as_micros()) })
}

/// What receivers extrapolate; `TKW_EMPTY` before the first PDU.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sender_path(sender: *const tkw_sender, path: *mut tkw_path) -> tkw_result {
    run(|| unsafe { out(path)?.set(object::get(sender)?.0.path().ok_or(TKW_EMPTY)?.into()) })
}
