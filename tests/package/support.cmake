# What the tests of this folder share. They work in an empty WORK_DIR.
file(REMOVE_RECURSE "${WORK_DIR}")
file(MAKE_DIRECTORY "${WORK_DIR}")
if(PREFIX_PATH)
  set(ENV{CMAKE_PREFIX_PATH} "${PREFIX_PATH}")
endif()

# Runs a command that must succeed, and sets `output` to what it printed.
function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY "${WORK_DIR}" COMMAND_ERROR_IS_FATAL ANY
    OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(configure source build)
  run("${CMAKE_COMMAND}" -S "${SOURCE_DIR}/${source}" -B ${build} -G "${GENERATOR}"
    "-DCMAKE_CXX_COMPILER=${COMPILER}" ${ARGN})
endfunction()

function(check_matches text pattern)
  if(NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "Expected ${pattern} in: ${text}")
  endif()
endfunction()

function(check_lacks text pattern)
  if(text MATCHES "${pattern}")
    message(FATAL_ERROR "Did not expect ${CMAKE_MATCH_0} in: ${text}")
  endif()
endfunction()

# Checks how the project in `build` compiles the source whose path ends in `file`.
function(check_compilation build file has lacks)
  file(STRINGS "${WORK_DIR}/${build}/compile_commands.json" command REGEX "\"command\".*${file}")
  check_matches("${command}" "${has}")
  check_lacks("${command}" "${lacks}")
endfunction()

# Configures a project so that any flag in its commands must have come from Spool.
set(without_flags -DCMAKE_CXX_FLAGS= -DCMAKE_BUILD_TYPE= -DCMAKE_CXX_SCAN_FOR_MODULES=OFF
  -DCMAKE_EXPORT_COMPILE_COMMANDS=ON)

# Any flag that would change how a user's own code is optimised, checked or preprocessed.
set(forced_flag " -[OWDfm][^ ]*")
