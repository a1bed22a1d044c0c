// Versions, keys, digests, counters and the log.
#pragma once

#include "result.hpp"

#include <array>
#include <cstring>

/// Whether two digests are the same.
inline bool operator==(const tkw_digest &a, const tkw_digest &b) {
    return std::memcmp(a.bytes, b.bytes, sizeof a.bytes) == 0;
}
inline bool operator!=(const tkw_digest &a, const tkw_digest &b) { return !(a == b); }

namespace tickwire {

using Key = tkw_key;
using Digest = tkw_digest;
using LogLine = tkw_log_line;
using Traffic = tkw_traffic;

inline const char *version() { return tkw_version(); }
/// Whether the library that was loaded has the ABI of these headers.
inline bool is_compatible() { return tkw_abi_version() == TKW_ABI_VERSION; }

inline Result<Key> key_from_phrase(std::string_view phrase) {
    if (detail::len(phrase) != phrase.size()) {
        return {TKW_ERROR_LENGTH, {}};
    }
    return detail::fetch<Key>(tkw_key_from_phrase, phrase.data(), detail::len(phrase));
}

inline Result<Digest> digest_of(Bytes bytes) {
    if (detail::len(bytes) != bytes.size()) {
        return {TKW_ERROR_LENGTH, {}};
    }
    return detail::fetch<Digest>(tkw_digest_of, bytes.data(), detail::len(bytes));
}

/// What stands for a game's own digest in events and replays.
inline Digest digest_from_own(uint64_t own) { return *detail::fetch<Digest>(tkw_digest_own, own); }
inline Result<uint64_t> digest_to_own(const Digest &digest) {
    return detail::fetch<uint64_t>(tkw_digest_to_own, &digest);
}

/// A digest as the command line prints it, NUL-terminated.
inline std::array<char, 33> to_hex(const Digest &digest) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::array<char, 33> hex{};
    for (size_t index = 0; index < sizeof digest.bytes; ++index) {
        hex[2 * index] = digits[digest.bytes[index] / 16U];
        hex[2 * index + 1] = digits[digest.bytes[index] % 16U];
    }
    return hex;
}

inline Result<> set_log_level(uint32_t level) { return tkw_log_set_level(level); }
inline Result<LogLine> poll_log() { return detail::fetch<LogLine>(tkw_log_poll); }

} // namespace tickwire
