//! Taking a snapshot from one client.

use super::connection::flag;
use super::event::{PeerId, RelayEvent};
use super::room::Room;
use super::upload::Upload;
use crate::auth::Digest;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::Opening;
use crate::frame_sync::wire::packet::Piece;
use crate::frame_sync::wire::record::Record;

/// An upload must average this many bytes a second, or it could hold up snapshots for ever.
const MIN_RATE: u32 = 64;

impl Room<'_> {
    pub(super) fn may_upload(&mut self) -> bool {
        self.upload.is_none() && self.claim_spare_snapshot()
    }

    pub(super) fn begin_upload(&mut self, upload: Upload) {
        let Upload { peer, frame, .. } = upload;
        let Some(who) = self.connection(peer).map(|connection| connection.who(peer)) else { return };
        self.serial = self.serial.wrapping_add(1);
        let serial = self.serial as u8;
        self.upload = Some(Upload { serial, ..upload });
        self.append(Record::Upload { frame, who, serial });
    }

    pub(super) fn take_upload(&mut self, peer: u8, serial: u8, piece: Piece<'_>) {
        if let Some(upload) =
            self.upload.as_mut().filter(|upload| (upload.peer, upload.serial) == (peer, serial))
        {
            let space =
                self.store.spare_state(upload.len).get_mut(upload.received as usize..).unwrap_or_default();
            upload.received += upload.flow.store(piece, space) as u32;
        }
    }

    pub(super) fn tend_upload(&mut self, ticks: u32) {
        let Some(upload) = &mut self.upload else { return };
        let Upload { peer, frame, digest, len, is_adoption, .. } = *upload;
        upload.ticks += ticks;
        if upload.received < len {
            if upload.ticks > self.ledger.shape.patience() {
                self.check_progress();
            }
        } else if Digest::of(self.store.spare_state(len)) == digest {
            self.upload = None;
            if is_adoption {
                self.adopt(peer, frame, digest);
            }
            self.store.publish(Opening { frame, state_len: Some(len) });
            self.append(Record::UploadOver);
            self.report(RelayEvent::Snapshot { frame, state_bytes: len });
        } else {
            self.report(RelayEvent::BadSnapshot { peer: PeerId(peer) });
            self.cancel_upload(peer);
        }
    }

    /// Makes everyone load the snapshot that is about to be published. That includes its sender, whose game may keep
    /// something that it does not save.
    fn adopt(&mut self, peer: u8, frame: Frame, digest: Digest) {
        self.store.count_adoption();
        self.ties.note_agreement();
        self.ballots.reopen(Some((frame, digest)));
        for connection in self.connections.iter_mut().filter(|it| it.has(flag::OPEN)) {
            connection.set(flag::STALE | flag::DISSENTING, true);
        }
        self.report(RelayEvent::Adopted { frame, peer: PeerId(peer) });
    }

    /// Gives up on an upload that has stalled, or that the log would not outlast while someone else might do better.
    fn check_progress(&mut self) {
        let Some(upload) = &mut self.upload else { return };
        let Upload { peer, len, received, checked, checked_log, .. } = *upload;
        (upload.checked, upload.checked_log, upload.ticks) = (received, self.store.end(), 0);
        let progress = received - checked;
        let checks_left = ((len - received) / progress.max(1)) as usize;
        // The first interval says little, since the sender is still speeding up.
        let is_doomed = checked > 0
            && self.store.behind(checked_log).saturating_mul(checks_left) > self.store.spare_log();
        let failures = self.connection(peer).map_or(0, |it| it.failed_uploads);
        let has_rival = self.open().any(|(other, it)| {
            other != peer && it.has(flag::SEATED | flag::TRUSTED) && it.failed_uploads <= failures
        });
        if progress < 2 * MIN_RATE || (is_doomed && has_rival) {
            self.cancel_upload(peer);
        }
    }

    /// Gives up on the upload, if it is `peer`'s. Others are asked first from now on.
    pub(super) fn cancel_upload(&mut self, peer: u8) {
        if self.upload.take_if(|upload| upload.peer == peer).is_some() {
            if let Some(connection) = self.connection(peer) {
                connection.failed_uploads = connection.failed_uploads.saturating_add(1);
            }
            self.append(Record::UploadOver);
        }
    }
}
