# The tests of tickwire.hpp, against an installed library.
cmake_minimum_required(VERSION 3.21)
project(tickwire_tests LANGUAGES CXX)

find_package(tickwire CONFIG REQUIRED)

add_executable(tests main.cpp basics.cpp frame_sync.cpp math.cpp migration.cpp pomelo.cpp security.cpp
                     state_sync.cpp replication.cpp sockets.cpp)
# Otherwise the headers count as the system's, whose warnings are hidden.
set_target_properties(tests PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF NO_SYSTEM_FROM_IMPORTED ON)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(tests PRIVATE -g1 -fno-exceptions -fno-rtti ${sanitizers})
  target_link_options(tests PRIVATE ${sanitizers})
endif()
target_link_libraries(tests PRIVATE tickwire::tickwire)
