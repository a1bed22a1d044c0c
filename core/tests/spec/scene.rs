//! A match in which everything happens once.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::time::Duration;

use crate::decoder::{Cell, Frames};
use crate::support::*;

/// The clients, in the order that they come.
pub const OWNER: usize = 0;
pub const COUCH: usize = 1;
pub const CORRUPT: usize = 2;
pub const KICKED: usize = 3;
pub const IMPATIENT: usize = 4;
pub const LATE: usize = 5;
pub const REFUSED: usize = 6;
/// The couch, after a restart.
pub const HEIR: usize = 7;
pub const TRUSTED: usize = 8;

pub const PHRASE: &str = "open sesame";
pub const SETTINGS: &[u8] = b"glacier";

pub struct Scene {
    pub harness: Harness,
    pub configs: Vec<SessionConfig<'static>>,
    pub paused_on: Frame,
    pub ending: Ending,
}

/// Tagged with short inputs on clean links, and plain with long inputs and two-byte masks on bad ones.
pub fn scenes() -> [Scene; 2] {
    [play(Some(Key::from_phrase(PHRASE)), 8, 2, 0.0), play(None, 12, 11, 0.1)]
}

fn play(key: Option<Key>, seats: u8, input_bytes: u8, loss: f64) -> Scene {
    let (mut room, couch) = (a_match(3, seats, 20), seats - 4);
    (room.input_bytes, room.settings, room.snapshot_interval) = (input_bytes, b"desert", secs(4));
    (room.hold_time, room.command_bytes) = (ms(300), 40);
    (room.held, room.neutral) = (&[0x0F; 11][..input_bytes.into()], &[0x80; 11][..input_bytes.into()]);
    let mut relay = RelayConfig::new(room);
    (relay.key, relay.spectators) = (key, 1);
    let (mut harness, mut configs) = (Harness::with_relay(relay, 1), Vec::new());
    harness.captured = Some(Vec::new());
    harness.screen(|it| if it.ticket() == b"server" { Admission::Trust } else { Admission::Admit });
    let mut join = |harness: &mut Harness, change: &dyn Fn(&mut SessionConfig<'static>)| {
        let client = harness.join_as(&link(30, 10, loss), |config| {
            (config.key, config.record, config.room_name) = (key, true, "café");
            config.security = if key.is_some() { Security::Tagged } else { Security::Plain };
            change(config);
            configs.push(*config);
        });
        (harness.clients[client].game.readies, harness.clients[client].game.command_odds) = (false, 12);
        harness.run_for(secs(3));
    };

    for (seats, packet_bytes) in [(1, 1200), (couch, 1200), (1, 32), (1, 1200)] {
        join(&mut harness, &|it| (it.local_seats, it.packet_bytes) = (seats, packet_bytes));
    }
    harness.session(KICKED).set_ready(true).unwrap();
    harness.session(OWNER).set_settings(SETTINGS).unwrap();
    join(&mut harness, &|_| {});
    harness.session(IMPATIENT).leave();
    (OWNER..=KICKED).for_each(|client| harness.session(client).set_ready(true).unwrap());

    harness.clients[CORRUPT].game.corrupt_at = Some(Frame(90));
    harness.run_to_frame(20);
    harness.relay.send_command(b"rain").unwrap();
    harness.clients[COUCH].freeze(ms(900));
    harness.run_to_frame(170);
    harness.session(COUCH).set_paused(true).unwrap();
    harness.run_for(secs(3));
    let paused_on = harness.relay.frame();
    harness.session(OWNER).set_paused(false).unwrap();
    harness.clients[OWNER].address = Address::link(100);
    harness.run_for(secs(2));
    let seat = harness.seat(KICKED);
    harness.session(OWNER).kick(seat).unwrap();
    harness.run_for(secs(1));

    join(&mut harness, &|_| {});
    join(&mut harness, &|it| it.room.tick_hz = 30);
    let resume = harness.session(COUCH).resume_token();
    harness.clients[COUCH].freeze(Duration::MAX);
    join(&mut harness, &|it| (it.local_seats, it.resume) = (couch, resume));
    join(&mut harness, &|it| (it.local_seats, it.ticket) = (0, b"server"));
    harness.session(LATE).leave();
    harness.run_for(secs(2));
    harness.session(OWNER).end().unwrap();
    assert!(harness.run_until(secs(10), |sim| sim.relay.is_over()));
    let ending = harness.finish([OWNER, CORRUPT, HEIR, TRUSTED]);
    harness.relay.shut_down();
    harness.run_for(secs(2));
    Scene { harness, configs, paused_on, ending }
}

pub fn leave_code(reason: LeaveReason) -> u8 {
    use LeaveReason::*;
    (1..).zip([Quit, TimedOut, Kicked, Replaced, TooSlow]).find(|it| it.1 == reason).unwrap().0
}

/// The steps that a game was given to record.
pub fn frames_given(game: &Tally) -> Frames {
    let mut frames = Frames::new();
    for it in &game.log {
        let left = it.left.map_or(0, leave_code);
        let cell = Cell { input: it.bytes.clone(), joined: it.joined, filled: it.filled, left };
        frames.entry(it.frame.0).or_default().cells.insert(it.seat, cell);
    }
    for (frame, seat, bytes) in &game.logged_commands {
        frames.entry(frame.0).or_default().commands.push((*seat, bytes.clone()));
    }
    frames
}

#[track_caller]
pub fn check_frames(decoded: &Frames, given: &Frames) {
    for (frame, step) in decoded {
        assert_eq!(Some(step), given.get(frame), "frame {frame}");
    }
}
