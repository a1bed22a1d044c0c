// Four nodes on links, and four stations on one channel. Each loses its host, and then another leaves.
#include "game.h"

enum { PLAYERS = 4 };

// It has a node or a station, unless it is off.
typedef struct {
    tkw_node *node;
    tkw_station *station;
    tkw_session *session;
    game game;
    // A bit for each kind.
    uint32_t events;
    uint32_t new_host;
    tkw_frame checkpoint;
    tkw_digest digest;
} machine;

static machine machines[PLAYERS];
static tkw_instant now;

#define EACH(m) for (machine *m = machines; m < machines + PLAYERS; m++)

static tkw_relay *relay_of(machine *m) {
    tkw_relay *relay = NULL;
    if (m->session) {
        (void)GOT(m->node ? tkw_node_relay(m->node, &relay) : tkw_station_relay(m->station, &relay));
    }
    return relay;
}

static machine *the_host(void) {
    machine *host = NULL;
    EACH(m) {
        if (relay_of(m)) {
            CHECK(!host);
            host = m;
        }
    }
    CHECK(host);
    return host;
}

static void deliver(machine *to, const tkw_address *from, const uint8_t *packet, uint32_t len) {
    static tkw_applicant applicant = TKW_SIZED(tkw_applicant);
    if (to != machines) {
        OK(tkw_node_handle_packet(to->node, now, from, packet, len));
    } else if (GOT(tkw_node_screen_packet(to->node, now, from, packet, len, &applicant))) {
        OK(tkw_relay_decide(relay_of(to), &applicant.id, TKW_ADMIT, 0));
    }
}

static void transmit(machine *m) {
    const tkw_address from = {.link = (uint32_t)(m - machines)};
    tkw_address to;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    while (m->node && GOT(tkw_node_poll_transmit(m->node, now, packet, sizeof packet, &len, &to))) {
        CHECK(to.link < PLAYERS);
        if (machines[to.link].session && between(0, 32) > 0) {
            deliver(&machines[to.link], &from, packet, len);
        }
    }
    while (m->station &&
           GOT(tkw_station_poll_transmit(m->station, now, packet, TKW_RADIO_FRAME_BYTES, &len))) {
        EACH(other) {
            if (other != m && other->session && between(0, 32) > 0) {
                OK(tkw_station_handle_frame(other->station, now, packet, len));
            }
        }
    }
}

static void turn(machine *m) {
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_event event = TKW_SIZED(tkw_event);
    const uint8_t input = (uint8_t)(now / (300 * MS) + (uint32_t)(m - machines));
    OK(tkw_session_set_input(m->session, 0, &input, 1));
    OK(m->node ? tkw_node_advance(m->node, now) : tkw_station_advance(m->station, now));
    while (GOT(tkw_session_poll_request(m->session, &request))) {
        serve(&m->game, &request);
    }
    transmit(m);
    while (GOT(tkw_session_poll_event(m->session, &event))) {
        m->events |= 1U << event.kind;
        if (event.kind == TKW_EVENT_HOST_CHANGED) {
            m->new_host = event.seat;
        } else if (event.kind == TKW_EVENT_CHECKPOINT) {
            m->checkpoint = event.frame;
            m->digest = event.digest;
        }
    }
    tkw_instant deadline = 0;
    OK(m->node ? tkw_node_next_deadline(m->node, &deadline)
               : tkw_station_next_deadline(m->station, &deadline));
}

static void pass(tkw_duration span) {
    for (tkw_instant end = now + span; now < end; now += MS) {
        EACH(m) {
            if (m->session) {
                turn(m);
            }
        }
    }
}

static void switch_off(machine *m) {
    tkw_frame frame = 0;
    OK(m->node ? tkw_node_finish(m->node) : tkw_station_finish(m->station));
    EQUAL(tkw_session_frame(m->session, &frame), TKW_ERROR_HANDLE);
    m->session = NULL;
}

static int are_on_one_checkpoint(const machine *host) {
    EACH(m) {
        if (m->session && m->checkpoint != host->checkpoint) {
            return 0;
        }
    }
    return 1;
}

// Gives the frame of a checkpoint at which all have the same state.
static tkw_frame check_agreement(void) {
    const machine *host = the_host();
    for (int turns = 0; !are_on_one_checkpoint(host); turns++) {
        CHECK(turns < 1000);
        pass(MS);
    }
    tkw_seats seats = 0;
    OK(tkw_session_seats(host->session, &seats));
    EACH(m) {
        tkw_roster roster = TKW_SIZED(tkw_roster);
        if (m->session) {
            OK(tkw_session_roster(m->session, &roster));
            CHECK(!memcmp(&m->digest, &host->digest, sizeof m->digest) && 1U << roster.host == seats);
            CHECK(m->new_host == TKW_NO_SEAT || m->new_host == roster.host);
            CHECK(!(m->events & (1U << TKW_EVENT_DESYNC | 1U << TKW_EVENT_REWOUND)));
        }
    }
    return host->checkpoint;
}

