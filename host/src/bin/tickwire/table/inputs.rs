//! Recorded player inputs.

use super::error::{TableError, quoted};
use super::reader::{Format, Row, Source, Table};

const FORMAT: Format =
    Format { names: &["p0"], alias: |_| None, flag: "--input-columns P0,P1,...", counts: 1..=MAX_PLAYERS };
const MAX_PLAYERS: usize = 32;
const MAX_INPUT_BYTES: usize = 64;
/// Frames times players. An input takes many times more room in memory than in the file.
const MAX_INPUTS: usize = 10_000_000;

const KEEP_AS_TEXT: &str = "write two hex digits for each byte, the same number in every cell \
                            (a spreadsheet drops leading zeros unless the column is imported as text)";

/// Reads a `p0,p1,...` file of hex cells as `[frame][player]` inputs.
///
/// There is at least one frame, every frame has every player, and all inputs have the same length.
///
/// # Errors
///
/// A file over 256 MiB, 32 players, 64 bytes an input or 10 million inputs, or anything that cannot
/// be read without a guess.
pub fn read_inputs(source: Source<'_>) -> Result<Vec<Vec<Vec<u8>>>, TableError> {
    let (table, named) = Table::open(source, &FORMAT)?;
    let players = if source.columns.is_empty() { player_columns(&table)? } else { named };
    let mut first_input = None;
    let mut count = 0;
    table.read_rows(|row| {
        let read_input = |&column: &usize| {
            let input = hex(row, column)?;
            let (length, line) = *first_input.get_or_insert((input.len(), row.line()));
            if input.len() != length {
                let problem = format!(
                    "has {} digits, but the first input, on line {line}, has {}",
                    2 * input.len(),
                    2 * length
                );
                return Err(row.error(column, &problem, KEEP_AS_TEXT));
            }
            count += 1;
            if count > MAX_INPUTS {
                return Err(row.error(
                    column,
                    &format!("is past the limit of {MAX_INPUTS} inputs"),
                    "use fewer rows",
                ));
            }
            Ok(input)
        };
        players.iter().map(read_input).collect()
    })
}

fn player_columns(table: &Table<'_>) -> Result<Vec<usize>, TableError> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let players: Vec<&str> =
        table.keys().filter(|key| key.strip_prefix('p').is_some_and(is_number)).collect();
    if players.len() > MAX_PLAYERS {
        let problem = format!("{} players are over the limit of {MAX_PLAYERS}", players.len());
        return Err(table.header_error(problem, "remove some columns"));
    }
    let find = |player| {
        table.column(&format!("p{player}"))?.ok_or_else(|| {
            let problem = format!("no column p{player} among {}", quoted(&players.join(",")));
            table.header_error(problem, "number the players from p0 without gaps")
        })
    };
    (0..players.len()).map(find).collect()
}

fn hex(row: &Row<'_>, column: usize) -> Result<Vec<u8>, TableError> {
    let text = row.text(column);
    let bare = text.strip_prefix("0x").or(text.strip_prefix("0X")).unwrap_or(text);
    let groups = || bare.split_whitespace();
    let digits: Option<Vec<u32>> = groups().flat_map(str::chars).map(|digit| digit.to_digit(16)).collect();
    let refuse = |problem: &str, fix| Err(row.error(column, problem, fix));
    match digits {
        None if text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok() => refuse(
            "is scientific notation",
            "start again from the original file, and import the column as text",
        ),
        None => refuse("is not hex", "use only the digits 0-9 and a-f"),
        Some(digits) if digits.is_empty() => refuse("is empty", "give every player an input on every row"),
        Some(digits) if digits.len() > 2 * MAX_INPUT_BYTES => {
            refuse(&format!("is over the limit of {MAX_INPUT_BYTES} bytes"), "use shorter inputs")
        }
        Some(_) if groups().any(|group| group.len() % 2 == 1) => {
            refuse("has an odd number of digits", KEEP_AS_TEXT)
        }
        Some(digits) => Ok(digits.chunks_exact(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect()),
    }
}
