# Installs BUILD_DIR under WORK_DIR, then builds and runs project/ against that with COMPILER and
# FLAGS.
function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY "${WORK_DIR}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE "${WORK_DIR}")
file(MAKE_DIRECTORY "${WORK_DIR}")
# Naming the component spares the manifest of a real installation.
run("${CMAKE_COMMAND}" --install "${BUILD_DIR}" --component Unspecified --prefix "${WORK_DIR}/first")
# The package must work wherever it is moved to.
set(prefix "${WORK_DIR}/moved prefix")
file(RENAME "${WORK_DIR}/first" "${prefix}")

file(GLOB_RECURSE private LIST_DIRECTORIES true RELATIVE "${prefix}" "${prefix}/*")
list(FILTER private INCLUDE REGEX "/(kernels|internal)(/|$)|\\.cpp$")
if(private)
  message(FATAL_ERROR "Private files were installed: ${private}")
endif()

run("${CMAKE_COMMAND}" -S "${CMAKE_CURRENT_LIST_DIR}/project" -B outside -G "${GENERATOR}"
  "-Dspool_ROOT=${prefix}" "-DCMAKE_CXX_COMPILER=${COMPILER}" "-DCMAKE_CXX_FLAGS=${FLAGS}")
run("${CMAKE_COMMAND}" --build outside)
run("${WORK_DIR}/outside/outside")
if(HAS_ONNX)
  run("${WORK_DIR}/outside/outside_onnx")
endif()
file(REMOVE_RECURSE "${WORK_DIR}")
