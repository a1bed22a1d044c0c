//! Nodes that hand their rooms over.

use std::fs;

use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::{CloseReason, Entry, Frame, Game, Mode, Refusal, Status};
use tickwire::net::{Claims, TokenKey};
use tickwire::time::Duration;

use crate::harness::Cluster;
use crate::harness::etcd::Etcd;
use crate::harness::player::{Sum, config, config_with};
use crate::refused;

/// Plays a recording against its checkpoints, and gives its first frame and the one after its last.
fn replay(file: &[u8]) -> (Frame, Frame) {
    let (mut reader, mut game, mut sums) = (Reader::owned(file).unwrap(), Sum::default(), Vec::new());
    let first = reader.start().frame;
    while let Some(entry) = reader.next_entry().unwrap() {
        match entry {
            Entry::Start(start) => game.start(start),
            Entry::Snapshot { state, .. } if sums.is_empty() => game.load(state).unwrap(),
            Entry::Snapshot { frame, state } => {
                assert!(
                    sums.iter().all(|&(at, sum)| at != frame || state.starts_with(&u64::to_le_bytes(sum)))
                )
            }
            Entry::Step(step) => {
                game.step(step);
                sums.push((step.frame() + 1, game.sum));
            }
            _ => {}
        }
    }
    (first, reader.frame())
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_rolling_restart_with_a_hundred_rooms_in_play_loses_none_and_rewinds_nobody() {
    let mut cluster = Cluster::start("--record games");
    cluster.fill(100);
    let rooms = cluster.rooms_with("open");
    let tokens = Vec::from_iter(cluster.players.iter().map(|player| player.session().resume_token()));
    cluster.roll();
    cluster.wait_for_agreement();

    assert_eq!((rooms.len(), &cluster.rooms_with("open")), (100, &rooms));
    let mut moved = cluster.rooms_with("take_over");
    moved.dedup();
    assert_eq!(moved, rooms);
    assert!(
        cluster
            .nodes
            .iter()
            .flat_map(|node| node.events("take_over"))
            .all(|event| event["was_handed"] == true)
    );
    assert_eq!((cluster.count(|it| it.rewinds), cluster.count(|it| it.game.has_bad_command.into())), (0, 0));
    assert_eq!(cluster.count(|it| it.reloads), 0);
    assert_eq!(cluster.rooms_with("leave"), [""; 0]);
    assert!(cluster.players.iter().map(|player| player.session().resume_token()).eq(tokens));

    // Each room's files join up, from its first frame to one that was played after the last move.
    let played = Vec::from_iter(cluster.rooms().values().map(|players| players[0].session().durable_frame()));
    cluster.wait_for_agreement();
    cluster.nodes.iter().for_each(|node| node.signal("TERM"));
    cluster.wait_until(|it| it.nodes.iter_mut().all(|node| node.has_exited()));
    assert_eq!(cluster.rooms_with("recording_failure"), [""; 0]);
    let events = Vec::from_iter(
        cluster.nodes.iter().flat_map(|node| [node.events("open"), node.events("take_over")].concat()),
    );
    for (room, played) in rooms.iter().zip(played) {
        let paths = events
            .iter()
            .filter(|event| event["room"] == *room)
            .map(|event| event["recording"].as_str().unwrap());
        let mut spans =
            Vec::from_iter(paths.map(|path| replay(&fs::read(cluster.folder.path().join(path)).unwrap())));
        spans.sort_by_key(|span| span.0.0);
        let end = spans.iter().try_fold(Frame(0), |end, span| (span.0 <= end).then_some(end.max(span.1)));
        assert!(end >= Some(played), "{room} has {spans:?}, and played to {played}");
    }
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn an_empty_arena_with_a_large_state_outlasts_all_nodes() {
    let mut cluster = Cluster::start("");
    let large = config_with("a", |it| {
        (it.room.state_bytes, it.room.checkpoint_interval, it.link_rate) =
            (600_013, Duration::from_secs(1), 2_000_000)
    });
    cluster.add(0, 0, &large);
    cluster.wait_until(|it| !it.nodes[0].events("snapshot").is_empty());
    let mut first = cluster.players.remove(0);
    let (frame, seed) = (first.session().confirmed_frame(), first.game.seed);
    first.client.leave(&mut first.game).unwrap();
    (0..3).for_each(|node| cluster.stop(node));
    cluster.nodes.iter_mut().for_each(|node| node.restart());
    cluster.wait_for_nodes();

    let second = cluster.add(1, 0, &large);
    cluster.wait_for(second, Status::Playing);
    cluster.wait_for_agreement();
    assert_eq!((cluster.players[0].game.seed, cluster.rooms_with("open").len()), (seed, 1));
    assert!(cluster.nodes[1].events("join")[0]["frame"].as_u64() >= Some(frame.0.into()));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_match_moves_in_its_lobby_in_a_pause_and_after_its_end() {
    let mut cluster = Cluster::start("");
    let rules = config_with("a", |it| (it.room.mode, it.room.min_players) = (Mode::Match, 2));
    (0..2).for_each(|way| _ = cluster.add(0, way, &rules));
    cluster.players.iter_mut().for_each(|player| player.sends_commands = false);
    let wait_for_all = |cluster: &mut Cluster, is_reached: fn(Status) -> bool| {
        cluster.wait_until(|it| it.players.iter().all(|player| is_reached(player.status())));
    };
    let mut moves = 0;
    let mut move_on = |cluster: &mut Cluster| {
        let node = cluster.nodes.iter().position(|node| node.metric("rooms") == Some(1)).unwrap();
        cluster.stop(node);
        cluster.nodes[node].restart();
        moves += 1;
        cluster.wait_until(|it| it.rooms_with("take_over").len() == moves);
        cluster.wait_for_nodes();
    };
    wait_for_all(&mut cluster, |status| status == Status::Lobby);
    cluster.players[0].client.session_mut().set_ready(true).unwrap();
    move_on(&mut cluster);
    cluster.players[1].client.session_mut().set_ready(true).unwrap();
    cluster.wait_for_agreement();

    cluster.players[0].client.session_mut().set_paused(true).unwrap();
    wait_for_all(&mut cluster, |status| status == Status::Paused);
    move_on(&mut cluster);
    assert!(cluster.players.iter().all(|player| player.status() == Status::Paused));
    cluster.players[1].client.session_mut().set_paused(false).unwrap();
    cluster.wait_for_agreement();

    assert!(cluster.players.iter_mut().any(|player| player.client.session_mut().end().is_ok()));
    wait_for_all(&mut cluster, |status| matches!(status, Status::Ended(_)));
    move_on(&mut cluster);
    cluster.players.iter_mut().for_each(|player| player.client.session_mut().rematch().unwrap());
    wait_for_all(&mut cluster, |status| status == Status::Lobby);
    assert_eq!(cluster.count(|player| player.rewinds), 0);
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_lone_node_restarts_under_its_players_and_a_token_is_still_one_seat() {
    let mut cluster = Cluster::on(Etcd::start());
    let key = TokenKey { number: 1, secret: [7; 32] };
    fs::write(cluster.folder.path().join("token.key"), key.to_string()).unwrap();
    cluster.add_nodes(1, &format!("--etcd {} --token-key-file token.key", cluster.etcd.urls()));
    let [ann, bob] =
        ["ann", "bob"].map(|player| key.mint(&Claims::new("a", player, u64::MAX), None).unwrap().to_string());
    for (way, token) in [&ann, &bob].into_iter().enumerate() {
        cluster.add(0, way, &config_with("", |it| it.token = token));
    }
    cluster.wait_for_agreement();
    cluster.roll();
    cluster.wait_for_agreement();
    assert_eq!(
        (cluster.count(|it| it.rewinds + it.reloads), cluster.rooms_with("take_over")),
        (0, vec!["a".into()])
    );

    let again = cluster.add(0, 0, &config_with("", |it| it.token = &ann));
    cluster.wait_for(again, Status::Playing);
    assert_eq!(cluster.players[again].session().seats(), cluster.players[0].session().seats());
    let stranger = cluster.add(0, 0, &config("a"));
    cluster.wait_for(stranger, refused(Refusal::Token));
    cluster.wait_until(|it| it.players[0].status() == Status::Closed(CloseReason::Refused(Refusal::Expired)));
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn a_draining_node_is_healthy_but_not_ready_and_a_second_signal_stops_it() {
    let mut cluster = Cluster::start("--drain-timeout-s 3600");
    cluster.add(0, 0, &config("a"));
    cluster.wait_for_agreement();
    cluster.etcd.kill();
    cluster.nodes[0].signal("TERM");
    cluster.wait_until(|it| !it.nodes[0].events("drain").is_empty());
    cluster.wait_for_agreement();
    let node = &cluster.nodes[0];
    assert_eq!((node.status("/health"), node.status("/ready"), node.metric("draining")), (200, 503, Some(1)));
    cluster.stop(0);
    cluster.etcd.resume();
    cluster.wait_for_agreement();
    assert_eq!(cluster.rooms_with("take_over"), ["a"]);
}
