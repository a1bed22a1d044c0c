//! Keys, certificates and passwords.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::child::tickwire;
use crate::harness::Cluster;
use crate::harness::etcd::{Etcd, free_port, http};
use crate::harness::player::config;

#[track_caller]
fn assert_refused(folder: &Path, flags: &str, cause: &str) {
    let output = tickwire(folder, &format!("relay --udp 127.0.0.1:0 {flags}")).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && errors.contains(cause) && !errors.contains("hunter2"),
        "{flags}: {errors}"
    );
}

/// None of these gets as far as a call.
#[test]
fn flags_that_cannot_work_are_refused_with_their_cause() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("secret"), "hunter2\r\n").unwrap();
    let port = free_port();
    let (plain, tls) =
        (format!("--etcd http://127.0.0.1:{port}"), format!("--etcd https://127.0.0.1:{port}"));
    for (flags, cause) in [
        (format!("--etcd 127.0.0.1:{port}"), "is not an address of etcd"),
        (format!("{plain}/v3"), "is not an address of etcd"),
        (format!("--etcd http://root:hunter2@127.0.0.1:{port}"), "must not hold a user or a password"),
        (tls.clone(), "--etcd-ca-file"),
        (format!("{plain} --etcd-ca-file secret"), "must all be https://"),
        (format!("{tls} --etcd-ca-file secret"), "the authority's certificate is not in PEM"),
        (format!("{plain} --tcp 127.0.0.1:0 --advertise-tcp 0.0.0.0"), "name one with --advertise"),
        (format!("{plain} --advertise 127.0.0.1:http"), "cannot advertise"),
    ] {
        assert_refused(folder.path(), &flags, cause);
    }
}

#[test]
#[ignore = "needs etcd; run .ci/cluster"]
fn nodes_reach_etcd_with_a_certificate_and_a_password_and_must_share_one_key() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let certify = |name: &str, flags: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key -out {name}.pem {flags}"
        );
        assert!(
            Command::new("openssl")
                .args(line.split(' '))
                .current_dir(&folder)
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    certify("ca", "-subj /CN=ca");
    certify("other", "-subj /CN=other");
    // etcd's gateway takes no certificate with a common name from a user.
    let leaf = "-subj /O=test -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    ["etcd", "node"].into_iter().for_each(|name| certify(name, leaf));
    let urls = [(); 3].map(|()| format!("https://127.0.0.1:{}", free_port()));
    let mut cluster = Cluster::on(Etcd::start_with(|member| {
        let files = [("cert-file", "etcd.pem"), ("key-file", "etcd.key"), ("trusted-ca-file", "ca.pem")];
        let flags = files.map(|(flag, name)| format!("--{flag}={}", path(name)));
        (
            format!(",{}", urls[member]),
            [&flags[..], &["--client-cert-auth".into(), "--bcrypt-cost=4".into()]].concat(),
        )
    }));
    for (call, body) in [
        ("user/add", r#"{"name": "root", "password": "root"}"#),
        ("role/add", r#"{"name": "root"}"#),
        ("user/grant", r#"{"user": "root", "role": "root"}"#),
        ("user/add", r#"{"name": "relay", "password": "hunter2"}"#),
        ("role/add", r#"{"name": "relay"}"#),
        // All keys under "/tickwire/".
        (
            "role/grant",
            r#"{"name": "relay", "perm": {"permType": "READWRITE", "key": "L3RpY2t3aXJlLw==", "range_end": "L3RpY2t3aXJlMA=="}}"#,
        ),
        ("user/grant", r#"{"user": "relay", "role": "relay"}"#),
        ("enable", "{}"),
    ] {
        assert!(
            http(&cluster.etcd.addresses[0], &format!("POST /v3/auth/{call}"), body).contains("200 OK"),
            "{call}"
        );
    }
    fs::write(path("password"), "hunter2\r\n").unwrap();
    fs::write(path("wrong"), "hunter3\n").unwrap();
    fs::write(path("relay.key"), "1".repeat(64)).unwrap();
    let flags = format!(
        "--etcd {} --etcd-ca-file {} --etcd-cert-file {} --etcd-key-file {} --etcd-user relay --etcd-password-file {} --private-key-file {}",
        urls.join(","),
        path("ca.pem"),
        path("node.pem"),
        path("node.key"),
        path("password"),
        path("relay.key"),
    );
    cluster.add_nodes(2, &flags);
    (0..2).for_each(|node| _ = cluster.add(node, node, &config("a")));
    cluster.wait_for_agreement();
    cluster.roll();
    cluster.wait_for_agreement();

    let without_key = flags.split(" --private-key-file").next().unwrap();
    std::thread::scope(|scope| {
        for (flags, cause) in [
            (flags.replace("/password", "/wrong"), "invalid user ID or password"),
            (flags.replace("ca.pem", "other.pem"), "UnknownIssuer"),
            (flags.replace("node.key", "other.key"), "does not go with its key"),
            (flags.replace("relay.key", "new.key"), "is not that of the cluster"),
            (without_key.into(), "give every node a copy of one --private-key-file"),
            (format!("{flags} --etcd-prefix /other"), "permission denied"),
        ] {
            let folder = folder.path();
            scope.spawn(move || assert_refused(folder, &flags, cause));
        }
    });
}
