//! Movers of every model, which are corrected, removed and put back among spheres and regions.

use tickwire::math::{Fixed, Quat, Rng, Vec3};
use tickwire::state_sync::contact::{Body, EventKind, Tracer, TracerConfig};
use tickwire::state_sync::reckon::{Model, Motion, Path};
use tickwire::time::{Duration, Instant};

use crate::Sponge;

const MOVERS: u32 = 24;
const MODELS: u32 = 12;
const CONFIG: TracerConfig = {
    // No correction here is early, and a micro:bit has no RAM to spare.
    let mut config = TracerConfig::new(MOVERS);
    config.corrections = 0;
    config
};
const TICK: Duration = Duration::from_millis(50);

pub fn run() -> u64 {
    let (mut rng, mut sponge, mut memory) = (Rng::new(8), Sponge::default(), [0; CONFIG.memory_bytes()]);
    let mut tracer = Tracer::new(&CONFIG, &mut memory).unwrap();
    let (mut now, mut entries) = (Instant::ZERO, 0);
    for id in 0..MOVERS {
        tracer.add(id, &body(id, &mut rng), &path(id, now, &mut rng)).unwrap();
    }
    for tick in 0..400 {
        now += TICK;
        while let Some(event) = tracer.poll_event(now) {
            sponge.absorb(&[event.time.as_micros()]);
            sponge.absorb(&[event.kind as u32, event.a, event.b]);
            entries += u32::from(event.kind == EventKind::Enter);
        }
        let id = rng.below(MOVERS);
        if tick % 10 == 0 {
            tracer.remove(id).unwrap();
            tracer.add(id, &body(id, &mut rng), &path(id, now, &mut rng)).unwrap();
        } else {
            tracer.correct(id, &path(id, now, &mut rng)).unwrap();
        }
    }
    assert!(entries > 100, "only {entries} contacts");
    sponge.0
}

fn body(id: u32, rng: &mut Rng) -> Body {
    let size = Fixed::from_int(2) + rng.fixed();
    if id.is_multiple_of(5) { Body::region(Vec3::new(size, size + size, size)) } else { Body::sphere(size) }
}

fn path(id: u32, now: Instant, rng: &mut Rng) -> Path {
    let [position, velocity, acceleration, angular_velocity] = [10, 6, 3, 2].map(|limit| {
        let mut part = || Fixed::from_bits(rng.range(-limit << 16..limit << 16));
        Vec3::new(part(), part(), part())
    });
    let orientation = Quat::from_euler(rng.angle(), rng.angle(), rng.angle());
    let model = Model::from_code((id % MODELS + 1) as u8).unwrap();
    Path::new(
        model,
        now,
        &Motion::new(position, velocity, acceleration).oriented(orientation, angular_velocity),
    )
}
