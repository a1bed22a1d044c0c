//! The relay of `tickwire relay --serial`, on a pty, with desktop players on UDP.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use microbit_qemu::{Bot, Image};
use planes_rules::World;
use serialport::{SerialPort, TTYPort};
use tickwire::frame_sync::RelayEvent;
use tickwire_host::relay::{EventKind, Hub, HubConfig, Server, Stopper};

use crate::cable::{BAUD, Cable, Plug};
use crate::watch::{Watched, wait_until};

pub struct Arena {
    bots: Vec<Bot>,
    events: Arc<Mutex<Vec<RelayEvent>>>,
    port: TTYPort,
    stopper: Stopper,
}

impl Arena {
    pub fn with_bots(count: usize) -> Self {
        let mut server = Server::new(Hub::new(&HubConfig::new()).unwrap()).unwrap();
        let address = server.listen_udp(([127, 0, 0, 1], 0).into()).unwrap();
        let (mut port, near) = TTYPort::pair().unwrap();
        port.set_timeout(Duration::from_secs(10)).unwrap();
        server.open_serial(&near.name().unwrap(), BAUD).unwrap();
        let (stopper, events) = (server.stopper(), Arc::new(Mutex::new(Vec::new())));
        let shared = events.clone();
        std::thread::spawn(move || {
            server.run(|event| {
                if let EventKind::Relay { event, .. } = event.kind {
                    shared.lock().unwrap().push(event);
                }
            })
        });
        Self { bots: (0..count).map(|_| Bot::join(address)).collect(), events, port, stopper }
    }

    pub fn plug_in<'i>(&self, image: &'i Image) -> (Watched<'i>, Cable) {
        self.connect(image, false)
    }

    pub fn plug_in_noisy<'i>(&self, image: &'i Image) -> (Watched<'i>, Cable) {
        self.connect(image, true)
    }

    fn connect<'i>(&self, image: &'i Image, is_noisy: bool) -> (Watched<'i>, Cable) {
        let board = Watched::start(image);
        let cable = Cable::join(board.board.uart().unwrap(), self.port.duplicate(), is_noisy);
        (board, cable)
    }

    pub fn count(&self, is_wanted: impl Fn(&RelayEvent) -> bool) -> usize {
        self.events.lock().unwrap().iter().filter(|event| is_wanted(event)).count()
    }

    /// Gives the frame of the first that is taken with every bot in.
    pub fn wait_for_snapshot(&self) -> u32 {
        let mut found = None;
        wait_until("a snapshot", || {
            let mut joined = 0;
            found = self.events.lock().unwrap().iter().find_map(|event| {
                joined += usize::from(matches!(event, RelayEvent::Joined { .. }));
                let RelayEvent::Snapshot { frame, .. } = event else { return None };
                (joined >= self.bots.len() && frame.0 > 0).then_some(frame.0)
            });
            found.is_some()
        });
        found.unwrap()
    }

    pub fn latest_checkpoint(&mut self) -> u32 {
        self.bots[0].sightings().unwrap().digests.pop_last().unwrap().0
    }

    pub fn world(&mut self) -> World {
        self.bots[0].sightings().unwrap().world.unwrap()
    }

    /// Plays until the board has agreed with every bot at each checkpoint for `frames` from now on.
    pub fn agree(&mut self, board: &mut Watched, frames: u32) {
        board.wait_for("status Playing");
        board.digests.clear();
        wait_until("the board and the bots to agree", || {
            board.play();
            let agreed =
                self.bots.iter_mut().map(|bot| board.agreed_frames(&bot.sightings().unwrap().digests));
            agreed.min() >= Some(frames)
        });
        assert_eq!(self.count(|event| matches!(event, RelayEvent::Desync { .. })), 0);
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        self.stopper.stop();
    }
}
