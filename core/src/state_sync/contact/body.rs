//! A mover's shape, and what it can touch.

use super::limits::MAX_RADIUS;
use super::{CallError, NONE};
use crate::math::{Fixed, Vec3};
use bytemuck::{Pod, Zeroable};

/// A mover's shape, and what it can touch.
///
/// The shape is every point within `radius` of a box that is centred on the mover's position and parallel to the axes.
/// Two movers can touch if each is on a layer in the other's mask, and neither owns the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Body {
    /// From 0 to [`MAX_RADIUS`](Self::MAX_RADIUS).
    pub radius: Fixed,
    /// From the box's centre to its faces.
    pub half_size: Vec3,
    /// The layers that it is on, a bit for each.
    pub layers: u32,
    /// The layers that it can touch.
    pub mask: u32,
    /// The id of a mover that it passes through, such as a fireball's caster.
    pub owner: Option<u32>,
}

impl Body {
    /// 4000.
    pub const MAX_RADIUS: Fixed = MAX_RADIUS;

    /// The layer of a [`region`](Self::region): the highest bit.
    pub const REGIONS: u32 = 1 << 31;

    /// A sphere, or a circle in a flat game. It is on the lowest layer, and touches every layer.
    pub const fn sphere(radius: Fixed) -> Self {
        Self { radius, half_size: Vec3::ZERO, layers: 1, mask: u32::MAX, owner: None }
    }

    /// A box that touches everything but other regions.
    pub const fn region(half_size: Vec3) -> Self {
        Self { radius: Fixed::ZERO, half_size, layers: Self::REGIONS, mask: !Self::REGIONS, owner: None }
    }

    /// The same, on `layers` and touching `mask`.
    #[must_use]
    pub const fn with_layers(self, layers: u32, mask: u32) -> Self {
        Self { layers, mask, ..self }
    }

    /// The same, passing through `owner`.
    #[must_use]
    pub const fn with_owner(self, owner: u32) -> Self {
        Self { owner: Some(owner), ..self }
    }
}

/// A checked [`Body`], with sizes in steps.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub radius: u32,
    pub half_size: [u32; 3],
    layers: u32,
    mask: u32,
    owner: u32,
}

impl Shape {
    pub fn new(body: &Body) -> Result<Self, CallError> {
        let steps = |size: Fixed| u32::try_from(size.to_bits()).map_err(|_| CallError::Size);
        if body.radius > MAX_RADIUS {
            return Err(CallError::Size);
        }
        Ok(Self {
            radius: steps(body.radius)?,
            half_size: [steps(body.half_size.x)?, steps(body.half_size.y)?, steps(body.half_size.z)?],
            layers: body.layers,
            mask: body.mask,
            owner: body.owner.unwrap_or(NONE),
        })
    }

    pub fn admits_the_same(&self, other: &Self) -> bool {
        (self.layers, self.mask, self.owner) == (other.layers, other.mask, other.owner)
    }

    /// Whether this side of a pair lets it touch.
    pub fn admits(&self, id: u32, other: &Self) -> bool {
        self.mask & other.layers != 0 && self.owner != id
    }
}
