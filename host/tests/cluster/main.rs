//! Relays as a cluster, on a real etcd of three members. `.ci/cluster` installs that and runs these.
#![cfg(unix)]

mod drain;
mod entry;
mod failure;
mod harness;
mod setup;

#[allow(dead_code, reason = "the relay's tests use the rest")]
#[path = "../relay/raw.rs"]
mod raw;

use harness::child;
use tickwire::frame_sync::{CloseReason, Refusal, Status};

fn refused(refusal: Refusal) -> Status {
    Status::Closed(CloseReason::Refused(refusal))
}

/// The whole list of rooms, as one node gives it.
fn list(node: &harness::node::Node) -> Vec<serde_json::Value> {
    let (mut client, mut rooms) =
        (raw::Pomelo::open(&node.address).unwrap(), Vec::<serde_json::Value>::new());
    loop {
        let request = serde_json::json!({ "after": rooms.last().map(|room| &room["name"]) });
        let page = client.ask("relay.rooms.list", &request.to_string());
        rooms.extend(page["rooms"].as_array().cloned().unwrap_or_default());
        if page["has_more"] != true {
            return rooms;
        }
    }
}
