cmake_minimum_required(VERSION 3.21)
project(planes LANGUAGES CXX)

# An installed tickwire, or else the one in this checkout.
find_package(tickwire CONFIG QUIET)
if(NOT tickwire_FOUND)
  add_subdirectory(../../ffi tickwire)
endif()

add_library(rules STATIC src/rules.cpp src/bot.cpp)
target_compile_features(rules PUBLIC cxx_std_17)
target_link_libraries(rules PUBLIC tickwire::tickwire)

add_executable(planes src/main.cpp src/options.cpp src/report.cpp)
target_link_libraries(planes PRIVATE rules)

enable_testing()
add_executable(rules_test src/rules_test.cpp)
target_link_libraries(rules_test PRIVATE rules)
add_test(NAME rules COMMAND rules_test)
