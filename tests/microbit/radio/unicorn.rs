//! A Cortex-M0 from Unicorn 2.1, with no interrupt controller and no peripherals.
//!
//! The library is loaded at run time from the makers' wheel, since their crate takes minutes and libclang to build.

use std::cell::{RefCell, RefMut};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use libloading::Library;

#[derive(Clone, Copy)]
pub enum Register {
    R0 = 66,
    R1 = 67,
    R2 = 68,
    R3 = 69,
    R12 = 78,
    Lr = 10,
    Pc = 11,
    Sp = 12,
    Flags = 1,
    Primask = 123,
}

#[derive(Clone, Copy)]
pub enum Access {
    ReadWrite = 3,
    ReadExecute = 5,
}

/// All that surrounds the processor.
pub trait Hooks {
    /// Asked before each run of instructions without a branch. False stops the processor there.
    fn may_run(&mut self, block: Range<u32>, is_masked: impl Fn() -> bool) -> bool;
    fn read(&mut self, address: u32) -> u32;
    fn write(&mut self, address: u32, value: u32);
}

const ARCH_ARM: c_int = 1;
const MODE_THUMB: c_int = 16;
const CORTEX_M0: c_int = 7;
const HOOK_BLOCK: c_int = 8;
const SET_USE_EXITS: c_int = 4 | 1 << 26 | 1 << 30;
const SET_CPU_MODEL: c_int = 7 | 1 << 26 | 1 << 30;
/// Mapped as one piece, since the callbacks get only an offset.
const DEVICES: Range<u64> = 0x4000_0000..0x1_0000_0000;

type Engine = *mut c_void;
type OnBlock = unsafe extern "C" fn(Engine, u64, u32, *mut c_void);
type OnRead = unsafe extern "C" fn(Engine, u64, u32, *mut c_void) -> u64;
type OnWrite = unsafe extern "C" fn(Engine, u64, u32, u64, *mut c_void);

macro_rules! functions {
    ($($name:ident: $Type:ty,)*) => {
        struct Functions {
            $($name: $Type,)*
            _library: Library,
        }

        static UC: LazyLock<Functions> = LazyLock::new(|| {
            let path = std::env::var_os("UNICORN_LIBRARY").expect("UNICORN_LIBRARY must name libunicorn 2.1");
            // SAFETY: the types are those of unicorn.h.
            unsafe {
                let library = Library::new(&path).expect("cannot load UNICORN_LIBRARY");
                Functions { $($name: *library.get(stringify!($name).as_bytes()).unwrap(),)* _library: library }
            }
        });
    };
}

functions! {
    uc_open: unsafe extern "C" fn(c_int, c_int, *mut Engine) -> c_int,
    uc_close: unsafe extern "C" fn(Engine) -> c_int,
    uc_ctl: unsafe extern "C" fn(Engine, c_int, ...) -> c_int,
    uc_strerror: unsafe extern "C" fn(c_int) -> *const c_char,
    uc_hook_add: unsafe extern "C" fn(Engine, *mut usize, c_int, OnBlock, *mut c_void, u64, u64, ...) -> c_int,
    uc_mmio_map: unsafe extern "C" fn(Engine, u64, u64, OnRead, *mut c_void, OnWrite, *mut c_void) -> c_int,
    uc_mem_map: unsafe extern "C" fn(Engine, u64, u64, u32) -> c_int,
    uc_mem_read: unsafe extern "C" fn(Engine, u64, *mut u8, u64) -> c_int,
    uc_mem_write: unsafe extern "C" fn(Engine, u64, *const u8, u64) -> c_int,
    uc_reg_read: unsafe extern "C" fn(Engine, c_int, *mut u32) -> c_int,
    uc_reg_write: unsafe extern "C" fn(Engine, c_int, *const u32) -> c_int,
    uc_emu_start: unsafe extern "C" fn(Engine, u64, u64, u64, usize) -> c_int,
    uc_emu_stop: unsafe extern "C" fn(Engine) -> c_int,
}

pub struct Unicorn<H> {
    engine: Engine,
    hooks: Box<RefCell<H>>,
}

