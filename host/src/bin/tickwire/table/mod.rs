//! Reads CSV files as people and spreadsheets save them.
//!
//! `Table` deals with the encoding, the separator, the header and the spelling of numbers. Each
//! format on top of it names its columns and checks its values.

mod error;
mod header;
mod inputs;
mod number;
mod reader;
mod records;
#[cfg(test)]
mod tests;
mod text;
mod time_unit;
mod trace;
mod track;

pub use error::TableError;
pub use inputs::read_inputs;
pub use reader::Source;
pub use text::{lines, plain_text};
pub use time_unit::TimeUnit;
pub use trace::read_trace;
pub use track::{Track, read_track};
