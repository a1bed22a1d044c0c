//! A server's decisions, and its own actions.

use tickwire::state_sync::action::Audience;

use super::{client_id, kind_index, lender, tkw_action_server};
use crate::prelude::*;

/// Every client.
pub const TKW_AUDIENCE_EVERYONE: u32 = 0;
/// One client.
pub const TKW_AUDIENCE_ONLY: u32 = 1;
/// The clients that would receive it if that client were the actor.
pub const TKW_AUDIENCE_AROUND: u32 = 2;

/// Accepts a client's open request, and gives when the action starts. A decision that is made before any other call
/// never finds the queue full.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_accept(
    server: *mut tkw_action_server,
    now: tkw_instant,
    client: u32,
    start: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        out(start)?.set(
            lender::server_mut(server)?.accept(Instant::from_micros(now), client_id(client))?.as_micros(),
        )
    })
}

/// Accepts a client's open request with another payload, which the actor gets too. If the actor had predicted the
/// action, it rolls back and re-runs it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_amend(
    server: *mut tkw_action_server,
    now: tkw_instant,
    client: u32,
    payload: *const u8,
    len: u32,
    start: *mut tkw_instant,
) -> tkw_result {
    run(|| unsafe {
        let (payload, start) = (array(payload, len)?, out(start)?);
        start.set(
            lender::server_mut(server)?
                .amend(Instant::from_micros(now), client_id(client), payload)?
                .as_micros(),
        )
    })
}

/// Refuses a client's open request, with a game-defined `code`: up to 255. No other client is told.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_refuse(
    server: *mut tkw_action_server,
    now: tkw_instant,
    client: u32,
    code: u32,
) -> tkw_result {
    run(|| unsafe {
        let (server, code) = (lender::server_mut(server)?, code.try_into().map_err(|_| TKW_ERROR_RANGE)?);
        Ok(server.refuse(Instant::from_micros(now), client_id(client), code)?)
    })
}

/// Performs one of the server's own actions for a `TKW_AUDIENCE_*`, which may name `client`, and gives its id. A
/// verified or important kind starts everywhere at one instant; any other starts now, and the clients speed it up to
/// catch up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_server_act(
    server: *mut tkw_action_server,
    now: tkw_instant,
    action_kind: u32,
    payload: *const u8,
    len: u32,
    audience: u32,
    client: u32,
    id: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (id, server, payload) = (out(id)?, lender::server_mut(server)?, array(payload, len)?);
        let audience = match audience {
            TKW_AUDIENCE_EVERYONE => Audience::Everyone,
            TKW_AUDIENCE_ONLY => Audience::Only(client_id(client)),
            TKW_AUDIENCE_AROUND => Audience::Around(client_id(client)),
            _ => return Err(Failure(TKW_ERROR_ENUM)),
        };
        id.set(server.act(Instant::from_micros(now), kind_index(action_kind)?, payload, audience)?.0.into())
    })
}
