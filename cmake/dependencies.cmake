include(FetchContent)

# Gives impetus a header-only dependency: the parent project's target, an installed package, or
# failing those a pinned release. The file search-PACKAGE.cmake looks for it, here and in an installed
# impetus. `root` is the include directory within the release, and `folder` the headers' folder
# within `root`. A fetched release is installed along with impetus.
function(impetus_use_headers package target root folder repository tag)
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/search-${package}.cmake search)
  cmake_language(EVAL CODE "${search}")
  if(impetus_has_${package})
    target_link_libraries(impetus INTERFACE ${target})
    set(IMPETUS_FIND_DEPENDENCIES "${IMPETUS_FIND_DEPENDENCIES}${search}
if(NOT impetus_has_${package})
  set(impetus_FOUND FALSE)
  set(impetus_NOT_FOUND_MESSAGE \"impetus needs ${package}, which was not found or is too old.\")
  return()
endif()\n" PARENT_SCOPE)
    return()
  endif()

  message(STATUS "impetus: ${package} is not installed or too old, so fetching ${tag}")
  # A SOURCE_SUBDIR that does not exist keeps the release's own targets and options out.
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR headers-only)
  FetchContent_MakeAvailable(${package})
  FetchContent_GetProperties(${package} SOURCE_DIR source)
  set(bundled ${CMAKE_INSTALL_INCLUDEDIR}/impetus-dependencies)
  target_include_directories(impetus SYSTEM INTERFACE
    $<BUILD_INTERFACE:${source}/${root}> $<INSTALL_INTERFACE:${bundled}>)
  if(IMPETUS_INSTALL)
    install(DIRECTORY ${source}/${root}/${folder} DESTINATION ${bundled})
  endif()
endfunction()
