//! Lobbies, starts, pauses, kicks and ends.

use tickwire::frame_sync::*;

use crate::support::*;

/// A lobby whose players are in it, in this order, and not ready.
fn lobby(room: RoomConfig<'static>, delays: &[u64]) -> Stage {
    let mut stage = Stage::new(room, 1);
    for &delay in delays {
        let client = stage.join(&link(delay, 0, 0.0));
        stage.clients[client].game.readies = false;
        stage.wait_for(client, Status::Lobby);
    }
    stage.run_for(secs(1));
    stage
}

#[test]
fn a_match_starts_when_all_are_ready_with_one_seed_and_the_owners_settings() {
    let mut room = a_match(2, 4, 60);
    room.settings = b"desert";
    let mut stage = lobby(room, &[10, 120, 60]);
    let roster = stage.session(1).roster();
    assert_eq!(
        (roster.taken.len(), roster.ready.len(), roster.owner, roster.settings),
        (3, 0, Some(0), &b"desert"[..])
    );
    assert_eq!(stage.session(1).set_settings(b"mine"), Err(CallError::NotAllowed));
    assert_eq!(stage.session(1).send_command(0, b"early"), Err(CallError::NotNow));

    stage.session(1).set_ready(true).unwrap();
    stage.run_for(secs(1));
    assert_eq!(stage.session(2).roster().ready.to_bits(), 0b010);
    stage.session(0).set_settings(b"glacier").unwrap();
    stage.run_for(secs(1));
    assert_eq!(stage.session(2).roster().ready.to_bits(), 0, "new settings need new consent");

    for client in 0..3 {
        assert_eq!((stage.status(client), stage.relay.frame()), (Status::Lobby, Frame(0)));
        stage.session(client).set_ready(true).unwrap();
        stage.run_for(ms(400));
    }
    let client = &stage.clients[1];
    assert!((ms(600)..ms(800)).contains(&client.session.countdown(client.local_time(stage.now()))));
    stage.run_for(secs(3));
    let start = stage.referee().unwrap().started_with.clone().unwrap();
    assert_eq!(start.1, b"glacier");
    assert!(stage.clients.iter().all(|client| client.game.started_with == Some(start.clone())));
    assert!(stage.log()[..3].iter().all(|cell| cell.joined && !cell.filled && cell.frame == Frame(0)));
    stage.finish_clean();
}

