// Plays coins on the relay at the other end of the UART. There is no heap: every object has a static block.
#include "board.h"
#include "game.h"
#include "log.h"

#define ROOM_NAME "coins"
#define PACKET_BYTES 64
#define STEER_HZ 10
#define REJOIN_MICROS 3000000

enum { JOB_STEER, JOB_JOIN, JOBS };

static TKW_BLOCK(session_block, TKW_SESSION_BYTES(SEATS, INPUT_BYTES, sizeof(game), TICK_HZ));
static TKW_BLOCK(decoder_block, TKW_SERIAL_DECODER_BYTES(PACKET_BYTES));
static TKW_BLOCK(scheduler_block, TKW_SCHEDULER_BYTES(JOBS, 0));

static tkw_session *session;
static tkw_serial_decoder *decoder;
static tkw_scheduler *scheduler;
static game state;

// Whether a call gave something. An error here is a mistake in this program, so it halts.
static bool ok(tkw_result result) {
    if (result < 0) {
        log_line("error: ", tkw_result_message(result));
        __builtin_trap();
    }
    return result == TKW_OK;
}

static void join(void) {
    tkw_room_config room;
    ok(tkw_room_config_defaults(&room, sizeof room, GAME_ID, INPUT_BYTES, sizeof state));
    room.seats = SEATS;
    room.tick_hz = TICK_HZ;
    room.command_bytes = 0;

    tkw_session_config config;
    ok(tkw_session_config_defaults(&config, sizeof config));
    config.room_name = ROOM_NAME;
    config.room_name_len = sizeof ROOM_NAME - 1;
    // Nobody else is on a cable, and a key exchange would take a Cortex-M0 seconds.
    config.security = TKW_SECURITY_PLAIN;
    config.packet_bytes = PACKET_BYTES;
    // A fifth of the line, so that the UART's queue holds two ticks of it while the loop is busy.
    config.link_rate = 2000;

    if (session) {
        ok(tkw_session_finish(session));
    }
    tkw_entropy entropy;
    board_entropy(entropy.bytes, sizeof entropy.bytes);
    ok(tkw_session_init(session_block, sizeof session_block, &room, &config, &entropy, &session));
}

static void steer(void) {
    tkw_seats seats;
    if (ok(tkw_session_seats(session, &seats)) && seats != 0) {
        const uint8_t input = game_bot(&state, (uint32_t)__builtin_ctz(seats));
        ok(tkw_session_set_input(session, 0, &input, sizeof input));
    }
}

static void run_jobs(tkw_instant now) {
    tkw_run run = TKW_SIZED(tkw_run);
    while (ok(tkw_scheduler_poll_run(scheduler, now, &run))) {
        if (run.tag == JOB_STEER) {
            steer();
        } else {
            join();
        }
    }
}

static void receive(tkw_instant now) {
    uint8_t byte;
    while (board_read(&byte)) {
        const uint8_t *packet;
        uint32_t used, len;
        if (ok(tkw_serial_decoder_poll_packet(decoder, &byte, 1, &used, &packet, &len))) {
            ok(tkw_session_handle_packet(session, now, packet, len));
        }
    }
}

static void play(tkw_instant now) {
    ok(tkw_session_advance(session, now));
    tkw_request request = TKW_SIZED(tkw_request);
    while (ok(tkw_session_poll_request(session, &request))) {
        game_serve(&state, &request);
    }
}

static void transmit(tkw_instant now) {
    uint8_t packet[PACKET_BYTES], frame[TKW_SERIAL_FRAME_BYTES(PACKET_BYTES)];
    uint32_t packet_len, frame_len;
    while (ok(tkw_session_poll_transmit(session, now, packet, sizeof packet, &packet_len))) {
        ok(tkw_serial_encode(packet, packet_len, frame, sizeof frame, &frame_len));
        for (uint32_t index = 0; index < frame_len; index++) {
            board_write(frame[index]);
        }
    }
}

static void read_events(tkw_instant now) {
    tkw_event event = TKW_SIZED(tkw_event);
    while (ok(tkw_session_poll_event(session, &event))) {
        log_event(session, &event);
        if (event.kind == TKW_EVENT_STATUS && event.status == TKW_STATUS_CLOSED) {
            tkw_job job;
            ok(tkw_scheduler_add_once(scheduler, now + REJOIN_MICROS, JOB_JOIN, &job));
        }
    }
}

static tkw_instant next_deadline(void) {
    tkw_instant of_session, of_jobs;
    ok(tkw_session_next_deadline(session, &of_session));
    ok(tkw_scheduler_next_deadline(scheduler, &of_jobs));
    return of_session < of_jobs ? of_session : of_jobs;
}

int main(void) {
    board_init();
    log_line("coins on tickwire ", tkw_version());

    tkw_scheduler_config config;
    tkw_job job;
    ok(tkw_scheduler_config_defaults(&config, sizeof config, JOBS));
    ok(tkw_scheduler_init(scheduler_block, sizeof scheduler_block, &config, &scheduler));
    ok(tkw_scheduler_add_hertz(scheduler, board_now(), STEER_HZ, TKW_FOREVER, TKW_MISSED_SKIP, JOB_STEER,
                               &job));
    ok(tkw_serial_decoder_init(decoder_block, sizeof decoder_block, PACKET_BYTES, &decoder));
    join();

    for (;;) {
        const tkw_instant now = board_now();
        receive(now);
        run_jobs(now);
        play(now);
        // The session learns from this how long the game took.
        transmit(board_now());
        read_events(now);
        board_sleep(next_deadline());
    }
}
