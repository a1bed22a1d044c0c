//! The records of the log, which flows from the relay to every client.

use super::inputs::{Inputs, Layout};
use super::migration::Term;
use super::read_frame;
use super::timing::Timing;
use super::{Item, ParseError};
use crate::auth::Digest;
use crate::codec::{Reader, Writer};
use crate::features::{ADAPTIVE, COMMANDS, LOBBIES, MIGRATION};
use crate::frame_sync::error::{EndReason, LeaveReason};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::tick::Tick;
use crate::time::Instant;

pub(crate) const BEGIN: u8 = 0x80;
const JOIN: u8 = 0x81;
const LEAVE: u8 = 0x82;
const COMMAND: u8 = 0x83;
const RELAY_COMMAND: u8 = 0x84;
const CLOCK: u8 = 0x85;
const LOBBY: u8 = 0x86;
const SETTINGS: u8 = 0x87;
const START: u8 = 0x88;
const END: u8 = 0x89;
const ENTERED: u8 = 0x8A;
const VERDICT: u8 = 0x8B;
const DISSENT: u8 = 0x8C;
const UPLOAD: u8 = 0x8D;
const UPLOAD_OVER: u8 = 0x8E;
const TIE: u8 = 0x8F;
const TIMING: u8 = 0x90;
const REMATCH: u8 = 0x91;
const MEMBER: u8 = 0x92;
const TERM: u8 = 0x93;
const DURABLE: u8 = 0x94;
const HANDOVER: u8 = 0x95;

/// Set in an upload's serial: by the relay if it takes a compressed state, and by the client if it sends one.
pub(crate) const COMPRESSED: u8 = 0x80;

/// Names a connection in the log. Each reload gives it a new name, so it ignores what it reads twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PeerRef {
    pub peer: u8,
    pub generation: u16,
}

