//! State that a relay keeps for host migration: the directory, and which frames are durable.

use super::log::Log;
use super::members::Members;
use super::readers::Reading;
use crate::codec::Writer;
use crate::frame_sync::applicant::Applicant;
use crate::frame_sync::config::{MAX_INPUT_BYTES, RoomConfig};
use crate::frame_sync::frame::{Frame, Seats};
use crate::frame_sync::log::{Directory, fingerprint};
use crate::frame_sync::wire::migration::{Listing, Rank};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, clamped};
use crate::net::Address;

const DURABLE_MICROS: u32 = 250_000;

/// A point in the log that is durable once half the guests have it.
#[derive(Clone, Copy)]
struct Mark {
    offset: u32,
    frame: Frame,
    guests: Seats,
}

pub(super) struct Membership<'m> {
    pub directory: Directory<'m>,
    /// The listings that the log is to repeat.
    owed: Seats,
    /// A digest of the rules. Only a client with the same ones can run the room.
    rules: u32,
    mark: Option<Mark>,
    /// The guests as of the last durable point. An heir may not know of later ones.
    counted: Seats,
    /// Those whom a host without a majority has yet to hear from. Any of them may host too.
    pub awaited: Seats,
    wait_micros: u32,
}

#[inline(never)]
fn rules_of(room: &RoomConfig<'_>) -> u32 {
    let mut bytes = [0; RoomConfig::new(0, 1, 1).wire_bytes() + 2 * MAX_INPUT_BYTES as usize];
    let mut out = Writer::new(&mut bytes);
    RoomConfig { settings: &[], ..*room }.write(&mut out);
    fingerprint(&bytes)
}

impl<'m> Membership<'m> {
    pub(super) const fn memory(seats: u8) -> usize {
        Directory::memory(seats)
    }

    pub(super) fn new(arena: &mut Arena<'m>, room: &RoomConfig<'_>) -> Self {
        let (directory, rules) = (Directory::new(arena, room.seats), rules_of(room));
        Self {
            directory,
            owed: Seats::NONE,
            rules,
            mark: None,
            counted: Seats::NONE,
            awaited: Seats::NONE,
            wait_micros: 0,
        }
    }

    /// Starts over with the directory as it is.
    pub(super) fn begin(&mut self) {
        (self.mark, self.counted, self.owed) = (None, self.directory.guests(), self.directory.listed);
        self.awaited = Seats::NONE;
    }

    /// Logs every listing again, for a stream that begins after them.
    pub(super) fn repeat(&mut self) {
        self.owed = self.directory.listed;
    }

    /// Notes what a new connection says of itself, for when it is seated.
    #[inline(never)]
    pub(super) fn connect(
        &mut self,
        seats: Seats,
        is_trusted: bool,
        applicant: &Applicant<'_>,
    ) -> Option<()> {
        let (seat, hello, rules) = (seats.lowest()?, &applicant.hello, self.rules);
        // The players of a cluster never call each other, so they learn no key and no address.
        let is_clustered = self.directory.is_clustered();
        let (follows, key) =
            if is_clustered { (applicant.follows_cluster(), &[][..]) } else { (hello.follows, hello.key) };
        let place = self.directory.place(seat)?;
        let mut listing = Listing::new(seats, applicant.security(), key);
        (listing.join, listing.is_trusted, listing.follows) = (place.join, is_trusted, follows);
        listing.may_host = follows && !is_clustered && hello.may_host && rules_of(&hello.room) == rules;
        *place = listing;
        self.set_address(seats, applicant.address())
    }

    pub(super) fn set_address(&mut self, seats: Seats, address: Address) -> Option<()> {
        let seat = seats.lowest()?;
        if !self.directory.is_clustered() {
            self.directory.place(seat)?.set_address(address);
        }
        self.awaited.set(seat, false);
        if address == Address::LOCAL {
            self.directory.set_rank(seat, Rank::Host);
        }
        self.owed = self.owed.with(self.directory.listed.among(Seats::only(seat)));
        Some(())
    }

    /// Lists a connection whose seats have just joined.
    pub(super) fn list(&mut self, seats: Seats, join: u32, log: &mut Log<'_>) -> Option<()> {
        let seat = seats.lowest()?;
        self.directory.place(seat)?.join = join;
        self.directory.listed.set(seat, true);
        if self.directory.host != Some(seat) {
            self.directory.set_rank(seat, Rank::Learner);
        }
        self.counted.set(seat, false);
        self.mark.iter_mut().for_each(|mark| mark.guests.set(seat, false));
        self.announce(seat, log)
    }

    fn announce(&mut self, seat: u8, log: &mut Log<'_>) -> Option<()> {
        self.owed.set(seat, false);
        let mut body = [0; Listing::MAX_BYTES];
        let mut out = Writer::new(&mut body);
        self.directory.get(seat)?.write(&mut out, self.directory.rank(seat));
        let len = out.finish_reserved();
        log.append_always(Record::Member(clamped(&body, 0, len)));
        Some(())
    }

    /// Whether any majority that an heir can gather has one of `seats` in it. An heir may know of any of the later guests,
    /// so at worst it knows of just those who are not in `seats`.
    pub(super) fn is_half(&self, seats: Seats) -> bool {
        let guests = self.directory.guests();
        guests.among(self.counted).among(seats).len() >= guests.without(seats).len()
            && self.awaited.among(self.directory.listed).is_empty()
    }

    pub(super) fn tick(&mut self, micros: u32, members: &Members<'_>, log: &mut Log<'_>) {
        while let Some(seat) = self.owed.lowest().filter(|_| !log.store.is_half_full()) {
            self.announce(seat, log);
        }
        let readers = members.seats(|peer, it| it.is_seated && log.store.reader(peer).state == Reading::Log);
        let learner = self.directory.senior(self.directory.learners.among(readers));
        if let Some(Mark { offset, frame, guests: marked }) = self.mark {
            let has_it = |peer| log.store.behind(log.store.reader(peer).position) <= log.store.behind(offset);
            if self.is_half(members.seats(|peer, _| has_it(peer)).among(readers)) {
                (self.mark, self.counted, log.durable_offset) = (None, marked, Some(offset));
                if log.room.durable < Some(frame) {
                    log.append_always(Record::Durable(frame));
                }
                // One at a time, as in Raft. With two new votes, two heirs could each have a majority of those they know.
                if let Some(seat) =
                    learner.filter(|_| marked == self.directory.guests() && !log.store.is_half_full())
                {
                    self.directory.set_rank(seat, Rank::Guest);
                    self.announce(seat, log);
                }
            }
        }
        self.wait_micros = self.wait_micros.saturating_sub(micros);
        if self.mark.is_none() && (self.wait_micros == 0 || learner.is_some()) {
            let guests = self.directory.guests();
            self.mark = Some(Mark { offset: log.store.end(), frame: log.room.playable(), guests });
            self.wait_micros = DURABLE_MICROS;
        }
    }
}
