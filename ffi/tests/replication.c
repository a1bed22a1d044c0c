// A replication server and one client, on virtual time.
#include "check.h"

enum { AVATAR, SHOT, TARGET };

static tkw_replication_server *server;
static tkw_replication_client *client;
static tkw_action_server *server_actions;
static tkw_action_client *client_actions;
static tkw_instant now;
static tkw_action_event action = TKW_SIZED(tkw_action_event);
static int is_screened;
static const tkw_address address = {.link = 1};

static void carry(void) {
    static tkw_applicant applicant = TKW_SIZED(tkw_applicant);
    tkw_receipt receipt = TKW_SIZED(tkw_receipt);
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    tkw_address to;
    uint32_t len = 0;
    now += 10 * MS;
    while (GOT(tkw_replication_client_poll_transmit(client, now, packet, sizeof packet, &len))) {
        OK(is_screened ? tkw_replication_server_screen_packet(server, now, &address, packet, len, &receipt,
                                                              &applicant)
                       : tkw_replication_server_handle_packet(server, now, &address, packet, len));
        if (receipt.kind == TKW_RECEIPT_APPLICANT) {
            OK(tkw_action_server_decide(server_actions, &applicant.id, TKW_ADMIT, 0));
        }
    }
    while (GOT(tkw_replication_server_poll_transmit(server, now, packet, sizeof packet, &len, &to))) {
        OK(tkw_replication_client_handle_packet(client, now, packet, len));
    }
}

enum { SERVER, CLIENT };

// Plays until one side has an event of this kind, and skips all others.
static tkw_replication_event until(int side, uint32_t kind) {
    tkw_replication_event event = TKW_SIZED(tkw_replication_event);
    for (const tkw_instant end = now + 5 * SECOND;; carry()) {
        CHECK(now < end);
        while (GOT(tkw_replication_server_poll_event(server, now, &event, &action))) {
            if (side == SERVER && event.kind == kind) {
                return event;
            }
        }
        while (GOT(tkw_replication_client_poll_event(client, now, &event, &action))) {
            if (side == CLIENT && event.kind == kind) {
                return event;
            }
        }
    }
}

static const tkw_motion *at(int x, int speed) {
    static tkw_motion motion;
    motion = tkw_motion_flat((tkw_vec2){TKW_FIXED(x), 0}, (tkw_vec2){TKW_FIXED(speed), 0}, (tkw_vec2){0, 0});
    return &motion;
}

static void make(void) {
    static const tkw_action_kind action_kind = {.policy = TKW_POLICY_VERIFY};
    tkw_object_kind kinds[] = {tkw_object_kind_new(TKW_FIXED(5), TKW_FIXED_ONE),
                               tkw_object_kind_shot(TKW_FIXED(40), TKW_FIXED_HALF, 2000),
                               tkw_object_kind_new(TKW_FIXED(5), TKW_FIXED_ONE)};
    const tkw_vec3 world = {TKW_FIXED(500), TKW_FIXED(500), 0};
    tkw_action_rules actions;
    tkw_replication_rules rules;
    tkw_replication_client_config c;
    tkw_replication_server_config s;
    tkw_text why;
    kinds[AVATAR].owner_sets_state = 1;
    OK(tkw_action_rules_defaults(&actions, sizeof actions, 0, &action_kind, 1));
    OK(tkw_replication_rules_defaults(&rules, sizeof rules, 1, world, kinds, COUNT(kinds)));
    OK(tkw_replication_client_config_defaults(&c, sizeof c));
    OK(tkw_replication_server_config_defaults(&s, sizeof s));
    rules.actions = &actions;
    rules.clients = 2;
    c.view_objects = 0;
    EQUAL(tkw_replication_client_config_check(&rules, &c, &why), TKW_ERROR_CONFIG);
    CHECK(strstr(why.chars, "view_objects"));
    c.view_objects = s.objects = 8;
    s.view_radius = TKW_FIXED(50);
    OK(tkw_replication_client_config_check(&rules, &c, NULL));
    OK(tkw_replication_server_config_check(&rules, &s, NULL));
    MAKE(tkw_replication_server_bytes(&rules, &s, &bytes), tkw_replication_server_init, &rules, &s, entropy(),
         &server);
    MAKE(tkw_replication_client_bytes(&rules, &c, &bytes), tkw_replication_client_init, &rules, &c, entropy(),
         &client);
    OK(tkw_replication_server_actions(server, &server_actions));
    OK(tkw_replication_client_actions(client, &client_actions));
}

