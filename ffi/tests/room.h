// A relay that screens its applicants, runs the game and records it, and its players, on a link that loses
// packets.
#ifndef ROOM_H
#define ROOM_H

#include "game.h"

typedef struct {
    tkw_session *session;
    tkw_address address;
    game game;
    // A bit for each kind.
    uint32_t events;
    tkw_seats outvoted;
} player;

typedef struct {
    tkw_room_config config;
    // Whether players who join ask for direct inputs.
    tkw_bool direct_inputs;
    tkw_key key;
    tkw_relay *relay;
    tkw_replay_writer *writer;
    game game;
    uint32_t events, entries;
    player players[4];
    uint32_t player_count;
    tkw_instant now;
    uint8_t file[1 << 16];
    // Each match is a replay of its own in `file`, and the latest begins at `last_start`.
    uint32_t file_len, last_start;
} room;

room *open_room(tkw_room_config config);
// The ticket "guest" is let in. `resume` may be null.
player *join(room *r, const char *ticket, const tkw_resume_token *resume);
void play(room *r, tkw_duration span);
void close_file(room *r);
tkw_status status_of(const player *p);

#endif
