//! `tickwire_host::stream`, against servers on loopback.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tickwire::math::Rng;
use tickwire_host::stream::{Address, AddressError, Stream};
use tungstenite::Message;

const TIMEOUT: Duration = Duration::from_secs(60);

fn connect<T: Send + 'static>(
    address: &str,
    serve: impl FnOnce(TcpStream) -> T + Send + 'static,
) -> (Stream, JoinHandle<T>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = address.replace("PORT", &listener.local_addr().unwrap().port().to_string());
    let server = thread::spawn(move || serve(listener.accept().unwrap().0));
    (Stream::connect(&address.parse().unwrap()).unwrap(), server)
}

/// A lost wake-up fails here, since each wait is as long as the whole patience.
fn read_to_end(stream: &mut Stream) -> (Vec<u8>, io::Error) {
    let (mut all, start) = (Vec::new(), Instant::now());
    loop {
        assert!(start.elapsed() < TIMEOUT);
        match stream.receive() {
            Ok(bytes) => all.extend(bytes.unwrap_or_default()),
            Err(error) => return (all, error),
        }
        stream.wait(TIMEOUT).unwrap();
    }
}

/// More than the sockets' buffers hold.
fn bulk() -> Vec<u8> {
    (0..12u32 << 20).map(|index| (index % 251) as u8).collect()
}

#[test]
fn tcp_carries_what_was_sent_before_it_opened() {
    let (mut stream, _) = connect("tcp://localhost:PORT", |mut socket| {
        let mut bytes = vec![0; bulk().len()];
        socket.read_exact(&mut bytes).unwrap();
        socket.write_all(&bytes).unwrap();
    });
    bulk().chunks(5_000_000).for_each(|chunk| stream.send(chunk).unwrap());
    assert!(!stream.is_flushed());
    let (echo, end) = read_to_end(&mut stream);
    assert!(echo == bulk() && stream.is_flushed());
    assert_eq!(end.kind(), ErrorKind::UnexpectedEof);
    assert_eq!(stream.receive().unwrap_err().kind(), ErrorKind::NotConnected);
}

#[test]
fn a_caller_that_never_waits_connects() {
    let (mut stream, server) = connect("tcp://127.0.0.1:PORT", |mut socket| socket.read_exact(&mut [0]));
    let start = Instant::now();
    stream.send(b"?").unwrap();
    while stream.receive().is_ok() {
        assert!(start.elapsed() < TIMEOUT);
        thread::yield_now();
    }
    assert!(stream.is_flushed());
    server.join().unwrap().unwrap();
}

#[test]
fn each_send_is_one_websocket_message_and_pings_are_answered() {
    let (mut stream, server) = connect("ws://127.0.0.1:PORT", |socket| {
        let mut socket = tungstenite::accept(socket).unwrap();
        let messages = [(); 3].map(|()| socket.read().unwrap());
        (0..200).for_each(|_| socket.write(Message::binary(Vec::new())).unwrap());
        socket.send(Message::Ping("there?".into())).unwrap();
        assert_eq!(socket.read().unwrap(), Message::Pong("there?".into()));
        messages.iter().for_each(|message| socket.send(message.clone()).unwrap());
        socket.close(None).unwrap();
        messages.map(|message| message.len())
    });
    let sent = [b"a".to_vec(), bulk(), b"bc".to_vec()];
    sent.iter().for_each(|bytes| stream.send(bytes).unwrap());
    let (echo, end) = read_to_end(&mut stream);
    assert!(echo == sent.concat());
    assert_eq!(end.kind(), ErrorKind::UnexpectedEof);
    assert_eq!(server.join().unwrap(), sent.map(|bytes| bytes.len()));
}

#[test]
fn last_words_are_read_although_sending_has_failed() {
    let (done, closed) = mpsc::channel();
    let (go, start) = mpsc::channel();
    let (mut stream, _) = connect("tcp://127.0.0.1:PORT", move |mut socket| {
        socket.read_exact(&mut [0]).unwrap();
        start.recv().unwrap();
        socket.write_all(b"bye").unwrap();
        drop(socket);
        done.send(()).unwrap();
    });
    stream.send(b"?").unwrap();
    while stream.receive().is_ok() && !stream.is_flushed() {
        stream.wait(TIMEOUT).unwrap();
    }
    go.send(()).unwrap();
    closed.recv().unwrap();
    while stream.is_flushed() {
        stream.send(b"more").unwrap();
    }
    assert_eq!(read_to_end(&mut stream).0, b"bye");
}

