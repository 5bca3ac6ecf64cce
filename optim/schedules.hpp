#pragma once

// Schedules that depend on the step count alone. The first five change the rate that they find, so
// several of them on one optimizer combine.

#include <spool/optim/scheduler.hpp>

namespace spool::optim {

/// Multiplies the rate by `gamma` every `step_size` steps.
class StepLR final : public LRScheduler {
 public:
  /// The first change comes with call number `step_size` of step().
  StepLR(Optimizer& optimizer, int64_t step_size, double gamma = 0.1);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  int64_t step_size_;
  double gamma_;
};

/// Multiplies the rate by `gamma` at each of the `milestones`.
class MultiStepLR final : public LRScheduler {
 public:
  /// The milestones count calls of step(). One that is listed twice applies twice.
  MultiStepLR(Optimizer& optimizer, std::vector<int64_t> milestones, double gamma = 0.1);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  std::vector<int64_t> milestones_;
  double gamma_;
};

/// Multiplies the rate by `gamma` at every step.
class ExponentialLR final : public LRScheduler {
 public:
  /// After n steps the rate is gamma^n of its first value.
  ExponentialLR(Optimizer& optimizer, double gamma);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  double gamma_;
};

/// Options of LinearLR.
struct LinearLROptions {
  double start_factor = 1.0 / 3;  ///< Before the first step.
  double end_factor = 1;          ///< From `total_iters` steps on.
  int64_t total_iters = 5;        ///< How many steps the change takes.
};

/// Scales the rate by a factor that goes evenly from `start_factor` to `end_factor`, and stays.
class LinearLR final : public LRScheduler {
 public:
  /// The defaults warm up over five steps.
  explicit LinearLR(Optimizer& optimizer, const LinearLROptions& options = {});

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  LinearLROptions options_;
};

/// Lowers the rate to `eta_min` along half a cosine, in `t_max` steps. After that it rises again.
class CosineAnnealingLR final : public LRScheduler {
 public:
  /// `t_max` is PyTorch's `T_max`.
  CosineAnnealingLR(Optimizer& optimizer, int64_t t_max, double eta_min = 0);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  int64_t t_max_;
  double eta_min_;
};

/// Raises the rate evenly from 1 / (warmup_steps + 1) of its value to all of it, lowers it along
/// half a cosine to `min_lr` at `total_steps`, and keeps it there.
class WarmupCosineLR final : public LRScheduler {
 public:
  /// `total_steps` includes the `warmup_steps`.
  WarmupCosineLR(Optimizer& optimizer, int64_t warmup_steps, int64_t total_steps,
                 double min_lr = 0);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  int64_t warmup_steps_;
  int64_t total_steps_;
  double min_lr_;
};

/// Sets the rate to its first value times `lr_lambda(step)`. The function is not saved.
class LambdaLR final : public LRScheduler {
 public:
  /// `lr_lambda` is first called here, with step 0.
  LambdaLR(Optimizer& optimizer, std::function<double(int64_t)> lr_lambda);

 private:
  double rate(int64_t group, double previous) const override;
  void list(Settings& settings) override;

  std::function<double(int64_t)> lr_lambda_;
};

}  // namespace spool::optim
