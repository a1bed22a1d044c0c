//! The connection by itself, with no protocol above it.

use std::vec::Vec;

use super::*;
use crate::auth::Key;
use crate::mem::Arena;
use crate::sim::{LinkProfile, Pipe};
use crate::time::{Duration, Instant};

const TUNING: Tuning = Tuning { round_micros: 20_000, is_eager: true };
const FROM: Address = Address([0; 24]);

/// Takes one client.
struct Server {
    peers: Peers<'static>,
    random: Random,
    /// How often the gate has begun to check a secret, which comes before any key exchange.
    checks: core::cell::Cell<u32>,
}

impl Host for Server {
    fn key(&self, _: &str) -> Option<Key> {
        self.checks.update(|count| count + 1);
        None
    }

    fn secret(&self, returning: &Returning<'_>) -> Result<[u8; 16], Refusal> {
        self.checks.update(|count| count + 1);
        self.peers.secret(returning)
    }

    fn admit(&mut self, applicant: &Applicant<'_>) -> Result<(), Refusal> {
        if let HelloKind::New = self.peers.resolve(applicant)? {
            self.peers.connect(0, applicant, (*b"hello!", TUNING), &mut self.random)?;
        }
        Ok(())
    }
}

fn ends(packet_bytes: u16) -> (Client<'static>, Gate<'static>, Server) {
    let (arena, mut random) = (&mut Arena::Heap, Random::new([1; 32]));
    let link = LinkParams { packet_bytes, receive_window: 512, rate: 50_000 };
    let (security, token, room) = (Security::Encrypted, "", "");
    let config =
        ClientConfig { security, server_key: None, key: None, token, ticket: &[], resume: None, room, link };
    let gate = Gate::new(arena, &GateConfig::new(), (0, None), &mut random);
    let server = Server { peers: Peers::new(arena, 1), random, checks: 0.into() };
    (Client::new(arena, &config, (0, &|_| {}), TUNING, [2; 32]), gate, server)
}

#[test]
fn a_stream_longer_than_its_offsets_comes_back_whole_over_a_bad_link() {
    let (mut client, mut gate, mut server) = ends(100);
    let link = LinkProfile {
        jitter: Duration::from_millis(20),
        loss: 0.2,
        duplication: 0.1,
        reordering: 0.1,
        ..Default::default()
    };
    let [mut up, mut down] = [1, 2].map(|seed| Pipe::new(link.clone(), seed));
    let (mut streams, mut buffer) = (Streams::new(&mut Arena::Heap, 2, 512, 512), [0; 100]);
    let sent: Vec<u8> = (0..70_000_u32).map(|it| (it % 251) as u8).collect();
    let (mut queued, mut echoed) = (0, Vec::<u8>::new());
    let take = |streams: &mut Streams<'_>, end, received: Received<'_>| {
        if let Received::Stream { segment, settled, .. } = received {
            streams.settle(end, settled.unwrap_or(0));
            streams.store(end, segment);
        }
    };
    for now in (1..300_000).step_by(20).map(Instant::from_millis) {
        while let Some(packet) = up.receive(now) {
            match server.peers.find(FROM, packet) {
                Some(slot) => server
                    .peers
                    .receive(now, slot, (packet, &mut None))
                    .into_iter()
                    .for_each(|it| take(&mut streams, 1, it)),
                None => gate.handle_packet(now, FROM, packet, &mut server),
            }
        }
        while let Some(packet) = down.receive(now) {
            match client.handle_packet(now, (packet, &mut None), None) {
                Some(Incoming::Data(received)) => take(&mut streams, 0, received),
                Some(Incoming::Accepted(welcome)) => assert_eq!(&welcome, b"hello!"),
                None => {}
            }
        }
        let next = crate::mem::clamped(&sent, queued, streams.remaining(0));
        queued += next.len() * usize::from(streams.push(0, |out| _ = out.bytes(next)));
        let echo = crate::mem::clamped(streams.unread(1), 0, streams.remaining(1)).to_vec();
        streams.push(1, |out| _ = out.bytes(&echo));
        streams.consume(1, echo.len());
        echoed.extend(streams.unread(0));
        streams.consume(0, usize::MAX);

        client.handshaker.advance(now).unwrap();
        while let Some(len) = client.transmit_handshake(&mut buffer) {
            up.send(now, &buffer[..len]);
        }
        gate.poll_transmit(&mut buffer).into_iter().for_each(|(_, packet)| down.send(now, packet));
        while let Some(len) = server.peers.transmit_notice(0, &mut buffer) {
            down.send(now, &buffer[..len]);
        }
        let own = client.resume_token().map(|_| &mut client.connection);
        let other = server.peers.is_confirmed(0).then(|| server.peers.connection_mut(0)).flatten();
        for (end, connection, pipe) in [(0, own, &mut up), (1, other, &mut down)] {
            let Some(connection) = connection else { continue };
            connection.begin_round(20_000, None);
            connection.ping_every(now, Duration::from_millis(100));
            while let Some(len) = connection.transmit(
                now,
                &mut buffer,
                (Some([streams.unacked(end), &[]]), streams.ack(end)),
                None,
            ) {
                pipe.send(now, &buffer[..len]);
            }
        }
    }
    assert!(echoed == sent, "{} bytes came back", echoed.len());
}

#[test]
fn an_unproven_address_costs_no_key_exchange() {
    let (mut client, mut gate, mut server) = ends(1200);
    let (now, mut buffer) = (Instant::from_secs(1), [0; MAX_PACKET_BYTES]);
    client.handshaker.advance(now).unwrap();
    let len = client.transmit_handshake(&mut buffer).unwrap();
    gate.handle_packet(now, FROM, &buffer[..len], &mut server);
    let (_, challenge) = gate.poll_transmit(&mut buffer).unwrap();
    assert_eq!(challenge.len(), len);
    client.handle_packet(now, (challenge, &mut None), None);
    let len = client.transmit_handshake(&mut buffer).unwrap();

    gate.handle_packet(now, Address::link(1), &buffer[..len], &mut server);
    gate.handle_packet(now + Duration::from_secs(11), FROM, &buffer[..len], &mut server);
    gate.handle_packet(now + Duration::from_millis(1 << 32), FROM, &buffer[..len], &mut server);
    assert_eq!((server.checks.get(), gate.has_answer()), (0, false));
    gate.handle_packet(now, FROM, &buffer[..len], &mut server);
    assert_eq!((server.checks.get(), server.peers.owes_notice(0)), (1, true));
}
