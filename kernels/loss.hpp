#pragma once

#include <spool/kernels/map.hpp>

namespace spool::kernels {

/// An elementwise loss. huber also takes its delta, and logistic_loss the weight of positives.
struct LossFormulas {
  Formula value;     ///< Of (x, target).
  Formula backward;  ///< Of (grad, x, target): the gradient of x.
};

extern const LossFormulas squared_error, huber, binary_cross_entropy, logistic_loss;

/// The least that binary_cross_entropy's gradient divides by. PyTorch rounds it to a float too.
inline constexpr double kLeastVariance = 1e-12F;

}  // namespace spool::kernels
