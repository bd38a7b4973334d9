# Finds xsimd by its header. Debian 12's package file for it links a library, xtl, that is neither
# needed nor installed.
find_path(xsimd_INCLUDE_DIR xsimd/xsimd.hpp)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(xsimd REQUIRED_VARS xsimd_INCLUDE_DIR)
if(xsimd_FOUND AND NOT TARGET xsimd)
  add_library(xsimd INTERFACE IMPORTED)
  target_include_directories(xsimd INTERFACE ${xsimd_INCLUDE_DIR})
endif()
