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

add_library(spool ${sources})
add_library(spool::spool ALIAS spool)
spool_enable_warnings(spool)
set_target_properties(spool PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(spool PUBLIC cxx_std_20)
target_include_directories(spool PUBLIC
  "$<BUILD_INTERFACE:${SPOOL_INCLUDE_DIR}>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(spool PRIVATE
  OpenMP::OpenMP_CXX hwy::hwy fmt::fmt spdlog::spdlog ZLIB::ZLIB
  $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:cereal::cereal>)
target_link_libraries(spool PRIVATE
  PNG::PNG JPEG::JPEG ${EXIF_LIBRARY} ${CSV_LIBRARY} ${UTF8PROC_LIBRARY} ${ZIP_LIBRARY}
  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_link_libraries(spool PRIVATE ${ISAL_LIBRARY})
include(cmake/report_page.cmake)

target_compile_options(spool PRIVATE
  # Kernels say where they fuse a multiply and an add, so results do not depend on the optimiser.
  -ffp-contract=off
  -fno-math-errno
  -fno-semantic-interposition
  -ffunction-sections
  # Vectors pass only between functions of one SIMD target, so GCC's ABI notes do not apply.
  -Wno-psabi)
target_compile_definitions(spool PRIVATE
  # A private namespace keeps our Eigen apart from a user's, which may be built with other flags.
  Eigen=SpoolEigen
  EIGEN_DONT_PARALLELIZE)

# Instrumented code is slow to optimise, so the sanitizer build does that only where tests spend
# their time.
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  list(FILTER sources INCLUDE REGEX "/(core|kernels)/")
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O1)
endif()
