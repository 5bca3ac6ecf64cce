# Within another project, Spool is built as an installed copy would be. None of this reaches that
# project's own targets.
option(SPOOL_OPTIMIZE "Optimise Spool whatever the build type" ON)
if(SPOOL_OPTIMIZE)
  add_compile_options(-O3 -DNDEBUG)
endif()

# NaN and infinity must propagate, also under a parent's -ffast-math or -Ofast.
add_compile_options(-fno-fast-math)

# Spool's sources reuse private names, and mark no symbol for export.
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_CXX_VISIBILITY_PRESET default)
