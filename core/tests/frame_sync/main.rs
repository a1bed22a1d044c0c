//! Whole games on the virtual network.

mod admission;
mod agreement;
mod checkpoints;
mod corner_cases;
mod direct;
mod game_loops;
mod gate;
mod impostor;
mod known_faults;
mod latency;
mod links;
mod machines;
mod matches;
mod pacing;
mod relay_events;
mod rematches;
mod replays;
mod returning;
mod security;
mod soak;
mod soak_desyncs;
mod states;
mod support;
mod sync_test;
mod tampering;
mod ties;
