// Arm's MPS2 with the AN386 image: a Cortex-M4F at 25 MHz.
#include "cortex-m.h"

#define STOPWATCH(offset) REGISTER(0x40000000 + (offset))
#define TICKER(offset) REGISTER(0x40001000 + (offset))
#define UART(offset) REGISTER(0x40004000 + (offset))

enum { TIMER_CONTROL = 0x0, VALUE = 0x4, RELOAD = 0x8, CLEAR_INTERRUPT = 0xC };
enum { DATA = 0x0, STATE = 0x4, UART_CONTROL = 0x8, BAUD_DIVIDER = 0x10 };
enum { RUN = 1, TX = 1, RX = 2, INTERRUPT = 8 };
enum { UART_IRQ = 0, TICKER_IRQ = 9, MHZ = 25 };

static void on_uart(void) {
    UART(CLEAR_INTERRUPT) = RX;
    while (UART(STATE) & RX) {
        queue_received((uint8_t)UART(DATA));
    }
}

static void on_tick(void) { TICKER(CLEAR_INTERRUPT) = 1; }

static const handler vectors[] BOARD_VECTORS = {[UART_IRQ] = on_uart, [TICKER_IRQ] = on_tick};

void board_init(void) {
    STOPWATCH(RELOAD) = UINT32_MAX;
    STOPWATCH(TIMER_CONTROL) = RUN;
    TICKER(RELOAD) = 2000 * MHZ;
    TICKER(TIMER_CONTROL) = RUN | INTERRUPT;
    UART(BAUD_DIVIDER) = MHZ * 1000000 / 115200;
    UART(UART_CONTROL) = TX | RX | INTERRUPT;
    NVIC_ENABLE = 1U << UART_IRQ | 1U << TICKER_IRQ;
}

uint64_t board_now(void) {
    static uint64_t cycles;
    cycles += ~STOPWATCH(VALUE) - (uint32_t)cycles;
    return cycles / MHZ;
}

// This board has no generator. QEMU's wake-ups jitter; that is too weak for encryption.
void board_entropy(uint8_t *bytes, uint32_t len) {
    for (uint32_t index = 0; index < len; index++) {
        __asm__ volatile("wfi");
        bytes[index] = (uint8_t)STOPWATCH(VALUE);
    }
}

void board_write(uint8_t byte) {
    while (UART(STATE) & TX) {
    }
    UART(DATA) = byte;
}
