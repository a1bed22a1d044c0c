//! Each side's own settings.

use super::error::ConfigError;
use super::rules::Rules;
use crate::auth::Key;
use crate::features::ENCRYPTION;
use crate::mem::{larger, smaller};
use crate::net::{
    self, GateConfig, LinkParams, MAX_NAME_BYTES, MAX_PACKET_BYTES, MAX_TICKET_BYTES, MAX_WINDOW, PublicKey,
    ResumeToken, Security, Tuning,
};
use crate::time::Duration;

const MAX_STREAM_BYTES: u32 = 32 << 10;
/// How many times its bytes in flight a server queues for a client. A microcontroller has no such memory to spare.
const QUEUED_WINDOWS: usize = if cfg!(not(target_os = "none")) { 16 } else { 1 };

/// Ping, resend and timeout settings. The two sides may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct LinkConfig {
    /// The time between pings: 10 ms to 2 s. Fewer pings give a rougher clock offset. Default 125 ms.
    pub ping_interval: Duration,
    /// The time between the four repeats of an unacknowledged message: 1 ms to 2 s. When a round trip passes with no
    /// acknowledgement, everything goes out again. Default 25 ms.
    pub resend_interval: Duration,
    /// How long a connection may be silent before it times out: 100 ms to an hour. Default 10 s.
    pub timeout: Duration,
    /// The bytes that can be in flight each way between a client and the server: up to 32 KiB. It is raised to four of
    /// the longest messages. A server with an operating system queues 16 times as much for each client. Default 4096.
    pub stream_bytes: u16,
}

impl LinkConfig {
    /// The defaults.
    pub const fn new() -> Self {
        Self {
            ping_interval: Duration::from_millis(125),
            resend_interval: Duration::from_millis(25),
            timeout: Duration::from_secs(10),
            stream_bytes: 4096,
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        ConfigError::check_span("ping_interval in ms", self.ping_interval, 10, 2000)?;
        ConfigError::check_span("resend_interval in ms", self.resend_interval, 1, 2000)?;
        ConfigError::check_span("timeout in ms", self.timeout, 100, 3_600_000)?;
        ConfigError::check("stream_bytes", self.stream_bytes.into(), 0, MAX_STREAM_BYTES)
    }

    pub(super) fn tuning(&self) -> Tuning {
        Tuning { round_micros: self.resend_interval.as_micros() as u32, is_eager: true }
    }
}

impl Default for LinkConfig {
    fn default() -> Self {
        Self::new()
    }
}

/// The settings of a [`Client`](super::Client).
#[derive(Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientConfig<'a> {
    /// The same as the server's.
    pub rules: Rules<'a>,
    /// Pings, resends and the timeout.
    pub link: LinkConfig,
    /// The size of the state that is saved before each predicted action.
    pub state_bytes: u16,
    /// How many of its own actions can await the server's decision, or be queued behind one that does: at least 1.
    /// Default 16.
    pub unverified_actions: u8,
    /// How many actions can wait for their start time: at least 1. Later ones stay in the stream. Default 16.
    pub scheduled_actions: u16,
    /// An action that arrives later than this is sped up until it catches up. Default 50 ms.
    pub allowed_error: Duration,
    /// The playback speed of a late action in percent, or faster if it must catch up before its end: 110 to 10,000.
    /// Default 200.
    pub hurry_percent: u16,
    /// Important kinds go back to being verified when the round trip stays below this. Default 100 ms.
    pub low_ping: Duration,
    /// Important kinds are predicted when the round trip stays above this: at least `low_ping`, and up to a minute.
    /// Default 150 ms.
    pub high_ping: Duration,
    /// How long the round trip must stay past a limit before the policy switches. Default 2 s.
    pub switch_delay: Duration,
    /// The bytes that can wait each way for each peer: up to 32 KiB. It is raised to two of the longest messages.
    /// Default 512.
    pub peer_bytes: u16,
    /// A peer that acknowledges nothing for this long is reached through the server until it answers again. With zero,
    /// all peers are always reached through the server. Default 1 s.
    pub detour_delay: Duration,
    /// Bandwidth limit of each connection in bytes per second, each way, not counting datagrams: at least 500. It sends
    /// less while packets queue. Default 1,000,000.
    pub link_rate: u32,
    /// How packets are protected. The client never falls back to a weaker mode. Default encrypted.
    pub security: Security,
    /// The public key that the server must prove. Default: that in the connect token, or any.
    pub server_key: Option<PublicKey>,
    /// The server's [`key`](ServerConfig::key), if it has one.
    pub key: Option<Key>,
    /// A connect token, which stands in for the key. Default empty.
    pub token: &'a str,
    /// Bytes for the server's own code to check before it admits this client: up to 2048. Default empty.
    pub ticket: &'a [u8],
    /// Reconnects as an earlier client, from [`Client::resume_token`](super::Client::resume_token).
    pub resume: Option<ResumeToken>,
    pub(crate) packet_bytes: u16,
    /// Without them and mutual kinds, it needs no connections to its peers.
    pub(crate) has_peer_datagrams: bool,
}

