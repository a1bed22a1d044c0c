//! Draws the world between two frames.
//!
//! Explosions and smoke follow from the state alone, so a rollback corrects them like everything else.

use planes_rules::{BULLET_SPEED, FULL_HEALTH, Plane, RESPAWN_TICKS, SEATS, offset, wrap};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;
use ratatui::widgets::canvas::{Canvas, Painter, Shape};
use terminal_ui::palette;
use tickwire::math::{Angle, Fixed, Rng, Vec2};

use super::brush::{Brush, Dot, Grid};
use super::scene::Scene;

/// The strokes of a plane's left half, as (ahead, left) in plane radii: body, swept wing and tailplane.
const HALF_PLANE: [[(f32, f32); 2]; 4] = [
    [(1.0, 0.0), (-0.9, 0.0)],
    [(0.45, 0.0), (-0.15, 0.85)],
    [(0.2, 0.0), (-0.15, 0.7)],
    [(-0.75, 0.0), (-1.0, 0.3)],
];
const PLANE_RADIUS_UNITS: f32 = 3.4;
/// With fewer dots, one cannot tell where a plane points.
const LEAST_PLANE_RADIUS_DOTS: f32 = 5.0;
/// How far ahead of our own plane the dots of its gunsight lie, in plane radii.
const GUNSIGHT: [f32; 3] = [2.5, 3.5, 4.5];
const SPARKS: u32 = 60;

pub fn draw(frame: &mut Frame<'_>, area: Rect, scene: &Scene<'_>) {
    let sky = Sky { scene, grid: Grid(area) };
    let canvas = Canvas::default().marker(Marker::Braille).background_color(palette::NIGHT);
    frame.render_widget(canvas.paint(|context| context.draw(&sky)), area);

    if let Some(seat) = scene.own_seat.filter(|&seat| scene.game.world.planes[seat].is_flying()) {
        let (Dot(x, y), _) = sky.pose(seat);
        let above = sky.grid.cell(Dot(x, (y - sky.plane_radius() - 4.0).max(0.0)));
        frame.buffer_mut()[above].set_char('▼').set_style(Style::new().fg(palette::BRIGHT));
    }
}

struct Sky<'a> {
    scene: &'a Scene<'a>,
    grid: Grid,
}

impl Shape for Sky<'_> {
    fn draw(&self, painter: &mut Painter<'_, '_>) {
        let brush = &mut Brush { painter, grid: self.grid };
        let world = &self.scene.game.world;
        if world.pickup_wait == 0 {
            self.draw_pickup(brush);
        }
        for (seat, plane) in world.planes.iter().enumerate() {
            if plane.respawn > 0 {
                self.draw_explosion(brush, plane);
            }
            self.draw_bullets(brush, plane, palette::PLAYERS[seat]);
        }
        // A cell has one colour, the last painted, so our own plane goes on top.
        let top = self.scene.own_seat.unwrap_or(0);
        for seat in
            (1..=SEATS).map(|turn| (top + turn) % SEATS).filter(|&seat| world.planes[seat].is_flying())
        {
            self.draw_plane(brush, seat);
        }
    }
}

