//! Writing a body.

use super::{ENTRY, FieldSet, Schema, Value};
use crate::codec::Writer;
use crate::mem;
use crate::pomelo::Error;
use crate::pomelo::record::{Field, Label, MAX_DEPTH, Record, Type};

/// Writes a body field by field. A call that fails changes nothing.
///
/// Call [`put`](Self::put) once for each element of a repeated field. A nested message goes between
/// [`begin`](Self::begin) and [`end`](Self::end); so does each entry of a map, as its `key` and then its `value`.
pub struct Encoder<'a, 'b> {
    schema: Schema<'a>,
    buffer: &'b mut [u8],
    len: usize,
    level: Level,
    outer: heapless::Vec<Level, { MAX_DEPTH - 1 }>,
}

/// A message that is being written.
#[derive(Clone, Copy)]
struct Level {
    /// The offset of its schema in the catalog.
    message: u32,
    /// Where its first field starts.
    start: usize,
    /// For a map's entry, how many of its parts are written.
    parts: Option<u8>,
    run: Option<Run>,
}

/// The counted values that were written last, which the next value of the same field joins.
#[derive(Clone, Copy)]
struct Run {
    tag: u32,
    count: u32,
    count_at: usize,
}

impl<'a, 'b> Encoder<'a, 'b> {
    pub(super) fn new(schema: Schema<'a>, buffer: &'b mut [u8]) -> Self {
        let level = Level { message: schema.message.at as u32, start: 0, parts: None, run: None };
        Self { schema, buffer, len: 0, level, outer: heapless::Vec::new() }
    }

    /// Writes a value. Any number suits any numeric field that can hold it; a fraction is cut off, as in pomelo.
    pub fn put(&mut self, name: &str, value: Value<'_>) -> Result<(), Error> {
        self.put_field(&self.schema.field(name.as_bytes()).ok_or(Error::UnknownField)?, value)
    }

    /// Starts a nested message, or an entry of a map.
    pub fn begin(&mut self, name: &str) -> Result<(), Error> {
        self.begin_field(&self.schema.field(name.as_bytes()).ok_or(Error::UnknownField)?)
    }

    /// Ends what [`begin`](Self::begin) started, if it has its required fields.
    pub fn end(&mut self) -> Result<(), Error> {
        let outer = *self.outer.last().ok_or(Error::NotNow)?;
        let message = Record::read(self.schema.catalog, outer.message as usize).ok_or(Error::Schema)?;
        match self.level.parts {
            Some(parts) => {
                if let Some(name) = ENTRY.get(usize::from(parts)) {
                    return Err(self
                        .schema
                        .field(name)
                        .map_or(Error::Schema, |part| Error::MissingField(part.tag)));
                }
            }
            None => {
                self.check_required()?;
                self.replace_varint(
                    self.level.start.saturating_sub(1),
                    1,
                    (self.len - self.level.start) as u64,
                )?;
            }
        }
        self.outer.pop();
        (self.level, self.schema.message) = (outer, message);
        Ok(())
    }

