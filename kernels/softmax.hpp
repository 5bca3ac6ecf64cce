#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

// These take dense float32 or float64 arrays of one shape and layout.

/// Whether they run well along `axis` of `x` as it lies: it is row-major, and the axes after that
/// one are nothing or fill a vector.
inline bool suits_softmax(const Array& x, int64_t axis) {
  return x.is_contiguous() && (x.stride(axis) == 1 || x.stride(axis) >= 16);
}

/// y = softmax(x) along `axis`, or its logarithm.
void softmax(const Array& y, const Array& x, int64_t axis, bool logarithm);

/// The gradient of that with respect to x. `grad_x` may be `grad_y`.
void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, int64_t axis,
                      bool logarithm);

}  // namespace spool::kernels
