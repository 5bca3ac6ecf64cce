#include <algorithm>
#include <cmath>
#include <spool/core/internal/check.hpp>
#include <spool/optim/plateau.hpp>

namespace spool::optim {

ReduceLROnPlateau::ReduceLROnPlateau(Optimizer& optimizer, const PlateauOptions& options)
    : LRScheduler("ReduceLROnPlateau", optimizer),
      options_(options),
      best_(options.mode == Mode::Min ? Range().highest : Range().lowest) {
  start();
}

void ReduceLROnPlateau::list(Settings& settings) {
  settings.add("mode", options_.mode, {0, 1, "one of Mode"});
  settings.add("factor", options_.factor, kBelowOne);
  settings.add("patience", options_.patience, kNotNegative);
  settings.add("threshold", options_.threshold, kNotNegative);
  settings.add("threshold_mode", options_.threshold_mode, {0, 1, "one of ThresholdMode"});
  settings.add("cooldown", options_.cooldown, kNotNegative);
  settings.add("min_lr", options_.min_lr, kNotNegative);
  settings.add("eps", options_.eps, kNotNegative);
  settings.add("best", best_);
  settings.add("num_bad_epochs", num_bad_epochs_, kNotNegative);
  settings.add("cooldown_counter", cooldown_counter_, kNotNegative);
}

bool ReduceLROnPlateau::improves(double metric) const {
  // The magnitude matters: a metric that is stuck at a negative value does not improve.
  const bool is_relative = options_.threshold_mode == ThresholdMode::Rel && std::isfinite(best_);
  const double margin = options_.threshold * (is_relative ? std::abs(best_) : 1);
  return options_.mode == Mode::Min ? metric < best_ - margin : metric > best_ + margin;
}

void ReduceLROnPlateau::step(double metric) {
  const bool improved = improves(metric);
  const int64_t bad_epochs = improved || cooldown_counter_ > 0 ? 0 : num_bad_epochs_ + 1;
  const bool reduces = bad_epochs > options_.patience;
  reduces_ = reduces;
  LRScheduler::step();
  reduces_.reset();

  if (improved) best_ = metric;
  num_bad_epochs_ = reduces ? 0 : bad_epochs;
  cooldown_counter_ = reduces ? options_.cooldown : std::max<int64_t>(cooldown_counter_ - 1, 0);
}

double ReduceLROnPlateau::rate(int64_t /*group*/, double previous) const {
  check(reduces_.has_value() || last_epoch() == 0, "ReduceLROnPlateau: step() needs the metric");
  const double reduced = std::max(previous * options_.factor, options_.min_lr);
  return reduces_ == true && previous - reduced > options_.eps ? reduced : previous;
}

}  // namespace spool::optim
