//! A compressed state, with a reader of LZ4's block format that shares nothing with the crate's.

use super::notation::{Bytes, whole};

/// `None` if the stream stops within it.
pub fn compressed_state(it: &mut Bytes<'_>) -> Option<Vec<u8>> {
    let len = it.u32()? as usize;
    let state = whole(it.take(len - 4)?, lz4_block);
    assert!(len <= state.len() / 2);
    Some(state)
}

fn lz4_block(it: &mut Bytes<'_>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let token = it.u8()?;
        let literals = length(it, token >> 4)?;
        bytes.extend(it.take(literals)?);
        if it.0.is_empty() {
            return Some(bytes);
        }
        let distance = usize::from(it.u16()?);
        for _ in 0..4 + length(it, token & 0x0F)? {
            bytes.push(bytes[bytes.len() - distance]);
        }
    }
}

fn length(it: &mut Bytes<'_>, nibble: u8) -> Option<usize> {
    let (mut len, mut has_more) = (usize::from(nibble), nibble == 0x0F);
    while has_more {
        let byte = it.u8()?;
        (len, has_more) = (len + usize::from(byte), byte == 0xFF);
    }
    Some(len)
}
