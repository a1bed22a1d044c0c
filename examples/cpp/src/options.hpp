// The command line.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

/// A bad flag, which ends the program with status 2. Any other exception ends it with 1.
struct UsageError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct Options {
    std::string address;
    std::string room;
    std::optional<std::string> key;
    std::string token;
    uint32_t frames = 600;
    double loss = 0;
    bool direct = false;
    bool json = false;
    bool help = false;

    static const char *const usage;
    static Options parse(int count, const char *const *arguments);
};
