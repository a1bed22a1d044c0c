// Both ends of a pomelo connection, without the socket.
#pragma once

#include "pomelo_catalog.hpp"
#include "time.hpp"

namespace tickwire::pomelo {

using Traffic = tkw_pomelo_traffic;

/// An event from a client or a server.
struct Event : tkw_pomelo_event {
    Event() : tkw_pomelo_event(detail::blank<tkw_pomelo_event>()) {}

    std::string_view route() const { return {tkw_pomelo_event::route, route_len}; }
    Bytes body() const { return {tkw_pomelo_event::body, body_len}; }
    std::string_view body_text() const { return as_text(body()); }
};

/// The settings of a `Client`.
struct ClientConfig : tkw_pomelo_client_config {
    ClientConfig() : tkw_pomelo_client_config{} {
        tkw_pomelo_client_config_defaults(this, sizeof(tkw_pomelo_client_config));
    }
    Result<> check(Text *why = nullptr) const { return tkw_pomelo_client_config_check(this, why); }
};

/// A pomelo client.
class Client : public detail::Object<Client, tkw_pomelo_client, tkw_pomelo_client_finish> {
public:
    static Result<uint32_t> bytes(const ClientConfig &config) {
        return detail::fetch<uint32_t>(tkw_pomelo_client_bytes, &config);
    }
    static Result<Client> create(const ClientConfig &config, uint64_t entropy, Memory memory = {}) {
        return make(memory, bytes(config), tkw_pomelo_client_init, &config, entropy);
    }

    Result<> keep(std::string_view route) {
        return tkw_pomelo_client_keep(get(), route.data(), detail::len(route));
    }
    Result<> load(Bytes saved) { return tkw_pomelo_client_load(get(), saved.data(), detail::len(saved)); }
    Result<> handle_open(std::string_view client_type, std::string_view version, std::string_view user = {}) {
        return tkw_pomelo_client_handle_open(get(), client_type.data(), detail::len(client_type),
                                             version.data(), detail::len(version), user.data(),
                                             detail::len(user));
    }
    Result<> handle_close() { return tkw_pomelo_client_handle_close(get()); }
    Result<> close() { return tkw_pomelo_client_close(get()); }
    Result<> reconnect() { return tkw_pomelo_client_reconnect(get()); }

    /// Moves `input`, which may be empty, past the bytes that it consumes.
    Result<Event> poll_event(Instant now, Bytes &input) {
        return detail::consume<Event>(input, tkw_pomelo_client_poll_event, get(), to_micros(now));
    }
    Result<Bytes> poll_transmit() { return detail::borrow(tkw_pomelo_client_poll_transmit, get()); }
    Instant next_deadline() const { return detail::deadline(tkw_pomelo_client_next_deadline, get()); }

    Result<uint32_t> request(Instant now, std::string_view route, Bytes body) {
        return fetch<uint32_t>(tkw_pomelo_client_request, to_micros(now), route.data(), detail::len(route),
                               body.data(), detail::len(body));
    }
    Result<uint32_t> request_json(Instant now, std::string_view route, std::string_view json) {
        return fetch<uint32_t>(tkw_pomelo_client_request_json, to_micros(now), route.data(),
                               detail::len(route), json.data(), detail::len(json));
    }
    Result<> notify(std::string_view route, Bytes body) {
        return tkw_pomelo_client_notify(get(), route.data(), detail::len(route), body.data(),
                                        detail::len(body));
    }
    Result<> notify_json(std::string_view route, std::string_view json) {
        return tkw_pomelo_client_notify_json(get(), route.data(), detail::len(route), json.data(),
                                             detail::len(json));
    }
    Result<> set_timeout(Instant now, uint32_t id, Duration timeout) {
        return tkw_pomelo_client_set_timeout(get(), to_micros(now), id, to_micros(timeout));
    }

