// A bot for planes in the place of a Unity player. It calls the .jslib as the C# classes do, and like Unity
// it updates on animation frames. It prints JSON lines.
#include "jslib.hpp"
#include "rules.hpp"

#include <cstdio>
#include <emscripten.h>
#include <string>

namespace {

tickwire::Entropy draw_entropy() {
    tickwire::Entropy entropy{};
    TickwireRandom(entropy.bytes, sizeof entropy.bytes);
    return entropy;
}

/// Packets as pomelo messages on the browser's WebSocket.
class Transport {
public:
    explicit Transport(const char *url) : url_(url), client_(*tickwire::pomelo::Client::create({}, 1)) {}

    void send(tickwire::Bytes packet) {
        constexpr int congested_bytes = 8 << 10;
        if (client_.is_connected() && TickwireSocketUnsent(socket_) < congested_bytes &&
            client_.notify("relay.sync.packet", packet)) {
            transmit();
        }
    }

    void receive(tickwire::Instant now, tickwire::Session &session) {
        // It is small, so that messages are split.
        uint8_t buffer[32];
        int length = 0;
        do {
            length = socket_ ? TickwireSocketReceive(socket_, buffer, sizeof buffer) : 0;
            tickwire::Bytes input(buffer, static_cast<size_t>(length));
            while (const auto event = client_.poll_event(now, input)) {
                if (event->kind == TKW_POMELO_EVENT_DIAL) {
                    socket_ = TickwireSocketOpen(url_.c_str());
                    (void)client_.handle_open("tickwire-browser", "1");
                } else if (event->kind == TKW_POMELO_EVENT_PUSH) {
                    (void)session.handle_packet(now, event->body());
                } else if (event->kind == TKW_POMELO_EVENT_CLOSED) {
                    TickwireSocketClose(std::exchange(socket_, 0));
                }
            }
        } while (length > 0);
        char failure[512] = {};
        if (socket_ && TickwireSocketFailure(socket_, failure, sizeof failure - 1) > 0) {
            std::printf("{\"event\":\"failure\",\"cause\":\"%s\"}\n", failure);
            (void)client_.handle_close();
        }
        transmit();
    }

private:
    void transmit() {
        while (const auto package = client_.poll_transmit()) {
            TickwireSocketSend(socket_, package->data(), static_cast<int>(package->size()));
        }
    }

    std::string url_;
    tickwire::pomelo::Client client_;
    int socket_ = 0;
};

struct Player {
    Transport transport;
    tickwire::Session session = *tickwire::Session::create(planes::Game::room(), {}, draw_entropy());
    planes::Game game = planes::Game();
};

Player *player = nullptr;

void update() {
    auto &[transport, session, game] = *player;
    const tickwire::Instant now = tickwire::now();
    transport.receive(now, session);
    if (const auto seat = session.seat()) {
        const uint8_t input[] = {planes::bot(game.world, *seat)};
        (void)session.set_input(0, input);
    }
    (void)session.update(now, game);
    uint8_t buffer[TKW_MAX_PACKET_BYTES];
    while (const auto packet = session.poll_transmit(now, buffer)) {
        transport.send(*packet);
    }
    while (const auto event = session.poll_event()) {
        if (event->kind == TKW_EVENT_CHECKPOINT) {
            std::printf("{\"event\":\"checkpoint\",\"frame\":%u,\"digest\":\"%s\"}\n", event->frame,
                        tickwire::to_hex(event->digest).data());
        } else if (event->kind == TKW_EVENT_STATUS && event->status == TKW_STATUS_CLOSED) {
            std::printf("{\"event\":\"closed\",\"reason\":\"%s\"}\n", session.status_text().chars);
            TickwireStopTicker();
            emscripten_cancel_main_loop();
        }
    }
}

} // namespace

int main(int, char **arguments) {
    player = new Player{Transport(arguments[1])};
    TickwireStartTicker(update);
    emscripten_set_main_loop(update, 0, false);
}
