// The macros for static blocks follow the Rust formulas to the byte: each is above its call by a constant,
// which is what it allows for the object itself beyond this build's need.
#include "check.h"

// The ends of a range, small values and the rest are all likely.
static uint32_t any(uint32_t least, uint32_t most) {
    switch (between(0, 3)) {
    case 0: return least;
    case 1: return most;
    case 2: return between(least, most - least > 12 ? least + 12 : most);
    default: return between(least, most);
    }
}

static const uint8_t zeros[TKW_MAX_TICKET_BYTES];

static char token[TKW_MAX_TOKEN_BYTES];

static void mint_the_longest_token(void) {
    const tkw_token_key key = {0, {1}};
    const tkw_public_key pin = {{1}};
    const tkw_claims claims = {.room_len = sizeof claims.room, .player_len = sizeof claims.player};
    GIVES(uint32_t, tkw_token_key_mint(&key, &claims, &pin, token, sizeof token, &value), sizeof token);
}

// Whatever the macros do not take is at its largest.
static tkw_room_config largest_room(uint32_t seats, uint32_t input_bytes, uint32_t state_bytes, uint32_t hz) {
    tkw_room_config room;
    OK(tkw_room_config_defaults(&room, sizeof room, 1, input_bytes, state_bytes));
    room.seats = seats;
    room.tick_hz = hz;
    room.held = room.neutral = room.settings = zeros;
    room.held_len = room.neutral_len = input_bytes;
    room.settings_len = TKW_MAX_SETTINGS_BYTES;
    return room;
}

static tkw_session_config largest_session(void) {
    tkw_session_config config;
    OK(tkw_session_config_defaults(&config, sizeof config));
    config.room_name = (const char *)zeros;
    config.room_name_len = TKW_MAX_NAME_BYTES;
    config.ticket = zeros;
    config.token = token;
    config.token_len = sizeof token;
    return config;
}

#define COVERS(macro, call)                                                                                  \
    do {                                                                                                     \
        static int64_t first = -1;                                                                           \
        uint32_t bytes = 0;                                                                                  \
        OK(call);                                                                                            \
        int64_t spare = (int64_t)(macro)-bytes;                                                              \
        first = first < 0 ? spare : first;                                                                   \
        EQUAL(spare, first);                                                                                 \
        CHECK(spare >= 0 && spare < 512);                                                                    \
    } while (0)

static tkw_session_config largest_on_a_radio(void) {
    static const tkw_key key = {{1}};
    tkw_session_config config = largest_session();
    config.security = TKW_SECURITY_TAGGED;
    config.key = &key;
    config.token_len = 0;
    return config;
}

static int fits_a_radio(const tkw_room_config *r) { return r->seats <= 8 && r->seats * r->tick_hz <= 240; }

static void short_forms_cover_the_shapes(void) {
    tkw_session_config session = largest_session();
    const tkw_session_config handheld = largest_on_a_radio();
    tkw_relay_config relay;
    tkw_station_config station;
    OK(tkw_relay_config_defaults(&relay, sizeof relay));
    OK(tkw_station_config_defaults(&station, sizeof station, 1));
    for (uint32_t seats = 1; seats <= TKW_MAX_SEATS; seats++) {
        for (uint32_t input = 1; input <= TKW_MAX_INPUT_BYTES; input++) {
            for (uint32_t hz = 10; hz <= 120; hz += 1 + between(0, 9)) {
                uint32_t state = any(1, TKW_MAX_STATE_BYTES);
                tkw_room_config room = largest_room(seats, input, state, hz);
                COVERS(TKW_SESSION_BYTES(seats, input, state, hz),
                       tkw_session_bytes(&room, &session, &bytes));
                COVERS(TKW_RELAY_BYTES(seats, input, state, hz), tkw_relay_bytes(&room, &relay, &bytes));
                COVERS(TKW_NODE_BYTES(seats, input, state, hz),
                       tkw_node_bytes(&room, &session, &relay, &bytes));
                if (fits_a_radio(&room)) {
                    COVERS(TKW_STATION_BYTES(seats, input, state, hz),
                           tkw_station_bytes(&room, &handheld, &station, &bytes));
                }
            }
        }
    }
}

