//! Counts what the hub allocates.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use crate::bench::Bench;
use crate::player::config;

thread_local! {
    static IS_COUNTING: Cell<bool> = const { Cell::new(false) };
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + u64::from(IS_COUNTING.get()));
        unsafe { System.alloc(layout) }
    }

    // The default would touch every page of a large state's save slots.
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + u64::from(IS_COUNTING.get()));
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

pub fn counted(call: impl FnOnce()) {
    IS_COUNTING.set(true);
    call();
    IS_COUNTING.set(false);
}

#[test]
fn rooms_in_play_allocate_nothing() {
    let mut bench = Bench::new(|_| {});
    (0..20).for_each(|player| _ = bench.add(&config(&(player / 4).to_string())));
    bench.run(10);
    assert!(ALLOCATIONS.take() > 0, "making the rooms is counted");
    bench.run(30);
    assert_eq!((ALLOCATIONS.get(), bench.opened().len()), (0, 5));
}
