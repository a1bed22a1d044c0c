//! Packets that are altered, replayed, misdirected or junk change nothing, and are counted.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::net::Security;
use tickwire::sim::{Captured, Sim};

use crate::impostor::Impostor;
use crate::support::*;

fn drops(traffic: Traffic) -> u32 {
    traffic.malformed + traffic.strangers + traffic.forged + traffic.replayed + traffic.forbidden
}

fn all_drops(harness: &Harness) -> u32 {
    drops(harness.relay.traffic()) + harness.clients.iter().map(|it| drops(it.session.traffic())).sum::<u32>()
}

/// Plays a keyed game with an upload and a late join. `meddle` sees each packet, and returns how many it injected.
fn keyed_game(security: Security, mut meddle: impl FnMut(&mut Harness, Captured) -> u32) -> (Harness, u32) {
    let mut config = RelayConfig::new(arena(3, 20));
    config.key = Some(Key::from_phrase("tamper"));
    let mut harness = Harness::with_relay(config, 1);
    let mut injected = 0;
    for tick in 0..1600 {
        if [0, 100, 1200].contains(&tick) {
            harness.join_as(&link(20, 0, 0.0), |it| (it.key, it.security) = (config.key, security));
        }
        harness.captured = Some(Vec::new());
        harness.run_for(ms(10));
        for packet in harness.captured.take().unwrap() {
            injected += meddle(&mut harness, packet);
        }
    }
    (harness, injected)
}

#[track_caller]
fn check_unharmed(meddle: impl FnMut(&mut Harness, Captured) -> u32 + Clone) {
    for security in [Security::Tagged, Security::Encrypted] {
        let (mut harness, injected) = keyed_game(security, meddle.clone());
        assert!(injected > 1000);
        assert!(all_drops(&harness) >= injected);
        let (mut clean, _) = keyed_game(security, |_, _| 0);
        assert!(harness.log() == clean.log() && harness.events == clean.events);
        assert_eq!(harness.finish(0..3), clean.finish(0..3));
    }
}

fn is_data(packet: &Captured) -> bool {
    !Gate::is_handshake(&packet.bytes)
}

#[test]
fn a_packet_with_any_bit_flipped_or_its_end_cut_off_is_dropped() {
    let mut rng = Rng::new(1);
    check_unharmed(move |harness, packet| {
        if !is_data(&packet) {
            return 0;
        }
        let bit = rng.below(packet.bytes.len() as u32 * 8) as usize;
        let mut altered = packet.bytes.clone();
        altered[bit / 8] ^= 1 << (bit % 8);
        harness.deliver(&packet, &altered);
        harness.deliver(&packet, &packet.bytes[..bit / 8]);
        2
    });
}

#[test]
fn a_replayed_packet_is_dropped_soon_or_long_after() {
    let mut seen = Vec::<Captured>::new();
    check_unharmed(move |harness, packet| {
        seen.extend(Some(packet).filter(is_data));
        let old = [15, 400].into_iter().filter_map(|age| seen.get(seen.len().checked_sub(age)?));
        old.map(|old| harness.deliver(old, &old.bytes)).count() as u32
    });
}

#[test]
fn a_packet_passed_off_as_anothers_is_dropped() {
    let mut ids = [None; 3];
    check_unharmed(move |harness, packet| {
        if !is_data(&packet) {
            return 0;
        }
        ids[packet.client] = Some([packet.bytes[1], packet.bytes[2]]);
        let victim = (packet.client + 1) % harness.clients.len();
        let Some(id) = ids[victim].filter(|_| victim != packet.client) else { return 0 };
        let mut forged = packet.clone();
        forged.bytes[1..3].copy_from_slice(&id);
        forged.client = victim;
        harness.deliver(&forged, &forged.bytes);
        harness.deliver(&forged, &packet.bytes);
        2
    });
}

#[test]
fn an_altered_or_replayed_handshake_changes_nothing() {
    for security in [Security::Tagged, Security::Encrypted] {
        let (mut rng, mut seen) = (Rng::new(1), Vec::<Captured>::new());
        let (mut harness, _) = keyed_game(security, |harness, packet| {
            if !is_data(&packet) {
                // A request or a challenge carries no tag, so altering one costs the client a retry.
                for _ in (0..200).filter(|_| packet.bytes[0] > 2) {
                    let mut altered = packet.bytes.clone();
                    altered[rng.below(packet.bytes.len() as u32) as usize] ^= 1 << rng.below(8);
                    harness.deliver(&packet, &altered);
                }
                seen.push(packet);
            } else {
                let old = &seen[rng.below(seen.len() as u32) as usize];
                harness.deliver(old, &old.bytes);
                let now = harness.now();
                harness.relay.handle_packet(now, Address::link(99), &old.bytes);
            }
            0
        });
        harness.finish_clean();
        let comings = |event: &RelayEvent| {
            matches!(
                event,
                RelayEvent::Admitted { .. } | RelayEvent::Returned { .. } | RelayEvent::Left { .. }
            )
        };
        assert_eq!(harness.relay_events().filter(comings).count(), 3);
        let traffic = harness.relay.traffic();
        assert!(traffic.forged > 300 && traffic.replayed > 40, "{traffic:?}");
    }
}

