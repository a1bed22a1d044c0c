//! The files that say who may come in. No message repeats their contents.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use tickwire::auth::{Digest, Key};
use tickwire::frame_sync::{Admission, MAX_TICKET_BYTES};

use crate::failure::{Failure, Result};

const MAX_KEY_FILE_KIB: u64 = 64;
const MAX_TICKETS_FILE_KIB: u64 = 64 << 10;
/// The code that a client gets for a ticket that is not listed.
const UNLISTED: u32 = 1;

pub fn read_key(path: &Path) -> Result<Key> {
    let text = read_text(path, MAX_KEY_FILE_KIB)?;
    match text.trim_end_matches(['\r', '\n']) {
        phrase if phrase.trim().is_empty() => Err(Failure::input(format!("{path:?} holds no phrase"))),
        phrase if phrase.contains(['\r', '\n']) => {
            Err(Failure::input(format!("{path:?} has more than one line; keep only the phrase")))
        }
        phrase => Ok(Key::from_phrase(phrase)),
    }
}

/// Tickets are looked up by digest, so the time that it takes tells nothing about them.
pub struct Tickets(HashMap<Digest, Admission>);

impl Tickets {
    pub fn read(path: &Path) -> Result<Self> {
        let mut tickets = HashMap::new();
        for (line, number) in read_text(path, MAX_TICKETS_FILE_KIB)?.lines().zip(1..) {
            let refuse = |problem: &str| Err(Failure::input(format!("{path:?}, line {number}: {problem}")));
            let (ticket, admission) = match line.split_whitespace().take(3).collect::<Vec<_>>()[..] {
                [] => continue,
                [first, ..] if first.starts_with('#') => continue,
                [ticket] => (ticket, Admission::Admit),
                [ticket, mark] if mark.eq_ignore_ascii_case("trusted") => (ticket, Admission::Trust),
                _ => return refuse("a ticket has no spaces, and only the word \"trusted\" may follow it"),
            };
            if ticket.len() > MAX_TICKET_BYTES {
                return refuse(&format!("the ticket is over the limit of {MAX_TICKET_BYTES} bytes"));
            }
            if tickets.insert(Digest::of(ticket.as_bytes()), admission).is_some_and(|old| old != admission) {
                return refuse("the ticket is listed both with and without \"trusted\"");
            }
        }
        if tickets.is_empty() {
            return Err(Failure::input(format!("{path:?} lists no tickets, so nobody could come in")));
        }
        Ok(Self(tickets))
    }

    pub fn judge(&self, ticket: &[u8]) -> Admission {
        self.0.get(&Digest::of(ticket)).copied().unwrap_or(Admission::Refuse(UNLISTED))
    }
}

/// Reads UTF-8, or the UTF-16 with a byte order mark that PowerShell writes.
fn read_text(path: &Path, limit_kib: u64) -> Result<String> {
    let (mut bytes, limit) = (Vec::new(), limit_kib << 10);
    let read = File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes));
    if read.map_err(|cause| Failure::input(format!("cannot read {path:?}: {cause}")))? as u64 > limit {
        return Err(Failure::input(format!("{path:?} is over the limit of {limit_kib} KiB")));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(Failure::input(format!("{path:?} is not text; save it as UTF-8")));
    }
    Ok(text.into())
}
