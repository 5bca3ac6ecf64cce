#include <spool/optim/adaptive.hpp>
#include <spool/optim/internal/rule.hpp>

namespace spool::optim {

void AdagradOptions::list(Settings& settings) {
  list_common(*this, settings);
  settings.add("lr_decay", lr_decay, kNotNegative);
  settings.add("initial_accumulator_value", initial_accumulator_value, kNotNegative);
  settings.add("eps", eps, kNotNegative);
}

Optimizer::StateNames Adagrad::state_names(int64_t /*group*/) const { return {"sum"}; }

kernels::UpdateRule Adagrad::rule(int64_t group, int64_t step) const {
  const AdagradOptions& o = options(group);
  const kernels::AdagradTerms<double> terms{
      .lr = o.lr / (1 + static_cast<double>(step - 1) * o.lr_decay),
      .seed = step == 1 ? o.initial_accumulator_value : 0,
      .eps = o.eps};
  return with_common(update_rule(terms), o, Decay::L2);
}

void AdadeltaOptions::list(Settings& settings) {
  list_common(*this, settings);
  settings.add("rho", rho, kFraction);
  settings.add("eps", eps, kNotNegative);
}

Optimizer::StateNames Adadelta::state_names(int64_t /*group*/) const {
  return {"square_avg", "acc_delta"};
}

kernels::UpdateRule Adadelta::rule(int64_t group, int64_t /*step*/) const {
  const AdadeltaOptions& o = options(group);
  const kernels::AdadeltaTerms<double> terms{.lr = o.lr, .intake = 1 - o.rho, .eps = o.eps};
  return with_common(update_rule(terms), o, Decay::L2);
}

void RMSpropOptions::list(Settings& settings) {
  list_common(*this, settings);
  settings.add("alpha", alpha, kFraction);
  settings.add("eps", eps, kNotNegative);
  settings.add("momentum", momentum, kNotNegative);
  settings.add("centered", centered);
}

Optimizer::StateNames RMSprop::state_names(int64_t group) const {
  const RMSpropOptions& o = options(group);
  return {"square_avg", o.momentum != 0 ? "momentum_buffer" : "", o.centered ? "grad_avg" : ""};
}

kernels::UpdateRule RMSprop::rule(int64_t group, int64_t /*step*/) const {
  const RMSpropOptions& o = options(group);
  const kernels::RmspropTerms<double> terms{.lr = o.lr,
                                            .square_intake = 1 - o.alpha,
                                            .mean_intake = o.centered ? 1 - o.alpha : 0,
                                            .momentum = o.momentum,
                                            .eps = o.eps};
  return with_common(update_rule(terms), o, Decay::L2);
}

}  // namespace spool::optim
