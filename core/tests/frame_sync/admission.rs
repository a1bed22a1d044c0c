//! Who gets in, and what the others are told.

use std::cell::Cell;
use std::rc::Rc;

use tickwire::auth::Key;
use tickwire::frame_sync::*;

use crate::support::*;

#[track_caller]
fn refusal<'a>(harness: &mut Harness, change: impl FnOnce(&mut SessionConfig<'a>)) -> Refusal {
    let client = harness.join_as(&link(10, 0, 0.0), change);
    harness.run_for(secs(2));
    let Status::Closed(CloseReason::Refused(refusal)) = harness.status(client) else {
        panic!("{:?}", harness.status(client))
    };
    refusal
}

#[test]
fn a_refusal_names_the_setting_that_differs() {
    let harness = &mut Harness::new(arena(4, 20), 1);
    let differs = |setting, room| Refusal::Differs { setting, room };
    assert_eq!(refusal(harness, |it| it.room.game_id = 1), differs(Setting::GameId, GAME_ID));
    assert_eq!(refusal(harness, |it| it.room.tick_hz = 30), differs(Setting::TickHz, 20));
    assert_eq!(refusal(harness, |it| it.room.input_bytes = 3), differs(Setting::InputBytes, 2));
    assert_eq!(refusal(harness, |it| it.room.seats = 3), differs(Setting::Seats, 4));
    assert_eq!(refusal(harness, |it| it.room.state_bytes = 255), differs(Setting::StateBytes, 256));
    assert_eq!(refusal(harness, |it| it.room.window = ms(400)), differs(Setting::Window, 500));
    assert_eq!(refusal(harness, |it| it.room.command_bytes = 8), differs(Setting::CommandBytes, 32));
    assert_eq!(differs(Setting::TickHz, 20).to_string(), "the tick rate in Hz differs: the room has 20");
    assert_eq!(differs(Setting::GameId, 0xACE).to_string(), "the game id differs: the room has 2766 (0xace)");
}

#[test]
fn a_client_with_room_to_spare_adopts_the_rooms_rules() {
    let mut harness = Harness::playing(arena(2, 20), 1, &link(10, 0, 0.0), 1);
    harness.join_as(&link(10, 0, 0.0), |config| {
        (config.room.seats, config.room.state_bytes, config.room.window) = (9, 4000, secs(2));
        (config.room.checkpoint_interval, config.room.mode, config.room.settings) =
            (ms(150), Mode::Match, b"other");
    });
    harness.run_for(secs(15));
    harness.finish_clean();
}

#[test]
fn full_and_closed_rooms_say_so() {
    let mut config = RelayConfig::new(arena(3, 20));
    config.spectators = 1;
    let harness = &mut Harness::with_relay(config, 1);
    for seats in [2, 0] {
        harness.join_as(&link(10, 0, 0.0), |it| it.local_seats = seats);
    }
    harness.run_for(secs(1));
    assert_eq!(refusal(harness, |it| it.local_seats = 2), Refusal::RoomFull);
    assert_eq!(refusal(harness, |it| it.local_seats = 0), Refusal::RoomFull);
    let last = harness.join(&link(10, 0, 0.0));
    harness.wait_for(last, Status::Playing);

    let mut room = a_match(1, 4, 20);
    room.late_join = false;
    assert_eq!(refusal(&mut Harness::playing(room, 1, &link(10, 0, 0.0), 1), |_| {}), Refusal::Started);
}

#[test]
fn a_wrong_or_missing_key_is_refused_before_any_ticket_is_looked_at() {
    let mut config = RelayConfig::new(arena(2, 20));
    config.key = Some(Key::from_phrase("right"));
    let harness = &mut Harness::with_relay(config, 1);
    harness.screen(|_| panic!("a ticket was looked at"));
    assert_eq!(refusal(harness, |it| it.key = Some(Key::from_phrase("wrong"))), Refusal::Key);
    assert_eq!(refusal(harness, |_| {}), Refusal::Key);
    assert_eq!((harness.events.len(), harness.relay.peers().count()), (0, 0));
    assert!(harness.relay.traffic().forged >= 2);

    assert_eq!(refusal(&mut Harness::new(arena(2, 20), 1), |it| it.key = config.key), Refusal::Key);
}

#[test]
fn the_host_admits_refuses_or_thinks_about_a_ticket() {
    let mut config = RelayConfig::new(arena(2, 20));
    config.gate.ticket_bytes = 2000;
    let harness = &mut Harness::with_relay(config, 1);
    let has_checked = Rc::new(Cell::new(false));
    let backend = has_checked.clone();
    harness.screen(move |applicant| match applicant.ticket() {
        ticket if ticket != [7; 2000] => Admission::Refuse(403),
        _ if backend.get() => Admission::Admit,
        _ => Admission::Later,
    });
    assert_eq!(refusal(harness, |it| it.ticket = b"forged"), Refusal::Ticket(403));
    assert_eq!(
        refusal(harness, |it| it.ticket = &[7; 2001]),
        Refusal::OverLimit { setting: Setting::Ticket, limit: 2000 }
    );

    let client = harness.join_as(&link(30, 20, 0.1), |it| (it.ticket, it.packet_bytes) = (&[7; 2000], 32));
    harness.run_for(secs(5));
    assert_eq!(harness.status(client), Status::Connecting);
    has_checked.set(true);
    harness.wait_for(client, Status::Playing);

    let small = &mut Harness::new(arena(2, 20), 1);
    assert_eq!(
        refusal(small, |it| it.ticket = &[7; 2000]),
        Refusal::OverLimit { setting: Setting::Ticket, limit: 256 }
    );
}

#[test]
fn a_relay_that_never_answers_closes_the_session() {
    let mut harness = Harness::new(arena(2, 20), 1);
    harness.join(&link(10, 0, 1.0));
    harness.wait_for(0, Status::Closed(CloseReason::NoAnswer));
    assert!((secs(15)..secs(16)).contains(&(harness.now() - tickwire::time::Instant::ZERO)));
}

#[test]
fn a_bad_setting_is_named_with_its_limits() {
    let mut config = SessionConfig::new(arena(4, 20));
    config.room.state_bytes = (4 << 20) + 1;
    let error = Session::owned(&config, [1; 32]).unwrap_err();
    assert_eq!(error.to_string(), "the state size in bytes must be from 1 to 4194304");

    let mut relay = RelayConfig::new(arena(4, 20));
    relay.log_bytes = Some(relay.min_log_bytes() - 1);
    assert!(matches!(relay.check(), Err(ConfigError::OutOfRange { setting: Setting::LogBytes, .. })));
}

#[test]
fn the_stated_memory_is_enough_for_a_relay_and_a_tap() {
    const CONFIG: RelayConfig = RelayConfig::new(RoomConfig::new(1, 3, 100));
    let mut memory = vec![0xAA; CONFIG.memory_bytes() + 1];
    assert!(Relay::new(&CONFIG, [1; 32], &mut memory[1..]).is_ok());
    let error = Relay::new(&CONFIG, [1; 32], &mut memory[32..]).unwrap_err();
    assert_eq!(error, ConfigError::Memory { needed: CONFIG.memory_bytes() });
    assert!(Tap::new(&CONFIG.room, &mut memory[1..=Tap::memory_bytes(&CONFIG.room)]).is_ok());
}
