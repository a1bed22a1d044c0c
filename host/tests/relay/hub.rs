use std::fs;

use tickwire::auth::Key;
use tickwire::frame_sync::replay::Reader;
use tickwire::frame_sync::*;
use tickwire::net::{Claims, TokenKey};
use tickwire::time::{Duration, Instant};
use tickwire_host::relay::{CloseReason as RoomCloseReason, EventKind, Limit};

use crate::bench::Bench;
use crate::player::{config, config_with, refused};

fn spectator(room_name: &str) -> SessionConfig<'_> {
    config_with(room_name, |it| it.local_seats = 0)
}

/// Plays a match for a few seconds, and ends it.
fn play_a_match(bench: &mut Bench) -> usize {
    let index = bench.add(&config_with("m", |it| it.room.mode = Mode::Match));
    bench.run(2);
    bench.seats[index].player.session.set_ready(true).unwrap();
    bench.run(3);
    bench.seats[index].player.session.end().unwrap();
    bench.run(1);
    assert!(matches!(bench.status(index), Status::Ended(_)));
    index
}

#[test]
fn two_rooms_stay_apart() {
    let mut bench = Bench::new(|_| {});
    ["a", "b", "a", "b", "b"].into_iter().for_each(|room| _ = bench.add(&config(room)));
    bench.run(5);
    assert_eq!(bench.opened(), ["a", "b"]);
    let taken: Vec<_> = bench.seats.iter().map(|seat| seat.player.session.roster().taken.len()).collect();
    assert_eq!(taken, [2, 3, 2, 3, 3]);
    let digest =
        |index: usize| bench.seats[index].player.digests.iter().find(|it| it.0 == Frame(60)).unwrap().1;
    assert_eq!([digest(2), digest(3), digest(4)], [digest(0), digest(1), digest(1)]);
    assert_ne!(digest(0), digest(1));
}

#[test]
fn a_complete_frame_leaves_in_the_turn_of_its_last_input_on_every_kind_of_address() {
    let (mut bench, socket) = (Bench::new(|_| {}), std::net::SocketAddr::from(([127, 0, 0, 1], 5)));
    for address in [Address::from(socket), Address::stream(socket), Address::link(0)] {
        let index = bench.add(&config("a"));
        bench.seats[index].address = address;
    }
    bench.run(3);
    // The loop runs more often from here, so that inputs come between the ticks.
    let mut count_early = |secs: u64| {
        let steps = (0..secs * 4000).map(|_| {
            bench.now += Duration::from_micros(250);
            let is_early = bench.now < bench.hub.next_deadline();
            bench.step() * usize::from(is_early)
        });
        steps.sum::<usize>()
    };
    count_early(5);
    assert_eq!(count_early(5), 3 * 5 * 20, "a packet for each player and frame");
}

#[test]
fn only_a_new_player_with_the_key_and_a_ticket_makes_a_room() {
    let key = Some(Key::from_phrase("open sesame"));
    let mut bench = Bench::new(|config| config.key = key);
    bench.hub.screen(|it| if it.ticket() == b"ok" { Admission::Admit } else { Admission::Refuse(9) });
    let good = config_with("a", |it| (it.key, it.ticket) = (key, b"ok"));
    let (mut keyless, mut unlisted, mut watcher) = (good, good, good);
    (keyless.key, unlisted.ticket, watcher.local_seats) = (None, b"no", 0);
    assert_eq!(bench.join(&keyless), refused(Refusal::Key));
    assert_eq!(bench.join(&unlisted), refused(Refusal::Ticket(9)));
    assert_eq!(bench.join(&watcher), refused(Refusal::NoSuchRoom));
    assert_eq!((bench.opened().len(), bench.refusals().len()), (0, 3), "each is reported once");

    assert_eq!(bench.join(&good), Status::Playing);
    assert_eq!(bench.join(&watcher), Status::Playing);
    assert_eq!(bench.join(&unlisted), refused(Refusal::Ticket(9)));
    let (mut faster, mut returning) = (good, good);
    faster.room.tick_hz = 60;
    assert_eq!(bench.join(&faster), refused(Refusal::Differs { setting: Setting::TickHz, room: 20 }));
    (returning.room_name, returning.resume) = ("b", bench.seats[3].player.session.resume_token());
    assert_eq!(bench.join(&returning), refused(Refusal::NoSuchRoom));
    assert_eq!(bench.opened(), ["a"]);
}

