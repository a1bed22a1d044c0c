//! Rooms that outlive their host, be it a player or a node of a cluster.

mod cluster;
mod cluster_node;
mod hosts;
mod radio;
mod soak;
mod support;
