// Every parameter of every function, made wrong in each way that it can be, while the others are good.
#include "world.h"

static int cases, failures;

static void expect(const function *f, argument *arguments, size_t at, argument wrong, tkw_result expected) {
    argument good = arguments[at];
    arguments[at] = wrong;
    tkw_result result = f->call(arguments);
    arguments[at] = good;
    cases++;
    if (result != expected) {
        fprintf(stderr, "%s with a bad %s gives \"%s\", not \"%s\"\n", f->name, f->parameters[at].name,
                tkw_result_message(result), tkw_result_message(expected));
        failures++;
    }
}

static argument pointer(void *to) { return (argument){to, 0}; }
static argument number(uint64_t value) { return (argument){NULL, value}; }

static int is_enum(const parameter *p) {
    static const char *const names[] = {"audience", "decision", "kind", "level", "list",
                                        "missed",   "model",    "show", "side"};
    for (size_t index = 0; index < COUNT(names); index++) {
        if (is_named(p, names[index])) {
            return 1;
        }
    }
    return 0;
}

static void spoil_number(const function *f, argument *arguments, size_t at) {
    const parameter *p = &f->parameters[at];
    if (is_enum(p)) {
        expect(f, arguments, at, number(99), TKW_ERROR_ENUM);
        expect(f, arguments, at, number(0x10001), TKW_ERROR_ENUM);
    } else if (is_named(p, "memory_bytes")) {
        expect(f, arguments, at, number(8), TKW_ERROR_MEMORY);
    } else if (is_named(p, "struct_size")) {
        expect(f, arguments, at, number(arguments[at].number - 4), TKW_ERROR_STRUCT_SIZE);
    } else if (is_named(p, "capacity") && is_array(f, at - 1)) {
        expect(f, arguments, at, number(f->parameters[at - 1].size == 1), TKW_ERROR_BUFFER);
    }
}

static void spoil_pointer(const function *f, argument *arguments, size_t at) {
    const parameter *p = &f->parameters[at];
    char *good = arguments[at].pointer;
    int is_optional = is_named(p, "server_key") || is_named(p, "relay_config") || is_named(p, "host");
    expect(f, arguments, at, pointer(NULL), is_optional ? TKW_OK : TKW_ERROR_NULL);
    if (p->alignment > 1) {
        expect(f, arguments, at, pointer(good + p->alignment / 2), TKW_ERROR_ALIGNMENT);
    }
    if (p->role == HANDLE) {
        static uint64_t copy[MEMORY_BYTES / 8];
        const char *other = strcmp(p->type, "tkw_session") ? "tkw_session" : "tkw_relay";
        expect(f, arguments, at, pointer(handle_of(other)), TKW_ERROR_HANDLE);
        expect(f, arguments, at, pointer(memcpy(copy, good, sizeof copy)), TKW_ERROR_HANDLE);
    } else if (p->has_struct_size && !(at + 1 < f->count && is_named(p + 1, "struct_size"))) {
        uint32_t *struct_size = arguments[at].pointer;
        for (*struct_size = 0; *struct_size <= p->size + 8; *struct_size += (uint32_t)p->size + 8) {
            expect(f, arguments, at, arguments[at], TKW_ERROR_STRUCT_SIZE);
        }
        *struct_size = (uint32_t)p->size;
    }
}

static void finish(const char *type, void *handle) {
    for (const function *f = functions; f < functions + function_count; f++) {
        if (!strncmp(f->name, type, strlen(type)) && !strcmp(f->name + strlen(type), "_finish")) {
            argument only = pointer(handle);
            OK(f->call(&only));
        }
    }
}

static void misuse(const function *f) {
    argument arguments[MAX_PARAMETERS];
    make_world();
    if (!strncmp(f->name, "tkw_request", 11)) {
        open_request(TKW_REQUEST_STEP);
    }
    // A station does not encrypt.
    if (!strncmp(f->name, "tkw_station", 11)) {
        ((tkw_session_config *)handle_of("tkw_session_config"))->security = TKW_SECURITY_PLAIN;
    }
    good_arguments(f, arguments);
    for (size_t at = 0; at < f->count; at++) {
        if (f->parameters[at].role == NUMBER) {
            spoil_number(f, arguments, at);
        } else if (f->parameters[at].role != STRUCT && !is_named(&f->parameters[at], "why")) {
            spoil_pointer(f, arguments, at);
        }
    }
    for (size_t at = f->count; at-- > 0;) {
        if (f->parameters[at].role == HANDLE) {
            finish(f->parameters[at].type, arguments[at].pointer);
            expect(f, arguments, at, arguments[at], TKW_ERROR_HANDLE);
        }
    }
    free_arguments();
    free_blocks();
}

// Enums inside structs are out of the table's sight.
static void bad_fields_are_refused(void) {
    make_world();
    tkw_room_config *room = handle_of("tkw_room_config");
    tkw_replicas_config *replicas = handle_of("tkw_replicas_config");
    tkw_sender_config *sender = handle_of("tkw_sender_config");
    tkw_action_rules *rules = handle_of("tkw_action_rules");
    tkw_pdu *pdu = handle_of("tkw_pdu");
    const tkw_pdu_format *format = handle_of("tkw_pdu_format");
    const tkw_address address = {.kind = 5};
    const tkw_pomelo_message message = {.struct_size = sizeof message, .kind = 4};
    const tkw_pomelo_item item = {0};
    const tkw_action_kind kinds[] = {{.policy = 4}, {.list = 3}};
    uint8_t buffer[16];
    uint32_t len = 0;
    room->mode = replicas->smoother = sender->model = pdu->model = 258;
    EQUAL(tkw_room_config_check(room, NULL), TKW_ERROR_ENUM);
    EQUAL(tkw_replicas_config_check(format, replicas, NULL), TKW_ERROR_ENUM);
    EQUAL(tkw_sender_config_check(format, sender, NULL), TKW_ERROR_ENUM);
    EQUAL(tkw_tracer_handle_pdu(handle_of("tkw_tracer"), pdu), TKW_ERROR_ENUM);
    EQUAL(tkw_relay_handle_packet(handle_of("tkw_relay"), 0, &address, NULL, 0), TKW_ERROR_ENUM);
    EQUAL(tkw_pomelo_message_encode(&message, buffer, sizeof buffer, &len), TKW_ERROR_ENUM);
    EQUAL(tkw_pomelo_encode(handle_of("tkw_pomelo_catalog"), TKW_POMELO_FROM_CLIENT, TEXT("go"), &item, 1,
                            buffer, sizeof buffer, &len, NULL),
          TKW_ERROR_ENUM);
    rules->kind_count = 1;
    for (rules->kinds = kinds; rules->kinds < kinds + COUNT(kinds); rules->kinds++) {
        EQUAL(tkw_action_rules_is_important(rules, 0, &len), TKW_ERROR_ENUM);
    }
}

void test_misuse(void) {
    for (size_t index = 0; index < function_count; index++) {
        misuse(&functions[index]);
    }
    bad_fields_are_refused();
    printf("%d misuses, %d of them with the wrong result\n", cases, failures);
    fflush(stdout);
    EQUAL(failures, 0);
}
