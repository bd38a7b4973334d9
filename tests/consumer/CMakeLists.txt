# An outside project, which gets impetus by the route that ROUTE names.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(ROUTE STREQUAL "find_package")
  find_package(impetus 0.1 REQUIRED ${COMPONENTS})
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(impetus GIT_REPOSITORY file://${ORIGIN} GIT_TAG main)
  FetchContent_MakeAvailable(impetus)
else()
  add_subdirectory(${ORIGIN} impetus)
endif()

get_target_property(options impetus::impetus INTERFACE_COMPILE_OPTIONS)
if(options OR CMAKE_CXX_FLAGS MATCHES "march" OR TARGET tests OR TARGET spring_mass)
  message(FATAL_ERROR "impetus brought its own flags, tests or examples along")
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE impetus::impetus)
if(COMPONENTS)
  target_link_libraries(consumer PRIVATE impetus::mpi)
endif()
