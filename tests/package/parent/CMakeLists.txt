cmake_minimum_required(VERSION 4.4)
project(parent LANGUAGES CXX)

add_subdirectory("${SPOOL_SOURCE}" spool)
add_executable(parent ../project/main.cpp)
target_link_libraries(parent PRIVATE spool::spool)
