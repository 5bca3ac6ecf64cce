# Installs BUILD_DIR, then builds and runs programs against that, through CMake and pkg-config.
include("${CMAKE_CURRENT_LIST_DIR}/support.cmake")

# Naming the component spares the manifest of a real installation.
run("${CMAKE_COMMAND}" --install "${BUILD_DIR}" --component Unspecified --prefix "${WORK_DIR}/first")
# The package must work wherever it is moved to.
set(prefix "${WORK_DIR}/moved prefix")
file(RENAME "${WORK_DIR}/first" "${prefix}")

file(GLOB_RECURSE installed LIST_DIRECTORIES true RELATIVE "${prefix}" "${prefix}/*")
check_lacks("${installed};" "/(kernels|internal)[/;]|\\.cpp;")

if(HAS_MNIST)
  run("${prefix}/bin/spool-mnist" --help)
  check_matches("${output}" "--epochs")
endif()

configure(tests/package/project outside "-Dspool_ROOT=${prefix}" "-DCMAKE_CXX_FLAGS=${FLAGS}")
run("${CMAKE_COMMAND}" --build outside)
run(outside/outside)
if(HAS_ONNX)
  run(outside/outside_onnx)
endif()

configure(examples/starter starter "-Dspool_ROOT=${prefix}"
  "-DCMAKE_EXE_LINKER_FLAGS=${FLAGS} $ENV{LDFLAGS}"
  ${without_flags})
check_compilation(starter main.cpp "moved prefix/include" "${forced_flag}")
run("${CMAKE_COMMAND}" --build starter)
run(starter/starter)
check_matches("${output}" "test accuracy: 0\\.9")

if(PKG_CONFIG)
  set(ENV{PKG_CONFIG_PATH} "${prefix}/${LIB_DIR}/pkgconfig")
  run("${PKG_CONFIG}" --cflags --libs spool-distributed)
  separate_arguments(flags UNIX_COMMAND "${FLAGS} $ENV{LDFLAGS} ${output}")
  run("${COMPILER}" -std=c++23 "${SOURCE_DIR}/tests/package/project/main.cpp" ${flags}
    "-Wl,-rpath,${prefix}/${LIB_DIR}" -o plain)
  run(./plain)
endif()
file(REMOVE_RECURSE "${WORK_DIR}")
