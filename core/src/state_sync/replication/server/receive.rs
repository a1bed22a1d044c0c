//! Applies a client's datagram: its spawns, and its reports of the objects that it moves.

use super::world::World;
use crate::codec::Reader;
use crate::state_sync::reckon::{Path, whole_tick};
use crate::state_sync::replication::ClientId;
use crate::state_sync::replication::delivery::is_after;
use crate::state_sync::replication::wire::Record;
use crate::time::Instant;

/// A datagram that cannot all be applied is not acknowledged.
pub(super) fn handle_datagram(
    now: Instant,
    client: ClientId,
    reader: &mut Reader<'_>,
    world: &mut World<'_>,
) -> Option<()> {
    let mut view = world.views.get(client)?;
    let sequence = view.viewer.channel.read_header(reader)?;
    view.open(reader.varint()?);
    world.owners.get(client)?.note_datagram(now);
    let has_records = !reader.rest().is_empty();
    while !reader.rest().is_empty() {
        let record = Record::read(now, world.schema.format(), reader)?;
        match record.identity {
            Some(identity) => {
                // A backdated spawn could otherwise come from wherever its avatar once was.
                let path = starting(&record.path?.0, whole_tick(world.owners.get(client)?.reported_until()));
                world.owners.push(client, identity, path, record.state?)?;
            }
            None => _ = handle_report(now, (client, sequence), &record, world),
        }
    }
    world.views.get(client)?.viewer.channel.acknowledge(sequence, has_records);
    Some(())
}

/// `path`, or the same motion from `earliest` if it starts sooner.
pub(super) fn starting(path: &Path, earliest: Instant) -> Path {
    Path::new(path.model(), path.start().max(earliest), &path.motion)
}

/// Accepts an owner's report of an object's motion, or corrects the object.
fn handle_report(
    now: Instant,
    (client, sequence): (ClientId, u32),
    record: &Record<'_>,
    world: &mut World<'_>,
) -> Option<()> {
    let (index, (path, epoch)) = (world.objects.find(record.key)?, record.path?);
    let row = world
        .objects
        .live_mut(index)
        .filter(|row| row.is_owner_moved && row.owner() == Some(client) && row.epoch == epoch)?;
    (row.report == 0 || is_after(sequence, row.report)).then(|| row.report = sequence)?;
    let (schema, owner) = (&world.schema, world.owners.get(client)?);
    let class = schema.class(row.kind).ok()?;
    if let Some(state) =
        record.state.filter(|state| class.owner_sets_state && schema.check_state(state).is_ok())
    {
        row.set_state(state, false);
    }
    let path = schema.describe(path.start().max(row.published.start()), &path.motion, class, true);
    if path == row.published {
        return Some(());
    }
    let Some(slack) = owner.check_speed(row, &path, class, schema) else {
        owner.corrections += u32::from(!core::mem::replace(&mut row.is_corrected, true));
        return world.correct(now, index);
    };
    (row.truth, row.slack) = (path, slack);
    world.publish(now, index, path, false)
}
