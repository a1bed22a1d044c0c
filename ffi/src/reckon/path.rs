//! Extrapolated paths.

use tickwire::state_sync::reckon::Path;

use super::motion::{read_model, tkw_motion};
use crate::prelude::*;

/// In the last word of a path that the library has filled.
const MARK: u64 = u64::from_le_bytes(*b"TKW PATH");

/// An extrapolated trajectory: a model and a motion, which can be evaluated at any instant. The object stands still
/// before the path's start, and from 64 s after it. Unlike an object, a path may be copied. One that was never set gets
/// `TKW_ERROR_HANDLE`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_path {
    /// Internal. Do not store or send it.
    pub opaque: [u64; 32],
}

const _: () = assert!(size_of::<Path>() + size_of::<u64>() <= size_of::<tkw_path>());

pub(crate) unsafe fn read_path<'a>(path: *const tkw_path) -> Result<&'a Path> {
    let [words @ .., MARK] = &unsafe { borrow(path)? }.opaque else { return Err(Failure(TKW_ERROR_HANDLE)) };
    let bytes = bytemuck::bytes_of(words).get(..size_of::<Path>()).unwrap_or_default();
    bytemuck::try_from_bytes(bytes).map_err(|_| Failure(TKW_ERROR_ALIGNMENT))
}

impl From<&Path> for tkw_path {
    fn from(path: &Path) -> Self {
        let mut opaque = [MARK; _];
        let words: &[u64; size_of::<Path>() / size_of::<u64>()] = bytemuck::cast_ref(path);
        opaque.iter_mut().zip(words).for_each(|(to, from)| *to = *from);
        Self { opaque }
    }
}

/// The path of an object that has `motion` at `start`. What the `TKW_MODEL_*` does not name is ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_new(
    model: u32,
    start: tkw_instant,
    motion: *const tkw_motion,
    path: *mut tkw_path,
) -> tkw_result {
    run(|| unsafe {
        out(path)?.set(
            (&Path::new(read_model(model)?, Instant::from_micros(start), &borrow(motion)?.core())).into(),
        )
    })
}

/// When it begins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_start(path: *const tkw_path, start: *mut tkw_instant) -> tkw_result {
    run(|| unsafe { out(start)?.set(read_path(path)?.start().as_micros()) })
}

/// The position at an instant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_position_at(
    path: *const tkw_path,
    now: tkw_instant,
    position: *mut tkw_vec3,
) -> tkw_result {
    run(|| unsafe { out(position)?.set(read_path(path)?.position_at(Instant::from_micros(now)).into()) })
}

/// The position's x and y, without the work for z.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_flat_position_at(
    path: *const tkw_path,
    now: tkw_instant,
    position: *mut tkw_vec2,
) -> tkw_result {
    run(|| unsafe { out(position)?.set(read_path(path)?.flat_position_at(Instant::from_micros(now)).into()) })
}

/// The orientation at an instant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_orientation_at(
    path: *const tkw_path,
    now: tkw_instant,
    orientation: *mut tkw_quat,
) -> tkw_result {
    run(|| unsafe {
        out(orientation)?.set(read_path(path)?.orientation_at(Instant::from_micros(now)).into())
    })
}

/// The whole motion at an instant, with its rates in the world's frame whatever the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_path_motion_at(
    path: *const tkw_path,
    now: tkw_instant,
    motion: *mut tkw_motion,
) -> tkw_result {
    run(|| unsafe { out(motion)?.set(read_path(path)?.motion_at(Instant::from_micros(now)).into()) })
}
