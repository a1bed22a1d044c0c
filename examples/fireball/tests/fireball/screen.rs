//! The screen, driven by keys on a clock of the test's own.

use fireball::player::own_wizard;
use fireball::rules::FIREBALL;
use fireball::ui::Duel;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;
use terminal_ui::screen::Screen;
use tickwire::math::Fixed;
use tickwire::time::{Duration, Instant};

use crate::args;

/// Presses a key, and plays until `is_done`.
#[track_caller]
fn play(duel: &mut Duel<'_>, now: &mut Instant, key: KeyCode, is_done: impl Fn(&Duel<'_>, Instant) -> bool) {
    duel.handle_key(key.into()).unwrap();
    while !is_done(duel, *now) {
        *now += Duration::from_millis(10);
        assert!(*now < Instant::from_secs(300), "{}", picture(duel, 100, 30));
        duel.update(*now).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn shows(texts: &[&str]) -> impl Fn(&Duel<'_>, Instant) -> bool {
    |duel, _| {
        let picture = picture(duel, 100, 30);
        texts.iter().all(|text| picture.contains(text))
    }
}

fn picture(duel: &Duel<'_>, width: u16, height: u16) -> String {
    let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    terminal.draw(|frame| duel.draw(frame, Instant::ZERO)).unwrap();
    terminal.backend().buffer().content().iter().map(|cell| cell.symbol()).collect()
}

#[test]
fn keys_walk_cast_taunt_show_the_truth_and_quit() {
    let (args, now) = (args("--bots 1 --loss 0"), &mut Instant::default());
    let duel = &mut Duel::new(&args).unwrap();
    duel.party.players[1].1.bot = None;
    assert!(picture(duel, 100, 30).contains("Connecting"));
    play(duel, now, KeyCode::Char('2'), shows(&["You", "you", "▾", "♥♥♥♥", "◆◆◆", "+65 ms"]));
    let marks = |duel: &Duel<'_>| picture(duel, 100, 30).matches('+').count();
    let before = marks(duel);
    // One in the legend, and one for the other wizard once it has arrived.
    play(duel, now, KeyCode::Char('t'), |duel, _| marks(duel) == before + 2);
    play(duel, now, KeyCode::Char(' '), shows(&["◆◆◇"]));
    play(duel, now, KeyCode::Char('e'), shows(&["Ha!"]));

    let east = |duel: &Duel<'_>, now| own_wizard(&duel.party.players[0].0, now).unwrap().motion.velocity.x;
    play(duel, now, KeyCode::Right, |duel, now| east(duel, now) > Fixed::from_int(5));
    let stop = *now + Duration::from_secs(1);
    play(duel, now, KeyCode::Left, |_, now| now >= stop);
    assert!(east(duel, *now).abs() < Fixed::HALF);
    play(duel, now, KeyCode::Char('q'), |duel, _| duel.is_done());
}

#[test]
fn a_busy_game_fits_any_window() {
    let (args, now) = (args("--bots 7"), &mut Instant::default());
    let duel = &mut Duel::new(&args).unwrap();
    play(duel, now, KeyCode::Char('t'), shows(&[" knocked "]));
    play(duel, now, KeyCode::Null, |duel, now| {
        duel.party.players[0].0.objects(now).any(|it| it.kind == FIREBALL)
    });
    for (width, height) in [(0, 0), (1, 1), (2, 50), (90, 2), (5, 4), (64, 5), (63, 24), (80, 24), (300, 90)]
    {
        assert_eq!(picture(duel, width, height).contains("Wizards"), width >= 64, "{width}x{height}");
    }
}
