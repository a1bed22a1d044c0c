//! Handhelds on one channel.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::math::Rng;
use tickwire::radio::Station;
use tickwire::sim::Party;
use tickwire::time::Duration;

use crate::support::*;

pub fn config(room: RoomConfig<'static>, is_tagged: bool) -> NodeConfig<'static> {
    let mut config = Station::config(room);
    config.session.security = if is_tagged { Security::Tagged } else { Security::Plain };
    config.session.key = is_tagged.then(|| Key::from_phrase("playground"));
    config
}

/// Switches on `players`, each up to `gap_ms` after the last.
fn switch_on(party: &mut Party<Chronicle>, config: &NodeConfig<'_>, players: usize, gap_ms: u32, seed: u64) {
    let mut rng = Rng::new(seed);
    for _ in 0..players {
        party.run_for(Duration::from_micros(rng.below(gap_ms * 1000 + 1).into()));
        party.add(config, Chronicle::new(party.players.len())).unwrap();
    }
}

#[test]
#[ignore = "long; run .ci/long"]
fn two_to_eight_who_start_at_random_times_play_in_one_room_within_2_s_with_no_fill() {
    let mut slowest = Vec::new();
    for players in 2..=8 {
        let mut times = Vec::new();
        for seed in 0..setting("RADIO_SEEDS", 24) {
            let (mut party, gap_ms) = (Party::on_radio(0.0, seed), [0, 100, 600, 3000][seed as usize % 4]);
            switch_on(&mut party, &config(room(players, 20), seed % 3 == 0), players.into(), gap_ms, seed);
            times.push((party.wait_for_one_room(secs(10)).as_millis(), seed));
            party.run_for(secs(4));
            assert_eq!(party.check_one_state().fills, 0, "seed {seed}: {}", story(&party));
        }
        slowest.push(times.into_iter().max().unwrap());
    }
    println!("{slowest:?}");
    assert!(slowest.iter().all(|&(millis, _)| millis <= 2000), "{slowest:?}");
}

#[test]
fn four_at_20_hz_take_under_3_percent_of_the_air_and_hardly_ever_collide() {
    for (players, tick_hz, is_tagged, most) in [
        (4, 20, false, 0.03),
        (4, 20, true, 0.03),
        (8, 20, false, 0.05),
        (8, 20, true, 0.07),
        (4, 60, false, 0.06),
        (4, 60, true, 0.08),
    ] {
        let mut party = Party::on_radio(0.0, 1);
        switch_on(&mut party, &config(room(players, tick_hz), is_tagged), players.into(), 300, 1);
        party.run_for(secs(5));
        let before = party.air().unwrap();
        party.run_for(secs(40));
        let after = party.air().unwrap();
        let share = (after.time - before.time).as_micros() as f64 / 40e6;
        let (frames, collisions) = (after.frames - before.frames, after.collisions - before.collisions);
        println!(
            "{players} at {tick_hz} Hz: {:.2}% of the air, {collisions} of {frames} frames collide",
            100.0 * share
        );
        assert!(share < most && collisions * 50 < frames);
        assert_eq!(party.check_one_state().fills, 0);
    }
}

#[test]
fn any_one_can_be_switched_off_and_on_again() {
    let mut times = Vec::new();
    for seed in 0..setting("RADIO_SEEDS", 20) {
        let (mut party, config) = (Party::on_radio(0.03, seed), config(room(4, 20), seed % 2 == 0));
        switch_on(&mut party, &config, 4, 500, seed);
        party.run_for(secs(5));
        let (first, game) = (party.host(), party.players[party.host()].game.state.seed);
        times.push(party.kill_host().as_millis());
        party.run_for(secs(seed % 3));
        let second = party.host();
        times.push(party.kill_host().as_millis());
        assert!(times.iter().all(|&millis| millis <= 2000), "seed {seed}: {times:?}{}", story(&party));
        for (name, player) in [first, second].into_iter().enumerate() {
            party.reset(player, &config, Chronicle::new(4 + name)).unwrap();
        }
        party.wait_for_one_room(secs(20));
        assert_eq!(
            (party.check_one_state().seed, party.on().len()),
            (game, 4),
            "seed {seed}: {}",
            story(&party)
        );
        party.check_durable(0..party.players.len());
    }
    times.sort_unstable();
    println!("{times:?}");
}

#[test]
fn a_host_that_is_reset_at_once_does_not_take_the_game_with_it() {
    for seed in 0..10 {
        let (mut party, config) = (Party::on_radio(0.03, seed), config(room(4, 20), true));
        switch_on(&mut party, &config, 4, 500, seed);
        party.run_for(secs(5));
        let (host, game) = (party.host(), party.players[party.host()].game.state.seed);
        party.reset(host, &config, Chronicle::new(4)).unwrap();
        party.run_for(secs(1));
        party.wait_for_one_room(secs(6));
        assert_eq!((party.check_one_state().seed, party.on().len()), (game, 4), "seed {seed}");
    }
}

#[test]
fn of_two_groups_that_meet_the_smaller_joins_the_larger_if_there_are_seats() {
    for (sizes, seats, rooms) in
        [([2, 3], 8, 1), ([3, 3], 6, 1), ([1, 1], 2, 1), ([4, 4], 8, 1), ([2, 3], 4, 2)]
    {
        let (mut party, config) = (Party::on_radio(0.02, 1), config(room(seats, 20), false));
        for (group, size) in sizes.into_iter().enumerate() {
            for _ in 0..size {
                let player = party.add(&config, Chronicle::new(party.players.len())).unwrap();
                party.players[player].group = group as u8;
            }
        }
        party.run_for(secs(6));
        let larger = party.players.last().unwrap().game.state.seed;
        party.players.iter_mut().for_each(|player| player.group = 0);
        party.run_for(secs(3));
        assert_eq!(
            party.players.iter().filter(|player| player.is_hosting()).count(),
            rooms,
            "{sizes:?}{}",
            story(&party)
        );
        if rooms == 1 {
            assert!(party.is_one_room());
            assert!(party.check_one_state().seed == larger || sizes[0] == sizes[1]);
        }
    }
}

#[test]
fn other_games_keys_and_matches_under_way_are_left_alone() {
    let mut a_match = room(4, 20);
    (a_match.mode, a_match.min_players) = (Mode::Match, 2);
    let mut party = Party::on_radio(0.0, 1);
    switch_on(&mut party, &config(a_match, false), 2, 100, 1);
    party.wait_for_one_room(secs(4));
    switch_on(&mut party, &config(a_match, false), 1, 0, 1);
    switch_on(&mut party, &config(a_match, true), 1, 0, 1);
    a_match.game_id += 1;
    switch_on(&mut party, &config(a_match, false), 1, 0, 1);
    party.run_for(secs(5));
    assert_eq!(
        party.players.iter().map(|it| it.session().roster().taken.len()).collect::<Vec<_>>(),
        [2, 2, 1, 1, 1]
    );
}

#[test]
fn two_rooms_share_a_channel_however_their_ticks_fall() {
    let mut other = room(2, 20);
    other.game_id += 1;
    for seed in 0..setting("RADIO_SEEDS", 80) {
        let mut party = Party::on_radio(0.0, seed);
        for room in [room(2, 20), other] {
            switch_on(&mut party, &config(room, false), 2, 0, seed);
        }
        party.run_for(secs(5));
        let is_well = |it: usize| {
            party.status(it) == Status::Playing
                && party.count(it, |event| *event == Event::RelaySilent) == 0
                && party.players[it].session().roster().taken.len() == 2
        };
        assert!((0..4).all(is_well), "seed {seed}: {}", story(&party));
    }
}

#[test]
fn the_busiest_rooms_that_a_station_takes_play_and_move() {
    for (seats, tick_hz) in [(8, 30), (6, 40), (4, 60), (3, 80), (2, 120)] {
        let (mut party, busiest) = (Party::on_radio(0.0, 1), config(room(seats, tick_hz), true));
        switch_on(&mut party, &busiest, seats.into(), 300, 1);
        party.run_for(secs(5));
        assert_eq!(party.check_one_state().fills, 0, "{seats} at {tick_hz} Hz");
        assert!(seats == 2 || party.kill_host() < secs(3), "{seats} at {tick_hz} Hz{}", story(&party));
        let error = Station::owned(&config(room(seats, tick_hz + 1), true), 1, [0; 32]).unwrap_err();
        assert_eq!(error.to_string(), format!("the tick rate in Hz must be from 1 to {tick_hz}"));
    }
    let error = Station::owned(&config(room(9, 20), true), 1, [0; 32]).unwrap_err();
    assert_eq!(error.to_string(), "the number of seats must be from 1 to 8");
}

#[test]
fn a_station_must_be_told_that_it_goes_unencrypted() {
    let error = Station::owned(&Station::config(room(4, 20)), 1, [0; 32]).unwrap_err();
    assert!(error.to_string().contains("tagged or plain"), "{error}");
}

#[test]
fn a_host_that_stalls_while_it_redirects_its_guests_sleeps_again() {
    let (mut party, config) = (Party::on_radio(0.0, 1), config(room(4, 20), false));
    for players in [1, 2] {
        switch_on(&mut party, &config, players, 0, 1);
        party.players[0].group = 1;
        party.run_for(secs(2));
    }
    party.players[0].group = 0;
    assert!(party.run_until(secs(2), |party| !party.players[0].is_hosting()));
    party.run_for(ms(100));
    party.freeze(0, secs(1));
    let mut wakes = 0;
    party.run_until(secs(2), |_| {
        wakes += 1;
        wakes > 5000
    });
    assert!(wakes <= 5000);
}
