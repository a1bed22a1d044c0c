// Motions, the paths that they lead to, and the PDUs that carry them.
#pragma once

#include "geometry.hpp"
#include "time.hpp"

namespace tickwire::reckon {

/// Where an object is and how that changes. It starts at rest, and converts to and from `tkw_motion`.
struct Motion {
    Vec3 position, velocity, acceleration;
    Quat orientation;
    Vec3 angular_velocity;

    constexpr Motion() = default;
    constexpr Motion(Vec3 place, Vec3 rate, Vec3 push = {})
        : position(place), velocity(rate), acceleration(push) {}
    constexpr Motion(const tkw_motion &raw)
        : position(raw.position), velocity(raw.velocity), acceleration(raw.acceleration),
          orientation(raw.orientation), angular_velocity(raw.angular_velocity) {}
    constexpr operator tkw_motion() const {
        return {position, velocity, acceleration, orientation, angular_velocity};
    }

    constexpr Motion oriented(Quat rotation, Vec3 spin = {}) const {
        return tkw_motion{position, velocity, acceleration, rotation, spin};
    }
    static Motion flat(Vec2 position, Vec2 velocity = {}, Vec2 acceleration = {}) {
        return tkw_motion_flat(position, velocity, acceleration);
    }
    Motion facing(Angle direction, Fixed turn_rate = {}) const {
        return tkw_motion_facing(*this, direction.bits(), turn_rate.bits());
    }
    Motion moved_to(Vec3 place, Duration elapsed) const {
        return tkw_motion_moved_to(*this, place, to_micros(elapsed));
    }
    Angle heading() const { return Angle::from_bits(tkw_motion_heading(*this)); }
};

/// An extrapolated trajectory, which can be evaluated at any instant. One that was never set gives blank
/// values.
struct Path : tkw_path {
    Path() : tkw_path{} {}

    static Result<Path> create(uint32_t model, Instant start, const Motion &motion) {
        const tkw_motion raw = motion;
        return detail::fetch<Path>(tkw_path_new, model, to_micros(start), &raw);
    }

    Instant start() const { return to_instant(*detail::fetch<tkw_instant>(tkw_path_start, this)); }
    Vec3 position_at(Instant now) const {
        return *detail::fetch<tkw_vec3>(tkw_path_position_at, this, to_micros(now));
    }
    Vec2 flat_position_at(Instant now) const {
        return *detail::fetch<tkw_vec2>(tkw_path_flat_position_at, this, to_micros(now));
    }
    Quat orientation_at(Instant now) const {
        return *detail::fetch<Quat>(tkw_path_orientation_at, this, to_micros(now));
    }
    Motion motion_at(Instant now) const {
        return *detail::fetch<Motion, tkw_motion>(tkw_path_motion_at, this, to_micros(now));
    }
};

/// One dead reckoning update (protocol data unit): an object's whole motion at one instant.
struct Pdu : tkw_pdu {
    Pdu() : Pdu(0, Instant(), TKW_MODEL_STATIC, Motion()) {}
    Pdu(uint32_t object, Instant when, uint32_t rule, const Motion &how) : tkw_pdu(detail::blank<tkw_pdu>()) {
        id = object;
        time = to_micros(when);
        model = rule;
        motion = how;
    }

    Bytes payload() const { return Bytes(tkw_pdu::payload).first(payload_len); }
    /// Copies up to `TKW_MAX_PDU_PAYLOAD_BYTES`.
    Result<> set_payload(Bytes bytes) {
        if (bytes.size() > TKW_MAX_PDU_PAYLOAD_BYTES) {
            return TKW_ERROR_LENGTH;
        }
        for (payload_len = 0; payload_len < bytes.size(); ++payload_len) {
            tkw_pdu::payload[payload_len] = bytes[payload_len];
        }
        return TKW_OK;
    }
    Result<Path> path() const { return Path::create(model, to_instant(time), motion); }
};

/// The range and precision of PDUs. It starts as the defaults in three dimensions.
struct Format : tkw_pdu_format {
    Format() : tkw_pdu_format{} { tkw_pdu_format_defaults(this, sizeof(tkw_pdu_format)); }
    /// The defaults in two dimensions.
    static Format plane() {
        Format format;
        format.flat = true;
        return format;
    }
    Result<> check(Text *why = nullptr) const { return tkw_pdu_format_check(this, why); }

    Result<Bytes> encode(const Pdu &pdu, Buffer buffer) const {
        return detail::fill(buffer, tkw_pdu_encode, this, &pdu);
    }
    /// Moves `packet` past the PDU.
    Result<Pdu> decode(Instant now, Bytes &packet) const {
        return detail::consume<Pdu>(packet, tkw_pdu_decode, this, to_micros(now));
    }
};

} // namespace tickwire::reckon
