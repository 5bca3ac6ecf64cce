#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// Sets element i of the contiguous vector `out` to start + (first + i) * step, computed in double.
void fill_steps(const Array& out, double start, double step, int64_t first = 0);

/// The same in int64, where the product may wrap around on the way to a sum that fits.
void fill_steps(const Array& out, int64_t start, int64_t step);

}  // namespace spool::kernels
