//! Every confirmed state is the game applied to a prefix of the relay's log.

use tickwire::frame_sync::*;

use crate::support::*;

#[test]
#[ignore = "long; run .ci/long"]
fn any_number_of_players_agree_on_any_network() {
    let networks = [(0, 0, 0.0), (25, 10, 0.02), (150, 60, 0.1), (300, 0, 0.25), (300, 50, 0.25)];
    let mut seed = 0;
    for players in [1, 2, 3, 5, 8, 16] {
        for tick_hz in [20, 60] {
            for (delay, jitter, loss) in networks {
                seed += 1;
                println!("{players} players, {tick_hz} Hz, {delay} ms, {loss} loss");
                let mut network = link(delay, jitter, loss);
                (network.duplication, network.reordering) = (loss / 2.0, loss / 2.0);
                let mut harness = Harness::new(arena(players, tick_hz), seed);
                for player in 0..players {
                    let client = harness.join_as(&network, |config| config.save_slots = 2 + player % 3);
                    harness.clients[client].set_drift([10_000, -10_000, 0][client % 3]);
                    harness.clients[client].game.command_odds = 15;
                }
                harness.wait_for_all(Status::Playing);
                harness.run_for(secs(15));
                harness.check_commands_ran(0..players.into());
                harness.finish_clean();
                let fills = harness.log().iter().filter(|cell| cell.filled).count();
                assert!(
                    fills * 100 <= harness.log().len(),
                    "{fills} of {} inputs were filled",
                    harness.log().len()
                );
                assert!(
                    harness.clients.iter().all(|client| client.findings.frames > 20 * u64::from(tick_hz))
                );
            }
        }
    }
}

/// Frame numbers wrap early on. Offsets and sequence numbers start just below their wraps and go round their
/// 16 bits many times; ping stamps and the clock's anchor turn over after about an hour.
#[test]
#[ignore = "long; run .ci/long"]
fn agreement_outlasts_every_counters_wrap() {
    let mut config = RelayConfig::new(arena(3, 30));
    config.first_frame = Frame(u32::MAX - 400);
    config.key = Some(tickwire::auth::Key::from_phrase("wrap"));
    let mut harness = Harness::with_relay(config, 1);
    for wait in [1, 12, 75 * 60] {
        let client = harness.join_as(&link(40, 20, 0.1), |session| session.key = config.key);
        harness.clients[client].game.command_odds = 500;
        harness.run_for(secs(wait));
    }
    harness.check_commands_ran(0..3);
    harness.finish_clean();
    assert!(harness.clients[0].session.traffic().packets_sent > 2 << 16);
    assert_eq!(harness.log().iter().filter(|cell| cell.filled).count(), 0);
}

#[test]
fn the_same_seed_gives_the_same_run() {
    let run = |seed| {
        let mut harness = Harness::playing(arena(2, 20), 2, &link(30, 30, 0.2), seed);
        harness.run_for(secs(5));
        (harness.clients[0].game.hash, harness.stats(0))
    };
    assert_eq!(run(1), run(1));
    assert_ne!(run(1), run(2));
}

#[test]
fn a_gap_is_filled_with_held_bits_and_then_the_neutral_input() {
    let mut room = arena(2, 20);
    (room.held, room.neutral, room.hold_time) = (&[0x0F, 0xFF], &[0x80, 0x01], ms(150));
    let mut harness = Harness::playing(room, 2, &link(10, 0, 0.0), 1);
    harness.clients[0].game.change_odds = 1;
    harness.run_for(secs(2));
    harness.clients[0].freeze(secs(2));
    harness.run_for(secs(4));
    let cells: Vec<_> = harness.log().iter().filter(|cell| cell.seat == harness.seat(0)).collect();
    let gap = cells.iter().position(|cell| cell.filled).unwrap();
    let last = cells[gap - 1].bytes.clone().unwrap();
    let held = vec![last[0] & 0x0F | 0x80, last[1]];
    let fills: Vec<_> = cells[gap..gap + 5].iter().map(|cell| cell.bytes.clone().unwrap()).collect();
    assert_eq!(fills, [held.clone(), held.clone(), held, vec![0x80, 1], vec![0x80, 1]]);
    assert_eq!(harness.stats(0).filled_inputs as usize, harness.fills(0));
    harness.finish_clean();
}

