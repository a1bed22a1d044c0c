//! A player's side.

mod reports;
mod view;

use bytemuck::Zeroable;

use self::reports::Reports;
use self::view::{CHANGED, CORRECTED, Slot, View};
use super::delivery::{self, Channel, is_after};
use super::schema::{Class, Schema};
use super::wire::{Identity, MIN_BODY_BYTES, Record};
use super::{CallError, ClientConfig, ClientEvent, ClientId, ConfigError, Object, ObjectId};
use crate::codec::{Reader, Writer};
use crate::math::{Fixed, Vec3};
use crate::mem::{Arena, total};
use crate::net::{ENTROPY_BYTES, Random};
use crate::state_sync::action::{self, Destination};
use crate::state_sync::reckon::{Model, Motion, Path};
use crate::time::{Duration, Instant};

const SEND_INTERVAL: Duration = Duration::from_millis(15);
/// The server takes a longer silence for an outage, in which the client's objects may have gone far.
const KEEP_ALIVE: Duration = Duration::from_millis(250);
const BODY_BYTES: usize = 256;

/// One player's view of a [`Server`](super::Server)'s objects.
///
/// On each pass of your loop, with a monotonic clock:
///
/// 1. pass every packet that came to [`handle_packet`](Self::handle_packet);
/// 2. drain [`poll_event`](Self::poll_event);
/// 3. call [`set_motion`](Self::set_motion) and [`spawn`](Self::spawn) for what the player does;
/// 4. drain [`poll_transmit`](Self::poll_transmit), and draw [`objects`](Self::objects).
pub struct Client<'m> {
    schema: Schema<'m>,
    view: View<'m>,
    reports: Reports<'m>,
    channel: Channel,
    /// Counts this client's spawns. It starts at random, to miss the ids of an earlier client with the same number.
    spawns: u32,
    next_round: Instant,
    next_keep_alive: Instant,
    has_datagram: bool,
    actions: action::Client<'m>,
}

impl ClientConfig<'_> {
    /// The size of the block that [`Client::new`] needs. It may have any alignment.
    pub const fn memory_bytes(&self) -> usize {
        let rules = &self.rules;
        total(&[
            Schema::memory(rules),
            View::memory(self),
            Reports::memory(rules),
            self.connection(0).memory_bytes(),
        ])
    }
}

