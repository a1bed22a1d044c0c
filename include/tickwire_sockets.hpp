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

/// A result whose `message` names the cause, such as the bad setting or the port that is in use. That text
/// lasts as long as this result.
template <class T> class [[nodiscard]] Opened : public Result<T> {
public:
    Opened(Result<T> result, const Text &why) : Result<T>(std::move(result)), why_(why) {}

    const char *message() const { return why_.chars[0] ? why_.chars : Result<T>::message(); }

private:
    Text why_;
};

namespace detail {

/// An object with a socket, which `function` opens at an address.
template <class Self, class Handle, tkw_result (*Free)(Handle *)>
class Networked : public Object<Self, Handle, Free> {
protected:
    template <class Function, class... Settings>
    static Opened<Self> open_at(std::string_view address, Function function, Settings... settings) {
        Text why{};
        Result<Self> opened = Networked::open(function, address.data(), len(address), settings..., &why);
        return {std::move(opened), why};
    }
};

template <class Screen>
uint32_t ask(void *screen, const Applicant *applicant, uint32_t client, uint32_t *code) noexcept {
    const Admission admission = (*static_cast<Screen *>(screen))(*applicant, client);
    *code = admission.code;
    return admission.decision;
}

} // namespace detail

/// A session with a socket and a clock. Destroying it looks like a crash to the other players: see `leave`.
class Client : public detail::Networked<Client, tkw_client, tkw_client_free> {
public:
    static Opened<Client> connect(std::string_view address, const RoomConfig &room,
                                  const SessionConfig &config = {}) {
        return open_at(address, tkw_client_connect, &room, &config);
    }
    static Opened<Client> host(std::string_view address, const RoomConfig &room,
                               const NodeConfig &config = {}) {
        return open_at(address, tkw_client_host, &room, &config.session, &config.relay);
    }
    static Opened<Client> join(std::string_view address, const RoomConfig &room,
                               const NodeConfig &config = {}) {
        return open_at(address, tkw_client_join, &room, &config.session,
                       config.may_host ? &config.relay : nullptr);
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
class Socket : public detail::Networked<Socket, tkw_replication_socket, tkw_replication_socket_free> {
public:
    static Opened<Socket> connect(std::string_view address, const Rules &rules,
                                  const ClientConfig &config = {}) {
        return open_at(address, tkw_replication_socket_connect, &rules, &config);
    }
    /// With `std::nullopt` for `player`, a dedicated server.
    static Opened<Socket> host(std::string_view address, const Rules &rules, const ServerConfig &config = {},
                               const std::optional<ClientConfig> &player = ClientConfig()) {
        return open_at(address, tkw_replication_socket_host, &rules, &config, player ? &*player : nullptr);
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
