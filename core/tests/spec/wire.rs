//! Every packet of a match, decoded and held against what the games saw.

use std::collections::{BTreeMap, BTreeSet};

use tickwire::frame_sync::*;

use crate::decoder::handshake::{MOVE, NEW, RESUME, Rules, resume_id};
use crate::decoder::log::{Log, Parameters, Who};
use crate::decoder::messages::Messages;
use crate::decoder::modes::psk;
use crate::decoder::notation::{Digest, digest, seats_of};
use crate::decoder::onlooker::Onlooker;
use crate::decoder::replay::Replay;
use crate::scene::*;
use crate::support::*;

pub struct Decoded {
    pub seen: Onlooker,
    pub logs: Vec<Log>,
    pub messages: Messages,
}

impl Decoded {
    pub fn who(&self, flips: usize) -> Who {
        let accept = self.seen.accept.unwrap();
        (accept.peer, accept.id.wrapping_add(flips as u16))
    }
}

pub fn decode(harness: &Harness, configs: &[SessionConfig<'_>]) -> Vec<Decoded> {
    let clients = configs.iter().enumerate().map(|(client, config)| {
        let secret = config.resume.map(|token| token.0).or(config.key.map(|_| digest(PHRASE.as_bytes())));
        let mut seen = Onlooker::new(psk(&secret.unwrap_or_default()));
        for packet in harness.captured.iter().flatten().filter(|it| it.client == client) {
            seen.follow(packet.is_up, &packet.bytes);
        }
        let logs = seen.connection.logs.iter().filter_map(|stream| Log::read(stream)).collect();
        let messages = Messages::read(&seen.connection.messages, config.local_seats, config.room.input_bytes);
        Decoded { seen, logs, messages }
    });
    clients.collect()
}

pub fn plain(room: RoomConfig<'_>) -> SessionConfig<'_> {
    let mut config = SessionConfig::new(room);
    config.security = Security::Plain;
    config
}

fn in_each_scene(check: impl Fn(&Scene, &[Decoded])) {
    scenes().iter().for_each(|scene| check(scene, &decode(&scene.harness, &scene.configs)));
}

fn agreed(scene: &Scene) -> BTreeMap<u32, Option<Digest>> {
    let checkpoints = scene.harness.relay_events().filter_map(|event| match event {
        RelayEvent::Checkpoint { frame, digest, .. } => Some((frame.0, Some(digest.0))),
        _ => None,
    });
    checkpoints.collect()
}

#[test]
fn the_match_uses_every_packet_message_and_record_but_those_of_a_tie_or_a_duel() {
    // Which flags a short packet gets to carry depends on the scene's losses.
    let used = std::cell::Cell::new(0);
    in_each_scene(|_, clients| {
        let packets = clients.iter().flat_map(|it| &it.seen.first_bytes | &it.seen.connection.first_bytes);
        let (others, streams): (BTreeSet<_>, BTreeSet<_>) = packets.partition(|&first| first & !0x40 < 0x20);
        assert_eq!(others, [1, 2, 3, 4, 5, 6, 0x12, 0x50].into());
        let flags = |from: u8| streams.iter().filter(|&it| it & 0xE0 == from).fold(0, |all, it| all | it);
        used.set(used.get() | u32::from_be_bytes([0x80, 0xC0, 0x20, 0x60].map(|from| flags(from) & 0x1F)));

        let records = clients[OWNER].logs[0].first_bytes.iter().copied();
        let (inputs, kinds): (Vec<_>, Vec<_>) = records.partition(|&first| first < 0x80);
        assert_eq!(inputs.iter().fold(0, |all, it| all | it), 0x70);
        assert_eq!(kinds, Vec::from_iter((0x80..=0x8E).chain([0x90])));
        let messages: BTreeSet<_> = clients.iter().flat_map(|it| it.messages.kinds.clone()).collect();
        assert_eq!(messages, (0x80..=0x8B).collect());
    });
    assert_eq!(used.get().to_be_bytes(), [0x0D, 0x1E, 0x19, 0x1E]);
}

#[test]
fn handshakes_carry_each_clients_configuration_and_fate() {
    in_each_scene(|scene, clients| {
        for (client, (config, Decoded { seen, .. })) in scene.configs.iter().zip(clients).enumerate() {
            let ((prefix, hello), connection, room) = (&seen.hellos[0], &seen.connection, config.room);
            let rules = Rules {
                game_id: GAME_ID,
                small: [room.tick_hz, room.input_bytes, room.seats, 3, 1 | 2],
                sizes: [256, 40],
                millis: [500, 2000, 4000, 15_000, 300, room.countdown.as_millis()],
                held: room.held.into(),
                neutral: room.neutral.into(),
                settings: b"desert".into(),
                fraction: 0,
            };
            assert_eq!(hello.rules, rules);
            assert_eq!((hello.seats, hello.packet_limit), (config.local_seats, config.packet_bytes));
            assert_eq!(
                (hello.link_rate, hello.flags, &hello.ticket[..]),
                (config.link_rate, 1 | 2, config.ticket)
            );
            assert_eq!((&prefix.room_name[..], prefix.mode), ("café".as_bytes(), config.security as u8));
            let resumed = resume_id(&clients[COUCH].seen.connection.keys.secret());
            assert_eq!(prefix.credential, if client == HEIR { (RESUME, resumed) } else { (NEW, 0) });
            assert_eq!(seen.hellos.iter().any(|it| it.0.credential == (MOVE, prefix.nonce)), client == OWNER);
            assert!(client != OWNER || seen.handshake.unknown == Some(connection.id));
            assert_eq!(seen.accept.is_some_and(|it| it.is_trusted), client == TRUSTED);
            let seats = scene.harness.clients[client].session.seats().to_bits();
            assert_eq!(seen.accept.map_or(0, |it| it.seats), seats);
            assert!(connection.pongs.iter().all(|(ping, arrival, held)| {
                connection.pings.contains(ping) && arrival + held <= scene.harness.now().as_micros()
            }));
        }
        assert_eq!(clients[REFUSED].seen.handshake.refusal, Some((2, 2, 20)));
        let closes = [OWNER, LATE, KICKED].map(|client| clients[client].seen.connection.close);
        assert_eq!(closes, [0, 1, 3].map(Some));
    });
}

#[test]
fn every_log_gives_the_frames_that_the_games_were_given() {
    in_each_scene(|scene, clients| {
        let (referee, room) = (scene.harness.referee().unwrap(), scene.harness.room);
        let (given, agreed) = (frames_given(referee), agreed(scene));
        let parameters = Parameters {
            game_id: GAME_ID,
            small: [20, room.input_bytes, room.seats, 1],
            sizes: [256, 40],
            frames: [10, 40, 80, 300],
            fraction: 0,
        };
        for log in clients.iter().flat_map(|it| &it.logs) {
            assert_eq!((&log.parameters, &log.settings[..]), (&parameters, SETTINGS));
            check_frames(&log.frames, &given);
            if let Some(state) = &log.snapshot {
                assert_eq!(agreed[&log.first_frame], Some(digest(state)));
            }
        }
        for client in [OWNER, CORRUPT, HEIR, TRUSTED] {
            let log = clients[client].logs.last().unwrap();
            assert_eq!(log.snapshot.is_some(), client != OWNER);
            assert!(log.frames.keys().copied().eq(log.first_frame..scene.ending.frame.0));
            check_frames(&log.frames, &frames_given(&scene.harness.clients[client].game));
            assert_eq!(log.seed, referee.started_with.as_ref().map(|start| start.0));
            assert_eq!(log.end, Some((scene.ending.frame.0, 1)));
        }
    });
}

#[test]
fn the_log_tells_of_the_lobby_the_pause_and_the_votes() {
    in_each_scene(|scene, clients| {
        let (log, agreed) = (&clients[OWNER].logs[0], agreed(scene));
        assert_eq!(log.verdicts, agreed);
        let end = scene.ending.frame.0;
        assert!(agreed.keys().copied().eq((40..end).step_by(40).chain([end])));
        assert_eq!(log.dissents, [(120, clients[CORRUPT].who(0), 0, 1 << scene.harness.seat(CORRUPT))]);
        assert!(log.lobbies.iter().any(|&(ready, owner)| ready != 0 && owner == scene.harness.seat(OWNER)));

        let pause = log.clocks.iter().position(|it| it.stop == Some(scene.paused_on.0)).unwrap();
        let (paused, resumed) = (log.clocks[pause], log.clocks[pause + 1]);
        let halted_at = paused.micros + u64::from(scene.paused_on.0 - paused.frame) * 50_000;
        assert_eq!((resumed.frame, resumed.stop), (scene.paused_on.0, None));
        assert!((2_000_000..5_000_000).contains(&(resumed.micros - halted_at)));

        let mut uploads = 0;
        for client in clients.iter().filter(|it| it.seen.accept.is_some()) {
            let epochs: Vec<_> =
                (0..client.seen.connection.logs.len()).map(|flips| client.who(flips)).collect();
            let is_player = client.seen.hellos[0].1.seats > 0;
            assert_eq!(client.messages.enters, if is_player { epochs.len() } else { 0 });
            assert!(epochs.iter().all(|who| log.entered.contains(who) == is_player));
            for (frame, _, serial) in log.uploads.iter().filter(|(_, who, _)| epochs.contains(who)) {
                let state = client.seen.connection.uploads.get(serial);
                uploads += usize::from(state.map(|state| digest(state)) == agreed[frame]);
            }
        }
        let snapshots = scene.harness.relay_events().filter(|it| matches!(it, RelayEvent::Snapshot { .. }));
        assert!(uploads >= snapshots.count().max(3));
    });
}

#[test]
fn messages_give_what_each_player_did() {
    in_each_scene(|scene, clients| {
        let (log, agreed) = (&clients[OWNER].logs[0], agreed(scene));
        for client in [OWNER, COUCH, KICKED, LATE, HEIR] {
            let (messages, game) = (&clients[client].messages, &scene.harness.clients[client].game);
            let seats: Vec<_> = seats_of(clients[client].seen.accept.unwrap().seats).collect();
            let mut compared = 0;
            for (&frame, inputs) in &messages.inputs {
                for (&seat, input) in seats.iter().zip(inputs) {
                    if let Some(given) = game.given.get(&(Frame(frame), seat)) {
                        assert_eq!(input, given, "seat {seat} on frame {frame}");
                        compared += 1;
                    }
                }
            }
            assert!(compared > 100 && messages.commands.len() > 3);
            let mut on_time = 0;
            for (frame, own_seat, bytes) in &messages.commands {
                assert!(game.sent_commands.contains(bytes));
                let command = (Some(seats[usize::from(*own_seat)]), bytes.clone());
                on_time +=
                    usize::from(log.frames.get(frame).is_some_and(|it| it.commands.contains(&command)));
            }
            assert!(on_time * 4 >= messages.commands.len() * 3, "{on_time} of {}", messages.commands.len());
            for (frame, _, vote, state) in &messages.votes {
                assert!(agreed[frame] == Some(*vote) && matches!(state, 0 | 250..=257));
            }
        }
        let (owner, couch) = (&clients[OWNER].messages, &clients[COUCH].messages);
        assert_eq!(couch.readies, [(1, *digest(SETTINGS).first_chunk().unwrap())]);
        assert_eq!((&couch.pauses[..], &owner.pauses[..]), (&[1][..], &[0][..]));
        assert_eq!(owner.settings, [SETTINGS]);
        let [(seat, 0, offset)] = owner.kicks[..] else { panic!("{:?}", owner.kicks) };
        let (seen, rest) = clients[OWNER].seen.connection.logs[0].split_at(offset.into());
        let has_leave = |log: &[u8]| log.windows(4).position(|record| record == [0x82, 2, seat, 3]);
        assert_eq!((seat, has_leave(seen)), (scene.harness.seat(KICKED), None));
        assert!(has_leave(rest).is_some_and(|distance| distance < 500), "{:?}", has_leave(rest));
    });
}

#[test]
fn an_arena_that_empties_and_fills_again_gives_the_same_frames() {
    let mut configs = [plain(arena(2, 60)); 4];
    configs[0].local_seats = 0;
    let mut harness = Harness::new(configs[0].room, 1);
    harness.captured = Some(Vec::new());
    for config in configs {
        let client = harness.join_as(&link(30, 10, 0.1), |it| *it = config);
        harness.run_for(secs(6));
        if config.local_seats > 0 {
            harness.session(client).leave();
            harness.run_for(secs(1));
            harness.relay.send_command(b"empty").unwrap();
        }
    }
    let (clients, mut given) = (decode(&harness, &configs), frames_given(harness.referee().unwrap()));
    let last = *given.keys().next_back().unwrap();
    (0..last).for_each(|frame| _ = given.entry(frame).or_default());
    assert_eq!(clients[0].logs[0].frames, given);
    let late = &clients[3].logs[0];
    assert!(late.snapshot.is_some() && late.frames.len() > 300);
    check_frames(&late.frames, &given);
}

#[test]
fn a_tie_brings_reloads_and_then_an_adoption() {
    let mut configs = [plain(a_match(2, 2, 20)); 2];
    configs[1].record = true;
    let mut harness = Harness::new(configs[0].room, 1);
    harness.captured = Some(Vec::new());
    for config in configs {
        harness.join_as(&link(30, 0, 0.0), |it| *it = config);
        harness.run_for(ms(500));
    }
    harness.clients[1].game.always_corrupt_at = Some(Frame(50));
    harness.run_to_frame(150);
    harness.finish(0..2);
    let clients = decode(&harness, &configs);
    for client in &clients {
        let [first, second, third] = &client.logs[..] else { panic!("{} streams", client.logs.len()) };
        assert_eq!((&first.ties[..], &second.ties[..]), (&[80][..], &[80, 80][..]));
        assert_eq!(first.dissents, [0, 1].map(|it| (80, clients[it].who(0), 1, 1 << harness.seat(it))));
        assert_eq!([first.adoptions, second.adoptions, third.adoptions], [0, 0, 1]);
        let epochs = client.messages.votes.iter().filter(|vote| vote.0 == 80).map(|vote| vote.1);
        assert!(epochs.eq([0, 1]));
    }
    let adopted = clients[1].logs[2].snapshot.clone().unwrap();
    assert_eq!(clients[0].logs[2].verdicts[&80], Some(digest(&adopted)));
    for file in [&harness.clients[1].game.file, &harness.referee().unwrap().file] {
        assert_eq!(Replay::read(file).adoptions, [(80, adopted.clone())].into());
    }
}
