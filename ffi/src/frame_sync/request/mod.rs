//! Requests to the game. Sessions, relays, replays and determinism tests all use this one form.

mod slot;
mod types;

pub(crate) use slot::{Pending, RequestSlot};
pub use types::*;

use tickwire::frame_sync::{Entry, Load, Save, Step};

use super::TKW_NO_SEAT;
use crate::prelude::*;

unsafe fn step<'a>(request: *const tkw_request) -> Result<&'a Step<'static>> {
    match unsafe { RequestSlot::of(request)?.pending() } {
        Pending::Step(step) | Pending::Entry(Entry::Step(step)) => Ok(step),
        _ => Err(Failure(TKW_ERROR_WRONG_KIND)),
    }
}

/// One seat's input on a step. A seat beyond the room's is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_request_input(
    request: *const tkw_request,
    seat: u32,
    input: *mut tkw_input,
) -> tkw_result {
    run(|| unsafe {
        let given = step(request)?.input(narrow8(seat));
        let flag = |is_set: bool, flag: u16| if is_set { flag } else { 0 };
        out(input)?.set(tkw_input {
            bytes: given.bytes().map_or(core::ptr::null(), <[u8]>::as_ptr),
            len: given.bytes().map_or(0, <[u8]>::len) as u32,
            flags: flag(given.has_joined(), TKW_INPUT_JOINED)
                | flag(given.is_filled(), TKW_INPUT_FILLED)
                | flag(given.is_predicted(), TKW_INPUT_PREDICTED),
            left: given.left().map_or(0, |reason| reason as u16),
        })
    })
}

/// A step's commands, from index 0 until `TKW_EMPTY`, in the same order for everyone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_request_command(
    request: *const tkw_request,
    index: u32,
    command: *mut tkw_command,
) -> tkw_result {
    run(|| unsafe {
        let command = out(command)?;
        let given = step(request)?.commands().nth(index as usize).ok_or(TKW_EMPTY)?;
        command.set(tkw_command {
            bytes: given.bytes.as_ptr(),
            len: given.bytes.len() as u32,
            seat: given.seat.map_or(TKW_NO_SEAT, u32::from),
        })
    })
}

/// Reports that `len` bytes were saved, and closes the request. A save that is never finished has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_request_finish_save(request: *const tkw_request, len: u32) -> tkw_result {
    unsafe { finish_save(request, len, None) }
}

/// The same, with the game's own digest of the state, which players compare in place of a hash of the saved bytes.
/// Give one whenever `wants_digest` is set, if equal states can save to different bytes. A load must not change it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_request_finish_save_with_digest(
    request: *const tkw_request,
    len: u32,
    digest: u64,
) -> tkw_result {
    unsafe { finish_save(request, len, Some(digest)) }
}

unsafe fn finish_save(request: *const tkw_request, len: u32, digest: Option<u64>) -> tkw_result {
    run(|| unsafe {
        let slot = RequestSlot::of(request)?;
        let &Pending::Save { answer, capacity } = slot.pending() else {
            return Err(Failure(TKW_ERROR_WRONG_KIND));
        };
        require(len <= capacity, TKW_ERROR_LENGTH)?;
        Save::finish_detached(&mut *answer.cast(), len, digest);
        slot.close();
        Ok(())
    })
}

/// Reports that the state could not be loaded, and closes the request. A load that works needs no answer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_request_fail_load(request: *const tkw_request) -> tkw_result {
    run(|| unsafe {
        let slot = RequestSlot::of(request)?;
        match *slot.pending() {
            Pending::Load { answer } => Load::fail_detached(&mut *answer.cast()),
            Pending::Entry(Entry::Snapshot { .. }) => {}
            _ => return Err(Failure(TKW_ERROR_WRONG_KIND)),
        }
        slot.close();
        Ok(())
    })
}
