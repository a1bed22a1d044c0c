//! An address's share of memory, and the eviction of empty rooms.

use tickwire::frame_sync::*;
use tickwire::time::Duration;
use tickwire_host::relay::{CloseReason, EventKind, HubConfig, Limit};

use crate::bench::Bench;
use crate::player::{config, config_with, refused};

/// The relay sets aside between 64 and 128 MiB for it.
fn huge(name: &str) -> SessionConfig<'_> {
    let mut room = RoomConfig::new(0x7E57, 64, 8);
    (room.seats, room.tick_hz, room.snapshot_interval) = (32, 120, Duration::from_secs(90));
    config_with(name, |it| it.room = room)
}

fn visit(bench: &mut Bench, socket: &str, config: &SessionConfig<'_>) {
    assert_eq!(bench.join_from(socket, config), Status::Playing, "{socket}");
    bench.leave(bench.seats.len() - 1);
}

fn evicted(bench: &Bench) -> Vec<&str> {
    let events = bench.events.iter().filter(|it| matches!(it.kind, EventKind::Closed(CloseReason::Evicted)));
    events.filter_map(|event| event.room.as_deref()).collect()
}

#[test]
fn an_address_has_an_eighth_of_the_memory_unless_it_is_loopback() {
    for (ip, second) in [("192.0.2.1", refused(Refusal::RelayFull)), ("127.0.0.1", Status::Playing)] {
        let mut bench = Bench::new(|_| {});
        assert_eq!(bench.join_from(&format!("{ip}:1"), &huge("a")), Status::Playing);
        assert_eq!(bench.join_from(&format!("{ip}:2"), &huge("b")), second);
        assert_eq!(bench.join_from(&format!("{ip}:3"), &config("small")), Status::Playing);
        assert_eq!(bench.join_from("192.0.2.2:1", &huge("c")), Status::Playing);
    }
}

#[test]
fn the_only_room_of_an_address_may_be_larger_than_its_share() {
    let mut bench = Bench::new(|config| config.max_memory_per_ip_bytes = Some(1 << 20));
    assert_eq!(bench.join_from("127.0.0.1:1", &huge("a")), Status::Playing);
    assert_eq!(bench.join_from("127.0.0.1:2", &config("b")), refused(Refusal::RelayFull));
    assert_eq!(bench.refusals(), [Some(Limit::MemoryPerIp)]);
    assert_eq!(bench.join_from("127.0.0.1:3", &huge("a")), Status::Playing, "joining takes no memory");
}

#[test]
fn huge_rooms_that_are_left_behind_keep_nobody_out_and_are_evicted_first() {
    for ip in ["192.0.2.1", "127.0.0.1"] {
        let mut bench = Bench::new(|_| {});
        visit(&mut bench, "127.0.0.1:99", &config("small"));
        (1..=16).for_each(|port| visit(&mut bench, &format!("{ip}:{port}"), &huge(&port.to_string())));
        assert_eq!(bench.join_from("192.0.2.2:1", &huge("other")), Status::Playing);
        assert!(evicted(&bench).starts_with(&["1", "2"]) && !evicted(&bench).contains(&"small"), "{ip}");
    }
}

#[test]
fn each_limit_evicts_from_the_address_that_holds_most() {
    let limits: [fn(&mut HubConfig); 4] = [
        |config| config.max_rooms = 3,
        |config| (config.max_memory_bytes, config.max_memory_per_ip_bytes) = (1_000_000, Some(usize::MAX)),
        |config| config.max_per_ip = Some(2),
        |config| config.max_memory_per_ip_bytes = Some(700_000),
    ];
    for limit in limits {
        let mut bench = Bench::new(limit);
        visit(&mut bench, "192.0.2.1:1", &config("oldest"));
        for (port, name) in (1..).zip(["a", "b", "c"]) {
            visit(&mut bench, &format!("192.0.2.2:{port}"), &config(name));
        }
        assert_eq!(evicted(&bench), ["a"]);
    }
}

#[test]
fn nothing_is_evicted_for_a_room_that_is_not_made() {
    let mut bench = Bench::new(|config| (config.max_rooms, config.max_memory_bytes) = (1, 1 << 20));
    bench.hub.screen(|it| if it.ticket().is_empty() { Admission::Admit } else { Admission::Refuse(9) });
    visit(&mut bench, "192.0.2.1:1", &config("a"));
    assert_eq!(bench.join(&huge("b")), refused(Refusal::RelayFull));
    assert_eq!(bench.join(&config_with("b", |it| it.ticket = b"bad")), refused(Refusal::Ticket(9)));
    assert_eq!(bench.closed(), []);
}
