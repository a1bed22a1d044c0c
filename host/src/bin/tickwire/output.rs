//! Writing to pipes that may be closed, and to terminals that obey what they are sent.

use std::fmt::Display;
use std::io::{self, Write};

use serde_json::Value;

use crate::failure::{Failure, Result};

/// Prints a line and flushes it. A reader that has gone away is no failure.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match writeln!(stdout, "{text}").and_then(|()| stdout.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::input(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error.
pub fn tell(level: &str, message: impl Display) {
    // There is nowhere left to report a failure.
    _ = writeln!(io::stderr(), "{level}: {message}");
}

/// One line of printable ASCII, since JSON lets Unicode's own controls and line breaks through.
pub fn json_line(value: &Value) -> String {
    let mut line = String::new();
    for unit in value.to_string().encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => line.push(byte.into()),
            _ => line.push_str(&format!("\\u{unit:04x}")),
        }
    }
    line
}

/// "1 frame", "2 frames".
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// A tick rate. A whole one has no decimal point, so that it can be read as an integer.
pub fn json_rate(hz: f64) -> Value {
    if hz.fract() == 0.0 { (hz as u64).into() } else { hz.into() }
}

/// The time that `frames` take, as "4.5 s", "2 min 5 s" or "1 h 0 min 7 s".
pub fn play_time(frames: u64, tick_hz: f64) -> String {
    let time = frames as f64 / tick_hz;
    match time as u64 {
        ..60 => format!("{time:.1} s"),
        secs @ 60..3600 => format!("{} min {} s", secs / 60, secs % 60),
        secs => format!("{} h {} min {} s", secs / 3600, secs / 60 % 60, secs % 60),
    }
}
