//! Each event in words, and as JSON.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Map, Value, json};
use tickwire::frame_sync::{Address, PeerId, Refusal, RelayEvent, Seats};
use tickwire::net::PublicKey;
use tickwire_host::relay::{CloseReason, Event, EventKind};

use super::events::{self, Kind};
use crate::names;
use crate::output::{counted, json_line, json_rate};

pub struct Line {
    event: &'static str,
    room: Option<Arc<str>>,
    fields: Map<String, Value>,
    words: String,
}

/// Makes a line from a kind of event, a value for each of its keys, and words.
macro_rules! event {
    ($kind:ident, [$($value:expr),*], $($words:tt)+) => {
        Line::new(&events::$kind, [$(json!($value)),*], format!($($words)+))
    };
}

impl Line {
    fn new<const N: usize>(kind: &Kind<N>, values: [Value; N], words: String) -> Self {
        let fields = kind.keys.into_iter().map(String::from).zip(values).collect();
        Self { event: kind.name, room: None, fields, words }
    }

    /// The ports of `--udp`, `--tcp` and `--metrics`.
    pub fn listening(ports: [Option<SocketAddr>; 3], key: PublicKey) -> Self {
        let named = events::LISTENING.keys.into_iter().zip(ports);
        let words: Vec<_> = named.filter_map(|(kind, port)| Some(format!("{kind} {}", port?))).collect();
        let [udp, tcp, metrics] = ports.map(|port| port.map(|port| port.to_string()));
        event!(LISTENING, [udp, tcp, metrics, key.to_string()], "on {}; public key {key}", words.join(", "))
    }

    pub fn stopped() -> Self {
        event!(STOP, [], "every room is closed")
    }

    pub fn dropped(count: u64) -> Self {
        event!(DROP, [count], "{} went unprinted, because the reader fell behind", counted(count, "event"))
    }

    pub fn of(event: &Event) -> Option<Self> {
        Some(Self { room: event.room.clone(), ..of_hub(event.room.as_deref(), &event.kind)? })
    }

    pub fn into_json(self) -> String {
        let head = [("event", json!(self.event)), ("unix_ms", json!(unix_time().as_millis() as u64))];
        json_line(&head.into_iter().map(|(key, value)| (key.into(), value)).chain(self.fields).collect())
    }

    pub fn into_text(self) -> String {
        let secs = unix_time().as_secs();
        let clock = format!("{:02}:{:02}:{:02}Z", secs / 3600 % 24, secs / 60 % 60, secs % 60);
        let room = self.room.map(|name| format!("{name:?}: ")).unwrap_or_default();
        format!("{clock} {:<10} {room}{}", self.event, self.words)
    }
}

fn unix_time() -> std::time::Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn of_hub(room: Option<&str>, kind: &EventKind) -> Option<Line> {
    Some(match *kind {
        EventKind::Opened { game_id, mode, tick_rate, seats, memory_bytes, ref recording, .. } => {
            let (mode, (path, file)) = (names::mode(mode), recorded(recording.as_deref()));
            event!(
                OPEN,
                [room, game_id, mode, json_rate(tick_rate), seats, memory_bytes, path],
                "a new {mode} of game {game_id:#010x}, {} at {tick_rate} Hz{file}",
                counted(seats, "seat")
            )
        }
        EventKind::TookOver { was_handed, frame, ref recording, .. } => {
            let (path, file) = recorded(recording.as_deref());
            let last = if was_handed { "that has drained" } else { "that was lost" };
            event!(TAKE_OVER, [room, was_handed, frame.0, path], "at frame {frame}, from a node {last}{file}")
        }
        EventKind::Draining => event!(DRAIN, [], "handing the rooms over; a second signal stops at once"),
        EventKind::LeaseLost(ref cause) => {
            event!(LEASE_LOST, [cause], "{cause}; rooms play on, and new ones are refused")
        }
        EventKind::LeaseRenewed => event!(LEASE_BACK, [], "etcd answers again"),
        EventKind::Rematch { ref recording, .. } => {
            let (path, file) = recorded(recording.as_deref());
            event!(REMATCH, [room, path], "back in the lobby for another match{file}")
        }
        EventKind::Relay { event, address, .. } => {
            of_peer(room, event, address).or_else(|| of_game(room, event))?
        }
        EventKind::Refused { address, refusal, limit, .. } => {
            let (reason, limit) = (names::refusal(refusal), limit.map(names::limit));
            let flag = limit.or((refusal == Refusal::Security).then_some("--socket-security"));
            let flag = flag.map(|flag| format!(" ({flag})")).unwrap_or_default();
            event!(
                REFUSE,
                [room, address.to_string(), reason, refusal.to_string(), limit],
                "{address}: {refusal}{flag}"
            )
        }
        EventKind::OriginRefused { address, ref origin, .. } => event!(
            REFUSE_ORIGIN,
            [address.to_string(), origin],
            "{address}: a page from {origin:?}; if it is yours, give its origin to --allow-origin"
        ),
        EventKind::RecordingFailed(ref error) => {
            event!(RECORDING_FAILURE, [room, error.to_string()], "{error}; play goes on")
        }
        EventKind::Plugged { ref port, address, .. } => {
            event!(PLUG, [**port, address.to_string()], "{port:?} is {address}")
        }
        EventKind::Unplugged { ref port, ref cause, .. } => {
            event!(UNPLUG, [**port, cause.to_string()], "{port:?}: {cause}; waiting for it to come back")
        }
        EventKind::Closed(reason) => {
            let words = match reason {
                CloseReason::Idle => "it stood empty for too long",
                CloseReason::Evicted => "it was empty, and a new room needed its place",
                CloseReason::Stopped => "the relay is stopping",
                CloseReason::Moved => "it has gone to another node",
                _ => "everyone has left",
            };
            event!(CLOSE, [room, names::close(reason)], "{words}")
        }
        _ => return None,
    })
}

