//! Result codes. A number never changes its meaning.

use core::ffi::c_char;

/// `TKW_OK`, `TKW_EMPTY`, or a negative `TKW_ERROR_*`.
pub type tkw_result = i32;
/// 0 is false, and anything else is true. The library gives 0 or 1.
pub type tkw_bool = u32;

/// Done.
pub const TKW_OK: tkw_result = 0;
/// There is nothing to give. This is no error.
pub const TKW_EMPTY: tkw_result = 1;
/// A pointer is null.
pub const TKW_ERROR_NULL: tkw_result = -1;
/// A pointer is misaligned; an object's block needs 8 bytes.
pub const TKW_ERROR_ALIGNMENT: tkw_result = -2;
/// The handle is finished, moved, or not of this kind.
pub const TKW_ERROR_HANDLE: tkw_result = -3;
/// The memory block is too small.
pub const TKW_ERROR_MEMORY: tkw_result = -4;
/// `struct_size` is not set, or the header is newer than the library.
pub const TKW_ERROR_STRUCT_SIZE: tkw_result = -5;
/// A value is not one of its named constants.
pub const TKW_ERROR_ENUM: tkw_result = -6;
/// The buffer is too small.
pub const TKW_ERROR_BUFFER: tkw_result = -7;
/// The text is not UTF-8.
pub const TKW_ERROR_UTF8: tkw_result = -8;
/// A setting is outside its limits.
pub const TKW_ERROR_CONFIG: tkw_result = -9;
/// Bytes of this length are not allowed here.
pub const TKW_ERROR_LENGTH: tkw_result = -10;
/// An argument is outside its limits.
pub const TKW_ERROR_RANGE: tkw_result = -11;
/// Nothing has that number or name.
pub const TKW_ERROR_NOT_FOUND: tkw_result = -12;
/// A queue or a table is full.
pub const TKW_ERROR_FULL: tkw_result = -13;
/// Not possible in this phase.
pub const TKW_ERROR_NOT_NOW: tkw_result = -14;
/// Not allowed in this role or with these settings.
pub const TKW_ERROR_NOT_ALLOWED: tkw_result = -15;
/// This build of the library cannot do that.
pub const TKW_ERROR_UNSUPPORTED: tkw_result = -16;
/// An error that has no code in this version.
pub const TKW_ERROR_OTHER: tkw_result = -17;
/// The request is no longer open.
pub const TKW_ERROR_STALE: tkw_result = -18;
/// The call is not for this kind of request or value.
pub const TKW_ERROR_WRONG_KIND: tkw_result = -19;
/// Not a tickwire replay.
pub const TKW_ERROR_NOT_A_REPLAY: tkw_result = -20;
/// Written by a later version of tickwire, or damaged in its header.
pub const TKW_ERROR_TOO_NEW: tkw_result = -21;
/// The replay stops before its closing record.
pub const TKW_ERROR_CUT_OFF: tkw_result = -22;
/// A record of the replay is damaged.
pub const TKW_ERROR_DAMAGED: tkw_result = -23;
/// The cron expression or its UTC offset is not valid.
pub const TKW_ERROR_CRON: tkw_result = -24;
/// Set the wall clock before adding a cron job.
pub const TKW_ERROR_NO_WALL_CLOCK: tkw_result = -25;
/// The trigger never matches a future time.
pub const TKW_ERROR_NEVER_RUNS: tkw_result = -26;
/// The bytes are not of this protocol or format.
pub const TKW_ERROR_MALFORMED: tkw_result = -27;
/// The bytes end too early.
pub const TKW_ERROR_TRUNCATED: tkw_result = -28;
/// A received body was larger than the buffer, and was skipped.
pub const TKW_ERROR_SKIPPED: tkw_result = -29;
/// Nested deeper than 64 levels of JSON or 32 messages.
pub const TKW_ERROR_TOO_DEEP: tkw_result = -30;
/// Not JSON, or not the JSON that belongs here.
pub const TKW_ERROR_JSON: tkw_result = -31;
/// A schema is malformed, or names a type that it does not define.
pub const TKW_ERROR_SCHEMA: tkw_result = -32;
/// The schema has no field with that name or tag.
pub const TKW_ERROR_UNKNOWN_FIELD: tkw_result = -33;
/// A value does not suit its field.
pub const TKW_ERROR_WRONG_VALUE: tkw_result = -34;
/// A required field has no value.
pub const TKW_ERROR_MISSING_FIELD: tkw_result = -35;
/// The client does not keep the schema of that route.
pub const TKW_ERROR_NOT_KEPT: tkw_result = -36;
/// No response came in time.
pub const TKW_ERROR_TIMED_OUT: tkw_result = -37;
/// The connection ended before the response came.
pub const TKW_ERROR_DISCONNECTED: tkw_result = -38;
/// The saved catalog is damaged, too new, or made for other routes.
pub const TKW_ERROR_SAVED_CATALOG: tkw_result = -39;
/// A mover already has this id.
pub const TKW_ERROR_TAKEN: tkw_result = -40;
/// The correction is older than the mover's current path.
pub const TKW_ERROR_OUTDATED: tkw_result = -41;
/// The input's length is not the room's input size.
pub const TKW_ERROR_INPUT_LENGTH: tkw_result = -42;
/// The position or the velocity is outside its range in the PDU format.
pub const TKW_ERROR_OUTSIDE_FORMAT: tkw_result = -43;
/// The entropy or a secret key is all zeros, or the system gave no random bytes.
pub const TKW_ERROR_ENTROPY: tkw_result = -44;
/// The security mode, the keys and the connect token are inconsistent, or the token is damaged.
pub const TKW_ERROR_CREDENTIALS: tkw_result = -45;
/// The text is not a key.
pub const TKW_ERROR_NOT_A_KEY: tkw_result = -46;
/// This handle is borrowed. Pass packets and the time to the object that owns it, and finish only that object.
pub const TKW_ERROR_LENT: tkw_result = -47;
/// The position is outside the world that the rules state. In a flat world, z must be zero.
pub const TKW_ERROR_OUT_OF_WORLD: tkw_result = -48;
/// The speed is beyond the top speed of the object's kind.
pub const TKW_ERROR_TOO_FAST: tkw_result = -49;
/// The PDU format is flat, and the position is off the plane z = 0.
pub const TKW_ERROR_OFF_PLANE: tkw_result = -50;
/// The text is not an address of the form that this call takes.
pub const TKW_ERROR_ADDRESS: tkw_result = -51;
/// The host's name is unknown, the port is taken, or the system gave no socket.
pub const TKW_ERROR_NETWORK: tkw_result = -52;
/// The client was refused or removed, or has lost its relay.
pub const TKW_ERROR_CLOSED: tkw_result = -53;

