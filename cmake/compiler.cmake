# Refuses an older compiler here, where the cause is plain, and not in the middle of the build.
if((CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "Spool needs GCC 16 or Clang 22, but ${CMAKE_CXX_COMPILER} is version "
    "${CMAKE_CXX_COMPILER_VERSION}. Delete ${CMAKE_BINARY_DIR}, and name a newer compiler in CXX.")
endif()

# Spool has no C++ modules, and looking for them preprocesses every source twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
