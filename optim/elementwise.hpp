#pragma once

#include <spool/optim/optimizer.hpp>

namespace spool::kernels {
struct UpdateRule;
}  // namespace spool::kernels

namespace spool::optim {

/// An optimizer that treats every element on its own, and so updates all parameters in one fused
/// pass.
class Elementwise : public Optimizer {
 protected:
  using Optimizer::Optimizer;

  /// The formula for the parameters of `group` at their `step`, which counts from one.
  virtual kernels::UpdateRule rule(int64_t group, int64_t step) const = 0;

 private:
  void update(std::span<const Due> due) final;
};

}  // namespace spool::optim
