//! Hands out the cells below a file's header.

use std::cell::OnceCell;
use std::path::Path;

use csv::StringRecord;

use super::error::{TableError, quoted};
use super::header::{Alias, Header, key};
use super::number::{DecimalMark, Readings};
use super::records::{Record, SPACES, records, trim};
use super::text::{self, LINE_ENDS};
use super::time_unit::TimeUnit;

/// A file to read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    /// The columns that the user has named, in the format's order. With none, they have their usual names.
    pub columns: &'a [String],
}

/// The columns of a kind of file.
pub(super) struct Format {
    /// Those that it must have, unless the user names others.
    pub names: &'static [&'static str],
    pub alias: Alias,
    /// The flag that names others, with its value.
    pub flag: &'static str,
    /// How many the flag takes.
    pub counts: std::ops::RangeInclusive<usize>,
}

pub(super) struct Table<'a> {
    path: &'a Path,
    text: String,
    header: Header,
    /// Where the columns given to `open` and `require` are.
    required: Vec<usize>,
    decimal_mark: OnceCell<Option<DecimalMark>>,
}

impl<'a> Table<'a> {
    /// Opens a table, and says where each of the user's columns is, or else each of the format's.
    pub fn open(source: Source<'a>, format: &Format) -> Result<(Self, Vec<usize>), TableError> {
        let (path, flag) = (source.path, format.flag);
        let (names, alias, fix): (Vec<&str>, Alias, _) = match source.columns {
            [] => {
                let usual = format.names.join(",");
                let fix =
                    format!("put a header row with {usual} above the data, or name the columns with {flag}");
                (format.names.into(), format.alias, fix)
            }
            named if format.counts.contains(&named.len()) => {
                let fix = format!("give {flag} the names in the header row");
                (named.iter().map(String::as_str).collect(), |_| None, fix)
            }
            _ => {
                return Err(TableError::new(
                    path,
                    "too few or too many columns are named",
                    format!("write {flag}"),
                ));
            }
        };
        let text = text::read(path)?;
        let header = Header::find(&text, &names, alias)
            .ok_or_else(|| TableError::new(path, "the file is empty", "give it a header row and data"))?;
        let mut table = Self { path, text, header, required: Vec::new(), decimal_mark: OnceCell::new() };
        let find = |name: &&str| {
            table.column(name)?.ok_or_else(|| {
                let line = quoted(&table.text[table.header.span.clone()]);
                table.header_error(format!("no column {} in {line}", name.escape_debug()), &fix)
            })
        };
        let columns: Vec<usize> = names.iter().map(find).collect::<Result<_, _>>()?;
        table.required.clone_from(&columns);
        Ok((table, columns))
    }

    /// Lets more columns show what the decimal mark is.
    pub fn require(&mut self, columns: impl IntoIterator<Item = usize>) {
        self.required.extend(columns);
    }

