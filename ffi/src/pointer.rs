//! The checks that every pointer from C passes.
//!
//! Each function needs its pointer to be null, misaligned, or good for as long as the result is used.

use core::ffi::c_char;
use core::slice;

use crate::result::*;

pub(crate) fn check_pointer<T>(pointer: *const T) -> Result {
    require(!pointer.is_null(), TKW_ERROR_NULL)?;
    require(pointer.is_aligned(), TKW_ERROR_ALIGNMENT)
}

/// The `struct_size` of a struct that may grow.
pub(crate) const fn size<T>() -> u32 {
    size_of::<T>() as u32
}

/// Tells a struct that was not set up, or was built against another version's header.
unsafe fn check_size<T>(pointer: *const T) -> Result {
    check_pointer(pointer)?;
    require(unsafe { pointer.cast::<u32>().read() } == size::<T>(), TKW_ERROR_STRUCT_SIZE)
}

pub(crate) unsafe fn borrow<'a, T>(pointer: *const T) -> Result<&'a T> {
    check_pointer(pointer)?;
    Ok(unsafe { &*pointer })
}

pub(crate) unsafe fn borrow_mut<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    check_pointer(pointer)?;
    Ok(unsafe { &mut *pointer })
}

/// Borrows a struct that starts with `struct_size`.
pub(crate) unsafe fn borrow_sized<'a, T>(pointer: *const T) -> Result<&'a T> {
    unsafe { check_size(pointer).map(|()| &*pointer) }
}

/// Borrows what the caller may leave out.
pub(crate) unsafe fn optional<'a, T>(pointer: *const T) -> Result<Option<&'a T>> {
    if pointer.is_null() { Ok(None) } else { unsafe { borrow(pointer).map(Some) } }
}

fn check_array<T>(pointer: *const T, len: u32) -> Result {
    check_pointer(pointer)?;
    require(len as usize <= isize::MAX as usize / size_of::<T>(), TKW_ERROR_LENGTH)
}

/// Borrows an array, which may be null if it is empty.
pub(crate) unsafe fn array<'a, T>(pointer: *const T, len: u32) -> Result<&'a [T]> {
    if len == 0 {
        return Ok(&[]);
    }
    check_array(pointer, len)?;
    Ok(unsafe { slice::from_raw_parts(pointer, len as usize) })
}

/// Borrows an array that the caller has filled and the library may change.
pub(crate) unsafe fn array_mut<'a, T>(pointer: *mut T, len: u32) -> Result<&'a mut [T]> {
    if len == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, len)?;
    Ok(unsafe { slice::from_raw_parts_mut(pointer, len as usize) })
}

pub(crate) unsafe fn utf8<'a>(pointer: *const c_char, len: u32) -> Result<&'a str> {
    str::from_utf8(unsafe { array(pointer.cast(), len)? }).map_err(|_| Failure(TKW_ERROR_UTF8))
}

/// Borrows the first `needed` values of a buffer to write in. They are zeroed, as C may never have set them, so
/// zeros must be a valid `T`.
pub(crate) unsafe fn scratch<'a, T>(pointer: *mut T, capacity: u32, needed: usize) -> Result<&'a mut [T]> {
    require(capacity as usize >= needed, TKW_ERROR_BUFFER)?;
    if needed == 0 {
        return Ok(&mut []);
    }
    check_array(pointer, capacity)?;
    unsafe {
        pointer.write_bytes(0, needed);
        Ok(slice::from_raw_parts_mut(pointer, needed))
    }
}

/// A checked place for an output. Take it before changing anything, so that a bad pointer loses nothing.
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn set(self, value: T) -> Result {
        // SAFETY: the caller of `out` vouched for the pointer.
        unsafe { self.0.write(value) };
        Ok(())
    }
}

pub(crate) unsafe fn out<T>(pointer: *mut T) -> Result<Out<T>> {
    check_pointer(pointer).map(|()| Out(pointer))
}

/// The place for a struct whose `struct_size` the caller has set.
pub(crate) unsafe fn out_sized<T>(pointer: *mut T) -> Result<Out<T>> {
    unsafe { check_size(pointer).map(|()| Out(pointer)) }
}

/// The place for a configuration's defaults.
pub(crate) unsafe fn out_defaults<T>(pointer: *mut T, struct_size: u32) -> Result<Out<T>> {
    require(struct_size == size::<T>(), TKW_ERROR_STRUCT_SIZE)?;
    unsafe { out(pointer) }
}

/// The places for a view of the library's own bytes.
pub(crate) struct OutBytes(Out<*const u8>, Out<u32>);

impl OutBytes {
    pub(crate) fn set(self, bytes: &[u8]) -> Result {
        self.0.set(bytes.as_ptr())?;
        self.1.set(bytes.len() as u32)
    }
}

pub(crate) unsafe fn out_bytes(bytes: *mut *const u8, len: *mut u32) -> Result<OutBytes> {
    unsafe { Ok(OutBytes(out(bytes)?, out(len)?)) }
}

/// Narrows a number. One that does not fit becomes the largest, which no limit or table reaches.
pub(crate) fn narrow8(value: u32) -> u8 {
    value.try_into().unwrap_or(u8::MAX)
}

/// Like [`narrow8`].
pub(crate) fn narrow16(value: u32) -> u16 {
    value.try_into().unwrap_or(u16::MAX)
}

/// Copies bytes into a struct's own array, which the limits make long enough.
pub(crate) fn padded<const LEN: usize>(bytes: &[u8]) -> [u8; LEN] {
    let mut array = [0; LEN];
    array.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
    array
}
