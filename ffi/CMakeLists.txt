# The target tickwire::tickwire, for C and C++. See docs/cpp.md.
cmake_minimum_required(VERSION 3.21)

# A packaged crate states its version and holds the headers. In a checkout, the folder above does.
set(root "${CMAKE_CURRENT_SOURCE_DIR}")
file(STRINGS Cargo.toml is_packaged REGEX "^version = ")
if(NOT is_packaged)
  get_filename_component(root "${root}" DIRECTORY)
endif()
set(header "${root}/include/tickwire.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/Cargo.toml" "${header}"
             "${root}/include/tickwire_sockets.h")

file(STRINGS "${root}/Cargo.toml" version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
file(STRINGS "${header}" abi_version REGEX "^#define TKW_ABI_VERSION ")
string(REGEX MATCH "[0-9]+" abi_version "${abi_version}")

project(tickwire VERSION ${version} DESCRIPTION "Multiplayer netcode with no allocator" LANGUAGES C)

set(TICKWIRE_RUST_TARGET "" CACHE STRING "Rust's name for the target. Empty: from the compiler and its flags")
set(TICKWIRE_CARGO_PROFILE "" CACHE STRING "Cargo's profile. Empty: release, or firmware on bare metal")
set(TICKWIRE_FEATURES default CACHE STRING
    "A list of the Cargo features of tickwire-ffi. default: all that the target can have")
set(TICKWIRE_CARGO_TARGET_DIR "${CMAKE_CURRENT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
option(TICKWIRE_SHARED "Build a shared library" ${BUILD_SHARED_LIBS})
option(TICKWIRE_INSTALL "Add rules to install tickwire" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/rust-target.cmake)
include(cmake/cargo.cmake)
include(cmake/exports.cmake)
include(cmake/library.cmake)
if(TICKWIRE_INSTALL)
  include(cmake/install.cmake)
endif()
