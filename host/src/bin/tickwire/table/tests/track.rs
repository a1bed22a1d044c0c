//! Track files, as people save them and as they spoil them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{assert_refused, read_named};
use crate::table::{TimeUnit, Track, read_track};

fn read(content: &str, unit: Option<TimeUnit>) -> Result<Track, String> {
    read_named(|source| read_track(source, unit), "", content)
}

#[test]
fn tracks_read_the_same_however_they_are_saved() {
    let samples = [(0, [1.5, -2.0, 0.125]), (1250, [1234.0, 0.0, 3.0])];
    let samples = samples.map(|(ms, position)| (std::time::Duration::from_millis(ms), position)).to_vec();
    for (text, unit) in [
        ("t_ms,x,y,z\n0,1.5,-2,0.125\n1250,1234,0,3\n", None),
        ("Lap 3\n\nTime (s);X (m);Y (m);Z (m)\r\n10;1,5;-2;0,125\r\n11,250;1.234;0;3\r\n", None),
        ("# t_ms x y z\n0 1.5 -2 0.125\n1250 1234 0 3\n", None),
        ("pos_z,frame,Position.X,y_pos,timestamp_us\n0.125,1,1.5,-2,5\n3,2,1234,0,1250005\n", None),
        (
            "time,x,y,z,pos_x\n1700000000000,1.5,-2,0.125,9\n1700000001250,1234,0,3,9\n",
            Some(TimeUnit::Millis),
        ),
        ("time,t_ms,x,y,z\n9:00,-250,1.5,-2,0.125\n9:00,-250,1.5,-2,0.125\n9:01,1000,1234,0,3\n", None),
    ] {
        assert_eq!(read(text, unit), Ok(Track { is_flat: false, samples: samples.clone() }), "{text}");
    }
    for text in
        ["t_ms,x,y\n0,1,2\n1,3,4\n", "t_ms,x,y,z\n0,1,2,\n1,3,4\n", ",t_ms,x,y,note\n0,0,1,2,go\n1,1,3,4\n"]
    {
        let flat = read(text, None).unwrap();
        assert_eq!((flat.is_flat, flat.samples[1].1), (true, [3.0, 4.0, 0.0]));
    }
}

#[test]
fn what_needs_a_guess_is_refused() {
    for (text, unit, cause) in [
        ("t,x,y\n0,0,0\n1,1,1", None, "does not state its unit"),
        ("ts,x,y\n0,0,0\n1,1,1", None, "does not state its unit"),
        ("t_ms,x,y\n0,0,0\n1,1,1", Some(TimeUnit::Seconds), "another unit"),
        ("t,time,x,y\n0,0,0,0\n1,1,1,1", Some(TimeUnit::Seconds), "several columns"),
        ("frame,x,y\n0,0,0\n1,1,1", None, "no column of times"),
        ("0,0,0\n1,1,1", None, "put a header row"),
        ("t_ms,x,y,z_mm\n0,0,0,0\n1,1,1,1", None, "\"z_mm\" has numbers; name the columns with --columns"),
        ("t_ms,alt,x,y\n0,,0,0\n1,1,1,1", None, "\"alt\" has numbers"),
        ("t (\u{fffd}s),x,y\n0,0,0\n1,1,1", None, "no column of times"),
        ("# ts,x,y\n0,0,0\n1,1,1", None, "does not state its unit"),
        ("t_ms,pos_x,loc_x,y\n0,0,0,0", None, "two columns are named x"),
        ("t_ms,x,y\n5,0,0\n5,0,0", None, "at least two"),
        ("t_ms,x,y\n5,0,0\n4,0,0", None, "line 3: \"4\" in column \"t_ms\" is earlier"),
        ("t_ms,x,y\n5,0,0\n5,0,1", None, "one object"),
        ("t_ms,x,y\n0,0,0\n86400001,0,0", None, "24 hours"),
        ("t_ms,x,y\n-1e308,0,0\n1e308,0,0", None, "24 hours"),
        ("t_ms,x,y,z\n0,0,0,\n1,0,0,0", None, "is not a number"),
        ("t_ms,x,y\n0,0,0\n1,NaN,0", None, "is not a number"),
        ("t_ms,x,y\n0,0,0\n1,3.4e38,0", None, "over the limit"),
    ] {
        let message = read(text, unit).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn columns_with_other_names_are_read_once_the_user_names_them() {
    let (solid, flat) =
        (read("t_ms,x,y,z\n0,1,2,3\n500,4,5,6\n", None), read("t_ms,x,y\n0,1,2\n500,4,5\n", None));
    for (columns, unit, text, expected) in [
        ("t_ms,x,y,alt", None, "t_ms,x,y,alt\n0,1,2,3\n500,4,5,6\n", &solid),
        ("t_ms,x,y", None, "t_ms,x,y,speed\n0,1,2,3\n500,4,5,6\n", &flat),
        (
            "timestamp,tx,ty,tz",
            Some(TimeUnit::Seconds),
            "# ground truth\n# timestamp tx ty tz qw\n1305031098.25 1 2 3 1\n1305031098.75 4 5 6 1\n",
            &solid,
        ),
        (
            "timestamp [ns],p_RS_R_x [m],p_RS_R_y [m]",
            None,
            "#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m]\n1403636580000000000,1,2\n1403636580500000000,4,5\n",
            &flat,
        ),
    ] {
        assert_refused(read(text, unit), "--columns");
        assert_eq!(&read_named(|source| read_track(source, unit), columns, text), expected, "{text}");
    }
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_a_sound_track_or_one_printable_line(
        file in "(t_ms,x,y|y,x,time_s)\n(([0-3]|[-01e.,;\" é\0]{0,4}),[0-9],[0-9]\n){0,4}",
    ) {
        match read(&file, None) {
            Ok(Track { samples, .. }) => assert!(samples.len() > 1 && samples.is_sorted_by(|a, b| a.0 < b.0)),
            Err(message) => assert!(!message.contains(char::is_control), "{message:?}"),
        }
    }
}
