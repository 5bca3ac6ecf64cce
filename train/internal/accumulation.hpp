#pragma once

// A loss is a mean, so those of several batches or shares combine by what each is a mean over.

#include <spool/optim/optimizer.hpp>
#include <spool/train/step.hpp>

namespace spool::detail {

/// Runs `step`, and gives the result its default weight unless it has one.
StepResult weighed_step(const StepFunction& step, const data::Batch& batch,
                        const MetricOptions& options);

/// Makes the gradients of several batches add up to those of one large batch. Their total weight is
/// known only after the last, so it is guessed from the first and put right at the end.
class Accumulation {
 public:
  explicit Accumulation(int64_t batches) : batches_(batches) {}

  /// Counts a batch, and returns the factor for its loss. With 0 the loss may be NaN: leave it out.
  double share_of(double weight);
  /// Corrects the optimizer's gradients. Takes the sum of the losses times their shares, and
  /// returns the mean loss.
  double finish(const optim::Optimizer& optimizer, double loss) const;

 private:
  int64_t batches_;
  double guessed_ = 0;
  double total_ = 0;
};

}  // namespace spool::detail
