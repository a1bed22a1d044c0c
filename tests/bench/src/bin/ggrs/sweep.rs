//! A full mesh plays a room of the latency sweep. Each path is two of the room's legs, end to end.

use std::cell::RefCell;
use std::rc::Rc;

use ggrs::{Message, NonBlockingSocket, SessionState};
use tickwire::sim::Pipe;
use tickwire::time::Instant;
use tickwire_bench::frame_sync::Mixer;
use tickwire_bench::sweep::Room;

use crate::{MAX_HANDSHAKE_TICKS, NOW_MICROS, builder, update};

/// Wide enough that nobody stalls, which would hide prediction.
const PREDICTION_WINDOW: usize = 16;

struct Socket {
    player: usize,
    /// By sender, then by receiver.
    paths: Rc<RefCell<Vec<Vec<[Pipe; 2]>>>>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let packet = bincode::serialize(message).expect("a message can be encoded");
        self.paths.borrow_mut()[self.player][*to][0].send(Instant::from_micros(NOW_MICROS.get()), &packet);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let (now, mut messages) = (Instant::from_micros(NOW_MICROS.get()), Vec::new());
        for (sender, paths) in self.paths.borrow_mut().iter_mut().enumerate() {
            let [first, second] = &mut paths[self.player];
            while let halfway = first.next_deadline()
                && let Some(packet) = first.receive(now)
            {
                second.send(halfway, packet);
            }
            while let Some(packet) = second.receive(now) {
                messages.push((sender, bincode::deserialize(packet).expect("a packet can be decoded")));
            }
        }
        messages
    }
}

pub fn play(room: &mut Room) -> Vec<Mixer> {
    NOW_MICROS.set(0);
    let (players, frames, tick_hz) = (room.script.players, room.script.frames, room.script.tick_hz);
    let paths = (0..players).map(|_| (0..players).map(|_| [room.leg(), room.leg()]).collect()).collect();
    let paths = Rc::new(RefCell::new(paths));
    let session = |player| {
        let builder = builder::<u16>(&room.script, player).with_max_prediction_window(PREDICTION_WINDOW);
        builder.start_p2p_session(Socket { player, paths: paths.clone() }).expect("the settings are valid")
    };
    let mut sessions: Vec<_> = (0..players).map(session).collect();
    let mut games: Vec<_> = (0..players).map(|_| Mixer::new(&room.script)).collect();
    let mut phases: Vec<_> = (0..players)
        .map(|player| (u64::from(room.rng.below(1_000_000 / u32::from(tick_hz))), player))
        .collect();
    phases.sort_unstable();

    for tick in 0..u64::from(frames) + MAX_HANDSHAKE_TICKS {
        if sessions.iter().all(|session| session.confirmed_frame() >= frames as i32) {
            return games;
        }
        // All begin within one tick, which is the best that GGRS's time synchronisation could reach.
        let is_running = sessions.iter().all(|session| session.current_state() == SessionState::Running);
        for &(phase, player) in &phases {
            NOW_MICROS.set(tick * 1_000_000 / u64::from(tick_hz) + phase);
            let session = &mut sessions[player];
            if is_running {
                let frame = session.current_frame();
                update(&room.script, player, session, &mut games[player]);
                assert_eq!(session.current_frame(), frame + 1, "a player stalled");
                room.count_tick((frame - session.confirmed_frame()) as u32);
            } else {
                session.poll_remote_clients();
            }
        }
    }
    panic!("the game is stuck")
}
