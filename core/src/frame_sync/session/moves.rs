//! What a session does when its room can move, to another player or to another node of a cluster.

use super::direct::Direct;
use super::migration::{Migration, Standing};
use super::rollback::LoadState;
use super::search::Intent;
use super::state::State;
use super::{Hooks, Session, SessionConfig};
use crate::frame_sync::error::{CloseReason, Refusal};
use crate::frame_sync::log::RoomState;
use crate::frame_sync::wire::broadcast::{Broadcast, BroadcastKey};
use crate::frame_sync::wire::migration::{Call, Lineage};
use crate::mem::Arena;
use crate::net::{Address, DropReason, ENTROPY_BYTES, Header};
use crate::time::Instant;

impl Session<'_> {
    pub(super) const HOOKS: &'static Hooks = &Hooks {
        on_accepted: |session, is_clustered| {
            session.reconnect();
            session.enter_cluster(is_clustered);
        },
        on_refusal: |session, now, refusal| session.outlives(now, refusal),
        on_redirect: |session, now, packet| session.on_redirect(now, packet),
        on_datagram: |session, bytes| session.on_datagram(bytes),
        on_opening: |session, start| session.on_opening(start),
        on_record: |migration, record, bytes| migration.read(record, bytes),
        follow_new_relay: |session| session.follow_new_relay(),
        look_for_host: |session, round, has_left| session.look_for_host(round, has_left),
    };

    /// Takes up a connection to another host, if the new one is that.
    fn reconnect(&mut self) {
        let intent =
            self.migration.iter_mut().flatten().find_map(|migration| migration.on_accepted(&mut self.link));
        let Some(intent) = intent else { return };
        self.inputs.reconnect();
        self.direct.iter_mut().flatten().for_each(Direct::reconnect);
        self.checkpoints.reconnect(&mut self.rollback.saves, &mut self.link);
        self.is_blocked = false;
        if intent != Intent::Resume {
            self.restart();
            self.inputs.begin_game();
        }
        if intent == Intent::Switch {
            self.rollback.forget_game();
            self.rollback.timeline.room.durable = None;
        }
    }

    /// Follows an accept. A session that could move only through a cluster drops the means to, if this is none.
    fn enter_cluster(&mut self, is_clustered: bool) {
        let Some(Some(roaming)) = self.roaming.first_mut() else { return };
        let follows = roaming.on_accepted(is_clustered, &mut self.link.client);
        for migration in &mut self.migration {
            match migration {
                Some(migration) if follows => migration.directory.set_clustered(),
                _ => _ = migration.take_if(|it| !it.is_of_node()),
            }
        }
    }

    /// Whether the session goes on after a refusal, by connecting elsewhere.
    fn outlives(&mut self, now: Instant, refusal: Refusal) -> bool {
        let is_learner = |it: &Migration<'_>| !it.directory.learners.among(self.inputs.seats).is_empty();
        let is_new = !self.state.is_live() || self.migration().is_some_and(is_learner);
        let Self { roaming, migration, link, .. } = self;
        let mut migration = migration.iter_mut().flatten().next();
        let roaming = roaming.iter_mut().flatten().next();
        roaming
            .and_then(|it| it.on_refusal(now, (refusal, is_new), migration.as_deref_mut(), &mut link.client))
            .unwrap_or_else(|| migration.is_some_and(|it| it.on_refusal(now, refusal, link)))
    }

    fn on_redirect(&mut self, now: Instant, packet: &[u8]) {
        let (client, migration) = (&mut self.link.client, self.migration.iter_mut().flatten().next());
        client.traffic.count_received(packet.len());
        let roaming = self.roaming.iter_mut().flatten().next().ok_or(DropReason::Malformed);
        let result = roaming.and_then(|it| it.on_redirect(now, packet, migration, client));
        client.traffic.count_result(result);
    }

    fn on_datagram(&mut self, bytes: &[u8]) {
        self.roaming.iter_mut().flatten().for_each(|it| _ = it.on_datagram(bytes, &mut self.link.client));
        if let (Some(call), standing, Some(Some(migration))) =
            (Call::read(bytes), self.standing(), self.migration.first_mut())
        {
            migration.on_call(call, &standing, &mut self.link);
        }
    }

    fn on_opening(&mut self, start: Option<Lineage>) {
        if let Some(Some(migration)) = self.migration.first_mut()
            && migration.open(start)
        {
            self.events.rewound.fill(Some(migration.durable));
            self.rollback.forget_game();
        }
    }

    /// A new relay has said that its log is whole up to here, so what it lacks can be sent again.
    fn follow_new_relay(&mut self) {
        if self.migration_mut().is_some_and(Migration::follow) {
            self.link.is_gated = false;
            if !matches!(self.rollback.load_state(), LoadState::Awaiting) {
                self.inputs.resend(&self.rollback.timeline, &mut self.link);
            }
            self.lobby.iter_mut().for_each(|lobby| lobby.reconnect(&mut self.link));
            self.link.hurry();
            self.ticker.pacer.seek();
        }
    }

    fn standing(&self) -> Standing {
        let is_loaded = !matches!(
            self.rollback.load_state(),
            LoadState::Awaiting | LoadState::Downloading(_) | LoadState::Lost
        );
        Standing {
            seat: self.inputs.seats.lowest(),
            next_input: self.inputs.next_frame(),
            can_resume: is_loaded && !self.checkpoints.wants_reload(),
            is_live: self.state.is_live(),
            is_leaving: self.state.is_leaving(),
        }
    }

    /// Gives migration its round, and says whether there is anyone to connect to.
    fn look_for_host(&mut self, round: (Instant, u32), has_left: bool) -> bool {
        let (room, standing) = (self.rollback.room(), self.standing());
        let Some(Some(migration)) = self.migration.first_mut() else { return false };
        // What the relay has had acknowledged must be read before it is reported.
        let may_search =
            !self.is_blocked && !self.state.is_connecting() && (!has_left || migration.is_dismissed);
        let due = migration.begin_round(round, (room, may_search.then_some(standing)), &mut self.link);
        for roaming in self.roaming.iter_mut().flatten() {
            roaming.begin_round(round, (room, due), migration, &mut self.link.client);
        }
        self.events.is_silent |= migration.is_silent(&self.link);
        if !migration.is_following() {
            self.ticker.pacer.open(room.playable(), true);
        }
        let has_candidates = migration.has_candidates();
        if migration.has_given_up(room) {
            self.close(CloseReason::NoAnswer);
        }
        has_candidates
    }
}

