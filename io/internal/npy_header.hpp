#pragma once

// What precedes the elements in a .npy file, whether alone or within a .npz.

#include <spool/io/internal/archive.hpp>

namespace spool::io {

/// Writes a header and then the elements, row-major. NumPy has no bfloat16, so that becomes
/// float32.
void write_npy_array(std::streambuf& file, const Array& array);

/// Reads a header. The entry has no name, and its position is the header's length.
Entry read_npy_header(Stream& stream);

}  // namespace spool::io
