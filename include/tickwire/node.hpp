// Host migration: rooms that players host.
#pragma once

#include "relay.hpp"
#include "session.hpp"

namespace tickwire {

/// The settings of a `Node`. Without `may_host`, `relay` is not used.
struct NodeConfig {
    SessionConfig session;
    RelayConfig relay;
    bool may_host = true;

    Result<> check(const RoomConfig &room, Text *why = nullptr) const {
        return tkw_node_config_check(&room, &session, may_host ? &relay : nullptr, why);
    }
};

/// A session, and a relay that it runs or is ready to run. Destroying it looks like a crash to the other
/// players: see `Session::leave`.
class Node : public detail::Object<Node, tkw_node, tkw_node_finish> {
public:
    using Transmit = Relay::Transmit;

    static Result<uint32_t> bytes(const RoomConfig &room, const NodeConfig &config) {
        return detail::fetch<uint32_t>(tkw_node_bytes, &room, &config.session, relay_of(config));
    }
    /// It joins the room at `host`, or with `std::nullopt`, hosts a new one.
    static Result<Node> create(const RoomConfig &room, const NodeConfig &config,
                               const std::optional<Address> &host, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(room, config, host, *entropy, memory) : Result<Node>(entropy.code(), {});
    }
    static Result<Node> create(const RoomConfig &room, const NodeConfig &config,
                               const std::optional<Address> &host, const Entropy &entropy,
                               Memory memory = {}) {
        return make(memory, bytes(room, config), tkw_node_init, &room, &config.session, relay_of(config),
                    host ? &*host : nullptr, &entropy);
    }

    /// These two return non-owning handles, which must not be used once the node is gone.
    Session session() { return *lend<Session>(tkw_node_session); }
    Result<Relay> relay() { return lend<Relay>(tkw_node_relay); }
    Result<Address> host() const { return fetch<Address>(tkw_node_host); }

    Result<> handle_packet(Instant now, const Address &from, Bytes packet) {
        return tkw_node_handle_packet(get(), to_micros(now), &from, packet.data(), detail::len(packet));
    }
    Result<Applicant> screen_packet(Instant now, const Address &from, Bytes packet) {
        return fetch<Applicant>(tkw_node_screen_packet, to_micros(now), &from, packet.data(),
                                detail::len(packet));
    }
    /// Advances, and applies every request to `game`: see `Request::apply`.
    template <class Game> Result<> update(Instant now, Game &game) {
        Session lent = session();
        const Result<> advanced = advance(now);
        return advanced ? detail::drain(lent, game) : advanced;
    }
    Result<> advance(Instant now) { return tkw_node_advance(get(), to_micros(now)); }
    Result<Transmit> poll_transmit(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to =
            fetch<Address>(tkw_node_poll_transmit, to_micros(now), buffer.data(), detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Instant next_deadline() const { return detail::deadline(tkw_node_next_deadline, get()); }

private:
    static const tkw_relay_config *relay_of(const NodeConfig &config) {
        return config.may_host ? &config.relay : nullptr;
    }
};

/// The settings of a `Station`. Choose its session's `security`.
struct StationConfig : tkw_station_config {
    SessionConfig session;

    explicit StationConfig(uint16_t number) : tkw_station_config{} {
        tkw_station_config_defaults(this, sizeof(tkw_station_config), number);
    }
    Result<> check(const RoomConfig &room, Text *why = nullptr) const {
        return tkw_station_config_check(&room, &session, this, why);
    }
};

/// One device on a shared radio channel.
class Station : public detail::Object<Station, tkw_station, tkw_station_finish> {
public:
    static Result<uint32_t> bytes(const RoomConfig &room, const StationConfig &config) {
        return detail::fetch<uint32_t>(tkw_station_bytes, &room, &config.session, &config);
    }
    static Result<Station> create(const RoomConfig &room, const StationConfig &config, const Entropy &entropy,
                                  Memory memory = {}) {
        return make(memory, bytes(room, config), tkw_station_init, &room, &config.session, &config, &entropy);
    }

    /// These two return non-owning handles, which must not be used once the station is gone.
    Session session() { return *lend<Session>(tkw_station_session); }
    Result<Relay> relay() { return lend<Relay>(tkw_station_relay); }

    Result<> handle_frame(Instant now, Bytes frame) {
        return tkw_station_handle_frame(get(), to_micros(now), frame.data(), detail::len(frame));
    }
    /// Advances, and applies every request to `game`: see `Request::apply`.
    template <class Game> Result<> update(Instant now, Game &game) {
        Session lent = session();
        const Result<> advanced = advance(now);
        return advanced ? detail::drain(lent, game) : advanced;
    }
    Result<> advance(Instant now) { return tkw_station_advance(get(), to_micros(now)); }
    Result<Bytes> poll_transmit(Instant now, Buffer buffer) {
        return detail::fill(buffer, tkw_station_poll_transmit, get(), to_micros(now));
    }
    Instant next_deadline() const { return detail::deadline(tkw_station_next_deadline, get()); }
};

} // namespace tickwire
