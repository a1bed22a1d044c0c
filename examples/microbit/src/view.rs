//! The sky in 25 LEDs.
//!
//! A picture has a bit for each, in reading order from bit 24 down, so that a literal looks like what it shows.

use planes_rules::{World, offset};
use tickwire::math::{Fixed, Vec2};

pub const USB: u32 = 0b10001_10001_10001_10001_01110;
pub const RADIO: u32 = 0b11110_10001_11110_10010_10001;
pub const CLOSED: u32 = 0b00100_00100_00100_00000_00100;
pub const WRECK: u32 = 0b10001_01010_00100_01010_10001;
pub const WON: u32 = 0b01010_01010_00000_10001_01110;
pub const LOST: u32 = 0b01010_01010_00000_01110_10001;

/// Your plane's column and row. It points up, and sees more ahead than behind.
const OWN: (i32, i32) = (2, 3);
const LEDS_A_UNIT: Fixed = Fixed::from_ratio(1, 5);

/// The sky around the plane in `seat`.
pub fn sky(world: &World, seat: usize) -> u32 {
    let Some(me) = world.planes.get(seat) else { return 0 };
    if world.banner > 0 {
        return if usize::from(world.winner) == seat { WON } else { LOST };
    } else if !me.is_flying() {
        return WRECK;
    }
    let nose = Vec2::from_angle(me.heading) * LEDS_A_UNIT;
    let place = |point| {
        let way = offset(me.position, point);
        (OWN.0 - nose.cross(way).round_to_int(), OWN.1 - nose.dot(way).round_to_int())
    };
    let blink = |ticks: u32| world.tick & ticks == 0;

    let mut picture = 0;
    for plane in &world.planes {
        if plane.is_flying() && (plane.shield == 0 || blink(2)) {
            // A plane out of sight stays on the edge, to show which way to turn.
            let (column, row) = place(plane.position);
            picture |= led((column.clamp(0, 4), row.clamp(0, 4)));
        }
        picture = plane.bullets().fold(picture, |picture, (bullet, _)| picture | led(place(bullet)));
    }
    if world.pickup_wait == 0 && blink(4) {
        picture |= led(place(world.pickup));
    }
    picture
}

fn led(place: (i32, i32)) -> u32 {
    match place {
        (column @ 0..5, row @ 0..5) => 1 << (24 - row * 5 - column),
        _ => 0,
    }
}
