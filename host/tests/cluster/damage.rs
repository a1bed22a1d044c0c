//! A room's bytes, damaged on their way between nodes. This needs no etcd.

use tickwire::auth::Key;
use tickwire::frame_sync::cluster::Tenure;
use tickwire::frame_sync::*;
use tickwire::net::Address;
use tickwire::time::{Duration, Instant};

use crate::harness::player::{Sum, config_with};

fn key() -> Key {
    Key::from_bytes([7; _])
}

fn new_relay(config: &SessionConfig<'_>) -> Relay<'static> {
    Relay::owned(&Tenure::config(RelayConfig::new(config.room)), [1; _]).unwrap()
}

/// The room of two players, a little after its second snapshot.
fn export(config: &SessionConfig<'_>) -> Vec<u8> {
    let (mut relay, mut buffer) = (new_relay(config), [0; MAX_PACKET_BYTES]);
    let mut tenure = Tenure::open(&mut relay, Instant::ZERO, key()).unwrap();
    let mut players = [2, 3].map(|seed| (Session::owned(config, [seed; _]).unwrap(), Sum::default()));
    for now in (0..250).map(|round| Instant::ZERO + Duration::from_millis(10 * round)) {
        for (link, (session, game)) in (0..).zip(&mut players) {
            session.update(now, game);
            while let Some(packet) = session.poll_transmit(now, &mut buffer) {
                relay.handle_packet(now, Address::link(link), packet);
            }
        }
        tenure.advance(&mut relay, now);
        while relay.poll_event().is_some() {}
        while let Some((to, packet)) = relay.poll_transmit(now, &mut buffer) {
            players[to.to_link().unwrap() as usize].0.handle_packet(now, packet);
        }
    }
    assert!(players.iter().all(|(session, _)| session.status() == Status::Playing));
    tenure.export(&mut relay).unwrap()
}

/// Says whether a node takes the bytes. If it does, it runs the room until it has given up on the players.
fn import(config: &SessionConfig<'_>, bytes: &[u8]) -> bool {
    let mut relay = new_relay(config);
    let Some(mut tenure) = Tenure::import(&mut relay, Instant::ZERO, key(), 1, bytes) else { return false };
    for now in (0..70).map(|seconds| Instant::ZERO + Duration::from_secs(seconds)) {
        tenure.advance(&mut relay, now);
        while relay.poll_event().is_some() {}
        while relay.poll_transmit(now, &mut [0; MAX_PACKET_BYTES]).is_some() {}
    }
    true
}

#[test]
fn a_room_that_is_cut_short_or_has_a_wrong_byte_does_not_crash_its_next_node() {
    let config = config_with("", |it| it.follows_cluster = true);
    let bytes = export(&config);
    assert!(import(&config, &bytes) && !import(&config, &[]));
    // The rest is the log, which the node only passes on.
    for at in 0..bytes.len().min(400) {
        import(&config, &bytes[..at]);
        for value in [0, 0xFF, bytes[at] ^ 1, bytes[at] ^ 0x80] {
            let mut damaged = bytes.clone();
            damaged[at] = value;
            import(&config, &damaged);
        }
    }
}