static void lose_two_hosts(void) {
    const uint32_t news =
        1U << TKW_EVENT_RELAY_SILENT | 1U << TKW_EVENT_RELAY_BACK | 1U << TKW_EVENT_HOST_CHANGED;
    pass(4 * SECOND);
    const tkw_frame first = check_agreement();
    tkw_roster roster = TKW_SIZED(tkw_roster);
    OK(tkw_session_roster(the_host()->session, &roster));
    CHECK(roster.heirs && !(roster.heirs & ~roster.taken) && !(roster.heirs >> roster.host & 1));
    OK(tkw_relay_send_command(relay_of(the_host()), BYTES("buy")));
    pass(SECOND);
    switch_off(the_host());
    pass(4 * SECOND);
    const tkw_frame second = check_agreement();
    CHECK(second >= first + 40);
    EACH(m) {
        tkw_frame durable = 0;
        if (m->session) {
            OK(tkw_session_durable_frame(m->session, &durable));
            CHECK((m->events & news) == news && m->game.state.commands == 100 && durable > first + 20);
        }
    }

    machine *leaver = the_host();
    tkw_relay *relay = relay_of(leaver);
    tkw_frame frame = 0;
    OK(tkw_relay_frame(relay, &frame));
    OK(tkw_session_leave(leaver->session));
    pass(4 * SECOND);
    EQUAL(tkw_relay_frame(relay, &frame), TKW_ERROR_NOT_NOW);
    switch_off(leaver);
    CHECK(check_agreement() >= second + 40);
}

static void lent_handles_leave_the_loop_to_their_owner(machine *host) {
    tkw_relay *relay = relay_of(host);
    tkw_instant deadline = 0;
    EQUAL(tkw_session_advance(host->session, now), TKW_ERROR_LENT);
    EQUAL(tkw_session_handle_packet(host->session, now, NULL, 0), TKW_ERROR_LENT);
    EQUAL(tkw_session_next_deadline(host->session, &deadline), TKW_ERROR_LENT);
    EQUAL(tkw_session_finish(host->session), TKW_ERROR_LENT);
    EQUAL(tkw_relay_advance(relay, now), TKW_ERROR_LENT);
    EQUAL(tkw_relay_finish(relay), TKW_ERROR_LENT);
}

static void nodes_play_on(void) {
    const tkw_room_config room = game_room();
    const tkw_address first = {.link = 0};
    tkw_address address;
    tkw_session_config session;
    tkw_relay_config relay;
    tkw_text why;
    OK(tkw_session_config_defaults(&session, sizeof session));
    OK(tkw_relay_config_defaults(&relay, sizeof relay));
    relay.record = 1;
    EQUAL(tkw_node_config_check(&room, &session, &relay, &why), TKW_ERROR_CONFIG);
    CHECK(strstr(why.chars, "records"));
    relay.record = 0;
    OK(tkw_node_config_check(&room, &session, &relay, NULL));
    EACH(m) {
        // The last only follows.
        const tkw_relay_config *own = m == machines + PLAYERS - 1 ? NULL : &relay;
        *m = (machine){.new_host = TKW_NO_SEAT};
        MAKE(tkw_node_bytes(&room, &session, own, &bytes), tkw_node_init, &room, &session, own,
             m == machines ? NULL : &first, entropy(), &m->node);
        OK(tkw_node_session(m->node, &m->session));
    }
    lose_two_hosts();
    EQUAL(tkw_node_host(the_host()->node, &address), TKW_EMPTY);
    OK(tkw_node_host(machines[PLAYERS - 1].node, &address));
    EQUAL(address.link, the_host() - machines);
    lent_handles_leave_the_loop_to_their_owner(the_host());
}

static void stations_play_on(void) {
    const tkw_room_config room = game_room();
    tkw_session_config session;
    tkw_station_config own;
    tkw_text why;
    OK(tkw_session_config_defaults(&session, sizeof session));
    OK(tkw_station_config_defaults(&own, sizeof own, 100));
    EQUAL(tkw_station_config_check(&room, &session, &own, &why), TKW_ERROR_CREDENTIALS);
    CHECK(strstr(why.chars, "tagged or plain"));
    session.security = TKW_SECURITY_PLAIN;
    OK(tkw_station_config_check(&room, &session, &own, NULL));
    EACH(m) {
        *m = (machine){.new_host = TKW_NO_SEAT};
        own.device++;
        MAKE(tkw_station_bytes(&room, &session, &own, &bytes), tkw_station_init, &room, &session, &own,
             entropy(), &m->station);
        OK(tkw_station_session(m->station, &m->session));
    }
    lose_two_hosts();
    lent_handles_leave_the_loop_to_their_owner(the_host());
}

void test_migration(void) {
    nodes_play_on();
    stations_play_on();
}
