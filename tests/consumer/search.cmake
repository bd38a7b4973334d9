# Installs impetus as the manual says, and has outside projects search for it on machines that lack things.
set(work ${BUILD}/consumers/search)
file(REMOVE_RECURSE ${work})
set(cmake ${CMAKE_COMMAND} -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER})
execute_process(COMMAND ${cmake} -S ${SOURCE} -B ${work}/own --no-warn-unused-cli -DCMAKE_DISABLE_FIND_PACKAGE_doctest=ON
                        -DFETCHCONTENT_FULLY_DISCONNECTED=ON OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} --install ${work}/own --prefix ${work}/installed OUTPUT_QUIET
                COMMAND_ERROR_IS_FATAL ANY)

# `right` is impetus_FOUND, impetus_mpi_FOUND and whether there is a target impetus::mpi.
function(search arguments right)
  file(WRITE ${work}/CMakeLists.txt "cmake_minimum_required(VERSION 3.25)\nproject(outside CXX)\n"
       "find_package(impetus QUIET ${arguments})\nset(has_target 0)\nif(TARGET impetus::mpi)\nset(has_target 1)\nendif()\n"
       [[message("found ${impetus_FOUND},${impetus_mpi_FOUND},${has_target} path [${CMAKE_MODULE_PATH}]")]])
  execute_process(COMMAND ${cmake} --fresh -S ${work} -B ${work}/build -DCMAKE_PREFIX_PATH=${work}/installed ${ARGN}
                  OUTPUT_QUIET ERROR_VARIABLE said)
  if(NOT said MATCHES "found ${right} path \\[\\]")
    message(SEND_ERROR "find_package(impetus ${arguments}) with ${ARGN} should give ${right}, but said: ${said}")
  endif()
endfunction()

search("OPTIONAL_COMPONENTS mpi" "1,FALSE,0" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
search("COMPONENTS mpi" "0,FALSE,0" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON)
if(HAS_MPI)
  search("OPTIONAL_COMPONENTS mpi" "1,TRUE,1")
endif()

# The only Eigen is too old.
include(CMakePackageConfigHelpers)
file(WRITE ${work}/old/share/eigen3/Eigen3Config.cmake "add_library(Eigen3::Eigen INTERFACE IMPORTED)\n")
write_basic_package_version_file(${work}/old/share/eigen3/Eigen3ConfigVersion.cmake VERSION 3.3.9
                                 COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
search("" "0,,0" -DEigen3_ROOT=${work}/old -DCMAKE_FIND_ROOT_PATH=${work} -DCMAKE_FIND_ROOT_PATH_MODE_PACKAGE=ONLY)
