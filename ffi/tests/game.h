// A game that mixes every input and command into its state.
#ifndef GAME_H
#define GAME_H

#include "check.h"

typedef struct {
    struct {
        uint64_t mix;
        uint32_t commands, settings;
    } state;
    // Not saved: if it is set, the game is not deterministic.
    uint32_t leak;
    // If it is set, each save differs in its last byte, and the game gives a digest of its own.
    uint32_t noise;
    uint32_t tick_fraction;
} game;

tkw_room_config game_room(void);
// The same function serves a session, a relay, a replay and a determinism test.
void serve(game *g, const tkw_request *request);
int has_digest(const game *g, tkw_digest digest);

#endif
