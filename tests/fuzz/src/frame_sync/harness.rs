//! A simulated room in mid-game, with one client whose connection is tapped.

use std::cell::RefCell;
use std::io::Write;
use std::rc::Rc;

use tickwire::auth::Key;
use tickwire::frame_sync::replay::Writer;
use tickwire::frame_sync::{
    CloseReason, Entry, Frame, Mode, RelayConfig, RelayEvent, RoomConfig, Session, SessionConfig, Status,
};
use tickwire::net::{Claims, Security, TokenKey};
use tickwire::sim::{Captured, Client, LinkProfile, Sim};
use tickwire::time::Duration;

use super::Mixer;
use crate::line::{BULK, Line};
use crate::{Fuel, Tape};

/// Less than a packet takes, so that a changed copy overtakes it.
const SLICE: Duration = Duration::from_millis(20);
const DELAY: Duration = Duration::from_millis(25);

/// A room in which everything happens often.
pub fn rules(tape: &mut Tape) -> RoomConfig<'static> {
    let mut room = RoomConfig::new(7, tape.pick(&[2, 1, 9]), tape.pick(&[8, 100]));
    (room.mode, room.seats) = (tape.pick(&[Mode::Arena, Mode::Match]), tape.pick(&[6, 9]));
    (room.tick_hz, room.min_players, room.late_join) = (10, 2, true);
    (room.window, room.countdown) = (Duration::from_millis(300), Duration::from_millis(100));
    (room.checkpoint_interval, room.snapshot_interval) =
        (Duration::from_millis(400), Duration::from_millis(800));
    room.timeout = Duration::from_secs(3);
    room
}

const TOKEN_KEY: TokenKey = TokenKey { number: 0, secret: [8; 32] };

/// How all clients connect. The fuzzer can speak only on a plain connection.
#[derive(Clone, Copy, PartialEq)]
pub enum Protection {
    Plain,
    Key(Security),
    Token(Security),
}

pub struct Harness {
    pub sim: Sim<Mixer>,
    /// The connection of [`Harness::TAPPED`].
    pub line: Line,
    pub config: SessionConfig<'static>,
    pub protection: Protection,
    /// Whether the relay's host has ended a game, as no tapped client can.
    pub was_ended: bool,
    has_own_digests: bool,
    recording: Rc<RefCell<(Writer<'static>, Vec<u8>)>>,
}

impl Harness {
    /// The client that comes third, so that it neither owns the room nor makes a majority.
    pub const TAPPED: usize = 2;
    /// Some of the choices that [`Harness::playing`] reads.
    pub const RULES: [[u8; 9]; 6] = [
        [0; 9],
        [1, 1, 1, 0, 0, 0, 0, 0, 1],
        [2, 1, 0, 1, 1, 0, 1, 1, 0],
        [0, 0, 1, 0, 0, 0, 0, 2, 0],
        [0, 0, 0, 0, 0, Self::LARGE_STATE | Self::OWN_DIGESTS | Self::FRACTION, 0, 0, 1],
        [0, 0, 1, 0, 0, Self::DIRECT | Self::WAIT | Self::AUTOMATIC_DELAY, 0, 0, 1],
    ];
    /// Which of those holds the bits below.
    pub const EXTRAS: usize = 5;
    pub const DIRECT: u8 = 1;
    const FRACTION: u8 = 2;
    const WAIT: u8 = 4;
    const LARGE_STATE: u8 = 8;
    const OWN_DIGESTS: u8 = 16;
    const AUTOMATIC_DELAY: u8 = 32;

    /// Two players who have just come.
    pub fn new(tape: &mut Tape, protection: Protection) -> Self {
        let (mut room, first_frame) = (rules(tape), tape.pick(&[Frame(0), Frame(u32::MAX - 20)]));
        let extras = tape.byte();
        let has = |extra| extras & extra != 0;
        room.wait_for_late = has(Self::WAIT);
        if has(Self::FRACTION) {
            room.set_tick_rate(10.0988);
        }
        if has(Self::LARGE_STATE) {
            // The least that is compressed.
            room.state_bytes = 16 << 10;
        }
        let (mut relay, mut config) = (RelayConfig::new(room), SessionConfig::new(room));
        match protection {
            Protection::Plain => config.security = Security::Plain,
            Protection::Key(security) => {
                (config.security, relay.key) = (security, Some(Key::from_bytes([7; 16])))
            }
            Protection::Token(security) => {
                (config.security, relay.gate.token_keys[0]) = (security, Some(TOKEN_KEY))
            }
        }
        (relay.first_frame, config.link_rate) = (first_frame, 50_000);
        (config.key, config.direct_inputs) = (relay.key, has(Self::DIRECT));
        config.max_input_delay = if has(Self::AUTOMATIC_DELAY) { 2 } else { 0 };
        let (mut sim, has_own_digests) = (Sim::new(&relay, 1).unwrap(), has(Self::OWN_DIGESTS));
        sim.direct = Some(LinkProfile::with_delay(DELAY));
        let recording = Rc::new(RefCell::new((Writer::owned(&room).unwrap(), Vec::new())));
        let shared = Rc::clone(&recording);
        sim.relay.set_unix_time(sim.now(), 0);
        sim.audit(Mixer::new(has_own_digests));
        sim.record(move |entry| {
            let (writer, file) = &mut *shared.borrow_mut();
            if let Entry::Start(_) = entry {
                (*writer, *file) = (Writer::owned(&room).unwrap(), Vec::new());
            }
            writer.write(entry, |bytes| file.write_all(bytes)).unwrap();
        });
        let mut harness = Self {
            sim,
            line: Line::default(),
            config,
            protection,
            was_ended: false,
            has_own_digests,
            recording,
        };
        (0..Self::TAPPED).for_each(|_| harness.join(config));
        harness
    }

