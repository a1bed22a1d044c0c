//! What C's names are in C#. None may clash with a common type of `System` or `UnityEngine`.

use heck::ToPascalCase;

/// A time is a `TimeSpan`, so its name loses the unit.
pub fn property(field: &str) -> String {
    field.strip_suffix("_ms").unwrap_or(field).to_pascal_case()
}

pub struct Area {
    pub folder: &'static str,
    pub namespace: &'static str,
    /// The other areas whose types it names.
    pub uses: &'static [Area],
    pub enums: &'static [Enum],
    pub records: &'static [Record],
}

pub struct Enum {
    pub prefix: &'static str,
    pub name: &'static str,
    pub doc: &'static str,
}

pub struct Record {
    pub c_name: &'static str,
    pub name: &'static str,
    pub shape: Shape,
    /// Fields that are left to the other part of the partial type.
    pub hidden: &'static [&'static str],
    /// Properties of that other part which `ToString` shows.
    pub described: &'static [&'static str],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A read-only struct that the library fills in.
    View,
    /// A struct that goes both ways.
    Value,
    /// A class whose constructor fills in the defaults.
    Settings,
}

const fn named(prefix: &'static str, name: &'static str, doc: &'static str) -> Enum {
    Enum { prefix, name, doc }
}

const fn view(c_name: &'static str, name: &'static str) -> Record {
    Record { c_name, name, shape: Shape::View, hidden: &[], described: &[] }
}

const fn value(c_name: &'static str, name: &'static str) -> Record {
    Record { shape: Shape::Value, ..view(c_name, name) }
}

const fn settings(c_name: &'static str, name: &'static str) -> Record {
    Record { shape: Shape::Settings, ..view(c_name, name) }
}

impl Record {
    const fn hiding(self, hidden: &'static [&'static str]) -> Self {
        Self { hidden, ..self }
    }

    const fn describing(self, described: &'static [&'static str]) -> Self {
        Self { described, ..self }
    }
}

pub const AREAS: &[Area] =
    &[COMMON, FRAME_SYNC, SCHEDULING, SERIAL, POMELO, STATE_SYNC, ACTIONS, REPLICATION];

const COMMON: Area = Area {
    folder: "Common",
    namespace: "Tickwire",
    uses: &[],
    enums: &[
        named("TKW_ERROR_", "ErrorCode", "Why a call failed."),
        named("TKW_LOG_", "LibraryLogLevel", "How much the library logs."),
        named("TKW_SECURITY_", "SecurityMode", "How a connection's packets are protected."),
    ],
    records: &[view("log_line", "LogLine"), view("clock_stats", "ClockStats"), view("traffic", "Traffic")],
};

const FRAME_SYNC: Area = Area {
    folder: "FrameSync",
    namespace: "Tickwire.FrameSync",
    uses: &[],
    enums: &[
        named("TKW_MODE_", "RoomMode", "When a room runs."),
        named("TKW_STATUS_", "SessionStatusKind", "How far a session has come."),
        named("TKW_EVENT_", "SessionEventKind", "What a session reports."),
        named("TKW_REQUEST_", "RequestKind", "What a game is asked to do."),
        named("TKW_ENTRY_", "EntryKind", "What a request is in the confirmed history."),
        named("TKW_LEFT_", "LeaveReason", "Why a player left."),
        named("TKW_ENDED_", "EndReason", "Why a game ended."),
        named("TKW_CLOSED_", "CloseReason", "Why a session closed."),
        named("TKW_REFUSED_", "Refusal", "Why a relay did not let a session in."),
        named("TKW_SETTING_", "Setting", "The setting that a refusal is about."),
        named("TKW_RELAY_EVENT_", "RelayEventKind", "What a relay reports."),
        named("TKW_MISMATCH_", "MismatchKind", "How a game failed the determinism test."),
    ],
    records: &[
        settings("room_config", "RoomConfig"),
        settings("session_config", "SessionConfig").hiding(&["follows_cluster"]),
        settings("relay_config", "RelayConfig").hiding(&["token_key_count"]),
        view("request", "Request").hiding(&["source", "serial"]),
        view("status", "SessionStatus").hiding(&["reason", "detail"]).describing(&[
            "EndReason",
            "CloseReason",
            "Refusal",
            "LeaveReason",
        ]),
        view("event", "SessionEvent"),
        view("stats", "SessionStats"),
        view("seat_stats", "SeatStats"),
        view("desync", "Desync"),
        view("roster", "Roster").hiding(&["owner", "host"]),
        view("relay_event", "RelayEvent").hiding(&["reason"]).describing(&["LeaveReason", "EndReason"]),
        view("peer", "Peer"),
        view("applicant", "Applicant").hiding(&["claims"]),
        view("mismatch", "Mismatch"),
    ],
};

