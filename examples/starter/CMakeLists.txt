# Copy this folder to start a project of your own. Once Spool is installed:
#   cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build && build/starter
cmake_minimum_required(VERSION 4.4)
project(starter LANGUAGES CXX)

find_package(spool 0.1 REQUIRED)

add_executable(starter main.cpp)
target_link_libraries(starter PRIVATE spool::spool)
