//! A room as of one point in its log, as it is carried from one node of a cluster to another.

use super::directory::Directory;
use super::room_state::{Opening, RoomState};
use crate::codec::Writer;
use crate::frame_sync::params::RoomParams;
use crate::frame_sync::wire::migration::Lineage;

/// A listing with its length, but with no address and no key.
const LISTING_BYTES: usize = 12;

/// The most that [`write_room`] produces.
pub(crate) const fn room_bytes(params: &RoomParams) -> usize {
    RoomState::opening_bytes(params) + 6 + params.seat_count() * LISTING_BYTES
}

/// `lineage` is where the log ends.
pub(crate) fn write_room(
    out: &mut Writer<'_>,
    room: &RoomState<'_>,
    directory: &Directory<'_>,
    lineage: Lineage,
) {
    room.write_opening(out, Opening { frame: room.decided, start: Some(lineage), ..Opening::default() });
    let listings = || directory.iter().filter(|(_, listing)| listing.seats.is_within(room.taken));
    out.u8(room.is_closed.into()).u32(room.durable.unwrap_or(room.decided).0).u8(listings().count() as u8);
    for (seat, listing) in listings() {
        out.section(&|out| listing.write(out, directory.rank(seat)));
    }
}

#[cfg(all(feature = "cluster", feature = "std"))]
pub(crate) use reading::{Carried, read_opening};

#[cfg(all(feature = "cluster", feature = "std"))]
mod reading {
    use super::{Directory, Lineage, Opening, RoomParams, RoomState};
    use crate::codec::Reader;
    use crate::frame_sync::frame::Frame;
    use crate::frame_sync::wire::read_frame;
    use crate::frame_sync::wire::record::Record;
    use crate::mem::Arena;

    pub(crate) struct Carried {
        pub room: RoomState<'static>,
        pub directory: Directory<'static>,
        pub lineage: Lineage,
    }

    /// Reads the two records that open a stream, if they are of a room with `params`.
    pub(crate) fn read_opening(
        reader: &mut Reader<'_>,
        params: RoomParams,
    ) -> Option<(RoomState<'static>, Opening)> {
        let mut room = RoomState::new(&mut Arena::Heap, params, Frame(0), &[]);
        let layout = room.layout();
        let mut next = || {
            let (record, len) = Record::read(reader.rest(), layout).ok()?;
            reader.bytes(len).map(|_| record)
        };
        let (settings @ Record::Settings(_), Record::Begin(body)) = (next()?, next()?) else { return None };
        room.follow(&settings)?;
        let opening = room.read_begin(body)?;
        (room.params == params).then_some((room, opening))
    }

    impl Carried {
        /// It may come from a player, so it is checked for all that a relay's own log makes sure of.
        pub(crate) fn read(reader: &mut Reader<'_>, params: RoomParams) -> Option<Self> {
            let (mut room, opening) = read_opening(reader, params)?;
            (room.is_closed, room.durable) = (reader.u8()? != 0, Some(read_frame(reader)?));
            let mut directory = Directory::new(&mut Arena::Heap, params.seats);
            for _ in 0..reader.u8()? {
                directory.apply(&Record::Member(reader.counted()?))?;
            }
            directory.keep_within(room.taken);

            let is_sound = room.clock.stop.is_none_or(|stop| room.is_near(stop)) && directory.host.is_none();
            is_sound.then_some(Self { room, directory, lineage: opening.start? })
        }
    }
}
