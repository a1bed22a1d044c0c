//! A client: one or more players, or a spectator.

mod caller;
mod channel;
mod checkpoints;
mod config;
mod event;
mod follow;
mod latch;
mod orders;
mod pace;
mod play;
mod reports;
mod requests;
mod saves;
mod seats;
mod stats;
mod tape;
mod timing;

pub use config::SessionConfig;
pub use event::{Event, Roster, Status};
pub use stats::Stats;

use self::caller::Caller;
use self::channel::{Arrival, Channel};
use self::checkpoints::Checkpoints;
use self::event::{News, Phase};
use self::pace::Pacer;
use self::play::Progress;
use self::requests::Requests;
use self::saves::Saves;
use self::seats::OwnSeats;
use self::stats::Counters;
use self::tape::Tape;
use self::timing::Timers;
use super::error::{CloseReason, ConfigError};
use super::game::Game;
use super::log::Timeline;
use super::room::MIN_PACKET_BYTES;
use super::token::ResumeToken;
use super::traffic::{Fault, Traffic};
use super::wire::handshake::Handshake;
use super::wire::packet::is_sealed;
use super::wire::record::Who;
use crate::mem::{Arena, part_mut};
use crate::time::{Instant, Steady};

/// How far the game is from being playable.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// The stream has not opened.
    Awaiting,
    Downloading {
        slot: u8,
        received: u32,
        len: u32,
    },
    /// The game is to be started, and then loaded from the slot if there is one.
    Starting(Option<u8>),
    Loading(u8),
    Running,
    /// A load failed.
    Lost,
}

/// A connection to a relay that keeps one [`Game`] in step with everyone else's.
///
/// Each time round the game's loop:
///
/// 1. [`handle_packet`](Self::handle_packet) for every packet that has arrived;
/// 2. [`set_input`](Self::set_input);
/// 3. [`update`](Self::update), or [`advance`](Self::advance) and then [`poll_request`](Self::poll_request) until `None`;
/// 4. [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event) until `None`;
/// 5. draw, or sleep until a packet or [`next_deadline`](Self::next_deadline).
pub struct Session<'m> {
    caller: Caller<'m>,
    channel: Channel<'m>,
    timeline: Timeline<'m>,
    saves: Saves<'m>,
    seats: OwnSeats<'m>,
    requests: Requests,
    clock: Steady,
    timers: Timers,
    pacer: Pacer,
    progress: Progress,
    checkpoints: Checkpoints,
    tape: Tape,
    stage: Stage,
    who: Who,
    token: Option<ResumeToken>,
    closed: Option<CloseReason>,
    /// The status that the last event gave.
    reported: Phase,
    news: News,
    traffic: Traffic,
    counters: Counters,
    packet_bytes: u16,
    max_prediction: u16,
    step_budget: u16,
    is_accepted: bool,
    is_trusted: bool,
    /// Caught up with the log and, for a player, entered.
    is_live: bool,
    /// The next record waits for room in the timeline.
    is_blocked: bool,
}

#[cfg(feature = "std")]
impl Session<'static> {
    /// Like [`Session::new`], with memory of its own.
    pub fn owned(config: &SessionConfig<'_>, entropy: u64) -> Result<Self, ConfigError> {
        Self::build(config, entropy, Arena::Heap)
    }
}

impl<'m> Session<'m> {
    /// A session that connects as soon as it is advanced.
    ///
    /// `entropy` should be random: it is part of the connection's name, its key and its resume token.
    /// `memory` must hold [`SessionConfig::memory_bytes`].
    pub fn new(config: &SessionConfig<'_>, entropy: u64, memory: &'m mut [u8]) -> Result<Self, ConfigError> {
        Self::build(config, entropy, Arena::new(memory))
    }

