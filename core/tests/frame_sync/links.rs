//! Narrow links, slow links and large states.

use tickwire::auth::Key;
use tickwire::frame_sync::*;

use crate::support::*;

#[test]
#[ignore = "long; run .ci/long"]
fn four_agree_in_32_byte_keyed_packets_with_loss_and_a_fifth_joins() {
    for seed in 0..10 {
        let mut config = RelayConfig::new(arena(5, 20));
        (config.key, config.room.settings) = (Some(Key::from_phrase("radio")), &[5; 64]);
        let mut harness = Harness::with_relay(config, seed);
        harness.captured = Some(Vec::new());
        for wait in [0, 0, 0, 25, 20] {
            let client = harness.join_as(&link(50, seed * 2, 0.1), |it| {
                (it.key, it.packet_bytes, it.room_name, it.ticket) =
                    (config.key, 32, "a room with a long name", &[1; 100]);
            });
            harness.clients[client].game.command_odds = 40;
            harness.run_for(secs(wait));
        }
        harness.check_commands_ran(0..5);
        harness.finish_clean();
        assert!(harness.captured.as_ref().unwrap().iter().all(|packet| packet.bytes.len() <= 32));
        assert!(
            harness.clients[4].findings.frames < harness.clients[0].findings.frames - 350,
            "it loaded a snapshot"
        );
        let fills: Vec<_> =
            harness.log().iter().filter(|cell| cell.filled).map(|cell| (cell.seat, cell.frame.0)).collect();
        assert_eq!(fills, [], "seed {seed}");
    }
}

#[test]
fn narrow_packets_that_overtake_each_other_by_dozens_are_not_wasted() {
    let (mut harness, network) = (Harness::new(arena(3, 60), 1), link(25, 300, 0.0));
    for wait in [0, 12, 12] {
        harness.join_as(&network, |it| it.packet_bytes = 32);
        harness.run_for(secs(wait));
    }
    assert_eq!([0, 1, 2].map(|client| harness.status(client)), [Status::Playing; 3]);
    assert!(harness.clients[0].session.traffic().replayed > 100, "the jitter is too mild");
    harness.finish_clean();
    assert_eq!([0, 1, 2].map(|client| harness.fills(client)), [0; 3]);
}

#[test]
fn inputs_larger_than_a_packet_are_cut_up() {
    let mut room = arena(8, 20);
    (room.input_bytes, room.command_bytes) = (64, 300);
    let mut harness = Harness::new(room, 1);
    for _ in 0..2 {
        harness.join_as(&link(30, 10, 0.05), |it| (it.packet_bytes, it.local_seats) = (32, 4));
    }
    harness.run_for(secs(5));
    harness.session(0).send_command(3, &[0xAB; 255]).unwrap();
    harness.run_for(secs(10));
    harness.finish_clean();
    assert_eq!(harness.referee().unwrap().logged_commands[0].2, [0xAB; 255]);
}

/// Four players, then a fifth once there is a snapshot. Returns how long the fifth took, in milliseconds.
fn join_with_state(state_bytes: u32, tick_hz: u8, bits_a_second: u64, loss: f64) -> u64 {
    let mut room = arena(5, tick_hz);
    room.state_bytes = state_bytes;
    let mut network = link(50, 0, loss);
    network.bit_rate = Some(bits_a_second);
    // Auditing would hash the whole state on every step.
    let mut sim = tickwire::sim::Sim::new(&RelayConfig::new(room), 1).unwrap();
    let add = |sim: &mut tickwire::sim::Sim<Tally>| {
        let mut game = Tally::new(&room, sim.clients.len() as u32);
        game.change_odds = 6 + state_bytes / 50_000;
        sim.add(&SessionConfig::new(room), network.clone(), game).unwrap()
    };
    (0..4).for_each(|_| _ = add(&mut sim));
    assert!(
        sim.run_until(secs(200), |sim| matches!(sim.events.last(), Some((_, RelayEvent::Snapshot { .. }))))
    );
    sim.run_for(secs(8));
    let (start, fifth) = (sim.now(), add(&mut sim));
    assert!(sim.run_until(secs(200), |sim| sim.clients[fifth].session.status() == Status::Playing));
    let wait = sim.now() - start;
    sim.run_for(secs(3));
    sim.relay.end().unwrap();
    sim.run_for(secs(3));
    for client in &sim.clients {
        assert!(matches!(client.session.status(), Status::Ended(Ending { digest: Some(_), .. })));
        assert!(client.game.state() == sim.clients[0].game.state());
        assert_eq!((client.session.stats().filled_inputs, client.session.stats().resyncs), (0, 0));
    }
    println!("{state_bytes} bytes at {bits_a_second} bit/s and {loss} loss: {} ms", wait.as_millis());
    wait.as_millis()
}

