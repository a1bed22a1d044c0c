// A zeroed struct with its struct_size set: tkw_event event = TKW_SIZED(tkw_event);
#ifdef __cplusplus
#define TKW_SIZED(type) ([] { type tkw_sized{}; tkw_sized.struct_size = sizeof(type); return tkw_sized; }())
#else
#define TKW_SIZED(type) {.struct_size = sizeof(type)}
#endif

// Constants, equal to what tkw_fixed_from_int, tkw_fixed_from_ratio and tkw_angle_from_degrees give within
// the range of a tkw_fixed. All take whole numbers.
#define TKW_FIXED(value) TKW_FIXED_RATIO(value, 1)
#define TKW_FIXED_RATIO(numerator, denominator) ((tkw_fixed)(INT64_C(65536) * (numerator) / (denominator)))
#define TKW_DEGREES(degrees) ((tkw_angle)(INT64_C(4294967296) * (degrees) / 360))

// Declares an aligned block: static TKW_BLOCK(memory, TKW_SESSION_BYTES(4, 1, 256, 20));
#define TKW_BLOCK(name, bytes) uint64_t name[((bytes) + 7) / 8]

// Sizes of blocks. Arguments are the configurations' fields of the same names. A short form is for the
// defaults of the fields that only its long form, _FOR, takes. Fields that neither takes may be anything.

#define TKW_CLOCK_SYNC_BYTES TKW_OBJECT_(TKW_CLOCK_SYNC_WORDS)

#define TKW_SESSION_BYTES(seats, input_bytes, state_bytes, tick_hz) \
    TKW_SESSION_BYTES_FOR(seats, input_bytes, state_bytes, tick_hz, 500, 2000, 32, 1, 4, 0)
#define TKW_SESSION_BYTES_FOR(seats, input_bytes, state_bytes, tick_hz, window_ms, checkpoint_ms, \
                              command_bytes, local_seats, save_slots, ticket_len) \
    TKW_SESSION_(TKW_U_(seats), TKW_U_(input_bytes), TKW_U_(state_bytes), TKW_WINDOW_(window_ms, tick_hz), \
                 TKW_BALLOTS_(window_ms, checkpoint_ms, tick_hz), TKW_U_(command_bytes), TKW_U_(local_seats), \
                 TKW_U_(save_slots), TKW_U_(ticket_len))

// In the long form, give TKW_RELAY_LOG_BYTES for a log_bytes of 0.
#define TKW_RELAY_BYTES(seats, input_bytes, state_bytes, tick_hz) \
    TKW_RELAY_BYTES_FOR(seats, input_bytes, state_bytes, tick_hz, 500, 2000, 32, 4, \
                        TKW_RELAY_LOG_BYTES(seats, input_bytes, state_bytes, tick_hz, 500, 2000, 32, 10000), \
                        2, 256, 0)
#define TKW_RELAY_BYTES_FOR(seats, input_bytes, state_bytes, tick_hz, window_ms, checkpoint_ms, \
                            command_bytes, spectators, log_bytes, handshakes, ticket_bytes, record) \
    (TKW_RELAY_(TKW_U_(seats), TKW_U_(input_bytes), TKW_U_(state_bytes), TKW_WINDOW_(window_ms, tick_hz), \
                TKW_BALLOTS_(window_ms, checkpoint_ms, tick_hz), TKW_U_(command_bytes), \
                TKW_U_(seats) + TKW_U_(spectators), TKW_U_((record) != 0)) + \
     TKW_U_(log_bytes) + TKW_U_(handshakes) * (432 + TKW_U_(ticket_bytes)))
#define TKW_RELAY_LOG_BYTES(seats, input_bytes, state_bytes, tick_hz, window_ms, checkpoint_ms, \
                            command_bytes, snapshot_ms) \
    TKW_LOG_(TKW_U_(seats), TKW_U_(input_bytes), TKW_U_(command_bytes), TKW_U_(tick_hz), \
             TKW_CHECKPOINT_(checkpoint_ms, tick_hz), \
             TKW_CHECKPOINT_(checkpoint_ms, tick_hz) + TKW_PATIENCE_(window_ms, tick_hz) + \
                 3 * (TKW_WINDOW_(window_ms, tick_hz) + TKW_FRAMES_(snapshot_ms, tick_hz)) + \
                 TKW_U_(state_bytes) / 32768 * TKW_U_(tick_hz))

