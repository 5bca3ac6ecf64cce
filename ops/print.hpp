#pragma once

#include <iosfwd>
#include <spool/autograd/tensor.hpp>

namespace spool {

/// Prints the elements in nested brackets. Past 1,000 of them, only the ends of each axis show.
std::ostream& operator<<(std::ostream& stream, const Tensor& x);

}  // namespace spool
