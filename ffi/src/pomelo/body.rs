//! Bodies in pomelo's dialect of protobuf, as JSON or as a flat list of items. Neither keeps a borrow open.

use core::ptr::null;

use tickwire::pomelo::Error;
use tickwire::pomelo::protobuf::{Items, Schema, Value};

use super::catalog::{get, read_side};
use super::tkw_pomelo_catalog;
use crate::prelude::*;

/// As in the core's encoder. A schema may hold itself, so only this bounds the recursion.
const MAX_DEPTH: u32 = 32;

/// `uInt32` or `uInt64`, in `as_unsigned`.
pub const TKW_POMELO_ITEM_UNSIGNED: u32 = 1;
/// `int32`, `sInt32` or `sInt64`, in `as_signed`.
pub const TKW_POMELO_ITEM_SIGNED: u32 = 2;
/// `float` or `double`, in `as_real`.
pub const TKW_POMELO_ITEM_REAL: u32 = 3;
/// `bool`, in `as_unsigned`.
pub const TKW_POMELO_ITEM_BOOL: u32 = 4;
/// `string`, in `text`.
pub const TKW_POMELO_ITEM_STRING: u32 = 5;
/// The start of a nested message; or of a map's entry, whose items are `key` and `value`.
pub const TKW_POMELO_ITEM_BEGIN: u32 = 6;
/// The end of the innermost of those. It needs no name.
pub const TKW_POMELO_ITEM_END: u32 = 7;

/// One value in a body. A repeated field has an item for each element.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_pomelo_item {
    /// A `TKW_POMELO_ITEM_*`.
    pub kind: u32,
    /// The field's tag. Encoding ignores it.
    pub tag: u32,
    /// An unsigned number or a bool.
    pub as_unsigned: u64,
    /// A signed number.
    pub as_signed: i64,
    /// A floating-point number.
    pub as_real: f64,
    /// The field's name.
    pub name: *const c_char,
    /// A string.
    pub text: *const c_char,
    /// The length of `name`.
    pub name_len: u32,
    /// The length of `text`.
    pub text_len: u32,
}

const BLANK: tkw_pomelo_item = tkw_pomelo_item {
    kind: TKW_POMELO_ITEM_END,
    tag: 0,
    as_unsigned: 0,
    as_signed: 0,
    as_real: 0.0,
    name: null(),
    text: null(),
    name_len: 0,
    text_len: 0,
};

unsafe fn schema<'a>(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
) -> Result<Schema<'a>> {
    let (catalog, route) = unsafe { (get(catalog)?, utf8(route, route_len)?) };
    catalog.schema(read_side(side)?, route).ok_or(Failure(TKW_ERROR_NOT_FOUND))
}

fn flatten(items: Items<'_>, depth: u32, places: &mut &mut [tkw_pomelo_item]) -> Result<(), Error> {
    let put = |places: &mut &mut [tkw_pomelo_item], item| {
        places.split_off_first_mut().map(|place| *place = item).ok_or(Error::BufferTooSmall)
    };
    for item in items {
        let item = item?;
        let named = tkw_pomelo_item {
            tag: item.tag,
            name: item.name.as_ptr().cast(),
            name_len: item.name.len() as u32,
            ..BLANK
        };
        let of = |kind| tkw_pomelo_item { kind, ..named };
        let last = match item.value {
            Value::Unsigned(as_unsigned) => tkw_pomelo_item { as_unsigned, ..of(TKW_POMELO_ITEM_UNSIGNED) },
            Value::Signed(as_signed) => tkw_pomelo_item { as_signed, ..of(TKW_POMELO_ITEM_SIGNED) },
            Value::Float(real) => tkw_pomelo_item { as_real: real.into(), ..of(TKW_POMELO_ITEM_REAL) },
            Value::Double(as_real) => tkw_pomelo_item { as_real, ..of(TKW_POMELO_ITEM_REAL) },
            Value::Bool(flag) => tkw_pomelo_item { as_unsigned: flag.into(), ..of(TKW_POMELO_ITEM_BOOL) },
            Value::String(text) => tkw_pomelo_item {
                text: text.as_ptr().cast(),
                text_len: text.len() as u32,
                ..of(TKW_POMELO_ITEM_STRING)
            },
            Value::Message(_) if depth >= MAX_DEPTH => return Err(Error::TooDeep),
            Value::Message(inner) => {
                put(places, of(TKW_POMELO_ITEM_BEGIN))?;
                flatten(inner, depth + 1, places)?;
                of(TKW_POMELO_ITEM_END)
            }
            _ => return Err(Error::UnknownType(item.tag)),
        };
        put(places, last)?;
    }
    Ok(())
}

