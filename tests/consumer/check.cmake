# Builds and runs the outside project, from nothing.
set(work ${BUILD}/consumers/${ROUTE})
file(REMOVE_RECURSE ${work})
file(MAKE_DIRECTORY ${work})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

if(ROUTE STREQUAL "include_path")
  run(${COMPILER} -std=c++20 -I${SOURCE}/include -I${EIGEN} ${CMAKE_CURRENT_LIST_DIR}/main.cpp
      -o consumer)
  run(${work}/consumer)
  return()
endif()

if(ROUTE STREQUAL "find_package")
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix installed)
  set(options -DCMAKE_PREFIX_PATH=${work}/installed -DCOMPONENTS=${COMPONENTS})
elseif(ROUTE STREQUAL "FetchContent")
  # A repository of the files as they are now, committed or not.
  file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/cmake ${SOURCE}/include DESTINATION ${work}/origin)
  run(git init --quiet --initial-branch=main origin)
  run(git -C origin add .)
  run(git -C origin -c user.name=test -c user.email=test@example.invalid commit --quiet -m Copy)
  set(options -DORIGIN=${work}/origin)
else()
  # This route also proves that Eigen alone is enough.
  set(options -DORIGIN=${SOURCE} -DIMPETUS_USE_XSIMD=OFF -DIMPETUS_USE_OPENMP=OFF)
endif()
run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR} -B build -G ${GENERATOR}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DROUTE=${ROUTE} ${options})
run(${CMAKE_COMMAND} --build build)
run(${work}/build/consumer)
