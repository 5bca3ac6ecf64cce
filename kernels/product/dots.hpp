#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

/// The most rows that `few` may have.
inline constexpr int64_t kMostDotRows = 4;

/// c = few * transpose(many), for matrices whose rows are contiguous. With so few rows, packing
/// `many` for the micro-kernel would cost more than the product.
void dot_rows(const Array& c, const Array& few, const Array& many);

}  // namespace spool::kernels
