#pragma once

// Losses that compare `input` and `target` element by element. The shapes must be equal: a loss
// never broadcasts them. The target is converted to the input's floating-point dtype.

#include <spool/autograd/tensor.hpp>

namespace spool {

/// How a loss combines its elements.
enum class Reduction : std::uint8_t {
  None,
  Mean,
  Sum,
  BatchMean,  ///< The sum, divided by the size of the first axis.
};

/// Options of the losses that have no others.
struct LossOptions {
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
};

/// Options of huber_loss().
struct HuberOptions {
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
  double delta = 1;                       ///< The difference at which the parabola becomes a line.
};

/// Options of smooth_l1_loss().
struct SmoothL1Options {
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
  double beta = 1;                        ///< The difference at which the parabola becomes a line.
};

/// Options of binary_cross_entropy().
struct BCEOptions {
  Tensor weight = {};  ///< Scales each element's loss. It broadcasts to the input.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
};

/// Options of binary_cross_entropy_with_logits().
struct BCEWithLogitsOptions {
  Tensor weight = {};  ///< Scales each element's loss. It broadcasts to the input.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
  Tensor pos_weight = {};                 ///< The same for the positive term alone.
};

/// Options of kl_div().
struct KLDivOptions {
  Reduction reduction = Reduction::Mean;  ///< BatchMean gives the divergence per sample.
  bool log_target = false;                ///< The target too holds logarithms.
};

/// Options of the hinge losses.
struct HingeOptions {
  double margin = 1;  ///< What a score or a distance must reach to cost nothing.
  Reduction reduction = Reduction::Mean;  ///< None gives one loss per element.
};

/// (input - target)^2.
Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});

/// |input - target|.
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {});

/// (input - target)^2 / 2 for differences up to `delta`, and a straight line beyond.
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberOptions& options = {});

/// huber_loss() with a delta of `beta`, divided by `beta`. For a `beta` of zero it is l1_loss().
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target,
                      const SmoothL1Options& options = {});

/// -target log(input) - (1 - target) log(1 - input), for both in [0, 1]. Logarithms stop at -100.
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target,
                            const BCEOptions& options = {});

/// binary_cross_entropy(sigmoid(logits), target), but accurate for logits of any size.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BCEWithLogitsOptions& options = {});

/// target (log(target) - input), for log-probabilities `input` and probabilities `target`.
Tensor kl_div(const Tensor& input, const Tensor& target, const KLDivOptions& options = {});

/// max(0, margin - target * input), for scores `input` and targets of 1 or -1.
Tensor hinge_loss(const Tensor& input, const Tensor& target, const HingeOptions& options = {});

/// The distance `input` where the target is 1, and max(0, margin - input) where it is -1.
Tensor hinge_embedding_loss(const Tensor& input, const Tensor& target,
                            const HingeOptions& options = {});

}  // namespace spool
