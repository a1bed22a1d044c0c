//! Turning entries into the bytes of a replay.

use tickwire::frame_sync::replay::{WriteError, Writer};
use tickwire::frame_sync::{Entry, RoomConfig};

use crate::frame_sync::request::{Pending, RequestSlot};
use crate::frame_sync::room::{checked_room, tkw_room_config};
use crate::frame_sync::tkw_request;
use crate::prelude::*;

/// The file's header, the framing of two records, and a start with the longest settings that a file can hold.
const FRAMING_BYTES: usize = 320;

/// Writes a replay in pieces, about once per second of play. Whatever has reached the file can be read.
pub struct tkw_replay_writer {
    core: Writer<'static>,
    /// What `core` is made from again for the next replay.
    room: RoomConfig<'static>,
    tables: *mut [u8],
    /// A second start was refused, so the entries that follow are another match's.
    needs_close: bool,
    /// Holds all that one entry can bring out: the frames that were waiting, and its own record.
    output: &'static mut [u8],
}

impl Object for tkw_replay_writer {
    const KIND: [u8; 4] = *b"WRIT";
}

pub(crate) const fn writer_table_bytes(room: &RoomConfig<'_>) -> usize {
    2 * Writer::memory_bytes(room) + room.state_bytes as usize + FRAMING_BYTES
}

type Sink<'s> = &'s mut dyn FnMut(&[u8]) -> Result;

/// Gathers in `output` what `write` gives to its sink.
fn gather(output: &mut [u8], write: impl FnOnce(Sink<'_>) -> Result) -> Result<&[u8]> {
    let mut len = 0;
    write(&mut |bytes| {
        output.get_mut(len..len + bytes.len()).ok_or(TKW_ERROR_LENGTH)?.copy_from_slice(bytes);
        len += bytes.len();
        Ok(())
    })?;
    output.get(..len).ok_or(Failure(TKW_ERROR_LENGTH))
}

impl From<WriteError<Failure>> for Failure {
    fn from(error: WriteError<Self>) -> Self {
        match error {
            WriteError::NotNow => Self(TKW_ERROR_NOT_NOW),
            WriteError::Length => Self(TKW_ERROR_LENGTH),
            WriteError::Sink(failure) => failure,
            _ => Self(TKW_ERROR_OTHER),
        }
    }
}

/// The size of the block that `tkw_replay_writer_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_writer_bytes(
    room: *const tkw_room_config,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(bytes)?.set(object::bytes::<tkw_replay_writer>(writer_table_bytes(&checked_room(room)?))?)
    })
}

/// Makes a writer for a game with these rules, or a smaller one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_writer_init(
    memory: *mut c_void,
    memory_bytes: u32,
    room: *const tkw_room_config,
    writer: *mut *mut tkw_replay_writer,
) -> tkw_result {
    run(|| unsafe {
        let mut room = checked_room(room)?;
        (room.held, room.neutral, room.settings) = (&[], &[], &[]);
        let (block, tables) = Reservation::new(memory, memory_bytes, writer_table_bytes(&room), writer)?;
        let (tables, output) =
            tables.split_at_mut_checked(Writer::memory_bytes(&room)).ok_or(TKW_ERROR_MEMORY)?;
        let tables = core::ptr::from_mut(tables);
        let core = Writer::new(&room, &mut *tables)?;
        block.fill(tkw_replay_writer { core, room, tables, needs_close: false, output })
    })
}

/// Destroys the object, so that its block can be reused. Close the writer first, or the file counts as cut off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_writer_finish(writer: *mut tkw_replay_writer) -> tkw_result {
    run(|| unsafe { object::finish(writer) })
}

/// Adds the entry of an open request, and gives the bytes to append to the file, which are often none. An
/// entry out of order gets `TKW_ERROR_NOT_NOW`, and one of a larger game `TKW_ERROR_LENGTH`. A rematch needs a file
/// of its own: from its start on, all is out of order until `tkw_replay_writer_close`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_writer_write(
    writer: *mut tkw_replay_writer,
    request: *const tkw_request,
    bytes: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (bytes, writer) = (out_bytes(bytes, len)?, object::get_mut(writer)?);
        let &Pending::Entry(entry) = RequestSlot::of(request)?.pending() else {
            return Err(Failure(TKW_ERROR_WRONG_KIND));
        };
        if let Entry::Snapshot { state, .. } | Entry::Adopted { state, .. } = entry {
            require(state.len() <= writer.room.state_bytes as usize, TKW_ERROR_LENGTH)?;
        }
        require(!writer.needs_close, TKW_ERROR_NOT_NOW)?;
        bytes.set(gather(writer.output, |sink| {
            let result = writer.core.write(entry, sink);
            writer.needs_close = matches!((entry, &result), (Entry::Start(_), Err(WriteError::NotNow)));
            Ok(result?)
        })?)
    })
}

/// Gives the last bytes to append: what was waiting, and the record that marks the file as whole. There are none if
/// no replay was begun. The next start begins another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replay_writer_close(
    writer: *mut tkw_replay_writer,
    bytes: *mut *const u8,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (bytes, writer) = (out_bytes(bytes, len)?, object::get_mut(writer)?);
        let last = gather(writer.output, |sink| writer.core.close(sink))?;
        (writer.core, writer.needs_close) = (Writer::new(&writer.room, &mut *writer.tables)?, false);
        bytes.set(last)
    })
}
