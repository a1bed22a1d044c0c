//! A room moves to another node, with a changed export, changed hellos, or forged answers to them. Neither the node nor a
//! player panics or spins.
//!
//! Whoever can write those can end the room, so nothing more is asked of them.
#![no_main]

#[path = "../../../../core/tests/migration/cluster_node.rs"]
mod node;

use node::{Node, PRIVATE_KEY, ROOM_KEY};
use snow::params::CipherChoice;
use snow::resolvers::{CryptoResolver, DefaultResolver};
use tickwire::auth::Digest;
use tickwire::frame_sync::cluster::{read_rules, write_rules};
use tickwire::frame_sync::{Address, MAX_PACKET_BYTES, Session, SessionConfig, Status};
use tickwire::net::PrivateKey;
use tickwire::sim::Bot;
use tickwire::time::Duration;
use tickwire_fuzz::frame_sync::{Mixer, rules};
use tickwire_fuzz::line::{FROM_SERVER, HELLO_HEAD_BYTES, hello_packets};
use tickwire_fuzz::{Fuel, Tape, join, note_depth, parts, target};

/// The part of a hello's prefix before the room's name. A migrant's has 3 at 5, and then its join number.
const PREFIX_BYTES: usize = 22;
/// That of a forged connection.
const ID: [u8; 2] = [9, 9];

target!(run, seeds);

/// Where forged packets go.
#[derive(Clone, Copy)]
enum Target {
    Node,
    Player,
}

/// Opens a migrant's hello. For the node, the tape changes its payload, as that player could. For the player, the tape has
/// a welcome and a first packet, as a node could send them.
fn forge(packet: &[u8], (target, mut tape): (Target, Tape)) -> Option<Vec<Vec<u8>>> {
    let (head, hello) = packet.split_at_checked(HELLO_HEAD_BYTES).filter(|(head, _)| head[0] == 3)?;
    let (prefix, message) =
        hello.split_at_checked(PREFIX_BYTES + 2 + usize::from(*hello.get(PREFIX_BYTES)?))?;
    let (cookie, mut psk) = (&head[1..9], [0; 32]);
    psk[..16].copy_from_slice(&Digest::of(&[b"pass", &ROOM_KEY[..], &prefix[6..10]].concat()).0);
    let prologue = Digest::of(&[b"tickwire 2", cookie, prefix].concat()).0;
    let noise = || {
        let builder = snow::Builder::new("Noise_NKpsk0_25519_ChaChaPoly_BLAKE2s".parse().unwrap());
        let builder = builder.fixed_ephemeral_key_for_testing_only(&[5; 32]);
        builder.psk(0, &psk).unwrap().prologue(&prologue).unwrap()
    };
    let mut buffer = [0; 8192];
    let mut responder = noise().local_private_key(&PRIVATE_KEY).unwrap().build_responder().unwrap();
    let len = responder.read_message(message, &mut buffer).ok()?;
    if let Target::Player = target {
        let len = responder.write_message(&[&ID[..], &tape.array::<6>()].concat(), &mut buffer).unwrap();
        let accept = [&[4], &prefix[..4], &[0], &buffer[..len]].concat();
        let header = [tape.byte() | FROM_SERVER, ID[0], ID[1], 1, 0];
        let mut cipher = DefaultResolver.resolve_cipher(&CipherChoice::ChaChaPoly).unwrap();
        cipher.set(&responder.dangerously_get_raw_split().1);
        let len = cipher.encrypt(1, &header, tape.0, &mut buffer);
        return Some(vec![accept, [&header, &buffer[..len]].concat()]);
    }
    let (mut payload, public_key) =
        (buffer[..len].to_vec(), PrivateKey::from_bytes(PRIVATE_KEY).public_key());
    tape.tamper(&mut payload, 0);
    let mut initiator = noise().remote_public_key(&public_key.0).unwrap().build_initiator().unwrap();
    let len = initiator.write_message(&payload, &mut buffer).ok()?;
    Some(hello_packets(cookie, Tape(&[&[0], prefix, &buffer[..len]].concat())))
}