#[test]
fn a_fifth_player_loads_200_kb_within_10_s_and_nobody_is_filled() {
    assert!(join_with_state(200_000, 60, 2_000_000, 0.0) < 10_000);
    assert!(join_with_state(200_000, 60, 2_000_000, 0.05) < 10_000);
}

#[test]
fn snapshots_slow_down_for_a_link_that_is_slower_than_it_was_said_to_be() {
    assert!(join_with_state(200_000, 60, 256_000, 0.0) < 30_000);
}

#[test]
#[ignore = "long; run .ci/long"]
fn the_largest_state_is_uploaded_and_loaded() {
    assert!(join_with_state(MAX_STATE_BYTES, 10, 20_000_000, 0.0) < 90_000);
}

#[test]
fn a_stated_link_rate_is_kept_to() {
    let mut room = arena(2, 20);
    // Too small to be compressed.
    room.state_bytes = 16_000;
    let mut harness = Harness::playing(room, 1, &link(20, 0, 0.0), 1);
    harness.run_for(secs(15));
    let joiner = harness.join_as(&link(20, 0, 0.0), |it| it.link_rate = 4000);
    harness.run_for(secs(3));
    let received = harness.clients[joiner].session.traffic().bytes_received;
    assert!((9000..=12_000).contains(&received), "{received}");
    harness.wait_for(joiner, Status::Playing);
}

#[test]
fn a_link_that_cannot_carry_the_log_is_reported_and_holds_nobody_up() {
    let mut harness = Harness::playing(arena(9, 60), 9, &link(20, 0, 0.0), 1);
    harness.clients.iter_mut().for_each(|client| client.game.change_odds = 1);
    harness.clients[0].down.link.bit_rate = Some(16_000);
    harness.run_for(secs(20));
    assert!(harness.client_events(0).any(|event| event == Event::SlowLink));
    assert!(
        (1..9).all(|client| harness.fills(client) == 0
            && !harness.client_events(client).any(|it| it == Event::SlowLink))
    );
    harness.clients[0].down.link.bit_rate = None;
    harness.run_for(secs(10));
    harness.finish_clean();
}

#[test]
fn a_slow_link_is_reported_though_a_recording_holds_each_verdict_for_a_moment() {
    let mut room = arena(9, 60);
    room.checkpoint_interval = ms(0);
    let mut harness = Harness::playing(room, 3, &link(20, 0, 0.0), 1);
    let slow = harness.join_as(&link(20, 0, 0.0), |it| (it.record, it.link_rate) = (true, 100_000));
    harness.wait_for(slow, Status::Playing);
    harness.clients[slow].set_frame_time(ms(100));
    harness.clients[slow].down.link.bit_rate = Some(12_000);
    harness.run_for(secs(20));
    assert!(harness.client_events(slow).any(|event| event == Event::SlowLink));
}

