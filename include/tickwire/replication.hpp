// Replication: a game's objects, from a server to the clients who can see them.
#pragma once

#include "action.hpp"
#include "motion.hpp"

namespace tickwire::replication {

using reckon::Motion;

/// A kind of object. With no `size` it touches nothing.
struct Kind : tkw_object_kind {
    explicit Kind(Fixed speed, Fixed size = {})
        : tkw_object_kind(tkw_object_kind_new(speed.bits(), size.bits())) {}
    static Kind shot(Fixed speed, Fixed size, std::chrono::milliseconds lifetime) {
        Kind kind(speed);
        static_cast<tkw_object_kind &>(kind) =
            tkw_object_kind_shot(speed.bits(), size.bits(), detail::millis(lifetime));
        return kind;
    }
};

static_assert(sizeof(Kind) == sizeof(tkw_object_kind), "the library reads an array of them");

/// An object at one instant.
struct Object : tkw_object {
    Object() : tkw_object{} {}
    Object(const tkw_object &raw) : tkw_object(raw) {}

    Vec3 position() const { return motion.position; }
    Bytes state() const { return Bytes(tkw_object::state).first(state_len); }
};

/// An event from a client or a server.
struct Event : tkw_replication_event {
    Event() : tkw_replication_event(detail::blank<tkw_replication_event>()) {}

    /// Blank unless this is a `TKW_REPLICATION_EVENT_ACTION`.
    tickwire::action::Event action;

    /// The `reason` in words.
    Text reason_text() const { return *detail::fetch<Text>(tkw_action_closed_text, reason); }
};

/// A game's world and kinds of object. It points to `table`, which must last until the client or server is
/// created.
struct Rules : tkw_replication_rules {
    Rules(uint32_t game, Vec3 edges, Span<const Kind> table) : tkw_replication_rules{} {
        tkw_replication_rules_defaults(this, sizeof(tkw_replication_rules), game, edges, table.data(),
                                       detail::len(table));
    }
};

/// The settings of a `Client`.
struct ClientConfig : tkw_replication_client_config {
    ClientConfig() : tkw_replication_client_config{} {
        tkw_replication_client_config_defaults(this, sizeof(tkw_replication_client_config));
    }
    Result<> check(const Rules &rules, Text *why = nullptr) const {
        return tkw_replication_client_config_check(&rules, this, why);
    }
};

/// One player's view of a `Server`'s objects. Destroying it notifies nobody: see `actions().leave`.
class Client : public detail::Object<Client, tkw_replication_client, tkw_replication_client_finish> {
public:
    static Result<uint32_t> bytes(const Rules &rules, const ClientConfig &config) {
        return detail::fetch<uint32_t>(tkw_replication_client_bytes, &rules, &config);
    }
    static Result<Client> create(const Rules &rules, const ClientConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(rules, config, *entropy, memory) : Result<Client>(entropy.code(), {});
    }
    static Result<Client> create(const Rules &rules, const ClientConfig &config, const Entropy &entropy,
                                 Memory memory = {}) {
        return make(memory, bytes(rules, config), tkw_replication_client_init, &rules, &config, &entropy);
    }

    /// It must not outlive this client, and destroying it does nothing.
    action::Client actions() { return *lend<action::Client>(tkw_replication_client_actions); }
    Result<Event> poll_event(Instant now) {
        Event event;
        const tkw_result code =
            tkw_replication_client_poll_event(get(), to_micros(now), &event, &event.action);
        return {code, event};
    }
    Instant next_deadline() const { return detail::deadline(tkw_replication_client_next_deadline, get()); }
    Result<replication::Object> object(Instant now, uint32_t id) const {
        return fetch<replication::Object>(tkw_replication_client_object, to_micros(now), id);
    }
    Result<replication::Object> next_object(Instant now, uint32_t &cursor) const {
        return fetch<replication::Object>(tkw_replication_client_next_object, to_micros(now), &cursor);
    }
    Result<> set_motion(Instant now, uint32_t id, const tkw_motion &motion) {
        return tkw_replication_client_set_motion(get(), to_micros(now), id, &motion);
    }
    Result<> set_state(uint32_t id, Bytes state) {
        return tkw_replication_client_set_state(get(), id, state.data(), detail::len(state));
    }
    Result<uint32_t> spawn(Instant now, uint32_t kind, const tkw_motion &motion, Bytes state = {}) {
        return fetch<uint32_t>(tkw_replication_client_spawn, to_micros(now), kind, &motion, state.data(),
                               detail::len(state));
    }