const SCHEDULING: Area = Area {
    folder: "Scheduling",
    namespace: "Tickwire.Scheduling",
    uses: &[],
    enums: &[named("TKW_MISSED_", "MissedRuns", "What becomes of runs whose time has passed.")],
    records: &[settings("scheduler_config", "SchedulerConfig"), view("run", "JobRun")],
};

const SERIAL: Area = Area {
    folder: "Serial",
    namespace: "Tickwire.Serial",
    uses: &[],
    enums: &[],
    records: &[view("serial_traffic", "SerialTraffic")],
};

const POMELO: Area = Area {
    folder: "Pomelo",
    namespace: "Tickwire.Pomelo",
    uses: &[],
    enums: &[
        named("TKW_POMELO_FROM_", "PomeloSide", "Who sends a message."),
        named("TKW_POMELO_EVENT_", "PomeloEventKind", "What a client or a connection reports."),
        named("TKW_POMELO_CLOSED_", "PomeloCloseReason", "Why a connection closed."),
        named("TKW_POMELO_ITEM_", "PomeloItemKind", "What an item of a body holds."),
        named("TKW_POMELO_PACKAGE_", "PomeloPackageKind", "What a package holds."),
        named("TKW_POMELO_MESSAGE_", "PomeloMessageKind", "What a message is for."),
    ],
    records: &[
        settings("pomelo_client_config", "PomeloClientConfig"),
        settings("pomelo_connection_config", "PomeloConnectionConfig"),
        view("pomelo_event", "PomeloEvent").hiding(&["retry"]),
        view("pomelo_package", "PomeloPackage"),
        view("pomelo_traffic", "PomeloTraffic"),
    ],
};

const STATE_SYNC: Area = Area {
    folder: "StateSync",
    namespace: "Tickwire.StateSync",
    uses: &[],
    enums: &[
        named("TKW_MODEL_", "MotionModel", "How a motion is carried forward."),
        named("TKW_SMOOTHER_", "Smoother", "How a replica gets onto a new path."),
        named("TKW_PDU_", "PduEffect", "What a PDU did to a table of replicas."),
        named("TKW_CONTACT_", "ContactKind", "What happened to a pair of movers."),
    ],
    records: &[
        settings("pdu_format", "PduFormat"),
        settings("sender_config", "PduSenderConfig"),
        settings("replicas_config", "ReplicaTableConfig"),
        settings("tracer_config", "TracerConfig"),
        value("motion", "MotionState"),
        value("grid", "PduGrid"),
        value("pdu", "Pdu"),
        value("body", "Body"),
        view("replica", "Replica"),
        view("pdu_stats", "PduStats"),
        view("contact", "Contact"),
    ],
};

const ACTIONS: Area = Area {
    folder: "Actions",
    namespace: "Tickwire.Actions",
    uses: &[],
    enums: &[
        named("TKW_POLICY_", "ActionPolicy", "Who decides on an action."),
        named("TKW_LIST_", "ClientList", "Who hears of a client's actions."),
        named("TKW_AUDIENCE_", "Audience", "Who hears of a server's action."),
        named("TKW_ACTION_EVENT_", "ActionEventKind", "What a client or server asks or reports."),
        named("TKW_ACTION_CLOSED_", "ActionCloseReason", "Why a client's connection ended."),
        named("TKW_RECEIPT_", "ReceiptKind", "What a packet was."),
    ],
    records: &[
        settings("action_rules", "ActionRules").hiding(&["kind_count"]),
        settings("action_client_config", "ActionClientConfig"),
        settings("action_server_config", "ActionServerConfig").hiding(&["token_key_count"]),
        value("action_kind", "ActionKind"),
        view("timing", "ActionTiming"),
        view("action_event", "ActionEvent"),
        view("action_peer", "ActionPeer").hiding(&["clock_offset"]).describing(&["ClockOffset"]),
        view("receipt", "Receipt"),
    ],
};

