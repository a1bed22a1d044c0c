//! `tickwire_host::replication`, on loopback.

use std::io::ErrorKind;

use tickwire::math::{Fixed, Vec3};
use tickwire::net::{Admission, Claims, PublicKey, TokenKey};
use tickwire::sim::LinkProfile;
use tickwire::state_sync::replication::{
    ClientConfig, ClientEvent, CloseReason, Kind, Motion, Rules, ServerConfig, ServerEvent,
};
use tickwire::time::{Duration, Instant};
use tickwire_host::replication::{Client, Server};

const TEN: Fixed = Fixed::from_int(10);
const RULES: Rules = Rules::new(7, Vec3::new(TEN, TEN, TEN), &[Kind::new(TEN)]);
const TIMEOUT: Duration = Duration::from_secs(60);

fn bind() -> Server {
    Server::bind("0", &ServerConfig::new(RULES)).unwrap()
}

fn connect(address: &str) -> Client {
    Client::connect(address, &ClientConfig::new(RULES)).unwrap()
}

/// Gives each newcomer an avatar, and says why a client has left.
fn serve(server: &mut Server, now: Instant) -> Option<CloseReason> {
    let mut left = None;
    while let Some(event) = server.poll_event(now) {
        match event {
            ServerEvent::Joined(client) => {
                _ = server.spawn(now, 0, Some(client), &Motion::REST, &[]).unwrap()
            }
            ServerEvent::Left(_, reason) => left = Some(reason),
            _ => {}
        }
    }
    left
}

/// Runs a client until it sees so many avatars or is closed. `beside` runs the other side.
fn play(client: &mut Client, avatars: usize, mut beside: impl FnMut()) -> Result<(), CloseReason> {
    let start = client.receive();
    loop {
        let now = client.receive();
        assert!(now - start < TIMEOUT);
        client.server_mut().map(|server| serve(server, now));
        while let Some(event) = client.poll_event(now) {
            if let ClientEvent::Closed(reason) = event {
                return Err(reason);
            }
        }
        if client.objects(now).count() == avatars {
            return Ok(());
        }
        client.wait_until(now + Duration::from_millis(5));
        beside();
    }
}

fn turn(server: &mut Server) -> Option<CloseReason> {
    let now = server.receive();
    let left = serve(server, now);
    server.send();
    left
}

#[test]
fn a_client_joins_a_pinned_server_on_loopback_and_leaves() {
    let mut server = bind();
    assert!(server.local_addr().ip().is_loopback());
    let address = server.address();
    let player = std::thread::spawn(move || {
        let mut client = connect(&address);
        play(&mut client, 1, || {}).unwrap();
        client.leave();
    });
    let reason = loop {
        assert!(server.receive() - Instant::ZERO < TIMEOUT);
        match turn(&mut server) {
            Some(reason) => break reason,
            None => server.wait(),
        }
    };
    player.join().unwrap();
    assert_eq!(reason, CloseReason::Quit);
}

#[test]
fn a_host_plays_unscreened_and_unimpaired_and_its_guests_hear_of_its_leaving() {
    let (mut server, mut dead) = (bind(), LinkProfile::with_delay(Duration::ZERO));
    dead.loss = 1.0;
    server.screen(|_, _| Admission::Refuse(9));
    server.impair(Some(dead));
    let (address, mut host) = (server.address(), Client::host(server, &ClientConfig::new(RULES)).unwrap());
    play(&mut host, 1, || {}).unwrap();
    host.impair(None);

    let mut join = |guest: &mut Client, admission| {
        host.server_mut().unwrap().screen(move |_, _| admission);
        play(guest, 2, || {
            let now = host.receive();
            serve(host.server_mut().unwrap(), now);
            while host.poll_event(now).is_some() {}
            host.send();
        })
    };
    assert_eq!(join(&mut connect(&address), Admission::Refuse(9)), Err(CloseReason::Ticket));
    let mut guest = connect(&address);
    assert_eq!(join(&mut guest, Admission::Admit), Ok(()));
    host.leave();
    drop(host);
    assert_eq!(play(&mut guest, 3, || {}), Err(CloseReason::Stopped));
}

#[test]
fn another_key_than_the_pinned_one_is_refused() {
    let mut server = bind();
    let mut client = connect(&format!("{}@{}", PublicKey([9; 32]), server.local_addr()));
    assert_eq!(play(&mut client, 1, || _ = turn(&mut server)), Err(CloseReason::ServerKey));
}

#[test]
fn connect_tokens_expire_by_the_systems_clock() {
    let key: TokenKey = "ab".repeat(32).parse().unwrap();
    let mut config = ServerConfig::new(RULES);
    config.actions.gate.token_keys[0] = Some(key);
    let mut server = Server::bind("0", &config).unwrap();
    let today = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for (expires, outcome) in [(today + 3600, Ok(())), (today - 3600, Err(CloseReason::TokenExpired))] {
        let token = key.mint(&Claims::new("", "ann", expires), None);
        let (token, mut config) = (token.unwrap().to_string(), ClientConfig::new(RULES));
        config.actions.token = &token;
        let mut client = Client::connect(&server.address(), &config).unwrap();
        assert_eq!(play(&mut client, 1, || _ = turn(&mut server)), outcome);
    }
}

#[test]
fn impairment_adds_to_the_ping_on_a_clock_of_the_games_own() {
    let mut server = bind();
    let (mut client, mut now) = (connect(&server.address()), Instant::ZERO);
    client.impair(Some(LinkProfile::with_delay(Duration::from_millis(200))));
    while client.id().is_none() {
        now += Duration::from_millis(10);
        assert!(now - Instant::ZERO < TIMEOUT);
        server.receive_at(now);
        serve(&mut server, now);
        server.send();
        client.receive_at(now);
        while client.poll_event(now).is_some() {}
        client.wait_until(now + Duration::from_millis(1));
    }
    assert!(client.actions().clock().round_trip() >= Duration::from_millis(400));
}

#[test]
fn bad_addresses_and_settings_are_named() {
    let (mut server, mut client) = (ServerConfig::new(RULES), ClientConfig::new(RULES));
    let taken = bind();
    assert_eq!(
        Server::bind(&taken.local_addr().to_string(), &server).unwrap_err().kind(),
        ErrorKind::AddrInUse
    );
    (server.objects, client.view_objects) = (0, 0);
    for (error, cause) in [
        (Server::bind("localhost", &server).unwrap_err(), "IP:PORT"),
        (Server::bind("0", &server).unwrap_err(), "objects must be"),
        (Client::connect("127.0.0.1", &client).unwrap_err(), "HOST:PORT"),
        (Client::connect(&format!("ws://{}", taken.local_addr()), &client).unwrap_err(), "UDP"),
        (Client::connect(&taken.address(), &client).unwrap_err(), "view_objects must be"),
    ] {
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(cause), "{error}");
    }
}
