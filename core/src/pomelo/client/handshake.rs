//! Reads the server's handshake as it streams past, and keeps what the catalog wants.

use crate::mem;
use crate::pomelo::catalog::SchemaReader;
use crate::pomelo::json::{self, Lexer, Token};
use crate::pomelo::record::{CODE, DICT_VERSION, PROTO_VERSION};
use crate::pomelo::{CatalogBuilder, CloseReason, Error, Side};
use crate::time::Duration;

const OK: u16 = 200;
const DICTIONARY: &[u8] = &[CODE, DICT_VERSION];
pub(super) const SCHEMAS: &[u8] = &[Side::Server.message(), Side::Client.message(), PROTO_VERSION];

/// The object that is being read.
enum Place {
    Outside,
    Root,
    Sys,
    Dict,
    Protos,
    Schemas(SchemaReader),
}

/// The key whose value comes next.
#[derive(Clone, Copy, PartialEq)]
enum Key {
    Other,
    Code,
    Sys,
    User,
    Heartbeat,
    Dict,
    Route,
    DictVersion,
    UseDict,
    Protos,
    Schemas(Side),
    ProtoVersion,
    UseProto,
}

/// What the server has said of the dictionary, or of the schemas.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Unused,
    /// In use and not sent, so the cached copy holds.
    Cached,
    Sent,
}

pub(super) struct Handshake {
    lexer: Lexer,
    place: Place,
    key: Key,
    keep_schemas: bool,
    code: Option<u16>,
    dictionary: Part,
    has_dict_version: bool,
    schemas: Part,
    pub(super) heartbeat: Option<Duration>,
    /// The length of what followed the key `user`, which may be more than its buffer held.
    pub(super) user_len: usize,
}

impl Handshake {
    pub(super) fn new(keep_schemas: bool) -> Self {
        Self {
            lexer: Lexer::new(),
            place: Place::Outside,
            key: Key::Other,
            keep_schemas,
            code: None,
            dictionary: Part::Unused,
            has_dict_version: false,
            schemas: Part::Unused,
            heartbeat: None,
            user_len: 0,
        }
    }

    /// Whether the catalog is partly rewritten.
    pub(super) fn has_changed_catalog(&self) -> bool {
        self.dictionary == Part::Sent || self.schemas == Part::Sent
    }

    pub(super) fn read(
        &mut self,
        mut piece: &[u8],
        word: &mut [u8],
        user: &mut [u8],
        catalog: &mut CatalogBuilder<'_>,
    ) -> Result<(), Error> {
        loop {
            let before = piece;
            let token = self.lexer.next(&mut piece, word)?;
            if self.key == Key::User {
                let len = before.len() - piece.len();
                mem::copy(mem::clamped_mut(user, self.user_len, len), before);
                self.user_len += len;
            }
            let Some(token) = token else { return Ok(()) };
            self.handle(token, word, catalog)?;
        }
    }

    pub(super) fn finish(&mut self, catalog: &mut CatalogBuilder<'_>) -> Result<(), CloseReason> {
        self.lexer.finish(&[]).map_err(CloseReason::Fault)?;
        match self.code {
            Some(OK) => {}
            Some(code) => return Err(CloseReason::Refused(code)),
            None => return Err(CloseReason::Fault(Error::Json)),
        }
        for (part, kinds) in [(self.dictionary, DICTIONARY), (self.schemas, SCHEMAS)] {
            if part == Part::Unused {
                catalog.remove_kinds(kinds);
            }
        }
        catalog.settle().map_err(CloseReason::Fault)
    }

    fn handle(&mut self, token: Token, word: &[u8], catalog: &mut CatalogBuilder<'_>) -> Result<(), Error> {
        const PROTOS_DEPTH: u8 = 3;
        match (&mut self.place, token) {
            (Place::Schemas(reader), _) if self.lexer.depth() > PROTOS_DEPTH => {
                return reader.handle(token, &mut self.lexer, word, catalog);
            }
            (Place::Outside, Token::Object) => self.place = Place::Root,
            (Place::Outside, _) => return Err(Error::Json),
            (Place::Schemas(_), _) => self.place = Place::Protos,
            (Place::Dict | Place::Protos, Token::End) => self.place = Place::Sys,
            (Place::Sys, Token::End) => self.place = Place::Root,
            (_, Token::Key) => self.key = self.read_key(word, catalog)?,
            _ => return self.read_value(token, word, catalog),
        }
        Ok(())
    }

