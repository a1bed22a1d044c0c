//! The C ABI of tickwire. The headers `tickwire.h` and `tickwire_sockets.h` are generated from this crate by `ffi/header.sh`.
//!
//! Items have their C names, and no macro makes one, so that binding generators can read the source as it is.
//!
//! # Safety
//!
//! Every `unsafe` function has the same contract, which the top of the header spells out: a pointer is null,
//! misaligned, or good for its type or stated length; an object's block stays in place until it is finished; and one
//! thread at a time uses an object.
#![no_std]
#![deny(missing_docs)]
#![allow(non_camel_case_types, clippy::missing_safety_doc)]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

#[cfg(has_std)]
extern crate std;

mod object;
mod pointer;

// The header follows this order.
mod result;
mod text;

mod auth;
mod logging;
mod math;
mod time;

mod net;
mod schedule;
mod serial;

mod frame_sync;
mod pomelo;

mod reckon;

mod contact;

mod action;

mod replication;

mod sizes;

/// cbindgen:ignore
#[cfg(has_sockets)]
pub mod sockets;

pub use {
    action::*, auth::*, contact::*, frame_sync::*, logging::*, math::*, net::*, pomelo::*, reckon::*,
    replication::*, result::*, schedule::*, serial::*, text::*, time::*,
};

/// What the modules that export functions have in common.
mod prelude {
    pub(crate) use crate::object::{self, Object, Reservation};
    pub(crate) use crate::pointer::*;
    pub(crate) use crate::{auth::*, math::*, result::*, text::*, time::*};
    pub(crate) use core::ffi::{c_char, c_void};
    pub(crate) use tickwire::time::{Duration, Instant};
}

/// Changes only when a program built with an earlier header would break.
pub const TKW_ABI_VERSION: u32 = 2;

/// The library's `TKW_ABI_VERSION`, which must equal the header's.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_abi_version() -> u32 {
    TKW_ABI_VERSION
}

/// The library's version, such as "1.2.3". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_version() -> *const core::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Nothing is known to panic. If a bug does, the fault handler or the crash reporter gets to see it.
#[cfg(not(has_std))]
#[panic_handler]
fn fault(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        // SAFETY: each instruction only raises a fault.
        #[cfg(any(target_arch = "arm", target_arch = "aarch64"))]
        unsafe {
            core::arch::asm!("udf #0", options(nomem, nostack));
        }
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        unsafe {
            core::arch::asm!("ud2", options(nomem, nostack));
        }
        #[cfg(target_arch = "wasm32")]
        core::arch::wasm32::unreachable();
    }
}
