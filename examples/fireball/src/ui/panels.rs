//! Lays out the screen, and writes the scores, the news and the state of the network.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Paragraph};
use terminal_ui::palette::{self, PLAYERS};
use terminal_ui::screen::draw_help;

use super::{Duel, arena, seat};
use crate::player::Effect;
use crate::rules::*;

const SIDEBAR_WIDTH: u16 = 22;
/// In a narrower window the arena gets all the room.
const NARROWEST_WITH_SIDEBAR: u16 = 64;
const HELP: &[(&str, &str)] = &[
    ("←↑↓→", "walk"),
    ("space", "cast"),
    ("t", "truth"),
    ("1 2", "lag"),
    ("3 4", "loss"),
    ("e", "taunt"),
    ("q", "quit"),
];

pub fn draw(frame: &mut Frame<'_>, duel: &Duel<'_>) {
    let window = frame.area();
    frame.render_widget(Block::new().bg(palette::NIGHT).fg(palette::TEXT), window);
    let side = if window.width >= NARROWEST_WITH_SIDEBAR { SIDEBAR_WIDTH } else { 0 };
    // A cell is about twice as tall as it is wide.
    let columns_per_row = 2.0 * ARENA.x.to_f32() / ARENA.y.to_f32();
    let rows = (f32::from((window.width - side).saturating_sub(2)) / columns_per_row).round() as u16;
    let rows = rows.min(window.height.saturating_sub(3));
    let width = ((f32::from(rows) * columns_per_row) as u16 + 2).min(window.width - side);
    let used = window.centered(Constraint::Length(width + side), Constraint::Length(rows + 3));
    let [top, help] = Layout::vertical([rows + 2, 1]).areas(used);
    let [field, side] = Layout::horizontal([width, side]).areas(top);

    let mut border = palette::frame(&format!("First to {WINNING_SCORE}"));
    if let Some(headline) = headline(duel) {
        border = border.title_bottom(headline.centered());
    }
    arena::draw(frame, border.inner(field), duel);
    frame.render_widget(border, field);
    let scores = scores(duel);
    let [upper, lower] =
        Layout::vertical([Constraint::Length(scores.len() as u16 + 2), Constraint::Fill(1)]).areas(side);
    frame.render_widget(Paragraph::new(scores).block(palette::panel("Wizards")), upper);
    frame.render_widget(Paragraph::new(network(duel)).block(palette::panel("Network")), lower);
    draw_help(frame, Rect { x: window.x, width: window.width, ..help }, HELP);
}

fn name(duel: &Duel<'_>, seat: usize) -> Span<'static> {
    let is_own = duel.client().id().is_some_and(|me| me.index() == seat);
    if is_own { "You" } else { NAMES[seat] }.fg(PLAYERS[seat]).bold()
}

fn gauge(full: &str, empty: &str, count: usize, most: usize) -> String {
    full.repeat(count.min(most)) + &empty.repeat(most.saturating_sub(count))
}

fn scores(duel: &Duel<'_>) -> Vec<Line<'static>> {
    let mut cards = Vec::from_iter(duel.objects(CARD));
    cards.sort_by_key(seat);
    let mut lines = Vec::from_iter(cards.iter().map(|card| {
        let (name, wizard) = (name(duel, seat(card)), duel.objects(WIZARD).find(|it| it.owner == card.owner));
        let hearts = gauge("♥", "·", wizard.as_ref().map_or(0, value).into(), FULL_HEALTH.into());
        let gap = " ".repeat(7 - name.width());
        let stars = gauge("★", "·", value(card).into(), WINNING_SCORE.into());
        Line::from_iter([name, gap.into(), hearts.fg(PLAYERS[0]), format!(" {stars}").fg(palette::WARNING)])
    }));
    let mana = gauge("◆", "◇", duel.player().mana.charges(duel.now) as usize, Mana::CHARGES as usize);
    lines.push(Line::from_iter(["mana   ".fg(palette::DIM), mana.fg(palette::ACCENT)]));
    lines
}

fn network(duel: &Duel<'_>) -> Vec<Line<'static>> {
    let (actions, impairment) = (duel.client().actions(), duel.impairment);
    let rows = [
        ("policy", format!("{:?}", duel.args.policy)),
        ("taunts", actions.policy(TAUNT).map(|policy| format!("{policy:?}")).unwrap_or_default()),
        ("blend", format!("{:?}", duel.args.smoother)),
        ("ping", format!("{} ms", actions.clock().round_trip().as_millis())),
        ("lag", format!("+{} ms", impairment.lag_ms)),
        ("loss", format!("+{}%", impairment.loss_percent)),
        ("truth", if duel.shows_truth { "at the +" } else { "hidden" }.into()),
    ];
    let line = |(name, value): (&str, String)| {
        Line::from_iter([format!("{name:<7}").fg(palette::DIM), value.to_lowercase().into()])
    };
    rows.map(line).into()
}

/// The one thing most worth saying.
fn headline(duel: &Duel<'_>) -> Option<Line<'static>> {
    let spans = if duel.client().id().is_none() {
        vec!["Connecting…".into()]
    } else if duel.player().effects.iter().any(|(effect, _)| *effect == Effect::Refusal) {
        vec!["The server refused your cast".fg(palette::WARNING)]
    } else if let Some(crown) = duel.objects(CROWN).next() {
        vec!["★ ".into(), name(duel, seat(&crown)), " won the round ★".into()]
    } else {
        let tomb = duel.objects(TOMB).max_by_key(|tomb| tomb.id)?;
        let victim = name(duel, seat(&tomb));
        match *tomb.state() {
            [has_fallen, by] => {
                let how = if has_fallen == 1 { " into a pit" } else { " down" };
                vec![name(duel, usize::from(by) % WIZARDS), " knocked ".into(), victim, how.into()]
            }
            _ => vec![victim, " walked into a pit".into()],
        }
    };
    Some(Line::from([vec![" ".into()], spans, vec![" ".into()]].concat()).fg(palette::TEXT))
}
