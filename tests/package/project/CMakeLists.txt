cmake_minimum_required(VERSION 4.4)
project(outside LANGUAGES CXX)

find_package(spool 0.1 REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE spool::spool)
target_compile_options(outside PRIVATE -Wall -Wextra -Werror)

add_executable(outside_ranks ranks.cpp)
target_link_libraries(outside_ranks PRIVATE spool::distributed)

find_package(spool 0.1 OPTIONAL_COMPONENTS onnx)
if(spool_onnx_FOUND)
  add_executable(outside_onnx onnx.cpp)
  target_link_libraries(outside_onnx PRIVATE spool::onnx)
endif()
