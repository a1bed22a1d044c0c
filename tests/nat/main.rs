//! Two clients behind Linux's own NAT, in network namespaces. `.ci/nat` runs these.

use std::process::Command;

/// Plays a game in which both players agree and report `direct`. Returns how many packets each router dropped.
#[track_caller]
fn play(nat: &str, goal: &str, direct: bool) -> Vec<u32> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/nat/network.sh");
    let output = Command::new(script).args([env!("CARGO_BIN_EXE_nat-machine"), nat, goal]).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
    let lines = |kind| stdout.lines().filter_map(|line| line.strip_prefix(kind)).collect::<Vec<_>>();
    let [first, second] = lines("player ")[..] else { panic!("{stdout}") };
    assert!(
        first == second && first.ends_with(&format!("agreed=true desyncs=0 direct={direct}")),
        "{stdout}"
    );
    lines("dropped ").iter().map(|count| count.parse().unwrap()).collect()
}

#[test]
#[ignore = "needs user namespaces, iproute2 and nftables"]
fn direct_paths_open_between_two_home_routers() {
    play("masquerade", "direct", true);
}

#[test]
#[ignore = "needs user namespaces, iproute2 and nftables"]
fn guests_behind_two_home_routers_play_on_when_their_host_goes() {
    play("masquerade", "guest", false);
}

#[test]
#[ignore = "needs user namespaces, iproute2 and nftables"]
fn play_is_unharmed_behind_a_router_that_defeats_hole_punching() {
    let dropped = play("masquerade fully-random", "relayed", false);
    assert!(matches!(dropped[..], [(1..), (1..)]), "both players probed: {dropped:?}");
}
