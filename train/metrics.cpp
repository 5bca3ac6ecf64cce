#include <cmath>
#include <spool/autograd/grad_mode.hpp>
#include <spool/core/internal/check.hpp>
#include <spool/ops/ops.hpp>
#include <spool/train/metrics.hpp>

namespace spool {

Metrics::Metrics(const MetricOptions& options) : options_(options) {
  check(options.top_k > 0, "Metrics: top_k is {}, but must be at least 1", options.top_k);
}

bool Metrics::can_score(Task task, const Tensor& output, const Tensor& target) {
  if (!output.defined() || !target.defined() || target.dim() == 0) return false;
  if (!is_floating(output.dtype())) return false;
  const bool has_extra_axis = output.dim() > 1 && output.shape().erased(1) == target.shape();
  if (task == Task::Classification) return has_extra_axis && is_integer(target.dtype());
  return output.shape() == target.shape() || (has_extra_axis && output.size(1) == 1);
}

void Metrics::add(const Tensor& output, const Tensor& target) {
  const bool classifies = options_.task == Task::Classification;
  if (!can_score(options_.task, output, target)) {
    fail("Metrics: {}, but the output is {} {} and the target {} {}",
         classifies ? "classification takes scores [N, C, ...] and integer labels [N, ...]"
                    : "regression takes estimates with the shape of the targets",
         output.dtype(), output.shape(), target.dtype(), target.shape());
  }
  if (target.numel() == 0) return;
  const NoGrad unrecorded;
  classifies ? add_classes(output, target) : add_estimates(output, target);
}

void Metrics::add_loss(double loss, double weight) {
  if (weight == 0) return;  // The mean of nothing is NaN.
  sums_[kWeight] += weight;
  sums_[kLoss] += loss * weight;
}

void Metrics::set_classes(int64_t classes) {
  if (confusion_.classes() == 0) confusion_ = ConfusionMatrix(classes);
  check(classes == confusion_.classes(), "Metrics: there are {} classes now, but {} before",
        classes, confusion_.classes());
}

void Metrics::add_classes(const Tensor& output, const Tensor& target) {
  const int64_t classes = output.size(1);
  const std::vector<int64_t> labels = target.to_vector<int64_t>();
  for (const int64_t label : labels) {
    check(label == options_.ignore_index || (label >= 0 && label < classes),
          "Metrics: the label {} is outside [0, {})", label, classes);
  }
  set_classes(classes);

  const int64_t k = std::min(options_.top_k, classes);
  const auto leaders = topk(movedim(output, 1, -1), k).indices.to_vector<int64_t>();
  for (int64_t i = 0; i < std::ssize(labels); ++i) {
    if (labels[i] == options_.ignore_index) continue;
    confusion_.add(labels[i], leaders[i * k]);
    sums_[kInTopK] += std::count(&leaders[i * k], &leaders[i * k] + k, labels[i]);
  }
}

void Metrics::add_estimates(const Tensor& output, const Tensor& target) {
  const std::vector<double> estimates = output.to_vector<double>();
  const std::vector<double> targets = target.to_vector<double>();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const double error = estimates[i] - targets[i];
    sums_[kAbsoluteError] += std::abs(error);
    sums_[kSquaredError] += error * error;
    sums_[kTarget] += targets[i];
    sums_[kSquaredTarget] += targets[i] * targets[i];
  }
  sums_[kErrors] += target.numel();
  if (target.numel() == target.size(0)) sums_[kSingleTargets] += target.numel();
}

Scores Metrics::scores() const {
  Scores scores;
  if (sums_[kWeight] > 0) scores["loss"] = sums_[kLoss] / sums_[kWeight];
  if (const int64_t labels = confusion_.support(); labels > 0) {
    scores["accuracy"] = confusion_.accuracy();
    scores["precision"] = confusion_.precision();
    scores["recall"] = confusion_.recall();
    scores["f1"] = confusion_.f1();
    if (options_.top_k < confusion_.classes()) {
      scores[format_message("top{}_accuracy", options_.top_k)] = sums_[kInTopK] / labels;
    }
  }
  if (const double count = sums_[kErrors]; count > 0) {
    scores["mae"] = sums_[kAbsoluteError] / count;
    scores["rmse"] = std::sqrt(sums_[kSquaredError] / count);
    // Where the targets are all equal, what is left of their spread is rounding.
    const double spread = sums_[kSquaredTarget] - sums_[kTarget] * sums_[kTarget] / count;
    if (sums_[kSingleTargets] == count && spread > 1e-12 * sums_[kSquaredTarget]) {
      scores["r2"] = 1 - sums_[kSquaredError] / spread;
    }
  }
  return scores;
}

// The sums, the number of classes, and then three numbers for each cell of the confusion matrix.
std::vector<double> Metrics::sums() const {
  std::vector<double> sums = sums_;
  sums.push_back(confusion_.classes());
  for (const auto& [actual, predicted, count] : confusion_.cells()) {
    for (const int64_t number : {actual, predicted, count}) sums.push_back(number);
  }
  return sums;
}

void Metrics::add_sums(std::span<const double> sums) {
  check(sums.size() > kSumCount && (sums.size() - kSumCount) % 3 == 1,
        "Metrics: these {} numbers did not come from sums()", sums.size());
  if (sums[kSumCount] > 0) set_classes(sums[kSumCount]);
  for (std::size_t i = 0; i < kSumCount; ++i) sums_[i] += sums[i];
  for (std::size_t i = kSumCount + 1; i < sums.size(); i += 3) {
    confusion_.add(sums[i], sums[i + 1], sums[i + 2]);
  }
}

}  // namespace spool
