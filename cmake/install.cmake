# Installs the library, its public headers and the package that find_package(spool) loads.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/spool")
set(public_layers ${SPOOL_LAYERS})
list(REMOVE_ITEM public_layers kernels)

install(TARGETS spool EXPORT spool-targets)
install(FILES spool.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/spool")
install(DIRECTORY ${public_layers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/spool"
  FILES_MATCHING PATTERN "*.hpp" PATTERN internal EXCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")

install(EXPORT spool-targets NAMESPACE spool:: DESTINATION "${package_dir}")
write_basic_package_version_file(spool-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/spool-config.cmake "${PROJECT_BINARY_DIR}/spool-config-version.cmake"
  DESTINATION "${package_dir}")
