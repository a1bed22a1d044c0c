# Installs the library, the headers, a CMake package and a pkg-config file. The prefix can be moved afterwards.

include(CMakePackageConfigHelpers)
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tickwire")

install(TARGETS tickwire EXPORT tickwire)
if(archive_name)
  install(FILES "${rust_archive}" TYPE LIB RENAME "${archive_name}")
endif()
install(DIRECTORY "${root}/include/" TYPE INCLUDE)
install(FILES "${root}/LICENSE-APACHE" "${root}/LICENSE-MIT" DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/tickwire")

install(EXPORT tickwire NAMESPACE tickwire:: FILE tickwire-targets.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(tickwire-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/tickwire-config.cmake "${CMAKE_CURRENT_BINARY_DIR}/tickwire-config-version.cmake"
        DESTINATION "${package_dir}")

file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set(pc_libs "")
if(NOT TICKWIRE_SHARED)
  list(TRANSFORM system_libraries REPLACE "^[^-].*" "-l\\0" OUTPUT_VARIABLE pc_libs)
  string(JOIN " " pc_libs ${pc_libs} ${link_options})
endif()
configure_file(cmake/tickwire.pc.in tickwire.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/tickwire.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
