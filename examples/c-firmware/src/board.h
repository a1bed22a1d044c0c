// All that the firmware needs of its hardware. To port it, write a file like those in boards/.
#ifndef BOARD_H
#define BOARD_H

#include <stdbool.h>
#include <stdint.h>

// Starts the clock, and the UART at 115200 baud.
void board_init(void);
// Microseconds since then. Call it at least once a minute.
uint64_t board_now(void);
// Random bytes. With encryption they must be unpredictable; without, only differ between boards and starts.
void board_entropy(uint8_t *bytes, uint32_t len);
// Takes a byte that the UART has received, if there is one.
bool board_read(uint8_t *byte);
void board_write(uint8_t byte);
// Sleeps until a byte or the deadline, give or take 2 ms.
void board_sleep(uint64_t deadline);
// Shows text, if a debugger or QEMU is there to take it.
void board_print(const char *text);

#endif
