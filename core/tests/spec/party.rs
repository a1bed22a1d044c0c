//! Every packet of players who host themselves, across changes of host and on a radio.

use tickwire::auth::Key;
use tickwire::frame_sync::*;
use tickwire::radio::Station;
use tickwire::sim::Party;

use crate::decoder::direct::Place;
use crate::decoder::log::Log;
use crate::decoder::migration::{Claim, Member, read_call};
use crate::decoder::notation::digest;
use crate::decoder::party::Listener;
use crate::decoder::radio::{Beacon, room_number};
use crate::scene::{PHRASE, check_frames, frames_given};
use crate::support::*;

const ROOM_NAME: &str = "attic";
/// A member's flags, beside its mode.
const HEIR: u8 = 4 | 8;
const HOST: u8 = 32;
const LEARNER: u8 = 64;

struct Run {
    party: Party<Tally>,
    config: NodeConfig<'static>,
}

impl Run {
    fn new(mut party: Party<Tally>, mut config: NodeConfig<'static>, security: Security) -> Self {
        let session = &mut config.session;
        (session.security, session.record, session.room_name) = (security, true, ROOM_NAME);
        session.key = (security == Security::Tagged).then(|| Key::from_phrase(PHRASE));
        party.captured = Some(Vec::new());
        Self { party, config }
    }

    /// Five players, each in the seat of its number. The first hosts.
    fn on_links(security: Security) -> Self {
        Self::new(Party::on_links(link(20, 5, 0.02), 1), NodeConfig::new(arena(5, 20)), security).with(5)
    }

    fn on_radio(security: Security) -> Self {
        Self::new(Party::on_radio(0.02, 1), Station::config(arena(5, 20)), security)
    }

    fn with(mut self, players: usize) -> Self {
        for _ in 0..players {
            let mut game = Tally::new(&self.config.session.room, self.party.players.len() as u32);
            game.command_odds = 20;
            self.party.add(&self.config, game).unwrap();
            self.party.run_for(ms(1500));
        }
        self
    }

    fn key(&self) -> Option<[u8; 16]> {
        self.config.session.key.map(|_| digest(PHRASE.as_bytes()))
    }

    fn decode(&self) -> Listener {
        let mut listener = Listener::new(self.key());
        for (from, to, bytes) in self.party.captured.iter().flatten() {
            match self.party.air() {
                Some(_) => listener.follow_frame(bytes),
                None => listener.follow(*from, *to, bytes),
            }
        }
        listener
    }

    /// A guest's last connection, and its log from the begin record on, which must be what its game was given.
    fn log(&self, listener: &Listener, guest: usize) -> (usize, Log) {
        let visit =
            listener.visits.iter().rposition(|it| it.guest == guest && it.seen.accept.is_some()).unwrap();
        let (mut log, player) = (Log::read(&listener.stream(visit)).unwrap(), &self.party.players[guest]);
        let (confirmed, durable) = (player.session().confirmed_frame().0, player.session().durable_frame().0);
        assert!(log.frames.split_off(&confirmed).len() < 10 && log.frames.contains_key(&(confirmed - 1)));
        check_frames(&log.frames, &frames_given(&player.game));
        assert!(log.durable.is_sorted() && log.durable.iter().rev().take(2).any(|&frame| frame == durable));
        (visit, log)
    }
}

fn member(log: &Log, seat: usize) -> Member {
    *log.members.iter().rfind(|it| it.seats == 1 << seat).unwrap()
}

#[test]
fn after_a_crash_guests_claim_their_seats_report_and_read_on_in_the_heirs_log() {
    for security in [Security::Plain, Security::Tagged] {
        let mut run = Run::on_links(security);
        // The heir misses the end of the log, and has to fetch it.
        for group in [1, 0] {
            run.party.players[1].group = group;
            run.party.run_for(ms(250 * u64::from(group)));
        }
        run.party.switch_off(0);
        run.party.run_for(secs(4));
        let (listener, mode, term) = (run.decode(), security as u8, 2 * 32 + 1);

        let mut tails = 0;
        for guest in 2..5 {
            let (visit, log) = run.log(&listener, guest);
            let (it, (old_stream, old_log)) = (&listener.visits[visit], listener.before(visit));
            let (prefix, hello) = &it.seen.hellos[0];
            let claim = Claim { join: member(&log, guest).join, promised: 0, flags: 0 };
            assert_eq!((it.host, Claim::of(prefix.credential.1), hello.flags & 24), (1, claim, 8 | 16));
            assert_eq!((log.positions.unwrap()[0].term, &log.terms[..]), (0, &[term][..]));

            let flags = |log: &Log| [0, 1, guest].map(|seat| member(log, seat).flags ^ HEIR ^ mode);
            assert_eq!([flags(&old_log), flags(&log)], [[HOST, 0, 0], [LEARNER, HOST, 0]]);
            assert_eq!(member(&old_log, 0).address, None);
            assert!((0..5).all(|seat| member(&log, seat).address == Some(Place::Link(seat as u32))));
            assert!([0, 1, guest].map(|seat| member(&log, seat).join).is_sorted_by(|a, b| a < b));

            let messages = it.messages();
            let [report] = messages.reports[..] else { panic!("{:?}", messages.reports) };
            assert_eq!((report.position.term, report.flags), (0, 1 | 2));
            assert!(messages.inputs.contains_key(&report.next_input));
            let calls: Vec<_> = it.seen.connection.datagrams[0].iter().map(|it| read_call(it)).collect();
            assert!(!calls.is_empty() && calls.iter().all(|call| call.0 == term));
            if let Some(from) = calls.iter().find_map(|call| call.1) {
                let asked = old_log.index_of(from.offset)..old_log.index_of(report.position.offset);
                assert_eq!(messages.tail, old_stream[asked]);
                tails += 1;
            }
        }
        assert_eq!(tails, 1);
        assert_eq!(listener.beckons, [(1, 0)].into());
    }
}

