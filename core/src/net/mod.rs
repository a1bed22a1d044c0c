//! The connection that frame sync and actions both run on. It knows nothing of either.
//!
//! A client proves its address to a server's gate, and then both agree on keys. The connection carries a reliable byte
//! stream each way, datagrams and pings, within what the path can take. It follows a client to a new address, and a
//! [`ResumeToken`] gets a restarted client its place back. `docs/wire.md` has the bytes, and `docs/security.md` what
//! each [`Security`] protects against.

mod address;
mod bulk;
mod client;
mod codec;
mod congestion;
mod connection;
mod crypto;
mod handshake;
mod hex;
mod mtu;
mod packet;
mod peers;
mod ping;
mod refusal;
mod resume;
mod stream;
#[cfg(all(test, feature = "std", feature = "encryption", feature = "tags"))]
mod tests;
mod token;
mod traffic;

pub use address::Address;
pub use crypto::{PrivateKey, PublicKey, Security};
pub use handshake::{Admission, Applicant, GateConfig};
pub use hex::ParseKeyError;
pub use packet::{MAX_PACKET_BYTES, MIN_PACKET_BYTES};
pub use resume::{ParseTokenError, ResumeToken};
pub use token::{Claims, MAX_NAME_BYTES, MAX_PLAYER_BYTES, TokenKey};
pub use traffic::Traffic;
pub use {crypto::ENTROPY_BYTES, handshake::MAX_NODE_ADDRESS_BYTES, handshake::MAX_TICKET_BYTES};

pub(crate) use address::Packed;
pub(crate) use bulk::BulkSender;
pub(crate) use client::{Client, Incoming};
pub(crate) use codec::{DATAGRAM_OVERHEAD_BYTES, Role, Scratch, datagram_in};
pub(crate) use connection::{Connection, Received, Tuning};
pub(crate) use crypto::{Keys, Random};
pub(crate) use handshake::{
    ClientConfig, Credential, CredentialError, Gate, Host, LinkParams, Redial, Returning, Welcome,
    is_redirect,
};
pub(crate) use packet::{Header, MAX_WINDOW, MIN_CLEAR_PACKET_BYTES, Segment, is_from_server};
pub(crate) use peers::{HelloKind, Peers};
pub(crate) use refusal::Refusal;
pub(crate) use stream::{Assembler, Inbox, Outbox, Streams};
pub(crate) use traffic::{DropReason, bump};
