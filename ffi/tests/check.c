#include "check.h"

#include <inttypes.h>

void check_equal(int64_t actual, int64_t expected, const char *what, const char *file, int line) {
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s is %" PRId64 ", not %" PRId64 "\n", file, line, what, actual, expected);
        abort();
    }
}

int check_poll(tkw_result result, const char *what, const char *file, int line) {
    if (result != TKW_EMPTY) {
        check_equal(result, TKW_OK, what, file, line);
    }
    return result == TKW_OK;
}

static void *blocks[4096];
static size_t block_count;

void *block(uint32_t bytes) {
    CHECK(block_count < COUNT(blocks));
    void *memory = malloc(bytes);
    if (!memory) {
        abort();
    }
    blocks[block_count++] = memory;
    return memset(memory, 0xA5, bytes);
}

void free_blocks(void) {
    while (block_count > 0) {
        free(blocks[--block_count]);
    }
}

static uint64_t random_state;

void seed_random(uint64_t seed) { random_state = seed; }

uint32_t random_bits(void) {
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(random_state >> 32);
}

const tkw_entropy *entropy(void) {
    static tkw_entropy next;
    static uint32_t count;
    count++;
    memcpy(next.bytes, &count, sizeof count);
    return &next;
}

const uint8_t *script;
size_t script_len;

uint32_t between(uint32_t least, uint32_t most) {
    // Two bytes for every choice, so that a changed one does not shift the rest.
    if (script_len >= 2) {
        uint32_t choice = script[0] | (uint32_t)script[1] << 8;
        script += 2;
        script_len -= 2;
        return least + (uint32_t)(choice % (UINT64_C(1) + most - least));
    }
    return least + (uint32_t)((random_bits() * (UINT64_C(1) + most - least)) >> 32);
}
