//! A debounced switch.

use embedded_hal::digital::{InputPin, PinState};

use crate::time::{Duration, Instant};

/// A change of a [`Button`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ButtonEvent {
    /// It went down.
    Pressed,
    /// It came up.
    Released,
}

/// A switch whose bounces are ignored. It reports a change at once, so debouncing adds no delay, and then ignores the
/// pin while the contacts settle.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Button<P> {
    pin: P,
    is_active_high: bool,
    settle: Duration,
    is_pressed: bool,
    changed_at: Option<Instant>,
}

impl<P: InputPin> Button<P> {
    /// A released button whose pin reads `pressed` while it is down. Most switches `settle` within 20 ms.
    pub fn new(pin: P, pressed: PinState, settle: Duration) -> Self {
        Self { pin, is_active_high: pressed.into(), settle, is_pressed: false, changed_at: None }
    }

    /// Reads the pin, and gives the change if there is one.
    pub fn poll_event(&mut self, now: Instant) -> Result<Option<ButtonEvent>, P::Error> {
        if self.changed_at.is_some_and(|at| (at..at + self.settle).contains(&now)) {
            return Ok(None);
        }
        let is_pressed = self.pin.is_high()? == self.is_active_high;
        let has_changed = is_pressed != self.is_pressed;
        (self.is_pressed, self.changed_at) = (is_pressed, has_changed.then_some(now));
        Ok(has_changed.then_some(if is_pressed { ButtonEvent::Pressed } else { ButtonEvent::Released }))
    }

    /// Whether it is down, as of the last [`Button::poll_event`].
    pub fn is_pressed(&self) -> bool {
        self.is_pressed
    }

    /// When to poll again even if the pin raises no interrupt: it may have changed for good while it was ignored.
    pub fn next_deadline(&self) -> Instant {
        self.changed_at.map_or(Instant::MAX, |at| at + self.settle)
    }
}
