//! A small game on a client, which records all that it is told.

use tickwire::state_sync::action::*;
use tickwire::time::Instant;

/// A machine's clock, as a function of the true time in milliseconds.
#[derive(Clone, Copy)]
pub struct Clock {
    pub origin_micros: u64,
    pub drift_ppm: i64,
}

impl Clock {
    pub fn at(self, ms: u64) -> Instant {
        let drifted = ms as i64 * self.drift_ppm / 1000;
        Instant::from_micros((self.origin_micros + ms * 1000).strict_add_signed(drifted))
    }
}

/// An action that began to show. Its payload begins with `value`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Started {
    /// The true time.
    pub at: u64,
    pub actor: Option<ClientId>,
    pub id: ActionId,
    pub kind: u8,
    pub policy: Policy,
    pub timing: Timing,
    pub is_replay: bool,
    pub value: u32,
}

impl Started {
    pub fn new(at: u64, action: &Action) -> Self {
        let Action { actor, id, kind, policy, timing, is_replay, payload, .. } = *action;
        Self { at, actor, id, kind, policy, timing, is_replay, value: value_of(payload) }
    }
}

pub fn value_of(payload: &[u8]) -> u32 {
    payload.first_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes))
}

/// The game's whole logic. Small values become digits, so a state shows which actions made it, and in what order.
pub fn apply(state: u64, value: u32) -> u64 {
    (state * 10 + u64::from(value)) % 1_000_000_007
}

/// Changes a packet on its way to a destination, or, with `None`, on its way in.
pub type Meddler = Box<dyn FnMut(Option<Destination>, &mut Vec<u8>)>;

pub struct Player {
    pub client: Client<'static>,
    pub clock: Clock,
    /// It looks at the network this often. With `None` it sleeps until a packet or its deadline.
    pub tick_ms: Option<u64>,
    pub is_frozen: bool,
    pub meddler: Option<Meddler>,
    pub state: u64,
    pub started: Vec<Started>,
    /// The events that borrow nothing.
    pub events: Vec<ClientEvent<'static>>,
    /// The id, the kind and the code of each.
    pub refusals: Vec<(ActionId, u8, u8)>,
    pub datagrams: Vec<(Option<ClientId>, Vec<u8>)>,
}

impl Player {
    pub fn new(client: Client<'static>, clock: Clock) -> Self {
        let (started, events, refusals, datagrams) = Default::default();
        Self {
            client,
            clock,
            tick_ms: None,
            is_frozen: false,
            meddler: None,
            state: 0,
            started,
            events,
            refusals,
            datagrams,
        }
    }

    pub fn receive(&mut self, ms: u64, mut packet: Vec<u8>) {
        self.meddle(None, &mut packet);
        if let Some(datagram) = self.client.handle_packet(self.clock.at(ms), &mut packet) {
            self.datagrams.push((datagram.sender, datagram.bytes.to_vec()));
        }
    }

    pub fn meddle(&mut self, to: Option<Destination>, packet: &mut Vec<u8>) {
        if let Some(meddler) = &mut self.meddler {
            meddler(to, packet);
        }
    }

    pub fn play(&mut self, ms: u64) {
        use ClientEvent::*;
        let me = self.me();
        while let Some(event) = self.client.poll_event(self.clock.at(ms)) {
            match event {
                Save(buffer) => buffer.copy_from_slice(&self.state.to_le_bytes()),
                Load(saved) => self.state = u64::from_le_bytes(saved.try_into().unwrap()),
                Start(action) => {
                    if me.is_some() && action.actor == me {
                        self.state = apply(self.state, value_of(action.payload));
                    }
                    self.started.push(Started::new(ms, &action));
                }
                Connected(id) => self.events.push(Connected(id)),
                Confirmed(id) => self.events.push(Confirmed(id)),
                Refused { id, kind, code, .. } => self.refusals.push((id, kind, code)),
                Switched(policy) => self.events.push(Switched(policy)),
                PeerJoined(id) => self.events.push(PeerJoined(id)),
                PeerChanged(id) => self.events.push(PeerChanged(id)),
                PeerLeft(id) => self.events.push(PeerLeft(id)),
                Closed(reason) => self.events.push(Closed(reason)),
                other => panic!("{other:?}"),
            }
        }
    }

    /// The number that it was given, even after it has left.
    pub fn me(&self) -> Option<ClientId> {
        if let Some(ClientEvent::Connected(id)) = self.events.first() { Some(*id) } else { None }
    }

    pub fn closed(&self) -> Option<CloseReason> {
        if let Some(ClientEvent::Closed(reason)) = self.events.last() { Some(*reason) } else { None }
    }

    /// The values of the actions that began here, replays included.
    pub fn values(&self) -> Vec<u32> {
        self.started.iter().map(|started| started.value).collect()
    }

    pub fn count(&self, event: ClientEvent) -> usize {
        self.events.iter().filter(|other| **other == event).count()
    }
}
