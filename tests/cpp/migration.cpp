#include "check.hpp"
#include "tally.hpp"

#include <map>

namespace {

/// Four machines on virtual time. An empty one is off.
template <class Machine> struct Party {
    const RoomConfig room{1, 1, sizeof(Tally::state)};
    std::array<Machine, 4> machines;
    std::array<Tally, 4> games;
    std::array<std::map<Frame, Digest>, 4> checkpoints;
    std::array<std::optional<uint32_t>, 4> new_hosts;
    Instant now = at(1s);

    void transmit(uint32_t link, Node &node) {
        uint8_t buffer[TKW_MAX_PACKET_BYTES] = {};
        while (const auto sent = node.poll_transmit(now, buffer)) {
            Node &to = machines.at(sent->to.link);
            if (to && sent->to.link > 0) {
                CHECK(to.handle_packet(now, link_address(link), sent->packet));
            } else if (const auto applicant = to.screen_packet(now, link_address(link), sent->packet)) {
                CHECK(TAKE(to.relay()).decide(applicant->id, TKW_ADMIT));
            }
        }
    }

    void transmit(uint32_t, Station &station) {
        uint8_t buffer[TKW_RADIO_FRAME_BYTES] = {};
        while (const auto frame = station.poll_transmit(now, buffer)) {
            for (Station &other : machines) {
                CHECK(!other || &other == &station || other.handle_frame(now, *frame));
            }
        }
    }

    void turn(uint32_t index) {
        Machine &machine = machines[index];
        const uint8_t input[] = {static_cast<uint8_t>(now.time_since_epoch() / 300ms + index)};
        CHECK(machine.session().set_input(0, input) && machine.update(now, games[index]));
        transmit(index, machine);
        while (const auto event = machine.session().poll_event()) {
            if (event->kind == TKW_EVENT_CHECKPOINT) {
                checkpoints[index][event->frame] = event->digest;
            } else if (event->kind == TKW_EVENT_HOST_CHANGED) {
                new_hosts[index] = event->seat;
            }
        }
        CHECK(machine.next_deadline() < now + 2s);
    }

    void run(Duration span) {
        for (const Instant end = now + span; now < end; now += 1ms) {
            for (uint32_t index = 0; index < machines.size(); ++index) {
                if (machines[index]) {
                    turn(index);
                }
            }
        }
    }

    uint32_t host() {
        const auto hosts = [](Machine &machine) { return static_cast<bool>(machine.relay()); };
        CHECK(std::count_if(machines.begin(), machines.end(), hosts) == 1);
        return static_cast<uint32_t>(std::find_if(machines.begin(), machines.end(), hosts) -
                                     machines.begin());
    }

    void lose_the_host() {
        run(4s);
        // A lent session may outlive its lender, if it is not used.
        const Session lent = machines[host()].session();
        const Frame last = lent.frame();
        machines[host()].finish();
        run(8s);
        const auto &[frame, digest] = *checkpoints[host()].upper_bound(last + 20);
        for (uint32_t index = 0; index < machines.size(); ++index) {
            if (machines[index]) {
                CHECK(same(checkpoints[index].at(frame).bytes, digest.bytes) &&
                      games[index].state.inputs > 0);
                CHECK(machines[index].session().durable_frame() > frame);
                CHECK(new_hosts[index] == machines[host()].session().seat());
            }
        }
    }
};

void nodes_play_on() {
    Party<Node> party;
    NodeConfig config;
    CHECK(config.check(party.room));
    party.machines[0] = TAKE(Node::create(party.room, config, std::nullopt, Entropy{{9}}));
    for (uint8_t index = 1; index < 4; ++index) {
        config.may_host = index == 2;
        party.machines[index] = TAKE(Node::create(party.room, config, link_address(0), Entropy{{index}}));
    }
    CHECK(Node::create(party.room, config, link_address(0)) &&
          !Node::create(party.room, config, std::nullopt));
    party.lose_the_host();
    CHECK(party.host() == 2 && TAKE(party.machines[1].host()).link == 2 &&
          party.machines[2].host().is_empty());
    CHECK(party.machines[1].session().advance(party.now).code() == TKW_ERROR_LENT);
}

void stations_play_on() {
    Party<Station> party;
    for (uint8_t device = 1; device <= 4; ++device) {
        StationConfig config(device);
        CHECK(!config.check(party.room));
        config.session.security = TKW_SECURITY_PLAIN;
        party.machines[device - 1U] = TAKE(Station::create(party.room, config, Entropy{{device}}));
    }
    party.lose_the_host();
}

} // namespace

void test_migration() {
    nodes_play_on();
    stations_play_on();
}