const REPLICATION: Area = Area {
    folder: "Replication",
    namespace: "Tickwire.Replication",
    uses: &[ACTIONS, STATE_SYNC],
    enums: &[
        named("TKW_VISIBILITY_", "ObjectVisibility", "Which clients get the objects of a kind."),
        named("TKW_DESPAWN_", "DespawnReason", "Why an object is gone."),
    ],
    records: &[
        settings("replication_rules", "ReplicationRules").hiding(&["kind_count"]),
        settings("replication_client_config", "ReplicationClientConfig"),
        settings("replication_server_config", "ReplicationServerConfig"),
        value("object_kind", "ObjectKind"),
        view("object", "ReplicatedObject"),
    ],
};

/// Types written by hand, each with a constructor from its C value and a `Raw` that gives it back.
pub const WRAPPERS: &[(&str, &str)] = &[
    ("tkw_fixed", "Fixed"),
    ("tkw_angle", "Angle"),
    ("tkw_vec3", "Vec3"),
    ("tkw_quat", "Quat"),
    ("tkw_instant", "Instant"),
    ("tkw_digest", "Digest"),
    ("tkw_frame", "Frame"),
    ("tkw_seats", "SeatSet"),
    ("tkw_address", "PeerAddress"),
    ("tkw_job", "Job"),
];

/// Fields that are names or bit patterns. Any other `uint32_t` is an `int`, unless it is a counter that wraps.
pub const UNSIGNED: &[&str] = &[
    "a",
    "b",
    "client",
    "code",
    "game_id",
    "generation",
    "id",
    "layers",
    "mask",
    "max_retries",
    "owner",
    "peer",
    "sender",
    "tag",
    "teleports",
    "value",
    "witness",
];

/// The classes that comments refer to.
pub const CLASSES: &[(&str, &str)] = &[
    ("clock_sync", "ClockSync"),
    ("session", "Session"),
    ("relay", "Relay"),
    ("replay_writer", "ReplayWriter"),
    ("sync_test", "SyncTest"),
    ("scheduler", "Scheduler"),
    ("serial_decoder", "SerialDecoder"),
    ("pomelo_client", "PomeloClient"),
    ("pomelo_connection", "PomeloConnection"),
    ("sender", "PduSender"),
    ("replicas", "ReplicaTable"),
    ("tracer", "Tracer"),
    ("action_client", "ActionClient"),
    ("action_server", "ActionServer"),
    ("replication_client", "ReplicationClient"),
    ("replication_server", "ReplicationServer"),
];

/// Names in comments that no rule finds.
pub const REFERENCES: &[(&str, &str)] = &[
    ("TKW_NEVER", "Instant.Never"),
    ("TKW_ACTION_SERVER", "ActionServer.Id"),
    ("INT32_MAX", "Fixed.MaxValue"),
    ("UINT32_MAX", "uint.MaxValue"),
    ("_handle_open", "PomeloClient.HandleOpen"),
    ("_handle_close", "PomeloClient.HandleClose"),
    ("_decode_json", "PomeloCatalog.DecodeJson"),
    ("tkw_pomelo_decode", "PomeloCatalog.Decode"),
    ("tkw_pomelo_catalog_init", "PomeloCatalog(int)"),
    ("tkw_relay_poll_request", "Relay.TryPollRequest"),
    ("tkw_request_input", "GameStep.GetInput"),
    ("tkw_request_command", "GameStep.TryGetCommand"),
    ("tkw_session_checkpoint_state", "Session.TryGetCheckpointState"),
    ("tkw_session_desync", "Session.TryGetDesync"),
    ("tkw_replicas_pdu", "ReplicaTable.TryGetPdu"),
    ("tkw_replicas_positions_at", "ReplicaTable.CopyPositionsTo"),
];

/// Wording about fields that C# shows in another way.
pub const PHRASES: &[(&str, &str)] = &[
    ("`detail` is a", "The status has a"),
    ("`reason` is a", "The event has a"),
    ("if `detail` has one", "if the refusal has one"),
    (", or the code of a refusal", ""),
    (
        ", and its pointers good, until the object that gave it is next passed as a pointer to non-const",
        " until the next call that changes the object that gave it",
    ),
    ("the `tkw_request_*` functions give", "its methods throw"),
    ("`ticket_len`", "`ticket`"),
    ("That code", "The code that the route came as"),
];