#[test]
fn each_limit_refuses_and_is_named() {
    let mut bench = Bench::new(|config| {
        (config.max_rooms, config.max_memory_bytes) = (2, 700_000);
        (config.max_state_bytes, config.max_spectators) = (200_000, 1);
    });
    let with_state = |name, bytes| config_with(name, |it| it.room.state_bytes = bytes);
    let over = |setting, limit| refused(Refusal::OverLimit { setting, limit });
    assert_eq!(bench.join(&config("a")), Status::Playing);
    assert_eq!(bench.join(&with_state("b", 200_001)), over(Setting::StateBytes, 200_000));
    assert_eq!(bench.join(&with_state("b", 200_000)), refused(Refusal::RelayFull));
    assert_eq!(bench.join(&config("b")), Status::Playing);
    assert_eq!(bench.join(&config("c")), refused(Refusal::RelayFull));
    assert_eq!(bench.join(&spectator("a")), Status::Playing);
    assert_eq!(bench.join(&spectator("a")), over(Setting::Connections, 1));
    assert_eq!(
        bench.refusals(),
        [Limit::StateBytes, Limit::Memory, Limit::Rooms, Limit::Spectators].map(Some)
    );
    assert!(matches!(bench.events[0].kind, EventKind::Opened { memory_bytes: 262_144.., .. }));
}

#[test]
fn an_empty_arena_is_kept_and_then_reclaimed() {
    let mut bench = Bench::new(|config| {
        (config.idle_timeout, config.max_memory_bytes) = (Duration::from_secs(30), 300_000)
    });
    bench.join(&config("a"));
    bench.leave(0);
    bench.run(25);
    assert_eq!(bench.join(&config("a")), Status::Playing);
    assert!(bench.seats[1].player.session.frame() > bench.seats[0].player.session.frame() + 20);
    bench.leave(1);
    bench.run(25);
    assert_eq!(bench.closed(), []);
    bench.run(7);
    assert_eq!((bench.closed(), bench.hub.next_deadline()), (vec![RoomCloseReason::Idle], Instant::MAX));
    assert_eq!(bench.join(&config("b")), Status::Playing);
}

#[test]
fn an_ended_match_gives_way_once_it_is_empty() {
    let mut bench = Bench::new(|config| config.max_rooms = 1);
    let first = play_a_match(&mut bench);
    assert_eq!(bench.join(&config("m")), refused(Refusal::Ended));
    bench.leave(first);
    let second = play_a_match(&mut bench);
    assert_eq!((bench.opened(), bench.closed()), (vec!["m", "m"], vec![RoomCloseReason::Finished]));
    bench.leave(second);
    bench.run(5);
    assert_eq!(bench.closed(), [RoomCloseReason::Finished; 2]);
}

#[test]
fn a_lost_farewell_is_repeated() {
    let mut bench = Bench::new(|_| {});
    bench.join(&config("a"));
    bench.seats[0].hears = false;
    bench.leave(0);
    assert_eq!(bench.status(0), Status::Playing);
    bench.seats[0].hears = true;
    bench.run(1);
    assert_eq!(bench.status(0), Status::Closed(CloseReason::Left(LeaveReason::Quit)));
}

#[test]
fn a_player_whose_address_changes_plays_on() {
    let mut bench = Bench::new(|_| {});
    bench.join(&config("a"));
    bench.seats[0].address = Address::link(99);
    bench.run(30);
    assert_eq!(bench.status(0), Status::Playing);
    let returns = bench.events.iter().filter_map(|event| match event.kind {
        EventKind::Relay { event: RelayEvent::Returned { .. }, address, .. } => address,
        _ => None,
    });
    assert_eq!(returns.collect::<Vec<_>>(), [Address::link(99)]);
}

