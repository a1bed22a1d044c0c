# Sets exports to the functions that this build has.

set(headers "${header}")
if(features MATCHES "default|sockets" AND CMAKE_SYSTEM_NAME MATCHES "^(Linux|Windows|Darwin)$")
  list(APPEND headers "${root}/include/tickwire_sockets.h")
endif()

set(exports "")
foreach(file IN LISTS headers)
  file(STRINGS "${file}" lines REGEX "^[a-z].*[ *]tkw_[a-z0-9_]+\\(")
  list(APPEND exports ${lines})
endforeach()
list(TRANSFORM exports REPLACE "^[^(]*[ *](tkw_[a-z0-9_]+)\\(.*" "\\1")
list(FILTER exports INCLUDE REGEX "^tkw_[a-z0-9_]+$")
