# Warnings for Spool's own targets. They are private, so users inherit none.
function(spool_enable_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra $<$<BOOL:${SPOOL_WERROR}>:-Werror>)
endfunction()

# Parses the given headers once for all of `target`. A compiler cache saves more, and works only
# without that.
function(spool_precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE ${ARGN})
  endif()
endfunction()

# Defines the library `target` from the remaining arguments. Users know it as spool::`name`.
function(spool_add_library target name)
  add_library(${target} ${ARGN})
  add_library(spool::${name} ALIAS ${target})
  spool_enable_warnings(${target})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name}
    POSITION_INDEPENDENT_CODE ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  # Another project builds only the libraries that it links.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT SPOOL_INSTALL)
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()
