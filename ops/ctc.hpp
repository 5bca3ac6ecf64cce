#pragma once

#include <spool/ops/loss.hpp>

namespace spool {

/// Options of ctc_loss().
struct CTCOptions {
  int64_t blank = 0;  ///< The class that stands for no symbol.
  /// The mean first divides each sample's loss by its target's length.
  Reduction reduction = Reduction::Mean;
  /// Gives no loss and no gradient, rather than infinity, to a target that its input cannot spell.
  bool zero_infinity = false;
};

/// Connectionist temporal classification (Graves et al., 2006): -log of the probability that the
/// frames spell the target, once repeats are merged and blanks dropped. `log_probs` is [T, N, C],
/// or [T, C] for one sample. The integer `targets` are padded to [N, S] or joined in one vector,
/// and each of the lengths has N integers. It has no second derivative.
Tensor ctc_loss(const Tensor& log_probs, const Tensor& targets, const Tensor& input_lengths,
                const Tensor& target_lengths, const CTCOptions& options = {});

}  // namespace spool
