#include "check.hpp"

#include <string>
#include <vector>

using reckon::Motion;
using reckon::Path;
using reckon::Pdu;

namespace {

constexpr Vec3 east(int32_t distance) { return {Fixed(distance), Fixed(), Fixed()}; }

Motion walking(int32_t from, int32_t speed) {
    return Motion::flat({Fixed(from), Fixed()}, {Fixed(speed), Fixed()});
}

void paths() {
    const Path path = TAKE(Path::create(TKW_MODEL_FPW, at(1s), walking(1, 2)));
    CHECK(path.start() == at(1s) && path.position_at(at(3s)) == east(5) &&
          path.flat_position_at(at(2s)).x == Fixed(3));
    CHECK(path.motion_at(at(2s)).velocity == east(2) && path.orientation_at(at(2s)) == Quat());
    CHECK(Path::create(99, at(0s), {}).code() == TKW_ERROR_ENUM && Path().position_at(at(1s)) == Vec3());
    CHECK(Motion().facing(Angle::quarter_turn()).heading().to_degrees().round_to_int() == 90);
    const Motion tilted =
        Motion(east(1), east(2)).oriented(Quat::from_axis_angle(east(1), Angle::half_turn()), east(3));
    CHECK(tilted.velocity.xy().extend(Fixed()) == east(2) && tilted.orientation != Quat() &&
          tilted.angular_velocity == east(3));
    CHECK(Motion().moved_to(east(1), 500ms).position == east(1));
}

void a_pdu_is_made_by_hand() {
    Pdu pdu(7, at(1s), TKW_MODEL_FPW, walking(1, 2));
    uint8_t buffer[TKW_MAX_PDU_BYTES] = {};
    CHECK(pdu.set_payload(as_bytes("hp")) && pdu.set_payload(buffer).code() == TKW_ERROR_LENGTH);
    CHECK(as_text(pdu.payload()) == "hp" && TAKE(pdu.path()).position_at(at(2s)) == east(3));
    CHECK(TAKE(reckon::Format::plane().encode(pdu, buffer)).size() == 11 + 3);
    pdu.motion = walking(1024, 0);
    CHECK(reckon::Format::plane().encode(pdu, buffer).code() == TKW_ERROR_OUTSIDE_FORMAT);
}

void a_replica_follows_its_owner() {
    const reckon::Format format;
    const reckon::SenderConfig sender_config(5);
    const reckon::ReplicasConfig table_config(2);
    CHECK(format.check() && sender_config.check(format) && table_config.check(format));
    reckon::Sender sender = TAKE(reckon::Sender::create(format, sender_config));
    reckon::Replicas replicas = TAKE(reckon::Replicas::create(format, table_config));
    CHECK(sender.set_thresholds(Fixed(2), Angle::quarter_turn()) && sender.set_payload(as_bytes("hp")));

    uint8_t buffer[TKW_MAX_PDU_BYTES];
    Bytes packet = TAKE(format.encode(TAKE(sender.poll_pdu(at(1s), walking(1, 2))), buffer)), copy = packet;
    CHECK(as_text(TAKE(format.decode(at(1s), copy)).payload()) == "hp" &&
          format.decode(at(1s), copy).is_empty());
    CHECK(TAKE(replicas.handle_bytes(at(1s), 9, packet)).effect == TKW_PDU_CREATED &&
          replicas.handle_bytes(at(1s), 9, packet).is_empty());
    CHECK(TAKE(replicas.position_at(5, at(2s))) == east(3) &&
          TAKE(sender.path()).position_at(at(2s)) == east(3));
    CHECK(TAKE(replicas.get(5, at(2s))).owner == 9 && TAKE(replicas.pdu(5)).id == 5 &&
          TAKE(replicas.path(5)).start() == at(1s));
    CHECK(as_text(TAKE(replicas.get(5, at(2s))).payload()) == "hp");
    CHECK(TAKE(replicas.get(5, at(2s))).position() == east(3));
    tkw_vec3 places[2] = {};
    CHECK(replicas.positions_at(at(2s), places) &&
          Vec3(places[TAKE(replicas.next(0, at(2s))).index]) == east(3));

    CHECK(sender.teleport() && sender.announce() && replicas.set_owner(5, 8));
    CHECK(TAKE(replicas.handle_pdu(at(2s), 8, TAKE(sender.poll_pdu(at(2s), walking(50, 0))))) ==
          TKW_PDU_TELEPORTED);
    const Pdu correction = TAKE(replicas.correct(at(3s), 5, TKW_MODEL_STATIC, walking(40, 0)));
    CHECK(TAKE(sender.handle_correction(correction)).position_at(at(4s)) == east(40));
    CHECK(sender.destroy() && TAKE(sender.poll_pdu(at(4s), {})).is_destroyed &&
          sender.next_deadline() < at(1min));
    CHECK(replicas.count() == 1 && replicas.stats().accepted >= 2 && replicas.next_deadline() > at(20s));
    CHECK(replicas.remove(6).code() == TKW_ERROR_NOT_FOUND);
    CHECK(replicas.remove_owner(8) && TAKE(replicas.poll_expired(at(4s))) == 5);
}

void a_walker_crosses_a_region() {
    const contact::TracerConfig config(2);
    CHECK(config.check());
    contact::Tracer tracer = TAKE(contact::Tracer::create(config));
    const contact::Body shot = contact::Body::sphere(Fixed(1)).with_layers(2, 5).with_owner(9);
    CHECK(shot.layers == 2 && shot.mask == 5 && shot.has_owner && shot.owner == 9);
    const Path still = TAKE(Path::create(TKW_MODEL_STATIC, at(0s), {}));
    CHECK(tracer.add(0, contact::Body::region({Fixed(1), Fixed(1), Fixed(1)}), still));
    CHECK(tracer.add(1, contact::Body::sphere(Fixed(1)),
                     TAKE(Path::create(TKW_MODEL_FPW, at(0s), walking(-10, 1)))));
    CHECK(tracer.correct(1, TAKE(Path::create(TKW_MODEL_FPW, at(0s), walking(-10, 2)))));
    CHECK(tracer.set_body(1, contact::Body::sphere(Fixed(3))) && tracer.next_deadline() <= at(3s + 1ms));
    const contact::Event entry = TAKE(tracer.poll_event(at(4s)));
    CHECK(entry.kind == TKW_CONTACT_ENTER && std::chrono::abs(to_instant(entry.time) - at(3s)) < 1ms);
    CHECK(tracer.now() == to_instant(entry.time) && TAKE(tracer.touching(0, 0)) == 1 &&
          TAKE(tracer.path(1)).position_at(at(5s)) == Vec3());
    Pdu gone(1, tracer.now(), TKW_MODEL_STATIC, {});
    gone.is_destroyed = true;
    CHECK(tracer.handle_pdu(gone) && TAKE(tracer.poll_event(at(4s))).kind == TKW_CONTACT_EXIT &&
          tracer.remove(0));
}

/// One client and a server that amends "big" and refuses "bad", on virtual time.
struct Duel {
    static constexpr action::Kind kinds[] = {{TKW_POLICY_PREDICT, 1s}, {TKW_POLICY_COMBINED, 0s}};
    action::Rules rules{1, kinds};
    action::Server server = TAKE(action::Server::create(rules, {}, Entropy{{1}}));
    action::Client client = TAKE(action::Client::create(rules, action::ClientConfig(1), Entropy{{2}}));
    Instant now = at(1s);
    /// What the client has shown, of which the length is the state that is saved.
    std::string shown;
    action::Event last;

