//! `Client`, on real sockets and real time.

use std::io::ErrorKind;
use std::net::UdpSocket;

use tickwire::frame_sync::{CloseReason, LeaveReason, Refusal, SessionConfig, Status};
use tickwire::time::{Duration, Instant};
use tickwire_host::client::{Client, Closed};
use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::{LocalRelay, ROOM, Race};

const CONFIG: SessionConfig<'static> = SessionConfig::new(ROOM);

fn enter(address: &str, config: &SessionConfig<'_>) -> Result<Client, Closed> {
    let (mut client, mut race) = (Client::connect(address, config).unwrap(), Race::default());
    while client.update(&mut race)? != Status::Playing {
        assert!(client.now() < Instant::ZERO + TIMEOUT.into());
        client.wait();
    }
    Ok(client)
}

#[test]
fn a_dropped_client_keeps_its_seat_for_its_token_and_one_that_left_does_not() {
    let (relay, mut config) = (LocalRelay::start().unwrap(), CONFIG);
    let _neighbour = enter(&relay.address, &config).unwrap();
    config.resume = enter(&relay.address, &config).unwrap().session().resume_token();

    let mut back = enter(&format!("ws://{}", relay.stream_address), &config).unwrap();
    assert_eq!(back.session().seat(0), Some(1));
    back.leave(&mut Race::default()).unwrap();
    // Nothing more will happen, so this must not sleep.
    back.wait();
    assert_eq!(back.update(&mut Race::default()), Ok(Status::Closed(CloseReason::Left(LeaveReason::Quit))));

    let error = enter(&relay.address, &config).unwrap_err();
    assert_eq!(error.reason(), CloseReason::Refused(Refusal::Expired));
}

#[test]
fn a_key_in_the_address_is_pinned() {
    let (relay, other) = (LocalRelay::start().unwrap(), LocalRelay::start().unwrap());
    for (scheme, place) in
        [("", &relay.address), ("tcp://", &relay.stream_address), ("ws://", &relay.stream_address)]
    {
        enter(&format!("{scheme}{}@{place}", relay.public_key), &CONFIG).unwrap();
        let error = enter(&format!("{scheme}{}@{place}", other.public_key), &CONFIG).unwrap_err();
        assert_eq!(error.reason(), CloseReason::Refused(Refusal::RelayKey));
    }
}

#[test]
fn a_relay_that_never_answers_is_an_error() {
    let (mute, mut config) = (UdpSocket::bind("127.0.0.1:0").unwrap(), CONFIG);
    config.room.timeout = Duration::from_secs(1);
    let address = mute.local_addr().unwrap().to_string();
    let error = enter(&address, &config).unwrap_err();
    assert_eq!(error.to_string(), format!("no answer from the relay at {address}"));
}

#[test]
fn a_bad_setting_or_address_is_named() {
    let (relay, mut config) = (LocalRelay::start().unwrap(), CONFIG);
    config.room.tick_hz = 5;
    for (address, config, cause) in
        [(&*relay.address, config, "the tick rate"), ("7777", CONFIG, "HOST:PORT")]
    {
        let error = Client::connect(address, &config).unwrap_err();
        assert!(error.kind() == ErrorKind::InvalidInput && error.to_string().contains(cause), "{error}");
    }
}
