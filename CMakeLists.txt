cmake_minimum_required(VERSION 3.25)
project(impetus VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Header-only physics integration on Eigen")

option(IMPETUS_USE_XSIMD "Vectorize with xsimd" ON)
option(IMPETUS_USE_OPENMP "Use threads where the compiler has OpenMP" ON)
option(IMPETUS_USE_MPI "Make the target impetus::mpi" OFF)
option(IMPETUS_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(IMPETUS_BUILD_EXAMPLES "Build the examples" OFF)
option(IMPETUS_BUILD_TESTS "Build the tests" OFF)
option(IMPETUS_BUILD_BENCHMARKS "Build the benchmarks" OFF)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

add_library(impetus INTERFACE)
add_library(impetus::impetus ALIAS impetus)
target_compile_features(impetus INTERFACE cxx_std_20)
target_include_directories(impetus INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

impetus_use_headers(Eigen3 Eigen3::Eigen "" Eigen
  https://gitlab.com/libeigen/eigen.git 3.4.0)

if(IMPETUS_USE_XSIMD)
  impetus_use_headers(xsimd xsimd include xsimd
    https://github.com/xtensor-stack/xsimd.git 13.2.0)
else()
  message(STATUS "impetus: without xsimd, packs have one lane and nothing is vectorized")
  target_compile_definitions(impetus INTERFACE IMPETUS_NO_XSIMD)
endif()

if(IMPETUS_USE_OPENMP)
  find_package(OpenMP COMPONENTS CXX)
  if(OpenMP_CXX_FOUND)
    target_link_libraries(impetus INTERFACE OpenMP::OpenMP_CXX)
    string(APPEND IMPETUS_FIND_DEPENDENCIES "find_dependency(OpenMP COMPONENTS CXX)\n")
  endif()
endif()

# The same, for the processor that builds it. MSVC has no such flag, and is given AVX2.
add_library(impetus_native INTERFACE)
add_library(impetus::native ALIAS impetus_native)
set_target_properties(impetus_native PROPERTIES EXPORT_NAME native)
target_link_libraries(impetus_native INTERFACE impetus)
target_compile_options(impetus_native INTERFACE $<IF:$<CXX_COMPILER_ID:MSVC>,/arch:AVX2,-march=native>)

if(IMPETUS_USE_MPI)
  include(cmake/impetus-mpi.cmake)
  if(NOT impetus_mpi_FOUND)
    message(FATAL_ERROR "impetus: IMPETUS_USE_MPI is on, but no MPI for C++ was found")
  endif()
endif()

if(IMPETUS_INSTALL)
  include(cmake/install.cmake)
endif()

if(IMPETUS_BUILD_EXAMPLES OR IMPETUS_BUILD_TESTS OR IMPETUS_BUILD_BENCHMARKS)
  include(cmake/development.cmake)
endif()
# Ninja starts in this order, and the manual's code must not be left for last.
if(IMPETUS_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(IMPETUS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(IMPETUS_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
