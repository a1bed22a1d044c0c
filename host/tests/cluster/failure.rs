//! Nodes that die, freeze or lose etcd, and etcd that stops.

use std::time::Duration;

use tickwire::frame_sync::{Refusal, Status};

use crate::harness::Cluster;
use crate::harness::etcd::{Cable, Etcd};
use crate::harness::player::{Player, config, config_with};
use crate::{list, refused};

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn after_a_kill_every_room_of_the_node_plays_on_elsewhere_with_equal_digests() {
    let mut cluster = Cluster::start("");
    cluster.fill(60);
    let (all, mut lost) = (cluster.rooms_with("open"), cluster.nodes[0].rooms("open"));
    lost.sort();
    cluster.add(0, 0, &config_with(&lost[0], |it| it.local_seats = 0));
    cluster.wait_for_agreement();
    cluster.nodes[0].signal("KILL");
    cluster.wait_until(|it| it.nodes[0].has_exited());
    cluster.wait_for_agreement();
    assert!(lost.len() >= 10, "{lost:?}");
    assert_eq!((cluster.rooms_with("take_over"), cluster.rooms_with("open")), (lost, all));
    assert_eq!(cluster.rooms_with("leave"), [""; 0]);
    for players in cluster.rooms().values().filter(|players| players.iter().all(|it| it.rewinds == 0)) {
        assert!(!players[0].game.has_bad_command);
    }

    // The next to die comes back at once, at the same address.
    cluster.nodes[1].signal("KILL");
    cluster.wait_until(|it| it.nodes[1].has_exited());
    cluster.nodes[1].restart();
    cluster.wait_for_agreement();
    assert_eq!(cluster.rooms_with("open").len(), 60);
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn one_of_two_plays_on_if_the_other_went_with_the_node_and_an_empty_rooms_name_comes_free() {
    let mut cluster = Cluster::start("");
    for name in ["pair", "pair", "empty", "forgotten"] {
        cluster.add(0, 0, &config_with(name, |it| it.room.timeout = tickwire::time::Duration::from_secs(5)));
    }
    cluster.wait_for_agreement();
    cluster.players[2..].iter_mut().for_each(|player| player.client.session_mut().leave());
    cluster.wait_until(|it| list(&it.nodes[0]).iter().filter(|room| room["players"] == 0).count() == 2);
    cluster.nodes[0].signal("KILL");
    cluster.players.truncate(1);
    cluster.wait_until(|it| it.nodes[1].metric("cluster_nodes") == Some(2));
    cluster.add(1, 0, &config("empty"));
    cluster.wait_for_agreement();
    assert_eq!(
        (cluster.rooms_with("take_over"), cluster.nodes[1].rooms("open")),
        (vec!["pair".into()], vec!["empty".into()])
    );
    cluster.wait_until(|it| list(&it.nodes[2]).iter().map(|room| &room["name"]).eq(["empty", "pair"]));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn with_etcd_stopped_for_a_minute_rooms_play_on_and_a_new_one_is_refused_with_a_reason() {
    let mut cluster = Cluster::start("");
    cluster.fill(6);
    // Two members are enough.
    cluster.etcd.kill_member(0);
    cluster.add(1, 0, &config("without a member"));
    cluster.wait_for_agreement();

    cluster.etcd.kill();
    let (start, rooms) = (std::time::Instant::now(), cluster.rooms_with("open"));
    cluster.wait_until(|it| {
        it.nodes.iter().all(|node| node.status("/ready") == 503 && node.status("/health") == 200)
    });
    for node in 0..3 {
        let quick_match = node == 2;
        let player = cluster.add(node, node, &config_with("new", |it| it.quick_match = quick_match));
        cluster.wait_for(player, refused(Refusal::Unavailable));
        cluster.players.pop();
        assert_eq!(cluster.nodes[node].events("refuse").last().unwrap()["reason"], "unavailable");
    }
    assert_eq!(
        crate::raw::Pomelo::open(&cluster.nodes[0].address).unwrap().ask("relay.rooms.list", "{}")["code"],
        503
    );
    let node = cluster.nodes.iter().position(|node| node.rooms("open").contains(&"room 0".into())).unwrap();
    cluster.add(node, 0, &config("room 0"));
    while start.elapsed() < Duration::from_secs(60) {
        cluster.wait_for_agreement();
    }

    cluster.etcd.resume();
    cluster.wait_for_nodes();
    assert_eq!((cluster.rooms_with("open"), cluster.rooms_with("take_over")), (rooms, vec![]));
    (0..3).for_each(|node| _ = cluster.add(node, node, &config("new")));
    cluster.wait_for_agreement();
    assert_eq!((cluster.rooms_with("open").len(), cluster.count(|it| it.rewinds + it.reloads)), (8, 0));
    assert!(
        cluster
            .nodes
            .iter()
            .all(|node| !node.events("lease_lost").is_empty() && !node.events("lease_back").is_empty())
    );
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_node_that_is_cut_off_from_etcd_keeps_a_room_until_most_players_leave_it_and_then_stands_still() {
    let mut cluster = Cluster::on(Etcd::start());
    let cable = Cable::to(&cluster.etcd.addresses[0]);
    cluster.add_nodes(1, &format!("--etcd {}", cable.url));
    cluster.add_nodes(2, &format!("--etcd {}", cluster.etcd.urls()));
    let old = cluster.nodes[0].address.clone();
    (0..3).for_each(|way| _ = cluster.push(Player::faulty(&cluster.address(0, way), &config("a"))));
    cluster.wait_for_agreement();
    cable.cut();
    cluster.wait_until(|it| it.nodes[1].metric("cluster_nodes") == Some(2));

    // A newcomer is sent to the room, and makes no second one.
    cluster.push(Player::faulty(&cluster.address(1, 0), &config("a")));
    cluster.wait_for_agreement();
    assert_eq!(cluster.nodes[0].rooms("join").len(), 4);

    // The newcomer gets its vote once its join is durable.
    let frame = cluster.players[3].session().durable_frame();
    cluster.wait_until(|it| it.players.iter().all(|player| player.session().durable_frame() > frame + 40));

    // Three take it away. The fourth still reaches the old node, which must not play on with it. That two cannot is
    // tested in the core, on virtual time: on a starved machine a third calls too.
    cluster.players[..3].iter().for_each(|player| player.lose_way_to(&old));
    cluster.wait_for_agreement();
    assert_eq!(
        (cluster.rooms_with("take_over"), cluster.rooms_with("open")),
        (vec!["a".into()], vec!["a".into()])
    );
    assert_eq!(cluster.nodes[0].metric("suspended_rooms"), Some(1));

    cable.mend();
    cluster.wait_until(|it| it.nodes[0].events("close").iter().any(|event| event["reason"] == "moved"));
    cluster.wait_for_agreement();
    assert_eq!(cluster.rooms_with("leave"), [""; 0]);
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_node_that_is_frozen_and_woken_gives_up_the_rooms_that_have_left_and_keeps_the_others() {
    let mut cluster = Cluster::start("");
    for (player, name) in ["a", "a", "a", "b", "empty"].into_iter().enumerate() {
        cluster.add(0, player, &config(name));
    }
    cluster.wait_for_agreement();
    let mut leaver = cluster.players.pop().unwrap();
    leaver.client.leave(&mut leaver.game).unwrap();
    // This one sleeps as long as the node does, and wakes still connected to it.
    let sleeper = cluster.players.remove(0);
    cluster.nodes[0].signal("STOP");
    cluster.wait_until(|it| it.rooms_with("take_over") == ["a", "b"]);
    cluster.nodes[0].signal("CONT");
    cluster.push(sleeper);
    cluster.add(0, 0, &config("a"));
    cluster.wait_for_agreement();
    cluster.wait_until(|it| {
        it.nodes[0].rooms("close").iter().filter(|room| ["a", "b"].contains(&room.as_str())).count() == 2
    });
    assert_eq!(cluster.rooms_with("open"), ["a", "b", "empty"]);
    assert!(
        cluster.rooms()["a"]
            .iter()
            .all(|it| it.session().roster().taken.len() == 4 && it.status() == Status::Playing)
    );

    let back = cluster.add(1, 0, &config("empty"));
    cluster.wait_for(back, Status::Playing);
    assert_eq!(cluster.players[back].game.seed, leaver.game.seed);
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_player_and_a_spectator_who_lose_their_way_for_a_while_come_back_to_the_same_node() {
    let mut cluster = Cluster::start("");
    for (way, local_seats) in [(0, 1), (1, 1), (2, 0)] {
        let player = cluster.push(Player::faulty(
            &cluster.address(0, way),
            &config_with("a", |it| it.local_seats = local_seats),
        ));
        cluster.wait_for(player, Status::Playing);
    }
    cluster.players.iter().for_each(|player| player.lose_way_to(&cluster.nodes[0].address));
    cluster.wait_until(|it| {
        it.nodes[1..].iter().map(|node| node.metric("redirects_total").unwrap()).sum::<u64>() >= 9
    });
    cluster.players.iter().for_each(|player| player.lose_way_to(""));
    cluster.wait_for_agreement();
    assert_eq!((cluster.rooms_with("take_over").len(), cluster.nodes[0].metric("connections")), (0, Some(3)));
    assert!(cluster.players.iter().all(|player| player.silences > 0 && player.rewinds == 0));
}
