//! Splits text into records and cells.

use std::io::{Cursor, SeekFrom};

use csv::{Position, Reader, ReaderBuilder, StringRecord};

use super::text::LINE_ENDS;

/// As a separator, it stands for any run of spaces and tabs.
pub(super) const SPACES: u8 = b' ';

pub(super) struct Record<'a> {
    /// The byte at which `source` starts.
    pub offset: usize,
    pub source: &'a str,
    pub cells: StringRecord,
}

/// The records of a text.
pub(super) struct Records<'a> {
    reader: Reader<Cursor<&'a str>>,
    pub separator: u8,
}

pub(super) fn records(text: &str, separator: u8) -> Records<'_> {
    let reader = ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(Cursor::new(text));
    Records { reader, separator }
}

impl<'a> Records<'a> {
    /// Starts over with another text, and gives its first record. Building a new reader takes far longer.
    pub fn first_of(&mut self, text: &'a str) -> Option<Record<'a>> {
        *self.reader.get_mut() = Cursor::new(text);
        self.reader.seek_raw(SeekFrom::Start(0), Position::new()).ok()?;
        self.next()
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let Self { reader, separator } = self;
        let (text, start, mut cells) =
            (*reader.get_ref().get_ref(), reader.position().byte() as usize, StringRecord::new());
        // Valid UTF-8 in memory, with rows of any length, leaves the parser no way to fail.
        reader.read_record(&mut cells).ok().filter(|&is_read| is_read)?;
        if *separator == SPACES {
            cells = cells.iter().flat_map(|cell| cell.split('\t')).filter(|cell| !cell.is_empty()).collect();
        }
        let end = reader.position().byte() as usize;
        let source = text[start..end].trim_start_matches(LINE_ENDS);
        Some(Record { offset: end - source.len(), source: source.trim_end_matches(LINE_ENDS), cells })
    }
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