#[test]
fn every_players_first_input_reaches_the_relay_at_the_same_instant() {
    let delays = [15, 120, 60];
    let mut stage = lobby(a_match(3, 3, 20), &delays);
    (0..3).for_each(|client| stage.session(client).set_ready(true).unwrap());
    let mut arrivals = [None; 3];
    stage.run_until(secs(3), |sim| {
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
    let mut stage = lobby(a_match(3, 4, 20), &[10, 10, 10]);
    (1..3).for_each(|client| stage.session(client).set_ready(true).unwrap());
    stage.session(0).leave();
    stage.run_for(secs(3));
    assert_eq!((stage.status(1), stage.session(1).roster().owner), (Status::Lobby, Some(1)));
    let newcomer = stage.join(&link(10, 0, 0.0));
    stage.wait_for(newcomer, Status::Playing);
    assert_eq!((stage.seat(newcomer), stage.session(1).roster().owner), (0, Some(1)));
    stage.run_for(secs(3));
    stage.finish(1..4);
}

#[test]
fn a_lobby_can_be_busy_for_ever_in_the_smallest_log() {
    let mut config = RelayConfig::new(a_match(2, 2, 20));
    config.log_bytes = Some(config.min_log_bytes());
    let mut stage = Stage::with_relay(config, 1);
    stage.join(&link(10, 0, 0.0));
    stage.wait_for(0, Status::Lobby);
    for round in 0..500 {
        stage.session(0).set_settings(&[round as u8; 64]).unwrap();
        stage.run_for(ms(500));
    }
    stage.join(&link(10, 0, 0.0));
    stage.run_for(secs(2));
    stage.session(0).set_ready(true).unwrap();
    stage.run_for(secs(5));
    assert_eq!(stage.clients[1].game.started_with.as_ref().unwrap().1, [499u32 as u8; 64]);
    stage.finish_clean();
}

#[test]
fn a_pause_halts_everyone_on_one_frame_and_loses_nothing() {
    let mut stage = Stage::new(a_match(3, 3, 60), 1);
    for (delay, input_delay) in [(10, 0), (140, 4), (60, 0)] {
        let client = stage.join_as(&link(delay, 10, 0.05), |config| config.input_delay = input_delay);
        stage.clients[client].game.command_odds = 10;
    }
    stage.join_as(&link(50, 0, 0.0), |config| config.local_seats = 0);
    stage.wait_for_all(Status::Playing);
    assert_eq!(stage.session(3).set_paused(true), Err(CallError::NotAllowed));
    for (pauser, length) in [(1, 60), (0, 1), (2, 3)] {
        stage.run_for(secs(3));
        stage.session(pauser).set_paused(true).unwrap();
        stage.wait_for_all(Status::Paused);
        stage.run_for(secs(length));
        let frame = stage.relay.frame();
        assert!(
            stage
                .clients
                .iter()
                .all(|it| it.session.frame() == frame && it.game.hash == stage.clients[0].game.hash)
        );
        stage.session(0).set_paused(false).unwrap();
        stage.wait_for_all(Status::Playing);
    }
    stage.check_commands_ran(0..3);
    stage.finish_clean();
    assert!(stage.log().iter().all(|cell| !cell.filled));
}

#[test]
fn the_owner_and_the_relay_can_kick() {
    let mut stage = Stage::playing(a_match(4, 4, 20), 4, &link(20, 0, 0.0), 1);
    stage.run_for(secs(2));
    let owner =
        (0..4).find(|&client| Some(stage.seat(client)) == stage.clients[0].session.roster().owner).unwrap();
    let [first, second, last] = [1, 2, 3].map(|offset| (owner + offset) % 4);
    let (seat, address) = (stage.seat(first), stage.clients[second].address);
    assert_eq!(stage.session(last).kick(seat), Err(CallError::NotAllowed));
    stage.session(owner).kick(seat).unwrap();
    let peer = stage.relay.peers().find(|peer| peer.address == address).unwrap().id;
    stage.relay.kick(peer).unwrap();
    assert_eq!(stage.relay.kick(peer), Err(CallError::NotFound));
    stage.run_for(secs(2));
    for kicked in [first, second] {
        assert_eq!(stage.status(kicked), Status::Closed(CloseReason::Left(LeaveReason::Kicked)));
    }
    assert_eq!(stage.log().iter().filter_map(|cell| cell.left).collect::<Vec<_>>(), [LeaveReason::Kicked; 2]);
    stage.finish([owner, last]);
}

#[test]
fn a_late_kick_spares_the_next_player_in_the_seat() {
    for (players, status) in [(2, Status::Playing), (3, Status::Lobby)] {
        for heir_has_entered in [false, true] {
            let (mut stage, near) = (Stage::new(a_match(players, 3, 20), 1), link(20, 0, 0.0));
            let [owner, leaver] = [(); 2].map(|()| {
                let client = stage.join(&near);
                stage.run_for(secs(3));
                client
            });
            stage.wait_for_all(status);
            let seat = stage.seat(leaver);
            stage.clients[owner].set_link(link(20, 0, 1.0));
            stage.session(owner).kick(seat).unwrap();
            stage.session(leaver).leave();
            stage.run_for(secs(1));
            let heir = stage.join(&near);
            stage.clients[heir].game.readies = false;
            assert!(stage.run_until(secs(1), |sim| sim.clients[heir].session.seats().contains(seat)));
            if heir_has_entered {
                stage.wait_for(heir, status);
            } else {
                stage.clients[heir].freeze(secs(1));
            }
            stage.clients[owner].set_link(near);
            stage.run_for(secs(3));
            assert_eq!(stage.status(heir), status);

            stage.session(owner).kick(seat).unwrap();
            stage.wait_for(heir, Status::Closed(CloseReason::Left(LeaveReason::Kicked)));
        }
    }
}

#[test]
fn the_relays_commands_run_once_for_everyone_and_are_limited() {
    let mut stage = Stage::playing(arena(2, 20), 2, &link(80, 0, 0.1), 1);
    assert_eq!(stage.relay.send_command(&[0; 27]), Err(CallError::Length));
    for number in 0..20 {
        stage.relay.send_command(&[number; 26]).unwrap();
        assert_eq!(stage.relay.send_command(b"more"), Err(CallError::Full));
        stage.run_for(ms(700));
    }
    stage.finish_clean();
    let logged = stage.referee().unwrap().logged_commands.iter().map(|(_, seat, bytes)| (*seat, bytes[0]));
    assert!(logged.eq((0..20).map(|number| (None, number))));
}

#[test]
fn a_late_command_moves_to_a_later_frame_and_runs_once() {
    let mut stage = Stage::playing(arena(2, 20), 2, &link(20, 0, 0.0), 1);
    stage.run_for(secs(1));
    stage.clients[0].up.link.loss = 1.0;
    let meant_for = stage.session(0).input_frame().unwrap();
    stage.session(0).send_command(0, &[9; 20]).unwrap();
    assert_eq!(stage.session(0).send_command(0, &[9; 20]), Err(CallError::Full));
    stage.run_for(secs(1));
    stage.clients[0].up.link.loss = 0.0;
    stage.run_for(secs(2));
    stage.finish_clean();
    let [(frame, ..)] = stage.referee().unwrap().logged_commands[..] else { panic!("not exactly once") };
    assert!(frame > meant_for + 5);
}

#[test]
fn the_owner_ends_a_match_even_in_a_pause_with_an_agreed_digest() {
    for paused in [false, true] {
        let mut stage = lobby(a_match(2, 3, 20), &[30, 90]);
        (0..2).for_each(|client| stage.session(client).set_ready(true).unwrap());
        stage.run_for(secs(4));
        stage.relay.set_paused(paused).unwrap();
        stage.run_for(secs(2));
        assert_eq!(stage.session(1).end(), Err(CallError::NotAllowed));
        stage.session(0).end().unwrap();
        assert!(stage.run_until(secs(2), |sim| sim.relay.is_over()));
        stage.finish_clean();
        let late = stage.join(&link(10, 0, 0.0));
        stage.wait_for(late, Status::Closed(CloseReason::Refused(Refusal::Ended)));
    }
}

#[test]
fn a_match_that_everyone_leaves_is_abandoned() {
    let mut stage = Stage::playing(a_match(2, 2, 20), 2, &link(20, 0, 0.0), 1);
    let watcher = stage.join_as(&link(20, 0, 0.0), |config| config.local_seats = 0);
    stage.run_for(secs(5));
    (0..2).for_each(|client| stage.session(client).leave());
    stage.run_for(secs(1));
    assert_eq!(stage.finish([watcher]).reason, EndReason::Abandoned);
}

#[test]
fn a_couch_holds_several_seats_and_has_one_vote() {
    let mut stage = Stage::new(a_match(7, 8, 20), 1);
    for seats in [5, 1, 1] {
        let client = stage.join_as(&link(30, 10, 0.05), |config| config.local_seats = seats);
        stage.clients[client].game.command_odds = 10;
    }
    stage.clients[0].game.corrupt_at = Some(Frame(100));
    stage.run_for(secs(10));
    assert_eq!(stage.session(0).seats().len(), 5);
    assert_eq!(stage.session(0).set_input(5, &[0, 0]), Err(CallError::NotFound));
    assert_eq!(stage.session(0).set_input(4, &[0]), Err(CallError::InputLength));
    stage.check_commands_ran(0..3);
    stage.finish(0..3);
    stage.check_log();
    assert_eq!([0, 1, 2].map(|client| stage.stats(client).resyncs), [1, 0, 0]);
}

#[test]
fn a_trusted_spectator_overrules_every_player() {
    let mut stage = Stage::new(a_match(3, 3, 20), 1);
    stage.screen(
        |applicant| if applicant.ticket() == b"server" { Admission::Trust } else { Admission::Admit },
    );
    let server =
        stage.join_as(&link(1, 0, 0.0), |config| (config.local_seats, config.ticket) = (0, b"server"));
    for _ in 0..3 {
        let client = stage.join(&link(30, 0, 0.0));
        stage.clients[client].game.corrupt_at = Some(Frame(100));
    }
    stage.run_for(secs(15));
    stage.session(server).end().unwrap();
    stage.run_for(secs(1));
    stage.finish(0..4);
    assert_eq!([0, 1, 2, 3].map(|client| stage.stats(client).resyncs), [0, 1, 1, 1]);
    stage.check_states(server);
}

#[test]
fn a_relay_that_shuts_down_tells_everyone() {
    let mut stage = Stage::playing(arena(2, 20), 2, &link(20, 0, 0.3), 1);
    stage.relay.shut_down();
    stage.wait_for_all(Status::Closed(CloseReason::RelayStopped));
}
