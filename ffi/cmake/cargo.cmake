# Adds the target tickwire_cargo, which builds rust_archive. That needs the libraries in system_libraries.

find_program(TICKWIRE_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT TICKWIRE_CARGO)
  message(FATAL_ERROR "tickwire is built with Cargo. Install Rust from https://rustup.rs, or set TICKWIRE_CARGO.")
endif()

if(TICKWIRE_CARGO_PROFILE)
  set(profile "${TICKWIRE_CARGO_PROFILE}")
elseif(is_bare_metal)
  set(profile firmware)
else()
  set(profile release)
endif()
string(REGEX REPLACE "^dev$" debug folder "${profile}")

set(target_flag "")
if(rust_target)
  set(target_flag --target "${rust_target}")
  set(folder "${rust_target}/${folder}")
endif()

if(MSVC)
  set(rust_archive "${TICKWIRE_CARGO_TARGET_DIR}/${folder}/tickwire_ffi.lib")
else()
  set(rust_archive "${TICKWIRE_CARGO_TARGET_DIR}/${folder}/libtickwire_ffi.a")
endif()

list(JOIN TICKWIRE_FEATURES , features)

# Cargo runs in every build, since only it knows what the archive depends on.
add_custom_target(tickwire_cargo
  COMMAND "${TICKWIRE_CARGO}" rustc --locked --package tickwire-ffi --crate-type staticlib
          --config "${CMAKE_CURRENT_LIST_DIR}/profiles.toml" --profile "${profile}"
          --no-default-features "--features=${features}" ${target_flag} --target-dir "${TICKWIRE_CARGO_TARGET_DIR}"
  BYPRODUCTS "${CMAKE_CURRENT_BINARY_DIR}/rust${CMAKE_STATIC_LIBRARY_SUFFIX}"
  # A copy, so that cleaning this build leaves alone a Cargo folder that others share.
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${rust_archive}"
          "${CMAKE_CURRENT_BINARY_DIR}/rust${CMAKE_STATIC_LIBRARY_SUFFIX}"
  WORKING_DIRECTORY "${root}"
  USES_TERMINAL VERBATIM)
set(rust_archive "${CMAKE_CURRENT_BINARY_DIR}/rust${CMAKE_STATIC_LIBRARY_SUFFIX}")

if(CMAKE_SYSTEM_NAME STREQUAL Darwin)
  set(system_libraries "-framework IOKit" "-framework CoreFoundation")
elseif(is_bare_metal OR APPLE)
  set(system_libraries "")
elseif(WIN32)
  set(system_libraries ntdll userenv ws2_32 dbghelp advapi32 cfgmgr32 setupapi)
elseif(ANDROID)
  set(system_libraries dl m)
else()
  set(system_libraries pthread ${CMAKE_DL_LIBS} m)
endif()
