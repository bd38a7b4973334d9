FetchContent_Declare(doctest GIT_REPOSITORY https://github.com/doctest/doctest.git
                     GIT_TAG v2.4.12 GIT_SHALLOW ON SYSTEM FIND_PACKAGE_ARGS CONFIG)
FetchContent_MakeAvailable(doctest)

# Files that share steppers are compiled together, which saves minutes.
set(stepping steppers.cpp events.cpp event_sampling.cpp simulation.cpp failures.cpp checkpoints.cpp
             collisions.cpp piles.cpp measurements.cpp state.cpp analysis.cpp scalars.cpp rod_steppers.cpp
             variables.cpp stiff.cpp friction.cpp high_order.cpp step_control.cpp output.cpp)
set(embedded embedding.cpp combinations.cpp contracts.cpp verlet.cpp neighbors.cpp multipole.cpp gas.cpp
             rods.cpp ropes.cpp lagrangians.cpp planets.cpp mergers.cpp orbits.cpp heat.cpp molecules.cpp
             forces.cpp pair_loops.cpp laws.cpp properties.cpp reading.cpp)
set(varied derivatives.cpp varied_times.cpp)
impetus_add_program(tests ${stepping} ${embedded} ${varied} ensemble.cpp main.cpp)
# Boost.Multiprecision supplies the scalar in which high orders are measured.
find_package(Boost CONFIG QUIET)
if(Boost_FOUND)
  target_sources(tests PRIVATE high_precision.cpp)
  target_link_libraries(tests PRIVATE Boost::headers)
else()
  message(WARNING "impetus: without Boost, the tests in multiprecision are left out")