fn of_peer(room: Option<&str>, event: RelayEvent, address: Option<Address>) -> Option<Line> {
    let address = address.map(|address| address.to_string());
    let who = |peer: PeerId| format!("peer {} at {}", peer.0, address.as_deref().unwrap_or("?"));
    Some(match event {
        RelayEvent::Admitted { peer, seats, .. } => {
            let role = if seats.is_empty() { "to watch".into() } else { format!("for {}", in_words(seats)) };
            event!(ADMIT, [room, peer.0, address, listed(seats)], "{} is let in {role}", who(peer))
        }
        RelayEvent::Joined { peer, seats, frame, .. } => {
            let (who, taken) = (who(peer), in_words(seats));
            event!(
                JOIN,
                [room, peer.0, address, listed(seats), frame.0],
                "{who} takes {taken} on frame {frame}"
            )
        }
        RelayEvent::Returned { peer, .. } => event!(RETURN, [room, peer.0, address], "{} is back", who(peer)),
        RelayEvent::Left { peer, seats, reason, .. } => {
            event!(
                LEAVE,
                [room, peer.0, address, listed(seats), names::leave(reason)],
                "{} {reason}",
                who(peer)
            )
        }
        RelayEvent::Adopted { frame, peer, .. } => {
            event!(
                ADOPT,
                [room, frame.0, peer.0, address],
                "everyone loads the state of {} at frame {frame}",
                who(peer)
            )
        }
        RelayEvent::BadSnapshot { peer, .. } => {
            event!(
                BAD_SNAPSHOT,
                [room, peer.0, address],
                "{} sent a state that is not the agreed one",
                who(peer)
            )
        }
        _ => return None,
    })
}

fn of_game(room: Option<&str>, event: RelayEvent) -> Option<Line> {
    Some(match event {
        RelayEvent::Started => event!(START, [room], "the match counts down"),
        RelayEvent::Paused { frame, .. } => event!(PAUSE, [room, frame.0], "at frame {frame}"),
        RelayEvent::Resumed => event!(RESUME, [room], "the game goes on"),
        RelayEvent::Checkpoint { frame, digest, .. } => {
            event!(CHECKPOINT, [room, frame.0, digest.to_string()], "frame {frame} is {digest}")
        }
        RelayEvent::Snapshot { frame, state_bytes: bytes, .. } => {
            event!(SNAPSHOT, [room, frame.0, bytes], "{} at frame {frame}", counted(bytes, "byte"))
        }
        RelayEvent::Desync { frame, outvoted, is_tie, .. } => {
            let outcome = match (is_tie, outvoted.is_empty()) {
                (true, _) => "no state has a majority".into(),
                (false, true) => "a spectator must reload".into(),
                (false, false) => format!("{} must reload", in_words(outvoted)),
            };
            event!(DESYNC, [room, frame.0, listed(outvoted), is_tie], "at frame {frame}; {outcome}")
        }
        RelayEvent::Ended(ending) => {
            let (frame, digest) = (ending.frame, ending.digest.map(|digest| digest.to_string()));
            event!(
                END,
                [room, frame.0, digest, names::end(ending.reason)],
                "at frame {frame} {}",
                ending.reason
            )
        }
        _ => return None,
    })
}

/// A recording's path, and the words that name it.
fn recorded(path: Option<&Path>) -> (Option<String>, String) {
    let path = path.map(|path| path.to_string_lossy().into_owned());
    let words = path.as_ref().map(|path| format!(", recorded to {path:?}")).unwrap_or_default();
    (path, words)
}

fn listed(seats: Seats) -> Vec<u8> {
    seats.iter().collect()
}

fn in_words(seats: Seats) -> String {
    let numbers: Vec<_> = seats.iter().map(|seat| seat.to_string()).collect();
    format!("{} {}", if numbers.len() == 1 { "seat" } else { "seats" }, numbers.join(", "))
}
