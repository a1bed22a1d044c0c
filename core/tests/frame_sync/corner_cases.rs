//! Pauses, ends, reloads, long outages and unruly clients meeting each other.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::sim::Bot;
use tickwire::time::{Duration, Instant};

use crate::impostor::Impostor;
use crate::support::*;

fn ending(harness: &Harness) -> Option<Ending> {
    harness.relay_events().find_map(|it| if let RelayEvent::Ended(end) = it { Some(end) } else { None })
}

/// Kills a plain client, and returns a way to send messages on its connection.
fn take_over(harness: &mut Harness, client: usize) -> impl FnMut(&mut Harness, &[u8]) + use<> {
    let mut impostor = Impostor::new(harness, client);
    move |harness, messages| impostor.send(harness, messages)
}

/// A relay and sessions on a perfect network, for call orders that the simulator never makes.
struct Bench {
    relay: Relay<'static>,
    /// Each with its game, unless its requests are never drained.
    clients: Vec<(Session<'static>, Option<Tally>)>,
    now: Instant,
}

impl Bench {
    fn new(room: RoomConfig<'static>, drains: &[bool]) -> Self {
        let relay = Relay::owned(&RelayConfig::new(room), [9; 32]).unwrap();
        let session = |entropy| Session::owned(&SessionConfig::new(room), [entropy; 32]).unwrap();
        let clients = (1..).zip(drains).map(|(n, drains)| (session(n), drains.then(|| Tally::new(&room, 1))));
        Self { relay, clients: clients.collect(), now: Instant::ZERO }
    }

