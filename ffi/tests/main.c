#include "check.h"
#include "functions.h"

void test_actions(void);
void test_frame_sync(void);
void test_math(void);
void test_migration(void);
void test_misuse(void);
void test_pomelo(void);
void test_random_calls(void);
void test_reckon(void);
void test_replays(void);
void test_replication(void);
void test_security(void);
void test_sizes(void);
void test_timers(void);

static unsigned char has_succeeded[1024];

tkw_result note(size_t index, tkw_result result) {
    has_succeeded[index] |= result == TKW_OK;
    return result;
}

// Only `tickwire relay` can give these an answer, so cluster/main.c tests them.
static int needs_the_command(const char *name) {
    return !strcmp(name, "tkw_session_node_address") || !strcmp(name, "tkw_session_room_name");
}

static void run(void (*test)(void)) {
    seed_random(1);
    test();
    free_blocks();
}

int main(void) {
    run(test_math);
    run(test_timers);
    run(test_frame_sync);
    run(test_migration);
    run(test_security);
    run(test_replays);
    run(test_pomelo);
    run(test_reckon);
    run(test_actions);
    run(test_replication);
    run(test_sizes);
    // The rest needs the log and the sanitizers.
    if (IS_BARE_METAL) {
        puts("passed on bare metal");
        return 0;
    }
    int untested = 0;
    for (size_t index = 0; index < function_count && !IS_FREESTANDING; index++) {
        if (!has_succeeded[index] && !needs_the_command(functions[index].name)) {
            fprintf(stderr, "No test makes a successful call to %s\n", functions[index].name);
            untested++;
        }
    }
    run(test_misuse);
    run(test_random_calls);
    printf("%d functions, %d of them untested\n", (int)function_count, untested);
    return untested != 0;
}
