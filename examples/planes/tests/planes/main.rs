//! The `planes` command, run as a user would, and its screens on a test terminal.

mod connect;
#[cfg(target_os = "linux")]
mod hangup;
mod hosting;
mod pilot;
mod real_relay;
mod replay;
mod screens;
mod simulation;
mod support;
