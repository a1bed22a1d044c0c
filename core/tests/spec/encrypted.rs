//! A relay and a session, each against another end that is written from `docs/wire.md` with `snow` as its Noise.

use hmac::{KeyInit as _, Mac as _};
use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::net::{Claims, PublicKey, TokenKey};
use tickwire::time::Instant;

use crate::decoder::connection::Connection;
use crate::decoder::handshake::{Accept, Handshake, Hello, MOVE, NEW, Prefix, RESUME, counted, resume_id};
use crate::decoder::log::Log;
use crate::decoder::modes::{ENCRYPTED, Keys, Psk, noise, psk};
use crate::decoder::notation::{Bytes, digest};
use crate::scene::PHRASE;
use crate::support::*;

const ECHO: u32 = 0xEC40_EC40;
/// Those of `arena(2, 20)`, with a window of 100 ms, a timeout of 16,383 ms and no other times.
const RULES: &[u8] = &[0x57, 0x7E, 0, 0, 20, 2, 2, 1, 0, 0x80, 2, 0, 100, 0, 0, 0xFF, 0x7F, 0, 0, 0, 0, 0, 0];
const BACKEND: TokenKey = TokenKey { number: 3, secret: [0xBA; 32] };

fn room() -> RoomConfig<'static> {
    let mut room = arena(2, 20);
    (room.window, room.command_bytes) = (ms(100), 0);
    room
}

/// A real relay, and a client of our own.
struct Caller {
    relay: Relay<'static>,
    now: Instant,
    address: Address,
    packet_limit: u16,
    handshake: Handshake,
    connection: Connection,
    nonce: u64,
    claims: Vec<u8>,
}