endif()
set_target_properties(tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group stepping embedded varied)
  set_source_files_properties(${${group}} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_compile_options(tests PRIVATE ${impetus_quick})
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_precompile_headers(tests PRIVATE <impetus/impetus.hpp> <filesystem> <fstream> <random>)
  # Kernels that are not flattened take an eighth less time. The examples and the tours flatten them.
  target_compile_definitions(tests PRIVATE "IMPETUS_DETAIL_KERNEL=IMPETUS_DETAIL_NOINLINE")
  # A precompiled header forgets the pragma of numeric/config.hpp that silences these.
  target_compile_options(tests PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
endif()
target_link_libraries(tests PRIVATE doctest::doctest)
# For the count of allocations in main.cpp.
target_link_options(tests PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
target_compile_definitions(tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
# Under the sanitizers the program takes 0.2 s to start, so each file is one test.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  get_target_property(files tests SOURCES)
  list(REMOVE_ITEM files main.cpp)
  set_target_properties(tests PROPERTIES BY_FILE "${files}")
endif()
# doctest's own discovery loses the label of a test whose name has a comma.
file(GENERATE OUTPUT discover.cmake INPUT discover.cmake)
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/discover.cmake)

# The ranks share this machine's memory, whatever its cores and its user.
set(mpi_environment OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
if(TARGET impetus::mpi)
  impetus_add_program(ranks mpi/ranks.cpp)
  target_compile_options(ranks PRIVATE ${impetus_quick})
  target_link_libraries(ranks PRIVATE impetus::mpi doctest::doctest)
  foreach(count 1 2 3)
    add_test(NAME mpi.${count} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${count} $<TARGET_FILE:ranks>)
    set_tests_properties(mpi.${count} PROPERTIES LABELS mpi TIMEOUT 120 PROCESSORS 2
                         ENVIRONMENT "${mpi_environment}")
  endforeach()
endif()

include(documents.cmake)

add_test(NAME player.embedded COMMAND ${CMAKE_COMMAND} -DCHECK=ON -P ${PROJECT_SOURCE_DIR}/cmake/embed_player.cmake)

add_test(NAME layers COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

find_package(Python3 QUIET)
if(Python3_FOUND)
  add_test(NAME bench.compare COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/compare_runs.py)
endif()

# portability/matrix.py builds this in many ways. Here it is only for the linters.
impetus_add_program(tour EXCLUDE_FROM_ALL portability/tour.cpp)

# For `./run fuzz`, which needs Clang.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  impetus_add_program(fuzz_parsers EXCLUDE_FROM_ALL fuzz/parsers.cpp)
  target_compile_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_parsers PRIVATE -fsanitize=fuzzer)
endif()

# Writes the files that readers/check.py opens with other programs.
impetus_add_program(write_files EXCLUDE_FROM_ALL readers/write_files.cpp)

# The tests below run the compiler, as a user would. They go with the manual's code: `ctest -C docs`.
get_target_property(eigen_include Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
add_library(refusals OBJECT EXCLUDE_FROM_ALL refusals/refusals.cxx)
target_link_libraries(refusals PRIVATE impetus::impetus)
set_target_properties(refusals PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_test(NAME build.refusals CONFIGURATIONS docs COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
         -P ${CMAKE_CURRENT_SOURCE_DIR}/refusals/check.cmake)
set_tests_properties(build.refusals PROPERTIES LABELS "build;docs")

# Settings of Eigen and of the compiler that must work, or be refused.
impetus_add_program(eigen_settings EXCLUDE_FROM_ALL settings/eigen.cpp)
add_dependencies(docs eigen_settings)
target_compile_definitions(eigen_settings PRIVATE EIGEN_DEFAULT_TO_ROW_MAJOR EIGEN_DONT_VECTORIZE)
target_compile_options(eigen_settings PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
# Indices of type int ask for narrowing, which clang-tidy would report at each index.
set_source_files_properties(settings/eigen.cpp PROPERTIES COMPILE_OPTIONS
  "$<$<CXX_COMPILER_ID:GNU>:-DEIGEN_DEFAULT_DENSE_INDEX_TYPE=int;-Wno-conversion>")
add_test(NAME build.eigen_settings CONFIGURATIONS docs COMMAND eigen_settings)
add_test(NAME build.unsafe_math CONFIGURATIONS docs COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -O1 -funsafe-math-optimizations
         -I${PROJECT_SOURCE_DIR}/include -I${eigen_include} -x c++ -c
         ${PROJECT_SOURCE_DIR}/include/impetus/numeric/config.hpp -o unsafe_math.o)
set_tests_properties(build.unsafe_math PROPERTIES PASS_REGULAR_EXPRESSION "would remove the compensated sums")
set_tests_properties(build.eigen_settings build.unsafe_math PROPERTIES LABELS "build;docs")

add_test(NAME build.application CONFIGURATIONS docs COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
         -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DNM=${CMAKE_NM}
         -DEIGEN=${eigen_include} -P ${CMAKE_CURRENT_SOURCE_DIR}/application/check.cmake)
set_tests_properties(build.application PROPERTIES LABELS "build;docs")

add_test(NAME build.search CONFIGURATIONS docs COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
         -DBUILD=${PROJECT_BINARY_DIR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DGENERATOR=${CMAKE_GENERATOR}
         -DHAS_MPI=${IMPETUS_USE_MPI} -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/search.cmake)
set_tests_properties(build.search PROPERTIES LABELS "build;docs")

foreach(route find_package FetchContent add_subdirectory include_path)
  add_test(NAME build.${route} CONFIGURATIONS docs COMMAND ${CMAKE_COMMAND} -DROUTE=${route}
           -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
           -DCOMPILER=${CMAKE_CXX_COMPILER} -DGENERATOR=${CMAKE_GENERATOR} -DEIGEN=${eigen_include}
           -DCOMPONENTS=$<$<BOOL:${IMPETUS_USE_MPI}>:mpi>
           -P ${CMAKE_CURRENT_SOURCE_DIR}/consumer/check.cmake)
  set_tests_properties(build.${route} PROPERTIES LABELS "build;docs")
endforeach()
