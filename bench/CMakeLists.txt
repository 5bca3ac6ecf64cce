find_package(CLI11 REQUIRED)

add_library(spool_workloads STATIC workloads.cpp random_models.cpp)
spool_enable_warnings(spool_workloads)
target_include_directories(spool_workloads PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(spool_workloads PUBLIC spool::spool)

add_executable(spool_bench main.cpp peak.cpp)
spool_enable_warnings(spool_bench)
target_link_libraries(spool_bench PRIVATE spool_workloads CLI11::CLI11 hwy::hwy)
# Optimising CLI11 harder only slows the build.
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

# A program of one file, which drives the workloads and links any further arguments.
function(spool_add_driver name source)
  add_executable(${name} ${source})
  spool_enable_warnings(${name})
  target_link_libraries(${name} PRIVATE spool_workloads ${ARGN})
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

spool_add_driver(spool_trace trace.cpp)
spool_add_driver(spool_exchange exchange.cpp)
spool_add_driver(spool_loader loader.cpp)
spool_add_driver(spool_scaling scaling.cpp spool::distributed)
if(TARGET spool::onnx)
  spool_add_driver(spool_onnx_peer onnx.cpp spool::onnx)
endif()

add_subdirectory(ops)
