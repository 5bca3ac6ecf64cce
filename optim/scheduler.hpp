#pragma once

#include <spool/optim/optimizer.hpp>

namespace spool::optim {

/// Changes an optimizer's learning rates over time. The optimizer must outlive it, and not move.
/// Constructing one sets the rates for the first step.
class LRScheduler {
 public:
  LRScheduler(LRScheduler&&) noexcept = default;
  LRScheduler& operator=(LRScheduler&&) noexcept = default;
  virtual ~LRScheduler() = default;

  /// Sets the rates for the next step or epoch. Call it after the optimizer's step().
  void step();
  /// How often step() has been called.
  int64_t last_epoch() const { return last_epoch_; }
  /// The current rate of each group.
  std::vector<double> get_last_lr() const;

  /// The options, the position and the current rates.
  StateDict state_dict() const;
  /// Restores all that, the optimizer's rates included. Otherwise throws, and changes nothing.
  void load_state_dict(const StateDict& state);

 protected:
  /// `name` appears in errors and saved states. It must outlive the schedule, as a literal does.
  LRScheduler(std::string_view name, Optimizer& optimizer);

  /// The rate of `group` at last_epoch(), given the `previous` one. It may throw, to refuse a step.
  virtual double rate(int64_t group, double previous) const = 0;
  /// Its momentum or first beta, if the schedule sets that too.
  virtual std::optional<double> momentum(int64_t /*group*/) const { return {}; }
  /// Lists the options, and any further state.
  virtual void list(Settings& settings) = 0;

  /// Checks the options and sets the first rates. Constructors end with this.
  void start();
  /// The rate that `group` had when the schedule was made.
  double base_lr(int64_t group) const;
  /// The number of the optimizer's groups.
  int64_t group_count() const { return optimizer_->group_count(); }

 private:
  void apply();
  Settings settings();

  std::string_view name_;
  Optimizer* optimizer_;
  int64_t last_epoch_ = 0;
  std::vector<double> base_lrs_;
};

}  // namespace spool::optim
