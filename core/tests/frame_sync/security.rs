//! What an eavesdropper, a fellow player and a holder of a wrong token can and cannot do.

use std::collections::HashSet;
use std::net::SocketAddr;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::net::{Claims, PrivateKey, PublicKey, Security, TokenKey};
use tickwire::sim::Captured;

use crate::support::*;

const MODES: [Security; 3] = [Security::Plain, Security::Tagged, Security::Encrypted];
const TOKEN_KEY: TokenKey = TokenKey { number: 1, secret: [3; 32] };
const RELAY_KEY: PrivateKey = PrivateKey::from_bytes([4; 32]);

fn key_for(security: Security) -> Option<Key> {
    (security != Security::Plain).then(|| Key::from_phrase("all players have this"))
}

fn harness_for(room: RoomConfig<'static>, security: Security, seed: u64) -> Harness {
    let mut config = RelayConfig::new(room);
    config.key = key_for(security);
    let mut harness = Harness::with_relay(config, seed);
    (harness.security, harness.captured) = (security, Some(Vec::new()));
    harness
}

#[track_caller]
fn refusal(harness: &mut Harness, client: usize) -> Refusal {
    harness.run_for(secs(3));
    let Status::Closed(CloseReason::Refused(refusal)) = harness.status(client) else {
        panic!("{:?}", harness.status(client))
    };
    refusal
}

#[test]
fn a_captured_match_shows_no_input_command_state_ticket_or_resume_token() {
    let legible = |security| {
        let mut room = a_match(2, 3, 20);
        (room.input_bytes, room.snapshot_interval) = (8, secs(2));
        let (mut harness, key, clean) = (harness_for(room, security, 1), key_for(security), link(10, 0, 0.0));
        for _ in 0..2 {
            let client = harness.join_as(&clean, |it| (it.key, it.ticket) = (key, b"a ticket"));
            harness.clients[client].game.script = Some(Box::new(|session| {
                _ = session.set_ready(true);
                _ = session.set_input(0, b"an input");
                _ = session.send_command(0, b"commands");
            }));
        }
        harness.wait_for_all(Status::Playing);
        harness.run_for(secs(5));
        let (resume, mut states) = (harness.session(0).resume_token(), HashSet::new());
        harness.clients[0].freeze(tickwire::time::Duration::MAX);
        let back = harness.join_as(&clean, |it| (it.key, it.resume) = (key, resume));
        harness.run_until(secs(5), |sim| {
            states.insert(sim.referee().unwrap().hash.to_le_bytes());
            false
        });
        assert_eq!(harness.status(back), Status::Playing);
        let packets = harness.captured.take().unwrap();
        let words: HashSet<&[u8]> = packets.iter().flat_map(|packet| packet.bytes.windows(8)).collect();
        let [input, command, ticket] =
            [b"an input", b"commands", b"a ticket"].map(|it| words.contains(&it[..]));
        let state = states.iter().any(|it| words.contains(&it[..]));
        [input, command, state, ticket, words.contains(&resume.unwrap().0[..8])]
    };
    assert_eq!(legible(Security::Encrypted), [false; 5]);
    // The search does find them where they are in the clear.
    assert_eq!(legible(Security::Tagged), [true, true, true, true, false]);
}

#[test]
fn a_fellow_player_with_the_key_and_the_capture_takes_no_seat_and_forges_no_input() {
    let mut harness = harness_for(arena(2, 20), Security::Encrypted, 1);
    let (key, clean) = (key_for(Security::Encrypted), link(10, 0, 0.0));
    (0..2).for_each(|_| _ = harness.join_as(&clean, |it| it.key = key));
    harness.wait_for_all(Status::Playing);
    let capture = harness.captured.replace(Vec::new()).unwrap();
    let of = |client| capture.iter().filter(move |it: &&Captured| it.client == client);

    // Any 16 bytes of the victim's handshake, as a resume token, from elsewhere and in every mode.
    let handshake = of(0).filter(|it| Gate::is_handshake(&it.bytes));
    let mut buffer = [0; MAX_PACKET_BYTES];
    for (bytes, security) in handshake.flat_map(|it| it.bytes.windows(16)).zip(MODES.into_iter().cycle()) {
        let mut config = SessionConfig::new(harness.room);
        (config.security, config.key) = (security, key_for(security));
        config.resume = Some(ResumeToken(bytes.try_into().unwrap()));
        let (mut thief, now) = (Session::owned(&config, [1; 32]).unwrap(), harness.now());
        thief.advance(now);
        while let Some(packet) = thief.poll_transmit(now, &mut buffer) {
            harness.relay.handle_packet(now, Address::link(9), packet);
            while let Some((to, answer)) = harness.relay.poll_transmit(now, &mut buffer) {
                assert!(
                    to != Address::link(9) || [2, 5].contains(&answer[0]),
                    "neither a challenge nor a refusal"
                );
                thief.handle_packet(now, answer);
            }
        }
    }

    // The victim's own packets again, from its address and another, and the thief's under the victim's header.
    harness.run_for(secs(1));
    let (victim, now) = (of(0).rfind(|it| it.is_up).unwrap(), harness.now());
    for packet in of(0).filter(|it| it.is_up) {
        harness.deliver(victim, &packet.bytes);
        harness.relay.handle_packet(now, Address::link(9), &packet.bytes);
    }
    let (before, own) = (harness.relay.traffic().forged, harness.captured.take().unwrap());
    let own: Vec<_> = own.iter().filter(|it| it.client == 1 && it.is_up).collect();
    for packet in &own {
        harness.deliver(victim, &[&packet.bytes[..1], &victim.bytes[1..3], &packet.bytes[3..]].concat());
    }
    assert!(own.len() > 10 && harness.relay.traffic().forged - before == own.len() as u32);

    // A hello of the thief's own, in the victim's name.
    let mut config = SessionConfig::new(harness.room);
    config.key = key;
    let mut thief = Session::owned(&config, [2; 32]).unwrap();
    for _ in 0..40 {
        let now = harness.now();
        thief.advance(now);
        while let Some(packet) = thief.poll_transmit(now, &mut buffer) {
            harness.deliver(victim, packet);
        }
        harness.captured = Some(Vec::new());
        harness.run_for(ms(50));
        let answers = harness.captured.take().unwrap().into_iter().filter(|it| it.client == 0 && !it.is_up);
        answers.for_each(|answer| thief.handle_packet(now, &answer.bytes));
    }
    assert_eq!(thief.status(), Status::Connecting);
    assert!(
        !harness.relay_events().any(|it| matches!(it, RelayEvent::Returned { .. } | RelayEvent::Left { .. }))
    );
    harness.finish_clean();
}

