//! Finds nondeterminism in a game by rolling back every frame.

use tickwire::frame_sync::{MismatchKind, SyncTest};

use super::request::RequestSlot;
use super::room::{checked_room, tkw_room_config};
use super::{TKW_NO_SEAT, tkw_frame, tkw_request};
use crate::prelude::*;

/// Stepping the frame again gave another state: the step reads something that is not saved, or that differs
/// between clients, such as whether an input is predicted.
pub const TKW_MISMATCH_STEP: u32 = 1;
/// Saving right after a load gave other bytes: the load leaves something out.
pub const TKW_MISMATCH_LOAD: u32 = 2;
/// A save failed, or did not fit the room's state size.
pub const TKW_MISMATCH_SAVE_FAILED: u32 = 3;
/// The game could not load what it had saved.
pub const TKW_MISMATCH_LOAD_FAILED: u32 = 4;

/// Runs a game with no network, rolls back every frame, and names the first frame and byte that differ. For
/// each frame, set inputs and commands, drain `tkw_sync_test_poll_request`, and ask `tkw_sync_test_mismatch`.
pub struct tkw_sync_test {
    core: SyncTest<'static>,
    slot: RequestSlot,
}

impl Object for tkw_sync_test {
    const KIND: [u8; 4] = *b"TEST";
}

/// The first thing that a `tkw_sync_test` found wrong.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_mismatch {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_MISMATCH_*`.
    pub kind: u32,
    /// The frame that was being tested.
    pub frame: tkw_frame,
    /// The first byte of the saved state that differs.
    pub offset: u32,
    /// The state as it first was, in the test's memory.
    pub first: *const u8,
    /// The state as it came again.
    pub again: *const u8,
    /// The length of `first`.
    pub first_len: u32,
    /// The length of `again`.
    pub again_len: u32,
    /// All this in words.
    pub message: tkw_text,
}

unsafe fn get_mut<'a>(test: *mut tkw_sync_test) -> Result<&'a mut tkw_sync_test> {
    let test = unsafe { object::get_mut(test)? };
    test.slot.close();
    Ok(test)
}

/// The size of the block that `tkw_sync_test_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_bytes(room: *const tkw_room_config, bytes: *mut u32) -> tkw_result {
    run(|| unsafe {
        out(bytes)?.set(object::bytes::<tkw_sync_test>(SyncTest::memory_bytes(&checked_room(room)?))?)
    })
}

/// Makes a test at frame 0 with every seat empty. The game starts from `seed` and the room's settings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    seed: u64,
    test: *mut *mut tkw_sync_test,
) -> tkw_result {
    run(|| unsafe {
        let room = checked_room(room)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, SyncTest::memory_bytes(&room), test)?;
        block.fill(tkw_sync_test { core: SyncTest::new(&room, seed, tables)?, slot: RequestSlot::default() })
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_finish(test: *mut tkw_sync_test) -> tkw_result {
    run(|| unsafe { get_mut(test).and_then(|_| object::finish(test)) })
}

/// Sets a seat's input from the next frame on. The first input joins the seat, and an empty one makes it leave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_set_input(
    test: *mut tkw_sync_test,
    seat: u32,
    input: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let input = Some(array(input, len)?).filter(|input| !input.is_empty());
        Ok(get_mut(test)?.core.set_input(narrow8(seat), input)?)
    })
}

/// Adds a command to the next frame, from a seat or, with `TKW_NO_SEAT`, from the relay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_send_command(
    test: *mut tkw_sync_test,
    seat: u32,
    bytes: *const u8,
    len: u32,
) -> tkw_result {
    run(|| unsafe {
        let seat = (seat != TKW_NO_SEAT).then_some(narrow8(seat));
        Ok(get_mut(test)?.core.send_command(seat, array(bytes, len)?)?)
    })
}

/// The next request for the game. `TKW_EMPTY` ends a frame. After a mismatch there is nothing more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_poll_request(
    test: *mut tkw_sync_test,
    request: *mut tkw_request,
) -> tkw_result {
    run(|| unsafe {
        let request = out_sized(request)?;
        let tkw_sync_test { core, slot } = get_mut(test)?;
        request.set(slot.publish(test, core.poll_request().ok_or(TKW_EMPTY)?))
    })
}

/// What was found wrong, or `TKW_EMPTY` if all is well.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_sync_test_mismatch(
    test: *const tkw_sync_test,
    mismatch: *mut tkw_mismatch,
) -> tkw_result {
    run(|| unsafe {
        let (mismatch, test) = (out_sized(mismatch)?, &object::get(test)?.core);
        let (found, (first, again)) = (test.mismatch().ok_or(TKW_EMPTY)?, test.states());
        mismatch.set(tkw_mismatch {
            struct_size: size::<tkw_mismatch>(),
            kind: match found.kind {
                MismatchKind::Step => TKW_MISMATCH_STEP,
                MismatchKind::Load => TKW_MISMATCH_LOAD,
                MismatchKind::SaveFailed => TKW_MISMATCH_SAVE_FAILED,
                MismatchKind::LoadFailed => TKW_MISMATCH_LOAD_FAILED,
                _ => 0,
            },
            frame: found.frame.0,
            offset: found.offset as u32,
            first: first.as_ptr(),
            again: again.as_ptr(),
            first_len: first.len() as u32,
            again_len: again.len() as u32,
            message: tkw_text::new(found),
        })
    })
}
