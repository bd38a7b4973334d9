set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)
FetchContent_Declare(benchmark GIT_REPOSITORY https://github.com/google/benchmark.git
                     GIT_TAG v1.9.1 GIT_SHALLOW ON SYSTEM FIND_PACKAGE_ARGS CONFIG)
FetchContent_MakeAvailable(benchmark)

add_library(bench_common INTERFACE)
target_link_libraries(bench_common INTERFACE impetus_strict benchmark::benchmark)

find_package(Boost CONFIG QUIET)
if(Boost_FOUND)
  target_link_libraries(bench_common INTERFACE Boost::headers)
  target_compile_definitions(bench_common INTERFACE HAVE_ODEINT)
endif()

# REBOUND's package keeps its header and library among Python's files.
set(IMPETUS_PEERS "" CACHE PATH "A conda environment that holds rebound and heyoka")
file(GLOB rebound_library ${IMPETUS_PEERS}/lib/python3.*/site-packages/librebound*.so)
if(IMPETUS_PEERS AND rebound_library)
  list(GET rebound_library 0 rebound_library)
  cmake_path(GET rebound_library PARENT_PATH site_packages)
  target_include_directories(bench_common SYSTEM INTERFACE ${site_packages}/src)
  target_link_libraries(bench_common INTERFACE ${rebound_library})
  target_compile_definitions(bench_common INTERFACE HAVE_REBOUND)
endif()

foreach(name all_pairs events fixed_steps layout many_bodies)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE bench_common)
endforeach()

add_executable(tree tree.cpp)
target_link_libraries(tree PRIVATE bench_common)
impetus_add_program(energy_drift energy_drift.cpp)
impetus_add_program(plot_sweeps plot_sweeps.cpp)
foreach(stepper Adaptive Rkn12 GaussLegendre Dop853 Dopri5)
  impetus_add_program(sweep_${stepper} sweep_impetus.cpp)
  target_compile_definitions(sweep_${stepper} PRIVATE STEPPER=${stepper})
  if(NOT stepper STREQUAL "Dopri5")
    set_target_properties(sweep_${stepper} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endforeach()
if(Boost_FOUND)
  add_executable(sweep_odeint sweep_odeint.cpp)
  target_link_libraries(sweep_odeint PRIVATE bench_common)
  # odeint copies steppers whose scratch it has not yet set.
  target_compile_options(sweep_odeint PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
endif()
if(IMPETUS_PEERS AND rebound_library)
  add_executable(sweep_rebound sweep_rebound.cpp)
  target_link_libraries(sweep_rebound PRIVATE bench_common)
endif()
if(EXISTS ${IMPETUS_PEERS}/lib/libheyoka.so)
  add_custom_command(OUTPUT sweep_heyoka
    COMMAND ${IMPETUS_PEERS}/bin/c++ -std=c++23 -O2 -I${PROJECT_SOURCE_DIR}/examples
            -isystem ${IMPETUS_PEERS}/include ${CMAKE_CURRENT_SOURCE_DIR}/heyoka/sweep.cxx -o sweep_heyoka
            -L${IMPETUS_PEERS}/lib -Wl,-rpath,${IMPETUS_PEERS}/lib
            -lheyoka -lfmt -lboost_serialization -ltbb -lmp++
    DEPENDS heyoka/sweep.cxx equations.hpp sweep.hpp)
  add_custom_target(heyoka ALL DEPENDS sweep_heyoka)
endif()
