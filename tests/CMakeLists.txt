find_package(doctest REQUIRED)
# Under Clang, doctest includes <ciso646>, which GCC's standard library warns about.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-cpp>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*_test.cpp" "support/*.cpp" "ops/cases/*.cpp" "peer/*.cpp")
if(NOT SPOOL_BUILD_EXAMPLES)
  list(FILTER sources EXCLUDE REGEX "/tests/examples/[^/]*$")
endif()
if(NOT (MPI_CXX_FOUND AND MPIEXEC_EXECUTABLE))
  list(FILTER sources EXCLUDE REGEX "/mpi_[^/]*$")
endif()
if(NOT TARGET spool::onnx)
  list(FILTER sources EXCLUDE REGEX "/onnx_[^/]*$")
endif()
add_executable(spool_tests ${sources})
target_link_libraries(spool_tests PRIVATE $<TARGET_NAME_IF_EXISTS:spool::onnx>)
spool_enable_warnings(spool_tests)
target_link_libraries(spool_tests PRIVATE spool::spool doctest::doctest fmt::fmt ZLIB::ZLIB Eigen3::Eigen)
target_link_libraries(spool_tests PRIVATE JPEG::JPEG)
target_include_directories(spool_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
spool_precompile(spool_tests <spool/spool.hpp> <fstream> <random> <ranges>)
# Optimising tests harder takes longer than it saves.
target_compile_options(spool_tests PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(spool_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS
  "SPOOL_TESTS_DIR=\"${CMAKE_CURRENT_SOURCE_DIR}\"")

if(SPOOL_BUILD_EXAMPLES)
  target_sources(spool_tests PRIVATE examples/workplace.cpp)
  set_property(SOURCE examples/workplace.cpp PROPERTY COMPILE_DEFINITIONS
    "SPOOL_EXAMPLES_DIR=\"$<TARGET_FILE_DIR:mnist>\"")
endif()

# One CTest entry per file, so that they run side by side.
list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
foreach(source IN LISTS sources)
  file(RELATIVE_PATH file "${CMAKE_CURRENT_SOURCE_DIR}" "${source}")
  string(REGEX REPLACE "_test\\.cpp$" "" name "${file}")
  add_test(NAME "${name}" COMMAND spool_tests "--source-file=*tests/${file}")
  set_tests_properties("${name}" PROPERTIES
    FAIL_REGULAR_EXPRESSION "test cases: +0 "
    # Threads that spin would starve the tests that run beside them.
    ENVIRONMENT OMP_WAIT_POLICY=passive)
endforeach()

add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(train/ranks)
if(NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(package)
endif()