/// Writes a protobuf body for what `side` sends on a route; `TKW_ERROR_NOT_FOUND` if that has no schema. Any
/// number suits any numeric field that can hold it. If the items do not suit the schema, `why` gives the
/// field's tag. `why` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_encode(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
    items: *const tkw_pomelo_item,
    count: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        let (items, len, buffer) =
            (array(items, count)?, out(len)?, scratch(buffer, capacity, capacity as usize)?);
        let mut encoder = schema(catalog, side, route, route_len)?.encoder(buffer);
        for item in items {
            let name = utf8(item.name, item.name_len)?;
            let result = match item.kind {
                TKW_POMELO_ITEM_UNSIGNED => encoder.put(name, Value::Unsigned(item.as_unsigned)),
                TKW_POMELO_ITEM_SIGNED => encoder.put(name, Value::Signed(item.as_signed)),
                TKW_POMELO_ITEM_REAL => encoder.put(name, Value::Double(item.as_real)),
                TKW_POMELO_ITEM_BOOL => encoder.put(name, Value::Bool(item.as_unsigned != 0)),
                TKW_POMELO_ITEM_STRING => encoder.put(name, Value::String(utf8(item.text, item.text_len)?)),
                TKW_POMELO_ITEM_BEGIN => encoder.begin(name),
                TKW_POMELO_ITEM_END => encoder.end(),
                _ => return Err(Failure(TKW_ERROR_ENUM)),
            };
            explain(result, why)?;
        }
        len.set(explain(encoder.finish(), why)?.len() as u32)
    })
}

/// The reverse of `tkw_pomelo_encode`. Names point into the catalog, and strings into `body`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decode(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
    body: *const u8,
    body_len: u32,
    items: *mut tkw_pomelo_item,
    capacity: u32,
    count: *mut u32,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        let (body, count, mut places) =
            (array(body, body_len)?, out(count)?, scratch(items, capacity, capacity as usize)?);
        let items = schema(catalog, side, route, route_len)?.decode(body);
        explain(flatten(items, 1, &mut places), why)?;
        count.set(capacity - places.len() as u32)
    })
}

/// Like `tkw_pomelo_encode`, from a JSON object. Keys that the schema lacks are left out, and so is `null`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_encode_json(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
    json: *const c_char,
    json_len: u32,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        let (json, len, buffer) =
            (utf8(json, json_len)?, out(len)?, scratch(buffer, capacity, capacity as usize)?);
        let body = schema(catalog, side, route, route_len)?.encode_json(json, buffer);
        len.set(explain(body, why)?.len() as u32)
    })
}

/// The reverse of `tkw_pomelo_encode_json`. The text is not NUL-terminated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_decode_json(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
    body: *const u8,
    body_len: u32,
    buffer: *mut c_char,
    capacity: u32,
    len: *mut u32,
    why: *mut tkw_text,
) -> tkw_result {
    run(|| unsafe {
        let (body, len, buffer) =
            (array(body, body_len)?, out(len)?, scratch(buffer.cast(), capacity, capacity as usize)?);
        let json = schema(catalog, side, route, route_len)?.decode_json(body, buffer);
        len.set(explain(json, why)?.len() as u32)
    })
}
