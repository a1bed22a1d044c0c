//! A simulated room, and what must hold of the games played in it.

use std::collections::HashMap;

use tickwire::frame_sync::*;
use tickwire::sim::{Captured, LinkProfile, Sim};
use tickwire::time::Duration;

use super::{Logged, Tally, link, secs};

/// An audited simulation.
pub struct Harness {
    pub sim: Sim<Tally>,
    pub room: RoomConfig<'static>,
    /// That of the clients who join.
    pub security: Security,
}

impl std::ops::Deref for Harness {
    type Target = Sim<Tally>;

    fn deref(&self) -> &Sim<Tally> {
        &self.sim
    }
}

impl std::ops::DerefMut for Harness {
    fn deref_mut(&mut self) -> &mut Sim<Tally> {
        &mut self.sim
    }
}

impl Harness {
    pub fn new(room: RoomConfig<'static>, seed: u64) -> Self {
        Self::with_relay(RelayConfig::new(room), seed)
    }

    pub fn with_relay(config: RelayConfig<'static>, seed: u64) -> Self {
        let mut sim = Sim::new(&config, seed).unwrap();
        let mut referee = Tally::new(&config.room, 0);
        referee.writer = Some(replay::Writer::owned(&config.room).unwrap());
        sim.audit(referee);
        Self { sim, room: config.room, security: Security::Encrypted }
    }

    /// A harness whose packets a test can read and write.
    pub fn plain(room: RoomConfig<'static>, seed: u64) -> Self {
        Self { security: Security::Plain, ..Self::new(room, seed) }
    }

    /// A harness whose players have all begun to play.
    pub fn playing(room: RoomConfig<'static>, players: usize, link: &LinkProfile, seed: u64) -> Self {
        let mut harness = Self::new(room, seed);
        (0..players).for_each(|_| _ = harness.join(link));
        harness.wait_for_all(Status::Playing);
        harness
    }

    pub fn playing_plain(room: RoomConfig<'static>, players: usize) -> Self {
        let mut harness = Self::plain(room, 1);
        (0..players).for_each(|_| _ = harness.join(&link(10, 0, 0.0)));
        harness.wait_for_all(Status::Playing);
        harness
    }

    pub fn join(&mut self, link: &LinkProfile) -> usize {
        self.join_as(link, |_| {})
    }

