//! Recorded positions of one object.

use std::time::Duration;

use super::error::{TableError, quoted};
use super::reader::{Format, Row, Source, Table};
use super::time_unit::TimeUnit;

const FORMAT: Format =
    Format { names: &["x", "y"], alias: axis, flag: "--columns TIME,X,Y[,Z]", counts: 3..=4 };
const MAX_LENGTH: Duration = Duration::from_secs(24 * 3600);
const MAX_ROWS: usize = 10_000_000;
const MAX_COORDINATE: f64 = 1e12;

/// Where an object was.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    /// Whether the file has no z, which is then zero.
    pub is_flat: bool,
    /// At least two, in rising times that start at zero.
    pub samples: Vec<(Duration, [f64; 3])>,
}

/// Reads a `t_ms,x,y` or `t_ms,x,y,z` file, with times to the nearest microsecond.
///
/// `unit` is that of a column of times whose name states none.
///
/// # Errors
///
/// A file over 256 MiB, 10 million rows or 24 hours, or anything that cannot be read without a guess.
pub fn read_track(source: Source<'_>, unit: Option<TimeUnit>) -> Result<Track, TableError> {
    let (mut table, columns) = Table::open(source, &FORMAT)?;
    let (time, x, y, z) = match columns[..] {
        [x, y] => (time_column(&table)?, x, y, z_column(&table, [x, y])?),
        _ => (columns[0], columns[1], columns[2], columns.get(3).copied()),
    };
    let (z, unit) = (z.filter(|&z| !table.is_blank(z)), time_unit(&table, time, unit)?);
    table.require(z.into_iter().chain([time]));
    let (mut start, mut previous, mut count) = (None, None, 0);
    let mut samples = table.read_rows(|row| {
        let written = row.number(time)?;
        let micros = ((written - *start.get_or_insert(written)) * unit.micros()).round();
        let position = [coordinate(row, x)?, coordinate(row, y)?, z.map_or(Ok(0.0), |z| coordinate(row, z))?];
        count += 1;
        let (problem, fix) = match previous.replace((micros, position, row.line())) {
            Some((latest, _, line)) if micros < latest => {
                (format!("is earlier than the time on line {line}"), "sort the rows by time")
            }
            Some((latest, place, line)) if micros == latest && position != place => (
                format!("repeats the time on line {line} with another position"),
                "keep the rows of one object, and write times with more digits",
            ),
            _ if micros > MAX_LENGTH.as_micros() as f64 => (
                "is over the limit of 24 hours after the first".into(),
                "check the unit, or use a part of the track",
            ),
            _ if count > MAX_ROWS => {
                (format!("is past the limit of {MAX_ROWS} rows"), "use a part of the track")
            }
            _ => return Ok((Duration::from_micros(micros as u64), position)),
        };
        Err(row.error(time, &problem, fix))
    })?;
    samples.dedup();
    if samples.len() < 2 {
        return Err(table.header_error("only one time follows the header", "give at least two"));
    }
    Ok(Track { is_flat: z.is_none(), samples })
}

/// The axis that the likes of `pos_x`, `Location.Y` and `z (m)` mean.
fn axis(key: &str) -> Option<&'static str> {
    const WORDS: [&str; 5] = ["", "pos", "position", "loc", "location"];
    let key = key.strip_suffix('m').unwrap_or(key);
    ["x", "y", "z"].into_iter().find(|&axis| {
        let word = key.strip_prefix(axis).or(key.strip_suffix(axis));
        word.is_some_and(|word| WORDS.contains(&word))
    })
}

/// Without a z, any other numbers could be heights, and only the user knows.
fn z_column(table: &Table<'_>, [x, y]: [usize; 2]) -> Result<Option<usize>, TableError> {
    if let Some(z) = table.column("z")? {
        return Ok(Some(z));
    }
    let is_other = |&(column, key): &(usize, &str)| {
        ![x, y].contains(&column) && !key.is_empty() && TimeUnit::of_column(table.name(column), key).is_none()
    };
    let others: Vec<_> = table.keys().enumerate().filter(is_other).map(|(column, _)| column).collect();
    let Some(other) = table.find_numeric(&others) else { return Ok(None) };
    let problem = format!("there is no column z, but {} has numbers", quoted(table.name(other)));
    let fix =
        "name the columns with --columns TIME,X,Y for 2D, or TIME,X,Y,Z for 3D with all axes in one unit";
    Err(table.header_error(problem, fix))
}

/// The first column of times that states its unit, or else the only one.
fn time_column(table: &Table<'_>) -> Result<usize, TableError> {
    let found: Vec<_> = table
        .keys()
        .enumerate()
        .filter_map(|(column, key)| Some((column, TimeUnit::of_column(table.name(column), key)?)))
        .collect();
    let problem = match (found.iter().find(|(_, unit)| unit.is_some()), &found[..]) {
        (Some(&(column, _)), _) | (None, &[(column, _)]) => return Ok(column),
        (None, []) => "no column of times",
        (None, _) => "several columns could be the time",
    };
    Err(table
        .header_error(problem, format!("call one t_ms or time_s, or name the columns with {}", FORMAT.flag)))
}

fn time_unit(table: &Table<'_>, column: usize, given: Option<TimeUnit>) -> Result<TimeUnit, TableError> {
    let (problem, fix) = match (table.time_unit(column), given) {
        (Some(stated), Some(given)) if stated != given => {
            ("the column of times states another unit than --time-unit", "leave the flag out")
        }
        (Some(unit), _) | (None, Some(unit)) => return Ok(unit),
        (None, None) => (
            "the column of times does not state its unit",
            "name it t_ms or time_s, or give --time-unit s or ms",
        ),
    };
    Err(table.header_error(problem, fix))
}

fn coordinate(row: &Row<'_>, column: usize) -> Result<f64, TableError> {
    let value = row.number(column)?;
    if value.abs() > MAX_COORDINATE {
        return Err(row.error(column, "is over the limit of 1e12", "use larger units, or delete the row"));
    }
    Ok(value)
}
