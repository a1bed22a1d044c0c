//! A table from route to handler.

use tickwire::pomelo::{Handlers, HandlersConfig, Route};

use super::{read_code, tkw_pomelo_event, tkw_pomelo_route};
use crate::prelude::*;

/// A table from a route's name or code to a number of the game's, such as an index or a pointer. It calls
/// nothing, so a handler is free to change it.
pub struct tkw_pomelo_handlers(Handlers<'static>);

impl Object for tkw_pomelo_handlers {
    const KIND: [u8; 4] = *b"PHAN";
}

fn read_config(entries: u32, name_bytes: u32) -> Result<HandlersConfig> {
    let mut config = HandlersConfig::new(entries.try_into().map_err(|_| TKW_ERROR_CONFIG)?);
    config.name_bytes = name_bytes.try_into().map_err(|_| TKW_ERROR_CONFIG)?;
    config.check()?;
    Ok(config)
}

/// The size of the block that `tkw_pomelo_handlers_init` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_bytes(
    entries: u32,
    name_bytes: u32,
    bytes: *mut u32,
) -> tkw_result {
    run(|| unsafe {
        out(bytes)?
            .set(object::bytes::<tkw_pomelo_handlers>(read_config(entries, name_bytes)?.memory_bytes())?)
    })
}

/// Makes an empty table with room for 1 to 65535 `entries`, whose names take up to `name_bytes`: at most 255.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_init(
    memory: *mut c_void,
    memory_bytes: u32,
    entries: u32,
    name_bytes: u32,
    handlers: *mut *mut tkw_pomelo_handlers,
) -> tkw_result {
    run(|| unsafe {
        let config = read_config(entries, name_bytes)?;
        let (block, tables) = Reservation::new(memory, memory_bytes, config.memory_bytes(), handlers)?;
        block.fill(tkw_pomelo_handlers(Handlers::new(&config, tables)?))
    })
}

/// Destroys the object, so that its block can be reused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_finish(handlers: *mut tkw_pomelo_handlers) -> tkw_result {
    run(|| unsafe { object::finish(handlers) })
}

/// Adds an entry, or replaces it. Replacing works in a full table too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_set(
    handlers: *mut tkw_pomelo_handlers,
    route: *const tkw_pomelo_route,
    handler: u64,
) -> tkw_result {
    run(|| unsafe {
        object::get_mut(handlers)?.0.set(borrow(route)?.core()?, handler)?;
        Ok(())
    })
}

/// Removes an entry; `TKW_EMPTY` if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_remove(
    handlers: *mut tkw_pomelo_handlers,
    route: *const tkw_pomelo_route,
) -> tkw_result {
    run(|| unsafe {
        require(object::get_mut(handlers)?.0.remove(borrow(route)?.core()?).is_some(), TKW_EMPTY)
    })
}

/// The handler that was set for exactly this name or code, or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_get(
    handlers: *const tkw_pomelo_handlers,
    route: *const tkw_pomelo_route,
    handler: *mut u64,
) -> tkw_result {
    run(|| unsafe {
        out(handler)?.set(object::get(handlers)?.0.get(borrow(route)?.core()?).ok_or(TKW_EMPTY)?)
    })
}

/// The handler of a message, by its route's name or else by the code that it came with; or `TKW_EMPTY`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_pomelo_handlers_find(
    handlers: *const tkw_pomelo_handlers,
    event: *const tkw_pomelo_event,
    handler: *mut u64,
) -> tkw_result {
    run(|| unsafe {
        let (handler, handlers, event) = (out(handler)?, &object::get(handlers)?.0, borrow_sized(event)?);
        let name = Route::Name(utf8(event.route, event.route_len)?);
        let is_named = event.has_code == 0 || event.route_len > 0;
        let code = (event.has_code != 0).then_some(Route::Code(read_code(event.code)?));
        handler.set(handlers.get(name).filter(|_| is_named).or_else(|| handlers.get(code?)).ok_or(TKW_EMPTY)?)
    })
}
