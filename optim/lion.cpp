#include <spool/optim/internal/rule.hpp>
#include <spool/optim/lion.hpp>

namespace spool::optim {

void LionOptions::list(Settings& settings) {
  list_common(*this, settings);
  list_betas(betas, settings);
}

Optimizer::StateNames Lion::state_names(int64_t /*group*/) const { return {"exp_avg"}; }

kernels::UpdateRule Lion::rule(int64_t group, int64_t /*step*/) const {
  const LionOptions& o = options(group);
  const kernels::LionTerms<double> terms{
      .lr = o.lr, .step_intake = 1 - o.betas[0], .mean_intake = 1 - o.betas[1]};
  return with_common(update_rule(terms), o, Decay::Decoupled);
}

}  // namespace spool::optim
