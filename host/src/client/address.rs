//! A relay's address as text: its protocol, its key, and where it is.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use tickwire::net::PublicKey;

use super::pomelo::Pomelo;
use super::transport::Transport;
use super::udp::Udp;
use crate::stream::AddressError;

/// Starts to connect to `HOST:PORT` or `udp://HOST:PORT`, `tcp://HOST:PORT`, or `ws://HOST[:PORT][/PATH]`. Only the
/// look-up of the host's name blocks.
///
/// After that nothing fails: a network error only loses packets, which a session resends, and a broken socket is opened
/// again. The session keeps its seats if that takes less than the room's timeout, and otherwise closes with a reason.
///
/// # Errors
///
/// [`InvalidInput`](io::ErrorKind::InvalidInput) if the address is none of those, or still has a key for [`take_key`].
/// Any other kind if the host is unknown or the system has no route to it. A relay that is not there yet is no error.
pub fn connect(address: &str) -> io::Result<Box<dyn Transport + Send>> {
    let address = address.trim();
    if split_key(address).is_some() {
        return Err(invalid("only a session can check the key in an address; call `take_key` first"));
    }
    Ok(match udp_part(address) {
        Some(place) => Box::new(Udp::connect(place)?),
        None => Box::new(Pomelo::connect(address.parse().map_err(|error| match error {
            AddressError::Scheme => {
                invalid("the address must be HOST:PORT, or start with udp://, tcp:// or ws://")
            }
            other => invalid(other),
        })?)?),
    })
}

/// Reads `IP:PORT`, or a port alone, which is on loopback.
pub(crate) fn listen_address(address: &str) -> io::Result<SocketAddr> {
    let on_loopback = address.trim().parse().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    (on_loopback.or_else(|_| address.trim().parse()))
        .map_err(|_| invalid("the address to listen on must be PORT or IP:PORT, such as 127.0.0.1:7777"))
}

/// The `HOST:PORT` of an address that is reached by UDP.
pub(crate) fn udp_part(address: &str) -> Option<&str> {
    match address.split_once("://") {
        None => Some(address),
        Some((scheme, rest)) => scheme.eq_ignore_ascii_case("udp").then(|| rest.trim_end_matches('/')),
    }
}

/// Moves the public key of an address such as `KEY@HOST:PORT` or `ws://KEY@HOST` into `pin`, and returns the address
/// without it. An address with no key leaves `pin` as it is.
///
/// # Errors
///
/// [`InvalidInput`](io::ErrorKind::InvalidInput) if the text before the `@` is not a key, or `pin` holds another.
pub fn take_key(address: &str, pin: &mut Option<PublicKey>) -> io::Result<String> {
    let address = address.trim();
    let Some([scheme, key, place]) = split_key(address) else { return Ok(address.into()) };
    let key = key.parse().map_err(|error| invalid(format!("the text before the @ is {error}")))?;
    if *pin.get_or_insert(key) != key {
        return Err(invalid("the key in the address is not the one that is already pinned"));
    }
    Ok([scheme, place].concat())
}

/// The scheme with its `://`, the key, and the rest. An `@` in a path is no key's.
fn split_key(address: &str) -> Option<[&str; 3]> {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + "://".len()));
    let (key, place) = rest.split_once('@').filter(|(key, _)| !key.contains(['/', '?']))?;
    Some([scheme, key, place])
}

pub(crate) fn invalid(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause)
}

#[test]
fn a_key_is_taken_from_before_the_host_and_never_dropped() {
    let key = PublicKey([0xAB; 32]);
    for (address, rest, pinned) in [
        (format!(" {key}@[::1]:7\n"), "[::1]:7", Some(key)),
        (format!("ws://{key}@a.example/b@c"), "ws://a.example/b@c", Some(key)),
        ("ws://a.example/b@c".into(), "ws://a.example/b@c", None),
    ] {
        let mut pin = None;
        assert_eq!((&*take_key(&address, &mut pin).unwrap(), pin), (rest, pinned));
    }
    let address = format!("{key}@127.0.0.1:7");
    assert!(take_key(&address, &mut Some(key)).is_ok());
    for (error, cause) in [
        (take_key(&address, &mut Some(PublicKey([1; 32]))).err(), "already pinned"),
        (take_key(&address[1..], &mut None).err(), "64 hexadecimal digits"),
        (take_key(&address[64..], &mut None).err(), "64 hexadecimal digits"),
        (connect(&address).err(), "take_key"),
    ] {
        assert!(error.unwrap().to_string().contains(cause), "{cause}");
    }
}
