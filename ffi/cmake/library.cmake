# Makes tickwire::tickwire from rust_archive, with only the names in exports visible.

# Writes the exports a line each, and leaves an unchanged file alone.
function(tickwire_list_exports file heading before)
  list(TRANSFORM exports PREPEND "${before}")
  list(TRANSFORM exports APPEND "\n")
  string(CONCAT text "${heading}" ${exports})
  file(CONFIGURE OUTPUT "${file}" CONTENT "${text}")
endfunction()

set(scope PUBLIC)
if(NOT APPLE AND NOT WIN32)
  # Rust's archive also defines memcpy, __aeabi_* and a panic handler, which would replace or clash with the
  # program's own, or with another Rust library's. Linked into one object first, they can all be made local.
  tickwire_list_exports(exports.txt "" "")
  tickwire_list_exports(roots.txt "" "--undefined=")
  execute_process(COMMAND "${CMAKE_LINKER}" --help OUTPUT_VARIABLE help)
  # Older versions of lld lack this flag. It keeps a local symbol out of a group that another library replaces.
  string(REGEX MATCH "--force-group-allocation" ungroup "${help}")
  set(unwanted --remove-section=.llvm*)
  if(is_bare_metal)
    # newlib has no such note, and ld warns of a mixture.
    list(APPEND unwanted --remove-section=.note.GNU-stack)
  endif()
  add_custom_command(OUTPUT tickwire.o
    COMMAND "${CMAKE_LINKER}" -r --gc-sections --unique ${ungroup} -z noexecstack @roots.txt
            "${rust_archive}" -o whole.o
    COMMAND "${CMAKE_OBJCOPY}" --keep-global-symbols=exports.txt ${unwanted} whole.o tickwire.o
    DEPENDS "${rust_archive}" "${CMAKE_CURRENT_BINARY_DIR}/exports.txt"
    VERBATIM)
  if(TICKWIRE_SHARED)
    add_library(tickwire SHARED tickwire.o)
    target_link_options(tickwire PRIVATE LINKER:--gc-sections LINKER:--no-undefined)
  else()
    add_library(tickwire STATIC tickwire.o)
    # The one object comes whole, so this is what makes unused functions cost nothing.
    set(link_options -Wl,--gc-sections)
    target_link_options(tickwire INTERFACE ${link_options})
  endif()
  set_target_properties(tickwire PROPERTIES LINKER_LANGUAGE C)
  target_link_libraries(tickwire PRIVATE ${system_libraries})
elseif(TICKWIRE_SHARED)
  file(CONFIGURE OUTPUT empty.c CONTENT "#include <tickwire.h>\n")
  add_library(tickwire SHARED "${CMAKE_CURRENT_BINARY_DIR}/empty.c")
  target_link_libraries(tickwire PRIVATE "${rust_archive}" ${system_libraries})
  if(APPLE)
    tickwire_list_exports(exports.txt "" _)
    target_link_options(tickwire PRIVATE LINKER:-dead_strip
                        "LINKER:-exported_symbols_list,${CMAKE_CURRENT_BINARY_DIR}/exports.txt")
  else()
    tickwire_list_exports(tickwire.def "EXPORTS\n" "")
    target_sources(tickwire PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/tickwire.def")
    if(MINGW)
      # Otherwise the DLL loads only beside the compiler's own.
      target_link_options(tickwire PRIVATE -static LINKER:--gc-sections)
    endif()
  endif()
else()
  set(scope INTERFACE)
  set(archive_name "${CMAKE_STATIC_LIBRARY_PREFIX}tickwire${CMAKE_STATIC_LIBRARY_SUFFIX}")
  add_library(tickwire INTERFACE)
  target_link_libraries(tickwire INTERFACE "$<BUILD_INTERFACE:${rust_archive}>"
    "$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/${archive_name}>" ${system_libraries})
  add_custom_target(tickwire_archive ALL)
  add_dependencies(tickwire_archive tickwire_cargo)
endif()

if(TICKWIRE_SHARED)
  set_target_properties(tickwire PROPERTIES SOVERSION ${abi_version} VERSION ${abi_version}.${PROJECT_VERSION})
endif()
add_dependencies(tickwire tickwire_cargo)
target_include_directories(tickwire ${scope} "$<BUILD_INTERFACE:${root}/include>"
                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
if(NOT features MATCHES "default|full|sockets|compression")
  set(compile_options -DTKW_NO_COMPRESSION)
  target_compile_definitions(tickwire INTERFACE TKW_NO_COMPRESSION)
endif()
if(is_bare_metal)
  string(APPEND compile_options " -DTKW_BARE_METAL")
  target_compile_definitions(tickwire INTERFACE TKW_BARE_METAL)
endif()
add_library(tickwire::tickwire ALIAS tickwire)
