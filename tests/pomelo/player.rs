//! Our client on a real socket.

use std::collections::VecDeque;

use serde_json::Value;
use tickwire::pomelo::{
    Client, ClientConfig, ClientEvent, CloseReason, Error, Hello, Message, Package, Received, Route,
};
use tickwire::time::{Duration, Instant};
use tickwire_host::stream::Stream;
use tickwire_tests::TIMEOUT;

/// An event that owns its contents.
#[derive(Debug, PartialEq)]
pub enum News {
    Connected { fresh: bool },
    Response(u32, Body),
    Push(String, Body),
    Failed(u32, Error),
    Dropped(Error),
    Kicked(String),
    Closed { reason: CloseReason, retries: bool },
}

#[derive(Debug, PartialEq)]
pub enum Body {
    Json(Value),
    Protobuf(Value),
}

fn body(message: &Received<'_>) -> Body {
    let value = serde_json::from_str(message.json(&mut [0; 4096]).unwrap()).unwrap();
    if message.schema.is_some() { Body::Protobuf(value) } else { Body::Json(value) }
}

pub struct Player {
    pub client: Client<'static>,
    pub address: String,
    pub hello: Hello<'static>,
    /// What the server's own code added to the last handshake.
    pub user: String,
    /// The route of the last message sent, if that was a code.
    pub last_code_sent: Option<u16>,
    stream: Option<Stream>,
    news: VecDeque<News>,
    start: std::time::Instant,
}

impl Player {
    pub fn new(mut config: ClientConfig, address: &str) -> Self {
        let patience = TIMEOUT.into();
        (config.handshake_timeout, config.request_timeout, config.heartbeat_timeout) =
            (patience, patience, patience);
        config.retry_wait = Duration::from_millis(20);
        Self {
            client: Client::new(&config, 1, vec![0; config.memory_bytes()].leak()).unwrap(),
            address: address.into(),
            hello: Hello::new("tickwire", "1.0.0"),
            user: String::new(),
            last_code_sent: None,
            stream: None,
            news: VecDeque::new(),
            start: std::time::Instant::now(),
        }
    }

    pub fn now(&self) -> Instant {
        Instant::ZERO + self.start.elapsed().into()
    }

    pub fn request(&mut self, method: &str, message: &Value) -> u32 {
        self.client
            .request_json(self.now(), &format!("connector.room.{method}"), &message.to_string())
            .unwrap()
    }

    pub fn notify(&mut self, method: &str, message: &Value) {
        self.client.notify_json(&format!("connector.room.{method}"), &message.to_string()).unwrap();
    }

    pub fn next(&mut self) -> News {
        self.run_until(|player| !player.news.is_empty());
        self.news.pop_front().unwrap()
    }

    /// The next news must be these, in any order.
    #[track_caller]
    pub fn expect<const N: usize>(&mut self, expected: [News; N]) {
        let news = [(); N].map(|()| self.next());
        assert!(
            expected.iter().all(|one| news.contains(one)),
            "{:.600}",
            format!("{news:?} is not {expected:?}")
        );
    }

    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = std::time::Instant::now();
        while !done(self) {
            assert!(start.elapsed() < TIMEOUT, "only this came: {:?}", self.news);
            self.step();
        }
    }

    fn step(&mut self) {
        let mut bytes = Vec::new();
        let wait = self.client.next_deadline() - self.now();
        if let Some(stream) = &mut self.stream {
            while let Some(package) = self.client.poll_transmit() {
                stream.send(package).unwrap();
                if let Ok(message) = Message::decode(&package[Package::HEADER_BYTES..]) {
                    self.last_code_sent =
                        if let Some(Route::Code(code)) = message.kind.route() { Some(code) } else { None };
                }
            }
            stream.wait(wait.into()).unwrap();
            match stream.receive() {
                Ok(received) => bytes.extend(received.unwrap_or_default()),
                Err(_) => self.client.handle_close(),
            }
        } else {
            std::thread::sleep(wait.into());
        }
        self.feed(&bytes);
    }

    fn feed(&mut self, mut input: &[u8]) {
        let now = self.now();
        while let Some(event) = self.client.poll_event(now, &mut input) {
            self.news.push_back(match event {
                ClientEvent::Dial => {
                    self.stream = Some(Stream::connect(&self.address.parse().unwrap()).unwrap());
                    self.client.handle_open(&self.hello).unwrap();
                    continue;
                }
                ClientEvent::Connected { user, has_new_catalog: fresh, .. } => {
                    self.user = user.unwrap().into();
                    News::Connected { fresh }
                }
                ClientEvent::Response(message) => News::Response(message.id, body(&message)),
                ClientEvent::Push(message) => News::Push(message.route.into(), body(&message)),
                ClientEvent::Failed { id, error, .. } => News::Failed(id, error),
                ClientEvent::Dropped(error) => News::Dropped(error),
                ClientEvent::Kicked(reason) => News::Kicked(reason.into()),
                ClientEvent::Closed { reason, retry, .. } => {
                    self.stream = None;
                    News::Closed { reason, retries: retry.is_some() }
                }
                other => panic!("{other:?}"),
            });
        }
    }
}
