//! Actions between a server and its clients, on virtual links and clocks.

mod backlogs;
mod cache;
mod clocks;
mod connections;
mod datagrams;
mod junk;
mod limits;
mod lists;
mod player;
mod policies;
mod ranking;
mod soak;
mod wire;
mod world;
