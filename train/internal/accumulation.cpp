#include <algorithm>
#include <cmath>
#include <spool/autograd/grad_mode.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/ops/internal/class_weight.hpp>
#include <spool/ops/ops.hpp>
#include <spool/train/internal/accumulation.hpp>

namespace spool::detail {
namespace {

int64_t labels_or_samples(const Tensor& output, const data::Batch& batch,
                          const MetricOptions& options) {
  if (options.task != Task::Classification ||
      !Metrics::can_score(options.task, output, batch.target)) {
    return batch.input.size(0);
  }
  return batch.target.numel() -
         std::ranges::count(batch.target.to_vector<int64_t>(), options.ignore_index);
}

}  // namespace

StepResult weighed_step(const StepFunction& step, const data::Batch& batch,
                        const MetricOptions& options) {
  take_class_weight();
  StepResult result = step(batch);
  if (!result.weight) result.weight = take_class_weight();
  if (!result.weight) result.weight = labels_or_samples(result.output, batch, options);
  check(*result.weight >= 0 && std::isfinite(*result.weight),
        "the loss is a mean over a weight of {}, which must be finite and at least 0",
        *result.weight);
  return result;
}

double Accumulation::share_of(double weight) {
  if (batches_ == 1) return 1;
  if (weight == 0) return 0;
  if (guessed_ == 0) guessed_ = weight * static_cast<double>(batches_);
  total_ += weight;
  return weight / guessed_;
}

double Accumulation::finish(const optim::Optimizer& optimizer, double loss) const {
  if (batches_ == 1) return loss;
  const double correction = guessed_ / total_;
  if (correction == 1) return loss;
  const NoGrad unrecorded;
  for (const Tensor& parameter : optimizer.parameters()) {
    if (const Tensor grad = parameter.grad(); grad.defined()) grad *= correction;
  }
  return loss * correction;
}

}  // namespace spool::detail
