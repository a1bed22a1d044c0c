//! `tickwire::state_sync::reckon`, through its public interface.

mod batch;
mod corrections;
mod extremes;
mod format;
mod models;
mod network;
mod replicas;
mod script;
mod sender;
mod smoothers;
mod support;

/// Peers of different builds must agree on these bits: a new digest is a breaking change.
#[test]
fn paths_are_pinned() {
    assert_eq!(script::paths().unwrap().0, 0xd93c_8143_8a61_6fe3);
}

/// Every target must reach these. They also hold when senders speak and how replicas blend, which peers need not share.
#[test]
fn results_are_pinned() {
    assert_eq!(script::run(), Some(script::DIGEST), "{:#x?}", script::run());
}
