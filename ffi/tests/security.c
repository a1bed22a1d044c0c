// Modes, keys and connect tokens, between one session and a relay.
#include "check.h"

#define UNIX_TIME 1800000000

static const tkw_address socket_address = {TKW_ADDRESS_IPV4, 7777, 0, {127, 0, 0, 1}}, cable = {0};
static const tkw_private_key private_key = {{1}};
static const tkw_token_key token_key = {7, {2}};
static const tkw_key room_key = {{3}};

static tkw_room_config room;
static tkw_session_config client;
static tkw_relay_config host;
static tkw_applicant applicant;
static int was_ticket_readable;

static void reset(void) {
    OK(tkw_room_config_defaults(&room, sizeof room, 1, 1, 1));
    OK(tkw_session_config_defaults(&client, sizeof client));
    OK(tkw_relay_config_defaults(&host, sizeof host));
    client.ticket = (const uint8_t *)"swordfish";
    client.ticket_len = 9;
    host.private_key = &private_key;
}

// Gives the `TKW_REFUSED_*`, or 0 if the session gets in.
static uint32_t refusal(const tkw_address *from) {
    tkw_session *session = NULL;
    tkw_relay *relay = NULL;
    tkw_status status = TKW_SIZED(tkw_status);
    tkw_address to;
    tkw_public_key shown, expected;
    uint8_t packet[TKW_MAX_PACKET_BYTES];
    uint32_t len = 0;
    MAKE(tkw_session_bytes(&room, &client, &bytes), tkw_session_init, &room, &client, entropy(), &session);
    MAKE(tkw_relay_bytes(&room, &host, &bytes), tkw_relay_init, &room, &host, entropy(), &relay);
    OK(tkw_relay_public_key(relay, &shown));
    OK(tkw_private_key_public_key(&private_key, &expected));
    CHECK(!memcmp(&shown, &expected, sizeof shown));
    OK(tkw_relay_set_unix_time(relay, 0, UNIX_TIME));
    applicant = (tkw_applicant)TKW_SIZED(tkw_applicant);
    was_ticket_readable = 0;
    for (tkw_instant now = 0; status.kind <= TKW_STATUS_CONNECTING; now += 50 * MS) {
        OK(tkw_session_advance(session, now));
        while (GOT(tkw_session_poll_transmit(session, now, packet, sizeof packet, &len))) {
            for (uint32_t at = 0; at + 9 <= len; at++) {
                was_ticket_readable |= !memcmp(packet + at, "swordfish", 9);
            }
            if (GOT(tkw_relay_screen_packet(relay, now, from, packet, len, &applicant))) {
                OK(tkw_relay_decide(relay, &applicant.id, TKW_ADMIT, 0));
            }
        }
        while (GOT(tkw_relay_poll_transmit(relay, now, packet, sizeof packet, &len, &to))) {
            OK(tkw_session_handle_packet(session, now, packet, len));
        }
        OK(tkw_session_status(session, &status));
    }
    CHECK(status.kind != TKW_STATUS_CLOSED || status.reason == TKW_CLOSED_REFUSED);
    free_blocks();
    return status.detail;
}

static void weaker_modes_are_chosen_by_name(void) {
    reset();
    CHECK(client.security == 0 && host.socket_security == 0);
    CHECK(refusal(&socket_address) == 0 && applicant.security == TKW_SECURITY_ENCRYPTED);
    CHECK(!was_ticket_readable && !applicant.has_claims);
    client.security = TKW_SECURITY_PLAIN;
    CHECK(refusal(&cable) == 0 && applicant.security == TKW_SECURITY_PLAIN && was_ticket_readable);
    EQUAL(refusal(&socket_address), TKW_REFUSED_SECURITY);
    client.security = host.socket_security = TKW_SECURITY_TAGGED;
    tkw_text why;
    EQUAL(tkw_session_config_check(&room, &client, &why), TKW_ERROR_CREDENTIALS);
    CHECK(strstr(why.chars, "needs a key"));
    client.key = host.key = &room_key;
    CHECK(refusal(&socket_address) == 0 && applicant.security == TKW_SECURITY_TAGGED);
    client.security = host.socket_security = 3;
    EQUAL(tkw_session_config_check(&room, &client, NULL), TKW_ERROR_ENUM);
    EQUAL(tkw_relay_config_check(&room, &host, NULL), TKW_ERROR_ENUM);
}

