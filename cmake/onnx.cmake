# Defines spool::onnx, if ONNX's schema and protobuf are installed. It is a library of its own, so
# that other programs link neither.
option(SPOOL_ONNX "Build ONNX import and export, if what they need is installed" ON)
if(NOT SPOOL_ONNX)
  return()
endif()

# Debian's package file for ONNX names libraries that it does not ship, so it cannot be loaded.
find_path(SPOOL_ONNX_INCLUDE_DIR onnx/onnx_pb.h)
find_library(SPOOL_ONNX_SCHEMA onnx_proto)
# Only protobuf's own package file knows that its newer releases need Abseil. Debian ships none.
foreach(mode CONFIG MODULE)
  find_package(Protobuf QUIET ${mode})
  if(Protobuf_FOUND)
    set(SPOOL_PROTOBUF_MODE ${mode})
    break()
  endif()
endforeach()
if(NOT (SPOOL_ONNX_INCLUDE_DIR AND SPOOL_ONNX_SCHEMA AND Protobuf_FOUND))
  message(STATUS "Leaving out ONNX import and export, which need libonnx-dev and libprotobuf-dev")
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS "io/internal/onnx/*.cpp")
spool_add_library(spool_onnx onnx ${sources})
target_link_libraries(spool_onnx
  PUBLIC spool
  PRIVATE fmt::fmt "${SPOOL_ONNX_SCHEMA}" protobuf::libprotobuf)
target_include_directories(spool_onnx SYSTEM PRIVATE "${SPOOL_ONNX_INCLUDE_DIR}")
target_compile_definitions(spool_onnx INTERFACE SPOOL_HAS_ONNX PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
spool_precompile(spool_onnx <spool/spool.hpp> <ranges> <fmt/core.h>)
# The time is spent in the ops, and optimising the mappings harder only slows the build.
target_compile_options(spool_onnx PRIVATE $<$<CONFIG:Release>:-O1>)
