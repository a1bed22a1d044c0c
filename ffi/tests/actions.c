// A server and two clients, who add their payloads to a purse.
#include "check.h"

enum { PREDICTED, VERIFIED, MAJOR, MINOR };
enum { ACCEPTED = 1, AMENDED = 2, REFUSED = 4, AMENDMENT = 8 };

static tkw_action_server *server;
static tkw_action_rules rules;
static tkw_instant now;
static uint32_t returns;
static struct player {
    tkw_action_client *client;
    tkw_address address;
    uint32_t id, events;
    uint8_t purse;
    tkw_action_event last_start;
} players[2];

#define SAW(p, kind) CHECK((p)->events >> TKW_ACTION_EVENT_##kind & 1)

static void deliver(const struct player *p, uint8_t *packet, uint32_t len) {
    tkw_receipt receipt = TKW_SIZED(tkw_receipt);
    OK(tkw_action_client_handle_packet(p->client, now, packet, len, &receipt));
}

// Any ticket is refused.
static void screen(struct player *p, uint8_t *packet, uint32_t len) {
    static tkw_applicant applicant = TKW_SIZED(tkw_applicant);
    tkw_receipt receipt = TKW_SIZED(tkw_receipt);
    OK(tkw_action_server_screen_packet(server, now, &p->address, packet, len, &receipt, &applicant));
    if (receipt.kind == TKW_RECEIPT_APPLICANT) {
        OK(tkw_action_server_decide(server, &applicant.id, applicant.ticket_len ? TKW_REFUSE : TKW_ADMIT,
                                    403));
    } else if (receipt.kind == TKW_RECEIPT_ADMITTED) {
        EQUAL(applicant.address.link, p->address.link);
        p->id = receipt.sender;
    }
}

static void turn_client(struct player *p) {
    tkw_action_event event = TKW_SIZED(tkw_action_event);
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0, to = 0;
    while (GOT(tkw_action_client_poll_event(p->client, now, &event))) {
        p->events |= 1U << event.kind;
        switch (event.kind) {
        case TKW_ACTION_EVENT_SAVE: event.buffer[0] = p->purse; break;
        case TKW_ACTION_EVENT_LOAD: p->purse = event.bytes[0]; break;
        case TKW_ACTION_EVENT_REFUSED: EQUAL(event.code, 42); break;
        case TKW_ACTION_EVENT_START:
            p->purse += event.bytes[0];
            p->last_start = event;
            break;
        default: break;
        }
    }
    while (GOT(tkw_action_client_poll_transmit(p->client, now, packet, sizeof packet, &len, &to))) {
        if (to == TKW_ACTION_SERVER) {
            screen(p, packet, len);
        } else {
            deliver(&players[players[1].id == to], packet, len);
        }
    }
}

static void turn_server(void) {
    const uint8_t amendment = AMENDMENT;
    tkw_action_event event = TKW_SIZED(tkw_action_event);
    tkw_instant start = 0;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    tkw_address to;
    while (GOT(tkw_action_server_poll_event(server, now, &event))) {
        returns += event.kind == TKW_ACTION_EVENT_RETURNED;
        if (event.kind == TKW_ACTION_EVENT_JOINED) {
            OK(tkw_action_server_set_status(server, event.client, BYTES("here")));
        } else if (event.kind == TKW_ACTION_EVENT_REQUEST) {
            OK(event.bytes[0] == REFUSED ? tkw_action_server_refuse(server, now, event.client, 42)
               : event.bytes[0] == AMENDED
                   ? tkw_action_server_amend(server, now, event.client, &amendment, 1, &start)
                   : tkw_action_server_accept(server, now, event.client, &start));
        }
    }
    while (GOT(tkw_action_server_poll_transmit(server, now, packet, sizeof packet, &len, &to))) {
        deliver(&players[to.link], packet, len);
    }
}

static void play(tkw_duration span) {
    for (tkw_instant end = now + span; now < end; now += 10 * MS) {
        turn_client(&players[0]);
        turn_client(&players[1]);
        turn_server();
    }
}

static void start(struct player *p, const tkw_action_client_config *config) {
    p->address.link = (uint32_t)(p - players);
    MAKE(tkw_action_client_bytes(&rules, config, &bytes), tkw_action_client_init, &rules, config, entropy(),
         &p->client);
}

