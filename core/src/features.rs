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
pub(crate) const ADAPTIVE: bool = cfg!(feature = "adaptive");
pub(crate) const DIAGNOSTICS: bool = cfg!(feature = "diagnostics");
pub(crate) const INTERNET: bool = cfg!(feature = "internet");

/// Whether a client has any use for a secret. Without one it derives no keys.
pub(crate) const SECRETS: bool = ENCRYPTION || TAGS || INTERNET || MIGRATION || DIRECT;

/// Shortcuts for a room whose seats all move together. Firmware does without, to save flash.
pub(crate) const HAS_FAST_PATHS: bool = !cfg!(target_os = "none");
