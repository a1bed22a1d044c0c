//! The answer to a request for the rooms.

use serde_json::{Value, json};
use tickwire::frame_sync::Mode;

use crate::relay::hub::Hub;
use crate::relay::room::Room;

/// A page ends with the room that takes it past this size.
pub(super) const PAGE_BYTES: usize = 4 << 10;

pub(super) fn answer(body: &[u8], hub: &Hub) -> String {
    if !hub.lists_rooms() {
        return failure(403, "this relay does not list its rooms");
    }
    let request = if body.is_empty() { Ok(json!({})) } else { serde_json::from_slice(body) };
    let after = match &request {
        Ok(request @ Value::Object(_)) if !request["after"].is_null() => request["after"].as_str().map(Some),
        Ok(Value::Object(_)) => Some(None),
        _ => None,
    };
    let Some(after) = after else {
        return failure(400, "the body must be a JSON object, whose \"after\" is text if it has one");
    };
    let (mut rooms, mut page) = (hub.rooms.named_after(after), String::new());
    while page.len() < PAGE_BYTES
        && let Some(room) = rooms.next()
    {
        page += if page.is_empty() { "" } else { "," };
        page += &describe(room).to_string();
    }
    format!(r#"{{"code":200,"rooms":[{page}],"has_more":{}}}"#, rooms.next().is_some())
}

pub(super) fn failure(code: u16, message: &str) -> String {
    json!({ "code": code, "message": message }).to_string()
}

fn describe(room: &Room) -> Value {
    let players: u32 = room.relay.peers().map(|peer| u32::from(peer.seats.len())).sum();
    let spectators = room.relay.peers().filter(|peer| peer.seats.is_empty()).count();
    let state = match (room.relay.is_over(), room.is_started) {
        (true, _) => "ended",
        (false, true) => "playing",
        (false, false) => "lobby",
    };
    // Clients read `tick_hz` as an integer.
    json!({
        "name": *room.name, "game_id": room.game_id, "tick_hz": room.tick_hz,
        "tick_fraction": room.tick_fraction, "state": state,
        "mode": if room.mode == Mode::Match { "match" } else { "arena" },
        "seats": room.seats, "players": players, "spectators": spectators,
    })
}