static void connect_all(void) {
    // More than 16 kinds take another path through the library.
    static const tkw_action_kind kinds[17] = {{TKW_POLICY_PREDICT, 1000, 0, TKW_LIST_GLOBAL},
                                              {TKW_POLICY_VERIFY, 1000, 0, TKW_LIST_GLOBAL},
                                              {TKW_POLICY_COMBINED, 0, 0, TKW_LIST_GLOBAL},
                                              {TKW_POLICY_COMBINED, 0, 1, TKW_LIST_GLOBAL}};
    tkw_public_key pin;
    tkw_action_client_config client;
    tkw_action_server_config own;
    tkw_text why;
    OK(tkw_action_rules_defaults(&rules, sizeof rules, 7, kinds, COUNT(kinds)));
    OK(tkw_action_client_config_defaults(&client, sizeof client, 65536 + 1));
    OK(tkw_action_server_config_defaults(&own, sizeof own));
    rules.important_percent = 50;
    GIVES(tkw_bool, tkw_action_rules_is_important(&rules, MINOR, &value), 0);
    CHECK(tkw_action_client_config_check(&rules, &client, &why) == TKW_ERROR_CONFIG &&
          strstr(why.chars, "state_bytes"));
    client.state_bytes = 1;
    OK(tkw_action_client_config_check(&rules, &client, NULL));
    OK(tkw_action_server_config_check(&rules, &own, NULL));
    MAKE(tkw_action_server_bytes(&rules, &own, &bytes), tkw_action_server_init, &rules, &own, entropy(),
         &server);
    OK(tkw_action_server_set_unix_time(server, now, 1));
    OK(tkw_action_server_public_key(server, &pin));
    client.server_key = &pin;
    start(&players[0], &client);
    client.ticket = (const uint8_t *)"forged";
    client.ticket_len = 6;
    start(&players[1], &client);
    play(2 * SECOND);
    GIVES(uint32_t, tkw_action_client_refusal_code(players[1].client, &value), 403);
    client.ticket_len = 0;
    start(&players[1], &client);
    play(2 * SECOND);

    tkw_resume_token token;
    OK(tkw_action_client_resume_token(players[1].client, &token));
    client.resume = &token;
    start(&players[1], &client);
    play(2 * SECOND);
    EQUAL(returns, 1);
    players[1].events = 0;
}

static void check_tables(const struct player *a, const struct player *b) {
    tkw_action_peer peer = TKW_SIZED(tkw_action_peer);
    tkw_clock_stats clock = TKW_SIZED(tkw_clock_stats);
    tkw_instant time = 0;
    GIVES(uint32_t, tkw_action_client_id(b->client, &value), b->id);
    GIVES(uint32_t, tkw_action_server_client_at(server, 1, &value), b->id);
    GIVES(uint32_t, tkw_action_client_policy(a->client, MINOR, &value), TKW_POLICY_MUTUAL);
    OK(tkw_action_server_set_listed(server, a->id, TKW_LIST_LOCAL, b->id, 1));
    GIVES(tkw_bool, tkw_action_server_is_listed(server, b->id, TKW_LIST_LOCAL, a->id, &value), 0);
    play(SECOND);
    OK(tkw_action_client_peer(a->client, b->id, &peer));
    CHECK(peer.is_local && !peer.is_remote);
    OK(tkw_action_client_peer_at(a->client, 0, &peer));
    SAME(peer.status, peer.status_len, "here");
    OK(tkw_action_client_clock(a->client, &clock));
    CHECK(clock.best_round_trip <= clock.round_trip && clock.round_trip <= 10 * MS);
    OK(tkw_action_server_clock(server, a->id, &clock));
    CHECK(clock.best_round_trip <= clock.round_trip && clock.round_trip <= 10 * MS);
    OK(tkw_action_client_server_time(a->client, now, &time));
    CHECK(time + 10 * MS - now <= 20 * MS);
    OK(tkw_action_server_client_time(server, a->id, now, &time));
    CHECK(time + 10 * MS - now <= 20 * MS);
    OK(tkw_action_client_next_deadline(a->client, &time));
    CHECK(time <= now + 125 * MS);
    OK(tkw_action_server_next_deadline(server, &time));
    CHECK(time <= now + 125 * MS);
}

