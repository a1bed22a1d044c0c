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
    pub stage: Stage,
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
    let (mut stage, mut configs) = (Stage::with_relay(relay, 1), Vec::new());
    stage.captured = Some(Vec::new());
    stage.screen(|it| if it.ticket() == b"server" { Admission::Trust } else { Admission::Admit });
    let mut join = |stage: &mut Stage, change: &dyn Fn(&mut SessionConfig<'static>)| {
        let client = stage.join_as(&link(30, 10, loss), |config| {
            (config.key, config.record, config.room_name) = (key, true, "café");
            config.security = if key.is_some() { Security::Tagged } else { Security::Plain };
            change(config);
            configs.push(*config);
        });
        (stage.clients[client].game.readies, stage.clients[client].game.command_odds) = (false, 12);
        stage.run_for(secs(3));
    };

    for (seats, packet_bytes) in [(1, 1200), (couch, 1200), (1, 32), (1, 1200)] {
        join(&mut stage, &|it| (it.local_seats, it.packet_bytes) = (seats, packet_bytes));
    }
    stage.session(KICKED).set_ready(true).unwrap();
    stage.session(OWNER).set_settings(SETTINGS).unwrap();
    join(&mut stage, &|_| {});
    stage.session(IMPATIENT).leave();
    (OWNER..=KICKED).for_each(|client| stage.session(client).set_ready(true).unwrap());

    stage.clients[CORRUPT].game.corrupt_at = Some(Frame(90));
    stage.run_to_frame(20);
    stage.relay.send_command(b"rain").unwrap();
    stage.clients[COUCH].freeze(ms(900));
    stage.run_to_frame(170);
    stage.session(COUCH).set_paused(true).unwrap();
    stage.run_for(secs(3));
    let paused_on = stage.relay.frame();
    stage.session(OWNER).set_paused(false).unwrap();
    stage.clients[OWNER].address = Address::link(100);
    stage.run_for(secs(2));
    let seat = stage.seat(KICKED);
    stage.session(OWNER).kick(seat).unwrap();
    stage.run_for(secs(1));

    join(&mut stage, &|_| {});
    join(&mut stage, &|it| it.room.tick_hz = 30);
    let resume = stage.session(COUCH).resume_token();
    stage.clients[COUCH].freeze(Duration::MAX);
    join(&mut stage, &|it| (it.local_seats, it.resume) = (couch, resume));
    join(&mut stage, &|it| (it.local_seats, it.ticket) = (0, b"server"));
    stage.session(LATE).leave();
    stage.run_for(secs(2));
    stage.session(OWNER).end().unwrap();
    assert!(stage.run_until(secs(10), |sim| sim.relay.is_over()));
    let ending = stage.finish([OWNER, CORRUPT, HEIR, TRUSTED]);
    stage.relay.shut_down();
    stage.run_for(secs(2));
    Scene { stage, configs, paused_on, ending }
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
