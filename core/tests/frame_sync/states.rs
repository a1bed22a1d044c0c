//! A game's own digest, both states of a desync, and large snapshots.

use tickwire::auth::Digest;
use tickwire::frame_sync::*;
use tickwire::math::{Fixed, Rng};

use crate::support::*;

fn emulators(room: RoomConfig<'static>) -> Harness {
    let (mut harness, mut referee) = (Harness::new(room, 1), Tally::new(&room, 0));
    referee.is_emulator = true;
    harness.audit(referee);
    harness
}

fn add_emulator(harness: &mut Harness, save_slots: u8) -> usize {
    let client = harness.join_as(&link(40, 10, 0.02), |config| config.save_slots = save_slots);
    harness.clients[client].game.is_emulator = true;
    client
}

#[test]
fn emulators_whose_saves_differ_agree_by_their_own_digests_and_take_joiners() {
    for (checkpoint_ms, save_slots) in [(2000, 8), (2000, 2), (0, 8), (50, 3)] {
        let mut room = arena(3, 60);
        room.checkpoint_interval = ms(checkpoint_ms);
        let mut harness = emulators(room);
        for wait in [0, 12, 5] {
            add_emulator(&mut harness, save_slots);
            harness.run_for(secs(wait));
        }
        let ending = harness.finish(0..3);
        assert_eq!(
            (ending.digest, harness.desyncs()),
            (Some(Digest::own(harness.referee().unwrap().hash)), 0)
        );
        (0..3).for_each(|client| harness.check_states(client));
        assert!(harness.clients[2].findings.frames < 600, "it started from the snapshot");
    }
}

#[test]
fn a_spectator_digests_a_last_frame_that_it_has_saved_already() {
    let mut harness = emulators(a_match(1, 1, 60));
    add_emulator(&mut harness, 8);
    let watcher = harness.join_as(&link(20, 0, 0.0), |config| config.local_seats = 0);
    harness.clients[watcher].game.is_emulator = true;
    harness.run_for(secs(3));
    harness.session(0).leave();
    harness.run_for(secs(3));
    let mut digests = harness
        .client_events(watcher)
        .filter_map(|it| if let Event::Checkpoint { digest, .. } = it { Some(digest) } else { None });
    assert_eq!(digests.next_back(), Some(Digest::own(harness.referee().unwrap().hash)));
}

#[test]
fn a_real_desync_still_shows_in_a_games_own_digest() {
    let mut harness = emulators(arena(3, 60));
    (0..3).for_each(|_| _ = add_emulator(&mut harness, 8));
    harness.clients[1].game.corrupt_at = Some(Frame(200));
    harness.run_for(secs(10));
    assert_eq!(harness.desyncs(), 1);
    harness.finish(0..3);
}

#[test]
fn a_joiner_rejects_a_snapshot_that_does_not_load_to_the_agreed_digest_and_gets_another() {
    let mut harness = emulators(arena(4, 60));
    for _ in 0..3 {
        add_emulator(&mut harness, 8);
        harness.run_for(ms(500));
    }
    harness.clients[0].game.garble = 1;
    harness.run_for(secs(10));
    let joiner = add_emulator(&mut harness, 8);
    harness.wait_for(joiner, Status::Playing);
    let blamed =
        harness.relay_events().filter(|it| matches!(it, RelayEvent::BadSnapshot { peer: PeerId(0), .. }));
    assert_eq!(blamed.count(), 1);
    harness.run_for(secs(3));
    harness.check_states(joiner);
    harness.finish(1..4);
}

/// Three players, and a fourth who has just found their snapshot false.
fn with_a_rejected_snapshot() -> Harness {
    let mut harness = emulators(arena(4, 60));
    (0..3).for_each(|_| _ = add_emulator(&mut harness, 8));
    harness.clients.iter_mut().for_each(|client| client.game.garble = 1);
    harness.run_for(secs(11));
    harness.clients.iter_mut().for_each(|client| client.game.garble = 0);
    harness.relay.set_paused(true).unwrap();
    add_emulator(&mut harness, 8);
    let is_doubt = |(_, event): &(_, RelayEvent)| matches!(event, RelayEvent::BadSnapshot { .. });
    assert!(harness.run_until(secs(1), |sim| sim.events.iter().any(is_doubt)));
    harness
}

#[test]
fn a_joiner_that_rejects_the_snapshot_waits_out_a_pause_for_another() {
    let mut harness = with_a_rejected_snapshot();
    harness.run_for(secs(20));
    harness.relay.set_paused(false).unwrap();
    harness.wait_for(3, Status::Playing);
}

#[test]
fn a_joiner_that_rejects_the_snapshot_is_told_that_it_cannot_load_if_no_other_can_come() {
    let (mut ended, mut emptied) = (with_a_rejected_snapshot(), with_a_rejected_snapshot());
    ended.end();
    (0..3).for_each(|player| emptied.session(player).leave());
    for mut harness in [ended, emptied] {
        harness.wait_for(3, Status::Closed(CloseReason::LoadFailed));
    }
}

#[test]
fn a_sync_test_goes_by_the_games_own_digest() {
    /// Saves a count of its saves, which a load does not restore.
    struct Counting(u8, u8, Option<u8>);

    impl Game for Counting {
        fn start(&mut self, _: Start<'_>) {}

        fn step(&mut self, _: Step<'_>) {
            self.0 += 1 + self.2.map_or(0, |mask| self.1 & mask);
        }

        fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
            self.1 += 1;
            buffer[..2].copy_from_slice(&[self.0, self.1]);
            Ok(2)
        }

        fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
            self.0 = state[0];
            Ok(())
        }

        fn own_digest(&mut self) -> Option<u64> {
            self.2.map(|_| self.0.into())
        }
    }

    let kinds = [None, Some(0), Some(3)].map(|mask| {
        SyncTest::owned(&arena(1, 60), 0).unwrap().step(&mut Counting(0, 0, mask)).err().map(|it| it.kind)
    });
    assert_eq!(kinds, [Some(MismatchKind::Load), None, Some(MismatchKind::Step)]);
}

