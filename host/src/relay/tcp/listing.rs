//! The answer to a request for the rooms.

use serde_json::{Value, json};
use tickwire::frame_sync::{Address, Mode};
use tickwire::time::Instant;

use crate::relay::cluster::Page;
use crate::relay::hub::Hub;
use crate::relay::room::{Occupancy, Progress, RoomSpec};

/// A page ends with the room that takes it past this size.
pub(super) const PAGE_BYTES: usize = 4 << 10;

/// `None` if etcd has been asked. The answer then comes for `asker`, which is an address and the request's id.
pub(super) fn answer(now: Instant, asker: (Address, u32), body: &[u8], hub: &mut Hub) -> Option<String> {
    if !hub.lists_rooms() {
        return Some(failure(403, "this relay does not list its rooms"));
    }
    let request = if body.is_empty() { Ok(json!({})) } else { serde_json::from_slice(body) };
    let after = match &request {
        Ok(request @ Value::Object(_)) if !request["after"].is_null() => request["after"].as_str().map(Some),
        Ok(Value::Object(_)) => Some(None),
        _ => None,
    };
    let Some(after) = after else {
        return Some(failure(400, "the body must be a JSON object, whose \"after\" is text if it has one"));
    };
    match &mut hub.member {
        Some(member) => (!member.list(now, &hub.rooms, asker, after)).then(|| from_etcd(None)),
        None => {
            Some(page(hub.rooms.named_after(after).map(|room| describe(&room.spec, room.occupancy())), false))
        }
    }
}

pub(super) fn from_etcd(found: Option<Page>) -> String {
    match found {
        Some(Page { records, has_more }) => {
            page(records.iter().map(|it| describe(&it.spec, it.occupancy)), has_more)
        }
        None => failure(503, "the cluster cannot list its rooms for now"),
    }
}

fn page(mut rooms: impl Iterator<Item = Value>, has_more: bool) -> String {
    let mut page = String::new();
    while page.len() < PAGE_BYTES
        && let Some(room) = rooms.next()
    {
        page += if page.is_empty() { "" } else { "," };
        page += &room.to_string();
    }
    format!(r#"{{"code":200,"rooms":[{page}],"has_more":{}}}"#, has_more || rooms.next().is_some())
}

pub(super) fn failure(code: u16, message: &str) -> String {
    json!({ "code": code, "message": message }).to_string()
}

fn describe(spec: &RoomSpec, Occupancy { players, spectators, progress }: Occupancy) -> Value {
    let rules = spec.rules();
    // Clients read `tick_hz` as an integer.
    json!({
        "name": *spec.name, "game_id": rules.game_id, "tick_hz": rules.tick_hz,
        "tick_fraction": rules.tick_fraction, "state": Progress::NAMES[progress as usize],
        "mode": if rules.mode == Mode::Match { "match" } else { "arena" },
        "seats": rules.seats, "players": players, "spectators": spectators,
    })
}
