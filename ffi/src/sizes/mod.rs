//! The header's size macros. `ffi/header/sizes.py` translates each public function of these modules, and the formulas of
//! the core that it calls, into the C macro of that name.
//!
//! A setting that a macro does not take has its default in a short form, if the long form takes it, and is otherwise
//! at its largest. Each object's own size is a constant, since that makes the compiler lay the object out, which is how
//! the translator learns it.
#![allow(dead_code, clippy::too_many_arguments)]

mod frame_sync;
mod pomelo;
mod state_sync;
mod support;

use tickwire::frame_sync::MAX_TICKET_BYTES;

const fn bytes(len: usize) -> &'static [u8] {
    const ZEROS: &[u8] = &[0; MAX_TICKET_BYTES];
    ZEROS.split_at(len).0
}

const fn text(len: usize) -> &'static str {
    match str::from_utf8(bytes(len)) {
        Ok(text) => text,
        _ => "",
    }
}
