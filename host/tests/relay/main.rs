//! The hub on virtual time, and `tickwire relay` over loopback sockets and ptys.

mod allocations;
mod bench;
mod capacity;
mod child;
mod command;
mod hub;
mod limits;
mod node;
mod player;
mod process;
mod quick_match;
mod raw;
mod recording;
mod rematch;
mod security;
#[cfg(unix)]
mod serial;
#[cfg(target_os = "linux")]
mod strain;
mod streams;