    Result<> handle_packet(Instant now, Buffer packet) {
        return tkw_replication_client_handle_packet(get(), to_micros(now), packet.data(),
                                                    detail::len(packet));
    }
    Result<Buffer> poll_transmit(Instant now, Buffer buffer) {
        const auto size = fetch<uint32_t>(tkw_replication_client_poll_transmit, to_micros(now), buffer.data(),
                                          detail::len(buffer));
        return {size.code(), buffer.first(*size)};
    }
};

/// The settings of a `Server`.
struct ServerConfig : tkw_replication_server_config {
    ServerConfig() : tkw_replication_server_config{} {
        tkw_replication_server_config_defaults(this, sizeof(tkw_replication_server_config));
    }
    Result<> check(const Rules &rules, Text *why = nullptr) const {
        return tkw_replication_server_config_check(&rules, this, why);
    }
};

/// Keeps a game's objects, and each `Client` up to date with those that it can see.
class Server : public detail::Object<Server, tkw_replication_server, tkw_replication_server_finish> {
public:
    static Result<uint32_t> bytes(const Rules &rules, const ServerConfig &config) {
        return detail::fetch<uint32_t>(tkw_replication_server_bytes, &rules, &config);
    }
    static Result<Server> create(const Rules &rules, const ServerConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(rules, config, *entropy, memory) : Result<Server>(entropy.code(), {});
    }
    static Result<Server> create(const Rules &rules, const ServerConfig &config, const Entropy &entropy,
                                 Memory memory = {}) {
        return make(memory, bytes(rules, config), tkw_replication_server_init, &rules, &config, &entropy);
    }

    /// It must not outlive this server, and destroying it does nothing.
    action::Server actions() { return *lend<action::Server>(tkw_replication_server_actions); }
    Result<Event> poll_event(Instant now) {
        Event event;
        const tkw_result code =
            tkw_replication_server_poll_event(get(), to_micros(now), &event, &event.action);
        return {code, event};
    }
    Instant next_deadline() const { return detail::deadline(tkw_replication_server_next_deadline, get()); }
    Result<replication::Object> object(Instant now, uint32_t id) const {
        return fetch<replication::Object>(tkw_replication_server_object, to_micros(now), id);
    }
    Result<replication::Object> next_object(Instant now, uint32_t &cursor) const {
        return fetch<replication::Object>(tkw_replication_server_next_object, to_micros(now), &cursor);
    }
    Result<> set_motion(Instant now, uint32_t id, const tkw_motion &motion) {
        return tkw_replication_server_set_motion(get(), to_micros(now), id, &motion);
    }
    Result<> set_state(Instant now, uint32_t id, Bytes state) {
        return tkw_replication_server_set_state(get(), to_micros(now), id, state.data(), detail::len(state));
    }
    Result<uint32_t> spawn(Instant now, uint32_t kind, uint32_t owner, const tkw_motion &motion,
                           Bytes state = {}) {
        return fetch<uint32_t>(tkw_replication_server_spawn, to_micros(now), kind, owner, &motion,
                               state.data(), detail::len(state));
    }
    Result<> despawn(Instant now, uint32_t id) {
        return tkw_replication_server_despawn(get(), to_micros(now), id);
    }
    Result<> teleport(Instant now, uint32_t id, const tkw_motion &motion) {
        return tkw_replication_server_teleport(get(), to_micros(now), id, &motion);
    }
    Result<> set_owner(Instant now, uint32_t id, uint32_t owner) {
        return tkw_replication_server_set_owner(get(), to_micros(now), id, owner);
    }
    Result<> set_focus(uint32_t client, uint32_t id) {
        return tkw_replication_server_set_focus(get(), client, id);
    }
    Result<> set_visible(uint32_t client, uint32_t id, uint32_t show) {
        return tkw_replication_server_set_visible(get(), client, id, show);
    }

    Result<> handle_packet(Instant now, const Address &from, Buffer packet) {
        return tkw_replication_server_handle_packet(get(), to_micros(now), &from, packet.data(),
                                                    detail::len(packet));
    }
    Result<action::Receipt> screen_packet(Instant now, const Address &from, Buffer packet,
                                          Applicant &applicant) {
        action::Receipt receipt;
        applicant.struct_size = sizeof applicant;
        const tkw_result code = tkw_replication_server_screen_packet(
            get(), to_micros(now), &from, packet.data(), detail::len(packet), &receipt, &applicant);
        return {code, receipt};
    }
    Result<action::Server::Transmit> poll_transmit(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<Address>(tkw_replication_server_poll_transmit, to_micros(now), buffer.data(),
                                       detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
};

} // namespace tickwire::replication
