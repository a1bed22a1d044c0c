//! Clients that write their bytes by hand.

use std::io::{self, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use crate::child::TIMEOUT;

pub const HELLO: &[u8] = b"\x01\0\0\x0a{\"sys\":{}}";
pub const ACK: &[u8] = b"\x02\0\0\0";
pub const UPGRADE: &[u8] =
    b"GET / HTTP/1.1\r\nHost: a\r\nUpgrade: WebSocket\r\nConnection: keep-alive, Upgrade\r\n\
    Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n";

pub fn connect(port: &str) -> TcpStream {
    let stream = TcpStream::connect(port).unwrap();
    stream.set_read_timeout(Some(TIMEOUT)).unwrap();
    stream.set_write_timeout(Some(TIMEOUT)).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}

pub fn http(port: &str, request: &str) -> String {
    let (mut stream, mut response) = (connect(port), String::new());
    stream.write_all(format!("{request} HTTP/1.1\r\nHost: a\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

pub fn data(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(4 << 24 | body.len() as u32).to_be_bytes(), &body[..]].concat()
}

pub fn request(route: &str, body: &str) -> Vec<u8> {
    data(&[&[0, 7, route.len() as u8], route.as_bytes(), body.as_bytes()])
}

/// A WebSocket frame of under 126 bytes, with a mask of zeros.
pub fn frame(first_byte: u8, payload: &[u8]) -> Vec<u8> {
    [&[first_byte, 0x80 | payload.len() as u8, 0, 0, 0, 0], payload].concat()
}

/// Whether the relay closes the connection, after whatever it still has to say.
pub fn is_hung_up(stream: &mut TcpStream) -> bool {
    let result = io::copy(stream, &mut io::sink());
    !result.is_err_and(|error| matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut))
}

/// A bare TCP connection that is through its handshake.
pub struct Pomelo(pub TcpStream);

impl Pomelo {
    pub fn open(port: &str) -> io::Result<Self> {
        let mut client = Self(connect(port));
        client.0.write_all(HELLO)?;
        client.read(1)?;
        client.0.write_all(ACK)?;
        client.read(3)?;
        Ok(client)
    }

    /// The body of the next package of this type.
    pub fn read(&mut self, kind: u8) -> io::Result<Vec<u8>> {
        loop {
            let mut header = [0; 4];
            self.0.read_exact(&mut header)?;
            let mut body = vec![0; u32::from_be_bytes(header) as usize & 0xFF_FFFF];
            self.0.read_exact(&mut body)?;
            if header[0] == kind {
                return Ok(body);
            }
        }
    }

    pub fn ask(&mut self, route: &str, body: &str) -> Value {
        self.0.write_all(&request(route, body)).unwrap();
        serde_json::from_slice(self.read(4).unwrap().strip_prefix(&[4, 7]).unwrap()).unwrap()
    }
}
