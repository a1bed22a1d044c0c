// Time as std::chrono has it, and the estimate of another machine's clock.
#pragma once

#include "object.hpp"

#include <chrono>

namespace tickwire {

/// A negative one counts as zero.
using Duration = std::chrono::microseconds;
/// From `now()` or, on bare metal, `Instant(Duration(microseconds_since_reset))`.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using ClockStats = tkw_clock_stats;

/// The deadline of an object that waits for nothing. Cap a deadline before converting it to a finer unit.
inline constexpr Instant never = Instant::max();

/// Reads the monotonic clock. Nothing else here does.
inline Instant now() { return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now()); }

/// For the fields of C structs.
constexpr Duration to_duration(tkw_duration micros) {
    return micros > INT64_MAX ? Duration::max() : Duration(static_cast<Duration::rep>(micros));
}
constexpr Instant to_instant(tkw_instant micros) { return Instant(to_duration(micros)); }
constexpr tkw_duration to_micros(Duration duration) {
    if (duration == Duration::max()) {
        return TKW_NEVER;
    }
    return duration.count() < 0 ? 0 : static_cast<tkw_duration>(duration.count());
}
constexpr tkw_instant to_micros(Instant instant) { return to_micros(instant.time_since_epoch()); }

namespace detail {

/// For a setting. It saturates, so that a time that is too long is refused.
constexpr uint32_t millis(std::chrono::milliseconds span) {
    return span.count() < 0            ? 0
           : span.count() < UINT32_MAX ? static_cast<uint32_t>(span.count())
                                       : UINT32_MAX;
}

constexpr Result<Instant> instant(Result<tkw_instant> micros) { return {micros.code(), to_instant(*micros)}; }

template <class Function, class Handle> Instant deadline(Function function, const Handle *handle) {
    return to_instant(fetch<tkw_instant>(function, handle).value_or(TKW_NEVER));
}

} // namespace detail

inline uint32_t ping(Instant now) { return tkw_ping(to_micros(now)); }

/// Estimates another machine's clock from its pongs.
class ClockSync : public detail::Object<ClockSync, tkw_clock_sync, tkw_clock_sync_finish> {
public:
    static Result<uint32_t> bytes() { return detail::fetch<uint32_t>(tkw_clock_sync_bytes); }
    static Result<ClockSync> create(Memory memory = {}) { return make(memory, bytes(), tkw_clock_sync_init); }

    Result<> handle_pong(Instant now, uint32_t ping, Instant received, Duration held) {
        return tkw_clock_sync_handle_pong(get(), to_micros(now), ping, to_micros(received), to_micros(held));
    }
    Result<Instant> remote_time(Instant now) const {
        return detail::instant(fetch<tkw_instant>(tkw_clock_sync_remote_time, to_micros(now)));
    }
    ClockStats stats() const { return *fetch<ClockStats>(tkw_clock_sync_stats); }
};

} // namespace tickwire
