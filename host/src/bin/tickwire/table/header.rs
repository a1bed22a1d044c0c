//! Finds a file's header, and with it the separator.

use std::collections::HashSet;

use super::records::{Record, Records, SPACES, records, trim};
use super::text::LINE_ENDS;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// The most lines with text on them that are searched for the header.
const SEARCH_LINES: usize = 100;

/// Gives the key that another one stands for.
pub(super) type Alias = fn(&str) -> Option<&'static str>;

pub(super) struct Header {
    /// Its line's place in the text.
    pub span: std::ops::Range<usize>,
    pub separator: u8,
    pub names: Vec<String>,
    pub keys: Vec<String>,
}

impl Header {
    /// The first line with the most of `names`, under the separator that suits it best.
    pub fn find(text: &str, names: &[&str], alias: Alias) -> Option<Self> {
        let wanted: Vec<String> = names.iter().map(|name| key(name)).collect();
        let matches = |header: &Self| wanted.iter().filter(|key| header.keys.contains(key)).count();
        let mut start = 0;
        let spans = text.split(LINE_ENDS).map(|line| {
            start += line.len() + 1;
            start - line.len() - 1..start - 1
        });
        let filled = spans.filter(|span| text[span.clone()].contains(char::is_alphanumeric));
        let (mut readers, mut by_spaces) =
            (Vec::from(SEPARATORS.map(|it| records("", it))), records("", SPACES));
        let (mut candidates, mut spaced) = (Vec::new(), Vec::new());
        for span in filled.take(SEARCH_LINES) {
            if let Some(declared) = declared_separator(&text[span.clone()]) {
                readers.push(records("", declared));
                continue;
            }
            let parse = |reader: &mut _| Self::parse(text, span.clone(), reader, alias);
            candidates
                .push(readers.iter_mut().rev().map(parse).max_by_key(|it| (matches(it), it.keys.len()))?);
            spaced.push(parse(&mut by_spaces));
        }
        // Any sentence splits at spaces. So they are tried last, and a comment yields to a header below it.
        let is_whole = |header: &Self| matches(header) == names.len();
        let head = spaced.iter().skip_while(|it| !is_whole(it));
        let head = head.take_while(|it| is_whole(it) || text[it.span.clone()].starts_with('#'));
        let start = head.filter(|it| is_whole(it)).last().map_or(0, |it| it.span.start);
        candidates.extend(spaced.into_iter().filter(|it| it.span.start >= start));
        let mut header = candidates.into_iter().rev().max_by_key(matches)?;
        if let Some(first_row) = records(&text[header.span.end..], header.separator).find(Record::is_data) {
            header.fit_to(&first_row);
        }
        Some(header)
    }

    fn parse<'a>(
        text: &'a str,
        span: std::ops::Range<usize>,
        reader: &mut Records<'a>,
        alias: Alias,
    ) -> Self {
        let cells = reader.first_of(&text[span.clone()]).map(|it| it.cells).unwrap_or_default();
        let names: Vec<String> = cells.iter().map(|name| trim(name).to_owned()).collect();
        let mut keys: Vec<String> = names.iter().map(|name| key(name)).collect();
        let written: HashSet<String> = keys.iter().cloned().collect();
        for key in &mut keys {
            // A column that has the proper name wins.
            if let Some(proper) = alias(key).filter(|&proper| !written.contains(proper)) {
                *key = proper.into();
            }
        }
        Self { span, separator: reader.separator, names, keys }
    }

    /// A header that is written as a comment need not look like its rows.
    fn fit_to(&mut self, row: &Record<'_>) {
        let Some(first) = self.names.first().filter(|name| name.starts_with('#')) else { return };
        // A `#` with cells below it heads the rows' numbers.
        if first == "#" && row.cells.len() < self.names.len() {
            self.names.remove(0);
            self.keys.remove(0);
        }
        // NumPy's `savetxt` puts spaces between cells, whatever header it is given.
        if row.cells.len() == 1 && self.names.len() > 1 {
            self.separator = SPACES;
        }
    }
}

/// The separator that Excel's `sep=;` line names.
fn declared_separator(line: &str) -> Option<u8> {
    match line.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] if separator.is_ascii() => {
            Some(*separator)
        }
        _ => None,
    }
}

/// Makes `rtt_ms` and `RTT (ms)` the same name. An undecodable `µ` stays, or `µs` would become `s`.
pub(super) fn key(name: &str) -> String {
    name.chars().filter(|&c| is_in_word(c)).flat_map(char::to_lowercase).collect()
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == char::REPLACEMENT_CHARACTER
}
