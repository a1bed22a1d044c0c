//! How a run ended, for the room and for each player.

use std::collections::VecDeque;

use tickwire::auth::Digest;
use tickwire::frame_sync::{CloseReason, EndReason, Ending, Frame, Refusal, Stats, Status, Traffic};
use tickwire::sim::Client;

use super::bot::Player;
use super::chronicle::{Chronicle, Stint};
use super::plan::Plan;
use super::prediction::Predictions;

/// More checkpoints than a relay takes late votes on.
const RECENT_DESYNCS: usize = 16;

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
pub enum Fate {
    /// It ended on the state of a plain run of the log.
    Agreed,
    Diverged,
    /// The game was over before the joiner was let in.
    TooLate,
    Dropped(CloseReason),
    /// It was still connected, and short of the end, when the run gave up.
    Unfinished,
}

impl Fate {
    pub fn name(self) -> &'static str {
        match self {
            Self::Agreed => "agreed",
            Self::Diverged => "diverged",
            Self::TooLate => "too_late",
            Self::Dropped(_) => "dropped",
            Self::Unfinished => "unfinished",
        }
    }
}

pub struct PlayerOutcome {
    pub fate: Fate,
    /// Of its state at the last frame, if it got there.
    pub digest: Option<Digest>,
    pub seat: Option<u8>,
    pub stint: Stint,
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
    ending: Option<Ending>,
}

impl Outcome {
    pub fn new(
        plan: &Plan<'_>,
        clients: &[Client<Player>],
        chronicle: &Chronicle,
        predictions: &Predictions,
        desyncs: u32,
        ending: Option<Ending>,
    ) -> Self {
        let rerun = chronicle.digest();
        let mut players = Vec::<PlayerOutcome>::new();
        for client in clients {
            let (status, seat) = (client.session.status(), client.session.seats().iter().next());
            let digest = matches!(status, Status::Ended(_)).then(|| client.game.game.digest());
            let is_joiner = players.len() == usize::from(plan.players);
            let fate = match status {
                Status::Ended(_) if digest == rerun => Fate::Agreed,
                Status::Ended(_) => Fate::Diverged,
                Status::Closed(CloseReason::Refused(Refusal::Ended)) if is_joiner => Fate::TooLate,
                Status::Closed(reason) => Fate::Dropped(reason),
                _ => Fate::Unfinished,
            };
            let earlier = players.iter().filter(|other| other.seat == seat).count();
            let stint = seat.map(|seat| chronicle.stint(seat, earlier)).unwrap_or_default();
            let (stats, traffic) = (client.session.stats(), client.session.traffic());
            let (spared_frames, predicted_frames) =
                (client.game.spared_frames(), predictions.mean(players.len()));
            players.push(PlayerOutcome {
                fate,
                digest,
                seat,
                stint,
                predicted_frames,
                stats,
                traffic,
                spared_frames,
            });
        }
        Self { frames: chronicle.frames, desyncs, digest: rerun, players, ending }
    }

    /// What went otherwise than the flags suggest, and is no fault.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for (number, player) in self.players.iter().enumerate() {
            if matches!(player.fate, Fate::Agreed | Fate::TooLate) && player.stint.frames == 0 {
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
            None => "no state had a majority",
            agreed if agreed != self.digest => "the majority was wrong",
            _ => "its last vote came too late to be overruled",
        };
        let of_players = self.players.iter().enumerate().filter_map(|(number, player)| match player.fate {
            Fate::Agreed | Fate::TooLate => None,
            Fate::Diverged => Some(format!("player {number} ended on a wrong state: {why_diverged}")),
            Fate::Dropped(reason) => Some(format!("player {number} was dropped: {reason}")),
            Fate::Unfinished => {
                self.ending.map(|_| format!("player {number} never caught up with the last frame"))
            }
        });
        of_game.into_iter().chain(of_players).collect()
    }
}
