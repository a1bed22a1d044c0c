//! The route codes and body schemas that a handshake carries.

mod builder;
mod publish;
mod schemas;
mod shared;

pub use builder::CatalogBuilder;
pub(super) use publish::Version;
pub(super) use schemas::SchemaReader;

use super::protobuf::Schema;
use super::record::{self, CODE, Record, Records};
use super::{Error, Side};
use crate::codec::{CRC, Reader, Writer};
use crate::mem;

/// A signature, and the version of the format.
const SIGNATURE: &[u8] = b"TKPC\x01";

/// A view of a route dictionary and protobuf schemas.
///
/// It comes from a [`Client`](super::Client)'s handshake, a [`CatalogBuilder`], or saved bytes, which can stay in
/// flash. A look-up takes time in proportion to the number of routes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Catalog<'a> {
    pub(super) bytes: &'a [u8],
}

impl<'a> Catalog<'a> {
    /// No codes and no schemas.
    pub const EMPTY: Self = Self { bytes: &[] };

    /// Views what [`Catalog::save`] wrote. Bytes after it, such as the rest of a flash page, are ignored.
    pub fn from_saved(saved: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::new(saved.strip_prefix(SIGNATURE).ok_or(Error::SavedCatalog)?);
        match (reader.u32(), reader.u32().and_then(|len| reader.bytes(len as usize))) {
            (Some(crc), Some(bytes)) if crc == CRC.checksum(bytes) => Ok(Self { bytes }),
            _ => Err(Error::SavedCatalog),
        }
    }

    /// The length of what [`Catalog::save`] writes.
    pub fn saved_len(&self) -> usize {
        SIGNATURE.len() + 2 * size_of::<u32>() + self.bytes.len()
    }

    /// Writes the catalog with its versions and a checksum at the start of `buffer`.
    pub fn save<'b>(&self, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        let mut writer = Writer::new(buffer.get_mut(..self.saved_len()).ok_or(Error::BufferTooSmall)?);
        writer.bytes(SIGNATURE).u32(CRC.checksum(self.bytes)).u32(self.bytes.len() as u32).bytes(self.bytes);
        Ok(mem::clamped(buffer, 0, self.saved_len()))
    }

    /// The code of a route.
    pub fn code(&self, route: &str) -> Option<u16> {
        self.records().named(CODE, route.as_bytes())?.code()
    }

    /// The route of a code.
    pub fn route(&self, code: u16) -> Option<&'a str> {
        super::text(self.records().find(|record| record.code() == Some(code))?.name).ok()
    }

    /// Every route that has a code, in the server's order.
    pub fn routes(&self) -> impl Iterator<Item = (&'a str, u16)> + use<'a> {
        self.records()
            .filter_map(|record| record.code().and_then(|code| Some((super::text(record.name).ok()?, code))))
    }

    /// The schema of what `from` sends on `route`. Without one, the body is JSON.
    pub fn schema(&self, from: Side, route: &str) -> Option<Schema<'a>> {
        Some(Schema { catalog: self.bytes, message: self.records().named(from.message(), route.as_bytes())? })
    }

    /// The shortest way to name `route`.
    pub(super) fn shorten<'r>(&self, route: &'r str) -> super::Route<'r> {
        self.code(route).map_or(super::Route::Name(route), super::Route::Code)
    }

    /// The name of the first record of a kind, such as a version.
    pub(super) fn first(&self, kind: u8) -> Option<&'a [u8]> {
        self.records().find(|record| record.kind == kind).map(|record| record.name)
    }

    /// The records of the names to keep.
    fn kept_names(&self) -> &'a [u8] {
        let last = self.records().take_while(|record| record.kind == record::KEEP).last();
        mem::clamped(self.bytes, 0, last.as_ref().map_or(0, Record::end))
    }

    /// Whether a handshake's entry of this name is worth keeping.
    pub(super) fn wants(&self, name: &[u8]) -> bool {
        let names = self.kept_names();
        names.is_empty() || Records::top(names).named(record::KEEP, name).is_some()
    }

    /// A key of a handshake, if it is wanted or starts with `prefix`. A key that was too long to read is an error
    /// unless there are names to keep, since it cannot be one of those.
    pub(super) fn wanted<'k>(
        &self,
        key: Result<&'k [u8], Error>,
        prefix: Option<&[u8]>,
    ) -> Result<Option<&'k [u8]>, Error> {
        match key {
            Ok(key) => {
                Ok((self.wants(key) || prefix.is_some_and(|prefix| key.starts_with(prefix))).then_some(key))
            }
            Err(error) if self.kept_names().is_empty() => Err(error),
            Err(_) => Ok(None),
        }
    }

    fn records(&self) -> Records<'a> {
        Records::top(self.bytes)
    }
}
