# Installs the libraries, their public headers and spool-mnist, with the files that describe them to
# find_package(spool) and to pkg-config.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/spool")
set(pc_dir "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# Builds what is installed, and no test or other example.
add_custom_target(spool_installed)

# Paths in what is installed are relative, so that it works wherever it is moved to.
file(RELATIVE_PATH lib_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH include_from_lib "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")

function(spool_install_target target)
  set_property(TARGET ${target} PROPERTY INSTALL_RPATH_USE_LINK_PATH ON)
  if(BUILD_SHARED_LIBS)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
  endif()
  install(TARGETS ${target} ${ARGN} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  add_dependencies(spool_installed ${target})
endfunction()

# LINKS is what the library needs if it is static. The rest goes to pkg-config as it is.
function(spool_install_library target)
  cmake_parse_arguments(pc "" "EXPORT;REQUIRES;CFLAGS" LINKS ${ARGN})
  spool_install_target(${target} EXPORT ${pc_EXPORT})
  if(BUILD_SHARED_LIBS)
    set(pc_LINKS "")
  endif()
  list(JOIN pc_LINKS " " pc_LINKS)
  string(REPLACE "_" "-" pc_NAME ${target})
  configure_file(cmake/spool.pc.in ${pc_NAME}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${pc_NAME}.pc" DESTINATION "${pc_dir}")
endfunction()

list(TRANSFORM SPOOL_LINKED_NAMES PREPEND -l OUTPUT_VARIABLE links)
list(APPEND links ${OpenMP_CXX_FLAGS}) # Only the compiler knows where its runtime lies.
spool_install_library(spool EXPORT spool-targets LINKS ${links})
spool_install_library(spool_distributed EXPORT spool-targets REQUIRES spool LINKS ${MPI_CXX_LIBRARIES})
install(EXPORT spool-targets NAMESPACE spool:: DESTINATION "${package_dir}")

# Apart, so that only a project that asks for this component needs protobuf.
if(TARGET spool_onnx)
  spool_install_library(spool_onnx EXPORT spool-onnx-targets REQUIRES spool CFLAGS -DSPOOL_HAS_ONNX
    LINKS ${SPOOL_ONNX_SCHEMA} -lprotobuf)
  install(EXPORT spool-onnx-targets NAMESPACE spool:: DESTINATION "${package_dir}")
endif()

configure_file(cmake/spool-config.cmake.in spool-config.cmake @ONLY)
write_basic_package_version_file(spool-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/spool-config.cmake"
  "${PROJECT_BINARY_DIR}/spool-config-version.cmake" DESTINATION "${package_dir}")

set(public_layers ${SPOOL_LAYERS})
list(REMOVE_ITEM public_layers kernels)
install(FILES spool.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/spool")
install(DIRECTORY ${public_layers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/spool"
  FILES_MATCHING PATTERN "*.hpp" PATTERN internal EXCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")

if(SPOOL_BUILD_EXAMPLES)
  add_executable(spool-mnist $<TARGET_OBJECTS:mnist>)
  target_link_libraries(spool-mnist PRIVATE spool::distributed $<TARGET_NAME_IF_EXISTS:spool::onnx>)
  spool_install_target(spool-mnist)
endif()
