#pragma once

// Optimizers that divide each gradient by the size that it has had so far.

#include <spool/optim/elementwise.hpp>

namespace spool::optim {

/// Options of Adagrad.
struct AdagradOptions {
  double lr = 1e-2;                      ///< The learning rate.
  double lr_decay = 0;                   ///< After n steps, the rate is lr / (1 + n lr_decay).
  double weight_decay = 0;               ///< This times the parameter is added to the gradient.
  double initial_accumulator_value = 0;  ///< Where the sum of squares starts.
  double eps = 1e-10;                    ///< Added to the root of that sum.
  bool maximize = false;                 ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "Adagrad";
  void list(Settings& settings);
};

/// AdaGrad (Duchi et al., 2011): divides by the root of the sum of all squared gradients.
class Adagrad final : public WithOptions<AdagradOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

/// Options of Adadelta.
struct AdadeltaOptions {
  double lr = 1;            ///< The learning rate.
  double rho = 0.9;         ///< The decay of both mean squares.
  double eps = 1e-6;        ///< Added to both, under their roots.
  double weight_decay = 0;  ///< This times the parameter is added to the gradient.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "Adadelta";
  void list(Settings& settings);
};

/// AdaDelta (Zeiler, 2012): scales by the size of recent steps over that of recent gradients.
class Adadelta final : public WithOptions<AdadeltaOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

/// Options of RMSprop.
struct RMSpropOptions {
  double lr = 1e-2;         ///< The learning rate.
  double alpha = 0.99;      ///< The decay of the mean square.
  double eps = 1e-8;        ///< Added to its root.
  double weight_decay = 0;  ///< This times the parameter is added to the gradient.
  double momentum = 0;      ///< The share of the last step that the next one keeps.
  bool centered = false;    ///< Divide by the standard deviation instead.
  bool maximize = false;    ///< Go up the gradient instead of down.

  /// For WithOptions.
  static constexpr std::string_view kName = "RMSprop";
  void list(Settings& settings);
};

/// RMSprop (Tieleman and Hinton, 2012): divides by the root mean square of recent gradients.
class RMSprop final : public WithOptions<RMSpropOptions, Elementwise> {
 public:
  using WithOptions::WithOptions;

 private:
  StateNames state_names(int64_t group) const override;
  kernels::UpdateRule rule(int64_t group, int64_t step) const override;
};

}  // namespace spool::optim
