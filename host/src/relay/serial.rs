//! Packets over a serial port. Not every system can poll one, so each has a thread to read and one to write.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use mio::Waker;
use serialport::SerialPort;
use tickwire::frame_sync::{Address, MAX_PACKET_BYTES};
use tickwire::serial::{Decoder, encode, frame_bytes};

use super::event::EventKind;
use super::port::{Inbox, Port};

/// Packets that may wait in each direction. Later ones to the port are lost, as on a congested network.
const QUEUED_PACKETS: usize = 64;
const RETRY_INTERVAL: Duration = Duration::from_millis(200);
/// On Windows a waiting read holds up writes, so the reader looks this often for bytes that have already come.
const WINDOWS_POLL: Duration = Duration::from_millis(1);
/// How long a read or a write waits. On Windows the handles share one time-out.
const TIMEOUT: Duration = Duration::from_millis(500);

type Device = Box<dyn SerialPort>;

enum Arrival {
    Packet(Vec<u8>),
    News(EventKind),
}

#[derive(Debug)]
pub(super) struct Serial {
    address: Address,
    arrivals: Receiver<Arrival>,
    /// Hanging up ends the threads, once they have sent what is queued.
    departures: Option<SyncSender<Vec<u8>>>,
    /// Hangs up when the port is closed.
    done: Receiver<()>,
}

impl Serial {
    pub fn open(name: &str, baud: u32, address: Address, waker: Arc<Waker>) -> io::Result<Self> {
        let (arrive, arrivals) = mpsc::sync_channel(QUEUED_PACKETS);
        let (departures, queue) = mpsc::sync_channel(QUEUED_PACKETS);
        let (running, done) = mpsc::channel();
        let line = Line { name: name.into(), baud, address, arrive, waker, _running: running };
        let ends = line.open()?;
        thread::Builder::new().name("serial".into()).spawn(move || line.run(ends, &queue))?;
        Ok(Self { address, arrivals, departures: Some(departures), done })
    }
}

impl Port for Serial {
    fn receive(&mut self, inbox: &mut Inbox<'_>) {
        // Each later arrival wakes the server again.
        for arrival in self.arrivals.try_iter().take(QUEUED_PACKETS) {
            match arrival {
                Arrival::Packet(packet) => inbox.packet(self.address, &packet),
                Arrival::News(kind) => inbox.news(kind),
            }
        }
    }

    fn send(&mut self, to: Address, packet: &[u8]) -> bool {
        let Some(departures) = self.departures.as_ref().filter(|_| to == self.address) else { return false };
        if let Err(error) = departures.try_send(packet.to_vec()) {
            log::debug!("a packet to {to} was lost: {error}");
        }
        true
    }
}

impl Drop for Serial {
    fn drop(&mut self) {
        self.departures = None;
        _ = self.done.recv_timeout(2 * TIMEOUT);
    }
}

/// The threads' side of a port.
struct Line {
    name: Arc<str>,
    baud: u32,
    address: Address,
    arrive: SyncSender<Arrival>,
    waker: Arc<Waker>,
    _running: Sender<()>,
}

impl Line {
    /// Gives a handle to read from and one to write to.
    fn open(&self) -> io::Result<(Device, Device)> {
        // macOS refuses to set the speed of a pty, and 0 leaves it alone.
        let is_mac_pty = cfg!(target_os = "macos")
            && std::fs::canonicalize(&*self.name)
                .is_ok_and(|path| path.to_string_lossy().starts_with("/dev/ttys"));
        let baud = if is_mac_pty { 0 } else { self.baud };
        // Many USB devices send nothing until they see DTR.
        let reader = serialport::new(&*self.name, baud).dtr_on_open(true).timeout(TIMEOUT).open()?;
        let writer = reader.try_clone()?;
        Ok((reader, writer))
    }

    fn run(&self, mut ends: (Device, Device), queue: &Receiver<Vec<u8>>) {
        loop {
            self.deliver(Arrival::News(EventKind::Plugged {
                port: self.name.clone(),
                address: self.address,
            }));
            let Err(cause) = self.serve(ends, queue) else { return };
            self.deliver(Arrival::News(EventKind::Unplugged { port: self.name.clone(), cause }));
            let Some(reopened) = self.reopen(queue) else { return };
            ends = reopened;
        }
    }

    /// Tries until the port is back or the server hangs up, and loses the packets for it meanwhile.
    fn reopen(&self, queue: &Receiver<Vec<u8>>) -> Option<(Device, Device)> {
        loop {
            thread::sleep(RETRY_INTERVAL);
            queue.try_iter().for_each(drop);
            if queue.try_recv() == Err(mpsc::TryRecvError::Disconnected) {
                return None;
            } else if let Ok(ends) = self.open() {
                return Some(ends);
            }
        }
    }

    /// Carries packets until the server hangs up, or until the port fails either way.
    fn serve(&self, (reader, writer): (Device, Device), queue: &Receiver<Vec<u8>>) -> io::Result<()> {
        let is_over = AtomicBool::new(false);
        let finish = |result| {
            is_over.store(true, Ordering::Relaxed);
            result
        };
        thread::scope(|scope| {
            let reading =
                thread::Builder::new().spawn_scoped(scope, || finish(self.read(reader, &is_over)))?;
            let written = finish(write(writer, queue, &is_over));
            reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)).and(written)
        })
    }

    fn read(&self, mut port: Device, is_over: &AtomicBool) -> io::Result<()> {
        let (mut decoder, mut buffer) = (Decoder::owned(MAX_PACKET_BYTES as u16), [0; 1024]);
        while !is_over.load(Ordering::Relaxed) {
            if cfg!(windows) && port.bytes_to_read()? == 0 {
                thread::sleep(WINDOWS_POLL);
                continue;
            }
            let mut bytes = match port.read(&mut buffer) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(len) => &buffer[..len],
                Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                    continue;
                }
                Err(error) => return Err(error),
            };
            let before = decoder.traffic();
            while let Some(packet) = decoder.poll_packet(&mut bytes) {
                self.deliver(Arrival::Packet(packet.to_vec()));
            }
            if decoder.traffic().damaged != before.damaged {
                log::debug!("noise on {:?}: {:?}", self.name, decoder.traffic());
            }
        }
        Ok(())
    }

    fn deliver(&self, arrival: Arrival) {
        if self.arrive.send(arrival).is_ok()
            && let Err(error) = self.waker.wake()
        {
            log::debug!("cannot wake the server: {error}");
        }
    }
}

fn write(mut port: Device, queue: &Receiver<Vec<u8>>, is_over: &AtomicBool) -> io::Result<()> {
    let mut buffer = [0; frame_bytes(MAX_PACKET_BYTES)];
    while !is_over.load(Ordering::Relaxed) {
        let packet = match queue.recv_timeout(RETRY_INTERVAL) {
            Ok(packet) => packet,
            Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => break,
        };
        match port.write_all(encode(&packet, &mut buffer).map_err(io::Error::other)?) {
            // A write that times out on Windows succeeds with no bytes.
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::WriteZero) => {
                log::debug!("a serial port takes no bytes");
            }
            result => result?,
        }
    }
    Ok(())
}
