//! Inputs that go straight from player to player.

use tickwire::frame_sync::*;
use tickwire::sim::LinkProfile;

use crate::support::*;

/// Players whose way to each other through the relay is `by_relay_ms`, once they have settled.
fn settled(wishes: &[bool], by_relay_ms: u64, direct: Option<LinkProfile>, security: Security) -> Harness {
    let seats = wishes.len() as u8;
    let mut harness = Harness::new(a_match(seats, seats + 1, 60), 1);
    (harness.direct, harness.security) = (direct, security);
    for &wish in wishes {
        harness.join_as(&link(by_relay_ms / 2, 2, 0.0), |config| config.direct_inputs = wish);
    }
    harness.wait_for_all(Status::Playing);
    harness.run_for(secs(3));
    harness
}

fn duel(by_relay_ms: u64, direct_ms: u64) -> Harness {
    settled(&[true; 2], by_relay_ms, Some(link(direct_ms, 2, 0.0)), Security::Encrypted)
}

fn is_direct(harness: &Harness, client: usize, other: usize) -> bool {
    let stats = harness.clients[client].session.seat_stats(harness.seat(other));
    stats.is_some_and(|stats| stats.direct_round_trip.is_some())
}

#[test]
fn direct_inputs_cure_a_detour() {
    for direct_ms in [34, 42, 50, 58, 66, 74, 82] {
        let measure = |mut harness: Harness| {
            let steps = harness.clients[0].game.steps;
            let predicted = harness.predictions(secs(20));
            let steps = (harness.clients[0].game.steps - steps) as f64 / 1200.0;
            harness.finish_clean();
            ((predicted[0] + predicted[1]) / 2.0, steps)
        };
        let halfway = measure(settled(&[false; 2], direct_ms, None, Security::Encrypted));
        let direct = measure(duel(2 * direct_ms, direct_ms));
        println!("{direct_ms} ms: {direct:.2?}, halfway {halfway:.2?}");
        assert!(direct.0 <= halfway.0 + 0.5 && direct.1 <= halfway.1 + 0.4, "{direct:?} against {halfway:?}");
    }
}

#[test]
fn an_automatic_delay_goes_by_the_direct_path() {
    let mut harness = duel(150, 72);
    harness.session(0).set_max_input_delay(10);
    harness.run_for(secs(20));
    assert_eq!(harness.stats(0).input_delay, 3);
    let round_trip =
        harness.clients[0].session.seat_stats(harness.seat(1)).unwrap().direct_round_trip.unwrap();
    assert!((ms(144)..ms(150)).contains(&round_trip), "{round_trip:?}");
}

#[test]
fn only_the_first_four_who_opt_in_are_introduced_and_a_place_passes_on() {
    for security in [Security::Encrypted, Security::Plain] {
        let wishes = [true, false, true, true, true];
        let mut harness = settled(&wishes, 80, Some(link(20, 10, 0.1)), security);
        let late = harness.join_as(&link(40, 0, 0.0), |config| config.direct_inputs = true);
        harness.run_for(secs(4));
        let partners = |harness: &Harness, client| {
            (0..6).filter(|&other| is_direct(harness, client, other)).collect::<Vec<_>>()
        };
        assert_eq!(
            [0, 1, 4, late].map(|client| partners(&harness, client)),
            [vec![2, 3, 4], vec![], vec![0, 2, 3], vec![]]
        );
        assert!(harness.clients[1].direct.is_empty() && harness.clients[late].direct.is_empty());
        harness.session(2).leave();
        harness.run_for(secs(3));
        assert_eq!([0, late].map(|client| partners(&harness, client)), [vec![3, 4, late], vec![0, 3, 4]]);
        harness.finish([0, 1, 3, 4, late]);
        (0..6).for_each(|client| harness.check_states(client));
    }
}

