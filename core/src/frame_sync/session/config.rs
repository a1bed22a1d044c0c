//! A client's own settings, and the memory that follows from them.

use crate::auth::Key;
use crate::features::{ADAPTIVE, CLUSTER, DIRECT, MIGRATION, RECORDING};
use crate::frame_sync::config::{MAX_LOCAL_SEATS, MAX_SETTINGS_BYTES, RoomConfig};
use crate::frame_sync::error::{ConfigError, Setting};
use crate::frame_sync::log::RoomState;
use crate::frame_sync::wire::cluster::Notice;
use crate::frame_sync::wire::inputs::Layout;
use crate::frame_sync::wire::message::{SEEK_BYTES, VOTE_BYTES};
use crate::mem::{larger, smaller};
use crate::net::{
    ClientConfig, DATAGRAM_OVERHEAD_BYTES, LinkParams, MAX_NAME_BYTES, MAX_PACKET_BYTES, MAX_TICKET_BYTES,
    MAX_WINDOW, MIN_CLEAR_PACKET_BYTES, MIN_PACKET_BYTES, PrivateKey, PublicKey, ResumeToken, Security,
};

/// Holds the relay's introduction of another player.
const LEAST_DIRECT_PACKET_BYTES: u32 = 80;

/// Holds a relay's notice of the room's name and a cluster's nodes.
const LEAST_CLUSTER_PACKET_BYTES: u16 = 544;
const _: () = assert!(Notice::MAX_BYTES + DATAGRAM_OVERHEAD_BYTES <= LEAST_CLUSTER_PACKET_BYTES as usize);

/// The longest name of a queue for quick match. The relay adds to it to name a room.
pub const MAX_QUEUE_BYTES: usize = 51;

/// The settings of a [`Session`](super::Session). `Debug` hides the key, the ticket and the tokens.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct SessionConfig<'a> {
    /// The room's rules, if this client creates the room; otherwise the largest room that it can join.
    pub room: RoomConfig<'a>,
    /// Which room, on a relay that has many: up to 64 bytes. Anyone on the path can read it. Default
    /// (empty): the connect token's room, if there is one.
    pub room_name: &'a str,
    /// Whether to join any open room with exactly the same rules and `settings`, or else to make one. `room_name` then
    /// names a queue, of up to 51 bytes, and [`Session::room_name`](super::Session::room_name) tells the room. Default
    /// false.
    #[doc(alias = "matchmaking")]
    pub quick_match: bool,
    /// Whether the game's loop sends each packet to [`Session::node_address`](super::Session::node_address), so that
    /// the session can follow its room through a cluster. It needs encryption, and a `packet_bytes` of 544 or more, as
    /// a quick match does. Default false.
    pub follows_cluster: bool,
    /// Players on this connection: up to 8, or 0 for a spectator. Default 1.
    #[doc(alias = "couch co-op", alias = "spectator")]
    pub local_seats: u8,
    /// Input delay in frames: less than the input window. Each frame of delay removes one frame of prediction. Default
    /// 0.
    pub input_delay: u8,
    /// Set this above `input_delay` for automatic input delay, which follows the ping within the two limits. Default 0.
    #[doc(alias = "automatic input delay")]
    pub max_input_delay: u8,
    /// How many frames of latency the automatic input delay leaves to prediction. Default 2.
    pub prediction_budget: u8,
    /// The bits of an input that are buttons, so that a tap between two ticks is kept even while a stick moves. The
    /// other bits are always the latest. Default (empty): any input that is set and replaced between two ticks is still
    /// sent once.
    pub buttons: &'a [u8],
    /// Maximum prediction, in frames past the last frame with all inputs. 0 is lockstep. The default and maximum is twice
    /// [`RoomConfig::window`]. A machine that is too slow for its rollbacks predicts less by itself.
    #[doc(alias = "lockstep", alias = "prediction window")]
    pub max_prediction: u16,
    /// States kept for rollback: 2 to 255. More slots mean fewer resimulated frames. Default 8 on a 64-bit machine, and
    /// otherwise 4.
    pub save_slots: u8,
    /// The maximum extra frames that one update runs while catching up. Default 16.
    pub step_budget: u16,
    /// Drift correction: whether ticks may be up to 2% longer or shorter, to follow the relay's clock. Default true.
    #[doc(alias = "drift correction", alias = "time sync")]
    pub trim: bool,
    /// Whether to also send inputs peer to peer, to players who opt in too, for lower latency. Those players learn this
    /// client's IP address. It needs a `packet_bytes` of 80 or more, and a loop that serves
    /// [`Session::poll_direct`](super::Session::poll_direct). Default false.
    #[doc(alias = "peer-to-peer", alias = "hole punching")]
    pub direct_inputs: bool,
    /// The maximum packet size (MTU) in either direction: 32 to 1200, or from 28 if not encrypted. Default 1200. If the
    /// path drops packets of that size, both ends try smaller ones.
    #[doc(alias = "MTU")]
    pub packet_bytes: u16,
    /// Bandwidth limit in bytes per second, each way: at least 32 for each tick. Default 250,000.
    #[doc(alias = "bandwidth")]
    pub link_rate: u32,
    /// How packets are protected. The session never falls back to a weaker mode. Default encrypted.
    pub security: Security,
    /// The relay's public key, to pin it. Default: the connect token's, or else any key, which stops eavesdroppers but
    /// not impostors.
    pub relay_key: Option<PublicKey>,
    /// A connect token from the game's backend, if the relay asks for one. Default empty.
    pub token: &'a str,
    /// The room's key, if it has one.
    pub key: Option<Key>,
    /// Up to 2048 bytes for the server's own code to check before it admits this client.
    pub ticket: &'a [u8],
    /// The resume token of an earlier session, to reconnect to its seats.
    #[doc(alias = "reconnect")]
    pub resume: Option<ResumeToken>,
    /// Whether the game gets [`Request::Record`](crate::frame_sync::Request::Record). Default false.
    pub record: bool,
    /// A [`Node`](crate::frame_sync::Node) sets these.
    pub(crate) part: Part,
    pub(crate) shared_medium: bool,
    pub(crate) private_key: PrivateKey,
}

