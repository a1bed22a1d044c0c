// Just enough to test without exceptions.
#pragma once

#include <tickwire.hpp>

#include <algorithm>
#include <cstdio>

#define CHECK(...) check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
/// The value of a result that must be true.
#define TAKE(...) take(__VA_ARGS__, __FILE__, __LINE__)

using namespace tickwire;
using namespace std::chrono_literals;

inline void check(bool holds, const char *what, const char *file, int line) {
    if (!holds) {
        std::fprintf(stderr, "%s:%d: %s\n", file, line, what);
        std::abort();
    }
}

template <class T> T take(Result<T> result, const char *file, int line) {
    check(static_cast<bool>(result), result.message(), file, line);
    return *std::move(result);
}

inline bool says(const Text &text, std::string_view words) {
    return std::string_view(text.chars).find(words) != words.npos;
}

inline bool same(Bytes a, Bytes b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

constexpr Instant at(Duration since_start) { return Instant(since_start); }

void test_math();
void test_basics();
void test_frame_sync();
void test_migration();
void test_security();
void test_pomelo();
void test_state_sync();
void test_replication();
void test_sockets();