#[test]
fn play_is_unharmed_if_the_path_never_opens_and_the_probes_stop() {
    let [mut hopeful, mut plain] =
        [true, false].map(|wish| settled(&[wish; 2], 100, None, Security::Encrypted));
    let packets = hopeful.session(0).traffic().packets_sent;
    assert!((hopeful.predictions(secs(10))[0] - plain.predictions(secs(10))[0]).abs() < 0.2);
    assert!(hopeful.session(0).traffic().packets_sent - packets < 610);
    assert!(!is_direct(&hopeful, 0, 1));
    hopeful.finish_clean();
}

#[test]
fn a_path_comes_back_after_an_outage_and_after_a_change_of_address() {
    let mut harness = duel(100, 30);
    let set_loss = |harness: &mut Harness, loss| {
        harness
            .clients
            .iter_mut()
            .flat_map(|client| &mut client.direct)
            .for_each(|(_, pipe)| pipe.link.loss = loss);
        harness.run_for(secs(5));
        is_direct(harness, 0, 1)
    };
    assert_eq!([set_loss(&mut harness, 1.0), set_loss(&mut harness, 0.0)], [false, true]);
    for address in [77, 1, 77] {
        harness.clients[1].address = Address::link(address);
        harness.run_for(secs(6));
        assert!(is_direct(&harness, 0, 1) && is_direct(&harness, 1, 0));
        assert!(harness.predictions(secs(1)).iter().all(|&frames| frames < 3.5));
    }
    harness.finish_clean();
}

#[test]
fn hints_for_inputs_that_the_relay_then_fills_are_no_lie() {
    let mut harness = duel(100, 30);
    harness.clients[1].game.change_odds = 1;
    harness.clients[1].up.link.loss = 1.0;
    harness.run_for(secs(2));
    harness.clients[1].up.link.loss = 0.0;
    harness.run_for(secs(3));
    assert!(harness.fills(1) > 0 && is_direct(&harness, 0, 1));
    harness.finish_clean();
}

#[test]
fn a_liar_is_muted_and_changes_no_confirmed_state() {
    let mut harness = settled(&[true; 2], 100, Some(link(30, 0, 0.0)), Security::Plain);
    let (from, steps) = (harness.clients[1].address, harness.clients[0].game.steps);
    // Each hint is handed over with every input changed, in place of the true one.
    harness.run_until(secs(10), |sim| {
        let (now, victim) = (sim.now(), &mut sim.clients[0]);
        while let Some(packet) = victim.direct[0].1.receive(now + secs(1)) {
            let mut packet = packet.to_vec();
            if packet[0] == 0x11 {
                packet[9..].iter_mut().for_each(|byte| *byte ^= 0x55);
            }
            victim.session.handle_direct(victim.local_time(now), from, &packet);
        }
        false
    });
    assert!(!is_direct(&harness, 0, 1));
    assert!(harness.session(0).traffic().strangers > 30, "its packets were still taken");
    assert!(harness.clients[0].game.steps - steps < 600 * 5 / 2, "it went on causing rollbacks");
    harness.finish_clean();
}

#[test]
fn a_third_player_can_neither_read_nor_forge_a_pairs_hints() {
    let mut harness = settled(&[true; 3], 100, Some(link(30, 0, 0.0)), Security::Encrypted);
    let (now, addresses) = (harness.now(), [1, 2].map(|client| harness.clients[client].address));
    let path = harness.clients[0].direct.iter_mut().find(|path| path.0 == addresses[1]).unwrap();
    let packet = path.1.receive(now + secs(1)).unwrap().to_vec();
    let (time, before) = (harness.clients[0].local_time(now), harness.session(0).traffic());
    let dropped = |traffic: Traffic| traffic.forged + traffic.strangers;
    let strays = dropped(harness.session(1).traffic());
    harness.session(0).handle_direct(time, addresses[0], &packet);
    harness.session(1).handle_direct(time, addresses[1], &packet);
    assert_eq!(dropped(harness.session(0).traffic()) - dropped(before), 1);
    assert!(dropped(harness.session(1).traffic()) > strays);
}
