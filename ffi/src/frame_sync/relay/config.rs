//! A relay's own settings.

use core::ptr::null;

use tickwire::frame_sync::{RelayConfig, Tap};

use crate::frame_sync::room::{SOME_ROOM, read_room, tkw_room_config};
use crate::net::*;
use crate::prelude::*;

/// The settings of a `tkw_relay`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_relay_config {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Extra connections for spectators, beyond one per seat: up to 223. Default 4.
    pub spectators: u32,
    /// The size of the log buffer, which holds everything since the last snapshot: up to 256 MiB. Default (0): enough
    /// for three snapshot intervals in the worst case.
    pub log_bytes: u32,
    /// How many fragmented handshakes (hellos) can be reassembled at once: up to 1024. Others wait their turn. Default
    /// 2.
    pub handshakes: u32,
    /// The longest ticket: up to 2048. Default 256.
    pub ticket_bytes: u32,
    /// Whether `tkw_relay_poll_request` gives the confirmed history. Default false.
    pub record: tkw_bool,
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

/// The core's form of both configurations.
pub(in crate::frame_sync) struct Plan<'a> {
    pub config: RelayConfig<'a>,
    pub record: bool,
}

impl Plan<'_> {
    pub(in crate::frame_sync) unsafe fn read(
        room: *const tkw_room_config,
        config: *const tkw_relay_config,
    ) -> Result<Self> {
        let (mut config, from) = unsafe { (RelayConfig::new(read_room(room)?), borrow_sized(config)?) };
        config.spectators = narrow8(from.spectators);
        config.log_bytes = (from.log_bytes != 0).then_some(from.log_bytes);
        unsafe {
            let limits = [from.handshakes, from.ticket_bytes, from.socket_security];
            config.gate = read_gate(limits, from.private_key, (from.token_keys, from.token_key_count))?;
            config.key = optional(from.key)?.map(Into::into);
            config.name = utf8(from.name, from.name_len)?;
        }
        Ok(Self { config, record: from.record != 0 })
    }

    pub(super) fn table_bytes(&self) -> usize {
        relay_table_bytes(&self.config, self.record)
    }
}

pub(crate) const fn relay_table_bytes(config: &RelayConfig<'_>, record: bool) -> usize {
    config.memory_bytes() + if record { Tap::memory_bytes(&config.room) } else { 0 }
}

/// Fills in the defaults. `struct_size` is `sizeof *config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_config_defaults(
    config: *mut tkw_relay_config,
    struct_size: u32,
) -> tkw_result {
    run(|| unsafe {
        let defaults = RelayConfig::new(SOME_ROOM);
        out_defaults(config, struct_size)?.set(tkw_relay_config {
            struct_size,
            spectators: defaults.spectators.into(),
            log_bytes: 0,
            handshakes: defaults.gate.handshakes.into(),
            ticket_bytes: defaults.gate.ticket_bytes.into(),
            record: 0,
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

/// Like `tkw_room_config_check`, for a room and a relay's settings together.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_relay_config_check(
    room: *const tkw_room_config,
    config: *const tkw_relay_config,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe { explain(Plan::read(room, config)?.config.check(), why) })
}
