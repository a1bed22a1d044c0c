//! Takes over the terminal, runs a screen in it, and puts it back.

use std::io::{self, BufWriter, stdout};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyboardEnhancementFlags as Flags};
use ratatui::crossterm::{cursor, execute, terminal};

use crate::error::Result;
use crate::keyboard::Keyboard;
use crate::screen::Screen;
use crate::signals::Signals;
use crate::timers::{Timer, Timers};

/// Holds a whole picture, so that the terminal never shows half of one.
const OUTPUT_BYTES: usize = 1 << 16;

static HAS_KITTY_FLAGS: AtomicBool = AtomicBool::new(false);

/// If the terminal goes away, the screen quits as for the quit key.
pub fn run(screen: &mut impl Screen) -> Result {
    let signals = Signals::watch()?;
    let (_takeover, keyboard) = Takeover::begin()?;
    if cfg!(windows) || keyboard.supports_kitty_protocol {
        screen.expect_releases();
    }
    let backend = CrosstermBackend::new(BufWriter::with_capacity(OUTPUT_BYTES, stdout()));
    // Its drop only shows the cursor, as `restore` does, and panics if the terminal is gone.
    let mut terminal = ManuallyDrop::new(Terminal::new(backend)?);
    let mut is_gone = false;
    let mut timers = Timers::start()?;
    timers.start_drawing()?;
    while !screen.is_done() {
        let now = timers.now();
        while let Some(timer) = timers.poll(now) {
            // Before a picture too, so that it shows the latest packets.
            screen.update(now)?;
            if timer == Timer::Draw && !is_gone {
                is_gone = terminal.draw(|frame| screen.draw(frame, now)).is_err();
            }
        }
        timers.set_logic(screen.next_deadline(now))?;
        // A key has no effect before the next update or picture, so only packets need to end the wait.
        screen.wait(timers.until_next());
        for event in keyboard.events.try_iter() {
            match event {
                Ok(Event::Key(key)) => screen.handle_key(key)?,
                Ok(Event::FocusLost) => screen.lose_focus(),
                Ok(_) => {}
                Err(_) => is_gone = true,
            }
        }
        if is_gone || signals.ask_to_quit() {
            screen.quit();
        }
        timers.set_logic(now)?;
    }
    Ok(())
}

/// Restores the terminal when it is dropped.
struct Takeover;

impl Takeover {
    fn begin() -> io::Result<(Self, Keyboard)> {
        // A panic's message comes before any drop, and would vanish with the alternate screen.
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore();
            report_panic(panic);
        }));

        terminal::enable_raw_mode()?;
        let takeover = Self;
        execute!(stdout(), terminal::EnterAlternateScreen, event::EnableFocusChange)?;
        let keyboard = Keyboard::start();
        if keyboard.supports_kitty_protocol {
            let kitty_flags = Flags::DISAMBIGUATE_ESCAPE_CODES | Flags::REPORT_EVENT_TYPES;
            execute!(stdout(), event::PushKeyboardEnhancementFlags(kitty_flags))?;
            HAS_KITTY_FLAGS.store(true, Ordering::Relaxed);
        }
        Ok((takeover, keyboard))
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        restore();
    }
}

/// Failures are ignored: there is nowhere left to report them.
fn restore() {
    if HAS_KITTY_FLAGS.swap(false, Ordering::Relaxed) {
        let _ = execute!(stdout(), event::PopKeyboardEnhancementFlags);
    }
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        // After a resize, tmux would spill the last picture into the shell's screen.
        let _ = execute!(stdout(), terminal::Clear(terminal::ClearType::All));
        let _ = execute!(stdout(), event::DisableFocusChange, terminal::LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}
