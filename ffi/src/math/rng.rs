//! Seeded random numbers.

use tickwire::math::Rng;

use crate::prelude::*;

/// The xoshiro128** generator. Keep it in the game's state, so that a rollback rewinds it too. It is
/// predictable: never use it for secrets.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tkw_rng {
    /// Any values will do; all zeros act as the seed 0.
    pub state: [u32; 4],
}

unsafe fn generator<'a>(rng: *mut tkw_rng) -> Result<&'a mut Rng> {
    Ok(bytemuck::cast_mut(&mut unsafe { borrow_mut(rng)? }.state))
}

/// The generator for a seed.
#[unsafe(no_mangle)]
pub extern "C" fn tkw_rng_new(seed: u64) -> tkw_rng {
    tkw_rng { state: bytemuck::cast(Rng::new(seed)) }
}

/// The next 32 random bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_next(rng: *mut tkw_rng, value: *mut u32) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.next_u32()) })
}

/// A number below `bound`, each equally likely. A bound of 0 or 1 gives 0 and draws nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_below(rng: *mut tkw_rng, bound: u32, value: *mut u32) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.below(bound)) })
}

/// A number from `start` up to, but not including, `end`. An empty range gives `start`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_range(
    rng: *mut tkw_rng,
    start: i32,
    end: i32,
    value: *mut i32,
) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.range(start..end)) })
}

/// A number from 0 up to, but not including, 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_fixed(rng: *mut tkw_rng, value: *mut tkw_fixed) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.fixed().to_bits()) })
}

/// True with the given probability: never at 0 or less, always at 1 or more. Always draws once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_chance(
    rng: *mut tkw_rng,
    probability: tkw_fixed,
    value: *mut tkw_bool,
) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.chance(fixed(probability)).into()) })
}

/// A direction, each equally likely.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tkw_rng_angle(rng: *mut tkw_rng, value: *mut tkw_angle) -> tkw_result {
    run(|| unsafe { out(value)?.set(generator(rng)?.angle().to_bits()) })
}