#[test]
fn an_address_that_enters_another_room_leaves_the_first() {
    let mut bench = Bench::new(|_| {});
    bench.join(&config("a"));
    bench.join(&config("a"));
    bench.seats[0].runs = false;
    let reborn = bench.add(&config("b"));
    bench.seats[reborn].address = bench.seats[0].address;
    bench.run(2);
    assert_eq!(bench.seats[1].player.session.roster().taken.len(), 1);
    bench.run(30);
    assert_eq!(bench.status(reborn), Status::Playing);
    assert_eq!(bench.seats[reborn].player.session.stats().filled_inputs, 0);
}

#[test]
fn a_hello_from_a_players_address_waits_while_that_player_is_heard() {
    for room in ["a", "b"] {
        let mut bench = Bench::new(|_| {});
        bench.join(&config("a"));
        let forger = bench.add(&config(room));
        bench.seats[forger].address = bench.seats[0].address;
        bench.run(3);
        assert_eq!([0, forger].map(|seat| bench.status(seat)), [Status::Playing, Status::Connecting]);
    }
}

#[test]
fn every_game_gets_a_file_of_its_own_inside_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let mut bench = Bench::new(|config| config.record_folder = Some(folder.path().join("new")));
    for _ in 0..3 {
        let player = play_a_match(&mut bench);
        bench.leave(player);
    }
    bench.join(&config("../up/\n"));
    assert_eq!(bench.join(&config_with("lobby", |it| it.room.mode = Mode::Match)), Status::Lobby);
    bench.hub.shut_down(bench.now);
    bench.run(1);
    assert_eq!(bench.status(3), Status::Closed(CloseReason::RelayStopped));

    let files: Vec<_> =
        fs::read_dir(folder.path().join("new")).unwrap().map(|it| it.unwrap().path()).collect();
    assert_eq!(files.len(), 4, "{files:?}");
    assert!(files.iter().any(|path| path.to_str().unwrap().ends_with("-%2E%2E%2Fup%2F%0A.tkw")));
    for bytes in files.iter().map(|path| fs::read(path).unwrap()) {
        let mut reader = Reader::owned(&bytes).unwrap();
        while reader.next_entry().unwrap().is_some() {}
        assert!(reader.frame() > Frame(30));
    }
}

#[test]
fn a_room_that_cannot_be_recorded_says_so_once_and_plays_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut bench = Bench::new(|config| config.record_folder = Some(folder.path().into()));
    folder.close().unwrap();
    assert_eq!(bench.join(&config("a")), Status::Playing);
    assert_eq!(bench.events.iter().filter(|it| matches!(it.kind, EventKind::RecordingFailed(_))).count(), 1);
}

#[test]
fn an_address_that_enters_another_room_is_replaced_in_the_first() {
    let mut bench = Bench::new(|_| {});
    let mut config = SessionConfig::new(RoomConfig::new(1, 1, 8));
    for name in ["a", "b"] {
        config.room_name = name;
        bench.seats.iter_mut().for_each(|seat| seat.runs = false);
        assert_eq!(bench.join_from("127.0.0.1:9", &config), Status::Playing);
    }
    let reasons = bench.events.iter().filter_map(|event| match event.kind {
        EventKind::Relay { event: RelayEvent::Left { reason, .. }, .. } => {
            Some((event.room.as_deref(), reason))
        }
        _ => None,
    });
    assert!(reasons.eq([(Some("a"), LeaveReason::Replaced)]));
}

#[test]
fn a_token_expires_for_newcomers_but_not_for_a_player_who_is_in() {
    let key = TokenKey { number: 1, secret: [7; 32] };
    let token = key.mint(&Claims::new("a", "ann", 1010), None).unwrap().to_string();
    let (mut bench, mut config) = (Bench::new(|it| it.token_keys[0] = Some(key)), config(""));
    config.token = &token;
    assert_eq!(bench.join(&config), refused(Refusal::TokenExpired), "it does not know the time yet");
    bench.hub.set_unix_time(bench.now, 1000);
    assert_eq!(bench.join(&config), Status::Playing);
    bench.run(10);
    assert_eq!((bench.join(&config), bench.status(1)), (refused(Refusal::TokenExpired), Status::Playing));
    (config.resume, bench.seats[1].runs) = (bench.seats[1].player.session.resume_token(), false);
    assert_eq!(bench.join(&config), Status::Playing);
}
