#pragma once

#include <spool/train/step.hpp>

namespace spool::detail {

/// Sums over training batches: the little of Metrics that is cheap enough for every step.
struct Tally {
  double samples = 0;
  double loss_sum = 0;
  double labels = 0;
  double right = 0;

  static Tally of(const StepResult& result, const data::Batch& batch, const MetricOptions& options);

  Tally& operator+=(const Tally& other);
  double loss() const { return loss_sum / samples; }
  /// "loss", and "accuracy" if there were labels.
  Scores scores() const;
};

/// What a batch's loss is taken to be the mean of: the labels that are not ignored if `output`
/// holds class scores, else the samples.
int64_t loss_terms(const Tensor& output, const data::Batch& batch, const MetricOptions& options);

}  // namespace spool::detail
