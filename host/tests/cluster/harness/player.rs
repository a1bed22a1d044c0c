//! A client with a small game, which shows any input or command that is lost or runs twice.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use tickwire::auth::Digest;
use tickwire::frame_sync::*;
use tickwire::time::Duration;
use tickwire_host::client::{self, Client, Transport};

const SEATS: usize = 4;
const HEAD_BYTES: usize = 8 + SEATS + 1;

/// An arena whose players outlast a slow machine.
pub fn config(room_name: &str) -> SessionConfig<'_> {
    let mut room = RoomConfig::new(0x7E57, 1, HEAD_BYTES as u32);
    (room.checkpoint_interval, room.snapshot_interval) = (Duration::from_millis(500), Duration::from_secs(2));
    room.timeout = Duration::from_secs(60);
    let mut config = SessionConfig::new(room);
    config.room_name = room_name;
    config
}

pub fn config_with<'a>(room_name: &'a str, change: impl FnOnce(&mut SessionConfig<'a>)) -> SessionConfig<'a> {
    let mut config = config(room_name);
    change(&mut config);
    config
}

#[derive(Default)]
pub struct Sum {
    pub seed: u64,
    pub sum: u64,
    /// The number of each seat's next command.
    commands: [u8; SEATS],
    pub has_bad_command: bool,
}

impl Game for Sum {
    fn start(&mut self, start: Start<'_>) {
        *self = Self { seed: start.seed, sum: start.seed, ..Self::default() };
    }

    fn step(&mut self, step: Step<'_>) {
        for input in step.inputs() {
            self.sum =
                self.sum.wrapping_mul(31).wrapping_add(input.bytes().map_or(0, |bytes| bytes[0].into()));
            if input.has_joined() {
                self.commands[usize::from(input.seat())] = 0;
            }
        }
        for command in step.commands() {
            let next = &mut self.commands[usize::from(command.seat.unwrap())];
            (self.has_bad_command, *next) =
                (self.has_bad_command || command.bytes != [*next], command.bytes[0].wrapping_add(1));
        }
    }

    /// A larger state is filled with bytes that do not compress.
    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        let (head, rest) = buffer.split_at_mut(HEAD_BYTES);
        head.copy_from_slice(
            &[&self.sum.to_le_bytes()[..], &self.commands, &[self.has_bad_command.into()]].concat(),
        );
        static NOISE: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let mut random = tickwire::math::Rng::new(1);
            (0..1 << 18).flat_map(|_| random.next_u32().to_le_bytes()).collect()
        });
        rest.copy_from_slice(&NOISE[..rest.len()]);
        Ok(buffer.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        let head = state.get(..HEAD_BYTES).ok_or(StateError)?;
        self.sum = u64::from_le_bytes(head[..8].try_into().unwrap());
        (self.commands, self.has_bad_command) =
            (head[8..][..SEATS].try_into().unwrap(), head[HEAD_BYTES - 1] != 0);
        Ok(())
    }
}

/// A transport that loses all packets to and from one node.
struct Faulty {
    inner: Box<dyn Transport + Send>,
    first: String,
    target: String,
    unreachable: Arc<Mutex<String>>,
}

impl Faulty {
    fn is_cut(&self) -> bool {
        let unreachable = self.unreachable.lock().unwrap();
        !unreachable.is_empty() && self.target.ends_with(&*unreachable)
    }
}

impl Transport for Faulty {
    fn send(&mut self, packet: &[u8]) {
        if !self.is_cut() {
            self.inner.send(packet);
        }
    }

    fn receive(&mut self) -> Option<&[u8]> {
        while self.is_cut() {
            self.inner.receive()?;
        }
        self.inner.receive()
    }

    fn wait(&mut self, timeout: std::time::Duration) {
        self.inner.wait(timeout);
    }

    fn can_follow(&self) -> bool {
        true
    }

    fn follow(&mut self, node: Option<&str>) {
        self.target = node.unwrap_or(&self.first).into();
        self.inner.follow(node);
    }
}

pub struct Player {
    pub client: Client,
    pub game: Sum,
    /// The room that it asked for.
    pub room: String,
    /// Its own digest at each checkpoint since the harness last cleared them.
    pub digests: BTreeMap<u32, Digest>,
    pub rewinds: u32,
    pub reloads: u32,
    pub desyncs: u32,
    pub silences: u32,
    /// The longest time for which it has confirmed no frame.
    pub longest_pause: std::time::Duration,
    pub sends_commands: bool,
    unreachable: Arc<Mutex<String>>,
    confirmed: Option<(Frame, Instant)>,
    /// The number of its next command, and the frame from which that is due.
    command: (u8, Frame),
}

impl Player {
    pub fn new(address: &str, config: &SessionConfig<'_>) -> Self {
        Self::of(Client::connect(address, config).unwrap(), config)
    }

    /// One whose way to a node can be cut.
    pub fn faulty(address: &str, config: &SessionConfig<'_>) -> Self {
        let (inner, unreachable) = (client::connect(address).unwrap(), Arc::<Mutex<_>>::default());
        let transport =
            Faulty { inner, first: address.into(), target: address.into(), unreachable: unreachable.clone() };
        Self { unreachable, ..Self::of(Client::over(Box::new(transport), config).unwrap(), config) }
    }

    pub fn of(client: Client, config: &SessionConfig<'_>) -> Self {
        Self {
            client,
            game: Sum::default(),
            room: config.room_name.into(),
            digests: BTreeMap::new(),
            rewinds: 0,
            reloads: 0,
            desyncs: 0,
            silences: 0,
            longest_pause: std::time::Duration::ZERO,
            sends_commands: config.resume.is_none(),
            unreachable: Arc::default(),
            confirmed: None,
            command: (0, Frame(0)),
        }
    }

    /// With an empty address it reaches all again.
    pub fn lose_way_to(&self, address: &str) {
        *self.unreachable.lock().unwrap() = address.into();
    }

    pub fn session(&self) -> &Session<'static> {
        self.client.session()
    }

    pub fn status(&self) -> Status {
        self.session().status()
    }

    pub fn update(&mut self) {
        let session = self.client.session_mut();
        let (frame, (number, due)) = (session.frame(), self.command);
        if let Some(seat) = session.seat(0) {
            session.set_input(0, &[(frame.0 / 3) as u8 ^ seat]).unwrap();
            if self.sends_commands && frame >= due && session.send_command(0, &[number]).is_ok() {
                self.command = (number.wrapping_add(1), frame + 5);
            }
        }
        _ = self.client.update(&mut self.game);
        while let Some(event) = self.client.session_mut().poll_event() {
            match event {
                Event::Checkpoint { frame, digest, .. } => _ = self.digests.insert(frame.0, digest),
                Event::Rewound { .. } => self.rewinds += 1,
                Event::Reloaded { .. } => self.reloads += 1,
                Event::Desync { .. } => self.desyncs += 1,
                Event::RelaySilent => self.silences += 1,
                _ => {}
            }
        }
        let (frame, now) = (self.session().confirmed_frame(), Instant::now());
        let (last, at) = *self.confirmed.get_or_insert((frame, now));
        self.longest_pause = self.longest_pause.max(now - at);
        if frame != last {
            self.confirmed = Some((frame, now));
        }
    }
}
