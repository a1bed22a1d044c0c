// Whole games through sessions and a relay.
#include "room.h"

#define SAW(who, kind) CHECK((who)->events >> (kind)&1)

static void check_reports(const room *r, const player *p) {
    tkw_frame frame = 0, confirmed = 0, next = 0, relayed = 0;
    tkw_instant deadline = 0;
    tkw_fixed blend = 0;
    tkw_stats stats = TKW_SIZED(tkw_stats);
    tkw_traffic up = TKW_SIZED(tkw_traffic), down = TKW_SIZED(tkw_traffic);
    OK(tkw_session_frame(p->session, &frame));
    OK(tkw_session_confirmed_frame(p->session, &confirmed));
    OK(tkw_session_input_frame(p->session, &next));
    OK(tkw_relay_frame(r->relay, &relayed));
    CHECK(frame > 40 && frame - confirmed < 10 && next - frame < 3 && relayed + 3 - frame < 6);
    OK(tkw_session_blend(p->session, r->now, &blend));
    CHECK(blend > 0 && blend <= TKW_FIXED_ONE);
    OK(tkw_session_next_deadline(p->session, &deadline));
    CHECK(deadline + 10 * MS - r->now < 100 * MS);
    OK(tkw_relay_next_deadline(r->relay, &deadline));
    CHECK(deadline + 10 * MS - r->now < 100 * MS);
    OK(tkw_session_stats(p->session, &stats));
    CHECK(stats.rollbacks > 0 && stats.ticks > 40 && stats.resyncs == 0 && stats.tick_length / (10 * MS) < 7);
    OK(tkw_session_traffic(p->session, &up));
    OK(tkw_relay_traffic(r->relay, &down));
    CHECK(up.packets_missed > 0 && down.bytes_sent > up.bytes_received && down.forged == 0);
}

static void a_match_from_lobby_to_end(void) {
    tkw_room_config config = game_room();
    config.mode = TKW_MODE_MATCH;
    room *r = open_room(config);
    player *owner = join(r, "guest", NULL);
    play(r, 2 * SECOND);
    player *other = join(r, "guest", NULL), *unwanted = join(r, "guest", NULL);
    play(r, 2 * SECOND);
    tkw_roster roster = TKW_SIZED(tkw_roster);
    EQUAL(status_of(owner).kind, TKW_STATUS_LOBBY);
    GIVES(tkw_seats, tkw_session_seats(owner->session, &value), 1);
    OK(tkw_session_seats(unwanted->session, &roster.taken));
    OK(tkw_session_kick(owner->session, roster.taken == 2 ? 1 : 2));
    EQUAL(tkw_session_set_settings(other->session, BYTES("x")), TKW_ERROR_NOT_ALLOWED);
    OK(tkw_relay_set_settings(r->relay, BYTES("a")));
    OK(tkw_session_set_settings(owner->session, BYTES("map")));
    play(r, SECOND);
    CHECK(status_of(unwanted).reason == TKW_CLOSED_LEFT && status_of(unwanted).detail == TKW_LEFT_KICKED);
    OK(tkw_session_roster(other->session, &roster));
    SAME(roster.settings, roster.settings_len, "map");
    CHECK(roster.owner == 0 && roster.ready == 0);

    tkw_duration countdown = 0;
    OK(tkw_session_set_ready(owner->session, 1));
    OK(tkw_session_set_ready(other->session, 2));
    OK(tkw_session_set_input_delay(other->session, 1));
    play(r, 500 * MS);
    OK(tkw_session_countdown(owner->session, r->now, &countdown));
    CHECK(countdown > 400 * MS && countdown < SECOND);
    play(r, 3 * SECOND);
    check_reports(r, owner);
    OK(tkw_session_send_command(other->session, 0, BYTES("buy")));
    OK(tkw_relay_send_command(r->relay, BYTES("buy")));
    OK(tkw_session_set_paused(other->session, 1));
    play(r, SECOND);
    EQUAL(status_of(owner).kind, TKW_STATUS_PAUSED);
    OK(tkw_relay_set_paused(r->relay, 0));
    play(r, 2 * SECOND);
    OK(tkw_session_end(owner->session));
    play(r, 2 * SECOND);
    tkw_status end = status_of(other);
    CHECK(end.kind == TKW_STATUS_ENDED && end.reason == TKW_ENDED_FINISHED && end.has_digest);
    CHECK(has_digest(&owner->game, end.digest) && has_digest(&other->game, end.digest) &&
          has_digest(&r->game, end.digest));
    CHECK(r->game.state.commands == 101 && r->game.state.settings == 'm');
    GIVES(tkw_bool, tkw_relay_is_over(r->relay, &value), 1);
    SAW(r, TKW_RELAY_EVENT_STARTED);
    SAW(r, TKW_RELAY_EVENT_RESUMED);
    SAW(r, TKW_RELAY_EVENT_ENDED);
    SAW(owner, TKW_EVENT_AGREED);
}

