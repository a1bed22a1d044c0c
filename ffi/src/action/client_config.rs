//! A client's own settings.

use core::ptr::null;

use tickwire::state_sync::action::{ClientConfig, ConfigError, ResumeToken, Rules};

use super::rules::{Limits, tkw_action_rules, with_action_rules};
use crate::net::*;
use crate::prelude::*;

/// The settings of a `tkw_action_client`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_client_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The time between pings: 10 to 2000. Default 125.
    pub ping_interval_ms: u32,
    /// The time between the repeats of an unacknowledged message: 1 to 2000. Default 25.
    pub resend_interval_ms: u32,
    /// How long the connection may be silent before it times out: 100 ms to an hour. Default 10000.
    pub timeout_ms: u32,
    /// The bytes that can wait each way: up to 32 KiB. It is raised to four of the longest messages. Default
    /// 4096.
    pub stream_bytes: u32,
    /// The size of the state that is saved before each predicted action: up to 65535.
    pub state_bytes: u32,
    /// How many of its own actions can await the server's decision, or be queued behind one that does: 1 to 255.
    /// Default 16.
    pub unverified_actions: u32,
    /// How many actions can wait for their start time: 1 to 65535. Default 16.
    pub scheduled_actions: u32,
    /// An action that arrives later than this is sped up until it catches up. Default 50.
    pub allowed_error_ms: u32,
    /// The playback speed of a late action in percent, or faster if it must catch up before its end: 110 to 10000.
    /// Default 200.
    pub hurry_percent: u32,
    /// Important kinds go back to being verified when the round trip stays below this. Default 100.
    pub low_ping_ms: u32,
    /// Important kinds are predicted when the round trip stays above this: from `low_ping_ms` to 60000. Default 150.
    pub high_ping_ms: u32,
    /// How long the round trip must stay past a limit before the policy switches. Default 2000.
    pub switch_delay_ms: u32,
    /// Like `stream_bytes` for each peer, raised to two of the longest messages. Default 512.
    pub peer_bytes: u32,
    /// A peer that acknowledges nothing for this long is reached through the server. With zero, all peers are always
    /// reached through the server. Default 1000.
    pub detour_delay_ms: u32,
    /// Bandwidth limit of each connection in bytes per second, each way, not counting datagrams: at least 500. Default
    /// 1000000.
    pub link_rate: u32,
    /// The server's public key, to pin it. Default (null): the connect token's, or else any key, which stops
    /// eavesdroppers but not impostors.
    pub server_key: *const tkw_public_key,
    /// The server's `key`, or null if it has none.
    pub key: *const tkw_key,
    /// A connect token from the game's backend, which stands in for the key. Default empty.
    pub token: *const c_char,
    /// Bytes for the server's own code to check before it admits this client. Default empty.
    pub ticket: *const u8,
    /// The token of an earlier client whose place this one takes, or null.
    pub resume: *const tkw_resume_token,
    /// The length of `token`.
    pub token_len: u32,
    /// Up to 2048.
    pub ticket_len: u32,
    /// A `TKW_SECURITY_*`. The client never falls back to a weaker mode. Default encrypted.
    pub security: u32,
    /// Zero.
    pub reserved: u32,
}

impl tkw_action_client_config {
    pub(crate) unsafe fn core<'a>(&self, rules: Rules<'a>, limits: &mut Limits) -> Result<ClientConfig<'a>> {
        let mut config = ClientConfig::new(rules, limits.word("state_bytes", self.state_bytes, 0));
        config.link.ping_interval = millis(self.ping_interval_ms);
        config.link.resend_interval = millis(self.resend_interval_ms);
        config.link.timeout = millis(self.timeout_ms);
        config.link.stream_bytes = narrow16(self.stream_bytes);
        config.unverified_actions = limits.byte("unverified_actions", self.unverified_actions, 1);
        config.scheduled_actions = limits.word("scheduled_actions", self.scheduled_actions, 1);
        config.allowed_error = millis(self.allowed_error_ms);
        config.hurry_percent = narrow16(self.hurry_percent);
        config.low_ping = millis(self.low_ping_ms);
        config.high_ping = millis(self.high_ping_ms);
        config.switch_delay = millis(self.switch_delay_ms);
        config.peer_bytes = narrow16(self.peer_bytes);
        config.detour_delay = millis(self.detour_delay_ms);
        config.link_rate = self.link_rate;
        config.security = read_security(self.security)?;
        unsafe {
            config.server_key = optional(self.server_key)?.map(Into::into);
            config.key = optional(self.key)?.map(Into::into);
            config.token = utf8(self.token, self.token_len)?;
            config.ticket = array(self.ticket, self.ticket_len)?;
            config.resume = optional(self.resume)?.map(|token| ResumeToken(token.bytes));
        }
        Ok(config)
    }
}

/// Runs `task` on the core's form of both configurations, or on what is outside its limits.
pub(super) unsafe fn with_config(
    rules: *const tkw_action_rules,
    config: *const tkw_action_client_config,
    task: impl Fn(Result<&ClientConfig<'_>, ConfigError>) -> Result,
) -> Result {
    let from = unsafe { borrow_sized(config)? };
    let mut convert = |rules: Rules<'_>, mut limits: Limits| {
        let config = unsafe { from.core(rules, &mut limits)? };
        task(limits.check().and(config.check()).map(|()| &config))
    };
    unsafe { with_action_rules(rules, &mut convert) }
}

/// Fills in the defaults for a game whose predicted state takes `state_bytes`. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_config_defaults(
    config: *mut tkw_action_client_config,
    struct_size: u32,
    state_bytes: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ClientConfig::new(Rules::new(0, &[]), 0);
        out_defaults(config, struct_size)?.set(tkw_action_client_config {
            struct_size,
            ping_interval_ms: to_millis(defaults.link.ping_interval),
            resend_interval_ms: to_millis(defaults.link.resend_interval),
            timeout_ms: to_millis(defaults.link.timeout),
            stream_bytes: defaults.link.stream_bytes.into(),
            state_bytes,
            unverified_actions: defaults.unverified_actions.into(),
            scheduled_actions: defaults.scheduled_actions.into(),
            allowed_error_ms: to_millis(defaults.allowed_error),
            hurry_percent: defaults.hurry_percent.into(),
            low_ping_ms: to_millis(defaults.low_ping),
            high_ping_ms: to_millis(defaults.high_ping),
            switch_delay_ms: to_millis(defaults.switch_delay),
            peer_bytes: defaults.peer_bytes.into(),
            detour_delay_ms: to_millis(defaults.detour_delay),
            link_rate: defaults.link_rate,
            server_key: null(),
            key: null(),
            token: null(),
            ticket: null(),
            resume: null(),
            token_len: 0,
            ticket_len: 0,
            security: TKW_SECURITY_ENCRYPTED,
            reserved: 0,
        })
    })
}

/// Checks the rules and the settings. `why` names one that is outside its limits or does not suit.
/// `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_client_config_check(
    rules: *const tkw_action_rules,
    config: *const tkw_action_client_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { with_config(rules, config, |config| explain(config.map(drop), why)) })
}
