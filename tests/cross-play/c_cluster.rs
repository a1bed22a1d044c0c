//! ffi/tests/cluster, on two nodes and a real etcd.

#[path = "../../host/tests/cluster/harness/etcd.rs"]
#[allow(dead_code)]
mod etcd;

use std::process::Command;

use tickwire_tests::TIMEOUT;

use crate::program::{Program, built, wait_until};

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn c_learns_the_name_of_a_quick_match_and_the_node_that_has_it() {
    let etcd = etcd::Etcd::start();
    let mut nodes = [(); 2].map(|()| Program::relay(&["--etcd", &etcd.urls()]));
    let addresses = nodes.each_ref().map(|(_, address)| address.to_string());
    let output = Command::new(built("cpp/cluster")).args(addresses).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let name = String::from_utf8(output.stdout).unwrap();
    wait_until("both to be let in", || {
        let admitted = nodes.iter_mut().flat_map(|(node, _)| node.events("admit"));
        admitted.filter(|event| event["room"] == name.trim()).count() == 2
    });
}
