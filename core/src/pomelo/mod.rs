//! The protocol of the pomelo and pinus game servers.
//!
//! | Layer | Types |
//! |---|---|
//! | Bytes | [`Package`], [`Message`], and a [`Decoder`] that takes any split of a stream |
//! | Handshake data | [`Catalog`]: route codes and schemas. A [`CatalogBuilder`] makes one |
//! | Bodies | [`protobuf`], pomelo's dialect |
//! | The two ends | [`Client`], [`Connection`] |
//! | Dispatch | [`Handlers`] |
//!
//! Each layer is usable without those below it in this table. `docs/pomelo.md` is the guide.

mod catalog;
mod client;
mod decoder;
mod error;
mod handlers;
mod json;
mod message;
mod outbox;
mod package;
pub mod protobuf;
mod received;
mod record;
mod server;
mod traffic;

pub use catalog::{Catalog, CatalogBuilder};
pub use client::{Client, ClientConfig, ClientEvent};
pub use decoder::Decoder;
pub use error::{CloseReason, ConfigError, Error};
pub use handlers::{Handlers, HandlersConfig};
pub use message::{Message, MessageKind, Route, Side};
pub use package::{Package, PackageKind};
pub use received::{Hello, Received};
pub use server::{Connection, ConnectionConfig, ConnectionEvent};
pub use traffic::Traffic;

fn text(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes).map_err(|_| Error::Utf8)
}

/// As much of `bytes` as is UTF-8, for text that may have been cut inside a character.
fn valid_start(bytes: &[u8]) -> &str {
    str::from_utf8(bytes)
        .or_else(|error| str::from_utf8(crate::mem::clamped(bytes, 0, error.valid_up_to())))
        .unwrap_or_default()
}
