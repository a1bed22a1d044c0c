use serde_json::{Value, json};
use tickwire::frame_sync::Entry;
use tickwire::frame_sync::replay::Reader;

use crate::Shell;

pub fn sim(flags: &str) -> Value {
    Shell::new().json(format!("sim {flags}").trim_end())
}

/// One figure of every player.
pub fn each(report: &Value, field: &str) -> Vec<u64> {
    report["players"].as_array().unwrap().iter().map(|player| player[field].as_u64().unwrap()).collect()
}

#[track_caller]
pub fn assert_all_agree(report: &Value, players: usize) {
    assert_eq!(report["digest"].as_str().unwrap().len(), 32);
    let digests: Vec<_> = report["players"].as_array().unwrap().iter().map(|it| &it["digest"]).collect();
    assert_eq!(digests, vec![&report["digest"]; players]);
}

#[test]
fn a_clean_run_has_every_figure() {
    let report = sim("--players 3 --frames 600 --seed 7 --delay-ms 40");
    assert_eq!((&report["frames"], &report["desyncs"]), (&json!(600), &json!(0)));
    assert_all_agree(&report, 3);
    for field in ["rollbacks", "replayed_steps", "bytes_up", "bytes_down", "ticks"] {
        assert!(each(&report, field).iter().all(|&value| value > 100), "{field}");
    }
    for field in ["filled_inputs", "resyncs", "off_pace_ticks", "stalls"] {
        assert_eq!(each(&report, field), [0; 3], "{field}");
    }
    assert_eq!(each(&report, "frames"), [600; 3]);
    assert_eq!(report["players"][0]["ping_ms"].as_f64().unwrap().round(), 80.0);
}

#[test]
fn the_smallest_and_the_largest_rooms_end_on_their_frame() {
    for (players, frames) in [(1, 1), (4, 1), (32, 41)] {
        let report = sim(&format!("--players {players} --frames {frames}"));
        assert_eq!(each(&report, "frames"), vec![frames; players]);
        assert_all_agree(&report, players);
    }
}

#[test]
fn the_seed_alone_decides_the_run() {
    let flags = "--frames 300 --jitter-ms 30 --loss 0.1 --duplication 0.1 --reordering 0.1 --drift 0.01";
    let first = sim(&format!("{flags} --seed 5"));
    assert_eq!(first, sim(&format!("{flags} --seed 5 --plot p.svg --record r.tkw")));
    assert_ne!(first["digest"], sim(&format!("{flags} --seed 6"))["digest"]);
}

#[test]
fn a_joiner_plays_the_rest() {
    let report = sim("--players 2 --frames 600 --join-at 300");
    assert_all_agree(&report, 3);
    assert!((240..300).contains(&each(&report, "frames")[2]));
}

#[test]
fn a_joiner_who_is_too_late_is_reported_as_such() {
    let line = "sim --players 2 --frames 100 --join-at 99 --json";
    let watcher = Shell::new().run(line).exits(0, "player 2 came too late").json();
    assert_eq!(each(&watcher, "frames"), [100, 100, 0]);
    let refused = Shell::new().run(&format!("{line} --delay-ms 200")).exits(0, "too late").json();
    assert_eq!(refused["players"][2]["outcome"], "too_late");
    assert_eq!(refused["players"][2]["digest"], Value::Null);
}

#[test]
fn only_the_frozen_are_filled_whichever_seats_they_got() {
    let report = sim("--frames 1200 --jitter-ms 40 --seed 2 --freeze 1:100:2000 --freeze 1:300:20000");
    assert_ne!(each(&report, "seat")[1], 1, "choose a seed that shuffles the seats");
    let filled = each(&report, "filled_inputs");
    assert!((400..500).contains(&filled[1]) && filled.iter().sum::<u64>() == filled[1], "{filled:?}");
    assert_all_agree(&report, 4);
}

#[test]
fn a_player_frozen_across_the_end_still_reaches_it() {
    let report = sim("--players 2 --frames 200 --freeze 0:150:60000");
    assert_eq!(each(&report, "filled_inputs"), [50, 0]);
    assert_all_agree(&report, 2);
}

#[test]
fn one_corrupt_player_of_three_is_repaired() {
    for frame in [0, 100, 399] {
        let report = sim(&format!("--players 3 --frames 400 --corrupt 1:{frame}"));
        assert_eq!((&report["desyncs"], each(&report, "resyncs")), (&json!(1), vec![0, 1, 0]));
        assert_all_agree(&report, 3);
    }
}

