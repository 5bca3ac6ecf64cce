#pragma once

#include <spool/optim/elementwise.hpp>

namespace spool::optim {

/// Options of Adam.
struct AdamOptions {
  double lr = 1e-3;                            ///< The learning rate.
  std::array<double, 2> betas = {0.9, 0.999};  ///< The decay of the mean and of the mean square.
  double eps = 1e-8;                           ///< Added to the root of the mean square.
  double weight_decay = 0;  ///< This times the parameter is added to the gradient.
  bool amsgrad = false;     ///< Divide by the largest mean square so far.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "Adam";
  void list(Settings& settings);
};

/// Adam (Kingma and Ba, 2015), and with `.amsgrad = true` AMSGrad (Reddi et al., 2018).
class Adam final : public WithOptions<AdamOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

/// Options of AdamW.
struct AdamWOptions {
  double lr = 1e-3;                            ///< The learning rate.
  std::array<double, 2> betas = {0.9, 0.999};  ///< The decay of the mean and of the mean square.
  double eps = 1e-8;                           ///< Added to the root of the mean square.
  double weight_decay = 1e-2;  ///< Each step first shrinks the parameter by lr times this.
  bool amsgrad = false;        ///< Divide by the largest mean square so far.
  bool maximize = false;       ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "AdamW";
  void list(Settings& settings);
};

/// Adam with decoupled weight decay (Loshchilov and Hutter, 2019).
class AdamW final : public WithOptions<AdamWOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

/// Options of AdaBound.
struct AdaBoundOptions {
  double lr = 1e-3;                            ///< The learning rate.
  std::array<double, 2> betas = {0.9, 0.999};  ///< The decay of the mean and of the mean square.
  double final_lr = 0.1;    ///< Where the bounds meet. A schedule scales it along with `lr`.
  double gamma = 1e-3;      ///< How fast they close in.
  double eps = 1e-8;        ///< Added to the root of the mean square.
  double weight_decay = 0;  ///< This times the parameter is added to the gradient.
  bool amsbound = false;    ///< Divide by the largest mean square so far.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "AdaBound";
  void list(Settings& settings);
};

/// AdaBound, and with `.amsbound = true` AMSBound (Luo et al., 2019): Adam with each element's rate
/// held between bounds that narrow until it is SGD.
class AdaBound final : public WithOptions<AdaBoundOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

}  // namespace spool::optim
