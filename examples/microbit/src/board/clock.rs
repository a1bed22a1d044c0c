//! Microseconds and sleep on TIMER0. The nRF51 has no SysTick, and its other timers have only 16 bits.

use core::cell::Cell;

use cortex_m::peripheral::NVIC;
use embedded_hal::delay::DelayNs;
use tickwire::time::{Duration, Instant};

use super::pac::{self, Interrupt, interrupt};

/// Divides a timer's 16 MHz by 2 to this power.
pub(super) const MICROSECOND_PRESCALER: u32 = 4;
const READING: usize = 0;
const ALARM: usize = 1;
const STAMP: usize = 2;

pub struct Clock {
    timer: pac::TIMER0,
    last: Cell<Instant>,
}

impl Clock {
    pub(super) fn start(timer: pac::TIMER0) -> Self {
        timer.bitmode.write(|w| w.bitmode()._32bit());
        timer.intenset.write(|w| w.compare1().set());
        // SAFETY: the values are the manual's, and no critical section relies on the mask.
        unsafe {
            timer.prescaler.write(|w| w.bits(MICROSECOND_PRESCALER));
            timer.tasks_start.write(|w| w.bits(1));
            NVIC::unmask(Interrupt::TIMER0);
        }
        Self { timer, last: Cell::new(Instant::ZERO) }
    }

    /// The time since the start. It must be read at least once in the 71 minutes that the timer takes to wrap.
    #[inline(never)]
    pub fn now(&self) -> Instant {
        // SAFETY: 1 triggers a task.
        self.timer.tasks_capture[READING].write(|w| unsafe { w.bits(1) });
        let passed = self.timer.cc[READING].read().bits().wrapping_sub(self.last.get().as_micros() as u32);
        self.last.update(|last| last + Duration::from_micros(passed.into()));
        self.last.get()
    }

    /// When a [`stamp`] was taken.
    pub(super) fn instant_of(&self, stamp: u32) -> Instant {
        let now = self.now();
        now - Duration::from_micros((now.as_micros() as u32).wrapping_sub(stamp).into())
    }
}

/// The timer's count, for the radio's interrupt handler.
pub(super) fn stamp() -> u32 {
    // SAFETY: nothing else touches this channel, and 1 triggers a task.
    let timer = unsafe { &*pac::TIMER0::ptr() };
    timer.tasks_capture[STAMP].write(|w| unsafe { w.bits(1) });
    timer.cc[STAMP].read().bits()
}

/// The processor sleeps through a delay, but for interrupts.
impl DelayNs for &Clock {
    fn delay_ns(&mut self, nanos: u32) {
        self.delay_us(nanos.div_ceil(1000));
    }

    fn delay_us(&mut self, micros: u32) {
        let end = self.now() + Duration::from_micros(micros.into());
        // SAFETY: any count may be compared.
        self.timer.cc[ALARM].write(|w| unsafe { w.bits(end.as_micros() as u32) });
        // With interrupts held back, an alarm just after the reading still ends the wait.
        while cortex_m::interrupt::free(|_| (self.now() < end).then(cortex_m::asm::wfi).is_some()) {}
    }
}

#[interrupt]
fn TIMER0() {
    // SAFETY: nothing else touches this event.
    let alarm = &unsafe { &*pac::TIMER0::ptr() }.events_compare[ALARM];
    alarm.reset();
    // The nRF52 buffers the write, and would enter this handler again unless a read waited for it.
    alarm.read();
}
