include(CMakePackageConfigHelpers)

set(IMPETUS_PACKAGE_DIR ${CMAKE_INSTALL_DATADIR}/cmake/impetus CACHE STRING "Where the files for find_package are installed")
set(destination ${IMPETUS_PACKAGE_DIR})
install(DIRECTORY include/impetus TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS impetus impetus_native EXPORT impetus-targets)
install(EXPORT impetus-targets NAMESPACE impetus:: DESTINATION ${destination})

configure_file(cmake/impetus-config.cmake.in impetus-config.cmake @ONLY)
write_basic_package_version_file(impetus-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/impetus-mpi.cmake
              ${PROJECT_BINARY_DIR}/impetus-config.cmake
              ${PROJECT_BINARY_DIR}/impetus-config-version.cmake
        DESTINATION ${destination})
