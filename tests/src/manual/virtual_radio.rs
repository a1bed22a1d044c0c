// Two devices on a perfect channel and a 32,768 Hz clock, for the embassy example in docs/porting.md.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use embassy_time_driver::{Driver, TICK_HZ};

/// The time in ticks, and the earliest alarm.
struct Clock(Mutex<(u64, u64)>);

embassy_time_driver::time_driver_impl!(static CLOCK: Clock = Clock(Mutex::new((0, u64::MAX))));

impl Driver for Clock {
    fn now(&self) -> u64 {
        self.0.lock().unwrap().0
    }

    fn schedule_wake(&self, at: u64, _: &Waker) {
        let alarm = &mut self.0.lock().unwrap().1;
        *alarm = at.min(*alarm);
    }
}

pub type Inbox = RefCell<VecDeque<Vec<u8>>>;

/// Its own inbox, and the other device's.
pub struct Antenna<'a>(pub &'a Inbox, pub &'a Inbox);

impl super::Radio for Antenna<'_> {
    async fn send(&mut self, frame: &[u8]) {
        self.1.borrow_mut().push_back(frame.into());
    }

    async fn wait_for_frame(&mut self) {
        poll_fn(|_| if self.0.borrow().is_empty() { Poll::Pending } else { Poll::Ready(()) }).await;
    }

    fn take_frame(&mut self, buffer: &mut [u8; 32]) -> Option<(embassy_time::Instant, usize)> {
        let frame = self.0.borrow_mut().pop_front()?;
        buffer[..frame.len()].copy_from_slice(&frame);
        Some((embassy_time::Instant::now(), frame.len()))
    }
}

/// Runs `devices` for some seconds. A loop that wakes before its deadline would spin, and fails.
pub fn run(devices: impl Future, inboxes: &[Inbox], seconds: u64) {
    let (mut devices, mut polls) = (pin!(devices), 0);
    while CLOCK.now() < seconds * TICK_HZ {
        assert!(devices.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        let (now, alarm) = &mut *CLOCK.0.lock().unwrap();
        if inboxes.iter().all(|inbox| inbox.borrow().is_empty()) {
            *now = std::mem::replace(alarm, u64::MAX).max(*now);
        }
        polls += 1;
        assert!(polls < 2000 * seconds, "the loop spins");
    }
}