#[test]
fn incidents_repeat_and_reach_the_joiner() {
    let report = sim("--players 3 --join-at 100 --corrupt 3:300 --corrupt 3:600 --freeze 3:900:2000");
    assert_eq!((&report["desyncs"], each(&report, "resyncs")), (&json!(2), vec![0, 0, 0, 2]));
    assert!(each(&report, "filled_inputs")[3] > 20);
}

#[test]
fn one_corrupt_player_of_two_is_repaired() {
    for player in 0..2 {
        let report = sim(&format!("--players 2 --frames 3000 --corrupt {player}:100"));
        assert_eq!((&report["desyncs"], each(&report, "resyncs")), (&json!(1), vec![1, 1]));
        assert_all_agree(&report, 2);
    }
}

#[test]
fn one_corrupt_player_does_not_overrule_three_who_are_frozen() {
    let freezes = "--freeze 0:175:2000 --freeze 1:175:2000 --freeze 2:175:2000";
    let report = sim(&format!("--players 4 --frames 600 --corrupt 3:185 {freezes}"));
    assert_eq!((&report["desyncs"], each(&report, "resyncs")), (&json!(1), vec![0, 0, 0, 1]));
    assert_all_agree(&report, 4);
}

#[test]
fn a_dead_network_is_a_fault() {
    let report = Shell::new().run("sim --loss 1 --json").exits(1, "never started").json();
    assert_eq!((&report["frames"], &report["digest"]), (&json!(0), &Value::Null));
}

#[test]
fn the_smallest_packets_carry_a_keyed_game_and_a_joiner() {
    let flags = "--frames 800 --delay-ms 50 --loss 0.1 --join-at 300 --key";
    for mode in ["tagged", "plain"] {
        assert_all_agree(&sim(&format!("--loss 0.1 --packet-bytes 32 --security {mode}")), 4);
    }
    let report = sim(&format!("{flags} --packet-bytes 32"));
    assert_all_agree(&report, 5);
    assert!(each(&report, "frames")[4] > 300);
    assert!(
        each(&report, "bytes_down")[4] > each(&sim(flags), "bytes_down")[4],
        "more packets, more headers"
    );
}

#[test]
fn session_flags_take_effect() {
    let of = |flags: &str, field| each(&sim(&format!("--players 2 {flags}")), field)[0];
    assert_eq!(of("--lockstep", "rollbacks"), 0);
    assert_eq!(of("--input-delay-frames 4", "rollbacks"), 0);
    assert_eq!(of("--drift 0.01", "off_pace_ticks"), 0);
    assert!(of("--drift 0.01 --no-trim", "off_pace_ticks") > 0);
    let [plain, tagged, usual] =
        ["--security plain", "--security tagged", "--seed 1"].map(|it| of(it, "bytes_up"));
    assert!(usual > tagged + 7 * 1200 && tagged > plain + 7 * 1200, "{plain} {tagged} {usual}");
    assert_eq!(of("--plain", "bytes_up"), plain);
    Shell::new().run("sim --security plain --key").exits(2, "cannot prove a --key");
    assert!(of("--state-bytes 16000", "bytes_up") > usual + 2 * 16_000);
    assert!(sim("--bit-rate 40000")["players"][0]["ping_ms"].as_f64() > Some(60.0));
    assert_ne!(
        Shell::new().run("sim --bit-rate 2560 --frames 20").0.status.code(),
        Some(2),
        "the least rate"
    );
}

/// The mean predictions of a duel at 60 Hz.
fn predicted(flags: &str) -> [f64; 2] {
    let report = sim(&format!("--players 2 --tick-hz 60 --frames 1800 {flags}"));
    assert_all_agree(&report, 2);
    [0, 1].map(|player| report["players"][player]["predicted_frames"].as_f64().unwrap())
}

#[test]
fn a_host_predicts_as_much_as_its_guest() {
    for network in
        ["--delay-ms 33", "--delay-ms 50", "--delay-ms 83", "--delay-ms 50 --jitter-ms 6 --loss 0.01"]
    {
        let [host, guest] = predicted(&format!("--host {network}"));
        assert!((host - guest).abs() <= 1.0 && guest > 1.5, "{host} and {guest} with {network}");
    }
    let report = sim("--players 2 --host --delay-ms 50 --jitter-ms 20");
    let [host, guest] = [0, 1].map(|player| report["players"][player]["ping_ms"].as_f64().unwrap());
    assert!(host < 1.0 && guest > 100.0, "{host} and {guest}");
}