impl Caller {
    fn new(packet_limit: u16, change: impl FnOnce(&mut RelayConfig<'_>)) -> Self {
        let mut config = RelayConfig::new(room());
        change(&mut config);
        Self {
            relay: Relay::owned(&config, [1; 32]).unwrap(),
            now: Instant::ZERO,
            address: std::net::SocketAddr::from(([192, 0, 2, 1], 9)).into(),
            packet_limit,
            handshake: Handshake::default(),
            connection: Connection::default(),
            nonce: 0,
            claims: Vec::new(),
        }
    }

    /// Sends a packet, lets a tick pass, and follows all that the relay sends.
    fn send(&mut self, packet: &[u8]) {
        if packet[0] < 0x10 {
            self.handshake.follow(true, packet);
        }
        self.relay.handle_packet(self.now, self.address, packet);
        self.now += ms(50);
        self.relay.advance(self.now);
        while let Some((_, packet)) = self.relay.poll_transmit(self.now, &mut [0; MAX_PACKET_BYTES]) {
            assert!(packet.len() <= usize::from(self.packet_limit));
            match packet[0] {
                ..0x10 => self.handshake.follow(false, packet),
                _ => self.connection.follow(false, packet),
            }
        }
    }

    /// Gets a cookie and the relay's key, and sends a hello.
    fn hello(&mut self, credential: (u8, u64), psk: &Psk) -> snow::HandshakeState {
        self.handshake = Handshake::default();
        for &(offset, len) in if self.packet_limit < 47 { &[(0, 31), (16, 31)][..] } else { &[(0, 47)] } {
            self.send(&[&[1][..], &ECHO.to_le_bytes(), &[2, 2, offset], &vec![0; len - 8]].concat());
        }
        let (cookie, server_key) = (self.handshake.cookies[0], self.handshake.server_key);
        assert_eq!(PublicKey(server_key), self.relay.public_key());

        self.nonce += 1;
        let (room_name, claims) = (b"attic".into(), self.claims.clone());
        let prefix = Prefix { echo: ECHO, mode: ENCRYPTED, credential, nonce: self.nonce, room_name, claims };
        let transcript = prefix.transcript(&cookie);
        let mut noise =
            noise(psk, &transcript).remote_public_key(&server_key).unwrap().build_initiator().unwrap();
        let link = [&self.packet_limit.to_le_bytes()[..], &4096_u16.to_le_bytes(), &50_000_u32.to_le_bytes()];
        let payload = [link.concat(), counted(b""), vec![1, 0], counted(RULES)].concat();
        let mut message = vec![0; payload.len() + 48];
        noise.write_message(&payload, &mut message).unwrap();

        let (hello, units) =
            ([prefix.to_bytes(), message].concat(), usize::from(self.packet_limit - 12) / 16);
        for (index, piece) in hello.chunks(units * 16).enumerate() {
            let total = (hello.len() as u16).to_le_bytes();
            self.send(&[&[3][..], &cookie, &total, &[(index * units) as u8], piece].concat());
        }
        noise
    }

    /// Gives the accept, or the reason for a refusal.
    fn connect(&mut self, credential: (u8, u64), psk: &Psk) -> Result<Accept, u8> {
        let (mut noise, mut payload) = (self.hello(credential, psk), [0; 8]);
        if let Some((reason, ..)) = self.handshake.refusal {
            return Err(reason);
        }
        assert_eq!(noise.read_message(&self.handshake.accept, &mut payload), Ok(8));
        let accept = Accept::read(&payload);
        self.connection = Connection::new(Keys::of_noise(&mut noise), accept.id);
        Ok(accept)
    }

    /// Sends the next bytes of our stream, with a ping if there are none.
    fn send_messages(&mut self, bytes: &[u8]) {
        let [ack, offset] =
            [self.connection.logs[0].len(), self.connection.messages.len()].map(|it| it as u16);
        let (first, ping) = if bytes.is_empty() { (0x81, &[1, 2, 3, 0, 0][..]) } else { (0x80, &[][..]) };
        let packet =
            self.connection.write(first, &[&ack.to_le_bytes(), ping, &offset.to_le_bytes(), bytes].concat());
        self.send(&packet);
    }

    fn log(&self) -> Log {
        Log::read(&self.connection.logs[0]).unwrap()
    }

    /// Enters, gives `input` for a while, and finds it in the log.
    fn play(&mut self, accept: Accept, input: [u8; 2]) {
        self.send_messages(&[0x83, 0]);
        (0..3).for_each(|_| self.send_messages(&[]));
        assert_eq!(self.log().entered.last(), Some(&(accept.peer, accept.id)));
        let frame = self.relay.frame().0 + 1;
        self.send_messages(&[&[0x80, 4][..], &frame.to_le_bytes()].concat());
        (0..6).for_each(|_| self.send_messages(&[1, input[0], input[1]]));
        let cell = &self.log().frames[&(frame + 1)].cells[&0];
        assert_eq!((cell.input.as_deref(), cell.filled), (Some(&input[..]), false));
        let pongs = &self.connection.pongs;
        assert!(!pongs.is_empty() && pongs.iter().all(|&(ping, _, held)| ping == [1, 2, 3] && held < 50_032));
    }
}

#[test]
fn a_client_with_another_noise_plays_on_a_relay() {
    for (packet_limit, phrase) in [(1200, None), (32, Some(PHRASE))] {
        let mut caller = Caller::new(packet_limit, |config| config.key = phrase.map(Key::from_phrase));
        assert_eq!(caller.connect((NEW, 0), &psk(b"wrong")), Err(4));
        let key = phrase.map(|phrase| digest(phrase.as_bytes())).unwrap_or_default();
        let accept = caller.connect((NEW, 0), &psk(&key)).unwrap();
        assert_eq!((accept.seats, accept.is_trusted), (1, false));
        caller.play(accept, *b"hi");
        assert_eq!(caller.connection.first_bytes.contains(&0x53), packet_limit == 32);
        caller.send_messages(&[0x85, 0]);
        assert_eq!(caller.connection.close, Some(1));
    }
}

#[test]
fn it_moves_and_resumes_with_the_connections_secret() {
    let mut caller = Caller::new(1200, |_| {});
    let first = caller.connect((NEW, 0), &psk(&[])).unwrap();
    caller.play(first, *b"aa");
    let (keys, moving) = (caller.connection.keys, (MOVE, caller.nonce));

    let is_there = |caller: &Caller| caller.relay.peers().map(|it| it.address).eq([caller.address]);
    caller.address = Address::link(7);
    caller.send_messages(&[]);
    assert_eq!(caller.handshake.unknown, Some(first.id));
    caller.hello(moving, &psk(&[]));
    assert!(!is_there(&caller) && caller.handshake.refusal == Some((10, 0, 0)));
    caller.hello(moving, &psk(&keys.secret()));
    assert!(is_there(&caller) && caller.handshake.accept.is_empty());
    caller.play(first, *b"bb");

    for address in [8, 9] {
        caller.address = Address::link(address);
        let accept = caller.connect((RESUME, resume_id(&keys.secret())), &psk(&keys.secret())).unwrap();
        assert!(is_there(&caller) && accept.seats == first.seats && caller.connection.keys != keys);
        caller.play(accept, [address as u8; 2]);
    }
}

#[test]
fn a_connect_token_is_as_the_manual_says_and_its_secret_opens_the_relay() {
    let mut caller =
        Caller::new(1200, |config| (config.name, config.gate.token_keys[0]) = ("attic", Some(BACKEND)));
    caller.relay.set_unix_time(Instant::ZERO, 1000);
    let mut connect = |expiry: u64, room: &[u8], key: &[u8]| {
        caller.claims =
            [&[1, 3][..], &expiry.to_le_bytes(), &[2, 1], &counted(room), &counted(b"ann")].concat();
        let mac = hmac::Hmac::<sha2::Sha256>::new_from_slice(key).unwrap().chain_update(&caller.claims);
        let secret = psk(&mac.finalize().into_bytes());
        (caller.connect((NEW, 0), &secret), secret)
    };
    assert_eq!(connect(2000, b"attic", b"another key").0, Err(14));
    assert_eq!(connect(1000, b"attic", &BACKEND.secret).0, Err(15));
    assert_eq!(connect(2000, b"cellar", &BACKEND.secret).0, Err(16));
    let (accept, secret) = connect(2000, b"attic", &BACKEND.secret);
    assert!(accept.unwrap().is_trusted);
    caller.play(accept.unwrap(), *b"hi");

    let (mut claims, pinned) = (Claims::new("attic", "ann", 2000), caller.relay.public_key());
    (claims.seats, claims.is_trusted) = (2, true);
    let text: String =
        [&caller.claims[..], &secret, &pinned.0].concat().iter().map(|it| format!("{it:02x}")).collect();
    assert_eq!(BACKEND.mint(&claims, Some(pinned)).unwrap().to_string(), text);
}

#[test]
fn a_session_connects_to_a_server_with_another_noise() {
    let (key, cookie) = (psk(&digest(PHRASE.as_bytes())), *b"biscuits");
    let pair = noise(&key, &[0; 16]).generate_keypair().unwrap();
    let mut config = SessionConfig::new(room());
    (config.key, config.ticket) = (Some(Key::from_phrase(PHRASE)), b"let me in");
    config.relay_key = Some(PublicKey(pair.public[..].try_into().unwrap()));
    let (mut session, mut handshake) = (Session::owned(&config, [2; 32]).unwrap(), Handshake::default());
    let drain = |session: &mut Session<'_>| {
        session.advance(Instant::ZERO);
        let next = || session.poll_transmit(Instant::ZERO, &mut [0; MAX_PACKET_BYTES]).map(Vec::from);
        Vec::from_iter(std::iter::from_fn(next))
    };

