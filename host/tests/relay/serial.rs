//! `tickwire relay --serial` on pseudo-terminals.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use serialport::{SerialPort, TTYPort};
use tickwire::frame_sync::*;
use tickwire::serial::{Decoder, encode, frame_bytes};
use tickwire::time::Instant;

use crate::child::tickwire;
use crate::player::{Player, config, config_with};
use crate::process::Running;

/// A player at the far end of a cable.
struct Device {
    player: Player,
    cable: Option<TTYPort>,
    decoder: Decoder<'static>,
    origin: std::time::Instant,
}

impl Device {
    fn at(path: &Path, security: Security) -> Self {
        let config = config_with("", |it| it.security = security);
        let (player, decoder) = (Player::new(&config), Decoder::owned(MAX_PACKET_BYTES as u16));
        let mut device = Self { player, cable: None, decoder, origin: std::time::Instant::now() };
        device.plug_in(path);
        device
    }

    fn plug_in(&mut self, path: &Path) {
        let (mut far, near) = TTYPort::pair().unwrap();
        far.set_timeout(Duration::ZERO).unwrap();
        close_on_exec(&mut far);
        std::os::unix::fs::symlink(near.name().unwrap(), path).unwrap();
        self.cable = Some(far);
    }

    fn unplug(&mut self, path: &Path) {
        std::fs::remove_file(path).unwrap();
        self.cable = None;
    }

    fn update(&mut self) {
        let (now, mut buffer) =
            (Instant::ZERO + self.origin.elapsed().into(), [0; frame_bytes(MAX_PACKET_BYTES)]);
        while let Some(Ok(len)) = self.cable.as_mut().map(|cable| cable.read(&mut buffer)) {
            let mut bytes = &buffer[..len];
            while let Some(packet) = self.decoder.poll_packet(&mut bytes) {
                self.player.session.handle_packet(now, packet);
            }
        }
        self.player.update(now, |packet| {
            let noisy = [b"boot\r\n\x03\x11\x13", encode(packet, &mut buffer).unwrap()].concat();
            _ = self.cable.as_mut().map(|cable| cable.write_all(&noisy));
        });
    }

    fn agree_with_the_udp_player(&mut self, relay: &mut Running) {
        self.player.digests.clear();
        relay.wait_until(|relay| {
            self.update();
            let shared = self.player.digests.iter().filter(|own| relay.players[0].digests.contains(own));
            shared.count() >= 3 && self.player.session.status() == Status::Playing
        });
    }
}

/// Otherwise the relay would inherit the far end, and hold its own cable in. A clone is not inherited.
fn close_on_exec(port: &mut TTYPort) {
    *port = port.try_clone_native().unwrap();
}

#[test]
fn two_ports_share_a_room_with_udp_and_survive_unplugging() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["left", "right"].map(|name| folder.path().join(name));
    let (mut left, mut right) =
        (Device::at(&paths[0], Security::Plain), Device::at(&paths[1], Security::Encrypted));
    let mut relay = Running::start(folder.path(), "--serial left --serial right");
    relay.add(&config(""));
    right.agree_with_the_udp_player(&mut relay);
    left.agree_with_the_udp_player(&mut relay);
    let seats = left.player.session.seats();

    left.unplug(&paths[0]);
    assert_eq!(relay.wait_for_event("unplug")["port"], "left");
    right.agree_with_the_udp_player(&mut relay);
    left.plug_in(&paths[0]);
    left.agree_with_the_udp_player(&mut relay);

    assert_eq!(left.player.session.seats(), seats);
    let counts = ["plug", "unplug", "join", "leave", "desync"].map(|kind| relay.events_of(kind).len());
    assert_eq!(counts, [3, 1, 3, 0, 0], "{:#?}", relay.events);
    assert_eq!(relay.events_of("plug")[2]["address"], "link 0");

    crate::child::signal(&relay.child, "TERM");
    relay.wait_until(|_| {
        left.update();
        left.player.session.status() == Status::Closed(CloseReason::RelayStopped)
    });
    assert!(relay.child.wait().unwrap().success());
}

#[test]
fn a_port_that_cannot_be_used_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("notes.txt"), "kept").unwrap();
    let _device = Device::at(&folder.path().join("port"), Security::Plain);
    for (flags, cause) in [
        ("--serial missing", "cannot open the serial port \"missing\""),
        ("--serial notes.txt", "cannot open the serial port \"notes.txt\""),
        ("--serial port --serial port", "cannot open the serial port \"port\""),
        ("--serial port --baud 0", "--baud"),
        ("--baud 9600", "--serial"),
    ] {
        let output = tickwire(folder.path(), &format!("relay --udp 127.0.0.1:0 {flags}")).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{flags}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
    assert_eq!(std::fs::read(folder.path().join("notes.txt")).unwrap(), b"kept");
}