/// A sentence for any result code. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_result_message(result: tkw_result) -> *const c_char {
    let message = match result {
        TKW_OK => c"done",
        TKW_EMPTY => c"there is nothing to give",
        TKW_ERROR_NULL => c"a pointer is null, or the object was never made",
        TKW_ERROR_ALIGNMENT => c"a pointer is misaligned; an object's block needs 8 bytes",
        TKW_ERROR_HANDLE => c"the handle is finished, moved, or not of this kind",
        TKW_ERROR_MEMORY => c"the memory block is too small",
        TKW_ERROR_STRUCT_SIZE => c"struct_size is not set, or the header is newer than the library",
        TKW_ERROR_ENUM => c"a value is not one of its named constants",
        TKW_ERROR_BUFFER => c"the buffer is too small",
        TKW_ERROR_UTF8 => c"the text is not UTF-8",
        TKW_ERROR_CONFIG => c"a setting is outside its limits; the configuration's check names it",
        TKW_ERROR_LENGTH => c"bytes of this length are not allowed here",
        TKW_ERROR_RANGE => c"an argument is outside its limits",
        TKW_ERROR_NOT_FOUND => c"nothing has that number or name",
        TKW_ERROR_FULL => c"there is no room now",
        TKW_ERROR_NOT_NOW => c"not possible in this phase",
        TKW_ERROR_NOT_ALLOWED => c"not allowed in this role or with these settings",
        TKW_ERROR_UNSUPPORTED => c"this build of the library cannot do that",
        TKW_ERROR_OTHER => c"an error that has no code in this version",
        TKW_ERROR_STALE => c"the request is no longer open",
        TKW_ERROR_WRONG_KIND => c"the call is not for this kind of request or value",
        TKW_ERROR_NOT_A_REPLAY => c"not a tickwire replay",
        TKW_ERROR_TOO_NEW => c"written by a later version of tickwire, or damaged in its header",
        TKW_ERROR_CUT_OFF => c"the replay stops before its closing record",
        TKW_ERROR_DAMAGED => c"a record of the replay is damaged",
        TKW_ERROR_CRON => c"the cron expression or its UTC offset is not valid",
        TKW_ERROR_NO_WALL_CLOCK => c"set the wall clock before adding a cron job",
        TKW_ERROR_NEVER_RUNS => c"the trigger names no time to come",
        TKW_ERROR_MALFORMED => c"the bytes are not of this protocol or format",
        TKW_ERROR_TRUNCATED => c"the bytes end too early",
        TKW_ERROR_SKIPPED => c"a received body was larger than the buffer, and was skipped",
        TKW_ERROR_TOO_DEEP => c"nested deeper than 64 levels of JSON or 32 messages",
        TKW_ERROR_JSON => c"not JSON, or not the JSON that belongs here",
        TKW_ERROR_SCHEMA => c"a schema is malformed, or names a type that it does not define",
        TKW_ERROR_UNKNOWN_FIELD => c"the schema has no field with that name or tag",
        TKW_ERROR_WRONG_VALUE => c"a value does not suit its field",
        TKW_ERROR_MISSING_FIELD => c"a required field has no value",
        TKW_ERROR_NOT_KEPT => c"the client does not keep the schema of that route",
        TKW_ERROR_TIMED_OUT => c"no response came in time",
        TKW_ERROR_DISCONNECTED => c"the connection ended before the response came",
        TKW_ERROR_SAVED_CATALOG => c"the saved catalog is damaged, too new, or made for other routes",
        TKW_ERROR_TAKEN => c"a mover already has this id",
        TKW_ERROR_OUTDATED => c"the correction is older than the path in force",
        TKW_ERROR_INPUT_LENGTH => c"the input's length is not the room's input size",
        TKW_ERROR_OUTSIDE_FORMAT => c"the position or the velocity is outside its range in the PDU format",
        TKW_ERROR_ENTROPY => c"the entropy or a secret key is all zeros, or the system gave no random bytes",
        TKW_ERROR_CREDENTIALS => {
            c"the security mode, keys and token do not suit; the configuration's check says why"
        }
        TKW_ERROR_NOT_A_KEY => c"not a key, which is 64 hexadecimal digits",
        TKW_ERROR_LENT => c"the object that lent this handle must get the call",
        TKW_ERROR_OUT_OF_WORLD => c"the position is outside the rules' world, or off the plane of a flat one",
        TKW_ERROR_TOO_FAST => c"the speed is beyond the top speed of the object's kind",
        TKW_ERROR_OFF_PLANE => {
            c"a flat format carries x and y, so z must be 0; swap y and z for the x-z plane"
        }
        TKW_ERROR_ADDRESS => c"not an address such as 127.0.0.1:7777",
        TKW_ERROR_NETWORK => c"the host is unknown, the port is taken, or the system gave no socket",
        TKW_ERROR_CLOSED => c"the connection is closed; the client's status says why",
        _ => c"an unknown result code",
    };
    message.as_ptr()
}

/// Any result but `TKW_OK`. The core's errors convert to it.
pub(crate) struct Failure(pub tkw_result);

pub(crate) type Result<T = (), E = Failure> = core::result::Result<T, E>;

impl From<tkw_result> for Failure {
    fn from(result: tkw_result) -> Self {
        Self(result)
    }
}

/// Runs the body of an exported function.
#[inline(always)]
pub(crate) fn run(body: impl FnOnce() -> Result) -> tkw_result {
    body().map_or_else(|failure| failure.0, |()| TKW_OK)
}

pub(crate) fn require(condition: bool, otherwise: tkw_result) -> Result {
    if condition { Ok(()) } else { Err(Failure(otherwise)) }
}
