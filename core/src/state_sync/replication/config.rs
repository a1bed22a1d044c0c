//! Each side's own settings.

use super::MIN_PACKET_BYTES;
use super::rules::{Rules, check_size};
use crate::math::Fixed;
use crate::state_sync::action::{self, ConfigError, MAX_PACKET_BYTES};
use crate::state_sync::contact::TracerConfig;
use crate::time::Duration;

const MAX_VIEW_OBJECTS: u32 = 65_000;

/// The settings of a [`Client`](super::Client).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ClientConfig<'a> {
    /// The same as the server's.
    pub rules: Rules<'a>,
    /// The maximum number of objects in view: 1 to 65,000. If more are in range, the server sends the nearest. Default
    /// 8192.
    pub view_objects: u16,
    /// The largest packet that the server may send: [`MIN_PACKET_BYTES`] to 1200. Default 1200.
    pub packet_bytes: u16,
    /// The connection, its credentials, and actions. The rules in it are ignored: those above apply. Its `link_rate`
    /// must be at least 10,000, and mutual actions always go through the server.
    pub actions: action::ClientConfig<'a>,
}

impl<'a> ClientConfig<'a> {
    /// The defaults.
    pub const fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            view_objects: 8192,
            packet_bytes: MAX_PACKET_BYTES as u16,
            actions: action::ClientConfig::new(rules.actions, 0),
        }
    }

    /// Its own spawns have places of their own, so that a full view does not hold them up.
    pub(super) const fn slots(&self) -> usize {
        self.view_objects as usize + self.rules.pending_spawns as usize
    }

    pub(super) const fn connection(&self, game_id: u32) -> action::ClientConfig<'a> {
        let mut config = self.actions;
        (config.rules, config.packet_bytes, config.detour_delay) =
            (self.rules.actions, self.packet_bytes, Duration::ZERO);
        (config.rules.game_id, config.has_peer_datagrams) = (game_id, false);
        config
    }

    /// Validates the settings. The error names the first one that is out of range.
    #[inline(never)]
    pub fn check(&self) -> Result<(), ConfigError> {
        self.rules.check()?;
        ConfigError::check("view_objects", self.view_objects.into(), 1, MAX_VIEW_OBJECTS)?;
        ConfigError::check(
            "packet_bytes",
            self.packet_bytes.into(),
            MIN_PACKET_BYTES as u32,
            MAX_PACKET_BYTES as u32,
        )?;
        let rounds = 1000 / self.actions.link.resend_interval.as_millis().clamp(1, 1000) as u32;
        ConfigError::check("link_rate", self.actions.link_rate.into(), 250 * rounds, u32::MAX)?;
        self.connection(0).check()
    }
}

/// The settings of a [`Server`](super::Server).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ServerConfig<'a> {
    /// The same as the clients'.
    pub rules: Rules<'a>,
    /// The maximum number of objects: 1 to 1,048,576. Default 8192.
    pub objects: u32,
    /// The maximum number of objects in one client's view, unless that client's own limit is lower: 1 to 65,000.
    /// Default 8192.
    pub view_objects: u16,
    /// The interest management radius: how far a client sees from its avatar. Default [`Fixed::MAX`], for everything.
    #[doc(alias = "interest management", alias = "area of interest")]
    pub view_radius: Fixed,
    /// The limit of lag compensation, which bounds both a shot's age and the lag of its shooter's view: up to 1 s.
    /// Default 300 ms.
    #[doc(alias = "lag compensation")]
    pub max_rewind: Duration,
    /// Rate limit, in spawns per second from a client, in bursts of a second's worth: at least 1. The rest are delayed.
    /// Default 30.
    pub max_spawn_rate: u16,
    /// A client's spawn is refused while it owns this many objects. Default 256.
    pub owned_objects: u16,
    /// The minimum time between two updates to a client: 1 ms to 1 s. Default 15 ms.
    pub send_interval: Duration,
    /// Connections, admission and actions. The rules in it are ignored: those above apply.
    pub actions: action::ServerConfig<'a>,
}

impl<'a> ServerConfig<'a> {
    /// The defaults.
    pub const fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            objects: 8192,
            view_objects: 8192,
            view_radius: Fixed::MAX,
            max_rewind: Duration::from_millis(300),
            max_spawn_rate: 30,
            owned_objects: 256,
            send_interval: Duration::from_millis(15),
            actions: action::ServerConfig::new(rules.actions),
        }
    }

    pub(super) const fn clients(&self) -> usize {
        self.rules.actions.clients as usize
    }

    pub(super) const fn slots(&self) -> usize {
        crate::mem::smaller(self.view_objects as usize, self.objects as usize)
            + self.rules.pending_spawns as usize
    }

    pub(super) const fn connections(&self, game_id: u32) -> action::ServerConfig<'a> {
        let mut config = self.actions;
        config.rules = self.rules.actions;
        config.rules.game_id = game_id;
        config
    }

    pub(super) const fn tracer(&self) -> TracerConfig {
        let mut config = TracerConfig::new(self.objects);
        config.pairs = self.objects.saturating_mul(4).saturating_add(64);
        // Each report that comes between two polls waits there.
        config.corrections = self.objects.saturating_add(32 * self.clients() as u32);
        config
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.rules.check()?;
        ConfigError::check("objects", self.objects.into(), 1, 1 << 20)?;
        ConfigError::check("view_objects", self.view_objects.into(), 1, MAX_VIEW_OBJECTS)?;
        check_size("view_radius", self.view_radius, 1 << 15)?;
        ConfigError::check_span("max_rewind in ms", self.max_rewind, 0, 1000)?;
        ConfigError::check("max_spawn_rate", self.max_spawn_rate.into(), 1, u16::MAX.into())?;
        ConfigError::check_span("send_interval in ms", self.send_interval, 1, 1000)?;
        self.connections(0).check()
    }
}
