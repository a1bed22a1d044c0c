// Both ends of dead reckoning.
#pragma once

#include "motion.hpp"

namespace tickwire::reckon {

using Stats = tkw_pdu_stats;

/// The local copy of a remote object, at one instant.
struct Replica : tkw_replica {
    Replica() : tkw_replica(detail::blank<tkw_replica>()) { motion = Motion(); }

    Bytes payload() const { return Bytes(tkw_replica::payload).first(payload_len); }
    /// Where to draw it. `Motion(motion)` has the rest.
    Vec3 position() const { return motion.position; }
};

/// The settings of a `Sender`.
struct SenderConfig : tkw_sender_config {
    explicit SenderConfig(uint32_t object) : tkw_sender_config{} {
        tkw_sender_config_defaults(this, sizeof(tkw_sender_config), object);
    }
    Result<> check(const Format &format, Text *why = nullptr) const {
        return tkw_sender_config_check(&format, this, why);
    }
};

/// Decides when one object needs a PDU. Its destructor notifies nobody: see `destroy`.
class Sender : public detail::Object<Sender, tkw_sender, tkw_sender_finish> {
public:
    static Result<uint32_t> bytes() { return detail::fetch<uint32_t>(tkw_sender_bytes); }
    static Result<Sender> create(const Format &format, const SenderConfig &config, Memory memory = {}) {
        return make(memory, bytes(), tkw_sender_init, &format, &config);
    }

    Result<> set_thresholds(Fixed distance, Angle angle) {
        return tkw_sender_set_thresholds(get(), distance.bits(), angle.bits());
    }
    Result<> set_payload(Bytes payload) {
        return tkw_sender_set_payload(get(), payload.data(), detail::len(payload));
    }
    Result<> teleport() { return tkw_sender_teleport(get()); }
    Result<> announce() { return tkw_sender_announce(get()); }
    Result<> destroy() { return tkw_sender_destroy(get()); }
    Result<Path> handle_correction(const Pdu &pdu) { return fetch<Path>(tkw_sender_handle_correction, &pdu); }
    Result<Pdu> poll_pdu(Instant now, const Motion &truth) {
        const tkw_motion raw = truth;
        return fetch<Pdu>(tkw_sender_poll_pdu, to_micros(now), &raw);
    }

    Instant next_deadline() const { return detail::deadline(tkw_sender_next_deadline, get()); }
    Result<Path> path() const { return fetch<Path>(tkw_sender_path); }
};

/// The settings of `Replicas`.
struct ReplicasConfig : tkw_replicas_config {
    explicit ReplicasConfig(uint32_t most) : tkw_replicas_config{} {
        tkw_replicas_config_defaults(this, sizeof(tkw_replicas_config), most);
    }
    Result<> check(const Format &format, Text *why = nullptr) const {
        return tkw_replicas_config_check(&format, this, why);
    }
};

/// Extrapolated copies of remote objects.
class Replicas : public detail::Object<Replicas, tkw_replicas, tkw_replicas_finish> {
public:
    /// A PDU from a packet, and its effect: a `TKW_PDU_*`.
    struct Handled {
        Pdu pdu;
        int32_t effect = 0;
    };

    static Result<uint32_t> bytes(const Format &format, const ReplicasConfig &config) {
        return detail::fetch<uint32_t>(tkw_replicas_bytes, &format, &config);
    }
    static Result<Replicas> create(const Format &format, const ReplicasConfig &config, Memory memory = {}) {
        return make(memory, bytes(format, config), tkw_replicas_init, &format, &config);
    }

    /// Moves `packet` past the PDU.
    Result<Handled> handle_bytes(Instant now, uint32_t owner, Bytes &packet) {
        Handled handled;
        uint32_t used = 0;
        const tkw_result code =
            tkw_replicas_handle_bytes(get(), to_micros(now), owner, packet.data(), detail::len(packet), &used,
                                      &handled.pdu, &handled.effect);
        packet = packet.subspan(used);
        return {code, handled};
    }
    Result<int32_t> handle_pdu(Instant now, uint32_t owner, const Pdu &pdu) {
        return fetch<int32_t>(tkw_replicas_handle_pdu, to_micros(now), owner, &pdu);
    }
    Result<uint32_t> poll_expired(Instant now) {
        return fetch<uint32_t>(tkw_replicas_poll_expired, to_micros(now));
    }
    Instant next_deadline() const { return detail::deadline(tkw_replicas_next_deadline, get()); }
    Result<> remove(uint32_t id) { return tkw_replicas_remove(get(), id); }
    Result<> remove_owner(uint32_t owner) { return tkw_replicas_remove_owner(get(), owner); }
    Result<> set_owner(uint32_t id, uint32_t owner) { return tkw_replicas_set_owner(get(), id, owner); }
    Result<Pdu> correct(Instant now, uint32_t id, uint32_t model, const Motion &motion) {
        const tkw_motion raw = motion;
        return fetch<Pdu>(tkw_replicas_correct, to_micros(now), id, model, &raw);
    }

    using Object::get;
    Result<Replica> get(uint32_t id, Instant now) const {
        return fetch<Replica>(tkw_replicas_get, id, to_micros(now));
    }
    Result<Replica> next(uint32_t index, Instant now) const {
        return fetch<Replica>(tkw_replicas_next, index, to_micros(now));
    }
    Result<Vec3> position_at(uint32_t id, Instant now) const {
        return fetch<Vec3, tkw_vec3>(tkw_replicas_position_at, id, to_micros(now));
    }
    Result<> positions_at(Instant now, Span<tkw_vec3> places) const {
        return tkw_replicas_positions_at(get(), to_micros(now), places.data(), detail::len(places));
    }
    Result<Path> path(uint32_t id) const { return fetch<Path>(tkw_replicas_path, id); }
    Result<Pdu> pdu(uint32_t id) const { return fetch<Pdu>(tkw_replicas_pdu, id); }
    uint32_t count() const { return *fetch<uint32_t>(tkw_replicas_count); }
    Stats stats() const { return *fetch<Stats>(tkw_replicas_stats); }
};

} // namespace tickwire::reckon
