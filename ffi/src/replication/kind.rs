//! Kinds of object.

use tickwire::state_sync::replication::{Body, Kind, Visibility};

use crate::prelude::*;

/// The clients within the view radius.
pub const TKW_VISIBILITY_NEAR: u32 = 0;
/// All clients, as for a scoreboard.
pub const TKW_VISIBILITY_EVERYONE: u32 = 1;
/// Only its owner, as for a hand of cards.
pub const TKW_VISIBILITY_OWNER: u32 = 2;

/// The layer of a `tkw_object_kind_shot`. Shots pass through each other unless their masks have it.
pub const TKW_LAYER_SHOTS: u32 = 0x4000_0000;

const _: () = assert!(TKW_LAYER_SHOTS == Kind::SHOTS);

/// A kind of replicated object.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_object_kind {
    /// Units per second: up to 16000. The server corrects an owner who goes faster.
    pub top_speed: tkw_fixed,
    /// How much acceleration is extrapolated, as for a grenade, unless an owner moves it. Default 0.
    pub top_acceleration: tkw_fixed,
    /// Its shape is every point within this of its box, as for a `tkw_body`. Default 0.
    pub radius: tkw_fixed,
    /// From the box's centre to its faces. Default 0.
    pub half_size: tkw_vec3,
    /// The layers that it is on, a bit for each. Default 1, or 0 without a radius: it then touches nothing.
    pub layers: u32,
    /// The layers that it can touch. Default all.
    pub mask: u32,
    /// Who gets it: a `TKW_VISIBILITY_*`. An owner always does. Default near.
    pub visibility: u32,
    /// After this it is despawned, or sooner if it leaves the world: up to a day. Default (0): never.
    pub lifetime_ms: u32,
    /// Whether it is a projectile, which its first hit despawns. It passes through its owner's objects. Default false.
    pub is_shot: tkw_bool,
    /// Whether a client that owns one moves it. Otherwise the server does. Default true.
    pub owner_moves: tkw_bool,
    /// Whether a client that moves one sets its state too. Default false.
    pub owner_sets_state: tkw_bool,
    /// Whether clients may spawn it. Default false.
    pub has_spawn_reach: tkw_bool,
    /// If clients may spawn it, how far from their avatars; `INT32_MAX` for anywhere.
    pub spawn_reach: tkw_fixed,
}

impl tkw_object_kind {
    pub(super) fn core(&self) -> Result<Kind> {
        let mut kind = Kind::new(fixed(self.top_speed)).seen_by(match self.visibility {
            TKW_VISIBILITY_NEAR => Visibility::Near,
            TKW_VISIBILITY_EVERYONE => Visibility::Everyone,
            TKW_VISIBILITY_OWNER => Visibility::Owner,
            _ => return Err(Failure(TKW_ERROR_ENUM)),
        });
        let mut body = Body::sphere(fixed(self.radius)).with_layers(self.layers, self.mask);
        body.half_size = self.half_size.core();
        kind.body = (self.layers != 0).then_some(body);
        kind.top_acceleration = fixed(self.top_acceleration);
        kind.lifetime = (self.lifetime_ms != 0).then_some(millis(self.lifetime_ms));
        kind.is_shot = self.is_shot != 0;
        kind.owner_moves = self.owner_moves != 0;
        kind.owner_sets_state = self.owner_sets_state != 0;
        kind.spawn_reach = (self.has_spawn_reach != 0).then_some(fixed(self.spawn_reach));
        Ok(kind)
    }
}

impl From<Kind> for tkw_object_kind {
    fn from(kind: Kind) -> Self {
        let body = kind.body.unwrap_or(Body::sphere(fixed(0)).with_layers(0, u32::MAX));
        Self {
            top_speed: kind.top_speed.to_bits(),
            top_acceleration: kind.top_acceleration.to_bits(),
            radius: body.radius.to_bits(),
            half_size: body.half_size.into(),
            layers: body.layers,
            mask: body.mask,
            visibility: kind.visibility as u32,
            lifetime_ms: kind.lifetime.map_or(0, to_millis),
            is_shot: kind.is_shot.into(),
            owner_moves: kind.owner_moves.into(),
            owner_sets_state: kind.owner_sets_state.into(),
            has_spawn_reach: kind.spawn_reach.is_some().into(),
            spawn_reach: kind.spawn_reach.map_or(0, |reach| reach.to_bits()),
        }
    }
}

/// A kind that the server spawns. It is a sphere that touches all, or with a `radius` of 0, touches nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_object_kind_new(top_speed: tkw_fixed, radius: tkw_fixed) -> tkw_object_kind {
    let kind = Kind::new(fixed(top_speed));
    if radius == 0 { kind } else { kind.with_body(Body::sphere(fixed(radius))) }.into()
}

/// A shot that a client may fire from within 5 units of its avatar. For a hitscan weapon, use a high speed and a short
/// lifetime.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_object_kind_shot(
    speed: tkw_fixed,
    radius: tkw_fixed,
    lifetime_ms: u32,
) -> tkw_object_kind {
    Kind::shot(fixed(speed), fixed(radius), millis(lifetime_ms)).into()
}
