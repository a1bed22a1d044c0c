//! examples/libretro, on Debian's cores and ROMs made here.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use tempfile::NamedTempFile;

use crate::program::{Checkpoints, Program, agreed_frames, built, wait_until};

const BAD_LINK: [&str; 4] = ["--delay-ms", "25", "--loss", "3"];

struct Cartridge {
    core: &'static str,
    rom: NamedTempFile,
}

impl Cartridge {
    fn new(core: &'static str, suffix: &str, size: usize, parts: &[(usize, &[u8])]) -> Self {
        let (rom, mut bytes) = (NamedTempFile::with_suffix(suffix).unwrap(), vec![0; size]);
        for &(at, part) in parts {
            bytes[at..][..part.len()].copy_from_slice(part);
        }
        std::fs::write(&rom, bytes).unwrap();
        Self { core, rom }
    }

    /// It sums each pad into RAM on every frame, and draws a chequerboard in the colours of the two sums.
    fn nes() -> Self {
        #[rustfmt::skip]
        let reset = [
            0x2C, 0x02, 0x20, 0x10, 0xFB, 0x2C, 0x02, 0x20, 0x10, 0xFB, // wait for the picture unit
            0xA9, 0x80, 0x8D, 0x00, 0x20, 0xA9, 0x0A, 0x8D, 0x01, 0x20, // turn on its interrupt and the background
            0x4C, 0x14, 0xC0,                                           // idle
        ];
        #[rustfmt::skip]
        let each_frame = [
            0xA9, 0x01, 0x8D, 0x16, 0x40, 0x4A, 0x8D, 0x16, 0x40, 0xA2, 0x08,             // latch the pads
            0xAD, 0x16, 0x40, 0x4A, 0x26, 0x00, 0xAD, 0x17, 0x40, 0x4A, 0x26, 0x01,       // shift them into $00 and $01
            0xCA, 0xD0, 0xF1,
            0xA9, 0x3F, 0x8D, 0x06, 0x20, 0x8E, 0x06, 0x20, 0x18,                         // point at the palette
            0xA5, 0x00, 0x65, 0x02, 0x85, 0x02, 0x8D, 0x07, 0x20,                         // sum into $02
            0xA5, 0x01, 0x65, 0x03, 0x85, 0x03, 0x8D, 0x07, 0x20,                         // and $03
            0x8E, 0x06, 0x20, 0x8E, 0x06, 0x20, 0x40,                                     // reset the scroll, and return
        ];
        let tiles = [[0xF0; 4], [0x0F; 4], [0; 4], [0; 4]].concat().repeat(512);
        let parts: [(usize, &[u8]); 5] = [
            (0, b"NES\x1A\x01\x01"),
            (0x10, &reset),
            (0x110, &each_frame),
            (0x400A, &[0x00, 0xC1, 0x00, 0xC0]),
            (0x4010, &tiles),
        ];
        Self::new("nestopia", ".nes", 0x6010, &parts)
    }

    /// It sums the direction pad into RAM on every frame, and makes that the palette.
    fn game_boy() -> Self {
        #[rustfmt::skip]
        let program = [
            0x21, 0x00, 0xC0,                                     // point at the sum
            0xF0, 0x44, 0xFE, 0x90, 0x20, 0xFA,                   // wait for the last line
            0x3E, 0x20, 0xE0, 0x00, 0xF0, 0x00, 0x2F, 0xE6, 0x0F, // read the pad
            0x86, 0x77, 0xE0, 0x47,                               // add, store and show
            0xF0, 0x44, 0xFE, 0x90, 0x28, 0xFA, 0x18, 0xE5,       // wait for the next line, and repeat
        ];
        Self::new("gambatte", ".gb", 0x8000, &[(0x100, &[0x00, 0xC3, 0x50, 0x01]), (0x150, &program)])
    }

    fn command(&self, role: &str, address: &str) -> Command {
        let core =
            format!("/usr/lib/{}-linux-gnu/libretro/{}_libretro.so", std::env::consts::ARCH, self.core);
        assert!(Path::new(&core).exists(), "{core} is missing: .ci/cpp installs it");
        let mut netplay = Command::new(built("cpp/libretro/netplay"));
        netplay.envs([("SDL_VIDEODRIVER", "dummy"), ("SDL_AUDIODRIVER", "dummy")]);
        netplay.arg(core).arg(self.rom.path()).args([role, address]);
        netplay
    }

    fn host(&self, frames: &str) -> (Program, String) {
        let mut host = Program::start("host", self.command("host", "127.0.0.1:0").args(["--bot", frames]));
        wait_until("the host's address", || !after("the room is at ", &mut host).is_empty());
        let address = after("the room is at ", &mut host).remove(0);
        (host, address)
    }

    fn join(&self, address: &str, frames: &str) -> Program {
        Program::start("guest", self.command("join", address).args(BAD_LINK).args(["--bot", frames]))
    }
}

/// The rest of each line that starts so.
fn after(start: &str, program: &mut Program) -> Vec<String> {
    program.lines().iter().filter_map(|line| Some(line.strip_prefix(start)?.to_owned())).collect()
}

fn checkpoints(program: &mut Program) -> (&'static str, Checkpoints) {
    assert_eq!(after("desync", program), [""; 0]);
    let parse =
        |line: &String| line.split_once(' ').map(|(frame, digest)| (frame.parse().unwrap(), digest.into()));
    (program.name, after("checkpoint ", program).iter().filter_map(parse).collect())
}

fn a_late_spectator_agrees(cartridge: &Cartridge, address: &str, [mut first, second]: [Program; 2]) {
    wait_until("play", || checkpoints(&mut first).1.len() >= 2);
    let spectator = Program::start("spectator", cartridge.command("watch", address).args(BAD_LINK));
    let mut all = [first, second, spectator];
    wait_until("all three to agree", || agreed_frames(&all.each_mut().map(checkpoints), 0) >= 1800);
    // Only the pads change these ROMs' RAM.
    assert!(checkpoints(&mut all[2]).1.values().collect::<BTreeSet<_>>().len() > 8);
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn nestopia_agrees_through_a_relay() {
    let ((_relay, address), nes) = (Program::relay(&[]), Cartridge::nes());
    let address = address.to_string();
    let mut both = [(); 2].map(|()| nes.join(&address, "1000000"));
    wait_until("a direct path", || both.iter_mut().all(|it| !after("inputs go straight", it).is_empty()));
    a_late_spectator_agrees(&nes, &address, both);
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn gambatte_agrees_on_a_players_machine() {
    let game_boy = Cartridge::game_boy();
    let (host, address) = game_boy.host("1000000");
    a_late_spectator_agrees(&game_boy, &address, [host, game_boy.join(&address, "1000000")]);
}

#[test]
#[ignore = "needs what .ci/cpp builds"]
fn a_rematch_follows_and_another_rom_is_refused() {
    let nes = Cartridge::nes();
    let (host, address) = nes.host("60");
    let refused = Cartridge::game_boy().command("join", &address).output().unwrap();
    assert!(refused.status.code() == Some(1) && String::from_utf8_lossy(&refused.stderr).contains("game"));

    let mut both = [host, nes.join(&address, "60")];
    wait_until("two ends", || both.iter_mut().all(|player| after("ended at ", player).len() >= 2));
    let [ours, theirs] = both.each_mut().map(|player| after("ended at ", player)[..2].to_vec());
    assert_eq!(ours, theirs);
    assert!(both.iter_mut().all(|player| after("desync", player).is_empty()));
}
