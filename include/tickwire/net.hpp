// What frame sync and actions have in common: addresses, entropy, a server's keys and connect tokens.
#pragma once

#include "library.hpp"

namespace tickwire {

using Address = tkw_address;
using Entropy = tkw_entropy;
using ResumeToken = tkw_resume_token;

/// The address of a link that the caller numbers, such as a serial port.
constexpr Address link_address(uint32_t link) { return {TKW_ADDRESS_LINK, 0, link, {}}; }

/// The system's random bytes, which `create` uses unless it is given others.
inline Result<Entropy> system_entropy() { return detail::fetch<Entropy>(tkw_entropy_from_system); }

/// A server's public key, which clients pin to authenticate it.
struct PublicKey : tkw_public_key {
    static Result<PublicKey> parse(std::string_view digits) {
        return detail::fetch<PublicKey>(tkw_public_key_parse, digits.data(), detail::len(digits));
    }
    Text text() const { return *detail::fetch<Text>(tkw_public_key_text, this); }
};

/// The key of a relay or an action server.
struct PrivateKey : tkw_private_key {
    static Result<PrivateKey> generate() {
        const Result<Entropy> entropy = system_entropy();
        PrivateKey key{};
        std::memcpy(key.bytes, entropy->bytes, sizeof key.bytes);
        return {entropy.code(), key};
    }
    static Result<PrivateKey> parse(std::string_view digits) {
        return detail::fetch<PrivateKey>(tkw_private_key_parse, digits.data(), detail::len(digits));
    }
    Result<Text> text() const { return detail::fetch<Text>(tkw_private_key_text, this); }
    Result<PublicKey> public_key() const {
        return detail::fetch<PublicKey>(tkw_private_key_public_key, this);
    }
};

/// What a connect token allows.
struct Claims : tkw_claims {
    Claims(const tkw_claims &claims = {}) : tkw_claims(claims) {}
    /// For one seat, until the Unix time `expiry` in seconds.
    static Result<Claims> create(std::string_view room_name, std::string_view player_name, uint64_t expiry) {
        return detail::fetch<Claims>(tkw_claims_for, room_name.data(), detail::len(room_name),
                                     player_name.data(), detail::len(player_name), expiry);
    }
    std::string_view room() const { return as_text(Bytes(tkw_claims::room).first(room_len)); }
    std::string_view player() const { return as_text(Bytes(tkw_claims::player).first(player_len)); }
};

/// A client that asks to join. `Claims(applicant.claims)` gives its token's names as text.
using Applicant = tkw_applicant;

/// The secret that a backend shares with its servers.
struct TokenKey : tkw_token_key {
    static Result<TokenKey> generate(uint32_t key_number = 0) {
        const Result<Entropy> entropy = system_entropy();
        TokenKey key{{key_number, {}}};
        std::memcpy(key.secret, entropy->bytes, sizeof key.secret);
        return {entropy.code(), key};
    }
    static Result<TokenKey> parse(std::string_view digits) {
        return detail::fetch<TokenKey>(tkw_token_key_parse, digits.data(), detail::len(digits));
    }
    Result<Text> text() const { return detail::fetch<Text>(tkw_token_key_text, this); }
    /// Writes a connect token into `buffer`, which must hold `TKW_MAX_TOKEN_BYTES`.
    Result<std::string_view> mint(const Claims &claims, Span<char> buffer,
                                  const PublicKey *pin = nullptr) const {
        const auto size = detail::fetch<uint32_t>(tkw_token_key_mint, this, &claims, pin, buffer.data(),
                                                  detail::len(buffer));
        return {size.code(), {buffer.data(), *size}};
    }
};

static_assert(sizeof(TokenKey) == sizeof(tkw_token_key), "the library reads an array of them");

} // namespace tickwire