/// What a [`Node`](crate::frame_sync::Node) asks of its session.
impl<'m> Session<'m> {
    /// A session that connects to `host`. `config` and `arena` have been checked.
    pub(crate) fn of_node(
        config: &SessionConfig<'_>,
        host: Address,
        entropy: [u8; ENTROPY_BYTES],
        arena: &mut Arena<'m>,
    ) -> Self {
        Self::build(config, (host, Some(Self::HOOKS)), entropy, arena)
    }

    pub(crate) fn handle_announcement(&mut self, now: Instant, from: Address) {
        let (now, room) = (self.clock.read(now), self.rollback.room());
        self.migration
            .iter_mut()
            .flatten()
            .for_each(|it| it.on_announcement(now, from, room, &mut self.link));
    }

    #[inline(never)]
    pub(crate) fn handle_broadcast(&mut self, now: Instant, key: &BroadcastKey, packet: &[u8]) -> Option<()> {
        let now = self.clock.read(now);
        self.take_answer();
        self.rollback.reconsider();
        let migration = self
            .migration()
            .filter(|it| it.is_following() && self.rollback.is_reading_log() && !self.state.is_closed())?;
        let known = migration.tail.received(self.link.inbox.len())?;
        let broadcast = Broadcast::read(packet, key, (self.room().seed, known))?;
        let segment = self.link.receive_broadcast(broadcast.ack_of(self.seats().lowest()?)?, broadcast.log);
        self.link.client.traffic.count_received(packet.len());
        self.handle_segment(now, segment, true);
        Some(())
    }

    pub(crate) fn room(&self) -> &RoomState<'m> {
        self.rollback.room()
    }

    pub(crate) fn is_direct(&self, from: Address, packet: &[u8]) -> bool {
        let id = Header::read(packet).map(|header| header.id);
        self.direct.iter().flatten().zip(id).any(|(direct, id)| direct.has_path(from, id))
    }

    pub(crate) fn switch_to(&mut self, now: Instant, host: Address) {
        let now = self.clock.read(now);
        self.migration
            .iter_mut()
            .flatten()
            .for_each(|migration| migration.switch_to(now, host, &mut self.link));
    }

    /// Leaves without a word, to join another room later.
    pub(crate) fn abandon(&mut self) {
        self.migration.iter_mut().flatten().for_each(|migration| migration.abandon(&mut self.link));
        self.link.client.disconnect();
        self.restart();
        self.state = State::Connecting;
    }

    /// Whether its relay is silent, and it has no place in the room that an heir would keep.
    pub(crate) fn is_orphaned(&self) -> bool {
        let has_place =
            self.migration().is_some_and(Migration::has_entered) && !self.roster().heirs.is_empty();
        !has_place && !self.link.client.connection.is_heard()
    }
}
