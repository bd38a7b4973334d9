# One file makes an AnySimulation, and another uses it without compiling a stepper. Files that
# disagree on the width of a pack do not link.
set(work ${BUILD}/application)
file(MAKE_DIRECTORY ${work})
set(compile ${COMPILER} -std=c++20 -I${SOURCE}/include -I${EIGEN} -c)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} COMMAND_ERROR_IS_FATAL ANY
                  OUTPUT_VARIABLE output)
  set(output "${output}" PARENT_SCOPE)
endfunction()

foreach(name maker user)
  run(${compile} ${CMAKE_CURRENT_LIST_DIR}/${name}.cxx)
  run(${NM} -C ${name}.o)
  string(REGEX MATCH "MethodEngine|Worker" stepper_in_${name} "${output}")
endforeach()
if(stepper_in_user OR NOT stepper_in_maker)
  message(FATAL_ERROR "Only the file that makes a simulation should compile its stepper")
endif()
run(${COMPILER} maker.o user.o -o application)
run(${work}/application)

cmake_host_system_information(RESULT x86 QUERY HAS_SSE2)
set(others -DIMPETUS_NO_XSIMD)
if(x86)
  list(APPEND others -march=haswell -march=skylake-avx512)
endif()
foreach(flag IN LISTS others)
  run(${compile} ${flag} -w -x c++ ${SOURCE}/include/impetus/numeric/link_check.hpp -o other.o)
  execute_process(COMMAND ${COMPILER} maker.o user.o other.o -o mixed WORKING_DIRECTORY ${work}
                  RESULT_VARIABLE failed ERROR_VARIABLE said)
  if(NOT failed OR NOT said MATCHES "impetus_needs_the_same_march")
    message(FATAL_ERROR "A file built with ${flag} linked with the others: ${said}")
  endif()
endforeach()
