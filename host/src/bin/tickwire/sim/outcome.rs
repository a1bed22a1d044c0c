//! How a run ended, for the room and for each player.

use std::collections::VecDeque;

use tickwire::auth::Digest;
use tickwire::frame_sync::{CloseReason, EndReason, Ending, Frame, Refusal, Stats, Status, Traffic};
use tickwire::sim::AirStats;
use tickwire::time::Duration;

use super::match_log::{MatchLog, SeatStats};
use super::network::{Machine, Network};
use super::plan::Plan;
use super::prediction::Predictions;

/// More checkpoints than a relay takes late votes on.
const RECENT_DESYNCS: usize = 16;
/// The share of the air above which many collisions are put down to a crowd.
const CROWDED: f64 = 0.1;

/// Counts the checkpoints at which digests differed. Late votes report some of them again.
#[derive(Default)]
pub struct Desyncs {
    pub count: u32,
    recent: VecDeque<Frame>,
}

impl Desyncs {
    pub fn note(&mut self, frame: Frame) {
        if !self.recent.contains(&frame) {
            self.count += 1;
            self.recent.push_front(frame);
            self.recent.truncate(RECENT_DESYNCS);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExitReason {
    /// It ended on the state of a plain run of the log.
    Agreed,
    Diverged,
    /// The game was over before the joiner was let in.
    TooLate,
    /// It was switched off as the host.
    Killed,
    Dropped(CloseReason),
    /// It was still connected, and short of the end, when the run gave up.
    Unfinished,
}

impl ExitReason {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agreed => "agreed",
            Self::Diverged => "diverged",
            Self::TooLate => "too_late",
            Self::Killed => "killed",
            Self::Dropped(_) => "dropped",
            Self::Unfinished => "unfinished",
        }
    }
}

pub struct PlayerOutcome {
    pub exit_reason: ExitReason,
    /// Of its state at the last frame, if it got there.
    pub digest: Option<Digest>,
    pub seat: Option<u8>,
    pub seat_stats: SeatStats,
    pub predicted_frames: f64,
    pub stats: Stats,
    pub traffic: Traffic,
    spared_frames: Vec<Frame>,
}

pub struct Outcome {
    pub frames: u32,
    pub desyncs: u32,
    /// Of the plain run of the log.
    pub digest: Option<Digest>,
    pub players: Vec<PlayerOutcome>,
    /// For each host that was killed, how long it took until play went on, if it did.
    pub handovers: Vec<Option<Duration>>,
    /// What was on the radio, and for what share of the run.
    pub air: Option<(AirStats, f64)>,
    ending: Option<Ending>,
    /// The players ended under different hosts.
    is_split: bool,
}

impl Outcome {
    pub fn new(
        plan: &Plan<'_>,
        network: &impl Network,
        match_log: &MatchLog,
        predictions: &Predictions,
        desyncs: u32,
        ending: Option<Ending>,
    ) -> Self {
        let rerun = match_log.digest();
        let mut players = Vec::<PlayerOutcome>::new();
        for Machine { session, player, is_off } in network.machines() {
            let (status, seat) = (session.status(), session.seats().iter().next());
            let digest = (matches!(status, Status::Ended(_)) && !is_off).then(|| player.game.digest());
            let is_joiner = players.len() == usize::from(plan.players);
            let exit_reason = match status {
                _ if is_off => ExitReason::Killed,
                Status::Ended(_) if digest == rerun => ExitReason::Agreed,
                Status::Ended(_) => ExitReason::Diverged,
                Status::Closed(CloseReason::Refused(Refusal::Ended)) if is_joiner => ExitReason::TooLate,
                Status::Closed(reason) => ExitReason::Dropped(reason),
                _ => ExitReason::Unfinished,
            };
            let earlier = players.iter().filter(|other| other.seat == seat).count();
            let seat_stats = seat.map(|seat| match_log.seat_stats(seat, earlier)).unwrap_or_default();
            let (stats, traffic) = (session.stats(), session.traffic());
            let (spared_frames, predicted_frames) = (player.spared_frames(), predictions.mean(players.len()));
            players.push(PlayerOutcome {
                exit_reason,
                digest,
                seat,
                seat_stats,
                predicted_frames,
                stats,
                traffic,
                spared_frames,
            });
        }
        let share = |air: AirStats| air.time.as_micros() as f64 / network.now().as_micros() as f64;
        let (handovers, air) = (network.handovers(), network.air().map(|air| (air, share(air))));
        let mut hosts = network.machines().filter(|it| !it.is_off).filter_map(|it| it.session.roster().host);
        let is_split = hosts.next().is_some_and(|first| hosts.any(|host| host != first));
        Self { frames: match_log.frames, desyncs, digest: rerun, players, handovers, air, ending, is_split }
    }

    /// What went otherwise than the flags suggest, and is no fault.
    pub fn notes(&self, plan: &Plan<'_>) -> Vec<String> {
        let (mut notes, timeout) = (Vec::new(), plan.room().timeout);
        if self.handovers.iter().any(|length| *length >= Some(timeout)) {
            notes.push(format!(
                "a handover waited for the room's timeout of {} s: a lone guest, or a minority, cannot tell a lost host from its own lost link",
                timeout.as_millis() / 1000
            ));
        }
        if self.air.is_some_and(|(air, share)| share > CROWDED && air.collisions > air.frames / 10) {
            notes.push("the channel is crowded; lower --players or --tick-hz".into());
        }
        for (number, player) in self.players.iter().enumerate() {
            if matches!(player.exit_reason, ExitReason::Agreed | ExitReason::TooLate)
                && player.seat_stats.frames == 0
            {
                notes.push(format!(
                    "player {number} came too late to play; lower --join-at or raise --frames"
                ));
            }
            let spared =
                |frame| format!("player {number} never stepped frame {frame}, so it was not corrupted there");
            notes.extend(player.spared_frames.iter().map(spared));
        }
        notes
    }

    pub fn faults(&self, plan: &Plan<'_>) -> Vec<String> {
        let of_game = match self.ending {
            Some(Ending { reason: EndReason::Finished, .. }) if self.frames == plan.frames => None,
            Some(ending) => Some(format!("the game ended after {} frames {}", self.frames, ending.reason)),
            None if self.frames == 0 => {
                Some("the match never started: not every player got into the lobby".into())
            }
            None => Some(format!("the game stood still after {} frames", self.frames)),
        };
        let why_diverged = match self.ending.and_then(|ending| ending.digest) {
            _ if self.is_split => "the room split between hosts",
            None => "no state had a majority",
            agreed if agreed != self.digest => "the majority was wrong",
            _ => "its last vote came too late to be overruled",
        };
        let of_players =
            self.players.iter().enumerate().filter_map(|(number, player)| match player.exit_reason {
                ExitReason::Agreed | ExitReason::TooLate | ExitReason::Killed => None,
                ExitReason::Diverged => {
                    Some(format!("player {number} ended on a wrong state: {why_diverged}"))
                }
                ExitReason::Dropped(reason) => Some(format!("player {number} was dropped: {reason}")),
                ExitReason::Unfinished => {
                    self.ending.map(|_| format!("player {number} never caught up with the last frame"))
                }
            });
        of_game.into_iter().chain(of_players).collect()
    }
}
