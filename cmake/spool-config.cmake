# Loaded by find_package(spool); defines spool::spool.
include(CMakeFindDependencyMacro)

# What the library links. Its headers include none of these.
find_dependency(OpenMP COMPONENTS CXX)
find_dependency(hwy)
find_dependency(fmt)
find_dependency(spdlog)
find_dependency(ZLIB)
find_dependency(PNG)
find_dependency(JPEG)

include("${CMAKE_CURRENT_LIST_DIR}/spool-targets.cmake")

if(onnx IN_LIST spool_FIND_COMPONENTS)
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/spool-onnx-targets.cmake")
    find_dependency(Protobuf)
    include("${CMAKE_CURRENT_LIST_DIR}/spool-onnx-targets.cmake")
    set(spool_onnx_FOUND TRUE)
  elseif(spool_FIND_REQUIRED_onnx)
    set(spool_FOUND FALSE)
    set(spool_NOT_FOUND_MESSAGE "This Spool was built without its onnx component.")
  endif()
endif()
