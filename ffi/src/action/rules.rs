//! The rules that a server and its clients share.

use tickwire::state_sync::action::{ConfigError, Kind, List, Policy, Rules};

use super::kind_index;
use crate::prelude::*;

/// Client-side prediction: the actor starts at once, and rolls back if the server refuses.
pub const TKW_POLICY_PREDICT: u32 = 0;
/// Server authority: the server decides first, and everyone starts at the same instant.
pub const TKW_POLICY_VERIFY: u32 = 1;
/// Peer to peer: the actor decides, and tells the other clients without the server.
pub const TKW_POLICY_MUTUAL: u32 = 2;
/// An important kind is verified or predicted, by the ping. Any other is mutual, and audited.
pub const TKW_POLICY_COMBINED: u32 = 3;

/// Every client.
pub const TKW_LIST_GLOBAL: u32 = 0;
/// Nearby clients. This list is empty until `tkw_action_server_set_listed` fills it.
pub const TKW_LIST_LOCAL: u32 = 1;
/// Distant recipients, such as a party's members. It is filled the same way.
pub const TKW_LIST_REMOTE: u32 = 2;

/// A kind of action.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_kind {
    /// Who decides: a `TKW_POLICY_*`.
    pub policy: u32,
    /// How long it takes: up to an hour.
    pub duration_ms: u32,
    /// Its place among the combined kinds, up to 255: the lowest is the most important, and on a tie the
    /// first.
    pub rank: u32,
    /// Which of the actor's lists receives it: a `TKW_LIST_*`.
    pub list: u32,
}

/// A game's actions and sizes. A server refuses a client whose rules differ.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_action_rules {
    /// `sizeof` this struct.
    pub struct_size: u32,
    /// Identifies the game and its version.
    pub game_id: u32,
    /// The share of the combined kinds that is important, rounded up. Default 75.
    pub important_percent: u32,
    /// The maximum number of clients: 1 to 1024. Default 8.
    pub clients: u32,
    /// The longest payload of an action: up to 2048. Default 32.
    pub payload_bytes: u32,
    /// The longest status of a client: up to 255. Default 32.
    pub status_bytes: u32,
    /// With combined kinds, how many of its own actions a client caches, and how many of the server's: 2 to
    /// 255. Default 16.
    pub cached_actions: u32,
    /// Up to 256.
    pub kind_count: u32,
    /// An action names its kind by the index here.
    pub kinds: *const tkw_action_kind,
}

/// Narrows settings that may fill their Rust type, and remembers one that does not fit.
pub(crate) struct Limits(Result<(), ConfigError>);

impl Limits {
    pub(crate) fn new() -> Self {
        Self(Ok(()))
    }

    pub(crate) fn fit(&mut self, setting: &'static str, value: u32, min: u32, max: u32) -> u32 {
        if value > max {
            self.0 = Err(ConfigError::OutOfRange { setting, min, max });
        }
        value
    }

    pub(crate) fn byte(&mut self, setting: &'static str, value: u32, min: u32) -> u8 {
        self.fit(setting, value, min, u8::MAX.into()) as u8
    }

    pub(crate) fn word(&mut self, setting: &'static str, value: u32, min: u32) -> u16 {
        self.fit(setting, value, min, u16::MAX.into()) as u16
    }

    pub(crate) fn check(self) -> Result<(), ConfigError> {
        self.0
    }
}

pub(super) fn read_list(list: u32) -> Result<List> {
    match list {
        TKW_LIST_GLOBAL => Ok(List::Global),
        TKW_LIST_LOCAL => Ok(List::Local),
        TKW_LIST_REMOTE => Ok(List::Remote),
        _ => Err(Failure(TKW_ERROR_ENUM)),
    }
}

fn read_kind(from: &tkw_action_kind, limits: &mut Limits) -> Result<Kind> {
    let policy = match from.policy {
        TKW_POLICY_PREDICT => Policy::Predict,
        TKW_POLICY_VERIFY => Policy::Verify,
        TKW_POLICY_MUTUAL => Policy::Mutual,
        TKW_POLICY_COMBINED => Policy::Combined,
        _ => return Err(Failure(TKW_ERROR_ENUM)),
    };
    Ok(Kind::new(policy, millis(from.duration_ms))
        .ranked(limits.byte("rank", from.rank, 0))
        .heard_by(read_list(from.list)?))
}

type Task<'t> = &'t mut dyn FnMut(Rules<'_>, Limits) -> Result;

/// Runs `task` on the core's form of the rules, not yet checked against their limits.
pub(crate) unsafe fn with_action_rules(rules: *const tkw_action_rules, task: Task<'_>) -> Result {
    let from = unsafe { borrow_sized(rules)? };
    let kinds = unsafe { array(from.kinds, from.kind_count)? };
    // Kinds are converted on the stack, and a microcontroller has no 4 KiB to spare for the most.
    if kinds.len() <= 16 { convert::<16>(from, kinds, task) } else { convert::<256>(from, kinds, task) }
}

#[inline(never)]
fn convert<const MOST: usize>(from: &tkw_action_rules, kinds: &[tkw_action_kind], task: Task<'_>) -> Result {
    let (mut limits, mut converted) = (Limits::new(), heapless::Vec::<Kind, MOST>::new());
    limits.fit("kind_count", from.kind_count, 0, MOST as u32);
    for kind in kinds.iter().take(MOST) {
        _ = converted.push(read_kind(kind, &mut limits)?);
    }
    let mut rules = Rules::new(from.game_id, &converted);
    rules.important_percent = narrow8(from.important_percent);
    rules.clients = narrow16(from.clients);
    rules.payload_bytes = narrow16(from.payload_bytes);
    rules.status_bytes = limits.byte("status_bytes", from.status_bytes, 0);
    rules.cached_actions = limits.byte("cached_actions", from.cached_actions, 2);
    task(rules, limits)
}

/// Fills in the defaults for these kinds, and keeps the pointer to them. `struct_size` is `sizeof *rules`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_rules_defaults(
    rules: *mut tkw_action_rules,
    struct_size: u32,
    game_id: u32,
    kinds: *const tkw_action_kind,
    kind_count: u32,
) -> tkw_result {
    run(|| unsafe {
        array(kinds, kind_count)?;
        let defaults = Rules::new(game_id, &[]);
        out_defaults(rules, struct_size)?.set(tkw_action_rules {
            struct_size,
            game_id,
            important_percent: defaults.important_percent.into(),
            clients: defaults.clients.into(),
            payload_bytes: defaults.payload_bytes.into(),
            status_bytes: defaults.status_bytes.into(),
            cached_actions: defaults.cached_actions.into(),
            kind_count,
            kinds,
        })
    })
}

/// Whether a kind is a combined one that ranks within the important share.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_action_rules_is_important(
    rules: *const tkw_action_rules,
    action_kind: u32,
    is_important: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe {
        with_action_rules(rules, &mut |rules, limits| {
            limits.check()?;
            out(is_important)?.set(rules.is_important(kind_index(action_kind)?).into())
        })
    })
}
