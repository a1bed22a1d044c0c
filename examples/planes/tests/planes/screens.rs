//! The screens on a test terminal and virtual time.

use clap::Parser;
use planes::cli::Args;
use planes::game::own_seat;
use planes::net::Player;
use planes::playback::Recording;
use planes::ui::{GameScreen, ReplayScreen};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use terminal_ui::screen::Screen;
use tickwire::math::{Angle, Fixed};
use tickwire::time::{Duration, Instant};

use crate::support::Folder;

struct Harness<S> {
    screen: S,
    now: Instant,
}

impl<S: Screen> Harness<S> {
    fn new(screen: S) -> Self {
        Self { screen, now: Instant::ZERO }
    }

    fn wait(&mut self, millis: u64) {
        for _ in 0..millis / 5 {
            self.now += Duration::from_millis(5);
            self.screen.update(self.now).unwrap();
        }
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) {
        let limit = self.now + Duration::from_secs(600);
        while !self.picture(80, 24).contains(text) {
            assert!(self.now < limit, "no {text:?} in\n{}", self.picture(80, 24));
            self.wait(100);
        }
    }

    fn press(&mut self, key: KeyCode) {
        self.screen.handle_key(key.into()).unwrap();
    }

    fn picture(&self, width: u16, height: u16) -> String {
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| self.screen.draw(frame, self.now)).unwrap();
        let rows = terminal.backend().buffer().content.chunks(usize::from(width).max(1));
        rows.flat_map(|row| row.iter().map(|cell| cell.symbol()).chain(["\n"])).collect()
    }

    #[track_caller]
    fn assert_shows(&self, (width, height): (u16, u16), texts: &[&str]) {
        let picture = self.picture(width, height);
        for text in texts {
            assert!(picture.contains(text), "no {text:?} in\n{picture}");
        }
    }
}

fn player(args: &Args) -> Player<'_> {
    Player::new(args).unwrap()
}

#[test]
fn the_game_screen_suits_every_size() {
    let args = Args::parse_from(["planes"]);
    let mut player = player(&args);
    let mut harness = Harness::new(GameScreen::new(&mut player, None));
    harness.assert_shows((80, 24), &["Connecting"]);
    harness.wait_for("▼");
    for size in [(80, 24), (120, 40), (250, 70), (80, 60), (200, 24)] {
        let texts = ["Round 1", "▼", "You   ♥♥♥", "Ping", "Rollback", "filled", "steer", "0 clear", "q quit"];
        harness.assert_shows(size, &texts);
    }
    harness.assert_shows((40, 12), &["Round 1", "▼", "q quit"]);
    harness.assert_shows((20, 5), &["Enlarge"]);
    for (width, height) in (0..90).step_by(3).flat_map(|width| (0..26).map(move |height| (width, height))) {
        harness.picture(width, height);
    }
}

#[test]
fn each_pilot_has_its_ping() {
    let args = Args::parse_from(["planes", "--lag-ms", "100"]);
    let mut player = player(&args);
    let mut harness = Harness::new(GameScreen::new(&mut player, None));
    harness.wait(10_000);
    let picture = harness.picture(80, 24);
    let row = picture.lines().skip_while(|row| !row.contains("Pilots' pings")).nth(1).unwrap();
    let mut pings: Vec<u32> = row.split([' ', '│']).filter_map(|word| word.parse().ok()).collect();
    pings.sort_unstable();
    assert!(matches!(pings[..], [0..30, 30..70, 70..120, 200..260]), "{picture}");
}

#[test]
fn the_pilots_are_told_that_the_host_is_silent_and_who_follows() {
    let hosting = Args::parse_from(["planes", "--host", "127.0.0.1:0"]);
    let mut host = player(&hosting);
    let address = host.hosting_addr().unwrap().to_string();
    let joining = Args::parse_from(["planes", "--join", &address]);
    let mut guests = [player(&joining), player(&joining)];
    let mut harnesses = vec![Harness::new(GameScreen::new(&mut host, None))];
    harnesses[0].wait_for(&format!("Hosting on {address}"));

    let now = harnesses[0].now;
    harnesses.extend(guests.iter_mut().map(|guest| Harness { screen: GameScreen::new(guest, None), now }));
    (0..1000).for_each(|_| harnesses.iter_mut().for_each(|harness| harness.wait(5)));
    harnesses[1].assert_shows((80, 24), &["│ host "]);
    // An heir cannot take over alone.
    harnesses[1].wait_for("Waiting for the host");
    let mut pictures = String::new();
    for _ in 0..200 {
        (0..5).for_each(|_| harnesses[1..].iter_mut().for_each(|harness| harness.wait(5)));
        pictures.extend(harnesses[1..].iter().map(|harness| harness.picture(60, 16)));
    }
    assert!(pictures.contains("You host now, on port") && pictures.contains(" hosts now"));
}

