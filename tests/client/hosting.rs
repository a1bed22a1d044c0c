//! `Client::host` and `Client::join`, on loopback sockets and virtual time.

use std::io::ErrorKind;
use std::net::UdpSocket;

use tickwire::auth::Digest;
use tickwire::frame_sync::{
    Admission, CloseReason, Entry, Event, LeaveReason, NodeConfig, Refusal, RelayEvent, Status, Tap,
};
use tickwire::net::{Claims, TokenKey};
use tickwire::sim::LinkProfile;
use tickwire::time::{Duration, Instant};
use tickwire_host::client::{Client, Closed};
use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::{LocalRelay, ROOM, Race};

const CONFIG: NodeConfig<'static> = NodeConfig::new(ROOM);
const ANY_PORT: &str = "127.0.0.1:0";

struct Player {
    client: Client,
    race: Race,
    events: Vec<Event>,
    status: Result<Status, Closed>,
}

impl Player {
    fn has(&self, is_wanted: fn(&Event) -> bool) -> bool {
        self.events.iter().any(is_wanted)
    }

    fn address(&self) -> String {
        format!("127.0.0.1:{}", self.client.local_addr().unwrap().port())
    }
}

struct Harness {
    players: Vec<Player>,
    now: Instant,
}

impl Harness {
    /// A host and `guests` who are all ready to take over.
    fn start(address: &str, config: &NodeConfig<'_>, guests: u8) -> Self {
        let mut harness = Self { players: Vec::new(), now: Instant::ZERO };
        harness.add(Client::host(address, config).unwrap()).unwrap();
        for _ in 0..guests {
            harness.add(Client::join(&harness.players[0].address(), config).unwrap()).unwrap();
        }
        harness.run_until(|all| all.iter().all(|it| it.client.session().roster().heirs.len() == guests));
        harness.check_agreement();
        harness
    }

    /// Waits until it plays. One that is closed instead is taken out again.
    fn add(&mut self, client: Client) -> Result<(), CloseReason> {
        self.players.push(Player {
            client,
            race: Race::default(),
            events: vec![],
            status: Ok(Status::Connecting),
        });
        self.run_until(|all| matches!(all[all.len() - 1].status, Ok(Status::Playing) | Err(_)));
        self.players.pop_if(|it| it.status.is_err()).map_or(Ok(()), |it| Err(it.status.unwrap_err().reason()))
    }

    #[track_caller]
    fn run_until(&mut self, mut done: impl FnMut(&[Player]) -> bool) {
        let limit = self.now + TIMEOUT.into();
        while !done(&self.players) {
            assert!(self.now < limit, "{:?}", Vec::from_iter(self.players.iter().map(|it| &it.events)));
            self.now += Duration::from_millis(5);
            for Player { client, race, events, status } in &mut self.players {
                // It has no seat until the relay has answered.
                _ = client.session_mut().set_input(0, &[(self.now.as_millis() / 300) as u8]);
                *status = client.update_at(self.now, race);
                events.extend(std::iter::from_fn(|| client.session_mut().poll_event()));
            }
        }
    }

    /// All reach one digest at a checkpoint that is yet to come.
    #[track_caller]
    fn check_agreement(&mut self) {
        let after = self.players[0].client.session().frame() + 40;
        let digest = |player: &Player| -> Option<Digest> {
            player.events.iter().find_map(|event| match *event {
                Event::Checkpoint { frame, digest, .. } if frame > after => Some(digest),
                _ => None,
            })
        };
        self.run_until(|all| all.iter().all(|it| digest(it).is_some()));
        assert!(self.players.iter().all(|it| digest(it) == digest(&self.players[0])));
        assert!(
            !self
                .players
                .iter()
                .any(|it| it.has(|it| matches!(it, Event::Desync { .. } | Event::Rewound { .. })))
        );
    }
}

fn survive_the_host(address: &str) {
    let mut room = Harness::start(address, &CONFIG, 2);
    room.players.remove(0);
    room.check_agreement();
    assert!(room.players.iter().all(|it| it.has(|it| matches!(it, Event::HostChanged { seat: 1, .. }))));

    let heir = room.players[1].client.host_addr().unwrap();
    assert_eq!(Some(heir), room.players[0].client.local_addr());
    let key = room.players[0].client.relay().unwrap().public_key();
    room.add(Client::join(&format!("udp://{key}@{heir}"), &CONFIG).unwrap()).unwrap();
    room.check_agreement();
    let mut events = std::iter::from_fn(|| room.players[0].client.poll_relay_event());
    assert!(events.any(|event| matches!(event, RelayEvent::Joined { seats, .. } if seats.contains(3))));
}

#[test]
fn a_room_outlives_its_host_and_takes_newcomers_at_the_heir() {
    survive_the_host(ANY_PORT);
}

#[test]
#[ignore = "needs IPv6"]
fn a_host_on_an_ipv6_socket_serves_ipv4_guests() {
    survive_the_host("[::ffff:127.0.0.1]:0");
}

#[test]
fn a_host_that_leaves_hands_over_even_to_a_lone_guest() {
    let mut room = Harness::start(ANY_PORT, &CONFIG, 1);
    room.players[0].client.session_mut().leave();
    room.run_until(|all| all[0].status == Ok(Status::Closed(CloseReason::Left(LeaveReason::Quit))));
    room.players.remove(0);
    room.check_agreement();
    assert!(room.players[0].client.relay().is_some() && !room.players[0].has(|it| *it == Event::RelaySilent));
}

