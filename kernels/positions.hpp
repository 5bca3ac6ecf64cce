#pragma once

#include <span>
#include <spool/core/array.hpp>

namespace spool::kernels {

/// Whether all `values` lie in [0, `size`).
bool all_below(std::span<const int64_t> values, int64_t size);

/// The row-major positions at which the bool `mask` holds, as an int64 vector.
Array true_positions(const Array& mask);

/// Fills the row-major int64 `out` with the coordinates in `shape` of the ascending `positions`.
void unravel(const Array& out, const Array& positions, const Shape& shape);

}  // namespace spool::kernels
