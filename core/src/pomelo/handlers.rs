//! A table from route to handler.

use super::{ConfigError, Error, Received, Route};
use crate::mem::{self, Arena, Table, table_bytes, total};
use bytemuck::{Pod, Zeroable};

/// The size of a [`Handlers`] table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct HandlersConfig {
    /// The most entries: at least 1.
    pub entries: u16,
    /// The longest route name. Default 255.
    pub name_bytes: u8,
}

impl HandlersConfig {
    /// A table of up to this many entries.
    pub const fn new(entries: u16) -> Self {
        Self { entries, name_bytes: u8::MAX }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub const fn check(&self) -> Result<(), ConfigError> {
        if self.entries == 0 { Err(ConfigError::Entries) } else { Ok(()) }
    }

    /// The size of the block that [`Handlers::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        total(&[table_bytes::<Entry>(self.entries as usize), table_bytes::<u8>(self.names_bytes())])
    }

    const fn names_bytes(&self) -> usize {
        self.entries as usize * self.name_bytes as usize
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    handler: u64,
    /// See [`key`].
    key: u64,
}

/// A number that tells codes apart, and names of different lengths; and the name.
fn key(route: Route<'_>) -> (u64, &[u8]) {
    match route {
        Route::Name(name) => ((name.len() as u64) << 1, name.as_bytes()),
        Route::Code(code) => (u64::from(code) << 1 | 1, &[]),
    }
}

/// A fixed table from a route's name or code to a handler, whose entries can be replaced at any time.
///
/// A handler is a number of the game's: an index into its functions or, in C, a pointer. The table calls nothing,
/// so a handler is free to change it, and to use the connection.
///
/// ```
/// use tickwire::pomelo::{Handlers, HandlersConfig, Route};
///
/// const CONFIG: HandlersConfig = HandlersConfig::new(4);
/// let functions: [fn(i32) -> i32; 2] = [|x| x + 1, |x| x * 10];
/// let mut memory = [0; CONFIG.memory_bytes()];
/// let mut handlers = Handlers::new(&CONFIG, &mut memory)?;
/// handlers.set(Route::Name("onHit"), 0)?;
/// assert_eq!(handlers.set(Route::Name("onHit"), 1)?, Some(0));
/// assert_eq!(handlers.get(Route::Name("onHit")).map(|index| functions[index as usize](5)), Some(50));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Handlers<'m> {
    entries: Table<'m, Entry>,
    names: Table<'m, u8>,
    name_bytes: usize,
    len: usize,
}

#[cfg(feature = "std")]
impl Handlers<'static> {
    /// Like [`Handlers::new`], but allocates its own memory.
    pub fn owned(config: &HandlersConfig) -> Result<Self, ConfigError> {
        Self::new_in(config, Arena::Heap)
    }
}

impl<'m> Handlers<'m> {
    /// An empty table. `memory` must hold [`HandlersConfig::memory_bytes`].
    pub fn new(config: &HandlersConfig, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::new_in(config, Arena::new(memory))
    }

    fn new_in(config: &HandlersConfig, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let short = ConfigError::Memory { needed: config.memory_bytes() };
        Ok(Self {
            entries: arena.take(config.entries.into()).ok_or(short)?,
            names: arena.take(config.names_bytes()).ok_or(short)?,
            name_bytes: config.name_bytes.into(),
            len: 0,
        })
    }

    /// Adds an entry, or replaces it and returns the old handler. Replacing works in a full table too.
    pub fn set(&mut self, route: Route<'_>, handler: u64) -> Result<Option<u64>, Error> {
        if let Some(entry) = self.position(route).and_then(|index| self.entries.get_mut(index)) {
            return Ok(Some(core::mem::replace(&mut entry.handler, handler)));
        }
        let (key, name) = key(route);
        if name.len() > self.name_bytes {
            return Err(Error::NameTooLong);
        }
        *self.entries.get_mut(self.len).ok_or(Error::Full)? = Entry { handler, key };
        mem::copy(mem::row_mut(&mut self.names, self.len, self.name_bytes), name);
        self.len += 1;
        Ok(None)
    }

    /// Removes an entry, and returns its handler.
    pub fn remove(&mut self, route: Route<'_>) -> Option<u64> {
        let (index, last) = (self.position(route)?, self.len.checked_sub(1)?);
        let moved = *self.entries.get(last)?;
        let removed = core::mem::replace(self.entries.get_mut(index)?, moved);
        let width = self.name_bytes;
        mem::shift(&mut self.names, last * width..self.len * width, index * width);
        self.len = last;
        Some(removed.handler)
    }

    /// The handler that was set for exactly this name or code.
    pub fn get(&self, route: Route<'_>) -> Option<u64> {
        Some(self.entries.get(self.position(route)?)?.handler)
    }

    /// The handler of a message: by its route's name, or else by the code that it came with.
    pub fn find(&self, message: &Received<'_>) -> Option<u64> {
        let is_named = message.code.is_none() || !message.route.is_empty();
        let by_name = self.get(Route::Name(message.route)).filter(|_| is_named);
        by_name.or_else(|| self.get(Route::Code(message.code?)))
    }

    fn position(&self, route: Route<'_>) -> Option<usize> {
        let (key, name) = key(route);
        self.entries.iter().take(self.len).enumerate().position(|(index, entry)| {
            entry.key == key && mem::row(&self.names, index, self.name_bytes).starts_with(name)
        })
    }
}

summary!(Handlers<'_>, |it| len: it.len);
