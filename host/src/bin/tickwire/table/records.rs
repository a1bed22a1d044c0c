//! Splits text into records and cells.

use csv::{ReaderBuilder, StringRecord};

use super::text::LINE_ENDS;

/// As a separator, it stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

pub(super) struct Record<'a> {
    /// The byte at which `source` starts.
    pub offset: usize,
    pub source: &'a str,
    pub cells: StringRecord,
}

pub(super) fn records(text: &str, separator: u8) -> impl Iterator<Item = Record<'_>> {
    let mut reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    std::iter::from_fn(move || {
        let (start, mut cells) = (reader.position().byte() as usize, StringRecord::new());
        // Valid UTF-8 in memory, with rows of any length, leaves the parser no way to fail.
        reader.read_record(&mut cells).ok().filter(|&is_read| is_read)?;
        if separator == SPACES {
            cells = cells.iter().flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty()).collect();
        }
        let end = reader.position().byte() as usize;
        let source = text[start..end].trim_start_matches(LINE_ENDS);
        Some(Record { offset: end - source.len(), source: source.trim_end_matches(LINE_ENDS), cells })
    })
}

impl Record<'_> {
    /// Whether it is neither blank nor a comment. A spreadsheet's `#N/A` is no comment.
    pub fn is_data(&self) -> bool {
        let is_comment =
            self.source.split_whitespace().next() == Some("#") && !self.source.contains(LINE_ENDS);
        !is_comment && self.cells.iter().any(|cell| !trim(cell).is_empty())
    }
}

/// Also strips quotes that follow a space, the `="00"` and `'00` that keep a cell as text, and a closing Ctrl-Z.
pub(super) fn trim(cell: &str) -> &str {
    let is_padding =
        |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\x1a' | '\u{200b}' | '\u{feff}');
    let cell = cell.trim_start();
    cell.strip_prefix("=\"").unwrap_or(cell).trim_matches(is_padding)
}
