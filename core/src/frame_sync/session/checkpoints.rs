//! The client's side of checkpoints: digests, votes, uploads and reloads.

use super::event::PendingEvents;
use super::evidence::Evidence;
use super::link::Link;
use super::rollback::Rollback;
use super::saves::{Kept, Purpose, Saves};
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::RoomState;
use crate::frame_sync::wire::message::ClientMessage;

#[derive(Clone, Copy, Default, PartialEq)]
enum Reload {
    #[default]
    No,
    /// Once the upload that is under way has given the relay a fresh snapshot.
    Soon,
    Now,
    /// From another snapshot than the last, which was wrong.
    Another,
    Asked,
}

#[derive(Default)]
pub(super) struct Checkpoints {
    /// The next regular checkpoint.
    next: Frame,
    /// The newest checkpoint with a verdict.
    decided: Frame,
    own: Option<(Frame, Digest)>,
    agreed: Option<(Frame, Digest)>,
    owes_vote: bool,
    last_is_digested: bool,
    last_is_decided: bool,
    /// The last checkpoint has caused a reload, which a game that differs every time must not repeat.
    last_is_doubted: bool,
    /// Somebody is uploading a snapshot.
    is_uploading: bool,
    reload: Reload,
}

impl Checkpoints {
    pub(super) fn own(&self) -> Option<(Frame, Digest)> {
        self.own
    }

    pub(super) fn agreed(&self) -> Option<(Frame, Digest)> {
        self.agreed
    }

    /// Whether the last checkpoint has its verdict, and this client's state stands.
    pub(super) fn is_final(&self) -> bool {
        self.last_is_decided && self.reload == Reload::No
    }

    /// The first checkpoint that is not yet digested. The game is never confirmed past it.
    pub(super) fn due(&self, room: &RoomState<'_>) -> Option<Frame> {
        (!self.last_is_digested).then(|| self.next.up_to(room.last_frame()))
    }

    /// Whether a state at `frame` may be voted on.
    pub(super) fn is_at(&self, frame: Frame, room: &RoomState<'_>) -> bool {
        let is_regular = || ((frame - self.next) as u32).is_multiple_of(room.params.checkpoint);
        (frame >= self.next && is_regular()) || room.last_frame() == Some(frame)
    }

    pub(super) fn open(&mut self, frame: Frame, is_reload: bool, room: &RoomState<'_>) {
        self.decided = if is_reload { self.decided.max(frame) } else { frame };
        (self.next, self.last_is_digested) = (frame + room.params.checkpoint, false);
    }

    pub(super) fn restart(&mut self, saves: &mut Saves<'_>, link: &mut Link<'_>) {
        (self.reload, self.owes_vote) = (Reload::No, false);
        self.end_upload(saves, link);
        saves.release_kept(|kept| kept.purpose == Purpose::Vote);
    }

    pub(super) fn wants_reload(&self) -> bool {
        self.reload != Reload::No
    }

    /// A new relay has no votes, and wants no upload that the last one did.
    pub(super) fn reconnect(&mut self, saves: &mut Saves<'_>, link: &mut Link<'_>) {
        self.end_upload(saves, link);
        self.owes_vote = self.own.is_some_and(|(frame, _)| frame > self.decided || self.last_is_digested);
    }

    /// Digests the confirmed state at `frame` and votes. With no slot, the game failed to save it.
    pub(super) fn pass(
        &mut self,
        (frame, slot): (Frame, Option<u8>),
        rollback: &mut Rollback<'_>,
        link: &mut Link<'_>,
        events: &mut PendingEvents,
    ) {
        let (params, last) = (rollback.room().params, rollback.room().last_frame());
        (self.next, self.last_is_digested) = (frame + params.checkpoint, last == Some(frame));
        let (Some(slot), saves) = (slot, &mut rollback.saves) else { return };
        let digest = saves.digest(slot);
        saves.drop_evidence_before(frame - Evidence::SECS * u32::from(params.tick_hz));
        saves.offer_evidence(slot, frame);
        trace!("checkpoint {:?}: {:?}", frame, digest);
        (self.own, events.checkpoint) = (Some((frame, digest)), true);

        let is_busy = saves.kept.is_some_and(|kept| match kept.purpose {
            Purpose::Upload => true,
            // After a reload, the relay may ask for the state that this vote is on.
            _ if kept.frame == frame => false,
            Purpose::Vote => true,
            Purpose::Evidence => events.desync.is_some() && frame < kept.frame + 2 * params.vote_timeout(),
            Purpose::Spare => false,
        });
        if !is_busy {
            let purpose = if frame > self.decided { Purpose::Vote } else { Purpose::Spare };
            saves.kept = Some(Kept { slot, frame, purpose });
        }
        // The relay still checks a late vote, unless it is for a checkpoint long past.
        self.owes_vote = frame + params.vote_timeout() > self.decided;
        self.send(saves, link);
        self.check_last(rollback, link, events);
    }

