//! The two buttons.

use embedded_hal::digital::PinState;
use planes_rules::{LEFT, RIGHT};
use tickwire::frame_sync::Session;
use tickwire::hal::Button;
use tickwire::time::{Duration, Instant};

use crate::board::ButtonPin;

const SETTLE: Duration = Duration::from_millis(20);

pub struct Cockpit {
    buttons: [Button<ButtonPin>; 2],
}

impl Cockpit {
    pub fn new(pins: [ButtonPin; 2]) -> Self {
        Self { buttons: pins.map(|pin| Button::new(pin, PinState::Low, SETTLE)) }
    }

    #[inline(never)]
    pub fn steer(&mut self, now: Instant, session: &mut Session<'_>) {
        // It is refused only when there is no seat to steer.
        _ = session.set_input(0, &[self.read(now)]);
    }

    /// The buttons that are held, as an input.
    pub fn read(&mut self, now: Instant) -> u8 {
        let held = self.buttons.iter_mut().zip([LEFT, RIGHT]).map(|(button, bit)| {
            let Ok(_) = button.poll_event(now);
            if button.is_pressed() { bit } else { 0 }
        });
        held.sum()
    }
}