static void an_arena_mends_a_desync_and_takes_a_player_back(void) {
    room *r = open_room(game_room());
    player *first = join(r, "guest", NULL), *second = join(r, "guest", NULL), *third = join(r, "guest", NULL);
    play(r, 4 * SECOND);
    third->game.leak = 1;
    play(r, 200 * MS);
    third->game.leak = 0;
    play(r, 3 * SECOND);
    SAW(third, TKW_EVENT_DESYNC);
    SAW(third, TKW_EVENT_RELOADED);
    SAW(third, TKW_EVENT_DESYNC_STATES);
    SAW(first, TKW_EVENT_OUTVOTED);
    GIVES(tkw_seats, tkw_session_seats(third->session, &value), first->outvoted);
    SAW(r, TKW_RELAY_EVENT_DESYNC);

    tkw_resume_token token;
    OK(tkw_session_resume_token(second->session, &token));
    OK(tkw_session_finish(second->session));
    second->session = NULL;
    player *again = join(r, "guest", &token);
    OK(tkw_session_leave(first->session));
    play(r, 3 * SECOND);
    SAW(r, TKW_RELAY_EVENT_RETURNED);
    EQUAL(status_of(first).detail, TKW_LEFT_QUIT);
    OK(tkw_relay_end(r->relay));
    play(r, 2 * SECOND);
    CHECK(has_digest(&third->game, status_of(again).digest) &&
          has_digest(&again->game, status_of(again).digest));

    tkw_peer peer = TKW_SIZED(tkw_peer);
    EQUAL(tkw_relay_peer_at(r->relay, 2, &peer), TKW_EMPTY);
    OK(tkw_relay_peer_at(r->relay, 1, &peer));
    OK(tkw_relay_kick(r->relay, peer.id));
    OK(tkw_relay_shut_down(r->relay));
    play(r, SECOND);
    const player *stayed = memcmp(&peer.address, &third->address, sizeof peer.address) ? third : again;
    EQUAL(status_of(stayed).reason, TKW_CLOSED_RELAY_STOPPED);
    OK(tkw_relay_finish(r->relay));
}

static void direct_inputs_open_for_those_who_ask(void) {
    room *r = open_room(game_room());
    r->direct_inputs = 1;
    player *first = join(r, "guest", NULL);
    GIVES(tkw_fixed, tkw_session_join_progress(first->session, &value), 0);
    join(r, "guest", NULL);
    play(r, 4 * SECOND);
    r->direct_inputs = 0;
    join(r, "guest", NULL);
    play(r, 4 * SECOND);
    GIVES(tkw_fixed, tkw_session_join_progress(first->session, &value), TKW_FIXED_ONE);
    tkw_seat_stats stats = TKW_SIZED(tkw_seat_stats);
    tkw_seats own = 0;
    OK(tkw_session_seats(first->session, &own));
    OK(tkw_session_seat_stats(first->session, own == 1, &stats));
    CHECK(stats.has_direct_round_trip && abs(stats.frame_advantage) < TKW_FIXED_ONE);
    OK(tkw_session_seat_stats(first->session, 2, &stats));
    CHECK(!stats.has_direct_round_trip);
    EQUAL(tkw_session_seat_stats(first->session, 256, &stats), TKW_EMPTY);
}

static void a_room_waits_for_a_late_player(void) {
    tkw_room_config config = game_room();
    config.wait_for_late = 1;
    room *r = open_room(config);
    player *first = join(r, "guest", NULL), *late = join(r, "guest", NULL);
    OK(tkw_session_set_input_delay(first->session, 2));
    OK(tkw_session_set_max_input_delay(first->session, 4));
    play(r, 4 * SECOND);
    tkw_frame before = 0, after = 0;
    tkw_stats stats = TKW_SIZED(tkw_stats);
    OK(tkw_session_confirmed_frame(first->session, &before));
    late->session = NULL;
    play(r, 3 * SECOND);
    OK(tkw_session_confirmed_frame(first->session, &after));
    OK(tkw_session_stats(first->session, &stats));
    CHECK(before > 20 && after - before < 10 && stats.input_delay == 2);
    CHECK(stats.predicted_frames > 0 && stats.predicted_frames <= stats.prediction_limit);
}

