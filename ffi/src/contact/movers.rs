//! A tracer's movers and their shapes.

use tickwire::state_sync::contact::{Body, CallError};

use super::tkw_tracer;
use crate::prelude::*;
use crate::reckon::{read_path, read_pdu, tkw_path, tkw_pdu};

/// The layer of a `tkw_body_region`.
pub const TKW_LAYER_REGIONS: u32 = 0x8000_0000;

const _: () = assert!(TKW_LAYER_REGIONS == Body::REGIONS);

/// A mover's shape: every point within `radius` of a box that is centred on its position and parallel to the
/// axes. Two movers can touch if each is on a layer in the other's mask, and neither owns the other.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_body {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// From 0 to 4000.
    pub radius: tkw_fixed,
    /// From the box's centre to its faces.
    pub half_size: tkw_vec3,
    /// The layers that it is on, a bit for each.
    pub layers: u32,
    /// The layers that it can touch.
    pub mask: u32,
    /// Whether `owner` counts.
    pub has_owner: tkw_bool,
    /// The id of a mover that it passes through, such as a fireball's caster.
    pub owner: u32,
}

impl From<Body> for tkw_body {
    fn from(body: Body) -> Self {
        Self {
            struct_size: size::<Self>(),
            radius: body.radius.to_bits(),
            half_size: body.half_size.into(),
            layers: body.layers,
            mask: body.mask,
            has_owner: body.owner.is_some().into(),
            owner: body.owner.unwrap_or(0),
        }
    }
}

unsafe fn read_body(body: *const tkw_body) -> Result<Body> {
    let from = unsafe { borrow_sized(body)? };
    let mut body = Body::sphere(fixed(from.radius)).with_layers(from.layers, from.mask);
    (body.half_size, body.owner) = (from.half_size.core(), (from.has_owner != 0).then_some(from.owner));
    Ok(body)
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        Self(match error {
            CallError::IdTooLarge | CallError::Size => TKW_ERROR_RANGE,
            CallError::IdTaken => TKW_ERROR_TAKEN,
            CallError::NotFound => TKW_ERROR_NOT_FOUND,
            CallError::Stale => TKW_ERROR_OUTDATED,
            CallError::Full => TKW_ERROR_FULL,
            _ => TKW_ERROR_OTHER,
        })
    }
}

/// A sphere, or a circle in a flat game, on the lowest layer and touching all. `struct_size` is `sizeof *body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_body_sphere(
    body: *mut tkw_body,
    struct_size: u32,
    radius: tkw_fixed,
) -> tkw_result {
    run(|| unsafe { out_defaults(body, struct_size)?.set(Body::sphere(fixed(radius)).into()) })
}

/// A box that touches everything but other regions. `struct_size` is `sizeof *body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_body_region(
    body: *mut tkw_body,
    struct_size: u32,
    half_size: tkw_vec3,
) -> tkw_result {
    run(|| unsafe { out_defaults(body, struct_size)?.set(Body::region(half_size.core()).into()) })
}

/// Adds a mover. It appears when its path starts. A path that began up to 1 s ago is traced from its start,
/// against where the others were then.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_add(
    tracer: *mut tkw_tracer,
    id: u32,
    body: *const tkw_body,
    path: *const tkw_path,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(tracer)?.0.add(id, &read_body(body)?, read_path(path)?)?) })
}

/// Puts a mover on another path, from that path's start. If that is still to come, the correction waits for
/// it; if it has passed, the path is traced from its start as for a new mover.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_correct(
    tracer: *mut tkw_tracer,
    id: u32,
    path: *const tkw_path,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(tracer)?.0.correct(id, read_path(path)?)?) })
}

/// Corrects the mover that has a PDU's id, or removes it if the PDU says that it is destroyed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_handle_pdu(tracer: *mut tkw_tracer, pdu: *const tkw_pdu) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(tracer)?.0.handle_pdu(&read_pdu(pdu)?)?) })
}

/// Changes a mover's shape, layers or owner, at the tracer's time. Contacts that still hold carry on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_set_body(
    tracer: *mut tkw_tracer,
    id: u32,
    body: *const tkw_body,
) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(tracer)?.0.set_body(id, &read_body(body)?)?) })
}

/// Removes a mover at the tracer's time. The next events are an exit from each of its contacts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_remove(tracer: *mut tkw_tracer, id: u32) -> tkw_result {
    run(|| unsafe { Ok(object::get_mut(tracer)?.0.remove(id)?) })
}

/// The path that a mover is on at the tracer's time, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_path(
    tracer: *const tkw_tracer,
    id: u32,
    path: *mut tkw_path,
) -> tkw_result {
    run(|| unsafe { out(path)?.set(object::get(tracer)?.0.path(id).ok_or(TKW_EMPTY)?.into()) })
}

/// The movers that `id` has entered and still touches, the latest first, from index 0 until `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_tracer_touching(
    tracer: *const tkw_tracer,
    id: u32,
    index: u32,
    other: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(other)?.set(object::get(tracer)?.0.touching(id).nth(index as usize).ok_or(TKW_EMPTY)?)
    })
}
