//! Writing a catalog.

use super::Catalog;
use crate::codec::Writer;
use crate::mem::{self, Arena, Table};
use crate::pomelo::Error;
use crate::pomelo::record::{CODE, Field, HEAD_BYTES, KEEP, MAX_DEPTH, Record, Records, SHARED, Type};

/// Makes a [`Catalog`] from routes and schemas that are compiled in.
///
/// A route takes 7 bytes and its name, a schema 5 and its name, and a field 11 and its name; a field that holds a
/// message takes 3 more and the name of its type. The most is 16 MiB.
pub struct CatalogBuilder<'m> {
    bytes: Table<'m, u8>,
    len: usize,
    /// The offsets of the records that are still being written, outermost first.
    pub(super) open: heapless::Vec<u32, MAX_DEPTH>,
    /// Whether a shared type was evicted for lack of space.
    pub(super) evicted: bool,
}

#[cfg(feature = "std")]
impl CatalogBuilder<'static> {
    /// Like [`CatalogBuilder::new`], with `bytes` of memory of its own.
    pub fn owned(bytes: usize) -> Self {
        Self::new_in(&mut Arena::Heap, bytes).unwrap_or_else(|| Self::new(&mut []))
    }
}

impl<'m> CatalogBuilder<'m> {
    /// An empty catalog that can grow to fill `memory`.
    pub fn new(memory: &'m mut [u8]) -> Self {
        Self::over(Table::Lent(mem::clamped_mut(memory, 0, Field::NOWHERE)))
    }

    pub(crate) fn new_in(arena: &mut Arena<'m>, bytes: usize) -> Option<Self> {
        arena.take(bytes.min(Field::NOWHERE)).map(Self::over)
    }

    fn over(bytes: Table<'m, u8>) -> Self {
        Self { bytes, len: 0, open: heapless::Vec::new(), evicted: false }
    }

