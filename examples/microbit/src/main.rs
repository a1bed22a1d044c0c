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
use planes_rules::World;
use tickwire::frame_sync::{Event, Request, Session, Status};
use tickwire::hal::{Link, idle_until};
use tickwire::schedule::{self, Missed, Scheduler, Trigger};
use tickwire::time::{Duration, Instant};

use crate::board::{Board, Clock, Entropy};
use crate::cockpit::Cockpit;
use crate::net::{Network, Role};

const READ_BUTTONS: u32 = 0;
const DRAW: u32 = 1;
const REPORT: u32 = 2;
const RECONNECT: u32 = 3;

/// The longest that an arrived packet waits for a sleeping loop.
const NAP: Duration = Duration::from_millis(2);
const REPORT_INTERVAL: Duration = Duration::from_secs(10);
const RECONNECT_DELAY: Duration = Duration::from_secs(1);
const JOBS: schedule::SchedulerConfig = {
    let mut config = schedule::SchedulerConfig::new(4);
    config.accuracy = NAP;
    config
};

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut LINK: [u8; net::LINK.memory_bytes()] = [0; _];
    static mut RELAY: [u8; net::RELAY_BYTES] = [0; _];
    static mut SESSION: [u8; net::SESSION_BYTES] = [0; _];

    let Some(Board { clock, buttons, mut entropy, port }) = Board::take() else {
        restart("the board is taken")
    };
    let mut cockpit = Cockpit::new(buttons);
    let role = cockpit.choose_role(clock.now());
    info!("planes starts as {}", role);
    let uart = if role == Role::UsbGuest { port.open_usb() } else { port.open_pads() };
    let Ok(link) = Link::new(&net::LINK, uart, LINK) else { restart("the link's settings are wrong") };
    if role != Role::CableHost {
        keep_playing(Network::new(role, link, None), cockpit, &clock, entropy, SESSION);
    }
    // `ref mut` uses the object where it was returned. A move would put a second one on the stack.
    match net::new_relay(entropy.bytes(), RELAY) {
        Ok(ref mut relay) => {
            keep_playing(Network::new(role, link, Some(relay)), cockpit, &clock, entropy, SESSION)
        }
        Err(_) => restart("the relay's settings are wrong"),
    }
}

/// Starts a new session whenever one has closed.
#[inline(never)]
fn keep_playing(
    mut network: Network<'_>,
    mut cockpit: Cockpit,
    clock: &Clock,
    mut entropy: Entropy,
    memory: &mut [u8; net::SESSION_BYTES],
) -> ! {
    loop {
        match net::new_session(entropy.bytes(), memory) {
            Ok(ref mut session) => play(session, &mut network, &mut cockpit, clock),
            Err(_) => restart("the session's settings are wrong"),
        }
    }
}

/// The game loop. It returns a moment after the session has closed.
#[inline(never)]
fn play(session: &mut Session<'_>, network: &mut Network<'_>, cockpit: &mut Cockpit, clock: &Clock) {
    let (mut now, mut world, mut memory) = (clock.now(), World::new(0), [0; JOBS.memory_bytes()]);
    let Ok(mut jobs) = Scheduler::new(&JOBS, &mut memory) else {
        restart("the scheduler's settings are wrong")
    };
    add_job(&mut jobs, Trigger::hertz(now, 100), READ_BUTTONS);
    add_job(&mut jobs, Trigger::hertz(now, 20), DRAW);
    add_job(&mut jobs, Trigger::every(now + REPORT_INTERVAL, REPORT_INTERVAL), REPORT);
    loop {
        network.receive(now, session);
        while let Some(run) = jobs.poll_run(now) {
            match run.tag {
                READ_BUTTONS => cockpit.steer(now, session),
                DRAW => board::show(picture(network.role(), session, &world)),
                REPORT => network.report(session),
                _ => return,
            }
        }
        update(now, session, &mut world);
        // A rollback takes long on a slow chip, and pings must carry the true time.
        network.send(clock.now(), session);
        while let Some(event) = session.poll_event() {
            log(event);
            match event {
                Event::Status(Status::Ended(_)) => session.leave(),
                Event::Status(Status::Closed(_)) => {
                    add_job(&mut jobs, Trigger::once(now + RECONNECT_DELAY), RECONNECT)
                }
                _ => {}
            }
        }
        let deadline = jobs.next_deadline().min(session.next_deadline()).min(network.next_deadline());
        now = idle_until(deadline, NAP, &mut &*clock, || clock.now(), || network.has_work());
    }
}

/// [`Session::update`], but it logs the snapshot that it joins from.
#[inline(never)]
fn update(now: Instant, session: &mut Session<'_>, world: &mut World) {
    session.advance(now);
    let is_joining = session.status() == Status::Joining;
    while let Some(request) = session.poll_request() {
        if let (Request::Load(load), true) = (&request, is_joining) {
            info!("snapshot {}", load.frame().0);
        }
        request.serve(world);
    }
}

#[inline(never)]
fn picture(role: Role, session: &Session<'_>, world: &World) -> u32 {
    match (session.status(), session.seats().iter().next(), role) {
        (Status::Playing | Status::Paused, Some(seat), _) => view::sky(world, seat.into()),
        (Status::Closed(_), ..) => view::CLOSED,
        (.., Role::UsbGuest) => view::USB,
        (.., Role::CableHost) => view::HOST,
        (.., Role::CableGuest) => view::GUEST,
    }
}

fn add_job(jobs: &mut Scheduler<'_>, trigger: Trigger, tag: u32) {
    if jobs.add(trigger.missed(Missed::Skip), tag).is_err() {
        restart("the scheduler is full");
    }
}

fn log(event: Event) {
    match event {
        Event::Status(status) => info!("status {}", status),
        Event::Checkpoint { frame, digest, .. } => {
            info!("checkpoint {} {=u128:032x}", frame.0, u128::from_be_bytes(digest.0));
        }
        Event::Desync { frame, .. } => warn!("desync {}", frame.0),
        Event::Reloaded { frame, .. } => warn!("reloaded {}", frame.0),
        Event::SlowLink => warn!("the link is too slow"),
        _ => {}
    }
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
