//! What a match between two emulators adds to the wire: a fractional rate, waiting, their own digests, compressed
//! snapshots, timing, a rematch and direct inputs.

use std::net::SocketAddr;

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::net::Security;
use tickwire::time::Instant;

use crate::decoder::compression::compressed_state;
use crate::decoder::connection::Connection;
use crate::decoder::direct::{Introduction, Place, read_hint};
use crate::decoder::modes::Keys;
use crate::decoder::notation::{own_digest, seats_of, whole};
use crate::decoder::replay::Replay;
use crate::scene::*;
use crate::support::*;
use crate::wire::{Decoded, decode, plain};

const GAME_BOY_HZ: f64 = 59.7275;
const STATE_BYTES: u32 = 16 << 10;

struct Duel {
    harness: Harness,
    configs: Vec<SessionConfig<'static>>,
}

impl Duel {
    fn new(change: impl FnOnce(&mut RelayConfig<'static>)) -> Self {
        let mut relay = RelayConfig::new(a_match(2, 4, 60));
        change(&mut relay);
        let mut harness = Harness::with_relay(relay, 1);
        harness.captured = Some(Vec::new());
        Self { harness, configs: Vec::new() }
    }

    fn join(&mut self, delay_ms: u64, change: impl FnOnce(&mut SessionConfig<'static>)) -> &mut Tally {
        let mut config = plain(self.harness.room);
        config.record = true;
        change(&mut config);
        self.configs.push(config);
        let client = self.harness.join_as(&link(delay_ms, 0, 0.0), |it| *it = config);
        &mut self.harness.clients[client].game
    }

    /// Two players, 10 and 40 ms from the relay.
    fn playing(change: impl FnOnce(&mut RelayConfig<'static>)) -> Self {
        let mut duel = Self::new(change);
        [10, 40].into_iter().for_each(|delay_ms| _ = duel.join(delay_ms, |_| {}));
        duel.harness.wait_for_all(Status::Playing);
        duel.harness.run_for(secs(3));
        duel
    }

    fn decode(&self) -> Vec<Decoded> {
        decode(&self.harness, &self.configs)
    }
}

#[test]
fn a_fractional_rate_is_in_the_hello_the_log_and_the_replay_and_times_the_frames() {
    let mut duel = Duel::playing(|relay| relay.room.set_tick_rate(GAME_BOY_HZ));
    duel.join(10, |config| config.room.tick_fraction = 7000);
    duel.harness.run_for(secs(3));
    let clients = duel.decode();
    let (rules, log) = (&clients[0].seen.hellos[0].1.rules, &clients[0].logs[0]);
    let replay = Replay::read(&duel.harness.clients[0].game.file);
    assert_eq!([rules.small[0], log.parameters.small[0], replay.small[0]], [59; 3]);
    assert_eq!([rules.fraction, log.parameters.fraction, replay.fraction.into()], [7275; 3]);
    assert_eq!(clients[2].seen.handshake.refusal, Some((2, 29, 7275)));

    let relay = &mut duel.harness.relay;
    for frame in (relay.frame().0 + 2..).take(600) {
        for (micros_early, expected) in [(1, frame - 1), (0, frame)] {
            relay.advance(Instant::from_micros(log.start_of(frame) - micros_early));
            assert_eq!(relay.frame(), Frame(expected));
        }
    }
}

#[test]
fn a_room_that_waits_sets_its_clock_back_and_fills_nothing() {
    let mut duel = Duel::playing(|relay| relay.room.wait_for_late = true);
    let on_time = duel.decode()[0].logs[0].start_of(1000);
    duel.harness.clients[1].freeze(secs(2));
    duel.harness.run_for(secs(5));
    let client = &duel.decode()[0];
    let log = &client.logs[0];
    assert_eq!((client.seen.hellos[0].1.rules.small[4], log.parameters.small[3]), (1 | 2 | 8, 1 | 2));
    let lost = log.start_of(1000) - on_time;
    assert!((1_400_000..2_200_000).contains(&lost), "{lost}");
    assert!(
        log.frames.len() > 300 && log.frames.values().flat_map(|it| it.cells.values()).all(|it| !it.filled)
    );
    check_frames(&log.frames, &frames_given(duel.harness.referee().unwrap()));
}

#[test]
fn each_players_timing_reaches_every_log() {
    let mut duel = Duel::playing(|_| {});
    duel.harness.session(0).set_input_delay(2);
    duel.harness.run_for(secs(12));
    duel.join(10, |config| config.local_seats = 0);
    duel.harness.run_for(secs(2));
    let clients = duel.decode();
    assert!(clients[2].logs[0].snapshot.is_some() && clients[2].messages.timings.is_empty());
    let timings = [0, 1].map(|player| {
        let (seats, sent) = (clients[player].seen.accept.unwrap().seats, &clients[player].messages.timings);
        assert!(clients.iter().all(|it| it.logs[0].timings.get(&seats) == sent.last()));
        assert!(sent.windows(2).all(|pair| pair[0] != pair[1]));
        sent.last().unwrap().map(|micros| micros / 1000)
    });
    for ([round_trip, path, aim, game], (one_way, delay)) in timings.into_iter().zip([(10, 33), (40, 0)]) {
        assert!((round_trip - 2 * one_way).abs() <= 1 && (0..5).contains(&(path - one_way)), "{timings:?}");
        assert!(aim >= path && (aim - delay - game).abs() <= 2, "{timings:?}");
    }
}

#[test]
fn snapshots_are_compressed_and_go_by_the_games_own_digest() {
    let mut duel =
        Duel::new(|relay| (relay.room.state_bytes, relay.room.snapshot_interval) = (STATE_BYTES, secs(4)));
    let mut referee = Tally::new(&duel.harness.room, 0);
    referee.is_emulator = true;
    duel.harness.audit(referee);
    // The first player uploads states that nobody else can load.
    for (garble, seconds) in [(1, 1), (0, 6), (0, 8)] {
        let game = duel.join(20, |_| {});
        (game.is_emulator, game.garble) = (true, garble);
        duel.harness.run_for(secs(seconds));
    }
    let ending = duel.harness.finish(1..3);
    let clients = duel.decode();
    assert!(clients.iter().all(|it| it.seen.hellos[0].1.flags == 1 | 2));
    assert!(clients[2].messages.kinds.contains(&0x8D));

    let verdicts = &clients[1].logs[0].verdicts;
    let [bad, good] = &clients[2].logs[..] else { panic!("{} streams", clients[2].logs.len()) };
    for (log, uploader, garble) in [(bad, &clients[0], 1), (good, &clients[1], 0)] {
        let (state, own) = (log.snapshot.as_ref().unwrap(), log.own_digest.unwrap());
        assert!(log.is_compressed && verdicts[&log.first_frame] == Some(own_digest(own)));
        assert_eq!(state[..8], (own ^ garble).to_le_bytes());
        let is_asked = |upload: &&(_, _, u8)| (upload.0, upload.1) == (log.first_frame, uploader.who(0));
        let serial = uploader.logs[0].uploads.iter().find(is_asked).unwrap().2;
        assert!(serial >= 0x80);
        assert_eq!(whole(&uploader.seen.connection.uploads[&serial], compressed_state), *state);
        let vote = (log.first_frame, 0, own_digest(own), state.len() as u64 + 1);
        assert!(uploader.messages.votes.contains(&vote));
    }
    check_frames(&good.frames, &frames_given(duel.harness.referee().unwrap()));

    let (replay, last) =
        (Replay::read(&duel.harness.clients[1].game.file), duel.harness.referee().unwrap().hash);
    assert!(replay.checkpoints.len() > 3);
    assert!(replay.checkpoints.iter().all(|(frame, digest)| verdicts[frame] == Some(*digest)));
    assert_eq!(replay.end, Some((ending.frame.0, 1, Some(own_digest(last)))));
}

#[test]
fn a_rematch_flips_every_epoch_to_a_new_log() {
    let mut duel = Duel::playing(|_| {});
    duel.harness.finish(0..2);
    for player in [1, 0] {
        duel.harness.run_for(secs(1));
        duel.harness.session(player).rematch().unwrap();
        let game = &mut duel.harness.clients[player].game;
        game.forget_inputs();
        game.readies = true;
    }
    duel.harness.wait_for_all(Status::Playing);
    duel.harness.run_for(secs(2));
    duel.harness.finish(0..2);

    let referee = duel.harness.referee().unwrap();
    let replays = [&referee.earlier_files[0], &referee.file].map(|file| Replay::read(file));
    let second_player = 1 << duel.harness.seat(1);
    for (player, client) in duel.decode().iter().enumerate() {
        assert_eq!(client.logs.len(), 2);
        for (count, (log, replay)) in (0..).zip(client.logs.iter().zip(&replays)) {
            assert_eq!((log.earlier_matches, log.seed), (count, Some(replay.seed)));
            assert_eq!(log.frames.len(), replay.frames.len());
            assert!(log.frames.len() > 60);
            check_frames(&log.frames, &replay.frames);
        }
        assert_eq!(client.logs[0].rematches, [(second_player, 0b11)]);
        assert!(client.logs[1].first_bytes.contains(&0x88), "it began in the lobby");
        assert!(client.messages.kinds.contains(&0x8C) && client.messages.enters == 2);
        let seat = duel.harness.seat(player);
        for (frame, step) in &client.logs[1].frames {
            assert_eq!(
                step.cells[&seat].input.as_ref(),
                client.messages.inputs[frame].first(),
                "frame {frame}"
            );
        }
    }
}

#[test]
fn a_pair_is_introduced_and_exchanges_hints_under_keys_of_its_own() {
    let sockets = |texts: [&str; 2]| texts.map(|text| Place::Socket(text.parse::<SocketAddr>().unwrap()));
    for (security, places) in [
        (Security::Plain, [Place::Link(70_000), Place::Link(9)]),
        (Security::Tagged, sockets(["192.0.2.1:1000", "198.51.100.7:2000"])),
        (Security::Tagged, sockets(["[2001:db8::1]:1000", "[2001:db8::2]:2000"])),
    ] {
        let key = (security == Security::Tagged).then(|| Key::from_phrase(PHRASE));
        let mut duel = Duel::new(|relay| (relay.key, relay.gate.socket_security) = (key, security));
        duel.harness.direct = Some(link(10, 0, 0.0));
        for (player, place) in places.into_iter().enumerate() {
            duel.join(30, |it| {
                (it.security, it.key) = (security, key);
                (it.direct_inputs, it.local_seats) = (true, 1 + player as u8);
            });
            duel.harness.clients[player].address = match place {
                Place::Link(number) => Address::link(number),
                Place::Socket(address) => address.into(),
            };
        }
        let packets = pass_direct_packets(&mut duel.harness);
        let clients = duel.decode();

        let [first, second] = [0, 1].map(|player| {
            let (seen, other) = (&clients[player].seen, 1 - player);
            assert_eq!(seen.hellos[0].1.flags & 4, 4);
            assert_eq!(seen.connection.datagrams, [vec![seen.connection.datagrams[0][0].clone(); 5], vec![]]);
            let it = Introduction::read(&seen.connection.datagrams[0][0], &seen.connection.keys.secret());
            assert_eq!((it.address, it.seats), (places[other], clients[other].seen.accept.unwrap().seats));
            it
        });
        assert_eq!((first.secret, first.serials), (second.secret, [second.serials[1], second.serials[0]]));

        let keys = Keys::expand(security as u8, &first.secret);
        let mut pair = Connection::of_pair(keys, first.serials[0].max(first.serials[1]) as u16);
        let is_initiator = |player: usize| first.serials[player] < first.serials[1 - player];
        packets.iter().for_each(|(sender, packet)| pair.follow(is_initiator(*sender), packet));
        assert!(pair.messages.is_empty() && pair.logs.concat().is_empty());
        assert!(pair.pongs.len() > 10 && pair.pongs.iter().all(|pong| pair.pings.contains(&pong.0)));
        for (player, client) in clients.iter().enumerate() {
            let seats = seats_of(client.seen.accept.unwrap().seats).count();
            let hints =
                pair.datagrams[usize::from(is_initiator(player))].iter().map(|it| read_hint(it, seats, 2));
            let frames: Vec<_> = hints.flatten().collect();
            assert!(frames.len() > 3 * 200, "{}", frames.len());
            assert!(frames.iter().all(|(frame, inputs)| client.messages.inputs[frame] == *inputs));
        }
    }
}

/// Carries the packets between two players for five seconds, and gives each with its sender.
fn pass_direct_packets(harness: &mut Harness) -> Vec<(usize, Vec<u8>)> {
    let mut packets = Vec::new();
    harness.run_until(secs(5), |sim| {
        let now = sim.now();
        for (receiver, client) in sim.clients.iter_mut().enumerate() {
            let local = client.local_time(now);
            for (from, pipe) in &mut client.direct {
                while let Some(packet) = pipe.receive(now + secs(1)) {
                    packets.push((1 - receiver, packet.to_vec()));
                    client.session.handle_direct(local, *from, packet);
                }
            }
        }
        false
    });
    packets
}
