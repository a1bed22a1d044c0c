//! Runs the manual's Rust examples.

#[doc = include_str!("../../docs/actions.md")]
mod actions {}

#[doc = include_str!("../../docs/contact.md")]
mod contact {}

#[doc = include_str!("../../docs/game-loop.md")]
mod game_loop {}

#[doc = include_str!("../../docs/hosting.md")]
mod hosting {}

#[doc = include_str!("../../docs/migration.md")]
mod migration {}

#[doc = include_str!("../../docs/latency.md")]
mod latency {}

#[doc = include_str!("../../docs/matches.md")]
mod matches {}

#[doc = include_str!("../../docs/math.md")]
mod math {}

#[doc = include_str!("../../docs/pomelo.md")]
mod pomelo {}

#[doc = include_str!("../../docs/porting.md")]
mod porting {}

#[doc = include_str!("../../docs/reckoning.md")]
mod reckoning {}

#[doc = include_str!("../../docs/replays.md")]
mod replays {}

#[doc = include_str!("../../docs/replication.md")]
mod replication {}

#[doc = include_str!("../../docs/schedule.md")]
mod schedule {}

#[doc = include_str!("../../docs/testing.md")]
mod testing {}
