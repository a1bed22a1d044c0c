# The target tickwire::tickwire of a released archive.
if(TARGET tickwire::tickwire)
  return()
endif()
get_filename_component(_tickwire_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(WIN32)
  add_library(tickwire::tickwire SHARED IMPORTED)
  set_target_properties(tickwire::tickwire PROPERTIES IMPORTED_LOCATION "${_tickwire_root}/bin/tickwire.dll"
                                                      IMPORTED_IMPLIB "${_tickwire_root}/lib/tickwire.lib")
else()
  add_library(tickwire::tickwire STATIC IMPORTED)
  set_target_properties(tickwire::tickwire PROPERTIES IMPORTED_LOCATION "${_tickwire_root}/lib/libtickwire.a")
  # The library is one object, so these flags are what makes unused functions cost nothing.
  if(APPLE)
    target_link_options(tickwire::tickwire INTERFACE LINKER:-dead_strip)
  else()
    target_link_options(tickwire::tickwire INTERFACE LINKER:--gc-sections)
    target_link_libraries(tickwire::tickwire INTERFACE pthread dl m)
  endif()
endif()
target_include_directories(tickwire::tickwire INTERFACE "${_tickwire_root}/include")
unset(_tickwire_root)
