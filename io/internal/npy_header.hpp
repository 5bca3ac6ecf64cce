#pragma once

// What precedes the elements in a .npy file, whether alone or within a .npz.

#include <spool/io/internal/archive.hpp>

namespace spool::io {

/// The dtype in which NumPy gets `dtype`. It has no bfloat16, and float32 holds that exactly.
constexpr DType npy_dtype(DType dtype) { return dtype == DType::BFloat16 ? DType::Float32 : dtype; }

/// The header for `array`'s elements in row-major order, as npy_dtype().
std::string npy_header(const Array& array);

/// Reads a header. The entry has no name, and its position is the header's length.
Entry read_npy_header(Stream& stream);

}  // namespace spool::io
