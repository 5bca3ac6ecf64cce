#pragma once

#include <span>
#include <spool/train/confusion.hpp>
#include <spool/train/history.hpp>

namespace spool {

/// What a model's output means.
enum class Task : std::uint8_t {
  Classification,  ///< Scores [N, C, ...] for integer labels [N, ...].
  Regression,      ///< Estimates with the targets' shape, or [N, 1] for targets [N].
};

/// Options of Metrics.
struct MetricOptions {
  Task task = Task::Classification;  ///< Chooses the scores, and the shapes that add() takes.
  int64_t top_k = 5;                 ///< A label among this many highest scores counts as top-k.
  int64_t ignore_index = -100;       ///< Labels with this value are not counted.
};

/// Scores a model over many batches, whatever their sizes.
class Metrics {
 public:
  /// Starts with nothing counted. The first batch tells the number of classes.
  explicit Metrics(const MetricOptions& options = {});

  /// Whether an `output` and a `target` have the shapes and dtypes that `task` calls for.
  static bool can_score(Task task, const Tensor& output, const Tensor& target);

  /// Counts a batch. Throws, counting nothing, unless can_score() and all labels are classes.
  void add(const Tensor& output, const Tensor& target);
  /// Counts a batch's `loss`, a mean over `weight`: its samples, or their class weights' sum.
  void add_loss(double loss, double weight);

  /// Those of these that the batches so far allow: "loss"; "accuracy", "top5_accuracy" if there are
  /// more than 5 classes, and the macro averages "precision", "recall" and "f1"; "mae", "rmse", and
  /// "r2" if there is one target per sample.
  Scores scores() const;
  /// The options that it was made with.
  const MetricOptions& options() const { return options_; }
  /// The confusion matrix of the batches so far.
  const ConfusionMatrix& confusion() const { return confusion_; }

  /// All that was counted, as plain numbers for another process.
  std::vector<double> sums() const;
  /// Adds the sums() of another Metrics, as if its batches had been counted here.
  void add_sums(std::span<const double> sums);

 private:
  enum Sum : std::uint8_t {
    kWeight,
    kLoss,
    kInTopK,
    kErrors,
    kAbsoluteError,
    kSquaredError,
    kSingleTargets,
    kTarget,
    kSquaredTarget,
    kSumCount
  };

  void add_classes(const Tensor& output, const Tensor& target);
  void add_estimates(const Tensor& output, const Tensor& target);
  void set_classes(int64_t classes);

  MetricOptions options_;
  std::vector<double> sums_ = std::vector<double>(kSumCount);
  ConfusionMatrix confusion_;
};

}  // namespace spool
