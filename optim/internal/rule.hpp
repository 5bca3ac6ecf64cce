#pragma once

#include <spool/kernels/optimizer.hpp>
#include <spool/optim/settings.hpp>

namespace spool::optim {

/// Lists the options that all elementwise optimizers have.
void list_common(auto& options, Settings& settings) {
  settings.add("lr", options.lr, kNotNegative);
  settings.add("weight_decay", options.weight_decay, kNotNegative);
  settings.add("maximize", options.maximize);
}

/// Lists the decay rates of two running averages.
inline void list_betas(std::array<double, 2>& betas, Settings& settings) {
  settings.add("beta1", betas[0], kBelowOne);
  settings.add("beta2", betas[1], kBelowOne);
}

/// How weight decay acts: as a term of the gradient, or on the weights directly, as in AdamW.
enum class Decay : std::uint8_t { L2, Decoupled };

/// `rule` with those common options applied.
kernels::UpdateRule with_common(kernels::UpdateRule rule, const auto& options, Decay decay) {
  rule.sign = options.maximize ? -1 : 1;
  if (decay == Decay::L2) {
    rule.l2 = options.weight_decay;
  } else {
    rule.shrink = 1 - options.lr * options.weight_decay;
  }
  return rule;
}

}  // namespace spool::optim
