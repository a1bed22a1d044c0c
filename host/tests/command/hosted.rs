//! `tickwire sim` with players who host: `--radio` and `--kill-host`.

use serde_json::{Value, json};

use crate::Shell;
use crate::sim::{assert_all_agree, each, sim};

/// Checks that the others agree, and gives the numbers of the players who were killed.
#[track_caller]
fn killed(report: &Value) -> Vec<usize> {
    let (players, is_killed) =
        (report["players"].as_array().unwrap(), |it: &Value| it["outcome"] == "killed");
    for player in players {
        assert_eq!(&player["digest"], if is_killed(player) { &Value::Null } else { &report["digest"] });
    }
    (0..players.len()).filter(|&number| is_killed(&players[number])).collect()
}

fn handovers(report: &Value) -> Vec<u64> {
    report["handovers_ms"].as_array().unwrap().iter().map(|it| it.as_u64().unwrap()).collect()
}

#[test]
fn players_on_a_radio_elect_a_host_and_fill_nothing() {
    for players in [1, 2, 4, 8] {
        let report = sim(&format!("--radio --players {players} --frames 400"));
        assert_all_agree(&report, players);
        assert_eq!(
            (each(&report, "frames"), each(&report, "filled_inputs")),
            (vec![400; players], vec![0; players])
        );
        assert_eq!(report["handovers_ms"], json!([]));
    }
}

#[test]
fn the_air_is_reported_and_tags_take_some_of_it() {
    let share = |flags: &str| sim(&format!("--radio {flags}"))["air_share"].as_f64().unwrap();
    let (plain, tagged) = (share("--plain"), share(""));
    assert!(0.01 < plain && plain < tagged && tagged < 0.05, "{plain} {tagged}");
    assert_eq!(share("--security tagged"), tagged);
    let crowd = sim("--radio --players 8 --frames 100");
    assert!((1..crowd["radio_frames"].as_u64().unwrap()).contains(&crowd["collisions"].as_u64().unwrap()));
    assert_eq!(sim("--frames 1")["air_share"], Value::Null);
}

#[test]
fn four_players_survive_two_hosts_within_2_s_each() {
    for flags in
        ["", "--host --plain", "--tick-hz 60", "--radio", "--radio --host --plain", "--radio --tick-hz 60"]
    {
        let report = sim(&format!("--frames 600 --loss 0.03 --kill-host 400 --kill-host 200 {flags}"));
        let (killed, handovers) = (killed(&report), handovers(&report));
        assert!(killed.len() == 2 && (killed[0] == 0 || flags.contains("radio") && !flags.contains("host")));
        assert!(matches!(handovers[..], [500..=2000, 500..=2000]), "{flags}: {handovers:?}");
        assert_eq!((&report["frames"], &report["desyncs"]), (&json!(600), &json!(0)));
        for field in ["rollbacks", "bytes_up", "bytes_down", "ticks"] {
            assert!(each(&report, field).iter().all(|&value| value > 20), "{flags}: {field}");
        }
        let filled = each(&report, "filled_inputs");
        assert!(
            (0..4).all(|player| (filled[player] > 100) == killed.contains(&player)),
            "{flags}: {filled:?}"
        );
    }
}

#[test]
fn a_host_may_be_killed_on_the_first_or_last_frame_and_its_heir_at_once() {
    for (flags, kills) in [("0", 1), ("99", 1), ("50 --kill-host 50", 2), ("99 --radio", 1)] {
        let report = sim(&format!("--frames 100 --kill-host {flags}"));
        assert_eq!((killed(&report).len(), handovers(&report).len()), (kills, kills), "{flags}");
    }
}

#[test]
fn a_lone_guest_waits_for_the_timeout_and_is_told_why() {
    for flags in ["", " --radio"] {
        let line = format!("sim --players 2 --frames 200 --kill-host 100 --json{flags}");
        let report = Shell::new().run(&line).exits(0, "the room's timeout of 15 s").json();
        assert!(killed(&report).len() == 1 && matches!(handovers(&report)[..], [15_000..18_000]));
    }
}

#[test]
fn the_other_incidents_go_on_under_an_heir() {
    for flags in ["", "--radio --host"] {
        let report =
            sim(&format!("--kill-host 100 --join-at 100 --corrupt 2:600 --freeze 4:800:2000 {flags}"));
        assert_eq!((killed(&report), &report["desyncs"]), (vec![0], &json!(1)));
        assert_eq!(each(&report, "resyncs"), [0, 0, 1, 0, 0]);
        assert!(each(&report, "frames")[4] > 600 && each(&report, "filled_inputs")[4] > 20);
    }
}

#[test]
fn a_frozen_host_is_replaced_and_its_lost_frames_are_not_in_the_log() {
    let report = sim("--radio --host --frames 400 --freeze 0:100:3000");
    assert_all_agree(&report, 4);
    assert!(matches!(each(&report, "filled_inputs")[..], [(20..), 0, 0, 0]));
}

#[test]
fn the_network_flags_reach_a_room_that_the_players_host() {
    let last = |flags: &str, field: &str| {
        sim(&format!("--frames 600 --kill-host 20 --delay-ms 60 {flags}"))["players"][3][field]
            .as_f64()
            .unwrap()
    };
    assert_eq!(last("", "ping_ms").round(), 120.0);
    assert!(last("--direct-delay-ms 10", "predicted_frames") < last("", "predicted_frames") - 0.3);
    assert!(last("--no-trim --drift 0.01", "off_pace_ticks") > last("--no-trim", "off_pace_ticks"));
    assert!(sim("--radio --host --frames 100 --delay-ms 10")["players"][1]["ping_ms"].as_f64() > Some(20.0));

    let shell = Shell::new();
    shell.write("t.csv", "send_ms,rtt_ms\n0,300\n60000,300\n");
    let report = shell.json("sim --trace t.csv --frames 300 --kill-host 299");
    assert!(report["players"][3]["predicted_frames"].as_f64() > Some(3.0));
}

#[test]
fn one_replay_and_one_plot_span_all_hosts_and_change_nothing() {
    for flags in ["", " --radio"] {
        let (shell, line) = (Shell::new(), format!("sim --kill-host 300 --kill-host 700 --loss 0.03{flags}"));
        let report = shell.json(&format!("{line} --record r.tkw --plot p.svg"));
        assert_eq!(report, shell.json(&line));
        let replay = shell.json("replay r.tkw");
        assert_eq!((&replay["frames"], &replay["digest"]), (&json!(1200), &report["digest"]));
        assert_eq!(String::from_utf8(shell.read("p.svg")).unwrap().matches("<polyline").count(), 4 * 4);
        assert!(shell.run(&line).text().contains("2 of 2 survivors ended"));
    }
}
