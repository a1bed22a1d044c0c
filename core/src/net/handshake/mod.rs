//! Opening a connection: request, challenge, hello, and accept or refuse.

mod applicant;
mod client;
mod gate;
mod hello;
mod reassembly;
mod redial;
mod wire;

pub use applicant::{Admission, Applicant};
pub use gate::GateConfig;
pub use wire::{MAX_NODE_ADDRESS_BYTES, MAX_TICKET_BYTES};

pub(super) use client::{Accepted, Handshaker};
pub(crate) use client::{ClientConfig, CredentialError};
pub(crate) use gate::{Gate, Host, Returning};
pub(crate) use redial::{Redial, is_redirect};
pub(super) use wire::{ACCEPT_BYTES, ToClient, resume_id, write_accept};
pub(crate) use wire::{Credential, LinkParams, Welcome};
