#pragma once

#include <spool/optim/elementwise.hpp>

namespace spool::optim {

/// Options of SGD.
struct SGDOptions {
  double lr = 1e-3;         ///< The learning rate.
  double momentum = 0;      ///< The share of the last step that the next one keeps.
  double dampening = 0;     ///< The share of each gradient that the momentum leaves out.
  double weight_decay = 0;  ///< This times the parameter is added to the gradient.
  bool nesterov = false;    ///< Needs momentum, and no dampening.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "SGD";
  void list(Settings& settings);
};

/// Stochastic gradient descent, optionally with momentum.
class SGD final : public WithOptions<SGDOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  bool counts_steps(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

}  // namespace spool::optim