/// What a session does if its room's host is lost.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    None,
    Follower,
    Heir,
}

summary!(SessionConfig<'_>, |it|
    room: it.room, room_name: it.room_name, quick_match: it.quick_match, follows_cluster: it.follows_cluster,
    local_seats: it.local_seats, input_delay: it.input_delay,
    max_input_delay: it.max_input_delay, prediction_budget: it.prediction_budget, buttons: it.buttons,
    max_prediction: it.max_prediction, save_slots: it.save_slots, step_budget: it.step_budget, trim: it.trim,
    direct_inputs: it.direct_inputs,
    packet_bytes: it.packet_bytes, link_rate: it.link_rate, security: it.security, relay_key: it.relay_key,
    token_bytes: it.token.len(), key: it.key, ticket_bytes: it.ticket.len(),
    resume: it.resume, record: it.record,
);

impl<'a> SessionConfig<'a> {
    /// The defaults for one player.
    pub const fn new(room: RoomConfig<'a>) -> Self {
        Self {
            room,
            room_name: "",
            quick_match: false,
            follows_cluster: false,
            local_seats: 1,
            input_delay: 0,
            max_input_delay: 0,
            prediction_budget: 2,
            buttons: &[],
            max_prediction: u16::MAX,
            save_slots: if size_of::<usize>() == 8 { 8 } else { 4 },
            step_budget: 16,
            trim: true,
            direct_inputs: false,
            packet_bytes: MAX_PACKET_BYTES as u16,
            link_rate: 250_000,
            security: Security::Encrypted,
            relay_key: None,
            token: "",
            key: None,
            ticket: &[],
            resume: None,
            record: false,
            part: Part::None,
            shared_medium: false,
            private_key: PrivateKey::from_bytes([0; 32]),
        }
    }

