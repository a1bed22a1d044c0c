//! Files in any encoding into each CSV reader: what is read keeps its promises, and an error is one safe line.
#![no_main]

// The command reads more of it than this does.
#[allow(dead_code, unused_imports)]
#[path = "../../../../host/src/bin/tickwire/table/mod.rs"]
mod table;

use std::io::Write;

use table::{Source, TimeUnit, read_inputs, read_trace, read_track};
use tempfile::NamedTempFile;
use tickwire_fuzz::{Tape, note_depth, target};

target!(run, seeds);

fn run(input: &[u8]) {
    let (mut tape, mut file) = (Tape(input), NamedTempFile::new().unwrap());
    let choice = tape.byte();
    file.write_all(tape.0).unwrap();
    let names = ["a", "b", "c", "d"].map(String::from);
    let source = Source { path: file.path(), columns: &names[..usize::from(choice / 4) % 5] };
    let result = match choice % 4 {
        0 => {
            read_trace(source).map(|trace| assert!(!trace.is_empty() && trace.is_sorted_by_key(|row| row.0)))
        }
        1 => read_inputs(source).map(|frames| {
            let (players, len) = (frames[0].len(), frames[0][0].len());
            assert!(
                frames.iter().all(|frame| frame.len() == players && frame.iter().all(|it| it.len() == len))
            );
        }),
        unit => read_track(source, (unit == 3).then_some(TimeUnit::Seconds)).map(|track| {
            assert!(track.samples.len() > 1 && track.samples[0].0.is_zero());
            assert!(track.samples.is_sorted_by(|earlier, later| earlier.0 < later.0));
            assert!(track.samples.iter().flat_map(|sample| sample.1).all(f64::is_finite));
        }),
    };
    note_depth(result.is_ok());
    if let Err(error) = result {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let files = [
        (0, "send_ms,rtt_ms\n0,20.5\n\"1,000\",3e1\n"),
        (0, "\u{FEFF}sep=;\r\nA title\r\nRTT (ms);Send ms;\r\n1.234;0,5\r\n\r\n2,5;1 000\r\n"),
        (1, "p0,p1\n00ff,0x0102\n=\"0001\",'0a 0b\n"),
        (2, "t_ms\tpos_x\tLocation.Y\tz (m)\n0\t1\t−2\t\n50\t1.5\t2\t\n"),
        (19, "# a b c d\n0  1 2 3\n# note\n1\t2 3 4\n"),
        (3, "time|x|y|z\n1.5|0|0|1\n2|1’000|0|1\n2|1’000|0|1\n"),
    ];
    let utf16 = |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let both =
        |(choice, text): (u8, &str)| [text.into(), utf16(text)].map(|bytes| [vec![choice], bytes].concat());
    files.into_iter().flat_map(both).collect()
}