static void two_players_adopt_one_state_or_end(tkw_bool end_on_desync) {
    tkw_room_config config = game_room();
    config.end_on_desync = end_on_desync;
    room *r = open_room(config);
    player *first = join(r, "guest", NULL), *second = join(r, "guest", NULL);
    play(r, 4 * SECOND);
    second->game.leak = 1;
    while (!(r->events & (1U << TKW_RELAY_EVENT_ADOPTED | 1U << TKW_RELAY_EVENT_ENDED))) {
        play(r, 10 * MS);
    }
    second->game.leak = 0;
    play(r, 3 * SECOND);
    SAW(first, TKW_EVENT_DESYNC);
    if (end_on_desync) {
        CHECK(status_of(first).kind == TKW_STATUS_ENDED && status_of(first).reason == TKW_ENDED_DESYNC);
    } else {
        OK(tkw_relay_end(r->relay));
        play(r, 2 * SECOND);
        CHECK(has_digest(&second->game, status_of(first).digest) && r->entries >> TKW_ENTRY_ADOPTED & 1);
    }
    OK(tkw_relay_finish(r->relay));
}

static void finishing_an_object_closes_its_request(void) {
    room *r = open_room(game_room());
    player *p = join(r, "guest", NULL);
    tkw_request played = TKW_SIZED(tkw_request), relayed = played;
    play(r, 2 * SECOND);
    OK(tkw_session_advance(p->session, r->now + 100 * MS));
    OK(tkw_session_poll_request(p->session, &played));
    while (!GOT(tkw_relay_poll_request(r->relay, &relayed))) {
        CHECK(r->now < 60 * SECOND);
        OK(tkw_relay_advance(r->relay, r->now += 50 * MS));
    }
    OK(tkw_session_finish(p->session));
    OK(tkw_relay_finish(r->relay));
    EQUAL(tkw_request_finish_save(&played, 0), TKW_ERROR_STALE);
    EQUAL(tkw_request_finish_save(&relayed, 0), TKW_ERROR_STALE);
}

static void refusals_say_why(void) {
    tkw_text text;
    tkw_room_config config = game_room();
    OK(tkw_room_config_check(&config, &text));
    config.tick_hz = 256 + 20;
    EQUAL(tkw_room_config_check(&config, &text), TKW_ERROR_CONFIG);
    CHECK(!strcmp(text.chars, "the tick rate in Hz must be from 10 to 120"));

    room *r = open_room(game_room());
    player *stranger = join(r, "forged", NULL);
    r->config.tick_hz = 30;
    player *hasty = join(r, "guest", NULL);
    play(r, 4 * SECOND);
    CHECK(status_of(stranger).detail == TKW_REFUSED_TICKET && status_of(stranger).value == 403);
    CHECK(status_of(hasty).detail == TKW_REFUSED_DIFFERS && status_of(hasty).setting == TKW_SETTING_TICK_HZ);
    OK(tkw_session_status_text(hasty->session, &text));
    CHECK(!strcmp(text.chars, "refused: the tick rate in Hz differs: the room has 20"));
}

static void the_log_keeps_its_latest_lines(void) {
    if (IS_BARE_METAL) {
        EQUAL(tkw_log_set_level(TKW_LOG_TRACE), TKW_ERROR_UNSUPPORTED);
        return;
    }
    room *r = open_room(game_room());
    tkw_log_line line = TKW_SIZED(tkw_log_line);
    const tkw_address from = {0};
    EQUAL(tkw_log_poll(&line), TKW_EMPTY);
    OK(tkw_log_set_level(TKW_LOG_TRACE));
    for (int count = 0; count < 70; count++) {
        OK(tkw_relay_handle_packet(r->relay, 0, &from, NULL, 0));
    }
    OK(tkw_log_set_level(TKW_LOG_OFF));
    for (int count = 0; count < 64; count++) {
        OK(tkw_log_poll(&line));
        CHECK(line.level == TKW_LOG_TRACE && line.lost == (count ? 0 : 6));
        CHECK(strstr(line.category.chars, "tickwire") && strstr(line.message.chars, "dropped"));
    }
    EQUAL(tkw_log_poll(&line), TKW_EMPTY);
}

void test_frame_sync(void) {
    a_match_from_lobby_to_end();
    an_arena_mends_a_desync_and_takes_a_player_back();
    direct_inputs_open_for_those_who_ask();
    a_room_waits_for_a_late_player();
    two_players_adopt_one_state_or_end(0);
    two_players_adopt_one_state_or_end(1);
    finishing_an_object_closes_its_request();
    refusals_say_why();
    the_log_keeps_its_latest_lines();
}
