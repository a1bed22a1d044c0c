//! Lobbies, starts, pauses, kicks and ends.

use tickwire::frame_sync::*;

use crate::support::*;

/// A lobby whose players are in it, in this order, and not ready.
fn lobby(room: RoomConfig<'static>, delays: &[u64]) -> Harness {
    let mut harness = Harness::new(room, 1);
    for &delay in delays {
        let client = harness.join(&link(delay, 0, 0.0));
        harness.clients[client].game.readies = false;
        harness.wait_for(client, Status::Lobby);
    }
    harness.run_for(secs(1));
    harness
}

#[test]
fn a_match_starts_when_all_are_ready_with_one_seed_and_the_owners_settings() {
    let mut room = a_match(2, 4, 60);
    room.settings = b"desert";
    let mut harness = lobby(room, &[10, 120, 60]);
    let roster = harness.session(1).roster();
    assert_eq!(
        (roster.taken.len(), roster.ready.len(), roster.owner, roster.settings),
        (3, 0, Some(0), &b"desert"[..])
    );
    assert_eq!(harness.session(1).set_settings(b"mine"), Err(CallError::NotAllowed));
    assert_eq!(harness.session(1).send_command(0, b"early"), Err(CallError::NotNow));

    harness.session(1).set_ready(true).unwrap();
    harness.run_for(secs(1));
    assert_eq!(harness.session(2).roster().ready.to_bits(), 0b010);
    harness.session(0).set_settings(b"glacier").unwrap();
    harness.run_for(secs(1));
    assert_eq!(harness.session(2).roster().ready.to_bits(), 0, "new settings need new consent");

    for client in 0..3 {
        assert_eq!((harness.status(client), harness.relay.frame()), (Status::Lobby, Frame(0)));
        harness.session(client).set_ready(true).unwrap();
        harness.run_for(ms(400));
    }
    let client = &harness.clients[1];
    assert!((ms(600)..ms(800)).contains(&client.session.countdown(client.local_time(harness.now()))));
    harness.run_for(secs(3));
    let start = harness.referee().unwrap().started_with.clone().unwrap();
    assert_eq!(start.1, b"glacier");
    assert!(harness.clients.iter().all(|client| client.game.started_with == Some(start.clone())));
    assert!(harness.log()[..3].iter().all(|cell| cell.joined && !cell.filled && cell.frame == Frame(0)));
    harness.finish_clean();
}

#[test]
fn every_players_first_input_reaches_the_relay_at_the_same_instant() {
    let delays = [15, 120, 60];
    let mut harness = lobby(a_match(3, 3, 20), &delays);
    (0..3).for_each(|client| harness.session(client).set_ready(true).unwrap());
    let mut arrivals = [None; 3];
    harness.run_until(secs(3), |sim| {
        for (client, arrival) in arrivals.iter_mut().enumerate() {
            if sim.clients[client].session.frame() == Frame(1) {
                arrival.get_or_insert(sim.now() + ms(delays[client]));
            }
        }
        false
    });
    let arrivals = arrivals.map(Option::unwrap);
    assert!(*arrivals.iter().max().unwrap() - *arrivals.iter().min().unwrap() < ms(1), "{arrivals:?}");
}

#[test]
fn a_lobby_waits_for_enough_players_and_passes_ownership_on() {
    let mut harness = lobby(a_match(3, 4, 20), &[10, 10, 10]);
    (1..3).for_each(|client| harness.session(client).set_ready(true).unwrap());
    harness.session(0).leave();
    harness.run_for(secs(3));
    assert_eq!((harness.status(1), harness.session(1).roster().owner), (Status::Lobby, Some(1)));
    let newcomer = harness.join(&link(10, 0, 0.0));
    harness.wait_for(newcomer, Status::Playing);
    assert_eq!((harness.seat(newcomer), harness.session(1).roster().owner), (0, Some(1)));
    harness.run_for(secs(3));
    harness.finish(1..4);
}

#[test]
fn a_lobby_can_be_busy_for_ever_in_the_smallest_log() {
    let mut config = RelayConfig::new(a_match(2, 2, 20));
    config.log_bytes = Some(config.min_log_bytes());
    let mut harness = Harness::with_relay(config, 1);
    harness.join(&link(10, 0, 0.0));
    harness.wait_for(0, Status::Lobby);
    for round in 0..500 {
        harness.session(0).set_settings(&[round as u8; 64]).unwrap();
        harness.run_for(ms(500));
    }
    harness.join(&link(10, 0, 0.0));
    harness.run_for(secs(2));
    harness.session(0).set_ready(true).unwrap();
    harness.run_for(secs(5));
    assert_eq!(harness.clients[1].game.started_with.as_ref().unwrap().1, [499u32 as u8; 64]);
    harness.finish_clean();
}

