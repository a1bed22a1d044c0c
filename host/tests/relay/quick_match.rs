//! Quick match on a single relay.

use tickwire::frame_sync::{Address, Mode, Refusal, SessionConfig, Status};
use tickwire::net::{Claims, TokenKey};

use crate::bench::Bench;
use crate::player::{config, config_with, refused};

fn quick<'a>(queue: &'a str, change: impl FnOnce(&mut SessionConfig<'a>)) -> SessionConfig<'a> {
    config_with(queue, |it| {
        it.quick_match = true;
        change(it);
    })
}

/// Each player's room, numbered in the order that the rooms were made.
fn rooms(bench: &Bench) -> Vec<usize> {
    let number = |name| bench.opened().iter().position(|&it| Some(it) == name).unwrap();
    bench.seats.iter().map(|seat| number(seat.player.session.room_name())).collect()
}

#[test]
fn players_who_ask_at_once_fill_rooms_with_those_of_the_same_queue_and_rules() {
    let mut bench = Bench::new(|_| {});
    (0..6).for_each(|_| _ = bench.add(&quick("a", |_| {})));
    bench.add(&quick("b", |_| {}));
    bench.add(&quick("a", |it| it.room.settings = b"ice"));
    bench.add(&quick("a", |it| it.room.game_id += 1));
    bench.add(&quick("a", |it| it.local_seats = 3));
    bench.run(2);
    assert_eq!(rooms(&bench), [0, 0, 0, 0, 1, 1, 2, 3, 4, 5]);
    assert!((0..10).all(|player| bench.status(player) == Status::Playing));

    // The fullest room that has space comes first.
    bench.join(&quick("a", |_| {}));
    bench.join(&quick("a", |_| {}));
    assert_eq!(rooms(&bench)[10..], [5, 1]);
}

#[test]
fn a_match_that_has_begun_or_has_other_settings_now_is_passed_over() {
    let mut bench = Bench::new(|_| {});
    let rules = quick("", |it| it.room.mode = Mode::Match);
    bench.join(&rules);
    bench.seats[0].player.session.set_ready(true).unwrap();
    bench.run(1);
    bench.join(&rules);
    bench.seats[1].player.session.set_settings(b"ice").unwrap();
    bench.run(1);
    (0..2).for_each(|_| assert_eq!(bench.join(&rules), Status::Lobby));
    assert_eq!(rooms(&bench), [0, 1, 2, 2]);
}

#[test]
fn the_rooms_name_serves_a_friend_a_resume_token_and_a_new_address() {
    let mut bench = Bench::new(|_| {});
    bench.join(&quick("a", |_| {}));
    let session = &bench.seats[0].player.session;
    let (name, resume) = (session.room_name().unwrap().to_owned(), session.resume_token());
    assert!(name.starts_with("a#") && name.len() == 14, "{name}");
    bench.seats[0].address = Address::link(100);
    bench.run(20);
    assert_eq!((bench.status(0), bench.join(&config(&name))), (Status::Playing, Status::Playing));
    bench.seats[0].runs = false;
    assert_eq!(bench.join(&quick(&name, |it| it.resume = resume)), Status::Playing);
    assert_eq!((bench.seats[2].player.session.seat(0), bench.opened().len()), (Some(0), 1));
}

#[test]
fn a_token_is_for_a_queue_or_for_a_room_and_never_for_both() {
    let key = TokenKey { number: 1, secret: [7; 32] };
    let mut bench = Bench::new(|config| config.token_keys[0] = Some(key));
    bench.hub.set_unix_time(bench.now, 0);
    for (is_for_queue, quick_match) in [(true, true), (true, false), (false, true)] {
        let mut claims = Claims::new("a", "ann", u64::MAX);
        claims.is_quick_match = is_for_queue;
        let token = key.mint(&claims, None).unwrap().to_string();
        let status = bench.join(&config_with("", |it| (it.token, it.quick_match) = (&token, quick_match)));
        assert_eq!(
            status,
            if is_for_queue == quick_match { Status::Playing } else { refused(Refusal::TokenRoom) }
        );
    }
}
