#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Copies the upper or lower triangles of the matrices in `x`, up to and with `diagonal`, and
/// zeroes the rest of `out`. Both arrays are row-major and not empty.
/// `out` may be `x`.
void copy_triangle(const Array& out, const Array& x, int64_t diagonal, bool upper);

}  // namespace spool::kernels