#[test]
fn messages_for_anothers_seat_or_beyond_ones_rights_are_dropped() {
    let mut harness = Harness::plain(a_match(2, 2, 20), 1);
    for _ in 0..2 {
        harness.join(&link(10, 0, 0.0));
        harness.run_for(secs(2));
    }
    let mut impostor = Impostor::new(&mut harness, 1);
    let second_seats_input = [0x02, 0xEE, 0xEE];
    let picked_seats = [0x40, 0b10];
    let second_seats_command = [0x81, 3, 1, 0xEE, 0xEE];
    let (kick_the_owner, end) = ([0x89, 4, 0, 0, 0, 0], [0x8A, 0]);
    impostor.send(
        &mut harness,
        &[&second_seats_input[..], &picked_seats, &second_seats_command, &kick_the_owner, &end].concat(),
    );
    assert_eq!(harness.relay.traffic().forbidden, 5);
    harness.run_for(secs(3));
    assert_eq!((harness.status(0), harness.fills(0)), (Status::Playing, 0));
    assert!(harness.referee().unwrap().logged_commands.is_empty());
    harness.check_log();

    impostor.send(&mut harness, &[0x80, 1, 0]);
    harness.run_for(secs(1));
    assert_eq!(harness.log().iter().find_map(|cell| cell.left), Some(LeaveReason::Misbehaved));
    harness.finish([0]);
}

#[test]
fn whatever_one_player_sends_the_others_play_on_and_agree() {
    let (mut forbidden, mut removed) = (0, 0);
    for seed in 0..40 {
        let room = if seed % 2 == 0 { arena(3, 20) } else { a_match(3, 3, 20) };
        let mut harness = Harness::plain(room, seed);
        for _ in 0..3 {
            harness.join(&link(10, 0, 0.0));
            harness.run_for(ms(500));
        }
        harness.wait_for_all(Status::Playing);
        let (mut impostor, mut rng) = (Impostor::new(&mut harness, 2), Rng::new(seed));
        for _ in 0..30 {
            let near = harness.relay.frame().0.wrapping_add(rng.below(60)).wrapping_sub(30);
            let frame = [near, near, rng.next_u32(), rng.below(2)][rng.below(4) as usize];
            let mut body = frame.to_le_bytes().to_vec();
            body.resize_with(if rng.below(30) == 0 { 2 } else { 22 }, || rng.below(3) as u8);
            // Any kind but a leave, and then an input.
            let kind = 0x80 + [0, 1, 2, 2, 3, 4, 6, 7, 8, 9, 10, 11][rng.below(12) as usize];
            impostor.send(&mut harness, &[&[kind, body.len() as u8], &body[..], &[1, 7, 7]].concat());
            harness.run_for(ms(rng.below(100).into()));
        }
        _ = harness.relay.set_paused(false);
        let goal = harness.relay.frame() + 20;
        harness.run_for(secs(5));
        for client in 0..2 {
            assert!(harness.session(client).confirmed_frame() > goal, "seed {seed}");
            harness.check_states(client);
        }
        forbidden += harness.relay.traffic().forbidden;
        removed += harness.log().iter().filter(|cell| cell.left == Some(LeaveReason::Misbehaved)).count();
    }
    assert!(forbidden > 100 && (1..40).contains(&removed), "{forbidden} forbidden, {removed} removed");
}

#[test]
fn a_snapshot_that_does_not_match_its_vote_is_never_served() {
    let mut harness = Harness::playing_plain(arena(3, 20), 2);
    // With no tag, a copy that overtakes an upload's packet is taken for it.
    let mut spoiled = 0;
    while spoiled == 0 {
        harness.captured = Some(Vec::new());
        harness.run_for(ms(5));
        for upload in harness.captured.take().unwrap().into_iter().filter(|packet| packet.bytes[0] == 0x12) {
            let mut altered = upload.bytes.clone();
            altered[9] ^= 1;
            harness.deliver(&upload, &altered);
            spoiled += 1;
        }
    }
    harness.run_for(ms(500));
    assert!(harness.relay_events().any(|event| matches!(event, RelayEvent::BadSnapshot { .. })));
    assert!(!harness.relay_events().any(|event| matches!(event, RelayEvent::Snapshot { .. })));
    harness.join(&link(10, 0, 0.0));
    harness.run_for(secs(3));
    assert!(
        harness.relay_events().any(|event| matches!(event, RelayEvent::Snapshot { frame: Frame(240), .. }))
    );
    harness.finish_clean();
}

