//! How much each player predicts, and what spares it that.

use tickwire::frame_sync::*;
use tickwire::sim::LinkProfile;
use tickwire::time::Duration;

use crate::support::*;

/// Players at these one-way delays from the relay, once they have settled.
fn settled(delays_ms: &[u64], change: impl Fn(usize, &mut SessionConfig<'_>)) -> Harness {
    let seats = delays_ms.len() as u8;
    let mut harness = Harness::new(a_match(seats, seats, 60), 1);
    for (index, &delay) in delays_ms.iter().enumerate() {
        harness.join_as(&link(delay, 0, 0.0), |config| change(index, config));
    }
    harness.wait_for_all(Status::Playing);
    harness.run_for(secs(2));
    harness
}

#[test]
fn a_frame_leaves_the_relay_as_soon_as_it_is_complete() {
    // Each leg is 24.5 ms, which is under three frames in all only if nothing waits for the relay's tick.
    let mut harness =
        Harness::playing(arena(2, 60), 2, &LinkProfile::with_delay(Duration::from_micros(24_500)), 1);
    harness.run_for(secs(3));
    let packets = harness.relay.traffic().packets_sent;
    assert_eq!(harness.predictions(secs(10)), [3.0; 2]);
    assert_eq!(harness.relay.traffic().packets_sent - packets, 2 * 600, "one packet a frame for each");
}

#[test]
fn two_players_share_the_prediction_wherever_the_relay_is() {
    for total in [20, 35, 50, 60, 83, 120] {
        let halfway = settled(&[total / 2, total - total / 2], |_, _| {}).predictions(secs(5));
        for near in [0, 1, 3, total / 4] {
            let mut harness = settled(&[near, total - near], |_, _| {});
            let predicted = harness.predictions(secs(5));
            println!("{near} + {} ms: {predicted:.2?}, halfway {halfway:.2?}", total - near);
            assert!((predicted[0] - predicted[1]).abs() <= 1.0, "{predicted:?} at {near} of {total} ms");
            assert!(predicted.iter().all(|&frames| frames <= halfway[0] + 1.0), "{predicted:?}");
            assert_eq!(harness.fills(0) + harness.fills(1), 0);
        }
    }
}

#[test]
fn a_duel_is_even_on_rough_links_and_with_two_players_at_the_host() {
    for local_seats in [1, 2] {
        let mut harness = Harness::new(arena(3, 60), 2);
        harness.join_as(&link(0, 0, 0.0), |config| config.local_seats = local_seats);
        harness.join(&link(50, 6, 0.01));
        harness.run_for(secs(8));
        let predicted = harness.predictions(secs(30));
        assert!((predicted[0] - predicted[1]).abs() <= 0.5 && predicted[1] < 4.5, "{predicted:?}");
        harness.finish_clean();
    }
}

#[test]
fn a_host_predicts_as_much_as_its_median_guest_and_one_distant_player_drags_nobody() {
    let mut harness = settled(&[0, 20, 30, 60], |_, _| {});
    assert_eq!(
        harness.predictions(secs(5)).iter().map(|it| it.round()).collect::<Vec<_>>(),
        [4.0, 3.0, 4.0, 8.0]
    );
    harness.finish_clean();
    for near in [0, 7, 15] {
        let predicted = settled(&[near, near, near, 100], |_, _| {}).predictions(secs(5));
        assert!(predicted[..3].iter().all(|&frames| frames <= 2.0), "{predicted:?}");
    }
}

#[test]
fn input_delay_spares_the_player_who_takes_it() {
    for (delay, spared) in [(0, 4.0), (1, 3.0), (3, 1.0), (4, 0.0), (9, 0.0)] {
        let mut harness = settled(&[30, 30], |player, config| config.input_delay = [delay, 0][player]);
        assert_eq!(harness.predictions(secs(5)), [spared, 4.0], "a delay of {delay}");
        assert_eq!(harness.stats(0).rollbacks > 0, spared > 0.0);
        harness.finish_clean();
    }
}

#[test]
fn an_automatic_delay_follows_the_ping_a_frame_at_a_time_within_its_limits() {
    let mut harness = settled(&[37, 37], |_, config| (config.input_delay, config.max_input_delay) = (1, 6));
    assert_eq!(
        (harness.stats(0).input_delay, harness.predictions(secs(2))),
        (3, vec![2.0; 2]),
        "from the start"
    );
    for (one_way, expected) in [(120, &[3, 4, 5, 6][..]), (4, &[6, 5, 4, 3, 2, 1])] {
        harness.clients.iter_mut().for_each(|client| client.set_link(link(one_way, 0, 0.0)));
        let mut changes = vec![(harness.now(), harness.stats(0).input_delay)];
        harness.run_until(secs(30), |sim| {
            changes.push((sim.now(), sim.clients[0].session.stats().input_delay));
            changes.dedup_by_key(|change| change.1);
            false
        });
        assert_eq!(changes.iter().map(|change| change.1).collect::<Vec<_>>(), expected);
        assert!(changes.windows(2).all(|pair| pair[1].0 - pair[0].0 >= ms(1950)));
    }
    assert_eq!(harness.fills(0) + harness.fills(1), 0);
    harness.finish_clean();
}

#[test]
fn a_host_takes_the_same_automatic_delay_as_its_guest() {
    let harness = settled(&[0, 75], |_, config| config.max_input_delay = 8);
    assert_eq!([0, 1].map(|client| harness.stats(client).input_delay), [3; 2]);
}

#[test]
fn each_seat_has_its_ping_and_frame_advantage() {
    let mut harness = settled(&[10, 40], |player, config| config.input_delay = [2, 0][player]);
    let watcher = harness.join_as(&link(5, 0, 0.0), |config| config.local_seats = 0);
    harness.run_for(secs(2));
    let of = |client: usize, player: usize| {
        let stats = harness.clients[client].session.seat_stats(harness.seat(player)).unwrap();
        ((stats.round_trip.as_micros() + 500) / 1000, stats.frame_advantage.to_f64().round())
    };
    assert_eq!([of(0, 0), of(0, 1), of(1, 0), of(1, 1)], [(20, 0.0), (80, -2.0), (20, 2.0), (80, 0.0)]);
    assert_eq!([of(watcher, 0).0, of(watcher, 1).0], [20, 80]);
    let seat = harness.seat(1);
    harness.session(1).leave();
    harness.run_for(secs(1));
    assert_eq!(harness.session(0).seat_stats(seat), None);
}