static void shoot(uint32_t avatar, uint32_t target) {
    uint32_t shot = 0;
    EQUAL(tkw_replication_client_spawn(client, now, TARGET, at(0, 0), NULL, 0, &shot), TKW_ERROR_NOT_ALLOWED);
    EQUAL(tkw_replication_client_spawn(client, now, SHOT, at(0, 99), NULL, 0, &shot), TKW_ERROR_TOO_FAST);
    OK(tkw_replication_client_spawn(client, now, SHOT, at(0, 40), NULL, 0, &shot));
    tkw_replication_event event = until(SERVER, TKW_REPLICATION_EVENT_HIT);
    CHECK(event.subject.id == shot && event.other.id == target && event.other.owner == TKW_ACTION_SERVER);
    event = until(CLIENT, TKW_REPLICATION_EVENT_DESPAWNED);
    CHECK(event.subject.id == shot && event.despawn_reason == TKW_DESPAWN_ENDED);

    OK(tkw_replication_server_set_state(server, now, target, BYTES("ow")));
    event = until(CLIENT, TKW_REPLICATION_EVENT_CHANGED);
    SAME(event.subject.state, event.subject.state_len, "ow");
    OK(tkw_replication_client_set_state(client, avatar, BYTES("ha")));
    OK(tkw_replication_client_set_motion(client, now, avatar, at(0, 5)));
    event = until(SERVER, TKW_REPLICATION_EVENT_ENTERED);
    SAME(event.subject.state, event.subject.state_len, "ha");
    EQUAL(tkw_replication_client_set_motion(client, now, avatar, at(501, 0)), TKW_ERROR_OUT_OF_WORLD);
    OK(tkw_replication_server_teleport(server, now, avatar, at(-10, 0)));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_CORRECTED).subject.motion.position.x, TKW_FIXED(-10));
}

static void act_through_lent_handles(uint32_t me) {
    tkw_instant deadline = 0;
    uint32_t id = 0;
    OK(tkw_action_client_act(client_actions, now, 0, BYTES("go"), &id));
    until(SERVER, TKW_REPLICATION_EVENT_ACTION);
    CHECK(action.kind == TKW_ACTION_EVENT_REQUEST && action.id == id);
    SAME(action.bytes, action.len, "go");
    OK(tkw_action_server_accept(server_actions, now, me, &deadline));
    EQUAL(tkw_action_client_next_deadline(client_actions, &deadline), TKW_ERROR_LENT);
    EQUAL(tkw_action_server_finish(server_actions), TKW_ERROR_LENT);
    OK(tkw_replication_client_next_deadline(client, &deadline));
    CHECK(deadline < now + SECOND);
    OK(tkw_replication_server_next_deadline(server, &deadline));
    CHECK(deadline < now + SECOND);
}

void test_replication(void) {
    tkw_object found = {0};
    uint32_t avatar = 0, target = 0, cursor = 0;
    make();
    is_screened = 1;
    const uint32_t me = until(SERVER, TKW_REPLICATION_EVENT_JOINED).client;
    is_screened = 0;
    OK(tkw_replication_server_spawn(server, now, AVATAR, me, at(0, 0), NULL, 0, &avatar));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_SPAWNED).subject.id, avatar);
    OK(tkw_replication_server_spawn(server, now, TARGET, TKW_ACTION_SERVER, at(200, 0), NULL, 0, &target));
    OK(tkw_replication_server_set_motion(server, now, target, at(10, 0)));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_SPAWNED).subject.id, target);
    OK(tkw_replication_client_object(client, now, target, &found));
    CHECK(found.kind == TARGET && found.motion.position.x == TKW_FIXED(10));
    shoot(avatar, target);
    act_through_lent_handles(me);

    OK(tkw_replication_server_set_visible(server, me, target, TKW_SHOW_NEVER));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_DESPAWNED).despawn_reason, TKW_DESPAWN_OUT_OF_VIEW);
    OK(tkw_replication_client_next_object(client, now, &cursor, &found));
    CHECK(found.id == avatar && !GOT(tkw_replication_client_next_object(client, now, &cursor, &found)));
    OK(tkw_replication_server_set_owner(server, now, target, me));
    OK(tkw_replication_server_set_focus(server, me, target));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_SPAWNED).subject.owner, me);
    OK(tkw_replication_server_despawn(server, now, avatar));
    CHECK(!GOT(tkw_replication_server_object(server, now, avatar, &found)));
    OK(tkw_replication_server_object(server, now, target, &found));
    cursor = 0;
    OK(tkw_replication_server_next_object(server, now, &cursor, &found));
    CHECK(found.id == target && !GOT(tkw_replication_server_next_object(server, now, &cursor, &found)));

    OK(tkw_action_server_kick(server_actions, me));
    EQUAL(until(CLIENT, TKW_REPLICATION_EVENT_CLOSED).reason, TKW_ACTION_CLOSED_KICKED);
    OK(tkw_replication_client_finish(client));
    OK(tkw_replication_server_finish(server));
    EQUAL(tkw_action_server_kick(server_actions, me), TKW_ERROR_HANDLE);
}
