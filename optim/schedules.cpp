#include <algorithm>
#include <cmath>
#include <numbers>
#include <spool/core/internal/check.hpp>
#include <spool/optim/schedules.hpp>

namespace spool::optim {
namespace {

double ratio(int64_t part, int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

// One at step zero, and zero at `steps`.
double half_cosine(int64_t step, int64_t steps) {
  return (1 + std::cos(std::numbers::pi * ratio(step, steps))) / 2;
}

}  // namespace

StepLR::StepLR(Optimizer& optimizer, int64_t step_size, double gamma)
    : LRScheduler("StepLR", optimizer), step_size_(step_size), gamma_(gamma) {
  start();
}

void StepLR::list(Settings& settings) {
  settings.add("step_size", step_size_, kPositive);
  settings.add("gamma", gamma_, kNotNegative);
}

double StepLR::rate(int64_t /*group*/, double previous) const {
  return last_epoch() > 0 && last_epoch() % step_size_ == 0 ? previous * gamma_ : previous;
}

MultiStepLR::MultiStepLR(Optimizer& optimizer, std::vector<int64_t> milestones, double gamma)
    : LRScheduler("MultiStepLR", optimizer), milestones_(std::move(milestones)), gamma_(gamma) {
  start();
}

void MultiStepLR::list(Settings& settings) {
  settings.add("milestones", milestones_, kNotNegative);
  settings.add("gamma", gamma_, kNotNegative);
}

double MultiStepLR::rate(int64_t /*group*/, double previous) const {
  return previous * std::pow(gamma_, std::ranges::count(milestones_, last_epoch()));
}

ExponentialLR::ExponentialLR(Optimizer& optimizer, double gamma)
    : LRScheduler("ExponentialLR", optimizer), gamma_(gamma) {
  start();
}

void ExponentialLR::list(Settings& settings) { settings.add("gamma", gamma_, kNotNegative); }

double ExponentialLR::rate(int64_t /*group*/, double previous) const {
  return last_epoch() > 0 ? previous * gamma_ : previous;
}

LinearLR::LinearLR(Optimizer& optimizer, const LinearLROptions& options)
    : LRScheduler("LinearLR", optimizer), options_(options) {
  start();
}

void LinearLR::list(Settings& settings) {
  settings.add("start_factor", options_.start_factor,
               {kPositive.lowest, 1, "above 0 and at most 1"});
  settings.add("end_factor", options_.end_factor, kFraction);
  settings.add("total_iters", options_.total_iters, kPositive);
}

double LinearLR::rate(int64_t /*group*/, double previous) const {
  const auto factor = [&](int64_t step) {
    if (step < 0) return 1.0;
    return std::lerp(options_.start_factor, options_.end_factor, ratio(step, options_.total_iters));
  };
  if (last_epoch() > options_.total_iters) return previous;
  return previous * factor(last_epoch()) / factor(last_epoch() - 1);
}

CosineAnnealingLR::CosineAnnealingLR(Optimizer& optimizer, int64_t t_max, double eta_min)
    : LRScheduler("CosineAnnealingLR", optimizer), t_max_(t_max), eta_min_(eta_min) {
  start();
}

void CosineAnnealingLR::list(Settings& settings) {
  settings.add("t_max", t_max_, kPositive);
  settings.add("eta_min", eta_min_, kNotNegative);
}

double CosineAnnealingLR::rate(int64_t group, double previous) const {
  if (last_epoch() == 0) return previous;
  const double now = half_cosine(last_epoch(), t_max_);
  const double before = half_cosine(last_epoch() - 1, t_max_);
  if (before == 0) return previous + (base_lr(group) - eta_min_) * now;
  return eta_min_ + (previous - eta_min_) * now / before;
}

WarmupCosineLR::WarmupCosineLR(Optimizer& optimizer, int64_t warmup_steps, int64_t total_steps,
                               double min_lr)
    : LRScheduler("WarmupCosineLR", optimizer),
      warmup_steps_(warmup_steps),
      total_steps_(total_steps),
      min_lr_(min_lr) {
  start();
}

void WarmupCosineLR::list(Settings& settings) {
  settings.add("warmup_steps", warmup_steps_, kNotNegative);
  settings.add("total_steps", total_steps_, kPositive);
  settings.add("min_lr", min_lr_, kNotNegative);
  settings.require(warmup_steps_ < total_steps_, "total_steps must be above warmup_steps");
}

double WarmupCosineLR::rate(int64_t group, double /*previous*/) const {
  const int64_t step = std::min(last_epoch(), total_steps_);
  if (step < warmup_steps_) return base_lr(group) * ratio(step + 1, warmup_steps_ + 1);
  return std::lerp(min_lr_, base_lr(group),
                   half_cosine(step - warmup_steps_, total_steps_ - warmup_steps_));
}

LambdaLR::LambdaLR(Optimizer& optimizer, std::function<double(int64_t)> lr_lambda)
    : LRScheduler("LambdaLR", optimizer), lr_lambda_(std::move(lr_lambda)) {
  start();
}

void LambdaLR::list(Settings& settings) {
  settings.require(lr_lambda_ != nullptr, "the function is empty");
}

double LambdaLR::rate(int64_t group, double /*previous*/) const {
  const double factor = lr_lambda_(last_epoch());
  check(factor >= 0 && std::isfinite(factor),
        "LambdaLR: the factor at step {} is {}, but must be {}", last_epoch(), factor,
        kNotNegative.in_words);
  return base_lr(group) * factor;
}

}  // namespace spool::optim
