#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// For each row along the last axis of the real array `x`, the int64 positions of the first `count`
/// elements in sorted order. Ties keep their order, and NaN is larger than any number.
Array sorted_positions(const Array& x, int64_t count, bool descending);

}  // namespace spool::kernels
