# Defines spool::distributed, which holds distributed::init() and is all that links MPI. Without MPI
# it still exists, and its programs run as one rank.
option(SPOOL_MPI "Train on several ranks, if MPI is installed" ON)
if(SPOOL_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI QUIET COMPONENTS CXX)
endif()

if(MPI_CXX_FOUND)
  add_library(spool_distributed train/internal/mpi/present.cpp)
  # The installed package names the libraries themselves, so finding it never looks for MPI.
  target_link_libraries(spool_distributed PRIVATE
    $<BUILD_INTERFACE:MPI::MPI_CXX> "$<INSTALL_INTERFACE:${MPI_CXX_LIBRARIES}>")
else()
  message(STATUS "Leaving out training on several ranks, which needs libopenmpi-dev")
  add_library(spool_distributed train/internal/mpi/absent.cpp)
endif()
add_library(spool::distributed ALIAS spool_distributed)
spool_enable_warnings(spool_distributed)
set_target_properties(spool_distributed PROPERTIES
  EXPORT_NAME distributed
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(spool_distributed PUBLIC spool PRIVATE fmt::fmt)
install(TARGETS spool_distributed EXPORT spool-targets)
