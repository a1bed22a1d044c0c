//! Clients that come, go, vanish and return.

use tickwire::auth::Key;
use tickwire::net::{Claims, PrivateKey, Security, TokenKey};
use tickwire::state_sync::action::*;
use tickwire::time::Instant;

use crate::world::*;

#[test]
fn an_outage_shorter_than_the_timeout_loses_nothing() {
    let mut world = World::new(1, [rough(30), rough(30)]);
    world.relink(0, cut());
    for (kind, value) in [(WALK, 1), (CAST, 2), (WAVE, 3), (EMOTE, 4)] {
        world.act(0, kind, value);
        world.act(1, kind, value + 10);
        world.run(2000);
    }
    world.relink(0, rough(30));
    world.run(3000);
    for player in &world.players {
        let mut values = player.values();
        values.sort();
        assert_eq!(values, [1, 2, 3, 4, 11, 12, 13, 14]);
    }
    assert_eq!(world.incidents(), []);
}

#[test]
fn a_client_that_vanishes_times_out_and_its_number_starts_clean() {
    let mut world = World::new(2, [rough(30), rough(30)]);
    let id = world.id(0);
    world.server.set_status(id, b"old").unwrap();
    world.server.set_listed(world.id(1), List::Local, id, true).unwrap();
    world.act(0, EMOTE, 1);
    world.run(1000);
    world.relink(0, cut());
    world.act(1, WAVE, 2);
    world.run(11_000);
    assert_eq!(world.players[0].closed(), Some(CloseReason::TimedOut));
    assert_eq!(world.players[0].client.next_deadline(), Instant::MAX);
    assert_eq!(
        (world.players[1].count(ClientEvent::PeerLeft(id)), world.players[1].client.peer(id)),
        (1, None)
    );

    let returned = world.join(CLIENT, rough(30));
    world.run(1000);
    world.act(returned, EMOTE, 3);
    world.run(1000);
    world.act(1, WAVE, 4);
    world.run(8000);
    let entry = world.players[1].client.peer(id).unwrap();
    assert_eq!((world.id(returned), entry.status, entry.is_local), (id, &[][..], false));
    assert_eq!((world.players[returned].values(), world.players[1].values()), (vec![3, 4], vec![1, 2, 3, 4]));
    assert_eq!(world.incidents(), [ServerEvent::Left(id, CloseReason::TimedOut)]);
}

#[test]
fn a_client_that_wakes_after_its_number_was_reused_disturbs_nobody() {
    let mut world = World::new(3, [rough(30), rough(30)]);
    world.players[0].is_frozen = true;
    world.run(11_000);
    let heir = world.join(CLIENT, rough(30));
    world.act(0, WALK, 1);
    world.act(0, WAVE, 2);
    world.players[0].is_frozen = false;
    world.run(3000);
    assert!(world.players[0].closed().is_some() && world.id(heir) == world.id(0));
    assert_eq!(
        (world.values(), world.players[1].values(), world.players[heir].closed()),
        (vec![], vec![], None)
    );
}

#[test]
fn the_last_actions_of_a_client_that_leaves_arrive() {
    for seed in 0..10 {
        let mut world = World::new(seed, [rough(30), rough(80)]);
        for (kind, value) in [(WALK, 1), (CAST, 2), (WAVE, 3)] {
            world.act(0, kind, value);
        }
        world.leave(0);
        assert_eq!(world.try_act(0, WALK, &[]), Err(CallError::NotNow));
        world.run_until(|world| world.players[1].count(ClientEvent::PeerLeft(world.id(0))) == 1);
        assert_eq!((world.players[1].started.len(), world.players[0].closed()), (3, Some(CloseReason::Quit)));
        assert_eq!(world.incidents(), [ServerEvent::Left(world.id(0), CloseReason::Quit)]);
    }
}

#[test]
fn a_kicked_client_learns_why_though_the_notice_is_lost() {
    let mut world = World::new(4, [rough(30)]);
    world.connect_one_way(HOST, 0, cut());
    world.server.kick(world.id(0)).unwrap();
    world.run(500);
    world.relink(0, rough(30));
    world.run(2000);
    assert_eq!((world.players[0].closed(), world.server.clients().count()), (Some(CloseReason::Kicked), 0));
}

