#include <stddef.h>
#include <tickwire.h>

size_t neighbour_length(uint32_t number);

int main(void) {
    return neighbour_length(1000) != 9 || tkw_fixed_hypot(TKW_FIXED(3), TKW_FIXED(4)) != TKW_FIXED(5);
}
