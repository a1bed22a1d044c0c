cmake_minimum_required(VERSION 3.21)
project(netplay LANGUAGES CXX)

# A released or installed tickwire, or else the one in this checkout.
find_package(tickwire CONFIG QUIET)
if(NOT tickwire_FOUND)
  add_subdirectory(../../ffi tickwire)
endif()
find_package(SDL2 CONFIG REQUIRED)
find_path(LIBRETRO_INCLUDE_DIR libretro.h PATH_SUFFIXES libretro-common REQUIRED)

add_executable(netplay src/main.cpp src/console.cpp src/window.cpp)
target_compile_features(netplay PRIVATE cxx_std_17)
target_compile_definitions(netplay PRIVATE SDL_MAIN_HANDLED)
target_include_directories(netplay SYSTEM PRIVATE "${LIBRETRO_INCLUDE_DIR}")
target_link_libraries(netplay PRIVATE tickwire::tickwire SDL2::SDL2)
