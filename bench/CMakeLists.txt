find_package(CLI11 REQUIRED)

add_library(spool_workloads STATIC workloads.cpp random_models.cpp)
spool_enable_warnings(spool_workloads)
target_include_directories(spool_workloads PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(spool_workloads PUBLIC spool::spool)

add_executable(spool_bench main.cpp peak.cpp)
spool_enable_warnings(spool_bench)
target_link_libraries(spool_bench PRIVATE spool_workloads CLI11::CLI11 fmt::fmt hwy::hwy)
# Optimising CLI11 harder only slows the build.
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(spool_trace trace.cpp)
spool_enable_warnings(spool_trace)
target_link_libraries(spool_trace PRIVATE spool_workloads fmt::fmt)
target_compile_options(spool_trace PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(spool_exchange exchange.cpp)
spool_enable_warnings(spool_exchange)
target_link_libraries(spool_exchange PRIVATE spool_workloads)
target_compile_options(spool_exchange PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(spool_scaling scaling.cpp)
spool_enable_warnings(spool_scaling)
target_link_libraries(spool_scaling PRIVATE spool_workloads spool::distributed fmt::fmt)
target_compile_options(spool_scaling PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(spool_loader loader.cpp)
spool_enable_warnings(spool_loader)
target_link_libraries(spool_loader PRIVATE spool_workloads)
target_compile_options(spool_loader PRIVATE $<$<CONFIG:Release>:-O1>)

if(TARGET spool::onnx)
  add_executable(spool_onnx_peer onnx.cpp)
  spool_enable_warnings(spool_onnx_peer)
  target_link_libraries(spool_onnx_peer PRIVATE spool_workloads spool::onnx)
  target_compile_options(spool_onnx_peer PRIVATE $<$<CONFIG:Release>:-O1>)
endif()

add_subdirectory(ops)
