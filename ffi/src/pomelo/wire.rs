//! Packages and messages by themselves, for a tool or a connection of the caller's own.

use core::ptr::null;

use tickwire::pomelo::{Decoder, Message, MessageKind, Package, PackageKind, Route};

use super::read_code;
use crate::prelude::*;

/// The client's hello or the server's answer, as JSON.
pub const TKW_POMELO_PACKAGE_HANDSHAKE: u32 = 1;
/// The client has read the server's answer.
pub const TKW_POMELO_PACKAGE_ACK: u32 = 2;
/// A sign of life.
pub const TKW_POMELO_PACKAGE_HEARTBEAT: u32 = 3;
/// A message.
pub const TKW_POMELO_PACKAGE_DATA: u32 = 4;
/// The server's reason for closing, as JSON.
pub const TKW_POMELO_PACKAGE_KICK: u32 = 5;

/// From a client that wants a response with this id.
pub const TKW_POMELO_MESSAGE_REQUEST: u32 = 0;
/// From a client that wants none.
pub const TKW_POMELO_MESSAGE_NOTIFY: u32 = 1;
/// From the server, to the request with this id.
pub const TKW_POMELO_MESSAGE_RESPONSE: u32 = 2;
/// From the server, with no request.
pub const TKW_POMELO_MESSAGE_PUSH: u32 = 3;

/// Cuts a stream of bytes into packages.
pub struct tkw_pomelo_decoder(Decoder<'static>);

impl Object for tkw_pomelo_decoder {
    const KIND: [u8; 4] = *b"PDEC";
}

/// A package, or a report that one was dropped.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_package {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_POMELO_PACKAGE_*`, or 0 with an `error`.
    pub kind: u32,
    /// After `TKW_ERROR_SKIPPED` the stream goes on. After `TKW_ERROR_MALFORMED` all is dropped until a
    /// reset.
    pub error: tkw_result,
    /// The length of `body`.
    pub body_len: u32,
    /// In the input or in the decoder's block.
    pub body: *const u8,
}

/// Where a message goes.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_route {
    /// Such as "connector.room.join"; null to go by `code`.
    pub name: *const c_char,
    /// Up to 255.
    pub name_len: u32,
    /// A number from the server's dictionary: up to 65535.
    pub code: u32,
}

/// The body of a data package.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_message {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// A `TKW_POMELO_MESSAGE_*`.
    pub kind: u32,
    /// That of a request or response. pomelo answers only ids from 1 to 2^31 - 1.
    pub id: u32,
    /// The flag that says that the body is compressed. The library only passes it on.
    pub is_gzipped: tkw_bool,
    /// That of anything but a response.
    pub route: tkw_pomelo_route,
    /// JSON, or protobuf if the route has a schema.
    pub body: *const u8,
    /// The length of `body`.
    pub body_len: u32,
    /// Zero.
    pub reserved: u32,
}

impl tkw_pomelo_route {
    pub(super) unsafe fn core<'a>(&self) -> Result<Route<'a>> {
        if self.name.is_null() && self.name_len == 0 {
            return read_code(self.code).map(Route::Code);
        }
        unsafe { utf8(self.name, self.name_len).map(Route::Name) }
    }
}

impl From<Route<'_>> for tkw_pomelo_route {
    fn from(route: Route<'_>) -> Self {
        match route {
            Route::Name(name) => Self { name: name.as_ptr().cast(), name_len: name.len() as u32, code: 0 },
            Route::Code(code) => Self { name: null(), name_len: 0, code: code.into() },
        }
    }
}

/// Writes a `TKW_POMELO_PACKAGE_*`, which takes 4 bytes more than its body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_package_encode(
    kind: u32,
    body: *const u8,
    body_len: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let kind = PackageKind::try_from(narrow8(kind)).map_err(|_| TKW_ERROR_ENUM)?;
        let (body, len) = (array(body, body_len)?, out(len)?);
        len.set(
            Package::new(kind, body)
                .encode(scratch(buffer, capacity, Package::HEADER_BYTES + body.len())?)?
                .len() as u32,
        )
    })
}

