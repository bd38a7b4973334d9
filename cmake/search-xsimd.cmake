# Makes the target xsimd, if there is none and its headers are installed. Debian 12's package file
# for it links a library, xtl, that is neither needed nor installed.
if(NOT TARGET xsimd)
  find_path(xsimd_INCLUDE_DIR xsimd/xsimd.hpp HINTS ${xsimd_ROOT} PATH_SUFFIXES include)
  if(xsimd_INCLUDE_DIR)
    add_library(xsimd INTERFACE IMPORTED)
    target_include_directories(xsimd INTERFACE ${xsimd_INCLUDE_DIR})
  endif()
endif()
set(impetus_has_xsimd FALSE)
if(TARGET xsimd)
  set(impetus_has_xsimd TRUE)
endif()