fn token_harness() -> Harness {
    let mut config = RelayConfig::new(arena(4, 20));
    (config.name, config.gate.private_key) = ("hall", Some(RELAY_KEY));
    config.gate.token_keys = [Some(TokenKey { number: 2, secret: [9; 32] }), Some(TOKEN_KEY)];
    let mut harness = Harness::with_relay(config, 1);
    let now = harness.now();
    harness.relay.set_unix_time(now, 1000);
    harness
}

fn token(key: TokenKey, claims: Claims<'_>, relay_key: Option<PublicKey>) -> String {
    key.mint(&claims, relay_key).unwrap().to_string()
}

#[test]
fn a_wrong_token_or_pin_is_refused_with_its_reason() {
    let (good, other) =
        (Claims::new("hall", "ann", 2000), Some(PrivateKey::from_bytes([5; 32]).public_key()));
    let mut mistyped = RELAY_KEY.public_key();
    mistyped.0[20] ^= 1;
    for (text, pin, expected) in [
        (token(TOKEN_KEY, good, None), Some(mistyped), Refusal::RelayKey),
        (token(TOKEN_KEY, Claims::new("hall", "ann", 1000), None), None, Refusal::TokenExpired),
        (token(TOKEN_KEY, Claims::new("yard", "ann", 2000), None), None, Refusal::TokenRoom),
        (token(TokenKey { secret: [0; 32], ..TOKEN_KEY }, good, None), None, Refusal::Token),
        (token(TokenKey { number: 7, ..TOKEN_KEY }, good, None), None, Refusal::Token),
        (String::new(), None, Refusal::Token),
        (token(TOKEN_KEY, good, other), None, Refusal::RelayKey),
        (token(TOKEN_KEY, good, None), other, Refusal::RelayKey),
    ] {
        let mut harness = token_harness();
        let client = harness.join_as(&link(10, 0, 0.1), |it| (it.token, it.relay_key) = (&text, pin));
        assert_eq!((refusal(&mut harness, client), harness.relay.peers().count()), (expected, 0), "{text}");
    }
}

#[test]
fn a_token_is_one_vote_for_as_long_as_it_says() {
    let (mut harness, clean) = (token_harness(), link(10, 0, 0.0));
    let [ann, bob] = ["ann", "bob"]
        .map(|name| token(TOKEN_KEY, Claims::new("hall", name, 1020), Some(RELAY_KEY.public_key())));
    for text in [&ann, &bob, &ann] {
        let client = harness.join_as(&clean, |it| it.token = text);
        harness.wait_for(client, Status::Playing);
    }
    harness.run_for(secs(20));
    assert!(matches!(harness.status(0), Status::Closed(_)));
    assert_eq!((harness.relay.peers().count(), harness.seat(2)), (2, harness.seat(0)));
    let late = harness.join_as(&clean, |it| it.token = &bob);
    assert_eq!(refusal(&mut harness, late), Refusal::TokenExpired);
    harness.finish([1, 2]);
}

