// The game loop: a bot on a real relay, in real time.
#include "options.hpp"
#include "report.hpp"
#include "rules.hpp"

#include <tickwire_sockets.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <system_error>

namespace {

volatile std::sig_atomic_t is_asked_to_quit = 0;

void catch_signals() {
    const auto quit = [](int) { is_asked_to_quit = 1; };
    std::signal(SIGINT, quit);
    std::signal(SIGTERM, quit);
#ifndef _WIN32
    // nohup has a program ignore SIGHUP.
    if (std::signal(SIGHUP, quit) == SIG_IGN) {
        std::signal(SIGHUP, SIG_IGN);
    }
    std::signal(SIGPIPE, SIG_IGN);
#endif
}

/// tickwire throws nothing. This program chooses to.
void require(tickwire::Result<> result) {
    if (result.is_error()) {
        throw std::runtime_error(result.message());
    }
}

tickwire::Client connect(const Options &options) {
    const auto key = tickwire::key_from_phrase(options.key.value_or(""));
    if (!key) {
        throw UsageError(std::string("--key: ") + key.message());
    }
    tickwire::SessionConfig config;
    config.set_room_name(options.room);
    config.set_token(options.token);
    config.direct_inputs = options.direct;
    config.key = options.key ? &*key : nullptr;
    auto client = tickwire::Client::connect(options.address, planes::Game::room(), config);
    if (client.code() == TKW_ERROR_NETWORK) {
        throw std::runtime_error(client.message());
    } else if (!client) {
        throw UsageError(client.message());
    }
    require(client->impair(tickwire::LinkProfile({}, options.loss)));
    return *std::move(client);
}

class Pilot {
public:
    explicit Pilot(const Options &options)
        : client_(connect(options)), session_(client_.session()), report_(options.json),
          frames_wanted_(options.frames) {}

    void fly() {
        report_.status(TKW_STATUS_CONNECTING, session_);
        std::exception_ptr print_error;
        for (bool is_open = true; is_open; client_.wait()) {
            if (const auto seat = session_.seat()) {
                const uint8_t input[] = {planes::bot(game_.world, *seat)};
                require(session_.set_input(0, input));
            }
            is_open = static_cast<bool>(client_.update(game_));
            try {
                while (const auto event = session_.poll_event()) {
                    note(*event);
                    report_.event(*event, session_);
                }
                report_new_paths();
            } catch (const std::system_error &) {
                // If the output is gone, the seat is still left first.
                print_error = std::current_exception();
                is_asked_to_quit = 1;
            }
            const bool is_over = session_.status().kind == TKW_STATUS_ENDED;
            if (!is_leaving_ && (is_over || is_asked_to_quit || frames_played() >= frames_wanted_)) {
                is_leaving_ = true;
                require(session_.leave());
            }
        }
        if (print_error) {
            std::rethrow_exception(print_error);
        }
        const std::optional<std::string> error = fault();
        report_.result(session_, game_.world, frames_played(), error);
        if (error) {
            throw std::runtime_error(*error);
        }
    }

private:
    void report_new_paths() {
        for (uint32_t seat = 0; seat < is_direct_.size(); ++seat) {
            const tickwire::SeatStats stats = *session_.seat_stats(seat);
            if (!std::exchange(is_direct_[seat], stats.has_direct_round_trip != 0) && is_direct_[seat]) {
                report_.direct(seat, stats);
            }
        }
    }

    void note(const tickwire::Event &event) {
        if (event.kind == TKW_EVENT_STATUS && event.status == TKW_STATUS_PLAYING && !first_frame_) {
            first_frame_ = session_.confirmed_frame();
        } else if (event.kind == TKW_EVENT_DESYNC) {
            desync_ = event;
        } else if (event.kind == TKW_EVENT_RELOADED ||
                   (event.kind == TKW_EVENT_AGREED && desync_ && !desync_->was_outvoted)) {
            // A reload repairs a lost vote, and a later majority settles a tie.
            desync_.reset();
        }
    }

    uint32_t frames_played() const {
        // A reload can go back to before this pilot came.
        const tickwire::Frame confirmed = session_.confirmed_frame();
        return static_cast<uint32_t>(
            std::max<int32_t>(0, static_cast<int32_t>(confirmed - first_frame_.value_or(confirmed))));
    }

    std::optional<std::string> fault() const {
        const tickwire::Status status = session_.status();
        if (status.reason != TKW_CLOSED_LEFT || status.detail != TKW_LEFT_QUIT) {
            return client_.status_text().chars;
        }
        if (desync_) {
            return "the desync at frame " + std::to_string(desync_->frame) + " was not repaired";
        }
        return std::nullopt;
    }

    tickwire::Client client_;
    tickwire::Session session_;
    planes::Game game_;
    Report report_;
    uint32_t frames_wanted_;
    std::optional<tickwire::Frame> first_frame_;
    std::optional<tickwire::Event> desync_;
    std::array<bool, TKW_MAX_SEATS> is_direct_{};
    bool is_leaving_ = false;
};

} // namespace

int main(int count, char **arguments) try {
    const Options options = Options::parse(count, arguments);
    if (options.help) {
        std::fputs(Options::usage, stdout);
        return 0;
    }
    catch_signals();
    Pilot(options).fly();
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "planes: %s\n", error.what());
    return dynamic_cast<const UsageError *>(&error) ? 2 : 1;
}