    /// What has been added.
    pub fn catalog(&self) -> Catalog<'_> {
        Catalog { bytes: mem::clamped(&self.bytes, 0, self.len) }
    }

    /// Gives `route` the next code, counting from 1, unless it has one. Returns its code.
    pub fn add_route(&mut self, route: &str) -> Result<u16, Error> {
        if let Some(code) = self.catalog().code(route) {
            return Ok(code);
        }
        let last = self.catalog().records().filter_map(|record| record.code()).max().unwrap_or(0);
        let code = last.checked_add(1).ok_or(Error::Full)?;
        self.push(CODE, route.as_bytes(), &code.to_le_bytes())?;
        Ok(code)
    }

    /// Adds a name to keep, and forgets what was learnt without it.
    pub(crate) fn keep(&mut self, name: &str) -> Result<(), Error> {
        let names = self.catalog().kept_names();
        if Records::top(names).named(KEEP, name.as_bytes()).is_some() {
            return Ok(());
        }
        if names.len() + HEAD_BYTES + name.len() > self.bytes.len() {
            return Err(Error::Full);
        }
        self.forget();
        self.push(KEEP, name.as_bytes(), &[])
    }

    /// Becomes a copy of a catalog that was made with the same names to keep.
    pub(crate) fn load(&mut self, catalog: Catalog<'_>) -> Result<(), Error> {
        if catalog.kept_names() != self.catalog().kept_names() {
            return Err(Error::SavedCatalog);
        }
        self.len = mem::copy(self.bytes.get_mut(..catalog.bytes.len()).ok_or(Error::Full)?, catalog.bytes);
        Ok(())
    }

    /// Removes all but the names to keep.
    pub(crate) fn forget(&mut self) {
        self.truncate(self.catalog().kept_names().len());
        self.evicted = false;
    }

    /// Goes back to an earlier length, at which nothing was open.
    pub(super) fn truncate(&mut self, len: usize) {
        self.len = len;
        self.open.clear();
    }

    /// Removes the top-level records of these kinds. Nothing may be open.
    pub(crate) fn remove_kinds(&mut self, kinds: &[u8]) {
        let (mut from, mut to) = (0, 0);
        while let Some(record) = Record::read(self.catalog().bytes, from) {
            let end = record.end();
            if !kinds.contains(&record.kind) {
                mem::shift(&mut self.bytes, from..end, to);
                to += end - from;
            }
            from = end;
        }
        self.len = to;
    }

    /// Removes a top-level record that is not open.
    pub(super) fn remove(&mut self, at: usize, end: usize) {
        mem::shift(&mut self.bytes, end..self.len, at);
        self.len -= end - at;
        self.open.iter_mut().for_each(|open| *open -= (end - at) as u32);
    }

    /// Adds a whole record.
    pub(crate) fn push(&mut self, kind: u8, name: &[u8], payload: &[u8]) -> Result<(), Error> {
        self.begin(kind, name, payload)?;
        self.open.pop();
        Ok(())
    }

    /// Sets the code of the route that was pushed last.
    pub(crate) fn set_last_code(&mut self, code: u16) {
        self.patch(self.len.saturating_sub(2), code.into(), 2);
    }

    /// Adds a record and leaves it open, so that what follows goes into its payload.
    pub(super) fn begin(&mut self, kind: u8, name: &[u8], payload: &[u8]) -> Result<(), Error> {
        let name_len = u8::try_from(name.len()).map_err(|_| Error::NameTooLong)?;
        self.reserve(HEAD_BYTES + name.len() + payload.len())?;
        self.open.push(self.len as u32).map_err(|_| Error::TooDeep)?;
        [&[kind, 0, 0, 0, name_len], name, payload].into_iter().try_for_each(|part| self.extend(part))
    }

    /// Adds to the innermost open record.
    pub(super) fn extend(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.reserve(bytes.len())?;
        self.len += mem::copy(mem::clamped_mut(&mut self.bytes, self.len, bytes.len()), bytes);
        self.resize_open();
        Ok(())
    }

    /// Drops the open record at `level`, with all that is in it.
    pub(super) fn abandon(&mut self, level: usize) {
        self.len = self.open.get(level).map_or(self.len, |&at| at as usize);
        self.open.truncate(level);
        self.resize_open();
    }

    /// The open record at `level`.
    pub(super) fn opened(&self, level: usize) -> Option<Record<'_>> {
        Record::read(self.catalog().bytes, *self.open.get(level)? as usize)
    }

    /// Overwrites `len` bytes with a number.
    pub(super) fn patch(&mut self, at: usize, value: u32, len: usize) {
        Writer::new(mem::clamped_mut(&mut self.bytes, at, len)).uint(value, len);
    }

    /// Keeps the sizes of open records true, so that the catalog can be read at any time.
    fn resize_open(&mut self) {
        for &at in &self.open {
            Writer::new(mem::clamped_mut(&mut self.bytes, at as usize + 1, 3)).uint(self.len as u32 - at, 3);
        }
    }

    fn reserve(&mut self, bytes: usize) -> Result<(), Error> {
        while self.bytes.len() - self.len < bytes {
            if !self.remove_unused_type() {
                return Err(Error::Full);
            }
            self.evicted = true;
        }
        Ok(())
    }

    /// Points each message field at its schema. Returns whether all have one.
    pub(super) fn link(&mut self) -> bool {
        self.link_level(0, self.len, [None; 2], MAX_DEPTH)
    }

    /// `scopes` are the offsets of the message that holds these records, and of the one around it.
    fn link_level(&mut self, mut at: usize, end: usize, scopes: [Option<usize>; 2], depth: usize) -> bool {
        let mut complete = true;
        while let Some(record) = Record::read(self.catalog().bytes, at).filter(|_| at < end) {
            let (payload_at, next) = (record.payload_at(), record.end());
            if let Some(field) = Field::read(record).filter(|field| field.kind == Type::Message) {
                let target = self.resolve(&field, scopes);
                complete &= target.is_some();
                self.patch(payload_at + Field::TARGET_AT, target.unwrap_or(Field::NOWHERE) as u32, 3);
            } else if record.is_message() && depth > 0 {
                let [inner, _] = scopes;
                complete &= self.link_level(payload_at, next, [Some(at), inner], depth - 1);
            }
            at = next;
        }
        complete
    }

    /// pomelo looks in the field's own message, then among the shared types. For the types of a map's key and value,
    /// pinus starts in the message that has the map.
    // Out of line, so that its locals are not on the stack at each level of the recursion.
    #[inline(never)]
    fn resolve(&self, field: &Field<'_>, [inner, outer]: [Option<usize>; 2]) -> Option<usize> {
        let (catalog, name) = (self.catalog(), field.type_name());
        let inner = Record::read(catalog.bytes, inner?)?;
        let shared =
            |record: &Record<'_>| record.kind == inner.kind && record.name.strip_prefix(SHARED) == Some(name);
        let has_map_of_inner = |outer: &Record<'_>| {
            outer.fields().any(|field| field.is_map() && field.type_name() == inner.name)
        };
        let outer = outer.and_then(|at| Record::read(catalog.bytes, at)).filter(has_map_of_inner);
        let nested =
            [outer, Some(inner)].iter().find_map(|scope| scope.as_ref()?.children().named(inner.kind, name));
        Some(nested.or_else(|| catalog.records().find(shared))?.at)
    }
}

summary!(CatalogBuilder<'_>, |it| routes: it.catalog().routes().count());