#[test]
fn a_restarted_server_says_so() {
    let mut world = World::new(5, [rough(30)]);
    world.server = Server::owned(&SERVER, [8; 32]).unwrap();
    world.run(2000);
    assert_eq!(world.players[0].closed(), Some(CloseReason::Expired));
}

#[test]
fn a_client_with_other_rules_is_turned_away() {
    let changes: [fn(&mut Rules); 5] = [
        |rules| rules.game_id += 1,
        |rules| rules.kinds = &rules.kinds[1..],
        |rules| rules.important_percent = 50,
        |rules| rules.payload_bytes += 1,
        |rules| rules.cached_actions += 1,
    ];
    let mut world = World::empty(SERVER, 6);
    for change in changes {
        let mut config = CLIENT;
        change(&mut config.rules);
        world.add(config, rough(30));
    }
    world.run(2000);
    assert!(world.players.iter().all(|player| player.events == [ClientEvent::Closed(CloseReason::Rules)]));
}

#[test]
fn a_later_protocol_version_is_turned_away() {
    let mut world = World::empty(SERVER, 7);
    world.add(CLIENT, clean(30));
    world.players[0].meddler =
        Some(Box::new(|to, hello| hello[5..7].iter_mut().for_each(|it| *it += u8::from(to.is_some()))));
    world.run(1000);
    assert_eq!(world.players[0].closed(), Some(CloseReason::Version));
}

#[test]
fn a_call_that_nobody_answers_times_out() {
    let mut world = World::empty(SERVER, 8);
    world.add(CLIENT, cut());
    world.run(10_200);
    assert_eq!(world.players[0].events, [ClientEvent::Closed(CloseReason::TimedOut)]);
}

#[test]
fn callers_that_never_prove_their_address_keep_nobody_out_and_get_no_more_than_they_send() {
    let mut world = World::empty(SERVER, 9);
    for _ in 0..12 {
        let deaf = world.add(CLIENT, clean(10));
        world.connect_one_way(HOST, deaf, cut());
    }
    world.run(250);
    let traffic = world.server.traffic();
    assert!(0 < traffic.bytes_sent && traffic.bytes_sent <= traffic.bytes_received);
    let player = world.join(CLIENT, clean(10));
    assert_eq!(world.events, [ServerEvent::Joined(world.id(player))]);
}

#[test]
fn a_client_that_restarts_with_its_resume_token_keeps_its_number_status_and_lists() {
    let mut world = World::new(10, [rough(30), rough(30)]);
    let (id, mut config) = (world.id(0), CLIENT);
    world.server.set_status(id, b"old").unwrap();
    world.server.set_listed(id, List::Local, world.id(1), true).unwrap();
    world.act(0, EMOTE, 1);
    world.act(1, WAVE, 2);
    world.run(1000);
    (world.players[0].is_frozen, config.resume) = (true, world.players[0].client.resume_token());
    let back = world.join(config, rough(30));
    world.run(3000);
    for (player, kind, value) in [(back, SAY, 3), (1, WAVE, 4), (back, EMOTE, 5), (back, CAST, 6)] {
        world.act(player, kind, value);
        world.run(1000);
    }
    world.run(5000);
    let entry = world.players[1].client.peer(id).unwrap();
    assert_eq!((world.id(back), entry.status, entry.is_detoured), (id, &b"old"[..], false));
    assert_eq!(
        (world.players[back].values(), &world.players[1].values()[2..]),
        (vec![3, 4, 5, 6], &[3, 4, 5, 6][..])
    );
    assert_eq!(world.incidents(), [ServerEvent::Returned(id)]);
}