    /// The body, if every nested message has ended and it has its required fields.
    pub fn finish(self) -> Result<&'b [u8], Error> {
        if !self.outer.is_empty() {
            return Err(Error::NotNow);
        }
        self.check_required()?;
        Ok(mem::clamped(self.buffer, 0, self.len))
    }

    pub(super) fn schema(&self) -> Schema<'a> {
        self.schema
    }

    pub(super) fn put_field(&mut self, field: &Field<'_>, value: Value<'_>) -> Result<(), Error> {
        let wire = Wire::new(field, value).ok_or(Error::WrongValue(field.tag))?;
        self.append(field, &|writer| {
            match wire {
                Wire::Varint(number) => writer.varint(number),
                Wire::Four(bits) => writer.u32(bits),
                Wire::Eight(bits) => writer.u64(bits),
                Wire::Counted(bytes) => writer.counted(bytes),
            };
        })
    }

    /// Lends the free room, so that a string can be unescaped where it will lie.
    pub(super) fn spare(&mut self) -> &mut [u8] {
        self.buffer.get_mut(self.len..).unwrap_or_default()
    }

    /// Writes the first `len` bytes of [`Self::spare`] as a string.
    pub(super) fn put_spare(&mut self, field: &Field<'_>, len: usize) -> Result<(), Error> {
        // The text waits at the far end while its key and length are written.
        let parked = self.buffer.len().saturating_sub(len);
        mem::shift(self.buffer, self.len..self.len + len, parked);
        self.append(field, &|writer| _ = writer.varint(len as u64).reserve(len))?;
        mem::shift(self.buffer, parked..parked + len, self.len - len);
        Ok(())
    }

    pub(super) fn begin_field(&mut self, field: &Field<'_>) -> Result<(), Error> {
        if field.kind != Type::Message {
            return Err(Error::WrongValue(field.tag));
        }
        let nested = self.schema.nested(field)?;
        if self.outer.is_full() {
            return Err(Error::TooDeep);
        }
        let is_entry = field.is_map() && self.level.parts.is_none();
        // A message gets one byte for its length, and more at its end if it needs them.
        self.append(field, &|writer| _ = writer.bytes(if is_entry { &[] } else { &[0] }))?;
        _ = self.outer.push(self.level);
        self.level = Level {
            message: nested.message.at as u32,
            start: self.len,
            parts: is_entry.then_some(0),
            run: None,
        };
        self.schema = nested;
        Ok(())
    }

    /// Writes a value with whatever goes before it: a key, a key and a count, a higher count, or nothing.
    fn append(&mut self, field: &Field<'_>, value: &dyn Fn(&mut Writer<'_>)) -> Result<(), Error> {
        if let Some(parts) = self.level.parts {
            if ENTRY.get(usize::from(parts)) != Some(&field.record.name) {
                return Err(Error::NotNow);
            }
            self.len += self.write(value)?;
            self.level.parts = Some(parts + 1);
        } else if let Some(run) = self.level.run.filter(|run| run.tag == field.tag) {
            let (count, before) = (run.count.checked_add(1).ok_or(Error::TooLarge)?, self.len);
            self.len += self.write(value)?;
            let replaced = self.replace_varint(run.count_at, varint_len(run.count.into()), count.into());
            replaced.inspect_err(|_| self.len = before)?;
            self.level.run = Some(Run { count, ..run });
        } else {
            let key = field.tag << 3 | wire_type(field.kind);
            let count_at = self.len + varint_len(key.into());
            let count: &[u8] = if field.is_counted() { &[1] } else { &[] };
            self.len += self.write(&|writer| value(writer.varint(key).bytes(count)))?;
            self.level.run = field.is_counted().then_some(Run { tag: field.tag, count: 1, count_at });
        }
        Ok(())
    }

    fn write(&mut self, write: &dyn Fn(&mut Writer<'_>)) -> Result<usize, Error> {
        let mut writer = Writer::new(self.spare());
        write(&mut writer);
        writer.finish().ok_or(Error::BufferTooSmall)
    }

    /// Overwrites a varint of `old_len` bytes with a larger one, moving what follows.
    fn replace_varint(&mut self, at: usize, old_len: usize, value: u64) -> Result<(), Error> {
        let new_len = varint_len(value);
        if new_len > old_len {
            if self.spare().len() < new_len - old_len {
                return Err(Error::BufferTooSmall);
            }
            mem::shift(self.buffer, at + old_len..self.len, at + new_len);
            self.len += new_len - old_len;
        }
        Writer::new(mem::clamped_mut(self.buffer, at, new_len)).varint(value);
        Ok(())
    }

    fn check_required(&self) -> Result<(), Error> {
        let mut items = self.schema.decode(self.buffer.get(self.level.start..self.len).unwrap_or_default());
        let mut written = FieldSet::default();
        while let Some(found) = items.read()? {
            written.insert(found.index);
        }
        let mut fields = self.schema.message.fields().enumerate();
        let missing = fields.find(|(index, field)| field.label == Label::Required && written.insert(*index));
        missing.map_or(Ok(()), |(_, field)| Err(Error::MissingField(field.tag)))
    }
}

/// A value as its field's type has it on the wire.
#[derive(Clone, Copy)]
enum Wire<'a> {
    Varint(u64),
    Four(u32),
    Eight(u64),
    Counted(&'a [u8]),
}

impl<'a> Wire<'a> {
    fn new(field: &Field<'_>, value: Value<'a>) -> Option<Self> {
        Some(match (field.kind, value) {
            (Type::String, Value::String(text)) => Self::Counted(text.as_bytes()),
            (Type::Bool, Value::Bool(flag)) => Self::Varint(flag.into()),
            (Type::UInt32 | Type::UInt64, _) => Self::Varint(whole(value)?.try_into().ok()?),
            (Type::SInt32 | Type::Int32 | Type::SInt64, _) => {
                let number = i64::try_from(whole(value)?).ok()?;
                Self::Varint((number << 1 ^ number >> 63) as u64)
            }
            (Type::Float, _) => Self::Four((real(value)? as f32).to_bits()),
            (Type::Double, _) => Self::Eight(real(value)?.to_bits()),
            _ => return None,
        })
    }
}

fn whole(value: Value<'_>) -> Option<i128> {
    match value {
        Value::Unsigned(number) => Some(number.into()),
        Value::Signed(number) => Some(number.into()),
        _ => real(value).filter(|number| number.is_finite()).map(|number| number as i128),
    }
}

fn real(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Unsigned(number) => Some(number as f64),
        Value::Signed(number) => Some(number as f64),
        Value::Float(number) => Some(number.into()),
        Value::Double(number) => Some(number),
        _ => None,
    }
}

fn wire_type(kind: Type) -> u32 {
    match kind {
        Type::Double => 1,
        Type::String | Type::Message => 2,
        Type::Float => 5,
        _ => 0,
    }
}

fn varint_len(value: u64) -> usize {
    Writer::measure(&|writer| _ = writer.varint(value))
}

summary!(Encoder<'_, '_>, |it| len: it.len);
