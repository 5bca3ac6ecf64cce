# Checks what add_subdirectory(spool) does to a project. Building it all again would take minutes.
include("${CMAKE_CURRENT_LIST_DIR}/support.cmake")

configure(tests/package/parent parent "-DSPOOL_SOURCE=${SOURCE_DIR}" -DSPOOL_MPI=OFF ${without_flags})
check_compilation(parent main.cpp "spool/include" "${forced_flag}")
check_compilation(parent micro_kernel.cpp " -O3 .*-fno-fast-math" " -Werror")

file(READ "${WORK_DIR}/parent/compile_commands.json" commands)
check_lacks("${commands}" "_test\\.cpp|xor\\.cpp|workloads\\.cpp")
file(STRINGS "${WORK_DIR}/parent/CMakeCache.txt" build_type REGEX "^CMAKE_BUILD_TYPE:")
check_matches("${build_type}" "=$")

run("${CMAKE_COMMAND}" --install parent --prefix prefix)
file(GLOB_RECURSE installed "${WORK_DIR}/prefix/*")
check_lacks("${installed}" ".+")
file(REMOVE_RECURSE "${WORK_DIR}")