    pub fn join_as<'a>(&mut self, link: &LinkProfile, change: impl FnOnce(&mut SessionConfig<'a>)) -> usize {
        let mut config = SessionConfig::new(self.room);
        config.security = self.security;
        change(&mut config);
        let mut game = Tally::new(&self.room, self.clients.len() as u32 + 1);
        game.writer = config.record.then(|| replay::Writer::owned(&self.room).unwrap());
        self.sim.add(&config, link.clone(), game).unwrap()
    }

    /// Hands `bytes` at once to whoever `packet` was for, as if from its sender.
    pub fn deliver(&mut self, packet: &Captured, bytes: &[u8]) {
        let now = self.now();
        let client = &mut self.sim.clients[packet.client];
        match packet.is_up {
            true => self.sim.relay.handle_packet(now, client.address, bytes),
            false => client.session.handle_packet(client.local_time(now), bytes),
        }
    }

    pub fn session(&mut self, client: usize) -> &mut Session<'static> {
        &mut self.clients[client].session
    }

    pub fn status(&self, client: usize) -> Status {
        self.clients[client].session.status()
    }

    pub fn stats(&self, client: usize) -> Stats {
        self.clients[client].session.stats()
    }

    pub fn seat(&self, client: usize) -> u8 {
        self.clients[client].session.seats().iter().next().unwrap()
    }

    pub fn log(&self) -> &[Logged] {
        &self.referee().unwrap().log
    }

    pub fn fills(&self, client: usize) -> usize {
        let seats = self.clients[client].session.seats();
        self.log().iter().filter(|cell| cell.filled && seats.contains(cell.seat)).count()
    }

    /// Lets `span` pass, and gives each client's mean predicted frames, as of each frame that it moves to.
    pub fn predictions(&mut self, span: Duration) -> Vec<f64> {
        let mut sums: Vec<_> = self.clients.iter().map(|client| (client.session.frame(), 0, 0)).collect();
        self.run_until(span, |sim| {
            for (client, (frame, sum, count)) in sim.clients.iter().zip(&mut sums) {
                if std::mem::replace(frame, client.session.frame()) != *frame {
                    (*sum, *count) = (*sum + client.session.stats().predicted_frames, *count + 1);
                }
            }
            false
        });
        sums.into_iter().map(|(_, sum, count)| f64::from(sum) / f64::from(count)).collect()
    }

    pub fn relay_events(&self) -> impl DoubleEndedIterator<Item = RelayEvent> {
        self.events.iter().map(|(_, event)| *event)
    }

    pub fn client_events(&self, client: usize) -> impl DoubleEndedIterator<Item = Event> {
        self.clients[client].events.iter().map(|(_, event)| *event)
    }

    pub fn desyncs(&self) -> usize {
        self.relay_events().filter(|event| matches!(event, RelayEvent::Desync { .. })).count()
    }

    #[track_caller]
    pub fn wait_for(&mut self, client: usize, status: Status) {
        let reached = self.run_until(secs(30), |sim| sim.clients[client].session.status() == status);
        assert!(reached, "client {client} is {:?}, not {status:?}", self.status(client));
    }

    #[track_caller]
    pub fn wait_for_all(&mut self, status: Status) {
        (0..self.clients.len()).for_each(|client| self.wait_for(client, status));
    }

    #[track_caller]
    pub fn run_to_frame(&mut self, frame: u32) {
        assert!(self.run_until(secs(100_000), |sim| sim.relay.frame() >= Frame(frame)));
    }

    /// Ends the game, unless it is over.
    #[track_caller]
    pub fn end(&mut self) -> Ending {
        if !self.relay.is_over() {
            self.relay.end().unwrap();
        }
        assert!(self.run_until(secs(60), |sim| sim.relay.is_over()), "the game did not end");
        self.relay_events()
            .rev()
            .find_map(|it| if let RelayEvent::Ended(end) = it { Some(end) } else { None })
            .unwrap()
    }

    /// Ends the game, and checks that `clients` end on the state of a plain run of the log.
    #[track_caller]
    pub fn finish(&mut self, clients: impl IntoIterator<Item = usize>) -> Ending {
        let ending = self.end();
        for client in clients {
            self.wait_for(client, Status::Ended(ending));
            assert!(
                self.clients[client].game.state() == self.referee().unwrap().state(),
                "client {client}'s state"
            );
        }
        ending
    }

    /// Ends the game, and checks all that must hold of one in which nobody is corrupt or has gone.
    #[track_caller]
    pub fn finish_clean(&mut self) {
        let ending = self.finish(0..self.clients.len());
        assert_eq!(ending.digest, Some(tickwire::auth::Digest::of(&self.referee().unwrap().state())));
        assert_eq!(self.desyncs(), 0);
        (0..self.clients.len()).for_each(|client| self.check_states(client));
        self.check_log();
    }

    /// Every state that the client confirmed is that of a plain run of the log.
    #[track_caller]
    pub fn check_states(&self, client: usize) {
        let findings = &self.clients[client].findings;
        assert!(findings.frames > 0, "client {client} confirmed nothing");
        assert_eq!(findings.wrong.first(), None, "client {client} confirmed a wrong state");
    }

    /// Every input in the log is marked as filled or is what a player gave, and no command ran twice or unsent.
    #[track_caller]
    pub fn check_log(&self) {
        let mut givers = HashMap::<u8, Vec<(&Tally, usize)>>::new();
        for client in &self.clients {
            for (local, seat) in client.session.seats().iter().enumerate() {
                givers.entry(seat).or_default().push((&client.game, local));
            }
        }
        for cell in self.log().iter().filter(|cell| !cell.filled && cell.bytes.is_some()) {
            let gave_it =
                |&(game, local): &(&Tally, usize)| game.input_on(cell.frame, cell.seat, local) == cell.bytes;
            assert!(givers[&cell.seat].iter().any(gave_it), "nobody gave {cell:?}");
        }
        for client in 0..self.clients.len() {
            let (ran, sent) = (self.commands_run(client), &self.clients[client].game.sent_commands);
            let mut sorted: Vec<_> =
                ran.iter().map(|bytes| u32::from_le_bytes([bytes[2], bytes[3], bytes[4], 0])).collect();
            sorted.sort_unstable();
            assert!(
                sorted.iter().copied().eq(0..ran.len() as u32),
                "client {client} lost or doubled a command"
            );
            assert!(ran.iter().all(|bytes| sent.contains(bytes)));
        }
    }

    pub fn commands_run(&self, client: usize) -> Vec<Vec<u8>> {
        let name = (client as u16 + 1).to_le_bytes();
        let commands = self.referee().unwrap().logged_commands.iter();
        commands
            .filter(|(_, seat, bytes)| seat.is_some() && bytes.starts_with(&name))
            .map(|it| it.2.clone())
            .collect()
    }

    /// Stops new commands, waits for those under way, and checks that every one that `clients` sent has run.
    #[track_caller]
    pub fn check_commands_ran(&mut self, clients: impl IntoIterator<Item = usize>) {
        self.clients.iter_mut().for_each(|client| client.game.command_odds = 0);
        self.run_for(secs(8));
        for client in clients {
            assert_eq!(
                self.commands_run(client).len(),
                self.clients[client].game.sent_commands.len(),
                "client {client}"
            );
        }
    }
}