    void judge(const action::Event &event) {
        if (as_text(event.payload()) == "bad") {
            CHECK(server.refuse(now, event.client, 3));
        } else {
            CHECK(as_text(event.payload()) == "big" ? server.amend(now, event.client, as_bytes("small"))
                                                    : server.accept(now, event.client));
        }
    }

    void show(const action::Event &event) {
        last = event;
        if (event.kind == TKW_ACTION_EVENT_SAVE) {
            event.save_buffer()[0] = static_cast<uint8_t>(shown.size());
        } else if (event.kind == TKW_ACTION_EVENT_LOAD) {
            CHECK(event.payload().empty());
            shown.resize(event.state()[0]);
        } else if (event.kind == TKW_ACTION_EVENT_START) {
            shown += as_text(event.payload());
            CHECK(event.elapsed(now + 1min) == 1s && event.progress(now + 1min) == Fixed(1));
        }
    }

    void run(Duration span) {
        uint8_t buffer[TKW_MAX_PACKET_BYTES];
        for (const Instant end = now + span; now < end; now += 10ms) {
            while (const auto event = client.poll_event(now)) {
                show(*event);
            }
            while (const auto transmit = client.poll_transmit(now, buffer)) {
                CHECK(transmit->to == TKW_ACTION_SERVER &&
                      server.handle_packet(now, link_address(0), transmit->packet));
            }
            while (const auto event = server.poll_event(now)) {
                if (event->kind == TKW_ACTION_EVENT_REQUEST) {
                    judge(*event);
                }
            }
            while (const auto transmit = server.poll_transmit(now, buffer)) {
                CHECK(client.handle_packet(now, transmit->packet));
            }
        }
    }
};

void other_rules_are_turned_away() {
    constexpr action::Kind whisper = action::Kind(TKW_POLICY_MUTUAL, 2s).ranked(3).heard_by(TKW_LIST_LOCAL);
    static_assert(whisper.duration_ms == 2000 && whisper.rank == 3 && whisper.list == TKW_LIST_LOCAL);
    const action::Kind endless(TKW_POLICY_MUTUAL, 0x1'0000'0000ms);
    CHECK(action::ServerConfig().check({1, {&endless, 1}}).code() == TKW_ERROR_CONFIG);

    Duel duel;
    duel.client = TAKE(action::Client::create({1, {&whisper, 1}}, action::ClientConfig(0)));
    duel.run(2s);
    CHECK(duel.last.reason == TKW_ACTION_CLOSED_RULES && says(duel.last.reason_text(), "another game"));
}

void a_server_says_that_it_has_stopped() {
    Duel duel;
    duel.run(2s);
    CHECK(duel.server.shut_down());
    duel.run(1s);
    CHECK(duel.last.kind == TKW_ACTION_EVENT_CLOSED && duel.last.reason == TKW_ACTION_CLOSED_STOPPED);
}

void actions_are_judged() {
    Duel duel;
    action::Client &client = duel.client;
    action::Server &server = duel.server;
    CHECK(action::ClientConfig(1).check(duel.rules) && action::ServerConfig().check(duel.rules));
    CHECK(duel.rules.is_important(1) && !duel.rules.is_important(0) && client.id().is_empty());
    duel.run(2s);
    const uint32_t id = TAKE(client.id());
    CHECK(TAKE(server.client_at(0)) == id && TAKE(client.policy(0)) == TKW_POLICY_PREDICT &&
          server.set_status(id, as_bytes("ok")));
    for (const char *payload : {"good", "bad", "big"}) {
        CHECK(client.act(duel.now, 0, as_bytes(payload)) && client.unverified() == 1);
        duel.run(1s);
    }
    CHECK(server.act(duel.now, 0, as_bytes("!")));
    duel.run(1s);
    CHECK(duel.shown == "goodsmall!");
    CHECK(as_text(TAKE(client.peer(id)).status()) == "ok" && TAKE(client.peer_at(0)).id == id);
    CHECK(!server.is_listed(id, TKW_LIST_LOCAL, 7) &&
          server.set_listed(id, TKW_LIST_LOCAL, 7, true).is_error());
    CHECK(std::chrono::abs(client.server_time(duel.now) - duel.now) < 20ms);
    CHECK(std::chrono::abs(TAKE(server.client_time(id, duel.now)) - duel.now) < 20ms);
    CHECK(client.clock().round_trip <= 10000 && TAKE(server.clock(id)).round_trip <= 10000);
    CHECK(client.next_deadline() < duel.now + 1s && server.next_deadline() < duel.now + 1s);
    CHECK(client.traffic().packets_sent == server.traffic().packets_received);

    uint8_t buffer[32];
    const auto up = TAKE(server.handle_packet(
        duel.now, link_address(0), TAKE(client.write_datagram(TKW_ACTION_SERVER, as_bytes("up"), buffer))));
    CHECK(as_text(up.datagram()) == "up");
    const auto down = TAKE(
        client.handle_packet(duel.now, TAKE(server.write_datagram(id, as_bytes("down"), buffer)).packet));
    CHECK(as_text(down.datagram()) == "down" && client.leave(duel.now) && server.kick(id));
}

} // namespace

void test_state_sync() {
    paths();
    a_pdu_is_made_by_hand();
    a_replica_follows_its_owner();
    a_walker_crosses_a_region();
    other_rules_are_turned_away();
    a_server_says_that_it_has_stopped();
    actions_are_judged();
}
