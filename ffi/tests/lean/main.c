// A library with no features: the size macros leave compression out, and what needs a feature is refused.
#undef NDEBUG
#include <assert.h>
#include <tickwire.h>

enum { STATE_BYTES = 1 << 20, SPARE_BYTES = 4096 };

int main(void) {
    tkw_room_config room;
    tkw_session_config session;
    tkw_relay_config relay;
    uint32_t bytes = 0;
    assert(tkw_room_config_defaults(&room, sizeof room, 1, 1, STATE_BYTES) == TKW_OK);
    assert(tkw_session_config_defaults(&session, sizeof session) == TKW_OK);
    assert(tkw_relay_config_defaults(&relay, sizeof relay) == TKW_OK);
    session.security = TKW_SECURITY_PLAIN;
    assert(tkw_session_bytes(&room, &session, &bytes) == TKW_OK);
    assert(TKW_SESSION_BYTES(4, 1, STATE_BYTES, 20) - bytes < SPARE_BYTES);
    assert(tkw_relay_bytes(&room, &relay, &bytes) == TKW_OK);
    // The log also allows for commands.
    assert(TKW_RELAY_BYTES(4, 1, STATE_BYTES, 20) - bytes < STATE_BYTES / 8);
    assert(tkw_node_bytes(&room, &session, &relay, &bytes) == TKW_ERROR_UNSUPPORTED);
    session.direct_inputs = 1;
    assert(tkw_session_bytes(&room, &session, &bytes) == TKW_ERROR_UNSUPPORTED);
    tkw_replication_rules rules;
    tkw_replication_client_config client;
    const tkw_object_kind kind = tkw_object_kind_new(0, 0);
    assert(tkw_replication_rules_defaults(&rules, sizeof rules, 1, (tkw_vec3){0}, &kind, 1) == TKW_OK);
    assert(tkw_replication_client_config_defaults(&client, sizeof client) == TKW_OK);
    assert(tkw_replication_client_bytes(&rules, &client, &bytes) == TKW_ERROR_UNSUPPORTED);
    return 0;
}