#[test]
fn kills_and_a_winner_are_announced() {
    let args = Args::parse_from(["planes"]);
    let mut player = player(&args);
    let mut harness = Harness::new(GameScreen::new(&mut player, None));
    harness.wait_for(" downed ");
    harness.wait_for("wins round 1");
}

#[test]
fn keys_change_the_link_and_ctrl_c_leaves_the_room() {
    let args = Args::parse_from(["planes"]);
    let mut player = player(&args);
    let mut harness = Harness::new(GameScreen::new(&mut player, None));
    harness.wait_for("▼");
    "22222144".chars().for_each(|key| harness.press(KeyCode::Char(key)));
    harness.assert_shows((80, 24), &["100 ms, 10% loss"]);
    harness.wait(10_000);
    let picture = harness.picture(80, 24);
    let ping = picture.split_whitespace().skip_while(|&word| word != "Ping").nth(1).unwrap();
    assert!((190..260).contains(&ping.parse::<u32>().unwrap()), "{picture}");

    harness.screen.handle_key(KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL)).unwrap();
    harness.wait(50);
    assert!(!harness.screen.is_done(), "the relay cannot have answered yet");
    harness.wait(4000);
    assert!(harness.screen.is_done());
    player.finish().unwrap();
}

#[test]
fn a_tap_between_two_ticks_turns_the_plane_once() {
    let args = Args::parse_from(["planes"]);
    let mut player = player(&args);
    let heading = |player: &Player<'_>| player.game.world.planes[own_seat(player.session()).unwrap()].heading;
    let mut harness = Harness::new(GameScreen::new(&mut player, None));
    harness.wait_for("▼");
    let (now, before) = (harness.now, heading(&player));

    let mut harness = Harness { screen: GameScreen::new(&mut player, None), now };
    harness.screen.expect_releases();
    for kind in [KeyEventKind::Press, KeyEventKind::Release] {
        harness.screen.handle_key(KeyEvent::new_with_kind(KeyCode::Left, KeyModifiers::NONE, kind)).unwrap();
    }
    harness.wait(500);
    assert_eq!(heading(&player) - before, Angle::from_degrees(Fixed::from_int(9)));
}

#[test]
fn the_replay_screen_draws_between_frames_pauses_seeks_and_says_where_the_file_is_cut() {
    let folder = Folder::new();
    folder.result("--record match");
    folder.write("cut", folder.read("match").split_last().unwrap().1);
    let recording = Recording::read(&folder.path("cut")).unwrap();
    let summary = recording.check().unwrap();
    let mut harness = Harness::new(ReplayScreen::new(recording.play().unwrap(), &summary));

    harness.wait(2510);
    harness.assert_shows((80, 24), &["0:02 / 0:30", "Gold"]);
    let early_in_the_frame = harness.picture(160, 50);
    harness.wait(30);
    assert_ne!(harness.picture(160, 50), early_in_the_frame);

    harness.press(KeyCode::Char(' '));
    harness.wait(3000);
    harness.assert_shows((80, 24), &["0:02 / 0:30", "Paused"]);
    [KeyCode::Right, KeyCode::Right, KeyCode::Right, KeyCode::Left]
        .into_iter()
        .for_each(|key| harness.press(key));
    harness.assert_shows((80, 24), &["0:12 / 0:30"]);

    [KeyCode::Up, KeyCode::Up, KeyCode::Char(' ')].into_iter().for_each(|key| harness.press(key));
    harness.wait(2000);
    harness.assert_shows((80, 24), &["0:20 / 0:30", "speed 4×"]);
    harness.wait_for("cut off here");
}
