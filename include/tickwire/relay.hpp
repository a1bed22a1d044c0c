// Frame sync's server.
#pragma once

#include "game.hpp"
#include "net.hpp"
#include "time.hpp"

namespace tickwire {

using Peer = tkw_peer;
using RelayEvent = tkw_relay_event;

/// The settings of a `Relay`.
struct RelayConfig : tkw_relay_config {
    RelayConfig() : tkw_relay_config{} { tkw_relay_config_defaults(this, sizeof(tkw_relay_config)); }
    void set_name(std::string_view text) {
        name = text.data();
        name_len = detail::len(text);
    }
    void set_token_keys(Span<const TokenKey> keys) {
        token_keys = keys.data();
        token_key_count = detail::len(keys);
    }
    Result<> check(const RoomConfig &room, Text *why = nullptr) const {
        return tkw_relay_config_check(&room, this, why);
    }
};

/// The server for one room. Destroying it does not notify the clients: see `shut_down`.
class Relay : public detail::Object<Relay, tkw_relay, tkw_relay_finish> {
public:
    /// A packet, and where it goes.
    struct Transmit {
        Bytes packet;
        Address to;
    };

    static Result<uint32_t> bytes(const RoomConfig &room, const RelayConfig &config) {
        return detail::fetch<uint32_t>(tkw_relay_bytes, &room, &config);
    }
    static Result<Relay> create(const RoomConfig &room, const RelayConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(room, config, *entropy, memory) : Result<Relay>(entropy.code(), {});
    }
    static Result<Relay> create(const RoomConfig &room, const RelayConfig &config, const Entropy &entropy,
                                Memory memory = {}) {
        return make(memory, bytes(room, config), tkw_relay_init, &room, &config, &entropy);
    }

    Result<> handle_packet(Instant now, const Address &from, Bytes packet) {
        return tkw_relay_handle_packet(get(), to_micros(now), &from, packet.data(), detail::len(packet));
    }
    Result<Applicant> screen_packet(Instant now, const Address &from, Bytes packet) {
        return fetch<Applicant>(tkw_relay_screen_packet, to_micros(now), &from, packet.data(),
                                detail::len(packet));
    }
    Result<> decide(const Digest &applicant, uint32_t decision, uint32_t code = 0) {
        return tkw_relay_decide(get(), &applicant, decision, code);
    }
    Result<> set_unix_time(Instant now, uint64_t seconds) {
        return tkw_relay_set_unix_time(get(), to_micros(now), seconds);
    }
    Result<PublicKey> public_key() const { return fetch<PublicKey>(tkw_relay_public_key); }
    Result<> advance(Instant now) { return tkw_relay_advance(get(), to_micros(now)); }
    Result<Transmit> poll_transmit(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<Address>(tkw_relay_poll_transmit, to_micros(now), buffer.data(),
                                       detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Result<Request> poll_request() { return fetch<Request, tkw_request>(tkw_relay_poll_request); }
    Result<RelayEvent> poll_event() { return fetch<RelayEvent>(tkw_relay_poll_event); }
    Instant next_deadline() const { return detail::deadline(tkw_relay_next_deadline, get()); }

    Result<> send_command(Bytes command) {
        return tkw_relay_send_command(get(), command.data(), detail::len(command));
    }
    Result<> set_settings(Bytes settings) {
        return tkw_relay_set_settings(get(), settings.data(), detail::len(settings));
    }
    Result<> set_paused(bool paused) { return tkw_relay_set_paused(get(), paused); }
    Result<> kick(uint32_t id) { return tkw_relay_kick(get(), id); }
    Result<> end() { return tkw_relay_end(get()); }
    Result<> end_at(Frame last) { return tkw_relay_end_at(get(), last); }
    Result<> shut_down() { return tkw_relay_shut_down(get()); }

    Result<Peer> peer_at(uint32_t index) const { return fetch<Peer>(tkw_relay_peer_at, index); }
    Frame frame() const { return *fetch<Frame>(tkw_relay_frame); }
    bool is_over() const { return *fetch<tkw_bool>(tkw_relay_is_over) != 0; }
    Traffic traffic() const { return *fetch<Traffic>(tkw_relay_traffic); }
};

} // namespace tickwire
