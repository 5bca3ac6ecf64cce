#pragma once

// How a batch becomes a loss.

#include <functional>
#include <optional>
#include <spool/data/dataset.hpp>
#include <spool/nn/module.hpp>
#include <spool/train/metrics.hpp>

namespace spool {

/// What a model made of a batch.
struct StepResult {
  Tensor loss;         ///< The mean over the batch.
  Tensor output = {};  ///< Scored against the batch's target, if Metrics::can_score() them.
  /// What `loss` is a mean over, by which batches and ranks are combined. By default that is what
  /// cross_entropy() or nll_loss() divided by; without them, the labels that count, or the samples.
  std::optional<double> weight = {};
};

/// Runs a model on a batch, in training and in validation. It does not call backward().
using StepFunction = std::function<StepResult(const data::Batch&)>;

/// A loss of an output and a target: a lambda, or one of Spool's by its name, as in `huber_loss`.
class LossFunction : public std::function<Tensor(const Tensor&, const Tensor&)> {
 public:
  using function::function;
  /// Calls `loss` with its default options.
  template <class Options>
  LossFunction(Tensor (*loss)(const Tensor&, const Tensor&, const Options&))
      : function([loss](const Tensor& x, const Tensor& target) { return loss(x, target, {}); }) {}
};

/// The step `loss(model(input), target)`. Without a `loss`, classification takes cross_entropy()
/// and regression mse_loss(). The model must outlive the step.
StepFunction supervised_step(nn::Layer& model, LossFunction loss = {},
                             const MetricOptions& options = {});

}  // namespace spool
