#include "check.hpp"
#include "tally.hpp"

#include <cmath>
#include <string>
#include <vector>

namespace {

struct Recorded : Tally {
    ReplayWriter writer;
    std::vector<uint8_t> file;
    std::vector<std::vector<uint8_t>> earlier_files;

    void append(Bytes bytes) { file.insert(file.end(), bytes.begin(), bytes.end()); }
    void record(const Request &request) {
        if (request.entry == TKW_ENTRY_START && !file.empty()) {
            append(TAKE(writer.close()));
            earlier_files.push_back(std::exchange(file, {}));
        }
        append(TAKE(writer.write(request)));
    }
};

/// Saves a byte that is never the same, as an emulator may.
struct Noisy : Tally {
    uint8_t noise = 0;

    std::optional<size_t> save(Buffer buffer) {
        const std::optional<size_t> size = Tally::save(buffer);
        buffer[sizeof state - 1] = ++noise;
        return size;
    }
};

struct Emulator : Noisy {
    uint64_t own_digest() const { return state.inputs; }
};

/// A match on virtual time. The relay runs the game too, and admits whoever has the ticket.
struct Match {
    RoomConfig room{1, 1, sizeof(Tally::state)};
    const Key key = TAKE(key_from_phrase("open sesame"));
    Relay relay;
    Tally referee;
    std::vector<Session> sessions;
    std::array<Recorded, 3> games;
    Instant now = at(1s);

    Match() {
        room.mode = TKW_MODE_MATCH;
        room.set_settings(as_bytes("lake"));
        room.set_tick_rate(20.0988);
        RelayConfig config;
        config.key = &key;
        config.record = true;
        CHECK(room.check() && config.check(room));
        relay = TAKE(Relay::create(room, config, Entropy{{1}}));
    }

    void join(std::string_view ticket) {
        SessionConfig config;
        config.key = &key;
        config.record = true;
        config.direct_inputs = true;
        config.set_ticket(as_bytes(ticket));
        config.set_buttons(as_bytes("ab"));
        CHECK(!config.check(room));
        config.set_buttons(as_bytes("\x0F"));
        CHECK(config.check(room));
        games.at(sessions.size()).writer = TAKE(ReplayWriter::create(room));
        sessions.push_back(
            TAKE(Session::create(room, config, Entropy{{2, static_cast<uint8_t>(sessions.size())}})));
        run(1s);
    }

    void deliver(uint32_t link, Bytes packet) {
        if (relay.peer_at(link)) {
            CHECK(relay.handle_packet(now, link_address(link), packet));
        } else if (const auto applicant = relay.screen_packet(now, link_address(link), packet)) {
            const bool is_known = as_text({applicant->ticket, applicant->ticket_len}) == "friend";
            CHECK(relay.decide(applicant->id, is_known ? TKW_ADMIT : TKW_REFUSE, 42));
        }
    }

