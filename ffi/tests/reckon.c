// Paths, PDUs from a sender to replicas, and the tracer.
#include "check.h"

#define F TKW_FIXED

static tkw_motion eastward(int x, int speed) {
    return tkw_motion_flat((tkw_vec2){F(x), 0}, (tkw_vec2){F(speed), 0}, (tkw_vec2){0, 0});
}

static tkw_path line(tkw_instant start, int x, int speed) {
    tkw_motion motion = eastward(x, speed);
    tkw_path path;
    OK(tkw_path_new(TKW_MODEL_FPW, start, &motion, &path));
    return path;
}

static tkw_fixed x_at(const tkw_path *path, tkw_instant now) {
    tkw_vec3 position;
    OK(tkw_path_position_at(path, now, &position));
    return position.x;
}

static void paths(void) {
    tkw_path path = line(SECOND, 1, 2), unset = {{0}};
    tkw_vec2 flat;
    tkw_quat orientation;
    tkw_motion motion;
    EQUAL(x_at(&path, 3 * SECOND), F(5));
    GIVES(tkw_instant, tkw_path_start(&path, &value), SECOND);
    OK(tkw_path_flat_position_at(&path, 3 * SECOND, &flat));
    OK(tkw_path_orientation_at(&path, 3 * SECOND, &orientation));
    OK(tkw_path_motion_at(&path, 3 * SECOND, &motion));
    CHECK(flat.x == F(5) && orientation.w == 1 << 30 && motion.velocity.x == F(2));
    EQUAL(tkw_path_motion_at(&unset, 0, &motion), TKW_ERROR_HANDLE);
    motion = tkw_motion_facing(tkw_motion_rest(), TKW_QUARTER_TURN, F(2));
    CHECK(tkw_angle_to_degrees(tkw_motion_heading(motion)) == F(90) && motion.angular_velocity.z == F(2));
    EQUAL(tkw_motion_moved_to(tkw_motion_rest(), (tkw_vec3){0, F(3), 0}, 500 * MS).velocity.y, F(6));
}

// Sends what is due from the owner numbered 1, and returns its effect.
static int32_t send(tkw_sender *sender, const tkw_pdu_format *format, tkw_replicas *replicas, tkw_instant now,
                    tkw_motion truth) {
    tkw_pdu pdu = TKW_SIZED(tkw_pdu), decoded = pdu, handled = pdu;
    uint8_t packet[TKW_MAX_PDU_BYTES];
    uint32_t len = 0, used = 0;
    int32_t effect = 0;
    if (GOT(tkw_sender_poll_pdu(sender, now, &truth, &pdu))) {
        OK(tkw_pdu_encode(format, &pdu, packet, sizeof packet, &len));
        OK(tkw_pdu_decode(format, now, packet, len, &used, &decoded));
        OK(tkw_replicas_handle_bytes(replicas, now, 1, packet, len, &used, &handled, &effect));
        CHECK(used == len && handled.id == pdu.id && !memcmp(&decoded, &handled, sizeof handled));
    }
    return effect;
}

static void check_views(tkw_replicas *replicas) {
    tkw_replica replica = TKW_SIZED(tkw_replica), first = replica;
    tkw_pdu pdu = TKW_SIZED(tkw_pdu);
    tkw_vec3 one, all[20];
    tkw_path path;
    int32_t effect = 0;
    OK(tkw_replicas_get(replicas, 7, 2 * SECOND, &replica));
    OK(tkw_replicas_next(replicas, 0, 2 * SECOND, &first));
    CHECK(replica.owner == 1 && replica.motion.position.x == F(2) && !memcmp(&replica, &first, sizeof first));
    SAME(replica.payload, replica.payload_len, "hp");
    OK(tkw_replicas_path(replicas, 7, &path));
    EQUAL(x_at(&path, 3 * SECOND), F(4));
    OK(tkw_replicas_pdu(replicas, 7, &pdu));
    for (pdu.id = 100; pdu.id < 116; pdu.id++) {
        pdu.motion.velocity.y += F(1);
        OK(tkw_replicas_handle_pdu(replicas, SECOND, 2, &pdu, &effect));
        EQUAL(effect, pdu.id < 115 ? TKW_PDU_CREATED : TKW_PDU_FULL);
    }
    memset(all, 1, sizeof all);
    OK(tkw_replicas_positions_at(replicas, 1234567, all, COUNT(all)));
    for (uint32_t index = 0; GOT(tkw_replicas_next(replicas, index, 0, &replica));
         index = replica.index + 1) {
        OK(tkw_replicas_position_at(replicas, replica.id, 1234567, &one));
        CHECK(one.x > 0 && !memcmp(&one, &all[replica.index], sizeof one));
    }
    CHECK(replica.index == 15 && all[19].x == 0);
    OK(tkw_replicas_set_owner(replicas, 100, 3));
    OK(tkw_replicas_remove_owner(replicas, 3));
    GIVES(uint32_t, tkw_replicas_poll_expired(replicas, SECOND, &value), 100);
    GIVES(uint32_t, tkw_replicas_count(replicas, &value), 15);
    OK(tkw_replicas_remove(replicas, replica.id));
    EQUAL(tkw_replicas_remove(replicas, replica.id), TKW_ERROR_NOT_FOUND);
    GIVES(uint32_t, tkw_replicas_count(replicas, &value), 14);
}

