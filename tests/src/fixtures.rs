//! What the manual's examples of frame sync take for granted: a game, a relay and a folder.

use std::sync::LazyLock;
use std::thread::{self, JoinHandle};
use std::{env, fs, io};

use tempfile::{NamedTempFile, TempDir};
use tickwire::frame_sync::{Game, RelayConfig, RoomConfig, Session, SessionConfig, Start, StateError, Step};
use tickwire::net::PublicKey;
use tickwire::sim::{Bot, LinkProfile, Sim};
use tickwire::time::Duration;
use tickwire_host::relay::{Hub, HubConfig, Server, Stopper};
use tickwire_host::replay::Recorder;

/// The room of a [`Race`].
pub const ROOM: RoomConfig<'static> = RoomConfig::new(0xACE, 1, 4);

/// A game in which each seat's place grows by its input.
#[derive(Default)]
pub struct Race(pub [u8; 4]);

impl Game for Race {
    fn start(&mut self, _: Start<'_>) {
        *self = Self::default();
    }

    fn step(&mut self, step: Step<'_>) {
        for input in step.inputs() {
            let place = &mut self.0[usize::from(input.seat())];
            *place = input.bytes().map_or(0, |speed| place.wrapping_add(speed[0]));
        }
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        *<&mut [u8; 4]>::try_from(buffer)? = self.0;
        Ok(self.0.len())
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        *self = Self(state.try_into()?);
        Ok(())
    }
}

impl Bot for Race {
    fn control(&mut self, session: &mut Session<'_>) {
        session.set_input(0, &[1]).expect("it has a seat");
    }
}

/// The server of `tickwire relay` on a thread, on free ports of loopback. It stops when this is dropped.
pub struct LocalRelay {
    /// Its UDP address.
    pub address: String,
    /// Its address for TCP and WebSocket, without a scheme.
    pub stream_address: String,
    /// The key for clients to pin.
    pub public_key: PublicKey,
    stopper: Stopper,
    thread: Option<JoinHandle<io::Result<()>>>,
}

impl LocalRelay {
    /// It listens when this returns.
    pub fn start() -> io::Result<Self> {
        let hub = Hub::new(&HubConfig::default()).map_err(io::Error::other)?;
        let (public_key, mut server, any_port) =
            (hub.public_key(), Server::new(hub)?, ([127, 0, 0, 1], 0).into());
        Ok(Self {
            public_key,
            address: server.listen_udp(any_port)?.to_string(),
            stream_address: server.listen_tcp(any_port)?.to_string(),
            stopper: server.stopper(),
            thread: Some(thread::spawn(move || server.run(drop))),
        })
    }
}

impl Drop for LocalRelay {
    fn drop(&mut self) {
        self.stopper.stop();
        self.thread.take().map(JoinHandle::join);
    }
}

/// What an example connects to in place of `127.0.0.1:7777`: a relay that lasts as long as this process.
pub fn relay_address() -> &'static str {
    static RELAY: LazyLock<LocalRelay> = LazyLock::new(|| LocalRelay::start().unwrap());
    &RELAY.address
}

/// Moves this process into a folder that lasts as long as the result.
pub fn enter_empty_folder() -> io::Result<TempDir> {
    let folder = TempDir::new()?;
    env::set_current_dir(&folder)?;
    Ok(folder)
}

/// The replay of half a minute of a race.
pub fn recorded_race() -> Vec<u8> {
    let (file, mut sim) = (NamedTempFile::new().unwrap(), Sim::new(&RelayConfig::new(ROOM), 1).unwrap());
    let mut recorder = Recorder::new(&ROOM, file.reopen().unwrap()).unwrap();
    sim.record(move |entry| recorder.record(entry));
    sim.add(&SessionConfig::new(ROOM), LinkProfile::default(), Race::default()).unwrap();
    sim.run_for(Duration::from_secs(30));
    drop(sim);
    fs::read(file).unwrap()
}
