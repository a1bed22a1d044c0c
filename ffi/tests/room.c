#include "room.h"

room *open_room(tkw_room_config config) {
    room *r = memset(block(sizeof *r), 0, sizeof *r);
    tkw_relay_config own;
    OK(tkw_key_from_phrase(TEXT("open sesame"), &r->key));
    OK(tkw_relay_config_defaults(&own, sizeof own));
    own.record = 1;
    own.key = &r->key;
    r->config = config;
    OK(tkw_relay_config_check(&config, &own, NULL));
    MAKE(tkw_relay_bytes(&config, &own, &bytes), tkw_relay_init, &config, &own, entropy(), &r->relay);
    MAKE(tkw_replay_writer_bytes(&config, &bytes), tkw_replay_writer_init, &config, &r->writer);
    return r;
}

player *join(room *r, const char *ticket, const tkw_resume_token *resume) {
    static const tkw_address addresses[] = {{TKW_ADDRESS_LINK, 0, 70000, {0}},
                                            {TKW_ADDRESS_IPV4, 7777, 0, {127, 0, 0, 1}},
                                            {TKW_ADDRESS_IPV6, 9, 3, {[15] = 1}},
                                            {TKW_ADDRESS_LINK, 0, 1, {0}}};
    player *p = &r->players[r->player_count];
    tkw_session_config own;
    // Only addresses of one kind reach each other.
    const tkw_address link = {.link = r->player_count};
    p->address = r->direct_inputs ? link : addresses[r->player_count];
    r->player_count++;
    OK(tkw_session_config_defaults(&own, sizeof own));
    own.direct_inputs = r->direct_inputs;
    own.key = &r->key;
    own.ticket = (const uint8_t *)ticket;
    own.ticket_len = (uint32_t)strlen(ticket);
    own.resume = resume;
    own.record = 1;
    OK(tkw_session_config_check(&r->config, &own, NULL));
    MAKE(tkw_session_bytes(&r->config, &own, &bytes), tkw_session_init, &r->config, &own, entropy(),
         &p->session);
    return p;
}

static int is_lost(void) { return between(0, 19) == 0; }

static void turn_player(room *r, player *p) {
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_event event = TKW_SIZED(tkw_event);
    tkw_applicant applicant = TKW_SIZED(tkw_applicant);
    tkw_desync desync = TKW_SIZED(tkw_desync);
    tkw_address to;
    uint8_t packet[TKW_MAX_PACKET_BYTES], input = (uint8_t)between(0, 3);
    uint32_t len = 0;
    OK(tkw_session_set_input(p->session, 0, &input, 1));
    OK(tkw_session_advance(p->session, r->now));
    while (GOT(tkw_session_poll_request(p->session, &request))) {
        if (request.kind == TKW_REQUEST_SAVE) {
            // Reading the session leaves a save open, but the saved states are out of reach meanwhile.
            const uint8_t *state = NULL;
            tkw_frame frame = 0;
            OK(tkw_session_frame(p->session, &frame));
            EQUAL(tkw_session_checkpoint_state(p->session, frame, &state, &len), TKW_ERROR_NOT_NOW);
            EQUAL(tkw_session_desync(p->session, &desync), TKW_ERROR_NOT_NOW);
        }
        serve(&p->game, &request);
    }
    while (GOT(tkw_session_poll_transmit(p->session, r->now, packet, sizeof packet, &len))) {
        if (!is_lost() &&
            GOT(tkw_relay_screen_packet(r->relay, r->now, &p->address, packet, len, &applicant))) {
            int is_guest = applicant.ticket_len == 5 && !memcmp(applicant.ticket, "guest", 5);
            CHECK(applicant.seats == 1 && !memcmp(&applicant.address, &p->address, sizeof p->address));
            OK(tkw_relay_decide(r->relay, &applicant.id, is_guest ? TKW_ADMIT : TKW_REFUSE, 403));
        }
    }
    while (GOT(tkw_session_poll_direct(p->session, r->now, packet, sizeof packet, &len, &to))) {
        OK(tkw_session_handle_direct(r->players[to.link].session, r->now, &p->address, packet, len));
    }
    while (GOT(tkw_session_poll_event(p->session, &event))) {
        const uint8_t *state = NULL;
        p->events |= 1U << event.kind;
        if (event.kind == TKW_EVENT_DESYNC) {
            OK(tkw_session_checkpoint_state(p->session, event.frame, &state, &len));
            CHECK(event.was_outvoted == (r->player_count > 2) && len == sizeof p->game.state);
        } else if (event.kind == TKW_EVENT_DESYNC_STATES) {
            OK(tkw_session_desync(p->session, &desync));
            CHECK(desync.frame == event.frame && desync.offset == event.offset);
            CHECK(desync.ours_len == sizeof p->game.state && desync.theirs_len == desync.ours_len);
            CHECK(desync.ours[desync.offset] != desync.theirs[desync.offset]);
        }
        p->outvoted |= event.seats;
    }
}

static void append(room *r, const uint8_t *bytes, uint32_t len) {
    CHECK(len <= sizeof r->file - r->file_len);
    memcpy(r->file + r->file_len, bytes, len);
    r->file_len += len;
}

static void turn_relay(room *r) {
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_relay_event event = TKW_SIZED(tkw_relay_event);
    tkw_address to;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    OK(tkw_relay_advance(r->relay, r->now));
    while (GOT(tkw_relay_poll_request(r->relay, &request))) {
        const uint8_t *bytes = NULL;
        serve(&r->game, &request);
        r->entries |= 1U << request.entry;
        if (request.entry == TKW_ENTRY_START) {
            if (r->file_len > 0) {
                EQUAL(tkw_replay_writer_write(r->writer, &request, &bytes, &len), TKW_ERROR_NOT_NOW);
            }
            OK(tkw_replay_writer_close(r->writer, &bytes, &len));
            append(r, bytes, len);
            r->last_start = r->file_len;
        }
        OK(tkw_replay_writer_write(r->writer, &request, &bytes, &len));
        append(r, bytes, len);
    }
    while (GOT(tkw_relay_poll_transmit(r->relay, r->now, packet, sizeof packet, &len, &to))) {
        for (const player *p = r->players; p < r->players + r->player_count; p++) {
            if (p->session && !memcmp(&to, &p->address, sizeof to) && !is_lost()) {
                OK(tkw_session_handle_packet(p->session, r->now, packet, len));
            }
        }
    }
    while (GOT(tkw_relay_poll_event(r->relay, &event))) {
        r->events |= 1U << event.kind;
    }
}

void play(room *r, tkw_duration span) {
    for (tkw_instant end = r->now + span; r->now < end; r->now += 10 * MS) {
        for (player *p = r->players; p < r->players + r->player_count; p++) {
            if (p->session) {
                turn_player(r, p);
            }
        }
        turn_relay(r);
    }
}

void close_file(room *r) {
    const uint8_t *bytes = NULL;
    uint32_t len = 0;
    OK(tkw_replay_writer_close(r->writer, &bytes, &len));
    append(r, bytes, len);
    OK(tkw_replay_writer_finish(r->writer));
}

tkw_status status_of(const player *p) {
    tkw_status status = TKW_SIZED(tkw_status);
    OK(tkw_session_status(p->session, &status));
    return status;
}
