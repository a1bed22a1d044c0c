//! The client's side of checkpoints: digests, votes, uploads and reloads.

use super::Session;
use super::saves::{Kept, Purpose};
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::wire::order::Order;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reload {
    No,
    /// Once the upload that is under way has given the relay a fresh snapshot.
    Soon,
    Now,
    Asked,
}

pub(super) struct Checkpoints {
    /// The next regular checkpoint.
    pub next: Frame,
    /// The newest checkpoint with a verdict.
    pub decided: Frame,
    pub own: Option<(Frame, Digest)>,
    pub agreed: Option<(Frame, Digest)>,
    pub owes_vote: bool,
    pub last_is_digested: bool,
    pub last_is_decided: bool,
    /// The last checkpoint has caused a reload, which a game that differs every time must not repeat.
    last_is_doubted: bool,
    /// Somebody is uploading a snapshot.
    pub uploading: bool,
    pub reload: Reload,
}

impl Checkpoints {
    pub(super) const NEW: Self = Self {
        next: Frame(0),
        decided: Frame(0),
        own: None,
        agreed: None,
        owes_vote: false,
        last_is_digested: false,
        last_is_decided: false,
        last_is_doubted: false,
        uploading: false,
        reload: Reload::No,
    };
}

impl Session<'_> {
    /// The first checkpoint that is not yet digested. The game is never confirmed past it.
    pub(super) fn due_checkpoint(&self) -> Option<Frame> {
        let due = self.checkpoints.next.up_to(self.timeline.ledger.last_frame());
        (!self.checkpoints.last_is_digested).then_some(due)
    }

    /// Digests the confirmed state at `frame` and votes. With no slot, the game failed to save it.
    pub(super) fn pass_checkpoint(&mut self, frame: Frame, slot: Option<u8>) {
        let ledger = &self.timeline.ledger;
        self.checkpoints.next = frame + ledger.shape.checkpoint;
        self.checkpoints.last_is_digested = ledger.last_frame() == Some(frame);
        let Some(slot) = slot else { return };
        let digest = Digest::of(self.saves.state(slot));
        trace!("checkpoint {:?}: {:?}", frame, digest);
        self.checkpoints.own = Some((frame, digest));
        self.news.checkpoint = true;

        let busy = self.saves.kept.is_some_and(|kept| match kept.purpose {
            Purpose::Upload => true,
            // After a reload, the relay may ask for the state that this vote is on.
            _ if kept.frame == frame => false,
            Purpose::Vote => true,
            Purpose::Evidence => {
                self.news.desync.is_some() && frame < kept.frame + 2 * ledger.shape.patience()
            }
            Purpose::Spare => false,
        });
        if !busy {
            let purpose = if frame > self.checkpoints.decided { Purpose::Vote } else { Purpose::Spare };
            self.saves.kept = Some(Kept { slot, frame, purpose });
            self.offer_keyframe();
        }
        // The relay still checks a late vote, unless it is for a checkpoint long past.
        let is_recent = frame + self.timeline.ledger.shape.patience() > self.checkpoints.decided;
        self.checkpoints.owes_vote = is_recent;
        self.vote();
        self.check_last();
    }

    /// The log closes with the last verdict, so a client that votes after it has to find its own dissent.
    fn check_last(&mut self) {
        if let Checkpoints { own: Some(own), agreed: Some(agreed), last_is_doubted: false, .. } =
            self.checkpoints
            && own.0 == agreed.0
            && self.timeline.ledger.last_frame() == Some(own.0)
            && own.1 != agreed.1
            && !self.is_trusted
        {
            self.handle_dissent(own.0, true);
        }
    }

    /// Sends the latest digest, if it is owed and there is room.
    pub(super) fn vote(&mut self) {
        if let Checkpoints { owes_vote: true, own: Some((frame, digest)), reload, .. } = self.checkpoints {
            let kept = self.saves.kept.filter(|kept| kept.frame == frame && kept.purpose == Purpose::Vote);
            let held = kept.map(|_| self.saves.kept_state().len() as u32);
            self.checkpoints.owes_vote = reload == Reload::No
                && !self.channel.send(Order::Vote { frame, epoch: self.channel.epoch, digest, held });
        }
    }

    pub(super) fn handle_verdict(&mut self, frame: Frame, digest: Option<Digest>) {
        let mut is_new = frame > self.checkpoints.decided;
        if self.timeline.ledger.last_frame() == Some(frame) {
            // After an adoption on the last frame, the stream opens there.
            is_new |= !core::mem::replace(&mut self.checkpoints.last_is_decided, true);
            self.end_upload();
        }
        if !is_new {
            return;
        }
        self.checkpoints.decided = frame;
        if let Some(kept) =
            self.saves.kept.as_mut().filter(|kept| kept.purpose == Purpose::Vote && kept.frame <= frame)
        {
            kept.purpose = Purpose::Spare;
        }
        if let Some(digest) = digest {
            self.checkpoints.agreed = Some((frame, digest));
            self.news.agreed = true;
            self.tape.note_agreement();
            self.offer_keyframe();
            self.check_last();
        }
    }

    pub(super) fn handle_dissent(&mut self, frame: Frame, was_outvoted: bool) {
        self.report_desync(frame, was_outvoted);
        self.checkpoints.last_is_doubted |= was_outvoted && self.timeline.ledger.last_frame() == Some(frame);
        if self.checkpoints.reload == Reload::No {
            self.checkpoints.reload = Reload::Soon;
        }
    }

    pub(super) fn report_desync(&mut self, frame: Frame, was_outvoted: bool) {
        warning!("desync at frame {:?}", frame);
        self.news.desync = Some((frame, was_outvoted));
        if let Some(kept) = self.saves.kept.as_mut().filter(|kept| kept.frame == frame) {
            kept.purpose = Purpose::Evidence;
        }
    }

    pub(super) fn begin_upload(&mut self, frame: Frame, serial: u8) {
        if let Some(kept) = self.saves.kept.as_mut().filter(|kept| kept.frame == frame) {
            kept.purpose = Purpose::Upload;
            self.channel.begin_upload(serial);
        }
    }

    pub(super) fn end_upload(&mut self) {
        self.checkpoints.uploading = false;
        self.channel.end_upload();
        if let Some(kept) = self.saves.kept.as_mut().filter(|kept| kept.purpose == Purpose::Upload) {
            kept.purpose = Purpose::Spare;
        }
    }

    pub(super) fn ask_for_reload(&mut self) {
        let Checkpoints { reload, uploading, .. } = &mut self.checkpoints;
        if (*reload == Reload::Now || (*reload == Reload::Soon && !*uploading))
            && self.channel.send(Order::Reload)
        {
            *reload = Reload::Asked;
        }
    }

    /// Lets a recording have the kept state, if it is the agreed one.
    fn offer_keyframe(&mut self) {
        if let Some(kept) = self.saves.kept
            && self.checkpoints.agreed == self.checkpoints.own
            && self.checkpoints.own.is_some_and(|(frame, _)| frame == kept.frame)
        {
            self.tape.offer_keyframe(kept.slot, kept.frame, self.timeline.ledger.shape.snapshot);
        }
    }
}
