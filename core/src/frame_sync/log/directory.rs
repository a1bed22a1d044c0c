//! The player directory for host migration: addresses, and who may take over.

use crate::features::CLUSTER;
use crate::frame_sync::frame::Seats;
use crate::frame_sync::wire::migration::{Listing, Rank};
use crate::frame_sync::wire::record::Record;
use crate::mem::{Arena, Table, table_bytes};

/// A connection goes by its lowest seat.
pub(crate) struct Directory<'m> {
    listings: Table<'m, Listing>,
    pub listed: Seats,
    pub host: Option<u8>,
    pub learners: Seats,
    /// The host is a node of a cluster, and so is the next.
    is_clustered: [bool; CLUSTER as usize],
}

impl<'m> Directory<'m> {
    pub(crate) const fn memory(seats: u8) -> usize {
        table_bytes::<Listing>(seats as usize)
    }

    pub(crate) fn new(arena: &mut Arena<'m>, seats: u8) -> Self {
        Self {
            listings: arena.table(seats.into()),
            listed: Seats::NONE,
            host: None,
            learners: Seats::NONE,
            is_clustered: [false; _],
        }
    }

    pub(crate) fn is_clustered(&self) -> bool {
        self.is_clustered.contains(&true)
    }

    pub(crate) fn set_clustered(&mut self) {
        self.is_clustered.fill(true);
    }

    pub(crate) fn clear(&mut self) {
        (self.listed, self.host) = (Seats::NONE, None);
    }

    pub(crate) fn copy_from(&mut self, other: &Directory<'_>) {
        self.listings.iter_mut().zip(other.listings.iter()).for_each(|(own, other)| *own = *other);
        (self.listed, self.host, self.learners) = (other.listed, other.host, other.learners);
    }

    #[inline(never)]
    pub(crate) fn get(&self, seat: u8) -> Option<&Listing> {
        self.listings.get(usize::from(seat)).filter(|_| self.listed.contains(seat))
    }

    /// A seat's place, listed or not.
    pub(crate) fn place(&mut self, seat: u8) -> Option<&mut Listing> {
        self.listings.get_mut(usize::from(seat))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (u8, &Listing)> {
        self.listed.iter().filter_map(|seat| Some((seat, self.get(seat)?)))
    }

    pub(crate) fn select(&self, is_wanted: impl Fn(&Listing) -> bool) -> Seats {
        Seats::of(self.iter().filter(|(_, it)| is_wanted(it)).map(|(seat, _)| seat))
    }

    pub(crate) fn rank(&self, seat: u8) -> Rank {
        match self.host {
            Some(host) if host == seat => Rank::Host,
            _ if self.learners.contains(seat) => Rank::Learner,
            _ => Rank::Guest,
        }
    }

    #[inline(never)]
    pub(crate) fn set_rank(&mut self, seat: u8, rank: Rank) {
        if rank == Rank::Host && self.is_clustered() {
            return;
        }
        self.host = if rank == Rank::Host { Some(seat) } else { self.host.filter(|&host| host != seat) };
        self.learners.set(seat, rank == Rank::Learner);
    }

    /// Those who would follow the room to another host. They are the ones who vote.
    pub(crate) fn guests(&self) -> Seats {
        self.select(|it| it.follows)
            .without(self.host.map_or(Seats::NONE, Seats::only))
            .without(self.learners)
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn heirs(&self) -> Seats {
        self.select(|it| it.may_host).among(self.guests())
    }

    /// Whichever of `seats` has been there longest.
    pub(crate) fn senior(&self, seats: Seats) -> Option<u8> {
        let listed = self.iter().filter(|&(seat, _)| seats.contains(seat));
        listed
            .reduce(|a, b| if (b.1.join.wrapping_sub(a.1.join) as i32) < 0 { b } else { a })
            .map(|(seat, _)| seat)
    }

    pub(crate) fn remove(&mut self, seat: u8) {
        self.listed.set(seat, false);
        self.set_rank(seat, Rank::Guest);
    }

    /// Drops each listing that has a seat which is not taken, or is another's.
    pub(crate) fn keep_within(&mut self, mut taken: Seats) {
        for seat in self.listed.iter() {
            match self.get(seat).filter(|it| it.seats.is_within(taken)) {
                Some(listing) => taken = taken.without(listing.seats),
                None => self.remove(seat),
            }
        }
    }

    /// Follows the log. Gives the seats that `record` lists.
    pub(crate) fn apply(&mut self, record: &Record<'_>) -> Option<Seats> {
        match *record {
            Record::Member(body) => {
                let (mut listing, rank) = Listing::read(body)?;
                let seat = listing.seats.lowest()?;
                // The first host is known by where its relay was found.
                if let Some(old) =
                    self.get(seat).filter(|old| old.join == listing.join && listing.address().is_none())
                {
                    listing.address = old.address;
                }
                *self.place(seat)? = listing;
                self.listed = self.listed.without(listing.seats).with(Seats::only(seat));
                self.set_rank(seat, rank);
                return Some(listing.seats);
            }
            Record::Leave { seat, .. } => self.remove(seat),
            Record::Handover { .. } => self.remove(self.host?),
            Record::Rematch { present, .. } => self.listed = self.listed.among(present),
            Record::Term { term, .. } => {
                self.host.into_iter().for_each(|host| self.set_rank(host, Rank::Learner));
                self.set_rank(term.seat(), Rank::Host);
            }
            _ => {}
        }
        None
    }
}