    /// Validates the settings. The error names the first one that is out of range.
    #[cfg_attr(target_os = "none", inline(always))]
    pub fn check(&self) -> Result<(), ConfigError> {
        self.room.check()?;
        self.net().check()?;
        ConfigError::need(RECORDING || !self.record, "recording")?;
        ConfigError::need(DIRECT || !self.direct_inputs, "direct")?;
        ConfigError::need(MIGRATION || self.part == Part::None, "migration")?;
        ConfigError::need(CLUSTER || !(self.quick_match || self.follows_cluster), "cluster")?;
        ConfigError::need(ADAPTIVE || self.max_input_delay <= self.input_delay, "adaptive")?;
        let check = ConfigError::check;
        if self.roams() {
            if !self.security.is_encrypted() {
                return Err(ConfigError::Credentials(
                    "a quick match or a cluster takes an encrypted connection",
                ));
            }
            check(
                Setting::PacketBytes,
                self.packet_bytes.into(),
                LEAST_CLUSTER_PACKET_BYTES.into(),
                MAX_PACKET_BYTES as u32,
            )?;
        }
        if CLUSTER && self.quick_match && self.resume.is_none() {
            check(Setting::RoomName, self.room_name.len() as u64, 0, MAX_QUEUE_BYTES as u32)?;
            check(
                Setting::LocalSeats,
                self.local_seats.into(),
                1,
                MAX_LOCAL_SEATS.min(self.room.seats).into(),
            )?;
        }
        check(Setting::RoomName, self.room_name.len() as u64, 0, MAX_NAME_BYTES as u32)?;
        check(Setting::LocalSeats, self.local_seats.into(), 0, MAX_LOCAL_SEATS.min(self.room.seats).into())?;
        let longest_delay = self.room.window_frames() - 1;
        check(Setting::InputDelay, self.input_delay.into(), 0, longest_delay)?;
        check(Setting::MaxInputDelay, self.max_input_delay.into(), 0, longest_delay)?;
        if !self.buttons.is_empty() {
            let input_bytes = self.room.input_bytes.into();
            check(Setting::Buttons, self.buttons.len() as u64, input_bytes, input_bytes)?;
        }
        check(Setting::SaveSlots, self.save_slots.into(), 2, 255)?;
        check(Setting::StepBudget, self.step_budget.into(), 2, u16::MAX.into())?;
        check(
            Setting::PacketBytes,
            self.packet_bytes.into(),
            match self.security {
                _ if self.direct_inputs => LEAST_DIRECT_PACKET_BYTES,
                Security::Encrypted => MIN_PACKET_BYTES as u32,
                _ => MIN_CLEAR_PACKET_BYTES as u32,
            },
            MAX_PACKET_BYTES as u32,
        )?;
        check(
            Setting::LinkRate,
            self.link_rate.into(),
            MIN_PACKET_BYTES as u32 * u32::from(self.room.tick_hz),
            u32::MAX,
        )?;
        check(Setting::Ticket, self.ticket.len() as u64, 0, MAX_TICKET_BYTES as u32)
    }

    pub(super) const fn migrates(&self) -> bool {
        MIGRATION && !matches!(self.part, Part::None)
    }

    /// Whether the build, the mode and the packet size allow [`follows_cluster`](Self::follows_cluster).
    pub const fn can_follow_cluster(&self) -> bool {
        CLUSTER && self.security.is_encrypted() && self.packet_bytes >= LEAST_CLUSTER_PACKET_BYTES
    }

    pub(super) const fn roams(&self) -> bool {
        CLUSTER && (self.follows_cluster || self.quick_match)
    }

    /// Whether its room may move, to a player or to a node.
    pub(super) const fn keeps_tail(&self) -> bool {
        self.migrates() || (CLUSTER && self.follows_cluster)
    }

    pub(super) const fn local_layout(&self) -> Layout {
        Layout { seats: self.local_seats, input_bytes: self.room.input_bytes }
    }

    pub(super) const fn net(&self) -> ClientConfig<'a> {
        let Self { security, relay_key: server_key, key, token, ticket, resume, room_name: room, .. } = *self;
        // Bytes that arrive in order pass straight through the inbox.
        let receive_window = smaller(4 * self.inbox_bytes(), MAX_WINDOW) as u16;
        let link = LinkParams { packet_bytes: self.packet_bytes, receive_window, rate: self.link_rate };
        ClientConfig { security, server_key, key, token, ticket, resume, room, link }
    }

    /// Holds any one record, and grows with the log's rate and the snapshot's size.
    pub(super) const fn inbox_bytes(&self) -> usize {
        let params = self.room.params();
        let inputs = Layout::of(&params).record_bytes();
        let record = larger(larger(RoomState::begin_bytes(&params), inputs), params.text_record_bytes());
        let flow = larger(inputs * params.window as usize, params.state_bytes as usize / 8);
        larger(record, smaller(flow, MAX_WINDOW))
    }

    /// Holds all that can be unacknowledged before prediction reaches its limit.
    pub(super) const fn outbox_bytes(&self) -> usize {
        let params = self.room.params();
        let head = if self.local_seats <= 4 { 1 } else { 2 };
        let inputs = 2
            * params.window as usize
            * (head + self.local_seats as usize * self.local_layout().change_bytes());
        let commands = self.local_seats as usize * params.command_bytes as usize;
        let votes = larger(params.open_checkpoints() - 1, 1) * VOTE_BYTES;
        // In a lobby nothing else is waiting, so the settings need no room of their own.
        larger(inputs + commands + votes, MAX_SETTINGS_BYTES) + SEEK_BYTES
    }
}
