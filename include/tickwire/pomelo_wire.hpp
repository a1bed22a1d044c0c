// pomelo's packages and messages, for proxies and tools.
#pragma once

#include "object.hpp"

namespace tickwire::pomelo {

/// A package, or a report that one was dropped.
struct Package : tkw_pomelo_package {
    Package() : tkw_pomelo_package(detail::blank<tkw_pomelo_package>()) {}

    Bytes body() const { return {tkw_pomelo_package::body, body_len}; }
};

/// The body of a data package.
struct Message : tkw_pomelo_message {
    Message() : tkw_pomelo_message(detail::blank<tkw_pomelo_message>()) {}

    static Result<Message> decode(Bytes bytes) {
        return detail::fetch<Message>(tkw_pomelo_message_decode, bytes.data(), detail::len(bytes));
    }
    Result<Bytes> encode(Buffer buffer) const {
        return detail::fill(buffer, tkw_pomelo_message_encode, this);
    }

    Bytes body() const { return {tkw_pomelo_message::body, body_len}; }
    void set_body(Bytes bytes) {
        tkw_pomelo_message::body = bytes.data();
        body_len = detail::len(bytes);
    }
};

inline Result<Bytes> encode_package(uint32_t kind, Bytes body, Buffer buffer) {
    return detail::fill(buffer, tkw_pomelo_package_encode, kind, body.data(), detail::len(body));
}

/// Cuts a stream of bytes into packages.
class Decoder : public detail::Object<Decoder, tkw_pomelo_decoder, tkw_pomelo_decoder_finish> {
public:
    static Result<uint32_t> bytes(uint32_t body_bytes) {
        return detail::fetch<uint32_t>(tkw_pomelo_decoder_bytes, body_bytes);
    }
    static Result<Decoder> create(uint32_t body_bytes, Memory memory = {}) {
        return make(memory, bytes(body_bytes), tkw_pomelo_decoder_init, body_bytes);
    }

    /// Moves `input` past the bytes that it consumes.
    Result<Package> poll_package(Bytes &input) {
        return detail::consume<Package>(input, tkw_pomelo_decoder_poll_package, get());
    }
    Result<> reset() { return tkw_pomelo_decoder_reset(get()); }
};

} // namespace tickwire::pomelo
