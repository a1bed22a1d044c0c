// The calls that only `tickwire relay` can give an answer. The arguments are two nodes of one cluster.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire_sockets.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define OK(call) CHECK((call) == TKW_OK)

static void fail(const char *what, int line) {
    fprintf(stderr, "%s:%d: %s\n", __FILE__, line, what);
    exit(1);
}

typedef struct {
    tkw_client *client;
    tkw_session *session;
} player;

static player enter(const char *node, const char *name, tkw_bool quick_match) {
    tkw_room_config room;
    tkw_session_config config;
    player p;
    OK(tkw_room_config_defaults(&room, sizeof room, 1, 1, 1));
    OK(tkw_session_config_defaults(&config, sizeof config));
    config.room_name = name;
    config.room_name_len = (uint32_t)strlen(name);
    config.quick_match = quick_match;
    OK(tkw_client_connect(node, (uint32_t)strlen(node), &room, &config, NULL, &p.client));
    OK(tkw_client_session(p.client, &p.session));
    return p;
}

// Plays a game with no state, and gives this player's seats.
static tkw_seats update(player p) {
    tkw_request request = TKW_SIZED(tkw_request);
    tkw_result result;
    tkw_seats seats;
    OK(tkw_client_wait(p.client, TKW_NEVER));
    while ((result = tkw_client_update(p.client, &request)) == TKW_OK) {
        if (request.kind == TKW_REQUEST_SAVE) {
            OK(tkw_request_finish_save(&request, 0));
        }
    }
    CHECK(result == TKW_EMPTY);
    OK(tkw_session_seats(p.session, &seats));
    return seats;
}

int main(int count, char **arguments) {
    const uint8_t *text;
    uint32_t len;
    char name[TKW_MAX_NAME_BYTES + 1] = {0};
    CHECK(count == 3);

    const player founder = enter(arguments[1], "ranked", 1);
    while (tkw_session_room_name(founder.session, &text, &len) == TKW_EMPTY) {
        update(founder);
    }
    CHECK(len == strlen("ranked#") + 12 && !memcmp(text, "ranked#", strlen("ranked#")));
    memcpy(name, text, len);

    // A friend who asks the other node for that name is sent to the founder's.
    const int is_on_first = tkw_session_node_address(founder.session, &text, &len) == TKW_EMPTY;
    const char *const home = arguments[is_on_first ? 1 : 2];
    const player friend = enter(arguments[is_on_first ? 2 : 1], name, 0);
    while (!update(friend)) {
        update(founder);
    }
    CHECK(update(friend) == 1 << 1);
    OK(tkw_session_node_address(friend.session, &text, &len));
    CHECK(len == strlen(home) && !memcmp(text, home, len));
    puts(name);

    OK(tkw_client_free(friend.client));
    OK(tkw_client_free(founder.client));
    return 0;
}
