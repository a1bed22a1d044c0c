//! Rooms that players host themselves, and that outlive their host.

mod hosts;
mod radio;
mod soak;
mod support;
