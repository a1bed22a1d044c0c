//! Takes a snapshot from one client at a time.

use bytemuck::Zeroable;

use super::context::Context;
use super::event::{PeerId, RelayEvent};
use super::log::Log;
use crate::auth::Digest;
use crate::frame_sync::compression;
use crate::frame_sync::frame::Frame;
use crate::frame_sync::log::Opening;
use crate::frame_sync::wire::record::{COMPRESSED, Record};
use crate::mem::{Arena, Table, clamped, clamped_mut, table_bytes};
use crate::net::{Assembler, Segment};

/// An upload must average this many bytes per second, or it could hold up snapshots for ever.
const MIN_RATE: u32 = 64;

/// A state that a client holds.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub peer: u8,
    pub frame: Frame,
    pub digest: Digest,
    pub len: u32,
    /// No majority agreed on it, and it is to replace everyone's.
    pub is_adoption: bool,
}

struct Upload {
    offer: Offer,
    /// Whether it is compressed, once its first segment has told.
    is_compressed: Option<bool>,
    /// How much is to come in all, as far as is known.
    len: u32,
    received: u32,
    assembler: Assembler,
    /// What `received` and the end of the log were at the last check of progress, and the ticks since.
    checked: u32,
    checked_log: u32,
    ticks: u32,
}

pub(super) struct Snapshots<'m> {
    upload: Option<Upload>,
    serial: u8,
    /// Who sent the current snapshot, if only clients can check it and none has objected.
    uploader: Option<u8>,
    /// After an objection, the frame until which those who objected wait for another snapshot. None can come in a pause.
    doubted_until: Option<Frame>,
    /// For each connection.
    failures: Table<'m, u8>,
}

impl<'m> Snapshots<'m> {
    pub(super) const fn memory(connections: usize) -> usize {
        table_bytes::<u8>(connections)
    }

    pub(super) fn new(arena: &mut Arena<'m>, connections: usize) -> Self {
        Self {
            upload: None,
            serial: 0,
            uploader: None,
            doubted_until: None,
            failures: arena.table(connections),
        }
    }

    /// Drops all that is about a log that has been replaced.
    pub(super) fn forget(&mut self) {
        (self.upload, self.uploader, self.doubted_until) = (None, None, None);
    }

    pub(super) fn is_doubted(&self) -> bool {
        self.doubted_until.is_some()
    }

    /// Takes a client's word that the snapshot is wrong. Either of the two may be at fault, so others are asked first.
    pub(super) fn doubt(&mut self, accuser: u8, cx: &mut Context<'_, '_>) {
        if let Some(peer) = self.uploader.take() {
            [peer, accuser].into_iter().for_each(|peer| self.count_failure(peer));
            let room = &cx.log.room;
            self.doubted_until =
                Some(room.playable() + room.params.checkpoint + 2 * room.params.vote_timeout());
            cx.events.report(RelayEvent::BadSnapshot { peer: PeerId(peer) });
        }
    }

    fn count_failure(&mut self, peer: u8) {
        self.set_failures(peer, self.failures(peer).saturating_add(1));
    }

    pub(super) fn current(&self) -> Option<Offer> {
        self.upload.as_ref().map(|upload| upload.offer)
    }

    pub(super) fn failures(&self, peer: u8) -> u8 {
        self.failures.get(usize::from(peer)).copied().unwrap_or(0)
    }

    pub(super) fn set_failures(&mut self, peer: u8, count: u8) {
        if let Some(failures) = self.failures.get_mut(usize::from(peer)) {
            *failures = count;
        }
    }

    pub(super) fn may_begin(&self, log: &mut Log<'_>) -> bool {
        self.upload.is_none() && log.store.claim_spare_snapshot()
    }

    pub(super) fn begin(&mut self, offer: Offer, cx: &mut Context<'_, '_>) {
        let Some(who) = cx.members.get(offer.peer).map(|member| member.name(offer.peer)) else { return };
        let takes_compressed = compression::max_len(cx.log.room.params.state_bytes) > 0;
        self.serial = self.serial.wrapping_add(1) & !COMPRESSED;
        let serial = if takes_compressed { self.serial | COMPRESSED } else { self.serial };
        self.upload = Some(Upload {
            offer,
            is_compressed: (!takes_compressed).then_some(false),
            len: offer.len,
            received: 0,
            assembler: Assembler::zeroed(),
            checked: 0,
            checked_log: 0,
            ticks: 0,
        });
        cx.log.append(Record::Upload { frame: offer.frame, who, serial });
    }

