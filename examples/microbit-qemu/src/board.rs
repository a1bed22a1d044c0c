//! What fingers, eyes and a debug probe can do with a board.

use std::net::TcpStream;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use planes_rules::{LEFT, RIGHT};

use crate::qemu::{Qemu, TIMEOUT};
use crate::{Image, Memory, PAINT, Probe, RAM, Ram};

const BUTTON_PINS: [(u8, u8); 2] = [(LEFT, 17), (RIGHT, 26)];
const GPIO_OUT: u32 = 0x5000_0504;

/// A running board. QEMU has no radio, so it always plays over USB. Dropping it ends QEMU.
pub struct Board<'i> {
    qemu: Qemu,
    image: &'i Image,
    probe: Probe<'i>,
    unread: Vec<String>,
}

impl<'i> Board<'i> {
    /// Powers up, chooses USB, and then holds `buttons` as [`Board::hold`] does.
    pub fn start(image: &'i Image, buttons: u8) -> Result<Self> {
        let mut qemu = Qemu::start(&image.file)?;
        qemu.fill(RAM.start, RAM.end - RAM.start, PAINT)?;
        let probe = Probe::attach(image, &mut qemu)?;
        let mut board = Self { qemu, image, probe, unread: Vec::new() };
        board.boot(buttons)?;
        Ok(board)
    }

    /// Presses the reset button, and goes on as [`Board::start`] does.
    pub fn reset(&mut self, buttons: u8) -> Result<()> {
        self.qemu.halt_and_reset()?;
        self.probe = Probe::attach(self.image, &mut self.qemu)?;
        self.boot(buttons)
    }

    fn boot(&mut self, buttons: u8) -> Result<()> {
        self.hold(LEFT)?;
        self.qemu.run()?;
        // The firmware reads the buttons before it logs anything.
        let start = Instant::now();
        loop {
            self.unread = self.probe.poll_log(&mut self.qemu)?;
            if !self.unread.is_empty() {
                return self.hold(buttons);
            }
            ensure!(start.elapsed() < TIMEOUT, "the firmware logs nothing; DEFMT_LOG must allow `info`");
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    /// Holds these buttons down, and lets the others go: [`LEFT`] is A, and [`RIGHT`] is B.
    pub fn hold(&mut self, buttons: u8) -> Result<()> {
        BUTTON_PINS.iter().try_for_each(|&(bit, pin)| self.qemu.set_pin(pin, buttons & bit == 0))
    }

    /// The far end of the UART. It closes with the board.
    pub fn uart(&self) -> Result<TcpStream> {
        Ok(self.qemu.uart.try_clone()?)
    }

    /// The picture that the LEDs are showing, by rows from the top.
    pub fn leds(&mut self) -> Result<[[bool; 5]; 5]> {
        self.probe.leds(&mut self.qemu)
    }

    /// The levels that the chip drives at this instant, with a bit for each pin.
    pub fn output_pins(&mut self) -> Result<u32> {
        self.qemu.read_word(GPIO_OUT)
    }

    /// As [`Probe::poll_log`].
    pub fn poll_log(&mut self) -> Result<Vec<String>> {
        self.unread.extend(self.probe.poll_log(&mut self.qemu)?);
        Ok(std::mem::take(&mut self.unread))
    }

    /// Measures the RAM.
    pub fn ram(&mut self) -> Result<Ram> {
        self.probe.ram(&mut self.qemu)
    }
}