/// Every address leads to the one node that runs, as through a load balancer.
struct Harness {
    node: Node,
    players: [(Session<'static>, Mixer); 3],
}

impl Harness {
    /// Lets 100 ms pass. The first hello that suits the `forgery` takes it, and then goes on its way.
    fn step(&mut self, forgery: &mut Option<(Target, Tape)>) {
        let now = self.node.room.now + Duration::from_millis(100);
        for (to, packet) in self.node.advance(now) {
            self.players[to.to_link().unwrap() as usize].0.handle_packet(now, &packet);
        }
        for (link, (session, game)) in (0..).zip(&mut self.players) {
            let (mut buffer, mut fuel) = ([0; MAX_PACKET_BYTES], Fuel::default());
            game.control(session);
            session.update(now, game);
            while let Some(packet) = session.poll_transmit(now, &mut buffer) {
                fuel.burn();
                if let Some((forged, (target, _))) = forgery.and_then(|it| forge(packet, it)).zip(*forgery) {
                    let was_empty = self.node.room.cluster.is_none();
                    forged.iter().for_each(|packet| match target {
                        Target::Node => self.node.receive(Address::link(link), packet),
                        Target::Player => session.handle_packet(now, packet),
                    });
                    note_depth(was_empty && self.node.room.cluster.is_some());
                    note_depth(session.room_name() == Some("forged"));
                    *forgery = None;
                }
                self.node.receive(Address::link(link), packet);
            }
            while session.poll_event().is_some() {}
            _ = (session.node_address(), session.roster(), session.durable_frame());
        }
    }

    fn wait(&mut self, steps: u8) {
        (0..steps).for_each(|_| self.step(&mut None));
    }
}

fn run(input: &[u8]) {
    let mut parts = parts(input);
    let mut head = parts.next().unwrap();
    let (is_drained, mut config) = (head.flag(), SessionConfig::new(rules(&mut head)));
    (config.room_name, config.follows_cluster, config.record) = ("room", true, head.flag());
    let players = [2, 3, 4].map(|seed| (Session::owned(&config, [seed; _]).unwrap(), Mixer::default()));
    let mut harness = Harness { node: Node::open(&config), players };
    harness.wait(head.pick(&[30, 6, 12]));

    let mut written = write_rules(&config.room);
    head.tamper(&mut written, 0);
    read_rules(&written).inspect(|&it| assert_eq!(read_rules(&write_rules(&it)), Some(it)));

    let mut new = Node::new(&config, harness.node.room.now, 5);
    if is_drained {
        let mut export = harness.node.export();
        parts.next().unwrap_or_default().tamper(&mut export, 0);
        new.import(&export);
        harness.wait(1);
    }
    harness.node = new;
    let before = harness.players[0].0.confirmed_frame();
    for mut part in parts.take(8) {
        match part.byte() % 4 {
            choice @ 0..2 => {
                let mut forgery = Some(([Target::Node, Target::Player][usize::from(choice)], part));
                _ = (0..30).any(|_| (harness.step(&mut forgery), forgery.is_none()).1);
            }
            2 => harness.node.room.redirect = Some(part.text().into()),
            _ => harness.wait(part.byte() % 32),
        }
    }
    // Longer than the room's timeout.
    harness.wait(60);
    let session = &harness.players[0].0;
    let has_moved = session.status() == Status::Playing && session.confirmed_frame() > before + 10;
    note_depth(has_moved && is_drained);
    note_depth(has_moved && !is_drained);
}

fn seeds() -> Vec<Vec<u8>> {
    let notice = [&b"\x01\x00\x01\0\0\0\x02\x11\x03\x06forged\x2E"[..], &[7; 46], b"\x03a:1\x03b:1"].concat();
    let series: [&[&[u8]]; 6] = [
        &[],
        &[&notice],
        &[b"\x01\x00\x01\0\0\0\x02\x10\x80"],
        &[b"\x00\x00\x70\x01", b"\x00\x00\x90\x01"],
        &[b"\x00\x00\xC0\x01", b"\x03\x08", b"\x00\x00\x50\x01"],
        &[b"\x02other:1", b"\x00"],
    ];
    let setups: [&[u8]; 4] = [&[0], &[1], &[0, 1, 1, 1, 0, 1], &[1, 2, 1, 1, 1, 1]];
    setups.iter().flat_map(|&setup| series.map(|parts| join([&[setup], parts].concat()))).collect()
}
