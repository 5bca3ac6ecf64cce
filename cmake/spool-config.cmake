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
