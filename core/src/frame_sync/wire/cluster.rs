//! Cluster messages: a room's location, and a player's proof for the next node.

use bytemuck::{Pod, Zeroable};

use crate::auth::{Digest, Key};
use crate::codec::Reader;
use crate::net::{MAX_NAME_BYTES, MAX_NODE_ADDRESS_BYTES};

/// The nodes that a client knows of: its own, and three others.
pub const KNOWN_NODES: usize = 4;

pub(crate) const NOTICE: u8 = 3;

/// Lets one stay in one room go on at any node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pass {
    pub join: [u8; 4],
    /// What its hello proves.
    pub secret: [u8; 16],
    pub voucher: Voucher,
}

impl Pass {
    pub(crate) fn secret(room_key: &Key, join: u32) -> [u8; 16] {
        Digest::of_parts(&[b"pass", &room_key.to_bytes(), &join.to_le_bytes()]).0
    }
}

/// The cluster's word for a player's name, seats and trust, since players bring the room's list of them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Voucher {
    pub player: [u8; 16],
    pub tag: [u8; 8],
    /// Tells the session from one that has replaced it, with its resume token or a connect token.
    pub session: [u8; 2],
}

/// A relay's datagram with the room's name, and in a cluster, the ways to find the room again.
pub(crate) struct Notice<'a> {
    pub room: &'a str,
    pub pass: Option<Pass>,
    /// The sender and then others, or empty.
    pub nodes: [&'a str; KNOWN_NODES],
}

impl<'a> Notice<'a> {
    pub(crate) const MAX_BYTES: usize =
        3 + MAX_NAME_BYTES + size_of::<Pass>() + KNOWN_NODES * (1 + MAX_NODE_ADDRESS_BYTES);

    pub(crate) fn read(datagram: &'a [u8]) -> Option<Self> {
        let mut reader = Reader::new(datagram.strip_prefix(&[NOTICE])?);
        let text = |reader: &mut Reader<'a>, limit| {
            str::from_utf8(reader.counted()?).ok().filter(|it| it.len() <= limit)
        };
        let room = text(&mut reader, MAX_NAME_BYTES)?;
        let pass = bytemuck::try_pod_read_unaligned(reader.counted()?).ok();
        let nodes = core::array::from_fn(|_| text(&mut reader, MAX_NODE_ADDRESS_BYTES).unwrap_or_default());
        Some(Self { room, pass, nodes })
    }

    #[cfg(all(feature = "cluster", feature = "std"))]
    pub(crate) fn write(&self, out: &mut crate::codec::Writer<'_>) {
        out.u8(NOTICE)
            .counted(self.room.as_bytes())
            .counted(self.pass.as_ref().map_or(&[], bytemuck::bytes_of));
        self.nodes
            .iter()
            .take_while(|node| !node.is_empty())
            .for_each(|node| _ = out.counted(node.as_bytes()));
    }
}