    /// The log closes with the last verdict, so a client that votes after it has to find its own dissent.
    fn check_last(&mut self, rollback: &mut Rollback<'_>, link: &Link<'_>, events: &mut PendingEvents) {
        if let (Some(own), Some(agreed), false) =
            (self.own, self.agreed, self.last_is_doubted || link.is_trusted)
            && own.0 == agreed.0
            && rollback.room().last_frame() == Some(own.0)
            && own.1 != agreed.1
        {
            self.handle_dissent(own.0, true, rollback, events);
        }
    }

    /// Sends the latest digest and any request to reload, if there is space.
    pub(super) fn send(&mut self, saves: &Saves<'_>, link: &mut Link<'_>) {
        if self.owes_vote || self.reload != Reload::No {
            self.send_owed(saves, link);
        }
    }

    #[inline(never)]
    fn send_owed(&mut self, saves: &Saves<'_>, link: &mut Link<'_>) {
        if let (true, Some((frame, digest))) = (self.owes_vote, self.own) {
            let kept = saves.kept.filter(|kept| kept.frame == frame && kept.purpose == Purpose::Vote);
            let vote = ClientMessage::Vote {
                frame,
                epoch: link.epoch(),
                digest,
                held: kept.map(|_| saves.kept_state().len() as u32),
            };
            self.owes_vote = self.reload == Reload::No && !link.send(vote);
        }
        let request = match self.reload {
            Reload::Soon if !self.is_uploading => ClientMessage::Reload,
            Reload::Now => ClientMessage::Reload,
            Reload::Another => ClientMessage::BadSnapshot,
            _ => return,
        };
        if link.send(request) {
            self.reload = Reload::Asked;
        }
    }

    /// Says whether it is news of an agreed digest.
    pub(super) fn handle_verdict(
        &mut self,
        frame: Frame,
        digest: Option<&Digest>,
        rollback: &mut Rollback<'_>,
        link: &mut Link<'_>,
        events: &mut PendingEvents,
    ) -> bool {
        let mut is_new = frame > self.decided;
        if rollback.room().last_frame() == Some(frame) {
            // After an adoption on the last frame, the log opens there.
            is_new |= !core::mem::replace(&mut self.last_is_decided, true);
            self.end_upload(&mut rollback.saves, link);
        }
        if !is_new {
            return false;
        }
        self.decided = frame;
        rollback.saves.release_kept(|kept| kept.purpose == Purpose::Vote && kept.frame <= frame);
        let Some(&digest) = digest else { return false };
        (self.agreed, events.agreed) = (Some((frame, digest)), true);
        self.check_last(rollback, link, events);
        true
    }

    pub(super) fn handle_dissent(
        &mut self,
        frame: Frame,
        was_outvoted: bool,
        rollback: &mut Rollback<'_>,
        events: &mut PendingEvents,
    ) {
        report_desync(frame, was_outvoted, &mut rollback.saves, events);
        self.last_is_doubted |= was_outvoted && rollback.room().last_frame() == Some(frame);
        if self.reload == Reload::No {
            self.reload = Reload::Soon;
        }
    }

    pub(super) fn reload_now(&mut self, is_snapshot_bad: bool) {
        if self.reload != Reload::Asked {
            self.reload = if is_snapshot_bad { Reload::Another } else { Reload::Now };
        }
    }

    /// With a serial, the upload is this client's.
    pub(super) fn begin_upload(
        &mut self,
        frame: Frame,
        serial: Option<u8>,
        Rollback { saves, transfer, .. }: &mut Rollback<'_>,
        link: &mut Link<'_>,
    ) {
        self.is_uploading = true;
        if let Some(kept) = saves.kept.as_mut().filter(|kept| kept.frame == frame && serial.is_some()) {
            kept.purpose = Purpose::Upload;
            link.set_upload(serial.map(|serial| transfer.begin_upload(serial, saves.kept_state())));
        }
    }

    pub(super) fn end_upload(&mut self, saves: &mut Saves<'_>, link: &mut Link<'_>) {
        self.is_uploading = false;
        link.set_upload(None);
        saves.release_kept(|kept| kept.purpose == Purpose::Upload);
    }

    /// The kept state, if it is the agreed one.
    pub(super) fn agreed_state(&self, saves: &Saves<'_>) -> Option<Kept> {
        saves
            .kept
            .filter(|kept| self.agreed == self.own && self.own.is_some_and(|(frame, _)| frame == kept.frame))
    }
}

pub(super) fn report_desync(
    frame: Frame,
    was_outvoted: bool,
    saves: &mut Saves<'_>,
    events: &mut PendingEvents,
) {
    warning!("desync at frame {:?}", frame);
    events.desync = Some((frame, was_outvoted));
    saves.note_desync(frame);
}
