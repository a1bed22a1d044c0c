//! The messages that flow from a client to the relay.

use super::migration::Report;
use super::read_frame;
use super::timing::Timing;
use crate::auth::Digest;
use crate::codec::{Reader, Writer};
use crate::features::{ADAPTIVE, COMMANDS, LOBBIES, MIGRATION};
use crate::frame_sync::frame::Frame;

const SEEK: u8 = 0x80;
const COMMAND: u8 = 0x81;
const VOTE: u8 = 0x82;
const ENTER: u8 = 0x83;
const RELOAD: u8 = 0x84;
const LEAVE: u8 = 0x85;
const READY: u8 = 0x86;
const SETTINGS: u8 = 0x87;
const PAUSE: u8 = 0x88;
const KICK: u8 = 0x89;
const END: u8 = 0x8A;
const TIMING: u8 = 0x8B;
const REMATCH: u8 = 0x8C;
const BAD_SNAPSHOT: u8 = 0x8D;
const REPORT: u8 = 0x8E;
const TAIL: u8 = 0x8F;

pub(crate) const SEEK_BYTES: usize = 6;
pub(crate) const VOTE_BYTES: usize = 27;

/// Any message but inputs. Those give the next frame of every seat of the connection, which are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClientMessage<'a> {
    /// The next inputs are for this frame.
    Seek(Frame),
    Command {
        local: u8,
        bytes: &'a [u8],
    },
    /// `held` is the length of the state, if the client keeps it ready for upload. `epoch` is that of the stream
    /// that led to the state.
    Vote {
        frame: Frame,
        epoch: bool,
        digest: Digest,
        held: Option<u32>,
    },
    Enter,
    Reload,
    Leave,
    /// `settings` marks those that the player has seen.
    Ready {
        is_ready: bool,
        settings: u32,
    },
    Settings(&'a [u8]),
    Pause(bool),
    /// `epoch` and `read` tell how far the sender had read the log, and so whom it saw in the seat.
    Kick {
        seat: u8,
        epoch: bool,
        read: u16,
    },
    End,
    Timing(Timing),
    Rematch,
    /// A reload, because the game's own digest of the snapshot is not the agreed one.
    BadSnapshot,
    Report(Report),
    /// More of the log that an heir has asked for, or none if the client cannot give it.
    Tail(&'a [u8]),
    /// Of a later version.
    Unknown,
}

impl<'a> ClientMessage<'a> {
    pub(crate) fn read_body(kind: u8, mut body: Reader<'a>) -> Option<Self> {
        match kind {
            SEEK => Some(Self::Seek(read_frame(&mut body)?)),
            COMMAND => Some(Self::Command { local: body.u8()?, bytes: body.rest() }),
            VOTE => Some(Self::Vote {
                frame: read_frame(&mut body)?,
                epoch: body.u8()? != 0,
                digest: Digest(body.array()?),
                held: body.varint::<u32>()?.checked_sub(1),
            }),
            ENTER => Some(Self::Enter),
            RELOAD => Some(Self::Reload),
            LEAVE => Some(Self::Leave),
            READY => Some(Self::Ready { is_ready: body.u8()? != 0, settings: body.u32()? }),
            SETTINGS => Some(Self::Settings(body.rest())),
            PAUSE => Some(Self::Pause(body.u8()? != 0)),
            KICK => Some(Self::Kick { seat: body.u8()?, epoch: body.u8()? != 0, read: body.u16()? }),
            END => Some(Self::End),
            REPORT => Some(Self::Report(Report::read(&mut body)?)),
            TAIL => Some(Self::Tail(body.rest())),
            REMATCH => Some(Self::Rematch),
            BAD_SNAPSHOT => Some(Self::BadSnapshot),
            TIMING => Some(Self::Timing(Timing::read(&mut body)?)),
            _ => Some(Self::Unknown),
        }
    }

    pub(crate) fn write(&self, out: &mut Writer<'_>) {
        super::append(out, &|out| self.write_body(out));
    }

    /// Writes the body and returns the kind.
    fn write_body(&self, out: &mut Writer<'_>) -> u8 {
        match *self {
            Self::Seek(frame) => (SEEK, out.u32(frame.0)),
            Self::Command { local, bytes } if COMMANDS => (COMMAND, out.u8(local).bytes(bytes)),
            Self::Vote { frame, epoch, digest, held } => {
                out.u32(frame.0).u8(epoch.into()).bytes(&digest.0);
                (VOTE, out.varint(held.map_or(0, |len| u64::from(len) + 1)))
            }
            Self::Enter => (ENTER, out),
            Self::Reload => (RELOAD, out),
            Self::Leave => (LEAVE, out),
            Self::Ready { is_ready, settings } if LOBBIES => (READY, out.u8(is_ready.into()).u32(settings)),
            Self::Settings(bytes) if LOBBIES => (SETTINGS, out.bytes(bytes)),
            Self::Pause(paused) if LOBBIES => (PAUSE, out.u8(paused.into())),
            Self::Kick { seat, epoch, read } if LOBBIES => (KICK, out.u8(seat).u8(epoch.into()).u16(read)),
            Self::End if LOBBIES => (END, out),
            Self::Report(report) if MIGRATION => (REPORT, report.write(out)),
            Self::Tail(bytes) if MIGRATION => (TAIL, out.bytes(bytes)),
            Self::Rematch if LOBBIES => (REMATCH, out),
            Self::BadSnapshot => (BAD_SNAPSHOT, out),
            Self::Timing(timing) if ADAPTIVE => (TIMING, timing.write(out)),
            _ => (u8::MAX, out),
        }
        .0
    }
}