static void check_datagrams(const struct player *p) {
    tkw_receipt receipt = TKW_SIZED(tkw_receipt);
    tkw_traffic up = TKW_SIZED(tkw_traffic), down = up;
    uint8_t packet[3 + TKW_DATAGRAM_OVERHEAD_BYTES];
    uint32_t len = 0;
    tkw_address to, known;
    OK(tkw_action_client_write_datagram(p->client, TKW_ACTION_SERVER, BYTES("pdu"), packet, sizeof packet,
                                        &len));
    OK(tkw_action_server_handle_packet(server, now, &p->address, packet, len, &receipt));
    CHECK(receipt.kind == TKW_RECEIPT_DATAGRAM && receipt.sender == p->id);
    OK(tkw_action_server_write_datagram(server, p->id, BYTES("udp"), packet, sizeof packet, &len, &to));
    OK(tkw_action_server_address(server, p->id, &known));
    CHECK(to.link == p->address.link && known.link == to.link);
    OK(tkw_action_client_handle_packet(p->client, now, packet, len, &receipt));
    CHECK(receipt.kind == TKW_RECEIPT_DATAGRAM && receipt.sender == TKW_ACTION_SERVER);
    SAME(receipt.bytes, receipt.len, "udp");
    OK(tkw_action_client_traffic(p->client, &up));
    OK(tkw_action_server_traffic(server, &down));
    CHECK(up.packets_sent > 0 && down.bytes_sent > 0 && down.malformed == 0);
}

void test_actions(void) {
    static const uint8_t amounts[] = {REFUSED, AMENDED, ACCEPTED}, gift = 16, tip = 32;
    struct player *a = &players[0], *b = &players[1];
    uint32_t id = 0;
    connect_all();
    check_tables(a, b);
    check_datagrams(b);
    for (size_t index = 0; index < COUNT(amounts); index++) {
        OK(tkw_action_client_act(a->client, now, PREDICTED, &amounts[index], 1, &id));
    }
    EQUAL(tkw_action_client_act(a->client, now, 256, NULL, 0, &id), TKW_ERROR_NOT_FOUND);
    GIVES(uint32_t, tkw_action_client_unverified(a->client, &value), 3);
    play(SECOND);
    CHECK(a->purse == AMENDMENT + ACCEPTED && b->purse == a->purse && b->last_start.client == a->id &&
          b->last_start.id == id);
    SAW(a, REFUSED);
    SAW(a, CONFIRMED);

    OK(tkw_action_server_act(server, now, VERIFIED, &gift, 1, TKW_AUDIENCE_ONLY, b->id, &id));
    play(SECOND);
    tkw_timing timing = b->last_start.timing;
    CHECK(b->purse == a->purse + gift && b->last_start.client == TKW_ACTION_SERVER &&
          timing.meet == TKW_NEVER);
    EQUAL(tkw_timing_elapsed(timing, timing.shown + 500 * MS), 500 * MS);
    EQUAL(tkw_timing_progress(timing, timing.shown + 500 * MS), TKW_FIXED_HALF);
    OK(tkw_action_client_act(b->client, now, MINOR, &tip, 1, &id));
    play(SECOND);
    CHECK(a->last_start.action_kind == MINOR && a->last_start.policy == TKW_POLICY_MUTUAL);

    OK(tkw_action_client_leave(a->client, now));
    play(SECOND);
    OK(tkw_action_server_kick(server, b->id));
    play(SECOND);
    SAW(a, CLOSED);
    SAW(b, LEFT);
    SAW(b, CLOSED);
    OK(tkw_action_server_shut_down(server));
    tkw_text text;
    OK(tkw_action_closed_text(TKW_ACTION_CLOSED_KICKED, &text));
    CHECK(!strcmp(text.chars, "removed by the server"));
    EQUAL(tkw_action_closed_text(TKW_ACTION_CLOSED_STOPPED + 1, &text), TKW_ERROR_ENUM);
    OK(tkw_action_client_finish(a->client));
    OK(tkw_action_server_finish(server));
}