    fn run_for(&mut self, span: Duration, pace: Duration) {
        let (end, mut buffer) = (self.now + span, [0; MAX_PACKET_BYTES]);
        while self.now < end {
            for (number, (session, game)) in (0..).zip(&mut self.clients) {
                match game {
                    Some(game) => {
                        game.control(session);
                        session.update(self.now, game);
                    }
                    None => session.advance(self.now),
                }
                while let Some(packet) = session.poll_transmit(self.now, &mut buffer) {
                    self.relay.handle_packet(self.now, Address::link(number), packet);
                }
            }
            self.relay.advance(self.now);
            while let Some((to, packet)) = self.relay.poll_transmit(self.now, &mut buffer) {
                if let Some((session, _)) = self.clients.get_mut(to.to_link().unwrap() as usize) {
                    session.handle_packet(self.now, packet);
                }
            }
            self.now += pace;
        }
    }
}

#[test]
fn an_input_half_a_wrap_away_does_not_end_the_room() {
    let mut harness = Harness::playing_plain(arena(3, 20), 3);
    harness.run_for(secs(2));
    let mut order = take_over(&mut harness, 2);
    let input_for = |frame: u32| [&[0x80, 4][..], &frame.to_le_bytes(), &[0]].concat();
    let limit = harness.relay.frame().0 + 10;
    order(&mut harness, &[input_for(limit - 1), input_for(limit + (1 << 31))].concat());
    assert!(!harness.relay.is_over(), "one packet ended the room");
}

#[test]
fn players_who_come_and_go_in_a_pause_do_not_wedge_the_others() {
    let mut harness = Harness::playing(a_match(2, 3, 20), 2, &link(10, 0, 0.0), 1);
    harness.run_for(secs(3));
    harness.session(0).set_paused(true).unwrap();
    harness.wait_for_all(Status::Paused);
    for _ in 0..13 {
        let visitor = harness.join(&link(10, 0, 0.0));
        harness.run_for(secs(2));
        harness.session(visitor).leave();
        harness.run_for(secs(1));
    }
    let paused_at = harness.session(0).frame();
    harness.session(0).set_paused(false).unwrap();
    harness.run_for(secs(600));
    assert!(
        harness.session(0).frame() > paused_at,
        "still {:?} at {paused_at}; the relay is at {}, with {:?}",
        harness.status(0),
        harness.relay.frame(),
        ending(&harness)
    );
}

#[test]
fn a_dissenter_reaches_an_end_that_comes_during_the_upload() {
    let mut room = a_match(3, 3, 20);
    room.state_bytes = 20_000;
    let mut harness = Harness::playing(room, 3, &link(20, 0, 0.0), 1);
    harness.clients[2].game.corrupt_at = Some(Frame(100));
    let is_desync = |(_, event): &(Instant, RelayEvent)| matches!(event, RelayEvent::Desync { .. });
    assert!(harness.run_until(secs(20), |sim| sim.events.iter().any(is_desync)));
    harness.finish(0..3);
}

#[test]
fn a_late_dissenter_does_not_end_on_a_wrong_state_unawares() {
    let mut harness = Harness::playing(a_match(3, 3, 20), 3, &link(20, 0, 0.0), 1);
    harness.clients[2].game.corrupt_at = Some(Frame(85));
    harness.run_to_frame(90);
    harness.clients[2].freeze(secs(4));
    harness.finish(0..2);
    harness.run_for(secs(10));
    let is_told = harness.client_events(2).any(|event| matches!(event, Event::Desync { .. }));
    let is_right = harness.clients[2].game.state() == harness.referee().unwrap().state();
    assert!(is_told || is_right, "{:?} on a wrong state", harness.status(2));
}

#[test]
fn commands_within_their_share_do_not_end_the_room() {
    let mut room = arena(4, 20);
    room.command_bytes = 512;
    let mut harness = Harness::playing(room, 3, &link(10, 0, 0.0), 1);
    for _ in 0..400 {
        while harness.session(0).send_command(0, &[0xEE; 250]).is_ok() {}
        harness.run_for(ms(50));
    }
    assert_eq!(ending(&harness), None);
}

#[test]
#[ignore = "long; run .ci/long"]
fn one_slow_uploader_does_not_end_the_room() {
    let mut room = arena(3, 20);
    room.state_bytes = 200_000;
    let mut harness = Harness::playing(room, 1, &link(10, 0, 0.0), 1);
    harness.clients[0].up.link.bit_rate = Some(48_000);
    (0..2).for_each(|_| _ = harness.join(&link(10, 0, 0.0)));
    harness.clients.iter_mut().for_each(|client| client.game.change_odds = 1);
    harness.run_for(secs(90));
    assert_eq!(ending(&harness), None);
}

#[test]
fn orders_within_their_rate_do_not_fill_the_log_in_a_pause() {
    let (enter, resume_and_pause) = ([0x83, 0], [0x88, 1, 0, 0x88, 1, 1]);
    for orders in [&enter[..], &resume_and_pause] {
        let mut harness = Harness::playing_plain(a_match(3, 3, 20), 3);
        harness.relay.set_paused(true).unwrap();
        harness.wait_for_all(Status::Paused);
        let mut order = take_over(&mut harness, 2);
        for _ in 0..2400 {
            order(&mut harness, orders);
            harness.run_for(ms(500));
        }
        assert_eq!(ending(&harness), None);
    }
}

#[test]
fn a_flood_of_control_orders_does_not_delay_the_leave_behind_it() {
    let mut harness = Harness::playing_plain(a_match(3, 3, 20), 3);
    let mut order = take_over(&mut harness, 2);
    order(&mut harness, &[[0x88, 1, 1, 0x88, 1, 0, 0x84, 0].repeat(100), vec![0x85, 0]].concat());
    harness.run_for(ms(150));
    assert_eq!(harness.relay.peers().count(), 2);
}

#[test]
fn sessions_with_the_same_entropy_get_seats_of_their_own() {
    let room = arena(2, 20);
    let player =
        || (Session::owned(&SessionConfig::new(room), [42; 32]).unwrap(), Some(Tally::new(&room, 1)));
    let mut bench = Bench::new(room, &[]);
    for _ in 0..2 {
        bench.clients.push(player());
        bench.run_for(secs(2), ms(10));
    }
    // A board with no source of entropy is reset.
    bench.clients[1] = player();
    bench.run_for(secs(20), ms(10));
    for (seat, (session, _)) in (0..).zip(&bench.clients) {
        assert_eq!(
            (session.status(), session.seat(0), session.stats().filled_inputs),
            (Status::Playing, Some(seat), 0)
        );
    }
}

#[test]
fn a_trusted_spectator_with_a_hitch_is_not_overruled() {
    let mut harness = Harness::new(a_match(2, 2, 20), 1);
    harness.screen(|applicant| if applicant.seats() == 0 { Admission::Trust } else { Admission::Admit });
    let server = harness.join_as(&link(1, 0, 0.0), |config| config.local_seats = 0);
    for _ in 0..2 {
        let client = harness.join(&link(30, 0, 0.0));
        harness.clients[client].game.corrupt_at = Some(Frame(170));
    }
    harness.run_to_frame(198);
    harness.clients[server].freeze(secs(12));
    harness.run_for(secs(20));
    harness.check_states(server);
    harness.finish(0..3);
}

#[test]
#[ignore = "long; run .ci/long"]
fn a_client_is_back_after_an_outage_shorter_than_the_timeout() {
    for (up_loss, down_loss) in [(1.0, 1.0), (1.0, 0.0), (0.0, 1.0)] {
        let mut config = RelayConfig::new(arena(3, 120));
        (config.room.timeout, config.key) = (secs(600), Some(Key::from_phrase("outage")));
        let mut harness = Harness::with_relay(config, 1);
        (0..3).for_each(|_| _ = harness.join_as(&link(10, 0, 0.0), |it| it.key = config.key));
        harness.run_for(secs(3));
        (harness.clients[1].up.link.loss, harness.clients[1].down.link.loss) = (up_loss, down_loss);
        harness.run_for(secs(300));
        harness.clients[1].set_link(link(10, 0, 0.0));
        harness.run_for(secs(5));
        let behind = harness.relay.frame() - harness.session(1).confirmed_frame();
        assert!(
            behind < 120,
            "{up_loss} up, {down_loss} down: {:?}, {behind} frames behind",
            harness.status(1)
        );
    }
}

#[test]
fn a_client_that_never_enters_does_not_hold_up_a_lobby() {
    let mut bench = Bench::new(a_match(2, 3, 20), &[true, true, false]);
    bench.run_for(secs(600), ms(10));
    let owner = &mut bench.clients[0].0;
    assert_eq!(owner.status(), Status::Playing, "{:?}, kick: {:?}", owner.roster().ready, owner.kick(2));
}

#[test]
fn readiness_for_old_settings_does_not_start_a_match_with_new_ones() {
    let mut harness = Harness::new(a_match(2, 2, 20), 1);
    for delay in [10, 150] {
        let client = harness.join(&link(delay, 0, 0.0));
        harness.clients[client].game.readies = false;
        harness.wait_for(client, Status::Lobby);
    }
    harness.session(1).set_ready(true).unwrap();
    harness.session(0).set_settings(b"glacier").unwrap();
    harness.session(0).set_ready(true).unwrap();
    harness.run_for(secs(3));
    assert_eq!(harness.status(1), Status::Lobby);
}

#[test]
fn the_link_rate_is_kept_at_any_tick_rate() {
    let mut config = SessionConfig::new(arena(2, 120));
    config.link_rate = 3839;
    assert!(matches!(
        config.check(),
        Err(ConfigError::OutOfRange { setting: Setting::LinkRate, min: 3840, .. })
    ));
    let mut harness = Harness::new(arena(2, 120), 1);
    harness.join_as(&link(10, 0, 0.0), |config| config.link_rate = 3840);
    harness.run_for(secs(5));
    let before = harness.clients[0].session.traffic();
    harness.run_for(secs(10));
    let after = harness.clients[0].session.traffic();
    let rates = [after.bytes_sent - before.bytes_sent, after.bytes_received - before.bytes_received];
    assert!(rates.iter().all(|&bytes| bytes <= 38_400), "{rates:?} bytes in 10 s");
}

#[test]
fn the_timeout_holds_on_a_relay_that_is_advanced_less_often_than_it_ticks() {
    let mut bench = Bench::new(arena(2, 120), &[true, true]);
    bench.run_for(secs(3), ms(33));
    assert_eq!(bench.relay.peers().count(), 2);
    bench.clients.pop();
    bench.run_for(secs(30), ms(33));
    assert_eq!(bench.relay.peers().count(), 1, "silent for twice the timeout");
}

#[test]
fn the_relays_frame_never_goes_back() {
    let mut harness = Harness::playing(arena(2, 20), 1, &link(10, 0, 0.0), 1);
    harness.run_for(secs(2));
    harness.clients[0].freeze(Duration::MAX);
    harness.run_for(ms(800));
    let (before, peer) = (harness.relay.frame(), harness.relay.peers().next().unwrap().id);
    harness.relay.kick(peer).unwrap();
    assert!(harness.relay.frame() >= before, "from {before} to {}", harness.relay.frame());
}

#[test]
fn an_owner_can_change_the_settings_and_get_ready_at_once() {
    let mut harness = Harness::new(a_match(1, 2, 20), 1);
    harness.join(&link(50, 0, 0.0));
    harness.clients[0].game.readies = false;
    harness.wait_for(0, Status::Lobby);
    harness.session(0).set_settings(b"glacier").unwrap();
    harness.session(0).set_ready(true).unwrap();
    harness.wait_for(0, Status::Playing);
}

#[test]
fn one_of_two_players_failing_to_save_does_not_end_the_room() {
    let mut harness = Harness::playing(arena(2, 20), 2, &link(10, 0, 0.0), 1);
    harness.clients[1].game.fails_to_save = true;
    harness.run_for(secs(300));
    assert_eq!(ending(&harness), None);
}

#[test]
fn a_shutdown_is_not_recorded_as_the_scheduled_end() {
    let mut harness = Harness::new(arena(2, 20), 1);
    let mut tap = Tap::owned(&harness.room).unwrap();
    harness.join(&link(10, 0, 0.0));
    harness.relay.end_at(Frame(10_000)).unwrap();
    let is_verdict = |(_, event): &(Instant, RelayEvent)| matches!(event, RelayEvent::Checkpoint { .. });
    assert!(harness.run_until(secs(20), |sim| sim.events.iter().any(is_verdict)));
    harness.relay.shut_down();
    while let Some(entry) = tap.poll_entry(&harness.relay) {
        assert!(!matches!(entry, Entry::End(_)), "{entry:?} at frame {}", harness.relay.frame());
    }
}

#[test]
fn players_who_come_and_go_while_the_room_waits_for_a_late_one_do_not_stop_it_for_good() {
    let mut room = arena(3, 60);
    (room.wait_for_late, room.window, room.timeout) = (true, ms(200), secs(60));
    let mut harness = Harness::playing_plain(room, 2);
    harness.clients[1].freeze(secs(30));
    for _ in 0..15 {
        let visitor = harness.join(&link(10, 0, 0.0));
        harness.run_for(ms(1200));
        harness.session(visitor).leave();
        harness.run_for(ms(600));
    }
    harness.run_for(secs(10));
    harness.finish(0..2);
}
