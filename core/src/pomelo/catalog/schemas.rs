//! Schemas from JSON tokens, in either of pomelo's forms:
//!
//! - as written: `{"required uInt32 x": 1, "message Inner": {...}}`
//! - as parsed: `{"x": {"option": "required", "type": "uInt32", "tag": 1}, "__messages": {"Inner": {...}}}`

use super::{CatalogBuilder, Side};
use crate::pomelo::Error;
use crate::pomelo::json::{self, Lexer, Token};
use crate::pomelo::record::{Field, Label, MAX_FIELDS, SHARED, Type};

impl CatalogBuilder<'_> {
    /// Adds the schemas of what `from` sends: the text of pomelo's `serverProtos.json` or `clientProtos.json`, or
    /// the parsed form that a handshake carries. Of two schemas with one name, the first counts. A member that is no
    /// field and has text as its value is a comment.
    pub fn add_schemas(&mut self, from: Side, json: &str) -> Result<(), Error> {
        let before = self.catalog().bytes.len();
        let json = json.as_bytes();
        let result = self.read_schemas(from, json.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(json));
        if result.is_err() {
            self.truncate(before);
        }
        self.link();
        result
    }

    fn read_schemas(&mut self, from: Side, mut json: &[u8]) -> Result<(), Error> {
        let (mut lexer, mut text) = (Lexer::new(), [0; u8::MAX as usize]);
        if lexer.expect(&mut json, &mut text)? != Token::Object {
            return Err(Error::Schema);
        }
        let mut reader = SchemaReader::new(from, &lexer);
        while lexer.depth() > 0 {
            let token = lexer.expect(&mut json, &mut text)?;
            reader.handle(token, &mut lexer, &text, self)?;
        }
        lexer.finish(json)
    }
}

/// What the next token should be.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    /// The name of a route or a shared type.
    TopKey,
    /// The name of a nested schema, in the parsed form.
    NestedKey,
    /// A key in a schema.
    MessageKey,
    /// `option`, `type` or `tag`.
    FieldKey,
    MessageStart,
    NestedStart,
    FieldStart,
    Option,
    Type,
    Tag,
    /// The tag that ends a field in the written form.
    WrittenTag,
    /// The text under a key that pomelo would pass over.
    Comment,
}

/// Reads the schemas of one side into a builder.
pub(crate) struct SchemaReader {
    side: Side,
    next: Next,
    /// The lexer's depth among the routes.
    top: u8,
    /// A bit for each depth whose object is a `__messages`.
    nested: u64,
}

impl SchemaReader {
    /// Starts just inside the object whose keys are routes.
    pub(crate) fn new(side: Side, lexer: &Lexer) -> Self {
        Self { side, next: Next::TopKey, top: lexer.depth(), nested: 0 }
    }

    pub(crate) fn handle(
        &mut self,
        token: Token,
        lexer: &mut Lexer,
        buffer: &[u8],
        builder: &mut CatalogBuilder<'_>,
    ) -> Result<(), Error> {
        self.next = match self.step(token, lexer, buffer, builder) {
            Err(Error::Full | Error::NameTooLong)
                if builder.opened(0).is_some_and(|record| builder.is_unused_type(&record)) =>
            {
                builder.abandon(0);
                builder.evicted = true;
                lexer.skip_to(self.top);
                self.nested = 0;
                Next::TopKey
            }
            next => next?,
        };
        Ok(())
    }

    fn step(
        &mut self,
        token: Token,
        lexer: &mut Lexer,
        buffer: &[u8],
        builder: &mut CatalogBuilder<'_>,
    ) -> Result<Next, Error> {
        let text = lexer.text(buffer);
        let depth_bit = 1u64 << (lexer.depth() & 63);
        Ok(match (self.next, token) {
            (next, Token::Skipped) | (next @ Next::TopKey, Token::End) => next,
            (Next::TopKey, Token::Key) => self.begin_top(text, lexer, builder)?,
            (Next::NestedKey, Token::Key) => self.begin_message(text?, builder)?,
            (Next::MessageKey, Token::Key) => self.begin_member(text?, lexer, builder)?,
            (Next::FieldKey, Token::Key) => match text {
                Ok(b"option") => Next::Option,
                Ok(b"type") => Next::Type,
                Ok(b"tag") => Next::Tag,
                _ => skip(lexer, Next::FieldKey),
            },
            (Next::MessageStart, Token::Object) => Next::MessageKey,
            (Next::FieldStart, Token::Object) => Next::FieldKey,
            (Next::NestedStart, Token::Object) => {
                self.nested |= depth_bit;
                Next::NestedKey
            }
            (Next::NestedKey, Token::End) => {
                self.nested &= !depth_bit.rotate_left(1);
                Next::MessageKey
            }
            (Next::MessageKey, Token::End) => {
                builder.open.pop();
                self.after_member(depth_bit, builder)
            }
            (Next::Option, Token::String) => set_label(text?, builder).map(|()| Next::FieldKey)?,
            (Next::Type, Token::String) => set_type(text?, builder).map(|()| Next::FieldKey)?,
            (Next::Tag, Token::Number | Token::String) => set_tag(text?, builder).map(|()| Next::FieldKey)?,
            (Next::WrittenTag, Token::Number | Token::String) => {
                set_tag(text?, builder)?;
                end_field(builder)?
            }
            (Next::FieldKey, Token::End) => end_field(builder)?,
            (Next::Comment, Token::String) => Next::MessageKey,
            // A key of one word, or of a route, that turns out to be a comment.
            (Next::FieldStart | Next::MessageStart, Token::String) => {
                builder.abandon(builder.open.len().wrapping_sub(1));
                self.after_member(depth_bit, builder)
            }
            _ => return Err(Error::Schema),
        })
    }

