//! Snapshots as they travel when that pays: a length and an LZ4 block. Without the feature `compression`, none does.

use crate::features::COMPRESSION;

/// A smaller state travels within one round trip as it is.
const LEAST_STATE_BYTES: u32 = 16 << 10;
const HEAD_BYTES: usize = 4;

/// The longest compressed form that is worth sending for a state of up to `state_bytes`: half, or none.
pub(crate) const fn max_len(state_bytes: u32) -> usize {
    if COMPRESSION && state_bytes >= LEAST_STATE_BYTES { state_bytes as usize / 2 } else { 0 }
}

/// The space that [`compress`] needs, since it cannot know beforehand whether it pays.
pub(crate) const fn scratch_bytes(state_bytes: u32) -> usize {
    if max_len(state_bytes) > 0 {
        HEAD_BYTES + 20 + state_bytes as usize + state_bytes as usize / 8
    } else {
        0
    }
}

/// The whole length of a compressed form that begins with `head`.
pub(crate) fn len(head: &[u8]) -> Option<u32> {
    head.first_chunk().copied().map(u32::from_le_bytes)
}

/// Gives the length of the compressed form in `scratch`, if it is at most half of `state`.
#[cfg(feature = "compression")]
#[inline(never)]
pub(crate) fn compress(state: &[u8], scratch: &mut [u8]) -> Option<u32> {
    let (head, block) = scratch.split_first_chunk_mut::<HEAD_BYTES>()?;
    let len = HEAD_BYTES + lz4_flex::block::compress_into(state, block).ok()?;
    *head = (len as u32).to_le_bytes();
    (len <= state.len() / 2).then_some(len as u32)
}

/// Says whether `compressed` fills `state` exactly.
#[cfg(feature = "compression")]
pub(crate) fn decompress(compressed: &[u8], state: &mut [u8]) -> bool {
    let block = compressed.get(HEAD_BYTES..).unwrap_or_default();
    lz4_flex::block::decompress_into(block, state).is_ok_and(|len| len == state.len())
}

#[cfg(not(feature = "compression"))]
pub(crate) fn compress(_: &[u8], _: &mut [u8]) -> Option<u32> {
    None
}

#[cfg(not(feature = "compression"))]
pub(crate) fn decompress(_: &[u8], _: &mut [u8]) -> bool {
    false
}
