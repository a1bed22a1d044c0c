//! Lays out the picture that live games and recordings share.

use planes_rules::SKY;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect, Size};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Paragraph, Wrap};
use terminal_ui::palette;
use terminal_ui::screen::draw_help;
use tickwire::frame_sync::Session;
use tickwire::math::Fixed;

use super::{sidebar, sky};
use crate::game::{Dogfight, PILOTS};

const SMALLEST: Size = Size::new(24, 9);
/// In a smaller window the sky gets all the room.
const SMALLEST_WITH_PANELS: Size = Size::new(64, 20);
const SIDEBAR_WIDTH: u16 = 22;
const FOOTER_HEIGHT: u16 = 5;
const TALLEST_FOOTER: u16 = 9;
const HELP_HEIGHT: u16 = 1;
const BORDERS: u16 = 2;

pub struct Scene<'a> {
    pub game: &'a Dogfight,
    /// A recording has none.
    pub session: Option<&'a Session<'a>>,
    /// Where to draw, between the previous world and the current one.
    pub blend: Fixed,
    pub own_seat: Option<usize>,
    pub notice: Option<&'a str>,
    /// Keys, and what they do.
    pub help: &'a [(&'a str, &'a str)],
}

impl Scene<'_> {
    /// Returns the area left for the screen's own footer, which is empty in a small window.
    pub fn draw(&self, frame: &mut Frame<'_>) -> Rect {
        let window = frame.area();
        frame.render_widget(Block::new().bg(palette::NIGHT).fg(palette::TEXT), window);
        let fits = |size: Size| window.width >= size.width && window.height >= size.height;
        if !fits(SMALLEST) {
            frame.render_widget(
                Paragraph::new("Enlarge the window, or q to quit").wrap(Wrap { trim: true }),
                window,
            );
            return Rect::ZERO;
        }

        let (side, least_foot) =
            if fits(SMALLEST_WITH_PANELS) { (SIDEBAR_WIDTH, FOOTER_HEIGHT) } else { (0, 0) };
        let sky = largest_sky(window.width - side, window.height - least_foot - HELP_HEIGHT);
        let foot =
            if least_foot > 0 { (window.height - sky.height - HELP_HEIGHT).min(TALLEST_FOOTER) } else { 0 };
        let used = window.centered(
            Constraint::Length(sky.width + side),
            Constraint::Length(sky.height + foot + HELP_HEIGHT),
        );
        let [top, footer, help] = Layout::vertical([sky.height, foot, HELP_HEIGHT]).areas(used);
        let [sky, side] = Layout::horizontal([sky.width, side]).areas(top);

        self.draw_sky(frame, sky);
        sidebar::draw(frame, side, self);
        draw_help(frame, Rect { x: window.x, width: window.width, ..help }, self.help);
        footer
    }

    fn draw_sky(&self, frame: &mut Frame<'_>, area: Rect) {
        let border = palette::frame(&format!("Round {}", self.game.world.round));
        let inside = border.inner(area);
        frame.render_widget(border, area);
        sky::draw(frame, inside, self);
        if let Some((text, colour)) = self.banner() {
            let banner = Line::from(format!("  {text}  ")).bold().fg(palette::NIGHT).bg(colour);
            let row = Rect { y: inside.y + inside.height / 4, height: 1, ..inside };
            let place = row.centered_horizontally(Constraint::Length(banner.width() as u16));
            frame.render_widget(banner, place);
        }
    }

    fn banner(&self) -> Option<(String, Color)> {
        if let Some(notice) = self.notice {
            return Some((notice.into(), palette::TEXT));
        }
        let world = &self.game.world;
        let winner = usize::from(world.winner);
        let colour = *palette::PLAYERS[..PILOTS.len()].get(winner).filter(|_| world.banner > 0)?;
        let who =
            if self.own_seat == Some(winner) { "You win".into() } else { format!("{} wins", PILOTS[winner]) };
        Some((format!("★ {who} round {} ★", world.round), colour))
    }
}

/// Keeps the sky's shape, border included. A cell is about twice as tall as it is wide.
fn largest_sky(width: u16, height: u16) -> Size {
    let columns_per_row = 2.0 * SKY.x.to_f32() / SKY.y.to_f32();
    let columns = (width - BORDERS).min((f32::from(height - BORDERS + 1) * columns_per_row) as u16 - 1);
    let rows = (f32::from(columns) / columns_per_row) as u16;
    Size::new(columns + BORDERS, rows + BORDERS)
}
