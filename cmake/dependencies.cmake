include(FetchContent)
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

# Gives impetus a header-only dependency: the parent project's target, an installed package, or
# failing those a pinned release. `root` is the include directory within that release, and `folder`
# the headers' folder within `root`. A fetched release is installed along with impetus.
function(impetus_use_headers package target root folder repository tag)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
  endif()
  if(TARGET ${target})
    target_link_libraries(impetus INTERFACE ${target})
    set(IMPETUS_FIND_DEPENDENCIES
      "${IMPETUS_FIND_DEPENDENCIES}find_dependency(${package})\n" PARENT_SCOPE)
    return()
  endif()

  message(STATUS "impetus: ${package} is not installed, so fetching ${tag}")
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
