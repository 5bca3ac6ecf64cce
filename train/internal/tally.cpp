#include <spool/ops/reduce.hpp>
#include <spool/train/internal/tally.hpp>

namespace spool::detail {

Tally Tally::of(const StepResult& result, const data::Batch& batch, const MetricOptions& options) {
  Tally tally;
  tally.samples = batch.input.size(0);
  tally.loss_sum = result.loss.item<double>() * tally.samples;
  if (options.task != Task::Classification ||
      !Metrics::can_score(options.task, result.output, batch.target)) {
    return tally;
  }
  const std::vector<int64_t> predicted = argmax(result.output, 1).to_vector<int64_t>();
  const std::vector<int64_t> labels = batch.target.to_vector<int64_t>();
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i] == options.ignore_index) continue;
    tally.labels += 1;
    tally.right += predicted[i] == labels[i] ? 1 : 0;
  }
  return tally;
}

Tally& Tally::operator+=(const Tally& other) {
  samples += other.samples;
  loss_sum += other.loss_sum;
  labels += other.labels;
  right += other.right;
  return *this;
}

Scores Tally::scores() const {
  Scores scores = {{"loss", loss()}};
  if (labels > 0) scores["accuracy"] = right / labels;
  return scores;
}

}  // namespace spool::detail
