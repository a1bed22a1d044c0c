// Actions: client-side prediction and server authority for one-off events.
#pragma once

#include "fixed.hpp"
#include "net.hpp"
#include "time.hpp"

namespace tickwire::action {

/// A kind of action. It starts with rank 0, and every client receives it.
struct Kind : tkw_action_kind {
    /// `decider` is a `TKW_POLICY_*`.
    constexpr Kind(uint32_t decider, std::chrono::milliseconds duration)
        : tkw_action_kind{decider, detail::millis(duration), 0, TKW_LIST_GLOBAL} {}

    constexpr Kind ranked(uint32_t place) const {
        Kind kind = *this;
        kind.rank = place;
        return kind;
    }
    /// `hearers` is a `TKW_LIST_*`.
    constexpr Kind heard_by(uint32_t hearers) const {
        Kind kind = *this;
        kind.list = hearers;
        return kind;
    }
};

static_assert(sizeof(Kind) == sizeof(tkw_action_kind), "the library reads an array of them");

/// An entry of a client's status table.
struct Peer : tkw_action_peer {
    Peer() : tkw_action_peer(detail::blank<tkw_action_peer>()) {}

    Bytes status() const { return Bytes(tkw_action_peer::status).first(status_len); }
};

/// The result of handling a packet.
struct Receipt : tkw_receipt {
    Receipt() : tkw_receipt(detail::blank<tkw_receipt>()) {}

    /// The game's own bytes, within the packet. Empty unless it held a datagram.
    Bytes datagram() const { return {bytes, kind == TKW_RECEIPT_DATAGRAM ? len : 0}; }
};

/// An event that a client's or server's game must handle.
struct Event : tkw_action_event {
    Event() : tkw_action_event(detail::blank<tkw_action_event>()) {}

    /// Empty unless this is a start or a request.
    Bytes payload() const { return bytes && kind != TKW_ACTION_EVENT_LOAD ? Bytes(bytes, len) : Bytes(); }
    /// Empty unless this is a load.
    Bytes state() const { return kind == TKW_ACTION_EVENT_LOAD ? Bytes(bytes, len) : Bytes(); }
    /// Empty unless this is a save.
    Buffer save_buffer() const { return {buffer, buffer ? len : 0}; }
    /// The `reason` in words.
    Text reason_text() const { return *detail::fetch<Text>(tkw_action_closed_text, reason); }
    Duration elapsed(Instant now) const { return to_duration(tkw_timing_elapsed(timing, to_micros(now))); }
    Fixed progress(Instant now) const {
        return Fixed::from_bits(tkw_timing_progress(timing, to_micros(now)));
    }
};

/// A packet, and the client or `TKW_ACTION_SERVER` that it is for.
struct Transmit {
    Buffer packet;
    uint32_t to = 0;
};

/// A game's actions and sizes. It points to `table`, which must last until the client or server is created.
struct Rules : tkw_action_rules {
    Rules(uint32_t game, Span<const Kind> table) : tkw_action_rules{} {
        tkw_action_rules_defaults(this, sizeof(tkw_action_rules), game, table.data(), detail::len(table));
    }
    bool is_important(uint32_t kind) const {
        return *detail::fetch<tkw_bool>(tkw_action_rules_is_important, this, kind) != 0;
    }
};

/// The settings of a `Client`.
struct ClientConfig : tkw_action_client_config {
    explicit ClientConfig(uint32_t state_size) : tkw_action_client_config{} {
        tkw_action_client_config_defaults(this, sizeof(tkw_action_client_config), state_size);
    }
    void set_token(std::string_view text) {
        token = text.data();
        token_len = detail::len(text);
    }
    void set_ticket(Bytes bytes) {
        ticket = bytes.data();
        ticket_len = detail::len(bytes);
    }
    Result<> check(const Rules &rules, Text *why = nullptr) const {
        return tkw_action_client_config_check(&rules, this, why);
    }
};

/// One player's connection to a `Server`, and to the other clients. Destroying it notifies nobody: see
/// `leave`.
class Client : public detail::Object<Client, tkw_action_client, tkw_action_client_finish> {
public:
    static Result<uint32_t> bytes(const Rules &rules, const ClientConfig &config) {
        return detail::fetch<uint32_t>(tkw_action_client_bytes, &rules, &config);
    }
    static Result<Client> create(const Rules &rules, const ClientConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(rules, config, *entropy, memory) : Result<Client>(entropy.code(), {});
    }
    static Result<Client> create(const Rules &rules, const ClientConfig &config, const Entropy &entropy,
                                 Memory memory = {}) {
        return make(memory, bytes(rules, config), tkw_action_client_init, &rules, &config, &entropy);
    }