static void senders_and_replicas(void) {
    tkw_pdu_format format;
    tkw_sender_config own;
    tkw_replicas_config table;
    tkw_sender *sender = NULL;
    tkw_replicas *replicas = NULL;
    OK(tkw_pdu_format_defaults(&format, sizeof format));
    OK(tkw_sender_config_defaults(&own, sizeof own, 7));
    OK(tkw_replicas_config_defaults(&table, sizeof table, 16));
    EQUAL(table.smoother, TKW_SMOOTHER_CUBIC);
    OK(tkw_pdu_format_check(&format, NULL));
    OK(tkw_sender_config_check(&format, &own, NULL));
    OK(tkw_replicas_config_check(&format, &table, NULL));
    MAKE(tkw_sender_bytes(&bytes), tkw_sender_init, &format, &own, &sender);
    MAKE(tkw_replicas_bytes(&format, &table, &bytes), tkw_replicas_init, &format, &table, &replicas);
    GIVES(tkw_instant, tkw_replicas_next_deadline(replicas, &value), TKW_NEVER);
    OK(tkw_sender_set_payload(sender, BYTES("hp")));
    EQUAL(send(sender, &format, replicas, SECOND, eastward(0, 2)), TKW_PDU_CREATED);
    GIVES(tkw_instant, tkw_sender_next_deadline(sender, &value), 1250 * MS);
    check_views(replicas);
    OK(tkw_sender_set_thresholds(sender, F(9), TKW_QUARTER_TURN));
    EQUAL(send(sender, &format, replicas, 1100 * MS, eastward(5, 2)), 0);
    OK(tkw_sender_announce(sender));
    EQUAL(send(sender, &format, replicas, 1110 * MS, eastward(5, 2)), TKW_PDU_UPDATED);
    OK(tkw_sender_teleport(sender));
    EQUAL(send(sender, &format, replicas, 1120 * MS, eastward(50, 2)), TKW_PDU_TELEPORTED);

    tkw_pdu correction = TKW_SIZED(tkw_pdu);
    tkw_pdu_stats stats = TKW_SIZED(tkw_pdu_stats);
    tkw_motion back = eastward(5, 0);
    tkw_path path;
    OK(tkw_replicas_correct(replicas, 2 * SECOND, 7, TKW_MODEL_STATIC, &back, &correction));
    EQUAL(send(sender, &format, replicas, 3 * SECOND, eastward(90, 2)), TKW_PDU_OVERRULED);
    OK(tkw_sender_path(sender, &path));
    EQUAL(x_at(&path, 4 * SECOND), F(92));
    OK(tkw_sender_handle_correction(sender, &correction, &path));
    EQUAL(x_at(&path, 4 * SECOND), F(5));
    OK(tkw_sender_destroy(sender));
    EQUAL(send(sender, &format, replicas, 4 * SECOND, back), TKW_PDU_DESTROYED);
    OK(tkw_replicas_stats(replicas, &stats));
    CHECK(stats.overruled == 1 && stats.full == 1 && stats.accepted == 19);
    OK(tkw_sender_finish(sender));
    OK(tkw_replicas_finish(replicas));
}

static void contacts(void) {
    tkw_tracer_config config;
    tkw_tracer *tracer = NULL;
    tkw_body ball, region;
    tkw_contact contact = TKW_SIZED(tkw_contact);
    tkw_path still = line(0, 12, 0), slow = line(0, 0, 1), fast = line(0, 0, 30), path;
    OK(tkw_tracer_config_defaults(&config, sizeof config, 2));
    OK(tkw_tracer_config_check(&config, NULL));
    MAKE(tkw_tracer_bytes(&config, &bytes), tkw_tracer_init, &config, &tracer);
    GIVES(tkw_instant, tkw_tracer_next_deadline(tracer, &value), TKW_NEVER);
    OK(tkw_body_sphere(&ball, sizeof ball, F(1)));
    OK(tkw_body_region(&region, sizeof region, (tkw_vec3){F(1), F(9), F(9)}));
    EQUAL(region.layers, TKW_LAYER_REGIONS);
    OK(tkw_tracer_add(tracer, 0, &region, &still));
    OK(tkw_tracer_add(tracer, 1, &ball, &slow));
    EQUAL(tkw_tracer_add(tracer, 1, &ball, &slow), TKW_ERROR_TAKEN);
    OK(tkw_tracer_correct(tracer, 1, &fast));
    OK(tkw_tracer_poll_event(tracer, SECOND, &contact));
    CHECK(contact.kind == TKW_CONTACT_ENTER && contact.a == 0 && contact.b == 1 && contact.time / MS == 333);
    GIVES(tkw_instant, tkw_tracer_now(tracer, &value), contact.time);
    EQUAL(contact.happened, contact.time);
    GIVES(uint32_t, tkw_tracer_touching(tracer, 0, 0, &value), 1);
    OK(tkw_tracer_path(tracer, 1, &path));
    EQUAL(x_at(&path, SECOND), F(30));
    ball.has_owner = 1;
    OK(tkw_tracer_set_body(tracer, 1, &ball));
    OK(tkw_tracer_poll_event(tracer, SECOND, &contact));
    CHECK(contact.kind == TKW_CONTACT_EXIT && contact.time / MS == 333);
    tkw_pdu gone = {.struct_size = sizeof gone, .id = 1, .is_destroyed = 1, .model = TKW_MODEL_STATIC};
    OK(tkw_tracer_handle_pdu(tracer, &gone));
    EQUAL(tkw_tracer_remove(tracer, 1), TKW_ERROR_NOT_FOUND);
    OK(tkw_tracer_remove(tracer, 0));
    OK(tkw_tracer_finish(tracer));
}

void test_reckon(void) {
    paths();
    senders_and_replicas();
    contacts();
}
