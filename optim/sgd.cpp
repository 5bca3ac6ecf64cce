#include <spool/optim/internal/rule.hpp>
#include <spool/optim/sgd.hpp>

namespace spool::optim {

void SGDOptions::list(Settings& settings) {
  list_common(*this, settings);
  settings.add("momentum", momentum, kNotNegative);
  settings.add("dampening", dampening, kFraction);
  settings.add("nesterov", nesterov);
  settings.require(!nesterov || (momentum > 0 && dampening == 0),
                   "nesterov needs a momentum above 0 and no dampening");
}

Optimizer::StateNames SGD::state_names(int64_t group) const {
  return {options(group).momentum != 0 ? "momentum_buffer" : ""};
}

// The first step with momentum is not dampened, whenever it comes.
bool SGD::counts_steps(int64_t group) const { return options(group).momentum != 0; }

kernels::UpdateRule SGD::rule(int64_t group, int64_t step) const {
  const SGDOptions& o = options(group);
  const kernels::SgdTerms<double> terms{
      .lr = o.lr,
      .momentum = o.momentum,
      .intake = step == 1 || o.momentum == 0 ? 1 : 1 - o.dampening,
      .grad_share = o.nesterov ? 1.0 : 0.0,
      .velocity_share = o.nesterov ? o.momentum : 1};
  return with_common(update_rule(terms), o, Decay::L2);
}

}  // namespace spool::optim