static void a_pinned_key_must_match(void) {
    tkw_public_key key;
    reset();
    OK(tkw_private_key_public_key(&private_key, &key));
    client.relay_key = &key;
    EQUAL(refusal(&socket_address), 0);
    key.bytes[0] ^= 1;
    EQUAL(refusal(&socket_address), TKW_REFUSED_RELAY_KEY);
}

static uint32_t refusal_of_token(const char *room_name, uint64_t expires_at, const tkw_public_key *pin) {
    static char token[TKW_MAX_TOKEN_BYTES];
    tkw_claims claims;
    OK(tkw_claims_for(room_name, (uint32_t)strlen(room_name), TEXT("ann"), expires_at, &claims));
    claims.seats = 2;
    claims.is_quick_match = 1;
    OK(tkw_token_key_mint(&token_key, &claims, pin, token, sizeof token, &client.token_len));
    client.token = token;
    return refusal(&socket_address);
}

static void a_token_opens_one_room_for_a_time(void) {
    const tkw_token_key keys[] = {{6, {9}}, token_key, {8, {9}}};
    const tkw_public_key other_relay = {{9}};
    reset();
    host.token_keys = keys;
    host.token_key_count = 2;
    host.name = "lake";
    host.name_len = 4;
    EQUAL(refusal(&socket_address), TKW_REFUSED_TOKEN);
    EQUAL(refusal_of_token("lake", UNIX_TIME + 60, NULL), 0);
    CHECK(applicant.has_claims && applicant.claims.seats == 2 &&
          applicant.claims.expires_at == UNIX_TIME + 60);
    CHECK(applicant.claims.is_quick_match && !applicant.claims.is_trusted);
    SAME(applicant.claims.player, applicant.claims.player_len, "ann");
    EQUAL(refusal_of_token("lake", UNIX_TIME, NULL), TKW_REFUSED_TOKEN_EXPIRED);
    EQUAL(refusal_of_token("pond", UNIX_TIME + 60, NULL), TKW_REFUSED_TOKEN_ROOM);
    EQUAL(refusal_of_token("lake", UNIX_TIME + 60, &other_relay), TKW_REFUSED_RELAY_KEY);
    client.token_len--;
    EQUAL(tkw_session_config_check(&room, &client, NULL), TKW_ERROR_CREDENTIALS);
    host.token_key_count = 3;
    EQUAL(tkw_relay_config_check(&room, &host, NULL), TKW_ERROR_LENGTH);
}

static void a_cluster_and_a_quick_match_take_encryption(void) {
    static const char queue[52] = {0};
    tkw_session *session = NULL;
    const uint8_t *text = NULL;
    tkw_bool can_follow = 0;
    uint32_t len = 0, alone = 0, following = 0;
    reset();
    CHECK(!client.follows_cluster && !client.quick_match);
    OK(tkw_session_config_can_follow_cluster(&room, &client, &can_follow));
    OK(tkw_session_bytes(&room, &client, &alone));
    client.follows_cluster = 1;
    if (IS_BARE_METAL) {
        CHECK(!can_follow && tkw_session_config_check(&room, &client, NULL) == TKW_ERROR_UNSUPPORTED);
        return;
    }
    OK(tkw_session_bytes(&room, &client, &following));
    CHECK(can_follow && following > alone && refusal(&socket_address) == 0);
    MAKE(tkw_session_bytes(&room, &client, &bytes), tkw_session_init, &room, &client, entropy(), &session);
    EQUAL(tkw_session_node_address(session, &text, &len), TKW_EMPTY);
    EQUAL(tkw_session_room_name(session, &text, &len), TKW_EMPTY);
    free_blocks();
    client.security = TKW_SECURITY_PLAIN;
    OK(tkw_session_config_can_follow_cluster(&room, &client, &can_follow));
    CHECK(!can_follow && tkw_session_config_check(&room, &client, NULL) == TKW_ERROR_CREDENTIALS);

    reset();
    client.room_name = queue;
    client.room_name_len = sizeof queue;
    OK(tkw_session_config_check(&room, &client, NULL));
    client.quick_match = 1;
    EQUAL(tkw_session_config_check(&room, &client, NULL), TKW_ERROR_CONFIG);
    client.room_name_len--;
    OK(tkw_session_config_check(&room, &client, NULL));
}

