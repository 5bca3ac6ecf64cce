#pragma once

// Moves elements between files and arrays of any strides, a piece at a time, so that no format
// needs a whole copy of a tensor.

#include <spool/core/array.hpp>
#include <streambuf>

namespace spool::io {

/// How a file stores each element of a tensor.
struct Encoding {
  DType dtype = DType::Float32;  ///< What it is loaded as, which is wider for some integers.
  int64_t bytes = size_of(dtype);
  bool is_unsigned = false;  ///< An unsigned integer that is loaded as a signed one.
  bool big_endian = false;

  /// Whether some bit patterns stand for no value of `dtype`.
  bool can_be_invalid() const { return dtype == DType::Bool || (is_unsigned && bytes == 8); }
};

/// The stored bytes of one tensor, from first to last.
class Stream {
 public:
  virtual ~Stream() = default;
  /// Throws unless there are that many.
  virtual void read(void* to, int64_t bytes) = 0;
  /// Follows the last read, and throws if the bytes fail their checksum.
  virtual void finish() {}
};

/// Fills `to`, in row-major order, with the next elements of `stream`, converted to its dtype.
void read_elements(Stream& stream, const Encoding& encoding, const Array& to);

/// Writes the elements of `array` in row-major order, as `dtype`.
void write_elements(std::streambuf& file, const Array& array, DType dtype);

}  // namespace spool::io
