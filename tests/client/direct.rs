//! Direct inputs, over loopback.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use tickwire::frame_sync::{Address, Frame, Game, SessionConfig, Start, StateError, Step};
use tickwire_host::client::{self, Client, Transport};
use tickwire_tests::TIMEOUT;
use tickwire_tests::fixtures::{LocalRelay, ROOM};

/// A game for any number of seats.
struct Idle;

impl Game for Idle {
    fn start(&mut self, _: Start<'_>) {}

    fn step(&mut self, _: Step<'_>) {}

    fn save(&mut self, buffer: &mut [u8]) -> Result<usize, StateError> {
        buffer[0] = 0;
        Ok(1)
    }

    fn load(&mut self, _: &[u8]) -> Result<(), StateError> {
        Ok(())
    }
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket
}

fn next_packet(transport: &mut dyn Transport) -> (Option<Address>, Vec<u8>) {
    let start = Instant::now();
    loop {
        assert!(start.elapsed() < TIMEOUT);
        if let Some((from, packet)) = transport.receive_any() {
            return (from, packet.into());
        }
        transport.wait(TIMEOUT);
    }
}

#[test]
fn only_udp_clients_who_opt_in_get_a_path_and_the_others_take_no_place() {
    let (relay, start) = (LocalRelay::start().unwrap(), Instant::now());
    let [tcp, ws] = ["tcp", "ws"].map(|scheme| format!("{scheme}://{}", relay.stream_address));
    let (mut clients, udp) = (Vec::<Client>::new(), &relay.address);
    let play_until = |clients: &mut [Client], done: &dyn Fn(&[Client]) -> bool| {
        while !done(clients) {
            assert!(start.elapsed() < TIMEOUT);
            clients.iter_mut().for_each(|client| _ = client.update(&mut Idle).unwrap());
            std::thread::sleep(Duration::from_millis(2));
        }
    };
    // A room has four places for direct paths, and the first to ask get them.
    for (address, wish) in [(&tcp, true), (&ws, true), (&tcp, true), (udp, false), (udp, true), (udp, true)] {
        let mut config = SessionConfig::new(ROOM);
        (config.direct_inputs, config.room.seats) = (wish, 6);
        clients.push(Client::connect(address, &config).unwrap());
        play_until(&mut clients, &|all| all.iter().all(|it| it.session().confirmed_frame() > Frame(0)));
    }
    let partners = |client: &Client| {
        let is_direct =
            |&seat: &u8| client.session().seat_stats(seat).is_some_and(|it| it.direct_round_trip.is_some());
        (0..6).filter(is_direct).collect::<Vec<_>>()
    };
    play_until(&mut clients, &|all| partners(&all[4]) == [5] && partners(&all[5]) == [4]);
    assert!(clients[..4].iter().all(|client| partners(client).is_empty()));
}

#[test]
fn one_socket_serves_the_relay_and_the_peers_and_keeps_them_apart() {
    let (relay, peer) = (socket(), socket());
    let (peer_address, sender) =
        (peer.local_addr().unwrap().into(), |it: &UdpSocket| it.recv_from(&mut [0; 8]).unwrap().1);
    let mut transport = client::connect(&relay.local_addr().unwrap().to_string()).unwrap();
    assert!(transport.enable_direct().unwrap());
    transport.send(b"up");
    transport.send_direct(peer_address, b"across");
    let own = sender(&relay);
    assert_eq!(sender(&peer), own);
    for (from, expected) in [(&peer, Some(peer_address)), (&relay, None)] {
        from.send_to(b"back", own).unwrap();
        assert_eq!(next_packet(&mut *transport), (expected, b"back".into()));
    }

    // A socket that is connected elsewhere answers with "port unreachable", and IPv6 is an error at once.
    peer.connect(peer.local_addr().unwrap()).unwrap();
    let no_route =
        std::net::SocketAddr::from((std::net::Ipv6Addr::LOCALHOST, peer.local_addr().unwrap().port()));
    // A socket is opened again at most once a second.
    for _ in 0..12 {
        [peer_address, no_route.into()].into_iter().for_each(|to| transport.send_direct(to, b"lost"));
        std::thread::sleep(Duration::from_millis(100));
        assert!(transport.receive_any().is_none() && transport.trouble().is_none());
        transport.send(b"up");
        assert_eq!(sender(&relay), own);
    }
}

#[test]
fn without_the_setting_only_the_relay_is_heard() {
    let (relay, stranger) = (socket(), socket());
    let mut transport = client::connect(&relay.local_addr().unwrap().to_string()).unwrap();
    transport.send(b"up");
    let own = relay.recv_from(&mut [0; 8]).unwrap().1;
    stranger.send_to(b"psst", own).unwrap();
    relay.send_to(b"down", own).unwrap();
    assert_eq!(next_packet(&mut *transport), (None, b"down".into()));
}