/// Writes a message, to be the body of a data package. It takes at most 7 bytes more than its route and body.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_message_encode(
    message: *const tkw_pomelo_message,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (from, len) = (borrow_sized(message)?, out(len)?);
        let kind = match from.kind {
            TKW_POMELO_MESSAGE_REQUEST => MessageKind::Request(from.id, from.route.core()?),
            TKW_POMELO_MESSAGE_NOTIFY => MessageKind::Notify(from.route.core()?),
            TKW_POMELO_MESSAGE_RESPONSE => MessageKind::Response(from.id),
            TKW_POMELO_MESSAGE_PUSH => MessageKind::Push(from.route.core()?),
            _ => return Err(Failure(TKW_ERROR_ENUM)),
        };
        let mut message = Message::new(kind, array(from.body, from.body_len)?);
        message.is_gzipped = from.is_gzipped != 0;
        len.set(message.encode(scratch(buffer, capacity, message.encoded_len())?)?.len() as u32)
    })
}

/// Reads the body of a data package. The message points into `bytes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_message_decode(
    bytes: *const u8,
    len: u32,
    message: *mut tkw_pomelo_message,
) -> tkw_result {
    run(|| unsafe {
        let (message, Message { kind, is_gzipped, body, .. }) =
            (out_sized(message)?, Message::decode(array(bytes, len)?)?);
        message.set(tkw_pomelo_message {
            struct_size: size::<tkw_pomelo_message>(),
            kind: match kind {
                MessageKind::Request(..) => TKW_POMELO_MESSAGE_REQUEST,
                MessageKind::Notify(_) => TKW_POMELO_MESSAGE_NOTIFY,
                MessageKind::Response(_) => TKW_POMELO_MESSAGE_RESPONSE,
                MessageKind::Push(_) => TKW_POMELO_MESSAGE_PUSH,
            },
            id: kind.id().unwrap_or(0),
            is_gzipped: is_gzipped.into(),
            route: kind.route().unwrap_or(Route::Code(0)).into(),
            body: body.as_ptr(),
            body_len: body.len() as u32,
            reserved: 0,
        })
    })
}

/// The size of the block that `tkw_pomelo_decoder_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decoder_bytes(body_bytes: u32, bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_pomelo_decoder>(body_bytes as usize)?) })
}

/// Makes a decoder for bodies of up to `body_bytes`. Larger ones are skipped.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decoder_init(
    memory: *mut c_void,
    memory_bytes: u32,
    body_bytes: u32,
    decoder: *mut *mut tkw_pomelo_decoder,
) -> tkw_result {
    run(|| unsafe {
        let (block, tables) = Reservation::new(memory, memory_bytes, body_bytes as usize, decoder)?;
        block.fill(tkw_pomelo_decoder(Decoder::new(tables)))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decoder_finish(decoder: *mut tkw_pomelo_decoder) -> tkw_result {
    run(|| unsafe { object::finish(decoder) })
}

/// Takes `used` bytes of `input`, up to the end of a package; call again with the rest. With `TKW_EMPTY` it
/// has taken them all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decoder_poll_package(
    decoder: *mut tkw_pomelo_decoder,
    input: *const u8,
    input_len: u32,
    used: *mut u32,
    package: *mut tkw_pomelo_package,
) -> tkw_result {
    run(|| unsafe {
        let (mut rest, used, package) = (array(input, input_len)?, out(used)?, out_sized(package)?);
        let (kind, error, body) =
            match object::get_mut(decoder)?.0.poll_package(&mut rest).ok_or(TKW_EMPTY)? {
                Ok(Package { kind, body, .. }) => (kind as u32, TKW_OK, body),
                Err(error) => (0, Failure::from(error).0, &[][..]),
            };
        used.set(input_len - rest.len() as u32)?;
        package.set(tkw_pomelo_package {
            struct_size: size::<tkw_pomelo_package>(),
            kind,
            error,
            body_len: body.len() as u32,
            body: body.as_ptr(),
        })
    })
}

/// Forgets a package that has begun, for a new stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decoder_reset(decoder: *mut tkw_pomelo_decoder) -> tkw_result {
    run(|| unsafe {
        object::get_mut(decoder)?.0.reset();
        Ok(())
    })
}
