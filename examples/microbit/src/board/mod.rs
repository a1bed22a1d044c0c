//! The hardware. Both chips have the same radio, UART, timers and random number generator.

#[cfg_attr(target_abi = "eabi", path = "v1.rs")]
#[cfg_attr(target_abi = "eabihf", path = "v2.rs")]
mod chip;
mod clock;
mod leds;
mod radio;
mod ring;
mod uart;

pub use clock::Clock;
pub use leds::show;
pub use radio::Radio;
pub use uart::Uart;

use chip::hal::gpio::{Disconnected, Input, Pin, PullUp};
use chip::hal::{self, pac};

pub type ButtonPin = Pin<Input<PullUp>>;
type FreePin = Pin<Disconnected>;

/// What has arrived by radio or by UART. Only one of them is ever opened.
static RECEIVED: ring::Ring<256> = ring::Ring::new();

/// What is wired to where.
struct Pins {
    /// A and B, which pull low.
    buttons: [FreePin; 2],
    rows: [FreePin; chip::ROWS],
    columns: [FreePin; chip::COLUMNS],
    /// To and from the interface chip, which is the PC's serial port.
    usb: [FreePin; 2],
}

pub struct Board {
    pub clock: Clock,
    pub buttons: [ButtonPin; 2],
    pub entropy: Entropy,
    pub port: Port,
    /// Random, and set at the factory.
    pub device: u16,
}

impl Board {
    /// Starts the clock and the LEDs. There is one board to take.
    #[inline(never)]
    pub fn take() -> Option<Self> {
        let chip = pac::Peripherals::take()?;
        #[cfg(target_abi = "eabi")]
        chip::prepare(&chip.FICR, &chip.RADIO);
        #[cfg(target_abi = "eabi")]
        let pins = chip::pins(chip.GPIO);
        #[cfg(target_abi = "eabihf")]
        chip::prepare(&chip.UICR, &chip.NVMC);
        #[cfg(target_abi = "eabihf")]
        let pins = chip::pins(chip.P0, chip.P1);
        // Without the crystal, the radio does not work, and the clock may be off by more than a session can follow.
        hal::Clocks::new(chip.CLOCK).enable_ext_hfosc();
        leds::start(chip.TIMER1, pins.rows, pins.columns);
        Some(Self {
            clock: Clock::start(chip.TIMER0),
            buttons: pins.buttons.map(Pin::into_pullup_input),
            entropy: Entropy(hal::Rng::new(chip.RNG)),
            port: Port { radio: chip.RADIO, uart: chip.UART0, usb: pins.usb },
            device: chip.FICR.deviceid[0].read().bits() as u16,
        })
    }
}

/// The two ways to other players, of which one can be opened.
pub struct Port {
    radio: pac::RADIO,
    uart: pac::UART0,
    usb: [FreePin; 2],
}

impl Port {
    pub fn open_radio(self) -> Radio {
        Radio::open(self.radio)
    }

    pub fn open_usb(self) -> Uart {
        Uart::open(self.uart, self.usb)
    }
}

/// Thermal noise.
pub struct Entropy(hal::Rng);

impl Entropy {
    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.0.random(&mut bytes);
        bytes
    }
}
