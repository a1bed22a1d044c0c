//! The two buttons.

use embedded_hal::digital::PinState;
use planes_rules::{LEFT, RIGHT};
use tickwire::frame_sync::Session;
use tickwire::hal::Button;
use tickwire::time::{Duration, Instant};

use crate::board::ButtonPin;
use crate::net::Role;

const SETTLE: Duration = Duration::from_millis(20);

pub struct Cockpit {
    buttons: [Button<ButtonPin>; 2],
}

impl Cockpit {
    pub fn new(pins: [ButtonPin; 2]) -> Self {
        Self { buttons: pins.map(|pin| Button::new(pin, PinState::Low, SETTLE)) }
    }

    /// By the button that is held at power-up.
    pub fn choose_role(&mut self, now: Instant) -> Role {
        match self.read(now) {
            LEFT => Role::CableHost,
            RIGHT => Role::CableGuest,
            _ => Role::UsbGuest,
        }
    }

    pub fn steer(&mut self, now: Instant, session: &mut Session<'_>) {
        // It is refused only when there is no seat to steer.
        _ = session.set_input(0, &[self.read(now)]);
    }

    fn read(&mut self, now: Instant) -> u8 {
        let held = self.buttons.iter_mut().zip([LEFT, RIGHT]).map(|(button, bit)| {
            let Ok(_) = button.poll_event(now);
            if button.is_pressed() { bit } else { 0 }
        });
        held.sum()
    }
}
