//! A probe makes every call of one module, on objects and arguments that the compiler knows nothing about.
//!
//! The linker keeps its panic handler only if one of those calls can panic, and its size is the module's.
//! It is never run.

use core::hint::black_box;
use core::mem::MaybeUninit;

use tickwire::frame_sync::{Entry, Game, Start, StateError, Step};

/// Makes `main` the whole of an image whose statics are `ram` bytes: what the module needs in a typical use.
#[macro_export]
macro_rules! probe {
    ($main:ident, ram = $ram:expr) => {
        static mut RAM: [u8; $ram] = [0; _];

        #[cortex_m_rt::entry]
        fn start() -> ! {
            loop {
                core::hint::black_box(&raw mut RAM);
                $main();
            }
        }

        #[panic_handler]
        #[inline(never)]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            // Mutable, so that it is not merged with an equal constant.
            #[unsafe(no_mangle)]
            static mut THIS_IMAGE_CAN_PANIC: u8 = 0;
            loop {
                core::hint::black_box(&raw mut THIS_IMAGE_CAN_PANIC);
            }
        }
    };
}

/// Makes each call in a function of its own, so that their arguments do not add up on the stack.
#[macro_export]
macro_rules! calls {
    ($($call:expr),+ $(,)?) => {{
        $($crate::probe::apart(|| _ = core::hint::black_box(&$call));)+
    }};
}

#[inline(never)]
pub fn apart(call: impl FnOnce()) {
    call();
}

/// A value that may be any of its type. It must never run.
#[inline(always)]
pub fn any<T>() -> T {
    let mut value = MaybeUninit::uninit();
    black_box(&mut value);
    // SAFETY: probes are never run, and the compiler must assume that the value has been written.
    unsafe { value.assume_init() }
}

/// A game that looks at all it is given, and answers anything.
pub struct AnyGame;

impl Game for AnyGame {
    fn start(&mut self, start: Start<'_>) {
        black_box(start);
    }

    fn step(&mut self, step: Step<'_>) {
        black_box((step.frame(), step.is_replay(), step.was_confirmed()));
        for input in step.inputs().chain([step.input(any())]) {
            black_box((input.seat(), input.bytes(), input.has_joined(), input.left()));
            black_box((input.is_filled(), input.is_predicted()));
        }
        step.commands().for_each(|command| _ = black_box(command));
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        black_box(buffer);
        any()
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        black_box(state);
        any()
    }

    fn own_digest(&mut self) -> Option<u64> {
        any()
    }

    fn record(&mut self, entry: Entry<'_>) {
        black_box(entry);
    }
}
