//! Shared types, for a client that keeps only some routes.
//!
//! A type may come before the route that uses it, and a stream cannot be read twice. So shared types are kept while
//! there is room, and the oldest that nothing uses goes first.

use super::{CatalogBuilder, Side};
use crate::pomelo::Error;
use crate::pomelo::record::{Field, Record, SHARED, Type, walk};

impl CatalogBuilder<'_> {
    /// Ends a handshake. It fails if a type that is needed may have been evicted.
    pub(crate) fn settle(&mut self) -> Result<(), Error> {
        while self.remove_unused_type() {}
        let (complete, evicted) = (self.link(), core::mem::take(&mut self.evicted));
        if evicted && !complete { Err(Error::Full) } else { Ok(()) }
    }

    /// Returns whether there was one.
    pub(super) fn remove_unused_type(&mut self) -> bool {
        let first_open = self.open.first().map_or(usize::MAX, |&at| at as usize);
        let unused =
            self.catalog().records().find(|record| record.at < first_open && self.is_unused_type(record));
        unused.map(|record| (record.at, record.end())).map(|(at, end)| self.remove(at, end)).is_some()
    }

    pub(super) fn is_unused_type(&self, record: &Record<'_>) -> bool {
        record.is_message() && self.may_evict(record.kind, record.name, record.at..record.end())
    }

    /// Whether `name` is a shared type that was not asked for, and that no field outside `own` uses.
    pub(super) fn may_evict(&self, kind: u8, name: &[u8], own: core::ops::Range<usize>) -> bool {
        let catalog = self.catalog();
        let Some(type_name) = name.strip_prefix(SHARED).filter(|_| !catalog.wants(name)) else {
            return false;
        };
        let side = if kind == Side::Server.message() { Side::Server } else { Side::Client };
        !walk(catalog.bytes)
            .filter(|record| record.kind == side.field() && !own.contains(&record.at))
            .filter_map(Field::read)
            .any(|field| field.kind == Type::Message && field.type_name() == type_name)
    }
}
