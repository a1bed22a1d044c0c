#include "udp.hpp"
#include "options.hpp"
#include "report.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <system_error>
#include <unistd.h>

using namespace std::chrono_literals;

namespace {

union SocketAddress {
    sockaddr_in6 v6;
    sockaddr_in v4;
    sockaddr any;
};

tickwire::Address from_system(const SocketAddress &system) {
    tickwire::Address address{};
    if (system.any.sa_family == AF_INET) {
        address = {TKW_ADDRESS_IPV4, ntohs(system.v4.sin_port), 0, {}};
        std::memcpy(address.ip, &system.v4.sin_addr, sizeof system.v4.sin_addr);
    } else {
        address = {TKW_ADDRESS_IPV6, ntohs(system.v6.sin6_port), system.v6.sin6_scope_id, {}};
        std::memcpy(address.ip, &system.v6.sin6_addr, sizeof system.v6.sin6_addr);
    }
    return address;
}

/// Gives the length.
socklen_t to_system(const tickwire::Address &address, SocketAddress &system) {
    system = {};
    if (address.kind == TKW_ADDRESS_IPV4) {
        system.v4.sin_family = AF_INET;
        system.v4.sin_port = htons(address.port);
        std::memcpy(&system.v4.sin_addr, address.ip, sizeof system.v4.sin_addr);
        return sizeof system.v4;
    }
    system.v6.sin6_family = AF_INET6;
    system.v6.sin6_port = htons(address.port);
    system.v6.sin6_scope_id = address.link;
    std::memcpy(&system.v6.sin6_addr, address.ip, sizeof system.v6.sin6_addr);
    return sizeof system.v6;
}

/// Replaces a connected socket with one that hears anyone, on the interface that leads to the relay.
bool unconnect(int &descriptor, tickwire::Address &relay) {
    SocketAddress remote{}, local{};
    socklen_t remote_size = sizeof remote, local_size = sizeof local;
    if (getpeername(descriptor, &remote.any, &remote_size) != 0 ||
        getsockname(descriptor, &local.any, &local_size) != 0) {
        return false;
    }
    relay = from_system(remote);
    tickwire::Address any_port = from_system(local);
    any_port.port = 0;
    local_size = to_system(any_port, local);
    close(descriptor);
    descriptor = socket(local.any.sa_family, SOCK_DGRAM, 0);
    return descriptor >= 0 && bind(descriptor, &local.any, local_size) == 0;
}

} // namespace

Udp::Udp(const std::string &host, const std::string &port, bool hears_peers) : hears_peers_(hears_peers) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_DGRAM;
    addrinfo *found = nullptr;
    if (const int error = getaddrinfo(host.c_str(), port.c_str(), &hints, &found)) {
        throw UsageError("cannot find the host " + quote(host) + ": " + gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo *)> owner(found, freeaddrinfo);

    // UDP cannot tell which of a name's addresses has the relay, and a relay listens on IPv4 by default.
    const addrinfo *address = found;
    while (address && address->ai_family != AF_INET) {
        address = address->ai_next;
    }
    address = address ? address : found;

    socket_ = socket(address->ai_family, SOCK_DGRAM, 0);
    if (socket_ < 0 || connect(socket_, address->ai_addr, address->ai_addrlen) != 0 ||
        (hears_peers && !unconnect(socket_, relay_))) {
        const int error = errno;
        close(socket_);
        throw std::system_error(error, std::generic_category(), "cannot reach " + quote(host));
    }
}

Udp::~Udp() { close(socket_); }

void Udp::send(tickwire::Bytes packet) const {
    if (hears_peers_) {
        send_to(relay_, packet);
    } else {
        ::send(socket_, packet.data(), packet.size(), MSG_DONTWAIT);
    }
}

void Udp::send_to(const tickwire::Address &to, tickwire::Bytes packet) const {
    SocketAddress system{};
    const socklen_t size = to_system(to, system);
    sendto(socket_, packet.data(), packet.size(), MSG_DONTWAIT, &system.any, size);
}

std::optional<Udp::Arrival> Udp::receive(tickwire::Buffer buffer) const {
    SocketAddress system{};
    socklen_t system_size = sizeof system;
    const ssize_t size =
        recvfrom(socket_, buffer.data(), buffer.size(), MSG_DONTWAIT, &system.any, &system_size);
    if (size < 0) {
        return std::nullopt;
    }
    const tickwire::Address from = from_system(system);
    const bool is_peer = hears_peers_ && std::memcmp(&from, &relay_, sizeof from) != 0;
    return Arrival{buffer.first(static_cast<size_t>(size)), is_peer ? std::optional(from) : std::nullopt};
}

void Udp::wait(tickwire::Instant deadline) const {
    const auto left = std::clamp<tickwire::Duration>(deadline - tickwire::now(), 0s, 1s);
    pollfd readable{socket_, POLLIN, 0};
    poll(&readable, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
}
