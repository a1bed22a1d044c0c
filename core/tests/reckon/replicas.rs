//! The life of a replica.

use std::collections::BTreeMap;

use tickwire::math::Rng;
use tickwire::state_sync::reckon::{
    CallError, Change, ConfigError, Dropped, Pdu, Replicas, ReplicasConfig, Smoother,
};
use tickwire::time::{Duration, Instant};

use crate::support::*;

fn of(id: u32, generation: u8, millis: u64) -> Pdu<'static> {
    let mut pdu = line(millis, 1.0, 0.0);
    (pdu.id, pdu.generation) = (id, generation);
    pdu
}

fn farewell(mut pdu: Pdu<'_>) -> Pdu<'_> {
    pdu.is_destroyed = true;
    pdu
}

#[test]
fn a_late_pdu_is_extrapolated_from_its_own_time() {
    let mut replicas = table(1, Smoother::Cubic);
    let mut pdu = line(0, 1.0, 4.0);
    pdu.payload = b"hp";
    assert_eq!(replicas.handle_pdu(at(500), OWNER, &pdu), Ok(Change::Created));
    assert_eq!(shown(&replicas, 500), vector([3.0, 0.0, 0.0]));
    let replica = replicas.get(ID).unwrap();
    assert_eq!(
        (replica.id(), replica.owner(), replica.payload(), replica.pdu()),
        (ID, OWNER, &b"hp"[..], pdu)
    );
}

#[test]
fn in_whatever_order_pdus_come_the_newest_wins() {
    let story = [
        of(ID, 31, 0),
        of(ID, 31, 100),
        farewell(of(ID, 31, 200)),
        of(ID, 0, 200),
        of(ID, 0, 5000),
        farewell(of(ID, 0, 5100)),
    ];
    let mut rng = Rng::new(1);
    for _ in 0..2000 {
        let (mut replicas, mut newest) = (table(1, Smoother::Cubic), 0);
        for _ in 0..8 {
            let pick = rng.below(6) as usize;
            newest = newest.max(pick);
            _ = replicas.handle_pdu(at(6000), OWNER, &story[pick]);
            let expected = Some(story[newest]).filter(|pdu| !pdu.is_destroyed);
            assert_eq!(replicas.get(ID).map(|it| it.pdu()), expected);
        }
    }
}

#[test]
fn each_change_and_each_refusal_is_named() {
    let mut config = ReplicasConfig::new(1);
    (config.payload_bytes, config.timeout) = (1, Duration::from_secs(20));
    let mut replicas = Replicas::owned(&config).unwrap();
    let mut wordy = of(ID, 0, 30_500);
    wordy.payload = b"hp";
    for (owner, pdu, expected) in [
        (OWNER, of(ID, 0, 11_000), Err(Dropped::Stale)),
        (OWNER, of(ID, 0, 30_000), Ok(Change::Created)),
        (OWNER, of(ID, 0, 30_000), Err(Dropped::Stale)),
        (OWNER, of(ID, 0, 32_001), Err(Dropped::Early)),
        (OWNER, wordy, Err(Dropped::Oversized)),
        (OWNER, of(ID + 1, 0, 30_001), Err(Dropped::Full)),
        (OWNER + 1, farewell(of(ID, 0, 30_001)), Err(Dropped::Forbidden)),
        (OWNER, of(ID, 0, 30_001), Ok(Change::Updated)),
        (OWNER, of(ID, 1, 30_002), Ok(Change::Replaced)),
        (OWNER, farewell(of(ID, 1, 30_003)), Ok(Change::Destroyed)),
        (OWNER + 1, of(ID + 1, 0, 30_001), Ok(Change::Created)),
    ] {
        assert_eq!(replicas.handle_pdu(at(31_000), owner, &pdu), expected, "{pdu:?}");
    }
    let it = replicas.stats();
    assert_eq!([it.accepted, it.stale, it.early, it.oversized, it.full, it.forbidden], [5, 2, 1, 1, 1, 1]);
}

#[test]
fn silence_or_the_owners_leaving_expires_a_replica() {
    let mut replicas = table(4, Smoother::Cubic);
    assert_eq!(replicas.next_deadline(), Instant::MAX);
    for (id, owner) in [(1, 10), (2, 20), (3, 20)] {
        replicas.handle_pdu(at(0), owner, &of(id, 0, 0)).unwrap();
    }
    replicas.set_owner(3, 10).unwrap();
    assert_eq!(replicas.set_owner(4, 10), Err(CallError::NotFound));
    replicas.remove_owner(20);
    assert_eq!([(); 2].map(|()| replicas.poll_expired(at(1))), [Some(2), None]);
    replicas.handle_pdu(at(5000), 10, &of(3, 0, 5000)).unwrap();
    assert_eq!((replicas.poll_expired(at(59_999)), replicas.next_deadline()), (None, at(60_000)));
    assert_eq!([(); 2].map(|()| replicas.poll_expired(at(60_000))), [Some(1), None]);
    assert_eq!(replicas.next_deadline(), at(65_000));
    // It was only out of reach.
    assert_eq!(replicas.handle_pdu(at(61_000), 10, &of(1, 0, 61_000)), Ok(Change::Created));
}

#[test]
fn an_object_that_rests_for_100_hours_at_5_percent_loss_is_never_despawned() {
    let (mut sender, mut replicas, mut rng) = (sender(None), table(1, Smoother::Cubic), Rng::new(3));
    let mut now = at(0);
    while now < at(360_000_000) {
        assert_eq!(replicas.poll_expired(now), None);
        let pdu = sender.poll_pdu(now, &moving(1.0, 0.0)).unwrap().unwrap();
        if rng.below(20) > 0 {
            replicas.handle_pdu(now, OWNER, &pdu).unwrap();
        }
        now = sender.next_deadline();
    }
}

#[test]
fn a_resting_object_that_comes_back_into_view_is_shown_at_once() {
    let ways: [fn(&mut Replicas<'_>); 4] = [
        |it| it.remove(ID).unwrap(),
        |it| it.remove_owner(OWNER),
        |it| _ = (it.remove_owner(OWNER), it.poll_expired(at(3000))),
        |it| _ = [2900, 3000].map(|ms| it.handle_pdu(at(ms), OWNER, &farewell(of(ID, 0, ms)))),
    ];
    for leave_view in ways {
        let mut replicas = table(1, Smoother::Cubic);
        replicas.handle_pdu(at(1000), OWNER, &of(ID, 0, 1000)).unwrap();
        leave_view(&mut replicas);
        assert_eq!(replicas.handle_pdu(at(3050), OWNER, &of(ID, 0, 999)), Err(Dropped::Stale));
        replicas.handle_pdu(at(3050), OWNER, &of(ID, 0, 1000)).unwrap();
        assert_eq!((replicas.poll_expired(at(3050)), replicas.len()), (None, 1));
    }
}

#[test]
fn a_pdu_that_its_farewell_overtook_does_not_bring_an_object_back() {
    let mut replicas = table(1, Smoother::Cubic);
    replicas.handle_pdu(at(0), OWNER, &of(ID, 0, 0)).unwrap();
    replicas.handle_pdu(at(3000), OWNER, &farewell(of(ID, 0, 2950))).unwrap();
    assert_eq!(replicas.handle_pdu(at(3500), OWNER, &of(ID, 0, 2900)), Err(Dropped::Stale));
    // One that comes later still passes for a return, until the farewell is repeated.
    replicas.handle_pdu(at(4000), OWNER, &of(ID, 0, 2900)).unwrap();
    assert_eq!(replicas.handle_pdu(at(4700), OWNER, &farewell(of(ID, 0, 2950))), Ok(Change::Destroyed));
}

#[test]
fn a_clock_that_is_set_back_does_not_put_off_expiry() {
    let mut replicas = table(1, Smoother::Cubic);
    replicas.handle_pdu(at(900_000), OWNER, &of(ID, 0, 900_000)).unwrap();
    assert_eq!([0, 59_999, 60_000].map(|ms| replicas.poll_expired(at(ms))), [None, None, Some(ID)]);
}

#[test]
fn nor_does_it_hide_a_newer_replica_behind_an_older() {
    let mut replicas = table(2, Smoother::Cubic);
    replicas.handle_pdu(at(900_000), OWNER, &of(1, 0, 900_000)).unwrap();
    replicas.handle_pdu(at(0), OWNER, &of(2, 0, 0)).unwrap();
    assert_eq!([(); 3].map(|()| replicas.poll_expired(at(60_000))), [Some(1), Some(2), None]);
}

#[test]
fn under_churn_the_table_agrees_with_a_map() {
    const CAPACITY: u32 = 24;
    let mut rng = Rng::new(2);
    let (mut replicas, mut expiries) = (table(CAPACITY, Smoother::Cubic), BTreeMap::new());
    let ids: Vec<u32> = (0..40).map(|n| if n % 2 == 0 { n << 16 } else { rng.next_u32() }).collect();
    let mut ms = 0;
    for _ in 0..30_000 {
        ms += 1 + u64::from(rng.below(2100));
        assert_eq!(replicas.next_deadline(), expiries.values().min().map_or(Instant::MAX, |&ms| at(ms)));
        while let Some(id) = replicas.poll_expired(at(ms)) {
            assert!(expiries.remove(&id).unwrap() <= ms);
        }
        assert!(expiries.values().all(|&expiry| expiry > ms));
        let id = ids[rng.below(40) as usize];
        let (is_known, ends) = (expiries.contains_key(&id), rng.below(5) == 0);
        let expected = match (is_known, ends) {
            (true, true) => Ok(Change::Destroyed),
            (true, false) => Ok(Change::Updated),
            (false, true) => Err(Dropped::Stale),
            (false, false) if expiries.len() == CAPACITY as usize => Err(Dropped::Full),
            (false, false) => Ok(Change::Created),
        };
        let pdu = if ends { farewell(of(id, 0, ms)) } else { of(id, 0, ms) };
        assert_eq!(replicas.handle_pdu(at(ms), OWNER, &pdu), expected);
        expiries.remove(&id);
        expiries.extend((expected.is_ok() && !ends).then_some((id, ms + 60_000)));
        let mut listed: Vec<u32> = replicas.iter().map(|it| it.id()).collect();
        listed.sort_unstable();
        assert!(listed.iter().eq(expiries.keys()) && replicas.len() == listed.len());
    }
    assert!(replicas.stats().full > 100, "{:?}", replicas.stats());
}

#[test]
fn the_stated_memory_is_enough_at_any_address_and_bad_settings_are_named() {
    let config = ReplicasConfig::new(33);
    let needed = config.memory_bytes();
    let mut memory = vec![0xAA; needed + 8];
    for start in 0..8 {
        let mut replicas = Replicas::new(&config, &mut memory[start..start + needed]).unwrap();
        (0..33)
            .for_each(|id| assert_eq!(replicas.handle_pdu(at(0), OWNER, &of(id, 0, 0)), Ok(Change::Created)));
    }
    assert_eq!(Replicas::new(&config, &mut memory[..needed - 1]).err(), Some(ConfigError::Memory { needed }));
    let with = |change: fn(&mut ReplicasConfig)| {
        let mut config = config;
        change(&mut config);
        Replicas::owned(&config).err()
    };
    assert_eq!(with(|it| it.replicas = 0), Some(ConfigError::Replicas));
    assert_eq!(with(|it| it.replicas = u32::MAX), Some(ConfigError::Replicas));
    assert_eq!(with(|it| it.payload_bytes = 33), Some(ConfigError::PayloadBytes));
    assert_eq!(with(|it| it.blend_time = Duration::ZERO), Some(ConfigError::BlendTime));
    assert_eq!(with(|it| it.timeout = Duration::ZERO), Some(ConfigError::Timeout));
}
