//! The rules that a server and its clients share.

use core::ptr::null;

use tickwire::state_sync::action;
use tickwire::state_sync::replication::{Kind, Rules};

use super::kind::*;
use crate::action::*;
use crate::prelude::*;
use crate::reckon::{read_smoother, smoother_code};

/// A game's world and its kinds of object. A server refuses a client whose rules differ.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_replication_rules {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Identifies the game and its version.
    pub game_id: u32,
    /// The maximum number of clients: 1 to 1024. Default 8.
    pub clients: u32,
    /// From the origin to the world's edges: each up to 16000. With z at zero the world is flat.
    pub world: tkw_vec3,
    /// The step of positions, velocities and accelerations on the wire: at least 1/4096. Default 1/64.
    pub precision: tkw_fixed,
    /// The position error that triggers an update: at least twice `precision`. Default 1/4.
    pub threshold: tkw_fixed,
    /// The orientation error that triggers an update: at least 1 degree. Default 3 degrees.
    pub angle_threshold: tkw_angle,
    /// The longest state of an object. Default and maximum: 32.
    pub state_bytes: u32,
    /// The most objects that one client moves: up to 255. Default 16.
    pub moved_objects: u32,
    /// The most spawns of one client that can await the server: up to 255. Default 16.
    pub pending_spawns: u32,
    /// How clients smooth corrections: a `TKW_SMOOTHER_*`. Default `TKW_SMOOTHER_CUBIC`.
    pub smoother: u32,
    /// How long the smoothing takes: 1 to 1000. Default 200.
    pub blend_time_ms: u32,
    /// Zero.
    pub reserved: u32,
    /// 1 to 256.
    pub kind_count: u32,
    /// An object names its kind by the index here.
    pub kinds: *const tkw_object_kind,
    /// The game's actions, whose `game_id` and `clients` are not used. Default (null): none.
    pub actions: *const tkw_action_rules,
}

type Task<'t> = &'t mut dyn FnMut(Rules<'_>, Limits) -> Result;

/// Runs `task` on the core's form of the rules, not yet checked against their limits.
pub(super) unsafe fn with_rules(rules: *const tkw_replication_rules, task: Task<'_>) -> Result {
    require(cfg!(feature = "replication"), TKW_ERROR_UNSUPPORTED)?;
    let from = unsafe { borrow_sized(rules)? };
    let kinds = unsafe { array(from.kinds, from.kind_count)? };
    // Kinds are converted on the stack, where a microcontroller has no space for the most.
    let convert = if kinds.len() <= 8 { convert::<8> } else { convert::<256> };
    if from.actions.is_null() {
        convert(from, kinds, action::Rules::new(0, &[]), Limits::new(), task)
    } else {
        let mut convert = |actions: action::Rules<'_>, limits| convert(from, kinds, actions, limits, task);
        unsafe { with_action_rules(from.actions, &mut convert) }
    }
}

#[inline(never)]
fn convert<const MOST: usize>(
    from: &tkw_replication_rules,
    kinds: &[tkw_object_kind],
    actions: action::Rules<'_>,
    mut limits: Limits,
    task: Task<'_>,
) -> Result {
    let mut converted = heapless::Vec::<Kind, MOST>::new();
    limits.fit("kind_count", from.kind_count, 1, MOST as u32);
    for kind in kinds.iter().take(MOST) {
        _ = converted.push(kind.core()?);
    }
    let mut rules = Rules::new(0, from.world.core(), &converted);
    rules.actions = actions;
    (rules.actions.game_id, rules.actions.clients) = (from.game_id, narrow16(from.clients));
    (rules.precision, rules.threshold) = (fixed(from.precision), fixed(from.threshold));
    rules.angle_threshold = turn(from.angle_threshold);
    rules.state_bytes = narrow8(from.state_bytes);
    rules.moved_objects = limits.byte("moved_objects", from.moved_objects, 0);
    rules.pending_spawns = limits.byte("pending_spawns", from.pending_spawns, 0);
    (rules.smoother, rules.blend_time) = (read_smoother(from.smoother)?, millis(from.blend_time_ms));
    task(rules, limits)
}

/// Fills in the defaults, which suit metres, and keeps the pointer to the kinds. `struct_size` is `sizeof *rules`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_replication_rules_defaults(
    rules: *mut tkw_replication_rules,
    struct_size: u32,
    game_id: u32,
    world: tkw_vec3,
    kinds: *const tkw_object_kind,
    kind_count: u32,
) -> tkw_result {
    run(|| unsafe {
        array(kinds, kind_count)?;
        let defaults = Rules::new(game_id, world.core(), &[]);
        out_defaults(rules, struct_size)?.set(tkw_replication_rules {
            struct_size,
            game_id,
            clients: defaults.actions.clients.into(),
            world,
            precision: defaults.precision.to_bits(),
            threshold: defaults.threshold.to_bits(),
            angle_threshold: defaults.angle_threshold.to_bits(),
            state_bytes: defaults.state_bytes.into(),
            moved_objects: defaults.moved_objects.into(),
            pending_spawns: defaults.pending_spawns.into(),
            smoother: smoother_code(defaults.smoother),
            blend_time_ms: to_millis(defaults.blend_time),
            reserved: 0,
            kind_count,
            kinds,
            actions: null(),
        })
    })
}
