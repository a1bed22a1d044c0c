//! The image that a micro:bit v1 is flashed with, in QEMU. `.ci/cross` installs what these tests need, and runs them.
#![cfg(unix)]

mod arena;
mod cable;
mod watch;

use std::sync::LazyLock;

use microbit_qemu::Image;
use planes_rules::{FIRE, LEFT, RIGHT, TICK_HZ};
use tickwire::frame_sync::RelayEvent;
use tickwire::math::{Angle, Fixed};

use crate::arena::Arena;
use crate::watch::{Watched, report, wait_until};

static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::build().unwrap());

#[test]
#[ignore = "needs QEMU"]
fn it_joins_two_desktop_players_agrees_and_comes_back_after_a_reset() {
    let mut arena = Arena::with_bots(2);
    let snapshot = arena.wait_for_snapshot();
    let (mut board, _cable) = arena.plug_in(&IMAGE);
    arena.agree(&mut board, 600);
    assert!(board.figure("snapshot ").unwrap() >= snapshot, "{:#?}", board.log);

    board.reset();
    arena.agree(&mut board, 80);
    assert!(board.figure("snapshot ").unwrap() > snapshot, "{:#?}", board.log);
    assert!(arena.count(|event| matches!(event, RelayEvent::Joined { .. })) >= 4);
    board.assert_ram_is_left("a guest");
}

#[test]
#[ignore = "needs QEMU"]
fn it_agrees_while_bytes_are_dropped_and_flipped() {
    let mut arena = Arena::with_bots(2);
    arena.wait_for_snapshot();
    let (mut board, cable) = arena.plug_in_noisy(&IMAGE);
    arena.agree(&mut board, 600);
    let [up, down] = cable.harmed();
    report(format_args!("noise: {up} bytes harmed on the way up, and {down} on the way down"));
    assert!(up > 50 && down > 50 && board.figure("damaged ").unwrap() > 20, "{:#?}", board.log);
    board.assert_ram_is_left("a guest on a noisy line");
}

#[test]
#[ignore = "needs QEMU"]
fn four_players_take_under_a_tenth_of_the_line() {
    let mut arena = Arena::with_bots(3);
    let (mut board, cable) = arena.plug_in(&IMAGE);
    arena.agree(&mut board, 40);
    // A starved relay or emulator makes both sides repeat themselves, so the measurement is then made again.
    wait_until("600 frames within a tenth of the line", || {
        let (start, before) = (arena.latest_checkpoint(), cable.carried());
        arena.agree(&mut board, 600);
        let (frames, after) = (arena.latest_checkpoint() - start, cable.carried());
        assert!(arena.world().planes.iter().all(|plane| plane.is_seated()));
        let [up, down] = [0, 1].map(|way| (after[way] - before[way]) * TICK_HZ / frames);
        report(format_args!("four players: {up} bytes a second up, and {down} down, framing included"));
        up.max(down) < cable::BYTES_A_SECOND / 10
    });
}

#[test]
#[ignore = "needs QEMU"]
fn the_buttons_steer_and_fire_and_the_leds_show_the_plane() {
    let mut arena = Arena::with_bots(1);
    wait_until("the bot to take seat 0", || arena.count(|it| matches!(it, RelayEvent::Joined { .. })) > 0);
    let (Watched { mut board, .. }, _cable) = arena.plug_in(&IMAGE);
    wait_until("its own plane to light up", || {
        let leds = board.leds().unwrap();
        leds[3][2] && leds.as_flattened().iter().filter(|&&is_lit| is_lit).count() == 2
    });
    let turn = Angle::from_degrees(Fixed::from_int(9));
    for (button, turn) in [(LEFT, turn), (RIGHT, -turn)] {
        board.hold(button).unwrap();
        let mut before = arena.world();
        wait_until("the bot to see a turn", || {
            let after = arena.world();
            let before = std::mem::replace(&mut before, after);
            after.tick == before.tick + 1 && after.planes[1].heading - before.planes[1].heading == turn
        });
    }
    board.hold(FIRE).unwrap();
    wait_until("the bot to see a shot", || arena.world().planes[1].bullets().next().is_some());
}

#[test]
#[ignore = "needs QEMU"]
fn with_no_relay_the_pins_scan_a_u() {
    let Watched { mut board, .. } = Watched::start(&IMAGE);
    // The rows are pins 15 down to 13, and light the columns, pins 12 down to 4, that are low.
    let mut unseen = vec![(0b001, 0b101110010), (0b010, 0b110011100), (0b100, 0b101110110)];
    wait_until("each row to light its share", || {
        let pins = board.output_pins().unwrap();
        let rows = pins >> 13 & 0x7;
        let without_leds = if rows == 0b010 { 0b110000000 } else { 0 };
        unseen.retain(|&levels| levels != (rows, pins >> 4 & 0x1FF | without_leds));
        unseen.is_empty()
    });
}
