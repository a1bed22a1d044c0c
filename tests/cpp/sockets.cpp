// tickwire_sockets.hpp, on loopback.
#include "check.hpp"
#include "tally.hpp"

#include <tickwire_sockets.hpp>

#include <map>

namespace {

const RoomConfig room(1, 1, sizeof(Tally::state));

struct Player {
    Client client;
    Tally game{};
    std::map<Frame, Digest> checkpoints{};

    Result<> turn() {
        const uint8_t input[] = {static_cast<uint8_t>(client.now().time_since_epoch() / 70ms)};
        static_cast<void>(client.session().set_input(0, input));
        client.wait(client.now() + 1ms);
        const Result<> updated = client.update(game);
        while (const auto event = client.session().poll_event()) {
            if (event->kind == TKW_EVENT_CHECKPOINT) {
                checkpoints[event->frame] = event->digest;
            }
        }
        return updated;
    }
};

void a_guest_on_a_bad_link_agrees_and_takes_over() {
    Player host{TAKE(Client::host("127.0.0.1:0", room))};
    const Text address = TAKE(host.client.address());
    Player guest{TAKE(Client::join(address.chars, room))};
    CHECK(guest.client.impair(LinkProfile(40ms, 0.05)) && guest.client.relay().is_empty());
    while (guest.checkpoints.empty() || !host.checkpoints.count(guest.checkpoints.rbegin()->first)) {
        CHECK(host.turn() && guest.turn());
    }
    const auto [frame, digest] = *guest.checkpoints.rbegin();
    CHECK(host.checkpoints[frame] == digest && guest.game.state.inputs > 0);
    CHECK(guest.client.session().stats().round_trip >= 80'000);
    CHECK(says(TAKE(guest.client.address()), address.chars) && says(guest.client.status_text(), "playing"));

    Relay relay = TAKE(host.client.relay());
    CHECK(relay.poll_event() && relay.peer_at(1) && relay.advance(Instant()).code() == TKW_ERROR_LENT);
    CHECK(host.client.session().advance(Instant()).code() == TKW_ERROR_LENT);

    CHECK(guest.client.impair(std::nullopt) && host.client.session().leave());
    while (host.turn() || !guest.client.relay()) {
        CHECK(guest.turn());
    }
    CHECK(host.turn().is_empty() && guest.client.leave(guest.game));
}

void a_screen_refuses_with_its_code() {
    Player host{TAKE(Client::host("127.0.0.1:0", room))};
    uint32_t asked = 0;
    auto screen = [&](const Applicant &applicant, uint32_t) {
        return ++asked < 2 ? Admission{} : Admission{TKW_REFUSE, applicant.ticket[0]};
    };
    CHECK(host.client.screen(screen));
    SessionConfig config;
    const uint8_t ticket[] = {42};
    config.set_ticket(ticket);
    Player guest{TAKE(Client::connect(TAKE(host.client.address()).chars, room, config))};
    while (guest.turn()) {
        CHECK(host.turn());
    }
    CHECK(guest.turn().code() == TKW_ERROR_CLOSED && guest.client.address().is_empty());
    CHECK(asked >= 2 && says(guest.client.status_text(), "42"));
}

template <class T> bool fails(const Opened<T> &opened, tkw_result code, std::string_view cause) {
    return opened.code() == code && std::string_view(opened.message()).find(cause) != cause.npos;
}

void what_is_wrong_is_named() {
    CHECK(fails(Client::connect("quic://127.0.0.1:1", room), TKW_ERROR_ADDRESS, "ws://"));
    CHECK(fails(Client::join("127.0.0.1", room), TKW_ERROR_ADDRESS, "PORT"));
    CHECK(fails(Client::host("127.0.0.1:0", RoomConfig(1, 200, 4)), TKW_ERROR_CONFIG, "input"));
    CHECK(fails(Client::connect("127.0.0.1:1", RoomConfig(1, 1, UINT32_MAX)), TKW_ERROR_CONFIG, "state"));

    Client host = TAKE(Client::host("127.0.0.1:0", room));
    CHECK(Client::host(TAKE(host.address()).chars, room).code() == TKW_ERROR_NETWORK);
    CHECK(host.impair(LinkProfile(0ms, 5)).code() == TKW_ERROR_RANGE);
    CHECK(host.impair(LinkProfile(61s)).code() == TKW_ERROR_RANGE);
    CHECK(tkw_client_free(reinterpret_cast<tkw_client *>(TAKE(SyncTest::create(room, 1)).get())) ==
          TKW_ERROR_HANDLE);
    CHECK(tkw_session_finish(host.session().get()) == TKW_ERROR_LENT);
}

void a_pipe_delays_and_loses() {
    Pipe pipe = TAKE(Pipe::create(LinkProfile(30ms), 1));
    const uint8_t packet[] = {1, 2, 3};
    CHECK(pipe.next_deadline() == never && pipe.send(at(0ms), packet) && pipe.next_deadline() == at(30ms));
    CHECK(pipe.receive(at(29ms)).is_empty() && same(TAKE(pipe.receive(at(30ms))), packet));

    CHECK(pipe.set_link(LinkProfile(0ms, 0.25)));
    int arrived = 0;
    for (int sent = 0; sent < 1000; ++sent) {
        arrived += pipe.send(at(1s), packet) && pipe.receive(at(1s));
    }
    CHECK(arrived > 700 && arrived < 800);
}

void objects_reach_a_guest_and_the_host() {
    using replication::Socket;
    const replication::Kind kinds[] = {replication::Kind(Fixed(8))};
    const replication::Rules rules(7, {Fixed(100), Fixed(100), {}}, kinds);
    Socket host = TAKE(Socket::host("0", rules));
    Socket guest = TAKE(Socket::connect(TAKE(host.address()).chars, rules));
    std::optional<uint32_t> screened;
    auto screen = [&](const Applicant &, uint32_t client) {
        screened = client;
        return Admission{TKW_ADMIT};
    };
    CHECK(host.screen(screen) && guest.screen(screen).code() == TKW_ERROR_NOT_ALLOWED);
    CHECK(guest.impair(LinkProfile(20ms, 0.05)) && guest.server().is_empty() && guest.address().is_empty());

    replication::Server server = TAKE(host.server());
    const uint32_t id = TAKE(server.spawn(host.receive(), 0, TKW_ACTION_SERVER, replication::Motion()));
    const auto sees = [&](Socket &socket) {
        const Instant now = socket.receive();
        while (socket.server()->poll_event(now) || socket.client()->poll_event(now)) {
        }
        socket.send();
        socket.wait(now + 1ms);
        return static_cast<bool>(socket.client()->object(now, id));
    };
    while (sees(host) + sees(guest) < 2) {
    }
    CHECK(screened && server.actions().kick(*screened));
    uint8_t buffer[TKW_MAX_PACKET_BYTES] = {};
    CHECK(server.poll_transmit(Instant(), buffer).code() == TKW_ERROR_LENT);
    CHECK(server.actions().decide({}, TKW_ADMIT).code() == TKW_ERROR_LENT);
    host.leave();

    CHECK(TAKE(Socket::host("0", rules, {}, std::nullopt)).client().is_empty());
    CHECK(fails(Socket::host("here", rules), TKW_ERROR_ADDRESS, "IP:PORT"));
}

} // namespace

void test_sockets() {
    a_guest_on_a_bad_link_agrees_and_takes_over();
    a_screen_refuses_with_its_code();
    what_is_wrong_is_named();
    a_pipe_delays_and_loses();
    objects_reach_a_guest_and_the_host();
}
