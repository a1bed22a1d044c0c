//! A server's own settings.

use core::ptr::null;

use tickwire::state_sync::action::{ConfigError, Rules, ServerConfig};

use super::rules::{Limits, tkw_action_rules, with_action_rules};
use crate::net::*;
use crate::prelude::*;

/// The settings of a `tkw_action_server`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_server_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The time between pings: 10 to 2000. Default 125.
    pub ping_interval_ms: u32,
    /// The time between the repeats of an unacknowledged message: 1 to 2000. Default 25.
    pub resend_interval_ms: u32,
    /// How long a connection may be silent before it times out: 100 ms to an hour. Default 10000.
    pub timeout_ms: u32,
    /// The bytes that can be in flight each way for each client: up to 32 KiB. It is raised to four of the longest
    /// messages. The server queues 16 times as much for each client. Default 4096.
    pub stream_bytes: u32,
    /// How many actions can wait for their start time: up to 65535. Default (0): four for each client.
    pub scheduled_actions: u32,
    /// A verified action starts this much later than it takes to reach its slowest client. Default 50.
    pub spare_lead_ms: u32,
    /// The maximum delay before a verified action starts: up to 10000. Default 500.
    pub max_lead_ms: u32,
    /// The furthest back that a client can backdate an action: up to 60000. Default 1000.
    pub max_age_ms: u32,
    /// Rate limit, in messages per second from a client: 1 to 65535. The rest are delayed. Default 100.
    pub max_message_rate: u32,
    /// The minimum time between updates of a client's lists and status table. Default 500.
    pub roster_interval_ms: u32,
    /// The maximum time between challenges of a cache. Default 2000.
    pub challenge_interval_ms: u32,
    /// How many fragmented handshakes (hellos) can be reassembled at once: 1 to 1024. Others wait their turn. Default
    /// 2.
    pub handshakes: u32,
    /// The longest ticket: up to 2048. Default 256.
    pub ticket_bytes: u32,
    /// Unless null, a new client must prove that it has this key.
    pub key: *const tkw_key,
    /// The key whose public half clients can pin. Default (null): a new one, from the entropy.
    pub private_key: *const tkw_private_key,
    /// If set, a new client needs a connect token signed with one of these keys, and no `key`. A second key is for key
    /// rotation. Default none.
    pub token_keys: *const tkw_token_key,
    /// The room that a connect token must name. Default empty.
    pub name: *const c_char,
    /// Up to 2.
    pub token_key_count: u32,
    /// Up to 64.
    pub name_len: u32,
    /// The weakest `TKW_SECURITY_*` that is accepted from a socket's address. A link may use any. Default encrypted.
    pub socket_security: u32,
    /// Zero.
    pub reserved: u32,
}

impl tkw_action_server_config {
    pub(crate) unsafe fn core<'a>(&self, rules: Rules<'a>, limits: &mut Limits) -> Result<ServerConfig<'a>> {
        let mut config = ServerConfig::new(rules);
        config.link.ping_interval = millis(self.ping_interval_ms);
        config.link.resend_interval = millis(self.resend_interval_ms);
        config.link.timeout = millis(self.timeout_ms);
        config.link.stream_bytes = narrow16(self.stream_bytes);
        if self.scheduled_actions != 0 {
            config.scheduled_actions = limits.word("scheduled_actions", self.scheduled_actions, 0);
        }
        config.spare_lead = millis(self.spare_lead_ms);
        config.max_lead = millis(self.max_lead_ms);
        config.max_age = millis(self.max_age_ms);
        config.max_message_rate = limits.word("max_message_rate", self.max_message_rate, 1);
        config.roster_interval = millis(self.roster_interval_ms);
        config.challenge_interval = millis(self.challenge_interval_ms);
        unsafe {
            let limits = [self.handshakes, self.ticket_bytes, self.socket_security];
            config.gate = read_gate(limits, self.private_key, (self.token_keys, self.token_key_count))?;
            config.key = optional(self.key)?.map(Into::into);
            config.name = utf8(self.name, self.name_len)?;
        }
        Ok(config)
    }
}

/// Runs `task` on the core's form of both configurations, or on what is outside its limits.
pub(super) unsafe fn with_config(
    rules: *const tkw_action_rules,
    config: *const tkw_action_server_config,
    task: impl Fn(Result<&ServerConfig<'_>, ConfigError>) -> Result,
) -> Result {
    let from = unsafe { borrow_sized(config)? };
    let mut convert = |rules: Rules<'_>, mut limits: Limits| {
        let config = unsafe { from.core(rules, &mut limits)? };
        task(limits.check().and(config.check()).map(|()| &config))
    };
    unsafe { with_action_rules(rules, &mut convert) }
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_config_defaults(
    config: *mut tkw_action_server_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ServerConfig::new(Rules::new(0, &[]));
        out_defaults(config, struct_size)?.set(tkw_action_server_config {
            struct_size,
            ping_interval_ms: to_millis(defaults.link.ping_interval),
            resend_interval_ms: to_millis(defaults.link.resend_interval),
            timeout_ms: to_millis(defaults.link.timeout),
            stream_bytes: defaults.link.stream_bytes.into(),
            scheduled_actions: 0,
            spare_lead_ms: to_millis(defaults.spare_lead),
            max_lead_ms: to_millis(defaults.max_lead),
            max_age_ms: to_millis(defaults.max_age),
            max_message_rate: defaults.max_message_rate.into(),
            roster_interval_ms: to_millis(defaults.roster_interval),
            challenge_interval_ms: to_millis(defaults.challenge_interval),
            handshakes: defaults.gate.handshakes.into(),
            ticket_bytes: defaults.gate.ticket_bytes.into(),
            key: null(),
            private_key: null(),
            token_keys: null(),
            name: null(),
            token_key_count: 0,
            name_len: 0,
            socket_security: TKW_SECURITY_ENCRYPTED,
            reserved: 0,
        })
    })
}

/// Like `tkw_action_client_config_check`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_config_check(
    rules: *const tkw_action_rules,
    config: *const tkw_action_server_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { with_config(rules, config, |config| explain(config.map(drop), why)) })
}
