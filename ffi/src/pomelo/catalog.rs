//! The route codes and body schemas that a handshake carries.

use tickwire::pomelo::{Catalog, CatalogBuilder, Side};

use super::tkw_pomelo_client;
use crate::prelude::*;

/// The side that sends responses and pushes: pomelo's `serverProtos.json`.
pub const TKW_POMELO_FROM_SERVER: u32 = 0;
/// The side that sends requests and notifies: `clientProtos.json`.
pub const TKW_POMELO_FROM_CLIENT: u32 = 1;

/// A route dictionary and protobuf schemas. A look-up takes time in proportion to the number of routes.
pub struct tkw_pomelo_catalog {
    builder: CatalogBuilder<'static>,
    /// Stands in for the builder, which then has no memory.
    saved: Option<Catalog<'static>>,
}

impl Object for tkw_pomelo_catalog {
    const KIND: [u8; 4] = *b"PCAT";
}

/// A client's handle serves as that of its catalog.
pub(super) unsafe fn get<'a>(catalog: *const tkw_pomelo_catalog) -> Result<Catalog<'a>> {
    match unsafe { object::get(catalog) } {
        Ok(own) => Ok(own.saved.unwrap_or_else(|| own.builder.catalog())),
        Err(_) => Ok(unsafe { object::get(catalog.cast::<tkw_pomelo_client>())? }.0.catalog()),
    }
}

unsafe fn builder<'a>(catalog: *mut tkw_pomelo_catalog) -> Result<&'a mut CatalogBuilder<'static>> {
    let catalog = unsafe { object::get_mut(catalog)? };
    require(catalog.saved.is_none(), TKW_ERROR_NOT_ALLOWED)?;
    Ok(&mut catalog.builder)
}

pub(super) fn read_side(side: u32) -> Result<Side> {
    match side {
        TKW_POMELO_FROM_SERVER => Ok(Side::Server),
        TKW_POMELO_FROM_CLIENT => Ok(Side::Client),
        _ => Err(Failure(TKW_ERROR_ENUM)),
    }
}

/// The size of the block that `tkw_pomelo_catalog_init` needs. For `tkw_pomelo_catalog_open`, give 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_bytes(catalog_bytes: u32, bytes: *mut u32) -> tkw_result {
    run(|| unsafe { out(bytes)?.set(object::bytes::<tkw_pomelo_catalog>(catalog_bytes as usize)?) })
}

/// Makes an empty catalog that can grow to `catalog_bytes`, of which up to 16 MiB are used. A route takes 7
/// bytes and its name, a schema 5 and its name, and a field 11 and its name; one that holds a message takes 3
/// more and its type's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_init(
    memory: *mut c_void,
    memory_bytes: u32,
    catalog_bytes: u32,
    catalog: *mut *mut tkw_pomelo_catalog,
) -> tkw_result {
    run(|| unsafe {
        let (block, tables) = Reservation::new(memory, memory_bytes, catalog_bytes as usize, catalog)?;
        block.fill(tkw_pomelo_catalog { builder: CatalogBuilder::new(tables), saved: None })
    })
}

/// Views what `tkw_pomelo_catalog_save` wrote, which may be in flash. It is not copied: keep it in place and
/// unchanged until the finish. Nothing can be added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_open(
    memory: *mut c_void,
    memory_bytes: u32,
    saved: *const u8,
    len: u32,
    catalog: *mut *mut tkw_pomelo_catalog,
) -> tkw_result {
    run(|| unsafe {
        let saved = Some(Catalog::from_saved(array(saved, len)?)?);
        let (block, tables) = Reservation::new(memory, memory_bytes, 0, catalog)?;
        block.fill(tkw_pomelo_catalog { builder: CatalogBuilder::new(tables), saved })
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_finish(catalog: *mut tkw_pomelo_catalog) -> tkw_result {
    run(|| unsafe { object::finish(catalog) })
}

/// Gives a route the next code, counting from 1, unless it has one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_add_route(
    catalog: *mut tkw_pomelo_catalog,
    route: *const c_char,
    route_len: u32,
    code: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(code)?.set(builder(catalog)?.add_route(utf8(route, route_len)?)?.into()) })
}

/// Adds the schemas of what a `TKW_POMELO_FROM_*` side sends, from the text of pomelo's protos file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_add_schemas(
    catalog: *mut tkw_pomelo_catalog,
    side: u32,
    json: *const c_char,
    json_len: u32,
) -> tkw_result {
    run(|| unsafe { Ok(builder(catalog)?.add_schemas(read_side(side)?, utf8(json, json_len)?)?) })
}

/// The length that `tkw_pomelo_catalog_save` gives.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_saved_len(
    catalog: *const tkw_pomelo_catalog,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(len)?.set(get(catalog)?.saved_len() as u32) })
}

/// Writes the catalog with its versions and a checksum.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_save(
    catalog: *const tkw_pomelo_catalog,
    buffer: *mut u8,
    capacity: u32,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let catalog = get(catalog)?;
        out(len)?.set(catalog.save(scratch(buffer, capacity, catalog.saved_len())?)?.len() as u32)
    })
}

/// The code of a route, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_code(
    catalog: *const tkw_pomelo_catalog,
    route: *const c_char,
    route_len: u32,
    code: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(code)?.set(get(catalog)?.code(utf8(route, route_len)?).ok_or(TKW_EMPTY)?.into()) })
}

/// The route of a code, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_route(
    catalog: *const tkw_pomelo_catalog,
    code: u32,
    route: *mut *const c_char,
    len: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        let (route, catalog) = (out_bytes(route.cast(), len)?, get(catalog)?);
        route.set(catalog.route(super::read_code(code)?).ok_or(TKW_EMPTY)?.as_bytes())
    })
}

/// The codes in the server's order, from index 0 until `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_code_at(
    catalog: *const tkw_pomelo_catalog,
    index: u32,
    code: *mut u32,
) -> tkw_result {
    run(|| unsafe { out(code)?.set(get(catalog)?.routes().nth(index as usize).ok_or(TKW_EMPTY)?.1.into()) })
}

/// Whether what `side` sends on a route is protobuf. If not, it is JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_catalog_has_schema(
    catalog: *const tkw_pomelo_catalog,
    side: u32,
    route: *const c_char,
    route_len: u32,
    has_schema: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe {
        out(has_schema)?.set(get(catalog)?.schema(read_side(side)?, utf8(route, route_len)?).is_some().into())
    })
}
