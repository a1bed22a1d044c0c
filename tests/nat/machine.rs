//! `nat-machine ADDRESS relay|direct|relayed`: one of the machines of `network.sh`.

use std::error::Error;

use tickwire::auth::Digest;
use tickwire::frame_sync::{Event, Mode, SessionConfig, Status};
use tickwire::time::Instant;
use tickwire_host::client::Client;
use tickwire_host::relay::{Hub, HubConfig, Server};
use tickwire_tests::PATIENCE;
use tickwire_tests::props::{ROOM, Race};

/// How long both race. It outlasts the introductions and the probes.
const FRAMES: i32 = 300;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [address, "relay"] => {
            let mut server = Server::new(Hub::new(&HubConfig::new())?)?;
            server.listen_udp(address.parse()?)?;
            Ok(server.run(drop)?)
        }
        [address, "direct"] => play(address, true),
        [address, "relayed"] => play(address, false),
        _ => Err("usage: nat-machine ADDRESS relay|direct|relayed".into()),
    }
}

/// A player who `awaits_path` stands still until it has one, so the game cannot end before both do.
fn play(address: &str, awaits_path: bool) -> Result<(), Box<dyn Error>> {
    let mut config = SessionConfig::new(ROOM);
    (config.room.mode, config.room.min_players, config.room.tick_hz) = (Mode::Match, 2, 60);
    config.direct_inputs = true;
    let (mut client, mut race) = (Client::connect(address, &config)?, Race::default());
    let (mut had_path, mut both_moved, mut desyncs) = (false, None, 0);
    let ending = loop {
        if client.now() > Instant::ZERO + PATIENCE.into() {
            return Err(format!("gave up, with had_path {had_path}: {client:?}").into());
        }
        client.wait();
        let (status, session) = (client.update(&mut race)?, client.session_mut());
        desyncs += std::iter::from_fn(|| session.poll_event())
            .filter(|it| matches!(it, Event::Desync { .. }))
            .count();
        had_path |= (0..2).filter_map(|seat| session.seat_stats(seat)?.direct_round_trip).count() > 0;
        match status {
            Status::Lobby => _ = session.set_ready(true),
            Status::Playing if had_path || !awaits_path => {
                session.set_input(0, &[1 + (session.frame().0 % 7) as u8])?;
                both_moved = both_moved.or((!race.0[..2].contains(&0)).then_some(session.frame()));
                if both_moved.is_some_and(|frame| session.confirmed_frame() - frame > FRAMES) {
                    // Only the room's owner may.
                    _ = session.end();
                }
            }
            Status::Ended(ending) => break ending,
            _ => {}
        }
    };
    let digest = Digest::of(&race.0);
    println!("player {digest} agreed={} desyncs={desyncs} direct={had_path}", ending.digest == Some(digest));
    Ok(client.leave(&mut race)?)
}
