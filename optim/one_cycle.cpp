#include <algorithm>
#include <cmath>
#include <numbers>
#include <spool/core/internal/check.hpp>
#include <spool/optim/one_cycle.hpp>

namespace spool::optim {

OneCycleLR::OneCycleLR(Optimizer& optimizer, double max_lr, int64_t total_steps,
                       const OneCycleOptions& options)
    : OneCycleLR(optimizer, std::vector(optimizer.group_count(), max_lr), total_steps, options) {}

OneCycleLR::OneCycleLR(Optimizer& optimizer, std::vector<double> max_lr, int64_t total_steps,
                       const OneCycleOptions& options)
    : LRScheduler("OneCycleLR", optimizer),
      max_lr_(std::move(max_lr)),
      total_steps_(total_steps),
      options_(options) {
  check(std::ssize(max_lr_) == group_count(), "OneCycleLR: max_lr has {} values for {} groups",
        max_lr_.size(), group_count());
  start();
}

void OneCycleLR::list(Settings& settings) {
  settings.add("max_lr", max_lr_, kNotNegative);
  settings.add("total_steps", total_steps_, kPositive);
  settings.add("pct_start", options_.pct_start, kFraction);
  settings.add("anneal_strategy", options_.anneal_strategy, {0, 1, "one of Anneal"});
  settings.add("cycle_momentum", options_.cycle_momentum);
  settings.add("base_momentum", options_.base_momentum, kBelowOne);
  settings.add("max_momentum", options_.max_momentum, kBelowOne);
  settings.add("div_factor", options_.div_factor, kPositive);
  settings.add("final_div_factor", options_.final_div_factor, kPositive);
  settings.add("three_phase", options_.three_phase);
}

// The current value on a path from `first` over `peak` to `last`.
double OneCycleLR::along(double first, double peak, double last) const {
  const auto end = static_cast<double>(total_steps_ - 1);
  const double now = std::min(static_cast<double>(last_epoch()), end);
  const auto between = [&](double from_step, double from, double to_step, double to) {
    double share = to_step > from_step ? (now - from_step) / (to_step - from_step) : 1;
    if (options_.anneal_strategy == Anneal::Cos) {
      share = (1 - std::cos(std::numbers::pi * share)) / 2;
    }
    return std::lerp(from, to, share);
  };
  const double top = options_.pct_start * static_cast<double>(total_steps_) - 1;
  if (now <= top) return between(0, first, top, peak);
  if (!options_.three_phase) return between(top, peak, end, last);
  return now <= 2 * top ? between(top, peak, 2 * top, first) : between(2 * top, first, end, last);
}

double OneCycleLR::rate(int64_t group, double /*previous*/) const {
  check(last_epoch() <= total_steps_, "OneCycleLR: all {} steps are taken; raise total_steps",
        total_steps_);
  const double first = max_lr_[group] / options_.div_factor;
  return along(first, max_lr_[group], first / options_.final_div_factor);
}

std::optional<double> OneCycleLR::momentum(int64_t /*group*/) const {
  if (!options_.cycle_momentum) return {};
  return along(options_.max_momentum, options_.base_momentum, options_.max_momentum);
}

}  // namespace spool::optim
