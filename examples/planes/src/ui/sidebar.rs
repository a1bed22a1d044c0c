//! Scores, health, pings and the kill feed.

use planes_rules::{FULL_HEALTH, Plane, SEATS, WINNING_SCORE};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Paragraph;
use terminal_ui::palette;
use tickwire::frame_sync::Session;

use super::scene::Scene;
use crate::game::PILOTS;

pub fn draw(frame: &mut Frame<'_>, area: Rect, scene: &Scene<'_>) {
    let heights = [SEATS as u16 + 2, if scene.session.is_some() { 3 } else { 0 }].map(Constraint::Length);
    let [top, middle, bottom] = Layout::vertical([heights[0], heights[1], Constraint::Fill(1)]).areas(area);
    let name = |seat: usize, width: usize| {
        let is_own = scene.own_seat == Some(seat);
        let name = format!("{:width$}", if is_own { "You" } else { PILOTS[seat] }).fg(palette::PLAYERS[seat]);
        if is_own { name.bold() } else { name }
    };

    let planes = scene.game.world.planes.iter().enumerate();
    let scores: Text<'_> = planes.map(|(seat, plane)| standing(name(seat, 6), seat, plane)).collect();
    let title = format!("First to {WINNING_SCORE}");
    frame.render_widget(Paragraph::new(scores).block(palette::panel(&title)), top);

    if let Some(session) = scene.session {
        let pings: Line<'_> = (0..SEATS).map(|seat| ping(session, seat)).collect();
        frame.render_widget(Paragraph::new(pings).block(palette::panel("Pilots' pings, ms")), middle);
    }

    let kills: Text<'_> = (scene.game.feed.latest())
        .map(|kill| {
            Line::from(vec![name(kill.shooter, 0), " downed ".fg(palette::DIM), name(kill.victim, 0)])
        })
        .collect();
    frame.render_widget(Paragraph::new(kills).block(palette::panel("Confirmed kills")), bottom);
}

/// The seat's round trip to the relay, or that of the direct path to it.
fn ping(session: &Session<'_>, seat: usize) -> Span<'static> {
    let text = session.seat_stats(seat as u8).map_or("-".into(), |stats| match stats.direct_round_trip {
        Some(direct) => format!("↔{}", direct.as_millis().min(999)),
        None if session.roster().host == Some(seat as u8) => "host".into(),
        None => stats.round_trip.as_millis().min(9999).to_string(),
    });
    format!("{text:<5}").fg(palette::PLAYERS[seat])
}

fn standing(name: Span<'static>, seat: usize, plane: &Plane) -> Line<'static> {
    if !plane.is_seated() {
        return "free seat".fg(palette::FAINT).into();
    }
    let meter = |symbol: &str, empty: &str, value: u8, full: u8| {
        let value = value.min(full);
        [
            symbol.repeat(value.into()).fg(palette::PLAYERS[seat]),
            empty.repeat((full - value).into()).fg(palette::FAINT),
        ]
    };
    let mut line = Line::from(name);
    line.extend(meter("♥", "·", plane.health, FULL_HEALTH));
    line.push_span(
        if plane.is_flying() && plane.triple_shot > 0 { " ≡  " } else { "    " }.fg(palette::PICKUP),
    );
    line.extend(meter("★", "·", plane.score, WINNING_SCORE));
    line
}
