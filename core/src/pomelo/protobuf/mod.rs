//! pomelo's dialect of protobuf, with the additions of pinus.
//!
//! It is not Google's: `int32` is zigzag, repeated numbers go behind one key and a count, and integers are not held to
//! 32 bits. So a field that the schema lacks cannot be skipped, and is an error.
//!
//! ```
//! use tickwire::pomelo::protobuf::Value;
//! use tickwire::pomelo::{CatalogBuilder, Side};
//!
//! let mut memory = [0; 64];
//! let mut builder = CatalogBuilder::new(&mut memory);
//! builder.add_schemas(Side::Client, r#"{"move": {"required sInt32 x": 1, "repeated uInt32 path": 2}}"#)?;
//! let schema = builder.catalog().schema(Side::Client, "move").unwrap();
//!
//! let mut buffer = [0; 16];
//! let mut encoder = schema.encoder(&mut buffer);
//! encoder.put("x", Value::Signed(-3))?;
//! encoder.put("path", Value::Unsigned(1))?;
//! encoder.put("path", Value::Unsigned(300))?;
//! let body = encoder.finish()?;
//! assert_eq!(body, [0x08, 5, 0x10, 2, 1, 0xAC, 2]);
//!
//! assert_eq!(schema.decode(body).get("x")?, Some(Value::Signed(-3)));
//! assert_eq!(schema.decode_json(body, &mut [0; 64])?, r#"{"x":-3,"path":[1,300]}"#);
//! # Ok::<(), tickwire::pomelo::Error>(())
//! ```

mod decode;
mod encode;
mod from_json;
mod to_json;

pub use decode::{Item, Items};
pub use encode::Encoder;

use super::Error;
use super::record::{Field, MAX_FIELDS, Record};

/// The fields of one message, from [`Catalog::schema`](super::Catalog::schema).
///
/// The two JSON methods use the float parser and printer of `core`, which are large, and whose assertions a linker
/// cannot remove. Firmware that calls neither links neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Schema<'a> {
    pub(super) catalog: &'a [u8],
    pub(super) message: Record<'a>,
}

/// The value of a field, or one element of a repeated field.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Value<'a> {
    /// `uInt32`, `uInt64`.
    Unsigned(u64),
    /// `int32`, `sInt32`, `sInt64`.
    Signed(i64),
    /// `float`.
    Float(f32),
    /// `double`.
    Double(f64),
    /// `bool`.
    Bool(bool),
    /// `string`.
    String(&'a str),
    /// A nested message; or an entry of a `map` or `obj`, whose items are `key` and `value`.
    Message(Items<'a>),
}

impl<'a> Schema<'a> {
    /// Reads `body` without copying it. As in pomelo, required fields are checked only when encoding.
    pub fn decode(&self, body: &'a [u8]) -> Items<'a> {
        Items::new(*self, body)
    }

    /// Starts a body in `buffer`.
    pub fn encoder<'b>(&self, buffer: &'b mut [u8]) -> Encoder<'a, 'b> {
        Encoder::new(*self, buffer)
    }

    /// Converts a body to JSON. A map becomes an object, and a float that is not finite becomes `null`.
    pub fn decode_json<'b>(&self, body: &[u8], buffer: &'b mut [u8]) -> Result<&'b str, Error> {
        to_json::convert(self.decode(body), buffer)
    }

    /// Converts a JSON object to a body. As in pomelo, fields go in the object's order, and keys that the schema
    /// lacks are left out. So is `null`.
    pub fn encode_json<'b>(&self, json: &str, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        from_json::convert(json.as_bytes(), self.encoder(buffer))
    }

    fn field(&self, name: &[u8]) -> Option<Field<'a>> {
        self.message.fields().find(|field| field.record.name == name)
    }

    fn nested(&self, field: &Field<'_>) -> Result<Self, Error> {
        let message = field.target(self.catalog).ok_or(Error::UnknownType(field.tag))?;
        Ok(Self { catalog: self.catalog, message })
    }
}

/// The fields of a map's entry, in their order on the wire.
const ENTRY: [&[u8]; 2] = [b"key", b"value"];

/// A set of a message's fields, by their place in the schema.
#[derive(Default)]
struct FieldSet([u32; MAX_FIELDS / 32]);

impl FieldSet {
    /// Returns whether it is new.
    fn insert(&mut self, index: usize) -> bool {
        let Some(word) = self.0.get_mut(index / 32) else { return false };
        let before = *word;
        *word |= 1 << (index % 32);
        *word != before
    }
}
