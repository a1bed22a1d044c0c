// State sync without replication. A runner sends its motion by dead reckoning, the server's tracer sees it
// reach a flag, and the server grants the action that takes it. Both ends are in one process, on virtual
// time.
//
// With more players, the server forwards each accepted PDU with `write_datagram`. Each client passes its
// receipts' `datagram()` to its own `Replicas`, whose every call takes `client.server_time(time)`. To draw
// them all, start from `next(0, ..)`, take its `position()`, and go on from its `index + 1`. On
// `TKW_ACTION_EVENT_CLOSED`, `reason_text()` says why.
#include <tickwire.hpp>

#include <cstdio>

using namespace tickwire;
using namespace std::chrono_literals;

enum : uint32_t { DASH, GRAB }; // Indices into the kinds.
constexpr action::Kind kinds[] = {{TKW_POLICY_PREDICT, 300ms}, {TKW_POLICY_VERIFY, 0ms}};
const action::Rules rules(/* game id */ 7, kinds);
const reckon::Format format = reckon::Format::plane();
const Vec2 flag(Fixed(20), Fixed(0));

struct Host {
    action::Server server = *action::Server::create(rules, action::ServerConfig());
    reckon::Replicas replicas = *reckon::Replicas::create(format, reckon::ReplicasConfig(rules.clients));
    contact::Tracer tracer = *contact::Tracer::create(contact::TracerConfig(rules.clients + 1));
    bool is_at_flag[8] = {};

    Host() {
        const auto still = reckon::Path::create(TKW_MODEL_STATIC, Instant(), reckon::Motion::flat(flag));
        (void)tracer.add(rules.clients, contact::Body::sphere(Fixed(2)), *still);
    }

    void handle_packet(Instant time, Buffer packet) {
        // On a socket, the address is the sender's. A datagram is decrypted in place.
        const action::Receipt receipt = *server.handle_packet(time, link_address(0), packet);
        Bytes pdus = receipt.datagram();
        while (const auto pdu = format.decode(time, pdus)) {
            // A runner has its client's number, and no other id is believed.
            if (pdu->id != receipt.sender) {
                continue;
            }
            const int32_t effect = *replicas.handle_pdu(time, receipt.sender, *pdu);
            if (effect == TKW_PDU_CREATED) {
                const contact::Body runner = contact::Body::sphere(Fixed(1)).with_layers(2, 1);
                (void)tracer.add(pdu->id, runner, *pdu->path());
            } else if (effect > 0) {
                (void)tracer.handle_pdu(*pdu);
            }
        }
    }

    void update(Instant time) {
        while (const auto contact = tracer.poll_event(time)) {
            is_at_flag[contact->a] = contact->kind == TKW_CONTACT_ENTER;
        }
        while (const auto event = server.poll_event(time)) {
            if (event->kind != TKW_ACTION_EVENT_REQUEST) {
                continue;
            } else if (event->action_kind == DASH || is_at_flag[event->client]) {
                (void)server.accept(time, event->client);
            } else {
                (void)server.refuse(time, event->client, /* the game's own code */ 0);
            }
        }
    }
};

int main() {
    Host host;
    // The state that a refusal rolls back is one byte: the speed.
    action::Client client = *action::Client::create(rules, action::ClientConfig(1));
    reckon::Sender sender;
    Vec2 place;
    uint8_t speed = 2, encoded[TKW_MAX_PDU_BYTES], buffer[TKW_MAX_PACKET_BYTES];

    for (Instant time; time < Instant(10s); time += 20ms) {
        while (const auto event = client.poll_event(time)) {
            if (event->kind == TKW_ACTION_EVENT_CONNECTED) {
                reckon::SenderConfig config(event->client);
                config.threshold = Fixed::half().bits();
                sender = *reckon::Sender::create(format, config);
                (void)client.act(time, DASH);
            } else if (event->kind == TKW_ACTION_EVENT_SAVE) {
                event->save_buffer()[0] = speed;
            } else if (event->kind == TKW_ACTION_EVENT_LOAD) {
                speed = event->state()[0];
            } else if (event->kind == TKW_ACTION_EVENT_START && event->action_kind == DASH) {
                speed = 5;
            } else if (event->kind == TKW_ACTION_EVENT_START) {
                std::printf("took the flag at %.1f m\n", place.x.to_double());
                return 0;
            }
        }
        const Vec2 velocity(Fixed(speed), Fixed(0));
        place += velocity / Fixed(50);
        // PDUs are on the server's clock.
        if (const auto pdu =
                sender.poll_pdu(client.server_time(time), reckon::Motion::flat(place, velocity))) {
            host.handle_packet(
                time, *client.write_datagram(TKW_ACTION_SERVER, *format.encode(*pdu, encoded), buffer));
        }
        if (place.is_within(flag, Fixed(4)) && client.unverified() == 0) {
            (void)client.act(time, GRAB); // The server refuses until the two touch.
        }
        while (const auto transmit = client.poll_transmit(time, buffer)) {
            host.handle_packet(time, transmit->packet);
        }
        host.update(time);
        while (const auto transmit = host.server.poll_transmit(time, buffer)) {
            (void)client.handle_packet(time, transmit->packet);
        }
    }
    return 1;
}
