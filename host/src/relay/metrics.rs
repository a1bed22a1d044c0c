//! A hub's figures in the text format of Prometheus.

use std::fmt::{self, Display, Formatter};

use tickwire::time::Instant;

use super::counters::{Cutoff, FAULTS, LATENESS_MS};
use super::rooms::Rooms;

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

pub(super) struct Metrics<'a>(pub &'a Rooms, pub Instant);

impl Display for Metrics<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (rooms, counters) = (self.0, &self.0.outbox.counters);
        let connections = rooms.iter().map(|room| room.connections()).sum();
        let (now, nodes) = (self.1, rooms.nodes.as_ref());
        let suspended = rooms.iter().filter(|room| room.is_suspended(now, nodes)).count();
        for (name, help, value) in [
            ("rooms", "Rooms that are open.", rooms.len()),
            ("max_rooms", "The most rooms.", rooms.config.max_rooms as usize),
            ("room_memory_bytes", "Memory that rooms have set aside.", rooms.capacity.used_bytes()),
            ("max_room_memory_bytes", "The most memory for rooms.", rooms.config.max_memory_bytes),
            ("connections", "Players' and spectators' connections in rooms.", connections),
            ("tcp_connections", "Open TCP and WebSocket connections.", counters.tcp_open),
            (
                "cluster_nodes",
                "Nodes that held a lease at the last look.",
                nodes.map_or(0, |it| it.others.len() + 1),
            ),
            (
                "cluster_lease",
                "1 while this node holds its lease.",
                nodes.is_some_and(|it| it.is_leased(now)).into(),
            ),
            ("draining", "1 while this node hands its rooms over.", rooms.is_draining.into()),
            ("suspended_rooms", "Rooms that stand still, since another node may have them.", suspended),
        ] {
            describe(f, name, "gauge", help)?;
            writeln!(f, "tickwire_{name} {value}")?;
        }
        for (name, help, value) in [
            ("opened_rooms_total", "Rooms made.", counters.rooms_opened),
            ("rematches_total", "Times that a room went back to its lobby.", counters.rematches),
            ("refusals_total", "Clients turned away from rooms.", counters.refusals),
            ("desyncs_total", "Checkpoints whose digests differed.", counters.desyncs),
            ("recording_failures_total", "Recordings that stopped.", counters.recording_failures),
            ("redirects_total", "Clients sent to another node.", counters.redirects),
            ("moved_rooms_total", "Rooms that went to another node.", counters.rooms_moved),
            ("etcd_failures_total", "Tasks that etcd did not do in time.", counters.etcd_failures),
            ("received_packets_total", "Packets received, dropped ones included.", counters.packets_received),
            ("received_bytes_total", "The payload of received packets.", counters.bytes_received),
            ("sent_packets_total", "Packets sent.", counters.packets_sent),
            ("sent_bytes_total", "The payload of sent packets.", counters.bytes_sent),
        ] {
            describe(f, name, "counter", help)?;
            writeln!(f, "tickwire_{name} {value}")?;
        }
        let dropped = FAULTS.into_iter().zip(counters.faults).chain([("rate", counters.over_rate)]);
        by_reason(f, "dropped_packets_total", "Packets received and dropped.", dropped)?;
        let cutoffs = Cutoff::NAMES.into_iter().zip(counters.cutoffs);
        by_reason(f, "tcp_cutoffs_total", "TCP connections that the relay ended.", cutoffs)?;
        let takeovers = ["lost", "drained"].into_iter().zip(counters.takeovers);
        by_reason(f, "takeovers_total", "Rooms that came from another node.", takeovers)?;

        let (name, mut ticks) = ("tick_lateness_seconds", 0);
        describe(f, name, "histogram", "How long after its time each tick of a room ran.")?;
        let bounds = LATENESS_MS.map(|millis| (millis as f64 / 1e3).to_string());
        for (bound, count) in bounds.iter().map(String::as_str).chain(["+Inf"]).zip(counters.late_ticks) {
            ticks += count;
            writeln!(f, "tickwire_{name}_bucket{{le=\"{bound}\"}} {ticks}")?;
        }
        writeln!(f, "tickwire_{name}_sum {}", counters.lateness.as_micros() as f64 / 1e6)?;
        writeln!(f, "tickwire_{name}_count {ticks}")
    }
}

fn describe(f: &mut Formatter<'_>, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(f, "# HELP tickwire_{name} {help}\n# TYPE tickwire_{name} {kind}")
}

fn by_reason(
    f: &mut Formatter<'_>,
    name: &str,
    help: &str,
    mut counts: impl Iterator<Item = (&'static str, u64)>,
) -> fmt::Result {
    describe(f, name, "counter", help)?;
    counts.try_for_each(|(reason, count)| writeln!(f, "tickwire_{name}{{reason=\"{reason}\"}} {count}"))
}