static void the_longest_token_fits(void) {
    static const char name[TKW_MAX_NAME_BYTES + 1];
    const tkw_public_key pin = {{9}};
    char token[TKW_MAX_TOKEN_BYTES];
    tkw_claims claims;
    reset();
    EQUAL(tkw_claims_for(name, 1, name, sizeof name, 0, &claims), TKW_ERROR_LENGTH);
    OK(tkw_claims_for(name, sizeof name - 1, name, sizeof name - 1, 0, &claims));
    OK(tkw_token_key_mint(&token_key, &claims, &pin, token, sizeof token, &client.token_len));
    client.token = token;
    EQUAL(client.token_len, sizeof token);
    OK(tkw_session_config_check(&room, &client, NULL));
}

static void keys_are_text(void) {
    // From RFC 7748, section 6.1.
    static const char secret[] = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
                      public[] = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a";
    tkw_private_key key;
    tkw_public_key derived, parsed;
    tkw_token_key backend;
    tkw_text text;
    OK(tkw_private_key_parse(TEXT(secret), &key));
    OK(tkw_private_key_text(&key, &text));
    CHECK(!strcmp(text.chars, secret));
    OK(tkw_private_key_public_key(&key, &derived));
    OK(tkw_public_key_text(&derived, &text));
    OK(tkw_public_key_parse(TEXT(public), &parsed));
    CHECK(!strcmp(text.chars, public) && !memcmp(&parsed, &derived, sizeof parsed));
    EQUAL(tkw_public_key_parse(public, 63, &parsed), TKW_ERROR_NOT_A_KEY);
    OK(tkw_token_key_text(&token_key, &text));
    OK(tkw_token_key_parse(text.chars, (uint32_t)strlen(text.chars), &backend));
    CHECK(!strncmp(text.chars, "7:0200", 6) && !memcmp(&backend, &token_key, sizeof backend));
}

static void zeros_are_no_secret(void) {
    static TKW_BLOCK(memory, TKW_RELAY_BYTES(4, 1, 1, 20));
    const tkw_private_key unset_key = {{0}};
    const tkw_token_key unset_token_key = {1, {0}};
    tkw_entropy first = {{0}}, second = first;
    tkw_session *session = NULL;
    tkw_relay *relay = NULL;
    reset();
    EQUAL(tkw_session_init(memory, sizeof memory, &room, &client, &first, &session), TKW_ERROR_ENTROPY);
    EQUAL(tkw_relay_init(memory, sizeof memory, &room, &host, &first, &relay), TKW_ERROR_ENTROPY);
    host.private_key = &unset_key;
    EQUAL(tkw_relay_config_check(&room, &host, NULL), TKW_ERROR_ENTROPY);
    reset();
    host.token_keys = &unset_token_key;
    host.token_key_count = 1;
    EQUAL(tkw_relay_config_check(&room, &host, NULL), TKW_ERROR_ENTROPY);

    EQUAL(tkw_entropy_from_system(&first), IS_FREESTANDING ? TKW_ERROR_UNSUPPORTED : TKW_OK);
    (void)tkw_entropy_from_system(&second);
    CHECK(IS_FREESTANDING || memcmp(&first, &second, sizeof first));
}

void test_security(void) {
    weaker_modes_are_chosen_by_name();
    a_pinned_key_must_match();
    a_token_opens_one_room_for_a_time();
    a_cluster_and_a_quick_match_take_encryption();
    the_longest_token_fits();
    keys_are_text();
    zeros_are_no_secret();
}
