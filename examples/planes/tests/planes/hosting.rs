//! Separate processes that host their room themselves, over loopback.

use crate::pilot::Pilot;
use crate::support::Folder;

/// A host and two guests, who have played together for a while.
fn room(host_flags: &str, guest_flags: &str) -> (Pilot, [Pilot; 2]) {
    let mut host = Pilot::start(&format!("--host 127.0.0.1:0{host_flags}"));
    let hosting = host.expect("hosting");
    let pin = hosting["key"].as_str().map_or(String::new(), |key| format!("{key}@"));
    let address = hosting["address"].as_str().unwrap();
    let mut guests = [(); 2].map(|()| Pilot::start(&format!("--join {pin}{address}{guest_flags}")));
    for guest in &mut guests {
        while guest.expect("status")["status"] != "playing" {}
        guest.expect("checkpoint");
    }
    check_agreement(&mut guests);
    (host, guests)
}

/// All have one digest at the last checkpoint that they share, which is one that is yet to come.
fn check_agreement(pilots: &mut [Pilot]) {
    let new = pilots.iter().map(Pilot::frame).max().unwrap() + 60;
    let last = (new..).find(|frame| {
        pilots.iter_mut().for_each(|pilot| pilot.play_to(*frame));
        pilots.iter().all(|pilot| pilot.digests.contains_key(frame))
    });
    let digests: Vec<_> = pilots.iter().map(|pilot| &pilot.digests[&last.unwrap()]).collect();
    assert!(digests.iter().all(|digest| *digest == digests[0]), "{digests:?}");
}

#[test]
fn two_guests_play_on_when_their_host_is_killed() {
    let (mut host, mut guests) = room("", " --lag-ms 20 --loss 0.03");
    host.process.kill().unwrap();
    for guest in &mut guests {
        guest.expect_once("silent");
        guest.expect_once("host");
    }
    check_agreement(&mut guests);
}

#[cfg(unix)]
#[test]
fn a_host_that_quits_hands_over_and_leaves_a_whole_recording() {
    let (folder, flags) = (Folder::new(), " --key wings --security tagged --direct");
    let (mut host, mut guests) = room(&format!("{flags} --record {}", folder.path("match").display()), flags);
    host.signal(libc::SIGTERM);
    assert!(host.process.wait().unwrap().success());
    guests.iter_mut().for_each(|guest| guest.expect_once("host"));
    check_agreement(&mut guests);
    assert_eq!(folder.result("--replay match")["cut_off"], false);
}

#[cfg(unix)]
#[test]
fn a_host_that_was_replaced_in_a_stall_comes_back_and_records_a_second_file() {
    let folder = Folder::new();
    folder.write("match.2", b"Remember the milk.");
    let (host, [first, second]) = room(&format!(" --record {}", folder.path("match").display()), "");
    let mut pilots = [first, second, host];
    pilots[2].signal(libc::SIGSTOP);
    pilots[0].expect_once("host");
    pilots[2].signal(libc::SIGCONT);
    pilots[2].expect_once("rewound");
    check_agreement(&mut pilots);
    pilots[2].signal(libc::SIGTERM);
    assert!(pilots[2].process.wait().unwrap().success());
    for file in ["match", "match.3"] {
        assert_eq!(folder.result(&format!("--replay {file}"))["cut_off"], false);
    }
    assert_eq!(folder.read("match.2"), b"Remember the milk.");
}

#[test]
fn flags_that_do_not_go_with_hosting_are_refused() {
    let folder = Folder::new();
    folder.assert_fails("--host nowhere", 2, "IP:PORT");
    for flags in ["--join 127.0.0.1:1", "--connect 127.0.0.1:1", "--resume token", "--token abc", "--seed 2"]
    {
        folder.assert_fails(&format!("--host 127.0.0.1:0 {flags}"), 2, "cannot be used with");
    }
}