#[test]
fn a_socket_takes_a_weaker_mode_only_when_told() {
    for (least, security) in MODES.into_iter().flat_map(|least| MODES.map(|security| (least, security))) {
        let mut config = RelayConfig::new(arena(2, 20));
        assert_eq!(config.gate.socket_security, Security::Encrypted);
        (config.gate.socket_security, config.key) = (least, key_for(security));
        let mut harness = Harness::with_relay(config, 1);
        harness.join_as(&link(10, 0, 0.0), |it| (it.security, it.key) = (security, config.key));
        harness.clients[0].address = "192.0.2.1:7".parse::<SocketAddr>().unwrap().into();
        match security < least {
            true => assert_eq!(refusal(&mut harness, 0), Refusal::Security),
            false => harness.wait_for(0, Status::Playing),
        }
    }
}

#[test]
fn a_client_cannot_be_talked_down_to_a_weaker_mode() {
    // After a hello's kind, cookie, length, unit and echo.
    const MODE_AT: usize = 16;
    for weaker in [Security::Plain, Security::Tagged] {
        let mut config = SessionConfig::new(arena(2, 20));
        config.ticket = b"a ticket";
        let mut session = Session::owned(&config, [1; 32]).unwrap();
        let mut relay = Relay::owned(&RelayConfig::new(config.room), [2; 32]).unwrap();
        let (mut buffer, mut hellos) = ([0; MAX_PACKET_BYTES], 0);
        for now in (0..12_000).step_by(50).map(tickwire::time::Instant::from_millis) {
            session.advance(now);
            while let Some(mut packet) = session.poll_transmit(now, &mut buffer).map(<[u8]>::to_vec) {
                assert!(Gate::is_handshake(&packet) && !packet.windows(8).any(|it| it == b"a ticket"));
                if packet[0] == 3 {
                    assert_eq!(
                        std::mem::replace(&mut packet[MODE_AT], weaker as u8),
                        Security::Encrypted as u8
                    );
                    hellos += 1;
                }
                relay.handle_packet(now, Address::link(0), &packet);
            }
            while let Some((_, packet)) = relay.poll_transmit(now, &mut buffer) {
                session.handle_packet(now, packet);
            }
        }
        assert!(hellos > 0 && matches!(session.status(), Status::Closed(_)), "{:?}", session.status());
    }
}

#[test]
fn four_players_agree_over_32_byte_packets_at_ten_percent_loss_in_every_mode() {
    for security in MODES {
        let mut harness = harness_for(arena(4, 20), security, 1);
        for _ in 0..4 {
            let client =
                harness.join_as(&link(20, 5, 0.1), |it| (it.key, it.packet_bytes) = (key_for(security), 32));
            harness.wait_for(client, Status::Playing);
        }
        harness.run_for(secs(60));
        assert_eq!(harness.captured.iter().flatten().map(|it| it.bytes.len()).max(), Some(32));
        harness.finish_clean();
    }
}

#[test]
fn no_nonce_repeats_across_retries_moves_and_resumes() {
    let (mut harness, lossy) = (harness_for(arena(2, 20), Security::Encrypted, 1), link(20, 5, 0.4));
    let (mut resume, key) = (None, key_for(Security::Encrypted));
    for round in 0..6 {
        let client = harness.join_as(&lossy, |it| (it.key, it.resume) = (key, resume));
        harness.wait_for(client, Status::Playing);
        harness.clients[client].address = Address::link(100 + round);
        harness.run_for(secs(5));
        resume = harness.session(client).resume_token();
        harness.clients[client].freeze(tickwire::time::Duration::MAX);
    }
    let mut seen = std::collections::HashMap::new();
    let (mut data, mut repeats) = (0, 0);
    for Captured { client, is_up, bytes, .. } in harness.captured.take().unwrap() {
        // A handshake's nonce is its ephemeral key, and a data packet's is its connection and sequence number.
        let nonce = match bytes[0] {
            3 => bytes[37..69].to_vec(),
            4 => bytes[6..38].to_vec(),
            0x10.. => (data += 1, vec![client as u8, is_up.into(), bytes[3], bytes[4]]).1,
            _ => continue,
        };
        if let Some(earlier) = seen.insert(nonce, bytes.clone()) {
            assert!(earlier == bytes && Gate::is_handshake(&bytes), "two packets share a nonce");
            repeats += 1;
        }
    }
    assert!(data > 500 && repeats > 3, "{data} packets, {repeats} repeats");
}

#[test]
fn a_client_of_wire_version_1_is_told_the_version() {
    let mut harness = Harness::new(arena(2, 20), 1);
    let (now, mut buffer) = (harness.now(), [0; 32]);
    harness.relay.handle_packet(now, Address::link(0), &[1, 7, 7, 7, 7, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!(harness.relay.poll_transmit(now, &mut buffer).unwrap().1, [5, 7, 7, 7, 7, 1, 0, 2, 0, 0, 0]);
}

#[test]
fn a_relay_with_no_usable_key_is_no_silent_timeout() {
    let mut config = RelayConfig::new(arena(2, 20));
    config.gate.handshakes = 0;
    let mut harness = Harness::with_relay(config, 1);
    harness.join(&link(10, 0, 0.0));
    assert_eq!(refusal(&mut harness, 0), Refusal::Security);
}