    /// The same after a snapshot, with the tapped client about to connect.
    pub fn joining(tape: &mut Tape, protection: Protection) -> Self {
        let mut harness = Self::new(tape, protection);
        let mut config = harness.config;
        let least = if config.direct_inputs { 80 } else { 48 };
        (config.packet_bytes, config.local_seats) = (tape.pick(&[1200, least]), tape.pick(&[1, 2, 0]));
        config.record = tape.flag();
        // The relay asks the fastest for snapshots.
        config.link_rate *= 2;
        harness.sim.run_for(Duration::from_millis(if config.room.mode == Mode::Match { 100 } else { 1300 }));
        harness.join(config);
        harness
    }

    /// The same once it plays, on a plain connection.
    pub fn playing(tape: &mut Tape) -> Self {
        let mut harness = Self::joining(tape, Protection::Plain);
        let mut fuel = Fuel::default();
        while harness.sim.clients[Self::TAPPED].session.status() != Status::Playing {
            harness.slice();
            fuel.burn();
        }
        harness
    }

    pub fn join(&mut self, config: SessionConfig) {
        let (player, mut config) = (self.sim.clients.len().to_string(), config);
        let mut claims = Claims::new("", &player, 1000);
        claims.seats = 2;
        let token = TOKEN_KEY.mint(&claims, None).unwrap().to_string();
        if let Protection::Token(_) = self.protection {
            config.token = &token;
        }
        self.sim.add(&config, LinkProfile::with_delay(DELAY), Mixer::new(self.has_own_digests)).unwrap();
    }

    /// Lets a moment pass, and gives the tapped connection's packets, which are still on their way.
    pub fn slice(&mut self) -> Vec<Captured> {
        self.sim.captured = Some(Vec::new());
        self.run_for(SLICE);
        let mut packets = self.sim.captured.take().unwrap();
        packets.retain(|packet| packet.client == Self::TAPPED);
        packets.iter().for_each(|packet| self.line.watch(packet.is_up, &packet.bytes));
        packets
    }

    /// Fails if a deadline keeps time from passing.
    pub fn run_for(&mut self, span: Duration) {
        let mut fuel = Fuel::default();
        self.sim.run_until(span, |_| {
            fuel.burn();
            false
        });
    }

    /// Hands a packet at once to the relay as if from the tapped client, or the other way.
    pub fn deliver(&mut self, is_up: bool, packet: &[u8]) {
        let (now, client) = (self.sim.now(), &mut self.sim.clients[Self::TAPPED]);
        match is_up {
            true => self.sim.relay.handle_packet(now, client.address, packet),
            false => client.session.handle_packet(client.local_time(now), packet),
        }
    }

    /// Replaces the next data packet that goes one way, if one comes soon.
    pub fn tamper(&mut self, is_up: bool, edits: Tape) {
        let is_wanted = |packet: &Captured| packet.is_up == is_up && packet.bytes[0] >= 0x10;
        if let Some(mut packet) = (0..8).find_map(|_| self.slice().into_iter().find(is_wanted)) {
            edits.tamper(&mut packet.bytes, 0);
            self.deliver(is_up, &packet.bytes);
        }
    }

    /// The same for the next piece of a snapshot that the tapped client uploads. Gives the transfer's serial.
    pub fn tamper_with_upload(&mut self, edits: Tape) -> Option<u8> {
        let is_wanted = |packet: &Captured| packet.is_up && packet.bytes[0] == BULK;
        let mut packet = (0..150).find_map(|_| self.slice().into_iter().find(is_wanted))?.bytes;
        let serial = packet[5];
        edits.tamper(&mut packet, 5);
        self.deliver(true, &packet);
        Some(serial)
    }

    pub fn rematches(&self) -> usize {
        self.sim.events.iter().filter(|(_, event)| *event == RelayEvent::Rematch).count()
    }

    /// Checks that everyone but the tapped client plays on for a second, and has only ever agreed.
    pub fn check_the_others(&mut self) {
        let (was_ended, has_own_digests, rematches) =
            (self.was_ended, self.has_own_digests, self.rematches());
        let goal = self.sim.relay.frame() + 10;
        let is_behind = |session: &Session| match session.status() {
            // Any player may keep the others waiting for a rematch.
            Status::Ended(_) => !was_ended,
            // Only a joiner can check an upload against a game's own digest, and after the end nobody uploads another.
            Status::Closed(CloseReason::LoadFailed) => !(was_ended && has_own_digests),
            // Any player may keep a lobby waiting.
            Status::Lobby | Status::Closed(CloseReason::Refused(_)) => false,
            Status::Playing | Status::Paused => session.confirmed_frame() < goal,
            _ => true,
        };
        for _ in 0..20 {
            // Any player may pause, too.
            _ = self.sim.relay.set_paused(false);
            self.run_for(Duration::from_millis(400));
            if self.rematches() > rematches {
                return self.check_the_others();
            } else if !self.others().any(|client| is_behind(&client.session)) {
                break;
            }
        }
        for client in self.others() {
            assert_eq!(client.findings.wrong, [], "{client:?} confirmed a wrong state");
            assert!(!is_behind(&client.session), "{client:?} did not reach {goal}");
        }
    }

    fn others(&self) -> impl Iterator<Item = &Client<Mixer>> {
        self.sim.clients.iter().take(Self::TAPPED).chain(self.sim.clients.iter().skip(Self::TAPPED + 1))
    }

    /// The relay's replay of its latest match.
    pub fn recording(&self) -> Vec<u8> {
        let (writer, file) = &mut *self.recording.borrow_mut();
        writer.close(|bytes| file.write_all(bytes)).unwrap();
        file.clone()
    }
}
