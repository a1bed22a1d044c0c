//! The names and the keys of the events. Scripts depend on them.

/// An event's name, and its keys beside `event` and `unix_ms`.
pub struct Kind<const N: usize> {
    pub name: &'static str,
    pub keys: [&'static str; N],
}

const fn kind<const N: usize>(name: &'static str, keys: [&'static str; N]) -> Kind<N> {
    Kind { name, keys }
}

pub const LISTENING: Kind<4> = kind("listening", ["udp", "tcp", "metrics", "public_key"]);
pub const PLUG: Kind<2> = kind("plug", ["port", "address"]);
pub const UNPLUG: Kind<2> = kind("unplug", ["port", "message"]);
pub const OPEN: Kind<7> =
    kind("open", ["room", "game_id", "mode", "tick_hz", "seats", "memory_bytes", "recording"]);
pub const TAKE_OVER: Kind<4> = kind("take_over", ["room", "was_handed", "frame", "recording"]);
pub const ADMIT: Kind<4> = kind("admit", ["room", "peer", "address", "seats"]);
pub const JOIN: Kind<5> = kind("join", ["room", "peer", "address", "seats", "frame"]);
pub const RETURN: Kind<3> = kind("return", ["room", "peer", "address"]);
pub const LEAVE: Kind<5> = kind("leave", ["room", "peer", "address", "seats", "reason"]);
pub const REFUSE: Kind<5> = kind("refuse", ["room", "address", "reason", "message", "limit"]);
pub const REFUSE_ORIGIN: Kind<2> = kind("refuse_origin", ["address", "origin"]);
pub const START: Kind<1> = kind("start", ["room"]);
pub const PAUSE: Kind<2> = kind("pause", ["room", "frame"]);
pub const RESUME: Kind<1> = kind("resume", ["room"]);
pub const CHECKPOINT: Kind<3> = kind("checkpoint", ["room", "frame", "digest"]);
pub const SNAPSHOT: Kind<3> = kind("snapshot", ["room", "frame", "state_bytes"]);
pub const BAD_SNAPSHOT: Kind<3> = kind("bad_snapshot", ["room", "peer", "address"]);
pub const DESYNC: Kind<4> = kind("desync", ["room", "frame", "outvoted", "is_tie"]);
pub const ADOPT: Kind<4> = kind("adopt", ["room", "frame", "peer", "address"]);
pub const END: Kind<4> = kind("end", ["room", "frame", "digest", "reason"]);
pub const REMATCH: Kind<2> = kind("rematch", ["room", "recording"]);
pub const RECORDING_FAILURE: Kind<2> = kind("recording_failure", ["room", "message"]);
pub const CLOSE: Kind<2> = kind("close", ["room", "reason"]);
pub const LEASE_LOST: Kind<1> = kind("lease_lost", ["message"]);
pub const LEASE_BACK: Kind<0> = kind("lease_back", []);
pub const DRAIN: Kind<0> = kind("drain", []);
pub const DROP: Kind<1> = kind("drop", ["count"]);
pub const STOP: Kind<0> = kind("stop", []);

impl<const N: usize> Kind<N> {
    fn row(&self) -> String {
        format!("  {:<19}{}", self.name, self.keys.join(" ")).trim_end().into()
    }
}

/// The end of `--help`.
pub fn help() -> String {
    let rows = [
        LISTENING.row(),
        PLUG.row(),
        UNPLUG.row(),
        OPEN.row(),
        TAKE_OVER.row(),
        ADMIT.row(),
        JOIN.row(),
        RETURN.row(),
        LEAVE.row(),
        REFUSE.row(),
        REFUSE_ORIGIN.row(),
        START.row(),
        PAUSE.row(),
        RESUME.row(),
        CHECKPOINT.row(),
        SNAPSHOT.row(),
        BAD_SNAPSHOT.row(),
        DESYNC.row(),
        ADOPT.row(),
        END.row(),
        REMATCH.row(),
        RECORDING_FAILURE.row(),
        CLOSE.row(),
        LEASE_LOST.row(),
        LEASE_BACK.row(),
        DRAIN.row(),
        DROP.row(),
        STOP.row(),
    ];
    format!("Events, and their keys with --json beside event and unix_ms:\n{}", rows.join("\n"))
}