#[test]
fn direct_inputs_come_within_half_a_frame_of_a_relay_halfway() {
    for (direct_ms, rough) in [(34, ""), (50, ""), (82, ""), (50, " --jitter-ms 6 --loss 0.01")] {
        let mean = |flags: String| predicted(&(flags + rough)).iter().sum::<f64>() / 2.0;
        let halfway = mean(format!("--delay-ms {}", direct_ms / 2));
        let detour = mean(format!("--delay-ms {direct_ms}"));
        let direct = mean(format!("--delay-ms {direct_ms} --direct-delay-ms {direct_ms}"));
        assert!((direct - halfway).abs() <= 0.5 && detour > halfway + 1.5, "{direct}, {halfway}, {detour}");
    }
}

#[test]
fn input_delay_comes_off_the_prediction_and_can_follow_the_ping() {
    for (flags, delay, left) in [
        ("--input-delay-frames 0", 0, 5.0),
        ("--input-delay-frames 1", 1, 4.0),
        ("--max-input-delay-frames 8", 3, 2.0),
        ("--max-input-delay-frames 2", 2, 3.0),
    ] {
        let flags = format!("--delay-ms 37 {flags}");
        assert_eq!(predicted(&flags).map(f64::round), [left; 2], "{flags}");
        assert_eq!(each(&sim(&format!("--tick-hz 60 {flags}")), "input_delay_frames"), [delay; 4], "{flags}");
    }
}

#[test]
fn a_room_that_waits_fills_nothing_however_long_the_freeze() {
    let report = sim("--players 2 --frames 400 --freeze 1:100:200000 --wait-for-late");
    assert_eq!((each(&report, "frames"), each(&report, "filled_inputs")), (vec![400; 2], vec![0; 2]));
    assert_all_agree(&report, 2);
}

#[test]
fn a_fractional_rate_reaches_the_reports_and_the_replay() {
    let shell = Shell::new();
    let line = "sim --players 2 --tick-hz 10.50001 --frames 630 --record r.tkw";
    assert!(shell.run(line).exits(0, "").text().contains("at 10.5 Hz (1 min 0 s)"));
    assert_eq!(shell.json(line)["tick_hz"], 10.5);
    let replay = shell.json("replay r.tkw");
    assert_eq!((&replay["tick_hz"], &replay["duration_s"]), (&json!(10.5), &json!(60.0)));
    assert!(shell.run("replay r.tkw").text().contains("at 10.5 Hz"));
    assert_eq!(sim("--frames 1 --tick-hz 60.0")["tick_hz"].to_string(), "60");
}

#[test]
fn each_column_drives_its_player_and_rows_repeat() {
    let shell = Shell::new();
    shell.write("in.csv", "p0,p1\n0a0000,0b0000\n0a0001,0b0001\n0a0002,0b0002\n0a0003,0b0003\n");
    assert_eq!(each(&shell.json("sim --inputs in.csv"), "frames"), [4, 4]);

    let report =
        shell.json("sim --inputs in.csv --players 4 --frames 10 --jitter-ms 20 --seed 2 --record r.tkw");
    let (seats, file) = (each(&report, "seat"), shell.read("r.tkw"));
    assert_ne!(seats, [0, 1, 2, 3], "choose a seed that shuffles the seats");
    let mut reader = Reader::owned(&file).unwrap();
    while let Some(entry) = reader.next_entry().unwrap() {
        let Entry::Step(step) = entry else { continue };
        for (&seat, (column, offset)) in seats.iter().zip([(0x0a, 0), (0x0b, 0), (0x0a, 2), (0x0b, 2)]) {
            let row = (step.frame().0 as u8 + offset) % 4;
            assert_eq!(step.input(seat as u8).bytes(), Some(&[column, 0, row][..]));
        }
    }
    assert_eq!(reader.frame().0, 10);
}

