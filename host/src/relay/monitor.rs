//! The port for health and readiness checks, and metrics. It is served by the rooms' own loop, so an answer proves that they run.

use std::io;
use std::net::SocketAddr;

use httparse::Request;
use mio::{Registry, Token};
use tickwire::time::{Duration, Instant};

use super::http::{self, BadRequest, TEXT};
use super::listener::{Duplex, Listener};
use super::metrics::{self, Metrics};
use super::port::{Inbox, Port};
use super::rooms::Rooms;

/// The port's and all its connections'.
const TOKEN: Token = Token(1);
/// One more takes the place of the oldest.
const MAX_CONNECTIONS: usize = 32;
const TIMEOUT: Duration = Duration::from_secs(10);
const UNAVAILABLE: &str = "503 Service Unavailable";

#[derive(Debug)]
pub(super) struct Monitor {
    listener: Listener,
    /// Oldest first.
    connections: Vec<HttpConnection>,
    is_woken: bool,
}

#[derive(Debug)]
struct HttpConnection {
    duplex: Duplex,
    /// `None` once it is answered.
    request: Option<Vec<u8>>,
    deadline: Instant,
}

impl Monitor {
    pub fn bind(address: SocketAddr, registry: &Registry) -> io::Result<Self> {
        Ok(Self {
            listener: Listener::bind(address, registry, TOKEN)?,
            connections: Vec::new(),
            is_woken: false,
        })
    }

    pub fn address(&self) -> io::Result<SocketAddr> {
        self.listener.address()
    }
}

impl Port for Monitor {
    fn wake(&mut self, token: Token) {
        if token == TOKEN {
            (self.is_woken, self.listener.due) = (true, Instant::ZERO);
        }
    }

    fn receive(&mut self, inbox: &mut Inbox<'_>) {
        let now = inbox.clock.now();
        if !std::mem::take(&mut self.is_woken) && now < self.next_deadline() {
            return;
        }
        for (stream, _) in self.listener.accept(now) {
            let Ok(duplex) = self.listener.adopt(stream, TOKEN) else { continue };
            self.connections.push(HttpConnection {
                duplex,
                request: Some(Vec::new()),
                deadline: now + TIMEOUT,
            });
        }
        self.connections.retain_mut(|connection| {
            now < connection.deadline && connection.serve(now, &inbox.hub.rooms).is_ok()
        });
        self.connections.drain(..self.connections.len().saturating_sub(MAX_CONNECTIONS));
    }

    fn next_deadline(&self) -> Instant {
        self.connections.first().map_or(Instant::MAX, |connection| connection.deadline).min(self.listener.due)
    }
}

impl HttpConnection {
    /// An error ends the visit.
    fn serve(&mut self, now: Instant, rooms: &Rooms) -> io::Result<()> {
        self.duplex.begin_turn();
        let mut buffer = [0; 4096];
        while let Some(request) = &mut self.request {
            let Some(bytes) = self.duplex.read_some(&mut buffer)? else { return Ok(()) };
            request.extend_from_slice(bytes);
            let response = match http::parse(request, |request| respond(request, now, rooms)) {
                Ok(None) => continue,
                Ok(Some((response, _))) => response,
                Err(BadRequest) => http::bad_request("This port speaks HTTP/1.1.\n"),
            };
            (self.duplex.unsent, self.request) = (response.into_bytes(), None);
        }
        self.duplex.linger()?;
        if self.duplex.needs_another_turn() { Err(io::ErrorKind::InvalidData.into()) } else { Ok(()) }
    }
}

fn respond(request: &Request<'_, '_>, now: Instant, rooms: &Rooms) -> String {
    let path = request.path.and_then(|target| target.split('?').next());
    let (status, content_type, body) = match (request.method, path) {
        (Some("GET" | "HEAD"), Some("/health")) => ("200 OK", TEXT, "ok\n".into()),
        (Some("GET" | "HEAD"), Some("/ready")) => match &rooms.nodes {
            _ if rooms.is_draining => (UNAVAILABLE, TEXT, "stopping\n".into()),
            Some(nodes) if !nodes.is_leased(now) => (UNAVAILABLE, TEXT, "no lease in etcd\n".into()),
            _ => ("200 OK", TEXT, "ok\n".into()),
        },
        (Some("GET" | "HEAD"), Some("/metrics")) => {
            ("200 OK", metrics::CONTENT_TYPE, Metrics(rooms, now).to_string())
        }
        _ => ("404 Not Found", TEXT, "Try GET /health, GET /ready or GET /metrics.\n".into()),
    };
    http::head(status, content_type, &body) + if request.method == Some("HEAD") { "" } else { &body }
}
