//! Protobuf to JSON.

use super::decode::Found;
use super::{FieldSet, Items, Value};
use crate::codec::Writer;
use crate::mem;
use crate::pomelo::json::WriteJson;
use crate::pomelo::record::{Label, MAX_DEPTH};
use crate::pomelo::{Error, text};
use core::fmt::{self, Write};

pub(super) fn convert<'b>(items: Items<'_>, buffer: &'b mut [u8]) -> Result<&'b str, Error> {
    let mut writer = Writer::new(buffer);
    write_value(Value::Message(items), &mut writer, MAX_DEPTH)?;
    let len = writer.finish().ok_or(Error::BufferTooSmall)?;
    text(mem::clamped(buffer, 0, len))
}

fn write_message(mut items: Items<'_>, writer: &mut Writer<'_>, depth: usize) -> Result<(), Error> {
    let (mut written, first) = (FieldSet::default(), &mut true);
    writer.raw("{");
    while let Some(found) = items.read()? {
        if written.insert(found.index) {
            writer.separate(first).string(found.field.record.name).raw(":");
            write_field(&found, items, writer, depth)?;
        }
    }
    writer.raw("}");
    Ok(())
}

/// Writes all the values of a field, since other fields may come between them.
fn write_field(
    found: &Found<'_>,
    mut rest: Items<'_>,
    writer: &mut Writer<'_>,
    depth: usize,
) -> Result<(), Error> {
    let later = core::iter::from_fn(|| rest.read().transpose())
        .filter(|other| !other.as_ref().is_ok_and(|other| other.index != found.index))
        .map(|other| other.map(|other| other.value));
    let mut values = core::iter::once(Ok(found.value)).chain(later);
    let first = &mut true;
    match found.field.label {
        Label::Required | Label::Optional => {
            return write_value(values.try_fold(found.value, |_, last| last)?, writer, depth);
        }
        Label::Repeated => {
            writer.raw("[");
            values.try_for_each(|value| write_value(value?, writer.separate(first), depth))?;
            writer.raw("]")
        }
        Label::Map | Label::Obj => {
            writer.raw("{");
            values.try_for_each(|entry| write_entry(entry?, writer.separate(first), depth))?;
            writer.raw("}")
        }
    };
    Ok(())
}

fn write_entry(entry: Value<'_>, writer: &mut Writer<'_>, depth: usize) -> Result<(), Error> {
    let Value::Message(mut parts) = entry else { return Err(Error::Schema) };
    let (Some(key), Some(value)) = (parts.read()?, parts.read()?) else { return Err(Error::Schema) };
    let quote = match key.value {
        Value::Message(_) => return Err(Error::Schema),
        Value::String(_) => "",
        _ => "\"",
    };
    write_value(key.value, writer.raw(quote), depth)?;
    write_value(value.value, writer.raw(quote).raw(":"), depth)
}

fn write_value(value: Value<'_>, writer: &mut Writer<'_>, depth: usize) -> Result<(), Error> {
    match value {
        Value::Message(items) => {
            return write_message(items, writer, depth.checked_sub(1).ok_or(Error::TooDeep)?);
        }
        Value::Float(number) => return write_value(Value::Double(number.into()), writer, depth),
        Value::String(text) => _ = writer.string(text.as_bytes()),
        Value::Bool(flag) => print(writer, format_args!("{flag}")),
        Value::Unsigned(number) => print(writer, format_args!("{number}")),
        Value::Signed(number) => print(writer, format_args!("{number}")),
        // The bounds at which JavaScript turns to exponents.
        Value::Double(number) => match number.abs() {
            0.0 | 1e-6..1e21 => print(writer, format_args!("{number}")),
            size if size.is_finite() => print(writer, format_args!("{number:e}")),
            _ => _ = writer.raw("null"),
        },
    }
    Ok(())
}

fn print(writer: &mut Writer<'_>, arguments: fmt::Arguments<'_>) {
    struct Text<'w, 'b>(&'w mut Writer<'b>);

    impl Write for Text<'_, '_> {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0.raw(text);
            Ok(())
        }
    }

    // Running out of room shows when the writer finishes.
    _ = Text(writer).write_fmt(arguments);
}
