#pragma once

#include <spool/data/loader.hpp>
#include <spool/train/step.hpp>

namespace spool {

/// What a model said about one sample.
struct Prediction {
  Tensor input;           ///< A copy, without the batch axis.
  double target = 0;      ///< The label, or the true value.
  double predicted = 0;   ///< The class with the highest score, or the estimate.
  double confidence = 0;  ///< The softmax of that score; zero in regression.
  double error = 0;       ///< The cross-entropy, or the distance from the true value.
};

/// How a model did on a dataset.
struct Evaluation {
  static constexpr std::size_t kMistakes = 24;  ///< The most `mistakes` that are kept.
  static constexpr int64_t kEstimates = 1000;   ///< And the most `estimates`.

  Metrics metrics;  ///< Of all batches, with the loss.
  /// Up to 24 wrong predictions, the worst first, if each sample has one target.
  std::vector<Prediction> mistakes = {};
  /// In regression, up to 1,000 predictions from all over the dataset, without their inputs.
  std::vector<Prediction> estimates = {};

  /// One of metrics.scores(). Throws if there is no such score.
  double operator[](std::string_view name) const;
};

/// Runs `step` on one epoch of `loader`, without gradients and with `model` in eval mode. Then each
/// of its modules goes back to the mode that it was in.
Evaluation evaluate(nn::Module& model, const StepFunction& step, data::DataLoader& loader,
                    const MetricOptions& options = {});

/// The same with supervised_step() and the task's usual loss.
Evaluation evaluate(nn::Layer& model, data::DataLoader& loader, const MetricOptions& options = {});

}  // namespace spool