// SAFETY, for all below: `engine` is open, each buffer has the length that is given, and `hooks` outlives the engine.
impl<H: Hooks> Unicorn<H> {
    pub fn new(hooks: H) -> Result<Self> {
        let mut engine = null_mut();
        check(unsafe { (UC.uc_open)(ARCH_ARM, MODE_THUMB, &mut engine) })?;
        let unicorn = Self { engine, hooks: Box::new(RefCell::new(hooks)) };
        let hooks = (&raw const *unicorn.hooks).cast_mut().cast();
        let (start, len) = (DEVICES.start, DEVICES.end - DEVICES.start);
        unsafe {
            check((UC.uc_ctl)(engine, SET_CPU_MODEL, CORTEX_M0))?;
            check((UC.uc_ctl)(engine, SET_USE_EXITS, 1))?;
            check((UC.uc_hook_add)(engine, &mut 0, HOOK_BLOCK, on_block::<H>, hooks, 1, 0))?;
            check((UC.uc_mmio_map)(engine, start, len, on_read::<H>, hooks, on_write::<H>, hooks))?;
        }
        Ok(unicorn)
    }

    pub fn hooks(&self) -> RefMut<'_, H> {
        self.hooks.borrow_mut()
    }

    pub fn map(&self, address: u32, bytes: &[u8], access: Access) -> Result<()> {
        check(unsafe { (UC.uc_mem_map)(self.engine, address.into(), bytes.len() as u64, access as u32) })?;
        self.write(address, bytes)
    }

    pub fn read(&self, address: u32, bytes: &mut [u8]) -> Result<()> {
        check(unsafe {
            (UC.uc_mem_read)(self.engine, address.into(), bytes.as_mut_ptr(), bytes.len() as u64)
        })
    }

    pub fn write(&self, address: u32, bytes: &[u8]) -> Result<()> {
        check(unsafe { (UC.uc_mem_write)(self.engine, address.into(), bytes.as_ptr(), bytes.len() as u64) })
    }

    pub fn get(&self, register: Register) -> u32 {
        get(self.engine, register)
    }

    pub fn set(&self, register: Register, value: u32) {
        // An even address would leave Thumb state.
        let value = value | u32::from(matches!(register, Register::Pc));
        check(unsafe { (UC.uc_reg_write)(self.engine, register as c_int, &value) }).unwrap();
    }

    /// Runs until the hooks say stop, or up to a `wfi`.
    pub fn run(&self) -> Result<()> {
        check(unsafe { (UC.uc_emu_start)(self.engine, (self.get(Register::Pc) | 1).into(), 0, 0, 0) })
    }
}

impl<H> Drop for Unicorn<H> {
    fn drop(&mut self) {
        unsafe { (UC.uc_close)(self.engine) };
    }
}

fn check(error: c_int) -> Result<()> {
    ensure!(error == 0, "{:?}", unsafe { CStr::from_ptr((UC.uc_strerror)(error)) });
    Ok(())
}

fn get(engine: Engine, register: Register) -> u32 {
    let mut value = 0;
    check(unsafe { (UC.uc_reg_read)(engine, register as c_int, &mut value) }).unwrap();
    value
}

unsafe extern "C" fn on_block<H: Hooks>(engine: Engine, address: u64, len: u32, hooks: *mut c_void) {
    let (mut hooks, start) = (unsafe { &*hooks.cast::<RefCell<H>>() }.borrow_mut(), address as u32);
    if !hooks.may_run(start..start + len, || get(engine, Register::Primask) != 0) {
        unsafe { (UC.uc_emu_stop)(engine) };
    }
}

unsafe extern "C" fn on_read<H: Hooks>(_: Engine, offset: u64, _: u32, hooks: *mut c_void) -> u64 {
    unsafe { &*hooks.cast::<RefCell<H>>() }.borrow_mut().read((DEVICES.start + offset) as u32).into()
}

unsafe extern "C" fn on_write<H: Hooks>(_: Engine, offset: u64, _: u32, value: u64, hooks: *mut c_void) {
    unsafe { &*hooks.cast::<RefCell<H>>() }.borrow_mut().write((DEVICES.start + offset) as u32, value as u32);
}
