find_package(CLI11 REQUIRED)

# Each NAME.cpp is a program, which `./run NAME` builds and runs.
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  spool_enable_warnings(${name})
  target_link_libraries(${name} PRIVATE spool::spool CLI11::CLI11)
  # The time is spent in the library, and optimising CLI11 harder only slows the build.
  target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
target_link_libraries(mnist PRIVATE spool::distributed)
