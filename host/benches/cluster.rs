//! How long players wait while a cluster's nodes restart or die. `.ci/cluster --bench` runs it.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/cluster/harness/mod.rs"]
mod harness;

use std::process::ExitCode;
use std::time::Duration;

use harness::Cluster;

const ROOMS: usize = 100;

/// Prints each player's longest time without a new confirmed frame, of those in the rooms that `act` gives. Says whether
/// all are within `limit`.
fn measure(
    name: &str,
    limit: Duration,
    cluster: &mut Cluster,
    act: impl FnOnce(&mut Cluster) -> Vec<String>,
) -> bool {
    cluster.players.iter_mut().for_each(|player| player.longest_pause = Duration::ZERO);
    let rooms = act(cluster);
    cluster.wait_for_agreement();
    let mut pauses = Vec::from_iter(
        cluster.players.iter().filter(|it| rooms.contains(&it.room)).map(|it| it.longest_pause),
    );
    pauses.sort();
    let (median, longest) = (pauses[pauses.len() / 2], pauses[pauses.len() - 1]);
    println!(
        "{name:<16} {:>3} rooms {:>3} players   median {:>4} ms   longest {:>4} ms   limit {:>4} ms   {} rewound",
        rooms.len(),
        pauses.len(),
        median.as_millis(),
        longest.as_millis(),
        limit.as_millis(),
        cluster.count(|player| player.rewinds),
    );
    longest <= limit
}

fn main() -> ExitCode {
    let (mut cluster, half_a_second) = (Cluster::start(""), Duration::from_millis(500));
    cluster.fill(ROOMS);
    let all = cluster.rooms_with("open");
    let is_quiet = measure("undisturbed", half_a_second, &mut cluster, |it| {
        it.play_for(Duration::from_secs(5));
        all.clone()
    });
    let has_rolled = measure("rolling restart", half_a_second, &mut cluster, |it| {
        it.roll();
        all.clone()
    });
    let has_recovered = measure("kill -9", Duration::from_secs(5), &mut cluster, |it| {
        it.wait_for_nodes();
        // The first to restart has been given the most rooms since.
        it.nodes[0].signal("KILL");
        it.wait_for_agreement();
        let events = it.nodes.iter().flat_map(|node| node.events("take_over"));
        events
            .filter(|event| event["was_handed"] == false)
            .map(|event| event["room"].as_str().unwrap().into())
            .collect()
    });
    if is_quiet && has_rolled && has_recovered { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
