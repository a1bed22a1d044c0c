//! Another match in the same seats.

use tickwire::frame_sync::*;

use crate::support::*;

fn ask_all(harness: &mut Harness, clients: &[usize]) {
    for &client in clients {
        harness.session(client).rematch().unwrap();
        harness.clients[client].game.forget_inputs();
    }
}

#[test]
fn a_rematch_keeps_the_seats_the_owner_and_the_settings() {
    let mut harness = Harness::new(a_match(3, 3, 60), 1);
    for (delay, local_seats) in [(70, 1), (10, 2), (30, 0)] {
        let change =
            |config: &mut SessionConfig<'_>| (config.local_seats, config.record) = (local_seats, true);
        let client = harness.join_as(&link(delay, 5, 0.05), change);
        harness.clients[client].game.readies = false;
        harness.wait_for(client, Status::Lobby);
    }
    harness.session(0).set_settings(b"harbour").unwrap();
    let (seats, mut seeds) = ([0, 1].map(|client| harness.session(client).seats()), Vec::new());
    for seconds in [13, 1, 5] {
        harness.run_for(secs(1));
        assert_eq!(harness.session(0).rematch(), Err(CallError::NotNow));
        let roster = harness.clients[2].session.roster();
        assert_eq!(
            (roster.taken.len(), roster.ready.len(), roster.owner, roster.settings),
            (3, 0, Some(0), &b"harbour"[..])
        );
        (0..2).for_each(|client| harness.session(client).set_ready(true).unwrap());
        harness.run_for(secs(1 + seconds));
        let ending = harness.finish(0..3);
        assert!(
            ending.digest.is_some() && u64::from(ending.frame.0).abs_diff(60 * seconds) < 40,
            "{ending:?}"
        );
        seeds.push(harness.clients[0].game.started_with.clone().unwrap().0);

        assert_eq!(harness.session(2).rematch(), Err(CallError::NotAllowed));
        ask_all(&mut harness, &[1, 1]);
        harness.run_for(secs(3));
        assert_eq!((harness.status(0), harness.session(0).roster().ready), (Status::Ended(ending), seats[1]));
        ask_all(&mut harness, &[0]);
        harness.wait_for_all(Status::Lobby);
        assert_eq!([0, 1].map(|client| harness.session(client).seats()), seats);
    }
    assert!(seeds[0] != seeds[1] && seeds[1] != seeds[2]);
    assert_eq!(
        (harness.desyncs(), harness.relay_events().filter(|&it| it == RelayEvent::Rematch).count()),
        (0, 3)
    );
    assert!(harness.log().iter().all(|cell| !cell.filled));
    for client in 0..3 {
        harness.check_states(client);
        assert_eq!(harness.stats(client).resyncs, 0);
    }
    // The relay's tap and each client give every match as a replay of its own.
    for game in [harness.referee().unwrap(), &harness.clients[0].game, &harness.clients[2].game] {
        let files = game.earlier_files.iter().chain([&game.file]);
        let starts: Vec<_> = files.map(|file| replay::Reader::owned(file).unwrap().start().seed).collect();
        assert_eq!(starts, seeds);
    }
}

#[test]
fn those_who_stay_need_not_wait_for_one_who_leaves_and_a_newcomer_takes_its_seat() {
    let mut room = a_match(3, 3, 20);
    room.late_join = false;
    let mut harness = Harness::playing(room, 3, &link(20, 0, 0.0), 1);
    harness.run_for(secs(3));
    harness.finish(0..3);
    ask_all(&mut harness, &[0]);
    let seat = harness.seat(1);
    harness.session(1).leave();
    harness.run_for(secs(1));
    assert!(
        !harness.session(0).roster().taken.contains(seat) && matches!(harness.status(0), Status::Ended(_))
    );
    ask_all(&mut harness, &[2]);
    [0, 2].into_iter().for_each(|client| harness.wait_for(client, Status::Lobby));
    let newcomer = harness.join(&link(20, 0, 0.0));
    [0, 2].into_iter().for_each(|client| harness.clients[client].game.readies = true);
    harness.wait_for(newcomer, Status::Playing);
    harness.run_for(secs(4));
    assert_eq!(harness.seat(newcomer), seat);
    assert!(harness.finish([0, 2, newcomer]).digest.is_some());
}

#[test]
fn players_who_ask_at_once_on_every_frame_leave_a_slow_spectator_its_ending() {
    let mut harness = Harness::new(a_match(2, 2, 60), 1);
    harness.direct = Some(link(5, 0, 0.0));
    for client in 0..2 {
        harness.join_as(&link(10, 0, 0.0), |config| (config.direct_inputs, config.input_delay) = (true, 2));
        harness.clients[client].game.script = Some(Box::new(|session| {
            _ = (
                session.rematch(),
                session.set_ready(true),
                session.set_input(0, &[session.frame().0 as u8, 0]),
            );
            if session.confirmed_frame() > Frame(200) {
                _ = session.end();
            }
        }));
    }
    let watcher = harness.join_as(&link(300, 20, 0.05), |config| config.local_seats = 0);
    harness.run_for(secs(40));
    let ended = harness
        .relay_events()
        .filter(|it| matches!(it, RelayEvent::Ended(ending) if ending.digest.is_some()))
        .count();
    let seen =
        harness.client_events(watcher).filter(|it| matches!(it, Event::Status(Status::Ended(_)))).count();
    assert!(ended >= 6 && seen + 1 >= ended, "{seen} of {ended}");
    assert_eq!(harness.desyncs(), 0);
    assert!(
        harness.clients[0]
            .session
            .seat_stats(harness.seat(1))
            .is_none_or(|it| it.direct_round_trip.is_some())
    );
}

#[test]
fn an_arena_has_no_rematch() {
    let mut harness = Harness::playing(arena(1, 20), 1, &link(20, 0, 0.0), 1);
    harness.finish([0]);
    assert_eq!(harness.session(0).rematch(), Err(CallError::NotAllowed));
}
