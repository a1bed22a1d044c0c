#pragma once

#include "check.hpp"

#include <string>

/// Sums every input and command.
struct Tally {
    struct {
        uint32_t inputs, commands;
    } state{};
    std::string settings;
    bool can_load = true;

    void start(const Request &request) {
        state = {};
        settings = as_text(request.settings());
    }
    void step(const Request &request) {
        for (uint32_t seat = 0; seat < request.seats; ++seat) {
            const Input input = request.input(seat);
            state.inputs += input ? input.bytes[0] : 0U;
        }
        for (uint32_t index = 0; const auto command = request.command(index); ++index) {
            state.commands += command->bytes[0];
        }
    }
    std::optional<size_t> save(Buffer buffer) const {
        std::memcpy(buffer.data(), &state, sizeof state);
        return sizeof state;
    }
    bool load(Bytes saved) {
        std::memcpy(&state, saved.data(), sizeof state);
        return can_load;
    }
    Digest digest() const {
        return TAKE(digest_of({reinterpret_cast<const uint8_t *>(&state), sizeof state}));
    }
};
