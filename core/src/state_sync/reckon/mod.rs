//! Dead reckoning: an object's owner sends a motion update (a PDU) only when the others' extrapolation has drifted.
//!
//! The owner gives a [`Sender`] the object's true [`Motion`] on every tick. When that has left the [`Path`] of the last
//! [`Pdu`], the sender gives a new one, which a [`Format`] packs into a few bytes. [`Replicas`] follows the paths of
//! other people's objects, and hides each correction with a [`Smoother`].
//!
//! `docs/reckoning.md` is the manual. Every instant is on one clock that all machines share, such as the server's
//! through [`ClockSync`](crate::time::ClockSync).
//!
//! ```
//! use tickwire::math::{Fixed, Vec3};
//! use tickwire::state_sync::reckon::{Format, Motion, Replicas, ReplicasConfig, Sender, SenderConfig};
//! use tickwire::time::Instant;
//!
//! # fn main() -> Result<(), Box<dyn core::error::Error>> {
//! const CONFIG: ReplicasConfig = ReplicasConfig::new(8);
//! let mut memory = [0; CONFIG.memory_bytes()];
//! let mut replicas = Replicas::new(&CONFIG, &mut memory)?;
//! let mut sender = Sender::new(&SenderConfig::new(7))?;
//!
//! let east = Vec3::new(Fixed::ONE, Fixed::ZERO, Fixed::ZERO);
//! let now = Instant::from_secs(10);
//! if let Some(pdu) = sender.poll_pdu(now, &Motion::new(Vec3::ZERO, east, Vec3::ZERO))? {
//!     let mut buffer = [0; 32];
//!     let mut packet = Format::SPACE.encode(&pdu, &mut buffer)?;
//!     replicas.handle_bytes(now, 1, &mut packet)?;
//! }
//! assert_eq!(replicas.get(7).map(|it| it.position_at(Instant::from_secs(11))), Some(east));
//! # Ok(())
//! # }
//! ```

mod batch;
mod bits;
mod curve;
mod error;
mod format;
mod grid;
mod model;
mod narrow;
mod parabola;
mod path;
mod pdu;
mod replicas;
mod sender;
mod smoother;

pub use error::{CallError, ConfigError, Dropped};
pub use format::Format;
pub use grid::Grid;
pub use model::{Model, Motion};
pub use path::Path;
pub use pdu::{MAX_PAYLOAD_BYTES, MAX_PDU_BYTES, Pdu};
pub use replicas::{Change, Replica, Replicas, ReplicasConfig, Stats};
pub use sender::{Sender, SenderConfig};
pub use smoother::Smoother;

pub(super) use {
    parabola::times,
    pdu::{GENERATION_MASK, Payload, whole_tick},
    replicas::Directory,
    smoother::{Blend, BlendTime},
};
