//! Colours, from the 256 that nearly every terminal has, and the look of a panel.

use ratatui::style::{Color, Stylize};
use ratatui::widgets::{Block, BorderType, Padding};

pub const PLAYERS: [Color; 8] = {
    use Color::Indexed;
    [
        Indexed(203),
        Indexed(75),
        Indexed(84),
        Indexed(220),
        Indexed(177),
        Indexed(123),
        Indexed(218),
        Indexed(187),
    ]
};
pub const NIGHT: Color = Color::Indexed(233);
pub const BRIGHT: Color = Color::Indexed(231);
pub const TEXT: Color = Color::Indexed(252);
pub const DIM: Color = Color::Indexed(245);
pub const FAINT: Color = Color::Indexed(239);
pub const ACCENT: Color = Color::Indexed(80);
pub const WARNING: Color = Color::Indexed(215);
pub const PICKUP: Color = Color::Indexed(213);
/// From a flash to ash.
pub const FLAMES: [Color; 6] =
    [BRIGHT, Color::Indexed(227), Color::Indexed(214), Color::Indexed(202), Color::Indexed(124), FAINT];

pub fn frame(title: &str) -> Block<'static> {
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(FAINT)
        .title(format!(" {title} ").fg(TEXT))
}

pub fn panel(title: &str) -> Block<'static> {
    frame(title).padding(Padding::horizontal(1))
}
