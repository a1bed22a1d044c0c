//! The game's own bytes on the same connection.

use tickwire::math::{Fixed, Vec3};
use tickwire::state_sync::action::*;
use tickwire::state_sync::reckon::{Format, Motion, Replicas, ReplicasConfig, Sender, SenderConfig};

use crate::world::*;

#[test]
fn datagrams_go_every_way_and_name_their_sender() {
    let mut world = World::new(1, [clean(10), clean(10)]);
    let ([first, second], mut buffer) = ([0, 1].map(|player| world.id(player)), [0; 32]);
    for (destination, to, bytes) in
        [(Destination::Server, HOST, b"up"), (Destination::Peer(second), 1, b"by")]
    {
        let packet = world.players[0].client.write_datagram(destination, bytes, &mut buffer).unwrap();
        world.send(0, to, packet);
    }
    world.run(50);
    let (_, packet) = world.server.write_datagram(second, b"down", &mut buffer).unwrap();
    world.send(HOST, 1, packet);
    world.send(HOST, 0, packet);
    world.run(50);
    assert_eq!(world.datagrams, [(first, b"up".to_vec())]);
    assert_eq!(world.players[1].datagrams, [(Some(first), b"by".to_vec()), (None, b"down".to_vec())]);
    assert_eq!(world.players[0].datagrams, []);
}

#[test]
fn what_the_server_sends_as_a_client_joins_arrives() {
    for delay in [10, 150] {
        let mut world = World::empty(SERVER, 1);
        world.add(CLIENT, clean(delay));
        world.run_until(|world| world.server.clients().count() == 1);
        // It overtakes the packet that connects the client, as it does when a game sends it on `Joined`.
        let packet = world.server.write_datagram(ClientId(0), b"world", &mut [0; 32]).unwrap().1.to_vec();
        world.run(delay - 1);
        assert_eq!(world.players[0].client.id(), None);
        world.players[0].receive(world.now, packet);
        assert_eq!(world.players[0].datagrams, [(None, b"world".to_vec())], "{delay} ms");
    }
}

#[test]
fn a_datagram_needs_a_connection_and_space() {
    let mut world = World::new(2, [clean(10)]);
    let (id, mut buffer) = (world.id(0), [0; 2000]);
    let mut write =
        |client: &mut Client, to, len| client.write_datagram(to, &vec![0; len], &mut buffer).map(drop);
    let client = &mut world.players[0].client;
    assert!(write(client, Destination::Server, MAX_PACKET_BYTES - DATAGRAM_OVERHEAD_BYTES).is_ok());
    assert_eq!(write(client, Destination::Server, MAX_PACKET_BYTES), Err(CallError::Length));
    assert_eq!(write(client, Destination::Peer(id), 1), Err(CallError::NotFound));
    assert_eq!(
        write(&mut Client::owned(&CLIENT, ENTROPY).unwrap(), Destination::Server, 1),
        Err(CallError::NotNow)
    );
    assert_eq!(world.server.write_datagram(ClientId(1), &[], &mut buffer), Err(CallError::NotFound));
}

#[test]
fn pdus_on_the_servers_clock_put_a_replica_where_its_owner_is() {
    let mut world = World::new(3, [rough(40), rough(80)]);
    let mut sender = Sender::new(&SenderConfig::new(1)).unwrap();
    let config = ReplicasConfig::new(1);
    let mut memory = vec![0; config.memory_bytes()];
    let mut replicas = Replicas::new(&config, &mut memory).unwrap();
    let shared_now =
        |world: &World, player: usize| world.players[player].client.server_time(world.local_now(player));
    // Ten units a second, which the links' delay alone would put 1.2 behind.
    let east = |sixteenths: i32| Vec3::new(Fixed::from_bits(sixteenths << 12), Fixed::ZERO, Fixed::ZERO);
    let (mut bytes, mut buffer) = ([0; 64], [0; 96]);

    for tick in 0..200 {
        let truth = Motion::new(east(8 * tick), east(160), Vec3::ZERO);
        if let Some(pdu) = sender.poll_pdu(shared_now(&world, 0), &truth).unwrap() {
            let encoded = Format::SPACE.encode(&pdu, &mut bytes).unwrap();
            let packet =
                world.players[0].client.write_datagram(Destination::Server, encoded, &mut buffer).unwrap();
            world.send(0, HOST, packet);
        }
        for (_, pdu) in std::mem::take(&mut world.datagrams) {
            let (_, packet) = world.server.write_datagram(world.id(1), &pdu, &mut buffer).unwrap();
            world.send(HOST, 1, packet);
        }
        let now = shared_now(&world, 1);
        for (_, pdu) in world.players[1].datagrams.drain(..) {
            _ = replicas.handle_bytes(now, 0, &mut &pdu[..]);
        }
        if tick > 60 {
            assert!(
                replicas.get(1).unwrap().position_at(now).is_within(truth.position, east(4).x),
                "tick {tick}"
            );
        }
        world.run(50);
    }
}
