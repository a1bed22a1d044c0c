//! Entering by any node.

use serde_json::Value;
use tickwire::frame_sync::{MAX_PACKET_BYTES, Mode, NodeConfig, Refusal, Session, Status};
use tickwire::time::{Duration, Instant};
use tickwire_host::client::{self, Client};

use crate::harness::Cluster;
use crate::harness::player::{Player, Sum, config, config_with};
use crate::{list, refused};

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn two_hundred_rooms_that_are_asked_for_at_three_nodes_at_once_are_each_made_once() {
    let mut cluster = Cluster::start("");
    let names = Vec::from_iter((0..200).map(|room| format!("room {room:03}")));
    // One thread plays all clients, and could not do 600 handshakes before they time out.
    for wave in names.chunks(20) {
        for (room, name) in wave.iter().enumerate() {
            let rules =
                config_with(name, |it| (it.room.tick_hz, it.room.timeout) = (10, Duration::from_secs(3600)));
            (0..3).for_each(|node| _ = cluster.add(node, room + node, &rules));
        }
        cluster.wait_until(|it| it.players.iter().all(|player| player.session().roster().taken.len() == 3));
        assert!(
            cluster
                .rooms()
                .values()
                .all(|players| players.iter().all(|it| it.game.seed == players[0].game.seed))
        );
        let is_full = |room: &&Value| room["players"] == 3 && wave.iter().any(|name| room["name"] == *name);
        cluster.wait_until(|it| list(&it.nodes[1]).iter().filter(is_full).count() == wave.len());
        cluster.players.clear();
    }
    cluster.wait_until(|it| it.rooms_with("open").len() >= names.len());
    assert_eq!(cluster.rooms_with("open"), names);

    assert!(list(&cluster.nodes[2]).iter().map(|room| &room["name"]).eq(&names));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn players_who_ask_for_a_quick_match_at_three_nodes_at_once_fill_rooms() {
    let mut cluster = Cluster::start("");
    let quick = |settings| {
        config_with("ranked", |it| {
            (it.quick_match, it.room.mode, it.room.min_players, it.room.settings) =
                (true, Mode::Match, 4, settings)
        })
    };
    for player in 0..96 {
        cluster.add(player, player / 3, &quick(if player % 2 == 0 { b"ice" } else { b"lava" }));
    }
    cluster.wait_until(|it| it.players.iter().all(|player| player.status() == Status::Lobby));
    cluster.players.iter_mut().for_each(|player| player.client.session_mut().set_ready(true).unwrap());
    cluster.wait_for_agreement();
    assert_eq!(Vec::from_iter(cluster.rooms().values().map(Vec::len)), [4; 24]);
    assert_eq!(cluster.rooms_with("open"), Vec::from_iter(cluster.rooms().into_keys()));
    for (index, player) in cluster.players.iter().enumerate() {
        assert_eq!(player.session().roster().settings, if index % 2 == 0 { &b"ice"[..] } else { b"lava" });
    }
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_quick_match_finds_a_seat_that_has_come_free_on_another_node_or_has_moved() {
    let mut cluster = Cluster::start("");
    let quick = config_with("", |it| (it.quick_match, it.room.seats) = (true, 2));
    (0..2).for_each(|_| _ = cluster.add(0, 0, &quick));
    cluster.wait_for_agreement();
    for (node, moves) in [(1, false), (2, true)] {
        let mut leaver = cluster.players.remove(0);
        leaver.client.leave(&mut leaver.game).unwrap();
        if moves {
            cluster.stop(0);
        }
        // "/tickwire/queues/" and the end of its range.
        let offers = r#"{"key": "L3RpY2t3aXJlL3F1ZXVlcy8=", "range_end": "L3RpY2t3aXJlL3F1ZXVlczA="}"#;
        cluster.wait_until(|it| {
            crate::harness::etcd::http(&it.etcd.addresses[0], "POST /v3/kv/range", offers).contains("kvs")
        });
        cluster.add(node, node, &quick);
        cluster.wait_for_agreement();
    }
    assert_eq!((cluster.rooms_with("open").len(), cluster.rooms().len()), (1, 1));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn new_rooms_go_to_nodes_with_space_until_all_are_full() {
    let mut cluster = Cluster::start("--max-rooms 2");
    for room in 0..6 {
        let player = cluster.add(0, room, &config(&format!("room {room}")));
        cluster.wait_for(player, Status::Playing);
    }
    assert_eq!(Vec::from_iter(cluster.nodes.iter().map(|node| node.rooms("open").len())), [2; 3]);
    assert!(cluster.nodes[0].metric("redirects_total") >= Some(4));
    let late = cluster.add(0, 0, &config("room 6"));
    cluster.wait_for(late, refused(Refusal::RelayFull));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_spectator_a_node_and_a_resume_token_find_a_room_elsewhere_and_a_bare_session_is_told_why_not() {
    let mut cluster = Cluster::start("");
    cluster.add(0, 0, &config("a"));
    cluster.wait_for_agreement();
    let resume = cluster.players.pop().unwrap().session().resume_token();
    cluster.add(1, 1, &config_with("a", |it| it.resume = resume));
    cluster.add(2, 2, &config_with("a", |it| it.local_seats = 0));
    let mut node = NodeConfig::new(config("a").room);
    node.session = config("a");
    cluster.push(Player::of(Client::join(&cluster.nodes[1].address, &node).unwrap(), &node.session));
    cluster.wait_for_agreement();
    assert_eq!(cluster.players[0].session().resume_token(), resume);
    assert_eq!(
        (cluster.players[0].session().seat(0), cluster.players[1].session().roster().taken.len()),
        (Some(0), 2)
    );

    let (mut transport, start) =
        (client::connect(&cluster.address(1, 0)).unwrap(), std::time::Instant::now());
    let mut bare = Session::owned(&config("a"), [1; 32]).unwrap();
    cluster.wait_until(|_| {
        let now = Instant::ZERO + start.elapsed().into();
        while let Some(packet) = transport.receive() {
            bare.handle_packet(now, packet);
        }
        bare.update(now, &mut Sum::default());
        while let Some(packet) = bare.poll_transmit(now, &mut [0; MAX_PACKET_BYTES]) {
            transport.send(packet);
        }
        matches!(bare.status(), Status::Closed(_))
    });
    assert_eq!(bare.status(), refused(Refusal::Elsewhere));

    cluster.stop(0);
    cluster.wait_for_agreement();
    let stranger = cluster.add(1, 0, &config_with("b", |it| it.local_seats = 0));
    cluster.wait_for(stranger, refused(Refusal::NoSuchRoom));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_room_that_closes_leaves_the_list_and_frees_its_name() {
    let mut cluster = Cluster::start("--idle-timeout-s 0");
    for node in 0..2 {
        cluster.add(node, 0, &config("a"));
        cluster.wait_for_agreement();
        let mut player = cluster.players.remove(0);
        player.client.leave(&mut player.game).unwrap();
        cluster.wait_until(|it| list(&it.nodes[2]).is_empty());
        assert_eq!(cluster.nodes[node].rooms("open"), ["a"]);
    }
}
