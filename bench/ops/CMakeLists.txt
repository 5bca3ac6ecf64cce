add_executable(spool_bench_ops main.cpp cases.cpp inputs.cpp)
spool_enable_warnings(spool_bench_ops)
target_link_libraries(spool_bench_ops PRIVATE spool::spool CLI11::CLI11 fmt::fmt)
target_compile_options(spool_bench_ops PRIVATE $<$<CONFIG:Release>:-O1>)

add_executable(spool_bench_tiny tiny.cpp)
spool_enable_warnings(spool_bench_tiny)
target_link_libraries(spool_bench_tiny PRIVATE spool::spool)
add_dependencies(spool_bench_ops spool_bench_tiny)
