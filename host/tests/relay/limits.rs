//! What one client or one address may take.

use std::io::Write;
use std::net::SocketAddr;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::net::TokenKey;
use tickwire::time::Duration;
use tickwire_host::relay::{ConfigError as HubError, Hub, HubConfig, Limit};

use crate::bench::Bench;
use crate::player::{config, config_with, refused};
use crate::process::Running;
use crate::raw::{self, Pomelo};

fn over(limit: u32) -> Status {
    refused(Refusal::OverLimit { setting: Setting::Connections, limit })
}

#[test]
fn an_ip_address_has_only_so_many_connections() {
    let mut bench = Bench::new(|config| config.max_per_ip = Some(1));
    for (from, room, status) in [
        ("192.0.2.1:1", "a", Status::Playing),
        ("192.0.2.1:2", "a", over(1)),
        ("[::ffff:192.0.2.1]:3", "a", over(1)),
        ("192.0.2.2:1", "a", Status::Playing),
        ("[2001:db8::1]:1", "b", Status::Playing),
        ("[2001:db8::2]:1", "b", over(1)),
        ("[2001:db8:0:1::1]:1", "b", Status::Playing),
    ] {
        assert_eq!(bench.join_from(from, &config(room)), status, "{from}");
    }
    assert_eq!(bench.refusals(), [Some(Limit::PerIp); 3]);

    bench.seats[0].address = "192.0.2.1:4".parse::<SocketAddr>().unwrap().into();
    bench.run(20);
    assert_eq!(bench.status(0), Status::Playing, "a new port is not a new connection");
    bench.leave(0);
    assert_eq!(bench.join_from("192.0.2.1:5", &config("a")), Status::Playing);
}

#[test]
fn only_loopback_has_no_limit_by_default() {
    for (ip, rooms) in [([192, 0, 2, 1], 256), ([127, 0, 0, 1], 260)] {
        let mut bench = Bench::new(|_| {});
        for port in 1..=260 {
            let index = bench.add(&config(&port.to_string()));
            bench.seats[index].address = SocketAddr::from((ip, port)).into();
        }
        bench.run(1);
        assert_eq!(bench.opened().len(), rooms);
    }
}

#[test]
fn a_stranger_is_answered_only_at_the_packet_rate() {
    let mut bench = Bench::new(|config| config.max_packet_rate = 100);
    let request = [1, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    for (wait_ms, answers) in [(0, 100), (250, 25), (60_000, 100)] {
        bench.now += Duration::from_millis(wait_ms);
        (0..1000).for_each(|_| bench.hub.handle_packet(bench.now, Address::link(9), &request));
        assert_eq!(std::iter::from_fn(|| bench.hub.poll_transmit().map(drop)).count(), answers);
    }
}

#[test]
fn an_ip_address_gets_only_so_many_key_exchanges_whatever_its_ports() {
    let mut bench = Bench::new(|config| config.max_per_ip = Some(1));
    for port in 1..=80 {
        let index = bench.add(&config_with("a", |it| it.key = Some(Key::from_phrase("wrong"))));
        bench.seats[index].address = SocketAddr::from(([192, 0, 2, 1], port)).into();
    }
    bench.run_for(Duration::from_millis(100));
    assert!((50..=56).contains(&bench.refusals().len()), "{}", bench.refusals().len());
    bench.run(10);
    assert!((0..80).all(|index| bench.status(index) == refused(Refusal::Key)));
}

#[test]
fn a_member_is_heard_only_at_the_packet_rate() {
    let filled_at = |rate| {
        let mut bench = Bench::new(|config| config.max_packet_rate = rate);
        bench.join(&config("a"));
        bench.run(10);
        bench.seats[0].player.session.stats().filled_inputs
    };
    assert!(filled_at(50) == 0 && filled_at(1) > 0);
}

#[test]
fn junk_in_a_players_name_does_not_use_up_its_rate() {
    let (mut bench, mut rng) = (Bench::new(|config| config.max_packet_rate = 50), Rng::new(1));
    bench.join(&config("a"));
    for _ in 0..100 {
        for _ in 0..500 {
            let junk: Vec<_> = (0..rng.below(40)).map(|_| rng.next_u32() as u8).collect();
            // Half of it has the header of the player's own packets.
            let header = &bench.seats[0].last_packet[..3 * (junk.len() % 2)];
            bench.hub.handle_packet(bench.now, bench.seats[0].address, &[header, &junk].concat());
        }
        bench.run_for(Duration::from_millis(50));
    }
    assert_eq!((bench.status(0), bench.seats[0].player.session.stats().filled_inputs), (Status::Playing, 0));
}

#[test]
fn tcp_connections_are_limited_for_each_ip_address_and_in_all() {
    for flag in ["--max-per-ip", "--max-tcp-connections"] {
        let mut relay = Running::serve(&format!("{flag} 2"));
        let port = relay.port("tcp");
        let held = [(); 2].map(|()| Pomelo::open(&port).unwrap());
        assert!(Pomelo::open(&port).is_err() && relay.cutoffs("limit") == 1, "{flag}");
        drop(held);
        relay.wait_until(|relay| relay.metric("tcp_connections") == 0);
        Pomelo::open(&port).unwrap();
    }
}

#[test]
fn half_open_connections_give_way_to_players_and_time_out() {
    let mut relay = Running::serve("--max-tcp-connections 8");
    let openings = [&[][..], &raw::HELLO[..6], raw::HELLO, &raw::UPGRADE[..20], raw::UPGRADE];
    let stall = |opening: &&[u8]| {
        let mut stream = raw::connect(&relay.port("tcp"));
        _ = stream.write_all(opening);
        stream
    };
    let mut stalled: Vec<_> = openings.iter().cycle().take(20).map(stall).collect();
    let players = relay.add_one_of_each(&config("a"));
    relay.wait_for_agreement(&players);
    relay.wait_until(|relay| relay.metric("tcp_connections") == 2);
    assert!(stalled.iter_mut().all(raw::is_hung_up));
    assert!(relay.cutoffs("limit") >= 12 && relay.cutoffs("timeout") > 0);
    relay.wait_for_agreement(&players);
}

#[test]
fn a_bad_setting_is_named() {
    let error = |change: &dyn Fn(&mut HubConfig)| {
        let mut config = HubConfig::new();
        change(&mut config);
        Hub::new(&config).err()
    };
    assert!(matches!(error(&|it| it.max_state_bytes = 0), Some(HubError::StateBytes)));
    assert!(matches!(error(&|it| it.max_spectators = 224), Some(HubError::Spectators)));
    assert!(matches!(error(&|it| it.max_packet_rate = 0), Some(HubError::PacketRate)));
    let both = |it: &mut HubConfig| {
        (it.key, it.token_keys[1]) =
            (Some(Key::from_phrase("k")), Some(TokenKey { number: 1, secret: [1; 32] }))
    };
    assert!(matches!(error(&both), Some(HubError::KeyAndTokens)));
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(matches!(
        error(&|it| it.record_folder = Some(file.path().into())),
        Some(HubError::RecordFolder(_))
    ));
    let with_origin = |text: &str| error(&|it| it.allowed_origins = Some(vec![text.into()]));
    for text in ["", "null", "a.example", "https://a.example/", "https://*.example", "https://a.example:443"]
    {
        assert!(matches!(with_origin(text), Some(HubError::Origin(named)) if named == text), "{text}");
    }
    for text in ["*", "https://a.example:80", "http://[::1]:8080", "capacitor://localhost"] {
        assert!(with_origin(text).is_none(), "{text}");
    }
}
