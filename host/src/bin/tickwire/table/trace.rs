//! Recorded round-trip times.

use std::time::Duration;

use super::TableError;
use super::reader::{Format, Source, Table};
use super::time_unit::TimeUnit;

const FORMAT: Format = Format {
    names: &["send_ms", "rtt_ms"],
    alias: |_| None,
    flag: "--trace-columns SEND_MS,RTT_MS",
    counts: 2..=2,
};
const MAX_LENGTH: Duration = Duration::from_secs(30 * 86_400);
const MAX_ROUND_TRIP: Duration = Duration::from_secs(10 * 60);

/// Reads a `send_ms,rtt_ms` file as (send time, round trip) pairs, to the nearest microsecond.
///
/// There is at least one pair. Send times start at zero, and never decrease.
///
/// # Errors
///
/// A file over 256 MiB or 30 days, a round trip over 10 minutes, or anything that cannot be read without a guess.
pub fn read_trace(source: Source<'_>) -> Result<Vec<(Duration, Duration)>, TableError> {
    let (table, columns) = Table::open(source, &FORMAT)?;
    let [(send, send_unit), (rtt, rtt_unit)] = [columns[0], columns[1]]
        .map(|column| (column, table.time_unit(column).unwrap_or(TimeUnit::Millis).micros()));
    let (mut start, mut latest, mut latest_line) = (None, 0.0, 0);
    let samples = table.read_rows(|row| {
        let written = row.number(send)?;
        let sent = ((written - *start.get_or_insert(written)) * send_unit).round();
        let trip = (row.number(rtt)? * rtt_unit).round();
        let fix = "give the round trip in milliseconds, or delete the row";
        if sent < latest {
            let problem = format!("is earlier than the time on line {latest_line}");
            Err(row.error(send, &problem, "sort the rows by send time"))
        } else if sent > MAX_LENGTH.as_micros() as f64 {
            let fix = "check the unit, or use a part of the trace";
            Err(row.error(send, "is over the limit of 30 days after the first", fix))
        } else if trip < 0.0 {
            Err(row.error(rtt, "is negative", fix))
        } else if trip > MAX_ROUND_TRIP.as_micros() as f64 {
            Err(row.error(rtt, "is over the limit of 10 minutes", fix))
        } else {
            (latest, latest_line) = (sent, row.line());
            Ok((Duration::from_micros(sent as u64), Duration::from_micros(trip as u64)))
        }
    })?;
    if samples.len() > 1 && latest == 0.0 {
        let fix = "write all of their digits (a spreadsheet rounds Unix times to the likes of 1.7E+12)";
        return Err(table.header_error("all rows have the same send time", fix));
    }
    Ok(samples)
}
