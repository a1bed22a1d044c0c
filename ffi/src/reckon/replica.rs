//! Queries on a table of replicas.

use tickwire::math::Vec3;
use tickwire::state_sync::reckon::Replica;

use super::{tkw_motion, tkw_path, tkw_pdu, tkw_replicas};
use crate::prelude::*;

/// The local copy of a remote object, at one instant.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replica {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Its id.
    pub id: u32,
    /// The owner, whose PDUs move it.
    pub owner: u32,
    /// Its place in `tkw_replicas_positions_at`: the same for as long as it lives.
    pub index: u32,
    /// Where to draw it, with its rates in the world's frame.
    pub motion: tkw_motion,
    /// The game's bytes in its newest PDU.
    pub payload: [u8; 32],
    /// The length of `payload`.
    pub payload_len: u32,
}

/// How many PDUs were accepted, and how many were dropped for each reason. Counters wrap.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pdu_stats {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Those that changed a replica.
    pub accepted: u32,
    /// `TKW_PDU_MALFORMED`.
    pub malformed: u32,
    /// `TKW_PDU_STALE`.
    pub stale: u32,
    /// `TKW_PDU_EARLY`.
    pub early: u32,
    /// `TKW_PDU_FORBIDDEN`.
    pub forbidden: u32,
    /// `TKW_PDU_OVERRULED`.
    pub overruled: u32,
    /// `TKW_PDU_OVERSIZED`.
    pub oversized: u32,
    /// `TKW_PDU_FULL`.
    pub full: u32,
}

fn describe(replica: Replica<'_>, now: tkw_instant) -> tkw_replica {
    tkw_replica {
        struct_size: size::<tkw_replica>(),
        id: replica.id(),
        owner: replica.owner(),
        index: replica.index() as u32,
        motion: replica.motion_at(Instant::from_micros(now)).into(),
        payload: padded(replica.payload()),
        payload_len: replica.payload().len() as u32,
    }
}

unsafe fn find<'a>(replicas: *const tkw_replicas, id: u32) -> Result<Replica<'a>> {
    unsafe { object::get(replicas)? }.core.get(id).ok_or(Failure(TKW_EMPTY))
}

/// The replica with this id, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_get(
    replicas: *const tkw_replicas,
    id: u32,
    now: tkw_instant,
    replica: *mut tkw_replica,
) -> tkw_result {
    run(|| unsafe { out_sized(replica)?.set(describe(find(replicas, id)?, now)) })
}

/// The first replica whose index is at least `index`, or `TKW_EMPTY`. Go on from its index plus one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_next(
    replicas: *const tkw_replicas,
    index: u32,
    now: tkw_instant,
    replica: *mut tkw_replica,
) -> tkw_result {
    run(|| unsafe {
        let (replica, replicas) = (out_sized(replica)?, object::get(replicas)?);
        let next = (index..replicas.config.replicas).find_map(|index| replicas.core.at(index as usize));
        replica.set(describe(next.ok_or(TKW_EMPTY)?, now))
    })
}

/// Only where to draw a replica, which takes less work; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_position_at(
    replicas: *const tkw_replicas,
    id: u32,
    now: tkw_instant,
    position: *mut tkw_vec3,
) -> tkw_result {
    run(|| unsafe { out(position)?.set(find(replicas, id)?.position_at(Instant::from_micros(now)).into()) })
}

/// Writes where to draw each replica at its index, as far as `count` reaches. An index with no replica gets
/// zero. The bits are those of `tkw_replicas_position_at`, worked out several at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_positions_at(
    replicas: *const tkw_replicas,
    now: tkw_instant,
    positions: *mut tkw_vec3,
    count: u32,
) -> tkw_result {
    run(|| unsafe {
        let replicas = object::get(replicas)?;
        replicas.core.positions_at(
            Instant::from_micros(now),
            scratch(positions.cast::<Vec3>(), count, count as usize)?,
        );
        Ok(())
    })
}

/// A replica's extrapolated path, with no smoothing; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_path(
    replicas: *const tkw_replicas,
    id: u32,
    path: *mut tkw_path,
) -> tkw_result {
    run(|| unsafe { out(path)?.set(find(replicas, id)?.path().into()) })
}

/// A replica's newest PDU, as for someone who has just joined; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_pdu(
    replicas: *const tkw_replicas,
    id: u32,
    pdu: *mut tkw_pdu,
) -> tkw_result {
    run(|| unsafe { out_sized(pdu)?.set(find(replicas, id)?.pdu().into()) })
}

/// How many replicas there are.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_count(replicas: *const tkw_replicas, count: *mut u32) -> tkw_result {
    run(|| unsafe { out(count)?.set(object::get(replicas)?.core.len() as u32) })
}

/// Counters of accepted and dropped PDUs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replicas_stats(
    replicas: *const tkw_replicas,
    stats: *mut tkw_pdu_stats,
) -> tkw_result {
    run(|| unsafe {
        let from = object::get(replicas)?.core.stats();
        out_sized(stats)?.set(tkw_pdu_stats {
            struct_size: size::<tkw_pdu_stats>(),
            accepted: from.accepted,
            malformed: from.malformed,
            stale: from.stale,
            early: from.early,
            forbidden: from.forbidden,
            overruled: from.overruled,
            oversized: from.oversized,
            full: from.full,
        })
    })
}
