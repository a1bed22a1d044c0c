//! The `.hex` file that a micro:bit v1 is flashed with, as several chips at 16 MHz on one radio channel.
//!
//! Time is virtual and the seeds are fixed. `.ci/cross` installs Unicorn, and runs these tests.
#![cfg(unix)]

mod air;
mod bus;
mod chip;
mod flash;
mod radio;
mod registers;
mod room;
mod timer;
mod unicorn;

use std::sync::LazyLock;

use microbit_qemu::Image;

use crate::room::{Board, Room};

/// Cycles of a true 16 MHz.
type Time = u64;
const MICROSECOND: Time = 16;
const MILLISECOND: Time = 1000 * MICROSECOND;
const SECOND: Time = 1000 * MILLISECOND;

/// As the firmware sets it for the radio.
const CHECKPOINT_FRAMES: u32 = 24;

static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::build_hex().unwrap());

#[test]
#[ignore = "needs Unicorn"]
fn four_boards_agree_across_the_loss_of_their_host_and_its_return() {
    let mut room = Room::new(&IMAGE, 1, 3);
    for number in 0..4 {
        room.run(370 * MILLISECOND);
        room.switch_on(number);
    }
    let found = room.run_until("one room of four", 3 * SECOND, |room| play_together(room, 4));
    let first = next_common_checkpoint(&mut room);
    room.run(8 * SECOND);

    let host = the_host(&room);
    let mut old_host = room.switch_off(host);
    room.boards.values_mut().for_each(|board| board.log.retain(|line| !line.starts_with("snapshot")));
    let replaced = room.run_until("a new host", 2 * SECOND, |room| {
        room.boards.values().all(|board| board.latest("the host has changed").is_some())
    });
    next_common_checkpoint(&mut room);
    room.run(8 * SECOND);
    let heir = the_host(&room);

    room.switch_on(host);
    let returned = room.run_until("the old host to play", 3 * SECOND, |room| play_together(room, 4));
    let back = next_common_checkpoint(&mut room);
    let last = (first + 600).max(back + 200).next_multiple_of(CHECKPOINT_FRAMES);
    room.run_until("the last checkpoint", 30 * SECOND, |room| is_common(room, last));

    assert!(play_together(&room, 4) && the_host(&room) == heir);
    let witness = &room.boards[&heir];
    assert_agreement(&old_host, witness, first, *old_host.digests.keys().last().unwrap());
    assert_agreement(&room.boards[&host], witness, back, last);
    for (_, survivor) in room.boards.iter().filter(|&(&number, _)| number != host) {
        assert_agreement(survivor, witness, first, last);
        let reloads = ["snapshot", "rewound", "reloaded"].map(|start| survivor.latest(start));
        assert_eq!(reloads, [None; 3]);
    }

    let [found, replaced, returned] = [found, replaced, returned].map(|span| span / MILLISECOND);
    println!("found in {found} ms, host replaced in {replaced} ms, back in {returned} ms");
    let (air, now) = (&room.air, room.now);
    println!("{} frames, {} collisions, {}‰ of the air", air.sent, air.collided, 1000 * air.busy / now);
    assert_ram_is_left(&mut old_host);
    for board in room.boards.values_mut() {
        println!("awake {}%", board.awake_percent(now));
        assert_ram_is_left(board);
    }
}

#[test]
#[ignore = "needs Unicorn"]
fn boards_that_start_at_once_end_in_one_room() {
    let mut room = Room::new(&IMAGE, 2, 0);
    (0..4).for_each(|number| room.switch_on(number));
    room.run_until("one room of four", 4 * SECOND, |room| play_together(room, 4));
    let frame = next_common_checkpoint(&mut room);
    for board in room.boards.values() {
        assert_agreement(board, &room.boards[&0], frame, frame);
    }
    room.boards.values_mut().for_each(assert_ram_is_left);
}

#[test]
#[ignore = "needs Unicorn"]
fn a_fifth_board_plays_alone_until_a_guest_is_switched_off() {
    let mut room = Room::new(&IMAGE, 4, 3);
    (0..4).for_each(|number| room.switch_on(number));
    room.run_until("one room of four", 4 * SECOND, |room| play_together(room, 4));
    let host = the_host(&room);
    room.switch_on(4);
    room.run(4 * SECOND);
    let players: Vec<_> = room.boards.values().map(|board| board.latest("players ")).collect();
    assert_eq!(players, ["4", "4", "4", "4", "1"].map(Some));

    room.switch_off((host + 1) % 4);
    room.run_until("the seat to pass on", 6 * SECOND, |room| play_together(room, 4));
    let frame = next_common_checkpoint(&mut room);
    assert_eq!(the_host(&room), host);
    assert_agreement(&room.boards[&4], &room.boards[&host], frame, frame);
    room.boards.values_mut().for_each(assert_ram_is_left);
}

#[test]
#[ignore = "needs Unicorn"]
fn the_last_of_two_boards_plays_on_and_shows_its_plane() {
    let mut room = Room::new(&IMAGE, 3, 0);
    (0..2).for_each(|number| room.switch_on(number));
    room.run_until("one room of two", 2 * SECOND, |room| play_together(room, 2));
    next_common_checkpoint(&mut room);
    room.switch_off(the_host(&room));
    room.run_until("a new host", 5 * SECOND, |room| room.boards.values().all(Board::is_hosting));
    next_common_checkpoint(&mut room);
    room.run_until("a room of one", 5 * SECOND, |room| play_together(room, 1));
    let mut board = room.switch_off(the_host(&room));
    assert!(board.leds()[3][2]);
    assert_ram_is_left(&mut board);
}

fn play_together(room: &Room, players: usize) -> bool {
    let is_in = |board: &Board| {
        board.latest("status ") == Some("Playing") && board.latest("players ") == Some(&players.to_string())
    };
    room.boards.values().all(is_in) && room.boards.values().filter(|board| board.is_hosting()).count() == 1
}

fn the_host(room: &Room) -> u32 {
    *room.boards.iter().find(|(_, board)| board.is_hosting()).unwrap().0
}

fn is_common(room: &Room, frame: u32) -> bool {
    room.boards.values().all(|board| board.digests.contains_key(&frame))
}

/// Plays until every board has logged a checkpoint that is still to come, and gives its frame.
fn next_common_checkpoint(room: &mut Room) -> u32 {
    let latest = room.boards.values().filter_map(|board| board.digests.keys().last()).max();
    let frame = latest.unwrap_or(&0) + CHECKPOINT_FRAMES;
    room.run_until("a checkpoint", 3 * SECOND, |room| is_common(room, frame));
    frame
}

#[track_caller]
fn assert_agreement(board: &Board, other: &Board, first: u32, last: u32) {
    for frame in (first..=last).step_by(CHECKPOINT_FRAMES as usize) {
        assert_eq!(board.digests.get(&frame), Some(&other.digests[&frame]), "at frame {frame}");
    }
}

fn assert_ram_is_left(board: &mut Board) {
    let ram = board.ram();
    println!("{ram:?}");
    assert!(ram.stack > 500 && ram.free >= 2048, "{ram:?}");
}
