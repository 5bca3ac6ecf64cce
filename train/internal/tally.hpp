#pragma once

#include <spool/train/step.hpp>

namespace spool::detail {

/// Sums over training batches: the little of Metrics that is cheap enough for every step.
struct Tally {
  double samples = 0;
  double loss_sum = 0;
  double labels = 0;
  double right = 0;

  /// All but the loss.
  static Tally of(const Tensor& output, const data::Batch& batch, const MetricOptions& options);

  Tally& operator+=(const Tally& other);
  double loss() const { return loss_sum / samples; }
  /// "loss", and "accuracy" if there were labels.
  Scores scores() const;
};

}  // namespace spool::detail
