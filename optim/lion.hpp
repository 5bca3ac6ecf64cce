#pragma once

#include <spool/optim/elementwise.hpp>

namespace spool::optim {

/// Options of Lion.
struct LionOptions {
  double lr = 1e-4;  ///< The learning rate.
  /// The running mean's weight against the new gradient: for the step, and for the next mean.
  std::array<double, 2> betas = {0.9, 0.99};
  double weight_decay = 0;  ///< Each step first shrinks the parameter by lr times this.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "Lion";
  void list(Settings& settings);
};

/// Lion (Chen et al., 2023): moves every element by lr, against the sign of its momentum.
class Lion final : public WithOptions<LionOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

}  // namespace spool::optim
