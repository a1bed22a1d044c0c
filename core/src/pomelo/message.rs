//! The body of a data package: a flag, an id, a route, and the game's bytes.

use super::{Error, Package, PackageKind};
use crate::codec::Reader;
use crate::mem;

const CODED: u8 = 0x01;
const GZIP: u8 = 0x10;

/// Who sends a body. A route can have a schema for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Side {
    /// Responses and pushes: pomelo's `serverProtos.json`.
    Server = 0,
    /// Requests and notifies: `clientProtos.json`.
    Client = 1,
}

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Route<'a> {
    /// Up to 255 bytes, such as `connector.free.join`.
    Name(&'a str),
    /// A number from the server's dictionary.
    Code(u16),
}

/// The four kinds of message. pomelo answers only ids from 1 to 2^31 - 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum MessageKind<'a> {
    /// From a client that wants a response with this id.
    Request(u32, Route<'a>),
    /// From a client that wants none.
    Notify(Route<'a>),
    /// From the server, to the request with this id.
    Response(u32),
    /// From the server, with no request.
    Push(Route<'a>),
}

impl<'a> MessageKind<'a> {
    /// Its type on the wire, 0 to 3.
    #[inline]
    const fn number(&self) -> u8 {
        match self {
            Self::Request(..) => 0,
            Self::Notify(_) => 1,
            Self::Response(_) => 2,
            Self::Push(_) => 3,
        }
    }

    /// The id of a request or response.
    #[inline]
    pub const fn id(&self) -> Option<u32> {
        match *self {
            Self::Request(id, _) | Self::Response(id) => Some(id),
            Self::Notify(_) | Self::Push(_) => None,
        }
    }

    /// The route of anything but a response.
    #[inline]
    pub const fn route(&self) -> Option<Route<'a>> {
        match *self {
            Self::Request(_, route) | Self::Notify(route) | Self::Push(route) => Some(route),
            Self::Response(_) => None,
        }
    }
}

/// One message, borrowing its route and body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Message<'a> {
    /// Its kind, id and route.
    pub kind: MessageKind<'a>,
    /// The flag that says that the body is compressed. The library only passes it on, as in pomelo.
    pub is_gzipped: bool,
    /// JSON, or protobuf if the route has a schema.
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    /// A message without the gzip flag.
    pub const fn new(kind: MessageKind<'a>, body: &'a [u8]) -> Self {
        Self { kind, is_gzipped: false, body }
    }

    /// Reads the body of a data package.
    #[inline]
    pub fn decode(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::new(bytes);
        let flag = reader.u8().ok_or(Error::Truncated)?;
        let kind = match flag >> 1 & 7 {
            0 => MessageKind::Request(read_id(&mut reader)?, read_route(&mut reader, flag)?),
            1 => MessageKind::Notify(read_route(&mut reader, flag)?),
            2 => MessageKind::Response(read_id(&mut reader)?),
            3 => MessageKind::Push(read_route(&mut reader, flag)?),
            other => return Err(Error::MessageType(other)),
        };
        Ok(Self { kind, is_gzipped: flag & GZIP != 0, body: reader.rest() })
    }

    /// The length of what [`Message::encode`] writes.
    #[inline]
    pub fn encoded_len(&self) -> usize {
        let id = self.kind.id().map_or(0, |id| {
            1 + [7, 14, 21, 28].into_iter().map(|bits| usize::from(id >> bits != 0)).sum::<usize>()
        });
        let route = match self.kind.route() {
            Some(Route::Name(name)) => 1 + name.len(),
            Some(Route::Code(_)) => 2,
            None => 0,
        };
        (1 + id + route).saturating_add(self.body.len())
    }

    /// Writes the message alone at the start of `buffer`.
    #[inline]
    pub fn encode<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        let route = self.kind.route();
        if matches!(route, Some(Route::Name(name)) if name.len() > usize::from(u8::MAX)) {
            return Err(Error::NameTooLong);
        }
        let len = self.encoded_len();
        let mut rest = buffer.get_mut(..len).ok_or(Error::BufferTooSmall)?;
        let coded = if matches!(route, Some(Route::Code(_))) { CODED } else { 0 };
        put(&mut rest, &[self.kind.number() << 1 | coded | if self.is_gzipped { GZIP } else { 0 }]);
        if let Some(mut id) = self.kind.id() {
            while id >= 0x80 {
                put(&mut rest, &[id as u8 | 0x80]);
                id >>= 7;
            }
            put(&mut rest, &[id as u8]);
        }
        match route {
            Some(Route::Name(name)) => {
                put(&mut rest, &[name.len() as u8]);
                put(&mut rest, name.as_bytes());
            }
            Some(Route::Code(code)) => put(&mut rest, &code.to_be_bytes()),
            None => {}
        }
        put(&mut rest, self.body);
        Ok(mem::clamped(buffer, 0, len))
    }

    /// Writes the message inside a data package, at the start of `buffer`.
    #[inline]
    pub fn encode_package<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        let header = Package::header(PackageKind::Data, self.encoded_len())?;
        let (front, rest) = buffer.split_first_chunk_mut().ok_or(Error::BufferTooSmall)?;
        let len = self.encode(rest)?.len();
        *front = header;
        Ok(mem::clamped(buffer, 0, Package::HEADER_BYTES + len))
    }
}

#[inline]
fn put(rest: &mut &mut [u8], bytes: &[u8]) {
    if let Some(front) = rest.split_off_mut(..bytes.len()) {
        mem::copy(front, bytes);
    }
}

/// A varint in 32-bit arithmetic, which is all that a Cortex-M0 has.
#[inline]
fn read_id(reader: &mut Reader<'_>) -> Result<u32, Error> {
    let (mut id, mut shift) = (0, 0);
    loop {
        let byte = reader.u8().ok_or(Error::Truncated)?;
        if shift == 28 && byte > 0x0F {
            return Err(Error::Range);
        }
        id |= u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(id);
        }
        shift += 7;
    }
}

#[inline]
fn read_route<'a>(reader: &mut Reader<'a>, flag: u8) -> Result<Route<'a>, Error> {
    if flag & CODED != 0 {
        return reader.array().map(|code| Route::Code(u16::from_be_bytes(code))).ok_or(Error::Truncated);
    }
    let name = reader.u8().and_then(|len| reader.bytes(len.into())).ok_or(Error::Truncated)?;
    super::text(name).map(Route::Name)
}
