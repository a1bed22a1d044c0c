cmake_minimum_required(VERSION 3.21)

set(BOARD microbit CACHE STRING "microbit (Cortex-M0, soft float) or mps2-an386 (Cortex-M4F, hard float)")
option(SEMIHOSTING "Log through QEMU or a debugger. With neither, the first line halts the board" ON)
set(spare_ram 0)
if(BOARD STREQUAL "mps2-an386")
  set(spare_ram 1024)
  set(CORTEX m4 CACHE STRING "")
  set(FLOAT_ABI hard CACHE STRING "")
elseif(NOT BOARD STREQUAL "microbit")
  message(FATAL_ERROR "BOARD must be microbit or mps2-an386, not ${BOARD}")
endif()
set(CMAKE_TOOLCHAIN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/../../ffi/cmake/arm-none-eabi.cmake" CACHE FILEPATH "")
set(TICKWIRE_FEATURES "" CACHE STRING "This game needs none of the optional parts")
set(CMAKE_BUILD_TYPE MinSizeRel CACHE STRING "")

project(coins LANGUAGES C)

# It picks the Rust target that suits the compiler's flags.
add_subdirectory(../../ffi tickwire)

add_executable(coins src/main.c src/game.c src/log.c boards/cortex-m.c boards/${BOARD}.c)
set(script "${CMAKE_CURRENT_SOURCE_DIR}/boards/link.ld")
set_target_properties(coins PROPERTIES SUFFIX .elf C_STANDARD 99 LINK_DEPENDS "${script}")
target_include_directories(coins PRIVATE src)
target_compile_definitions(coins PRIVATE SEMIHOSTING=$<BOOL:${SEMIHOSTING}>)
target_compile_options(coins PRIVATE -Wall -Wextra -pedantic -Wconversion)
target_link_options(coins PRIVATE -nostartfiles --specs=nano.specs LINKER:--defsym=spare_ram=${spare_ram}
                    -T "${script}")
target_link_libraries(coins PRIVATE tickwire::tickwire)
