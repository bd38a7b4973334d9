# The component mpi: the target impetus::mpi, for <impetus/parallel/mpi.hpp>.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX GLOBAL)
if(NOT TARGET impetus::mpi)
  add_library(impetus::mpi INTERFACE IMPORTED GLOBAL)
  target_link_libraries(impetus::mpi INTERFACE impetus::impetus MPI::MPI_CXX)
endif()
