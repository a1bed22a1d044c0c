// Compiled as C++20, beside the macros of windows.h, Arduino and Unreal.
#include <span>

#define abs(value) 1
#define check(condition) 2
#define max(a, b) 3
#define min(a, b) 4

#include <tickwire_sockets.hpp>

static_assert(abs(0) + check(0) + max(0, 0) + min(0, 0) == 10);
static_assert((tickwire::Fixed::max)() > (tickwire::Fixed::min)());

constexpr uint8_t bytes[] = {1, 2, 3};
static_assert(tickwire::Bytes(std::span(bytes)).size() == 3);
