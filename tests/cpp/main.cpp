#include "check.hpp"

int main() {
    test_math();
    test_basics();
    test_frame_sync();
    test_migration();
    test_security();
    test_pomelo();
    test_state_sync();
    test_replication();
    test_sockets();
    std::puts("The C++ tests pass.");
}
