//! Draws the arena as one client shows it, in braille dots.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::symbols::Marker;
use ratatui::widgets::canvas::{Canvas, Context, Points};
use terminal_ui::palette::{self, FLAMES, PLAYERS};
use tickwire::math::{Fixed, Rng, Vec2};
use tickwire::state_sync::replication::Object;

use super::{Duel, seat};
use crate::player::{Effect, target};
use crate::rules::*;

const PIT: Color = Color::Indexed(54);
const PIT_EDGE: Color = Color::Indexed(99);

pub fn draw(frame: &mut Frame<'_>, area: Rect, duel: &Duel<'_>) {
    let (x, y) = floats(ARENA);
    let dot = x / f64::from(area.width.max(1));
    let canvas = Canvas::default().marker(Marker::Braille).background_color(palette::NIGHT);
    let paint = |context: &mut Context<'_>| Brush { context, duel, dot }.paint();
    frame.render_widget(canvas.x_bounds([-x, x]).y_bounds([-y, y]).paint(paint), area);
}

fn floats(place: Vec2) -> (f64, f64) {
    (place.x.to_f64(), place.y.to_f64())
}

struct Brush<'a, 'b> {
    context: &'a mut Context<'b>,
    duel: &'a Duel<'a>,
    /// The width of a dot, in the arena's units.
    dot: f64,
}

impl Brush<'_, '_> {
    fn paint(&mut self) {
        let duel = self.duel;
        for (centre, half_size) in PITS {
            let ((wide, high), rim) = (floats(half_size), self.dot);
            self.fill(centre, half_size, PIT, |x, y| (x + y).rem_euclid(4.0 * rim) < rim);
            self.fill(centre, half_size, PIT_EDGE, |x, y| x.abs() > wide - rim || y.abs() > high - rim);
        }
        // A layer hides what is under it, where dots of one layer would mix and share a colour.
        self.context.layer();
        for (effect, start) in &duel.player().effects {
            let age = seconds(duel.now - *start).to_f64();
            match effect {
                Effect::Burst(place) => self.sparks(*place, 3.5, age / 0.35),
                Effect::Down(tomb) if value(tomb) == 0 => {
                    self.sparks(tomb.motion.position.xy(), 9.0, age / 0.9)
                }
                Effect::Down(tomb) => {
                    self.disc(
                        tomb.motion.position.xy(),
                        WIZARD_RADIUS.to_f64() * (1.0 - age),
                        PLAYERS[seat(tomb)],
                    );
                }
                _ => {}
            }
        }
        duel.objects(FIREBALL).for_each(|fireball| self.fireball(&fireball));
        duel.objects(WIZARD).for_each(|wizard| self.wizard(&wizard));
    }

    fn wizard(&mut self, wizard: &Object) {
        let (duel, place, colour) = (self.duel, wizard.motion.position.xy(), PLAYERS[seat(wizard)]);
        let (is_own, radius) = (duel.client().id() == wizard.owner, WIZARD_RADIUS.to_f64());
        self.disc(place, radius, colour);
        if !is_own {
            self.mark(wizard);
        }
        let is_taunting = duel.player().effects.iter().any(|(it, _)| *it == Effect::Taunt(wizard.owner));
        let label = match target(duel.client(), duel.now) {
            _ if is_taunting => "Ha!".fg(colour).bold(),
            _ if is_own => "you".fg(palette::BRIGHT).bold(),
            Some(target) if target.id == wizard.id => " ▾".fg(palette::DIM),
            _ => return,
        };
        let ((x, y), (right, top)) = (floats(place), floats(ARENA));
        let lift = radius + 3.0 * self.dot;
        let y = if y + lift < top { y + lift } else { y - lift };
        self.context.print((x - self.dot).clamp(-right, right - 5.0 * self.dot), y, label);
    }

    fn fireball(&mut self, fireball: &Object) {
        let (motion, colour) = (fireball.motion, PLAYERS[seat(fireball)]);
        for (millis, size, colour) in
            [(110, 0.4, colour), (75, 0.5, colour), (40, 0.7, FLAMES[3]), (0, 1.1, FLAMES[1])]
        {
            let place = motion.position - motion.velocity * Fixed::from_ratio(millis, 1000);
            self.disc(place.xy(), FIREBALL_RADIUS.to_f64() * size, colour);
        }
        self.mark(fireball);
    }

    /// An explosion, at `progress` from 0 to 1.
    fn sparks(&mut self, centre: Vec2, radius: f64, progress: f64) {
        let Some(&colour) = FLAMES.get((progress * FLAMES.len() as f64) as usize) else { return };
        let mut rng = Rng::new(centre.x.to_bits() as u64);
        let reach = Fixed::from_f64(radius * progress.sqrt());
        let mut spark = || floats(centre + Vec2::from_angle(rng.angle()) * reach * rng.fixed().sqrt());
        let coords: Vec<_> = (0..(radius * 10.0) as u32).map(|_| spark()).collect();
        self.context.draw(&Points { coords: &coords, color: colour });
    }

    /// Where something truly is.
    fn mark(&mut self, object: &Object) {
        if let Some(truth) = self.duel.truth(object).filter(|_| self.duel.shows_truth) {
            let (x, y) = floats(truth.motion.position.xy());
            self.context.print(x, y, "+".fg(palette::BRIGHT).bold());
        }
    }

    fn disc(&mut self, centre: Vec2, radius: f64, colour: Color) {
        let half_side = Fixed::from_f64(radius);
        self.fill(centre, Vec2::new(half_side, half_side), colour, |x, y| x.hypot(y) <= radius);
    }

    /// Paints those dots of a box for whose offsets from its centre `is_painted` holds.
    fn fill(&mut self, centre: Vec2, half_size: Vec2, color: Color, is_painted: impl Fn(f64, f64) -> bool) {
        // Half steps leave no dot out, whatever the window's shape.
        let ((x, y), step) = (floats(centre), self.dot / 2.0);
        let offsets = |half: Fixed| {
            let steps = (half.to_f64() / step) as i32;
            (-steps..=steps).map(move |index| f64::from(index) * step)
        };
        let dots = offsets(half_size.x).flat_map(|across| offsets(half_size.y).map(move |up| (across, up)));
        let coords: Vec<_> = dots
            .filter(|&(across, up)| is_painted(across, up))
            .map(|(across, up)| (x + across, y + up))
            .collect();
        self.context.draw(&Points { coords: &coords, color });
    }
}
