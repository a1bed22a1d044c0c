//! Hosts that crash, stall, leave and come back, on links between machines.

use tickwire::frame_sync::*;
use tickwire::sim::{LinkProfile, Party};

use crate::support::*;

fn party_of(players: usize, config: &NodeConfig<'_>, link: LinkProfile, seed: u64) -> Party<Chronicle> {
    let mut party = Party::on_links(link, seed);
    for name in 0..players {
        party.add(config, Chronicle::new(name)).unwrap();
        party.players[name].game.command_odds = 10;
        party.run_for(ms(700));
    }
    party.wait_for_one_room(secs(10));
    party.run_for(secs(3));
    party
}

fn party(players: usize, seed: u64) -> Party<Chronicle> {
    party_of(players, &NodeConfig::new(room(players as u8 + 1, 20)), link(40, 10, 0.03), seed)
}

#[track_caller]
fn check_nothing_lost(party: &mut Party<Chronicle>) {
    let state = party.check_one_state();
    party.check_durable(0..party.players.len());
    for player in party.on() {
        let game = &party.players[player].game;
        assert_eq!(state.commands[player], [game.sent; 2], "player {player}'s commands");
        assert_eq!(party.count(player, is_reload), 0, "player {player}");
    }
}

#[test]
fn four_players_survive_two_hosts_within_2_s_each_and_lose_nothing() {
    let mut times = Vec::new();
    for seed in 0..40 {
        let mut config = NodeConfig::new(room(4, [20, 60][seed as usize % 2]));
        config.session.record = true;
        config.session.security = if seed < 6 { Security::Encrypted } else { Security::Plain };
        let mut party = party_of(4, &config, link(50, 10, 0.03), seed);
        let seats: Vec<_> = party.players.iter().map(|player| player.session().seats()).collect();
        for wait in [2000, 100] {
            times.push(party.kill_host().as_millis());
            party.run_for(ms(wait));
        }
        check_nothing_lost(&mut party);
        for player in party.on() {
            let (session, entries) = (party.players[player].session(), &party.players[player].game.entries);
            assert_eq!(
                (session.seats(), session.stats().filled_inputs),
                (seats[player], 0),
                "{}",
                story(&party)
            );
            assert!(
                entries[1..].windows(2).all(|pair| !pair[1].0 && pair[1].1 - pair[0].1 == 1),
                "its replay is broken"
            );
        }
    }
    times.sort_unstable();
    println!("{times:?}");
    assert!(times.last() <= Some(&2000), "{times:?}");
}

#[test]
fn a_seat_whose_join_ends_the_log_is_freed_by_the_heir() {
    let mut config = NodeConfig::new(room(5, 20));
    config.session.security = Security::Plain;
    let mut party = party_of(4, &config, link(1, 0, 0.0), 1);
    party.add(&config, Chronicle::new(4)).unwrap();
    (party.players[0].group, party.players[4].group, party.captured) = (1, 1, Some(Vec::new()));
    // One guest hears the host, up to the end of the newcomer's join record. Its listing would come next.
    let is_cut = party.run_until(ms(450), |party| {
        let packets = party.captured.replace(Vec::new()).unwrap();
        packets.iter().filter(|it| (it.0, it.1) == (0, 2)).any(|(_, _, packet)| {
            let join = packet.windows(3).position(|bytes| bytes == [0x81, 5, 4]);
            party.inject(0, 2, &packet[..join.map_or(packet.len(), |start| start + 7)]);
            join.is_some()
        })
    });
    assert!(is_cut);
    party.switch_off(4);
    party.kill_host();
    assert_eq!(party.players[1].session().roster().taken.to_bits(), 0b1111);
    party.add(&config, Chronicle::new(5)).unwrap();
    party.check_one_state();
}

#[test]
fn a_guest_that_has_more_log_for_the_heir_than_its_outbox_holds_sends_it_at_the_usual_pace() {
    let mut config = NodeConfig::new(room(8, 20));
    config.session.security = Security::Plain;
    let mut party = party_of(8, &config, link(20, 0, 0.0), 1);
    party.players.iter_mut().for_each(|player| player.game.command_odds = 1);
    party.players[1].group = 1;
    party.run_for(ms(400));
    party.switch_off(0);
    (party.players[1].group, party.captured) = (0, Some(Vec::new()));
    party.run_for(secs(3));
    let packets = party.captured.take().unwrap();
    let is_tail = |packet: &[u8]| packet.windows(2).any(|bytes| bytes == [0x8F, 48]);
    assert!(party.host() == 1 && packets.iter().any(|it| is_tail(&it.2)), "{}", story(&party));
    assert!(packets.len() < 2000, "{}", packets.len());
    check_nothing_lost(&mut party);
}

