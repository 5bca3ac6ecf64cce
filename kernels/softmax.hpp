#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

// These work along the last axis of row-major float32 or float64 arrays of one shape.

/// y = softmax(x), or its logarithm.
void softmax(const Array& y, const Array& x, bool logarithm);

/// The gradient of that with respect to x. `grad_x` may be `grad_y`.
void softmax_backward(const Array& grad_x, const Array& grad_y, const Array& y, bool logarithm);

}  // namespace spool::kernels
