#pragma once

#include <optional>
#include <spool/autograd/tensor.hpp>
#include <unordered_map>
#include <vector>

namespace spool {

/// Counts how often each class was taken for each other. Only the pairs that occur take memory, so
/// a whole vocabulary can be the classes.
class ConfusionMatrix {
 public:
  /// How many samples of one class got one prediction.
  struct Cell {
    int64_t actual;     ///< The label, which is the row.
    int64_t predicted;  ///< The column.
    int64_t count;      ///< Never zero in cells().
  };

  /// All zeros, for labels in [0, classes).
  explicit ConfusionMatrix(int64_t classes = 0);

  /// Counts samples. Throws if there is no such class.
  void add(int64_t actual, int64_t predicted, int64_t count = 1);

  /// The length of a side, whether or not all classes have occurred.
  int64_t classes() const { return std::ssize(totals_); }
  /// The cells that are not zero, in row-major order.
  std::vector<Cell> cells() const;
  /// The int64 counts, with a row per actual class and a column per predicted one.
  Tensor to_tensor() const;

  /// How many samples belong to the class `label`, or by default to any.
  int64_t support(std::optional<int64_t> label = {}) const;
  /// The share of all samples that got their own class.
  double accuracy() const;

  // Without a `label`, these give the mean over the classes that occur or were predicted: the
  // "macro" average. A share of nothing is zero.

  /// The share of the predictions of `label` that were right.
  double precision(std::optional<int64_t> label = {}) const;
  /// The share of the samples of `label` that were found.
  double recall(std::optional<int64_t> label = {}) const;
  /// The harmonic mean of precision and recall.
  double f1(std::optional<int64_t> label = {}) const;

 private:
  struct Totals {
    int64_t actual = 0;
    int64_t predicted = 0;
    int64_t right = 0;
  };

  int64_t checked(int64_t label) const;
  double score(std::optional<int64_t> label, double (*of_class)(const Totals&)) const;

  std::vector<Totals> totals_;
  std::unordered_map<int64_t, int64_t> counts_;  // By row-major position.
};

}  // namespace spool