/// The log takes about half of what 16 such packets a tick can carry.
#[test]
fn the_least_packets_catch_up_after_a_loss_that_left_many_holes() {
    let mut room = arena(4, 10);
    (room.checkpoint_interval, room.input_bytes) = (ms(0), 9);
    let mut harness = Harness::playing(room, 3, &link(20, 0, 0.0), 1);
    harness
        .clients
        .iter_mut()
        .for_each(|client| (client.game.change_odds, client.game.command_odds) = (1, 2));
    harness.run_for(secs(8));
    let joiner = harness.join_as(&link(100, 80, 0.25), |it| it.packet_bytes = 32);
    harness.run_for(secs(15));
    harness.clients[joiner].set_link(link(15, 5, 0.01));
    harness.wait_for(joiner, Status::Playing);
}

#[test]
fn a_relay_that_has_long_been_unheard_sends_what_is_missing_before_what_is_new() {
    let mut room = arena(4, 20);
    room.timeout = secs(60);
    let mut harness = Harness::playing(room, 2, &link(20, 0, 0.0), 1);
    let watcher = harness.join_as(&link(100, 0, 0.0), |it| (it.local_seats, it.packet_bytes) = (0, 32));
    harness.wait_for(watcher, Status::Playing);
    harness.clients[watcher].down.link.loss = 1.0;
    harness.run_for(secs(10));
    harness.clients[watcher].down.link.loss = 0.0;
    let frame = harness.relay.frame();
    assert!(harness.run_until(secs(4), |sim| sim.clients[watcher].session.frame() >= frame));
}

#[test]
fn a_joiner_whose_snapshot_cannot_be_kept_is_refused_as_too_slow() {
    let mut config = RelayConfig::new(arena(3, 20));
    (config.room.state_bytes, config.room.snapshot_interval) = (30_000, secs(2));
    config.log_bytes = Some(config.min_log_bytes() * 2);
    let mut harness = Harness::with_relay(config, 1);
    for _ in 0..2 {
        let client = harness.join(&link(5, 0, 0.0));
        harness.clients[client].game.change_odds = 1;
    }
    harness.run_for(secs(10));
    let slow = harness.join_as(&link(5, 0, 0.0), |it| it.link_rate = 640);
    harness.wait_for(slow, Status::Closed(CloseReason::Left(LeaveReason::TooSlow)));
    harness.run_for(secs(10));
    assert_eq!(harness.finish(0..2).reason, EndReason::Finished);
}

#[test]
#[ignore = "long; run .ci/long"]
fn ordinary_play_takes_few_bytes() {
    for (players, most) in [(2, 60.0), (4, 67.0), (8, 80.0)] {
        let mut harness =
            Harness::playing(a_match(players, players, 60), players.into(), &link(25, 0, 0.0), 1);
        harness.run_to_frame(6000);
        let traffic = harness.relay.traffic();
        let each = (traffic.bytes_sent + traffic.bytes_received) as f64 / 6000.0 / f64::from(players);
        println!("{players} players: {each:.1} bytes up and down, each player and frame");
        assert!(each <= most, "{each} for {players}");
    }
}

#[test]
fn a_path_that_drops_large_packets_still_carries_a_ticket_and_snapshots_both_ways() {
    for (mtu, limit_secs) in [(1168, 5), (508, 6), (250, 8), (100, 15)] {
        let mut config = RelayConfig::new(arena(2, 20));
        (config.room.state_bytes, config.gate.ticket_bytes) = (20_000, 2048);
        let (mut harness, mut narrow) = (Harness::with_relay(config, 1), link(25, 0, 0.0));
        narrow.mtu = Some(mtu);
        harness.join(&narrow);
        harness.run_for(secs(10 + limit_secs));
        assert!(harness.relay_events().any(|it| matches!(it, RelayEvent::Snapshot { .. })), "{mtu} bytes");
        harness.join_as(&narrow, |config| config.ticket = &[7; 1500]);
        let has_joined =
            harness.run_until(secs(limit_secs), |sim| sim.clients[1].session.status() == Status::Playing);
        assert!(has_joined, "{mtu} bytes: {:?}", harness.status(1));
        harness.run_for(secs(30));
        assert_eq!((harness.fills(0), harness.fills(1)), (0, 0), "{mtu} bytes");
        harness.finish_clean();
    }
}