/// The clients that get both states after one of them goes wrong in byte 5, on the last frame before a checkpoint.
fn witnesses(players: usize, faulty: usize, is_repeatable: bool) -> (Harness, Vec<usize>) {
    let mut harness = Harness::new(arena(4, 60), 1);
    for _ in 0..players {
        harness.join(&link(30, 5, 0.01));
        harness.run_for(ms(400));
    }
    let game = &mut harness.clients[faulty].game;
    *(if is_repeatable { &mut game.always_corrupt_at } else { &mut game.corrupt_at }) = Some(Frame(359));
    harness.run_for(secs(12));
    let has_both = |&client: &usize| {
        let Some(desync) = harness.clients[client].session.desync() else { return false };
        let differing: Vec<_> =
            (0..desync.ours.len()).filter(|&at| desync.ours[at] != desync.theirs[at]).collect();
        assert_eq!((desync.frame, desync.offset, differing), (Frame(360), 5, vec![5]));
        let told =
            harness.client_events(client).filter(|it| matches!(it, Event::DesyncStates { offset: 5, .. }));
        assert_eq!(told.count(), 1);
        true
    };
    let witnesses = (0..players).filter(has_both).collect();
    (harness, witnesses)
}

#[test]
fn after_a_desync_the_client_that_is_repaired_has_both_states_for_a_while() {
    for is_repeatable in [false, true] {
        let (mut harness, found) = witnesses(3, 1, is_repeatable);
        assert_eq!(found, [1]);
        let seats = harness.session(1).seats();
        let is_told = |client| {
            harness
                .client_events(client)
                .any(|it| matches!(it, Event::Outvoted { seats: told, .. } if told == seats))
        };
        assert_eq!([0, 1, 2].map(is_told), [true, false, true]);
        harness.run_for(secs(30));
        assert_eq!(harness.session(1).desync(), None);
        harness.finish(0..3);
    }
    // Of two, a passing fault is repaired where it was, and otherwise the newer player takes the other's state.
    let found = [(0, false), (1, false), (0, true), (1, true)]
        .map(|(faulty, repeats)| witnesses(2, faulty, repeats).1);
    assert_eq!(found, [[0], [1], [1], [1]]);
}

/// A game of 1 MB, of which `used` bytes are noise from the start.
struct Large {
    state: Vec<u8>,
    used: usize,
}

impl Game for Large {
    fn start(&mut self, start: Start<'_>) {
        let mut rng = Rng::new(start.seed);
        self.state = (0..1 << 20)
            .map(|at| if at % 65_536 < self.used / 16 { rng.next_u32() as u8 } else { 0 })
            .collect();
    }

    fn step(&mut self, step: Step<'_>) {
        self.state[step.frame().0 as usize % 256] ^=
            step.inputs().filter(|it| it.bytes().is_some()).count() as u8;
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        buffer.copy_from_slice(&self.state);
        Ok(buffer.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.state.copy_from_slice(state);
        Ok(())
    }
}

impl tickwire::sim::Bot for Large {
    fn control(&mut self, _: &mut Session<'_>) {}
}

/// How many milliseconds and bytes a joiner takes at a ping of 100 ms, just before the second snapshot.
fn join_large(used: usize) -> (u64, u64) {
    let mut room = arena(2, 60);
    room.state_bytes = 1 << 20;
    let mut sim = tickwire::sim::Sim::new(&RelayConfig::new(room), 1).unwrap();
    let add = |sim: &mut tickwire::sim::Sim<_>| {
        sim.add(&SessionConfig::new(room), link(50, 0, 0.0), Large { state: Vec::new(), used }).unwrap()
    };
    add(&mut sim);
    sim.run_for(secs(20));
    assert!(sim.events.iter().any(|it| matches!(it.1, RelayEvent::Snapshot { state_bytes: 0x10_0000, .. })));
    let (start, joiner, mut progress) = (sim.now(), add(&mut sim), vec![Fixed::ZERO]);
    assert!(sim.run_until(secs(30), |sim| {
        progress.push(sim.clients[joiner].session.join_progress());
        sim.clients[joiner].session.status() == Status::Playing
    }));
    let outcome = ((sim.now() - start).as_millis(), sim.clients[joiner].session.traffic().bytes_received);
    progress.dedup();
    assert!(progress.len() > 20 && progress.last() == Some(&Fixed::ONE));
    assert!(
        progress.windows(2).all(|pair| (-0.01..0.2).contains(&(pair[1] - pair[0]).to_f64())),
        "{progress:?}"
    );
    sim.run_for(secs(5));
    assert!(!sim.events.iter().any(|it| matches!(it.1, RelayEvent::Desync { .. })));
    println!("{used} bytes used: {outcome:?}");
    outcome
}

#[test]
fn a_joiner_enters_a_mostly_empty_megabyte_within_2_s_and_sees_its_progress() {
    for used in [0, 32 << 10, 100 << 10] {
        let (millis, bytes) = join_large(used);
        assert!(millis <= 2000 && bytes < 2 * used as u64 + 20_000, "{millis} ms and {bytes} bytes");
    }
}

#[test]
fn a_state_that_does_not_compress_travels_as_it_is() {
    assert!(join_large(1 << 20).1 > 1 << 20);
}
