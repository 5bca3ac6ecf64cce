#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

// `log_probs` is row-major [rows, classes] in float32 or float64, and `targets` is contiguous int64
// [rows]. A row whose target is `ignored` counts for nothing.

/// Each row's -log_probs[row, target].
Array pick_losses(const Array& log_probs, const Array& targets, int64_t ignored);

/// The gradient of the logits, scale * grads[row] * (exp(log_probs) - one_hot(target)). `grads` is
/// a scalar or a vector with any stride.
Array cross_entropy_backward(const Array& log_probs, const Array& targets, int64_t ignored,
                             const Array& grads, double scale);

}  // namespace spool::kernels
