//! Turning the bytes of a replay back into requests.

use tickwire::frame_sync::Frame;
use tickwire::frame_sync::replay::{Reader, ReplayError};

use crate::frame_sync::request::RequestSlot;
use crate::frame_sync::{tkw_frame, tkw_request};
use crate::prelude::*;

/// Reads a replay in the order that a game needs it.
pub struct tkw_replay_reader {
    core: Reader<'static>,
    slot: RequestSlot,
    error: Option<ReplayError>,
}

impl Object for tkw_replay_reader {
    const KIND: [u8; 4] = *b"READ";
}

impl From<ReplayError> for Failure {
    fn from(error: ReplayError) -> Self {
        Self(match error {
            ReplayError::NotAReplay => TKW_ERROR_NOT_A_REPLAY,
            ReplayError::TooNew => TKW_ERROR_TOO_NEW,
            ReplayError::CutOff { .. } => TKW_ERROR_CUT_OFF,
            ReplayError::Damaged { .. } => TKW_ERROR_DAMAGED,
            ReplayError::Memory { .. } => TKW_ERROR_MEMORY,
            _ => TKW_ERROR_OTHER,
        })
    }
}

unsafe fn get_mut<'a>(reader: *mut tkw_replay_reader) -> Result<&'a mut tkw_replay_reader> {
    let reader = unsafe { object::get_mut(reader)? };
    reader.slot.close();
    Ok(reader)
}

fn table_bytes(file: &[u8]) -> Result<usize> {
    match Reader::new(file, &mut []) {
        Err(ReplayError::Memory { needed }) => Ok(needed),
        other => Ok(other.map(|_| 0)?),
    }
}

/// The size of the block that `tkw_replay_reader_init` needs for a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_bytes(file: *const u8, len: u32, bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_replay_reader>(table_bytes(array(file, len)?)?)?) })
}

/// Opens a file, which may be in flash. It is not copied: keep it in place and unchanged until the finish.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_init(
    memory: *mut c_void,
    memory_bytes: u32,
    file: *const u8,
    len: u32,
    reader: *mut *mut tkw_replay_reader,
) -> tkw_result {
    run(|| unsafe {
        let file = array(file, len)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, table_bytes(file)?, reader)?;
        block.fill(tkw_replay_reader {
            core: Reader::new(file, tables)?,
            slot: RequestSlot::default(),
            error: None,
        })
    })
}

/// Destroys the reader, so that its block and the file can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_finish(reader: *mut tkw_replay_reader) -> tkw_result {
    run(|| unsafe { get_mut(reader).and_then(|_| object::finish(reader)) })
}

/// The next entry, or `TKW_EMPTY` at the end of a whole file. A start comes first, and again after a seek. A checkpoint
/// comes when the game's state is at its frame, to be compared with `tkw_digest_of` the saved state, or
/// `tkw_digest_own` if the game has one. After an error, everything that came before is still valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_poll_request(
    reader: *mut tkw_replay_reader,
    request: *mut tkw_request,
) -> tkw_result {
    run(|| unsafe {
        let request = out_sized(request)?;
        let tkw_replay_reader { core, slot, error } = get_mut(reader)?;
        let entry = core.next_entry();
        *error = entry.err();
        request.set(slot.publish_entry(reader, entry?.ok_or(TKW_EMPTY)?, true))
    })
}

/// What the last poll found wrong with the file, and at which byte; `TKW_EMPTY` if nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_error_text(
    reader: *const tkw_replay_reader,
    text: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { out(text)?.set(tkw_text::new(object::get(reader)?.error.ok_or(TKW_EMPTY)?)) })
}

/// Goes to the last snapshot at or before `frame`, or to the beginning. Read on from there to reach `frame`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_seek(
    reader: *mut tkw_replay_reader,
    frame: tkw_frame,
) -> tkw_result {
    run(|| unsafe {
        get_mut(reader)?.core.seek(Frame(frame));
        Ok(())
    })
}

/// The frame that the game's state is at, after the requests so far.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_frame(
    reader: *const tkw_replay_reader,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe { out(frame)?.set(object::get(reader)?.core.frame().0) })
}

/// The frames that a seek can go to, from index 0 until `TKW_EMPTY`. Each call reads from the start of the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_reader_snapshot(
    reader: *const tkw_replay_reader,
    index: u32,
    frame: *mut tkw_frame,
) -> tkw_result {
    run(|| unsafe {
        out(frame)?.set(object::get(reader)?.core.snapshots().nth(index as usize).ok_or(TKW_EMPTY)?.0.0)
    })
}
