//! The network panel: ping and rollback depth over time, and the latest figures.

use std::collections::VecDeque;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Paragraph, RenderDirection, Sparkline};
use terminal_ui::impairment::Impairment;
use terminal_ui::palette;
use tickwire::frame_sync::{Stats, Traffic};
use tickwire::time::{Duration, Instant};

const SAMPLE_PERIOD: Duration = Duration::from_millis(250);
const HISTORY: usize = 240;
/// Loss and rates are averaged over this many samples.
const AVERAGED: usize = 16;
const FIGURES_WIDTH: u16 = 30;
/// The charts' least full scale, so that a quiet network looks quiet.
const PING_SCALE_MS: u64 = 100;
const DEPTH_SCALE_FRAMES: u64 = 8;

struct Sample {
    at: Instant,
    stats: Stats,
    traffic: Traffic,
    deepest_rollback: u32,
}

#[derive(Default)]
pub struct Graph {
    /// Newest first.
    samples: VecDeque<Sample>,
    rollbacks: u32,
    deepest_rollback: u32,
}

impl Graph {
    /// Call it after every update, since the session keeps only the latest rollback's depth.
    pub fn observe(&mut self, now: Instant, stats: Stats, traffic: Traffic) {
        if std::mem::replace(&mut self.rollbacks, stats.rollbacks) != stats.rollbacks {
            self.deepest_rollback = self.deepest_rollback.max(stats.rollback_depth);
        }
        if self.samples.front().is_none_or(|newest| now >= newest.at + SAMPLE_PERIOD) {
            let deepest_rollback = std::mem::take(&mut self.deepest_rollback);
            self.samples.push_front(Sample { at: now, stats, traffic, deepest_rollback });
            self.samples.truncate(HISTORY);
        }
    }

    pub fn draw(&self, frame: &mut Frame<'_>, area: Rect, added: Impairment) {
        let Some(newest) = self.samples.front() else { return };
        let [pings, depths, figures] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Fill(1), Constraint::Length(FIGURES_WIDTH)])
                .areas(area);

        let ping = |sample: &Sample| sample.stats.round_trip.as_millis();
        let title = format!("Ping {} ms", ping(newest));
        self.draw_chart(frame, pings, &title, PING_SCALE_MS, palette::ACCENT, ping);

        let depth = |sample: &Sample| u64::from(sample.deepest_rollback);
        let title = format!("Rollback {}", self.samples.iter().take(AVERAGED).map(depth).max().unwrap_or(0));
        self.draw_chart(frame, depths, &title, DEPTH_SCALE_FRAMES, palette::WARNING, depth);

        frame.render_widget(
            Paragraph::new(self.figures(newest, added)).block(palette::panel("Network")),
            figures,
        );
    }

    fn draw_chart(
        &self,
        frame: &mut Frame<'_>,
        area: Rect,
        title: &str,
        least_scale: u64,
        colour: Color,
        value: impl Fn(&Sample) -> u64,
    ) {
        let values: Vec<_> = self.samples.iter().take(area.width.into()).map(value).collect();
        let scale = values.iter().copied().fold(least_scale, u64::max);
        let chart = Sparkline::default().data(values).max(scale).direction(RenderDirection::RightToLeft);
        frame.render_widget(chart.style(colour).block(palette::frame(title)), area);
    }

    fn figures(&self, newest: &Sample, added: Impairment) -> Text<'static> {
        let oldest = self.samples.iter().take(AVERAGED + 1).next_back().unwrap_or(newest);
        let growth =
            |counter: fn(&Traffic) -> u64| counter(&newest.traffic).saturating_sub(counter(&oldest.traffic));
        let per_second = |counter| growth(counter) * 1000 / (newest.at - oldest.at).as_millis().max(1);
        let missed = growth(|traffic| traffic.packets_missed.into());
        let loss = 100 * missed / (missed + growth(|traffic| traffic.packets_received.into())).max(1);

        let line = |label: &str, value: String, colour| {
            Line::from(vec![format!("{label:6}").fg(palette::DIM), value.fg(colour)])
        };
        let added_colour = if added == Impairment::default() { palette::TEXT } else { palette::WARNING };
        let (up, down) =
            (per_second(|traffic| traffic.bytes_sent), per_second(|traffic| traffic.bytes_received));
        Text::from(vec![
            line("added", format!("{} ms, {:.0}% loss", added.lag_ms, added.loss_percent), added_colour),
            line("lost", format!("{loss}%, {} filled", newest.stats.filled_inputs), palette::TEXT),
            line("B/s", format!("{up} up, {down} down"), palette::TEXT),
        ])
    }
}
