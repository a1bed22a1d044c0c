//! Strangers make rooms with any rules, and say anything in them. The hub stays within its memory, and a room that
//! they cannot enter plays on.
#![no_main]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tickwire::frame_sync::{Address, Admission, MAX_PACKET_BYTES, Session, SessionConfig, Status};
use tickwire::net::Security;
use tickwire::sim::Bot;
use tickwire::time::{Duration, Instant};
use tickwire_fuzz::frame_sync::{Mixer, rules};
use tickwire_fuzz::line::{HELLO_HEAD_BYTES, Line, REQUEST, cookie, hello_packets};
use tickwire_fuzz::{Fuel, Tape, join, note_depth, parts, target};
use tickwire_host::relay::{Hub, HubConfig};

const ROOMS_BYTES: usize = 3 << 20;
/// For the gate, the queues and this program.
const OTHER_BYTES: usize = 1 << 20;
const HONEST: usize = 4;

target!(run, seeds);

struct Counting(AtomicUsize);

#[global_allocator]
static HEAP: Counting = Counting(AtomicUsize::new(0));

// SAFETY: it passes every call on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        self.0.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn address(place: usize) -> Address {
    Address::link(place as u32)
}

struct World {
    now: Instant,
    hub: Hub,
    /// The strangers' connections.
    lines: [Line; HONEST],
    cookie: Vec<u8>,
    player: (Session<'static>, Mixer),
    /// The player's last hello.
    hello: Vec<u8>,
}

impl World {
    fn new(config: &SessionConfig) -> Self {
        let mut limits = HubConfig::default();
        (limits.max_memory_bytes, limits.max_rooms, limits.idle_timeout) =
            (ROOMS_BYTES, 4, Duration::from_secs(1));
        let mut hub = Hub::new(&limits).unwrap();
        hub.screen(|it| match it.room_name() == "honest" && it.address() != address(HONEST) {
            true => Admission::Refuse(1),
            false => Admission::Admit,
        });
        let ((lines, cookie, hello), mut config) = (Default::default(), *config);
        config.security = Security::Plain;
        let player = (Session::owned(&config, [1; 32]).unwrap(), Mixer::default());
        let mut world = Self { now: Instant::ZERO, hub, lines, cookie, player, hello };
        (0..4).for_each(|_| world.step());
        world
    }

    fn send(&mut self, place: usize, packet: &[u8]) {
        self.hub.handle_packet(self.now, address(place), packet);
        self.hub.advance(self.now);
        let mut fuel = Fuel::default();
        while let Some((to, packet)) = self.hub.poll_transmit() {
            fuel.burn();
            match self.lines.get_mut(to.to_link().unwrap() as usize) {
                Some(_) if packet[0] == 2 => self.cookie = cookie(packet).unwrap().into(),
                Some(line) => {
                    line.watch(false, packet);
                    note_depth(packet.windows(3).any(|bytes| bytes == b"\x87\x01s"));
                }
                None => self.player.0.handle_packet(self.now, packet),
            }
        }
        while self.hub.poll_event().is_some() {}
    }

    fn step(&mut self) {
        self.now += Duration::from_millis(100);
        let (session, game) = &mut self.player;
        game.control(session);
        session.update(self.now, game);
        let mut buffer = [0; MAX_PACKET_BYTES];
        while let Some(packet) = self.player.0.poll_transmit(self.now, &mut buffer) {
            if packet[0] == 3 {
                self.hello = packet[HELLO_HEAD_BYTES..].into();
            }
            self.send(HONEST, packet);
        }
    }
}

fn run(input: &[u8]) {
    let before = HEAP.0.load(Relaxed);
    let mut config = SessionConfig::new(rules(&mut Tape::default()));
    config.room_name = "honest";
    let mut world = World::new(&config);
    for mut part in parts(input).take(24) {
        let choice = part.byte();
        let place = usize::from(choice >> 3 & 3);
        let packets = match choice % 8 {
            0 => vec![part.0.into()],
            1 | 2 => {
                world.send(place, REQUEST);
                hello_packets(&world.cookie, part)
            }
            3..=5 => vec![world.lines[place].stream(true, 0, &[], part.0)],
            6 => vec![world.lines[place].packet(true, part.byte(), part.0)],
            _ => {
                (0..part.byte() % 48).for_each(|_| world.step());
                vec![]
            }
        };
        packets.iter().for_each(|packet| world.send(place, packet));
        (0..choice >> 6).for_each(|_| world.step());
        assert!(HEAP.0.load(Relaxed) < before + ROOMS_BYTES + OTHER_BYTES);
    }
    let confirmed = world.player.0.confirmed_frame();
    (0..8).for_each(|_| world.step());
    assert!(world.player.0.status() == Status::Playing && world.player.0.confirmed_frame() > confirmed);
    world.hub.shut_down(world.now);
}

fn seeds() -> Vec<Vec<u8>> {
    let seed = |choices: [u8; 4]| {
        let mut config = SessionConfig::new(rules(&mut Tape(&choices)));
        (config.room_name, config.ticket, config.room.min_players) = ("room", b"ticket", 1);
        let hello = World::new(&config).hello;
        let [first, mut second] = [[0x41, 0], [0x49, 1]].map(|head| [&head, &hello[..]].concat());
        // Another nonce.
        second[16] ^= 1;
        let talk: [&[u8]; 7] = [
            &first,
            b"\x43\x83\x00\x86\x05\x01abcd",
            &second,
            b"\x4B\x83\x00\x80\x04\x03\0\0\0\x00\x00",
            b"\x43\x87\x01s\x88\x01\x01\x8A\x00",
            b"\x43\x85\x00",
            b"\x07\x2F",
        ];
        join(talk)
    };
    [[0; 4], [1; 4], [2, 0, 1, 0]].map(seed).into()
}
