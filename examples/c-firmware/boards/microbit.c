// The BBC micro:bit v1: an nRF51822, whose UART goes to the USB port.
#include "cortex-m.h"

#define CLOCK_START_CRYSTAL REGISTER(0x40000000)
#define CLOCK_CRYSTAL_RUNS REGISTER(0x40000100)
#define GPIO_OUTSET REGISTER(0x50000508)
#define GPIO_CONFIG(pin) REGISTER(0x50000700 + 4 * (pin))
#define UART(offset) REGISTER(0x40002000 + (offset))
#define STOPWATCH(offset) REGISTER(0x40008000 + (offset))
#define TICKER(offset) REGISTER(0x40009000 + (offset))
#define RNG(offset) REGISTER(0x4000D000 + (offset))

enum { START_RX = 0x000, START_TX = 0x008, RX_READY = 0x108, TX_READY = 0x11C, ENABLE = 0x500 };
enum { TX_PIN = 0x50C, RX_PIN = 0x514, RXD = 0x518, TXD = 0x51C, BAUD_RATE = 0x524 };
enum { START = 0x000, CAPTURE = 0x040, COMPARED = 0x140, SHORTS = 0x200, INTERRUPTS = 0x304 };
enum { BIT_MODE = 0x508, PRESCALER = 0x510, COMPARE = 0x540 };
enum { STOP = 0x004, VALUE_READY = 0x100, REMOVE_BIAS = 0x504, VALUE = 0x508 };
enum { OUTPUT = 1, INPUT_PULLED_UP = 3 << 2, UART_ON = 4 };
enum { UART_IRQ = 2, TICKER_IRQ = 9 };
enum { USB_TX = 24, USB_RX = 25, BAUD_115200 = 0x01D7E000, BITS_32 = 3, ONE_MHZ = 4 };

static void on_uart(void) {
    while (UART(RX_READY)) {
        UART(RX_READY) = 0;
        queue_received((uint8_t)UART(RXD));
    }
}

static void on_tick(void) { TICKER(COMPARED) = 0; }

static const handler vectors[] BOARD_VECTORS = {[UART_IRQ] = on_uart, [TICKER_IRQ] = on_tick};

void board_init(void) {
    // Without the crystal, the chip's clock may be off by more than a UART or a session can follow.
    CLOCK_START_CRYSTAL = 1;
    while (!CLOCK_CRYSTAL_RUNS) {
    }
    STOPWATCH(BIT_MODE) = BITS_32;
    STOPWATCH(PRESCALER) = ONE_MHZ;
    STOPWATCH(START) = 1;

    TICKER(PRESCALER) = ONE_MHZ;
    TICKER(COMPARE) = 2000;
    TICKER(SHORTS) = 1;
    TICKER(INTERRUPTS) = 1U << 16;
    TICKER(START) = 1;

    GPIO_OUTSET = 1U << USB_TX;
    GPIO_CONFIG(USB_TX) = OUTPUT;
    // On batteries, nothing drives this line.
    GPIO_CONFIG(USB_RX) = INPUT_PULLED_UP;
    // The chip takes its pins only while the UART is off, and QEMU takes the interrupts only while it is on.
    UART(TX_PIN) = USB_TX;
    UART(RX_PIN) = USB_RX;
    UART(BAUD_RATE) = BAUD_115200;
    UART(ENABLE) = UART_ON;
    UART(INTERRUPTS) = 1U << 2;
    UART(START_RX) = 1;
    UART(START_TX) = 1;
    NVIC_ENABLE = 1U << UART_IRQ | 1U << TICKER_IRQ;
}

uint64_t board_now(void) {
    static uint64_t micros;
    STOPWATCH(CAPTURE) = 1;
    micros += STOPWATCH(COMPARE) - (uint32_t)micros;
    return micros;
}

void board_entropy(uint8_t *bytes, uint32_t len) {
    RNG(REMOVE_BIAS) = 1;
    RNG(START) = 1;
    for (uint32_t index = 0; index < len; index++) {
        while (!RNG(VALUE_READY)) {
        }
        bytes[index] = (uint8_t)RNG(VALUE);
        RNG(VALUE_READY) = 0;
    }
    RNG(STOP) = 1;
}

void board_write(uint8_t byte) {
    UART(TX_READY) = 0;
    UART(TXD) = byte;
    while (!UART(TX_READY)) {
    }
}