#[test]
fn a_client_whose_address_changes_loses_nothing() {
    let mut world = World::new(11, [rough(30), rough(30)]);
    let moved = world.add(CLIENT, rough(30));
    world.players.swap(0, moved);
    world.players[0].is_frozen = true;
    world.act(moved, WALK, 1);
    world.act(1, CAST, 2);
    world.run(3000);
    assert_eq!([moved, 1].map(|player| world.players[player].started.len()), [2, 2]);
    assert_eq!((world.server.address(world.id(moved)), world.incidents()), (Some(Address::link(2)), vec![]));
}

#[test]
fn each_wrong_credential_is_refused_with_its_reason() {
    let (key, token_key) = (Some(Key::from_phrase("right")), TokenKey { number: 0, secret: [3; 32] });
    let outcome = |has_tokens: bool, change: &dyn Fn(&mut ClientConfig<'static>)| {
        let (mut server, mut client) = (SERVER, CLIENT);
        (server.key, server.name, server.gate.token_keys[0], client.key) =
            (key, "hall", has_tokens.then_some(token_key), key);
        change(&mut client);
        let mut world = World::empty(server, 12);
        world.server.set_unix_time(world.server_now(), 1000);
        world.add(client, rough(30));
        world.run(4000);
        assert_eq!(world.players[0].closed().is_none(), world.server.clients().count() == 1);
        (world.players[0].closed(), world.players[0].client.refusal_code())
    };
    assert_eq!(outcome(false, &|_| {}), (None, None));
    assert_eq!(outcome(false, &|it| it.security = Security::Tagged), (None, None));
    assert_eq!(outcome(false, &|it| it.key = None).0, Some(CloseReason::Key));
    assert_eq!(outcome(false, &|it| it.ticket = b"no"), (Some(CloseReason::Ticket), Some(NO.into())));
    assert_eq!(outcome(false, &|it| it.ticket = &[0; 300]).0, Some(CloseReason::LongTicket));
    let other = Some(PrivateKey::from_bytes([1; 32]).public_key());
    assert_eq!(outcome(false, &|it| it.server_key = other).0, Some(CloseReason::ServerKey));

    let token =
        |room, expiry| &*token_key.mint(&Claims::new(room, "p", expiry), None).unwrap().to_string().leak();
    assert_eq!(outcome(true, &|it| (it.key, it.token) = (None, token("hall", 2000))).0, None);
    assert_eq!(outcome(true, &|_| {}).0, Some(CloseReason::Token));
    assert_eq!(outcome(true, &|it| it.token = token("hall", 1000)).0, Some(CloseReason::TokenExpired));
    assert_eq!(outcome(true, &|it| it.token = token("yard", 2000)).0, Some(CloseReason::TokenRoom));
}

#[test]
fn nothing_that_a_client_sends_or_gets_can_be_read_unless_it_is_plain() {
    for (mut config, is_readable) in [(CLIENT, false), (PLAIN, true)] {
        config.ticket = b"my secret";
        let mut world = World::of(config, 13, [clean(10)]);
        let seen = std::rc::Rc::new(std::cell::Cell::new([false; 3]));
        let (second, log) = (world.add(config, clean(10)), seen.clone());
        world.players[second].meddler = Some(Box::new(move |to, packet| {
            let way = to.map_or(0, |to| 1 + usize::from(to == Destination::Server));
            log.update(|mut seen| (seen[way] |= packet.windows(9).any(|it| it == b"my secret"), seen).1);
        }));
        world.run(3000);
        for (player, kind) in [(0, WALK), (second, WAVE)] {
            world.try_act(player, kind, b"my secret").unwrap();
        }
        world.run(1000);
        assert_eq!((world.players[0].started.len(), seen.get()), (2, [is_readable; 3]));
        assert_eq!(world.tickets[1], (world.id(second), b"my secret".to_vec()));
    }
}

#[test]
fn clients_of_different_modes_hear_each_other_only_through_the_server() {
    let mut world = World::new(14, [clean(10)]);
    world.join(PLAIN, clean(10));
    world.players[0].meddler = Some(Box::new(|to, _| assert!(!matches!(to, Some(Destination::Peer(_))))));
    world.run(2000);
    world.act(0, WAVE, 1);
    world.run(500);
    assert_eq!(world.players[1].values(), [1]);
}