static tkw_session_config check_session(const tkw_room_config *r) {
    tkw_session_config c = largest_session();
    c.local_seats = any(0, r->seats < TKW_MAX_LOCAL_SEATS ? r->seats : TKW_MAX_LOCAL_SEATS);
    c.save_slots = any(2, 255);
    c.ticket_len = any(0, TKW_MAX_TICKET_BYTES);
    c.record = between(0, 1);
    c.direct_inputs = between(0, 1);
    COVERS(TKW_SESSION_BYTES_FOR(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                                 r->checkpoint_interval_ms, r->command_bytes, c.local_seats, c.save_slots,
                                 c.ticket_len) +
               c.direct_inputs * TKW_DIRECT_INPUTS_BYTES,
           tkw_session_bytes(r, &c, &bytes));
    return c;
}

static void check_relay_and_node(const tkw_room_config *r, const tkw_session_config *s) {
    tkw_relay_config c;
    OK(tkw_relay_config_defaults(&c, sizeof c));
    c.spectators = any(0, 223);
    c.handshakes = any(0, 1024);
    c.ticket_bytes = any(0, TKW_MAX_TICKET_BYTES);
    c.record = between(0, 1);
    c.log_bytes = between(0, 1) ? 256 << 20 : 0;
    uint64_t log_bytes =
        c.log_bytes
            ? c.log_bytes
            : TKW_RELAY_LOG_BYTES(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                                  r->checkpoint_interval_ms, r->command_bytes, r->snapshot_interval_ms);
    COVERS(TKW_RELAY_BYTES_FOR(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                               r->checkpoint_interval_ms, r->command_bytes, c.spectators, log_bytes,
                               c.handshakes, c.ticket_bytes, c.record),
           tkw_relay_bytes(r, &c, &bytes));
    c.record = 0;
    COVERS(TKW_NODE_BYTES_FOR(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                              r->checkpoint_interval_ms, r->command_bytes, s->local_seats, s->save_slots,
                              s->ticket_len, c.spectators, log_bytes, c.handshakes, c.ticket_bytes) +
               s->direct_inputs * TKW_DIRECT_INPUTS_BYTES,
           tkw_node_bytes(r, s, &c, &bytes));
}

static void check_station(const tkw_room_config *r, const tkw_session_config *s) {
    tkw_session_config handheld = largest_on_a_radio();
    tkw_station_config c;
    OK(tkw_station_config_defaults(&c, sizeof c, 1));
    handheld.local_seats = s->local_seats;
    handheld.save_slots = s->save_slots;
    c.log_bytes = between(0, 1) ? 256 << 20 : 0;
    uint64_t log_bytes =
        c.log_bytes
            ? c.log_bytes
            : TKW_RELAY_LOG_BYTES(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                                  r->checkpoint_interval_ms, r->command_bytes, r->checkpoint_interval_ms);
    COVERS(TKW_STATION_BYTES_FOR(r->seats, r->input_bytes, r->state_bytes, r->tick_hz, r->window_ms,
                                 r->checkpoint_interval_ms, r->command_bytes, s->local_seats, s->save_slots,
                                 log_bytes),
           tkw_station_bytes(r, &handheld, &c, &bytes));
}

static void long_forms_cover_random_settings(void) {
    for (int round = 0; round < 30000; round++) {
        tkw_room_config r = largest_room(any(1, TKW_MAX_SEATS), any(1, TKW_MAX_INPUT_BYTES),
                                         any(1, TKW_MAX_STATE_BYTES), any(10, 120));
        r.tick_fraction = any(0, 9999);
        r.wait_for_late = between(0, 1);
        r.window_ms = any(50, 2000);
        r.checkpoint_interval_ms = any(0, 60000);
        r.snapshot_interval_ms = any(0, 3600000);
        r.command_bytes = any(0, 8192);
        const tkw_session_config session = check_session(&r);
        check_relay_and_node(&r, &session);
        if (fits_a_radio(&r)) {
            check_station(&r, &session);
        }
        COVERS(TKW_SYNC_TEST_BYTES(r.seats, r.input_bytes, r.state_bytes, r.command_bytes),
               tkw_sync_test_bytes(&r, &bytes));
        COVERS(TKW_REPLAY_WRITER_BYTES(r.seats, r.input_bytes, r.state_bytes, r.command_bytes),
               tkw_replay_writer_bytes(&r, &bytes));
    }
}

