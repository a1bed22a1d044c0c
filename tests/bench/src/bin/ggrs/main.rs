//! A full mesh of GGRS sessions plays on virtual time: `dense|sparse PLAYERS FRAMES HZ [DELAY_MICROS [CSV]]` or
//! `sweep PLAYERS IS_ROUGH`.

mod sweep;

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::rc::Rc;

use ggrs::{
    Config, GgrsRequest, Message, NonBlockingSocket, P2PSession, PlayerType, PredictRepeatLast,
    SessionBuilder, SessionState,
};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tickwire_bench::arguments::{Arguments, refuse};
use tickwire_bench::frame_sync::{Mixer, STATE_BYTES, Script, Wire};
use tickwire_bench::meter::{HeapMark, measure, report};

const PREDICTION_WINDOW: usize = 8;
const MAX_HANDSHAKE_TICKS: u64 = 600;

thread_local! {
    static NOW_MICROS: Cell<u64> = const { Cell::new(0) };
}

/// Stands in for the C library's function. GGRS reads the clock itself, and its timers must see virtual time.
///
/// # Safety
///
/// `time` must be valid for a write.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: *mut libc::timespec) -> libc::c_int {
    if clock == libc::CLOCK_PROCESS_CPUTIME_ID {
        return unsafe { libc::syscall(libc::SYS_clock_gettime, clock, time) } as libc::c_int;
    }
    let micros = NOW_MICROS.get() as i64;
    unsafe { time.write(libc::timespec { tv_sec: micros / 1_000_000, tv_nsec: micros % 1_000_000 * 1000 }) };
    0
}

trait Input:
    Copy + Default + PartialEq + Serialize + DeserializeOwned + TryFrom<u32> + Into<u32> + 'static
{
}
impl Input for u16 {}
impl Input for u32 {}

struct Rules<I>(PhantomData<I>);

impl<I: Input> Config for Rules<I> {
    type Input = I;
    type InputPredictor = PredictRepeatLast;
    type State = [u8; STATE_BYTES];
    type Address = usize;
}

/// Encodes as GGRS's own UDP socket does.
struct Socket {
    player: usize,
    wires: Rc<[RefCell<Wire>]>,
}

impl NonBlockingSocket<usize> for Socket {
    fn send_to(&mut self, message: &Message, to: &usize) {
        let packet = bincode::serialize(message).expect("a message can be encoded");
        self.wires[*to].borrow_mut().send(NOW_MICROS.get(), self.player, &packet);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        let (mut wire, mut messages) = (self.wires[self.player].borrow_mut(), Vec::new());
        while let Some((_, sender, packet)) = wire.receive(NOW_MICROS.get()) {
            messages.push((sender, bincode::deserialize(packet).expect("a packet can be decoded")));
        }
        messages
    }
}

fn main() {
    let mut arguments = Arguments::of_process();
    let sparse_saving = match arguments.required::<String>("WORK").as_str() {
        "dense" => false,
        "sparse" => true,
        "sweep" => return tickwire_bench::sweep::run(&mut arguments, sweep::play),
        other => refuse(&format!("there is no work called {other:?}")),
    };
    let script = Script::new(&mut arguments);
    match script.input_bytes {
        2 => play::<u16>(&script, sparse_saving),
        _ => play::<u32>(&script, sparse_saving),
    }
}

fn play<I: Input>(script: &Script, sparse_saving: bool) {
    let wires: Rc<[_]> = (0..script.players).map(|_| RefCell::new(Wire::new(script.delay_micros))).collect();
    let mut games: Vec<_> = (0..script.players).map(|_| Mixer::new(script)).collect();
    // The first line of output allocates a buffer, which is none of GGRS's.
    report("players", script.players);
    let heap = HeapMark::set();
    let session = |player| {
        builder::<I>(script, player)
            .with_max_prediction_window(PREDICTION_WINDOW)
            .with_sparse_saving_mode(sparse_saving)
            .start_p2p_session(Socket { player, wires: wires.clone() })
            .expect("the settings are valid")
    };
    let mut sessions: Vec<_> = (0..script.players).map(session).collect();

    let mut ticks = 0;
    let mut tick = || {
        ticks += 1;
        assert!(ticks < u64::from(script.frames) + MAX_HANDSHAKE_TICKS, "the game is stuck");
        NOW_MICROS.set(ticks * 1_000_000 / u64::from(script.tick_hz));
    };
    while sessions.iter().any(|session| session.current_state() != SessionState::Running) {
        tick();
        sessions.iter_mut().for_each(P2PSession::poll_remote_clients);
    }
    wires.iter().for_each(|wire| wire.borrow_mut().reset_counters());

    let (mut updates, mut frames_ahead) = (0, 0);
    measure(|| {
        while sessions.iter().any(|session| session.confirmed_frame() < script.frames as i32) {
            tick();
            for (player, (session, game)) in sessions.iter_mut().zip(&mut games).enumerate() {
                update(script, player, session, game);
                updates += 1;
                frames_ahead += i64::from(session.current_frame() - session.confirmed_frame() - 1);
            }
        }
    });
    report("memory", heap.peak_growth() / script.players);
    report("steps", script.verify(games.iter()));
    // One player sends each packet and another receives it.
    report("bytes", wires.iter().map(|wire| 2 * wire.borrow().bytes).sum::<u64>());
    report("packets", wires.iter().map(|wire| 2 * wire.borrow().packets).sum::<u64>());
    report("frames_ahead", frames_ahead as f64 / f64::from(updates));
}

fn builder<I: Input>(script: &Script, local: usize) -> SessionBuilder<Rules<I>> {
    let build = || {
        let builder =
            SessionBuilder::new().with_num_players(script.players)?.with_fps(script.tick_hz.into())?;
        (0..script.players).try_fold(builder, |builder, player| {
            let kind = if player == local { PlayerType::Local } else { PlayerType::Remote(player) };
            builder.add_player(kind, player)
        })
    };
    build().expect("the settings are valid")
}

fn update<I: Input>(script: &Script, player: usize, session: &mut P2PSession<Rules<I>>, game: &mut Mixer) {
    let input =
        I::try_from(script.input(session.current_frame() as u32, player)).ok().expect("the input fits");
    session.add_local_input(player, input).expect("the player is local");
    for request in session.advance_frame().expect("the session is running") {
        match request {
            GgrsRequest::SaveGameState { cell, frame } => cell.save(frame, Some(game.state), None),
            GgrsRequest::LoadGameState { cell, .. } => game.state = cell.load().expect("it was saved"),
            GgrsRequest::AdvanceFrame { inputs } => {
                game.step(inputs.iter().map(|(input, _)| (*input).into()))
            }
        }
    }
    session.events().for_each(drop);
}
