// Functions in any order, with odd numbers and junk, on objects that are talking to each other. Nothing may
// crash, every result has a message, and a call that gives nothing sets no output.
#include "world.h"

static uint64_t odd_number(void) {
    static const uint64_t edges[] = {255,        256,       65535,     65536, INT32_MAX, UINT32_C(1) << 31,
                                     UINT32_MAX, INT64_MAX, UINT64_MAX};
    uint32_t choice = between(0, 9);
    return choice < 7 ? between(0, 3) : choice < 9 ? edges[between(0, COUNT(edges) - 1)] : random_bits();
}

// Pointers must stay good, so structs that hold one are scrambled only before it.
static size_t scrambled_bytes(const parameter *p) {
    if (!strcmp(p->type, "tkw_room_config")) {
        return offsetof(tkw_room_config, held);
    } else if (!strcmp(p->type, "tkw_session_config")) {
        return offsetof(tkw_session_config, room_name);
    } else if (!strcmp(p->type, "tkw_relay_config")) {
        return offsetof(tkw_relay_config, key);
    } else if (!strcmp(p->type, "tkw_action_client_config")) {
        return offsetof(tkw_action_client_config, server_key);
    } else if (!strcmp(p->type, "tkw_action_server_config")) {
        return offsetof(tkw_action_server_config, key);
    } else if (!strcmp(p->type, "tkw_action_rules")) {
        return offsetof(tkw_action_rules, kind_count);
    } else if (!strcmp(p->type, "tkw_replication_rules")) {
        return offsetof(tkw_replication_rules, kind_count);
    } else if (!strcmp(p->type, "tkw_replication_client_config")) {
        return offsetof(tkw_replication_client_config, actions);
    } else if (!strcmp(p->type, "tkw_replication_server_config")) {
        return offsetof(tkw_replication_server_config, actions);
    }
    int is_opaque = !strcmp(p->type, "tkw_request") || !strcmp(p->type, "tkw_path");
    return is_opaque || (strstr(p->type, "pomelo") && !strstr(p->type, "config")) ? 0 : p->size;
}

// Half of the calls on an object that can be lent go to one that is.
static void borrow(const parameter *p, argument *handle) {
    tkw_node *node = between(0, 1) ? handle_of("tkw_node") : NULL;
    tkw_station *station = handle_of("tkw_station");
    tkw_session *session = handle->pointer;
    tkw_relay *relay = handle->pointer;
    if (!strcmp(p->type, "tkw_session")) {
        OK(node ? tkw_node_session(node, &session) : tkw_station_session(station, &session));
        handle->pointer = session;
    } else if (!strcmp(p->type, "tkw_relay")) {
        (void)GOT(node ? tkw_node_relay(node, &relay) : tkw_station_relay(station, &relay));
        handle->pointer = relay;
    } else if (!strcmp(p->type, "tkw_action_client")) {
        tkw_action_client *client = NULL;
        OK(tkw_replication_client_actions(handle_of("tkw_replication_client"), &client));
        handle->pointer = client;
    } else if (!strcmp(p->type, "tkw_action_server")) {
        tkw_action_server *server = NULL;
        OK(tkw_replication_server_actions(handle_of("tkw_replication_server"), &server));
        handle->pointer = server;
    }
}

static void scramble(const function *f, argument *arguments) {
    for (size_t at = 0; at < f->count; at++) {
        const parameter *p = &f->parameters[at];
        if (is_array(f, at)) {
            if (between(0, 3) == 0) {
                arguments[at + 1].number = between(0, (uint32_t)arguments[at + 1].number);
            } else if (p->size == 1 && between(0, 1)) {
                ((uint8_t *)arguments[at].pointer)[between(1, (uint32_t)arguments[at + 1].number) - 1] =
                    (uint8_t)between(0, 255);
            }
            at++;
        } else if (p->role == HANDLE && between(0, 1)) {
            borrow(p, &arguments[at]);
        } else if (p->role == MEMORY) {
            at++;
        } else if (p->role == NUMBER && !is_named(p, "struct_size") &&
                   (!is_named(p, "now") || between(0, 200) == 0)) {
            arguments[at].number = odd_number();
        } else if ((p->role == INPUT || p->role == STRUCT) && scrambled_bytes(p) > 0) {
            for (uint32_t left = between(0, 3); left > 0; left--) {
                ((uint32_t *)arguments[at].pointer)[between(0, (uint32_t)scrambled_bytes(p) / 4 - 1)] =
                    (uint32_t)odd_number();
            }
        }
    }
}

static void check_outputs(const function *f, const argument *arguments, tkw_result result) {
    for (size_t at = 0; at < f->count; at++) {
        const parameter *p = &f->parameters[at];
        const uint8_t *bytes = arguments[at].pointer;
        if (p->role != OUTPUT || is_array(f, at) || is_named(p, "why")) {
            continue;
        } else if (result != TKW_OK) {
            for (size_t offset = p->has_struct_size ? 4 : 0; offset < p->size; offset++) {
                check_equal(bytes[offset], 0, p->name, f->name, 0);
            }
        } else if (!strcmp(p->type, "tkw_request")) {
            memcpy(&world_request, bytes, sizeof world_request);
        } else if (!strcmp(p->type, "tkw_path")) {
            memcpy(handle_of(p->type), bytes, p->size);
        }
    }
}

void call_at_random(void) {
    const function *f = &functions[between(0, (uint32_t)function_count - 1)];
    argument arguments[MAX_PARAMETERS];
    if (f->count == 1 && strstr(f->name, "_finish")) {
        turn_world();
        return;
    }
    good_arguments(f, arguments);
    scramble(f, arguments);
    tkw_result result = f->call(arguments);
    CHECK(tkw_result_message(result) != tkw_result_message(INT32_MIN) && result != TKW_ERROR_OTHER);
    check_outputs(f, arguments, result);
    free_arguments();
}

void test_random_calls(void) {
    for (int round = 0; round < 100; round++) {
        make_world();
        for (int turn = 0; turn < 50; turn++) {
            turn_world();
        }
        for (int step = 0; step < 2000; step++) {
            call_at_random();
        }
        free_blocks();
    }
    OK(tkw_log_set_level(TKW_LOG_OFF));
}
