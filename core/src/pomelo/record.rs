//! A catalog's bytes, in memory and in a saved copy: a tree of records, in pre-order.
//!
//! A record is `kind: u8, size: u24, name length: u8, name, payload`, little-endian. The size covers all of it, so a
//! reader passes over kinds that it does not know. Users store these bytes: see `docs/pomelo.md`.

use super::Side;
use crate::codec::Reader;
use crate::mem;

pub(crate) const HEAD_BYTES: usize = 5;
pub(crate) const MAX_FIELDS: usize = 1024;
pub(crate) const MAX_DEPTH: usize = 32;
/// How the name of a shared type starts.
pub(crate) const SHARED: &[u8] = b"message ";

/// A name that the client was told to keep. These come first.
pub(crate) const KEEP: u8 = 1;
/// A route, with its code as the payload.
pub(crate) const CODE: u8 = 2;
/// The name is the version.
pub(crate) const DICT_VERSION: u8 = 3;
pub(crate) const PROTO_VERSION: u8 = 4;

impl Side {
    /// The kind of a schema, whose payload is its fields and nested schemas.
    pub(crate) const fn message(self) -> u8 {
        5 + self as u8
    }

    /// The kind of a field; see [`Field`].
    pub(crate) const fn field(self) -> u8 {
        7 + self as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(crate) struct Record<'a> {
    pub(crate) kind: u8,
    /// Its offset in the catalog.
    pub(crate) at: usize,
    pub(crate) name: &'a [u8],
    pub(crate) payload: &'a [u8],
}

impl<'a> Record<'a> {
    /// The record at the front of `bytes`, which start at offset `at`.
    fn first(bytes: &'a [u8], at: usize) -> Option<Self> {
        let &[kind, low, middle, high, name_len] = bytes.first_chunk()?;
        let size = u32::from_le_bytes([low, middle, high, 0]) as usize;
        let (name, payload) = bytes.get(HEAD_BYTES..size)?.split_at_checked(name_len.into())?;
        Some(Self { kind, at, name, payload })
    }

    pub(crate) fn read(catalog: &'a [u8], at: usize) -> Option<Self> {
        Self::first(catalog.get(at..)?, at)
    }

    pub(crate) fn payload_at(&self) -> usize {
        self.at + HEAD_BYTES + self.name.len()
    }

    pub(crate) fn end(&self) -> usize {
        self.payload_at() + self.payload.len()
    }

    pub(crate) fn is_message(&self) -> bool {
        self.kind == Side::Server.message() || self.kind == Side::Client.message()
    }

    pub(crate) fn children(&self) -> Records<'a> {
        Records { rest: self.payload, at: self.payload_at() }
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        self.children().filter_map(Field::read)
    }

    pub(crate) fn code(&self) -> Option<u16> {
        Reader::new(self.payload).u16().filter(|_| self.kind == CODE)
    }
}

/// The records of one level.
#[derive(Clone)]
pub(crate) struct Records<'a> {
    rest: &'a [u8],
    at: usize,
}

impl<'a> Records<'a> {
    pub(crate) fn top(catalog: &'a [u8]) -> Self {
        Self { rest: catalog, at: 0 }
    }

    pub(crate) fn named(mut self, kind: u8, name: &[u8]) -> Option<Record<'a>> {
        self.find(|record| record.kind == kind && record.name == name)
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    fn next(&mut self) -> Option<Record<'a>> {
        let record = Record::first(self.rest, self.at)?;
        self.rest = self.rest.get(record.end() - self.at..)?;
        self.at = record.end();
        Some(record)
    }
}

/// Every record at every level.
pub(crate) fn walk(catalog: &[u8]) -> impl Iterator<Item = Record<'_>> {
    core::iter::successors(Record::read(catalog, 0), |last| {
        Record::read(catalog, if last.is_message() { last.payload_at() } else { last.end() })
    })
}

/// Declares an enum whose variants have a byte in a record and a word in a schema.
macro_rules! worded {
    ($name:ident { $($variant:ident = $code:literal, $word:literal;)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($variant = $code,)*
        }

        impl $name {
            fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub(crate) fn from_word(word: &[u8]) -> Option<Self> {
                [$(Self::$variant,)*].into_iter().find(|value| value.word() == word)
            }

            pub(crate) fn word(self) -> &'static [u8] {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }
    };
}

worded!(Label {
    Required = 1, b"required";
    Optional = 2, b"optional";
    Repeated = 3, b"repeated";
    Map = 4, b"map";
    Obj = 5, b"obj";
});

worded!(Type {
    UInt32 = 1, b"uInt32";
    SInt32 = 2, b"sInt32";
    Int32 = 3, b"int32";
    UInt64 = 4, b"uInt64";
    SInt64 = 5, b"sInt64";
    Float = 6, b"float";
    Double = 7, b"double";
    Bool = 8, b"bool";
    String = 9, b"string";
    Message = 10, b"";
});

/// A field's payload is `label: u8, type: u8, tag: u32` and, for a message, `target: u24, type name`.
#[derive(Clone, Copy)]
pub(crate) struct Field<'a> {
    pub(crate) record: Record<'a>,
    pub(crate) label: Label,
    pub(crate) kind: Type,
    pub(crate) tag: u32,
}

impl<'a> Field<'a> {
    pub(crate) const LABEL_AT: usize = 0;
    pub(crate) const TYPE_AT: usize = 1;
    pub(crate) const TAG_AT: usize = 2;
    pub(crate) const TARGET_AT: usize = 6;
    const TYPE_NAME_AT: usize = 9;
    /// The target of a type that nothing defines. No record can start there.
    pub(crate) const NOWHERE: usize = 0xFF_FFFF;
    /// JavaScript shifts a tag by three bits in a signed 32-bit number.
    pub(crate) const MAX_TAG: u32 = (1 << 28) - 1;

    pub(crate) fn read(record: Record<'a>) -> Option<Self> {
        let is_field = record.kind == Side::Server.field() || record.kind == Side::Client.field();
        let &[label, kind, tag @ ..] = record.payload.first_chunk::<6>().filter(|_| is_field)?;
        let tag = Some(u32::from_le_bytes(tag)).filter(|&tag| tag <= Self::MAX_TAG)?;
        Some(Self { record, label: Label::from_code(label)?, kind: Type::from_code(kind)?, tag })
    }

    pub(crate) fn type_name(&self) -> &'a [u8] {
        match self.kind {
            Type::Message => self.record.payload.get(Self::TYPE_NAME_AT..).unwrap_or_default(),
            scalar => scalar.word(),
        }
    }

    /// The schema of a message field.
    pub(crate) fn target<'c>(&self, catalog: &'c [u8]) -> Option<Record<'c>> {
        let at = Reader::new(mem::clamped(self.record.payload, Self::TARGET_AT, 3)).uint(3)?;
        Record::read(catalog, at as usize).filter(Record::is_message)
    }

    pub(crate) fn is_map(&self) -> bool {
        matches!(self.label, Label::Map | Label::Obj)
    }

    /// Whether the values go behind one key and a count, rather than each behind its own key.
    pub(crate) fn is_counted(&self) -> bool {
        self.is_map() || self.label == Label::Repeated && !matches!(self.kind, Type::String | Type::Message)
    }
}
