# Defines spool::distributed, which holds distributed::init() and is all that links MPI. Without MPI
# it still exists, and its programs run as one rank.
option(SPOOL_MPI "Train on several ranks, if MPI is installed" ON)
if(SPOOL_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

if(MPI_CXX_FOUND)
  spool_add_library(spool_distributed distributed train/internal/mpi/present.cpp)
  # The installed package names the libraries themselves, so finding it never looks for MPI.
  target_link_libraries(spool_distributed PRIVATE
    $<BUILD_INTERFACE:MPI::MPI_CXX> "$<INSTALL_INTERFACE:${MPI_CXX_LIBRARIES}>")
else()
  message(STATUS "Leaving out training on several ranks, which needs libopenmpi-dev")
  spool_add_library(spool_distributed distributed train/internal/mpi/absent.cpp)
endif()
target_link_libraries(spool_distributed PUBLIC spool PRIVATE fmt::fmt)
