// Netplay for two on any libretro core: the command line and the game loop.
#include "console.hpp"
#include "window.hpp"

#include <tickwire_sockets.hpp>

#include <charconv>
#include <cstdio>
#include <map>
#include <random>
#include <stdexcept>

using namespace std::chrono_literals;

namespace {

constexpr const char *usage = R"(Usage: netplay CORE ROM host|join|watch ADDRESS [OPTION NUMBER]...

  host ADDRESS   Host on IP:PORT. 0.0.0.0:7777 is open to other machines
  join ADDRESS   Join a friend, or a relay
  watch ADDRESS  Watch them
  --delay-ms N   Add this latency each way
  --loss N       Lose this percentage of packets each way
  --bot N        Press buttons at random, and have a rematch after N frames

The arrows, Z, X, A, S, Q, W, Enter and right Shift are the pad. F2 asks for a rematch.
)";

struct Options {
    std::string core, rom, role, address;
    std::map<std::string_view, uint32_t> numbers{{"--delay-ms", 0}, {"--loss", 0}, {"--bot", 0}};

    static std::optional<Options> parse(const std::vector<std::string_view> &words) {
        if (words.size() < 4 || words.size() % 2 != 0 ||
            (words[2] != "host" && words[2] != "join" && words[2] != "watch")) {
            return std::nullopt;
        }
        Options options{std::string(words[0]), std::string(words[1]), std::string(words[2]),
                        std::string(words[3])};
        for (size_t index = 4; index < words.size(); index += 2) {
            const auto found = options.numbers.find(words[index]);
            const char *const digits = words[index + 1].data(), *const end = digits + words[index + 1].size();
            if (found == options.numbers.end()) {
                return std::nullopt;
            } else if (const auto read = std::from_chars(digits, end, found->second);
                       read.ptr != end || read.ec != std::errc()) {
                return std::nullopt;
            }
        }
        return options;
    }
};

tickwire::Client connect(const Options &options, const tickwire::RoomConfig &room) {
    static constexpr uint8_t all_buttons[] = {0xFF, 0xFF};
    tickwire::NodeConfig config;
    config.session.local_seats = options.role == "watch" ? 0 : 1;
    config.session.set_buttons(all_buttons);
    config.session.max_input_delay = 4;
    config.session.direct_inputs = config.may_host = options.role != "watch";

    auto client = options.role == "host" ? tickwire::Client::host(options.address, room, config)
                                         : tickwire::Client::join(options.address, room, config);
    if (!client) {
        throw std::runtime_error(client.message());
    }
    const std::chrono::milliseconds delay(options.numbers.at("--delay-ms"));
    if (!client->impair(tickwire::LinkProfile(delay, options.numbers.at("--loss") / 100.0))) {
        throw std::runtime_error("--delay-ms is at most 60000, and --loss at most 100");
    }
    return *std::move(client);
}

void report(const tickwire::Event &event, const tickwire::Session &session) {
    if (const tickwire::Status now = session.status(); event.kind == TKW_EVENT_STATUS && now.has_digest) {
        std::printf("ended at frame %u %s\n", now.frame, tickwire::to_hex(now.digest).data());
    } else if (event.kind == TKW_EVENT_STATUS) {
        std::printf("%s\n", session.status_text().chars);
    } else if (event.kind == TKW_EVENT_CHECKPOINT) {
        std::printf("checkpoint %u %s\n", event.frame, tickwire::to_hex(event.digest).data());
    } else if (event.kind == TKW_EVENT_DESYNC) {
        std::printf("desync at frame %u\n", event.frame);
    }
    std::fflush(stdout);
}

std::string title(const tickwire::Session &session) {
    const tickwire::Stats stats = session.stats();
    return std::string(session.status_text().chars) + " - ping " + std::to_string(stats.round_trip / 1000) +
           " ms, input delay " + std::to_string(stats.input_delay);
}

void play(const Options &options) {
    Console console(options.core, options.rom);
    Window window(console.av);
    tickwire::Client client = connect(options, console.room());
    tickwire::Session session = client.session();
    std::printf("the room is at %s\n", client.address()->chars);

    const uint32_t bot_frames = options.numbers.at("--bot");
    const uint32_t bot_seed = std::random_device()();
    bool is_direct = false;
    for (Window::Keys keys; !keys.quit; keys = window.poll_keys()) {
        if (bot_frames > 0) {
            keys.buttons = static_cast<uint16_t>(std::mt19937(bot_seed + session.frame() / 8)());
            keys.rematch = session.confirmed_frame() >= bot_frames;
        }
        // Each of these is refused when it is not this player's to do, which does no harm.
        const uint8_t input[] = {static_cast<uint8_t>(keys.buttons), static_cast<uint8_t>(keys.buttons >> 8)};
        (void)session.set_input(0, input);
        if (const uint32_t status = session.status().kind; status == TKW_STATUS_LOBBY) {
            (void)session.set_ready(true);
        } else if (keys.rematch) {
            (void)(status == TKW_STATUS_ENDED ? session.rematch() : session.end());
        }

        if (!client.update(console)) {
            throw std::runtime_error(client.status_text().chars);
        }
        while (const auto event = session.poll_event()) {
            report(*event, session);
            window.set_title(title(session));
        }

        if (const auto seat = session.seat();
            seat && !is_direct && session.seat_stats(1 - *seat)->has_direct_round_trip) {
            is_direct = true;
            std::puts("inputs go straight to the other player");
        }

        window.play(std::exchange(console.sound, {}));
        if (std::exchange(console.picture.is_new, false)) {
            window.show(console.picture);
        } else {
            client.wait(client.now() + 10ms);
        }
    }
    (void)client.leave(console);
}

} // namespace

int main(int count, char **arguments) try {
    const auto options = Options::parse({arguments + 1, arguments + count});
    if (!options) {
        std::fputs(usage, stderr);
        return 2;
    }
    play(*options);
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "netplay: %s\n", error.what());
    return 1;
}
