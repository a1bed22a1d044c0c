//! "The file" in `docs/replays.md`.

use std::collections::BTreeMap;

use super::notation::{Bytes, Digest, seats_of, whole};
use super::{Cell, Frames, Given};

fn crc(bytes: &[u8]) -> u32 {
    let shift = |crc: u32, _| crc >> 1 ^ if crc & 1 == 1 { 0xEDB8_8320 } else { 0 };
    !bytes.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift))
}

#[derive(Default)]
pub struct Replay {
    pub first_frame: u32,
    pub game_id: u32,
    pub seed: u64,
    /// Tick rate, input size and seats.
    pub small: [u8; 3],
    pub settings: Vec<u8>,
    pub fraction: u16,
    pub frames: Frames,
    pub snapshots: BTreeMap<u32, Vec<u8>>,
    pub adoptions: BTreeMap<u32, Vec<u8>>,
    pub checkpoints: BTreeMap<u32, Digest>,
    /// Frame, reason and digest.
    pub end: Option<(u32, u8, Option<Digest>)>,
    /// Of each record, in order.
    pub kinds: Vec<u8>,
}

impl Replay {
    pub fn read(file: &[u8]) -> Self {
        let mut replay = Self::default();
        whole(file, |it| {
            assert_eq!((it.array()?, it.u16()?), ([0x89, 0x54, 0x4B, 0x57, 0x0D, 0x0A, 0x1A, 0x0A], 1));
            while !it.0.is_empty() {
                let start = file.len() - it.0.len();
                let (kind, len) = (it.u8()?, it.u32()? as usize);
                assert_eq!(it.u32()?, crc(&file[start..start + 5]));
                whole(it.take(len)?, |payload| replay.record(kind, payload));
                assert_eq!(it.u32()?, crc(&file[start - 4..start + 9 + len]));
                replay.kinds.push(kind);
            }
            Some(())
        });
        replay
    }

    fn record(&mut self, kind: u8, it: &mut Bytes<'_>) -> Option<()> {
        assert!((kind == 1) == self.kinds.is_empty() && !self.kinds.contains(&6));
        match kind {
            1 => {
                (self.first_frame, self.game_id) = (it.u32()?, it.u32()?);
                (self.seed, self.small) = (it.u64()?, it.array()?);
                let len = it.u8()?;
                self.settings = it.take(len.into())?.into();
                if !it.0.is_empty() {
                    self.fraction = it.u16().filter(|&fraction| fraction > 0)?;
                }
            }
            2 => {
                let mut cells = vec![(0, vec![0; self.small[1].into()]); self.small[2].into()];
                let mut frame = it.u32()?;
                while !it.0.is_empty() {
                    assert_eq!(self.frames.insert(frame, read_frame(it, frame, &mut cells)?), None);
                    frame += 1;
                }
            }
            3 => _ = self.snapshots.insert(it.u32()?, it.rest().into()),
            4 => _ = self.checkpoints.insert(it.u32()?, it.array()?),
            5 => self.end = Some((it.u32()?, it.u8()?, if it.u8()? == 1 { Some(it.array()?) } else { None })),
            6 => {}
            7 => _ = self.adoptions.insert(it.u32()?, it.rest().into()),
            _ => panic!("no such record: {kind}"),
        }
        Some(())
    }
}

fn read_frame(it: &mut Bytes<'_>, frame: u32, cells: &mut [(u8, Vec<u8>)]) -> Option<Given> {
    let (bits, mut given) = (it.varint()?, Given::default());
    for seat in seats_of((bits >> 1) as u32) {
        let (flags, input) = &mut cells[usize::from(seat)];
        *flags = it.u8()?;
        it.change(input)?;
    }
    for (seat, (flags, input)) in (0..).zip(cells).filter(|(_, (flags, _))| *flags != 0) {
        assert_eq!(*flags & 0x18, 0);
        let [present, joined, filled] = [1, 2, 4].map(|bit| *flags & bit != 0);
        let input = present.then(|| input.clone());
        given.cells.insert(seat, Cell { input, joined, filled, left: *flags >> 5 });
    }
    let commands = &mut Bytes(if bits & 1 == 1 { it.counted()? } else { &[] });
    while !commands.0.is_empty() {
        assert_eq!(commands.u32()?, frame);
        let [seat, len] = commands.array()?;
        given.commands.push(((seat != 255).then_some(seat), commands.take(len.into())?.into()));
    }
    Some(given)
}
