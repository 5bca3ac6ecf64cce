cmake_minimum_required(VERSION 4.4)
project(spool VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Train neural networks on CPUs")

include(cmake/compiler.cmake)

option(SPOOL_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(SPOOL_BUILD_EXAMPLES "Build the examples and the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(SPOOL_INSTALL "Install Spool with the project" ${PROJECT_IS_TOP_LEVEL})
option(SPOOL_WERROR "Treat warnings in Spool's own sources as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
else()
  include(cmake/subproject.cmake)
endif()

# A layer includes only the layers before it.
set(SPOOL_LAYERS core kernels autograd ops nn optim io data train)

include(third_party/dependencies.cmake)
include(cmake/targets.cmake)
include(cmake/library.cmake)
include(cmake/distributed.cmake)
include(cmake/onnx.cmake)

if(SPOOL_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()

if(SPOOL_INSTALL)
  include(cmake/install.cmake)
endif()
if(SPOOL_INSTALL AND PROJECT_IS_TOP_LEVEL)
  include(cmake/packages.cmake)
endif()

if(SPOOL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