#[test]
fn a_silent_seat_stops_deepening_rollbacks_after_a_second() {
    let mut harness = Harness::playing(arena(2, 60), 2, &link(10, 0, 0.0), 1);
    harness.clients[0].freeze(secs(5));
    let mut depth_after = |span| {
        harness.run_for(span);
        harness.session(1).frame() - harness.session(1).confirmed_frame()
    };
    assert!(depth_after(secs(1)) >= 30);
    assert!(depth_after(secs(1)) <= 3);
}

#[test]
fn guesses_for_a_lagging_player_vanish_when_its_leave_seals_many_frames_at_once() {
    let mut harness = Harness::playing(arena(2, 60), 2, &link(10, 0, 0.0), 1);
    harness.clients[1].freeze(secs(5));
    harness.run_for(ms(400));
    let peer = harness.relay.peers().find(|peer| peer.address == harness.clients[1].address).unwrap();
    harness.relay.kick(peer.id).unwrap();
    harness.run_for(secs(1));
    harness.check_states(0);
}

#[test]
fn an_empty_arena_stops_counting_and_goes_on_from_there() {
    let mut harness = Harness::playing(arena(2, 20), 1, &link(20, 0, 0.0), 1);
    harness.run_for(secs(13));
    harness.session(0).leave();
    harness.wait_for(0, Status::Closed(CloseReason::Left(LeaveReason::Quit)));
    let frame = harness.relay.frame();
    harness.run_for(secs(100));
    assert_eq!(harness.relay.frame(), frame);

    let next = harness.join(&link(20, 0, 0.0));
    harness.run_for(secs(5));
    assert_eq!(harness.log().iter().rfind(|cell| cell.joined).unwrap().frame, frame);
    assert_eq!(harness.fills(next), 0);
    harness.finish([next]);
}

#[test]
fn a_spectator_never_predicts_and_moves_smoothly() {
    let mut harness = Harness::playing(arena(2, 60), 2, &link(30, 10, 0.0), 1);
    let watcher = harness.join_as(&link(80, 10, 0.0), |config| config.local_seats = 0);
    harness.run_for(secs(3));
    let before = harness.stats(watcher);
    harness.run_for(secs(20));
    let after = harness.stats(watcher);
    assert_eq!((after.rollbacks, after.replayed_steps), (0, 0));
    assert!(after.stalls - before.stalls < 12, "{} stalls", after.stalls - before.stalls);
    harness.finish_clean();
}

#[test]
#[ignore = "long; run .ci/long"]
fn two_slots_cost_little_more_than_a_full_ring() {
    for (change_odds, delay) in [(6, 25), (6, 100), (2, 50), (30, 100)] {
        let mut harness = Harness::new(arena(4, 60), 1);
        for slots in [2, 64, 2, 64] {
            let client = harness.join_as(&link(delay, 0, 0.0), |config| config.save_slots = slots);
            harness.clients[client].game.change_odds = change_odds;
        }
        harness.run_for(secs(120));
        let steps =
            |clients: [usize; 2]| clients.map(|it| harness.clients[it].game.steps).iter().sum::<u64>() as f64;
        let ratio = steps([0, 2]) / steps([1, 3]);
        println!("1 in {change_odds}, {delay} ms: {ratio:.3}");
        assert!((1.0..1.3).contains(&ratio), "{ratio}");
        harness.finish_clean();
    }
}

#[test]
fn a_four_player_session_needs_under_4_kib_beyond_its_save_slots() {
    const CONFIG: SessionConfig = SessionConfig::new(RoomConfig::new(GAME_ID, 2, 256));
    let mut memory = [0; CONFIG.memory_bytes()];
    let beyond = size_of::<Session>() + memory.len() - 256 * usize::from(CONFIG.save_slots);
    println!("{} in the session, {beyond} in all", size_of::<Session>());
    // Most of it is keys and the handshake. `tests/firmware/limits` has the figures for a Cortex-M.
    assert!(beyond <= 4000, "{beyond} bytes");

    let needed = memory.len();
    assert_eq!(
        Session::new(&CONFIG, [1; 32], &mut memory[..needed - 16]).unwrap_err(),
        ConfigError::Memory { needed }
    );
    assert!(Session::new(&CONFIG, [1; 32], &mut memory).is_ok());
}