#[test]
fn the_game_is_told_of_the_silence_and_of_the_new_host() {
    let mut party = party(3, 1);
    let roster = party.players[2].session().roster();
    assert_eq!((roster.host, roster.heirs.to_bits()), (Some(0), 0b110));
    let (start, token) = (party.now(), party.players[2].session().resume_token());
    party.kill_host();
    party.run_for(secs(1));
    let events = party.players[2].events.iter().filter(|(time, _)| *time > start);
    let told: Vec<_> = events
        .filter(|it| !matches!(it.1, Event::Checkpoint { .. } | Event::Agreed { .. } | Event::Roster))
        .collect();
    assert!(
        matches!(
            told[..],
            [(_, Event::RelaySilent), (_, Event::HostChanged { seat: 1, .. }), (_, Event::RelayBack)]
        ),
        "{told:?}"
    );
    assert!(told[0].0 - start < ms(700));
    let session = party.players[2].session();
    assert_eq!((session.roster().host, session.roster().lagging.to_bits()), (Some(1), 1));
    assert!(session.resume_token() != token);
    assert!((0..20).contains(&(session.confirmed_frame() - session.durable_frame())));
    party.run_for(secs(15));
    assert_eq!(party.players[2].session().roster().taken.to_bits(), 0b110, "the old host times out");
}

#[test]
fn a_host_that_leaves_hands_over_at_once_with_nobody_rewound() {
    for (players, seed) in [(2, 1), (3, 2), (5, 3)] {
        let mut party = party(players, seed);
        for _ in 1..players {
            let (host, start) = (party.host(), party.now());
            let last = party.players[host].session().frame() + 4;
            party.players[host].session_mut().leave();
            assert!(party.run_until(secs(2), |party| party.status(host)
                == Status::Closed(CloseReason::Left(LeaveReason::Quit))));
            party.switch_off(host);
            assert!(party.run_until(secs(2), |party| {
                party.on().iter().all(|&it| party.players[it].session().confirmed_frame() > last)
            }));
            println!("{:?}", party.now() - start);
            party.run_for(secs(1));
            assert_eq!(party.players[party.host()].session().roster().taken.len(), party.on().len() as u8);
        }
        check_nothing_lost(&mut party);
        assert_eq!(party.count(players - 1, |event| *event == Event::RelaySilent), 0);
    }
}

#[test]
fn a_host_that_stalls_is_replaced_and_comes_back_to_its_seat_rewound() {
    let mut party = party(4, 1);
    party.freeze(0, secs(4));
    party.run_for(secs(4));
    party.wait_for_one_room(secs(8));
    party.check_one_state();
    party.check_durable(0..party.players.len());
    assert_eq!((party.host(), party.players[0].session().seats().to_bits()), (1, 1));
    assert_eq!([0, 1, 2, 3].map(|player| party.count(player, is_rewound)), [1, 0, 0, 0]);
    party.kill_host();
    assert_eq!(party.host(), 0, "it is an heir like any other");
    party.check_one_state();
}

#[test]
fn a_minority_does_not_depose_a_host_and_one_that_stays_with_it_is_rewound() {
    for (apart, host, rewound) in
        [(&[3][..], 0, &[][..]), (&[3, 4], 0, &[]), (&[2, 3, 4], 2, &[0, 1]), (&[1, 2, 3, 4], 1, &[0])]
    {
        let mut party = party(5, 2);
        apart.iter().for_each(|&player| party.players[player].group = 1);
        party.run_for(secs(5));
        party.players.iter_mut().for_each(|player| player.group = 0);
        party.run_for(secs(8));
        party.check_one_state();
        party.check_durable(0..party.players.len());
        assert_eq!((party.host(), party.on().len()), (host, 5), "{apart:?}");
        assert_eq!((0..5).filter(|&player| party.count(player, is_rewound) > 0).collect::<Vec<_>>(), rewound);
    }
}

#[test]
fn a_lone_guest_waits_for_the_timeout_and_then_plays_on_alone() {
    let mut party = party(2, 1);
    party.players[1].group = 1;
    party.run_for(secs(10));
    party.players[1].group = 0;
    party.run_for(secs(2));
    assert_eq!((party.host(), party.count(1, is_rewound)), (0, 0));
    assert!((secs(15)..secs(18)).contains(&party.kill_host()));
    party.check_one_state();
    assert_eq!(party.players[1].session().roster().taken.to_bits(), 0b10);
}

#[test]
fn guests_who_are_far_from_each_other_still_choose_a_host() {
    for (to_host_ms, between_ms) in [(300, 300), (500, 500), (20, 400)] {
        let mut config = NodeConfig::new(room(4, 20));
        (config.session.security, config.session.room.window) = (Security::Plain, secs(2));
        let mut party = party_of(4, &config, link(to_host_ms, 0, 0.03), 1);
        party.link.delay = ms(between_ms);
        assert!(party.kill_host() < secs(14), "{}", story(&party));
        party.check_one_state();
    }
}

#[test]
fn the_first_heir_may_die_with_the_host() {
    let mut party = party(5, 1);
    party.switch_off(1);
    assert!(party.kill_host() < secs(3));
    assert_eq!(party.host(), 2);
    check_nothing_lost(&mut party);
}