/// Frame `frame` begins at `at` on the relay's clock, and counting halts at `stop`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    pub frame: Frame,
    pub at: Instant,
    pub stop: Option<Frame>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Record<'a> {
    Inputs(Inputs<'a>),
    /// Opens a stream. `RoomState` reads its body.
    Begin(&'a [u8]),
    Join {
        seat: u8,
        frame: Frame,
    },
    /// Takes effect on the seat's next frame.
    Leave {
        seat: u8,
        reason: LeaveReason,
    },
    /// Runs on the seat's next frame.
    Command {
        seat: u8,
        bytes: &'a [u8],
    },
    RelayCommand {
        frame: Frame,
        bytes: &'a [u8],
    },
    Clock(Clock),
    Lobby {
        ready: Seats,
        owner: u8,
    },
    Settings(&'a [u8]),
    Start {
        seed: u64,
    },
    End {
        frame: Frame,
        reason: EndReason,
    },
    /// Everything that this connection sent before asking to enter is in the log above.
    Entered(PeerRef),
    /// Closes a checkpoint. There is no digest if none had a majority.
    Verdict {
        frame: Frame,
        digest: Option<&'a Digest>,
    },
    /// The players' states differ, and none has a majority. The checkpoint stays open.
    Tie {
        frame: Frame,
    },
    /// Tells a connection to reload.
    Dissent {
        frame: Frame,
        who: PeerRef,
        is_tie: bool,
        seats: Seats,
    },
    /// Asks for the state at the checkpoint whose verdict follows.
    Upload {
        frame: Frame,
        who: PeerRef,
        serial: u8,
    },
    UploadOver,
    /// What the connection with these seats reports.
    Timing(Seats, Timing),
    /// After the end: the seats that want another match, and those whose players are still there.
    Rematch {
        asked: Seats,
        present: Seats,
    },
    /// Lists a seated connection in a room that can move. `Listing` reads its body.
    Member(&'a [u8]),
    /// A new host has taken over, with a clock of its own.
    Term {
        term: Term,
        clock: Clock,
    },
    Durable(Frame),
    /// The host has left, and this log goes on with the player in that seat.
    Handover {
        heir: u8,
    },
    /// Of a later version, or of a feature that this build lacks.
    Unknown,
}

impl<'a> Record<'a> {
    /// The first record of `stream`, and its length.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn read(stream: &'a [u8], layout: Layout) -> Result<(Self, usize), ParseError> {
        let (item, len) = super::split(stream, layout)?;
        match item {
            Item::Inputs(inputs) => Ok((Self::Inputs(inputs), len)),
            Item::Other { kind, body } => {
                Ok((Self::read_body(kind, body).ok_or(ParseError::Malformed)?, len))
            }
        }
    }

    #[inline(never)]
    pub(crate) fn read_body(kind: u8, mut body: Reader<'a>) -> Option<Self> {
        let body = &mut body;
        // With one `Some` around the match, a Cortex-M0 would merge all the variants byte by byte.
        match kind {
            BEGIN => Some(Self::Begin(body.rest())),
            JOIN => Some(Self::Join { seat: body.u8()?, frame: read_frame(body)? }),
            LEAVE => Some(Self::Leave { seat: body.u8()?, reason: LeaveReason::from_code(body.u8()?) }),
            COMMAND | RELAY_COMMAND if !COMMANDS => None,
            COMMAND => Some(Self::Command { seat: body.u8()?, bytes: body.rest() }),
            RELAY_COMMAND => Some(Self::RelayCommand { frame: read_frame(body)?, bytes: body.rest() }),
            CLOCK => Some(Self::Clock(Clock::read(body)?)),
            LOBBY if LOBBIES => Some(Self::Lobby { ready: Seats(body.varint()?), owner: body.u8()? }),
            SETTINGS => Some(Self::Settings(body.rest())),
            START => Some(Self::Start { seed: body.u64()? }),
            END => Some(Self::End { frame: read_frame(body)?, reason: EndReason::from_code(body.u8()?) }),
            ENTERED => Some(Self::Entered(PeerRef::read(body)?)),
            VERDICT => Some(Self::Verdict {
                frame: read_frame(body)?,
                digest: if body.u8()? == 0 {
                    None
                } else {
                    Some(bytemuck::cast_ref::<[u8; 16], _>(body.bytes(16)?.first_chunk()?))
                },
            }),
            TIE => Some(Self::Tie { frame: read_frame(body)? }),
            DISSENT => Some(Self::Dissent {
                frame: read_frame(body)?,
                who: PeerRef::read(body)?,
                is_tie: body.u8()? != 0,
                seats: Seats(body.varint()?),
            }),
            UPLOAD => {
                Some(Self::Upload { frame: read_frame(body)?, who: PeerRef::read(body)?, serial: body.u8()? })
            }
            UPLOAD_OVER => Some(Self::UploadOver),
            MEMBER if MIGRATION => Some(Self::Member(body.rest())),
            TERM if MIGRATION => Some(Self::Term { term: Term(body.u16()?), clock: Clock::read(body)? }),
            DURABLE => Some(Self::Durable(read_frame(body)?)),
            HANDOVER => Some(Self::Handover { heir: body.u8()? }),
            REMATCH if LOBBIES => {
                Some(Self::Rematch { asked: Seats(body.varint()?), present: Seats(body.varint()?) })
            }
            TIMING if ADAPTIVE => Some(Self::Timing(Seats(body.varint()?), Timing::read(body)?)),
            _ => Some(Self::Unknown),
        }
    }

    /// Writes any record but inputs, which have a writer of their own.
    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        super::append(out, &|out| self.write_body(out));
    }

    /// Writes the body and returns the kind.
    fn write_body(&self, out: &mut Writer<'_>) -> u8 {
        match *self {
            Self::Begin(body) => (BEGIN, out.bytes(body)),
            Self::Join { seat, frame } => (JOIN, out.u8(seat).u32(frame.0)),
            Self::Leave { seat, reason } => (LEAVE, out.u8(seat).u8(reason as u8)),
            Self::Command { seat, bytes } => (COMMAND, out.u8(seat).bytes(bytes)),
            Self::RelayCommand { frame, bytes } => (RELAY_COMMAND, out.u32(frame.0).bytes(bytes)),
            Self::Clock(clock) => (CLOCK, clock.write(out)),
            Self::Lobby { ready, owner } => (LOBBY, out.varint(ready.0).u8(owner)),
            Self::Settings(bytes) => (SETTINGS, out.bytes(bytes)),
            Self::Start { seed } => (START, out.u64(seed)),
            Self::End { frame, reason } => (END, out.u32(frame.0).u8(reason as u8)),
            Self::Entered(who) => (ENTERED, who.write(out)),
            Self::Verdict { frame, digest: None } => (VERDICT, out.u32(frame.0).u8(0)),
            Self::Verdict { frame, digest: Some(digest) } => {
                (VERDICT, out.u32(frame.0).u8(1).bytes(&digest.0))
            }
            Self::Tie { frame } => (TIE, out.u32(frame.0)),
            Self::Dissent { frame, who, is_tie, seats } => {
                (DISSENT, who.write(out.u32(frame.0)).u8(is_tie.into()).varint(seats.0))
            }
            Self::Rematch { asked, present } => (REMATCH, out.varint(asked.0).varint(present.0)),
            Self::Upload { frame, who, serial } => (UPLOAD, who.write(out.u32(frame.0)).u8(serial)),
            Self::UploadOver => (UPLOAD_OVER, out),
            Self::Member(body) => (MEMBER, out.bytes(body)),
            Self::Term { term, clock } => (TERM, clock.write(out.u16(term.0))),
            Self::Durable(frame) => (DURABLE, out.u32(frame.0)),
            Self::Handover { heir } => (HANDOVER, out.u8(heir)),
            Self::Timing(seats, timing) => (TIMING, timing.write(out.varint(seats.0))),
            Self::Inputs(_) | Self::Unknown => (u8::MAX, out),
        }
        .0
    }
}

impl PeerRef {
    #[cfg_attr(target_os = "none", inline(never))]
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(Self { peer: reader.u8()?, generation: reader.u16()? })
    }

    fn write<'w, 'b>(self, out: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        out.u8(self.peer).u16(self.generation)
    }
}

impl Clock {
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn read(reader: &mut Reader<'_>) -> Option<Self> {
        let (frame, at) = (read_frame(reader)?, Instant::from_micros(reader.varint64()?));
        Some(Self { frame, at, stop: if reader.u8()? == 0 { None } else { Some(read_frame(reader)?) } })
    }

    pub(crate) fn write<'w, 'b>(self, out: &'w mut Writer<'b>) -> &'w mut Writer<'b> {
        out.u32(self.frame.0).varint(self.at.as_micros());
        match self.stop {
            Some(stop) => out.u8(1).u32(stop.0),
            None => out.u8(0),
        }
    }

    /// When the count reaches `frame`, were it not to stop.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn time_of(&self, frame: Frame, tick: Tick) -> Instant {
        let frames = frame - self.frame;
        let micros = tick.times(frames.unsigned_abs()) as i64;
        self.at.offset_by(if frames < 0 { -micros } else { micros })
    }

    /// The count at `time`, were it not to stop.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn frame_at(&self, time: Instant, tick: Tick) -> Frame {
        self.frame + tick.count_in(time - self.at).min(1 << 30) as u32
    }
}
