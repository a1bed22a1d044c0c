// The game's side of frame sync: its room, its requests, and the test of its determinism.
#pragma once

#include "library.hpp"
#include "object.hpp"

#include <optional>

namespace tickwire {

using Frame = tkw_frame;
using Seats = tkw_seats;
using Mismatch = tkw_mismatch;

/// The rules of a room. Data passed to any configuration's setter must last until the object is created.
struct RoomConfig : tkw_room_config {
    RoomConfig(uint32_t game, uint32_t input_size, uint32_t state_size) : tkw_room_config{} {
        tkw_room_config_defaults(this, sizeof(tkw_room_config), game, input_size, state_size);
    }
    /// Sets the frames per second, such as 59.7275, to the nearest ten-thousandth.
    void set_tick_rate(double hz) {
        const auto rate = static_cast<uint32_t>((hz > 255 ? 255 : hz > 0 ? hz : 0) * 10000 + 0.5);
        tick_hz = rate / 10000;
        tick_fraction = rate % 10000;
    }
    double tick_rate() const { return tick_hz + tick_fraction / 10000.0; }
    void set_held(Bytes bits) {
        held = bits.data();
        held_len = detail::len(bits);
    }
    void set_neutral(Bytes input) {
        neutral = input.data();
        neutral_len = detail::len(input);
    }
    void set_settings(Bytes bytes) {
        settings = bytes.data();
        settings_len = detail::len(bytes);
    }
    Result<> check(Text *why = nullptr) const { return tkw_room_config_check(this, why); }
};

/// One player's input for one frame. It is true if someone is in the seat.
struct Input {
    Bytes bytes;
    /// Any of `TKW_INPUT_*`.
    uint16_t flags = 0;
    /// A `TKW_LEFT_*` on the first frame without the player; otherwise 0.
    uint16_t left = 0;

    Input() = default;
    explicit Input(const tkw_input &raw) : bytes(raw.bytes, raw.len), flags(raw.flags), left(raw.left) {}
    explicit operator bool() const { return !bytes.empty(); }
};

/// A reliable one-off message that runs on one frame for every player.
struct Command {
    Bytes bytes;
    /// Who sent it; `TKW_NO_SEAT` is the relay.
    uint32_t seat = 0;

    Command() = default;
    explicit Command(const tkw_command &raw) : bytes(raw.bytes, raw.len), seat(raw.seat) {}
};

struct Request;

namespace detail {

template <class Game, class = void> inline constexpr bool records = false;
template <class Game>
inline constexpr bool
    records<Game, std::void_t<decltype(std::declval<Game &>().record(std::declval<const Request &>()))>> =
        true;

template <class Game, class = void> inline constexpr bool has_own_digest = false;
template <class Game>
inline constexpr bool has_own_digest<Game, std::void_t<decltype(std::declval<Game &>().own_digest())>> = true;

template <class Game> std::optional<uint64_t> own_digest([[maybe_unused]] Game &game) {
    if constexpr (has_own_digest<Game>) {
        return game.own_digest();
    } else {
        return std::nullopt;
    }
}

} // namespace detail

/// Saves `game` into `buffer`, and gives the digest that a checkpoint holds for that state: the game's own,
/// if it has one. A save that fails gives `TKW_ERROR_BUFFER`.
template <class Game> Result<Digest> checkpoint_digest(Game &game, Buffer buffer) {
    const std::optional<size_t> size = game.save(buffer);
    if (!size || *size > buffer.size()) {
        return {TKW_ERROR_BUFFER, {}};
    }
    const std::optional<uint64_t> own = detail::own_digest(game);
    return own ? Result<Digest>(TKW_OK, digest_from_own(*own)) : digest_of(buffer.first(*size));
}

/// A request that the game must serve before it polls again.
struct Request : tkw_request {
    Request() : tkw_request{} {}
    explicit Request(const tkw_request &raw) : tkw_request(raw) {}

