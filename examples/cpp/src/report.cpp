#include "report.hpp"

#include <cerrno>
#include <cstdio>
#include <system_error>

using std::to_string;

namespace {

std::string field(const std::string &name, const std::string &json) { return "," + quote(name) + ":" + json; }

std::string seat_field(const tickwire::Session &session) {
    const auto seat = session.seat();
    return field("seat", seat ? to_string(*seat) : "null");
}

const char *status_name(uint32_t kind) {
    constexpr std::array names{"unknown", "connecting", "joining", "lobby",
                               "playing", "paused",     "ended",   "closed"};
    return names[kind < names.size() ? kind : 0];
}

} // namespace

std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte < 0x20 || byte == 0x7F || letter == '"' || letter == '\\') {
            char escape[8];
            std::snprintf(escape, sizeof escape, "\\u%04x", byte);
            quoted += escape;
        } else {
            quoted += letter;
        }
    }
    return quoted + '"';
}

void Report::status(uint32_t kind, const tickwire::Session &session) const {
    const std::string name = status_name(kind);
    std::string text = "status " + name;
    std::string reason = "null";
    if (kind == TKW_STATUS_ENDED || kind == TKW_STATUS_CLOSED) {
        const tickwire::Text why = session.status_text();
        text += std::string(": ") + why.chars;
        reason = quote(why.chars);
    } else if (const auto seat = session.seat()) {
        text += " in seat " + to_string(*seat);
    }
    print(text, "status", field("status", quote(name)) + seat_field(session) + field("reason", reason));
}

void Report::event(const tickwire::Event &news, const tickwire::Session &session) const {
    const std::string frame = to_string(news.frame);
    if (news.kind == TKW_EVENT_STATUS) {
        status(news.status, session);
    } else if (news.kind == TKW_EVENT_CHECKPOINT || news.kind == TKW_EVENT_AGREED) {
        const std::string name = news.kind == TKW_EVENT_AGREED ? "agreed" : "checkpoint";
        const std::string digest = tickwire::to_hex(news.digest).data();
        print(name + " " + frame + " " + digest, name,
              field("frame", frame) + field("digest", quote(digest)));
    } else if (news.kind == TKW_EVENT_DESYNC) {
        print("desync " + frame + (news.was_outvoted ? " outvoted" : " tie"), "desync",
              field("frame", frame) + field("outvoted", news.was_outvoted ? "true" : "false"));
    } else if (news.kind == TKW_EVENT_RELOADED) {
        print("reloaded " + frame, "reloaded", field("frame", frame));
    }
}

void Report::direct(uint32_t seat, const tickwire::SeatStats &stats) const {
    const std::string ping = to_string(stats.direct_round_trip / 1000);
    print("direct to seat " + to_string(seat) + ", " + ping + " ms", "direct",
          field("seat", to_string(seat)) + field("ping_ms", ping));
}

void Report::result(const tickwire::Session &session, const planes::World &world, uint32_t frames,
                    const std::optional<std::string> &error) const {
    const tickwire::Stats stats = session.stats();
    std::string scores;
    for (const planes::Plane &plane : world.planes) {
        scores += (scores.empty() ? "" : ", ") + to_string(plane.score);
    }
    print("Played " + to_string(frames) + " frames with " + to_string(stats.rollbacks) + " rollbacks, " +
              to_string(stats.filled_inputs) + " filled inputs and " + to_string(stats.resyncs) +
              " reloads.\nScores in round " + to_string(world.round) + ": " + scores + ".",
          "result",
          field("ok", error ? "false" : "true") + field("error", error ? quote(*error) : "null") +
              field("frames", to_string(frames)) + seat_field(session) +
              field("rollbacks", to_string(stats.rollbacks)) +
              field("filled_inputs", to_string(stats.filled_inputs)) +
              field("reloads", to_string(stats.resyncs)) +
              field("ping_ms", to_string(stats.round_trip / 1000)) + field("round", to_string(world.round)) +
              field("scores", "[" + scores + "]"));
}

void Report::print(const std::string &text, const std::string &name, const std::string &fields) const {
    const std::string line = json_ ? "{\"event\":" + quote(name) + fields + "}" : text;
    if (std::puts(line.c_str()) < 0 || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot print");
    }
}
