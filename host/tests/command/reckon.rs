//! `tickwire reckon`.

use serde_json::{Value, json};

use crate::Shell;

/// 30 s at 50 Hz.
fn track(header: &str, position: impl Fn(f64) -> Vec<f64>) -> String {
    let row = |ms: u32| {
        let cells: Vec<_> =
            position(f64::from(ms) / 1000.0).iter().map(|part| format!("{part:.4}")).collect();
        format!("{ms},{}\n", cells.join(","))
    };
    format!("{header}\n{}", (0..=30_000).step_by(20).map(row).collect::<String>())
}

/// 10 units a second on a radius of 20, in units of `size`.
fn circle(size: f64, centre: f64) -> String {
    track("t_ms,x,y", |t| [(t / 2.0).cos(), (t / 2.0).sin()].map(|it| centre + 20.0 * size * it).into())
}

fn shell_with(track: &str) -> Shell {
    let shell = Shell::new();
    shell.write("track.csv", track);
    shell
}

fn number(report: &Value, name: &str) -> f64 {
    report[name].as_f64().unwrap()
}

#[test]
fn a_circle_takes_the_pdus_that_geometry_predicts() {
    let shell = shell_with(&circle(1.0, 0.0));
    let [fpw, fvw, auto] = ["fpw", "fvw", "auto"]
        .map(|model| shell.json(&format!("reckon track.csv --threshold 0.5 --model {model}")));
    // A tangent is 0.5 out after 0.45 s.
    assert!((2.1..2.6).contains(&number(&fpw, "pdus_per_s")), "{fpw}");
    assert!((10.9..=11.0).contains(&number(&fpw, "bytes_per_pdu")), "{fpw}");
    assert_eq!((&fpw["dimensions"], &fpw["duration_s"]), (&json!(2), &json!(30.0)));
    for better in [&fvw, &auto] {
        assert!(number(better, "pdus") < 0.6 * number(&fpw, "pdus"), "{better}");
    }
    for report in [fpw, fvw, auto] {
        assert!((0.05..0.3).contains(&number(&report, "mean_error")), "{report}");
    }
}

#[test]
fn an_object_at_rest_costs_only_heartbeats() {
    let shell = shell_with(&track("t_ms,x,y,z", |_| vec![1.0, 2.0, 3.0]));
    let report = shell.json("reckon track.csv --plot still.svg");
    assert_eq!(
        ["pdus", "bytes", "max_error", "dimensions"].map(|it| number(&report, it)),
        [7.0, 77.0, 0.0, 3.0]
    );
    let run = shell.run("reckon track.csv").exits(0, "");
    assert!(run.text().contains("7 PDUs, 0.23 a second"), "{}", run.text());
}

#[test]
fn the_format_follows_the_units_and_the_place() {
    let run =
        |track: String, flags| shell_with(&track).json(&format!("reckon track.csv --model fvw {flags}"));
    let metres = run(circle(1.0, 0.0), "--threshold 0.5");
    assert_eq!(metres["format"]["position"], json!({ "range": 1024.0, "step": 0.0625 }));
    let far_out = run(circle(1.0, 5_400_000.0), "--threshold 0.5");
    assert_eq!(far_out["origin"], json!([5_400_000.0, 5_400_000.0, 0.0]));
    for other in [
        far_out,
        run(circle(100.0, 0.0), "--threshold 50"),
        run(circle(0.1, 0.0), "--threshold 0.05"),
        run(circle(10_000.0, 0.0), "--scale 0.0001"),
    ] {
        assert!((number(&other, "pdus") / number(&metres, "pdus") - 1.0).abs() < 0.2, "{other} and {metres}");
    }
    let fine = run(circle(1000.0, 0.0), "--threshold 0.001 --tick-hz 333");
    assert_eq!(fine["format"]["position"]["step"], 1.0 / 8192.0);
    assert!(number(&run(circle(1500.0, 0.0), "--threshold 1000"), "mean_error") < 1000.0);
}

#[test]
fn a_bad_link_costs_accuracy_and_a_smoother_buys_smoothness() {
    let shell = shell_with(&circle(1.0, 0.0));
    let run = |flags| shell.json(&format!("reckon track.csv --model fpw {flags}"));
    let (plain, cubic) = (run("--delay-ms 0"), run("--smoother cubic"));
    assert!(number(&cubic, "rms_acceleration") < number(&plain, "rms_acceleration") / 5.0, "{cubic}");
    for flags in ["--delay-ms 200", "--jitter-ms 400", "--loss 0.3"] {
        assert!(number(&run(flags), "mean_error") > 1.5 * number(&plain, "mean_error"), "{flags}");
    }
    assert_eq!(run("--loss 1 --plot lost.svg")["mean_error"], Value::Null);
}

#[test]
fn the_plot_has_the_paths_and_the_comparison_and_spares_the_track() {
    let shell = shell_with(&circle(1.0, 0.0));
    let report = shell.json("reckon track.csv --model turn --plot out.svg");
    let svg = String::from_utf8(shell.read("out.svg")).unwrap();
    // Two paths; the error and the threshold; three figures for each of four models.
    assert_eq!(svg.matches("<polyline").count(), 2 + 2 + 12);
    assert_eq!(svg.matches("<circle").count() as f64, number(&report, "pdus") + 1.0);
    assert!(svg.contains("Bandwidth against threshold") && !svg.contains("NaN"));
    shell.run("reckon track.csv --plot track.csv").exits(2, "would overwrite");
    assert_eq!(shell.read("track.csv"), circle(1.0, 0.0).as_bytes());
}

#[test]
fn bad_input_is_named() {
    for (track, flags, cause) in [
        ("t_ms,x,y\n0,0,0\n100,1,1", "--threshold -1", "from 0.001 to 1000"),
        ("t_ms,x,y\n0,0,0\n100,1,1", "--threshold NaN", "from 0.001 to 1000"),
        ("t_ms,x,y\n0,0,0\n100,1,1", "--model rvb", "possible values"),
        ("t_ms,x,y\n0,0,0\n100,1,1", "--plot missing/out.svg", "cannot write --plot"),
        ("t_ms,x,y\n0,0,0\n100,1,oops", "--json", "line 3"),
        ("t_ms,x,y\n0,0,0\n1.5,1,1", "--json", "less than one tick"),
        ("t_ms,x,y\n0,0,0\n100,70000,1", "--json", "--scale"),
        ("time_s,x,y\n0,0,0\n80000,1,1", "--tick-hz 1000", "the limit is 10000000"),
        ("time,x,y\n0,0,0\n100,1,1", "--json", "--time-unit"),
    ] {
        assert_eq!(shell_with(track).run(&format!("reckon track.csv {flags}")).exits(2, cause).text(), "");
    }
}

#[test]
fn a_third_axis_with_another_name_is_read_only_when_it_is_named() {
    let shell = shell_with(&track("t_ms,x,y,alt", |t| vec![0.0, 0.0, t]));
    shell.run("reckon track.csv").exits(2, "\"alt\"");
    assert_eq!(shell.json("reckon track.csv --columns t_ms,x,y,alt")["dimensions"], 3);
    assert_eq!(shell.json("reckon track.csv --columns t_ms,x,y")["dimensions"], 2);
}