    fn read_key(&mut self, word: &[u8], catalog: &mut CatalogBuilder<'_>) -> Result<Key, Error> {
        let text = self.lexer.text(word);
        let key = match (&self.place, text.unwrap_or_default()) {
            (Place::Dict, _) => match catalog.catalog().wanted(text, None)? {
                // The code overwrites the name in `word`, so the record is begun now.
                Some(route) => catalog.push(CODE, route, &[0; 2]).map(|()| Key::Route)?,
                None => Key::Other,
            },
            (Place::Root, b"code") => Key::Code,
            (Place::Root, b"sys") => Key::Sys,
            (Place::Root, b"user") if self.user_len == 0 => Key::User,
            (Place::Sys, b"heartbeat") => Key::Heartbeat,
            (Place::Sys, b"dict") => Key::Dict,
            (Place::Sys, b"dictVersion") => Key::DictVersion,
            (Place::Sys, b"useDict") => Key::UseDict,
            (Place::Sys, b"protos") if self.keep_schemas => Key::Protos,
            (Place::Sys, b"useProto") => Key::UseProto,
            (Place::Protos, b"server") => Key::Schemas(Side::Server),
            (Place::Protos, b"client") => Key::Schemas(Side::Client),
            (Place::Protos, b"version") => Key::ProtoVersion,
            _ => Key::Other,
        };
        if matches!(key, Key::Other | Key::User) {
            self.lexer.skip_value();
        }
        Ok(key)
    }

    fn read_value(
        &mut self,
        token: Token,
        word: &[u8],
        catalog: &mut CatalogBuilder<'_>,
    ) -> Result<(), Error> {
        let text = self.lexer.text(word);
        let small = || json::integer(text?).and_then(|number| u16::try_from(number).ok()).ok_or(Error::Range);
        match (core::mem::replace(&mut self.key, Key::Other), token) {
            (Key::Code, Token::Number) => self.code = Some(small()?),
            (Key::Route, Token::Number) => catalog.set_last_code(small()?),
            (Key::Route, _) => return Err(Error::Json),
            (Key::Heartbeat, Token::Number | Token::String) => self.heartbeat = seconds(text?)?,
            (Key::Sys, Token::Object) => self.place = Place::Sys,
            (Key::Dict, Token::Object) => {
                // A version that came first belongs to this dictionary, and has already replaced the old one.
                catalog.remove_kinds(if self.has_dict_version { &[CODE] } else { DICTIONARY });
                (self.dictionary, self.place) = (Part::Sent, Place::Dict);
            }
            (Key::Protos, Token::Object) => {
                catalog.remove_kinds(SCHEMAS);
                (self.schemas, self.place) = (Part::Sent, Place::Protos);
            }
            (Key::Schemas(side), Token::Object) => {
                self.place = Place::Schemas(SchemaReader::new(side, &self.lexer))
            }
            (Key::DictVersion, Token::String) => {
                if self.dictionary != Part::Sent && catalog.catalog().first(DICT_VERSION) != text.ok() {
                    catalog.remove_kinds(DICTIONARY);
                    self.dictionary = Part::Sent;
                }
                self.has_dict_version = true;
                keep_version(DICT_VERSION, text, catalog)?;
            }
            (Key::ProtoVersion, Token::String) => keep_version(PROTO_VERSION, text, catalog)?,
            (Key::UseDict, Token::Bool(true)) if self.dictionary == Part::Unused => {
                self.dictionary = Part::Cached
            }
            (Key::UseProto, Token::Bool(true)) if self.schemas == Part::Unused => self.schemas = Part::Cached,
            _ => self.lexer.skip_rest(token),
        }
        Ok(())
    }
}

/// A version that is too long to read is not kept, which only means that nothing is cached.
fn keep_version(
    kind: u8,
    version: Result<&[u8], Error>,
    catalog: &mut CatalogBuilder<'_>,
) -> Result<(), Error> {
    match version {
        Ok(version) if catalog.catalog().first(kind).is_none() => catalog.push(kind, version, &[]),
        _ => Ok(()),
    }
}

/// A decimal number of seconds, to the millisecond. Zero means that heartbeats are off.
fn seconds(text: &[u8]) -> Result<Option<Duration>, Error> {
    let mut parts = text.splitn(2, |&byte| byte == b'.');
    let whole = parts.next().and_then(json::integer);
    let mut thousandths = *b"000";
    mem::copy(&mut thousandths, parts.next().unwrap_or_default());
    let millis = u64::from(whole.ok_or(Error::Range)?) * 1000
        + u64::from(json::integer(&thousandths).ok_or(Error::Range)?);
    Ok((millis > 0).then(|| Duration::from_millis(millis)))
}