static void check_scheduler_and_serial(void) {
    tkw_scheduler_config c;
    OK(tkw_scheduler_config_defaults(&c, sizeof c, any(0, 1 << 20)));
    c.cron_jobs = any(0, c.jobs);
    COVERS(TKW_SCHEDULER_BYTES(c.jobs, c.cron_jobs), tkw_scheduler_bytes(&c, &bytes));
    uint32_t packet = any(0, 65535);
    COVERS(TKW_SERIAL_DECODER_BYTES(packet), tkw_serial_decoder_bytes(packet, &bytes));
}

static void check_pomelo(void) {
    uint32_t a = any(0, 1 << 24), b = any(64, 1 << 24), count = any(1, 65535), name = any(0, 255);
    COVERS(TKW_POMELO_CATALOG_BYTES(a), tkw_pomelo_catalog_bytes(a, &bytes));
    COVERS(TKW_POMELO_DECODER_BYTES(a), tkw_pomelo_decoder_bytes(a, &bytes));
    COVERS(TKW_POMELO_HANDLERS_BYTES(count, name), tkw_pomelo_handlers_bytes(count, name, &bytes));
    tkw_pomelo_connection_config end;
    OK(tkw_pomelo_connection_config_defaults(&end, sizeof end));
    end.receive_bytes = a;
    end.send_bytes = b;
    COVERS(TKW_POMELO_CONNECTION_BYTES(a, b), tkw_pomelo_connection_bytes(&end, &bytes));
    tkw_pomelo_client_config c;
    OK(tkw_pomelo_client_config_defaults(&c, sizeof c));
    c.receive_bytes = a;
    c.send_bytes = b;
    c.catalog_bytes = any(0, 1 << 24);
    c.requests = count;
    c.name_bytes = name;
    COVERS(TKW_POMELO_CLIENT_BYTES(a, b, c.catalog_bytes, count, name), tkw_pomelo_client_bytes(&c, &bytes));
}

static void check_replicas_and_tracer(void) {
    tkw_pdu_format format;
    tkw_replicas_config r;
    tkw_tracer_config t;
    OK(tkw_pdu_format_defaults(&format, sizeof format));
    OK(tkw_replicas_config_defaults(&r, sizeof r, any(1, 1 << 20)));
    r.payload_bytes = any(0, TKW_MAX_PDU_PAYLOAD_BYTES);
    COVERS(TKW_REPLICAS_BYTES(r.replicas, r.payload_bytes), tkw_replicas_bytes(&format, &r, &bytes));
    OK(tkw_tracer_config_defaults(&t, sizeof t, any(1, 1 << 20)));
    t.pairs = any(0, 1 << 22);
    t.corrections = any(0, 1 << 22);
    COVERS(TKW_TRACER_BYTES(t.movers, t.pairs, t.corrections), tkw_tracer_bytes(&t, &bytes));
}

