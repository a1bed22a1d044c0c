// Replays, the determinism test, and the life of a request.
#include "room.h"

// Plays to the end, and returns how many digests matched on the way.
static int play_back(tkw_replay_reader *reader, game g, tkw_result last) {
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_result result = TKW_OK;
    int digests = 0;
    while ((result = tkw_replay_reader_poll_request(reader, &request)) == TKW_OK) {
        serve(&g, &request);
        CHECK(!request.has_digest || has_digest(&g, request.digest));
        digests += (int)request.has_digest;
    }
    EQUAL(result, last);
    return digests;
}

static void a_recording_plays_back(void) {
    room *r = open_room(game_room());
    join(r, "guest", NULL);
    OK(tkw_relay_end_at(r->relay, 100));
    play(r, 8 * SECOND);
    close_file(r);

    tkw_replay_reader *reader = NULL;
    tkw_frame snapshot = 0;
    tkw_text text;
    MAKE(tkw_replay_reader_bytes(r->file, r->file_len, &bytes), tkw_replay_reader_init, r->file, r->file_len,
         &reader);
    int digests = play_back(reader, (game){0}, TKW_EMPTY);
    CHECK(digests >= 10);
    GIVES(tkw_frame, tkw_replay_reader_frame(reader, &value), 100);
    OK(tkw_replay_reader_snapshot(reader, 1, &snapshot));
    OK(tkw_replay_reader_seek(reader, snapshot + 1));
    GIVES(tkw_frame, tkw_replay_reader_frame(reader, &value), snapshot);
    CHECK(play_back(reader, (game){0}, TKW_EMPTY) < digests);
    tkw_request request = TKW_SIZED(tkw_request);
    OK(tkw_replay_reader_seek(reader, 0));
    OK(tkw_replay_reader_poll_request(reader, &request));
    OK(tkw_replay_reader_finish(reader));
    EQUAL(tkw_request_fail_load(&request), TKW_ERROR_STALE);

    static TKW_BLOCK(memory, TKW_REPLAY_READER_BYTES(4, 1));
    EQUAL(tkw_replay_reader_init(memory, sizeof memory, r->file + 1, 99, &reader), TKW_ERROR_NOT_A_REPLAY);
    OK(tkw_replay_reader_init(memory, sizeof memory, r->file, r->file_len - 1, &reader));
    EQUAL(play_back(reader, (game){0}, TKW_ERROR_CUT_OFF), digests);
    OK(tkw_replay_reader_error_text(reader, &text));
    CHECK(strstr(text.chars, "cut off"));
}

static void a_rematch_has_its_own_replay_with_the_games_own_digests(void) {
    tkw_room_config config = game_room();
    config.mode = TKW_MODE_MATCH;
    config.tick_fraction = 7275;
    room *r = open_room(config);
    player *first = join(r, "guest", NULL), *second = join(r, "guest", NULL);
    first->game.noise = r->game.noise = 1;
    second->game.noise = 100;
    for (int match = 0; match < 2; match++) {
        play(r, 3 * SECOND);
        EQUAL(tkw_session_rematch(first->session), TKW_ERROR_NOT_NOW);
        OK(tkw_session_set_ready(first->session, 1));
        OK(tkw_session_set_ready(second->session, 1));
        play(r, 4 * SECOND);
        OK(tkw_relay_end(r->relay));
        play(r, 2 * SECOND);
        const tkw_digest end = status_of(first).digest;
        CHECK(has_digest(&second->game, end) && has_digest(&r->game, end));
        GIVES(uint64_t, tkw_digest_to_own(&end, &value), first->game.state.mix);
        OK(tkw_session_rematch(first->session));
        OK(tkw_session_rematch(second->session));
    }
    CHECK(r->events >> TKW_RELAY_EVENT_REMATCH & 1 && !(r->events >> TKW_RELAY_EVENT_DESYNC & 1));
    EQUAL(second->game.tick_fraction, 7275);
    close_file(r);
    const uint32_t ends[] = {0, r->last_start, r->file_len};
    for (int match = 0; match < 2; match++) {
        const uint8_t *file = r->file + ends[match];
        const uint32_t len = ends[match + 1] - ends[match];
        tkw_replay_reader *reader = NULL;
        MAKE(tkw_replay_reader_bytes(file, len, &bytes), tkw_replay_reader_init, file, len, &reader);
        CHECK(play_back(reader, (game){.noise = 1}, TKW_EMPTY) >= 5);
    }
}

static tkw_sync_test *new_test(void) {
    tkw_room_config config = game_room();
    tkw_sync_test *test = NULL;
    MAKE(tkw_sync_test_bytes(&config, &bytes), tkw_sync_test_init, &config, 5, &test);
    return test;
}

static void the_determinism_test_finds_a_leak(uint32_t noise) {
    tkw_sync_test *test = new_test();
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_mismatch mismatch = TKW_SIZED(tkw_mismatch);
    game g = {.noise = noise};
    OK(tkw_sync_test_send_command(test, TKW_NO_SEAT, BYTES("buy")));
    EQUAL(tkw_sync_test_set_input(test, 256, BYTES("a")), TKW_ERROR_NOT_FOUND);
    for (uint32_t frame = 0; frame < 9 && !GOT(tkw_sync_test_mismatch(test, &mismatch)); frame++) {
        g.leak = frame == 6;
        OK(tkw_sync_test_set_input(test, 1, (const uint8_t *)"a", frame < 3));
        while (GOT(tkw_sync_test_poll_request(test, &request))) {
            serve(&g, &request);
        }
    }
    CHECK(mismatch.kind == TKW_MISMATCH_STEP && mismatch.frame == 6 && g.state.commands == 100);
    CHECK(mismatch.first[mismatch.offset] != mismatch.again[mismatch.offset] &&
          strstr(mismatch.message.chars, "frame 6"));
}

static void a_request_is_open_until_its_object_changes(void) {
    tkw_sync_test *test = new_test();
    tkw_request request = TKW_SIZED(tkw_request), earlier = request;
    tkw_mismatch mismatch = TKW_SIZED(tkw_mismatch);
    tkw_input input;
    game g = {0};
    while (GOT(tkw_sync_test_poll_request(test, &request)) && request.kind != TKW_REQUEST_LOAD) {
        EQUAL(tkw_request_input(&earlier, 0, &input), TKW_ERROR_STALE);
        EQUAL(tkw_request_fail_load(&request), TKW_ERROR_WRONG_KIND);
        EQUAL(tkw_sync_test_mismatch(test, &mismatch), TKW_EMPTY);
        serve(&g, &request);
        earlier = request;
    }
    OK(tkw_request_fail_load(&request));
    EQUAL(tkw_request_fail_load(&request), TKW_ERROR_STALE);
    EQUAL(tkw_sync_test_poll_request(test, &request), TKW_EMPTY);
    OK(tkw_sync_test_mismatch(test, &mismatch));
    EQUAL(mismatch.kind, TKW_MISMATCH_LOAD_FAILED);

    test = new_test();
    OK(tkw_sync_test_poll_request(test, &request));
    OK(tkw_sync_test_finish(test));
    EQUAL(tkw_request_input(&request, 0, &input), TKW_ERROR_STALE);
}

void test_replays(void) {
    a_recording_plays_back();
    a_rematch_has_its_own_replay_with_the_games_own_digests();
    the_determinism_test_finds_a_leak(0);
    the_determinism_test_finds_a_leak(1);
    a_request_is_open_until_its_object_changes();
}
