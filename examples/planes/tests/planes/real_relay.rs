//! Separate processes on a real relay, over loopback.

use std::process::Command;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use clap::Parser;
use planes::cli::Args;
use planes::net::Player;
use tickwire::frame_sync::{LeaveReason, RelayEvent};
use tickwire::net::{Claims, PublicKey, TokenKey};
use tickwire_host::relay::{EventKind, Hub, HubConfig, Server};

use crate::pilot::{Pilot, TIMEOUT};

fn connect(address: &str) -> Pilot {
    Pilot::start(&format!("--connect {address} --lag-ms 30 --loss 0.05"))
}

#[test]
fn the_flags_choose_the_token_the_pin_and_the_mode() {
    let (mut config, key) = (HubConfig::new(), TokenKey { number: 1, secret: [7; 32] });
    config.token_keys[0] = Some(key);
    let hub = Hub::new(&config).unwrap();
    let (own, other, mut server) = (hub.public_key(), PublicKey([9; 32]), Server::new(hub).unwrap());
    let (udp, stopper) = (server.listen_udp(([127, 0, 0, 1], 0).into()).unwrap(), server.stopper());
    let relay = std::thread::spawn(move || server.run(drop));
    let token = key.mint(&Claims::new("sky", "ann", u64::MAX), None).unwrap();
    for (flags, status, cause) in [
        (format!("{own}@{udp} --token {token}"), 0, ""),
        (format!("{other}@{udp} --token {token}"), 1, "not the pinned one"),
        (format!("{udp} --token {token} --room sea"), 1, "another room"),
        (format!("{udp} --security plain"), 1, "security mode"),
        (format!("{udp} --token abc"), 2, "cut short or damaged"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_planes"));
        let output = command.args(["--frames", "1", "--connect"]).args(flags.split(' ')).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && stderr.contains(cause), "{flags}: {stderr}");
    }
    stopper.stop();
    relay.join().unwrap().unwrap();
}

#[test]
fn pilots_who_ask_for_it_get_a_direct_path() {
    let mut server = Server::new(Hub::new(&HubConfig::new()).unwrap()).unwrap();
    let udp = server.listen_udp(([127, 0, 0, 1], 0).into()).unwrap().to_string();
    let (stopper, relay) = (server.stopper(), std::thread::spawn(move || server.run(drop)));
    let (args, start) = (Args::parse_from(["planes", "--connect", &udp, "--direct"]), Instant::now());
    let mut players = [(); 2].map(|()| Player::new(&args).unwrap());
    let has_path = |player: &Player<'_>| {
        (0..2).any(|seat| player.session().seat_stats(seat).is_some_and(|it| it.direct_round_trip.is_some()))
    };
    while !players.iter().all(has_path) {
        assert!(start.elapsed() < TIMEOUT);
        for player in &mut players {
            player.wait(Duration::from_millis(2));
            player.update(tickwire::time::Instant::ZERO + start.elapsed().into()).unwrap();
        }
    }
    stopper.stop();
    relay.join().unwrap().unwrap();
}

#[test]
fn processes_on_udp_tcp_and_websocket_agree_with_one_joining_late_and_one_killed() {
    let mut server = Server::new(Hub::new(&HubConfig::new()).unwrap()).unwrap();
    let udp = server.listen_udp(([127, 0, 0, 1], 0).into()).unwrap().to_string();
    let tcp = server.listen_tcp(([127, 0, 0, 1], 0).into()).unwrap();
    let (stopper, (sender, events)) = (server.stopper(), channel());
    let relay = std::thread::spawn(move || {
        server.run(|event| {
            if let EventKind::Relay { event, .. } = event.kind {
                sender.send(event).ok();
            }
        })
    });

    let (mut first, mut doomed) = (connect(&format!("tcp://{tcp}")), connect(&udp));
    let deadline = Instant::now() + TIMEOUT;
    let snapshot = loop {
        if let RelayEvent::Snapshot { frame, .. } = events.recv_timeout(deadline - Instant::now()).unwrap() {
            break u64::from(frame.0);
        }
    };
    let mut late = connect(&format!("ws://{tcp}"));
    [&mut late, &mut doomed].into_iter().for_each(|pilot| pilot.play_to(snapshot + 40));
    let killed = std::mem::take(&mut doomed.digests);
    drop(doomed);
    [&mut first, &mut late].into_iter().for_each(|pilot| pilot.play_to(snapshot + 160));

    assert!(late.digests.keys().all(|&frame| frame > snapshot), "the late one loaded the snapshot");
    for other in [&killed, &late.digests] {
        let pairs: Vec<_> =
            other.iter().filter_map(|(frame, own)| Some((own, first.digests.get(frame)?))).collect();
        assert!(pairs.len() >= 2 && pairs.iter().all(|(own, theirs)| own == theirs), "{pairs:?}");
    }
    #[cfg(unix)]
    for (pilot, signal) in [(&mut first, libc::SIGTERM), (&mut late, libc::SIGINT)] {
        pilot.signal(signal);
        assert!(pilot.process.wait().unwrap().success());
    }
    stopper.stop();
    relay.join().unwrap().unwrap();
    let events: Vec<_> = events.iter().collect();
    assert!(!events.iter().any(|event| matches!(event, RelayEvent::Desync { .. })));
    let quits = events.iter().filter(|it| matches!(it, RelayEvent::Left { reason: LeaveReason::Quit, .. }));
    assert_eq!(quits.count(), if cfg!(unix) { 2 } else { 0 }, "a signal makes a pilot leave its seat");
}
