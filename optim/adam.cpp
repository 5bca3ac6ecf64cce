#include <cmath>
#include <spool/optim/adam.hpp>
#include <spool/optim/internal/rule.hpp>

namespace spool::optim {
namespace {

void list_adam(auto& options, Settings& settings) {
  list_common(options, settings);
  list_betas(options.betas, settings);
  settings.add("eps", options.eps, kNotNegative);
}

std::array<std::string_view, 3> adam_state(bool amsgrad) {
  return {"exp_avg", "exp_avg_sq", amsgrad ? "max_exp_avg_sq" : ""};
}

// Both averages start at zero, and are scaled up by what that costs them at `step`.
kernels::AdamTerms<double> adam_terms(const auto& options, bool amsgrad, int64_t step) {
  const auto [beta1, beta2] = options.betas;
  return {.lr = options.lr / (1 - std::pow(beta1, step)),
          .mean_intake = 1 - beta1,
          .square_intake = 1 - beta2,
          .root_scale = 1 / std::sqrt(1 - std::pow(beta2, step)),
          .eps = options.eps,
          .amsgrad = amsgrad ? 1.0 : 0.0,
          .lowest = 0,
          .highest = 0};
}

}  // namespace

void AdamOptions::list(Settings& settings) {
  list_adam(*this, settings);
  settings.add("amsgrad", amsgrad);
}

Optimizer::StateNames Adam::state_names(int64_t group) const {
  return adam_state(options(group).amsgrad);
}

kernels::UpdateRule Adam::rule(int64_t group, int64_t step) const {
  const AdamOptions& o = options(group);
  return with_common(update_rule(adam_terms(o, o.amsgrad, step), false), o, Decay::L2);
}

void AdamWOptions::list(Settings& settings) {
  list_adam(*this, settings);
  settings.add("amsgrad", amsgrad);
}

Optimizer::StateNames AdamW::state_names(int64_t group) const {
  return adam_state(options(group).amsgrad);
}

kernels::UpdateRule AdamW::rule(int64_t group, int64_t step) const {
  const AdamWOptions& o = options(group);
  return with_common(update_rule(adam_terms(o, o.amsgrad, step), false), o, Decay::Decoupled);
}

void AdaBoundOptions::list(Settings& settings) {
  list_adam(*this, settings);
  settings.add("final_lr", final_lr, kNotNegative);
  settings.add("gamma", gamma, kPositive);
  settings.add("amsbound", amsbound);
}

Optimizer::StateNames AdaBound::state_names(int64_t group) const {
  return adam_state(options(group).amsbound);
}

kernels::UpdateRule AdaBound::rule(int64_t group, int64_t step) const {
  const AdaBoundOptions& o = options(group);
  kernels::AdamTerms<double> terms = adam_terms(o, o.amsbound, step);
  terms.eps *= terms.root_scale;  // Its authors add eps before they correct the mean square.
  const double scheduled = initial_lr(group) > 0 ? o.lr / initial_lr(group) : (o.lr > 0 ? 1 : 0);
  const double progress = o.gamma * static_cast<double>(step);
  terms.lowest = o.final_lr * scheduled * (1 - 1 / (progress + 1));
  terms.highest = o.final_lr * scheduled * (1 + 1 / progress);
  return with_common(update_rule(terms, true), o, Decay::L2);
}

}  // namespace spool::optim
