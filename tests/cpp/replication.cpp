#include "check.hpp"

namespace {

using replication::Kind;
using replication::Motion;

enum : uint32_t { AVATAR, SHOT };

Motion along_x(int32_t x, int32_t speed) { return Motion::flat({Fixed(x), {}}, {Fixed(speed), {}}); }

struct Harness {
    replication::Server server;
    replication::Client client;
    Instant now = {};
    bool is_screened = true;

    void carry() {
        uint8_t buffer[TKW_MAX_PACKET_BYTES] = {};
        Applicant applicant;
        now += 10ms;
        while (auto packet = client.poll_transmit(now, buffer)) {
            if (!is_screened) {
                CHECK(server.handle_packet(now, link_address(0), *packet));
            } else if (TAKE(server.screen_packet(now, link_address(0), *packet, applicant)).kind ==
                       TKW_RECEIPT_APPLICANT) {
                CHECK(server.actions().decide(applicant.id, TKW_ADMIT));
            }
        }
        while (auto transmit = server.poll_transmit(now, buffer)) {
            CHECK(client.handle_packet(now, transmit->packet));
        }
    }

    /// Plays until `side` has an event of this kind, and skips all others.
    replication::Event until(const void *side, uint32_t kind) {
        for (int turn = 0;; ++turn, carry()) {
            CHECK(turn < 500);
            while (auto event = server.poll_event(now)) {
                if (side == &server && event->kind == kind) {
                    return *event;
                }
            }
            while (auto event = client.poll_event(now)) {
                if (side == &client && event->kind == kind) {
                    return *event;
                }
            }
        }
    }
};

} // namespace

void test_replication() {
    Kind kinds[] = {Kind(Fixed(5), Fixed(1)), Kind::shot(Fixed(40), Fixed(1), 2s)};
    kinds[AVATAR].owner_sets_state = true;
    const action::Kind action_kinds[] = {{TKW_POLICY_VERIFY, 0ms}};
    const action::Rules actions(0, action_kinds);
    replication::Rules rules(1, {Fixed(100), Fixed(100), {}}, kinds);
    rules.actions = &actions;
    replication::ServerConfig server_config;
    Text why;
    server_config.objects = 0;
    CHECK(!server_config.check(rules, &why) && says(why, "objects") &&
          replication::ClientConfig().check(rules));
    server_config.objects = 8;
    Harness h{TAKE(replication::Server::create(rules, server_config)),
              TAKE(replication::Client::create(rules, replication::ClientConfig()))};
    replication::Server &server = h.server;
    replication::Client &client = h.client;
    const uint8_t hurt[] = {7};

    const uint32_t me = h.until(&server, TKW_REPLICATION_EVENT_JOINED).client;
    h.is_screened = false;
    const uint32_t avatar = TAKE(server.spawn(h.now, AVATAR, me, along_x(0, 0)));
    CHECK(h.until(&client, TKW_REPLICATION_EVENT_SPAWNED).subject.id == avatar);
    const uint32_t target = TAKE(server.spawn(h.now, AVATAR, TKW_ACTION_SERVER, along_x(50, 0), hurt));
    CHECK(server.set_motion(h.now, target, along_x(10, 0)));
    const uint32_t shot = TAKE(client.spawn(h.now, SHOT, along_x(0, 40)));
    const replication::Event hit = h.until(&server, TKW_REPLICATION_EVENT_HIT);
    CHECK(hit.subject.id == shot && same(replication::Object(hit.other).state(), hurt));
    CHECK(server.set_state(h.now, target, {}) &&
          h.until(&client, TKW_REPLICATION_EVENT_CHANGED).subject.id == target);
    CHECK(TAKE(client.object(h.now, target)).state().size() == 0);

    CHECK(client.set_state(avatar, hurt) && client.set_motion(h.now, avatar, along_x(0, 5)));
    h.until(&server, TKW_REPLICATION_EVENT_ENTERED);
    CHECK(same(TAKE(server.object(h.now, avatar)).state(), hurt) &&
          server.teleport(h.now, avatar, along_x(-9, 0)));
    CHECK(replication::Object(h.until(&client, TKW_REPLICATION_EVENT_CORRECTED).subject).position().x ==
          Fixed(-9));
    CHECK(client.actions().act(h.now, 0, hurt));
    CHECK(same(h.until(&server, TKW_REPLICATION_EVENT_ACTION).action.payload(), hurt));
    CHECK(client.next_deadline() != never && server.next_deadline() != never);

    CHECK(server.set_visible(me, target, TKW_SHOW_NEVER));
    CHECK(h.until(&client, TKW_REPLICATION_EVENT_DESPAWNED).despawn_reason == TKW_DESPAWN_OUT_OF_VIEW);
    uint32_t seen = 0, kept = 0;
    CHECK(TAKE(client.next_object(h.now, seen)).id == avatar && !client.next_object(h.now, seen));
    CHECK(server.set_owner(h.now, target, me) && server.set_focus(me, target) &&
          server.despawn(h.now, avatar));
    CHECK(TAKE(server.next_object(h.now, kept)).id == target && !server.next_object(h.now, kept));
    CHECK(server.actions().kick(me) &&
          h.until(&client, TKW_REPLICATION_EVENT_CLOSED).reason_text().chars[0] != 0);
}