impl Sky<'_> {
    fn plane_radius(&self) -> f32 {
        (PLANE_RADIUS_UNITS * self.grid.dots_per_unit()).max(LEAST_PLANE_RADIUS_DOTS)
    }

    /// An angle for things that spin, in radians.
    fn spin(&self) -> f32 {
        const TICKS_PER_TURN: u32 = 40;
        let ticks = (self.scene.game.world.tick % TICKS_PER_TURN) as f32 + self.scene.blend.to_f32();
        std::f32::consts::TAU * ticks / TICKS_PER_TURN as f32
    }

    /// A plane's place and heading, between the last two frames.
    fn pose(&self, seat: usize) -> (Dot, f32) {
        let Scene { game, blend, .. } = *self.scene;
        let (before, after) = (&game.previous.planes[seat], &game.world.planes[seat]);
        // A plane that has just appeared comes from nowhere.
        let before = if before.is_flying() { before } else { after };
        let place = wrap(before.position + offset(before.position, after.position) * blend);
        (self.grid.dot(place), radians(before.heading.lerp(after.heading, blend)))
    }

    fn draw_plane(&self, brush: &mut Brush<'_, '_, '_>, seat: usize) {
        let game = self.scene.game;
        let (plane, radius) = (&game.world.planes[seat], self.plane_radius());
        let (centre, heading) = self.pose(seat);
        let at = |ahead: f32, left: f32| centre.moved(heading, ahead * radius, left * radius);

        let mut smoke = Rng::new(u64::from(game.world.tick / 2) << 8 | seat as u64);
        let smoke_colour = if plane.health == 1 { palette::FLAMES[3] } else { palette::DIM };
        for _ in 0..3 * FULL_HEALTH.saturating_sub(plane.health) {
            let (behind, aside) = (smoke.fixed().to_f32(), smoke.fixed().to_f32() - 0.5);
            brush.dot(at(-1.4 - 1.2 * behind, 0.8 * aside * behind), smoke_colour);
        }
        if self.scene.own_seat == Some(seat) {
            GUNSIGHT.into_iter().for_each(|ahead| brush.dot(at(ahead, 0.0), palette::DIM));
        }
        if plane.shield > 0 {
            brush.ring(centre, 1.4 * radius, 10, self.spin(), palette::DIM);
        }
        let is_hit = plane.health < game.previous.planes[seat].health;
        let colour = if is_hit { palette::BRIGHT } else { palette::PLAYERS[seat] };
        if is_hit {
            brush.ring(centre, 1.2 * radius, 16, 0.0, palette::FLAMES[1]);
        }
        for [from, to] in HALF_PLANE {
            for side in [1.0, -1.0] {
                brush.line(at(from.0, side * from.1), at(to.0, side * to.1), colour);
            }
        }
    }

    fn draw_bullets(&self, brush: &mut Brush<'_, '_, '_>, plane: &Plane, colour: Color) {
        // Bullets fly straight, so where they were needs no earlier frame.
        let still_to_fly = BULLET_SPEED * (Fixed::ONE - self.scene.blend);
        for (place, heading) in plane.bullets() {
            let tip = self.grid.dot(place - Vec2::from_angle(heading) * still_to_fly);
            brush.line(tip, tip.moved(radians(heading), -0.4 * self.plane_radius(), 0.0), colour);
        }
    }

    fn draw_explosion(&self, brush: &mut Brush<'_, '_, '_>, wreck: &Plane) {
        let ticks = f32::from(RESPAWN_TICKS.saturating_sub(wreck.respawn)) + self.scene.blend.to_f32();
        let age = ticks / f32::from(RESPAWN_TICKS);
        let reach = 2.6 * self.plane_radius() * (1.0 - (1.0 - age).powi(5));
        let centre = self.grid.dot(wreck.position);
        let mut sparks = Rng::new(wreck.heading.to_bits().into());
        for _ in 0..SPARKS {
            let (direction, speed) = (radians(sparks.angle()), sparks.fixed().to_f32());
            let life = 0.3 + 0.7 * sparks.fixed().to_f32();
            if let Some(&colour) = palette::FLAMES.get((age / life * palette::FLAMES.len() as f32) as usize) {
                brush.dot(centre.moved(direction, reach * speed, 0.0), colour);
            }
        }
    }

    fn draw_pickup(&self, brush: &mut Brush<'_, '_, '_>) {
        let centre @ Dot(x, y) = self.grid.dot(self.scene.game.world.pickup);
        let radius = self.plane_radius() * (0.85 + 0.1 * (2.0 * self.spin()).sin());
        let arm = (0.35 * self.plane_radius()).round();
        brush.ring(centre, radius, (6.0 * radius) as u32, 0.0, palette::PICKUP);
        brush.line(Dot(x - arm, y), Dot(x + arm, y), palette::PICKUP);
        brush.line(Dot(x, y - arm), Dot(x, y + arm), palette::PICKUP);
    }
}

fn radians(angle: Angle) -> f32 {
    angle.to_radians().to_f32()
}
