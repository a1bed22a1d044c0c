//! Reading a body.

use super::{ENTRY, Schema, Value};
use crate::codec::Reader;
use crate::mem;
use crate::pomelo::record::{Field, Record, Type};
use crate::pomelo::{Error, text};

/// One value in a body. A repeated field gives an item for each element.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Item<'a> {
    /// The field's name.
    pub name: &'a str,
    /// The field's tag.
    pub tag: u32,
    /// The value.
    pub value: Value<'a>,
}

/// The items of a message, in their order on the wire. It ends after an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Items<'a> {
    schema: Schema<'a>,
    rest: &'a [u8],
    ahead: Ahead,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
enum Ahead {
    Key,
    /// Values of the field at this offset in the catalog and this place in its message.
    Run {
        at: usize,
        index: usize,
        left: u32,
    },
    /// This part of a map's entry, which has no keys.
    Entry(usize),
}

/// An item with all that the schema says of it.
pub(super) struct Found<'a> {
    pub(super) field: Field<'a>,
    /// The field's place in its message.
    pub(super) index: usize,
    pub(super) value: Value<'a>,
}

impl<'a> Items<'a> {
    pub(super) fn new(schema: Schema<'a>, body: &'a [u8]) -> Self {
        Self { schema, rest: body, ahead: Ahead::Key }
    }

    /// The last value of a field, if it has any.
    pub fn get(mut self, name: &str) -> Result<Option<Value<'a>>, Error> {
        self.schema.field(name.as_bytes()).ok_or(Error::UnknownField)?;
        self.try_fold(None, |last, item| {
            item.map(|item| if item.name == name { Some(item.value) } else { last })
        })
    }

    pub(super) fn read(&mut self) -> Result<Option<Found<'a>>, Error> {
        let mut reader = Reader::new(self.rest);
        let Some((index, field)) = self.next_field(&mut reader)? else { return Ok(None) };
        let value = if field.is_map() && !matches!(self.ahead, Ahead::Entry(_)) {
            let (schema, start) = (self.schema.nested(&field)?, reader.rest());
            for name in ENTRY {
                read_value(schema, &schema.field(name).ok_or(Error::Schema)?, &mut reader)?;
            }
            let rest = mem::clamped(start, 0, start.len() - reader.rest().len());
            Value::Message(Self { schema, rest, ahead: Ahead::Entry(0) })
        } else {
            read_value(self.schema, &field, &mut reader)?
        };
        self.rest = reader.rest();
        Ok(Some(Found { field, index, value }))
    }

    fn next_field(&mut self, reader: &mut Reader<'a>) -> Result<Option<(usize, Field<'a>)>, Error> {
        loop {
            match self.ahead {
                Ahead::Entry(part) => {
                    self.ahead = Ahead::Entry((part + 1).min(ENTRY.len()));
                    return Ok(ENTRY.get(part).and_then(|name| Some((part, self.schema.field(name)?))));
                }
                Ahead::Run { at, index, left: left @ 1.. } => {
                    self.ahead = Ahead::Run { at, index, left: left - 1 };
                    return Ok(Record::read(self.schema.catalog, at)
                        .and_then(Field::read)
                        .map(|field| (index, field)));
                }
                _ if reader.rest().is_empty() => return Ok(None),
                _ => {}
            }
            // Like pomelo, this goes by the schema and not by the key's wire type.
            let tag = small(varint(reader)? >> 3)?;
            let found = self.schema.message.fields().enumerate().find(|(_, field)| field.tag == tag);
            let (index, field) = found.ok_or(Error::UnknownTag(tag))?;
            if !field.is_counted() {
                return Ok(found);
            }
            self.ahead = Ahead::Run { at: field.record.at, index, left: small(varint(reader)?)? };
        }
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Result<Item<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.read().transpose()?.and_then(|Found { field, value, .. }| {
            Ok(Item { name: text(field.record.name)?, tag: field.tag, value })
        });
        if item.is_err() {
            *self = Self::new(self.schema, &[]);
        }
        Some(item)
    }
}

fn read_value<'a>(
    schema: Schema<'a>,
    field: &Field<'_>,
    reader: &mut Reader<'a>,
) -> Result<Value<'a>, Error> {
    Ok(match field.kind {
        Type::UInt32 | Type::UInt64 => Value::Unsigned(varint(reader)?),
        Type::SInt32 | Type::Int32 | Type::SInt64 => {
            let zigzag = varint(reader)?;
            Value::Signed((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
        }
        Type::Float => Value::Float(f32::from_le_bytes(reader.array().ok_or(Error::Truncated)?)),
        Type::Double => Value::Double(f64::from_le_bytes(reader.array().ok_or(Error::Truncated)?)),
        Type::Bool => Value::Bool(varint(reader)? != 0),
        Type::String => Value::String(text(reader.counted().ok_or(Error::Truncated)?)?),
        Type::Message => {
            Value::Message(schema.nested(field)?.decode(reader.counted().ok_or(Error::Truncated)?))
        }
    })
}

fn varint(reader: &mut Reader<'_>) -> Result<u64, Error> {
    const LONGEST: usize = 10;
    let fault = if reader.rest().len() < LONGEST { Error::Truncated } else { Error::Range };
    reader.varint64().ok_or(fault)
}

fn small(number: u64) -> Result<u32, Error> {
    number.try_into().map_err(|_| Error::Range)
}