impl<'m> Client<'m> {
    /// A client that begins to connect to its server. `memory` must hold [`ClientConfig::memory_bytes`], and `entropy`
    /// must be random: its keys come from it.
    pub fn new(
        config: &ClientConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        memory: &'m mut [u8],
    ) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::new(memory))
    }

    /// Like [`Client::new`], but allocates its own memory.
    #[cfg(feature = "std")]
    pub fn owned(config: &ClientConfig<'_>, entropy: [u8; ENTROPY_BYTES]) -> Result<Self, ConfigError> {
        Self::new_in(config, entropy, Arena::Heap)
    }

    fn new_in(
        config: &ClientConfig<'_>,
        entropy: [u8; ENTROPY_BYTES],
        mut arena: Arena<'m>,
    ) -> Result<Self, ConfigError> {
        config.check()?;
        let needed = config.memory_bytes();
        arena.holds(needed).then_some(()).ok_or(ConfigError::Memory { needed })?;
        Ok(Self::build(config, &entropy, &mut arena))
    }

    #[inline(never)]
    fn build(config: &ClientConfig<'_>, entropy: &[u8; ENTROPY_BYTES], arena: &mut Arena<'m>) -> Self {
        let mut random = Random::new(*entropy);
        Self {
            view: View::new(config, arena),
            schema: Schema::new(&config.rules, arena),
            reports: Reports::new(&config.rules, arena),
            channel: Channel::zeroed(),
            spawns: random.u64() as u32,
            next_round: Instant::ZERO,
            next_keep_alive: Instant::ZERO,
            has_datagram: false,
            actions: Self::connect(config, &mut random, arena),
        }
    }

    /// Out of line, so that it is built in place.
    #[inline(never)]
    fn connect(config: &ClientConfig<'_>, random: &mut Random, arena: &mut Arena<'m>) -> action::Client<'m> {
        action::Client::build(&config.connection(config.rules.fingerprint()), random.seed(), arena)
    }

    /// This client's id, while it is connected.
    pub fn id(&self) -> Option<ClientId> {
        self.actions.id()
    }

    /// The action client, for the clock, the status table, the traffic and the resume token.
    pub fn actions(&self) -> &action::Client<'m> {
        &self.actions
    }

    /// The same, to act and to leave. Packets and events go through this client.
    pub fn actions_mut(&mut self) -> &mut action::Client<'m> {
        &mut self.actions
    }

    /// An object that is in view: from its `Spawned` event until its `Despawned`.
    pub fn object(&self, now: Instant, id: ObjectId) -> Option<Object> {
        let index = self.view.index_of(id.0).filter(|&index| self.view.is_known(index))?;
        self.view.object(index, &self.schema, self.actions.server_time(now))
    }

    /// Every such object.
    pub fn objects(&self, now: Instant) -> impl Iterator<Item = Object> {
        self.objects_from(now, 0).map(|(_, object)| object)
    }

    /// The first such object at `index` of the table or later, and its index: for a loop that cannot hold an iterator.
    pub fn object_from(&self, now: Instant, index: usize) -> Option<(usize, Object)> {
        self.objects_from(now, index).next()
    }

    fn objects_from(&self, now: Instant, first: usize) -> impl Iterator<Item = (usize, Object)> {
        let (view, time) = (&self.view, self.actions.server_time(now));
        (first..view.used())
            .filter(|&index| view.is_known(index))
            .filter_map(move |index| Some((index, view.object(index, &self.schema, time)?)))
    }

    /// Spawns an object of this client's own, which shows at once. If the server refuses it, it is despawned.
    pub fn spawn(
        &mut self,
        now: Instant,
        kind: u8,
        motion: &Motion,
        state: &[u8],
    ) -> Result<ObjectId, CallError> {
        let (me, time) = (self.id().ok_or(CallError::NotNow)?, self.actions.server_time(now));
        let class = self.schema.class(kind)?;
        if class.spawn_reach < Fixed::ZERO {
            return Err(CallError::NotAllowed);
        } else if !motion.velocity.is_within(Vec3::ZERO, class.speed_limit(&self.schema)) {
            return Err(CallError::TooFast);
        }
        self.schema.check_state(state)?;
        let published =
            self.schema.describe(time, &self.schema.truth(time, motion)?.motion, class, class.owner_moves);
        self.reports.may_spawn().then_some(()).ok_or(CallError::Full)?;
        let id = loop {
            self.spawns = self.spawns.wrapping_add(1);
            let id = ObjectId::by_client(me, self.spawns).0;
            if self.view.index_of(id).is_none() {
                break id;
            }
        };
        let identity = Identity { id, kind, owner: ClientId::code(Some(me)) };
        let index = self.view.insert(identity, &published, 0).ok_or(CallError::Full)?;
        self.view.set_state(index, state);
        self.reports.add(id, &published, true);
        self.next_round = Instant::ZERO;
        Ok(ObjectId(id))
    }

    /// Sets the position and velocity of an object that this client moves. The object keeps that motion until the next
    /// call; calling every frame is fine.
    pub fn set_motion(&mut self, now: Instant, id: ObjectId, motion: &Motion) -> Result<(), CallError> {
        let index = self.own(id, |class| class.owner_moves)?;
        let truth = self.schema.truth(self.actions.server_time(now), motion)?;
        // A game that has yet to hear of a correction would undo it.
        if let Some(entry) = self.view.entry_mut(index).filter(|entry| entry.events & CORRECTED == 0) {
            entry.shown.jump(&truth);
        }
        Ok(())
    }

    /// Sets the state of an object that this client moves, if its kind has [`owner_sets_state`](super::Kind::owner_sets_state).
    pub fn set_state(&mut self, id: ObjectId, state: &[u8]) -> Result<(), CallError> {
        let index = self.own(id, |class| class.owner_moves && class.owner_sets_state)?;
        self.schema.check_state(state)?;
        if self.view.set_state(index, state) {
            self.reports.get(id.0).filter(|it| !it.is_pending).into_iter().for_each(|report| report.change());
        }
        Ok(())
    }

    fn own(&self, id: ObjectId, is_allowed: fn(&Class) -> bool) -> Result<usize, CallError> {
        let (me, index) =
            (self.id().ok_or(CallError::NotNow)?, self.view.find(id.0).ok_or(CallError::NotFound)?);
        let entry = self.view.entry(index).ok_or(CallError::NotFound)?;
        let is_own = entry.owner == ClientId::code(Some(me)) && is_allowed(self.schema.class(entry.kind)?);
        is_own.then_some(index).ok_or(CallError::NotAllowed)
    }

    /// Handles a packet from the server, and decrypts it in place.
    pub fn handle_packet(&mut self, now: Instant, packet: &mut [u8]) {
        if let Some(datagram) = self.actions.handle_packet(now, packet).filter(|it| it.sender.is_none()) {
            self.read(self.actions.server_time(now), &mut Reader::new(datagram.bytes));
        }
    }

    /// A datagram that cannot all be taken now is not acknowledged, so its records come again.
    #[inline(never)]
    fn read(&mut self, time: Instant, reader: &mut Reader<'_>) -> Option<()> {
        let (sequence, has_records) = (self.channel.read_header(reader)?, !reader.rest().is_empty());
        let mut is_whole = true;
        while !reader.rest().is_empty() {
            let record = Record::read(time, self.schema.format(), reader)?;
            let slot = *self.view.slots.get(record.key as usize)?;
            if slot.sequence == 0 || is_after(sequence, slot.sequence) {
                let id = record.identity.map_or(slot.id, |identity| identity.id);
                let is_repeat = slot.is_taken == 0 && slot.id == id && record.gone.is_some();
                if is_repeat || self.apply(time, id, &record).is_some() {
                    let is_taken = record.gone.is_none().into();
                    *self.view.slots.get_mut(record.key as usize)? = Slot { id, sequence, is_taken };
                } else {
                    is_whole = false;
                }
            }
        }
        is_whole.then(|| self.channel.acknowledge(sequence, has_records))
    }

    /// `None`, with nothing changed, if there is no space for it yet.
    fn apply(&mut self, time: Instant, id: u32, record: &Record<'_>) -> Option<()> {
        // The removal of an object that is out of sight has only the id.
        let (me, identity) = (ClientId::code(self.id()), record.identity.filter(|_| record.path.is_some()));
        let is_ours =
            |it: Identity| it.owner == me && self.schema.class(it.kind).is_ok_and(|it| it.owner_moves);
        if record.gone.is_none() && identity.is_some_and(is_ours) && !self.reports.has_space_for(id) {
            return None;
        }
        let index = match (self.view.find(id), identity, &record.path) {
            (Some(index), ..) => index,
            (None, Some(identity), Some((path, epoch))) => self.enter(time, identity, path, *epoch)?,
            _ => return Some(()),
        };
        let entry = self.view.entry_mut(index)?;
        let owner = identity.map_or(entry.owner, |it| it.owner);
        let class = self.schema.class(entry.kind).ok()?;
        let is_moved_here = owner == me && class.owner_moves && record.gone.is_none();
        let mut events = if core::mem::replace(&mut entry.owner, owner) == owner { 0 } else { CHANGED };
        let mut takes_state = true;
        if let Some((path, epoch)) = &record.path {
            let has_jumped = core::mem::replace(&mut entry.epoch, *epoch) != *epoch || record.gone.is_some();
            match self.reports.get(id).filter(|_| is_moved_here) {
                Some(report) if has_jumped => {
                    entry.shown.jump(path);
                    report.overrule(path);
                    events |= CORRECTED;
                }
                Some(report) => {
                    takes_state = !class.owner_sets_state;
                    report.confirm();
                }
                None if is_moved_here => {
                    entry.shown.jump(path);
                    self.reports.add(id, path, false);
                }
                None if has_jumped => entry.shown.jump(path),
                None if *path != entry.shown.path => entry.shown.follow(&self.schema, time, path),
                None => {}
            }
        }
        if !is_moved_here {
            self.reports.remove(id);
        }
        if record.state.is_some_and(|state| takes_state && self.view.set_state(index, state)) {
            events |= CHANGED;
        }
        match record.gone {
            Some(reason) => self.view.remove(index, reason),
            None if events != 0 => self.view.raise(index, events),
            None => {}
        }
        Some(())
    }

    /// A new shot is shown from where it was fired, and sped up until it catches up.
    #[inline(never)]
    fn enter(&mut self, time: Instant, identity: Identity, path: &Path, epoch: u8) -> Option<usize> {
        let is_new_shot =
            self.schema.class(identity.kind).ok()?.is_shot && time - path.start() < Duration::from_secs(1);
        let shown = if is_new_shot { &Path::new(Model::Rpw, time, &path.motion) } else { path };
        self.view.insert(identity, shown, epoch)
    }

    /// The next event for the game to handle.
    pub fn poll_event(&mut self, now: Instant) -> Option<ClientEvent<'_>> {
        if self.id().is_some()
            && let Some(event) = self.view.poll_event(&self.schema, self.actions.server_time(now))
        {
            return Some(event);
        }
        Some(match self.actions.poll_event(now)? {
            action::ClientEvent::Connected(me) => ClientEvent::Connected(me),
            action::ClientEvent::Closed(reason) => ClientEvent::Closed(reason),
            event => ClientEvent::Action(event),
        })
    }

    /// Writes the next packet for the server into `buffer`, which must hold [`MIN_PACKET_BYTES`](super::MIN_PACKET_BYTES).
    pub fn poll_transmit<'b>(&mut self, now: Instant, buffer: &'b mut [u8]) -> Option<&'b [u8]> {
        while let Some((to, len)) =
            self.actions.poll_transmit(now, buffer).map(|(to, packet)| (to, packet.len()))
        {
            if to == Destination::Server {
                return buffer.get(..len);
            }
        }
        let Self { schema, view, reports, channel, actions, has_datagram, .. } = self;
        let time = actions.server_time(now);
        if now >= self.next_round && actions.id().is_some() {
            reports.renew(view, schema, time);
            let has_reports =
                reports.plan((view, schema), channel, (time, delivery::resend_timeout(&actions.clock())));
            *has_datagram = has_reports || channel.owes_ack() || now >= self.next_keep_alive;
            self.next_round = now + SEND_INTERVAL;
        }
        core::mem::take(has_datagram).then_some(())?;
        actions.write_with(buffer, |connection, buffer| {
            connection.write_paced((&mut [0; BODY_BYTES], MIN_BODY_BYTES), buffer, |body| {
                let mut out = Writer::new(body);
                channel.write_header(&mut out);
                out.varint(view.slots.len() as u32);
                *has_datagram = reports.write((view, schema), channel, time, &mut out)
                    && out.remaining() < usize::from(MIN_BODY_BYTES);
                self.next_keep_alive = now + KEEP_ALIVE;
                out.finish()
            })
        })
    }

    /// When to poll again, if no packet comes first. It may be in the past.
    pub fn next_deadline(&self) -> Instant {
        let own = match self.id() {
            None => Instant::MAX,
            Some(_) if self.view.has_event() => Instant::ZERO,
            Some(_) => self.next_round,
        };
        own.min(self.actions.next_deadline())
    }
}

summary!(Client<'_>, |it| id: it.id());