#[test]
fn a_pause_halts_everyone_on_one_frame_and_loses_nothing() {
    let mut harness = Harness::new(a_match(3, 3, 60), 1);
    for (delay, input_delay) in [(10, 0), (140, 4), (60, 0)] {
        let client = harness.join_as(&link(delay, 10, 0.05), |config| config.input_delay = input_delay);
        harness.clients[client].game.command_odds = 10;
    }
    harness.join_as(&link(50, 0, 0.0), |config| config.local_seats = 0);
    harness.wait_for_all(Status::Playing);
    assert_eq!(harness.session(3).set_paused(true), Err(CallError::NotAllowed));
    for (pauser, length) in [(1, 60), (0, 1), (2, 3)] {
        harness.run_for(secs(3));
        harness.session(pauser).set_paused(true).unwrap();
        harness.wait_for_all(Status::Paused);
        harness.run_for(secs(length));
        let frame = harness.relay.frame();
        assert!(
            harness
                .clients
                .iter()
                .all(|it| it.session.frame() == frame && it.game.hash == harness.clients[0].game.hash)
        );
        harness.session(0).set_paused(false).unwrap();
        harness.wait_for_all(Status::Playing);
    }
    harness.check_commands_ran(0..3);
    harness.finish_clean();
    assert!(harness.log().iter().all(|cell| !cell.filled));
}

#[test]
fn the_owner_and_the_relay_can_kick() {
    let mut harness = Harness::playing(a_match(4, 4, 20), 4, &link(20, 0, 0.0), 1);
    harness.run_for(secs(2));
    let owner = (0..4)
        .find(|&client| Some(harness.seat(client)) == harness.clients[0].session.roster().owner)
        .unwrap();
    let [first, second, last] = [1, 2, 3].map(|offset| (owner + offset) % 4);
    let (seat, address) = (harness.seat(first), harness.clients[second].address);
    assert_eq!(harness.session(last).kick(seat), Err(CallError::NotAllowed));
    harness.session(owner).kick(seat).unwrap();
    let peer = harness.relay.peers().find(|peer| peer.address == address).unwrap().id;
    harness.relay.kick(peer).unwrap();
    assert_eq!(harness.relay.kick(peer), Err(CallError::NotFound));
    harness.run_for(secs(2));
    for kicked in [first, second] {
        assert_eq!(harness.status(kicked), Status::Closed(CloseReason::Left(LeaveReason::Kicked)));
    }
    assert_eq!(
        harness.log().iter().filter_map(|cell| cell.left).collect::<Vec<_>>(),
        [LeaveReason::Kicked; 2]
    );
    harness.finish([owner, last]);
}

#[test]
fn a_late_kick_spares_the_next_player_in_the_seat() {
    for (players, status) in [(2, Status::Playing), (3, Status::Lobby)] {
        for heir_has_entered in [false, true] {
            let (mut harness, near) = (Harness::new(a_match(players, 3, 20), 1), link(20, 0, 0.0));
            let [owner, leaver] = [(); 2].map(|()| {
                let client = harness.join(&near);
                harness.run_for(secs(3));
                client
            });
            harness.wait_for_all(status);
            let seat = harness.seat(leaver);
            harness.clients[owner].set_link(link(20, 0, 1.0));
            harness.session(owner).kick(seat).unwrap();
            harness.session(leaver).leave();
            harness.run_for(secs(1));
            let heir = harness.join(&near);
            harness.clients[heir].game.readies = false;
            assert!(harness.run_until(secs(1), |sim| sim.clients[heir].session.seats().contains(seat)));
            if heir_has_entered {
                harness.wait_for(heir, status);
            } else {
                harness.clients[heir].freeze(secs(1));
            }
            harness.clients[owner].set_link(near);
            harness.run_for(secs(3));
            assert_eq!(harness.status(heir), status);

            harness.session(owner).kick(seat).unwrap();
            harness.wait_for(heir, Status::Closed(CloseReason::Left(LeaveReason::Kicked)));
        }
    }
}

