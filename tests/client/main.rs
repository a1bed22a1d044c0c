//! `tickwire_host`'s client and recorder, and the README's game, on a relay of their own.

mod direct;
mod driver;
mod hosting;
mod readme;
mod recorder;
mod transport;
