#include <algorithm>
#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/ops/ops.hpp>
#include <spool/train/evaluate.hpp>
#include <spool/train/internal/accumulation.hpp>

namespace spool {
namespace {

// Puts a model in eval mode until the end of the scope.
class EvalMode {
 public:
  explicit EvalMode(nn::Module& model) {
    for (const auto& [name, module] : model.named_modules()) {
      modes_.emplace_back(module, module->is_training());
    }
    model.eval();
  }
  EvalMode(const EvalMode&) = delete;
  EvalMode& operator=(const EvalMode&) = delete;
  // Parents come first, so a child that had a mode of its own gets it back.
  ~EvalMode() {
    for (const auto& [module, training] : modes_) module->train(training);
  }

 private:
  std::vector<std::pair<nn::Module*, bool>> modes_;
};

// One for each sample, without its input. A right answer has no error.
std::vector<Prediction> predictions(const Tensor& output, const Tensor& target,
                                    const MetricOptions& options) {
  const bool classifies = options.task == Task::Classification;
  const std::vector<double> targets = target.to_vector<double>();
  const std::vector<double> values =
      (classifies ? log_softmax(output, 1) : output).to_vector<double>();
  std::vector<Prediction> all(targets.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    all[i].target = targets[i];
    if (!classifies) {
      all[i].predicted = values[i];
      all[i].error = std::abs(values[i] - targets[i]);
    } else if (targets[i] != static_cast<double>(options.ignore_index)) {
      const auto row = std::span(values).subspan(i * output.size(1), output.size(1));
      const auto highest = std::ranges::max_element(row);
      all[i].predicted = highest - row.begin();
      all[i].confidence = std::exp(*highest);
      if (all[i].predicted != targets[i]) all[i].error = -row[static_cast<int64_t>(targets[i])];
    }
  }
  return all;
}

void keep_if_worst(std::vector<Prediction>& worst, Prediction one, const Tensor& inputs,
                   int64_t row) {
  const bool is_among_worst =
      one.error > (worst.size() < Evaluation::kMistakes ? 0 : worst.back().error);
  if (!is_among_worst) return;
  one.input = clone(inputs[row]);  // A view would keep its whole batch alive.
  const auto place = std::ranges::upper_bound(worst, one.error, std::greater(), &Prediction::error);
  worst.insert(place, std::move(one));
  if (worst.size() > Evaluation::kMistakes) worst.pop_back();
}

}  // namespace

double Evaluation::operator[](std::string_view name) const {
  History table;
  table.add(metrics.scores());
  return table[name].back();
}

Evaluation evaluate(nn::Module& model, const StepFunction& step, data::DataLoader& loader,
                    const MetricOptions& options) {
  check(loader.size() > 0, "evaluate: the loader has no batches");
  const EvalMode eval_mode(model);
  const NoGrad unrecorded;
  const int64_t estimate_stride =
      (loader.dataset().size() + Evaluation::kEstimates - 1) / Evaluation::kEstimates;
  Evaluation result{Metrics(options)};
  int64_t seen = 0;
  for (const data::Batch& batch : loader) {
    const int64_t samples = batch.input.size(0);
    if (samples == 0) continue;
    const auto [loss, output, weight] = detail::weighed_step(step, batch, options);
    result.metrics.add_loss(loss.item<double>(), *weight);
    if (!Metrics::can_score(options.task, output, batch.target)) continue;
    result.metrics.add(output, batch.target);

    if (batch.target.numel() != samples) continue;
    const std::vector<Prediction> all = predictions(output, batch.target, options);
    for (int64_t row = 0; row < samples; ++row, ++seen) {
      keep_if_worst(result.mistakes, all[row], batch.input, row);
      if (options.task == Task::Regression && seen % estimate_stride == 0) {
        result.estimates.push_back(all[row]);
      }
    }
  }
  return result;
}

Evaluation evaluate(nn::Layer& model, data::DataLoader& loader, const MetricOptions& options) {
  return evaluate(model, supervised_step(model, {}, options), loader, options);
}

}  // namespace spool
