// Continuous collision detection.
#pragma once

#include "motion.hpp"

namespace tickwire::contact {

using Event = tkw_contact;

/// A mover's shape.
struct Body : tkw_body {
    static Body sphere(Fixed radius) {
        Body body{};
        tkw_body_sphere(&body, sizeof(tkw_body), radius.bits());
        return body;
    }
    static Body region(Vec3 half_size) {
        Body body{};
        tkw_body_region(&body, sizeof(tkw_body), half_size);
        return body;
    }

    Body with_layers(uint32_t own, uint32_t touched) const {
        Body body = *this;
        body.layers = own;
        body.mask = touched;
        return body;
    }
    Body with_owner(uint32_t id) const {
        Body body = *this;
        body.has_owner = true;
        body.owner = id;
        return body;
    }
};

/// The settings of a `Tracer`.
struct TracerConfig : tkw_tracer_config {
    explicit TracerConfig(uint32_t most_movers) : tkw_tracer_config{} {
        tkw_tracer_config_defaults(this, sizeof(tkw_tracer_config), most_movers);
    }
    Result<> check(Text *why = nullptr) const { return tkw_tracer_config_check(this, why); }
};

/// Continuous collision detection for dead-reckoned objects (movers), with enter and exit events.
class Tracer : public detail::Object<Tracer, tkw_tracer, tkw_tracer_finish> {
public:
    static Result<uint32_t> bytes(const TracerConfig &config) {
        return detail::fetch<uint32_t>(tkw_tracer_bytes, &config);
    }
    static Result<Tracer> create(const TracerConfig &config, Memory memory = {}) {
        return make(memory, bytes(config), tkw_tracer_init, &config);
    }

    Result<> add(uint32_t id, const Body &body, const reckon::Path &course) {
        return tkw_tracer_add(get(), id, &body, &course);
    }
    Result<> correct(uint32_t id, const reckon::Path &course) {
        return tkw_tracer_correct(get(), id, &course);
    }
    Result<> handle_pdu(const reckon::Pdu &pdu) { return tkw_tracer_handle_pdu(get(), &pdu); }
    Result<> set_body(uint32_t id, const Body &body) { return tkw_tracer_set_body(get(), id, &body); }
    Result<> remove(uint32_t id) { return tkw_tracer_remove(get(), id); }
    Result<Event> poll_event(Instant until) { return fetch<Event>(tkw_tracer_poll_event, to_micros(until)); }

    Instant next_deadline() const { return detail::deadline(tkw_tracer_next_deadline, get()); }
    Instant now() const { return to_instant(*fetch<tkw_instant>(tkw_tracer_now)); }
    Result<reckon::Path> path(uint32_t id) const { return fetch<reckon::Path>(tkw_tracer_path, id); }
    Result<uint32_t> touching(uint32_t id, uint32_t index) const {
        return fetch<uint32_t>(tkw_tracer_touching, id, index);
    }
};

} // namespace tickwire::contact
