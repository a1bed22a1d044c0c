//! The resume token on disk, as 32 hexadecimal digits.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use terminal_ui::error::{Error, Result};
use tickwire::frame_sync::ResumeToken;

/// Far more than a token and the white space around it.
const READ_BYTES: u64 = 256;

pub struct ResumeFile {
    path: PathBuf,
    file: File,
    token: Option<ResumeToken>,
}

impl ResumeFile {
    /// Makes the file if it is missing. One that holds anything but a token is refused, and left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create(true);
        // Whoever reads the token can take the seat.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);

        let file = options.open(path).map_err(|error| Error::file(path, error))?;
        let mut text = Vec::new();
        (&file).take(READ_BYTES).read_to_end(&mut text).map_err(|error| Error::file(path, error))?;
        let token = match text.trim_ascii() {
            [] => None,
            digits => {
                Some(String::from_utf8_lossy(digits).parse().map_err(|error| Error::file(path, error))?)
            }
        };
        Ok(Self { path: path.into(), file, token })
    }

    pub fn token(&self) -> Option<ResumeToken> {
        self.token
    }

    pub fn store(&mut self, token: ResumeToken) -> Result {
        if self.token.replace(token) == Some(token) {
            return Ok(());
        }
        let stored = self.overwrite(format!("{token}\n").as_bytes());
        stored.map_err(|error| Error::Fault(format!("cannot store the token in {:?}: {error}", self.path)))
    }

    fn overwrite(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)?;
        self.file.set_len(bytes.len() as u64)
    }
}
