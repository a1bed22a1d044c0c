// The game loop: a bot on a real relay, in real time.
#include "options.hpp"
#include "report.hpp"
#include "rules.hpp"
#include "udp.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>
#include <random>
#include <system_error>

namespace {

volatile std::sig_atomic_t is_asked_to_quit = 0;

/// tickwire throws nothing. This program chooses to.
void require(tickwire::Result<> result) {
    if (result.is_error()) {
        throw std::runtime_error(result.message());
    }
}

tickwire::Session open_session(const Options &options) {
    const tickwire::RoomConfig room = planes::Game::room();
    const auto key = tickwire::key_from_phrase(options.key.value_or(""));
    if (!key) {
        throw UsageError(std::string("--key: ") + key.message());
    }
    tickwire::SessionConfig config;
    config.set_room_name(options.room);
    config.set_token(options.token);
    config.direct_inputs = options.direct;
    config.relay_key = options.relay_key ? &*options.relay_key : nullptr;
    config.key = options.key ? &*key : nullptr;
    tickwire::Text why{};
    if (const auto checked = config.check(room, &why); !checked) {
        throw UsageError(why.chars[0] ? why.chars : checked.message());
    }
    auto session = tickwire::Session::create(room, config);
    require(session);
    return *std::move(session);
}

class Pilot {
public:
    explicit Pilot(const Options &options)
        : session_(open_session(options)), udp_(options.host, options.port, options.direct),
          report_(options.json), loss_(tickwire::Fixed::from_double(options.loss)),
          frames_wanted_(options.frames) {}

    void fly() {
        report_.status(TKW_STATUS_CONNECTING, session_);
        std::exception_ptr print_error;
        while (session_.status().kind != TKW_STATUS_CLOSED) {
            udp_.wait(session_.next_deadline());
            update(tickwire::now());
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
    void update(tickwire::Instant now) {
        uint8_t buffer[TKW_MAX_PACKET_BYTES];
        while (const auto arrival = udp_.receive(buffer)) {
            if (!dice_.chance(loss_)) {
                require(arrival->peer ? session_.handle_direct(now, *arrival->peer, arrival->packet)
                                      : session_.handle_packet(now, arrival->packet));
            }
        }
        if (const auto seat = session_.seat()) {
            const uint8_t input[] = {planes::bot(game_.world, *seat)};
            require(session_.set_input(0, input));
        }
        require(session_.update(now, game_));
        // The session learns from this how long the game took.
        now = tickwire::now();
        while (const auto packet = session_.poll_transmit(now, buffer)) {
            if (!dice_.chance(loss_)) {
                udp_.send(*packet);
            }
        }
        while (const auto direct = session_.poll_direct(now, buffer)) {
            if (!dice_.chance(loss_)) {
                udp_.send_to(direct->to, direct->packet);
            }
        }
    }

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
            return session_.status_text().chars;
        }
        if (desync_) {
            return "the desync at frame " + std::to_string(desync_->frame) + " was not repaired";
        }
        return std::nullopt;
    }

    tickwire::Session session_;
    planes::Game game_;
    Udp udp_;
    Report report_;
    tickwire::Rng dice_{std::random_device()()};
    tickwire::Fixed loss_;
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
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        const auto inherited = std::signal(signal, [](int) { is_asked_to_quit = 1; });
        // nohup has a program ignore SIGHUP.
        if (signal == SIGHUP && inherited == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
    std::signal(SIGPIPE, SIG_IGN);
    Pilot(options).fly();
    return 0;
} catch (const std::exception &error) {
    std::fprintf(stderr, "planes: %s\n", error.what());
    return dynamic_cast<const UsageError *>(&error) ? 2 : 1;
}
