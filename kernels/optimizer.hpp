#pragma once

// The elementwise optimizers' arithmetic. A formula's terms are the numbers that it needs for one
// step, worked out beforehand in double and rounded to the parameter's type.

#include <array>
#include <cstdint>
#include <span>
#include <spool/core/array.hpp>

namespace spool::kernels {

struct UpdateTask;

/// One optimizer's formula, with its terms.
struct UpdateRule {
  using Loop = void (*)(const UpdateTask& task, std::int64_t begin, std::int64_t end);

  Loop float32 = nullptr;
  Loop float64 = nullptr;
  std::array<double, 8> terms = {};
  /// Before any formula, grad = sign * grad + l2 * parameter, and then parameter *= shrink.
  double sign = 1;
  double l2 = 0;
  double shrink = 1;
};

/// One parameter's step. All pointers are to `count` elements of `dtype`, in one order.
struct UpdateTask {
  UpdateRule rule;
  DType dtype;  ///< Float32 or float64.
  std::int64_t count;
  void* parameter;
  const void* grad;
  std::array<void*, 3> state;  ///< Null for a state that is not kept, which then reads as zero.
};

/// Runs all `tasks` in one pass, with denormals flushed.
void update(std::span<const UpdateTask> tasks);

/// The sum of the squares of all elements of dense float32 or float64 `arrays`.
double sum_of_squares(std::span<const Array> arrays);

/// State: velocity. The step is along grad_share * grad + velocity_share * velocity.
template <class T>
struct SgdTerms {
  T lr, momentum, intake, grad_share, velocity_share;
};
UpdateRule update_rule(const SgdTerms<double>& terms);

/// State: mean, mean square and, if `amsgrad` is one, the latter's peak. With `bounded`, each
/// element's rate is clamped between `lowest` and `highest`, as AdaBound does.
template <class T>
struct AdamTerms {
  T lr, mean_intake, square_intake, root_scale, eps, amsgrad, lowest, highest;
};
UpdateRule update_rule(const AdamTerms<double>& terms, bool bounded);

/// State: the sum of squares, to which `seed` is added first.
template <class T>
struct AdagradTerms {
  T lr, seed, eps;
};
UpdateRule update_rule(const AdagradTerms<double>& terms);

/// State: the mean squares of the gradients and of the steps.
template <class T>
struct AdadeltaTerms {
  T lr, intake, eps;
};
UpdateRule update_rule(const AdadeltaTerms<double>& terms);

/// State: mean square, velocity and mean. A `mean_intake` of zero leaves it uncentred.
template <class T>
struct RmspropTerms {
  T lr, square_intake, mean_intake, momentum, eps;
};
UpdateRule update_rule(const RmspropTerms<double>& terms);

/// State: mean.
template <class T>
struct LionTerms {
  T lr, step_intake, mean_intake;
};
UpdateRule update_rule(const LionTerms<double>& terms);

}  // namespace spool::kernels
