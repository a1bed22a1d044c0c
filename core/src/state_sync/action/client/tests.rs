//! Tampering with the cache's memory, which only a test in this module can reach.

use super::*;
use crate::state_sync::action::{Address, Audience, Kind, Rules, Server, ServerConfig, ServerEvent};
use crate::time::Duration;

/// Whether the server accuses a client that does this to its cache, once both halves hold three actions.
fn is_caught(tamper: fn(&mut Client<'_>)) -> bool {
    let kinds = [Kind::new(Policy::Combined, Duration::ZERO)];
    let rules = Rules { important_percent: 0, ..Rules::new(0, &kinds) };
    let mut server = Server::owned(&ServerConfig::new(rules), [1; 32]).unwrap();
    let mut client = Client::owned(&ClientConfig::new(rules, 0), [2; 32]).unwrap();
    let (mut buffer, mut is_caught) = ([0; 256], false);
    for millis in (0..8000).step_by(10) {
        let now = Instant::from_millis(millis);
        match millis {
            1000..1030 => {
                client.act(now, 0, b"mine").unwrap();
                server.act(now, 0, b"ours", Audience::Everyone).unwrap();
            }
            5000 => {
                assert_eq!((client.cache().count(), is_caught), (6, false));
                tamper(&mut client);
            }
            _ => {}
        }
        while client.poll_event(now).is_some() {}
        while let Some((_, packet)) = client.poll_transmit(now, &mut buffer) {
            server.handle_packet(now, Address::link(0), &mut packet.to_vec());
        }
        while let Some(event) = server.poll_event(now) {
            is_caught |= event == ServerEvent::Tampered(ClientId(0));
        }
        while let Some((_, packet)) = server.poll_transmit(now, &mut buffer) {
            client.handle_packet(now, &mut packet.to_vec());
        }
    }
    is_caught
}

#[test]
fn any_change_to_a_cache_that_passed_before_is_caught() {
    assert!(!is_caught(|_| {}));
    assert!(is_caught(|client| client.decided.set_payload(1, b"mind")));
    assert!(is_caught(|client| client.served.set_payload(2, b"our")));
    assert!(is_caught(|client| client.served.get_mut(0).unwrap().kind = 1));
    assert!(is_caught(|client| client.decided.get_mut(0).unwrap().start += Duration::from_micros(1)));
    assert!(is_caught(|client| _ = client.served.pop()));
    assert!(is_caught(|client| core::mem::swap(&mut client.decided, &mut client.served)));
}
