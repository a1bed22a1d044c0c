//! Any bytes to the TCP, WebSocket and metrics ports of a server that this program runs on loopback.
//! It goes on answering another client.
#![no_main]

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use socket2::SockRef;
use tickwire_fuzz::line::REQUEST;
use tickwire_fuzz::pomelo::{ACK, DATA, HANDSHAKE, package, stream_bytes};
use tickwire_fuzz::{join, note_depth, parts, target};
use tickwire_host::relay::{Hub, HubConfig, Server};

const HELLO: &[u8] = br#"{"sys":{}}"#;
const HEARTBEAT: u8 = 3;

struct Front {
    /// For pomelo, and for metrics.
    ports: [SocketAddr; 2],
    honest: TcpStream,
}

static FRONT: LazyLock<Mutex<Front>> = LazyLock::new(|| {
    let mut config = HubConfig::default();
    config.max_packet_rate = 100_000_000;
    let (mut server, loopback) =
        (Server::new(Hub::new(&config).unwrap()).unwrap(), ([127, 0, 0, 1], 0).into());
    let ports = [server.listen_tcp(loopback).unwrap(), server.listen_metrics(loopback).unwrap()];
    std::thread::spawn(move || server.run(|_| {}).unwrap());
    let mut honest = connect(ports[0]);
    honest.write_all(&[package(HANDSHAKE, HELLO), package(ACK, &[])].concat()).unwrap();
    Mutex::new(Front { ports, honest })
});

target!(run, seeds);

fn connect(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_nodelay(true).unwrap();
    // Ending with a reset leaves no port waiting, or the machine would run out of them.
    SockRef::from(&stream).set_linger(Some(Duration::ZERO)).unwrap();
    stream
}

impl Front {
    /// Waits until the server has been round its loop.
    fn list_rooms(&mut self) {
        self.honest.write_all(&[package(HEARTBEAT, &[]), package(DATA, &[1, 1, 0, 3])].concat()).unwrap();
        loop {
            let mut head = [0; 4];
            self.honest.read_exact(&mut head).unwrap();
            let mut body = vec![0; u32::from_be_bytes(head) as usize & 0xFF_FFFF];
            self.honest.read_exact(&mut body).unwrap();
            if head[0] == DATA {
                return assert!(body[2..].starts_with(br#"{"code":200"#));
            }
        }
    }
}

fn run(input: &[u8]) {
    let (mut front, mut parts) = (FRONT.lock().unwrap(), parts(input));
    let mut head = parts.next().unwrap();
    let mut stream = connect(head.pick(&front.ports));
    let mut bytes = head.0.to_vec();
    for mut part in parts.take(16) {
        match part.byte() {
            0 => {
                _ = stream.write_all(&std::mem::take(&mut bytes));
                front.list_rooms();
            }
            1 => bytes.extend(stream_bytes(part)),
            // A WebSocket frame with this first byte, and a mask that changes nothing.
            first => {
                let payload = stream_bytes(part);
                bytes.extend(
                    [&[first, 0xFE], &(payload.len() as u16).to_be_bytes()[..], &[0; 4], &payload].concat(),
                );
            }
        }
    }
    _ = stream.write_all(&bytes);
    // One turn accepts it, and the next reads.
    (0..2).for_each(|_| front.list_rooms());
    let mut answer = Vec::new();
    stream.set_nonblocking(true).unwrap();
    _ = stream.read_to_end(&mut answer);
    note_depth(answer.starts_with(b"HTTP/1.1 101") && answer.windows(8).any(|bytes| bytes == b"has_more"));
    drop(stream);
    front.list_rooms();
}

fn seeds() -> Vec<Vec<u8>> {
    let upgrade = b"\0GET / HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a\r\n\r\n";
    let packages = [
        [&[HANDSHAKE], HELLO].concat(),
        vec![ACK],
        [&[DATA, 3, 0, 1], REQUEST].concat(),
        [&[DATA, 1, 1, 0, 3], &br#"{"after":"a"}"#[..]].concat(),
        vec![HEARTBEAT],
    ];
    let talk = |head: &[u8], first| {
        let framed = packages.iter().map(|package| [&[first], &package[..]].concat());
        join([head.to_vec(), vec![0]].into_iter().chain(framed))
    };
    vec![
        talk(b"\0", 1),
        talk(upgrade, 0x82),
        join([&upgrade[..], b"\x89\0ping", b"\x02\0\x01\0", b"\x80\0\0\x02{}", b"\x88\0\x03\xE8"]),
        b"\x01GET /metrics?a HTTP/1.1\r\nHost: a\r\n\r\n".into(),
        b"\x01HEAD /health HTTP/1.0\r\n\r\n".into(),
    ]
}
