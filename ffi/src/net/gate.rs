//! The settings of a server's gate.

use tickwire::net::GateConfig;

use super::{read_security, tkw_private_key, tkw_token_key};
use crate::prelude::*;

/// The core's form of the fields that a relay's and an action server's settings share.
pub(crate) unsafe fn read_gate(
    [handshakes, ticket_bytes, socket_security]: [u32; 3],
    private_key: *const tkw_private_key,
    (token_keys, count): (*const tkw_token_key, u32),
) -> Result<GateConfig> {
    let mut gate = GateConfig::new();
    (gate.handshakes, gate.ticket_bytes) = (narrow16(handshakes), narrow16(ticket_bytes));
    gate.socket_security = read_security(socket_security)?;
    gate.private_key = unsafe { optional(private_key)? }.map(tkw_private_key::core).transpose()?;
    require(count as usize <= gate.token_keys.len(), TKW_ERROR_LENGTH)?;
    for (place, key) in gate.token_keys.iter_mut().zip(unsafe { array(token_keys, count)? }) {
        *place = Some(key.core()?);
    }
    Ok(gate)
}
