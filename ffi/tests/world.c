#include "world.h"

tkw_instant world_now;
tkw_request world_request;

// A handle or a value for each type that is passed by pointer.
static struct {
    const char *type;
    void *pointer;
} samples[64];
static size_t sample_count;

static void *keep(const char *type, void *pointer) {
    samples[sample_count].type = type;
    return samples[sample_count++].pointer = pointer;
}

#define SAMPLE(type, name) type *name = keep(#type, memset(block(sizeof(type)), 0, sizeof(type)))
#define DEFAULTS(type, name)                                                                                 \
    SAMPLE(type, name);                                                                                      \
    OK(type##_defaults(name, sizeof *name))
#define DEFAULTS_FOR(type, name, ...)                                                                        \
    SAMPLE(type, name);                                                                                      \
    OK(type##_defaults(name, sizeof *name, __VA_ARGS__))
#define OBJECT(type, ...)                                                                                    \
    do {                                                                                                     \
        type *made = NULL;                                                                                   \
        OK(type##_init(block(MEMORY_BYTES), MEMORY_BYTES, __VA_ARGS__, &made));                              \
        keep(#type, made);                                                                                   \
    } while (0)
#define THE(type) ((type *)handle_of(#type))

void *handle_of(const char *type) {
    for (size_t index = 0; index < sample_count; index++) {
        if (!strcmp(samples[index].type, type)) {
            return samples[index].pointer;
        }
    }
    return NULL;
}

static uint8_t file[256], saved_catalog[256];
static uint32_t file_len, saved_catalog_len;

// The guest of the node, and the other station. Nothing is called on them at random.
static tkw_node *guest;
static tkw_station *neighbour;

static void make_hosts(const tkw_room_config *room, tkw_session_config session, const tkw_relay_config *relay,
                       const tkw_entropy *seed) {
    const tkw_entropy other = {{2}};
    DEFAULTS_FOR(tkw_station_config, station, 1);
    OBJECT(tkw_node, room, &session, relay, NULL, seed);
    OK(tkw_node_init(block(MEMORY_BYTES), MEMORY_BYTES, room, &session, relay, THE(tkw_address), &other,
                     &guest));
    session.security = TKW_SECURITY_PLAIN;
    OBJECT(tkw_station, room, &session, station, seed);
    station->device++;
    OK(tkw_station_init(block(MEMORY_BYTES), MEMORY_BYTES, room, &session, station, &other, &neighbour));
}

static void make_frame_sync(const tkw_entropy *seed) {
    DEFAULTS_FOR(tkw_room_config, room, 1, 1, 16);
    DEFAULTS(tkw_session_config, session);
    DEFAULTS(tkw_relay_config, relay);
    SAMPLE(tkw_address, address);
    address->link = 1;
    room->checkpoint_interval_ms = room->snapshot_interval_ms = 200;
    session->record = relay->record = 1;
    OBJECT(tkw_session, room, session, seed);
    OBJECT(tkw_relay, room, relay, seed);
    relay->record = 0;
    make_hosts(room, *session, relay, seed);
    OBJECT(tkw_sync_test, room, 1);
    OBJECT(tkw_replay_writer, room);
    const uint8_t *bytes = NULL;
    world_request = (tkw_request)TKW_SIZED(tkw_request);
    OK(tkw_relay_poll_request(THE(tkw_relay), &world_request));
    OK(tkw_replay_writer_write(THE(tkw_replay_writer), &world_request, &bytes, &file_len));
    OBJECT(tkw_replay_reader, memcpy(file, bytes, file_len), file_len);
}

static void make_pomelo(void) {
    DEFAULTS(tkw_pomelo_client_config, client);
    DEFAULTS(tkw_pomelo_connection_config, connection);
    client->receive_bytes = client->send_bytes = client->catalog_bytes = connection->send_bytes = 1024;
    client->requests = 4;
    OBJECT(tkw_pomelo_client, client, 1);
    OBJECT(tkw_pomelo_connection, connection, 0);
    OBJECT(tkw_pomelo_decoder, 64);
    OBJECT(tkw_pomelo_handlers, 4, 16);
    OBJECT(tkw_pomelo_catalog, 200);
    OK(tkw_pomelo_catalog_add_schemas(THE(tkw_pomelo_catalog), TKW_POMELO_FROM_CLIENT,
                                      TEXT("{\"go\": {\"optional uInt32 x\": 1}}")));
    OK(tkw_pomelo_catalog_save(THE(tkw_pomelo_catalog), saved_catalog, sizeof saved_catalog,
                               &saved_catalog_len));
    SAMPLE(tkw_pomelo_item, item);
    *item = (tkw_pomelo_item){.kind = TKW_POMELO_ITEM_UNSIGNED, .name = "x", .name_len = 1};
}

static void make_state_sync(const tkw_entropy *seed) {
    static const tkw_action_kind kinds[] = {{TKW_POLICY_PREDICT, 100, 0, 0},
                                            {TKW_POLICY_COMBINED, 100, 0, 0},
                                            {TKW_POLICY_VERIFY, 0, 0, 0},
                                            {TKW_POLICY_MUTUAL, 0, 0, 0}};
    DEFAULTS(tkw_pdu_format, format);
    DEFAULTS_FOR(tkw_sender_config, sender, 1);
    DEFAULTS_FOR(tkw_replicas_config, replicas, 9);
    DEFAULTS_FOR(tkw_tracer_config, tracer, 4);
    DEFAULTS_FOR(tkw_action_rules, rules, 1, kinds, COUNT(kinds));
    DEFAULTS_FOR(tkw_action_client_config, client, 4);
    DEFAULTS(tkw_action_server_config, server);
    server->stream_bytes = 400; // The default takes more than MEMORY_BYTES.
    OBJECT(tkw_sender, format, sender);
    OBJECT(tkw_replicas, format, replicas);
    OBJECT(tkw_tracer, tracer);
    OBJECT(tkw_action_client, rules, client, seed);
    OBJECT(tkw_action_server, rules, server, seed);
    SAMPLE(tkw_motion, motion);
    SAMPLE(tkw_path, path);
    SAMPLE(tkw_body, body);
    SAMPLE(tkw_pdu, pdu);
    *motion = tkw_motion_rest();
    *pdu = (tkw_pdu){.struct_size = sizeof *pdu, .id = 1, .model = TKW_MODEL_FPW, .motion = *motion};
    OK(tkw_path_new(TKW_MODEL_FPW, 0, motion, path));
    OK(tkw_body_sphere(body, sizeof *body, TKW_FIXED_ONE));
}

static void make_replication(const tkw_entropy *seed) {
    const tkw_vec3 edge = {TKW_FIXED(100), TKW_FIXED(100), TKW_FIXED(100)};
    tkw_object_kind *kinds = keep("tkw_object_kind", block(2 * sizeof *kinds));
    kinds[0] = tkw_object_kind_new(TKW_FIXED(5), TKW_FIXED_ONE);
    kinds[1] = tkw_object_kind_shot(TKW_FIXED(20), TKW_FIXED_ONE, 500);
    kinds[0].owner_sets_state = kinds[0].has_spawn_reach = 1;
    kinds[0].spawn_reach = INT32_MAX;
    DEFAULTS_FOR(tkw_replication_rules, rules, 1, edge, kinds, 2);
    DEFAULTS(tkw_replication_client_config, client);
    DEFAULTS(tkw_replication_server_config, server);
    rules->clients = 2;
    rules->actions = THE(tkw_action_rules);
    client->view_objects = server->objects = 8;
    client->actions = THE(tkw_action_client_config);
    server->actions = THE(tkw_action_server_config);
    OBJECT(tkw_replication_client, rules, client, seed);
    OBJECT(tkw_replication_server, rules, server, seed);
}

void make_world(void) {
    sample_count = 0;
    world_now = 0;
    SAMPLE(tkw_entropy, seed);
    SAMPLE(tkw_private_key, private_key);
    SAMPLE(tkw_token_key, token_key);
    seed->bytes[0] = private_key->bytes[0] = token_key->secret[0] = 1;
    DEFAULTS_FOR(tkw_scheduler_config, scheduler, 8);
    scheduler->cron_jobs = 2;
    OBJECT(tkw_scheduler, scheduler);
    OBJECT(tkw_serial_decoder, 32);
    tkw_clock_sync *sync = NULL;
    OK(tkw_clock_sync_init(block(MEMORY_BYTES), MEMORY_BYTES, &sync));
    keep("tkw_clock_sync", sync);
    make_frame_sync(seed);
    make_pomelo();
    make_state_sync(seed);
    make_replication(seed);
}

void open_request(uint32_t kind) {
    while (!GOT(tkw_sync_test_poll_request(THE(tkw_sync_test), &world_request)) ||
           world_request.kind != kind) {
        (void)tkw_request_finish_save(&world_request, 0);
    }
}

static void drain(tkw_session *session) {
    tkw_request request = TKW_SIZED(tkw_request);
    while (GOT(tkw_session_poll_request(session, &request))) {
        (void)tkw_request_finish_save(&request, 0);
    }
}

static void turn_node(tkw_node *node, tkw_node *other) {
    tkw_session *session = NULL;
    tkw_address to;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    OK(tkw_node_session(node, &session));
    OK(tkw_node_advance(node, world_now));
    drain(session);
    while (GOT(tkw_node_poll_transmit(node, world_now, packet, sizeof packet, &len, &to))) {
        OK(tkw_node_handle_packet(other, world_now, THE(tkw_address), packet, len));
    }
}

static void turn_station(tkw_station *station, tkw_station *other) {
    tkw_session *session = NULL;
    uint8_t frame[TKW_RADIO_FRAME_BYTES];
    uint32_t len = 0;
    OK(tkw_station_session(station, &session));
    OK(tkw_station_advance(station, world_now));
    drain(session);
    while (GOT(tkw_station_poll_transmit(station, world_now, frame, sizeof frame, &len))) {
        OK(tkw_station_handle_frame(other, world_now, frame, len));
    }
}

static void turn_frame_sync(void) {
    tkw_session *session = THE(tkw_session);
    tkw_relay *relay = THE(tkw_relay);
    tkw_address to;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    OK(tkw_session_advance(session, world_now));
    drain(session);
    while (GOT(tkw_session_poll_transmit(session, world_now, packet, sizeof packet, &len))) {
        OK(tkw_relay_handle_packet(relay, world_now, THE(tkw_address), packet, len));
    }
    OK(tkw_relay_advance(relay, world_now));
    while (GOT(tkw_relay_poll_transmit(relay, world_now, packet, sizeof packet, &len, &to))) {
        OK(tkw_session_handle_packet(session, world_now, packet, len));
    }
}

static void turn_actions(void) {
    tkw_action_client *client = THE(tkw_action_client);
    tkw_action_server *server = THE(tkw_action_server);
    tkw_action_event event = TKW_SIZED(tkw_action_event);
    tkw_receipt receipt = TKW_SIZED(tkw_receipt);
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    tkw_address address;
    uint32_t len = 0, to = 0;
    (void)GOT(tkw_action_client_poll_event(client, world_now, &event));
    (void)GOT(tkw_action_server_poll_event(server, world_now, &event));
    while (GOT(tkw_action_client_poll_transmit(client, world_now, packet, sizeof packet, &len, &to))) {
        OK(tkw_action_server_handle_packet(server, world_now, THE(tkw_address), packet, len, &receipt));
    }
    while (GOT(tkw_action_server_poll_transmit(server, world_now, packet, sizeof packet, &len, &address))) {
        OK(tkw_action_client_handle_packet(client, world_now, packet, len, &receipt));
    }
}

static void turn_replication(void) {
    tkw_replication_client *client = THE(tkw_replication_client);
    tkw_replication_server *server = THE(tkw_replication_server);
    tkw_replication_event event = TKW_SIZED(tkw_replication_event);
    tkw_action_event action = TKW_SIZED(tkw_action_event);
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    tkw_address to;
    uint32_t len = 0, id = 0;
    (void)GOT(tkw_replication_client_poll_event(client, world_now, &event, &action));
    if (GOT(tkw_replication_server_poll_event(server, world_now, &event, &action)) &&
        event.kind == TKW_REPLICATION_EVENT_JOINED) {
        (void)tkw_replication_server_spawn(server, world_now, 0, event.client, THE(tkw_motion), NULL, 0, &id);
    }
    while (GOT(tkw_replication_client_poll_transmit(client, world_now, packet, sizeof packet, &len))) {
        OK(tkw_replication_server_handle_packet(server, world_now, THE(tkw_address), packet, len));
    }
    while (GOT(tkw_replication_server_poll_transmit(server, world_now, packet, sizeof packet, &len, &to))) {
        OK(tkw_replication_client_handle_packet(client, world_now, packet, len));
    }
}

static void turn_pomelo(void) {
    tkw_pomelo_client *client = THE(tkw_pomelo_client);
    tkw_pomelo_connection *connection = THE(tkw_pomelo_connection);
    tkw_pomelo_event event = TKW_SIZED(tkw_pomelo_event);
    const uint8_t *bytes = NULL;
    uint32_t len = 0, used = 0;
    (void)GOT(tkw_pomelo_connection_poll_transmit(connection, &bytes, &len));
    (void)GOT(tkw_pomelo_client_poll_event(client, world_now, bytes, len, &used, &event));
    (void)tkw_pomelo_client_handle_open(client, NULL, 0, NULL, 0, NULL, 0);
    if (GOT(tkw_pomelo_client_poll_transmit(client, &bytes, &len))) {
        (void)GOT(tkw_pomelo_connection_poll_event(connection, world_now, THE(tkw_pomelo_catalog), bytes, len,
                                                   &used, &event));
    }
    (void)tkw_pomelo_connection_accept(connection, THE(tkw_pomelo_catalog), NULL, 0);
}

void turn_world(void) {
    world_now += 20 * MS;
    turn_frame_sync();
    turn_node(THE(tkw_node), guest);
    turn_node(guest, THE(tkw_node));
    turn_station(THE(tkw_station), neighbour);
    turn_station(neighbour, THE(tkw_station));
    turn_actions();
    turn_replication();
    turn_pomelo();
}

int is_named(const parameter *p, const char *name) { return !strcmp(p->name, name); }

int is_array(const function *f, size_t at) {
    if (at + 1 >= f->count || f->parameters[at + 1].role != NUMBER || f->parameters[at].role < INPUT) {
        return 0;
    }
    const parameter *next = &f->parameters[at + 1];
    return strstr(next->name, "len") || strstr(next->name, "count") || is_named(next, "capacity");
}

static void *lent[MAX_PARAMETERS];
static size_t lent_count;

static void *lend(size_t bytes, const void *contents) {
    void *memory = lent[lent_count++] = calloc(bytes, 1);
    CHECK(memory);
    return contents ? memcpy(memory, contents, bytes) : memory;
}

void free_arguments(void) {
    while (lent_count > 0) {
        free(lent[--lent_count]);
    }
}

// Sets an array and the length after it.
static void good_array(const parameter *p, argument *pair) {
    const void *contents = handle_of(p->type);
    pair[1].number = p->role == OUTPUT ? TKW_MAX_PACKET_BYTES : 1;
    if (is_named(p, "file") || is_named(p, "saved")) {
        contents = is_named(p, "file") ? file : saved_catalog;
        pair[1].number = is_named(p, "file") ? file_len : saved_catalog_len;
    } else if (is_named(p, "text")) {
        contents = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
        pair[1].number = strlen(contents);
    } else if (p->role == INPUT &&
               (p->size == 1 && (!strcmp(p->type, "char") || is_named(p, "body") || is_named(p, "bytes")))) {
        contents = is_named(p, "expression") ? "* * * * * *"
                   : is_named(p, "route")    ? "go"
                   : strcmp(p->type, "char") ? "\x08\x01"
                                             : "{\"x\":1}";
        pair[1].number = strlen(contents);
    }
    pair[0].pointer = lend(pair[1].number * p->size, p->role == INPUT ? contents : NULL);
}

void good_arguments(const function *f, argument *arguments) {
    for (size_t at = 0; at < f->count; at++) {
        const parameter *p = &f->parameters[at];
        argument *a = &arguments[at];
        *a = (argument){NULL, is_named(p, "now") ? world_now : 1};
        if (is_array(f, at)) {
            good_array(p, a);
            at++;
        } else if (p->role == HANDLE) {
            a->pointer = handle_of(p->type);
        } else if (p->role == MEMORY) {
            a->pointer = lend(MEMORY_BYTES, NULL);
            arguments[++at].number = MEMORY_BYTES;
        } else if (p->role == NUMBER) {
            a->number = is_named(p, "struct_size") ? f->parameters[0].size : a->number;
        } else {
            const void *sample = strcmp(p->type, "tkw_request") ? handle_of(p->type) : &world_request;
            a->pointer = lend(p->size, p->role == OUTPUT ? NULL : sample);
            if (p->has_struct_size) {
                *(uint32_t *)a->pointer = (uint32_t)p->size;
            }
        }
    }
}
