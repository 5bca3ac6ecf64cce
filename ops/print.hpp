#pragma once

#include <iosfwd>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// Prints `x` as NumPy's `print` does: in aligned columns, on lines of 75 characters, with at most
/// 8 decimals. Past 1,000 elements, only the ends of each axis show.
std::ostream& operator<<(std::ostream& stream, const Tensor& x);

}  // namespace spool
