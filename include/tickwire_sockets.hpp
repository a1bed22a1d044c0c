// tickwire for C++17 on Linux, Windows and macOS: tickwire.hpp, and what tickwire_sockets.h documents.
// Licensed under MIT or Apache-2.0.
#pragma once

#include "tickwire.hpp"
#include "tickwire_sockets.h"

namespace tickwire {

/// How a simulated link treats packets, one way.
struct LinkProfile : tkw_link_profile {
    explicit LinkProfile(std::chrono::milliseconds delay = {}, double lost = 0)
        : tkw_link_profile(detail::blank<tkw_link_profile>()) {
        delay_ms = detail::millis(delay);
        loss = lost;
    }
};

/// One direction of a simulated link, on any clock.
class Pipe : public detail::Object<Pipe, tkw_pipe, tkw_pipe_free> {
public:
    static Result<Pipe> create(const LinkProfile &link, uint64_t seed) {
        return open(tkw_pipe_new, &link, seed);
    }

    Result<> set_link(const LinkProfile &link) { return tkw_pipe_set_link(get(), &link); }
    Result<> send(Instant now, Bytes packet) {
        return tkw_pipe_send(get(), to_micros(now), packet.data(), detail::len(packet));
    }
    Result<Bytes> receive(Instant now) { return detail::borrow(tkw_pipe_receive, get(), to_micros(now)); }
    Instant next_deadline() const { return detail::deadline(tkw_pipe_next_deadline, get()); }
};

/// A `screen` callback's decision: `TKW_ADMIT`, `TKW_TRUST`, or `TKW_REFUSE` with a code. The default defers
/// the decision.
struct Admission {
    uint32_t decision = 0;
    uint32_t code = 0;
};

namespace detail {

template <class Screen>
uint32_t ask(void *screen, const Applicant *applicant, uint32_t client, uint32_t *code) noexcept {
    const Admission admission = (*static_cast<Screen *>(screen))(*applicant, client);
    *code = admission.code;
    return admission.decision;
}

} // namespace detail

/// A session with a socket and a clock. Destroying it looks like a crash to the other players: see `leave`.
class Client : public detail::Object<Client, tkw_client, tkw_client_free> {
public:
    static Result<Client> connect(std::string_view address, const RoomConfig &room,
                                  const SessionConfig &config = {}, Text *why = nullptr) {
        return open(tkw_client_connect, address.data(), detail::len(address), &room, &config, why);
    }
    static Result<Client> host(std::string_view address, const RoomConfig &room,
                               const NodeConfig &config = {}, Text *why = nullptr) {
        return open(tkw_client_host, address.data(), detail::len(address), &room, &config.session,
                    &config.relay, why);
    }
    static Result<Client> join(std::string_view address, const RoomConfig &room,
                               const NodeConfig &config = {}, Text *why = nullptr) {
        return open(tkw_client_join, address.data(), detail::len(address), &room, &config.session,
                    config.may_host ? &config.relay : nullptr, why);
    }

    /// These two return non-owning handles, which must not be used once the client is gone.
    Session session() { return *lend<Session>(tkw_client_session); }
    Result<Relay> relay() { return lend<Relay>(tkw_client_relay); }

    /// Receives, applies every request to `game` (see `Request::apply`), and sends. It is true while the
    /// session is open, empty once it has left, and `TKW_ERROR_CLOSED` after any other end.
    template <class Game> Result<> update(Game &game) {
        const Result<> drained = detail::drain(*this, game);
        return drained && session().status().kind == TKW_STATUS_CLOSED ? TKW_EMPTY : drained;
    }
    Result<Request> poll_request() { return fetch<Request, tkw_request>(tkw_client_update); }
    void wait(Instant limit = never) { tkw_client_wait(get(), to_micros(limit)); }
    /// Blocks until the relay acknowledges, for 3 s at most. A host hands the room over in that time.
    template <class Game> Result<> leave(Game &game) {
        static_cast<void>(session().leave());
        for (;; wait()) {
            if (const Result<> updated = update(game); !updated) {
                return updated.is_empty() ? TKW_OK : updated;
            }
        }
    }

    /// Its own clock, which is not `tickwire::now()`.
    Instant now() const { return to_instant(*fetch<tkw_instant>(tkw_client_now)); }
    Result<Text> address() const { return fetch<Text>(tkw_client_address); }
    Text status_text() const { return *fetch<Text>(tkw_client_status_text); }
    Result<> impair(const std::optional<LinkProfile> &link) {
        return tkw_client_impair(get(), link ? &*link : nullptr);
    }
    /// `decide` is any `Admission(const Applicant &, uint32_t)`, and must outlive the client.
    template <class Screen> Result<> screen(Screen &decide) {
        return tkw_client_screen(get(), detail::ask<Screen>, &decide);
    }
};

namespace replication {

/// A `Client`, a `Server` or both, on UDP. Destroying it notifies nobody: see `leave`.
class Socket : public detail::Object<Socket, tkw_replication_socket, tkw_replication_socket_free> {
public:
    static Result<Socket> connect(std::string_view address, const Rules &rules,
                                  const ClientConfig &config = {}, Text *why = nullptr) {
        return open(tkw_replication_socket_connect, address.data(), detail::len(address), &rules, &config,
                    why);
    }
    /// With `std::nullopt` for `player`, a dedicated server.
    static Result<Socket> host(std::string_view address, const Rules &rules, const ServerConfig &config = {},
                               const std::optional<ClientConfig> &player = ClientConfig(),
                               Text *why = nullptr) {
        return open(tkw_replication_socket_host, address.data(), detail::len(address), &rules, &config,
                    player ? &*player : nullptr, why);
    }

    /// These two return non-owning handles, which must not be used once the socket is gone.
    Result<Client> client() { return lend<Client>(tkw_replication_socket_client); }
    Result<Server> server() { return lend<Server>(tkw_replication_socket_server); }
    Result<Text> address() const { return fetch<Text>(tkw_replication_socket_address); }

    Instant receive() { return to_instant(*fetch<tkw_instant>(tkw_replication_socket_receive)); }
    void send() { tkw_replication_socket_send(get()); }
    void wait(Instant limit = never) { tkw_replication_socket_wait(get(), to_micros(limit)); }
    void leave() { tkw_replication_socket_leave(get()); }
    Result<> impair(const std::optional<LinkProfile> &link) {
        return tkw_replication_socket_impair(get(), link ? &*link : nullptr);
    }
    /// As in `tickwire::Client`.
    template <class Screen> Result<> screen(Screen &decide) {
        return tkw_replication_socket_screen(get(), detail::ask<Screen>, &decide);
    }
};

} // namespace replication
} // namespace tickwire
