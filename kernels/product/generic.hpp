#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// c = a b for integers, which wrap around, and for complex numbers. c is row-major, and the
/// leading axes of a and b broadcast to its own.
void generic_matmul(const Array& c, const Array& a, const Array& b);

}  // namespace spool::kernels