    void run(Duration span) {
        uint8_t buffer[TKW_MAX_PACKET_BYTES];
        for (const Instant end = now + span; now < end; now += 10ms) {
            for (uint32_t link = 0; link < sessions.size(); ++link) {
                CHECK(sessions[link].update(now, games[link]));
                while (const auto packet = sessions[link].poll_transmit(now, buffer)) {
                    deliver(link, *packet);
                }
                while (const auto direct = sessions[link].poll_direct(now, buffer)) {
                    CHECK(
                        sessions.at(direct->to.link).handle_direct(now, link_address(link), direct->packet));
                }
            }
            CHECK(relay.advance(now));
            while (const auto request = relay.poll_request()) {
                request->apply(referee);
            }
            while (const auto transmit = relay.poll_transmit(now, buffer)) {
                CHECK(sessions.at(transmit->to.link).handle_packet(now, transmit->packet));
            }
        }
    }
};

void a_recording_reaches(Bytes file, const Status &end) {
    ReplayReader reader = TAKE(ReplayReader::create(file));
    Tally game;
    uint8_t saved[sizeof game.state];
    while (const auto request = reader.poll_request()) {
        request->apply(game);
        CHECK(!request->has_digest || request->digest == TAKE(checkpoint_digest(game, saved)));
        CHECK(request->kind != TKW_REQUEST_START || std::abs(request->tick_rate() - 20.0988) < 1e-9);
    }
    CHECK(reader.error_text().is_empty() && reader.frame() == end.frame && game.digest() == end.digest);
    CHECK(reader.snapshot(100).is_empty() && reader.seek(0) &&
          TAKE(reader.poll_request()).kind == TKW_REQUEST_START);
}

void a_match_is_played_and_recorded() {
    Match match;
    match.join("friend");
    match.join("friend");
    match.join("stranger");
    match.run(3s);
    Session &owner = match.sessions[0], &guest = match.sessions[1], &stranger = match.sessions[2];
    CHECK(stranger.status().detail == TKW_REFUSED_TICKET && stranger.status().value == 42 &&
          says(stranger.status_text(), "refused"));
    CHECK(guest.seat() == 1U && !guest.seat(1) && owner.roster().taken == 0b11 && guest.resume_token());
    CHECK(TAKE(match.relay.poll_event()).kind == TKW_RELAY_EVENT_ADMITTED &&
          TAKE(match.relay.peer_at(1)).seats == guest.seats());

    CHECK(match.relay.set_settings(as_bytes("sea")) && guest.set_settings(as_bytes("pond")).is_error());
    match.run(1s);
    CHECK(owner.set_ready(true) && guest.set_ready(true));
    match.run(500ms);
    CHECK(guest.countdown(match.now) > 100ms && guest.countdown(match.now) < 1s);
    CHECK(owner.set_input(0, std::array<uint8_t, 1>{3}) && guest.set_input_delay(2));
    match.run(2s);
    CHECK(guest.send_command(0, as_bytes("\x05")) && match.relay.send_command(as_bytes("\x20")));
    match.run(1s);
    CHECK(match.games[1].settings == "sea" && TAKE(guest.input_frame()) > guest.frame());
    CHECK(guest.confirmed_frame() > 40 && match.relay.frame() > 40 && guest.blend(match.now) <= Fixed(1));
    CHECK(guest.next_deadline() < match.now + 1s && match.relay.next_deadline() < match.now + 1s);
    CHECK(guest.stats().ticks > 40 && guest.traffic().packets_sent < match.relay.traffic().packets_received);
    CHECK(TAKE(guest.seat_stats(0)).has_direct_round_trip && guest.seat_stats(3).is_empty());
    CHECK(guest.join_progress() == Fixed(1) && guest.stats().input_delay == 2);
    CHECK(guest.set_max_input_delay(4) && guest.desync().is_empty());
    Event checkpoint{};
    while (const auto event = guest.poll_event()) {
        checkpoint = event->kind == TKW_EVENT_CHECKPOINT ? *event : checkpoint;
    }
    CHECK(TAKE(digest_of(TAKE(guest.checkpoint_state(checkpoint.frame)))) == checkpoint.digest);

    CHECK(guest.set_paused(true));
    match.run(1s);
    CHECK(owner.status().kind == TKW_STATUS_PAUSED && match.relay.set_paused(false));
    match.run(2s);
    CHECK(guest.kick(0).is_error() && guest.end().is_error() && match.relay.kick(9).is_error());
    CHECK(match.relay.end_at(100000) && match.relay.end());
    match.run(3s);
    const Status end = guest.status();
    CHECK(match.relay.is_over() && end.kind == TKW_STATUS_ENDED && end.digest == match.referee.digest());
    CHECK(match.referee.state.commands == 0x25 && match.referee.state.inputs > 3 * 40);

    CHECK(guest.rematch() && owner.rematch());
    match.run(2s);
    CHECK(!match.relay.is_over() && owner.set_ready(true) && guest.set_ready(true));
    match.run(4s);
    CHECK(match.relay.end());
    match.run(3s);
    Recorded &recorded = match.games[1];
    recorded.append(TAKE(recorded.writer.close()));
    CHECK(recorded.earlier_files.size() == 1 && guest.status().digest == match.referee.digest());
    a_recording_reaches(recorded.earlier_files[0], end);
    a_recording_reaches(recorded.file, guest.status());

    CHECK(guest.leave());
    match.run(1s);
    CHECK(match.relay.shut_down());
    match.run(1s);
    CHECK(guest.status().reason == TKW_CLOSED_LEFT && owner.status().kind >= TKW_STATUS_ENDED);
}

void a_desync_gives_both_states() {
    Match match;
    for (int player = 0; player < 3; ++player) {
        match.join("friend");
    }
    match.run(1s);
    for (Session &session : match.sessions) {
        CHECK(session.set_ready(true));
    }
    // Rollbacks would undo a change that is made only once.
    for (int turn = 0; turn < 300; ++turn) {
        match.games[2].state.commands = 7;
        match.run(10ms);
    }
    match.run(5s);
    const Desync desync = TAKE(match.sessions[2].desync());
    CHECK(desync.offset == 4 && desync.ours()[4] == 7 && desync.theirs()[4] == 0);
}

void a_tick_rate_is_rounded_or_refused() {
    RoomConfig room(1, 1, 1);
    room.set_tick_rate(59.99996);
    CHECK(room.tick_hz == 60 && room.tick_fraction == 0);
    for (const double bad : {-1.0, 1e30, std::nan("")}) {
        room.set_tick_rate(bad);
        CHECK(room.check().is_error());
    }
}

template <class Game> uint32_t mismatch_of(Game game) {
    SyncTest test = TAKE(SyncTest::create(RoomConfig(1, 1, sizeof game.state), 1));
    CHECK(test.set_input(0, as_bytes("\x01")) && test.send_command(0, as_bytes("\x02")));
    for (int frame = 0; frame < 5; ++frame) {
        CHECK(test.step(game));
    }
    return test.mismatch()->kind;
}

void the_sync_test_hears_of_failures() {
    struct Overlong : Tally {
        std::optional<size_t> save(Buffer buffer) const { return buffer.size() + 1; }
    };
    Tally unloadable;
    unloadable.can_load = false;
    CHECK(mismatch_of(Tally()) == 0);
    CHECK(mismatch_of(unloadable) == TKW_MISMATCH_LOAD_FAILED);
    CHECK(mismatch_of(Overlong()) == TKW_MISMATCH_SAVE_FAILED);
}

void a_game_is_judged_by_its_own_digest() {
    CHECK(mismatch_of(Noisy()) != 0 && mismatch_of(Emulator()) == 0);
    Emulator game;
    game.state.inputs = 5;
    uint8_t saved[sizeof game.state];
    const Digest digest = TAKE(checkpoint_digest(game, saved));
    CHECK(digest == digest_from_own(5) && TAKE(digest_to_own(digest)) == 5);
    CHECK(digest_to_own(game.digest()).is_empty());
}

} // namespace

void test_frame_sync() {
    CHECK(set_log_level(TKW_LOG_INFO) && poll_log().is_empty());
    a_match_is_played_and_recorded();
    CHECK(says(TAKE(poll_log()).category, "tickwire") && set_log_level(TKW_LOG_OFF));
    the_sync_test_hears_of_failures();
    a_game_is_judged_by_its_own_digest();
    a_desync_gives_both_states();
    a_tick_rate_is_rounded_or_refused();
}