#[test]
fn a_client_that_only_connects_plays_until_that_host_leaves() {
    let mut room = Harness::start(ANY_PORT, &CONFIG, 1);
    room.add(Client::connect(&room.players[0].address(), &CONFIG.session).unwrap()).unwrap();
    room.check_agreement();
    room.players[0].client.session_mut().leave();
    room.run_until(|all| all[2].status.is_err());
    assert_eq!(room.players[2].status.clone().unwrap_err().reason(), CloseReason::RelayStopped);
}

#[test]
fn a_host_screens_tickets_and_checks_tokens_by_the_systems_clock() {
    let (mut config, key) = (CONFIG, TokenKey { number: 1, secret: [7; 32] });
    let token = |player, expiry| key.mint(&Claims::new("", player, expiry), None).unwrap().to_string();
    let tokens = [token("ann", u64::MAX), token("bob", u64::MAX), token("cat", 1)];
    (config.relay.gate.token_keys[0], config.session.token) = (Some(key), &tokens[0]);
    let mut room = Harness::start(ANY_PORT, &config, 0);
    let screen = |ticket: &[u8]| if ticket == b"friend" { Admission::Admit } else { Admission::Refuse(7) };
    room.players[0].client.screen(move |applicant| screen(applicant.ticket()));
    for (token, ticket, refusal) in [
        (&tokens[1], "stranger", Some(Refusal::Ticket(7))),
        (&tokens[2], "friend", Some(Refusal::TokenExpired)),
        (&tokens[1], "friend", None),
    ] {
        (config.session.token, config.session.ticket) = (token, ticket.as_bytes());
        let outcome = room.add(Client::join(&room.players[0].address(), &config).unwrap());
        assert_eq!(outcome.err(), refusal.map(CloseReason::Refused));
    }
}

#[test]
fn an_heirs_tap_starts_at_its_own_snapshot() {
    let (mut room, mut tap) = (Harness::start(ANY_PORT, &CONFIG, 2), Tap::owned(&ROOM).unwrap());
    let lost_at = room.players.remove(0).client.session().durable_frame();
    let mut start = None;
    room.run_until(|all| {
        if let Some(Entry::Start(first)) = all[0].client.relay().and_then(|relay| tap.poll_entry(relay)) {
            start = Some(first.frame);
        }
        start.is_some()
    });
    assert!(start >= Some(lost_at));
}

#[test]
fn an_impaired_link_adds_its_delay_each_way_to_a_guest_or_to_all_of_a_hosts() {
    let mut room = Harness::start(ANY_PORT, &CONFIG, 2);
    let ping = |player: &Player| (player.client.session().stats().round_trip.as_millis() + 25) / 100;
    let link = |millis| Some(LinkProfile::with_delay(Duration::from_millis(millis)));
    for (player, link, pings) in [(1, link(50), [0, 1, 0]), (0, link(50), [0, 2, 1]), (1, None, [0, 1, 1])] {
        room.players[player].client.impair(link);
        room.run_until(|all| all.iter().map(ping).eq(pings));
    }
}

#[test]
fn a_guest_of_a_dedicated_relay_plays_and_closes_as_any_client() {
    let (relay, mut race) = (LocalRelay::start().unwrap(), Race::default());
    let addresses = [relay.address.clone(), format!("ws://{}", relay.stream_address)];
    let mut clients = addresses.map(|address| Client::join(&address, &CONFIG).unwrap());
    let mut run_until = |is_wanted: fn(Result<Status, Closed>) -> bool| {
        while clients.iter_mut().filter_map(|it| is_wanted(it.update(&mut race)).then_some(())).count() < 2 {
            assert!(clients[0].now() < Instant::ZERO + TIMEOUT.into());
            let limit = clients[0].now() + Duration::from_millis(10);
            clients[0].wait_until(limit);
        }
        assert!(clients.iter().all(|it| it.relay().is_none() && it.session().roster().heirs.is_empty()));
    };
    run_until(|status| status == Ok(Status::Playing));
    drop(relay);
    run_until(|status| status.is_err_and(|closed| closed.reason() == CloseReason::RelayStopped));
}

#[test]
fn a_bad_address_or_a_silent_host_is_named() {
    let mute = UdpSocket::bind(ANY_PORT).unwrap();
    let taken = mute.local_addr().unwrap().to_string();
    assert_eq!(Client::host(&taken, &CONFIG).unwrap_err().kind(), ErrorKind::AddrInUse);
    assert!(Client::host("0", &CONFIG).unwrap().local_addr().unwrap().ip().is_loopback());
    assert!(Client::host("here", &CONFIG).unwrap_err().to_string().contains("IP:PORT"));

    let mut client = Client::join(&taken, &CONFIG).unwrap();
    let mut updates =
        (0..600).map(|tenths| client.update_at(Instant::from_millis(100 * tenths), &mut Race::default()));
    assert_eq!(
        updates.find_map(Result::err).unwrap().to_string(),
        format!("no answer from the relay at {taken}")
    );
}
