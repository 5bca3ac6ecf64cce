#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// The most rows that `few` may have.
inline constexpr int64_t kMostDotRows = 4;

/// c = few * transpose(many), for matrices whose rows are contiguous. With so few rows, packing
/// `many` for the micro-kernel would cost more than the product.
/// If `many` is one part of a longer sweep, `elements_in_all` tells whether that fits the cache.
void dot_rows(const Array& c, const Array& few, const Array& many, int64_t elements_in_all = 0);

}  // namespace spool::kernels