#define TKW_SYNC_TEST_BYTES(seats, input_bytes, state_bytes, command_bytes) \
    (TKW_OBJECT_(TKW_SYNC_TEST_WORDS) + 3 * TKW_U_(state_bytes) + 48 + \
     (TKW_U_(seats) + 1) * (5 + 2 * TKW_U_(input_bytes) + TKW_U_(command_bytes)))

#define TKW_REPLAY_WRITER_BYTES(seats, input_bytes, state_bytes, command_bytes) \
    (TKW_OBJECT_(TKW_REPLAY_WRITER_WORDS) + TKW_U_(state_bytes) + 960 + \
     2 * (TKW_U_(seats) + 1) * (2 + 2 * TKW_CHANGE_(TKW_U_(input_bytes)) + TKW_U_(command_bytes)))

#define TKW_REPLAY_READER_BYTES(seats, input_bytes) \
    (TKW_OBJECT_(TKW_REPLAY_READER_WORDS) + TKW_U_(seats) * (1 + TKW_U_(input_bytes)))

#define TKW_SCHEDULER_BYTES(jobs, cron_jobs) \
    (TKW_OBJECT_(TKW_SCHEDULER_WORDS) + 36 * TKW_U_(jobs) + 104 * TKW_U_(cron_jobs) + 16)

#define TKW_SERIAL_DECODER_BYTES(packet_bytes) (TKW_OBJECT_(TKW_SERIAL_DECODER_WORDS) + TKW_U_(packet_bytes) + 4)
// Not a block, but the buffer for tkw_serial_encode.
#define TKW_SERIAL_FRAME_BYTES(packet_len) ((packet_len) + 7 + ((packet_len) + 4) / 254)

#define TKW_POMELO_CATALOG_BYTES(catalog_bytes) (TKW_OBJECT_(TKW_POMELO_CATALOG_WORDS) + TKW_U_(catalog_bytes))
#define TKW_POMELO_DECODER_BYTES(body_bytes) (TKW_OBJECT_(TKW_POMELO_DECODER_WORDS) + TKW_U_(body_bytes))
#define TKW_POMELO_HANDLERS_BYTES(entries, name_bytes) \
    (TKW_OBJECT_(TKW_POMELO_HANDLERS_WORDS) + TKW_U_(entries) * (16 + TKW_U_(name_bytes)) + 16)
#define TKW_POMELO_CONNECTION_BYTES(receive_bytes, send_bytes) \
    (TKW_OBJECT_(TKW_POMELO_CONNECTION_WORDS) + TKW_U_(receive_bytes) + TKW_U_(send_bytes) + 24)
#define TKW_POMELO_CLIENT_BYTES(receive_bytes, send_bytes, catalog_bytes, requests, name_bytes) \
    (TKW_OBJECT_(TKW_POMELO_CLIENT_WORDS) + TKW_U_(receive_bytes) + TKW_U_(send_bytes) + \
     TKW_U_(catalog_bytes) + (TKW_U_(requests) + 1) * (24 + TKW_U_(name_bytes)) + 56)

#define TKW_SENDER_BYTES TKW_OBJECT_(TKW_SENDER_WORDS)
#define TKW_REPLICAS_BYTES(replicas, payload_bytes) \
    (TKW_OBJECT_(TKW_REPLICAS_WORDS) + TKW_U_(replicas) * (320 + TKW_U_(payload_bytes)) + 32)
#define TKW_TRACER_BYTES(movers, pairs, corrections) \
    (TKW_OBJECT_(TKW_TRACER_WORDS) + 368 * TKW_U_(movers) + 24 * TKW_U_(pairs) + 152 * TKW_U_(corrections) + \
     1024)

// These allow for kinds of every policy. In the server's long form, give 4 * clients for 0 scheduled_actions.
#define TKW_ACTION_CLIENT_BYTES(kind_count, clients, payload_bytes, state_bytes) \
    TKW_ACTION_CLIENT_BYTES_FOR(kind_count, clients, payload_bytes, 32, 16, 4096, state_bytes, 16, 16, 512)
#define TKW_ACTION_CLIENT_BYTES_FOR(kind_count, clients, payload_bytes, status_bytes, cached_actions, \
                                    stream_bytes, state_bytes, unverified_actions, scheduled_actions, \
                                    peer_bytes) \
    (TKW_OBJECT_(TKW_ACTION_CLIENT_WORDS) + 16 * TKW_U_(kind_count) + 160 + \
     TKW_STREAM_(stream_bytes, 4, payload_bytes, status_bytes) + \
     TKW_U_(clients) * (64 + TKW_U_(status_bytes) + TKW_STREAM_(peer_bytes, 2, payload_bytes, status_bytes)) + \
     (2 * TKW_U_(cached_actions) + TKW_U_(unverified_actions) + TKW_U_(scheduled_actions)) * \
         (40 + TKW_U_(payload_bytes)) + \
     TKW_U_(unverified_actions) * TKW_U_(state_bytes))
