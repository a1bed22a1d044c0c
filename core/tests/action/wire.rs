//! Each end against bytes written out from `docs/action-wire.md`.

use tickwire::net::Security;
use tickwire::state_sync::action::*;
use tickwire::time::{Duration, Instant};

use crate::world::ENTROPY;

const KINDS: [Kind; 2] = [
    Kind::new(Policy::Verify, Duration::from_secs(1)).heard_by(List::Local),
    Kind::new(Policy::Combined, Duration::from_secs(1)),
];
const RULES: Rules = {
    let mut rules = Rules::new(7, &KINDS);
    rules.important_percent = 0;
    rules
};
/// Both clocks stand here once the two ends are connected. As a stamp it is `40420f00`.
const NOW: Instant = Instant::from_secs(1);

fn hex(text: &str) -> Vec<u8> {
    let digits: Vec<_> = text.chars().filter_map(|digit| digit.to_digit(16)).collect();
    digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()
}

/// Two plain ends that have been connected with no delay, and the client's last packet and the server's.
struct Ends {
    client: Client<'static>,
    server: Server<'static>,
    last: [Vec<u8>; 2],
}

fn from_server(server: &mut Server, now: Instant) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| Some(server.poll_transmit(now, &mut [0; 200])?.1.to_vec())).collect()
}

fn from_client(client: &mut Client, now: Instant) -> Vec<Vec<u8>> {
    std::iter::from_fn(|| Some(client.poll_transmit(now, &mut [0; 200])?.1.to_vec())).collect()
}

#[track_caller]
fn assert_carries(packets: &[Vec<u8>], message: &str) {
    let message = hex(message);
    assert!(
        packets.iter().any(|packet| packet.windows(message.len()).any(|it| it == message)),
        "{packets:02x?}"
    );
}

impl Ends {
    fn new() -> Self {
        let (mut config, mut server_config) = (ClientConfig::new(RULES, 0), ServerConfig::new(RULES));
        (config.security, server_config.challenge_interval) = (Security::Plain, Duration::from_secs(60));
        let (client, server) =
            (Client::owned(&config, [1; 32]).unwrap(), Server::owned(&server_config, ENTROPY).unwrap());
        let mut ends = Self { client, server, last: Default::default() };
        for now in (0..=1000).step_by(10).flat_map(|millis| [Instant::from_millis(millis); 3]) {
            for mut packet in from_client(&mut ends.client, now) {
                ends.server.handle_packet(now, Address::link(0), &mut packet);
                ends.last[0] = packet;
            }
            while ends.server.poll_event(now).is_some() {}
            for mut packet in from_server(&mut ends.server, now) {
                ends.client.handle_packet(now, &mut packet);
                ends.last[1] = packet;
            }
            while ends.client.poll_event(now).is_some() {}
        }
        assert_eq!(ends.client.id(), Some(ClientId(0)));
        ends
    }

    /// The next packet of an end, if its stream went on with `messages`.
    fn forge(&self, end: usize, messages: &str) -> Vec<u8> {
        let (own, other) = (&self.last[end], &self.last[1 - end]);
        let sequence = (u16::from_le_bytes([own[3], own[4]]) + 1).to_le_bytes();
        [&[own[0] & 0xC0], &own[1..3], &sequence, &own[5..7], &other[5..7], &hex(messages)].concat()
    }
}

#[test]
fn a_server_answers_requests_and_skips_what_a_later_client_adds() {
    let (ends, client, act) = (Ends::new(), ClientId(0), "0a 01 00 0201 40420f00 6869");
    let mut packet = ends.forge(0, &format!("{act} 01 03  8001 0f {} {act}", "ee".repeat(127)));
    let mut server = ends.server;
    server.handle_packet(NOW, Address::link(0), &mut packet);
    let Some(ServerEvent::Request(_, action)) = server.poll_event(NOW) else { panic!() };
    assert_eq!((action.actor, action.id, action.payload), (Some(client), ActionId(0x0102), &b"hi"[..]));
    assert_eq!((action.kind, action.policy, action.timing.start), (0, Policy::Verify, NOW));
    server.refuse(NOW, client, 42).unwrap();
    assert!(matches!(server.poll_event(NOW), Some(ServerEvent::Request(..))));
    let start = (server.amend(NOW, client, b"ho").unwrap().as_micros() as u32).swap_bytes();
    assert_carries(
        &from_server(&mut server, NOW),
        &format!("05 09 0201 00 2a  0b 05 01 00 0201 {start:08x} 686f"),
    );
}

#[test]
fn a_client_follows_a_server_and_skips_what_a_later_one_adds() {
    let listing = format!("24 0a 01 55667788 {} 45 feffffffffffffff 02 6869 eeee", "00".repeat(16));
    let (show, challenge) = ("0b 05 02 00 0201 00350c00 6869", "09 0c 0500000000000000");
    let detour = "13 0e 01 55667788 0000 0a 02 01 0301 40420f00 796f";
    let ends = Ends::new();
    let mut packet = ends.forge(1, &["02 0f ee", &listing, challenge, show, detour].concat());
    let mut client = ends.client;
    client.handle_packet(NOW, &mut packet);
    assert_eq!(client.poll_event(NOW), Some(ClientEvent::PeerJoined(ClientId(1))));
    let peer = client.peer(ClientId(1)).unwrap();
    assert_eq!(
        (peer.status, peer.clock_offset, peer.is_local, peer.is_remote),
        (&b"hi"[..], -2, true, false)
    );
    let Some(ClientEvent::Start(action)) = client.poll_event(NOW) else { panic!() };
    assert_eq!((action.actor, action.payload), (Some(ClientId(1)), &b"hi"[..]));
    assert_eq!(action.timing.start, Instant::from_millis(800));
    let Some(ClientEvent::Start(action)) = client.poll_event(NOW) else { panic!() };
    assert_eq!((action.kind, action.policy, action.payload), (1, Policy::Mutual, &b"yo"[..]));

    client.act(NOW, 1, b"me").unwrap();
    let (packets, act) = (from_client(&mut client, NOW), "0a 02 01 0000 40420f00 6d65");
    // The proof of an empty cache is the nonce.
    assert_carries(&packets, &format!("12 0d 0500000000000000 0500000000000000 00 {act}"));
    assert_carries(&packets, &format!("13 0e 01 55667788 0000 {act}"));
}

#[test]
fn a_client_of_wire_version_1_is_told_that_the_version_differs() {
    let mut server = Server::owned(&ServerConfig::new(RULES), ENTROPY).unwrap();
    server.handle_packet(NOW, Address::link(0), &mut hex("a1 01 01 00 05000000 af32afdc 00000000"));
    assert_eq!(from_server(&mut server, NOW), [hex("a3 05000000 06")]);
}
