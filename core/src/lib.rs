//! Multiplayer netcode with no allocator, no I/O and no clock of its own.
//!
//! | Module | Job |
//! |---|---|
//! | [`math`] | Fixed-point numbers, vectors, angles and random numbers that are bit-identical on every target |
//! | [`time`] | Instants, durations and clock synchronisation |
//! | [`schedule`] | Timers and cron jobs |
//! | [`serial`] | Packets over a noisy stream of bytes |
//! | [`auth`] | Keys and digests |
//! | [`net`] | The encrypted connection that frame sync and actions run on: its keys, tokens and addresses |
//! | [`pomelo`] | The protocol of pomelo and pinus servers: both ends, and their protobuf |
//! | [`frame_sync`] | Rollback and lockstep through a relay, with late join and replays |
//! | `radio` | Frame sync between handhelds on one radio channel, with no set-up (feature `migration`) |
//! | [`state_sync`] | Replication, dead reckoning, collisions and actions, for games that are not deterministic |
//! | `hal` | A UART link, buttons and idling for a microcontroller (feature `hal`) |
//! | [`sim`] | A seeded virtual network to test a game on (feature `std`) |
//!
//! Every object follows the same rules:
//!
//! - **Time and randomness are arguments.** `handle_*` feeds it, `poll_*` drains it, and `next_deadline` says when to
//!   call again.
//! - **You supply the memory.** `new` takes a block of the configuration's `memory_bytes`, which is a `const fn`. With
//!   `std`, `owned` allocates once instead.
//! - **Nothing panics.** A call that fails changes nothing, and a bad packet is dropped and counted.
//!
//! # Features
//!
//! - `encryption`, `tags`, `lobbies`, `commands`, `recording`, `direct`, `compression`, `migration`, `cluster`,
//!   `adaptive`, `diagnostics`, `internet`: all on by default. Firmware can leave any out to save flash and RAM. A
//!   configuration that needs a missing one is refused; none is ever weakened.
//! - `std`: the `owned` constructors and `sim`.
//! - `hal`: drivers on `embedded-io` and `embedded-hal`.
//! - `log`, `defmt`: where log messages go; with neither, nowhere. A message's category is its module's path, such as
//!   `tickwire::frame_sync::relay`, so `RUST_LOG` and `DEFMT_LOG` filter by category and level. `defmt` also implements
//!   `defmt::Format` for public values, and logs only on bare-metal targets.
#![no_std]
#![forbid(unsafe_code)]
#![deny(missing_docs)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

#[cfg(any(test, feature = "std"))]
extern crate std;

#[macro_use]
mod fmt;
mod codec;
mod features;
mod heap;
mod mem;

pub mod auth;
pub mod frame_sync;
#[cfg(feature = "hal")]
pub mod hal;
pub mod math;
pub mod net;
pub mod pomelo;
pub mod radio;
pub mod schedule;
pub mod serial;
pub mod sim;
pub mod state_sync;
pub mod time;
