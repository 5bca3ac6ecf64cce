# Each NAME_test.cmake uses Spool from a project of its own, with this build's compiler and flags.
function(spool_package_test name)
  add_test(NAME package/${name} COMMAND "${CMAKE_COMMAND}" ${ARGN}
    "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}" "-DWORK_DIR=${CMAKE_CURRENT_BINARY_DIR}/${name}"
    "-DGENERATOR=${CMAKE_GENERATOR}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DFLAGS=${CMAKE_CXX_FLAGS}"
    "-DPREFIX_PATH=$<JOIN:${CMAKE_PREFIX_PATH},:>"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.cmake")
  set_tests_properties(package/${name} PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()

spool_package_test(subproject)
if(SPOOL_INSTALL)
  find_package(PkgConfig QUIET)
  spool_package_test(install "-DBUILD_DIR=${PROJECT_BINARY_DIR}" "-DLIB_DIR=${CMAKE_INSTALL_LIBDIR}"
    "-DPKG_CONFIG=${PKG_CONFIG_EXECUTABLE}" "-DHAS_MNIST=${SPOOL_BUILD_EXAMPLES}"
    "-DHAS_ONNX=$<TARGET_EXISTS:spool::onnx>")
endif()
