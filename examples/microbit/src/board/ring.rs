//! A queue between an interrupt handler and the loop.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU8, AtomicUsize};

/// Bytes from one writer to one reader, with only the loads and stores that a Cortex-M0 has. `N` is a power of two.
pub struct Ring<const N: usize> {
    bytes: [AtomicU8; N],
    pushed: AtomicUsize,
    popped: AtomicUsize,
}

impl<const N: usize> Ring<N> {
    pub const fn new() -> Self {
        Self {
            bytes: [const { AtomicU8::new(0) }; N],
            pushed: AtomicUsize::new(0),
            popped: AtomicUsize::new(0),
        }
    }

    pub fn len(&self) -> usize {
        self.pushed.load(Acquire).wrapping_sub(self.popped.load(Acquire))
    }

    pub fn space(&self) -> usize {
        N - self.len()
    }

    pub fn push(&self, byte: u8) -> bool {
        let (pushed, has_space) = (self.pushed.load(Relaxed), self.space() > 0);
        if has_space {
            self.bytes[pushed % N].store(byte, Relaxed);
            self.pushed.store(pushed.wrapping_add(1), Release);
        }
        has_space
    }

    pub fn pop(&self) -> Option<u8> {
        let popped = self.popped.load(Relaxed);
        let byte = (self.len() > 0).then(|| self.bytes[popped % N].load(Relaxed))?;
        self.popped.store(popped.wrapping_add(1), Release);
        Some(byte)
    }
}
