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

foreach(name all_pairs fixed_steps layout)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE bench_common)
endforeach()
