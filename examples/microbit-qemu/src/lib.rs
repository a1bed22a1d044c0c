//! A micro:bit v1 in QEMU, running the very image that a board is flashed with.
//!
//! ```no_run
//! use microbit_qemu::{Board, Image, bridge_to_udp};
//!
//! let image = Image::build()?;
//! let mut board = Board::start(&image, 0)?;
//! bridge_to_udp(board.uart()?, "127.0.0.1:7777".parse()?)?;
//! board.hold(planes_rules::FIRE)?;
//! for line in board.poll_log()? {
//!     println!("{line}");
//! }
//! # anyhow::Ok(())
//! ```
#![deny(missing_docs)]

mod board;
mod bot;
mod bridge;
mod image;
mod probe;
mod qemu;

pub use board::Board;
pub use bot::{Bot, Sightings};
pub use bridge::bridge_to_udp;
pub use image::Image;
pub use probe::{Memory, PAINT, Probe, RAM, Ram, parse_checkpoint};
