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
    /// The most objects in view: 1 to 65,000. Of more, the server sends the nearest. Default 8192.
    pub view_objects: u16,
    /// The largest packet that the server may send: [`MIN_PACKET_BYTES`] to 1200. Default 1200.
    pub packet_bytes: u16,
    /// The connection, its credentials, and actions. Its rules are those above, whatever is here. Its `link_rate` must be
    /// at least 10,000, and mutual actions always go through the server.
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

    /// Names the first setting that is outside its limits.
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
    /// The most objects at once: 1 to 1,048,576. Default 8192.
    pub objects: u32,
    /// The most in one client's view, if the client takes as many: 1 to 65,000. Default 8192.
    pub view_objects: u16,
    /// How far a client sees from its avatar. Default [`Fixed::MAX`], for everything.
    pub view_radius: Fixed,
    /// The furthest back that a shot is traced from, and the most that its shooter's view may lag: up to 1 s. Default 300 ms.
    pub max_rewind: Duration,
    /// The most spawns a second that are taken from a client, in bursts of a second's worth: at least 1. The rest wait.
    /// Default 30.
    pub max_spawn_rate: u16,
    /// A client's spawn is refused while it owns this many objects. Default 256.
    pub owned_objects: u16,
    /// The least time between two rounds of news for a client: 1 ms to 1 s. Default 15 ms.
    pub send_interval: Duration,
    /// Connections, admission and actions. Its rules are those above, whatever is here.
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

    /// Names the first setting that is outside its limits.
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