    Result<Receipt> handle_packet(Instant now, Buffer packet) {
        return fetch<Receipt>(tkw_action_client_handle_packet, to_micros(now), packet.data(),
                              detail::len(packet));
    }
    Result<uint32_t> act(Instant now, uint32_t kind, Bytes payload = {}) {
        return fetch<uint32_t>(tkw_action_client_act, to_micros(now), kind, payload.data(),
                               detail::len(payload));
    }
    Result<Event> poll_event(Instant now) {
        return fetch<Event>(tkw_action_client_poll_event, to_micros(now));
    }
    Result<Transmit> poll_transmit(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<uint32_t>(tkw_action_client_poll_transmit, to_micros(now), buffer.data(),
                                        detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Result<Buffer> write_datagram(uint32_t to, Bytes datagram, Buffer buffer) {
        const auto size = fetch<uint32_t>(tkw_action_client_write_datagram, to, datagram.data(),
                                          detail::len(datagram), buffer.data(), detail::len(buffer));
        return {size.code(), buffer.first(*size)};
    }
    Result<> leave(Instant now) { return tkw_action_client_leave(get(), to_micros(now)); }
    Instant next_deadline() const { return detail::deadline(tkw_action_client_next_deadline, get()); }

    Result<uint32_t> id() const { return fetch<uint32_t>(tkw_action_client_id); }
    Result<ResumeToken> resume_token() const { return fetch<ResumeToken>(tkw_action_client_resume_token); }
    Result<uint32_t> refusal_code() const { return fetch<uint32_t>(tkw_action_client_refusal_code); }
    Result<uint32_t> policy(uint32_t kind) const { return fetch<uint32_t>(tkw_action_client_policy, kind); }
    uint32_t unverified() const { return *fetch<uint32_t>(tkw_action_client_unverified); }
    Result<Peer> peer(uint32_t client) const { return fetch<Peer>(tkw_action_client_peer, client); }
    Result<Peer> peer_at(uint32_t index) const { return fetch<Peer>(tkw_action_client_peer_at, index); }
    Instant server_time(Instant now) const {
        return to_instant(*fetch<tkw_instant>(tkw_action_client_server_time, to_micros(now)));
    }
    ClockStats clock() const { return *fetch<ClockStats>(tkw_action_client_clock); }
    Traffic traffic() const { return *fetch<Traffic>(tkw_action_client_traffic); }
};

/// The settings of a `Server`.
struct ServerConfig : tkw_action_server_config {
    ServerConfig() : tkw_action_server_config{} {
        tkw_action_server_config_defaults(this, sizeof(tkw_action_server_config));
    }
    void set_name(std::string_view text) {
        name = text.data();
        name_len = detail::len(text);
    }
    void set_token_keys(Span<const TokenKey> keys) {
        token_keys = keys.data();
        token_key_count = detail::len(keys);
    }
    Result<> check(const Rules &rules, Text *why = nullptr) const {
        return tkw_action_server_config_check(&rules, this, why);
    }
};

/// Validates and forwards the actions of many clients.
class Server : public detail::Object<Server, tkw_action_server, tkw_action_server_finish> {
public:
    /// A packet, and where it goes.
    struct Transmit {
        Buffer packet;
        Address to;
    };

    static Result<uint32_t> bytes(const Rules &rules, const ServerConfig &config) {
        return detail::fetch<uint32_t>(tkw_action_server_bytes, &rules, &config);
    }
    static Result<Server> create(const Rules &rules, const ServerConfig &config, Memory memory = {}) {
        const Result<Entropy> entropy = system_entropy();
        return entropy ? create(rules, config, *entropy, memory) : Result<Server>(entropy.code(), {});
    }
    static Result<Server> create(const Rules &rules, const ServerConfig &config, const Entropy &entropy,
                                 Memory memory = {}) {
        return make(memory, bytes(rules, config), tkw_action_server_init, &rules, &config, &entropy);
    }

    Result<Receipt> handle_packet(Instant now, const Address &from, Buffer packet) {
        return fetch<Receipt>(tkw_action_server_handle_packet, to_micros(now), &from, packet.data(),
                              detail::len(packet));
    }
    Result<Receipt> screen_packet(Instant now, const Address &from, Buffer packet, Applicant &applicant) {
        Receipt receipt;
        applicant.struct_size = sizeof applicant;
        const tkw_result code = tkw_action_server_screen_packet(get(), to_micros(now), &from, packet.data(),
                                                                detail::len(packet), &receipt, &applicant);
        return {code, receipt};
    }
    Result<> decide(const Digest &applicant, uint32_t decision, uint32_t code = 0) {
        return tkw_action_server_decide(get(), &applicant, decision, code);
    }
    Result<> set_unix_time(Instant now, uint64_t seconds) {
        return tkw_action_server_set_unix_time(get(), to_micros(now), seconds);
    }
    Result<PublicKey> public_key() const { return fetch<PublicKey>(tkw_action_server_public_key); }
    Result<Event> poll_event(Instant now) {
        return fetch<Event>(tkw_action_server_poll_event, to_micros(now));
    }
    Result<Transmit> poll_transmit(Instant now, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<Address>(tkw_action_server_poll_transmit, to_micros(now), buffer.data(),
                                       detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Result<Transmit> write_datagram(uint32_t client, Bytes datagram, Buffer buffer) {
        uint32_t size = 0;
        const auto to = fetch<Address>(tkw_action_server_write_datagram, client, datagram.data(),
                                       detail::len(datagram), buffer.data(), detail::len(buffer), &size);
        return {to.code(), {buffer.first(size), *to}};
    }
    Instant next_deadline() const { return detail::deadline(tkw_action_server_next_deadline, get()); }

    Result<Instant> accept(Instant now, uint32_t client) {
        return detail::instant(fetch<tkw_instant>(tkw_action_server_accept, to_micros(now), client));
    }
    Result<Instant> amend(Instant now, uint32_t client, Bytes payload) {
        return detail::instant(fetch<tkw_instant>(tkw_action_server_amend, to_micros(now), client,
                                                  payload.data(), detail::len(payload)));
    }
    Result<> refuse(Instant now, uint32_t client, uint32_t code) {
        return tkw_action_server_refuse(get(), to_micros(now), client, code);
    }
    Result<uint32_t> act(Instant now, uint32_t kind, Bytes payload = {},
                         uint32_t audience = TKW_AUDIENCE_EVERYONE, uint32_t client = 0) {
        return fetch<uint32_t>(tkw_action_server_act, to_micros(now), kind, payload.data(),
                               detail::len(payload), audience, client);
    }
    Result<> set_status(uint32_t client, Bytes status) {
        return tkw_action_server_set_status(get(), client, status.data(), detail::len(status));
    }
    Result<> set_listed(uint32_t owner, uint32_t list, uint32_t member, bool listed) {
        return tkw_action_server_set_listed(get(), owner, list, member, listed);
    }
    Result<> kick(uint32_t client) { return tkw_action_server_kick(get(), client); }
    Result<> shut_down() { return tkw_action_server_shut_down(get()); }

    bool is_listed(uint32_t owner, uint32_t list, uint32_t member) const {
        return *fetch<tkw_bool>(tkw_action_server_is_listed, owner, list, member) != 0;
    }
    Result<uint32_t> client_at(uint32_t index) const {
        return fetch<uint32_t>(tkw_action_server_client_at, index);
    }
    Result<Address> address(uint32_t client) const {
        return fetch<Address>(tkw_action_server_address, client);
    }
    Result<ClockStats> clock(uint32_t client) const {
        return fetch<ClockStats>(tkw_action_server_clock, client);
    }
    Result<Instant> client_time(uint32_t client, Instant now) const {
        return detail::instant(fetch<tkw_instant>(tkw_action_server_client_time, client, to_micros(now)));
    }
    Traffic traffic() const { return *fetch<Traffic>(tkw_action_server_traffic); }
};

} // namespace tickwire::action
