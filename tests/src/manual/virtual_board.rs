// A board on a virtual clock, for the example in docs/porting.md. A relay is at the far end of its UART, until the
// cable is pulled.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::atomic::{AtomicU64, Ordering};

use tickwire::frame_sync::{Address, Game, Relay, RelayConfig, RoomConfig, Start, StateError, Step};
use tickwire::serial::{Decoder, encode, frame_bytes};
use tickwire::time::Instant;

const UNPLUGGED_AT: Instant = Instant::from_secs(5);
const PACKET_BYTES: usize = 64;

static MICROS: AtomicU64 = AtomicU64::new(0);

pub fn clock() -> Instant {
    Instant::from_micros(MICROS.load(Ordering::Relaxed))
}

pub struct Sleep;

impl embedded_hal::delay::DelayNs for Sleep {
    fn delay_ns(&mut self, nanos: u32) {
        MICROS.fetch_add(nanos.div_ceil(1000).into(), Ordering::Relaxed);
    }
}

pub struct Uart {
    relay: Relay<'static>,
    decoder: Decoder<'static>,
    arrived: VecDeque<u8>,
}

impl Uart {
    pub fn new(room: RoomConfig<'_>) -> Self {
        let relay = Relay::owned(&RelayConfig::new(room), [1; 32]).unwrap();
        Self { relay, decoder: Decoder::owned(PACKET_BYTES as u16), arrived: VecDeque::new() }
    }
}

impl embedded_io::ErrorType for Uart {
    type Error = Infallible;
}

impl embedded_io::ReadReady for Uart {
    fn read_ready(&mut self) -> Result<bool, Infallible> {
        self.relay.advance(clock());
        while let Some((_, packet)) = self.relay.poll_transmit(clock(), &mut [0; PACKET_BYTES]) {
            self.arrived.extend(encode(packet, &mut [0; frame_bytes(PACKET_BYTES)]).unwrap());
        }
        Ok(clock() < UNPLUGGED_AT && !self.arrived.is_empty())
    }
}

impl embedded_io::Read for Uart {
    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, Infallible> {
        Ok(std::io::Read::read(&mut self.arrived, buffer).unwrap())
    }
}

impl embedded_io::WriteReady for Uart {
    fn write_ready(&mut self) -> Result<bool, Infallible> {
        Ok(true)
    }
}

impl embedded_io::Write for Uart {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Infallible> {
        let mut rest = bytes;
        while let Some(packet) = self.decoder.poll_packet(&mut rest) {
            self.relay.handle_packet(clock(), Address::link(0), packet);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> Result<(), Infallible> {
        Ok(())
    }
}

/// Adds up every input.
pub struct Tally(pub u8);

impl Game for Tally {
    fn start(&mut self, _: Start<'_>) {
        self.0 = 0;
    }

    fn step(&mut self, step: Step<'_>) {
        let inputs = step.inputs().filter_map(|input| input.bytes());
        self.0 = inputs.fold(self.0, |sum, bytes| sum.saturating_add(bytes[0]));
    }

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        buffer[0] = self.0;
        Ok(1)
    }

    fn load(&mut self, state: &[u8]) -> Result<(), StateError> {
        self.0 = state[0];
        Ok(())
    }
}
