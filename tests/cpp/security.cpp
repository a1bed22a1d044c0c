#include "check.hpp"

#include <string>

namespace {

constexpr uint64_t unix_time = 1800000000;
const Duration step = std::chrono::milliseconds(10);
constexpr Address socket_address{TKW_ADDRESS_IPV4, 7777, 0, {127, 0, 0, 1}};

/// A server's keys, read back from their text.
struct Backend {
    PrivateKey key = TAKE(PrivateKey::parse(TAKE(TAKE(PrivateKey::generate()).text()).chars));
    PublicKey pin = TAKE(PublicKey::parse(TAKE(key.public_key()).text().chars));
    TokenKey token_keys[1] = {TAKE(TokenKey::parse(TAKE(TAKE(TokenKey::generate(3)).text()).chars))};

    template <class Config> Config config() const {
        Config config;
        config.private_key = &key;
        config.set_name("lake");
        config.set_token_keys(token_keys);
        return config;
    }
    std::string mint(std::string_view room, uint64_t expiry) const {
        char buffer[TKW_MAX_TOKEN_BYTES];
        return std::string(TAKE(token_keys[0].mint(TAKE(Claims::create(room, "ann", expiry)), buffer, &pin)));
    }
};

/// The refusal, or 0.
uint32_t join(const RelayConfig &host, const SessionConfig &config) {
    const RoomConfig room(1, 1, 1);
    Relay relay = TAKE(Relay::create(room, host));
    Session session = TAKE(Session::create(room, config));
    CHECK(relay.set_unix_time(at(0s), unix_time) && relay.public_key());
    uint8_t buffer[TKW_MAX_PACKET_BYTES] = {};
    for (Instant now = at(0s); session.status().kind == TKW_STATUS_CONNECTING; now += step) {
        CHECK(session.advance(now));
        while (const auto packet = session.poll_transmit(now, buffer)) {
            CHECK(relay.handle_packet(now, socket_address, *packet));
        }
        while (const auto transmit = relay.poll_transmit(now, buffer)) {
            CHECK(session.handle_packet(now, transmit->packet));
        }
    }
    return session.status().detail;
}

void a_session_that_follows_clusters_begins_at_its_own_address() {
    const RoomConfig room(1, 1, 1);
    SessionConfig config;
    config.follows_cluster = config.quick_match = config.can_follow_cluster(room);
    const Session session = TAKE(Session::create(room, config));
    CHECK(config.follows_cluster && session.node_address().is_empty() && session.room_name().is_empty());
    config.security = TKW_SECURITY_PLAIN;
    CHECK(!config.can_follow_cluster(room) && !config.check(room));
}

void a_relay_checks_modes_keys_and_tokens() {
    const Backend backend;
    SessionConfig config;
    CHECK(join({}, config) == 0 && join(backend.config<RelayConfig>(), config) == TKW_REFUSED_TOKEN);
    config.security = TKW_SECURITY_PLAIN;
    CHECK(join({}, config) == TKW_REFUSED_SECURITY);
    config = {};
    const std::string token = backend.mint("lake", unix_time + 60), old = backend.mint("lake", unix_time);
    config.set_token(token);
    CHECK(join(backend.config<RelayConfig>(), config) == 0 && join({}, config) == TKW_REFUSED_RELAY_KEY);
    config.set_token(old);
    CHECK(join(backend.config<RelayConfig>(), config) == TKW_REFUSED_TOKEN_EXPIRED);
    CHECK(Session::create({1, 1, 1}, {}, Entropy{}).code() == TKW_ERROR_ENTROPY);
    CHECK(PublicKey::parse("lake").code() == TKW_ERROR_NOT_A_KEY && backend.token_keys[0].number == 3);
}

/// An action server that lets in the ticket "friend".
struct Club {
    static constexpr action::Kind kinds[] = {{TKW_POLICY_PREDICT, 1s}};
    const action::Rules rules{1, kinds};
    const Backend backend;
    action::Server server = TAKE(action::Server::create(rules, backend.config<action::ServerConfig>()));
    Instant now = at(0s);
    std::string admitted;
    uint32_t last_event = 0;

    void screen(Buffer packet) {
        Applicant applicant{};
        const action::Receipt receipt = TAKE(server.screen_packet(now, socket_address, packet, applicant));
        if (receipt.kind == TKW_RECEIPT_APPLICANT) {
            const bool is_known = as_text({applicant.ticket, applicant.ticket_len}) == "friend";
            CHECK(server.decide(applicant.id, is_known ? TKW_ADMIT : TKW_REFUSE, 42));
        } else if (receipt.kind == TKW_RECEIPT_ADMITTED) {
            const Claims claims(applicant.claims);
            admitted.append(claims.player()).append(" at ").append(claims.room());
        }
    }

    action::Client visit(std::string_view ticket, const ResumeToken *resume = nullptr) {
        const std::string token = backend.mint("lake", unix_time + 60);
        action::ClientConfig config(0);
        config.set_token(token);
        config.set_ticket(as_bytes(ticket));
        config.resume = resume;
        action::Client client = TAKE(action::Client::create(rules, config));
        uint8_t buffer[TKW_MAX_PACKET_BYTES] = {};
        for (int turn = 0; turn < 300; ++turn, now += step) {
            while (client.poll_event(now)) {
            }
            while (const auto transmit = client.poll_transmit(now, buffer)) {
                screen(transmit->packet);
            }
            while (const auto event = server.poll_event(now)) {
                last_event = event->kind;
            }
            while (const auto transmit = server.poll_transmit(now, buffer)) {
                CHECK(client.handle_packet(now, transmit->packet));
            }
        }
        return client;
    }
};

void an_action_server_screens_and_takes_a_client_back() {
    Club club;
    CHECK(club.server.set_unix_time(club.now, unix_time));
    CHECK(same(TAKE(club.server.public_key()).bytes, club.backend.pin.bytes));
    CHECK(TAKE(club.visit("stranger").refusal_code()) == 42 && club.admitted.empty());
    const ResumeToken token = TAKE(club.visit("friend").resume_token());
    CHECK(club.admitted == "ann at lake" && club.last_event == TKW_ACTION_EVENT_JOINED);
    const uint32_t id = TAKE(club.visit("", &token).id());
    CHECK(club.last_event == TKW_ACTION_EVENT_RETURNED && TAKE(club.server.address(id)).port == 7777);
}

} // namespace

void test_security() {
    a_session_that_follows_clusters_begins_at_its_own_address();
    a_relay_checks_modes_keys_and_tokens();
    an_action_server_screens_and_takes_a_client_back();
}
