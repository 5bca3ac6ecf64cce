# libFuzzer targets, built only on request. See README.md.
find_program(SPOOL_FUZZ_COMPILER clang++-22)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

# This gives the targets compile commands, which is what lint needs.
file(GLOB sources CONFIGURE_DEPENDS "*.cpp")
add_library(spool_fuzz_sources OBJECT EXCLUDE_FROM_ALL ${sources})
spool_enable_warnings(spool_fuzz_sources)
target_link_libraries(spool_fuzz_sources PRIVATE spool::spool fmt::fmt ZLIB::ZLIB)

# Defines fuzz_NAME from NAME.cpp. Clang compiles the given sources of the library again, with
# coverage and sanitizers, and they take the place of their twins in the ordinary build.
function(spool_fuzz_target name)
  set(objects)
  # With AddressSanitizer the pool steps aside, so that each tensor is guarded.
  foreach(source IN LISTS ARGN ITEMS tests/fuzz/${name}.cpp tests/fuzz/driver.cpp core/internal/pool.cpp)
    string(MAKE_C_IDENTIFIER "${source}" stem)
    list(APPEND objects ${stem}.o)
    get_property(has_rule SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${stem}.o" PROPERTY GENERATED)
    if(has_rule)
      continue()
    endif()
    set(includes "$<TARGET_PROPERTY:spool,INCLUDE_DIRECTORIES>")
    add_custom_command(OUTPUT ${stem}.o DEPENDS "${PROJECT_SOURCE_DIR}/${source}" DEPFILE ${stem}.d
      COMMAND "${SPOOL_FUZZ_COMPILER}" -std=c++23 -O1 -g1 ${sanitizers}
        "-I$<JOIN:${includes},;-I>" "-D$<JOIN:$<TARGET_PROPERTY:spool,COMPILE_DEFINITIONS>,;-D>"
        -MD -MF ${stem}.d -c "${PROJECT_SOURCE_DIR}/${source}" -o ${stem}.o
      COMMAND_EXPAND_LISTS VERBATIM)
  endforeach()
  add_custom_command(OUTPUT ${name}_fuzzer DEPENDS ${objects} spool
    COMMAND "${SPOOL_FUZZ_COMPILER}" ${sanitizers} ${objects} $<TARGET_FILE:spool>
      $<TARGET_FILE:hwy::hwy> $<TARGET_FILE:spdlog::spdlog> $<TARGET_FILE:fmt::fmt>
      ${OpenMP_CXX_LIBRARIES} ${PNG_LIBRARIES} ${JPEG_LIBRARIES} ${SPOOL_PLAIN_LIBRARIES}
      ${ZLIB_LIBRARIES} -o ${name}_fuzzer
    VERBATIM)
  add_custom_target(fuzz_${name} DEPENDS ${name}_fuzzer)
endfunction()

set(tensor_files io/save.cpp io/internal/archive.cpp io/internal/elements.cpp
  tests/fuzz/no_checksum.cpp)
spool_fuzz_target(spool ${tensor_files} io/internal/spool_format.cpp)
spool_fuzz_target(safetensors ${tensor_files} io/internal/safetensors_format.cpp)
spool_fuzz_target(npy ${tensor_files} io/internal/npy_header.cpp io/internal/npy_format.cpp)
spool_fuzz_target(npz ${tensor_files} io/internal/npy_header.cpp io/internal/npz_format.cpp)
spool_fuzz_target(events train/internal/event_file.cpp)
spool_fuzz_target(idx data/idx.cpp)
spool_fuzz_target(cifar data/cifar.cpp data/internal/input_file.cpp)
spool_fuzz_target(image data/image.cpp data/internal/png.cpp data/internal/jpeg.cpp
  data/internal/resample.cpp)
spool_fuzz_target(text data/text.cpp data/strings.cpp data/table_encoding.cpp
  data/internal/unicode.cpp)
spool_fuzz_target(csv data/csv.cpp data/internal/cells.cpp data/internal/column_survey.cpp
  data/internal/csv_file.cpp data/internal/csv_layout.cpp data/internal/csv_rows.cpp
  data/internal/fit_encoding.cpp data/internal/row_encoder.cpp data/internal/unicode.cpp)
