//! What follows from reading the log. The relay and its clients run the same code on the same records.

mod commands;
mod ledger;
mod timeline;

pub(crate) use commands::Commands;
pub(crate) use ledger::{Ledger, Opening, settings_mark};
pub(crate) use timeline::Timeline;