    Bytes settings() const { return {tkw_request::settings, settings_len}; }
    double tick_rate() const { return tick_hz + tick_fraction / 10000.0; }
    Bytes state() const { return {tkw_request::state, state_len}; }
    Buffer save_buffer() const { return {buffer, buffer_len}; }
    /// Empty unless this is an open step.
    Input input(uint32_t seat) const {
        return *detail::fetch<Input, tkw_input>(tkw_request_input, this, seat);
    }
    Result<Command> command(uint32_t index) const {
        return detail::fetch<Command, tkw_command>(tkw_request_command, this, index);
    }
    Result<> finish_save(size_t size) const {
        return size > buffer_len ? TKW_ERROR_LENGTH
                                 : tkw_request_finish_save(this, static_cast<uint32_t>(size));
    }
    Result<> finish_save_with_digest(size_t size, uint64_t own) const {
        return size > buffer_len
                   ? TKW_ERROR_LENGTH
                   : tkw_request_finish_save_with_digest(this, static_cast<uint32_t>(size), own);
    }
    Result<> fail_load() const { return tkw_request_fail_load(this); }

    /// Calls the matching member of `game`. A game is any type with these, of which the last two are
    /// optional:
    ///
    ///     void start(const Request &);
    ///     void step(const Request &);
    ///     std::optional<size_t> save(Buffer);  // the length, or nothing if it failed
    ///     bool load(Bytes);
    ///     void record(const Request &);        // each entry of the confirmed history
    ///     uint64_t own_digest();               // of the state just saved, in place of a hash of its bytes
    template <class Game> void apply(Game &game) const {
        if constexpr (detail::records<Game>) {
            if (entry != TKW_ENTRY_NONE) {
                game.record(*this);
            }
        }
        // The source of the request reports a save or a load that failed.
        if (kind == TKW_REQUEST_START) {
            game.start(*this);
        } else if (kind == TKW_REQUEST_STEP) {
            game.step(*this);
        } else if (kind == TKW_REQUEST_SAVE) {
            if (const std::optional<size_t> size = game.save(save_buffer())) {
                const std::optional<uint64_t> own = wants_digest ? detail::own_digest(game) : std::nullopt;
                static_cast<void>(own ? finish_save_with_digest(*size, *own) : finish_save(*size));
            }
        } else if (kind == TKW_REQUEST_LOAD && !game.load(state())) {
            static_cast<void>(fail_load());
        }
    }
};

namespace detail {

/// Applies every request of `source`, and gives the error that ended them, if any did.
template <class Source, class Game> Result<> drain(Source &source, Game &game) {
    for (;;) {
        const Result<Request> request = source.poll_request();
        if (!request) {
            return request.is_empty() ? TKW_OK : request.code();
        }
        request->apply(game);
    }
}

} // namespace detail

/// Runs a game with no network, rolls back every frame, and names the first frame and byte that differ.
class SyncTest : public detail::Object<SyncTest, tkw_sync_test, tkw_sync_test_finish> {
public:
    static Result<uint32_t> bytes(const RoomConfig &room) {
        return detail::fetch<uint32_t>(tkw_sync_test_bytes, &room);
    }
    static Result<SyncTest> create(const RoomConfig &room, uint64_t seed, Memory memory = {}) {
        return make(memory, bytes(room), tkw_sync_test_init, &room, seed);
    }

    Result<> set_input(uint32_t seat, Bytes input) {
        return tkw_sync_test_set_input(get(), seat, input.data(), detail::len(input));
    }
    Result<> send_command(uint32_t seat, Bytes command) {
        return tkw_sync_test_send_command(get(), seat, command.data(), detail::len(command));
    }
    Result<Request> poll_request() { return fetch<Request, tkw_request>(tkw_sync_test_poll_request); }
    /// Applies one frame's requests. Then ask `mismatch`.
    template <class Game> Result<> step(Game &game) { return detail::drain(*this, game); }
    Result<Mismatch> mismatch() const { return fetch<Mismatch>(tkw_sync_test_mismatch); }
};

} // namespace tickwire