#define TKW_ACTION_SERVER_BYTES(kind_count, clients, payload_bytes) \
    TKW_ACTION_SERVER_BYTES_FOR(kind_count, clients, payload_bytes, 32, 16, 4096, 4 * (clients))
#define TKW_ACTION_SERVER_BYTES_FOR(kind_count, clients, payload_bytes, status_bytes, cached_actions, \
                                    stream_bytes, scheduled_actions) \
    (TKW_OBJECT_(TKW_ACTION_SERVER_WORDS) + 16 * TKW_U_(kind_count) + 160 + \
     TKW_U_(clients) * (400 + TKW_U_(clients) + TKW_U_(status_bytes) + 64 * TKW_U_(cached_actions) + \
                        TKW_STREAM_(stream_bytes, 4, payload_bytes, status_bytes)) + \
     TKW_U_(scheduled_actions) * (40 + TKW_U_(payload_bytes)))

// Names that end in an underscore are the workings of the macros above, and may change. Their arguments are
// seats, input bytes, state bytes, window frames, ballots, command bytes and local seats.
#define TKW_U_(value) ((uint64_t)(value))
#define TKW_MAX_(a, b) ((a) > (b) ? (a) : (b))
#define TKW_OBJECT_(words) (TKW_U_(words) * (sizeof(void *) == 4 ? 4 : 6))
#define TKW_STREAM_(bytes, messages, payload, status) \
    (64 + 2 * TKW_MAX_(TKW_U_(bytes), (messages) * (TKW_MAX_(TKW_U_(payload), TKW_U_(status)) + 68)))
#define TKW_FRAMES_(ms, hz) ((TKW_U_(ms) * TKW_U_(hz) + 999) / 1000)
#define TKW_WINDOW_(ms, hz) TKW_MAX_(TKW_FRAMES_(ms, hz), 2)
#define TKW_CHECKPOINT_(ms, hz) TKW_MAX_(TKW_FRAMES_(ms, hz), 1)
#define TKW_PATIENCE_(window_ms, hz) TKW_MAX_(4 * TKW_FRAMES_(window_ms, hz), 2 * TKW_U_(hz))
#define TKW_BALLOTS_(window_ms, ms, hz) (TKW_PATIENCE_(window_ms, hz) / TKW_CHECKPOINT_(ms, hz) + 2)
#define TKW_CHANGE_(i) ((i) + ((i) > 2 ? ((i) + 7) / 8 : 0))
#define TKW_RECORD_(s, i) (1 + 3 * (((s) + 7) / 8) + (s) * TKW_CHANGE_(i))
#define TKW_LEDGER_(s, i) ((s) * (4 + (i)) + 14)
#define TKW_TIMELINE_(s, i, w, c, l) \
    (TKW_LEDGER_(s, i) + (2 * (w) + 4) * (s) * (1 + (i)) + ((s) + 1 + (l)) * (c) + 28)
#define TKW_SESSION_(s, i, b, w, v, c, l, slots, ticket) \
    (TKW_OBJECT_(TKW_SESSION_WORDS) + TKW_TIMELINE_(s, i, w, c, l) + (slots) * (16 + (b)) + (ticket) + \
     TKW_LEDGER_(s, i) + TKW_RECORD_(s, i) * (w) + (b) / 8 + 2 * (w) * (2 + (l) * TKW_CHANGE_(i)) + \
     ((l) + 1) * ((c) + 7 * (i) + 1) + 27 * (v) + 400)
#define TKW_RELAY_(s, i, b, w, v, c, connections, record) \
    (TKW_OBJECT_(TKW_RELAY_WORDS) + 6 * TKW_LEDGER_(s, i) + 2 * (b) + ((s) + 1) * (c) + 8 * (s) + 2 * (i) + \
     (connections) * (360 + 20 * (v) + TKW_RECORD_(s, i) + (c) + (w) * (1 + (i))) + 24 * (v) + 400 + \
     (record) * TKW_TIMELINE_(s, i, w, c, 0))
#define TKW_LOG_(s, i, c, hz, checkpoint, frames) \
    (((frames) + 2) * TKW_RECORD_(s, i) + ((frames) / (checkpoint) + 1) * 40 + \
     ((frames) / ((hz) / 2) + 3) * ((s) + 1) * (c) + 176)

#endif // TICKWIRE_H