// The credentials must stay out of logs.
summary!(ClientConfig<'_>, |it| rules: it.rules, link: it.link, state_bytes: it.state_bytes, security: it.security);

impl<'a> ClientConfig<'a> {
    /// The defaults for a game whose predicted state takes `state_bytes`.
    pub const fn new(rules: Rules<'a>, state_bytes: u16) -> Self {
        Self {
            rules,
            link: LinkConfig::new(),
            state_bytes,
            unverified_actions: 16,
            scheduled_actions: 16,
            allowed_error: Duration::from_millis(50),
            hurry_percent: 200,
            low_ping: Duration::from_millis(100),
            high_ping: Duration::from_millis(150),
            switch_delay: Duration::from_secs(2),
            peer_bytes: 512,
            detour_delay: Duration::from_secs(1),
            link_rate: 1_000_000,
            security: Security::Encrypted,
            server_key: None,
            key: None,
            token: "",
            ticket: &[],
            resume: None,
            packet_bytes: MAX_PACKET_BYTES as u16,
            has_peer_datagrams: true,
        }
    }

    pub(super) const fn net(&self) -> net::ClientConfig<'a> {
        let Self { security, server_key, key, token, ticket, resume, .. } = *self;
        let receive_window = smaller(self.link.capacity(&self.rules), MAX_WINDOW) as u16;
        let link = LinkParams { packet_bytes: self.packet_bytes, receive_window, rate: self.link_rate };
        net::ClientConfig { security, server_key, key, token, ticket, resume, room: "", link }
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.rules.check()?;
        self.link.check()?;
        ConfigError::check("unverified_actions", self.unverified_actions.into(), 1, 255)?;
        ConfigError::check("scheduled_actions", self.scheduled_actions.into(), 1, u16::MAX.into())?;
        ConfigError::check("hurry_percent", self.hurry_percent.into(), 110, 10_000)?;
        ConfigError::check_span("low_ping in ms", self.low_ping, 0, 60_000)?;
        ConfigError::check_span("high_ping in ms", self.high_ping, self.low_ping.as_millis() as u32, 60_000)?;
        ConfigError::check("link_rate", self.link_rate.into(), 500, u32::MAX)?;
        ConfigError::check("ticket", self.ticket.len() as u64, 0, MAX_TICKET_BYTES as u32)?;
        self.net().check()?;
        ConfigError::check("peer_bytes", self.peer_bytes.into(), 0, MAX_STREAM_BYTES)
    }
}

/// The settings of a [`Server`](super::Server).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct ServerConfig<'a> {
    /// The same as the clients'.
    pub rules: Rules<'a>,
    /// Pings, resends and the timeout.
    pub link: LinkConfig,
    /// How many actions can wait for their start time, besides those that the server sends to one client: at least 1.
    /// Default four for each client.
    pub scheduled_actions: u16,
    /// A verified action starts late enough to reach its slowest client, and this much later, which leaves time to
    /// resend. Default 50 ms.
    pub spare_lead: Duration,
    /// The maximum delay before a verified action starts: up to 10 s. A client with more latency speeds the action up
    /// instead. Default 500 ms.
    pub max_lead: Duration,
    /// The furthest back that a client can backdate an action: up to a minute. Default 1 s.
    pub max_age: Duration,
    /// Rate limit, in messages per second from a client, in bursts of a second's worth: at least 1. The rest are
    /// delayed. Default 100.
    pub max_message_rate: u16,
    /// The minimum time between updates of a client's lists and status table. Arrivals and departures do not wait.
    /// Default 500 ms.
    pub roster_interval: Duration,
    /// The maximum time between challenges of a cache. One also comes when half of it is new. Default 2 s.
    pub challenge_interval: Duration,
    /// The key that a new client must have. Default none.
    pub key: Option<Key>,
    /// The room that connect tokens must name: up to 64 bytes. Default empty.
    pub name: &'a str,
    /// The server's own keys, and the limits of its handshakes.
    pub gate: GateConfig,
}

impl<'a> ServerConfig<'a> {
    /// The defaults.
    pub const fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            link: LinkConfig::new(),
            scheduled_actions: rules.clients.saturating_mul(4),
            spare_lead: Duration::from_millis(50),
            max_lead: Duration::from_millis(500),
            max_age: Duration::from_secs(1),
            max_message_rate: 100,
            roster_interval: Duration::from_millis(500),
            challenge_interval: Duration::from_secs(2),
            key: None,
            name: "",
            gate: GateConfig::new(),
        }
    }

    /// What can wait for one client: a joiner's world, or all that happens in an outage.
    pub(super) const fn outbox_bytes(&self) -> usize {
        larger(QUEUED_WINDOWS * self.link.stream_bytes as usize, self.link.capacity(&self.rules))
    }

    /// How many actions for single clients can wait to start: about as many short ones as an outbox takes.
    pub(super) const fn private_actions(&self) -> usize {
        2 * (self.outbox_bytes() - self.link.capacity(&self.rules)) / (self.rules.payload_bytes as usize + 24)
    }

    /// Validates the settings. The error names the first one that is out of range.
    pub fn check(&self) -> Result<(), ConfigError> {
        self.rules.check()?;
        self.link.check()?;
        ConfigError::check("scheduled_actions", self.scheduled_actions.into(), 1, u16::MAX.into())?;
        ConfigError::check_span("max_lead in ms", self.max_lead, 0, 10_000)?;
        ConfigError::check_span("max_age in ms", self.max_age, 0, 60_000)?;
        ConfigError::check("name", self.name.len() as u64, 0, MAX_NAME_BYTES as u32)?;
        ConfigError::check("ticket_bytes", self.gate.ticket_bytes.into(), 0, MAX_TICKET_BYTES as u32)?;
        ConfigError::check("handshakes", self.gate.handshakes.into(), 1, GateConfig::MAX_HANDSHAKES)?;
        (ENCRYPTION || !self.gate.needs_encryption())
            .then_some(())
            .ok_or(ConfigError::Feature("encryption"))?;
        ConfigError::check("max_message_rate", self.max_message_rate.into(), 1, u16::MAX.into())
    }
}
