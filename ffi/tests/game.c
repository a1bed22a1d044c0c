#include "game.h"

tkw_room_config game_room(void) {
    tkw_room_config room;
    OK(tkw_room_config_defaults(&room, sizeof room, 7, 1, 16));
    room.checkpoint_interval_ms = 500;
    room.snapshot_interval_ms = 1000;
    return room;
}

static void step(game *g, const tkw_request *request) {
    for (uint32_t seat = 0; seat < request->seats; seat++) {
        tkw_input input;
        OK(tkw_request_input(request, seat, &input));
        EQUAL(input.len, input.bytes != NULL);
        g->state.mix = g->state.mix * 31 + (input.bytes ? input.bytes[0] : 0) +
                       (input.flags & TKW_INPUT_JOINED) + input.left;
    }
    tkw_command command;
    for (uint32_t index = 0; GOT(tkw_request_command(request, index, &command)); index++) {
        SAME(command.bytes, command.len, "buy");
        g->state.commands += command.seat == TKW_NO_SEAT ? 100 : 1;
    }
    g->state.mix += g->leak ? g->leak++ : 0;
}

static uint64_t own_digest(const game *g) { return g->state.mix + g->state.commands; }

static void save(game *g, const tkw_request *request) {
    memcpy(request->buffer, &g->state, sizeof g->state);
    request->buffer[sizeof g->state - 1] = (uint8_t)(g->noise ? g->noise++ : 0);
    EQUAL(tkw_request_finish_save(request, request->buffer_len + 1), TKW_ERROR_LENGTH);
    OK(g->noise && request->wants_digest
           ? tkw_request_finish_save_with_digest(request, sizeof g->state, own_digest(g))
           : tkw_request_finish_save(request, sizeof g->state));
}

void serve(game *g, const tkw_request *request) {
    switch (request->kind) {
    case TKW_REQUEST_START:
        CHECK(request->game_id == 7 && request->tick_hz == 20 && request->input_bytes == 1);
        g->tick_fraction = request->tick_fraction;
        g->state.mix = request->seed;
        g->state.commands = 0;
        g->state.settings = request->settings_len ? request->settings[0] : 0;
        break;
    case TKW_REQUEST_STEP: step(g, request); break;
    case TKW_REQUEST_SAVE: save(g, request); break;
    case TKW_REQUEST_LOAD:
        EQUAL(request->state_len, sizeof g->state);
        memcpy(&g->state, request->state, sizeof g->state);
        break;
    default: EQUAL(request->kind, TKW_REQUEST_RECORD);
    }
}

int has_digest(const game *g, tkw_digest digest) {
    tkw_digest own;
    OK(g->noise ? tkw_digest_own(own_digest(g), &own)
                : tkw_digest_of((const uint8_t *)&g->state, sizeof g->state, &own));
    return !memcmp(&own, &digest, sizeof own);
}
