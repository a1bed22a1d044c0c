//! The Cargo features that firmware can leave out, as constants, so that the compiler drops what they guard.

pub(crate) const ENCRYPTION: bool = cfg!(feature = "encryption");
pub(crate) const TAGS: bool = cfg!(feature = "tags");
pub(crate) const LOBBIES: bool = cfg!(feature = "lobbies");
pub(crate) const COMMANDS: bool = cfg!(feature = "commands");
pub(crate) const RECORDING: bool = cfg!(feature = "recording");
pub(crate) const MIGRATION: bool = cfg!(feature = "migration");
pub(crate) const DIRECT: bool = cfg!(feature = "direct");
pub(crate) const COMPRESSION: bool = cfg!(feature = "compression");
pub(crate) const CLUSTER: bool = cfg!(feature = "cluster");
