#include <algorithm>
#include <spool/core/internal/check.hpp>
#include <spool/ops/create.hpp>
#include <spool/train/confusion.hpp>

namespace spool {
namespace {

double share(double part, int64_t whole) {
  return whole > 0 ? part / static_cast<double>(whole) : 0;
}

}  // namespace

ConfusionMatrix::ConfusionMatrix(int64_t classes) {
  check(classes >= 0, "ConfusionMatrix: there cannot be {} classes", classes);
  totals_.resize(classes);
}

int64_t ConfusionMatrix::checked(int64_t label) const {
  check(label >= 0 && label < classes(), "ConfusionMatrix: class {} is outside [0, {})", label,
        classes());
  return label;
}

void ConfusionMatrix::add(int64_t actual, int64_t predicted, int64_t count) {
  check(count > 0, "ConfusionMatrix: the count {} is not positive", count);
  counts_[checked(actual) * classes() + checked(predicted)] += count;
  totals_[actual].actual += count;
  totals_[predicted].predicted += count;
  if (actual == predicted) totals_[actual].right += count;
}

std::vector<ConfusionMatrix::Cell> ConfusionMatrix::cells() const {
  std::vector<Cell> cells;
  cells.reserve(counts_.size());
  for (const auto& [at, count] : counts_) cells.push_back({at / classes(), at % classes(), count});
  std::ranges::sort(cells, {}, [](const Cell& c) { return std::pair(c.actual, c.predicted); });
  return cells;
}

Tensor ConfusionMatrix::to_tensor() const {
  Tensor matrix = zeros({classes(), classes()}, DType::Int64);
  for (const auto& [at, count] : counts_) matrix.data<int64_t>()[at] = count;
  return matrix;
}

int64_t ConfusionMatrix::support(std::optional<int64_t> label) const {
  if (label) return totals_[checked(*label)].actual;
  int64_t samples = 0;
  for (const Totals& each : totals_) samples += each.actual;
  return samples;
}

double ConfusionMatrix::accuracy() const {
  int64_t right = 0;
  for (const Totals& each : totals_) right += each.right;
  return share(right, support());
}

double ConfusionMatrix::score(std::optional<int64_t> label,
                              double (*of_class)(const Totals&)) const {
  if (label) return of_class(totals_[checked(*label)]);
  double total = 0;
  int64_t seen = 0;
  for (const Totals& each : totals_) {
    if (each.actual + each.predicted == 0) continue;
    total += of_class(each);
    ++seen;
  }
  return share(total, seen);
}

double ConfusionMatrix::precision(std::optional<int64_t> label) const {
  return score(label, [](const Totals& t) { return share(t.right, t.predicted); });
}

double ConfusionMatrix::recall(std::optional<int64_t> label) const {
  return score(label, [](const Totals& t) { return share(t.right, t.actual); });
}

double ConfusionMatrix::f1(std::optional<int64_t> label) const {
  return score(label, [](const Totals& t) { return share(2 * t.right, t.actual + t.predicted); });
}

}  // namespace spool