#[test]
fn an_heir_that_is_behind_fetches_the_rest_of_the_log() {
    let mut party = party(4, 1);
    party.players[1].group = 1;
    party.run_for(ms(400));
    party.switch_off(0);
    party.run_for(ms(100));
    party.players[1].group = 0;
    party.wait_for_one_room(secs(3));
    assert_eq!(party.host(), 1);
    check_nothing_lost(&mut party);
}

#[test]
fn a_newcomer_a_spectator_and_a_reset_host_join_under_the_new_one() {
    let (mut party, mut config) = (party(4, 1), NodeConfig::new(room(5, 20)));
    config.session.local_seats = 0;
    let watcher = party.add(&config, Chronicle::new(4)).unwrap();
    party.run_for(secs(2));
    party.kill_host();
    config.session.local_seats = 1;
    party.add(&config, Chronicle::new(5)).unwrap();
    party.reset(0, &config, Chronicle::new(6)).unwrap();
    party.wait_for_one_room(secs(6));
    party.check_one_state();
    assert_eq!((party.on().len(), party.players[watcher].session().roster().taken.len()), (6, 5));
}

#[test]
fn a_match_moves_in_its_lobby_in_a_pause_and_after_its_end() {
    let mut config = NodeConfig::new(room(6, 20));
    (config.session.room.mode, config.session.room.min_players) = (Mode::Match, 4);
    let mut party = Party::on_links(link(30, 5, 0.02), 1);
    for name in 0..6 {
        party.add(&config, Chronicle::new(name)).unwrap();
        party.players[name].game.readies = false;
        party.run_for(ms(700));
    }
    let all = |party: &Party<Chronicle>, is_wanted: fn(Status) -> bool| {
        party.on().iter().all(|&it| is_wanted(party.status(it)))
    };
    let pass_on = |party: &mut Party<Chronicle>| {
        let host = party.host();
        party.players[host].session_mut().leave();
        party.run_for(secs(2));
        assert_eq!(party.host(), host + 1);
    };
    party.players[0].session_mut().set_settings(b"dunes").unwrap();
    party.run_for(secs(1));
    party.switch_off(0);
    party.players.iter_mut().for_each(|player| player.game.readies = true);
    party.wait_for_one_room(secs(20));
    assert_eq!(party.players[5].session().roster().settings, b"dunes");

    party.run_for(secs(3));
    party.players[4].session_mut().set_paused(true).unwrap();
    party.run_for(secs(1));
    let frame = party.players[5].session().frame();
    party.switch_off(1);
    party.run_for(secs(3));
    assert!(all(&party, |status| status == Status::Paused) && party.players[5].session().frame() == frame);
    party.players[5].session_mut().set_paused(false).unwrap();
    party.check_one_state();

    party.run_for(secs(15));
    party.players[2].session_mut().end().unwrap();
    party.run_for(secs(2));
    pass_on(&mut party);
    assert!(all(&party, |status| matches!(status, Status::Ended(Ending { digest: Some(_), .. }))));
    party.on().into_iter().for_each(|player| party.players[player].session_mut().rematch().unwrap());
    party.add(&config, Chronicle::new(6)).unwrap();
    party.run_for(secs(1));
    party.reset(6, &config, Chronicle::new(7)).unwrap();
    party.check_one_state();
    pass_on(&mut party);
    party.check_one_state();
}

#[test]
fn only_a_willing_node_with_the_same_rules_is_an_heir_and_others_still_follow() {
    let mut party = party_of(1, &NodeConfig::new(room(5, 20)), link(20, 0, 0.0), 1);
    let changes: [fn(&mut NodeConfig<'_>); 3] =
        [|it| it.may_host = false, |it| it.session.room.hold_time = ms(1), |_| {}];
    for (name, change) in changes.into_iter().enumerate() {
        let mut config = NodeConfig::new(room(5, 20));
        change(&mut config);
        party.add(&config, Chronicle::new(name + 1)).unwrap();
        party.run_for(secs(1));
    }
    assert_eq!(party.players[1].session().roster().heirs.to_bits(), 0b1000);
    assert!(party.kill_host() < secs(2) && party.host() == 3);
    check_nothing_lost(&mut party);
}

#[test]
fn a_kicked_player_cannot_take_its_seat_back_from_an_heir() {
    let mut config = NodeConfig::new(room(4, 20));
    config.session.room.mode = Mode::Match;
    config.session.room.min_players = 4;
    let mut party = party_of(4, &config, link(20, 0, 0.0), 1);
    party.players[3].group = 1;
    party.players[0].session_mut().kick(3).unwrap();
    party.run_for(ms(300));
    party.switch_off(0);
    party.players[3].group = 0;
    party.run_for(secs(10));
    assert_eq!((party.host(), party.players[2].session().roster().taken.to_bits()), (1, 0b111));
    assert_eq!(party.players[1].node().relay().unwrap().peers().count(), 2);
}
