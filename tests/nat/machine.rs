//! `nat-machine ADDRESS relay|direct|relayed|host|guest`: one of the machines of `network.sh`.

use std::error::Error;

use tickwire::auth::Digest;
use tickwire::frame_sync::{Event, Frame, Mode, NodeConfig, Relay, Status};
use tickwire::time::Instant;
use tickwire_host::client::Client;
use tickwire_host::relay::{Hub, HubConfig, Server};
use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::{ROOM, Race};

/// How long both race. It outlasts the introductions and the probes.
const FRAMES: i32 = 300;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let mut config = NodeConfig::new(ROOM);
    let session = &mut config.session;
    (session.room.mode, session.room.tick_hz) = (Mode::Match, 60);
    let is_hosted = args.last().is_some_and(|role| role == "host" || role == "guest");
    // Without direct inputs, nothing has opened a path between the guests before their host goes.
    (session.room.min_players, session.direct_inputs) = if is_hosted { (3, false) } else { (2, true) };
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [address, "relay"] => {
            let mut server = Server::new(Hub::new(&HubConfig::new())?)?;
            server.listen_udp(address.parse()?)?;
            Ok(server.run(drop)?)
        }
        [address, "direct"] => play(Client::connect(address, &config.session)?, has_path),
        [address, "relayed"] => play(Client::connect(address, &config.session)?, |_| true),
        [address, "host"] => host(Client::host(address, &config)?),
        [address, "guest"] => {
            play(Client::join(address, &config)?, |it| it.session().roster().host > Some(0))
        }
        _ => Err("usage: nat-machine ADDRESS relay|direct|relayed|host|guest".into()),
    }
}

fn has_path(client: &Client) -> bool {
    (0..2).any(|seat| client.session().seat_stats(seat).is_some_and(|it| it.direct_round_trip.is_some()))
}

/// Hosts the start of the match, and goes without a word.
fn host(mut client: Client) -> Result<(), Box<dyn Error>> {
    let mut race = Race::default();
    while client.session().durable_frame() < Frame(FRAMES as u32) {
        client.wait();
        if client.update(&mut race)? == Status::Lobby {
            _ = client.session_mut().set_ready(true);
        }
    }
    Ok(())
}

/// A player stands still until its goal `is_met`, so the game cannot end before both players' are.
fn play(mut client: Client, is_met: fn(&Client) -> bool) -> Result<(), Box<dyn Error>> {
    let (mut race, mut was_met, mut had_path, mut both_moved, mut desyncs) =
        (Race::default(), false, false, None, 0);
    let ending = loop {
        if client.now() > Instant::ZERO + TIMEOUT.into() {
            return Err(format!("gave up, with was_met {was_met}: {client:?}").into());
        }
        client.wait();
        let status = client.update(&mut race)?;
        (was_met, had_path) = (was_met || is_met(&client), had_path || has_path(&client));
        let session = client.session_mut();
        desyncs += std::iter::from_fn(|| session.poll_event())
            .filter(|it| matches!(it, Event::Desync { .. }))
            .count();
        match status {
            Status::Lobby => _ = session.set_ready(true),
            Status::Playing if was_met => {
                session.set_input(0, &[1 + (session.frame().0 % 7) as u8])?;
                let movers = race.0.iter().filter(|&&place| place > 0).count();
                both_moved = both_moved.or((movers == 2).then_some(session.frame()));
                if both_moved.is_some_and(|frame| session.confirmed_frame() - frame > FRAMES) {
                    // Only the room's owner and its host may.
                    _ = session.end();
                    _ = client.relay_mut().map(Relay::end);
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
