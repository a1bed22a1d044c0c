//! `tickwire relay --tcp`, and the client's transport.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::json;
use tickwire::frame_sync::*;
use tickwire_host::client;

use crate::player::{config, config_with, refused};
use crate::process::Running;
use crate::raw::{self, Pomelo};

const LIST: &str = "relay.rooms.list";

/// Passes connections on to a relay, and can cut them.
#[derive(Clone)]
struct Proxy {
    port: String,
    target: Arc<Mutex<String>>,
    clients: Arc<Mutex<Vec<TcpStream>>>,
}

impl Proxy {
    fn to(target: String) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().to_string();
        let proxy = Self { port, target: Arc::new(target.into()), clients: Arc::default() };
        let shared = proxy.clone();
        thread::spawn(move || listener.incoming().for_each(|client| _ = shared.pass_on(&client.unwrap())));
        proxy
    }

    fn pass_on(&self, client: &TcpStream) -> io::Result<()> {
        let relay = TcpStream::connect(&*self.target.lock().unwrap())?;
        self.clients.lock().unwrap().push(client.try_clone()?);
        for (from, to) in [(client, &relay), (&relay, client)] {
            let (mut from, mut to) = (from.try_clone()?, to.try_clone()?);
            to.set_nodelay(true)?;
            thread::spawn(move || (io::copy(&mut from, &mut to), to.shutdown(Shutdown::Both)));
        }
        Ok(())
    }

    fn add_players(&self, relay: &mut Running) -> [usize; 2] {
        ["tcp", "ws"].map(|scheme| relay.add_at(&format!("{scheme}://{}", self.port), &config("a")))
    }

    fn cut(&self) {
        self.clients.lock().unwrap().drain(..).for_each(|client| _ = client.shutdown(Shutdown::Both));
    }
}

#[test]
fn one_player_each_on_udp_tcp_and_websocket_agree_in_one_room() {
    let mut relay = Running::serve("");
    let players = relay.add_one_of_each(&config("a"));
    relay.wait_for_agreement(&players);
    relay.wait_until(|relay| relay.events_of("join").len() == 3);
    let joins = relay.events_of("join");
    let over_tcp =
        joins.iter().filter(|join| join["address"].as_str().unwrap().starts_with("tcp 127.0.0.1:"));
    assert_eq!((relay.events_of("open").len(), over_tcp.count()), (1, 2));
}

#[test]
fn players_whose_connections_are_cut_come_back_to_their_seats() {
    let mut relay = Running::serve("");
    let proxy = Proxy::to(relay.port("tcp"));
    let players = proxy.add_players(&mut relay);
    for cuts in 1..=2 {
        relay.wait_for_agreement(&players);
        proxy.cut();
        relay.wait_until(|relay| relay.events_of("return").len() >= 2 * cuts);
    }
    relay.wait_for_agreement(&players);
    assert_eq!((relay.events_of("join").len(), relay.events_of("leave").len()), (2, 0));
}

#[test]
fn players_of_a_restarted_relay_learn_that_their_game_is_gone() {
    let (mut relay, successor) = (Running::serve(""), Running::serve(""));
    let proxy = Proxy::to(relay.port("tcp"));
    let players = proxy.add_players(&mut relay);
    relay.wait_for_agreement(&players);
    *proxy.target.lock().unwrap() = successor.port("tcp");
    relay.child.kill().unwrap();
    players.into_iter().for_each(|player| relay.wait_for(player, refused(Refusal::Expired)));
}

