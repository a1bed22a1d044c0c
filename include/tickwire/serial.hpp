// Packets on a serial line.
#pragma once

#include "object.hpp"

namespace tickwire::serial {

using Traffic = tkw_serial_traffic;

inline Result<Bytes> encode(Bytes packet, Buffer buffer) {
    return detail::fill(buffer, tkw_serial_encode, packet.data(), detail::len(packet));
}

/// Finds the packets in a stream of bytes.
class Decoder : public detail::Object<Decoder, tkw_serial_decoder, tkw_serial_decoder_finish> {
public:
    static Result<uint32_t> bytes(uint32_t packet_bytes) {
        return detail::fetch<uint32_t>(tkw_serial_decoder_bytes, packet_bytes);
    }
    static Result<Decoder> create(uint32_t packet_bytes, Memory memory = {}) {
        return make(memory, bytes(packet_bytes), tkw_serial_decoder_init, packet_bytes);
    }

    /// Moves `input` past the bytes that it consumes.
    Result<Bytes> poll_packet(Bytes &input) {
        uint32_t used = 0;
        const auto packet =
            detail::borrow(tkw_serial_decoder_poll_packet, get(), input.data(), detail::len(input), &used);
        input = input.subspan(packet.is_empty() ? detail::len(input) : used);
        return packet;
    }
    Traffic traffic() const { return *fetch<Traffic>(tkw_serial_decoder_traffic); }
};

} // namespace tickwire::serial
