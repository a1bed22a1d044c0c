// Linked for Cortex-M with no C++ runtime and no heap, so a use of either is an undefined symbol.
#include <tickwire.hpp>

using namespace tickwire;

extern "C" int start() {
    static Block<TKW_SESSION_BYTES(4, 1, 16, 20)> block;
    auto session = Session::create(RoomConfig(1, 1, 16), {}, Entropy{{1}}, block);
    return session->advance(Instant(Duration(1))).code() + session->blend(Instant()).sqrt().round_to_int();
}
