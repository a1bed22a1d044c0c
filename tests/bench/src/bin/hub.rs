//! `ROOMS` four-player rooms connect to a hub and play on virtual time. The hub wakes for each player's packets.

use tickwire::frame_sync::{Address, MAX_PACKET_BYTES, RelayEvent, RoomConfig, Session, SessionConfig};
use tickwire::net::Security;
use tickwire::time::Instant;
use tickwire_bench::arguments::Arguments;
use tickwire_bench::checksum::Checksum;
use tickwire_bench::entropy;
use tickwire_bench::frame_sync::STATE_BYTES;
use tickwire_bench::meter::{HeapMark, measure, report};
use tickwire_host::relay::{EventKind, Hub, HubConfig};

const SEATS: usize = 4;
const STEP_MICROS: usize = 25_000;
/// Long enough for every room to take a snapshot.
const STEPS: usize = 520;

fn main() {
    let (rooms, heap): (usize, _) = (Arguments::of_process().required("ROOMS"), HeapMark::set());
    let mut hub = Hub::new(&HubConfig::new()).expect("the defaults are valid");
    let player = |number: usize| {
        let name = format!("room {}", number / SEATS);
        let mut config = SessionConfig::new(RoomConfig::new(1, 2, STATE_BYTES as u32));
        (config.room_name, config.room.seats, config.security) = (&name, SEATS as u8, Security::Plain);
        (Session::owned(&config, entropy(number)).expect("the settings are valid"), Checksum::default())
    };
    let mut players: Vec<_> = (0..rooms * SEATS).map(player).collect();
    let (count, mut buffer, mut snapshots) = (players.len(), [0; MAX_PACKET_BYTES], 0);
    measure(|| {
        for turn in 0..STEPS * count {
            let (now, number) = (Instant::from_micros((turn * STEP_MICROS / count) as u64), turn % count);
            let (session, game) = &mut players[number];
            session.update(now, game);
            while let Some(packet) = session.poll_transmit(now, &mut buffer) {
                hub.handle_packet(now, Address::link(number as u32), packet);
            }
            hub.advance(now);
            while let Some((to, packet)) = hub.poll_transmit() {
                players[to.to_link().expect("all are links") as usize].0.handle_packet(now, packet);
            }
            while let Some(event) = hub.poll_event() {
                snapshots += usize::from(matches!(
                    event.kind,
                    EventKind::Relay { event: RelayEvent::Snapshot { .. }, .. }
                ));
            }
        }
    });
    assert_eq!(snapshots, rooms);
    report("memory", heap.peak_growth());
}
