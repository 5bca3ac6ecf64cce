#include <algorithm>
#include <spool/ops/create.hpp>
#include <spool/ops/reduce.hpp>
#include <spool/train/internal/tally.hpp>

namespace spool::detail {
namespace {

// For a few scores, setting up argmax() would be a tenth of a tiny model's step.
Tensor predicted_classes(const Tensor& scores) {
  const bool is_few = scores.numel() <= 1024 && scores.dim() == 2 && scores.size(1) > 0;
  if (!is_few || scores.dtype() != DType::Float32 || !scores.is_contiguous())
    return argmax(scores, 1);
  const int64_t classes = scores.size(1);
  const Array predicted = Array::empty({scores.size(0)}, DType::Int64);
  const float* row = scores.data<float>();
  for (int64_t& best : std::span(predicted.data<int64_t>(), predicted.numel())) {
    // Arithmetic, since branches on scores cannot be predicted.
    int64_t leader = 0;
    float highest = row[0];
    for (int64_t c = 1; c < classes; ++c) {
      leader += (c - leader) * static_cast<int64_t>(row[c] > highest);
      highest = std::max(highest, row[c]);
    }
    best = leader;
    row += classes;
  }
  return Tensor(predicted);
}

}  // namespace

Tally Tally::of(const Tensor& output, const data::Batch& batch, const MetricOptions& options) {
  Tally tally;
  tally.samples = batch.input.size(0);
  if (options.task != Task::Classification ||
      !Metrics::can_score(options.task, output, batch.target)) {
    return tally;
  }
  const Tensor predicted = contiguous(predicted_classes(output));
  const Tensor labels = contiguous(cast(batch.target, DType::Int64));
  const int64_t* prediction = predicted.data<int64_t>();
  for (const int64_t label : std::span(labels.data<int64_t>(), labels.numel())) {
    const bool counts = label != options.ignore_index;
    tally.labels += static_cast<int>(counts);
    tally.right += static_cast<int>(*prediction++ == label && counts);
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
