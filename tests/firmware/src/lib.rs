//! What the files in `src/bin` share. A [`program!`] runs in QEMU; a [`probe!`] is only linked and measured.
#![no_std]

pub mod client;
pub mod probe;
pub mod stopwatch;

/// Makes `main` the whole of a program that can print, and that fails if it panics. It also runs on a PC.
#[macro_export]
macro_rules! program {
    ($main:ident) => {
        #[cfg(all(target_os = "none", not(target_arch = "wasm32")))]
        use semihosting::println;

        #[cfg(all(target_os = "none", not(target_arch = "wasm32")))]
        #[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
        #[cfg_attr(not(target_arch = "arm"), unsafe(no_mangle))]
        fn _start() -> ! {
            $main();
            semihosting::process::exit(0)
        }

        #[cfg(all(target_os = "none", not(target_arch = "wasm32")))]
        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
            semihosting::eprintln!("{info}");
            semihosting::process::exit(1)
        }

        // WebAssembly alone has nowhere to print. It returns, or traps.
        #[cfg(target_arch = "wasm32")]
        use core::format_args as println;

        #[cfg(target_arch = "wasm32")]
        #[unsafe(no_mangle)]
        extern "C" fn _start() {
            $main();
        }

        #[cfg(target_arch = "wasm32")]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
            core::arch::wasm32::unreachable()
        }
    };
}