    drain(&mut session).iter().for_each(|packet| handshake.follow(true, packet));
    let echo = handshake.echo.to_le_bytes();
    let challenge = [&[2][..], &echo, &[2], &cookie, &[0], &pair.public].concat();
    handshake.cookies.push(cookie);
    session.handle_packet(Instant::ZERO, &challenge);

    drain(&mut session).iter().for_each(|packet| handshake.follow(true, packet));
    let hello = &mut Bytes(&handshake.hellos[0].1);
    let transcript = Prefix::read(hello).unwrap().transcript(&cookie);
    let mut noise =
        noise(&key, &transcript).local_private_key(&pair.private).unwrap().build_responder().unwrap();
    let (mut payload, mut accept) = ([0; 200], [0; 56]);
    let len = noise.read_message(hello.rest(), &mut payload).unwrap();
    assert_eq!(Hello::read(&payload[..len]).ticket, config.ticket);
    noise.write_message(&[0x34, 0x12, 0, 2, 0, 0, 0, 0], &mut accept).unwrap();
    session.handle_packet(Instant::ZERO, &[&[4][..], &echo, &[0], &accept].concat());

    let mut connection = Connection::new(Keys::of_noise(&mut noise), 0x1234);
    drain(&mut session).iter().for_each(|packet| connection.follow(true, packet));
    assert_eq!((connection.pings.len(), session.seats().to_bits()), (1, 2));
    assert_eq!(session.resume_token(), Some(ResumeToken(connection.keys.secret())));
    session.handle_packet(Instant::ZERO, &connection.write(0x50, &[3]));
    assert_eq!(session.status(), Status::Closed(CloseReason::Left(LeaveReason::Kicked)));
}
