//! Each side's own settings.

use core::ptr::null;

use tickwire::math::Vec3;
use tickwire::state_sync::replication::{ClientConfig, ConfigError, Rules, ServerConfig};

use super::rules::{tkw_replication_rules, with_rules};
use crate::action::*;
use crate::prelude::*;

const RULES: Rules<'static> = Rules::new(0, Vec3::ZERO, &[]);

/// The settings of a `tkw_replication_client`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replication_client_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The maximum number of objects in view: 1 to 65000. If more are in range, the server sends the nearest. Default
    /// 8192.
    pub view_objects: u32,
    /// The largest packet that the server may send. Default and maximum: 1200.
    pub packet_bytes: u32,
    /// Zero.
    pub reserved: u32,
    /// The connection, its credentials, and actions. Its `link_rate` must be at least 10000, and mutual actions
    /// always go through the server. Default (null): its defaults.
    pub actions: *const tkw_action_client_config,
}

/// The settings of a `tkw_replication_server`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replication_server_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The maximum number of objects: 1 to 1048576. Default 8192.
    pub objects: u32,
    /// The maximum number of objects in one client's view, unless that client's own limit is lower: 1 to 65000. Default
    /// 8192.
    pub view_objects: u32,
    /// The interest management radius: how far a client sees from its avatar. Default `INT32_MAX`, for everything.
    pub view_radius: tkw_fixed,
    /// The limit of lag compensation, which bounds both a shot's age and the lag of its shooter's view: up to 1000.
    /// Default 300.
    pub max_rewind_ms: u32,
    /// Rate limit, in spawns per second from a client: 1 to 65535. The rest are delayed. Default 30.
    pub max_spawn_rate: u32,
    /// A client's spawn is refused while it owns this many objects: up to 65535. Default 256.
    pub owned_objects: u32,
    /// The minimum time between two updates to a client: 1 to 1000. Default 15.
    pub send_interval_ms: u32,
    /// Connections, admission and actions. Default (null): its defaults.
    pub actions: *const tkw_action_server_config,
}

/// Runs `task` on the core's form of the rules and the settings, or on what is outside its limits.
pub(crate) unsafe fn with_client_config(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_client_config,
    task: impl Fn(Result<&ClientConfig<'_>, ConfigError>) -> Result,
) -> Result {
    let from = unsafe { borrow_sized(config)? };
    let mut convert = |rules: Rules<'_>, mut limits: Limits| {
        let mut config = ClientConfig::new(rules);
        (config.view_objects, config.packet_bytes) =
            (narrow16(from.view_objects), narrow16(from.packet_bytes));
        if !from.actions.is_null() {
            config.actions = unsafe { borrow_sized(from.actions)?.core(rules.actions, &mut limits)? };
        }
        task(limits.check().and(config.check()).map(|()| &config))
    };
    unsafe { with_rules(rules, &mut convert) }
}

/// Like [`with_client_config`].
pub(crate) unsafe fn with_server_config(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_server_config,
    task: impl Fn(Result<&ServerConfig<'_>, ConfigError>) -> Result,
) -> Result {
    let from = unsafe { borrow_sized(config)? };
    let mut convert = |rules: Rules<'_>, mut limits: Limits| {
        let mut config = ServerConfig::new(rules);
        (config.objects, config.view_objects) = (from.objects, narrow16(from.view_objects));
        config.view_radius = fixed(from.view_radius);
        config.max_rewind = millis(from.max_rewind_ms);
        config.max_spawn_rate = limits.word("max_spawn_rate", from.max_spawn_rate, 1);
        config.owned_objects = limits.word("owned_objects", from.owned_objects, 0);
        config.send_interval = millis(from.send_interval_ms);
        if !from.actions.is_null() {
            config.actions = unsafe { borrow_sized(from.actions)?.core(rules.actions, &mut limits)? };
        }
        task(limits.check().and(config.check()).map(|()| &config))
    };
    unsafe { with_rules(rules, &mut convert) }
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_config_defaults(
    config: *mut tkw_replication_client_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ClientConfig::new(RULES);
        out_defaults(config, struct_size)?.set(tkw_replication_client_config {
            struct_size,
            view_objects: defaults.view_objects.into(),
            packet_bytes: defaults.packet_bytes.into(),
            reserved: 0,
            actions: null(),
        })
    })
}

/// Checks the rules and the settings. `why` names one that is outside its limits or does not suit.
/// `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_client_config_check(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_client_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { with_client_config(rules, config, |config| explain(config.map(drop), why)) })
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_config_defaults(
    config: *mut tkw_replication_server_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ServerConfig::new(RULES);
        out_defaults(config, struct_size)?.set(tkw_replication_server_config {
            struct_size,
            objects: defaults.objects,
            view_objects: defaults.view_objects.into(),
            view_radius: defaults.view_radius.to_bits(),
            max_rewind_ms: to_millis(defaults.max_rewind),
            max_spawn_rate: defaults.max_spawn_rate.into(),
            owned_objects: defaults.owned_objects.into(),
            send_interval_ms: to_millis(defaults.send_interval),
            actions: null(),
        })
    })
}

/// Like `tkw_replication_client_config_check`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_server_config_check(
    rules: *const tkw_replication_rules,
    config: *const tkw_replication_server_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { with_server_config(rules, config, |config| explain(config.map(drop), why)) })
}
