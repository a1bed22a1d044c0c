//! Full tables, small packets, slow links and bad settings.

use tickwire::state_sync::action::*;

use crate::world::*;

/// Acts until there is no room, and returns how often that worked.
fn fill(world: &mut World, kind: u8) -> usize {
    let count = (0..1000).take_while(|_| world.try_act(0, kind, &[3; 32]).is_ok()).count();
    assert_eq!(world.try_act(0, kind, &[3; 32]), Err(CallError::Full));
    count
}

#[test]
fn a_full_server_says_so_and_has_room_when_someone_leaves() {
    let mut world = World::new(1, [10; 8].map(rough));
    let ninth = world.add(CLIENT, rough(10));
    world.run(1000);
    assert_eq!(world.players[ninth].closed(), Some(CloseReason::Full));
    world.leave(3);
    world.run(1000);
    let tenth = world.join(CLIENT, rough(10));
    assert_eq!(world.id(tenth), world.id(3));
}

#[test]
fn a_full_unverified_queue_refuses_the_next_action_and_loses_none() {
    for kind in [WALK, CAST] {
        let mut world = World::new(2, [rough(30), rough(30)]);
        assert_eq!(fill(&mut world, kind), 16);
        world.run(2000);
        assert_eq!(world.act(0, kind, 1), ActionId(16));
        world.run(2000);
        assert_eq!([0, 1].map(|player| world.players[player].started.len()), [17; 2]);
    }
}

#[test]
fn a_mutual_action_goes_to_every_peer_or_to_none() {
    let mut world = World::new(3, [rough(30), rough(30), rough(30)]);
    world.connect(0, 2, cut());
    let count = fill(&mut world, WAVE);
    world.run(500);
    assert_eq!((fill(&mut world, WAVE), fill(&mut world, EMOTE)), (0, 0));
    world.run(3000);
    assert_eq!([0, 1, 2].map(|player| world.players[player].started.len()), [count; 3]);
    assert!(world.started.is_empty());
}

#[test]
fn full_agendas_delay_actions_and_lose_none() {
    let (mut server, mut client) = (SERVER, CLIENT);
    (server.scheduled_actions, client.scheduled_actions) = (2, 1);
    let mut world = World::empty(server, 4);
    for _ in 0..2 {
        world.join(client, rough(30));
    }
    let results = [0; 3].map(|_| world.server.act(world.server_now(), CAST, &[], Audience::Everyone));
    assert_eq!(results, [Ok(ActionId(0)), Ok(ActionId(1)), Err(CallError::Full)]);
    for value in 1..8 {
        world.act(0, CAST, value);
    }
    world.run(3000);
    assert_eq!([0, 1].map(|player| world.players[player].values()), [[0, 0, 1, 2, 3, 4, 5, 6, 7]; 2]);
}

#[test]
fn a_client_that_cannot_keep_up_is_dropped_and_the_others_play_on() {
    let mut server = SERVER;
    server.link.stream_bytes = 400;
    let mut world = World::empty(server, 5);
    for _ in 0..2 {
        world.join(CLIENT, rough(20));
    }
    world.players[1].is_frozen = true;
    let mut accepted = 0;
    for _ in 0..250 {
        accepted += usize::from(world.try_act(0, WALK, &[3; 32]).is_ok());
        world.run(20);
    }
    world.run(1000);
    assert_eq!(world.incidents(), [ServerEvent::Left(world.id(1), CloseReason::TooSlow)]);
    assert!(accepted > 225 && world.started.len() == accepted);
}

#[test]
fn a_flood_is_read_at_the_message_rate() {
    let mut world = World::new(6, [clean(1), clean(1)]);
    for _ in 0..3000 {
        _ = world.try_act(0, WALK, &[]);
        world.run(1);
    }
    // Three seconds' worth and the burst.
    assert!((380..=401).contains(&world.requests), "{}", world.requests);
    assert_eq!(world.incidents(), []);
}

#[test]
fn the_longest_payload_crosses_in_the_smallest_packets() {
    let (mut server, mut client) = (SERVER, CLIENT);
    (server.rules.payload_bytes, client.rules.payload_bytes) = (2048, 2048);
    let mut world = World::empty(server, 7);
    (world.packet_bytes, world.clock.origin_micros) = (MIN_PACKET_BYTES, 1 << 62);
    for _ in 0..2 {
        world.join(client, rough(20));
    }
    let payload: Vec<_> = (0..2048).map(|index| (index % 251) as u8).collect();
    world.try_act(0, WALK, &payload).unwrap();
    world.run_until(|world| world.players[1].started.len() == 1);
    assert_eq!(world.players[1].client.cache().next().unwrap().payload, payload);
}

