#pragma once

// Losses over classes. The input is [C], [N, C] or [N, C, ...], and an integer target has that
// shape without C.

#include <spool/ops/loss.hpp>

namespace spool {

/// Options of cross_entropy().
struct CrossEntropyOptions {
  /// One per class. With integer targets, the mean divides by the sum of their weights.
  Tensor weight = {};
  int64_t ignore_index = -100;  ///< Targets with this value add nothing, and are not counted.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per target.
  double label_smoothing = 0;  ///< This share of the target is spread evenly over the classes.
};

/// Options of nll_loss(), as for cross_entropy().
struct NLLOptions {
  Tensor weight = {};           ///< One per class.
  int64_t ignore_index = -100;  ///< Targets with this value add nothing, and are not counted.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per target.
};

/// -log(softmax(logits)) at each target class. A floating-point target has the shape of `logits`
/// and gives each class's probability.
Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const CrossEntropyOptions& options = {});

/// -log_probs at each target class.
Tensor nll_loss(const Tensor& log_probs, const Tensor& target, const NLLOptions& options = {});

}  // namespace spool
