//! Objects in the caller's memory. A block holds a cookie, the object, and then the tables that it borrows.

use core::ffi::c_void;
use core::slice;

use crate::pointer::{Out, check_pointer, out};
use crate::result::*;

/// What a handle points at.
pub(crate) trait Object: Sized {
    /// Tells this kind of object from the others.
    const KIND: [u8; 4];

    /// The most that a handle of this type may point at, without the tables. A lent one points at its lender.
    fn max_bytes() -> usize {
        header_bytes::<Self>()
    }
}

#[repr(C, align(8))]
struct Block<T> {
    cookie: usize,
    object: T,
}

/// Depends on the address too, because a copy of a block would still point into the original.
pub(crate) fn cookie<T>(place: *const T, kind: [u8; 4]) -> usize {
    // Odd, so that zeroed memory never has it.
    (place.addr() ^ u32::from_le_bytes(kind) as usize) << 1 | 1
}

/// Checks that `place` starts with the cookie of `kind`.
pub(crate) unsafe fn check_cookie<T>(place: *const T, kind: [u8; 4]) -> Result {
    check_pointer(place)?;
    require(unsafe { place.cast::<usize>().read() } == cookie(place, kind), TKW_ERROR_HANDLE)
}

/// The size of a block without its tables.
pub(crate) const fn header_bytes<T>() -> usize {
    size_of::<Block<T>>()
}

/// The size of a block with `table_bytes` of tables.
pub(crate) fn bytes<T: Object>(table_bytes: usize) -> Result<u32> {
    let bytes = table_bytes.checked_add(header_bytes::<T>()).and_then(|sum| isize::try_from(sum).ok());
    bytes.and_then(|bytes| bytes.try_into().ok()).ok_or(Failure(TKW_ERROR_MEMORY))
}

/// A zeroed block that waits for its object.
pub(crate) struct Reservation<T> {
    block: *mut Block<T>,
    handle: Out<*mut T>,
}

impl<T: Object> Reservation<T> {
    /// Checks and zeroes `memory`, and gives its tables. Check everything else first.
    pub(crate) unsafe fn new(
        memory: *mut c_void,
        memory_bytes: u32,
        table_bytes: usize,
        handle: *mut *mut T,
    ) -> Result<(Self, &'static mut [u8])> {
        let (block, needed) = (memory.cast::<Block<T>>(), bytes::<T>(table_bytes)?);
        check_pointer(block)?;
        require(memory_bytes >= needed, TKW_ERROR_MEMORY)?;
        unsafe {
            let handle = out(handle)?;
            memory.cast::<u8>().write_bytes(0, needed as usize);
            Ok((Self { block, handle }, slice::from_raw_parts_mut(block.add(1).cast(), table_bytes)))
        }
    }

    #[inline(always)]
    pub(crate) fn fill(self, object: T) -> Result {
        // SAFETY: `new` checked the block, and the tables lie beyond this part of it.
        unsafe { self.block.write(Block { cookie: cookie(self.block, T::KIND), object }) };
        self.handle.set(self.block.cast())
    }
}

unsafe fn open<T: Object>(handle: *const T) -> Result<*mut Block<T>> {
    let block = handle.cast::<Block<T>>();
    unsafe { check_cookie(block, T::KIND)? };
    Ok(block.cast_mut())
}

pub(crate) unsafe fn get<'a, T: Object>(handle: *const T) -> Result<&'a T> {
    unsafe { Ok(&(*open(handle)?).object) }
}

pub(crate) unsafe fn get_mut<'a, T: Object>(handle: *mut T) -> Result<&'a mut T> {
    unsafe { Ok(&mut (*open(handle)?).object) }
}

/// Clears the cookie. No object in the caller's block owns anything outside it, so there is nothing to drop.
pub(crate) unsafe fn finish<T: Object>(handle: *mut T) -> Result {
    unsafe { (*open(handle)?).cookie = 0 };
    Ok(())
}

/// Puts an object that owns a socket or memory on the heap.
#[cfg(has_sockets)]
pub(crate) fn allocate<T: Object>(object: T) -> *mut T {
    let block = std::boxed::Box::into_raw(std::boxed::Box::new(Block { cookie: 0, object }));
    // SAFETY: the block has just been made.
    unsafe { (*block).cookie = cookie(block, T::KIND) };
    block.cast()
}

/// Drops what [`allocate`] made.
#[cfg(has_sockets)]
pub(crate) unsafe fn free<T: Object>(handle: *mut T) -> Result {
    unsafe { finish(handle).map(|()| drop(std::boxed::Box::from_raw(handle.cast::<Block<T>>()))) }
}
