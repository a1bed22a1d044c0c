//! From a file to lines of text.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::TableError;

const MAX_FILE_MIB: u64 = 256;
const MAX_LINE_KIB: usize = 64;
pub(super) const LINE_ENDS: [char; 2] = ['\r', '\n'];

pub(super) fn read(path: &Path) -> Result<String, TableError> {
    let error = |problem: String, fix| TableError::new(path, problem, fix);
    let bytes = read_at_most(path, MAX_FILE_MIB << 20)
        .map_err(|cause| {
            error(format!("cannot read the file: {cause}"), "give the path of a readable CSV file")
        })?
        .ok_or_else(|| {
            error(format!("the file is over the limit of {MAX_FILE_MIB} MiB"), "use a part of it")
        })?;
    let text = plain_text(&bytes);
    if text.contains('\0') {
        return Err(error("this is not text".into(), "unpack it, or save it as CSV in UTF-8"));
    }
    if let Some(index) = lines(&text).position(|line| line.len() > MAX_LINE_KIB << 10) {
        let problem = format!("the line is over the limit of {MAX_LINE_KIB} KiB");
        return Err(error(problem, "save the file as CSV, with one row on each line").at(index + 1));
    }
    Ok(text)
}

/// UTF-8, or UTF-16 with a byte order mark. Other bytes become U+FFFD, which is part of no number or known name.
pub fn plain_text(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Like `str::lines`, but a lone CR ends a line too, as it ends a CSV record.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

fn read_at_most(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let file = File::open(path)?;
    if file.metadata()?.len() > limit {
        return Ok(None);
    }
    // A pipe has no length to check beforehand.
    let mut bytes = Vec::new();
    file.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= limit).then_some(bytes))
}