    /// Gives the acknowledgement, if the segment is of the upload under way.
    pub(super) fn receive(
        &mut self,
        (peer, serial): (u8, u8),
        segment: Segment<'_>,
        log: &mut Log<'_>,
    ) -> Option<u16> {
        let is_current =
            |upload: &&mut Upload| (upload.offer.peer, self.serial) == (peer, serial & !COMPRESSED);
        let (upload, is_compressed) = (self.upload.as_mut().filter(is_current)?, serial & COMPRESSED != 0);
        (*upload.is_compressed.get_or_insert(is_compressed) == is_compressed).then_some(())?;
        let (state, compressed) = log.store.spare_state(upload.offer.len);
        let space = if is_compressed { compressed } else { state };
        upload.received +=
            upload.assembler.store(segment, clamped_mut(space, upload.received as usize, usize::MAX)) as u32;
        if is_compressed {
            upload.len = compression::len(clamped(space, 0, upload.received as usize)).unwrap_or(upload.len);
        }
        Some(upload.assembler.ack())
    }

    /// Publishes an upload that is whole and true, and gives it.
    pub(super) fn tick(&mut self, ticks: u32, cx: &mut Context<'_, '_>) -> Option<Offer> {
        let Some(upload) = &mut self.upload else {
            let has_source = || cx.members.seated().any(|(_, member)| !member.doubts_snapshot);
            self.doubted_until =
                self.doubted_until.filter(|&until| cx.log.room.playable() < until && has_source());
            return None;
        };
        let offer @ Offer { peer, frame, len, digest, .. } = upload.offer;
        upload.ticks += ticks;
        if upload.received < upload.len {
            if upload.ticks > cx.log.room.params.vote_timeout() {
                self.check_progress(cx);
            }
            return None;
        }
        let (state, compressed) = cx.log.store.spare_state(len);
        let compressed_len = (upload.is_compressed == Some(true)).then_some(upload.len);
        let is_whole = compressed_len
            .is_none_or(|len| compression::decompress(clamped(compressed, 0, len as usize), state));
        let own_digest = digest.to_own();
        if !is_whole || (own_digest.is_none() && Digest::of(state) != digest) {
            cx.events.report(RelayEvent::BadSnapshot { peer: PeerId(peer) });
            self.cancel(peer, cx.log);
            return None;
        }
        let opening = Opening { frame, state_len: Some(len), own_digest, ..Opening::default() };
        cx.log.store.publish(opening, compressed_len, offer.is_adoption);
        (self.uploader, self.doubted_until) = (own_digest.map(|_| peer), None);
        self.end(cx.log);
        cx.events.report(RelayEvent::Snapshot { frame, state_bytes: len });
        Some(offer)
    }

    /// Gives up on an upload that has stalled, or that the log would not outlast while someone else might do better.
    fn check_progress(&mut self, Context { log, members, .. }: &mut Context<'_, '_>) {
        let Some(upload) = &mut self.upload else { return };
        let Upload { offer: Offer { peer, .. }, len, received, checked, checked_log, .. } = *upload;
        (upload.checked, upload.checked_log, upload.ticks) = (received, log.store.end(), 0);
        let progress = received - checked;
        let checks_left = ((len - received) / progress.max(1)) as usize;
        // The first interval says little, since the sender is still speeding up.
        let is_doomed =
            checked > 0 && log.store.behind(checked_log).saturating_mul(checks_left) > log.store.spare_log();
        let has_rival = members
            .iter()
            .any(|(other, it)| other != peer && it.is_voter() && self.failures(other) <= self.failures(peer));
        if progress < 2 * MIN_RATE || (is_doomed && has_rival) {
            self.cancel(peer, log);
        }
    }

    /// Gives up on the upload, if it is `peer`'s. Others are asked first from now on.
    pub(super) fn cancel(&mut self, peer: u8, log: &mut Log<'_>) {
        if self.current().is_some_and(|offer| offer.peer == peer) {
            self.count_failure(peer);
            self.end(log);
        }
    }

    pub(super) fn end(&mut self, log: &mut Log<'_>) {
        self.upload = None;
        log.append(Record::UploadOver);
    }
}
