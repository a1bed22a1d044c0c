//! The files that hold keys. No message repeats their contents.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use tickwire::auth::Key;
use tickwire::net::{PrivateKey, TokenKey};

use crate::failure::{Failure, Result};

const MAX_FILE_KIB: u64 = 64;

pub fn read_room_key(path: &Path) -> Result<Key> {
    read_phrase(path).map(|phrase| Key::from_phrase(&phrase))
}

pub fn read_phrase(path: &Path) -> Result<String> {
    let text = read_text(path)?;
    match text.trim_end_matches(['\r', '\n']) {
        phrase if phrase.trim().is_empty() => Err(Failure::input(format!("{path:?} holds no phrase"))),
        phrase if phrase.contains(['\r', '\n']) => {
            Err(Failure::input(format!("{path:?} has more than one line; keep only the phrase")))
        }
        phrase => Ok(phrase.into()),
    }
}

pub fn read_token_key(path: &Path) -> Result<TokenKey> {
    read_text(path)?.trim().parse().map_err(|_| {
        Failure::input(format!(
            "{path:?} is not a token key, which is one line: a number up to 255, a colon and 64 hexadecimal digits; \
             `tickwire token new-key` makes one"
        ))
    })
}

/// Makes the file if it is missing.
pub fn keep_private_key(path: &Path) -> Result<PrivateKey> {
    if matches!(path.try_exists(), Ok(false)) {
        create(path, PrivateKey::from_bytes(random()?))?;
    }
    read_text(path)?.trim().parse().map_err(|_| {
        Failure::input(format!(
            "{path:?} is not a private key, which is one line of 64 hexadecimal digits; \
             for a new key, name a file that does not exist"
        ))
    })
}

pub fn random() -> Result<[u8; 32]> {
    tickwire_host::entropy()
        .map_err(|cause| Failure::input(format!("the system gives no randomness: {cause}")))
}

/// Writes a new file that only its owner can read.
pub fn create(path: &Path, key: impl Display) -> Result<()> {
    let mut options = File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.open(path).and_then(|mut file| {
        let written = file.write_all(format!("{key}\n").as_bytes()).and_then(|()| file.sync_all());
        // Half a key would stand in the way of the next try.
        written.inspect_err(|_| _ = fs::remove_file(path))
    });
    written.map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => {
            Failure::input(format!("{path:?} exists, and a key is never overwritten"))
        }
        _ => Failure::input(format!("cannot write {path:?}: {cause}")),
    })
}

/// Reads UTF-8, or the UTF-16 with a byte order mark that PowerShell writes.
pub fn read_text(path: &Path) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), MAX_FILE_KIB << 10);
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| Failure::input(format!("cannot read {path:?}: {cause}")))? as u64 > limit {
        return Err(Failure::input(format!("{path:?} is over the limit of {MAX_FILE_KIB} KiB")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(Failure::input(format!("{path:?} is not text; save it as UTF-8")));
    }
    Ok(text.into())
}
