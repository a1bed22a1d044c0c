// The only code here that needs POSIX.
#pragma once

#include <tickwire.hpp>

#include <string>

/// A socket that talks to a relay and, if it `hears_peers`, to other players. An error while it is open is a
/// lost packet.
class Udp {
public:
    struct Arrival {
        tickwire::Bytes packet;
        /// Who sent it, unless the relay did.
        std::optional<tickwire::Address> peer;
    };

    Udp(const std::string &host, const std::string &port, bool hears_peers);
    Udp(const Udp &) = delete;
    Udp &operator=(const Udp &) = delete;
    ~Udp();

    void send(tickwire::Bytes packet) const;
    void send_to(const tickwire::Address &to, tickwire::Bytes packet) const;
    /// The next packet that has arrived.
    std::optional<Arrival> receive(tickwire::Buffer buffer) const;
    /// Sleeps until a packet, a signal or the deadline.
    void wait(tickwire::Instant deadline) const;

private:
    int socket_ = -1;
    bool hears_peers_;
    tickwire::Address relay_{};
};
