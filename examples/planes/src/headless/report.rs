//! Every line that is printed, both for people and as JSON.

use std::io::{self, Write};

use planes_rules::SEATS;
use serde_json::{Value, json};
use terminal_ui::error::{Error, Result};
use tickwire::frame_sync::{Event, Status};

use super::simulation::Outcome;
use crate::game::{Dogfight, PILOTS, own_seat};
use crate::net::Player;
use crate::playback::Summary;

#[derive(Clone, Copy)]
pub struct Report {
    pub json: bool,
}

impl Report {
    pub(super) fn event(self, event: Event, player: &Player<'_>) -> Result {
        match event {
            Event::Status(status) => self.status(status, own_seat(player.session())),
            Event::Checkpoint { frame, digest, .. } => self.print(
                &format!("checkpoint {frame} {digest}"),
                json!({"event": "checkpoint", "frame": frame.0, "digest": digest.to_string()}),
            ),
            Event::Agreed { frame, digest, .. } => self.print(
                &format!("agreed {frame} {digest}"),
                json!({"event": "agreed", "frame": frame.0, "digest": digest.to_string()}),
            ),
            Event::Desync { frame, was_outvoted, .. } => self.print(
                &format!("desync {frame} {}", if was_outvoted { "outvoted" } else { "tie" }),
                json!({"event": "desync", "frame": frame.0, "outvoted": was_outvoted}),
            ),
            Event::Reloaded { frame, .. } => {
                self.print(&format!("reloaded {frame}"), json!({"event": "reloaded", "frame": frame.0}))
            }
            Event::RelaySilent => self.print("silent", json!({"event": "silent"})),
            Event::RelayBack => self.print("back", json!({"event": "back"})),
            Event::HostChanged { seat, .. } => {
                self.print(&format!("host {seat}"), json!({"event": "host", "seat": seat}))?;
                self.hosting(player)
            }
            Event::Rewound { frame, .. } => {
                self.print(&format!("rewound {frame}"), json!({"event": "rewound", "frame": frame.0}))
            }
            _ => Ok(()),
        }
    }

    /// Says where to join, if this player hosts.
    pub(super) fn hosting(self, player: &Player<'_>) -> Result {
        let Some(address) = player.hosting_addr().map(|address| address.to_string()) else { return Ok(()) };
        let key = player.hosting_key().map(|key| key.to_string());
        self.print(
            &format!("hosting {}{address}", key.as_ref().map_or(String::new(), |key| format!("{key}@"))),
            json!({"event": "hosting", "address": address, "key": key}),
        )
    }

    fn status(self, status: Status, seat: Option<usize>) -> Result {
        let (name, reason) = match status {
            Status::Connecting => ("connecting", None),
            Status::Joining => ("joining", None),
            Status::Lobby => ("lobby", None),
            Status::Playing => ("playing", None),
            Status::Paused => ("paused", None),
            Status::Ended(ending) => ("ended", Some(ending.reason.to_string())),
            Status::Closed(reason) => ("closed", Some(reason.to_string())),
            _ => ("unknown", None),
        };
        let detail = match (&reason, seat) {
            (Some(reason), _) => format!(": {reason}"),
            (None, Some(seat)) => format!(" in seat {seat}"),
            (None, None) => String::new(),
        };
        self.print(
            &format!("status {name}{detail}"),
            json!({"event": "status", "status": name, "seat": seat, "reason": reason}),
        )
    }

    pub(super) fn flight(self, player: &Player<'_>, outcome: &Result) -> Result {
        let (session, frames) = (player.session(), player.frames_played());
        let stats = session.stats();
        let text = format!(
            "Played {frames} frames with {} rollbacks, {} filled inputs and {} reloads.",
            stats.rollbacks, stats.filled_inputs, stats.resyncs
        );
        let fields = json!({
            "ok": outcome.is_ok(),
            "error": outcome.as_ref().err().map(Error::to_string),
            "frames": frames,
            "seat": own_seat(session),
            "resumed": player.has_resumed(),
            "rollbacks": stats.rollbacks,
            "filled_inputs": stats.filled_inputs,
            "reloads": stats.resyncs,
            "ping_ms": stats.round_trip.as_millis(),
        });
        self.result(&player.game, &text, fields)
    }

    pub(super) fn simulation(self, outcome: &Outcome<'_>) -> Result {
        let Outcome { game, network, ending, rollbacks, all_agree } = outcome;
        let text = format!(
            "Four bots played {} frames with {} ms of lag and {}% loss each way.\nRollbacks: {}.\n{}",
            ending.frame,
            network.lag_ms,
            network.loss_percent,
            by_pilot(rollbacks),
            if *all_agree { "All digests agree." } else { "The digests DIFFER." }
        );
        let fields = json!({
            "ok": all_agree,
            "frames": ending.frame.0,
            "rollbacks": rollbacks,
            "digest": ending.digest.map(|digest| digest.to_string()),
        });
        self.result(game, &text, fields)
    }

    pub fn replay(self, summary: &Summary) -> Result {
        let Summary { game, frames, checkpoints, is_cut_off } = summary;
        let mut text = format!("The recording has {frames} frames, and its {checkpoints} checkpoints agree.");
        if *is_cut_off {
            text += "\nIt is cut off, and plays to its last whole record.";
        }
        let fields = json!({"ok": true, "frames": frames, "checkpoints": checkpoints, "cut_off": is_cut_off});
        self.result(game, &text, fields)
    }

    /// Adds the scores, which every result has.
    fn result(self, game: &Dogfight, text: &str, mut fields: Value) -> Result {
        let (round, kills) = (game.world.round, game.feed.totals());
        let scores = game.world.planes.map(|plane| u32::from(plane.score));
        fields["event"] = json!("result");
        fields["round"] = json!(round);
        fields["scores"] = json!(scores);
        fields["kills"] = json!(kills);
        let (scores, kills) = (by_pilot(&scores), by_pilot(&kills));
        self.print(&format!("{text}\nScores in round {round}: {scores}.\nKills in all: {kills}."), fields)
    }

    fn print(self, text: &str, object: Value) -> Result {
        let mut out = io::stdout().lock();
        let written = if self.json { writeln!(out, "{object}") } else { writeln!(out, "{text}") };
        written.and_then(|()| out.flush()).map_err(|error| Error::Fault(format!("cannot print: {error}")))
    }
}

fn by_pilot(counts: &[u32; SEATS]) -> String {
    let parts: Vec<_> = PILOTS.iter().zip(counts).map(|(pilot, count)| format!("{pilot} {count}")).collect();
    parts.join(", ")
}
