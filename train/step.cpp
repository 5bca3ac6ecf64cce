#include <spool/core/internal/check.hpp>
#include <spool/ops/cross_entropy.hpp>
#include <spool/ops/view.hpp>
#include <spool/train/step.hpp>

namespace spool {
namespace {

LossFunction default_loss(const MetricOptions& options) {
  if (options.task == Task::Regression) return mse_loss;
  return [ignored = options.ignore_index](const Tensor& scores, const Tensor& target) {
    // cross_entropy() would take such targets for probabilities, and learn nothing from them.
    check(!is_floating(target.dtype()) || (target.dim() > 1 && target.size(1) > 1),
          "the targets are {} {}, but classification takes integer labels. To predict numbers, "
          "set .task = Task::Regression",
          target.dtype(), target.shape());
    return cross_entropy(scores, target, {.ignore_index = ignored});
  };
}

}  // namespace

StepFunction supervised_step(nn::Layer& model, LossFunction loss, const MetricOptions& options) {
  if (!loss) loss = default_loss(options);
  return [&model, loss = std::move(loss), task = options.task](const data::Batch& batch) {
    check(batch.target.defined(),
          "the dataset has no targets. To learn without them, give a step function of your own");
    Tensor output = model(batch.input);
    if (task == Task::Regression && Metrics::can_score(task, output, batch.target)) {
      output = reshape(output, batch.target.shape());
    }
    return StepResult{loss(output, batch.target), output};
  };
}

}  // namespace spool