#[test]
fn the_rooms_are_listed_page_by_page() {
    let mut relay = Running::serve("");
    let mut names: Vec<_> =
        (0..40).map(|number| format!("{number:02}\"\u{1}\u{1f3ae}{}", "x".repeat(50))).collect();
    names.insert(0, String::new());
    names.iter().for_each(|name| _ = relay.add(&config_with(name, |it| it.room.mode = Mode::Match)));
    relay.wait_until(|relay| relay.events_of("open").len() == names.len());

    let (mut client, mut pages) = (Pomelo::open(&relay.port("tcp")).unwrap(), Vec::new());
    let mut page = client.ask(LIST, "{}");
    while page["has_more"] == true {
        let after = json!({ "after": page["rooms"].as_array().unwrap().last().unwrap()["name"] });
        pages.push(std::mem::replace(&mut page, client.ask(LIST, &after.to_string())));
    }
    pages.push(page);
    let listed: Vec<_> = pages.iter().flat_map(|page| page["rooms"].as_array().unwrap()).collect();
    assert!(
        pages.len() > 1 && listed.iter().map(|room| room["name"].as_str().unwrap()).eq(&names),
        "{pages:?}"
    );
    let first = json!({
        "name": "", "game_id": 0x7E57, "tick_hz": 20, "tick_fraction": 0, "state": "lobby", "mode": "match",
        "seats": config("").room.seats, "players": 1, "spectators": 0,
    });
    assert_eq!(*listed[0], first);

    client.0.write_all(&raw::request(LIST, "{}").repeat(5)).unwrap();
    assert!((0..5).all(|_| client.read(4).unwrap().len() > 4096), "full pages may be asked for at once");

    for (route, body, code) in
        [(LIST, "", 200), (LIST, "[", 400), (LIST, r#"{"after":1}"#, 400), ("a.b.c", "", 500)]
    {
        assert_eq!(client.ask(route, body)["code"], code, "{route} {body}");
    }
}

/// The HTTP status that answers a request for a WebSocket with these further headers.
fn status(relay: &Running, headers: &str) -> String {
    let (mut stream, mut line) = (raw::connect(&relay.port("tcp")), [0; 12]);
    let head = raw::UPGRADE.strip_suffix(b"\r\n").unwrap();
    stream.write_all(&[head, headers.as_bytes(), b"\r\n"].concat()).unwrap();
    stream.read_exact(&mut line).unwrap();
    String::from_utf8_lossy(&line[9..]).into_owned()
}

#[test]
fn by_default_only_programs_and_pages_from_loopback_may_open_a_websocket() {
    let mut relay = Running::serve("");
    for program in ["", "Origin: relay.example:3010\r\n"] {
        assert_eq!(status(&relay, program), "101", "{program}");
    }
    for origin in ["http://localhost:8080", "https://127.0.0.1", "http://[::1]:3", "capacitor://localhost"] {
        assert_eq!(status(&relay, &format!("Origin: {origin}\r\n")), "101", "{origin}");
    }
    // The request's host is `a`, so `http://a` is a page under DNS rebinding.
    for origin in
        ["https://other.example", "http://a", "http://localhost.example", "http://127.0.0.1.example", "null"]
    {
        assert_eq!(status(&relay, &format!("Origin: {origin}\r\n")), "403", "{origin}");
    }
    assert_eq!(relay.wait_for_event("refuse_origin")["origin"], "https://other.example");
}

#[test]
fn only_pages_from_allowed_origins_may_open_a_websocket() {
    let relay = Running::serve("--allow-origin https://Game.example --allow-origin http://localhost:8080");
    for headers in ["", "Origin: https://game.example\r\n", "origin: http://localhost:8080\r\n"] {
        assert_eq!(status(&relay, headers), "101", "{headers}");
    }
    let foreign = [
        "http://game.example",
        "https://game.example.test",
        "http://localhost",
        "null",
        "https://game.example\r\nOrigin: https://other.example",
    ];
    for origin in foreign {
        assert_eq!(status(&relay, &format!("Origin: {origin}\r\n")), "403", "{origin}");
    }
    assert_eq!(relay.cutoffs("origin"), foreign.len() as u64);
    let open = Running::serve("--allow-origin *");
    for origin in foreign {
        assert_eq!(status(&open, &format!("Origin: {origin}\r\n")), "101", "{origin}");
    }
}

#[test]
fn a_relay_with_a_key_lists_its_rooms_only_if_told_to() {
    let folder = tempfile::tempdir().unwrap();
    crate::security::run(folder.path(), "token new-key k");
    for (flags, code) in [
        ("--key k", 403),
        ("--token-key-file k", 403),
        ("--key k --list-rooms yes", 200),
        ("--list-rooms no", 403),
    ] {
        let relay = Running::start(folder.path(), &format!("--tcp 127.0.0.1:0 {flags}"));
        assert_eq!(Pomelo::open(&relay.port("tcp")).unwrap().ask(LIST, "{}")["code"], code, "{flags}");
    }
}

#[test]
fn a_websocket_may_open_byte_by_byte_and_other_http_is_told_what_this_is() {
    let relay = Running::serve("");
    let mut stream = raw::connect(&relay.port("tcp"));
    let frames = [raw::frame(0x82, raw::HELLO), raw::frame(0x89, b"ping"), raw::frame(0x88, &[3, 232])];
    for byte in [raw::UPGRADE, &frames.concat()].concat() {
        stream.write_all(&[byte]).unwrap();
    }
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    let text = String::from_utf8_lossy(&answer);
    // The key and its proof are those of RFC 6455.
    assert!(text.starts_with("HTTP/1.1 101 ") && text.contains("s3pPLMBiTxaQ9kYGzzhZRbK+xOo="), "{text}");
    assert!(text.contains(r#""code":200"#) && answer.ends_with(b"\x8a\x04ping\x88\x02\x03\xe8"), "{text}");

    let response = raw::http(&relay.port("tcp"), "GET /");
    assert!(response.starts_with("HTTP/1.1 400 ") && response.contains("tickwire relay"), "{response}");
}

#[test]
fn a_bad_address_names_its_fault() {
    for (address, cause) in [
        ("127.0.0.1", "HOST:PORT"),
        (":7777", "HOST:PORT"),
        ("udp://127.0.0.1:0", "from 1 to 65535"),
        ("tcp://127.0.0.1", "port"),
        ("wss://127.0.0.1:1", "TLS"),
        ("http://127.0.0.1:1", "udp://, tcp:// or ws://"),
    ] {
        let error = client::connect(address).err().unwrap();
        assert!(error.kind() == io::ErrorKind::InvalidInput && error.to_string().contains(cause), "{error}");
    }
}