#[test]
fn the_relays_commands_run_once_for_everyone_and_are_limited() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(80, 0, 0.1), 1);
    assert_eq!(harness.relay.send_command(&[0; 27]), Err(CallError::Length));
    for number in 0..20 {
        harness.relay.send_command(&[number; 26]).unwrap();
        assert_eq!(harness.relay.send_command(b"more"), Err(CallError::Full));
        harness.run_for(ms(700));
    }
    harness.finish_clean();
    let logged = harness.referee().unwrap().logged_commands.iter().map(|(_, seat, bytes)| (*seat, bytes[0]));
    assert!(logged.eq((0..20).map(|number| (None, number))));
}

#[test]
fn a_late_command_moves_to_a_later_frame_and_runs_once() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(20, 0, 0.0), 1);
    harness.run_for(secs(1));
    harness.clients[0].up.link.loss = 1.0;
    let meant_for = harness.session(0).input_frame().unwrap();
    harness.session(0).send_command(0, &[9; 20]).unwrap();
    assert_eq!(harness.session(0).send_command(0, &[9; 20]), Err(CallError::Full));
    harness.run_for(secs(1));
    harness.clients[0].up.link.loss = 0.0;
    harness.run_for(secs(2));
    harness.finish_clean();
    let [(frame, ..)] = harness.referee().unwrap().logged_commands[..] else { panic!("not exactly once") };
    assert!(frame > meant_for + 5);
}

#[test]
fn the_owner_ends_a_match_even_in_a_pause_with_an_agreed_digest() {
    for paused in [false, true] {
        let mut harness = lobby(a_match(2, 3, 20), &[30, 90]);
        (0..2).for_each(|client| harness.session(client).set_ready(true).unwrap());
        harness.run_for(secs(4));
        harness.relay.set_paused(paused).unwrap();
        harness.run_for(secs(2));
        assert_eq!(harness.session(1).end(), Err(CallError::NotAllowed));
        harness.session(0).end().unwrap();
        assert!(harness.run_until(secs(2), |sim| sim.relay.is_over()));
        harness.finish_clean();
        let late = harness.join(&link(10, 0, 0.0));
        harness.wait_for(late, Status::Closed(CloseReason::Refused(Refusal::Ended)));
    }
}

#[test]
fn a_match_that_everyone_leaves_is_abandoned() {
    let mut harness = Harness::playing(a_match(2, 2, 20), 2, &link(20, 0, 0.0), 1);
    let watcher = harness.join_as(&link(20, 0, 0.0), |config| config.local_seats = 0);
    harness.run_for(secs(5));
    (0..2).for_each(|client| harness.session(client).leave());
    harness.run_for(secs(1));
    assert_eq!(harness.finish([watcher]).reason, EndReason::Abandoned);
}

#[test]
fn a_couch_holds_several_seats_and_has_one_vote() {
    let mut harness = Harness::new(a_match(7, 8, 20), 1);
    for seats in [5, 1, 1] {
        let client = harness.join_as(&link(30, 10, 0.05), |config| config.local_seats = seats);
        harness.clients[client].game.command_odds = 10;
    }
    harness.clients[0].game.corrupt_at = Some(Frame(100));
    harness.run_for(secs(10));
    assert_eq!(harness.session(0).seats().len(), 5);
    assert_eq!(harness.session(0).set_input(5, &[0, 0]), Err(CallError::NotFound));
    assert_eq!(harness.session(0).set_input(4, &[0]), Err(CallError::InputLength));
    harness.check_commands_ran(0..3);
    harness.finish(0..3);
    harness.check_log();
    assert_eq!([0, 1, 2].map(|client| harness.stats(client).resyncs), [1, 0, 0]);
}

#[test]
fn a_trusted_spectator_overrules_every_player() {
    let mut harness = Harness::new(a_match(3, 3, 20), 1);
    harness.screen(
        |applicant| if applicant.ticket() == b"server" { Admission::Trust } else { Admission::Admit },
    );
    let server =
        harness.join_as(&link(1, 0, 0.0), |config| (config.local_seats, config.ticket) = (0, b"server"));
    for _ in 0..3 {
        let client = harness.join(&link(30, 0, 0.0));
        harness.clients[client].game.corrupt_at = Some(Frame(100));
    }
    harness.run_for(secs(15));
    harness.session(server).end().unwrap();
    harness.run_for(secs(1));
    harness.finish(0..4);
    assert_eq!([0, 1, 2, 3].map(|client| harness.stats(client).resyncs), [0, 1, 1, 1]);
    harness.check_states(server);
}

#[test]
fn a_relay_that_shuts_down_tells_everyone() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(20, 0, 0.3), 1);
    harness.relay.shut_down();
    harness.wait_for_all(Status::Closed(CloseReason::RelayStopped));
}
