//! A hub's settings, and those of the rooms that it makes.

use std::path::PathBuf;

use tickwire::auth::Key;
use tickwire::frame_sync::{MAX_STATE_BYTES, RelayConfig, RoomConfig};
use tickwire::net::{PrivateKey, Security, TokenKey};
use tickwire::time::Duration;

use super::error::{ConfigError, MAX_SPECTATORS};
use super::origin;
use super::recording::Recording;

/// The core's default is sized for a handheld, and leaves little for a stalled player or a slow upload.
const MIN_LOG_BYTES: u32 = 256 << 10;

/// The settings of a [`Hub`](super::Hub).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HubConfig {
    /// If set, every client must have this key.
    pub key: Option<Key>,
    /// If set, every new client needs a connect token signed with one of these keys; `key` must then be unset. The
    /// second key is for key rotation. Default none.
    pub token_keys: [Option<TokenKey>; 2],
    /// The key whose public half clients can pin. Default: a new one for each hub.
    pub private_key: Option<PrivateKey>,
    /// The weakest security mode that is accepted over UDP, TCP and WebSocket. A serial link may use any. Default
    /// encrypted.
    pub socket_security: Security,
    /// The maximum number of rooms. Default 1000.
    pub max_rooms: u32,
    /// The most that all rooms take together, by [`RelayConfig::memory_bytes`] and what their recorders need.
    /// Default 1 GiB.
    pub max_memory_bytes: usize,
    /// The most of that for the rooms that one IP address, or one /64 of IPv6, has made. Its only room may be larger.
    /// Default (`None`): an eighth, but no limit for loopback.
    pub max_memory_per_ip_bytes: Option<usize>,
    /// The largest state that a room may have: up to 4 MiB, which is the default.
    pub max_state_bytes: u32,
    /// The most spectators in a room: up to [`HubConfig::MAX_SPECTATORS`]. Default 16.
    pub max_spectators: u8,
    /// The most that one IP address, or one /64 of IPv6, may have of each: connections in rooms, TCP connections,
    /// and rooms that it made. It also gets twice as many handshakes per second, and at least 50.
    /// Default (`None`): 256, but no limit for loopback, where a proxy brings everyone.
    pub max_per_ip: Option<u32>,
    /// The most TCP and WebSocket connections of a [`Server`](super::Server). Default 8192.
    pub max_tcp_connections: u32,
    /// Rate limit, in packets per second from one address and port. A second's worth may come at once. Default 2000.
    pub max_packet_rate: u32,
    /// How long an empty arena is kept for players to come back to, unless a new room needs its place. Default
    /// 5 minutes.
    pub idle_timeout: Duration,
    /// A folder that gets a replay of each room. It is made if it is missing.
    ///
    /// On Unix, a write past `ulimit -f` ends a program that does not handle `SIGXFSZ`. The hub leaves signals alone.
    pub record_folder: Option<PathBuf>,
    /// The size at which a recording stops. Each match of a room has its own. Default 256 MiB.
    pub max_recording_bytes: u64,
    /// The size of all `.tkw` files in the folder, old ones included, at which recordings stop. Each file counts 4 KiB
    /// more than its length. Default 8 GiB.
    pub max_record_folder_bytes: u64,
    /// Whether anyone who connects over TCP may ask for the rooms, with no key or token. Default (`None`): yes,
    /// unless the hub has a key, token keys or a [screen](super::Hub::screen).
    pub list_rooms: Option<bool>,
    /// The origins, such as `https://example.com`, whose pages may open a WebSocket; `*` allows all. A client that
    /// names no origin is no browser, and is let in. Default (`None`): only pages from `localhost` or a loopback
    /// address.
    pub allowed_origins: Option<Vec<String>>,
}

impl Default for HubConfig {
    fn default() -> Self {
        Self::new()
    }
}

impl HubConfig {
    /// The connections that the largest room has left beside its seats: 223.
    pub const MAX_SPECTATORS: u8 = MAX_SPECTATORS;

    /// The defaults.
    pub const fn new() -> Self {
        Self {
            key: None,
            token_keys: [None; 2],
            private_key: None,
            socket_security: Security::Encrypted,
            max_rooms: 1000,
            max_memory_bytes: 1 << 30,
            max_memory_per_ip_bytes: None,
            max_state_bytes: MAX_STATE_BYTES,
            max_spectators: 16,
            max_per_ip: None,
            max_tcp_connections: 8192,
            max_packet_rate: 2000,
            idle_timeout: Duration::from_secs(300),
            record_folder: None,
            max_recording_bytes: 256 << 20,
            max_record_folder_bytes: 8 << 30,
            list_rooms: None,
            allowed_origins: None,
        }
    }

    /// Validates the settings. The error names the first one that is out of range. It does not try the folder for
    /// recordings.
    pub fn check(&self) -> Result<(), ConfigError> {
        if !(1..=MAX_STATE_BYTES).contains(&self.max_state_bytes) {
            Err(ConfigError::StateBytes)
        } else if self.max_spectators > MAX_SPECTATORS {
            Err(ConfigError::Spectators)
        } else if self.max_packet_rate == 0 {
            Err(ConfigError::PacketRate)
        } else if self.key.is_some() && self.needs_tokens() {
            Err(ConfigError::KeyAndTokens)
        } else if matches!(self.token_keys, [Some(first), Some(second)] if first.number == second.number) {
            Err(ConfigError::TokenKeyNumbers)
        } else if let Some(text) = self.allowed_origins.iter().flatten().find(|text| !origin::is_valid(text))
        {
            Err(ConfigError::Origin(text.clone()))
        } else {
            Ok(())
        }
    }

    pub(super) fn needs_tokens(&self) -> bool {
        self.token_keys.iter().any(Option::is_some)
    }

    pub(super) fn room_bytes(&self, room: &RelayConfig<'_>) -> usize {
        room.memory_bytes() + self.record_folder.as_ref().map_or(0, |_| Recording::memory_bytes(&room.room))
    }

    pub(super) fn for_room<'a>(&self, rules: RoomConfig<'a>) -> RelayConfig<'a> {
        let mut usual = RelayConfig::new(rules);
        (usual.key, usual.spectators) = (self.key, self.max_spectators);
        (usual.gate.handshakes, usual.gate.ticket_bytes) = (0, 0);
        let mut floor = usual;
        floor.log_bytes = Some(MIN_LOG_BYTES);
        std::cmp::max_by_key(usual, floor, RelayConfig::memory_bytes)
    }
}
