#pragma once

#include <spool/optim/scheduler.hpp>

namespace spool::optim {

/// The shape of a change from one value to another.
enum class Anneal : std::uint8_t { Cos, Linear };

/// Options of OneCycleLR.
struct OneCycleOptions {
  double pct_start = 0.3;                ///< The share of the steps in which the rate rises.
  Anneal anneal_strategy = Anneal::Cos;  ///< The shape of both the rise and the fall.
  bool cycle_momentum = true;     ///< Move the momentum, or Adam's first beta, against the rate.
  double base_momentum = 0.85;    ///< At the peak of the rate.
  double max_momentum = 0.95;     ///< At the start and at the end.
  double div_factor = 25;         ///< The first rate is max_lr over this.
  double final_div_factor = 1e4;  ///< The last rate is the first over this.
  bool three_phase = false;       ///< Fall to the first rate as fast as it rose, then to the last.
};

/// The one-cycle policy (Smith and Topin, 2019): the rate rises to `max_lr`, and then falls to
/// almost nothing by `total_steps`. Step it after every batch; a step past the end is an error.
class OneCycleLR final : public LRScheduler {
 public:
  /// With one peak for all groups. It replaces the optimizer's own rates.
  OneCycleLR(Optimizer& optimizer, double max_lr, int64_t total_steps,
             const OneCycleOptions& options = {});
  /// With one peak for each group.
  OneCycleLR(Optimizer& optimizer, std::vector<double> max_lr, int64_t total_steps,
             const OneCycleOptions& options = {});

 private:
  double rate(int64_t group, double previous) const override;
  std::optional<double> momentum(int64_t group) const override;
  void list(Settings& settings) override;
  double along(double first, double peak, double last) const;

  std::vector<double> max_lr_;
  int64_t total_steps_;
  OneCycleOptions options_;
};

}  // namespace spool::optim
