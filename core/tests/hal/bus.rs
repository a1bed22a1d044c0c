//! Two ends on one pair of wires, a byte's time at a step.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::convert::Infallible;

use embedded_io::{ErrorType, Read, ReadReady, Write, WriteReady};
use tickwire::frame_sync::*;
use tickwire::hal::{HalfDuplex, Link, LinkConfig};
use tickwire::time::Instant;

use crate::Pin;

const BAUD: u32 = 100_000;
const BYTE_MICROS: u64 = 100;
const CONFIG: LinkConfig = LinkConfig::new(64);

#[derive(Default)]
struct End {
    is_driving: Cell<bool>,
    sending: RefCell<VecDeque<u8>>,
    heard: RefCell<VecDeque<u8>>,
}

impl ErrorType for &End {
    type Error = Infallible;
}

impl ReadReady for &End {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        Ok(!self.heard.borrow().is_empty())
    }
}

impl Read for &End {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(std::io::Read::read(&mut *self.heard.borrow_mut(), buffer).unwrap())
    }
}

impl WriteReady for &End {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

impl Write for &End {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        self.sending.borrow_mut().extend(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        assert!(self.sending.borrow().is_empty(), "this flush would block");
        Ok(())
    }
}

impl End {
    fn link<'a>(&'a self, memory: &'a mut [u8]) -> Link<'a, HalfDuplex<&'a End, Pin<'a>>> {
        Link::new(&CONFIG, HalfDuplex::new(self, Pin(&self.is_driving), BAUD).unwrap(), memory).unwrap()
    }
}

/// An end that drives the line hears nothing.
fn carry_a_byte([a, b]: &[End; 2]) {
    for (from, to) in [(a, b), (b, a)] {
        if let Some(byte) = from.sending.borrow_mut().pop_front() {
            assert!(from.is_driving.get(), "the pin fell before the last byte had left");
            to.heard.borrow_mut().extend((!to.is_driving.get()).then_some(byte));
        }
    }
}

#[test]
fn the_pin_is_high_for_just_the_frame_and_the_other_end_waits_its_turn() {
    let (ends, mut memory) = (<[End; 2]>::default(), [[0; CONFIG.memory_bytes()]; 2]);
    let mut links: Vec<_> = ends.iter().zip(&mut memory).map(|(end, memory)| end.link(memory)).collect();
    let (mut line, mut arrived) = (String::new(), Vec::new());
    for step in 0..24 {
        for (number, link) in (0..).zip(&mut links) {
            link.uart_mut().advance(Instant::from_micros(step * BYTE_MICROS)).unwrap();
            arrived.extend(link.poll_packet().unwrap().map(<[u8]>::to_vec));
            if step == 2 * number {
                link.send(&[number as u8]).unwrap();
            }
            link.transmit().unwrap();
        }
        if step == 2 {
            let deadlines: Vec<_> =
                links.iter_mut().map(|link| link.uart_mut().next_deadline().as_micros()).collect();
            assert_eq!(deadlines, [800, 500]);
        }
        line.push(
            ['.', 'a', 'b', '!']
                [usize::from(ends[0].is_driving.get()) + 2 * usize::from(ends[1].is_driving.get())],
        );
        carry_a_byte(&ends);
    }
    assert_eq!(line, "aaaaaaaa...bbbbbbbb.....");
    assert_eq!(arrived, [[0], [1]]);
}

#[test]
fn a_session_plays_over_the_bus_with_no_input_filled() {
    let room = RoomConfig::new(1, 1, 1);
    let mut config = SessionConfig::new(room);
    (config.packet_bytes, config.link_rate) = (CONFIG.packet_bytes, 3000);
    let mut session = Session::owned(&config, [2; 32]).unwrap();
    let mut relay = Relay::owned(&RelayConfig::new(room), [1; 32]).unwrap();
    let (ends, [mut near, mut far]) = (<[End; 2]>::default(), [[0; CONFIG.memory_bytes()]; 2]);
    let (mut player, mut host, mut buffer) = (ends[0].link(&mut near), ends[1].link(&mut far), [0; 64]);

    for now in (0..320_000).map(|step| Instant::from_micros(step * BYTE_MICROS)) {
        player.uart_mut().advance(now).and(host.uart_mut().advance(now)).unwrap();
        while let Some(packet) = player.poll_packet().unwrap() {
            session.handle_packet(now, packet);
        }
        while let Some(packet) = host.poll_packet().unwrap() {
            relay.handle_packet(now, Address::link(0), packet);
        }
        session.set_input(0, &[session.frame().0 as u8]).unwrap();
        session.advance(now);
        while let Some(request) = session.poll_request() {
            if let Request::Save(save) = request {
                save.finish(1);
            }
        }
        relay.advance(now);
        while let Some(packet) = session.poll_transmit(now, &mut buffer) {
            // The hello takes more packets than the queue holds.
            assert!(player.send(packet).is_ok() || session.status() == Status::Connecting);
        }
        while let Some((_, packet)) = relay.poll_transmit(now, &mut buffer) {
            host.send(packet).unwrap();
        }
        player.transmit().and(host.transmit()).unwrap();
        carry_a_byte(&ends);
    }
    assert!(session.confirmed_frame().0 > 600, "{session:?}");
    assert_eq!(session.stats().filled_inputs, 0);
}