#[test]
fn a_log_that_leaps_ahead_does_not_hang_a_client_that_records() {
    const JOIN_FAR_AHEAD: [u8; 7] = [0x81, 5, 0, 0, 0, 0, 0x40];
    const CLOCK_WITH_NO_STOP: [u8; 8] = [0x85, 6, 0, 0, 0, 0, 0, 0];
    let mut harness = Harness::plain(arena(2, 20), 1);
    harness.join_as(&link(10, 0, 0.0), |config| config.record = true);
    harness.captured = Some(Vec::new());
    let sent = |sim: &Sim<Tally>, is_kind: fn(u8) -> bool| {
        let mut packets = sim.captured.iter().flatten();
        packets.find(|it| is_kind(it.bytes[0])).cloned()
    };
    assert!(harness.run_until(secs(1), |sim| sent(sim, |kind| kind >= 0x60).is_some()));
    let (accept, opening) =
        (sent(&harness, |kind| kind == 4).unwrap(), sent(&harness, |kind| kind >= 0x60).unwrap());
    harness.deliver(&accept, &accept.bytes);
    harness.deliver(&opening, &[&opening.bytes[..], &JOIN_FAR_AHEAD, &CLOCK_WITH_NO_STOP].concat());

    let mut recorded = 0;
    while let Some(request) = harness.session(0).poll_request() {
        recorded += u32::from(matches!(request, Request::Record(Entry::Step(_))));
        assert!(recorded < 1000, "frames are recorded that the timeline does not hold");
    }
    assert!(recorded > 0);
}

#[test]
fn an_unproven_address_never_gets_more_than_it_sent() {
    let mut harness = Harness::new(arena(2, 20), 1);
    harness.captured = Some(Vec::new());
    harness.join(&link(10, 0, 0.0));
    harness.run_for(secs(1));
    let (mut rng, mut buffer, now, stranger) =
        (Rng::new(1), [0; MAX_PACKET_BYTES], harness.now(), Address::link(99));
    let mut answers = 0;
    for packet in harness.captured.take().unwrap().iter().cycle().take(20_000) {
        let mut bytes = packet.bytes
            [..=rng.below(packet.bytes.len() as u32 * 2).min(packet.bytes.len() as u32 - 1) as usize]
            .to_vec();
        let index = rng.below(bytes.len() as u32) as usize;
        bytes[index] ^= (rng.below(512) as u8) & if rng.below(2) == 0 { 0xFF } else { 0 };
        harness.relay.handle_packet(now, stranger, &bytes);
        let mut sent = 0;
        while let Some((to, answer)) = harness.relay.poll_transmit(now, &mut buffer) {
            sent += if to == stranger { answer.len() } else { 0 };
        }
        assert!(sent <= bytes.len(), "{sent} bytes for {bytes:?}");
        answers += u32::from(sent > 0);
    }
    assert!(answers > 1000);
    assert_eq!(harness.relay.peers().count(), 1);
}

/// On plain connections, mutated packets get through to the parsers and beyond. Whatever they do, nothing may panic or hang.
#[test]
fn mutated_packets_never_panic() {
    let mut outcomes = std::collections::HashSet::new();
    for seed in 0..150 {
        let mut rng = Rng::new(seed);
        let mut room = if seed % 2 == 0 { arena(5, 20) } else { a_match(2, 5, 20) };
        (room.input_bytes, room.snapshot_interval) = (1 + seed as u8 % 11, secs(2));
        let mut sim = tickwire::sim::Sim::new(&RelayConfig::new(room), seed).unwrap();
        for tick in 0..1200 {
            if tick % 200 == 0 {
                let mut game = Tally::new(&room, tick);
                game.command_odds = 9;
                let mut config = SessionConfig::new(room);
                config.security = Security::Plain;
                sim.add(&config, link(20, 0, 0.0), game).unwrap();
            }
            sim.captured = Some(Vec::new());
            sim.run_for(ms(10));
            for mut packet in sim.captured.take().unwrap().into_iter().filter(|_| tick % 16 < seed as u32 % 4)
            {
                for _ in 0..=rng.below(3) {
                    let index = packet.bytes.len()
                        - 1
                        - rng.below(packet.bytes.len() as u32) as usize / (1 + seed as usize % 3);
                    packet.bytes[index] =
                        [rng.next_u32() as u8, 0x80 + rng.below(16) as u8, 0xFF, 0][rng.below(4) as usize];
                }
                let (now, client) = (sim.now(), &mut sim.clients[packet.client]);
                match packet.is_up {
                    true => sim.relay.handle_packet(now, client.address, &packet.bytes),
                    false => client.session.handle_packet(client.local_time(now), &packet.bytes),
                }
            }
        }
        outcomes.extend(sim.clients.iter().map(|client| format!("{:?}", client.session.status())));
    }
    assert!(
        ["Playing", "Closed(BadLog)", "Closed(Left(Misbehaved))"].iter().all(|it| outcomes.contains(*it)),
        "{outcomes:?}"
    );
}
