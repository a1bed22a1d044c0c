//! A client's settings.

use core::fmt;

use tickwire::pomelo::ClientConfig;

use crate::prelude::*;

/// The settings of a `tkw_pomelo_client`. The defaults suit a desktop or a phone. A microcontroller that
/// keeps a few routes can do with 192, 192, 464, 2 and 40 for the first five.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_client_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// The largest message that can be received. The handshake may be any size. Default 1 MiB.
    pub receive_bytes: u32,
    /// Buffer space for packages that wait to be sent, the hello among them. Default 1 MiB.
    pub send_bytes: u32,
    /// Buffer space for route codes and schemas; see `tkw_pomelo_catalog_init`. Default 256 KiB.
    pub catalog_bytes: u32,
    /// The most requests that wait for a response at once: up to 65535. Default 256.
    pub requests: u32,
    /// The longest name of a route, field or type. Default and maximum: 255.
    pub name_bytes: u32,
    /// Whether to keep the handshake's schemas. A game that has them compiled in need not. Default true.
    pub keep_schemas: tkw_bool,
    /// The time from the dial to the end of the handshake. Default 10000.
    pub handshake_timeout_ms: u32,
    /// The time for a response. Default 10000.
    pub request_timeout_ms: u32,
    /// The time for any bytes to come after a heartbeat. Default (0): two of the server's intervals.
    pub heartbeat_timeout_ms: u32,
    /// How often in a row to dial again. Default `UINT32_MAX`.
    pub max_retries: u32,
    /// The wait before the first retry. It doubles with each, less a random part. Default 1000.
    pub retry_wait_ms: u32,
    /// The maximum wait between retries. Default 30000.
    pub max_retry_wait_ms: u32,
}

pub(super) unsafe fn read_config(config: *const tkw_pomelo_client_config) -> Result<ClientConfig> {
    Ok(narrowed(unsafe { borrow_sized(config)? })?)
}

/// A setting that does not fit the core's field, and the most that would.
struct TooWide(&'static str, u16);

impl fmt::Display for TooWide {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} must be at most {}", self.0, self.1)
    }
}

impl From<TooWide> for Failure {
    fn from(_: TooWide) -> Self {
        Self(TKW_ERROR_CONFIG)
    }
}

fn narrowed(from: &tkw_pomelo_client_config) -> Result<ClientConfig, TooWide> {
    let mut config = ClientConfig::new();
    config.receive_bytes = from.receive_bytes;
    config.send_bytes = from.send_bytes;
    config.catalog_bytes = from.catalog_bytes;
    config.requests = from.requests.try_into().map_err(|_| TooWide("requests", u16::MAX))?;
    config.name_bytes = from.name_bytes.try_into().map_err(|_| TooWide("name_bytes", u8::MAX.into()))?;
    config.keep_schemas = from.keep_schemas != 0;
    config.handshake_timeout = millis(from.handshake_timeout_ms);
    config.request_timeout = millis(from.request_timeout_ms);
    config.heartbeat_timeout = millis(from.heartbeat_timeout_ms);
    config.max_retries = from.max_retries;
    config.retry_wait = millis(from.retry_wait_ms);
    config.max_retry_wait = millis(from.max_retry_wait_ms);
    Ok(config)
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_config_defaults(
    config: *mut tkw_pomelo_client_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = ClientConfig::new();
        out_defaults(config, struct_size)?.set(tkw_pomelo_client_config {
            struct_size,
            receive_bytes: defaults.receive_bytes,
            send_bytes: defaults.send_bytes,
            catalog_bytes: defaults.catalog_bytes,
            requests: defaults.requests.into(),
            name_bytes: defaults.name_bytes.into(),
            keep_schemas: defaults.keep_schemas.into(),
            handshake_timeout_ms: to_millis(defaults.handshake_timeout),
            request_timeout_ms: to_millis(defaults.request_timeout),
            heartbeat_timeout_ms: to_millis(defaults.heartbeat_timeout),
            max_retries: defaults.max_retries,
            retry_wait_ms: to_millis(defaults.retry_wait),
            max_retry_wait_ms: to_millis(defaults.max_retry_wait),
        })
    })
}

/// Checks the settings. With `TKW_ERROR_CONFIG`, `why` names the one at fault. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_client_config_check(
    config: *const tkw_pomelo_client_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        let config = explain(narrowed(borrow_sized(config)?), why)?;
        explain(config.check(), why)
    })
}
