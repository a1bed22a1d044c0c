//! Interest management: visibility and priority.

use bytemuck::{Pod, Zeroable};

use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, Table, table_bytes};
use crate::state_sync::replication::schema::Schema;
use crate::state_sync::replication::{ClientId, ServerConfig};

/// Rank 0 is for what a client sees wherever it is. Each further rank is √2 times as far away.
pub(super) const RANKS: usize = 16;
const NONE: u32 = u32::MAX;

/// An object's place as of the last scan, and the next in its bucket.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    position: Vec3,
    next: u32,
}

/// A bit for each of 32 objects.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bits {
    always: u32,
    never: u32,
    in_view: u32,
}

pub(super) struct Interest<'m> {
    /// A hashed grid, whose cells are at least a view's radius wide. Each scan builds it anew.
    buckets: Table<'m, u32>,
    places: Table<'m, Place>,
    bits: Table<'m, Bits>,
    words: usize,
    radius: Fixed,
    cell_bits: u32,
    /// The bits in the square of the distance that has the last rank.
    scale: u32,
}

fn square_bits(offset: Vec3) -> u32 {
    let square = |part: Fixed| u64::from(part.to_bits().unsigned_abs()).pow(2);
    u64::BITS - (square(offset.x) + square(offset.y) + square(offset.z)).leading_zeros()
}

impl<'m> Interest<'m> {
    pub(super) const fn memory(config: &ServerConfig<'_>) -> usize {
        let objects = config.objects as usize;
        let grid = table_bytes::<u32>(objects).saturating_add(table_bytes::<Place>(objects));
        grid.saturating_add(table_bytes::<Bits>(config.clients().saturating_mul(objects.div_ceil(32))))
    }

    pub(super) fn new(config: &ServerConfig<'_>, schema: &Schema<'_>, arena: &mut Arena<'m>) -> Self {
        let (objects, radius) = (config.objects as usize, config.view_radius);
        let reach = radius.min(schema.world_radius());
        Self {
            buckets: arena.table(objects),
            places: arena.table(objects),
            bits: arena.table(config.clients() * objects.div_ceil(32)),
            words: objects.div_ceil(32),
            radius,
            cell_bits: u32::BITS - radius.to_bits().leading_zeros(),
            scale: square_bits(Vec3::new(reach, Fixed::ZERO, Fixed::ZERO)),
        }
    }

    fn bits(&self, client: ClientId, index: usize) -> (Bits, u32) {
        (
            self.bits.get(client.index() * self.words + index / 32).copied().unwrap_or(Bits::zeroed()),
            1 << (index % 32),
        )
    }

    fn change(&mut self, client: ClientId, index: usize, change: impl FnOnce(&mut Bits, u32)) {
        if let Some(bits) = self.bits.get_mut(client.index() * self.words + index / 32) {
            change(bits, 1 << (index % 32));
        }
    }

    /// With `None`, distance decides.
    pub(super) fn set_visible(&mut self, client: ClientId, index: usize, is_visible: Option<bool>) {
        self.change(client, index, |bits, bit| {
            let only_if = |wanted| if is_visible == Some(wanted) { bit } else { 0 };
            (bits.always, bits.never) =
                (bits.always & !bit | only_if(true), bits.never & !bit | only_if(false));
        });
    }

    pub(super) fn is_in_view(&self, client: ClientId, index: usize) -> bool {
        let (bits, bit) = self.bits(client, index);
        bits.in_view & bit != 0
    }

    pub(super) fn set_in_view(&mut self, client: ClientId, index: usize, is_in_view: bool) {
        self.change(client, index, |bits, bit| {
            bits.in_view = bits.in_view & !bit | if is_in_view { bit } else { 0 }
        });
    }

    /// The centre of the view of a client that has no avatar.
    pub(super) fn default_centre(&self) -> Option<Vec3> {
        (self.radius == Fixed::MAX).then_some(Vec3::ZERO)
    }

    /// `None` if a client whose view has this centre may not see the object there.
    pub(super) fn rank(
        &self,
        (client, centre): (ClientId, Option<Vec3>),
        index: usize,
        position: Vec3,
    ) -> Option<u8> {
        let (bits, bit) = self.bits(client, index);
        if bits.always & bit != 0 {
            return Some(0);
        }
        let centre = centre.filter(|it| self.radius == Fixed::MAX || it.is_within(position, self.radius))?;
        let nearness = self.scale.saturating_sub(square_bits(position - centre));
        (bits.never & bit == 0).then_some((RANKS as u32 - 1).saturating_sub(nearness).max(1) as u8)
    }

    /// The same, where the object was at the last scan.
    pub(super) fn scanned_rank(&self, viewer: (ClientId, Option<Vec3>), index: usize) -> Option<u8> {
        self.rank(viewer, index, self.places.get(index)?.position)
    }

    pub(super) fn begin_scan(&mut self) {
        self.buckets.fill(NONE);
    }

    pub(super) fn place(&mut self, index: usize, position: Vec3) -> Option<()> {
        let bucket = self.bucket(self.cell(position));
        let next = core::mem::replace(self.buckets.get_mut(bucket)?, index as u32);
        *self.places.get_mut(index)? = Place { position, next };
        Some(())
    }

    fn cell(&self, Vec3 { x, y, z }: Vec3) -> [i32; 3] {
        [x, y, z].map(|part| part.to_bits() >> self.cell_bits)
    }

    fn bucket(&self, cell: [i32; 3]) -> usize {
        let hash = cell
            .into_iter()
            .fold(0u32, |hash, part| (hash.rotate_left(11) ^ part as u32).wrapping_mul(0x9E37_79B9));
        ((u64::from(hash) * self.buckets.len() as u64) >> 32) as usize
    }

    /// Calls `visit` with the index and the rank of all that a client may see.
    pub(super) fn visit(
        &mut self,
        viewer: (ClientId, Option<Vec3>),
        mut visit: impl FnMut(&mut Self, usize, u8),
    ) {
        for word in 0..self.words {
            let mut always = self.bits(viewer.0, 32 * word).0.always;
            while always != 0 {
                visit(self, 32 * word + always.trailing_zeros() as usize, 0);
                always &= always - 1;
            }
        }
        let (Some(centre), reach) = (viewer.1, Vec3::new(self.radius, self.radius, self.radius)) else {
            return;
        };
        let ([west, south, low], [east, north, high]) =
            (self.cell(centre - reach), self.cell(centre + reach));
        for cell in (west..=east)
            .flat_map(|x| (south..=north).flat_map(move |y| (low..=high).map(move |z| [x, y, z])))
        {
            let mut index = self.buckets.get(self.bucket(cell)).map_or(NONE, |&first| first) as usize;
            while let Some(&Place { position, next }) = self.places.get(index) {
                if self.cell(position) == cell
                    && let Some(rank @ 1..) = self.rank(viewer, index, position)
                {
                    visit(self, index, rank);
                }
                index = next as usize;
            }
        }
    }
}
