/* A micro:bit v1's memory. The MPS2 has more, at the same addresses. CMakeLists.txt defines spare_ram. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K + spare_ram
}

ENTRY(reset)

SECTIONS {
    .text : {
        LONG(stack_top)
        KEEP(*(.vectors.core))
        KEEP(*(.vectors.board))
        *(.text .text.* .rodata .rodata.*)
    } > FLASH

    /* The stack comes first, so that an overflow faults instead of running into the statics.
       tkw_session_init needs the most of it: over 11K if the library has every feature. */
    .stack (NOLOAD) : { . += 11K + spare_ram; stack_top = .; } > RAM
    .data : ALIGN(8) { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
    .bss (NOLOAD) : ALIGN(8) { bss_start = .; *(.bss .bss.* COMMON) bss_end = .; } > RAM
    data_image = LOADADDR(.data);

    /* Nothing unwinds. */
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
