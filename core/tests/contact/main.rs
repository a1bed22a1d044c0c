//! The tracer.

mod calls;
mod extremes;
mod late;
mod oracle;
mod scenes;

use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::contact::{Body, Event, EventKind, Tracer, TracerConfig};
use tickwire::state_sync::reckon::{Model, Motion, Path};
use tickwire::time::Instant;

fn tracer(config: &TracerConfig) -> Tracer<'static> {
    // The block starts dirty and at an odd address.
    Tracer::new(config, &mut vec![0xAA; config.memory_bytes() + 1].leak()[1..]).unwrap()
}

fn drain(tracer: &mut Tracer<'_>, now: Instant) -> Vec<Event> {
    let events: Vec<_> = std::iter::from_fn(|| tracer.poll_event(now)).take(1_000_000).collect();
    assert_eq!(tracer.poll_event(now), None, "events without end");
    events
}

/// The events up to `millis`, with their times to the nearest millisecond.
fn told(tracer: &mut Tracer<'_>, millis: u64) -> Vec<(u64, EventKind, u32, u32)> {
    let brief = |event: Event| ((event.time.as_micros() + 500) / 1000, event.kind, event.a, event.b);
    drain(tracer, Instant::from_millis(millis)).into_iter().map(brief).collect()
}

fn vector([x, y, z]: [f64; 3]) -> Vec3 {
    Vec3::new(Fixed::from_f64(x), Fixed::from_f64(y), Fixed::from_f64(z))
}

fn ball(radius: f64) -> Body {
    Body::sphere(Fixed::from_f64(radius))
}

fn parabola(millis: u64, position: [f64; 3], velocity: [f64; 3], acceleration: [f64; 3]) -> Path {
    let [position, velocity, acceleration] = [position, velocity, acceleration].map(vector);
    let motion = Motion::new(position, velocity, acceleration);
    Path::new(Model::Fvw, Instant::from_millis(millis), &motion)
}

/// A path along the x axis.
fn line(millis: u64, x: f64, speed: f64) -> Path {
    parabola(millis, [x, 0.0, 0.0], [speed, 0.0, 0.0], [0.0; 3])
}
