//! Stands in for a serial port, on any system and for any relay.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread;
use std::time::Duration;

use tickwire::frame_sync::MAX_PACKET_BYTES;
use tickwire::serial::{Decoder, encode, frame_bytes};
use tickwire_host::client::{self, Transport};

/// The longest that a packet from the relay waits while the board is silent.
const POLL_PERIOD: Duration = Duration::from_millis(2);

/// Carries packets between a board's [UART](crate::Board::uart) and a relay, until the board is dropped.
///
/// The relay sees a socket and not a cable, so its `socket_security` must allow the board's mode.
pub fn bridge_to_udp(uart: TcpStream, relay: SocketAddr) -> io::Result<()> {
    let mut relay = client::connect(&relay.to_string())?;
    uart.set_read_timeout(Some(POLL_PERIOD))?;
    thread::spawn(move || carry(uart, &mut *relay));
    Ok(())
}

fn carry(mut uart: TcpStream, relay: &mut dyn Transport) -> io::Result<()> {
    use ErrorKind::{Interrupted, TimedOut, WouldBlock};
    let (mut decoder, mut buffer) =
        (Decoder::owned(MAX_PACKET_BYTES as u16), [0; frame_bytes(MAX_PACKET_BYTES)]);
    loop {
        let mut bytes = match uart.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Err(error) if matches!(error.kind(), Interrupted | TimedOut | WouldBlock) => &[],
            len => &buffer[..len?],
        };
        while let Some(packet) = decoder.poll_packet(&mut bytes) {
            relay.send(packet);
        }
        while let Some(packet) = relay.receive() {
            // A datagram that is too long to be a packet is lost.
            uart.write_all(encode(packet, &mut buffer).unwrap_or_default())?;
        }
    }
}