#[test]
fn a_server_that_is_no_websocket_is_named() {
    let (mut stream, server) = connect("ws://127.0.0.1:PORT/game?room=1", |mut socket| {
        let mut request = Vec::new();
        while !request.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            socket.read_exact(&mut byte).unwrap();
            request.extend(byte);
        }
        socket.write_all(b"HTTP/1.1 404 Not Found\r\n\r\n").unwrap();
        request
    });
    assert!(read_to_end(&mut stream).1.to_string().contains("404"));
    assert!(server.join().unwrap().starts_with(b"GET /game?room=1 HTTP/1.1\r\n"));
}

#[test]
fn a_refusal_is_an_error() {
    // Bound and not listening, so the port stays ours.
    let socket = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    socket.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let address = format!("tcp://{}", socket.local_addr().unwrap().as_socket().unwrap());
    let error = Stream::connect(&address.parse().unwrap()).map(|mut stream| read_to_end(&mut stream).1);
    assert_eq!(error.unwrap_or_else(|error| error).kind(), ErrorKind::ConnectionRefused);
}

#[test]
fn the_queue_has_a_limit() {
    let (mut stream, _) = connect("tcp://127.0.0.1:PORT", drop);
    stream.send(&vec![0; Stream::MAX_BYTES - 1]).unwrap();
    assert_eq!(stream.send(&[0; 2]).unwrap_err().kind(), ErrorKind::QuotaExceeded);
    stream.send(&[0]).unwrap();
}

#[test]
fn addresses_are_read_or_refused_with_the_cause() {
    for (text, expected) in [
        ("tcp://127.0.0.1:3010", Ok("tcp://127.0.0.1:3010")),
        (" TCP://[::1]:1/ ", Ok("tcp://[::1]:1")),
        ("ws://example.com", Ok("ws://example.com:80/")),
        ("ws://example.com:81?a=b", Ok("ws://example.com:81/?a=b")),
        ("example.com:80", Err(AddressError::Scheme)),
        ("http://example.com", Err(AddressError::Scheme)),
        ("wss://example.com", Err(AddressError::Tls)),
        ("tcp://", Err(AddressError::Malformed)),
        ("tcp://:80", Err(AddressError::Malformed)),
        ("ws://me@example.com", Err(AddressError::Malformed)),
        ("ws://a b", Err(AddressError::Malformed)),
        ("ws://a[:]:7", Err(AddressError::Malformed)),
        ("ws://a[b]", Err(AddressError::Malformed)),
        ("tcp://[]:7", Err(AddressError::Malformed)),
        ("tcp://[::1]junk:7", Err(AddressError::Port)),
        ("tcp://example.com", Err(AddressError::Port)),
        ("ws://example.com:0", Err(AddressError::Port)),
        ("ws://example.com:65536", Err(AddressError::Port)),
        ("tcp://example.com:1/game", Err(AddressError::Path)),
    ] {
        let address = text.parse::<Address>().map(|address| address.to_string());
        assert_eq!(address, expected.map(String::from), "{text}");
    }
}

#[test]
fn junk_is_refused_or_is_an_address_that_reads_back_as_it_is_shown() {
    let pieces: Vec<_> = "a|a|a|.|:1|:1|:|0|65536|[::1]|[|]|/|?|#|@|%|+| |\n|é".split('|').collect();
    let (mut rng, mut accepted) = (Rng::new(1), 0);
    for scheme in ["tcp://", "ws://"].iter().cycle().take(20_000) {
        let junk: String =
            (0..=rng.below(6)).map(|_| pieces[rng.below(pieces.len() as u32) as usize]).collect();
        if let Ok(address) = format!("{scheme}{junk}").parse::<Address>() {
            assert!(!address.to_string().contains(char::is_control), "{junk:?}");
            assert_eq!(address.to_string().parse(), Ok(address), "{junk:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 1000, "{accepted}");
}