    fn build(config: &SessionConfig<'_>, entropy: u64, mut arena: Arena<'m>) -> Result<Self, ConfigError> {
        config.check()?;
        let too_small = ConfigError::Memory { needed: config.memory_bytes() };
        let arena = &mut arena;
        Ok(Self {
            caller: Caller::new(arena, config, entropy).ok_or(too_small)?,
            channel: Channel::new(arena, config).ok_or(too_small)?,
            timeline: Timeline::new(arena, config.room.shape(), config.local_seats.into())
                .ok_or(too_small)?,
            saves: Saves::new(arena, config.save_slots, config.room.state_bytes).ok_or(too_small)?,
            seats: OwnSeats::new(arena, config).ok_or(too_small)?,
            requests: Requests::default(),
            clock: Steady::default(),
            timers: Timers::default(),
            pacer: Pacer::new(config.room.shape().tick_micros(), config.trim),
            progress: Progress::default(),
            checkpoints: Checkpoints::NEW,
            tape: Tape::new(config.record),
            stage: Stage::Awaiting,
            who: Who::default(),
            token: config.resume,
            closed: None,
            reported: Phase::Connecting,
            news: News::default(),
            traffic: Traffic::default(),
            counters: Counters::default(),
            packet_bytes: config.packet_bytes,
            max_prediction: config.max_prediction,
            step_budget: config.step_budget,
            is_accepted: false,
            is_trusted: false,
            is_live: false,
            is_blocked: false,
        })
    }

    /// Takes a packet from the relay. Anything else is dropped and counted.
    pub fn handle_packet(&mut self, now: Instant, packet: &[u8]) {
        let now = self.clock.read(now);
        self.take_answer();
        self.progress.guessing_to = None;
        self.traffic.count_received(packet.len());
        let result = match packet.first() {
            _ if self.closed.is_some() => Err(Fault::Stranger),
            Some(&kind) if is_sealed(kind) => self.handle_sealed(now, packet),
            _ => self.handle_handshake(now, packet),
        };
        if let Err(fault) = result {
            self.traffic.count_fault(fault);
        }
    }

    fn handle_sealed(&mut self, now: Instant, packet: &[u8]) -> Result<(), Fault> {
        self.is_accepted.then_some(()).ok_or(Fault::Stranger)?;
        let (piece, at_end, result) =
            match self.channel.receive(now, packet, self.packet_bytes, &mut self.traffic)? {
                Arrival::Close(reason) => {
                    self.close(reason.map_or(CloseReason::RelayStopped, CloseReason::Left));
                    return Ok(());
                }
                Arrival::Straggler(piece) => (piece, false, Err(Fault::Replayed)),
                Arrival::Log { piece, restart, at_end } => {
                    self.timers.silent_micros = 0;
                    self.caller.hang_up();
                    if restart {
                        self.restart_stream();
                    }
                    (piece, at_end, Ok(()))
                }
            };
        self.handle_piece(piece, at_end);
        result
    }

    fn handle_handshake(&mut self, now: Instant, packet: &[u8]) -> Result<(), Fault> {
        let answer = Handshake::read(packet).ok_or(Fault::Malformed)?;
        if let Handshake::Unknown { id } = answer {
            (self.is_accepted && id == self.channel.link.id()).then_some(()).ok_or(Fault::Stranger)?;
            self.caller.call_again();
        } else if let Some((accept, nonces, link)) = self.caller.handle(now, answer, packet)?
            && !core::mem::replace(&mut self.is_accepted, true)
        {
            info!("accepted, with seats {:?}", accept.seats);
            self.channel.open(link, nonces.first_offset());
            self.token = self.token.or(Some(ResumeToken(nonces.to_bytes())));
            self.who = Who { peer: accept.peer, turn: nonces.id() };
            (self.seats.own, self.is_trusted) = (accept.seats, accept.trusted);
            (self.timers.silent_micros, self.timers.next_round) = (0, now);
        }
        Ok(())
    }

    /// Lets time pass, and has `game` do whatever is due.
    pub fn update(&mut self, now: Instant, game: &mut (impl Game + ?Sized)) {
        self.advance(now);
        while let Some(request) = self.poll_request() {
            request.serve(game);
        }
    }

    /// The next packet for the relay, written into `buffer`, which should hold [`SessionConfig::packet_bytes`].
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        let now = self.clock.read(now);
        let is_idle = !self.caller.is_sending() && !self.channel.is_in_round();
        if is_idle || self.closed.is_some() || buffer.len() < MIN_PACKET_BYTES {
            return None;
        }
        let packet = part_mut(buffer, 0, self.packet_bytes.into());
        let len = match self.caller.poll_transmit(packet) {
            Some(len) => len,
            None => self.channel.poll_transmit(now, packet, &self.saves)?,
        };
        self.traffic.count_sent(len);
        packet.get(..len)
    }

    fn close(&mut self, reason: CloseReason) {
        info!("closed: {:?}", reason);
        self.closed = self.closed.or(Some(reason));
    }
}

summary!(Session<'_>, |it| status: it.status(), frame: it.frame());
