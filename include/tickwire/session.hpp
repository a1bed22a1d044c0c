// Frame sync's client, for players and spectators.
#pragma once

#include "fixed.hpp"
#include "game.hpp"
#include "net.hpp"
#include "time.hpp"

namespace tickwire {

using Event = tkw_event;
using Roster = tkw_roster;
using SeatStats = tkw_seat_stats;
using Stats = tkw_stats;
using Status = tkw_status;

/// Two states at one frame that should have been the same.
struct Desync : tkw_desync {
    Desync(const tkw_desync &raw = {}) : tkw_desync(raw) {}
    Bytes ours() const { return {tkw_desync::ours, ours_len}; }
    Bytes theirs() const { return {tkw_desync::theirs, theirs_len}; }
};

/// The settings of a `Session`, for one player unless changed.
struct SessionConfig : tkw_session_config {
    SessionConfig() : tkw_session_config{} { tkw_session_config_defaults(this, sizeof(tkw_session_config)); }
    void set_room_name(std::string_view name) {
        room_name = name.data();
        room_name_len = detail::len(name);
    }
    void set_token(std::string_view text) {
        token = text.data();
        token_len = detail::len(text);
    }
    void set_ticket(Bytes bytes) {
        ticket = bytes.data();
        ticket_len = detail::len(bytes);
    }
    void set_buttons(Bytes mask) {
        buttons = mask.data();
        buttons_len = detail::len(mask);
    }
    Result<> check(const RoomConfig &room, Text *why = nullptr) const {
        return tkw_session_config_check(&room, this, why);
    }
    bool can_follow_cluster(const RoomConfig &room) const {
        return *detail::fetch<tkw_bool>(tkw_session_config_can_follow_cluster, &room, this) != 0;
    }
};

/// A connection to a relay that keeps one game in sync with everyone else's. Destroying it does not notify
/// the relay: see `leave`.
class Session : public detail::Object<Session, tkw_session, tkw_session_finish> {
public:
    /// A packet for another player, and where it goes.
    struct Transmit {
        Bytes packet;
        Address to;
    };

    static Result<uint32_t> bytes(const RoomConfig &room, const SessionConfig &config) {
        return detail::fetch<uint32_t>(tkw_session_bytes, &room, &config);
    }
    static Result<Session> create(const RoomConfig &room, const SessionConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(room, config, *entropy, memory) : Result<Session>(entropy.code(), {});
    }
    static Result<Session> create(const RoomConfig &room, const SessionConfig &config, const Entropy &entropy,
                                  Memory memory = {}) {
        return make(memory, bytes(room, config), tkw_session_init, &room, &config, &entropy);
    }

    Result<> handle_packet(Instant now, Bytes packet) {
        return tkw_session_handle_packet(get(), to_micros(now), packet.data(), detail::len(packet));
    }
    Result<> handle_direct(Instant now, const Address &from, Bytes packet) {
        return tkw_session_handle_direct(get(), to_micros(now), &from, packet.data(), detail::len(packet));
    }
    Result<> set_input(uint32_t local, Bytes input) {
        return tkw_session_set_input(get(), local, input.data(), detail::len(input));
    }
    /// Advances, and applies every request to `game`: see `Request::apply`.
    template <class Game> Result<> update(Instant now, Game &game) {
        const Result<> advanced = advance(now);
        return advanced ? detail::drain(*this, game) : advanced;
    }
    Result<> advance(Instant now) { return tkw_session_advance(get(), to_micros(now)); }
    Result<Request> poll_request() { return fetch<Request, tkw_request>(tkw_session_poll_request); }
    Result<Bytes> poll_transmit(Instant now, Buffer buffer) {
        return detail::fill(buffer, tkw_session_poll_transmit, get(), to_micros(now));
    }
    Result<Transmit> poll_direct(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<Address>(tkw_session_poll_direct, to_micros(now), buffer.data(),
                                       detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Result<Event> poll_event() { return fetch<Event>(tkw_session_poll_event); }
    Instant next_deadline() const { return detail::deadline(tkw_session_next_deadline, get()); }

    Result<> set_input_delay(uint32_t frames) { return tkw_session_set_input_delay(get(), frames); }
    Result<> set_max_input_delay(uint32_t frames) { return tkw_session_set_max_input_delay(get(), frames); }
    Result<> send_command(uint32_t local, Bytes command) {
        return tkw_session_send_command(get(), local, command.data(), detail::len(command));
    }
    Result<> set_ready(bool ready) { return tkw_session_set_ready(get(), ready); }
    Result<> set_settings(Bytes settings) {
        return tkw_session_set_settings(get(), settings.data(), detail::len(settings));
    }
    Result<> set_paused(bool paused) { return tkw_session_set_paused(get(), paused); }
    Result<> kick(uint32_t seat) { return tkw_session_kick(get(), seat); }
    Result<> end() { return tkw_session_end(get()); }
    Result<> rematch() { return tkw_session_rematch(get()); }
    Result<> leave() { return tkw_session_leave(get()); }

    Seats seats() const { return *fetch<Seats>(tkw_session_seats); }
    /// The seat of this connection's player number `local`, once the relay has given it one.
    std::optional<uint32_t> seat(uint32_t local = 0) const {
        const Seats own = seats();
        for (uint32_t index = 0; index < TKW_MAX_SEATS; ++index) {
            if ((own >> index & 1U) != 0 && local-- == 0) {
                return index;
            }
        }
        return std::nullopt;
    }
    Roster roster() const { return *fetch<Roster>(tkw_session_roster); }
    Frame frame() const { return *fetch<Frame>(tkw_session_frame); }
    Frame confirmed_frame() const { return *fetch<Frame>(tkw_session_confirmed_frame); }
    Frame durable_frame() const { return *fetch<Frame>(tkw_session_durable_frame); }
    Result<Frame> input_frame() const { return fetch<Frame>(tkw_session_input_frame); }
    Fixed blend(Instant now) const {
        return Fixed::from_bits(*fetch<tkw_fixed>(tkw_session_blend, to_micros(now)));
    }
    Duration countdown(Instant now) const {
        return to_duration(*fetch<tkw_duration>(tkw_session_countdown, to_micros(now)));
    }
    Result<Bytes> checkpoint_state(Frame at) const {
        return detail::borrow(tkw_session_checkpoint_state, get(), at);
    }
    Result<Desync> desync() const { return fetch<Desync, tkw_desync>(tkw_session_desync); }
    Fixed join_progress() const { return Fixed::from_bits(*fetch<tkw_fixed>(tkw_session_join_progress)); }
    Result<ResumeToken> resume_token() const { return fetch<ResumeToken>(tkw_session_resume_token); }
    Result<std::string_view> node_address() const {
        const Result<Bytes> text = detail::borrow(tkw_session_node_address, get());
        return {text.code(), as_text(*text)};
    }
    Result<std::string_view> room_name() const {
        const Result<Bytes> text = detail::borrow(tkw_session_room_name, get());
        return {text.code(), as_text(*text)};
    }
    Result<SeatStats> seat_stats(uint32_t of) const { return fetch<SeatStats>(tkw_session_seat_stats, of); }
    Stats stats() const { return *fetch<Stats>(tkw_session_stats); }
    Traffic traffic() const { return *fetch<Traffic>(tkw_session_traffic); }
    Status status() const { return *fetch<Status>(tkw_session_status); }
    Text status_text() const { return *fetch<Text>(tkw_session_status_text); }
};

} // namespace tickwire