#[test]
fn resends_do_not_choke_a_slow_link() {
    let mut link = rough(50);
    link.bit_rate = Some(64_000);
    let mut world = World::new(8, [link.clone(), link.clone(), link.clone(), link]);
    for round in 0..600 {
        world.try_act(round % 4, WALK, &[3; 16]).unwrap();
        world.run(50);
    }
    world.run(2000);
    for player in &world.players {
        let ages = player.started.iter().map(|it| it.timing.shown - it.timing.start);
        assert_eq!(player.started.len(), 600);
        assert!(ages.clone().max() < Some(ms(600)), "{:?}", ages.max());
    }
}

#[test]
fn a_busy_room_reaches_a_distant_client_at_a_cost_in_proportion() {
    let mut world = World::new(11, [10, 20, 20, 30, 30, 40, 50, 100].map(rough));
    let before = world.players[7].client.traffic().bytes_received;
    for round in 0..4000 {
        world.try_act(round % 7, WALK, &[3; 32]).unwrap();
        world.run(5);
    }
    world.run(1000);
    let distant = &world.players[7];
    let oldest = distant.started.iter().map(|it| (it.timing.shown - it.timing.start).as_millis()).max();
    let bytes = (distant.client.traffic().bytes_received - before) / 4000;
    println!("busy: {bytes} bytes an action, at most {oldest:?} ms old");
    assert_eq!((distant.started.len(), world.incidents()), (4000, vec![]));
    assert!(bytes < 400 && oldest < Some(600));
}

#[test]
fn an_idle_connection_costs_little() {
    let mut world = World::new(9, [clean(30), clean(30)]);
    let before = world.players[0].client.traffic();
    world.run(10_000);
    let after = world.players[0].client.traffic();
    let (bytes, packets) =
        ((after.bytes_sent - before.bytes_sent) / 10, (after.packets_sent - before.packets_sent) / 10);
    println!("idle: {bytes} bytes in {packets} packets a second");
    assert!(bytes < 700 && packets < 20);
}

#[test]
fn calls_outside_the_rules_change_nothing() {
    let mut world = World::new(10, [clean(10)]);
    let (now, id, nobody) = (world.server_now(), world.id(0), ClientId(999));
    assert_eq!(world.try_act(0, 10, &[]), Err(CallError::NotFound));
    assert_eq!(world.try_act(0, WALK, &[0; 33]), Err(CallError::Length));
    assert_eq!(world.server.set_status(id, &[0; 33]), Err(CallError::Length));
    assert_eq!(world.server.act(now, WALK, &[], Audience::Only(nobody)), Err(CallError::NotFound));
    assert_eq!(world.server.refuse(now, nobody, NO), Err(CallError::NotFound));
    assert_eq!(world.server.kick(nobody), Err(CallError::NotFound));

    world.is_undecided = true;
    assert_eq!(world.act(0, WALK, 1), ActionId(0));
    world.run(100);
    assert_eq!(world.server.amend(world.server_now(), id, &[0; 33]), Err(CallError::Length));
    world.server.accept(world.server_now(), id).unwrap();
    world.run(100);
    assert_eq!(world.values(), [1]);
}

#[test]
fn a_bad_setting_is_named() {
    let complaint = |change: fn(&mut ClientConfig)| {
        let mut config = CLIENT;
        change(&mut config);
        Client::owned(&config, ENTROPY).err().unwrap().to_string()
    };
    assert_eq!(
        complaint(|it| it.rules.kinds = vec![it.rules.kinds[0]; 257].leak()),
        "kinds must be from 0 to 256"
    );
    assert_eq!(complaint(|it| it.rules.clients = u16::MAX), "clients must be from 1 to 1024");
    assert_eq!(complaint(|it| it.high_ping = ms(99)), "high_ping in ms must be from 100 to 60000");
    assert_eq!(complaint(|it| it.link.timeout = ms(0)), "timeout in ms must be from 100 to 3600000");
}

#[test]
fn the_stated_memory_is_enough_at_any_address_and_less_is_refused() {
    let mut memory = vec![0xFF; SERVER.memory_bytes() + 8];
    for start in 0..8 {
        assert!(Client::new(&CLIENT, ENTROPY, &mut memory[start..][..CLIENT.memory_bytes()]).is_ok());
        assert!(Server::new(&SERVER, ENTROPY, &mut memory[start..][..SERVER.memory_bytes()]).is_ok());
    }
    let needed = CLIENT.memory_bytes();
    assert_eq!(
        Client::new(&CLIENT, ENTROPY, &mut memory[..needed - 8]).err(),
        Some(ConfigError::Memory { needed })
    );
    println!("memory: client {needed}, server {}", SERVER.memory_bytes());
}

#[test]
fn a_small_client_fits_in_four_kibibytes() {
    let mut config = CLIENT;
    (config.rules.clients, config.rules.payload_bytes, config.rules.status_bytes) = (4, 8, 4);
    config.rules.kinds = &RULES.kinds[..2];
    (config.link.stream_bytes, config.unverified_actions, config.scheduled_actions) = (0, 8, 8);
    println!("small client: {}", config.memory_bytes());
    assert!(Client::new(&config, ENTROPY, &mut [0; 4096]).is_ok());
}