#[test]
fn a_trace_begins_with_the_game_and_touches_only_player_0() {
    let shell = Shell::new();
    let rows = (0..60).map(|sec| format!("{},{}\n", sec * 1000, if sec == 1 { 40_000 } else { 20 }));
    shell.write("t.csv", format!("send_ms,rtt_ms\n{}", rows.collect::<String>()));
    let report = shell.json("sim --players 2 --trace t.csv");
    assert_eq!(report["frames"], 1200);
    assert!(matches!(each(&report, "filled_inputs")[..], [traced, 0] if traced > 0));
    assert_eq!(each(&shell.json("sim --players 2 --trace t.csv --frames 15"), "filled_inputs"), [0, 0]);
}

#[test]
fn the_report_and_the_plot_show_every_player() {
    let shell = Shell::new();
    shell.write("p.svg", "x".repeat(1 << 20));
    let run = shell.run("sim --players 2 --frames 200 --join-at 50 --plot p.svg").exits(0, "");
    assert_eq!(run.text().lines().filter(|line| line.ends_with("agreed")).count(), 3);
    assert!(run.0.stderr.is_empty());
    let svg = String::from_utf8(shell.read("p.svg")).unwrap();
    assert_eq!(svg.matches("<polyline").count(), 4 * 3);
    assert!(svg.ends_with("</svg>\n"));
}

#[test]
fn bad_usage_names_its_cause() {
    let shell = Shell::new();
    shell.write("bad.csv", "send_ms,rtt_ms\n0,20\n10,slow\n");
    for (flags, cause) in [
        ("--players 0", "1..=32"),
        ("--frames 100000001", "1..=100000000"),
        ("--delay-ms -1", "0..=2000"),
        ("--loss 5", "from 0 to 1"),
        ("--loss NaN", "from 0 to 1"),
        ("--packet-bytes 31", "32..=1200"),
        ("--input-delay-frames 10", "from 0 to 9"),
        ("--max-input-delay-frames 10", "--max-input-delay-frames at 20 Hz"),
        ("--max-input-delay-frames 1 --input-delay-frames 2", "is less than"),
        ("--tick-hz 9.99", "from 10 to 120"),
        ("--tick-hz NaN", "from 10 to 120"),
        ("--direct-delay-ms 10 --packet-bytes 79", "--packet-bytes with --direct-delay-ms"),
        ("--host --trace bad.csv", "cannot be used with"),
        ("--plain --security tagged", "cannot be used with"),
        ("--radio --security encrypted", "choose tagged or plain"),
        ("--radio --packet-bytes 100", "cannot be used with"),
        ("--radio --bit-rate 9600", "cannot be used with"),
        ("--radio --direct-delay-ms 1", "cannot be used with"),
        ("--kill-host 1200", "frames are 0 to 1199"),
        ("--players 1 --kill-host 5", "leaves nobody"),
        ("--players 2 --kill-host 9 --kill-host 5 --join-at 20", "--kill-host 9 leaves nobody"),
        ("--players 32 --join-at 5", "a free seat"),
        ("--frames 100 --join-at 100", "frames are 0 to 99"),
        ("--freeze 1:2", "three whole numbers"),
        ("--freeze 0:1:1000000 --freeze 0:2:1000000", "30 minutes"),
        ("--join-at 50 --freeze 4:10:100", "before --join-at"),
        ("--corrupt 4:10", "players are 0 to 3"),
        ("--trace bad.csv", "line 3"),
        ("--inputs missing.csv", "missing.csv"),
        ("--frames 100000000 --record new.tkw --plot missing/p.svg", "missing/p.svg"),
    ] {
        assert_eq!(shell.run(&format!("sim {flags}")).exits(2, cause).text(), "");
    }
    assert!(!shell.path("new.tkw").exists());
}

#[test]
fn no_output_overwrites_an_input_or_the_other_output() {
    let shell = Shell::new();
    shell.write("in.csv", "p0\n01\n");
    std::fs::hard_link(shell.path("in.csv"), shell.path("alias")).unwrap();
    shell.run("sim --inputs in.csv --record ./in.csv").exits(2, "would overwrite the file of --inputs");
    shell.run("sim --inputs in.csv --plot alias").exits(2, "would overwrite the file of --inputs");
    shell.run("sim --record in.csv --plot in.csv").exits(2, "would overwrite the file of --record");
    assert_eq!(shell.read("in.csv"), b"p0\n01\n");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_stops_the_run() {
    Shell::new().run("sim --frames 100000000 --record /dev/full").exits(2, "cannot write --record");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Shell::new().command("sim --frames 10").stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}
