# The program that the mpi_ tests start as several ranks.
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_executable(spool_ranks ${sources} ../../support/checks.cpp ../../support/files.cpp)
spool_enable_warnings(spool_ranks)
target_link_libraries(spool_ranks PRIVATE spool::distributed doctest::doctest fmt::fmt ZLIB::ZLIB)
target_include_directories(spool_ranks PRIVATE "${PROJECT_SOURCE_DIR}/tests")
spool_precompile(spool_ranks <spool/spool.hpp>)
target_compile_options(spool_ranks PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(spool_ranks PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  "SPOOL_TESTS_DIR=\"${PROJECT_SOURCE_DIR}/tests\"")

add_dependencies(spool_tests spool_ranks)
set_property(SOURCE ../mpi_test.cpp ../../examples/mpi_mnist_test.cpp TARGET_DIRECTORY spool_tests
  PROPERTY COMPILE_DEFINITIONS
  "SPOOL_MPIRUN=\"${MPIEXEC_EXECUTABLE}\"" "SPOOL_RANKS=\"$<TARGET_FILE:spool_ranks>\""
  "SPOOL_MNIST=\"${PROJECT_BINARY_DIR}/examples/mnist\"")