    /// The name of each column, reduced to lower-case letters and digits.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.header.keys.iter().map(String::as_str)
    }

    /// The unit of time that a column's name states.
    pub fn time_unit(&self, column: usize) -> Option<TimeUnit> {
        TimeUnit::stated_by(self.name(column), &self.header.keys[column])
    }

    /// A column's name as it is written.
    pub fn name(&self, column: usize) -> &str {
        &self.header.names[column]
    }

    /// Where a column is, if the table has it.
    pub fn column(&self, name: &str) -> Result<Option<usize>, TableError> {
        let wanted = key(name);
        let mut found = self.keys().enumerate().filter(|&(_, key)| key == wanted);
        match (found.next(), found.next()) {
            (_, Some(_)) => {
                Err(self.header_error(format!("two columns are named {name}"), "keep one of them"))
            }
            (first, None) => Ok(first.map(|(column, _)| column)),
        }
    }

    /// Whether no row has anything in a column.
    pub fn is_blank(&self, column: usize) -> bool {
        self.rows().flatten().all(|row| row.text(column).is_empty())
    }

    /// The first of `columns` that has a number in some row.
    pub fn find_numeric(&self, columns: &[usize]) -> Option<usize> {
        let is_number = |text: &str| !matches!(Readings::of(text), Readings { point: None, comma: None });
        self.rows().flatten().find_map(|row| columns.iter().copied().find(|&it| is_number(row.text(it))))
    }

    /// Reads each row that is not blank. There must be at least one.
    pub fn read_rows<T>(
        &self,
        mut read: impl FnMut(&Row<'_>) -> Result<T, TableError>,
    ) -> Result<Vec<T>, TableError> {
        let rows: Vec<T> = self.rows().map(|row| read(&row?)).collect::<Result<_, _>>()?;
        if rows.is_empty() {
            return Err(self.header_error("no data rows follow the header", "add at least one"));
        }
        Ok(rows)
    }

    pub fn header_error(&self, problem: impl Into<String>, fix: impl Into<String>) -> TableError {
        TableError::new(self.path, problem, fix).at(self.line_at(self.header.span.start))
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + line_ends(&self.text[..offset])
    }

    fn rows(&self) -> impl Iterator<Item = Result<Row<'_>, TableError>> {
        let body = &self.text[self.header.span.end..];
        let (mut line, mut counted) = (self.line_at(self.header.span.end), 0);
        records(body, self.header.separator).filter(Record::is_data).map(move |record| {
            line += line_ends(&body[std::mem::replace(&mut counted, record.offset)..record.offset]);
            Row { table: self, line, source: record.source, record: record.cells }.checked()
        })
    }

    /// The decimal mark that the required columns show, or else that the separator implies.
    fn decimal_mark(&self, doubtful: &str) -> Option<DecimalMark> {
        let shown = self.decimal_mark.get_or_init(|| {
            let mut marks = Vec::new();
            for row in self.rows().flatten() {
                marks.extend(
                    self.required.iter().filter_map(|&column| Readings::of(row.text(column)).proves()),
                );
                marks.dedup();
            }
            (marks.len() == 1).then(|| marks[0])
        });
        let is_plain_csv = matches!(self.header.separator, b',' | SPACES) && doubtful.contains('.');
        shown.or(is_plain_csv.then_some(DecimalMark::Point))
    }
}

pub(super) struct Row<'a> {
    table: &'a Table<'a>,
    line: usize,
    source: &'a str,
    record: StringRecord,
}

impl Row<'_> {
    pub fn line(&self) -> usize {
        self.line
    }

    /// A cell without its spaces and quotes. Cells beyond the end of a short row are empty.
    pub fn text(&self, column: usize) -> &str {
        self.record.get(column).map_or("", trim)
    }

    /// A cell as a finite number.
    pub fn number(&self, column: usize) -> Result<f64, TableError> {
        let text = self.text(column);
        match Readings::of(text) {
            Readings { point: Some(point), comma: Some(comma) } if point != comma => {
                match self.table.decimal_mark(text) {
                    Some(DecimalMark::Point) => Ok(point),
                    Some(DecimalMark::Comma) => Ok(comma),
                    None => {
                        let (small, large) =
                            if point.abs() < comma.abs() { (point, comma) } else { (comma, point) };
                        let fix = format!("write {small:.4} or {large}, without thousands separators");
                        Err(self.error(column, &format!("could mean {small} or {large}"), &fix))
                    }
                }
            }
            Readings { point, comma } => point.or(comma).ok_or_else(|| {
                self.error(
                    column,
                    "is not a number",
                    "write one such as 12.5, with no unit, or delete the row",
                )
            }),
        }
    }

    /// An error that reads: column, value, `problem`; `fix`.
    pub fn error(&self, column: usize, problem: &str, fix: &str) -> TableError {
        let name = quoted(&self.table.header.names[column]);
        let problem = format!("{} in column {name} {problem}", quoted(self.text(column)));
        TableError::new(self.table.path, problem, fix).at(self.line)
    }

    /// Refuses the slips that would shift cells or swallow rows unnoticed.
    fn checked(self) -> Result<Self, TableError> {
        let names = &self.table.header.names;
        let named = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let (problem, fix) = if self.source.contains(LINE_ENDS) && self.source.matches('"').count() % 2 == 1 {
            ("opens a quote that never closes", "close or remove it")
        } else if self.table.header.separator == SPACES && self.record.len() != names.len() {
            (
                "does not have one cell for each word of the header",
                "separate the names and the cells with commas",
            )
        } else if self.record.iter().skip(named).any(|cell| !trim(cell).is_empty()) {
            (
                "has more cells than the header",
                "name every column, and quote any value that holds the separator",
            )
        } else {
            return Ok(self);
        };
        Err(TableError::new(self.table.path, format!("{} {problem}", quoted(self.source)), fix).at(self.line))
    }
}

fn line_ends(text: &str) -> usize {
    text.matches(LINE_ENDS).count() - text.matches("\r\n").count()
}
