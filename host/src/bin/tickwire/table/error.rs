//! Errors that name the problem in a file, and its fix.

use std::fmt;
use std::path::{Path, PathBuf};

/// Why a file was refused. It displays as one line: the file, the line, the problem and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError {
    path: PathBuf,
    line: Option<usize>,
    problem: String,
    fix: String,
}

impl TableError {
    pub(super) fn new(path: &Path, problem: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line: None, problem: problem.into(), fix: fix.into() }
    }

    pub(super) fn at(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display().to_string().replace(char::is_control, "\u{fffd}"))?;
        if let Some(line) = self.line {
            write!(f, ", line {line}")?;
        }
        write!(f, ": {}; {}", self.problem, self.fix)
    }
}

impl std::error::Error for TableError {}

/// Text from a file, made short and safe for a terminal.
pub(super) fn quoted(text: &str) -> String {
    const MAX_CHARS: usize = 40;
    match text.char_indices().nth(MAX_CHARS) {
        Some((cut, _)) => format!("{:?}...", &text[..cut]),
        None => format!("{text:?}"),
    }
}
