// What every test uses.
#ifndef CHECK_H
#define CHECK_H

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwire.h>

// From here on, each call into the library is noted, so that main.c can tell if a function has no test.
tkw_result note(size_t index, tkw_result result);
#include "traced.h"

#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define EQUAL(actual, expected)                                                                              \
    check_equal((int64_t)(actual), (int64_t)(expected), #actual, __FILE__, __LINE__)
#define OK(call) EQUAL(call, TKW_OK)
// True for TKW_OK and false for TKW_EMPTY; an error fails the test.
#define GOT(call) check_poll(call, #call, __FILE__, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
// A string literal as a pointer and a length.
#define TEXT(literal) literal, sizeof(literal) - 1
#define BYTES(literal) (const uint8_t *)(literal), sizeof(literal) - 1

#define SAME(pointer, len, literal) CHECK((len) == sizeof(literal) - 1 && !memcmp(pointer, literal, len))
// Calls a function whose last argument is `&value`, and checks that output.
#define GIVES(type, call, expected)                                                                          \
    do {                                                                                                     \
        type value;                                                                                          \
        OK(call);                                                                                            \
        EQUAL(value, expected);                                                                              \
    } while (0)
// Makes an object in a block of exactly the size that `sizing` puts in `bytes`. One byte less must fail.
#define MAKE(sizing, init, ...)                                                                              \
    do {                                                                                                     \
        uint32_t bytes = 0;                                                                                  \
        OK(sizing);                                                                                          \
        void *memory = block(bytes);                                                                         \
        EQUAL(init(memory, bytes - 1, __VA_ARGS__), TKW_ERROR_MEMORY);                                       \
        OK(init(memory, bytes, __VA_ARGS__));                                                                \
    } while (0)

#ifndef IS_BARE_METAL
#define IS_BARE_METAL 0
#endif
// Whether the library asks nothing of the system, as those of the Unity package.
#ifndef IS_FREESTANDING
#define IS_FREESTANDING IS_BARE_METAL
#endif

#define MS UINT64_C(1000)
#define SECOND UINT64_C(1000000)

void check_equal(int64_t actual, int64_t expected, const char *what, const char *file, int line);
int check_poll(tkw_result result, const char *what, const char *file, int line);

// Exactly `bytes` of the heap, full of junk, so that AddressSanitizer sees one byte too many.
void *block(uint32_t bytes);
// Frees all blocks.
void free_blocks(void);

// Seeded random numbers. `between` includes both ends.
void seed_random(uint64_t seed);
uint32_t random_bits(void);
uint32_t between(uint32_t least, uint32_t most);
// Other bytes each time, and the same in each run.
const tkw_entropy *entropy(void);
// A fuzzer's bytes, which `between` uses up before it turns to the seed.
extern const uint8_t *script;
extern size_t script_len;

#endif
