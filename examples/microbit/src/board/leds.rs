//! The LED matrix. TIMER1 lights one row at a time, so it does not flicker while the loop is busy.

use core::cell::Cell;
use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m::interrupt::{Mutex, free};
use cortex_m::peripheral::NVIC;
use embedded_hal::digital::OutputPin;

use super::FreePin;
use super::chip::{COLUMNS, LED_DRIVE, LEDS, ROWS};
use super::clock::MICROSECOND_PRESCALER;
use super::hal::gpio::{Level, Output, Pin, PushPull};
use super::pac::{self, Interrupt, interrupt};

const ROW_MICROS: u32 = 2000;

/// The emulator finds it by name.
#[unsafe(no_mangle)]
static PICTURE: AtomicU32 = AtomicU32::new(0);
static MATRIX: Mutex<Cell<Option<Matrix>>> = Mutex::new(Cell::new(None));

/// An LED is lit while its row is high and its column low.
struct Matrix {
    timer: pac::TIMER1,
    rows: [Pin<Output<PushPull>>; ROWS],
    columns: [Pin<Output<PushPull>>; COLUMNS],
    lit_row: u8,
}

/// Shows a picture of [`view`](crate::view)'s until the next.
pub fn show(picture: u32) {
    PICTURE.store(picture, Ordering::Relaxed);
}

pub(super) fn start(timer: pac::TIMER1, rows: [FreePin; ROWS], columns: [FreePin; COLUMNS]) {
    timer.shorts.write(|w| w.compare0_clear().enabled());
    timer.intenset.write(|w| w.compare0().set());
    // SAFETY: the values are the manual's.
    unsafe {
        timer.prescaler.write(|w| w.bits(MICROSECOND_PRESCALER));
        timer.cc[0].write(|w| w.bits(ROW_MICROS));
        timer.tasks_start.write(|w| w.bits(1));
    }
    let rows = rows.map(|pin| pin.into_push_pull_output_drive(Level::Low, LED_DRIVE));
    let columns = columns.map(|pin| pin.into_push_pull_output_drive(Level::High, LED_DRIVE));
    free(|token| MATRIX.borrow(token).set(Some(Matrix { timer, rows, columns, lit_row: 0 })));
    // SAFETY: no critical section relies on the mask.
    unsafe { NVIC::unmask(Interrupt::TIMER1) };
}

impl Matrix {
    fn light_next_row(&mut self) {
        self.timer.events_compare[0].reset();
        self.drive_row(false);
        self.lit_row = if usize::from(self.lit_row) + 1 < ROWS { self.lit_row + 1 } else { 0 };
        let picture = PICTURE.load(Ordering::Relaxed);
        for (bit, &(row, column)) in LEDS.iter().rev().enumerate() {
            if let Some(pin) = self.columns.get_mut(usize::from(column)).filter(|_| row == self.lit_row) {
                let Ok(()) = pin.set_state((picture >> bit & 1 == 0).into());
            }
        }
        self.drive_row(true);
    }

    fn drive_row(&mut self, is_high: bool) {
        if let Some(pin) = self.rows.get_mut(usize::from(self.lit_row)) {
            let Ok(()) = pin.set_state(is_high.into());
        }
    }
}

#[interrupt]
fn TIMER1() {
    free(|token| {
        let mut matrix = MATRIX.borrow(token).take();
        matrix.iter_mut().for_each(Matrix::light_next_row);
        MATRIX.borrow(token).set(matrix);
    });
}
