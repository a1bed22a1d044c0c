//! Planes on a BBC micro:bit. See docs/microbit.md.
//!
//! Nothing outside `board` knows the chip. `#[inline(never)]` keeps the locals of steps that never overlap from
//! adding up on the stack.
#![no_std]
#![no_main]
#![deny(unsafe_code)]

#[allow(unsafe_code)]
mod board;
mod cockpit;
mod net;
mod view;

use defmt::{info, warn};
use defmt_rtt as _;
use planes_rules::{LEFT, World};
use tickwire::frame_sync::{Event, Request, Session, Status};
use tickwire::hal::{Link, idle_until};
use tickwire::time::{Duration, Instant};

use crate::board::{Board, Clock, Entropy, Radio, Uart};
use crate::cockpit::Cockpit;
use crate::net::Network;
use crate::net::radio::{self, OnRadio};
use crate::net::usb::{self, OnUsb};

/// The longest that an arrived packet waits for a sleeping loop.
const NAP: Duration = Duration::from_millis(2);
const STEER_INTERVAL: Duration = Duration::from_millis(10);
const DRAW_INTERVAL: Duration = Duration::from_millis(40);
const REPORT_INTERVAL: Duration = Duration::from_secs(10);
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut MEMORY: [u8; net::MEMORY_BYTES] = [0; _];

    let Some(Board { clock, buttons, mut entropy, port, device }) = Board::take() else {
        restart("the board is taken")
    };
    let mut cockpit = Cockpit::new(buttons);
    if cockpit.read(clock.now()) == LEFT {
        info!("planes starts on USB");
        play_on_usb(port.open_usb(), &mut cockpit, &clock, &mut entropy, MEMORY)
    } else {
        info!("planes starts on the radio, as device {}", device);
        play_on_radio(port.open_radio(), device, &mut cockpit, &clock, &mut entropy, MEMORY)
    }
}

#[inline(never)]
fn play_on_radio(
    mut radio: Radio,
    device: u16,
    cockpit: &mut Cockpit,
    clock: &Clock,
    entropy: &mut Entropy,
    memory: &mut [u8],
) -> ! {
    loop {
        // `ref mut` uses the object where it was returned. A move would put a second one on the stack.
        match radio::new_station(device, entropy, memory) {
            Ok(ref mut station) => play(&mut OnRadio::new(station, &mut radio), cockpit, clock),
            Err(_) => restart("the station's settings are wrong"),
        }
    }
}

#[inline(never)]
fn play_on_usb(
    uart: Uart,
    cockpit: &mut Cockpit,
    clock: &Clock,
    entropy: &mut Entropy,
    memory: &mut [u8],
) -> ! {
    let (for_link, memory) = memory.split_at_mut(usb::LINK.memory_bytes());
    let Ok(mut link) = Link::new(&usb::LINK, uart, for_link) else {
        restart("the link's settings are wrong")
    };
    loop {
        match usb::new_session(entropy, memory) {
            Ok(ref mut session) => play(&mut OnUsb { session, link: &mut link }, cockpit, clock),
            Err(_) => restart("the session's settings are wrong"),
        }
    }
}

/// The game loop. It returns a moment after the session has closed for good.
#[inline(never)]
fn play(network: &mut dyn Network<'_>, cockpit: &mut Cockpit, clock: &Clock) {
    let mut world = empty_world();
    let (mut next_steer, mut next_draw, mut next_report) =
        (Instant::ZERO, Instant::ZERO, clock.now() + REPORT_INTERVAL);
    let (mut players, mut closed_at) = (0, None);
    loop {
        network.receive(clock);
        let now = clock.now();
        if is_due(&mut next_steer, STEER_INTERVAL, now) {
            cockpit.steer(now, network.session());
        }
        network.advance(now);
        serve_requests(network.session(), &mut world);
        network.send(clock);
        handle_events(network.session(), &mut players);
        if is_due(&mut next_draw, DRAW_INTERVAL, now) {
            board::show(picture(network.session(), &world).unwrap_or(network.picture()));
        }
        if is_due(&mut next_report, REPORT_INTERVAL, now) {
            report(network.damaged(), network.session());
        }
        closed_at = matches!(network.session().status(), Status::Closed(_)).then(|| closed_at.unwrap_or(now));
        if closed_at.is_some_and(|closed_at| now >= closed_at + RECONNECT_DELAY) {
            return;
        }
        sleep(network, clock, next_steer);
    }
}

#[inline(never)]
fn sleep(network: &mut dyn Network<'_>, clock: &Clock, next_steer: Instant) {
    let deadline = next_steer.min(network.next_deadline());
    idle_until(deadline, NAP, &mut &*clock, || clock.now(), || network.has_work());
}

/// The second half of [`Session::update`], but it logs the snapshot that it joins from.
#[inline(never)]
fn serve_requests(session: &mut Session<'_>, world: &mut World) {
    let is_joining = session.status() == Status::Joining;
    while let Some(request) = session.poll_request() {
        if let (Request::Load(load), true) = (&request, is_joining) {
            info!("snapshot {}", load.frame().0);
        }
        serve(request, world);
    }
}

#[inline(never)]
fn serve(request: Request<'_>, world: &mut World) {
    request.serve(world);
}

#[inline(never)]
fn picture(session: &Session<'_>, world: &World) -> Option<u32> {
    match (session.status(), session.seats().iter().next()) {
        (Status::Playing | Status::Paused, Some(seat)) => Some(view::sky(world, seat.into())),
        (Status::Closed(_), _) => Some(view::CLOSED),
        _ => None,
    }
}

#[inline(never)]
fn empty_world() -> World {
    World::new(0)
}

fn is_due(next: &mut Instant, interval: Duration, now: Instant) -> bool {
    let is_due = now >= *next;
    if is_due {
        *next = now + interval;
    }
    is_due
}

#[inline(never)]
fn handle_events(session: &mut Session<'_>, players: &mut u8) {
    while let Some(event) = session.poll_event() {
        match event {
            Event::Status(status) => {
                info!("status {}", status);
                if let Status::Ended(_) = status {
                    session.leave();
                }
            }
            Event::Roster => {
                let count = session.roster().taken.len();
                if core::mem::replace(players, count) != count {
                    info!("players {}", count);
                }
            }
            Event::Checkpoint { frame, digest, .. } => {
                info!("checkpoint {} {=u128:032x}", frame.0, u128::from_be_bytes(digest.0));
            }
            Event::HostChanged { .. } => info!("the host has changed"),
            Event::Desync { frame, .. } => warn!("desync {}", frame.0),
            Event::Reloaded { frame, .. } => warn!("reloaded {}", frame.0),
            Event::Rewound { .. } => warn!("rewound"),
            Event::SlowLink => warn!("the link is too slow"),
            _ => {}
        }
    }
}

#[inline(never)]
fn report(damaged: u32, session: &Session<'_>) {
    let stats = session.stats();
    let ping_micros = stats.round_trip.as_micros();
    info!(
        "damaged {}, filled {}, rollbacks {}, ping {} us",
        damaged, stats.filled_inputs, stats.rollbacks, ping_micros
    );
}

/// Says why, leaves time to read it, and resets the chip.
fn restart(cause: &str) -> ! {
    defmt::error!("restarting: {=str}", cause);
    cortex_m::asm::delay(16_000_000);
    cortex_m::peripheral::SCB::sys_reset()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    restart("a panic")
}