    /// The kind of key that comes next in the object at this depth.
    fn after_member(&self, depth_bit: u64, builder: &CatalogBuilder<'_>) -> Next {
        match self.nested & depth_bit {
            _ if builder.open.is_empty() => Next::TopKey,
            0 => Next::MessageKey,
            _ => Next::NestedKey,
        }
    }

    fn begin_top(
        &self,
        name: Result<&[u8], Error>,
        lexer: &mut Lexer,
        builder: &mut CatalogBuilder<'_>,
    ) -> Result<Next, Error> {
        let Some(name) = builder.catalog().wanted(name, Some(SHARED))? else {
            return Ok(skip(lexer, Next::TopKey));
        };
        match self.begin_message(name, builder) {
            Err(Error::Full) if builder.may_evict(self.side.message(), name, 0..0) => {
                builder.evicted = true;
                Ok(skip(lexer, Next::TopKey))
            }
            next => next,
        }
    }

    fn begin_message(&self, name: &[u8], builder: &mut CatalogBuilder<'_>) -> Result<Next, Error> {
        builder.begin(self.side.message(), name, &[]).map(|()| Next::MessageStart)
    }

    fn begin_member(
        &self,
        key: &[u8],
        lexer: &mut Lexer,
        builder: &mut CatalogBuilder<'_>,
    ) -> Result<Next, Error> {
        // No label, no type and an impossible tag, until each is read.
        const BLANK: &[u8] = &[0, 0, 0xFF, 0xFF, 0xFF, 0xFF];
        // Like pomelo, this splits at every space. pomelo then drops a field that it cannot read, and never answers a
        // body that has it, so here that is an error.
        let mut words = key.split(|&byte| byte == b' ');
        match [words.next(), words.next(), words.next(), words.next()] {
            [Some(b"__tags"), None, ..] => Ok(skip(lexer, Next::MessageKey)),
            [Some(b"__messages"), None, ..] => Ok(Next::NestedStart),
            [Some(name), None, ..] => {
                builder.begin(self.side.field(), name, BLANK).map(|()| Next::FieldStart)
            }
            [Some(b"message"), Some(name), None, _] => self.begin_message(name, builder),
            [Some(first), ..] if Label::from_word(first).is_none() => Ok(Next::Comment),
            [Some(label), Some(kind @ [_, ..]), Some(name @ [_, ..]), None] => {
                builder.begin(self.side.field(), name, BLANK)?;
                set_label(label, builder)?;
                set_type(kind, builder).map(|()| Next::WrittenTag)
            }
            _ => Err(Error::Schema),
        }
    }
}

fn skip(lexer: &mut Lexer, then: Next) -> Next {
    lexer.skip_value();
    then
}

/// Sets part of the open field's payload.
fn set(builder: &mut CatalogBuilder<'_>, offset: usize, value: Option<u32>, len: usize) -> Result<(), Error> {
    let field = builder.opened(builder.open.len().wrapping_sub(1)).filter(|field| !field.is_message());
    builder.patch(field.ok_or(Error::Schema)?.payload_at() + offset, value.ok_or(Error::Schema)?, len);
    Ok(())
}

fn set_label(word: &[u8], builder: &mut CatalogBuilder<'_>) -> Result<(), Error> {
    set(builder, Field::LABEL_AT, Label::from_word(word).map(|label| label as u32), 1)
}

fn set_tag(digits: &[u8], builder: &mut CatalogBuilder<'_>) -> Result<(), Error> {
    set(builder, Field::TAG_AT, json::integer(digits), 4)
}

fn set_type(word: &[u8], builder: &mut CatalogBuilder<'_>) -> Result<(), Error> {
    let kind = Type::from_word(word).unwrap_or(Type::Message);
    set(builder, Field::TYPE_AT, Some(kind as u32), 1)?;
    if kind == Type::Message {
        builder.extend(&[0xFF; 3]).and_then(|()| builder.extend(word))
    } else {
        Ok(())
    }
}

fn end_field(builder: &mut CatalogBuilder<'_>) -> Result<Next, Error> {
    let level = builder.open.len().wrapping_sub(1);
    let field = builder.opened(level).and_then(Field::read).ok_or(Error::Schema)?;
    let message = builder.opened(level.wrapping_sub(1)).ok_or(Error::Schema)?;
    let first = message.fields().enumerate().find(|(_, other)| other.tag == field.tag);
    match first {
        Some((MAX_FIELDS.., _)) => return Err(Error::Schema),
        // pomelo ignores a field whose tag is taken.
        Some((_, first)) if first.record.at != field.record.at => builder.abandon(level),
        _ => builder.open.truncate(level),
    }
    Ok(Next::MessageKey)
}
