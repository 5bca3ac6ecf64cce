# Defines spool::spool from every source file in the layers.

# Links make <spool/ops/...> resolve in the tree as it does once installed.
set(SPOOL_INCLUDE_DIR "${PROJECT_BINARY_DIR}/include")
file(MAKE_DIRECTORY "${SPOOL_INCLUDE_DIR}/spool")
foreach(entry IN LISTS SPOOL_LAYERS ITEMS spool.hpp)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${entry}" "${SPOOL_INCLUDE_DIR}/spool/${entry}" SYMBOLIC)
endforeach()

list(TRANSFORM SPOOL_LAYERS APPEND "/*.cpp" OUTPUT_VARIABLE source_patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_patterns})
list(FILTER sources EXCLUDE REGEX "/(io/internal/onnx|train/internal/mpi)/")

spool_add_library(spool spool ${sources})
target_compile_features(spool PUBLIC cxx_std_23)
target_include_directories(spool PUBLIC "$<BUILD_INTERFACE:${SPOOL_INCLUDE_DIR}>")
target_include_directories(spool SYSTEM PRIVATE ${SPOOL_PLAIN_INCLUDE_DIRS})
target_link_libraries(spool PRIVATE
  OpenMP::OpenMP_CXX hwy::hwy fmt::fmt spdlog::spdlog ZLIB::ZLIB PNG::PNG JPEG::JPEG
  ${SPOOL_PLAIN_LIBRARIES}
  # These are headers only, so users of the installed library do without them.
  $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:cereal::cereal>
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
include(cmake/report_page.cmake)

target_compile_options(spool PRIVATE
  # Kernels say where they fuse a multiply and an add, so results do not depend on the optimiser.
  -ffp-contract=off
  -fno-math-errno
  -fno-semantic-interposition
  -ffunction-sections
  # Vectors pass only between functions of one SIMD target, so GCC's ABI notes do not apply.
  -Wno-psabi
  # These copies of loops, for cases that the kernels tell apart themselves, would be a tenth of
  # every program.
  $<$<CXX_COMPILER_ID:GNU>:-fno-unswitch-loops -fno-version-loops-for-strides
    --param=vect-epilogues-nomask=0>)
target_compile_definitions(spool PRIVATE
  # A private namespace keeps our Eigen apart from a user's, which may be built with other flags.
  Eigen=SpoolEigen
  EIGEN_DONT_PARALLELIZE)

spool_precompile(spool <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <format>
  <functional> <map> <memory> <numeric> <optional> <ranges> <span> <string> <vector> <fmt/core.h>)

file(GLOB_RECURSE loop_sources core/*.cpp kernels/*.cpp data/*.cpp)
list(REMOVE_ITEM sources ${loop_sources})
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  # Instrumented code is slow to optimise, so that is done only where tests spend their time.
  set_source_files_properties(${loop_sources} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND (CMAKE_BUILD_TYPE STREQUAL "Release" OR SPOOL_OPTIMIZE))
  # The other layers leave their loops to the kernels, so -O3 would only make programs larger.
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O2)
endif()