#[test]
fn a_host_that_leaves_names_its_heir() {
    let mut run = Run::on_links(Security::Tagged);
    run.party.players[0].session_mut().leave();
    run.party.run_for(secs(3));
    let listener = run.decode();
    for guest in 2..5 {
        let (visit, log) = run.log(&listener, guest);
        assert!(listener.visits[visit].is_migration());
        assert_eq!((&log.handovers[..], &log.terms[..]), (&[1][..], &[32 + 1][..]));
        assert!(log.frames.values().any(|it| it.cells.get(&0).is_some_and(|cell| cell.left == 1)));
    }
}

#[test]
fn a_host_that_was_cut_off_finds_the_later_one_and_begins_again_from_its_snapshot() {
    let mut run = Run::on_links(Security::Tagged);
    for (group, seconds) in [(1, 3), (0, 8)] {
        run.party.players[0].group = group;
        run.party.run_for(secs(seconds));
    }
    let listener = run.decode();
    let claims = listener.visits.iter().filter(|it| it.guest == 0).flat_map(|it| &it.seen.hellos);
    assert!(claims.map(|hello| Claim::of(hello.0.credential.1)).any(|claim| claim.flags == 4));

    let visit = listener.visits.iter().rposition(|it| it.guest == 0 && it.seen.accept.is_some()).unwrap();
    let (log, (_, other)) = (Log::read(&listener.stream(visit)).unwrap(), run.log(&listener, 2));
    assert!(log.snapshot.is_some() && listener.visits[visit].seen.connection.logs.len() == 2);
    let [start, takeover] = log.positions.unwrap();
    assert_eq!((start.term, Some(takeover)), (other.term(), other.takeover));
    assert_eq!(member(&log, 0).flags, HEIR | Security::Tagged as u8);
    let shared = log.frames.into_iter().filter(|it| other.frames.contains_key(&it.0)).collect::<Vec<_>>();
    assert!(shared.len() > 40 && shared.iter().all(|(frame, given)| other.frames[frame] == *given));
}

#[test]
#[ignore = "long; run .ci/long"]
fn beacons_and_broadcasts_carry_a_room_on_the_radio_across_a_crash() {
    for security in [Security::Plain, Security::Tagged] {
        let mut run = Run::on_radio(security).with(4);
        run.party.run_for(secs(3));
        run.party.switch_off(0);
        run.party.run_for(secs(5));
        let listener = run.decode();
        for guest in 2..4 {
            assert_eq!(run.log(&listener, guest).1.terms, [2 * 32 + 1]);
        }
        assert!(listener.broadcasts.is_superset(&[(0, 3), (1, 2)].into()), "{:?}", listener.broadcasts);

        let room = room_number(GAME_ID, run.key(), ROOM_NAME);
        assert!(listener.beacons.iter().all(|(from, it)| (it.room, usize::from(it.host)) == (room, *from)));
        let last = |host| listener.beacons.iter().rfind(|it| it.0 == host).unwrap().1;
        assert_eq!([0, 1].map(last).map(|it| (it.players, it.free_seats)), [(4, 1), (3, 2)]);
    }
}

#[test]
fn a_host_that_joins_a_larger_room_tells_its_guests_to_follow() {
    let mut run = Run::on_radio(Security::Tagged).with(2);
    run.party.players.iter_mut().for_each(|player| player.group = 1);
    run = run.with(3);
    run.party.players.iter_mut().for_each(|player| player.group = 0);
    run.party.run_for(secs(5));
    let listener = run.decode();
    let room = room_number(GAME_ID, run.key(), ROOM_NAME);
    assert!(listener.beacons.contains(&(0, Beacon { room, host: 2, players: 0, free_seats: 0 })));
    assert_eq!(listener.beacons.last(), Some(&(2, Beacon { room, host: 2, players: 5, free_seats: 0 })));
}
