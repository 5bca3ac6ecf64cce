#pragma once

#include <spool/optim/scheduler.hpp>

namespace spool::optim {

/// Whether a metric is better when lower, as a loss is, or when higher.
enum class Mode : std::uint8_t { Min, Max };
/// Whether a threshold is a share of the best value, or an amount.
enum class ThresholdMode : std::uint8_t { Rel, Abs };

/// Options of ReduceLROnPlateau.
struct PlateauOptions {
  Mode mode = Mode::Min;    ///< Which way the metric improves.
  double factor = 0.1;      ///< Each reduction multiplies the rate by this.
  int64_t patience = 10;    ///< How many steps without improvement are put up with.
  double threshold = 1e-4;  ///< By how much an improvement must beat the best value.
  ThresholdMode threshold_mode = ThresholdMode::Rel;  ///< What `threshold` is measured in.
  int64_t cooldown = 0;  ///< How many steps after a reduction are not counted.
  double min_lr = 0;     ///< No reduction goes below this.
  double eps = 1e-8;     ///< A reduction of no more than this is skipped.
};

/// Multiplies the rate by `factor` whenever a metric has stopped improving.
class ReduceLROnPlateau final : public LRScheduler {
 public:
  /// The rates stay as they are until the first reduction.
  explicit ReduceLROnPlateau(Optimizer& optimizer, const PlateauOptions& options = {});

  /// Reports the `metric`, usually once per epoch. NaN is no improvement.
  void step(double metric);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;
  bool improves(double metric) const;

  PlateauOptions options_;
  double best_;
  int64_t num_bad_epochs_ = 0;
  int64_t cooldown_counter_ = 0;
  std::optional<bool> reduces_;  // Set during step(metric).
};

}  // namespace spool::optim
