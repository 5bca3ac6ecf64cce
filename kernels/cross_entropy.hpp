#pragma once

#include <spool/core/array.hpp>

namespace spool::kernels {

// `log_probs` is row-major [N, classes, ...] in float32 or float64, and a row is the classes at one
// position. A row's loss is -dot(q, row),
// where q = weights * ((1 - smoothing) * one_hot(target) + smoothing / classes).

/// What each row should predict.
struct Labels {
  Array targets;    ///< Contiguous int64 [N, ...].
  Array weights;    ///< Contiguous [classes], in the dtype of the rows.
  int64_t ignored;  ///< A row with this target counts for nothing.
  double smoothing;
};

/// Each row's loss, shaped like the targets.
Array class_losses(const Array& log_probs, const Labels& labels);

/// The gradient of the logits, scale * grads[row] * (sum(q) * exp(log_probs) - q). `grads` is a
/// scalar, or contiguous like the targets. If `log_probs` is undefined, it is the gradient of the
/// log-probabilities, which lacks the first term.
Array class_losses_backward(const Array& log_probs, const Labels& labels, const Array& grads,
                            double scale);

}  // namespace spool::kernels