    CatalogView catalog() const {
        return CatalogView(*fetch<const tkw_pomelo_catalog *>(tkw_pomelo_client_catalog));
    }
    bool is_connected() const { return *fetch<tkw_bool>(tkw_pomelo_client_is_connected) != 0; }
    Result<Duration> round_trip() const {
        const auto micros = fetch<tkw_duration>(tkw_pomelo_client_round_trip);
        return {micros.code(), to_duration(*micros)};
    }
    Traffic traffic() const { return *fetch<Traffic>(tkw_pomelo_client_traffic); }
};

/// The settings of a `Connection`.
struct ConnectionConfig : tkw_pomelo_connection_config {
    ConnectionConfig() : tkw_pomelo_connection_config{} {
        tkw_pomelo_connection_config_defaults(this, sizeof(tkw_pomelo_connection_config));
    }
    Result<> check(Text *why = nullptr) const { return tkw_pomelo_connection_config_check(this, why); }
};

/// The server's end of one connection.
class Connection : public detail::Object<Connection, tkw_pomelo_connection, tkw_pomelo_connection_finish> {
public:
    static Result<uint32_t> bytes(const ConnectionConfig &config) {
        return detail::fetch<uint32_t>(tkw_pomelo_connection_bytes, &config);
    }
    static Result<Connection> create(const ConnectionConfig &config, Instant now, Memory memory = {}) {
        return make(memory, bytes(config), tkw_pomelo_connection_init, &config, to_micros(now));
    }

    /// Moves `input`, which may be empty, past the bytes that it consumes.
    Result<Event> poll_event(Instant now, CatalogView catalog, Bytes &input) {
        return detail::consume<Event>(input, tkw_pomelo_connection_poll_event, get(), to_micros(now),
                                      catalog.get());
    }
    Result<Bytes> poll_transmit() { return detail::borrow(tkw_pomelo_connection_poll_transmit, get()); }
    Instant next_deadline() const { return detail::deadline(tkw_pomelo_connection_next_deadline, get()); }

    Result<> accept(CatalogView catalog, std::string_view user = {}) {
        return tkw_pomelo_connection_accept(get(), catalog.get(), user.data(), detail::len(user));
    }
    Result<> refuse(uint32_t code) { return tkw_pomelo_connection_refuse(get(), code); }
    Result<> respond(uint32_t id, Bytes body) {
        return tkw_pomelo_connection_respond(get(), id, body.data(), detail::len(body));
    }
    Result<> push(CatalogView catalog, std::string_view route, Bytes body) {
        return tkw_pomelo_connection_push(get(), catalog.get(), route.data(), detail::len(route), body.data(),
                                          detail::len(body));
    }
    Result<> kick(std::string_view reason) {
        return tkw_pomelo_connection_kick(get(), reason.data(), detail::len(reason));
    }
    Result<> close() { return tkw_pomelo_connection_close(get()); }

    bool is_connected() const { return *fetch<tkw_bool>(tkw_pomelo_connection_is_connected) != 0; }
    Traffic traffic() const { return *fetch<Traffic>(tkw_pomelo_connection_traffic); }
};

/// Where a message goes: a name, or a code from the server's dictionary.
struct Route : tkw_pomelo_route {
    // In C a null name means a code, and an empty view may be null.
    Route(std::string_view text) : tkw_pomelo_route{text.empty() ? "" : text.data(), detail::len(text), 0} {}
    Route(const char *text) : Route(std::string_view(text)) {}
    static Route from_code(uint32_t number) { return Route(tkw_pomelo_route{nullptr, 0, number}); }

private:
    explicit Route(tkw_pomelo_route raw) : tkw_pomelo_route(raw) {}
};

/// A table from a route to a number of the game's.
class Handlers : public detail::Object<Handlers, tkw_pomelo_handlers, tkw_pomelo_handlers_finish> {
public:
    static Result<uint32_t> bytes(uint32_t entries, uint32_t name_bytes) {
        return detail::fetch<uint32_t>(tkw_pomelo_handlers_bytes, entries, name_bytes);
    }
    static Result<Handlers> create(uint32_t entries, uint32_t name_bytes, Memory memory = {}) {
        return make(memory, bytes(entries, name_bytes), tkw_pomelo_handlers_init, entries, name_bytes);
    }

    Result<> set(const Route &route, uint64_t handler) {
        return tkw_pomelo_handlers_set(get(), &route, handler);
    }
    Result<> remove(const Route &route) { return tkw_pomelo_handlers_remove(get(), &route); }
    using Object::get;
    Result<uint64_t> get(const Route &route) const {
        return fetch<uint64_t>(tkw_pomelo_handlers_get, &route);
    }
    Result<uint64_t> find(const Event &event) const {
        return fetch<uint64_t>(tkw_pomelo_handlers_find, &event);
    }
};

} // namespace tickwire::pomelo