static void check_actions(void) {
    // One combined kind brings in the cache and the links to peers.
    static const tkw_action_kind kinds[256] = {{.policy = TKW_POLICY_COMBINED}};
    tkw_action_rules r;
    tkw_action_client_config c;
    tkw_action_server_config s;
    OK(tkw_action_rules_defaults(&r, sizeof r, 1, kinds, any(1, 256)));
    OK(tkw_action_client_config_defaults(&c, sizeof c, any(0, 65535)));
    OK(tkw_action_server_config_defaults(&s, sizeof s));
    c.token = token;
    c.token_len = sizeof token;
    c.ticket = zeros;
    r.clients = any(1, 1024);
    r.payload_bytes = any(0, 2048);
    COVERS(TKW_ACTION_CLIENT_BYTES(r.kind_count, r.clients, r.payload_bytes, c.state_bytes),
           tkw_action_client_bytes(&r, &c, &bytes));
    COVERS(TKW_ACTION_SERVER_BYTES(r.kind_count, r.clients, r.payload_bytes),
           tkw_action_server_bytes(&r, &s, &bytes));
    r.status_bytes = any(0, 255);
    r.cached_actions = any(2, 255);
    c.stream_bytes = s.stream_bytes = any(0, 32768);
    c.scheduled_actions = s.scheduled_actions = any(1, 65535);
    c.unverified_actions = any(1, 255);
    c.peer_bytes = any(0, 32768);
    c.ticket_len = s.ticket_bytes = any(0, TKW_MAX_TICKET_BYTES);
    s.handshakes = any(1, 1024);
    COVERS(TKW_ACTION_CLIENT_BYTES_FOR(r.kind_count, r.clients, r.payload_bytes, r.status_bytes,
                                       r.cached_actions, c.stream_bytes, c.state_bytes, c.unverified_actions,
                                       c.scheduled_actions, c.peer_bytes, c.ticket_len),
           tkw_action_client_bytes(&r, &c, &bytes));
    COVERS(TKW_ACTION_SERVER_BYTES_FOR(r.kind_count, r.clients, r.payload_bytes, r.status_bytes,
                                       r.cached_actions, s.stream_bytes, s.scheduled_actions, s.handshakes,
                                       s.ticket_bytes),
           tkw_action_server_bytes(&r, &s, &bytes));
}

static void check_replication(void) {
    static const tkw_object_kind kinds[256] = {{0}};
    tkw_replication_rules r;
    tkw_replication_client_config c;
    tkw_replication_server_config s;
    tkw_action_client_config ac;
    tkw_action_server_config as;
    OK(tkw_replication_rules_defaults(&r, sizeof r, 1, (tkw_vec3){1, 1, 1}, kinds,
                                      any(1, IS_BARE_METAL ? 12 : 256)));
    OK(tkw_replication_client_config_defaults(&c, sizeof c));
    OK(tkw_replication_server_config_defaults(&s, sizeof s));
    OK(tkw_action_client_config_defaults(&ac, sizeof ac, 0));
    OK(tkw_action_server_config_defaults(&as, sizeof as));
    ac.token = token;
    ac.token_len = sizeof token;
    c.actions = &ac;
    s.actions = &as;
    r.clients = any(1, 256);
    c.view_objects = any(1, 65000);
    s.objects = any(1, 1 << 18);
    COVERS(TKW_REPLICATION_CLIENT_BYTES(r.kind_count, r.clients, c.view_objects),
           tkw_replication_client_bytes(&r, &c, &bytes));
    COVERS(TKW_REPLICATION_SERVER_BYTES(r.kind_count, r.clients, s.objects),
           tkw_replication_server_bytes(&r, &s, &bytes));
    r.state_bytes = any(0, 32);
    r.moved_objects = any(0, 255);
    r.pending_spawns = any(0, 255);
    s.view_objects = any(1, 65000);
    ac.stream_bytes = as.stream_bytes = any(0, 32768);
    COVERS(TKW_REPLICATION_CLIENT_BYTES_FOR(r.kind_count, r.clients, c.view_objects, r.state_bytes,
                                            r.moved_objects, r.pending_spawns, ac.stream_bytes),
           tkw_replication_client_bytes(&r, &c, &bytes));
    COVERS(TKW_REPLICATION_SERVER_BYTES_FOR(r.kind_count, r.clients, s.objects, s.view_objects,
                                            r.pending_spawns, as.stream_bytes),
           tkw_replication_server_bytes(&r, &s, &bytes));
}

void test_sizes(void) {
    mint_the_longest_token();
    short_forms_cover_the_shapes();
    long_forms_cover_random_settings();
    for (int round = 0; round < 10000; round++) {
        check_scheduler_and_serial();
        check_pomelo();
        check_replicas_and_tracer();
        check_actions();
        check_replication();
    }
    COVERS(TKW_SENDER_BYTES, tkw_sender_bytes(&bytes));
    COVERS(TKW_CLOCK_SYNC_BYTES, tkw_clock_sync_bytes(&bytes));
}
